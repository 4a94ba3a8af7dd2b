//! What is not tested, by file and line.

use super::{add_a_scenario, caveat, headline, idle_in, idleness};
use crate::coverage::proof::{Price, Progress};
use crate::model::coverage::{Conflict, Coverage, InstructionReport, Listing, Method, State};
use crate::model::record::Outcome;
use crate::report::advice::Commands;
use crate::report::terminal::{INDENT, field, spending};
use crate::report::{Line, Tone, price};
use crate::text::{self, count};

/// For one subject. A report or `--json` has the rest.
const MOST_LISTED: usize = 40;
/// After a run, where it is only a hint.
const MOST_HINTED: usize = 5;

pub fn price(price: &Price) -> Vec<Line> {
    if price.at_least.agent_runs == 0 {
        return vec![Line::headed(Tone::Good, "Estimate").plain("no scenario can be played")];
    }
    let [least, more] = [price.at_least, price.for_a_catch].map(price::of_estimate);
    vec![
        Line::headed(Tone::Good, "Estimate").plain(format!("{least} if nothing is caught")),
        Line::from(INDENT)
            .plain(format!("and for each catch roughly {more}. Kept results are free")),
    ]
}

pub fn progress(progress: &Progress) -> Line {
    let (word, scenario, trial, version) = match progress {
        Progress::Warning(message) => {
            return Line::headed(Tone::Doubtful, "Warning").plain(*message);
        }
        Progress::Control { scenario, trial } => {
            ("Control", scenario, trial, "on the real text".to_owned())
        }
        Progress::Played { scenario, without: [first, last], instructions, trial } => {
            let lines = match instructions {
                1 => first.to_string(),
                _ if first.file == last.file => format!("{first}-{}", last.end_line),
                _ => format!("{first} to {last}"),
            };
            ("Mutant", scenario, trial, format!("without {lines}"))
        }
    };
    let went = match trial.outcome {
        Outcome::Pass => "passes",
        Outcome::Invalid => "is invalid",
        _ => "fails",
    };
    let head = Line::headed(Tone::Faint, word).plain(format!("[{:>6.1}s] ", trial.seconds));
    head.and(Tone::Strong, *scenario).plain(format!(" {went} {version}"))
}

pub fn lines(coverage: &Coverage, commands: &Commands, seconds: f64) -> Vec<Line> {
    let mut lines = Vec::new();
    for listing in &coverage.subjects {
        lines.push(Line::default());
        lines.extend(subject(coverage, listing));
    }
    let effort = match coverage.method {
        Method::Reading => count(coverage.judge_requests, "judge request"),
        Method::Mutation => count(coverage.agent_runs, "agent run"),
    };
    let tone = if coverage.has_untested() || coverage.is_incomplete() {
        Tone::Doubtful
    } else {
        Tone::Good
    };
    let all = headline(coverage, coverage.instructions.iter());
    lines.push(Line::default());
    lines.push(
        Line::headed(tone, "Summary")
            .plain(format!("[{seconds:>6.1}s] {all}, in {effort}"))
            .and(Tone::Faint, spending(coverage.usage)),
    );
    lines.extend(coverage.gaps.iter().map(|gap| note(&text::brief(gap, 600))));
    let is_explained = coverage.method == Method::Reading || coverage.has_untested();
    lines.extend(is_explained.then(|| note(&caveat(coverage))));
    lines.extend(first_untested(coverage).map(|listing| add(listing, commands)));
    lines
}

/// What a passing run says of the edits that no criterion claims.
pub fn hint(coverage: &Coverage, commands: &Commands) -> Vec<Line> {
    let mut lines = Vec::new();
    for listing in &coverage.subjects {
        let unclaimed: Vec<_> =
            coverage.of(&listing.subject).filter(|it| it.state.is_untested()).collect();
        if !unclaimed.is_empty() {
            lines.push(Line::headed(Tone::Doubtful, "Coverage").plain(format!(
                "In the judge's opinion, no criterion tests {} of {}:",
                count(unclaimed.len(), "edited instruction"),
                listing.subject
            )));
            lines.extend(instructions(&unclaimed, MOST_HINTED));
            lines.push(add(listing, commands));
        }
    }
    lines
}

