//! Finds the commits and stashes that were made on this machine, and that no look has dealt with.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;

use crate::digest;
use crate::error::Result;
use crate::git::{Commit, FileChange, Git, ReflogEntry, Worktree};

/// How far back a reflog is read.
pub const MOST_MOVES: usize = 200;

#[derive(Debug)]
pub struct NewCommit {
    /// The parent of an amended commit is the one that it replaced.
    pub commit: Commit,
    pub kind: CommitKind,
    /// It was made in this worktree.
    pub is_here: bool,
    /// The worktree whose reflog tells of it.
    pub worktree: Option<String>,
    /// It is for this look to say whose its changes are, and not for one in another worktree.
    pub is_ours_to_assign: bool,
    pub files: Vec<FileChange>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CommitKind {
    Plain,
    Amendment,
    /// A merge, a cherry-pick or a step of a rebase.
    Replay,
    Stash,
}

/// What it takes to tell which commits are new.
pub struct Horizon<'a> {
    /// The short ids of the commits that looks in any worktree have dealt with.
    pub known: Option<HashSet<&'a str>>,
    /// The stashes that a look in any worktree has seen, and that may have been popped here since.
    pub stashes: Vec<String>,
    /// At a first look, commits count from here on.
    pub since: Option<Timestamp>,
    /// Whether a session has a turn open in a worktree, and so will look there itself.
    pub is_attended: &'a dyn Fn(&Worktree) -> bool,
}

pub struct NewCommits<'a> {
    horizon: &'a Horizon<'a>,
    others: &'a [Worktree],
    last_read: Option<Timestamp>,
    /// Oldest first.
    pub found: Vec<NewCommit>,
    /// What the next look must know, old commits included.
    pub dealt_with: Vec<String>,
}

impl NewCommit {
    pub fn base(&self) -> Option<&String> {
        self.commit.parents.first()
    }

    /// A stash keeps untracked files in a commit of their own.
    pub fn untracked(&self) -> Option<&String> {
        self.commit.parents.get(2).filter(|_| self.kind == CommitKind::Stash)
    }

    pub fn is_by_hand(&self) -> bool {
        matches!(self.kind, CommitKind::Plain | CommitKind::Amendment)
    }

    pub fn merged(&self) -> &[String] {
        self.commit.parents.get(1..).filter(|_| self.kind != CommitKind::Stash).unwrap_or_default()
    }
}

impl<'a> NewCommits<'a> {
    pub fn new(horizon: &'a Horizon, others: &'a [Worktree], last_read: Option<Timestamp>) -> Self {
        Self { horizon, others, last_read, found: Vec::new(), dealt_with: Vec::new() }
    }

    /// `log` is HEAD's.
    pub fn in_this_worktree(&mut self, git: &Git, log: &[ReflogEntry]) {
        // The last look has dealt with all that was in the log, so no clock need be believed.
        let knows_all = self.last_read.is_some() && self.horizon.known.is_some();
        for (commit, kind, second) in made_in(log) {
            self.dealt_with.push(commit.id.clone());
            if !self.is_known(&commit.id) && (knows_all || self.is_recent(second)) {
                self.add(commit, kind, true, true).worktree = Some(git.worktree());
            }
        }
    }

    /// `own_log` is this worktree's.
    pub fn in_other_worktrees(&mut self, git: &Git, own_log: &[ReflogEntry]) -> Result<()> {
        let heads: Vec<_> = self.others.iter().map(Worktree::head).collect();
        let logs = if heads.is_empty() { Vec::new() } else { git.reflogs(&heads, MOST_MOVES)? };
        let made = own_log.iter().chain(&logs).filter(|entry| kind_made(entry).is_some());
        self.in_no_log(git, &made.map(|entry| entry.to.id.as_str()).collect())?;
        for (other, head) in self.others.iter().zip(heads) {
            let log: Vec<_> =
                logs.iter().filter(|entry| entry.reference == head).cloned().collect();
            for (commit, kind, second) in made_in(&log) {
                let is_new = !self.is_known(&commit.id) && self.is_recent(second);
                let is_ours = !(is_new && (self.horizon.is_attended)(other));
                self.dealt_with.extend(is_ours.then(|| commit.id.clone()));
                if is_new {
                    self.add(commit, kind, false, is_ours).worktree = Some(other.name.clone());
                }
            }
        }
        Ok(())
    }

