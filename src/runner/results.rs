//! Collects one exam's trials, and turns them into reports and a receipt.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::grading::INVOKE_CRITERION;
use super::plan::{PlannedExam, RunPlan, SubjectVersion};
use crate::model::event::{
    Comparison, CriterionShift, ScenarioReport, Shift, TrialReport, Triggers,
};
use crate::model::exam::Invoke;
use crate::model::record::{
    Body, Cause, Outcome, Receipt, Record, ScenarioRecord, TrialRecord, Verdict, VerdictRecord,
};
use crate::rules::history::History;
use crate::rules::stats;
use crate::subject::{Kind, Surroundings};

/// For someone who edited the body to cure a wrong pick.
const ONLY_THE_OFFER: &str =
    "nothing that decides the pick has changed since it was red; edit the description";

pub struct ExamResults<'a> {
    pub exam: &'a PlannedExam,
    history: History,
    run: usize,
    rows: Vec<ScenarioTrials>,
    pub outcome: Outcome,
    picked_instead: BTreeMap<String, usize>,
}

/// Why a trial is played.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Counted,
    /// After a failure, to tell failed from flaky.
    Confirm,
    /// In the arm without the subject, or with its old version.
    Baseline,
}

#[derive(Default)]
struct ScenarioTrials {
    /// How many trials had been played when a failure put the pass rate out of reach.
    settled_after: Option<usize>,
    /// Handed on with the scenario's report.
    reports: Vec<TrialReport>,
    records: Vec<TrialRecord>,
    baseline: Vec<TrialRecord>,
    baseline_reports: Vec<TrialReport>,
    reported: bool,
}

impl<'a> ExamResults<'a> {
    pub fn new(exam: &'a PlannedExam) -> Self {
        let mut history = exam.history.clone();
        let rows = exam.cases.iter().map(|_| ScenarioTrials::default()).collect();
        let outcome = if exam.cases.is_empty() { Outcome::Invalid } else { Outcome::Pass };
        let (run, picked_instead) = (history.begin_run(), BTreeMap::new());
        Self { exam, run, history, rows, outcome, picked_instead }
    }

    pub fn add(&mut self, slot: usize, purpose: Purpose, mut report: TrialReport) {
        let case = self.exam.case(slot);
        report.confirm = purpose == Purpose::Confirm;
        let criteria: BTreeMap<_, _> = case.scenario.numbered_criteria().collect();
        let digest_of = |id: &str| criteria.get(id).map(|it| it.digest()).unwrap_or_default();
        let verdicts = report.criteria.iter().map(|criterion| VerdictRecord {
            id: criterion.id.clone(),
            digest: digest_of(&criterion.id),
            verdict: criterion.verdict,
        });
        let TrialReport { outcome, cause, confirm, seconds, usage, .. } = report;
        let (model, judge_model) = (report.model.clone(), report.judge_model.clone());
        let record = TrialRecord {
            outcome,
            cause,
            confirm,
            model,
            judge_model,
            siblings: report.siblings.clone(),
            unloaded: report.unloaded,
            sandbox: report.sandbox.clone(),
            seconds,
            usage,
            verdicts: verdicts.collect(),
        };
        let row = &mut self.rows[slot];
        if purpose == Purpose::Baseline {
            row.baseline.push(record);
            row.baseline_reports.push(report);
        } else {
            self.history.add(self.run, &self.exam.agent, &case.demand.digest, [&record]);
            let is_a_miss =
                case.scenario.invoke == Invoke::Auto && !confirm && !record.verdicts.is_empty();
            if let Some(winner) = report.picked_instead.clone().filter(|_| is_a_miss) {
                *self.picked_instead.entry(winner).or_default() += 1;
            }
            // Most scenarios have one trial, and an empty `Vec` would make room for four.
            row.records.reserve_exact(1);
            row.records.push(record);
            row.reports.push(report);
            if outcome == Outcome::Fail && row.settled_after.is_none() {
                let to_come = self.exam.cases[slot].trials.saturating_sub(row.records.len());
                let is_lost = self.history.is_out_of_reach(&case.demand, &self.exam.agent, to_come);
                row.settled_after = is_lost.then_some(row.records.len());
            }
        }
    }

    pub fn played(&self, slot: usize) -> usize {
        self.rows[slot].records.len()
    }

    /// Whether it is red, however its remaining trials go.
    pub fn is_settled(&self, slot: usize) -> bool {
        self.rows[slot].settled_after.is_some()
    }

    /// Whether another trial could still show that a failure is flaky.
    pub fn wants_confirming(&self, slot: usize, confirm: usize) -> bool {
        let ScenarioTrials { records, settled_after, .. } = &self.rows[slot];
        let tally = self.history.tally(&self.exam.case(slot).demand, Some(&self.exam.agent));
        let just_failed = records.last().is_some_and(|last| last.outcome == Outcome::Fail);
        tally.outcome == Some(Outcome::Fail)
            && just_failed
            && settled_after.is_some_and(|played| records.len() < played + confirm)
    }

