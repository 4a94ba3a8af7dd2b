//! The ways round the gate that are signed: waivers, acceptances, and runs that are set aside.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use super::status::{self, SubjectStatus};
use super::{Scope, baseline};
use crate::error::Result;
use crate::model::record::{
    Body, Change, Outcome, Receipt, Record, ScenarioRecord, Signature, Version,
};
use crate::project::Project;
use crate::rules::history::{self, Demand};
use crate::rules::standing::{self, Requirements, SubjectState};
use crate::store::ledger::Ledger;
use crate::subject::Subject;

/// What awaits a person, and the changes that need none.
#[derive(Serialize)]
pub struct ReviewItems {
    pub loosenings: Vec<Change>,
    pub waivers: Vec<UnconfirmedWaiver>,
    pub allowed: Vec<Change>,
}

#[derive(Serialize)]
pub struct UnconfirmedWaiver {
    pub subject: String,
    pub at: Timestamp,
    pub reason: String,
    #[serde(skip)]
    record_id: String,
}

impl ReviewItems {
    /// Compares with HEAD, or with where the branch left `since`.
    pub fn gather(project: &Project, ledger: &Ledger, since: Option<&str>) -> Result<Self> {
        let (past, differences) = match since {
            Some(name) => project.differences_since(name)?,
            None => project.uncommitted()?,
        };
        let changes = baseline::outstanding_changes(project, past.as_ref(), &differences, ledger)?;
        let (loosenings, allowed) = changes.into_iter().partition(|change| change.loosens);
        let subjects = status::of_subjects(project, ledger, &project.policy(), &differences);
        let waivers = subjects.iter().flat_map(|it| unconfirmed_waivers(it, ledger)).collect();
        Ok(Self { loosenings: status::with_skips(loosenings, &subjects), waivers, allowed })
    }

    pub fn awaits_a_person(&self) -> bool {
        !self.loosenings.is_empty() || !self.waivers.is_empty()
    }

    /// Writes one record for each subject.
    pub fn accept(&self, project: &Project, signature: &Signature) -> Result<()> {
        let mut by_subject = BTreeMap::<&str, (Vec<Change>, Vec<String>)>::new();
        for change in &self.loosenings {
            by_subject.entry(&change.subject).or_default().0.push(change.clone());
        }
        for waiver in &self.waivers {
            by_subject.entry(&waiver.subject).or_default().1.push(waiver.record_id.clone());
        }
        for (subject, (loosenings, waivers)) in by_subject {
            let about = Version { subject: subject.to_owned(), ..Version::default() };
            let signature = signature.clone();
            project.record_now(about, Body::Acceptance { signature, loosenings, waivers })?;
        }
        Ok(())
    }
}

/// The agents' waivers that let a subject through as it is now.
fn unconfirmed_waivers(status: &SubjectStatus, ledger: &Ledger) -> Vec<UnconfirmedWaiver> {
    let waived = status.subject.readable().filter(|_| status.state == SubjectState::Waived);
    let Some(requirements) = waived else { return Vec::new() };
    let records = ledger.of(&status.subject.path);
    let unconfirmed = |record: &Record| {
        let waiver = record.waiver().filter(|waiver| waiver.agent_shell.is_some())?;
        (!standing::is_confirmed(record, records)).then(|| UnconfirmedWaiver {
            subject: record.about.subject.clone(),
            at: record.at,
            reason: waiver.reason.clone(),
            record_id: record.id.clone(),
        })
    };
    records.iter().filter(|it| it.about == requirements.version).filter_map(unconfirmed).collect()
}

/// Returns the waiver's file, or `None` for a subject that passes in every scope without one.
pub fn waive(
    project: &Project,
    ledger: &Ledger,
    subject: &Subject,
    signature: Signature,
) -> Result<Option<PathBuf>> {
    let requirements = project.snapshot(subject)?.requirements();
    let strictest = Scope::All.policy(&project.config);
    let standing = standing::assess(&requirements, ledger.of(&subject.path), &strictest);
    if standing.state(true) == SubjectState::Passed {
        return Ok(None);
    }
    let file = project.record_now(requirements.version, Body::Waiver(signature))?;
    crate::track::note_results(&project.root);
    Ok(Some(file))
}

/// Takes the red runs that bear on a subject's present content out of its history, and returns their ids.
/// With none, nothing is recorded.
pub fn set_aside(
    project: &Project,
    ledger: &Ledger,
    subject: &Subject,
    signature: Signature,
) -> Result<Vec<String>> {
    let Requirements { version, demands, .. } = project.snapshot(subject)?.requirements();
    let digests: HashSet<_> = demands.iter().flat_map(Demand::digests).collect();
    let still_fails = |scenario: &ScenarioRecord| {
        digests.contains(&scenario.digest)
            && scenario.trials.iter().any(|trial| trial.outcome == Outcome::Fail)
    };
    let records = ledger.of(&subject.path);
    let already = history::set_aside(records);
    let red = records.iter().filter(|record| {
        let is_present = record.about.content == version.content;
        let is_red = |receipt: &Receipt| {
            (is_present && receipt.has_failure()) || receipt.scenarios.iter().any(still_fails)
        };
        !already.contains(&*record.id) && record.receipt().is_some_and(is_red)
    });
    let receipts: Vec<_> = red.map(|record| record.id.clone()).collect();
    if !receipts.is_empty() {
        project.record_now(version, Body::SetAside { signature, receipts: receipts.clone() })?;
    }
    Ok(receipts)
}
