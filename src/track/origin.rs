//! Tells what was done by hand from what git brought.
//!
//! All that a call can have written lies in the commits and stashes that it made, and in what is
//! uncommitted after it. Each of those is a *step* from a base to a result. A step's changes are
//! new unless the working tree had them before, or they came from another commit or a stash.

use std::collections::BTreeSet;

use super::activity::Activity;
use super::commits::CommitKind;
use super::edit::{Anchor, Edit, Storage, anchors};
use super::outline::{Change, ChangeSet, Marks, Outline};
use super::sources::{self, GitStep, Sources};
use super::view::View;
use crate::error::Result;

#[derive(Default)]
pub struct Provenance {
    /// What was done by hand, in order.
    pub edits: Vec<Edit>,
    /// Git changed the files too, or uncommitted work was thrown away.
    pub is_mixed: bool,
    /// The other commits and stashes that changes came from.
    pub sources: Vec<String>,
    pub uncommitted: ChangeSet,
}

/// One subject in one repository, between two moments.
pub struct Interval<'a> {
    pub view: &'a View<'a>,
    pub activity: &'a Activity,
    pub worktree: &'a str,
    /// What was uncommitted in other worktrees.
    pub known_elsewhere: &'a ChangeSet,
}

/// The working tree at the start.
#[derive(Clone)]
struct Start {
    marks: Marks,
    /// Less what the steps so far have committed.
    uncommitted: ChangeSet,
    /// It was in the middle of a merge, and something of that has since been taken out.
    has_resolved: bool,
    is_as_now: bool,
}

