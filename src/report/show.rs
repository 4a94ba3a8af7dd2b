//! A saved result, as a person reads it on a terminal.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use super::saved::{SavedResult, Source};
use super::terminal::{INDENT, field, spending, tone};
use super::{Line, Tone, moment, results, steps};
use crate::model::event::{CriterionReport, ScenarioReport, TrialReport};
use crate::model::record::Verdict;
use crate::root::Root;
use crate::store::{kept, runs};
use crate::text;

/// In bytes. A longer text loses its middle, and `--json` has it whole.
const LONGEST_TEXT: usize = 8000;
/// Past this many lines in all, tools' output is folded unless it is evidence.
const MOST_UNFOLDED: usize = 300;
const LINES_OF_A_FOLD: usize = 2;

pub fn heading(result: &SavedResult) -> Line {
    let ScenarioReport { subject, id, agent, outcome, .. } = &result.scenario;
    let edited = if result.current == Some(false) { "; edited since" } else { "" };
    Line::headed(tone(*outcome), &outcome.to_string().to_uppercase())
        .plain(format!("{subject} "))
        .and(Tone::Strong, id)
        .and(Tone::Faint, format!(" ({agent}, {}{edited})", moment(result.started)))
}

/// Where it comes from, its trials, and the criteria of the one that best explains it.
pub fn verdicts(result: &SavedResult) -> Vec<Line> {
    let scenario = &result.scenario;
    let mut lines = Vec::from_iter(result.run.as_ref().map(|id| field("run", id)));
    lines.extend(result.receipt.as_ref().map(|file| field("receipt", file)));
    let limit = match (result.source, &result.run) {
        (Source::Run, _) => None,
        (Source::Receipt, None) => {
            Some("The run is not on this machine, and a receipt has no reasons or transcript.")
        }
        (Source::Receipt, Some(_)) => Some(
            "These verdicts are from `rejudge`. Add `--run` and the run's id for its transcript.",
        ),
    };
    let notes: BTreeSet<_> = scenario.trials.iter().flat_map(|trial| trial.notes.clone()).collect();
    let notes = limit.map(str::to_owned).into_iter().chain(results::remarks(scenario)).chain(notes);
    lines.extend(notes.map(|note| field("note", &text::squeeze(&note))));
    let trials = (1..).zip(&scenario.trials);
    lines.extend(trials.map(|(number, it)| field(&format!("trial {number}"), &trial(it))));
    lines.extend(scenario.criteria.iter().flat_map(criterion));
    lines
}

/// "fail, missing hello, in 1.2s with sonnet (900 tokens, $0.0100)".
fn trial(trial: &TrialReport) -> String {
    let missed = trial.criteria.iter().filter(|it| it.verdict == Verdict::Fail);
    let missed: Vec<_> = missed.map(|criterion| criterion.id.as_str()).collect();
    let parts = [
        Some(trial.outcome.to_string()),
        trial.cause.map(|cause| format!(" ({cause})")),
        (!missed.is_empty()).then(|| format!(" on {}", missed.join(", "))),
        Some(format!(", in {:.1}s", trial.seconds)),
        trial.model.as_ref().map(|model| format!(" with {}", text::squeeze(model))),
        Some(spending(trial.usage)),
    ];
    parts.into_iter().flatten().collect()
}

fn criterion(criterion: &CriterionReport) -> Vec<Line> {
    let CriterionReport { id, text, verdict, reason, evidence, on_words_alone } = criterion;
    let tone = match verdict {
        Verdict::Pass => Tone::Good,
        Verdict::Fail => Tone::Bad,
        Verdict::Unclear => Tone::Doubtful,
    };
    let asked = if text.is_empty() { String::new() } else { format!(": {}", text::squeeze(text)) };
    let head = Line::from(INDENT).column(tone, &verdict.to_string(), 10).and(Tone::Strong, id);
    let reason = (!reason.is_empty()).then(|| field("  reason", &text::squeeze(reason)));
    let evidence = evidence.iter().map(|found| {
        field("  evidence", &format!("step {}: \"{}\"", found.step, text::squeeze(&found.quote)))
    });
    let mark = if *on_words_alone { " (on words alone)" } else { "" };
    [head.plain(asked).and(Tone::Doubtful, mark)]
        .into_iter()
        .chain(reason)
        .chain(evidence)
        .collect()
}

