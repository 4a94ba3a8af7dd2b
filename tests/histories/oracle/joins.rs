//! Finds the changes that a merge, squash, rebase or cherry-pick makes, and those that it brings.

use super::Oracle;
use super::change::{Doubt, Lineage, Presence, What};
use super::descent::Event;
use crate::git::Hash;
use crate::steps::Effect;
use crate::tree::{Edit, Tree};
use crate::world::{Join, State};

/// A join from its start to its last commit.
pub struct Underway {
    join: Join,
    /// Who began it, or last carried it on. `None` is the person.
    session: Option<usize>,
    /// HEAD at the start, and the other side.
    tips: [Hash; 2],
    /// The working tree at the start.
    start: Tree,
    /// The drafts at the start, which an autostash hides until the end.
    drafts: Lineage,
    /// What it has left uncommitted, and the lineage of that.
    pub joined: Option<Tree>,
    pub incoming: Lineage,
}

impl Oracle {
    /// Returns the drafts that were there when the join began.
    pub(super) fn join(&mut self, event: &Event) -> Lineage {
        let Some(mut join) = self.begin_or_resume(event) else { return Lineage::default() };
        let (graph, after) = (&event.world.graph, &event.seen.after);
        for hash in event.own_commits() {
            let commit = &graph.commits[hash];
            let source = if join.join == Join::Rebase {
                let mut originals = graph.ancestors(&join.tips[0]).into_iter();
                originals.find(|it| graph.commits[*it].subject == commit.subject).cloned()
            } else {
                Some(join.tips[1].clone())
            };
            let made = self.apply(&join, &commit.parents[0], source.as_ref(), &commit.tree, event);
            self.inherit(hash, made, event);
            (join.joined, join.incoming) = Default::default();
        }
        if let Some(joined) = &event.seen.joined {
            let source = event.seen.halted_at.as_ref().unwrap_or(&join.tips[1]);
            let onto = after.head.as_ref().unwrap();
            join.incoming = self.apply(&join, onto, Some(source), joined, event);
            (join.joined, join.session) = (Some(joined.clone()), event.session);
        }

        self.find_restored_files(&join.start, &join.tips[0], event);
        let drafts = join.drafts.clone();
        if after.conflict.as_ref().is_some_and(|conflict| conflict.join != Join::Stash) {
            self.halted.insert(event.at, join);
        } else {
            self.drafts(event.at).extend(&drafts);
            if event.seen.joined.is_some() {
                self.drafts(event.at).extend(&join.incoming);
            }
        }
        drafts
    }

    fn begin_or_resume(&mut self, event: &Event) -> Option<Underway> {
        let Effect::Join(join, (branch, back)) = event.effect else {
            return self.halted.remove(&event.at);
        };
        let graph = &event.world.graph;
        let other = graph.back(graph.branches.get(branch)?, *back)?;
        Some(Underway {
            join: *join,
            session: event.session,
            tips: [event.seen.before.head.clone()?, other.clone()],
            start: event.seen.before.tree.clone(),
            drafts: self.drafts(event.at).clone(),
            joined: None,
            incoming: Lineage::default(),
        })
    }

    /// The lineage that `result` has beyond `onto`, with a new change for each new version.
    fn apply(
        &mut self,
        join: &Underway,
        onto: &Hash,
        source: Option<&Hash>,
        result: &Tree,
        event: &Event,
    ) -> Lineage {
        let mut lineage = join.incoming.clone();
        let Some(source) = source else { return lineage };
        let (ours, theirs) = (&self.commits[onto], &self.commits[source]);
        lineage.extend(&match join.join {
            Join::Merge => theirs.clone(),
            Join::Squash => self.copy(
                &Lineage { changes: theirs.minus(ours).changes, ..Lineage::default() },
                event.tree(onto),
                result,
            ),
            _ => {
                let parent = &event.world.graph.commits[source].parents[0];
                self.copy(&theirs.minus(&self.commits[parent]), event.tree(onto), result)
            }
        });

        let Some(session) = event.session else { return lineage };
        for version in result {
            let in_commit = |hash: &Hash| event.tree(hash)[version.skill].clone();
            let sources = vec![in_commit(onto), in_commit(source)];
            let is_old =
                sources.contains(version) || join.tips.iter().any(|it| in_commit(it) == *version);
            let was_there = join.joined.as_ref().is_some_and(|it| it[version.skill] == *version);
            if is_old || (was_there && join.session == event.session) {
                continue;
            }
            let what = What::Joined { result: version.clone(), sources };
            let was_shown = event.seen.before.tree[version.skill] == *version
                || self.conflicted.contains(version)
                || (join.join == Join::Rebase
                    && what.shown_by(&in_commit(&join.tips[0])) == Presence::Yes);
            let mut commits = event.world.graph.commits.iter();
            let is_known = join.join == Join::Squash
                && commits.any(|(hash, commit)| {
                    !event.own_commits().contains(&hash) && commit.tree[version.skill] == *version
                });
            let doubt = (was_there.then_some(Doubt::FinishedAnothersMerge))
                .or(was_shown.then_some(Doubt::MergedAsItWas))
                .or(is_known.then_some(Doubt::VersionOfAnotherCommit));
            lineage.changes.insert(self.record(session, what, doubt));
        }
        lineage
    }

    /// Git writes a file that it changes even if that was deleted, and an autostash forgets a
    /// deletion that is staged under a new name. `start` is the working tree over the commit `head`.
    pub(super) fn find_restored_files(&mut self, start: &Tree, head: &Hash, event: &Event) {
        let Some(session) = event.session else { return };
        for (old, new) in start.iter().zip(&event.seen.after.tree) {
            let head = &event.tree(head)[old.skill];
            let is_back = |Edit { part, .. }: &Edit| head.has(part) && !old.has_place_for(part);
            for edit in old.edits_to(new).into_iter().filter(is_back) {
                let change = self.record(session, What::Edited(edit), Some(Doubt::RestoredByGit));
                self.drafts(event.at).changes.insert(change);
            }
        }
    }

    /// A conflict that a stash makes in a skill, or its resolution.
    pub(super) fn find_stash_conflicts(&mut self, event: &Event) {
        let (before, after) = (&event.seen.before, &event.seen.after);
        let (Some(session), Some(committed)) = (event.session, event.committed(after)) else {
            return;
        };
        for (old, new) in before.tree.iter().zip(&after.tree).filter(|(old, new)| old != new) {
            let folder = format!("{}/", new.path());
            let conflicts = |state: &State| {
                let stashed = state.conflict.iter().filter(|it| it.join == Join::Stash);
                stashed.flat_map(|it| &it.paths).any(|path| path.starts_with(&folder))
            };
            if conflicts(before) || conflicts(after) {
                let sources = vec![committed[old.skill].clone()];
                if *new != sources[0] {
                    let what = What::Joined { result: new.clone(), sources };
                    let change = self.record(session, what, Some(Doubt::StashConflict));
                    self.drafts(event.at).changes.insert(change);
                }
                for edit in
                    committed[old.skill].edits_to(new).into_iter().filter(|it| !old.shows(it))
                {
                    let change =
                        self.record(session, What::Edited(edit), Some(Doubt::StashConflict));
                    self.drafts(event.at).changes.insert(change);
                }
            }
        }
    }
}
