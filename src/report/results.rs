//! A run's results in the order and the words that every report file uses.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::advice::Commands;
use super::json::{ExamSummary, RunSummary};
use crate::model::event::{CriterionReport, Flakiness, ScenarioReport};
use crate::model::record::{Outcome, Verdict};
use crate::text::count;

/// One subject's part of the scenario-by-agent table.
pub struct SubjectResults<'a> {
    pub subject: &'a str,
    pub outcome: Outcome,
    pub exams: Vec<&'a ExamSummary>,
    /// A row for each scenario, worst first, with a result for each agent that played it.
    pub rows: Vec<Vec<&'a ScenarioReport>>,
}

impl RunSummary {
    pub fn scenarios(&self) -> impl Iterator<Item = &ScenarioReport> {
        self.exams.iter().flat_map(|exam| &exam.scenarios)
    }

    pub fn agents(&self) -> Vec<&str> {
        let agents: BTreeSet<_> = self.exams.iter().map(|exam| &*exam.exam.agent).collect();
        agents.into_iter().collect()
    }

    /// "1 failed, 3 passed".
    pub fn headline(&self) -> String {
        let empty = self.exams.iter().filter(|exam| exam.scenarios.is_empty());
        let outcomes = (self.scenarios().map(|scenario| scenario.outcome))
            .chain(empty.map(|exam| exam.exam.outcome));
        let mut counts = BTreeMap::<Outcome, usize>::new();
        outcomes.for_each(|outcome| *counts.entry(outcome).or_default() += 1);
        let mut parts: Vec<_> =
            counts.iter().rev().map(|(outcome, n)| format!("{n} {}", past(*outcome))).collect();
        parts.extend((!self.skipped.is_empty()).then(|| format!("{} skipped", self.skipped.len())));
        parts.extend((!self.broken.is_empty()).then(|| count(self.broken.len(), "broken exam")));
        parts.extend(self.stopped.as_ref().map(|_| "stopped early".to_owned()));
        if parts.is_empty() { "Nothing to run".to_owned() } else { parts.join(", ") }
    }

    /// What a reader must know before trusting the table.
    pub fn notices(&self) -> Vec<String> {
        let stopped = self.stopped.iter().map(|why| format!("The run stopped early: {why}"));
        let broken = self.broken.iter().map(|error| format!("An exam was left out: {error}"));
        let empty = self.exams.iter().filter(|exam| exam.scenarios.is_empty());
        let empty = empty.map(|exam| format!("The exam of {} has no scenario.", exam.exam.subject));
        let warnings = self.warnings.iter().map(|warning| format!("Warning: {warning}"));
        let mut notices: Vec<_> = stopped.chain(broken).chain(empty).chain(warnings).collect();
        notices.dedup();
        notices
    }

    /// Worst first.
    pub fn groups(&self) -> Vec<SubjectResults<'_>> {
        let mut by_subject = BTreeMap::<&str, Vec<&ExamSummary>>::new();
        for exam in &self.exams {
            by_subject.entry(&exam.exam.subject).or_default().push(exam);
        }
        let mut groups: Vec<_> = by_subject.into_iter().map(SubjectResults::new).collect();
        groups.sort_by_key(|group| Reverse(group.outcome));
        groups
    }
}

impl<'a> SubjectResults<'a> {
    fn new((subject, exams): (&'a str, Vec<&'a ExamSummary>)) -> Self {
        let mut by_id = HashMap::<&str, Vec<&ScenarioReport>>::new();
        for scenario in exams.iter().flat_map(|exam| &exam.scenarios) {
            by_id.entry(&scenario.id).or_default().push(scenario);
        }
        let mut rows: Vec<_> = by_id.into_values().collect();
        rows.sort_by_key(|row| (Reverse(worst(row)), row[0].position));
        let outcome = exams.iter().map(|exam| exam.exam.outcome).max().unwrap_or_default();
        Self { subject, outcome, exams, rows }
    }
}

pub fn worst(row: &[&ScenarioReport]) -> Outcome {
    row.iter().map(|scenario| scenario.outcome).max().unwrap_or_default()
}

pub fn past(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Pass => "passed",
        Outcome::Fail => "failed",
        Outcome::Flaky => "flaky",
        Outcome::Invalid => "invalid",
    }
}

pub fn missed(scenario: &ScenarioReport) -> impl Iterator<Item = &CriterionReport> {
    scenario.criteria.iter().filter(|criterion| criterion.verdict != Verdict::Pass)
}