    /// A pass that completes the recovery from an all-red run is known only at the exam's end.
    pub fn must_wait(&self) -> bool {
        self.history.has_wipeout()
    }

    pub fn unreported(&self) -> Vec<usize> {
        (0..self.rows.len()).filter(|slot| !self.rows[*slot].reported).collect()
    }

    /// `stopped` is why the run ended early, if it did.
    pub fn report(
        &mut self,
        slot: usize,
        plan: &RunPlan,
        stopped: Option<&(Cause, String)>,
    ) -> ScenarioReport {
        let (case, planned) = (self.exam.case(slot), self.exam.cases[slot].trials);
        let records = self.rows[slot].records.iter();
        let valid = records.filter(|trial| trial.outcome != Outcome::Invalid).count();
        let agent = (planned > 0 || !plan.any_agent).then_some(self.exam.agent.as_str());
        let mut tally = self.history.tally(&case.demand, agent);
        if plan.has_own_count && tally.outcome.is_none() && valid >= planned {
            // A run that was told to play fewer trials is held to those. It covers nothing.
            tally = self.history.tally(&case.demand.with_trials(tally.counted), agent);
        }
        self.rows[slot].reported = true;
        let trials = std::mem::take(&mut self.rows[slot].reports);
        let with = |outcome: Outcome| trials.iter().find(|trial| trial.outcome == outcome);
        let learnt = with(Outcome::Pass).or(with(Outcome::Fail)).is_some();
        // An outage is never reported as the red, or the green, of an earlier run.
        let outcome = tally
            .outcome
            .filter(|outcome| valid >= planned || (learnt && outcome.is_red()))
            .unwrap_or(Outcome::Invalid);
        let telling = match outcome {
            Outcome::Invalid | Outcome::Pass => with(outcome),
            _ => with(Outcome::Fail).or(trials.first()),
        };
        let (cause, detail) = match (outcome, telling) {
            (Outcome::Invalid, _) if case.obstacle().is_some() => {
                (Some(Cause::NothingRan), case.obstacle())
            }
            (Outcome::Invalid, None | Some(TrialReport { cause: Some(Cause::NotRun), .. })) => (
                Some(stopped.map_or(Cause::NotRun, |(cause, _)| *cause)),
                stopped.map(|(_, why)| why.clone()),
            ),
            (red, None) if red.is_red() && case.demand.rests_on_the_offer() => {
                (None, Some(ONLY_THE_OFFER.to_owned()))
            }
            _ => (
                telling.and_then(|trial| trial.cause),
                telling.and_then(|trial| trial.detail.clone()),
            ),
        };
        self.outcome = self.outcome.max(outcome);
        ScenarioReport {
            subject: self.exam.subject().to_owned(),
            agent: self.exam.agent.clone(),
            id: case.demand.id.clone(),
            digest: case.demand.digest.clone(),
            position: self.exam.cases[slot].index,
            invoke: case.scenario.invoke,
            outcome,
            cause: cause.filter(|_| outcome == Outcome::Invalid),
            detail,
            flakiness: tally.flakiness.filter(|_| outcome == Outcome::Flaky),
            passed: tally.passed,
            counted: tally.counted,
            interval: stats::wilson(tally.passed, tally.counted),
            criteria: telling.map(|trial| trial.criteria.clone()).unwrap_or_default(),
            transcript: telling.and_then(|trial| trial.transcript.clone()),
            unplayed: planned.saturating_sub(trials.len()),
            trials,
        }
    }

    /// Closes the run in the history. There is no receipt where no trial was valid.
    pub fn receipt(
        &mut self,
        started: Timestamp,
        judge: Option<&str>,
        around: Option<&Surroundings>,
    ) -> Option<Record> {
        let played = self.rows.iter().enumerate().filter(|(_, row)| !row.records.is_empty());
        let scenarios: Vec<_> = played
            .map(|(slot, row)| {
                let demand = &self.exam.case(slot).demand;
                ScenarioRecord {
                    id: demand.id.clone(),
                    digest: demand.digest.clone(),
                    trials: row.records.clone(),
                }
            })
            .collect();
        self.history.end_run(self.run, &scenarios);
        let snapshot = &self.exam.candidate.snapshot;
        let asked = snapshot.cases.iter().filter(|case| case.demand.skip.is_none());
        let outcomes = asked.map(|case| self.history.tally(&case.demand, None).outcome);
        let had_siblings =
            scenarios.iter().flat_map(|it| &it.trials).any(|it| it.siblings.is_some());
        let parts = around.filter(|_| had_siblings).into_iter().flat_map(|around| &around.parts);
        let siblings =
            parts.filter(|it| it.kind == Kind::Skill && it.path != snapshot.subject.path);
        let receipt = Receipt {
            siblings: siblings.map(|skill| skill.stem().to_owned()).collect(),
            started,
            skillexam: env!("CARGO_PKG_VERSION").to_owned(),
            reading: crate::model::record::READING,
            agent: self.exam.agent.clone(),
            judge: judge
                .filter(|_| self.exam.to_play().any(|(case, _)| case.scenario.needs_judge()))
                .map(str::to_owned),
            outcome: outcomes
                .collect::<Option<Vec<_>>>()
                .and_then(|outcomes| outcomes.into_iter().max()),
            modified: snapshot
                .modified
                .iter()
                .filter(|(path, _)| !path.starts_with('/'))
                .map(|(path, time)| (path.clone(), *time))
                .collect(),
            scenarios,
        };
        let learnt = receipt.trials().any(|trial| trial.outcome != Outcome::Invalid);
        learnt.then(|| {
            Record::new(Timestamp::now(), snapshot.requirements().version, Body::Receipt(receipt))
        })
    }

