//! What was uncommitted at the last look, and which of it has since been taken out by hand.

use super::activity::Activity;
use super::commits::CommitKind;
use super::edit::{Anchor, Edit, Storage, anchors};
use super::origin::{Interval, Provenance};
use super::outline::{Change, ChangeSet, Outline};
use crate::error::Result;

pub struct Drafts {
    /// The working tree then and now.
    pub before: Outline,
    pub after: Outline,
    /// The commit that they rest on.
    pub base: Outline,
    pub changes: ChangeSet,
    /// Those that git has thrown away.
    discarded: ChangeSet,
}

impl Interval<'_> {
    pub(super) fn drafts(&self, before: &Outline, after: &Outline) -> Result<Drafts> {
        let view = self.view;
        let (before, after) = (view.part_of(before), view.part_of(after));
        let (mut base, mut discarded) = (self.old_head(&before, &after)?, ChangeSet::new());
        if let Some(commit) = self.reset_to(&before, &after)? {
            discarded = self.discarded_before_the_reset(&base, &before, &after)?;
            base = commit;
        }
        let changes = view.marks(&base).changes_to(&view.marks(&before));
        Ok(Drafts { before, after, base, changes, discarded })
    }

    /// Uncommitted work that is nowhere any more. Throwing away all that git could restore is no
    /// change, and neither is what an abort or the resolution of a conflict clears away.
    pub(super) fn taken_back(
        &self,
        drafts: &Drafts,
        lost: &ChangeSet,
        carried: &ChangeSet,
        origin: &Provenance,
    ) -> Result<Edit> {
        let (view, Drafts { before, after, base, .. }) = (self.view, drafts);
        // What is new may have been written in place of what is lost.
        let mut new = &origin.uncommitted - &drafts.changes;
        if self.activity.wrote_files {
            new = &new & &self.tracked_changes(&view.at(self.activity.head.as_ref())?, after);
            new.retain(|change| origin.edits.iter().any(|edit| edit.is_written(*change)));
        }
        let kept = &(&(&drafts.changes & carried) | &new);
        let tracked = &(&self.tracked_changes(base, before) | &new);
        let is_untracked = |path: &str| !base.0.contains_key(path) && after.0.contains_key(path);
        let untracked = view.marks(&before.only(is_untracked));
        let had_conflict = view.marks(before).has_conflict();

        let Activity { old_merge, merge, .. } = self.activity;
        // A stash resets too, and keeps what it takes.
        let has_stashed = self.activity.commits.iter().any(|new| new.kind == CommitKind::Stash);
        let was_reset = self.activity.was_reset() && !has_stashed;
        let is_cleared = kept.is_disjoint(tracked) && (was_reset || !lost.is_disjoint(tracked));
        let has_committed =
            self.activity.commits.iter().any(|new| new.is_here && new.kind != CommitKind::Stash);
        let is_concluded = has_committed && !self.activity.was_reset() && !had_conflict;
        // A rebase may have gone on, and stopped at its next step.
        let has_merge_ended =
            old_merge.is_some() && (old_merge != merge || has_committed) && !is_concluded;
        // Untracked files stay behind when the rest is committed or stashed.
        let rest =
            Some(kept & tracked).filter(|rest| !rest.is_empty() && !lost.is_disjoint(tracked));
        // A merge's new files look untracked too, but only a clean squash never rewrites them.
        let is_sure = old_merge.as_ref().is_none_or(|it| it.with.is_none() && !had_conflict);
        let is_beyond_git = |it: &Change| is_sure && it.is_addition() && untracked.holds(*it);
        let counted =
            lost.iter().filter(|it| is_beyond_git(it) || !(is_cleared || has_merge_ended));
        let changes = counted.filter(|it| !drafts.discarded.contains(it)).map(|it| it.reversed());
        let anchor = Anchor::Beside(anchors(rest.as_ref().unwrap_or(kept)));
        let mut edit =
            Edit::new(changes.collect(), anchor, Storage::Worktree(self.worktree.to_owned()));
        edit.clears_a_conflict = had_conflict && !view.marks(after).has_conflict();
        Ok(edit)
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

    fn tracked_changes(&self, commit: &Outline, files: &Outline) -> ChangeSet {
        let tracked = files.only(|path| commit.0.contains_key(path));
        self.view.marks(commit).changes_to(&self.view.marks(&tracked))
    }
}
