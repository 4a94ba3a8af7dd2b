//! Follows changes from drafts into commits and stashes, and back.

use super::change::{Doubt, Lineage, Presence, What};
use super::{Oracle, Place};
use crate::git::Hash;
use crate::steps::Effect;
use crate::tree::{Part, Tree, Version};
use crate::world::{Observation, State, World};

/// One step, after the fact.
pub struct Event<'a> {
    /// `None` for the person.
    pub session: Option<usize>,
    pub at: usize,
    pub effect: &'a Effect,
    pub seen: &'a Observation,
    pub world: &'a World,
}

impl<'a> Event<'a> {
    pub fn committed(&self, state: &State) -> Option<&'a Tree> {
        state.head.as_ref().map(|head| self.tree(head))
    }

    pub fn tree(&self, commit: &Hash) -> &'a Tree {
        &self.world.graph.commits[commit].tree
    }

    /// The commits that the step made, and did not fetch.
    pub fn own_commits(&self) -> Vec<&'a Hash> {
        let is_own = |hash: &&Hash| !self.world.graph.commits[*hash].is_teammates;
        self.seen.new_commits.iter().filter(is_own).collect()
    }
}

impl Oracle {
    pub fn step(
        &mut self,
        session: Option<usize>,
        at: usize,
        effect: &Effect,
        seen: &Observation,
        world: &World,
    ) {
        let event = Event { session, at, effect, seen, world };
        let old = self.lineage(at, &seen.before);
        let mut shelved = self.drafts(at).clone();
        // What the step made is given its own lineage below.
        seen.new_commits.iter().for_each(|hash| self.inherit(hash, Lineage::default(), &event));
        match effect {
            Effect::Edit | Effect::Restore | Effect::ResetHard => {
                let made = self.find_edits(&event, &old);
                self.drafts(at).extend(&made);
            }
            Effect::Revert => {
                let made = self.find_edits(&event, &old);
                event
                    .own_commits()
                    .iter()
                    .for_each(|hash| self.inherit(hash, made.clone(), &event));
            }
            Effect::Commit => self.commit(&event, &old),
            Effect::Uncommit => self.drafts(at).extend(&old),
            Effect::Unstash if seen.succeeded || seen.before != seen.after => {
                let stash = seen.stash_before.as_ref().and_then(|hash| self.stashes.get(hash));
                let head = event.tree(seen.after.head.as_ref().unwrap());
                let brought =
                    self.copy(&stash.cloned().unwrap_or_default(), head, &seen.after.tree);
                self.drafts(at).extend(&brought);
            }
            Effect::Join(..) | Effect::Resolve | Effect::Abort => {
                shelved.extend(&self.join(&event));
            }
            Effect::Cover(skill) => self.cover(Place { at, skill: *skill }, world),
            Effect::Later => session.into_iter().for_each(|session| self.defer(session, world)),
            Effect::Other if seen.before.head != seen.after.head => {
                let head = seen.before.head.iter();
                head.for_each(|head| self.find_restored_files(&seen.before.tree, head, &event));
            }
            _ => {}
        }
        self.find_stash_conflicts(&event);
        self.note_arrivals(&event);
        self.note_stashes(&event);
        self.trim_drafts(&event);

        if let Some(stash) = world.stash.as_ref().filter(|it| !self.stashes.contains_key(*it)) {
            if *effect == Effect::Stash {
                shelved.changes = &shelved.changes - &self.drafts(at).changes;
            }
            self.stashes.insert(stash.clone(), shelved);
        }
        self.known.extend(seen.after.tree.iter().flat_map(Version::parts));
        self.doubt_the_answered(at, world);
    }

    pub(super) fn lineage(&self, at: usize, state: &State) -> Lineage {
        let mut lineage = self.drafts.get(&at).cloned().unwrap_or_default();
        state.head.iter().for_each(|head| lineage.extend(&self.commits[head]));
        self.halted.get(&at).iter().for_each(|join| lineage.extend(&join.incoming));
        lineage
    }

    pub(super) fn drafts(&mut self, at: usize) -> &mut Lineage {
        self.drafts.entry(at).or_default()
    }

    /// Gives a commit its parents' lineage and `own`, less the changes that it does not show.
    pub(super) fn inherit(&mut self, hash: &Hash, mut own: Lineage, event: &Event) {
        let commit = &event.world.graph.commits[hash];
        commit.parents.iter().for_each(|parent| own.extend(&self.commits[parent]));
        own.had.extend(commit.tree.iter().flat_map(Version::parts));
        let is_join = |index: &usize| self.changes[*index].what.part().is_none();
        own.changes.retain(|index| is_join(index) || self.is_shown(*index, &commit.tree));
        self.known.extend(own.had.iter().cloned());
        self.commits.insert(hash.clone(), own);
    }

    /// What a patch brings to `onto`. Its removal of a line that is not there is only a maybe,
    /// and so is its return of one that is.
    pub(super) fn copy(&self, patch: &Lineage, onto: &Tree, result: &Tree) -> Lineage {
        let mut brought = patch.clone();
        for index in &patch.changes {
            let What::Edited(edit) = &self.changes[*index].what else { continue };
            let skill = edit.part.skill();
            let is_within_patch = !edit.is_added && !brought.had.insert(edit.part.clone());
            if onto[skill].shows(edit) && (!is_within_patch || onto[skill] == result[skill]) {
                brought.changes.remove(index);
            }
        }
        brought
    }

    fn commit(&mut self, event: &Event, old: &Lineage) {
        for hash in event.own_commits() {
            let (tree, committed) = (&event.seen.after.tree, event.tree(hash));
            let is_taken = |part: &Part| !is_untracked(part, tree, committed);
            let mut taken = old.clone();
            taken.had.retain(is_taken);
            taken.changes.retain(|index| self.changes[*index].what.part().is_none_or(is_taken));
            self.inherit(hash, taken, event);
        }
    }

    /// Forgets the drafts that were committed, undone or thrown away.
    fn trim_drafts(&mut self, event: &Event) {
        let State { tree, head, .. } = &event.seen.after;
        let mut drafts = std::mem::take(self.drafts(event.at));
        drafts.changes.retain(|index| self.is_shown(*index, tree));
        if let Some(head) = head {
            let joined = self.halted.get(&event.at).and_then(|join| join.joined.as_ref());
            let committed = joined.unwrap_or(event.tree(head));
            let is_draft = |part: &Part| {
                !tree[part.skill()].is_clean(&committed[part.skill()])
                    || is_untracked(part, tree, committed)
            };
            drafts.had.retain(is_draft);
            drafts.changes.retain(|index| {
                let (change, skill) = (&self.changes[*index], self.changes[*index].what.skill());
                change.doubt == Some(Doubt::UntrackedFileDeleted)
                    || change.what.part().map_or(tree[skill] != committed[skill], is_draft)
            });
        }
        drafts.had.extend(tree.iter().flat_map(Version::parts));
        *self.drafts(event.at) = match head {
            Some(head) => drafts.minus(&self.commits[head]),
            None => drafts,
        };
    }

    fn is_shown(&self, index: usize, tree: &Tree) -> bool {
        let what = &self.changes[index].what;
        what.shown_by(&tree[what.skill()]) != Presence::No
    }
}

fn is_untracked(part: &Part, tree: &Tree, committed: &Tree) -> bool {
    tree[part.skill()].has_place_for(part) && !committed[part.skill()].has_place_for(part)
}
