//! One subject's share of one repository.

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
        for edit in edits.filter(|edit| !edit.is_settled) {
            for commit in commits {
                if self.is_in(edit, commit)? {
                    edit.note_commit(commit);
                }
            }
        }
        Ok(())
    }

    /// A reset that leaves the files alone turns a commit's lines into uncommitted work. An
    /// uncommitted removal of one of them has from then on taken part of that work back.
    pub fn note_reset<'e>(
        &self,
        edits: impl Iterator<Item = &'e mut Edit>,
        now: &Outline,
    ) -> Result<()> {
        let Some(repository) = self.repository.filter(|it| it.activity.was_reset()) else {
            return Ok(());
        };
        let committed = self.marks(&self.at(repository.activity.head.as_ref())?);
        let uncommitted = committed.changes_to(&self.marks(&self.part_of(now)));
        for edit in edits.filter(|edit| matches!(edit.storage, Storage::Worktree(_))) {
            if matches!(&edit.anchor, Anchor::Removal { repository: dir, .. } if *dir == repository.dir)
                && edit.changes.iter().any(|change| committed.holds(*change))
            {
                edit.anchor = Anchor::Beside(anchors(&uncommitted));
            }
        }
        Ok(())
    }

    fn is_in(&self, edit: &Edit, commit: &NewCommit) -> Result<bool> {
        if let (CommitKind::Amendment, Storage::Git(commits)) = (commit.kind, &edit.storage)
            && commit.base().is_some_and(|replaced| commits.contains(replaced))
        {
            return Ok(true);
        }
        if !self.is_touched_by(commit) {
            return Ok(false);
        }
        let marks = self.marks(&self.at(Some(&commit.commit.id))?);
        // A merge that is made again is known by its content alone.
        let is_no_copy = matches!(edit.anchor, Anchor::Merge(_))
            || (commit.kind == CommitKind::Replay && !edit.is_whole_in(&marks));
        if is_no_copy && matches!(edit.storage, Storage::Git(_)) {
            return Ok(false);
        }
        let held = edit.held_by(&marks);
        let base = self.marks(&self.at(commit.base())?);
        Ok(match &edit.anchor {
            Anchor::Removal { .. } => held.iter().any(|change| !base.holds(*change)),
            Anchor::Beside(rest) if !held.is_empty() => {
                rest.iter().any(|it| it.is_addition() && marks.holds(*it))
                    || edit.rests_between(rest, &base, &marks)
            }
            _ => !held.is_empty(),
        })
    }

    /// Of the changes that the working tree's content holds, those that are this edit's doing. Any
    /// version that never had a line lacks it, so a removal is told by where the version comes from.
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
        match &edit.anchor {
            Anchor::Addition { repository: dir, from } if *dir == repository.dir => {
                let committed = committed()?;
                if held.iter().any(|it| committed.holds(*it)) && !self.is_in_history(edit)? {
                    let fork = self.at_fork(Some(from), head)?;
                    held.retain(|it| !committed.holds(*it) || !fork.holds(*it));
                }
            }
            Anchor::Removal { repository: dir, from, is_alone } if *dir == repository.dir => {
                let committed = committed()?;
                if held.iter().any(|it| committed.holds(*it)) && !self.is_in_history(edit)? {
                    let may_be_copied = *is_alone && matches!(edit.storage, Storage::Git(_));
                    let fork = may_be_copied.then(|| self.at_fork(Some(from), head)).transpose()?;
                    held.retain(|it| {
                        !committed.holds(*it) || fork.iter().any(|fork| !fork.holds(*it))
                    });
                }
            }
            Anchor::Beside(rest) if !edit.is_whole_in(now) => {
                let committed = committed()?;
                if !edit.rests_between(rest, &committed, now) && !self.is_in_history(edit)? {
                    held.clear();
                }
            }
            Anchor::Merge(_)
                if !edit.is_whole_in(now) && matches!(edit.storage, Storage::Git(_)) =>
            {
                held = if self.is_in_history(edit)? { held } else { ChangeSet::new() };
            }
            _ => {}
        }
        Ok(held)
    }

    fn is_in_history(&self, edit: &Edit) -> Result<bool> {
        let (Storage::Git(commits), Some(repository)) = (&edit.storage, self.repository) else {
            return Ok(false);
        };
        for (commit, head) in commits.iter().rev().zip(repository.activity.head.iter().cycle()) {
            if repository.git.merge_base(commit, head)?.as_ref() == Some(commit) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
