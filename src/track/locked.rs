//! One session's business with one root, done under that root's lock.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use jiff::Timestamp;

use super::edit::Edit;
use super::index::{Index, OUTLINES, TERMS};
use super::look::Look;
use super::owners::Looker;
use super::rework::{self, Rework, Reworks};
use super::session::{SESSIONS, Session};
use super::shared::{Shared, SharedFile};
use super::sweep;
use super::trail::Trail;
use crate::config::{Config, When};
use crate::error::{Error, Result};
use crate::git::{Git, MAIN_WORKTREE};
use crate::model::record::Version;
use crate::root::{self, Root, is_absent};
use crate::rules::ratchet::Terms;
use crate::store;
use crate::store::state::{MEMORY, State};
use crate::subject::{Ignored, Inventory, Snapshot, beyond_the_roots};

const REMINDERS: &str = "reminded";

pub struct LockedSession {
    pub root: Root,
    pub key: String,
    pub session: Session,
    pub(super) state: State,
    /// Empty until a look.
    pub(super) index: Index,
    shared: Shared,
    stored: Session,
}

/// A subject in which one of the session's changes is present.
pub struct Owed {
    pub version: Version,
    /// The session made it unreadable, or edited the file that was.
    pub broke_it: bool,
    /// A record of this version has settled all of them.
    pub is_settled: bool,
    /// No commit holds any that is unsettled.
    pub is_draft: bool,
}

impl LockedSession {
    pub fn open(root: &Root, key: &str) -> Result<Self> {
        let state = State::lock(root)?;
        let session = state.session(key);
        let (root, key, stored) = (root.clone(), key.to_owned(), session.clone());
        Ok(Self {
            root,
            key,
            session,
            state,
            index: Index::default(),
            shared: Shared::default(),
            stored,
        })
    }

    /// What it finds is the session's, unless another claims it.
    pub fn look_after_call(&mut self, trail: &Trail, command: &str) -> Result<()> {
        self.look(Some(trail), command, false)
    }

    /// What it finds is the session's only if its last turn never ended.
    pub fn look_between_turns(&mut self, trail: &Trail) -> Result<()> {
        self.look(self.session.turn_open.then_some(trail), "", false)
    }

    /// What it finds is the session's, if the session has looked here or its turn's start was seen.
    pub fn look_in_turn(&mut self, trail: &Trail) -> Result<()> {
        let has_started = self.session.last_look.is_some() || trail.turn_started.is_some();
        self.look(has_started.then_some(trail), "", true)
    }

    fn look(&mut self, turn: Option<&Trail>, command: &str, expects_results: bool) -> Result<()> {
        let looker = turn.map(|trail| Looker {
            session: &self.key,
            last_look: self.session.last_look,
            turn_started: trail.turn_started,
        });
        let look = Look { root: &self.root, state: &self.state, looker, command, expects_results };
        (self.index, self.shared) = look.take(&self.key, self.session.former.clone())?;
        (self.session.last_look, self.session.former) =
            (Some(self.index.sequence), Default::default());
        self.session.when = if self.is_in_git() { self.settings().gate.when } else { When::Stop };
        self.save()
    }

    /// Leaves a root in which it has changed nothing, so that what happens here later is not put
    /// down to it. Returns whether it has left.
    pub fn leave_if_idle(&mut self) -> bool {
        let is_idle = self.owed().is_empty() && self.reworks().is_empty();
        if is_idle {
            (self.session.last_look, self.session.turn_open) = (None, false);
        }
        is_idle
    }

    /// Those whose results the user has yet to be told of are among them.
    pub fn owed(&self) -> Vec<Owed> {
        self.owed_by(&self.key)
    }

    pub fn owed_by(&self, session: &str) -> Vec<Owed> {
        let worktree = self.worktree();
        let mut owed = Vec::new();
        for draft in self.shared.drafts.iter().filter(|draft| draft.session == session) {
            let versions = self
                .shared
                .names(&draft.subject)
                .into_iter()
                .filter_map(|it| self.index.version(&it));
            let present = versions.filter(|version| draft.is_in(&worktree, version));
            owed.extend(present.map(|version| {
                let open = || draft.open_edits().filter(|edit| edit.is_in(&worktree, &version));
                let (is_settled, is_draft) =
                    (open().next().is_none(), open().all(Edit::awaits_a_commit));
                Owed { broke_it: draft.broke_it, is_settled, is_draft, version }
            }));
        }
        owed.sort_by(|one, other| one.version.subject.cmp(&other.version.subject));
        owed.dedup_by(|one, other| one.version == other.version);
        owed
    }

