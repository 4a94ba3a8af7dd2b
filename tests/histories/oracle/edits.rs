//! Finds the changes in a step that writes to the working tree.

use super::Oracle;
use super::change::{Doubt, Lineage, Presence, What};
use super::descent::Event;
use crate::git::Hash;
use crate::script::Kind;
use crate::steps::Effect;
use crate::tree::{Edit, Version};
use crate::world::Join;

/// Whether an edit only takes back a change of the same session's.
enum Undo {
    Yes,
    Maybe(Doubt),
    No,
}

impl Oracle {
    /// `old` is the worktree's lineage before the step.
    pub(super) fn find_edits(&mut self, event: &Event, old: &Lineage) -> Lineage {
        let mut made = Lineage::default();
        let Some(session) = event.session else { return made };
        for (before, after) in event.seen.before.tree.iter().zip(&event.seen.after.tree) {
            let committed = event.committed(&event.seen.before).map(|tree| &tree[before.skill]);
            let is_clean = committed.is_some_and(|committed| after.is_clean(committed));
            let (graph, mut found) = (&event.world.graph, Vec::new());
            let history: Vec<_> =
                event.seen.before.head.iter().flat_map(|it| graph.ancestors(it)).collect();
            let has_it = |hash: &&Hash| {
                event.tree(hash)[after.skill] == *after && !event.own_commits().contains(hash)
            };
            let is_known = self.call_has(&[Kind::Squash])
                && graph.commits.keys().any(|it| has_it(&it))
                && !history.iter().any(has_it);
            for edit in before.edits_to(after) {
                let doubt = match self.undo(session, &edit, before, old) {
                    Undo::Yes if self.arrived.contains(&edit.part) => {
                        let drafts = committed.iter().flat_map(|it| it.edits_to(after));
                        let rest = drafts.filter(|it| self.arrived.contains(&it.part));
                        found.extend(rest.map(|it| (it, Some(Doubt::CameAndWent))));
                        continue;
                    }
                    Undo::Yes => continue,
                    Undo::Maybe(doubt) => Some(doubt),
                    Undo::No => self.arrived.contains(&edit.part).then_some(Doubt::CameAndWent),
                };
                let is_redone = self.discarded.iter().any(|(_, thrown)| thrown.part == edit.part);
                let doubt = doubt.or(is_redone.then_some(Doubt::WentAndCame));
                let doubt = doubt.or(is_known.then_some(Doubt::VersionOfAnotherCommit));
                let is_stashed =
                    self.call_has(&[Kind::Pop, Kind::Apply]) && self.is_stashed(&edit, after);
                let doubt = doubt.or(is_stashed.then_some(Doubt::LooksUnstashed));
                let is_tracked = committed.is_some_and(|it| it.has_place_for(&edit.part));
                match event.effect {
                    Effect::Revert => found.push((edit, doubt)),
                    Effect::ResetHard if !committed.is_some_and(|it| it.shows(&edit)) => {}
                    Effect::ResetHard => self.discarded.push((event.at, edit)),
                    _ if is_clean && is_tracked => self.discarded.push((event.at, edit)),
                    Effect::Restore => found.push((edit, Some(Doubt::RestoredByGit))),
                    _ if is_clean && !after.has_place_for(&edit.part) => {
                        found.push((edit, Some(Doubt::UntrackedFileDeleted)));
                    }
                    _ => found.push((edit, doubt)),
                }
            }
            if before != after && !is_clean && *event.effect != Effect::ResetHard {
                let is_here = |(at, edit): &&(usize, Edit)| {
                    *at == event.at && edit.part.skill() == after.skill && after.shows(edit)
                };
                let discarded = self.discarded.iter().filter(is_here).map(|(_, edit)| edit.clone());
                found.extend(discarded.map(|edit| (edit, Some(Doubt::DiscardedThenEdited))));
            }
            for (edit, doubt) in found {
                let is_new = edit.is_added && !self.known.contains(&edit.part);
                let draft = committed.filter(|it| !edit.is_added && !it.has(&edit.part));
                let what = if is_new { What::Wrote(edit.part) } else { What::Edited(edit) };
                let change = self.record(session, what, doubt);
                self.changes[change].beside.extend(draft.iter().flat_map(|it| it.edits_to(after)));
                made.changes.insert(change);
            }
        }
        made
    }