impl Interval<'_> {
    pub fn explain(&self, before: &Outline, after: &Outline) -> Result<Provenance> {
        let (view, activity) = (self.view, self.activity);
        let (before, after) = (view.part_of(before), view.part_of(after));
        let (mut old_head, mut discarded) = (self.old_head(&before, &after)?, ChangeSet::new());
        if let Some(commit) = self.reset_to(&before, &after)? {
            discarded = self.discarded_before_the_reset(&old_head, &before, &after)?;
            old_head = commit;
        }
        let marks = view.marks(&before);
        let uncommitted = view.marks(&old_head).changes_to(&marks);
        let mut start = Start {
            marks,
            uncommitted: uncommitted.clone(),
            has_resolved: false,
            is_as_now: before == after,
        };
        let steps = self.steps(after.clone())?;
        let has_arrived = activity.moved
            && (steps.len() > 1
                || view.at(activity.head.as_ref())? != view.at(activity.old_head.as_ref())?);
        let mut origin =
            Provenance { is_mixed: activity.is_new || has_arrived, ..Provenance::default() };

        let is_lost = |change: &&Change| !steps.iter().any(|step| step.result.holds(**change));
        let lost: ChangeSet = uncommitted.iter().filter(is_lost).copied().collect();
        start.has_resolved = activity.old_merge.is_some() && !lost.is_empty();
        let (mut carried, mut reorderings) = (ChangeSet::new(), Vec::new());
        for step in &steps {
            let base = view.marks(&view.at(step.base)?);
            let changes = base.changes_to(&step.result);
            let mut joined = ChangeSet::new();
            origin.is_mixed |= step.commit.is_some_and(|commit| !commit.is_by_hand());
            let own_start = self.start_of(step, &start, &uncommitted, &old_head);
            let is_as_found = step.result == own_start.marks
                && self.may_repeat(step)
                && !self.has_begun(step)
                && !step.commit.is_some_and(|it| it.is_by_hand() && !step.is_replay);
            if !is_as_found && step.commit.is_none_or(|it| it.is_ours_to_assign) {
                let sources = sources::find(view, activity, step, &base, &changes)?;
                origin.edits.extend(self.new_in(step, &changes, &own_start, &sources)?);
                if self.has_begun(step) {
                    joined.extend(&sources.changes);
                }
                if changes.is_subset(&start.uncommitted) && !step.is_replay {
                    let mut moved = &base.reorderings_to(&step.result) - &sources.stashed;
                    moved.retain(|change| !start.marks.holds(*change));
                    reorderings.push(self.edit(step, moved, Anchor::Anywhere));
                }
                origin.sources.extend(sources.commits.into_iter().map(|(commit, _)| commit));
                origin.sources.extend(sources.stashes);
            }
            carried.extend(&changes - &joined);
            if step.commit.is_some_and(|commit| commit.kind != CommitKind::Stash) {
                start.uncommitted = &start.uncommitted - &changes;
            } else if step.commit.is_none() {
                // Back at HEAD with no commit on the way, so all was thrown away.
                origin.is_mixed |= steps.len() == 1 && step.result == base && base != start.marks;
                origin.uncommitted = changes;
            }
        }

        let (mut kept, mut tracked) =
            (&uncommitted & &carried, self.tracked_changes(&old_head, &before));
        // What is new may have been written in place of what is lost.
        let mut new = &origin.uncommitted - &uncommitted;
        if activity.wrote_files {
            new = &new & &self.tracked_changes(&view.at(activity.head.as_ref())?, &after);
            new.retain(|change| origin.edits.iter().any(|edit| edit.is_written(*change)));
        }
        (kept, tracked) = (&kept | &new, &tracked | &new);
        let is_untracked =
            |path: &str| !old_head.0.contains_key(path) && after.0.contains_key(path);
        let untracked = view.marks(&before.only(is_untracked));
        let mut taken_back = self.taken_back(&lost, &kept, &tracked, &untracked, &start);
        taken_back.changes.retain(|change| !discarded.contains(&change.reversed()));
        taken_back.clears_a_conflict =
            start.marks.has_conflict() && !view.marks(&after).has_conflict();
        origin.is_mixed |= !origin.sources.is_empty() || taken_back.changes.len() < lost.len();
        origin.edits.push(taken_back);
        origin.edits.retain(|edit| !edit.changes.is_empty());
        // Any change makes new neighbours, so these count only where nothing else shows.
        if origin.edits.is_empty() && lost.is_empty() {
            origin.edits.extend(reorderings.into_iter().filter(|edit| !edit.changes.is_empty()));
        }
        Ok(origin)
    }

    /// Which of the working tree's drafts a step can have.
    fn start_of(&self, step: &GitStep, start: &Start, all: &ChangeSet, head: &Outline) -> Start {
        match step.commit {
            // It may have been made before any of the commits.
            Some(new) if new.kind == CommitKind::Stash => {
                Start { uncommitted: all.clone(), ..start.clone() }
            }
            // Only a stash takes drafts to another worktree.
            Some(new) if !new.is_here && !self.activity.copying.from_stashes => Start {
                marks: self.view.marks(head),
                uncommitted: ChangeSet::new(),
                ..start.clone()
            },
            _ => start.clone(),
        }
    }

    fn tracked_changes(&self, commit: &Outline, files: &Outline) -> ChangeSet {
        let tracked = files.only(|path| commit.0.contains_key(path));
        self.view.marks(commit).changes_to(&self.view.marks(&tracked))
    }

    /// A reset that keeps the files turns commits into uncommitted work. This is what they rest on.
    fn reset_to(&self, before: &Outline, after: &Outline) -> Result<Option<Outline>> {
        let (view, Activity { old_head, head, commits, .. }) = (self.view, self.activity);
        let was_reset = old_head.as_ref().is_some_and(|it| self.activity.undone.contains(it));
        if !was_reset || !commits.is_empty() || old_head == head {
            return Ok(None);
        }
        let now = view.at(head.as_ref())?;
        let (base, [before, after]) = (view.marks(&now), [before, after].map(|it| view.marks(it)));
        let undone = base.changes_to(&view.marks(&view.at(old_head.as_ref())?));
        let is_kept = undone.iter().any(|change| before.holds(*change) && after.holds(*change));
        Ok((is_kept && view.at_fork(old_head.as_ref(), head.as_ref())? == base).then_some(now))
    }

    /// What git had thrown away in the same call: all the drafts, or commits with an earlier reset.
    fn discarded_before_the_reset(
        &self,
        old_head: &Outline,
        before: &Outline,
        after: &Outline,
    ) -> Result<ChangeSet> {
        let (view, Activity { wrote_files, reset_from, .. }) = (self.view, self.activity);
        if !wrote_files {
            return Ok(ChangeSet::new());
        }
        let (drafts, now) = (self.tracked_changes(old_head, before), view.marks(after));
        let source = view.marks(&view.at(reset_from.first())?);
        let commits = source.changes_to(&view.marks(old_head));
        let has_drafts = drafts.iter().any(|it| now.holds(*it) && !source.holds(*it));
        Ok(if has_drafts { commits } else { &commits | &drafts })
    }

    /// What a filter has stored says nothing of a file's lines. But git replaces only clean files.
    fn old_head(&self, before: &Outline, after: &Outline) -> Result<Outline> {
        let Activity { old_head, head, commits, wrote_files, old_merge, .. } = self.activity;
        let (old, new) = (self.view.at(old_head.as_ref())?, self.view.at(head.as_ref())?);
        let by_hand = || commits.iter().filter(|commit| commit.kind != CommitKind::Replay);
        let was_replaced = |path: &str| {
            let [old, new, now] = [&old, &new, after].map(|outline| outline.0.get(path));
            *wrote_files
                && old_merge.is_none()
                && before.0.get(path) != old
                && old.is_some_and(|old| Some(old) != new && new == now)
                && before.0.contains_key(path)
                && !by_hand().any(|commit| self.view.files_of(commit).any(|file| file == path))
        };
        let replaced = Vec::from_iter(old.0.keys().filter(|path| was_replaced(path)));
        let filtered = match self.view.repository {
            Some(repository) => repository.filtered(&replaced)?,
            None => Vec::new(),
        };
        Ok(old.taking(before, |path| filtered.iter().any(|it| it == path)))
    }

    fn steps(&self, now: Outline) -> Result<Vec<GitStep<'_>>> {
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
    fn has_begun(&self, step: &GitStep) -> bool {
        step.is_replay && self.activity.old_merge.is_none() && !self.activity.is_new
    }

    fn new_in(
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

    /// Uncommitted work that is nowhere any more. Throwing away all that git could restore is no
    /// change, and neither is what an abort or the resolution of a conflict clears away.
    fn taken_back(
        &self,
        lost: &ChangeSet,
        kept: &ChangeSet,
        tracked: &ChangeSet,
        untracked: &Marks,
        start: &Start,
    ) -> Edit {
        let Activity { old_merge, merge, .. } = self.activity;
        // A stash resets too, and keeps what it takes.
        let has_stashed = self.activity.commits.iter().any(|new| new.kind == CommitKind::Stash);
        let was_reset = self.activity.was_reset() && !has_stashed;
        let is_cleared = kept.is_disjoint(tracked) && (was_reset || !lost.is_disjoint(tracked));
        let has_committed =
            self.activity.commits.iter().any(|new| new.is_here && new.kind != CommitKind::Stash);
        let is_concluded =
            has_committed && !self.activity.was_reset() && !start.marks.has_conflict();
        // A rebase may have gone on, and stopped at its next step.
        let has_merge_ended =
            old_merge.is_some() && (old_merge != merge || has_committed) && !is_concluded;
        // Untracked files stay behind when the rest is committed or stashed.
        let rest =
            Some(kept & tracked).filter(|rest| !rest.is_empty() && !lost.is_disjoint(tracked));
        // A merge's new files look untracked too, but only a clean squash never rewrites them.
        let is_sure =
            old_merge.as_ref().is_none_or(|it| it.with.is_none() && !start.marks.has_conflict());
        let is_beyond_git = |it: &Change| is_sure && it.is_addition() && untracked.holds(*it);
        let counted =
            lost.iter().filter(|it| is_beyond_git(it) || !(is_cleared || has_merge_ended));
        let storage = Storage::Worktree(self.worktree.to_owned());
        Edit::new(
            counted.map(|it| it.reversed()).collect(),
            Anchor::Beside(anchors(rest.as_ref().unwrap_or(kept))),
            storage,
        )
    }

    fn edit(&self, step: &GitStep, changes: ChangeSet, anchor: Anchor) -> Edit {
        let mut edit = Edit::new(changes, anchor, Storage::Worktree(self.worktree.to_owned()));
        step.commit.into_iter().for_each(|new| edit.note_commit(new));
        edit
    }
}
