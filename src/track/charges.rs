//! Puts changes on the lists of the sessions that made them.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use jiff::{SignedDuration, Timestamp};

use super::watch;
use crate::error::Result;
use crate::protected;
use crate::root::Root;
use crate::rules::ratchet::{self, Terms};
use crate::store::ledger::Ledger;
use crate::store::state::State;
use crate::track::rework;
use crate::track::state::{Author, Claim, Index, Pending, Rework, Seen, Session, Sighting};

/// How long after a subject has vanished a new one may be it, under another name.
const RENAMING: SignedDuration = SignedDuration::from_hours(1);

/// The lists of every session that a look touches.
pub struct Charges<'a> {
    root: &'a Root,
    state: &'a State,
    /// How subjects were before the first look, where git can tell.
    at_head: BTreeMap<String, Sighting>,
    sessions: BTreeMap<String, Session>,
    /// Read only when a look needs them.
    reworks: Option<Vec<Rework>>,
}

impl<'a> Charges<'a> {
    pub fn new(root: &'a Root, state: &'a State, at_head: BTreeMap<String, Sighting>) -> Self {
        Self { root, state, at_head, sessions: BTreeMap::new(), reworks: None }
    }

    pub fn session(&mut self, key: &str) -> &mut Session {
        self.sessions.entry(key.to_owned()).or_insert_with(|| self.state.session(key))
    }

    /// Saves every list but this session's, and returns that one.
    pub fn save_all_but(mut self, key: &str) -> Result<Session> {
        let own = self.sessions.remove(key).unwrap_or_default();
        for (key, session) in &self.sessions {
            self.state.save_session(key, session)?;
        }
        self.reworks.map(|reworks| self.state.save_reworks(&reworks)).transpose()?;
        Ok(own)
    }

    /// Gives a change to the session whose edit hook reported it.
    pub fn settle(&mut self, index: &mut Index, claim: &Claim, all: &[Claim], by_time: bool) {
        let Some(seen) = index.seen.get(&claim.subject) else { return };
        let author = seen.author.clone();
        if matches!(author, Author::Git | Author::Settings) || claim.changed_at > seen.changed_at {
            // The file was written, but to no effect, unless the time of writing is what counts.
            if by_time && !seen.now.fingerprint.is_empty() {
                let pending = Pending { left: seen.now.fingerprint.clone(), ..Pending::default() };
                self.session(&claim.session).pending.insert(claim.subject.clone(), pending);
            }
            return;
        }
        let claimants = || all.iter().filter(|other| other.subject == claim.subject);
        let written_since = claimants().all(|other| other.changed_at < seen.changed_at);
        if let Author::Session(other) = &author
            && !written_since
            && claimants().all(|claim| claim.session != *other)
        {
            // Another session's look came between this one's edit and its hook.
            self.acquit(other, &claim.subject, seen);
        }
        self.charge(index, &claim.subject, &claim.session, true);
        if let Some(seen) = index.seen.get_mut(&claim.subject).filter(|_| written_since) {
            seen.author = author;
        }
    }

    pub fn charge(&mut self, index: &mut Index, path: &str, key: &str, claimed: bool) {
        let Some(seen) = index.seen.get_mut(path) else { return };
        let is_subject = !seen.now.fingerprint.is_empty();
        let before = seen.before.as_ref().or(self.at_head.get(path)).cloned();
        // At a first look, only a claim or a difference from HEAD shows an edit.
        let before = before.filter(|before| !(claimed && *before == seen.now));
        if !claimed && before.as_ref().map_or(!is_subject, |before| *before == seen.now) {
            return;
        }
        seen.author = Author::Session(key.to_owned());
        let now = seen.now.clone();
        if is_subject || now.broken.is_some() {
            let found = before.as_ref().map(|before| before.fingerprint.clone());
            let listed = self.session(key).pending.entry(path.to_owned());
            let pending = listed.or_insert(Pending { found, ..Pending::default() });
            let edited_the_break = before.as_ref().is_none_or(|before| before.broken != now.broken);
            pending.broke_it = now.broken.is_some() && (pending.broke_it || edited_the_break);
            pending.left.clone_from(&now.fingerprint);
        }
        if let Some(before) = before.filter(|before| before.terms != now.terms)
            && let Some(mut old) = self.state.terms(&before.terms)
            && let Some(new) = self.state.terms(&now.terms)
        {
            if old.is_empty() && is_subject {
                old = self.inherited(index, key, &new);
            }
            self.note_rework(key, path, &old, &new);
        }
    }