    /// The other sessions that are over and have open edits. `true` marks one that had not said so.
    pub fn ended_sessions(&self) -> Result<Vec<(String, bool)>> {
        let open = self.shared.drafts.iter().filter(|draft| draft.open_edits().next().is_some());
        let keys: BTreeSet<_> = open.map(|draft| &draft.session).collect();
        let mut ended = Vec::new();
        for key in keys.into_iter().filter(|key| **key != self.key) {
            let mut session = self.state.session(key);
            let is_news = !session.has_ended && self.state.is_abandoned(key);
            if is_news {
                session.end();
                self.state.save_session(key, &session)?;
            }
            ended.extend(session.has_ended.then(|| (key.clone(), is_news)));
        }
        Ok(ended)
    }

    /// The subjects that it has edited, and that have an exam to run.
    pub fn edited(&self) -> Vec<String> {
        let subjects = self.owed().into_iter().map(|owed| owed.version.subject);
        subjects.filter(|subject| self.index.seen[subject].is_subject()).collect()
    }

    /// Forgets the session's changes in these subjects as they are now, and the settled ones of
    /// versions that have passed away.
    pub fn close_edits(&mut self, subjects: &[String]) -> Result<()> {
        let closed: Vec<_> = subjects.iter().filter_map(|it| self.index.version(it)).collect();
        let owed: Vec<_> = self.owed().into_iter().map(|owed| owed.version).collect();
        let worktree = self.worktree();
        self.change_shared(|shared, key| {
            for draft in &mut shared.drafts {
                draft.close(&worktree, &closed, draft.session == key);
            }
            for draft in shared.drafts.iter_mut().filter(|draft| draft.session == key) {
                draft.edits.retain(|edit| {
                    !edit.is_settled || owed.iter().any(|it| edit.is_in(&worktree, it))
                });
            }
        })?;
        self.forget_reminders(&self.edited());
        Ok(())
    }

    /// Whether this is the session's first reminder of the subject. Each is an empty file, since the
    /// hook after a file tool has no time to replace the session's own.
    pub fn note_reminder(&self, subject: &str) -> bool {
        self.state.set_flag(REMINDERS, &self.reminder(subject))
    }

    pub fn forget_reminders(&self, except: &[String]) {
        let kept: Vec<_> = except.iter().map(|subject| self.reminder(subject)).collect();
        let is_own = |name: &str| name.split('.').next() == Some(&self.key);
        self.state.clear_flags(REMINDERS, |name| is_own(name) && !kept.iter().any(|it| it == name));
    }

    fn reminder(&self, subject: &str) -> String {
        format!("{}.{}", self.key, store::slug(subject))
    }

    /// The settings in force.
    pub fn settings(&self) -> Config {
        sweep::settings(&self.root, &self.state, &self.index)
    }

    /// The index only says what changed. A verdict rests on the files themselves. Also returns
    /// whether a commit could hold all of them.
    pub fn snapshot(&self, config: &Config, path: &str) -> Result<(Snapshot, bool)> {
        let (seen, git) = (self.index.seen.get(path), self.index.git(&self.root));
        let inputs = seen.map_or(&[][..], |seen| &seen.inputs);
        let subject = Inventory::one(&self.root, config, path, inputs)?;
        let ignored = Ignored::ask(git.as_ref(), inputs)?;
        let is_beyond_git = |path: &String| {
            let file = root::real(&self.root.path(path));
            file.exists() && (ignored.holds(path) || !file.starts_with(&self.root.base))
        };
        let can_commit = git.is_some() && !inputs.iter().chain([&subject.main]).any(is_beyond_git);
        Ok((Snapshot::take(&self.root, &subject, config, &ignored)?, can_commit))
    }

    pub fn is_in_git(&self) -> bool {
        self.index.git_dir.is_some()
    }

    pub fn cannot_see(&self, path: &str) -> bool {
        self.index.cannot_see(path)
    }

