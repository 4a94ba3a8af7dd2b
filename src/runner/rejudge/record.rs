//! When a new verdict may become a receipt: only for a trial that never had one, and only once.

use std::path::PathBuf;

use serde::Serialize;

use super::Appeal;
use super::saved::Origin;
use crate::error::Result;
use crate::judge::Judge;
use crate::model::event::TrialReport;
use crate::model::record::{Outcome, Record};
use crate::project::Project;
use crate::rules::history::History;
use crate::runner::plan::PlannedExam;
use crate::runner::sheet::Sheet;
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
    appeal: &Appeal,
    report: &TrialReport,
    judge: Option<&Judge>,
) -> Result<(Recording, Option<PathBuf>)> {
    let Some(origin) = &appeal.saved.origin else { return Ok((Recording::NotCounted, None)) };
    let red_stands = standing(project, ledger, appeal).is_some_and(Outcome::is_red);
    if let Some(why_not) = objection(appeal, origin, report, red_stands) {
        return Ok((why_not, None));
    }
    let Some(record) = receipt(appeal, history(project, ledger, appeal), origin, report, judge)
    else {
        return Ok((Recording::StillInvalid, None));
    };
    let Some(claim) = Rejudged::claim(&appeal.saved.path)? else {
        return Ok((Recording::HadItsVerdict, None));
    };
    let path = project.record(&record).inspect_err(|_| claim.withdraw())?;
    ledger.records.entry(appeal.saved.subject.clone()).or_default().push(record);
    Ok((Recording::Recorded, Some(path)))
}

pub fn standing(project: &Project, ledger: &Ledger, appeal: &Appeal) -> Option<Outcome> {
    history(project, ledger, appeal).tally(&appeal.case().demand, Some(&appeal.saved.agent)).outcome
}

fn history(project: &Project, ledger: &Ledger, appeal: &Appeal) -> History {
    project
        .policy()
        .history(&appeal.candidate.snapshot.requirements(), ledger.of(&appeal.saved.subject))
}

fn objection(
    appeal: &Appeal,
    origin: &Origin,
    now: &TrialReport,
    red_stands: bool,
) -> Option<Recording> {
    let then = &origin.report;
    let objections = [
        (now.outcome == Outcome::Invalid, Recording::StillInvalid),
        (origin.digest != appeal.case().demand.digest, Recording::OtherContent),
        (then.outcome != Outcome::Invalid, Recording::HadItsVerdict),
        (then.confirm || then.checksum != now.checksum, Recording::NotCounted),
        (red_stands && now.outcome == Outcome::Pass, Recording::RedStands),
    ];
    objections.into_iter().find_map(|(holds, objection)| holds.then_some(objection))
}

/// It is dated by the agent's run, and has that run's sandbox, time and cost.
fn receipt(
    appeal: &Appeal,
    history: History,
    origin: &Origin,
    now: &TrialReport,
    judge: Option<&Judge>,
) -> Option<Record> {
    let exam = PlannedExam {
        candidate: appeal.candidate.clone(),
        agent: appeal.saved.agent.clone(),
        history,
        cases: vec![(appeal.index, 1)],
    };
    let TrialReport { sandbox, seconds, mut usage, .. } = origin.report.clone();
    usage += now.usage;
    let mut sheet = Sheet::new(&exam);
    sheet.add(0, false, TrialReport { sandbox, seconds, usage, ..now.clone() });
    sheet.receipt(origin.started, judge.map(|judge| judge.name.as_str()), None)
}
