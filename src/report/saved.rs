//! Finds the results that `show` prints: in this checkout's runs, or else in receipts.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::Timestamp;
use serde::Serialize;

use super::json::RunSummary;
use crate::model::event::{CriterionReport, ScenarioReport, TrialReport};
use crate::model::record::{Outcome, Receipt, Record, ScenarioRecord, TrialRecord, VerdictRecord};
use crate::project::Project;
use crate::root;
use crate::rules::history::{Demand, History};
use crate::rules::stats;
use crate::store::ledger::Ledger;
use crate::store::runs;
use crate::subject::{Case, Snapshot};

/// One scenario, as one run played it with one agent.
#[derive(Debug, Serialize)]
pub struct SavedResult {
    pub source: Source,
    /// `None` where the run is not on this machine.
    pub run: Option<String>,
    pub receipt: Option<String>,
    pub started: Timestamp,
    /// Whether the subject and the scenario are as they were then. `None` if they cannot be read.
    pub current: Option<bool>,
    #[serde(flatten)]
    pub scenario: ScenarioReport,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Run,
    /// It has verdicts, and no reasons or transcript.
    Receipt,
}

/// All that is saved of one subject.
#[derive(Default)]
pub struct SavedSubject {
    /// `None` if it is gone, or cannot be read.
    snapshot: Option<Snapshot>,
    history: History,
    /// Oldest first.
    pub results: Vec<SavedResult>,
}

/// By path. With `wanted`, only those.
pub fn subjects(
    project: &Project,
    ledger: &Ledger,
    wanted: Option<&BTreeSet<String>>,
) -> BTreeMap<String, SavedSubject> {
    let is_wanted = |path: &String| wanted.is_none_or(|wanted| wanted.contains(path));
    let mut subjects = BTreeMap::<String, SavedSubject>::new();
    for id in runs::ids(&project.root) {
        let run = RunSummary::load(&project.root, &id);
        let Some(started) = run.started else { continue };
        for exam in run.exams.into_iter().filter(|exam| is_wanted(&exam.exam.subject)) {
            let results = exam.scenarios.into_iter().map(|scenario| SavedResult {
                source: Source::Run,
                run: Some(id.clone()),
                receipt: exam.exam.receipt.clone(),
                started,
                current: None,
                scenario,
            });
            subjects.entry(exam.exam.subject.clone()).or_default().results.extend(results);
        }
    }
    for path in ledger.records.keys().filter(|path| is_wanted(path)) {
        subjects.entry(path.clone()).or_default();
    }
    subjects.iter_mut().for_each(|(path, subject)| subject.complete(project, ledger, path));
    subjects
}

impl SavedSubject {
    /// Adds the receipts that no local run wrote, and compares every result with the present exam.
    fn complete(&mut self, project: &Project, ledger: &Ledger, path: &str) {
        let subject = project
            .inventory
            .get(path)
            .map(|it| it.with_readable_exams(&project.root, &mut Vec::new()));
        self.snapshot = subject.and_then(|subject| project.snapshot(&subject).ok());
        if let Some(snapshot) = &self.snapshot {
            self.history = project.policy().history(&snapshot.requirements(), ledger.of(path));
        }
        let written = self.results.iter().filter_map(|result| result.receipt.as_deref());
        let written: HashSet<_> = written.map(|file| root::file_name(file).to_owned()).collect();
        // A saved transcript that is judged again gets a receipt with its run's time.
        let local: BTreeMap<_, _> =
            self.results.iter().filter_map(|it| Some((it.started, it.run.clone()?))).collect();
        for record in ledger.of(path) {
            let file = project.root.relative(&ledger.files[&record.id]);
            let receipt = record.receipt().filter(|_| !written.contains(root::file_name(&file)));
            let Some(receipt) = receipt else { continue };
            for played in &receipt.scenarios {
                let scenario = report_of(record, receipt, played, self.case(&played.id));
                self.results.push(SavedResult {
                    source: Source::Receipt,
                    run: local.get(&receipt.started).cloned(),
                    receipt: Some(file.clone()),
                    started: receipt.started,
                    current: None,
                    scenario,
                });
            }
        }
        self.results.sort_by_key(|result| result.started);
        let Some(snapshot) = &self.snapshot else { return };
        let demands = snapshot.cases.iter().map(|case| &case.demand);
        let digests: HashSet<_> = demands.flat_map(Demand::digests).collect();
        for result in &mut self.results {
            result.current = Some(digests.contains(&result.scenario.digest));
        }
    }

    /// With its place in the exam.
    fn case(&self, id: &str) -> Option<(usize, &Case)> {
        self.snapshot.as_ref()?.cases.iter().enumerate().find(|(_, case)| case.demand.id == id)
    }