    /// Why an edit somewhere would not be found.
    pub fn blind_spots(&self, config: &Config) -> Result<Vec<Error>> {
        let Self { root, index, .. } = self;
        // Either list may have outlived its cure.
        let spots = index.blind_spots.iter().filter(|(path, _)| !is_absent(&root.path(path)));
        let mut errors: Vec<_> = spots.map(|(_, why)| Error::new(why)).collect();
        let is_gated = |path: &str| index.seen.get(path).is_some_and(|seen| seen.is_subject());
        for skill in index.beyond_the_roots.iter().filter(|skill| !is_gated(skill)) {
            errors.extend(beyond_the_roots(root, config, skill)?.map(|problem| problem.error));
        }
        Ok(errors)
    }

    /// Its changes to the ratchet's terms, each with the present terms and version.
    pub fn reworks(&self) -> Vec<(Rework, Terms, Option<Version>)> {
        let with_terms = |rework: Rework| {
            let seen = self.index.seen.get(&rework.subject).cloned().unwrap_or_default();
            let version = seen.version(&rework.subject);
            Some((rework, self.state.terms(&seen)?, version))
        };
        self.state
            .reworks()
            .into_iter()
            .filter(|it| it.session == self.key)
            .filter_map(with_terms)
            .collect()
    }

    pub fn note_record(&self, file: &Path) -> Result<()> {
        sweep::note_record_under(&self.state, &self.root, file)
    }

    /// Forgets what has been of no use for a month. A loosening that stands is never forgotten.
    pub fn tidy(&mut self) -> Result<()> {
        let present: HashSet<_> = self
            .index
            .seen
            .iter()
            .filter_map(|(path, it)| Some(it.version(path)?.fingerprint))
            .collect();
        let is_old = |at: Timestamp| Timestamp::now().duration_since(at).unsigned_abs() > MEMORY;
        let git = self.index.git(&self.root);
        let others = git.iter().flat_map(Git::other_worktrees).map(|other| other.name);
        let worktrees: Vec<_> = others.chain([self.worktree()]).collect();
        self.change_shared(|shared, _| {
            for draft in &mut shared.drafts {
                let is_present = |it: &Version| present.contains(&it.fingerprint);
                draft
                    .edits
                    .retain(|edit| !is_old(edit.found_at) || edit.versions.iter().any(is_present));
            }
            shared.loosenings.0.retain(|loosening| !is_old(loosening.since));
            shared.uncommitted.retain(|worktree, _| worktrees.contains(worktree));
        })?;

        let owes = |key: &str| {
            self.shared.drafts.iter().any(|draft| draft.session == key)
                || !self.state.session(key).former.pending.is_empty()
        };
        self.state.forget(REMINDERS, |_| false);
        self.state.forget(SESSIONS, |key| key == self.key || owes(key));
        let seen = self.index.seen.values().chain(self.index.vanished.values());
        let in_use: HashSet<_> =
            seen.flat_map(|it| [&it.terms, &it.outline]).flatten().map(String::as_str).collect();
        [TERMS, OUTLINES]
            .iter()
            .for_each(|folder| self.state.forget(folder, |it| in_use.contains(it)));
        let is_needed =
            |it: &Rework| !is_old(it.since) || !rework::loosenings_among(&it.terms).is_empty();
        let (kept, old): (Vec<_>, Vec<_>) = self.state.reworks().into_iter().partition(is_needed);
        if old.is_empty() { Ok(()) } else { self.state.save_reworks(&Reworks(kept)) }
    }

    /// The state files that could not be read, and were started afresh.
    pub fn take_damage(&self) -> Vec<String> {
        self.state.damage.take()
    }

    pub fn save(&mut self) -> Result<()> {
        if self.session != self.stored {
            self.state.save_session(&self.key, &self.session)?;
            self.stored = self.session.clone();
        }
        Ok(())
    }

    fn worktree(&self) -> String {
        self.index.git(&self.root).map_or_else(|| MAIN_WORKTREE.to_owned(), |git| git.worktree())
    }

    /// Another worktree may have written it since the look, so it is read again.
    fn change_shared(&mut self, change: impl FnOnce(&mut Shared, &str)) -> Result<()> {
        let mut file =
            SharedFile::lock(&self.root, &self.state, self.index.git(&self.root).as_ref());
        change(&mut file.shared, &self.key);
        self.shared = file.save()?;
        Ok(())
    }
}
