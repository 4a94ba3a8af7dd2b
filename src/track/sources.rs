//! Finds the commits and stashes that a step's changes were taken from.
//!
//! Only a true merge names its source. A squash, a cherry-pick or a stash is known by making the
//! same changes.

use super::activity::Activity;
use super::commits::CommitKind;
use super::outline::{Change, ChangeSet, Mark, Marks};
use super::repository::{Patch, Reach, Repository};
use super::step::GitStep;
use super::view::View;
use crate::error::Result;

/// How many commits a step's result is compared with in full.
const MOST_COMPARED: usize = 8;

#[derive(Default)]
pub struct Sources {
    /// What came from other commits.
    pub changes: ChangeSet,
    /// Those that it may have come from, each with its version.
    pub commits: Vec<(String, Marks)>,
    /// What came from stashes.
    pub stashed: ChangeSet,
    pub stashes: Vec<String>,
}

struct Search<'a> {
    view: &'a View<'a>,
    repository: &'a Repository,
    activity: &'a Activity,
    step: &'a GitStep<'a>,
    /// The step's own.
    changes: &'a ChangeSet,
    found: Sources,
}

/// `changes` lead from `base` to the step's result.
pub fn find(
    view: &View,
    activity: &Activity,
    step: &GitStep,
    base: &Marks,
    changes: &ChangeSet,
) -> Result<Sources> {
    let Some(repository) = view.repository.filter(|_| *base != step.result) else {
        return Ok(Sources::default());
    };
    let mut search =
        Search { view, repository, activity, step, changes, found: Sources::default() };
    step.merged.iter().try_for_each(|parent| search.add_commit(parent, true))?;
    if !activity.wrote_files && step.commit.is_none() {
        return Ok(search.found);
    }
    search.among_stashes()?;
    if step.merged.is_empty() && (step.is_replay || !changes.is_subset(&search.found.stashed)) {
        let may_be_copy = step.is_replay || activity.copying.from_commits;
        search.among_commits(if may_be_copy { Reach::Branches } else { Reach::Undone })?;
    }
    if step.commit.is_some_and(|it| it.kind == CommitKind::Replay)
        && search.found.commits.is_empty()
    {
        search.among_commits(Reach::Reflogs)?;
    }
    let is_kept = |id: &String| activity.kept_stashes.contains(id);
    let was_undone = |(id, _): &(String, Marks)| activity.undone.contains(id);
    let is_certain = step.is_replay
        || search.found.commits.iter().any(was_undone)
        || !search.found.stashes.iter().all(is_kept);
    let has_any = !search.found.changes.is_empty() || !search.found.stashes.is_empty();
    if has_any && !is_certain && search.is_put_back()? {
        return Ok(Sources::default());
    }
    let Sources { changes, stashed, .. } = &mut search.found;
    *stashed = &*stashed - changes;
    Ok(search.found)
}