fn subject(coverage: &Coverage, listing: &Listing) -> Vec<Line> {
    let own: Vec<_> = coverage.of(&listing.subject).collect();
    let head = Line::of(Tone::Strong, &listing.subject);
    if own.is_empty() {
        return vec![head.plain(" has no instruction in Markdown")];
    }
    let mut lines = vec![head.plain(format!(": {}", headline(coverage, own.iter().copied())))];
    let (tested, rest): (Vec<_>, Vec<_>) = own.iter().partition(|it| it.state.is_tested());
    lines.extend(instructions(if own.len() <= MOST_LISTED { &own } else { &rest }, MOST_LISTED));
    if own.len() > MOST_LISTED && tested.len() <= MOST_LISTED {
        lines.extend(instructions(&tested, MOST_LISTED));
    }
    let conflicts = coverage.conflicts.iter().filter(|it| it.subject == listing.subject);
    lines.extend(conflicts.flat_map(conflict));
    lines.extend(idle_in(coverage, listing).into_iter().map(|scenario| {
        let head = Line::headed(Tone::Doubtful, "Scenario").and(Tone::Strong, scenario);
        head.plain(format!(" {}", idleness(coverage)))
    }));
    lines
}

/// A note that several in a row share is given once, after them.
fn instructions(all: &[&InstructionReport], most: usize) -> Vec<Line> {
    let mut lines = Vec::new();
    for alike in all[..all.len().min(most)].chunk_by(|one, next| one.note == next.note) {
        for InstructionReport { state, place, text, by, .. } in alike {
            let tone = match state {
                State::Unknown => Tone::Doubtful,
                _ if state.is_tested() => Tone::Good,
                _ => Tone::Bad,
            };
            let head = Line::headed(tone, &state.to_string()).plain(format!("{place}  "));
            lines.push(head.and(Tone::Faint, text::brief(text, 70)));
            let testers = by.iter().map(|it| format!("{} {}", it.scenario, it.criterion));
            let testers = text::brief(&Vec::from_iter(testers).join(", "), 200);
            lines.extend((!by.is_empty()).then(|| field("by", &testers)));
        }
        lines.extend(alike[0].note.as_ref().map(|note| field("note", &text::brief(note, 600))));
    }
    let more = all.len().checked_sub(most).filter(|more| *more > 0);
    lines.extend(more.map(|more| Line::from(format!("{INDENT}and {more} more"))));
    lines
}

fn conflict(Conflict { quotes, explanation, .. }: &Conflict) -> Vec<Line> {
    let quotes = quotes.iter().zip(["conflict", "with"]).map(|(quote, word)| {
        let head = Line::headed(Tone::Bad, word).plain(format!("{}  ", quote.place));
        head.and(Tone::Faint, format!("\"{}\"", text::brief(&quote.text, 200)))
    });
    quotes.chain([field("why", &text::brief(explanation, 600))]).collect()
}

fn first_untested(coverage: &Coverage) -> Option<&Listing> {
    let untested = coverage.instructions.iter().find(|it| it.state.is_untested())?;
    coverage.subjects.iter().find(|listing| listing.subject == untested.subject)
}

fn add(listing: &Listing, commands: &Commands) -> Line {
    let words = format!("Add a scenario to {}, or make one from a session: ", listing.exam);
    Line::headed(Tone::Strong, "Next")
        .plain(words)
        .and(Tone::Command, add_a_scenario(commands, listing))
}

fn note(words: &str) -> Line {
    Line::headed(Tone::Doubtful, "Note").plain(words)
}

/// Whether the terminal has left instructions out.
pub fn is_cut(coverage: &Coverage) -> bool {
    coverage.subjects.iter().any(|listing| coverage.of(&listing.subject).count() > MOST_LISTED)
}
