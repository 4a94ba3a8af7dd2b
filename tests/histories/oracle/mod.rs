//! Says what a session owes, from who wrote which line.
//!
//! - A session's changes are the lines, files and names that it added or removed, and the versions
//!   that it made by joining branches and that no parent or source had.
//! - Taking back its own unsettled change is none. Nor is throwing away all that is uncommitted in
//!   a skill's tracked files, or what git brings from others.
//! - A passing run, a waiver or a release of a version that holds a change settles it for good.
//! - A session owes a skill while one of its unsettled changes is present in a worktree that it has
//!   visited, and the version there has no receipt or waiver. `later` lets one stop pass.
//!
//! [`edits`] and [`joins`] find the changes, and [`descent`] follows them through git.

mod change;
mod descent;
mod edits;
mod joins;

use std::collections::{BTreeMap, BTreeSet};

use crate::git::Hash;
use crate::script::{Kind, Step};
use crate::tree::{Edit, Part, Version};
use crate::world::World;
pub use change::Doubt;
use change::{Change, Lineage, Presence, What};

/// A skill in a worktree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub at: usize,
    pub skill: usize,
}

/// A place with neither must not be refused.
pub enum Expected {
    /// With the change, in words.
    Owed(String),
    Either(Doubt),
}

#[derive(Default)]
pub struct Oracle {
    changes: Vec<Change>,
    /// Every part that has been seen anywhere.
    known: BTreeSet<Part>,
    commits: BTreeMap<Hash, Lineage>,
    stashes: BTreeMap<Hash, Lineage>,
    /// What each stash that has not been popped would do.
    stashed: BTreeMap<Hash, Vec<Edit>>,
    /// By worktree: what it has beyond its HEAD.
    drafts: BTreeMap<usize, Lineage>,
    /// By worktree: the join that has halted there.
    halted: BTreeMap<usize, joins::Underway>,
    /// The worktrees that a hook has been called in.
    pub hooked: BTreeSet<usize>,
    /// The kinds of step in the present call.
    call: Vec<Kind>,
    /// The versions that a halted join showed when the present call began.
    conflicted: Vec<Version>,
    /// Drafts that the present call has thrown away, with their worktrees.
    discarded: Vec<(usize, Edit)>,
    /// Parts that the present call has moved with a stash or a squash.
    arrived: BTreeSet<Part>,
    /// Receipts and waivers, with their worktrees.
    covered: BTreeSet<(usize, Version)>,
    /// Versions that were run, waived or released anywhere.
    answered: BTreeSet<Version>,
    /// By session.
    deferrals: BTreeMap<usize, Deferral>,
}

struct Deferral {
    pending: BTreeSet<(usize, Version)>,
    /// How many changes there were.
    changes: usize,
}

/// An uncovered place where a change of the session's is present, or may be.
struct Debt {
    place: Place,
    change: usize,
    doubt: Option<Doubt>,
}

impl Place {
    pub fn version(self, world: &World) -> &Version {
        &world.worktrees[self.at].state.tree[self.skill]
    }
}

impl Oracle {
    pub fn at_stop(
        &mut self,
        session: usize,
        visited: &BTreeSet<usize>,
        world: &World,
    ) -> BTreeMap<Place, Expected> {
        // The stop accepts a receipt whenever it was made, and that settles what the version holds.
        for at in world.existing().into_iter().filter(|at| visited.contains(at)) {
            for (index, presence) in self.present(at, world) {
                let place = Place { at, skill: self.changes[index].what.skill() };
                if self.changes[index].session == session && self.is_covered(place, world) {
                    self.changes[index].is_settled |= presence == Presence::Yes;
                }
            }
        }

        let mut debts = self.debts(session, world);
        for debt in debts.iter_mut().filter(|debt| !visited.contains(&debt.place.at)) {
            debt.doubt = Some(Doubt::UnvisitedWorktree);
        }
        if let Some(deferral) = self.deferrals.get(&session) {
            let is_deferred = |debt: &Debt| {
                deferral.pending.contains(&(debt.place.at, debt.place.version(world).clone()))
            };
            let since = &self.changes[deferral.changes..];
            if debts.iter().all(is_deferred) && since.iter().all(|it| it.session != session) {
                return BTreeMap::new();
            }
            for debt in debts.iter_mut().filter(|debt| debt.change < deferral.changes) {
                debt.doubt.get_or_insert(Doubt::MovedAfterLater);
            }
        }

        // One certain debt outweighs any doubt, so those come last.
        debts.sort_by_key(|debt| debt.doubt.is_none());
        let expect = |debt: &Debt| match debt.doubt {
            Some(doubt) => Expected::Either(doubt),
            None => Expected::Owed(self.changes[debt.change].what.to_string()),
        };
        let mut expected = BTreeMap::new();
        expected.extend(debts.iter().map(|debt| (debt.place, expect(debt))));
        expected
    }