    /// All worktrees share their stashes. One was made here if the index has been written.
    pub fn stash(&mut self, stash: &Commit, second: i64, is_here: bool) {
        let is_anothers = !is_here && self.others.iter().any(self.horizon.is_attended);
        self.dealt_with.extend((!is_anothers).then(|| stash.id.clone()));
        if self.last_read.is_some() || self.is_recent(second) {
            let is_ours = !is_anothers && !self.is_known(&stash.id);
            self.add(stash.clone(), CommitKind::Stash, is_here, is_ours);
        }
    }

    /// The user's own commits that no reflog tells of, as when their worktree is gone.
    fn in_no_log(&mut self, git: &Git, logged: &BTreeSet<&str>) -> Result<()> {
        let recent =
            format!("--max-age={}", self.floor().unwrap_or_else(Timestamp::now).as_second());
        let list = |selection: &[&str]| -> Result<Vec<Commit>> {
            let mut commits = git.commits(&[&[recent.as_str()], selection].concat(), &[])?;
            commits.retain(|it| !logged.contains(it.id.as_str()) && !self.is_known(&it.id));
            Ok(commits)
        };
        let all = list(&["--branches", "HEAD"])?;
        let user = self.floor().filter(|_| !all.is_empty()).and_then(|_| git.committer());
        let by =
            |user| list(&["--fixed-strings", &format!("--committer={user}"), "--branches", "HEAD"]);
        let mut own = user.map(by).transpose()?.unwrap_or_default();
        if !own.is_empty() {
            // What a remote has came from another machine, unless it was pushed from this one.
            let log = git.reflogs(&["--remotes".to_owned()], MOST_MOVES)?;
            let pushed = log.iter().filter(|it| it.message == "update by push");
            let mut published = vec!["--remotes", "FETCH_HEAD", "--not"];
            published.extend(pushed.map(|it| it.to.id.as_str()));
            let fetched = list(&published)?;
            own.retain(|commit| fetched.iter().all(|it| it.id != commit.id));
        }
        for commit in own.into_iter().rev() {
            let kind =
                if commit.parents.len() > 1 { CommitKind::Replay } else { CommitKind::Plain };
            self.add(commit, kind, false, true);
        }
        self.dealt_with.extend(all.into_iter().map(|commit| commit.id));
        Ok(())
    }

    fn add(
        &mut self,
        commit: Commit,
        kind: CommitKind,
        is_here: bool,
        is_ours_to_assign: bool,
    ) -> &mut NewCommit {
        let (worktree, files) = (None, Vec::new());
        self.found.push_mut(NewCommit { commit, kind, is_here, worktree, is_ours_to_assign, files })
    }

    fn is_known(&self, id: &str) -> bool {
        self.horizon.known.as_ref().is_some_and(|known| known.contains(digest::short(id)))
    }

    fn floor(&self) -> Option<Timestamp> {
        self.last_read.max(self.horizon.since)
    }

    fn is_recent(&self, second: i64) -> bool {
        self.floor().is_some_and(|floor| second >= floor.as_second())
    }
}

/// The commits that one reference's log tells the making of, oldest first, each with its second.
fn made_in(log: &[ReflogEntry]) -> Vec<(Commit, CommitKind, i64)> {
    let made = |(at, entry): (usize, &ReflogEntry)| {
        let (mut commit, kind) = (entry.to.clone(), kind_made(entry)?);
        match log.get(at + 1) {
            // A merge that fails leaves such an entry.
            Some(before) if before.to.id == commit.id => return None,
            Some(before) if kind == CommitKind::Amendment => {
                commit.parents = vec![before.to.id.clone()]
            }
            _ => {}
        }
        Some((commit, kind, entry.second))
    };
    log.iter().enumerate().rev().filter_map(made).collect()
}

/// `None` where the entry only moved to a commit that existed already.
fn kind_made(entry: &ReflogEntry) -> Option<CommitKind> {
    let (action, detail) = entry.message.split_once(": ").unwrap_or((&entry.message, ""));
    let starts = |verbs: &[&str]| verbs.iter().any(|verb| action.starts_with(verb));
    let only_moved = action.is_empty()
        || starts(&["checkout", "reset", "clone", "Branch", "branch", "initial pull"])
        || ["(start)", "(finish)", "(abort)", "(reset)"]
            .iter()
            .any(|phase| action.ends_with(phase))
        || action == "rebase" && detail.starts_with("checkout")
        || (!starts(&["commit"]) && detail.to_lowercase().starts_with("fast-forward"));
    let is_replay = starts(&["rebase", "pull", "cherry-pick", "commit (cherry-pick)"]);
    (!only_moved).then_some(match action {
        "commit (amend)" => CommitKind::Amendment,
        _ if is_replay || entry.to.parents.len() > 1 => CommitKind::Replay,
        _ => CommitKind::Plain,
    })
}