    /// Whether a stash makes this edit, and `version` has all else that it does to the skill.
    fn is_stashed(&self, edit: &Edit, version: &Version) -> bool {
        let fits = |it: &Edit| it.part.skill() != version.skill || version.shows(it);
        self.stashed.values().any(|edits| edits.contains(edit) && edits.iter().all(fits))
    }

    pub(super) fn note_stashes(&mut self, event: &Event) {
        let (seen, newest) = (event.seen, &event.world.stash);
        match (event.effect, &seen.stash_before, newest) {
            (_, old, new) if old == new => {}
            (Effect::Stash, _, Some(new)) => {
                let versions = seen.after.tree.iter().zip(&seen.before.tree);
                let edits = versions.flat_map(|(left, stashed)| left.edits_to(stashed));
                self.stashed.insert(new.clone(), edits.collect());
            }
            (Effect::Unstash, Some(popped), _) => drop(self.stashed.remove(popped)),
            _ => {}
        }
    }

    pub(super) fn note_arrivals(&mut self, event: &Event) {
        let seen = event.seen;
        for (before, after) in seen.before.tree.iter().zip(&seen.after.tree) {
            let stashed =
                before.edits_to(after).into_iter().filter(|_| *event.effect == Effect::Stash);
            self.arrived.extend(stashed.filter(|_| event.session.is_some()).map(|edit| edit.part));
        }
        let Some(session) = event.session else { return };
        let ends_a_squash = *event.effect == Effect::Resolve
            && seen.before.conflict.as_ref().is_some_and(|it| it.join == Join::Squash);
        let is_squash = seen.joined.is_some() && seen.after.conflict.is_none();
        let [before, after] = [&seen.before, &seen.after];
        let (from, to, head) = match event.committed(before).zip(event.committed(after)) {
            Some((from, to)) if ends_a_squash => (from, to, &before.head),
            _ if is_squash || *event.effect == Effect::Unstash => {
                (&before.tree, &after.tree, &after.head)
            }
            _ => return,
        };
        for (before, after) in from.iter().zip(to) {
            let (edits, graph) = (before.edits_to(after), &event.world.graph);
            let history = head.iter().flat_map(|head| graph.ancestors(head));
            let mut earlier = history.map(|hash| &event.tree(hash)[after.skill]);
            let is_old = earlier.any(|version| edits.iter().all(|edit| version.shows(edit)));
            self.arrived.extend(edits.iter().map(|edit| edit.part.clone()));
            for edit in edits.into_iter().filter(|_| is_old) {
                let change = self.record(session, What::Edited(edit), Some(Doubt::LooksPutBack));
                self.drafts(event.at).changes.insert(change);
                for hash in event.own_commits().into_iter().filter(|_| ends_a_squash) {
                    self.commits.entry(hash.clone()).or_default().changes.insert(change);
                }
            }
        }
    }

    fn undo(&self, session: usize, edit: &Edit, before: &Version, old: &Lineage) -> Undo {
        let mut undo = Undo::No;
        for (index, change) in self.changes.iter().enumerate() {
            let is_open = change.session == session && !change.is_settled;
            if !is_open || change.what.part() != Some(&edit.part) {
                continue;
            }
            // It is about the same part, so if it is present it went the other way.
            let presence = change.held_by(index, before, old);
            match change.doubt_if(presence) {
                _ if presence == Presence::No => {}
                None | Some(Doubt::RenamedAgain) => return Undo::Yes,
                Some(doubt) => undo = Undo::Maybe(doubt),
            }
        }
        undo
    }
}
