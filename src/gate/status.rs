//! Where every subject stands.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;

use super::{audit, baseline, scope};
use crate::error::{Error, Result};
use crate::model::record::Change;
use crate::project::{Difference, Project};
use crate::rules::audit::Audit;
use crate::rules::standing::{self, Policy, Requirements, Standing, SubjectState};
use crate::store::ledger::Ledger;
use crate::store::runs;
use crate::store::state::State;
use crate::subject::{Problem, Subject};
use crate::track::Listed;

/// A subject as it is now, whatever its results.
pub struct Current {
    pub path: String,
    /// `None` with no exam.
    pub requirements: Option<Result<Requirements>>,
    /// It is on a session's list, differs from HEAD, or has been examined or released before.
    pub changed: bool,
}

pub struct SubjectStatus {
    pub subject: Current,
    pub standing: Standing,
    pub state: SubjectState,
}

pub struct ProjectStatus {
    pub subjects: Vec<SubjectStatus>,
    /// It has the open debts, and nothing that is over.
    pub audit: Audit,
    /// Those that await a person: what sessions made, and skips.
    pub loosenings: Vec<Change>,
}

impl Current {
    pub fn readable(&self) -> Option<&Requirements> {
        self.requirements.as_ref()?.as_ref().ok()
    }

    pub fn error(&self) -> Option<&Error> {
        self.requirements.as_ref()?.as_ref().err()
    }
}

/// By the results of every scenario, from any agent.
pub fn of_project(project: &Project, ledger: &Ledger) -> Result<ProjectStatus> {
    let subjects = of_subjects(project, ledger, &project.policy(), &project.uncommitted()?.1);
    let loosenings = with_skips(baseline::session_loosenings(project, ledger)?, &subjects);
    let audit = audit::with(project, ledger, &subjects, &loosenings, Timestamp::now());
    Ok(ProjectStatus { subjects, audit, loosenings })
}

/// `loosenings`, and the skips that nobody has accepted, whenever those were made.
pub(super) fn with_skips(mut loosenings: Vec<Change>, subjects: &[SubjectStatus]) -> Vec<Change> {
    for skip in subjects.iter().flat_map(|status| status.standing.unaccepted_skips()) {
        if !loosenings.iter().any(|known| known.is_of_the_same_term(skip)) {
            loosenings.push(skip.clone());
        }
    }
    loosenings
}

/// The subjects that a bare `run --pending` means, with `agents` named on its command line.
pub fn due(project: &Project, ledger: &Ledger, agents: &[String]) -> Result<BTreeSet<String>> {
    let unfinished = runs::unfinished(&project.root);
    let policy = scope::run_policy(&project.config, agents);
    let subjects = of_subjects(project, ledger, &policy, &project.uncommitted()?.1).into_iter();
    let due = subjects.filter(|status| match status.state {
        SubjectState::Pending | SubjectState::Failed | SubjectState::Flaky => true,
        SubjectState::Unexamined => unfinished.contains(&status.subject.path),
        SubjectState::Passed | SubjectState::Waived | SubjectState::NoExam => false,
    });
    Ok(due.map(|status| status.subject.path).collect())
}

pub(super) fn of_subjects(
    project: &Project,
    ledger: &Ledger,
    policy: &Policy,
    uncommitted: &[Difference],
) -> Vec<SubjectStatus> {
    let status = |subject: Current| {
        let records = ledger.of(&subject.path);
        let standing = subject.readable().map(|it| standing::assess(it, records, policy));
        let standing = standing.unwrap_or_default();
        let state = match subject.requirements {
            Some(_) => standing.state(subject.changed),
            None => SubjectState::NoExam,
        };
        SubjectStatus { subject, standing, state }
    };
    current(project, ledger, uncommitted).into_iter().map(status).collect()
}

/// Every subject in the working tree.
pub(super) fn current(
    project: &Project,
    ledger: &Ledger,
    uncommitted: &[Difference],
) -> Vec<Current> {
    let listed = Listed::read(&project.root);
    let differing: HashSet<_> = uncommitted.iter().map(|difference| &difference.path).collect();
    let read = |subject: &Subject| {
        let path = &subject.path;
        let requirements = subject
            .has_exam()
            .then(|| project.snapshot(subject).map(|snapshot| snapshot.requirements()));
        let now = requirements.iter().flatten().map(|it| &it.version.fingerprint).next();
        let changed = listed.has(path, now)
            || differing.contains(path)
            || ledger.of(path).iter().any(|record| record.concerns_the_exam());
        Current { path: path.clone(), requirements, changed }
    };
    project.inventory.subjects.iter().map(read).collect()
}

/// The sessions' files that [`current`] and the ratchet read, and that are damaged.
pub(super) fn damaged_state(project: &Project, with_lists: bool) -> Vec<Problem> {
    let state = State::peek(&project.root);
    state.reworks();
    let lists = with_lists.then(|| Listed::read(&project.root).damage);
    let problem = |damage: String| Problem {
        path: project.root.relative(&project.root.state()),
        error: Error::new(format!("{damage}, so a session's edit may be missed"))
            .hint("make it readable, or delete it"),
    };
    state.damage.take().into_iter().chain(lists.into_iter().flatten()).map(problem).collect()
}