    /// For each scenario and agent, the latest result, at the present content if there is one. Where
    /// an earlier failure is what keeps it red, that comes first.
    pub fn latest(&self) -> Vec<&SavedResult> {
        let mut groups = BTreeMap::<_, Vec<&SavedResult>>::new();
        for result in &self.results {
            let ScenarioReport { id, agent, .. } = &result.scenario;
            let place = self.case(id).map(|(place, _)| place);
            if place.is_some() || self.snapshot.is_none() {
                groups.entry((place, id, agent)).or_default().push(result);
            }
        }
        let chosen = groups.into_values().flat_map(|results| {
            let latest = results.iter().copied().max_by_key(|it| (it.current, it.was_played()));
            let is_the_cause =
                |it: &&SavedResult| it.is_current() && it.failed() && self.is_red(it);
            let cause = results.into_iter().rfind(is_the_cause);
            cause.filter(|_| !latest.is_some_and(SavedResult::failed)).into_iter().chain(latest)
        });
        let mut chosen: Vec<_> = chosen.collect();
        // What an agent did with an old version says nothing beside another's result for this one.
        let current = chosen.iter().filter(|it| it.is_current()).map(|it| &it.scenario.id);
        let current: HashSet<_> = current.collect();
        chosen.retain(|result| result.is_current() || !current.contains(&result.scenario.id));
        chosen
    }

    fn is_red(&self, SavedResult { scenario, .. }: &SavedResult) -> bool {
        let tally = |(_, case): (_, &Case)| self.history.tally(&case.demand, Some(&scenario.agent));
        self.case(&scenario.id).and_then(|case| tally(case).outcome).is_some_and(Outcome::is_red)
    }
}

impl SavedResult {
    /// Not so where the run let an earlier receipt stand, or stopped first.
    fn was_played(&self) -> bool {
        !self.scenario.trials.is_empty()
    }

    fn is_current(&self) -> bool {
        self.current == Some(true)
    }

    fn failed(&self) -> bool {
        self.scenario.trials.iter().any(|trial| trial.outcome == Outcome::Fail)
    }

    /// `asked` is the start or the end of a run's id. That starts with a time, which a receipt has.
    pub fn is_from(&self, asked: &str) -> bool {
        match &self.run {
            Some(id) => runs::is_called(id, asked),
            None => {
                let time = runs::time_in_id(self.started);
                time.starts_with(asked) || asked.starts_with(&time)
            }
        }
    }
}

/// A receipt's scenario in the shape that a run reports, by that receipt's trials alone.
fn report_of(
    record: &Record,
    receipt: &Receipt,
    played: &ScenarioRecord,
    case: Option<(usize, &Case)>,
) -> ScenarioReport {
    let (position, case) = case.unzip();
    let mut history = History::default();
    history.add(0, &receipt.agent, &played.digest, &played.trials);
    let pass_rate = case.map_or(1.0, |case| case.demand.pass_rate);
    let demand = Demand { digest: played.digest.clone(), pass_rate, ..Demand::default() };
    let tally = history.tally(&demand, None);
    let outcome = tally.outcome.unwrap_or(Outcome::Invalid);
    let trials: Vec<_> = played.trials.iter().map(|trial| trial_of(trial, case)).collect();
    let like = if outcome.is_red() { Outcome::Fail } else { outcome };
    let telling = trials.iter().find(|trial| trial.outcome == like);
    ScenarioReport {
        subject: record.about.subject.clone(),
        agent: receipt.agent.clone(),
        id: played.id.clone(),
        digest: played.digest.clone(),
        position: position.unwrap_or_default(),
        invoke: case.map(|case| case.scenario.invoke).unwrap_or_default(),
        outcome,
        cause: telling.and_then(|trial| trial.cause),
        flakiness: tally.flakiness,
        passed: tally.passed,
        counted: tally.counted,
        interval: stats::wilson(tally.passed, tally.counted),
        criteria: telling.map(|trial| trial.criteria.clone()).unwrap_or_default(),
        trials,
        ..ScenarioReport::default()
    }
}

/// A criterion's words come from the exam, if it still has that very criterion.
fn trial_of(trial: &TrialRecord, case: Option<&Case>) -> TrialReport {
    let criterion = |VerdictRecord { id, digest, verdict }: &VerdictRecord| {
        let mut criteria = case.iter().flat_map(|case| &case.scenario.criteria);
        let text = criteria.find(|it| it.digest() == *digest).map(|it| it.describe());
        let (id, text, verdict) = (id.clone(), text.unwrap_or_default(), *verdict);
        CriterionReport::new(id, text, verdict, String::new())
    };
    let TrialRecord { outcome, cause, confirm, seconds, usage, unloaded, .. } = *trial;
    TrialReport {
        outcome,
        cause,
        confirm,
        seconds,
        usage,
        unloaded,
        model: trial.model.clone(),
        judge_model: trial.judge_model.clone(),
        sandbox: trial.sandbox.clone(),
        criteria: trial.verdicts.iter().map(criterion).collect(),
        ..TrialReport::default()
    }
}
