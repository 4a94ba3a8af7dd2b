//! For a pull request's summary.

use super::{add_a_scenario, caveat, headline, idle_in, idleness};
use crate::model::coverage::{Coverage, InstructionReport, Listing};
use crate::report::advice::Commands;
use crate::report::markdown_text;
use crate::text;

/// With what follows it, the page still fits a comment on GitHub.
const LIMIT: usize = 60_000;
const MOST_ROWS: usize = 100;
const LIMIT_IN_A_RUN: usize = 4000;
const TABLE_HEAD: &str = "\n| State | Where | Instruction |\n|---|---|---|\n";

pub fn page(coverage: &Coverage) -> String {
    if coverage.instructions.is_empty() {
        let none = if coverage.since.is_some() { "was edited" } else { "was found" };
        return format!("## Coverage\n\nNo instruction {none} in a subject that has an exam.\n");
    }
    let all = headline(coverage, coverage.instructions.iter());
    let mut page = format!("## Coverage: {all}\n\n{}\n", markdown_text(&caveat(coverage)));
    let gaps = coverage.gaps.iter().map(|gap| format!("\n{}\n", shown(gap, 400)));
    let mut blocks = gaps.chain(coverage.subjects.iter().flat_map(|it| subject(coverage, it)));
    for block in blocks.by_ref() {
        if page.len() + block.len() > LIMIT {
            return page + "\nThe rest is left out for length. The HTML report has it all.\n";
        }
        page += &block;
    }
    page
}

/// A section of a run's report.
pub fn unclaimed(instructions: &[InstructionReport]) -> String {
    if instructions.is_empty() {
        return String::new();
    }
    let mut room = LIMIT_IN_A_RUN;
    let fits = |row: &String| room.checked_sub(row.len()).map(|left| room = left).is_some();
    let rows: Vec<_> = instructions.iter().map(row).take_while(fits).collect();
    let shown = if rows.len() < instructions.len() { " These are the first." } else { "" };
    format!(
        "\n### Coverage\n\nIn the judge's opinion, no criterion tests {}.{shown}\n{TABLE_HEAD}{}",
        text::count(instructions.len(), "edited instruction"),
        rows.concat()
    )
}

fn subject(coverage: &Coverage, listing: &Listing) -> Vec<String> {
    let title = headline(coverage, coverage.of(&listing.subject));
    let mut blocks = vec![format!("\n### {}\n\n{title}.\n", shown(&listing.subject, 300))];
    let open: Vec<_> = coverage.of(&listing.subject).filter(|it| !it.state.is_tested()).collect();
    if !open.is_empty() {
        blocks.push(TABLE_HEAD.to_owned());
        blocks.extend(open.iter().take(MOST_ROWS).map(|it| row(it)));
        let more = open.len().checked_sub(MOST_ROWS).filter(|more| *more > 0);
        blocks.extend(more.map(|more| format!("| | | and {more} more |\n")));
    }
    for conflict in coverage.conflicts.iter().filter(|it| it.subject == listing.subject) {
        let [first, second] = conflict.quotes.each_ref().map(|quote| {
            format!("{} says \"{}\"", shown(&quote.place.to_string(), 300), shown(&quote.text, 200))
        });
        let why = shown(&conflict.explanation, 400);
        blocks.push(format!("\n**Conflict:** {first}, and {second}. {why}\n"));
    }
    let idle = idle_in(coverage, listing).into_iter();
    blocks.extend(
        idle.map(|id| format!("\nThe scenario {} {}.\n", shown(id, 200), idleness(coverage))),
    );
    if open.iter().any(|it| it.state.is_untested()) {
        let (exam, command) =
            (shown(&listing.exam, 300), add_a_scenario(&Commands::anywhere(), listing));
        let command = text::visible(&text::squeeze(&command)).into_owned();
        blocks.push(format!("\nTo test one, add a scenario to {exam}, or make one from a session that ignored it:\n\n    {command}\n"));
    }
    blocks
}

fn row(InstructionReport { state, place, text, note, .. }: &InstructionReport) -> String {
    let note = note.as_ref().map(|note| format!(" *({})*", shown(note, 200))).unwrap_or_default();
    format!("| {state} | {} | {}{note} |\n", shown(&place.to_string(), 300), shown(text, 160))
}

fn shown(words: &str, limit: usize) -> String {
    markdown_text(&text::brief(words, limit))
}