    pub fn never_loaded(&self) -> bool {
        self.history
            .never_loaded(self.exam.candidate.snapshot.cases.iter().map(|case| &case.demand))
    }

    pub fn triggers(&self) -> Option<Triggers> {
        let count = |invoke: Invoke, verdict: Verdict| {
            let rows = self
                .rows
                .iter()
                .enumerate()
                .filter(|(slot, _)| self.exam.case(*slot).scenario.invoke == invoke);
            let trials = rows.flat_map(|(_, row)| &row.records).filter(|trial| !trial.confirm);
            trials
                .filter_map(|trial| trial.verdicts.first())
                .filter(|own| own.id == INVOKE_CRITERION && own.verdict == verdict)
                .count()
        };
        let (picked_rightly, missed) =
            (count(Invoke::Auto, Verdict::Pass), count(Invoke::Auto, Verdict::Fail));
        let picked_wrongly = count(Invoke::Never, Verdict::Fail);
        (picked_rightly + missed + picked_wrongly + count(Invoke::Never, Verdict::Pass) > 0).then(
            || Triggers {
                picked_rightly,
                picked_wrongly,
                missed,
                picked_instead: self.picked_instead.clone(),
                precision: stats::ratio(picked_rightly, picked_rightly + picked_wrongly),
                recall: stats::ratio(picked_rightly, picked_rightly + missed),
            },
        )
    }

    /// Its test needs every planned trial of both arms: stopping at a failure would bias the counts.
    pub fn comparison(&self) -> Option<Comparison> {
        let (against, baseline) = self.exam.candidate.baseline.as_ref()?;
        let (mut criteria, mut baseline_trials) = (Vec::new(), BTreeMap::new());
        for (slot, row) in self.rows.iter().enumerate() {
            let scenario = &self.exam.case(slot).scenario;
            baseline_trials.insert(scenario.id.to_string(), row.baseline_reports.clone());
            let chooses = scenario.invoke.is_trigger() && baseline.version().is_some();
            let ids = chooses
                .then(|| INVOKE_CRITERION.to_owned())
                .into_iter()
                .chain(scenario.numbered_criteria().map(|(id, _)| id));
            for id in ids {
                let (baseline, current) = (score(&row.baseline, &id), score(&row.records, &id));
                criteria.push(CriterionShift {
                    scenario: scenario.id.to_string(),
                    id,
                    shift: shift(baseline, current),
                    baseline,
                    current,
                    test: stats::exact_test(baseline, current),
                });
            }
        }
        let any =
            |wanted: &[Shift]| criteria.iter().any(|criterion| wanted.contains(&criterion.shift));
        let differs = any(&[Shift::Better, Shift::Worse]);
        Some(Comparison {
            subject: self.exam.subject().to_owned(),
            agent: self.exam.agent.clone(),
            against: against.clone(),
            subject_changed: !baseline.version().is_some_and(|old| {
                old.is_the_same_as(SubjectVersion::of(&self.exam.candidate.snapshot))
            }),
            covered: (differs || !any(&[Shift::Unknown])).then_some(differs),
            criteria,
            baseline_trials,
        })
    }
}

/// A criterion's passes, and the trials that settled it.
fn score(trials: &[TrialRecord], id: &str) -> (usize, usize) {
    let verdict = |trial: &TrialRecord| match trial.verdicts.iter().rfind(|own| own.id == id) {
        Some(own) => own.verdict,
        // An agent that ran out of turns met no criterion.
        None if trial.outcome == Outcome::Fail => Verdict::Fail,
        None => Verdict::Unclear,
    };
    let verdicts = trials.iter().filter(|trial| !trial.confirm).map(verdict);
    let settled: Vec<_> = verdicts.filter(|verdict| *verdict != Verdict::Unclear).collect();
    (settled.iter().filter(|verdict| **verdict == Verdict::Pass).count(), settled.len())
}

fn shift(baseline: (usize, usize), current: (usize, usize)) -> Shift {
    match (stats::ratio(baseline.0, baseline.1), stats::ratio(current.0, current.1)) {
        (Some(before), Some(now)) if now > before => Shift::Better,
        (Some(before), Some(now)) if now < before => Shift::Worse,
        (Some(_), Some(_)) if current.0 == current.1 => Shift::PassesEitherWay,
        (Some(_), Some(_)) => Shift::FailsEitherWay,
        _ => Shift::Unknown,
    }
}