/// "on words alone: polite, warm", where a scenario passed and some trial's judge quoted no deed.
pub fn on_words_alone(scenario: &ScenarioReport) -> Option<String> {
    let passed = scenario.trials.iter().filter(|_| scenario.outcome == Outcome::Pass);
    let marked = passed.flat_map(|trial| &trial.criteria).filter(|it| it.on_words_alone);
    let ids: BTreeSet<_> = marked.map(|criterion| criterion.id.as_str()).collect();
    (!ids.is_empty()).then(|| format!("on words alone: {}", Vec::from_iter(ids).join(", ")))
}

/// Whether `show` could explain a result that is not a pass.
pub fn has_more_to_show(scenario: &ScenarioReport) -> bool {
    scenario.outcome.is_red() || scenario.transcript.is_some()
}

/// The command for that, in a report.
pub fn show_command(scenario: &ScenarioReport) -> Option<String> {
    has_more_to_show(scenario).then(|| Commands::anywhere().show(&scenario.subject, &scenario.id))
}

pub fn seconds(scenario: &ScenarioReport) -> f64 {
    scenario.trials.iter().fold(0.0, |sum, trial| sum + trial.seconds)
}

/// What a scenario's criteria do not say of its outcome.
pub fn remarks(scenario: &ScenarioReport) -> Vec<String> {
    let why = match (scenario.cause, &scenario.detail) {
        (Some(cause), Some(detail)) => Some(format!("{cause}: {detail}")),
        (cause, detail) => cause.map(|cause| cause.to_string()).or(detail.clone()),
    };
    let flaky = scenario.flakiness.map(|kind| match kind {
        Flakiness::WithinRun => "The same content both passed and failed in this run.",
        Flakiness::AcrossRuns => "It was red in one run and green in another, with no edit.",
        Flakiness::Environment => "Every scenario failed and later passed, with no edit.",
    });
    let earlier = (scenario.trials.is_empty() && scenario.outcome != Outcome::Invalid)
        .then_some("It was not run again: an earlier receipt stands.");
    let cut = scenario.trials.iter().map(|trial| trial.cut).max().filter(|cut| *cut > 0);
    let cut = cut.map(|cut| format!("{cut} bytes of the transcript were cut for the judge."));
    let fixed = flaky.into_iter().chain(earlier).map(str::to_owned);
    why.into_iter()
        .chain(fixed)
        .chain(counts(scenario))
        .chain(unplayed(scenario))
        .chain(cut)
        .collect()
}

fn unplayed(ScenarioReport { trials, unplayed, outcome, .. }: &ScenarioReport) -> Option<String> {
    let (played, planned) = (trials.len(), trials.len() + unplayed);
    let why = if outcome.is_red() { ", since the rest could not have made it pass" } else { "" };
    (1..planned)
        .contains(&played)
        .then(|| format!("It stopped after {played} of {planned} trials{why}."))
}

/// Says what is counted, since the pass rate is over other trials than those that the run played.
fn counts(scenario: &ScenarioReport) -> Option<String> {
    let (low, high) = scenario.interval.filter(|_| scenario.cause.is_none())?;
    let ScenarioReport { passed, counted, trials, .. } = scenario;
    if *counted <= 1 && trials.len() <= 1 {
        return None;
    }
    let valid = trials.iter().filter(|trial| trial.outcome != Outcome::Invalid);
    let (retries, own): (Vec<_>, Vec<_>) = valid.partition(|trial| trial.confirm);
    let mut words = format!("{passed} of {} passed", count(*counted, "counted trial"));
    if *counted > 1 {
        words += &format!(" (95% interval {:.0}% to {:.0}%)", low * 100., high * 100.);
    }
    if let Some(earlier @ 1..) = counted.checked_sub(own.len()) {
        words += &format!(", including {earlier} from earlier runs of the same content");
    }
    let invalid = trials.len() - own.len() - retries.len();
    let left_out = [(retries.len(), "confirming trial"), (invalid, "invalid trial")];
    let left_out: Vec<_> =
        left_out.into_iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(n, noun)).collect();
    if !left_out.is_empty() {
        words += &format!(". Not counted: {}", left_out.join(" and "));
    }
    Some(words + ".")
}

/// How the agent chose in the `auto` and `never` scenarios.
pub fn picks(exam: &ExamSummary) -> Option<String> {
    let triggers = exam.exam.triggers.as_ref()?;
    let winners = triggers.picked_instead.iter();
    let winners =
        winners.map(|(name, wins)| format!(" It picked {name} instead {}.", count(*wins, "time")));
    Some(format!(
        "{} picked it rightly {}, wrongly {}, and missed it {}.{}",
        exam.exam.agent,
        count(triggers.picked_rightly, "time"),
        count(triggers.picked_wrongly, "time"),
        count(triggers.missed, "time"),
        winners.collect::<String>(),
    ))
}
