//! Finds the new work in one step: a commit, a stash, or what is uncommitted.

use std::collections::BTreeSet;

use super::activity::Activity;
use super::commits::{CommitKind, NewCommit};
use super::drafts::Drafts;
use super::edit::{Anchor, Edit, Storage, anchors};
use super::origin::Interval;
use super::outline::{ChangeSet, Marks, Outline};
use super::sources::Sources;
use crate::error::Result;

/// A new commit, or what is uncommitted.
pub struct GitStep<'a> {
    pub commit: Option<&'a NewCommit>,
    pub base: Option<&'a String>,
    /// The commits that git says it brings.
    pub merged: &'a [String],
    /// Git says that it is a merge, a cherry-pick or part of a rebase.
    pub is_replay: bool,
    pub result: Marks,
    pub files: Outline,
}

/// The working tree at the start.
#[derive(Clone)]
pub struct Start {
    pub marks: Marks,
    /// Less what the steps so far have committed.
    pub uncommitted: ChangeSet,
    /// It was in the middle of a merge, and something of that has since been taken out.
    pub has_resolved: bool,
    pub is_as_now: bool,
}

impl Interval<'_> {
    pub(super) fn steps(&self, now: Outline) -> Result<Vec<GitStep<'_>>> {
        let (view, Activity { commits, head, merge, old_head, old_merge, .. }) =
            (self.view, self.activity);
        let mut steps = Vec::new();
        for commit in commits.iter().filter(|commit| view.is_touched_by(commit)) {
            let files = view.at(Some(&commit.commit.id))?;
            steps.push(GitStep {
                commit: Some(commit),
                base: commit.base(),
                merged: commit.merged(),
                is_replay: commit.kind == CommitKind::Replay
                    || (old_merge.is_some()
                        && commit.kind == CommitKind::Plain
                        && commit.base() == old_head.as_ref()),
                result: view.marks(&files),
                files,
            });
        }
        steps.push(GitStep {
            commit: None,
            base: head.as_ref(),
            merged: merge.as_ref().map_or(&[], |merge| merge.with.as_slice()),
            is_replay: merge.is_some(),
            result: view.marks(&now),
            files: now,
        });
        Ok(steps)
    }

    /// Which of the working tree's drafts a step can have.
    pub(super) fn start_of(&self, step: &GitStep, start: &Start, drafts: &Drafts) -> Start {
        match step.commit {
            // It may have been made before any of the commits.
            Some(new) if new.kind == CommitKind::Stash => {
                Start { uncommitted: drafts.changes.clone(), ..start.clone() }
            }
            // Only a stash takes drafts to another worktree.
            Some(new) if !new.is_here && !self.activity.copying.from_stashes => Start {
                marks: self.view.marks(&drafts.base),
                uncommitted: ChangeSet::new(),
                ..start.clone()
            },
            _ => start.clone(),
        }
    }

    /// Whether a step only shows what the last look found, so that git need not be asked about it.
    pub(super) fn is_as_found(&self, step: &GitStep, start: &Start) -> bool {
        let is_by_hand = step.commit.is_some_and(|it| it.is_by_hand() && !step.is_replay);
        step.result == start.marks && self.may_repeat(step) && !self.has_begun(step) && !is_by_hand
    }

    /// Whether a step may show, as its own changes, what the last look found committed.
    fn may_repeat(&self, step: &GitStep) -> bool {
        let Activity { moved, is_new, .. } = *self.activity;
        !moved
            || is_new
            || !self.activity.undone.is_empty()
            || step.is_replay
            || step.commit.is_some_and(|it| !it.is_here)
    }

    /// Whether a step is a merge or a replay that was not under way at the last look.
    pub(super) fn has_begun(&self, step: &GitStep) -> bool {
        step.is_replay && self.activity.old_merge.is_none() && !self.activity.is_new
    }

    pub(super) fn new_in(
        &self,
        step: &GitStep,
        changes: &ChangeSet,
        start: &Start,
        sources: &Sources,
    ) -> Result<Vec<Edit>> {
        let mut written = &(changes - &sources.changes) - &sources.stashed;
        let mut known = &start.uncommitted | &sources.stashed;
        let may_be_foreign = step.commit.filter(|it| !it.is_here || it.kind == CommitKind::Stash);
        known.extend(may_be_foreign.iter().flat_map(|_| self.known_elsewhere));

        // Git merges nothing over a draft, so what it has brought is none.
        let mut drafts = &known & changes;
        drafts.retain(|it| !(self.has_begun(step) && sources.changes.contains(it)));
        let merge = self.merge_in(step, start, sources, &written, &drafts)?;

        written = &written - &known;
        if self.may_repeat(step) && written.iter().any(|change| start.marks.holds(*change)) {
            // That the tree lacked a line shows its removal only if it ever had the line.
            let fork = self.view.at_fork(step.base, self.activity.old_head.as_ref())?;
            written.retain(|it| !start.marks.holds(*it) || (!it.is_addition() && fork.holds(*it)));
        }
        let (added, removed): (ChangeSet, ChangeSet) =
            written.iter().partition(|it| it.is_addition());
        let Some((repository, from)) = self.view.repository.zip(step.base) else {
            return Ok([self.edit(step, added, Anchor::Anywhere)]
                .into_iter()
                .chain(merge)
                .collect());
        };
        let (repository, from, is_alone) = (repository.dir.clone(), from.clone(), added.is_empty());
        let addition = Anchor::Addition { repository: repository.clone(), from: from.clone() };
        let removal = Anchor::Removal { repository, from, is_alone };
        let edits = [self.edit(step, added, addition), self.edit(step, removed, removal)];
        Ok(edits.into_iter().chain(merge).collect())
    }

    /// A version that none of its sources had is the merge's own.
    fn merge_in(
        &self,
        step: &GitStep,
        start: &Start,
        sources: &Sources,
        written: &ChangeSet,
        known: &ChangeSet,
    ) -> Result<Option<Edit>> {
        let was_reset = |(commit, _): &(String, Marks)| self.activity.reset_from.contains(commit);
        if !step.is_replay && sources.commits.iter().any(was_reset) {
            // A reset has turned that commit back into uncommitted work.
            return Ok(None);
        }
        let is_resolution = start.has_resolved && step.is_replay && step.commit.is_some();
        let known = if is_resolution { &sources.stashed } else { known };
        let beyond = |marks: &Marks| &(&marks.changes_to(&step.result) - known) - written;
        let beyond =
            sources.commits.iter().map(|(_, marks)| beyond(marks)).min_by_key(BTreeSet::len);
        let Some(beyond) = beyond else { return Ok(None) };

        // A rebase may take back in one step what it brought in another.
        let mut onto = step.base;
        let replayed = self.activity.commits.iter().filter(|new| new.kind == CommitKind::Replay);
        for new in replayed.rev().filter(|new| step.is_replay && new.merged().is_empty()) {
            onto = if onto == Some(&new.commit.id) { new.base() } else { onto };
        }
        let onto = self.view.marks(&self.view.at(onto)?);
        let mut brought = &sources.changes - known;
        brought.retain(|change| !onto.holds(*change));
        if beyond.is_empty() || brought.is_empty() {
            // It has the very lines of one side, but may have them twice or in another order.
            let mut order = onto.reorderings_to(&step.result);
            let sides = || sources.commits.iter().map(|(_, marks)| marks).chain([&start.marks]);
            order.retain(|change| !sides().any(|side| side.holds(*change)));
            let is_alone = step.is_replay
                && written.is_empty()
                && known.is_disjoint(&onto.changes_to(&step.result));
            return Ok(is_alone.then(|| self.edit(step, order, Anchor::Anywhere)));
        }
        let is_new_to = |old: &Marks| brought.iter().chain(&beyond).any(|it| !old.holds(*it));
        let old_head = self.view.marks(&self.view.at(self.activity.old_head.as_ref())?);
        let is_true_merge = step.commit.is_some_and(|it| !it.merged().is_empty());
        let is_new = is_resolution
            || is_new_to(&start.marks)
            || (self.activity.moved && !start.is_as_now && step.commit.is_some())
            || (self.has_begun(step) && (is_true_merge || is_new_to(&old_head)));
        Ok(is_new.then(|| self.edit(step, brought, Anchor::Merge(anchors(&beyond)))))
    }

    pub(super) fn edit(&self, step: &GitStep, changes: ChangeSet, anchor: Anchor) -> Edit {
        let mut edit = Edit::new(changes, anchor, Storage::Worktree(self.worktree.to_owned()));
        step.commit.into_iter().for_each(|new| edit.note_commit(new));
        edit
    }
}
