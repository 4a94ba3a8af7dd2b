//! A run as Markdown, for a pull request or a job summary.

use super::comparison::Finding;
use super::json::{ExamSummary, RunSummary};
use super::results;
use super::{markdown_text, terminal};
use crate::model::event::{Comparison, CriterionShift, ScenarioReport};
use crate::model::record::Outcome;
use crate::text::{self, count};

/// For each of the four parts, so that the whole fits in a GitHub comment (65,536 characters).
const NOTICES_LIMIT: usize = 4_000;
const TABLE_LIMIT: usize = 20_000;
const REASONS_LIMIT: usize = 30_000;
const FINDINGS_LIMIT: usize = 6_000;

pub fn page(run: &RunSummary) -> String {
    let mut page = format!("## skillexam: {}\n\n", run.headline());
    let notices = run.notices().into_iter().map(|notice| format!("> {}\n\n", brief(&notice)));
    page += &within(NOTICES_LIMIT, "notice", notices);
    let (groups, agents) = (run.groups(), run.agents());
    if run.scenarios().next().is_none() {
        return page;
    }

    let names: Vec<_> = agents.iter().map(|agent| markdown_text(agent)).collect();
    page += &format!("| Subject | Scenario | {} |\n", names.join(" | "));
    page += &format!("|{}\n", " --- |".repeat(agents.len() + 2));
    let mut rows: Vec<_> = groups.iter().flat_map(|group| &group.rows).collect();
    rows.sort_by_key(|row| std::cmp::Reverse(results::worst(row)));
    page += &within(TABLE_LIMIT, "scenario", rows.iter().map(|row| table_row(row, &agents)));

    let troubled = rows.iter().copied().flatten().filter(|result| result.outcome != Outcome::Pass);
    page += &within(REASONS_LIMIT, "explanation", troubled.map(|result| reasons(result)));
    let exams = groups.iter().flat_map(|group| &group.exams);
    page += &within(FINDINGS_LIMIT, "finding", exams.flat_map(|it| findings(it, agents.len() > 1)));
    page += &super::coverage::markdown::unclaimed(&run.unclaimed);
    let judge = run.judge.as_ref().map(|judge| format!(" Judge: {}.", brief(judge)));
    let spent = markdown_text(&terminal::spending(run.usage));
    let took = format!("Took {:.1} s {spent}", run.seconds);
    page + &format!("\n{}.{}\n", took.trim_end(), judge.unwrap_or_default())
}

fn table_row(row: &[&ScenarioReport], agents: &[&str]) -> String {
    let cells = agents.iter().map(|agent| {
        let Some(result) = row.iter().find(|it| it.agent == *agent) else { return String::new() };
        let outcome = match result.outcome {
            Outcome::Pass => "✅ passed",
            Outcome::Fail => "❌ **failed**",
            Outcome::Flaky => "🟠 **flaky**",
            Outcome::Invalid => "❔ invalid",
        };
        let words = results::on_words_alone(result).map(|words| brief(&words));
        let why = result.cause.map(|cause| cause.to_string()).or(words);
        why.map_or(outcome.to_owned(), |why| format!("{outcome} ({why})"))
    });
    let cells = cells.collect::<Vec<_>>().join(" | ");
    format!("| {} | {} | {cells} |\n", brief(&row[0].subject), brief(&row[0].id))
}

fn reasons(result: &ScenarioReport) -> String {
    let title = format!("{} {} ({})", result.subject, result.id, result.agent);
    let mut part = format!("\n### {}: {}\n\n", brief(&title), results::past(result.outcome));
    part.extend(
        results::remarks(result).iter().map(|remark| format!("- Note: {}\n", brief(remark))),
    );
    for criterion in results::missed(result) {
        part += &format!("- **{}**: {}\n", brief(&criterion.id), brief(&criterion.text));
        part += &format!("  - Reason: {}\n", brief(&criterion.reason));
        for found in &criterion.evidence {
            part += &format!("  - Step {}: “{}”\n", found.step, brief(&found.quote));
        }
    }
    part.extend(
        results::show_command(result).map(|command| format!("- See: {}\n", brief(&command))),
    );
    part
}

fn findings(exam: &ExamSummary, several_agents: bool) -> Vec<String> {
    let subject = brief(&exam.exam.subject);
    let picks = results::picks(exam).map(|picks| format!("\n**{subject}**: {}\n", brief(&picks)));
    let compared = exam.comparison.iter().flat_map(|it| compared(it, several_agents));
    picks.into_iter().chain(compared).collect()
}

/// A heading with the conclusion, and then the table row by row.
fn compared(comparison: &Comparison, several_agents: bool) -> Vec<String> {
    let Comparison { subject, agent, .. } = comparison;
    let title = format!("{subject} against {} ({agent})", comparison.other());
    let mut head = format!("\n### {}\n\n", brief(&title));
    head.extend(comparison.note().map(|note| format!("{note}\n\n")));
    // An indented block shows its one line as it is.
    let next =
        comparison.next_command(several_agents).map(|it| text::visible(&it).replace('\n', " "));
    head.extend(next.map(|command| format!("To tell, run:\n\n    {command}\n\n")));
    let [other, own] = comparison.arms();
    head += &format!("| Scenario | Criterion | Passed {other} | Passed {own} | Finding |\n");
    head += &format!("|{}\n", " --- |".repeat(5));
    let rows = comparison.ranked().into_iter().map(|criterion| {
        let CriterionShift { scenario, id, baseline: (a, b), current: (c, d), .. } = criterion;
        let finding = match criterion.finding() {
            sure @ (Finding::Better | Finding::Worse) => format!("**{sure}**"),
            other => other.to_string(),
        };
        let support =
            criterion.support().map(|it| format!(" ({})", brief(&it))).unwrap_or_default();
        format!(
            "| {} | {} | {a}/{b} | {c}/{d} | {finding}{support} |\n",
            brief(scenario),
            brief(id)
        )
    });
    std::iter::once(head).chain(rows).collect()
}

/// As many parts as fit, and how many did not.
fn within(limit: usize, noun: &str, mut parts: impl Iterator<Item = String>) -> String {
    let mut kept = String::new();
    while let Some(part) = parts.next() {
        if kept.len() + part.len() > limit {
            let left = count(parts.count() + 1, noun);
            return kept + &format!("\n*Left out for length: {left}. See the HTML report.*\n\n");
        }
        kept += &part;
    }
    kept
}

fn brief(text: &str) -> String {
    markdown_text(&text::brief(text, 500))
}
