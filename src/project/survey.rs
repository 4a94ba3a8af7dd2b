//! Where every subject stands.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::{Difference, Project};
use crate::error::{Error, Result};
use crate::rules::audit::{Audit, Books};
use crate::rules::standing::{self, Objection, Policy, Require, Requirements, Standing, State};
use crate::store::ledger::Ledger;
use crate::store::{log, state};
use crate::subject::{Problem, Subject};

pub struct Entry<'a> {
    pub subject: &'a Subject,
    /// `None` with no exam.
    pub requirements: Option<Result<Requirements>>,
    pub standing: Standing,
    /// It is on a session's list, differs from HEAD, or has been examined or released before.
    pub changed: bool,
}

impl Entry<'_> {
    pub fn state(&self) -> State {
        match self.requirements {
            Some(_) => self.standing.state(self.changed),
            None => State::NoExam,
        }
    }

    pub fn objection(&self, require: Require) -> Option<Objection> {
        match self.requirements.as_ref()? {
            Ok(_) => self.standing.objection(&self.subject.path, require),
            Err(error) => Some(Objection::Broken {
                subject: self.subject.path.clone(),
                error: error.one_line(),
            }),
        }
    }
}

impl Project {
    /// What differs from HEAD, with HEAD itself. Outside git, nothing does.
    pub fn uncommitted(&self) -> Result<(Option<super::Past>, Vec<Difference>)> {
        match self.git()? {
            Some(git) => self.differences(git, git.head()?.as_deref()),
            None => Ok((None, Vec::new())),
        }
    }

    pub fn survey<'a>(
        &'a self,
        ledger: &Ledger,
        policy: &Policy,
        uncommitted: &[Difference],
    ) -> Vec<Entry<'a>> {
        let listed = Self::listed(&state::State::peek(&self.root));
        let differing: HashSet<_> =
            uncommitted.iter().map(|difference| difference.path.as_str()).collect();

        let entry = |subject: &'a Subject| {
            let path = &subject.path;
            let requirements = subject
                .has_exam()
                .then(|| self.snapshot(subject).map(|snapshot| snapshot.requirements()));
            let readable =
                requirements.as_ref().and_then(|requirements| requirements.as_ref().ok());
            let now = readable.map(|requirements| &requirements.version.fingerprint);
            let differs = |found: &Option<String>| now.is_none() || found.as_ref() != now;
            let on_a_list = listed.get(path).is_some_and(|found| found.iter().any(differs));
            Entry {
                standing: readable
                    .map(|requirements| standing::assess(requirements, ledger.of(path), policy))
                    .unwrap_or_default(),
                changed: on_a_list
                    || differing.contains(path.as_str())
                    || ledger.of(path).iter().any(|record| record.concerns_the_exam()),
                subject,
                requirements,
            }
        };
        self.inventory.subjects.iter().map(entry).collect()
    }

    /// The sessions' files that [`Self::survey`] and the ratchet read, and that are damaged.
    pub fn damaged_state(&self, with_lists: bool) -> Vec<Problem> {
        let state = state::State::peek(&self.root);
        state.reworks();
        if with_lists {
            Self::listed(&state);
        }
        let problem = |damage: String| Problem {
            path: self.root.relative(&self.root.state()),
            error: Error::new(format!("{damage}, so a session's edit may be missed"))
                .hint("make it readable, or delete it"),
        };
        state.damage.take().into_iter().map(problem).collect()
    }

    /// The subjects that sessions may have edited, each with the fingerprints that it had before.
    fn listed(state: &state::State) -> HashMap<String, Vec<Option<String>>> {
        let sessions: Vec<_> = state.session_keys().iter().map(|key| state.session(key)).collect();
        let mut listed = HashMap::<_, Vec<_>>::new();
        let seen = state.index().unwrap_or_default().seen;
        for claim in state.claims() {
            // Either the look that found the edit has been, or it is still to come.
            let seen = seen.get(&claim.subject);
            let before = seen.and_then(|seen| {
                if seen.changed_at < claim.changed_at {
                    Some(&seen.now)
                } else {
                    seen.before.as_ref()
                }
            });
            listed
                .entry(claim.subject)
                .or_default()
                .push(before.map(|before| before.fingerprint.clone()));
        }
        // One shell call may edit a subject and ask about it, before any hook has looked.
        if sessions.iter().any(|session| session.turn_open) {
            for (path, seen) in seen {
                listed.entry(path).or_default().push(Some(seen.now.fingerprint));
            }
        }
        for (path, pending) in sessions.into_iter().flat_map(|session| session.pending) {
            listed.entry(path).or_default().push(pending.found);
        }
        listed
    }

    pub fn audit(&self, ledger: &Ledger, entries: &[Entry], since: Timestamp) -> Result<Audit> {
        let log = log::read(&self.root);
        let open =
            entries.iter().filter(|entry| !matches!(entry.state(), State::Passed | State::NoExam));
        let loosened: HashSet<_> =
            self.session_loosenings(ledger)?.into_iter().map(|change| change.subject).collect();
        let orphans = self.inventory.orphans.iter().map(|orphan| orphan.path.clone());
        let unsettled = open
            .map(|entry| entry.subject.path.clone())
            .chain(loosened.clone())
            .chain(orphans)
            .collect();
        let books = Books {
            records: &ledger.records,
            log: log.as_deref(),
            unsettled: &unsettled,
            loosened: &loosened,
            policy: &self.policy(),
            now: Timestamp::now(),
        };
        Ok(Audit::new(&books, since))
    }
}
