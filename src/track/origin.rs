//! Tells what was done by hand from what git brought.
//!
//! All that a call can have written lies in the commits and stashes that it made, and in what is
//! uncommitted after it. Each of those is a *step* from a base to a result. A step's changes are
//! new unless the working tree had them before, or they came from another commit or a stash.

use super::activity::Activity;
use super::commits::CommitKind;
use super::edit::{Anchor, Edit};
use super::outline::{Change, ChangeSet, Outline};
use super::sources;
use super::step::Start;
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

impl Interval<'_> {
    pub fn explain(&self, before: &Outline, after: &Outline) -> Result<Provenance> {
        let (view, activity) = (self.view, self.activity);
        let drafts = self.drafts(before, after)?;
        let steps = self.steps(drafts.after.clone())?;
        let has_arrived = activity.moved
            && (steps.len() > 1
                || view.at(activity.head.as_ref())? != view.at(activity.old_head.as_ref())?);
        let mut origin =
            Provenance { is_mixed: activity.is_new || has_arrived, ..Provenance::default() };

        let is_lost = |change: &&Change| !steps.iter().any(|step| step.result.holds(**change));
        let lost: ChangeSet = drafts.changes.iter().filter(is_lost).copied().collect();
        let mut start = Start {
            marks: view.marks(&drafts.before),
            uncommitted: drafts.changes.clone(),
            has_resolved: activity.old_merge.is_some() && !lost.is_empty(),
            is_as_now: drafts.before == drafts.after,
        };
        let (mut carried, mut reorderings) = (ChangeSet::new(), Vec::new());
        for step in &steps {
            let base = view.marks(&view.at(step.base)?);
            let changes = base.changes_to(&step.result);
            let mut joined = ChangeSet::new();
            origin.is_mixed |= step.commit.is_some_and(|commit| !commit.is_by_hand());
            let own_start = self.start_of(step, &start, &drafts);
            if !self.is_as_found(step, &own_start)
                && step.commit.is_none_or(|it| it.is_ours_to_assign)
            {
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

        let taken_back = self.taken_back(&drafts, &lost, &carried, &origin)?;
        origin.is_mixed |= !origin.sources.is_empty() || taken_back.changes.len() < lost.len();
        origin.edits.push(taken_back);
        origin.edits.retain(|edit| !edit.changes.is_empty());
        // Any change makes new neighbours, so these count only where nothing else shows.
        if origin.edits.is_empty() && lost.is_empty() {
            origin.edits.extend(reorderings.into_iter().filter(|edit| !edit.changes.is_empty()));
        }
        Ok(origin)
    }
}
