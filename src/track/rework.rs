//! What sessions did to the ratchet's terms.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::error::Result;
use crate::model::key::Key;
use crate::model::record::{Change, Record};
use crate::protected;
use crate::root::Root;
use crate::rules::ratchet::{self, Term, Terms};
use crate::store::ledger::Ledger;
use crate::store::state::State;

/// For each key, the term as it was found and as it was left.
pub type TermChanges = BTreeMap<Key, (Option<Term>, Option<Term>)>;

/// What one session did to the terms of one subject.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rework {
    pub session: String,
    pub subject: String,
    pub since: Timestamp,
    pub terms: TermChanges,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Reworks(pub Vec<Rework>);

impl State {
    pub fn reworks(&self) -> Vec<Rework> {
        self.read("reworks.json").unwrap_or_default()
    }

    pub(super) fn save_reworks(&self, reworks: &Reworks) -> Result<()> {
        self.write("reworks.json", reworks)
    }
}

impl Reworks {
    /// A key that the session has changed before keeps the term that it first found.
    pub fn add(&mut self, new: Rework) {
        let is_same = |it: &&mut Rework| it.session == new.session && it.subject == new.subject;
        match self.0.iter_mut().find(is_same) {
            Some(known) => {
                known.since = known.since.min(new.since);
                for (key, (found, left)) in new.terms {
                    known.terms.entry(key).or_insert((found, None)).1 = left;
                }
            }
            None if new.terms.is_empty() => {}
            None => self.0.push(new),
        }
    }

    /// Whoever put a term back, the session that had changed it no longer answers for it.
    pub fn note_restored(&mut self, subject: &str, now: &Terms) {
        for rework in self.0.iter_mut().filter(|rework| rework.subject == subject) {
            for (key, (found, left)) in &mut rework.terms {
                if found.as_ref() == now.get(key) {
                    left.clone_from(found);
                }
            }
        }
    }

    /// Under its new name a subject answers for the loosenings that were outstanding in `terms`.
    pub fn follow_rename(&mut self, root: &Root, old: &str, new: &str, terms: &Terms) {
        let carry = |rework: &Rework| {
            let ledger = Ledger::read_kept(&root.receipts(), old);
            let strict = unloosened(rework, terms.clone(), ledger.of(old));
            Rework { subject: new.to_owned(), terms: between(&strict, terms), ..rework.clone() }
        };
        let carried: Vec<_> = self.0.iter().filter(|it| it.subject == old).map(carry).collect();
        carried.into_iter().for_each(|rework| self.add(rework));
    }
}

pub(super) fn between(before: &Terms, after: &Terms) -> TermChanges {
    let change = |key: &Key| (key.clone(), (before.get(key).cloned(), after.get(key).cloned()));
    ratchet::changed_keys(before, after).map(change).collect()
}

pub(super) fn loosenings_among(changes: &TermChanges) -> TermChanges {
    let mut changes = changes.clone();
    changes.retain(|_, (found, left)| ratchet::loosens(found.as_ref(), left.as_ref()));
    changes
}

/// What a session changed and still stands in `now`, less what a person has accepted.
pub fn changes_of(rework: &Rework, now: &Terms, records: &[Record]) -> Vec<Change> {
    let (mut before, mut now) = (now.clone(), now.clone());
    for (key, (found, left)) in rework.terms.iter().filter(|(_, (found, left))| found != left) {
        // An edit is judged by the rule that it was made under, whatever an upgrade has brought.
        if let Some((term, left)) = now.get_mut(key).zip(left.as_ref())
            && term.value == left.value
        {
            term.rule = left.rule;
        }
        // A loosening is the session's only if its own edit was one.
        let by_another = ratchet::loosens(found.as_ref(), now.get(key))
            && !ratchet::loosens(found.as_ref(), left.as_ref());
        match found {
            _ if by_another => None,
            Some(term) => before.insert(key.clone(), term.clone()),
            None => before.remove(key),
        };
    }
    let mut changes = ratchet::compare(&rework.subject, &before, &now);
    ratchet::drop_accepted(&mut changes, records.iter().filter(|record| record.at >= rework.since));
    changes
}

/// `terms` with the session's outstanding loosenings taken back.
fn unloosened(rework: &Rework, mut terms: Terms, records: &[Record]) -> Terms {
    for change in changes_of(rework, &terms, records).into_iter().filter(|change| change.loosens) {
        let shares = rework.terms.keys().filter(|key| ratchet::stands_for(&change.key, key));
        for key in shares.chain([&change.key]) {
            match rework.terms.get(key).and_then(|(found, _)| found.clone()) {
                Some(found) => terms.insert(key.clone(), found),
                None => terms.remove(key),
            };
        }
    }
    terms
}

/// Until a person accepts a session's loosening of the settings, the stricter ones hold.
pub fn hold_settings(root: &Root, state: &State, config: &mut Config) {
    let path = protected::settings_path(root);
    let reworks: Vec<_> =
        state.reworks().into_iter().filter(|rework| rework.subject == path).collect();
    if reworks.is_empty() {
        return;
    }
    let (now, ledger) = (config.terms(), Ledger::read_kept(&root.receipts(), &path));
    let changes = reworks.iter().flat_map(|rework| changes_of(rework, &now, ledger.of(&path)));
    changes.filter(|change| change.loosens).for_each(|change| config.hold(&change));
}

/// A subject that was deleted with its exam has not been loosened: nothing is left to examine.
pub fn still_there(root: &Root, subject: &str) -> bool {
    let path = root.path(subject);
    path.is_file()
        || crate::subject::plugin::MANIFESTS.iter().any(|name| path.join(name).exists())
        || crate::store::ledger::names_in(&path)
            .any(|name| name.eq_ignore_ascii_case(crate::subject::SKILL_FILE))
}

/// The new subject that a vanished one was renamed to: the one that has most of its scenarios.
pub fn heir<P>(
    vanished: &Terms,
    newcomers: impl Iterator<Item = (P, Terms)>,
) -> Option<(P, Terms)> {
    let shared = |terms: &Terms| {
        terms
            .keys()
            .filter(|key| {
                matches!(key, Key::Scenario(_) | Key::InScenario(..)) && vanished.contains_key(*key)
            })
            .count()
    };
    newcomers.filter(|(_, terms)| shared(terms) > 0).max_by_key(|(_, terms)| shared(terms))
}
