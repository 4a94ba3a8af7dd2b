//! Finds the passing receipts that can never count again.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::unseen;
use crate::error::Result;
use crate::model::record::{Body, Outcome, Record};
use crate::past::Past;
use crate::project::Project;
use crate::rules::audit::{LogEntry, Logged};
use crate::rules::standing::{Policy, skips};
use crate::store::ledger::{self, Ledger};
use crate::store::log;
use crate::subject::{Inventory, Problem, Snapshot, Subject};
use crate::text::{self, MIB};
use crate::track::rework::still_there;

pub struct Obsolete {
    pub files: Vec<PathBuf>,
    /// What is not checked out. No receipt that may depend on it is among the files.
    pub unseen: Vec<Problem>,
}

impl Obsolete {
    pub fn find(project: &Project, ledger: &Ledger) -> Result<Self> {
        let (versions, deferred, policy) = (in_git(project)?, deferred(project), project.policy());
        let unseen = unseen::not_checked_out(project, true)?;
        let mut files = Vec::new();
        for (subject, records) in &ledger.records {
            if unseen.iter().any(|problem| project.may_depend_on(subject, &problem.path)) {
                continue;
            }
            let Some(live) = live_digests(project, &versions, subject) else { continue };
            let is_in_debt = deferred.contains(subject) || records.iter().any(is_debt);
            let kept = (is_in_debt && !live.is_empty()).then(|| last_passes(records, &policy));
            let kept = kept.unwrap_or_default();
            let gone =
                records.iter().filter(|it| is_obsolete(it, &live) && !kept.contains(&&*it.id));
            files.extend(gone.map(|record| ledger.files[&record.id].clone()));
        }
        Ok(Self { files, unseen })
    }

    pub fn remove(&self) -> Result<()> {
        self.files.iter().try_for_each(|file| ledger::remove(file))
    }
}

/// What is committed and what is staged. Either comes back when an edit is undone.
fn in_git(project: &Project) -> Result<Vec<Past>> {
    let Some(git) = project.git()? else { return Ok(Vec::new()) };
    let head = git.head()?.map(|head| Past::open(git, Some(&head), None));
    head.into_iter().chain([Past::open(git, None, None)]).collect()
}

/// The digests that count for a subject, or that could again. `None` where that cannot be told.
fn live_digests(project: &Project, versions: &[Past], path: &str) -> Option<HashSet<String>> {
    if is_out_of_sight(project, path) {
        return None;
    }
    let mut live = digests(&project.inventory, path, |subject| project.snapshot(subject))?;
    for past in versions {
        live.extend(digests(&past.inventory, path, |subject| past.snapshot(subject))?);
    }
    Some(live)
}

/// For every exam that can be run, whether or not it gates.
fn digests(
    inventory: &Inventory,
    path: &str,
    snapshot: impl Fn(&Subject) -> Result<Snapshot>,
) -> Option<HashSet<String>> {
    // An exam that cannot be read may yet turn out to be the one that was passed.
    let Some(subject) = inventory.get(path).filter(|subject| subject.can_be_run()) else {
        return inventory.orphans.is_empty().then(HashSet::new);
    };
    let cases = snapshot(&subject.with_all_exams()).ok()?.cases;
    let is_whole = cases.iter().all(|case| case.fixture.gaps.is_empty());
    is_whole.then(|| cases.iter().flat_map(|case| case.demand.digests()).cloned().collect())
}

/// Whether a subject may be there although the search did not find it: the settings leave it out,
/// or it lies behind a broken link, in a folder that cannot be read or in a submodule.
fn is_out_of_sight(project: &Project, path: &str) -> bool {
    let (root, place) = (&project.root, project.root.path(path));
    let is_closed = |dir: &Path| match dir.metadata() {
        Ok(found) => found.is_dir() && dir.read_dir().is_err(),
        Err(error) => dir.is_symlink() || error.kind() == std::io::ErrorKind::PermissionDenied,
    };
    let has_it_as_submodule = |dir: &Path| {
        let modules = text::read(&dir.join(".gitmodules"), MIB).unwrap_or_default();
        let mut keys = modules.lines().filter_map(|line| line.split_once('='));
        keys.any(|(key, value)| key.trim() == "path" && place.starts_with(dir.join(value.trim())))
    };
    project.inventory.get(path).is_none()
        && (still_there(root, path)
            || place.ancestors().take_while(|dir| *dir != root.base).any(is_closed)
            || place.ancestors().any(has_it_as_submodule))
}

fn deferred(project: &Project) -> HashSet<String> {
    let subjects = |entry: LogEntry| match entry.what {
        Logged::Deferred { subjects, .. } => subjects,
        _ => Vec::new(),
    };
    log::read(&project.root).into_iter().flatten().flat_map(subjects).collect()
}

fn is_debt(record: &Record) -> bool {
    matches!(record.body, Body::Waiver(_) | Body::AutoRelease { .. } | Body::RedRelease { .. })
        || skips::accepted_in(record).next().is_some()
}

/// Without these, the debts that they closed would open again, now or once a stand-in counts.
fn last_passes<'a>(records: &'a [Record], policy: &Policy) -> Vec<&'a str> {
    let is_a_pass =
        |it: &&Record| it.receipt().is_some_and(|run| run.outcome == Some(Outcome::Pass));
    let counted = records.iter().rfind(|record| policy.is_a_pass(record));
    [counted, records.iter().rfind(is_a_pass)].into_iter().flatten().map(|it| &*it.id).collect()
}

fn is_obsolete(record: &Record, live: &HashSet<String>) -> bool {
    record.receipt().is_some_and(|receipt| {
        !receipt.has_failure() && !receipt.scenarios.iter().any(|it| live.contains(&it.digest))
    })
}
