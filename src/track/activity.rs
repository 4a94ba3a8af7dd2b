//! What git has done in a repository since the last look.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::commits::{CommitKind, Horizon, MOST_MOVES, NewCommit, NewCommits};
use super::copying::Copying;
use super::watch::Watch;
use crate::defaults::is_default;
use crate::error::Result;
use crate::git::{Commit, Git, ReflogEntry, Worktree};
use crate::process::platform::Folder;
use crate::root::Root;

const MOST_REVISITED: usize = 20;
const STASH: &str = "refs/stash";

/// Where a look left a repository.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Position {
    /// Relative where it can be, so that the project can be moved.
    git_dir: PathBuf,
    at: Timestamp,
    /// While these files stay as they are, no commit or stash was made and HEAD has not moved.
    references: Watch,
    /// While it stays as it is, git has written no file of the working tree.
    index: Watch,
    head: Option<String>,
    /// How many entries of HEAD's reflog were from the second of `at`, or later.
    moves: usize,
    stashes: Vec<String>,
    merge: Option<Merge>,
}

/// A merge, a squash, a cherry-pick or a step of a rebase that has stopped short of its commit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Merge {
    /// The commit that it brings. A squash has no such reference.
    pub with: Option<String>,
    /// It brings only that commit's changes, and not its history.
    #[serde(default, skip_serializing_if = "is_default")]
    is_replay: bool,
}

#[derive(Debug, Default)]
pub struct Activity {
    pub old_head: Option<String>,
    pub head: Option<String>,
    pub old_merge: Option<Merge>,
    pub merge: Option<Merge>,
    /// Oldest first.
    pub commits: Vec<NewCommit>,
    /// Those of now, and those that were there at the last look.
    pub stashes: Vec<Commit>,
    /// Those of now. Any other was popped or dropped.
    pub kept_stashes: Vec<String>,
    /// Where HEAD has been of late, and what is being squashed. No branch may lead there any more.
    pub visited: Vec<String>,
    /// HEAD got where it is otherwise than by plain commits.
    pub moved: bool,
    /// Where HEAD was before each reset, the last first. A stash makes one too.
    pub reset_from: Vec<String>,
    /// Those of them whose changes the reset may have left behind, uncommitted.
    pub undone: Vec<String>,
    /// Where HEAD was before each rebase, one that was under way included.
    pub rebased_from: Vec<String>,
    /// The repository has not been looked at before.
    pub is_new: bool,
    pub wrote_files: bool,
    pub copying: Copying,
}

impl Position {
    pub fn git(&self, root: &Root, dir: &Path) -> Git {
        Git::known(dir, &root.base.join(&self.git_dir))
    }

    /// `files_changed`: a subject's files are not as the last look found them.
    pub fn is_current(&self, base: &Folder, files_changed: bool) -> bool {
        self.references.is_unchanged(base)
            && (!files_changed || (self.merge.is_none() && self.index.has_same_status(base)))
    }

    pub fn read_at(&self) -> Timestamp {
        self.at
    }

    pub fn stashes(&self) -> &[String] {
        &self.stashes
    }

    pub fn at_rest(&self) -> Activity {
        Activity::at_rest(self.head.as_ref(), self.merge.as_ref())
    }
}

impl Activity {
    /// The repository as it was before any of this happened.
    pub fn before(&self) -> Self {
        Self::at_rest(self.old_head.as_ref(), self.old_merge.as_ref())
    }

    fn at_rest(head: Option<&String>, merge: Option<&Merge>) -> Self {
        let (head, merge) = (head.cloned(), merge.cloned());
        Self { old_head: head.clone(), head, old_merge: merge.clone(), merge, ..Self::default() }
    }

