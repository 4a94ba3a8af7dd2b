//! One subject's share of one repository.

use super::activity::Activity;
use super::commits::{CommitKind, NewCommit};
use super::edit::{Anchor, Edit, Storage, anchors};
use super::outline::{ChangeSet, Marks, Outline};
use super::repository::Repository;
use crate::error::Result;

pub struct View<'a> {
    /// `None` for the files that lie in no repository.
    pub repository: Option<&'a Repository>,
    /// The paths that the subject has had.
    pub names: &'a [String],
    /// The files and folders that it is made from.
    pub paths: &'a [String],
    /// Whether a file is the subject's, and this repository's.
    pub has: Box<dyn Fn(&str) -> bool + 'a>,
}

impl View<'_> {
    pub fn part_of(&self, outline: &Outline) -> Outline {
        outline.only(&self.has)
    }

    pub fn marks(&self, outline: &Outline) -> Marks {
        outline.marks(self.names)
    }

    pub fn at(&self, commit: Option<&String>) -> Result<Outline> {
        let Some(repository) = self.repository else { return Ok(Outline::default()) };
        Ok(self.part_of(&repository.at(commit)?.within(self.paths)))
    }

    /// The subject where the histories of two commits part.
    pub fn at_fork(&self, one: Option<&String>, other: Option<&String>) -> Result<Marks> {
        let fork = match (self.repository, one, other) {
            (Some(repository), Some(one), Some(other)) => repository.git.merge_base(one, other)?,
            _ => None,
        };
        Ok(self.marks(&self.at(fork.as_ref())?))
    }

    pub fn files_of(&self, commit: &NewCommit) -> impl Iterator<Item = String> {
        self.repository
            .into_iter()
            .flat_map(|it| commit.files.iter().map(|file| it.outer(&file.path)))
    }

    pub fn is_touched_by(&self, commit: &NewCommit) -> bool {
        self.files_of(commit).any(|file| (self.has)(&file))
    }

    /// Notes in each edit the new commits that have it.
    pub fn note_commits<'e>(&self, edits: impl Iterator<Item = &'e mut Edit>) -> Result<()> {
        let commits = self.repository.map_or(&[][..], |repository| &repository.activity.commits);
        for edit in edits.filter(|edit| !edit.is_settled && !edit.is_lost) {
            for commit in commits {
                if self.is_in(edit, commit)? {
                    edit.note_commit(commit);
                }
            }
        }
        Ok(())
    }

    /// A reset turns a commit's lines into uncommitted work. An uncommitted removal of one of them
    /// has from then on taken part of that work back, if any of the work has outlasted the reset.
    pub fn note_reset(
        &self,
        edits: &mut [Edit],
        worktree: &str,
        before: &Outline,
        now: &Outline,
    ) -> Result<()> {
        let Some(repository) = self.repository.filter(|it| it.activity.was_reset()) else {
            return Ok(());
        };
        let Activity { old_head, head, .. } = &repository.activity;
        let (old, new) = (self.at(old_head.as_ref())?, self.at(head.as_ref())?);
        let tracked = now.only(|path| old.0.contains_key(path) || new.0.contains_key(path));
        let (committed, before) = (self.marks(&new), self.marks(&self.part_of(before)));
        let uncommitted = committed.changes_to(&self.marks(&tracked));
        let here = Storage::Worktree(worktree.to_owned());
        for edit in edits.iter_mut().filter(|edit| edit.storage == here) {
            if matches!(&edit.anchor, Anchor::Removal { repository: dir, .. } if *dir == repository.dir)
                && committed.holds_any(&edit.changes)
            {
                let mut rest = uncommitted.clone();
                rest.retain(|change| before.holds(*change) || edit.changes.contains(change));
                edit.anchor = Anchor::Beside(anchors(&rest));
            }
        }
        Ok(())
    }

    fn is_in(&self, edit: &Edit, commit: &NewCommit) -> Result<bool> {
        if commit.kind == CommitKind::Amendment
            && commit.base().is_some_and(|replaced| edit.commits().contains(replaced))
        {
            return Ok(true);
        }
        let is_out_of_reach = matches!((&edit.storage, &commit.worktree), (Storage::Worktree(one), Some(other)) if one != other);
        if is_out_of_reach || !self.is_touched_by(commit) {
            return Ok(false);
        }
        let marks = self.marks(&self.at(Some(&commit.commit.id))?);
        // A merge that is made again is known by its content alone.
        let is_no_copy = matches!(edit.anchor, Anchor::Merge(_))
            || (commit.kind == CommitKind::Replay && !edit.is_whole_in(&marks));
        if is_no_copy && edit.is_in_git() {
            return Ok(false);
        }
        let held = edit.held_by(&marks);
        let base = self.marks(&self.at(commit.base())?);
        Ok(match &edit.anchor {
            Anchor::Removal { .. } | Anchor::Merge(_) => {
                held.iter().any(|change| !base.holds(*change))
            }
            Anchor::Beside(rest) if !held.is_empty() => {
                rest.iter().any(|it| it.is_addition() && marks.holds(*it))
                    || edit.rests_between(rest, &base, &marks)
            }
            _ => !held.is_empty(),
        })
    }

    /// Of the changes that the working tree's content holds, those that are this edit's doing. An
    /// older version may look the same by chance, so what is committed is told by where it comes from.
    pub fn descending_from(
        &self,
        edit: &Edit,
        mut held: ChangeSet,
        now: &Marks,
    ) -> Result<ChangeSet> {
        let Some(repository) = self.repository.filter(|_| !held.is_empty()) else {
            return Ok(held);
        };
        let head = repository.activity.head.as_ref();
        let committed = || self.at(head).map(|outline| self.marks(&outline));
        let is_evident = match &edit.anchor {
            Anchor::Anywhere => true,
            Anchor::Addition { repository: dir, .. } | Anchor::Removal { repository: dir, .. } => {
                *dir != repository.dir || !committed()?.holds_any(&held)
            }
            Anchor::Beside(rest) => edit.rests_between(rest, &committed()?, now),
            Anchor::Merge(_) => {
                edit.is_whole_in(now) || !(edit.is_in_git() || committed()?.holds_any(&held))
            }
        };
        if is_evident || self.is_in_history(edit)? {
            return Ok(held);
        }

        // Only a copy, such as a squash, can have brought it, and only since the branches parted.
        let committed = committed()?;
        let mut keep_since =
            |fork: &Marks| held.retain(|it| !committed.holds(*it) || !fork.holds(*it));
        match &edit.anchor {
            Anchor::Addition { from, .. } => keep_since(&self.at_fork(Some(from), head)?),
            Anchor::Removal { from, is_alone: true, .. } if edit.is_in_git() => {
                keep_since(&self.at_fork(Some(from), head)?);
            }
            Anchor::Removal { .. } => keep_since(&committed),
            Anchor::Beside(rest) if edit.is_whole_in(now) => {
                let fork = self.at_fork(edit.commits().first(), head)?;
                held.retain(|_| rest.iter().any(|it| it.is_addition() && !fork.holds(*it)));
            }
            _ => held.clear(),
        }
        Ok(held)
    }

    fn is_in_history(&self, edit: &Edit) -> Result<bool> {
        let Some(repository) = self.repository else { return Ok(false) };
        for head in repository.activity.heads() {
            for commit in edit.commits().iter().rev() {
                if repository.git.merge_base(commit, head)?.as_ref() == Some(commit) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
