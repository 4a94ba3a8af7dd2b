//! What all worktrees of a repository know together, kept in git's own folder.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::edit::SessionEdits;
use super::outline::ChangeSet;
use super::rework::Reworks;
use crate::digest;
use crate::error::Result;
use crate::git::{self, Git, MAIN_WORKTREE};
use crate::root::Root;
use crate::store::state::State;
use crate::store::{self};

/// The name in `.skillexam/`, where it is kept outside git and while git's folder is read-only.
const LOCAL: &str = "edits.json";
const MOST_COMMITS: usize = 2000;
const STASH_MEMORY: SignedDuration = SignedDuration::from_hours(24);
const MOST_RENAMES: usize = 500;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Shared {
    pub drafts: Vec<SessionEdits>,
    /// Sessions' loosenings, so that one is known when a merge or a checkout brings it back.
    pub loosenings: Reworks,
    /// By worktree and subject, what was uncommitted at the last look, whoever had made it.
    pub uncommitted: BTreeMap<String, BTreeMap<String, ChangeSet>>,
    /// By repository, the short ids of the commits that looks have dealt with, oldest first.
    pub commits: BTreeMap<String, Vec<String>>,
    /// By repository and id, when each recent stash was found to be gone, if it is.
    stashes: BTreeMap<String, BTreeMap<String, Option<Timestamp>>>,
    renames: Vec<(String, String)>,
}

/// [`Shared`], with where it came from.
pub struct SharedFile<'a> {
    pub shared: Shared,
    stored: Shared,
    /// This worktree's name.
    pub worktree: String,
    local: &'a State,
    /// Git's folder and the name in it, if the lock there could be had.
    common: Option<(State, String)>,
}

impl Shared {
    /// Every path that the subject at `path` has had, that one first.
    pub fn names(&self, path: &str) -> Vec<String> {
        let mut names = vec![path.to_owned()];
        let pairs = || self.renames.iter().flat_map(|(old, new)| [(old, new), (new, old)]);
        while let Some((_, more)) = pairs().find(|(a, b)| names.contains(a) && !names.contains(b)) {
            names.push(more.clone());
        }
        names
    }

    pub fn note_rename(&mut self, old: &str, new: &str) {
        if !self.names(old).iter().any(|name| name == new) {
            self.renames.push((old.to_owned(), new.to_owned()));
            self.renames.drain(..self.renames.len().saturating_sub(MOST_RENAMES));
        }
    }

    pub fn draft(&mut self, session: &str, subject: &str) -> &mut SessionEdits {
        let names = self.names(subject);
        let is_it =
            |draft: &SessionEdits| draft.session == session && names.contains(&draft.subject);
        let at = self.drafts.iter().position(is_it).unwrap_or_else(|| {
            let (session, subject) = (session.to_owned(), subject.to_owned());
            self.drafts.push(SessionEdits { session, subject, ..SessionEdits::default() });
            self.drafts.len() - 1
        });
        &mut self.drafts[at]
    }

    pub fn note_commits(&mut self, repository: &str, ids: &[String]) {
        let known = self.commits.entry(repository.to_owned()).or_default();
        let ids: BTreeSet<_> = ids.iter().map(|id| digest::short(id)).collect();
        known.retain(|id| !ids.contains(id.as_str()));
        known.extend(ids.into_iter().map(str::to_owned));
        known.drain(..known.len().saturating_sub(MOST_COMMITS));
    }

    pub fn note_stashes(&mut self, repository: &str, present: &[String], now: Timestamp) {
        let known = self.stashes.entry(repository.to_owned()).or_default();
        known.retain(|_, gone| now.duration_since(*gone.get_or_insert(now)) < STASH_MEMORY);
        known.extend(present.iter().map(|id| (id.clone(), None)));
    }

    /// Those that were still there at some time after `since`.
    pub fn stashes_since(&self, repository: &str, since: Option<Timestamp>) -> Vec<String> {
        let known = self.stashes.get(repository).into_iter().flatten();
        known
            .filter(|(_, gone)| gone.is_none() || **gone > since)
            .map(|(id, _)| id.clone())
            .collect()
    }

    /// What was kept locally is the newer.
    fn take_over(&mut self, local: Self) {
        for draft in local.drafts {
            *self.draft(&draft.session, &draft.subject) = draft.clone();
        }
        local.loosenings.0.into_iter().for_each(|rework| self.loosenings.add(rework));
        local.commits.iter().for_each(|(repository, ids)| self.note_commits(repository, ids));
        local.renames.iter().for_each(|(old, new)| self.note_rename(old, new));
        self.uncommitted.extend(local.uncommitted);
    }
}

impl<'a> SharedFile<'a> {
    /// For reading only.
    pub fn peek(root: &Root, local: &'a State, git: Option<&Git>) -> Self {
        Self::read(local, git, git.map(|git| (State::at(folder(git)), name(root))))
    }

    /// An agent's sandbox may let its commands write the project, and not git's folder.
    pub fn lock(root: &Root, local: &'a State, git: Option<&Git>) -> Self {
        let lock =
            |git| std::fs::create_dir_all(folder(git)).ok().and(State::lock_at(folder(git)).ok());
        match git.and_then(lock) {
            Some(common) => Self::read(local, git, Some((common, name(root)))),
            None => Self { common: None, ..Self::peek(root, local, git) },
        }
    }

    fn read(local: &'a State, git: Option<&Git>, common: Option<(State, String)>) -> Self {
        let stored: Shared =
            common.as_ref().and_then(|(common, name)| common.read(name)).unwrap_or_default();
        local.damage.borrow_mut().extend(common.iter().flat_map(|(it, _)| it.damage.take()));
        let mut shared = stored.clone();
        local.read(LOCAL).into_iter().for_each(|kept| shared.take_over(kept));
        let stored = if common.is_some() { stored } else { shared.clone() };
        let worktree = git.map_or_else(|| MAIN_WORKTREE.to_owned(), Git::worktree);
        Self { shared, stored, worktree, local, common }
    }

    pub fn save(mut self) -> Result<Shared> {
        self.shared.drafts.retain(|draft| !draft.edits.is_empty());
        let is_news = self.shared != self.stored;
        match &self.common {
            Some((common, name)) => {
                is_news.then(|| common.write(name, &self.shared)).transpose()?;
                let _ = std::fs::remove_file(self.local.dir.join(LOCAL));
            }
            None if is_news || self.local.dir.join(LOCAL).exists() => {
                self.local.write(LOCAL, &self.shared)?;
            }
            None => {}
        }
        Ok(self.shared)
    }
}

fn folder(git: &Git) -> std::path::PathBuf {
    git.common_dir().join("skillexam")
}

/// One repository may hold several roots.
fn name(root: &Root) -> String {
    let top = git::top_level(&root.base).unwrap_or(&root.base);
    format!("edits-{}.json", store::slug(&Root::project(top).relative(&root.base)))
}