    /// Also returns the new position, and the commits that are now dealt with.
    pub fn read(
        root: &Root,
        git: &Git,
        last: Option<&Position>,
        horizon: &Horizon,
        copying: Copying,
    ) -> Result<(Self, Position, Vec<String>)> {
        let (base, at) = (Folder::open(&root.base)?, Timestamp::now());
        let wrote_files = last.is_none_or(|last| !last.index.has_same_status(&base));
        let others = git.other_worktrees();
        let references = Watch::new(&base, &reference_files(root, git, &others), at);
        let index = Watch::new(&base, [&root.relative(&git.git_dir().join("index"))], at);

        let names = ["HEAD^{commit}", "MERGE_HEAD", git.replayed_head(), "MERGE_AUTOSTASH", STASH]
            .map(str::to_owned);
        let old_head = last.and_then(|last| last.head.clone()).unwrap_or_else(|| "none".to_owned());
        let [head, merging, replaying, autostash, stash, old_head] =
            git.resolve(&[&names[..], &[old_head]].concat())?.try_into().unwrap_or_default();
        let head = head.map_or_else(|| git.head(), |head| Ok(Some(head)))?;
        let own = if head.is_some() {
            git.reflogs(&["HEAD".to_owned()], MOST_MOVES)?
        } else {
            Vec::new()
        };
        let moves_since =
            |at: Timestamp| own.iter().filter(|it| it.second >= at.as_second()).count();
        let new_moves = match last {
            Some(last) => moves_since(last.at).saturating_sub(last.moves),
            None => horizon.since.map_or(0, moves_since),
        };
        let is_reset =
            |entry: &ReflogEntry| entry.message.is_empty() || entry.message.starts_with("reset");
        let resets = own.windows(2).take(new_moves).filter(|pair| is_reset(&pair[0]));
        let was_merging = last.is_some_and(|last| last.merge.is_some());
        let is_start = |pair: &&[ReflogEntry]| pair[0].message.contains("(start): ");
        let rebases = own.windows(2).take(new_moves).filter(is_start);
        let resumed = own.windows(2).skip(new_moves).find(is_start).filter(|_| was_merging);

        let stashed = match stash {
            Some(_) => git.reflogs(&[STASH.to_owned()], MOST_MOVES)?,
            None => Vec::new(),
        };
        let autostashes = autostash.into_iter().chain(git.rebase_autostash());
        let stashes: Vec<_> =
            autostashes.chain(stashed.iter().map(|it| it.to.id.clone())).collect();
        let old_stashes = last.map_or(&[][..], |last| &last.stashes);

        let is_merging = merging.is_some()
            || ["MERGE_MSG", "SQUASH_MSG"].iter().any(|it| git.git_dir().join(it).exists());
        let visited = own.iter().take(MOST_REVISITED).map(|entry| entry.to.id.clone());
        let mut activity = Self {
            stashes: commits_called(
                git,
                stashes.iter().chain(old_stashes).chain(&horizon.stashes),
            )?,
            kept_stashes: stashed.iter().map(|entry| entry.to.id.clone()).collect(),
            visited: visited.chain(git.squashed()).collect(),
            undone: (resets.clone())
                .filter(|pair| copying.from_resets && pair[0].to.id != pair[1].to.id)
                .map(|pair| pair[1].to.id.clone())
                .collect(),
            reset_from: resets.map(|pair| pair[1].to.id.clone()).collect(),
            rebased_from: rebases.chain(resumed).map(|pair| pair[1].to.id.clone()).collect(),
            old_head,
            head,
            old_merge: last.and_then(|last| last.merge.clone()),
            merge: is_merging.then_some(Merge {
                is_replay: replaying.is_some() && merging.is_none(),
                with: merging.or(replaying),
            }),
            is_new: last.is_none(),
            wrote_files,
            copying,
            ..Self::default()
        };
        let mut search = NewCommits::new(horizon, &others, last.map(|last| last.at));
        search.in_other_worktrees(git, &own)?;
        search.in_this_worktree(git, &own);
        for stash in activity
            .stashes
            .iter()
            .rev()
            .filter(|it| stashes.contains(&it.id) && !old_stashes.contains(&it.id))
        {
            let second = stashed.iter().find(|it| it.to.id == stash.id).map(|it| it.second);
            search.stash(stash, second.unwrap_or(at.as_second()), wrote_files);
        }
        activity.commits = search.found;
        activity.list_files(git)?;
        activity.follow_head();

        let git_dir = root.relative(git.git_dir()).into();
        let (head, merge) = (activity.head.clone(), activity.merge.clone());
        let moves = moves_since(at);
        let position = Position { git_dir, at, references, index, head, moves, stashes, merge };
        Ok((activity, position, search.dealt_with))
    }

    /// The commits that the working tree descends from.
    pub fn heads(&self) -> impl Iterator<Item = &String> {
        let merging = self.merge.iter().filter(|it| !it.is_replay).flat_map(|it| &it.with);
        self.head.iter().chain(merging)
    }

    pub fn was_reset(&self) -> bool {
        !self.reset_from.is_empty()
    }

    /// The end of a merge or a rebase brings its autostash back.
    pub fn may_have_applied(&self, stash: &String) -> bool {
        self.copying.from_stashes || self.old_merge.is_some() || !self.kept_stashes.contains(stash)
    }

    fn list_files(&mut self, git: &Git) -> Result<()> {
        let untracked = |new: &NewCommit| {
            new.untracked().map(|id| Commit { id: id.clone(), parents: Vec::new() })
        };
        let all: Vec<_> = (self.commits.iter())
            .flat_map(|new| [Some(new.commit.clone()), untracked(new)])
            .flatten()
            .collect();
        let files = git.changes_in(&all, &[])?;
        for new in &mut self.commits {
            let ids = [&new.commit.id].into_iter().chain(new.untracked());
            new.files = ids.flat_map(|id| files.get(id).cloned().unwrap_or_default()).collect();
        }
        Ok(())
    }

    fn follow_head(&mut self) {
        let here =
            || self.commits.iter().filter(|new| new.is_here && new.kind != CommitKind::Stash);
        if self.is_new {
            self.old_head = here().next().map_or(self.head.as_ref(), NewCommit::base).cloned();
        }
        let reached = here().try_fold(self.old_head.as_ref(), |reached, new| {
            (new.is_by_hand() && new.base() == reached).then_some(Some(&new.commit.id))
        });
        self.moved = reached != Some(self.head.as_ref());
    }
}

fn commits_called<'a>(git: &Git, ids: impl Iterator<Item = &'a String>) -> Result<Vec<Commit>> {
    let ids: Vec<_> = ids.map(String::as_str).collect();
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    git.commits(&[&ids[..], &["--no-walk=unsorted"]].concat(), &[])
}

/// For both ways in which git stores references.
fn reference_files(root: &Root, git: &Git, others: &[Worktree]) -> Vec<String> {
    let git_dirs = others.iter().map(|other| other.git_dir.as_path()).chain([git.git_dir()]);
    let each = git_dirs
        .flat_map(|dir| ["HEAD", "logs/HEAD", "reftable/tables.list"].map(|it| dir.join(it)));
    let common = git.common_dir();
    let shared = ["worktrees", "refs/heads", "logs/refs/stash"].map(|it| common.join(it));
    // A merge that stops at a conflict does not move HEAD.
    let halted = ["MERGE_HEAD", "MERGE_AUTOSTASH"].map(|it| git.git_dir().join(it));
    each.chain(shared).chain(halted).map(|path| root.relative(&path)).collect()
}