/// The steps of the trial that best explains the result, and the files that it left.
pub fn transcript(root: &Root, scenario: &ScenarioReport) -> Vec<Line> {
    let Some(path) = &scenario.transcript else { return Vec::new() };
    let Ok(transcript) = runs::read_transcript(&root.path(path)) else {
        return vec![field("note", "Its transcript is missing or damaged.")];
    };
    let number = scenario.trials.iter().position(|trial| trial.transcript == scenario.transcript);
    let of_trial = format!("of trial {}", number.unwrap_or_default() + 1);
    let head = Line::headed(Tone::Strong, "Transcript").plain(of_trial);
    let mut lines = vec![Line::default(), head.and(Tone::Faint, format!(" ({path})"))];
    let entries: Vec<_> = steps::entries(&transcript).collect();
    let length: usize = entries.iter().flat_map(|it| &it.texts).map(|it| it.lines().count()).sum();
    let evidence = scenario.criteria.iter().flat_map(|criterion| &criterion.evidence);
    let cited: HashSet<_> = evidence.map(|found| found.step).collect();
    for (number, entry) in (1..).zip(entries) {
        lines.extend(step(number, &entry, length > MOST_UNFOLDED && !cited.contains(&number)));
    }
    if length > MOST_UNFOLDED {
        lines.push(field("note", "It is long, so tools' output is folded. `--json` has it whole."));
    }
    let written = transcript.files.iter().filter(|file| file.text.is_some());
    lines.extend(files(root, &root.path(path), written.map(|file| file.path.as_str())));
    lines
}

fn step(number: usize, entry: &steps::Entry, folds_output: bool) -> Vec<Line> {
    let head = Line::headed(Tone::Faint, &number.to_string());
    let mut lines = vec![head.and(Tone::Strong, text::squeeze(&entry.heading))];
    // A tool's output is set off from its input.
    for (text, (bar, folds)) in entry.texts.iter().zip([("| ", false), ("> ", folds_output)]) {
        let quoted = |tone, line: &str| Line::from(INDENT).and(Tone::Faint, bar).and(tone, line);
        let hidden = text.trim_end().lines().count().saturating_sub(LINES_OF_A_FOLD);
        let text = text::cut_middle(text.trim_end(), LONGEST_TEXT);
        let whole = text.lines().map(|line| quoted(Tone::Plain, line));
        if folds && hidden > 1 {
            lines.extend(whole.take(LINES_OF_A_FOLD));
            lines.push(quoted(Tone::Faint, &format!("({hidden} more lines)")));
        } else {
            lines.extend(whole);
        }
    }
    lines
}

fn files<'a>(root: &Root, transcript: &Path, written: impl Iterator<Item = &'a str>) -> Vec<Line> {
    let kept = kept::list(transcript);
    let mut lines = Vec::new();
    if !kept.is_empty() {
        let folder = format!("in {}/", root.relative(&kept::folder(transcript)));
        lines.extend([Line::default(), Line::headed(Tone::Strong, "Files").plain(folder)]);
    }
    lines.extend(kept.iter().map(|file| {
        let size = format!(" ({})", text::count(file.size as usize, "byte"));
        Line::from(INDENT).plain(text::squeeze(&file.path)).and(Tone::Faint, size)
    }));
    let kept: HashSet<_> = kept.iter().map(|file| file.path.as_str()).collect();
    let missing: Vec<_> = written.filter(|path| !kept.contains(path)).collect();
    if !missing.is_empty() {
        let why = " (too large, holding a secret, or from before files were kept)";
        let names = text::brief(&missing.join(", "), 400);
        lines.push(Line::headed(Tone::Doubtful, "Not kept").plain(names).and(Tone::Faint, why));
    }
    lines
}