impl Search<'_> {
    fn among_stashes(&mut self) -> Result<()> {
        let mut stashes = self.repository.stashed_patches(self.view.paths)?;
        stashes.retain(|stash| self.activity.may_have_applied(&stash.commit));
        for stash in stashes {
            let [before, after] = self.sides(&stash);
            let mut stashed = before.changes_to(&after);
            let mut is_applied = stashed.is_empty() || !stashed.is_disjoint(self.changes);
            if is_applied && !self.is_applied(&stash, &stashed)? {
                // Git restores a stash's untracked files even where the rest of it fails.
                let is_back = |path: &str| {
                    !stash.before.0.contains_key(path)
                        && stash.after.0.get(path) == self.step.files.0.get(path)
                };
                let restored = self.view.marks(&self.view.part_of(&stash.after.only(is_back)));
                stashed.retain(|it| it.is_addition() && restored.holds(*it));
                is_applied = !stashed.is_disjoint(self.changes);
            }
            if is_applied && self.is_earlier(&stash.commit) {
                // A conflict also shows the lines that stood round the stash's own.
                if !stashed.is_empty() && self.step.result.has_conflict() {
                    let is_its = |it: &&Change| it.is_addition() && after.holds(**it);
                    stashed.extend(self.changes.iter().filter(is_its));
                }
                self.found.stashes.extend((!stashed.is_empty()).then_some(stash.commit));
                self.found.stashed.extend(stashed.into_iter().chain(before.reorderings_to(&after)));
            }
        }
        Ok(())
    }

    /// The reflogs are the last resort, for what was replayed although no patch shows in it. A
    /// resolution may have dropped the patch, and kept lines that stood beside it.
    fn among_commits(&mut self, reach: Reach) -> Result<()> {
        let is_last_resort = reach == Reach::Reflogs;
        let mut patches = self.repository.patches_beside(self.step.base, self.view.paths, reach)?;
        patches.retain(|patch| self.is_earlier(&patch.commit));
        let originals = self.originals_among(&patches)?;
        if !originals.is_empty() {
            // A rebase that flattens a merge may only arrive at the version that it began with.
            for tip in &self.activity.rebased_from {
                if self.view.at(Some(tip))? == self.step.files {
                    self.add_commit(tip, true)?;
                }
            }
            return originals.iter().try_for_each(|id| self.add_commit(id, true));
        }
        let mut candidates = Vec::new();
        for patch in patches {
            let [before, after] = self.sides(&patch);
            let made = before.changes_to(&after);
            // One that shares a line by chance is not applied, and the last of a branch may only
            // take back what an earlier one did.
            let is_applied = self.is_applied(&patch, &made)?;
            let has_lines = || self.changes.iter().any(|it| it.is_addition() && after.holds(*it));
            let shares = !made.is_disjoint(self.changes) || (is_last_resort && has_lines());
            if is_applied || (shares && self.step.is_replay) {
                self.found.changes.extend(made.intersection(self.changes));
                candidates.push((patch.commit, shares));
            }
        }
        candidates
            .iter()
            .take(MOST_COMPARED)
            .try_for_each(|(id, shares)| self.add_commit(id, *shares))
    }

    /// The commits that the step is a replay of. A fixup has none, since it melds several.
    fn originals_among(&self, patches: &[Patch]) -> Result<Vec<String>> {
        let Some(own) = self.step.commit.filter(|_| self.step.is_replay && patches.len() > 1)
        else {
            return Ok(Vec::new());
        };
        let ids = Vec::from_iter(patches.iter().map(|patch| patch.commit.as_str()));
        let mut originals = Vec::new();
        for id in self.repository.git.namesakes(&own.commit.id, &ids)? {
            let marks = self.view.marks(&self.view.at(Some(&id))?);
            originals.extend(self.changes.iter().all(|change| marks.holds(*change)).then_some(id));
        }
        Ok(originals)
    }

    /// A commit that shares no change with the step counts only if the step has all that its branch
    /// did, or the very same version.
    fn add_commit(&mut self, commit: &String, shares: bool) -> Result<()> {
        let marks = self.view.marks(&self.view.at(Some(commit))?);
        let is_same = marks.changes_to(&self.step.result).is_empty();
        let mut is_squashed = false;
        if is_same || (shares && self.step.is_replay) {
            self.found.changes.extend(self.changes.iter().filter(|change| marks.holds(**change)));
        } else {
            let branch = self.view.at_fork(self.step.base, Some(commit))?.changes_to(&marks);
            is_squashed = !branch.is_disjoint(self.changes)
                && branch.iter().all(|change| self.step.result.holds(*change));
            self.found.changes.extend(branch.intersection(self.changes).filter(|_| is_squashed));
        }
        if is_same || shares || is_squashed {
            self.found.commits.push((commit.clone(), marks));
        }
        Ok(())
    }

    /// Whether the step has all that a patch `made`. A line that is left in another file is not gone.
    fn is_applied(&self, patch: &Patch, made: &ChangeSet) -> Result<bool> {
        let lacking = Vec::from_iter(made.iter().filter(|it| !self.step.result.holds(**it)));
        if lacking.is_empty() || made.is_disjoint(self.changes) {
            return Ok(lacking.is_empty());
        }
        let whole = self.view.marks(&self.view.at(Some(&patch.commit))?);
        Ok(!lacking.iter().any(|it| whole.holds(**it)))
    }

    fn sides(&self, patch: &Patch) -> [Marks; 2] {
        let [before, after] = [&patch.before, &patch.after].map(|files| self.view.part_of(files));
        // A patch lists only the files that it changes, so deleting one does not take the name away.
        let names = self.view.names.iter().filter(|_| after.0.is_empty());
        let before =
            names.fold(self.view.marks(&before), |marks, it| marks.without(Mark::name(it)));
        [before, self.view.marks(&after)]
    }

    /// A change cannot have come from a commit that was made after it, or that is yet to be owned.
    fn is_earlier(&self, commit: &str) -> bool {
        let commits = &self.activity.commits;
        let place = |id: &str| commits.iter().position(|new| new.commit.id == id);
        let Some(at) = place(commit) else { return true };
        let own = self.step.commit.and_then(|own| place(&own.commit.id)).unwrap_or(commits.len());
        let is_owned = commits[at].is_ours_to_assign || commits[at].kind == CommitKind::Stash;
        at < own && commits[at].merged().is_empty() && is_owned
    }

    /// Whether each file that the step changed is as an earlier commit of this branch had it. That
    /// is a change, although some other commit or stash may have done the same.
    fn is_put_back(&self) -> Result<bool> {
        let (Some(commit), files) = (self.step.base, &self.step.files) else { return Ok(false) };
        let history = self.repository.patches_before(commit, self.view.paths)?;
        let had = |path: &String| {
            let mut patches =
                history.iter().filter(|it| it.before.0.get(path) != it.after.0.get(path));
            // A merged branch's last version is before no patch.
            patches.any(|it| {
                [&it.before, &it.after].iter().any(|side| side.0.get(path) == files.0.get(path))
            })
        };
        let base = self.view.at(Some(commit))?;
        // Every file was absent once, so a deletion alone shows nothing.
        let is_written = base.differing_files(files).any(|path| files.0.contains_key(path));
        Ok(is_written && base.differing_files(files).all(had))
    }
}
