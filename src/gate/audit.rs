//! Gathers what the audit accounts for.

use std::collections::HashSet;
use std::path::PathBuf;

use jiff::Timestamp;

use super::baseline;
use super::status::{self, SubjectStatus};
use crate::error::Result;
use crate::model::record::{Body, Change, Signature, Version};
use crate::project::Project;
use crate::rules::audit::{Audit, AuditInput};
use crate::rules::standing::SubjectState;
use crate::store::ledger::Ledger;
use crate::store::log;

/// What happened from `start` on, and every debt that is still open.
pub fn since(project: &Project, ledger: &Ledger, start: Timestamp) -> Result<Audit> {
    let subjects = status::of_subjects(project, ledger, &project.policy(), &[]);
    let loosenings = status::with_skips(baseline::session_loosenings(project, ledger)?, &subjects);
    Ok(with(project, ledger, &subjects, &loosenings, start))
}

/// [`since`], for a caller that has read the subjects and the sessions' loosenings.
pub(super) fn with(
    project: &Project,
    ledger: &Ledger,
    subjects: &[SubjectStatus],
    loosenings: &[Change],
    start: Timestamp,
) -> Audit {
    let log = log::read(&project.root);
    let loosened: HashSet<_> = loosenings.iter().map(|change| change.subject.clone()).collect();
    let open = subjects
        .iter()
        .filter(|status| !matches!(status.state, SubjectState::Passed | SubjectState::NoExam));
    let orphans = project.inventory.orphans.iter().map(|orphan| &orphan.path);
    let unsettled = open.map(|status| &status.subject.path).chain(&loosened).chain(orphans);
    let input = AuditInput {
        records: &ledger.records,
        log: log.as_deref(),
        unsettled: &unsettled.cloned().collect(),
        loosened: &loosened,
        skips: &Vec::from_iter(subjects.iter().flat_map(|status| &status.standing.skips)),
        policy: &project.policy(),
        now: Timestamp::now(),
    };
    Audit::new(&input, start)
}

/// Notes that a person has read the audit, and returns the record's file.
pub fn record_as_read(project: &Project, signature: Signature) -> Result<PathBuf> {
    let about = Version { subject: "audit".to_owned(), ..Version::default() };
    project.record_now(about, Body::AuditRead(signature))
}