    pub fn worktrees_owed_by(&self, session: usize, world: &World) -> BTreeSet<usize> {
        let certain = self.debts(session, world).into_iter().filter(|debt| debt.doubt.is_none());
        certain.map(|debt| debt.place.at).collect()
    }

    /// A passing run or a waiver.
    pub fn cover(&mut self, place: Place, world: &World) {
        self.covered.insert((place.at, place.version(world).clone()));
        self.settle(place, world);
    }

    pub fn settle(&mut self, place: Place, world: &World) {
        self.answered.insert(place.version(world).clone());
        for (index, presence) in self.present(place.at, world) {
            let change = &mut self.changes[index];
            match presence {
                _ if change.what.skill() != place.skill => {}
                Presence::Maybe(doubt) if doubt != Doubt::RenamedAgain => {
                    change.doubt.get_or_insert(doubt);
                }
                _ if !self.hooked.contains(&place.at) => {
                    change.doubt.get_or_insert(Doubt::AnsweredElsewhere);
                }
                _ => change.is_settled = true,
            }
        }
        world.existing().into_iter().for_each(|at| self.doubt_the_answered(at, world));
    }

    fn doubt_the_answered(&mut self, at: usize, world: &World) {
        for (index, _) in self.present(at, world) {
            let change = &mut self.changes[index];
            if self.answered.contains(Place { at, skill: change.what.skill() }.version(world)) {
                change.doubt.get_or_insert(Doubt::AnsweredElsewhere);
            }
        }
    }

    pub fn begin_call(&mut self, steps: &[Step], world: &World) {
        let states = world.worktrees.iter().map(|worktree| &worktree.state);
        self.conflicted =
            states.filter(|it| it.conflict.is_some()).flat_map(|it| it.tree.clone()).collect();
        self.call = steps.iter().map(|step| step.kind).collect();
    }

    fn call_has(&self, kinds: &[Kind]) -> bool {
        self.call.iter().any(|kind| kinds.contains(kind))
    }

    pub fn end_call(&mut self) {
        self.call.clear();
        self.discarded.clear();
        self.arrived.clear();
    }

    /// A `later` that has once not counted need not count again.
    pub fn note_refusal(&mut self, session: usize) {
        self.deferrals.get_mut(&session).into_iter().for_each(|it| it.pending.clear());
    }

    pub fn end_turn(&mut self, session: usize) {
        self.deferrals.remove(&session);
    }

    fn defer(&mut self, session: usize, world: &World) {
        let debts = self.debts(session, world).into_iter();
        let pending: BTreeSet<_> =
            debts.map(|debt| (debt.place.at, debt.place.version(world).clone())).collect();
        if !pending.is_empty() {
            self.deferrals.insert(session, Deferral { pending, changes: self.changes.len() });
        }
    }

    fn debts(&self, session: usize, world: &World) -> Vec<Debt> {
        let mut debts = Vec::new();
        for at in world.existing() {
            for (index, presence) in self.present(at, world) {
                let change = &self.changes[index];
                let place = Place { at, skill: change.what.skill() };
                if change.session == session && !self.is_covered(place, world) {
                    debts.push(Debt { place, change: index, doubt: change.doubt_if(presence) });
                }
            }
        }
        debts
    }

    /// The unsettled changes that a worktree holds, or may hold.
    fn present(&self, at: usize, world: &World) -> Vec<(usize, Presence)> {
        let state = &world.worktrees[at].state;
        let lineage = self.lineage(at, state);
        let unsettled = self.changes.iter().enumerate().filter(|(_, change)| !change.is_settled);
        let presences = unsettled.map(|(index, change)| {
            (index, change.held_by(index, &state.tree[change.what.skill()], &lineage))
        });
        presences.filter(|(_, presence)| *presence != Presence::No).collect()
    }

    fn is_covered(&self, place: Place, world: &World) -> bool {
        self.covered.contains(&(place.at, place.version(world).clone()))
    }

    fn record(&mut self, session: usize, what: What, doubt: Option<Doubt>) -> usize {
        self.changes.push(Change { session, what, doubt, is_settled: false, beside: Vec::new() });
        self.changes.len() - 1
    }
}

impl Change {
    fn doubt_if(&self, presence: Presence) -> Option<Doubt> {
        if let Presence::Maybe(doubt) = presence { Some(doubt) } else { self.doubt }
    }
}
