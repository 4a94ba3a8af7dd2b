//! When a new verdict may become a receipt: only for a trial that never had one, and only once.

use std::path::PathBuf;

use serde::Serialize;

use super::RejudgeJob;
use super::saved::OriginalRun;
use crate::error::Result;
use crate::judge::Judge;
use crate::model::event::TrialReport;
use crate::model::record::{Outcome, Record};
use crate::project::Project;
use crate::rules::history::History;
use crate::runner::plan::{PlannedCase, PlannedExam};
use crate::runner::results::{ExamResults, Purpose};
use crate::store::ledger::Ledger;
use crate::store::runs::Rejudged;

/// That a receipt was written, or why not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Recording {
    Recorded,
    StillInvalid,
    /// It passed or failed in its own run, or when it was first judged again.
    HadItsVerdict,
    /// The subject or the scenario has changed since.
    OtherContent,
    /// It is not a counted trial of a run here, or its transcript is not as that run saved it.
    NotCounted,
    /// A pass from before must not outweigh a red result.
    RedStands,
}

pub fn settle(
    project: &Project,
    ledger: &mut Ledger,
    job: &RejudgeJob,
    report: &TrialReport,
    judge: Option<&Judge>,
) -> Result<(Recording, Option<PathBuf>)> {
    let Some(origin) = &job.saved.origin else { return Ok((Recording::NotCounted, None)) };
    let red_stands = standing(project, ledger, job).is_some_and(Outcome::is_red);
    if let Some(why_not) = objection(job, origin, report, red_stands) {
        return Ok((why_not, None));
    }
    let Some(record) = receipt(job, history(project, ledger, job), origin, report, judge) else {
        return Ok((Recording::StillInvalid, None));
    };
    let Some(claim) = Rejudged::claim(&job.saved.path)? else {
        return Ok((Recording::HadItsVerdict, None));
    };
    let path = project.record(&record).inspect_err(|_| claim.withdraw())?;
    ledger.records.entry(job.saved.subject.clone()).or_default().push(record);
    Ok((Recording::Recorded, Some(path)))
}

pub fn standing(project: &Project, ledger: &Ledger, job: &RejudgeJob) -> Option<Outcome> {
    history(project, ledger, job).tally(&job.case().demand, Some(&job.saved.agent)).outcome
}

fn history(project: &Project, ledger: &Ledger, job: &RejudgeJob) -> History {
    project.policy().history(&job.candidate.snapshot.requirements(), ledger.of(&job.saved.subject))
}

fn objection(
    job: &RejudgeJob,
    origin: &OriginalRun,
    now: &TrialReport,
    red_stands: bool,
) -> Option<Recording> {
    let then = &origin.report;
    let objections = [
        (now.outcome == Outcome::Invalid, Recording::StillInvalid),
        (origin.digest != job.case().demand.digest, Recording::OtherContent),
        (then.outcome != Outcome::Invalid, Recording::HadItsVerdict),
        (then.confirm || then.checksum != now.checksum, Recording::NotCounted),
        (red_stands && now.outcome == Outcome::Pass, Recording::RedStands),
    ];
    objections.into_iter().find_map(|(holds, objection)| holds.then_some(objection))
}

/// It is dated by the agent's run, and has that run's sandbox, time and cost.
fn receipt(
    job: &RejudgeJob,
    history: History,
    origin: &OriginalRun,
    now: &TrialReport,
    judge: Option<&Judge>,
) -> Option<Record> {
    let exam = PlannedExam {
        candidate: job.candidate.clone(),
        agent: job.saved.agent.clone(),
        history,
        cases: vec![PlannedCase { index: job.index, trials: 1, ..PlannedCase::default() }],
    };
    let TrialReport { sandbox, seconds, mut usage, .. } = origin.report.clone();
    usage += now.usage;
    let mut results = ExamResults::new(&exam);
    results.add(0, Purpose::Counted, TrialReport { sandbox, seconds, usage, ..now.clone() });
    results.receipt(origin.started, judge.map(|judge| judge.name.as_str()), None)
}