    /// Whoever put a term back, the session that had changed it no longer answers for it.
    pub fn note_restored(&mut self, path: &str, seen: &Seen) {
        if seen.before.as_ref().is_none_or(|before| before.terms == seen.now.terms) {
            return;
        }
        let Some(now) = self.state.terms(&seen.now.terms) else { return };
        for rework in self.reworks().iter_mut().filter(|rework| rework.subject == path) {
            for (key, (found, left)) in &mut rework.terms {
                if found.as_ref() == now.get(key) {
                    left.clone_from(found);
                }
            }
        }
    }

    /// A new subject may be one that was renamed. Then it answers for the old exam, as that was
    /// before the session loosened it.
    fn inherited(&mut self, index: &Index, key: &str, now: &Terms) -> Terms {
        let recent = watch::nanoseconds(Timestamp::now() - RENAMING);
        let gone = index.seen.iter().filter(|(path, seen)| {
            seen.now == Sighting::default()
                && seen.changed_at > recent
                && seen.author != Author::Git
                && !rework::still_there(self.root, path)
        });
        let last_terms = gone.filter_map(|(path, seen)| {
            Some((path, self.state.terms(&seen.before.as_ref()?.terms)?))
        });
        let Some((path, mut terms)) = rework::heir(now, last_terms) else { return Terms::new() };
        let ledger = Ledger::read_kept(&self.root.receipts(), path);
        let is_its = |rework: &&Rework| rework.session == key && rework.subject == *path;
        if let Some(rework) = self.reworks().iter().find(is_its) {
            terms = rework::unloosened(rework, terms, ledger.of(path));
        }
        terms
    }

    fn note_rework(&mut self, session: &str, path: &str, before: &Terms, now: &Terms) {
        // A record is no less protected for being the session's own.
        let only_removals = path == protected::records_path(self.root);
        let keys: Vec<_> = ratchet::changed_keys(before, now)
            .filter(|key| !only_removals || before.contains_key(*key))
            .collect();
        if keys.is_empty() {
            return;
        }
        let reworks = self.reworks();
        let known =
            reworks.iter().position(|rework| rework.session == session && rework.subject == path);
        let at = known.unwrap_or_else(|| {
            let (session, subject) = (session.to_owned(), path.to_owned());
            reworks.push(Rework {
                session,
                subject,
                since: Timestamp::now(),
                terms: BTreeMap::new(),
            });
            reworks.len() - 1
        });
        for key in keys {
            let noted = reworks[at].terms.entry(key.clone());
            let (_, left) = noted.or_insert((before.get(key).cloned(), None));
            *left = now.get(key).cloned();
        }
    }

    /// Takes back a charge, if this change is all that the session was charged with.
    fn acquit(&mut self, key: &str, path: &str, seen: &Seen) {
        let found = seen.before.as_ref().map(|before| before.fingerprint.clone());
        if let Entry::Occupied(entry) = self.session(key).pending.entry(path.to_owned()) {
            if entry.get().found != found {
                return;
            }
            entry.remove();
        }
        self.reworks().retain(|rework| {
            rework.session != key
                || rework.subject != path
                || watch::nanoseconds(rework.since) < seen.changed_at
        });
    }

    fn reworks(&mut self) -> &mut Vec<Rework> {
        self.reworks.get_or_insert_with(|| self.state.reworks())
    }
}
