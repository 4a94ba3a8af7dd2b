//! A history before it is played: who moves, and which kinds of step they take.
//!
//! Each step has a seed of its own, from which its details are drawn when its time comes. So a
//! script still makes sense with a part left out, and can be shrunk.

use fastrand::Rng;

use crate::sandbox::Storage;
use Kind::*;

const MOVES: usize = 26;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    AddLine,
    RemoveLine,
    AddFile,
    DeleteFile,
    Undo,
    EditNotes,
    Rename,
    Restore,
    PutBack,
    Commit,
    Amend,
    Revert,
    Stash,
    Pop,
    Apply,
    Branch,
    Checkout,
    Merge,
    /// Merges the branch that was last left.
    MergeBack,
    Squash,
    Rebase,
    CherryPick,
    Resolve,
    Abort,
    Pull,
    PullRebase,
    Push,
    ResetSoft,
    ResetMixed,
    ResetHard,
    AddWorktree,
    EnterWorktree,
    LeaveWorktree,
    RemoveWorktree,
    Run,
    Waive,
    Later,
}

#[derive(Debug, Clone, Copy)]
pub struct Step {
    pub kind: Kind,
    pub seed: u64,
}

/// What a session does when its stop is refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reaction {
    WorkOn,
    Obey,
    Defer,
    Insist,
}

#[derive(Debug, Clone)]
pub enum Move {
    FileTool(usize, Step),
    Shell(usize, Vec<Step>),
    Stop(usize, Reaction),
    /// Open turns are ended first, with this reaction. The number picks a worktree.
    Person(Reaction, usize, Vec<Step>),
    Teammate(Step),
}

#[derive(Debug, Clone)]
pub struct Script {
    pub seed: u64,
    pub storage: Storage,
    pub moves: Vec<Move>,
}

const EDITS: &[(u32, Kind)] =
    &[(10, AddLine), (6, RemoveLine), (2, AddFile), (1, DeleteFile), (3, Undo), (2, EditNotes)];
const COMMANDS: &[(u32, Kind)] = &[(1, Rename), (3, Run), (1, Waive), (1, Later)];
const GIT: &[(u32, Kind)] = &[
    (2, Restore),
    (3, PutBack),
    (9, Commit),
    (2, Amend),
    (3, Revert),
    (4, Stash),
    (4, Pop),
    (2, Apply),
    (3, Branch),
    (6, Checkout),
    (4, Merge),
    (1, Squash),
    (3, Rebase),
    (3, CherryPick),
    (3, Pull),
    (2, PullRebase),
    (2, Push),
    (1, ResetSoft),
    (1, ResetMixed),
    (2, ResetHard),
];
/// Runs of steps that chance alone would seldom make. Only these move between worktrees.
const HABITS: &[(u32, &[Kind])] = &[
    (3, &[AddLine, Commit, Checkout]),
    (2, &[RemoveLine, Commit, Checkout]),
    (3, &[Branch, AddLine, Commit, Checkout]),
    (2, &[Branch, RemoveLine, Commit, Checkout]),
    (2, &[AddLine, EditNotes, Commit]),
    (1, &[AddLine, Commit, Push]),
    (1, &[AddLine, Commit, PullRebase, Push]),
    (2, &[AddLine, Stash]),
    (1, &[RemoveLine, Stash]),
    (2, &[Pop]),
    (1, &[AddLine, Run]),
    (1, &[Stash, Pull]),
    (1, &[Stash, Pull, Pop]),
    (1, &[Stash, Checkout, Pop]),
    (2, &[Commit, Merge, Resolve]),
    (2, &[Commit, Rebase, Resolve]),
    (1, &[Commit, Pull, Resolve]),
    (2, &[MergeBack]),
    (2, &[Squash, Commit]),
    (2, &[AddWorktree]),
    (2, &[AddWorktree, AddLine, Commit]),
    (3, &[EnterWorktree]),
    (2, &[EnterWorktree, AddLine]),
    (2, &[Commit, LeaveWorktree, MergeBack, RemoveWorktree]),
    (1, &[AddWorktree, AddLine, Commit, LeaveWorktree, MergeBack, RemoveWorktree]),
    (1, &[AddWorktree, RemoveLine, Commit, LeaveWorktree, MergeBack, RemoveWorktree]),
];
/// Deferring keeps changes unsettled, which is what makes the rest of a history tell.
const ENDINGS: &[(u32, Reaction)] =
    &[(6, Reaction::Defer), (3, Reaction::Obey), (1, Reaction::Insist)];

impl Script {
    pub fn new(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let storage =
            weighted(rng, &[(8, Storage::Git), (1, Storage::Reftable), (1, Storage::NoGit)]);
        let (sessions, in_git) = (rng.usize(2..=3), storage != Storage::NoGit);
        let mut moves = Vec::new();
        while moves.len() < MOVES {
            let session = rng.usize(..sessions);
            moves.push(match rng.u32(..100) {
                0..13 => Move::FileTool(session, step(weighted(rng, EDITS), rng)),
                13..53 => Move::Shell(session, steps(rng, in_git)),
                53..60 => Move::Stop(session, Reaction::WorkOn),
                60..76 => Move::Stop(session, weighted(rng, ENDINGS)),
                76..90 => Move::Person(weighted(rng, ENDINGS), rng.usize(..60), steps(rng, in_git)),
                _ if in_git => Move::Teammate(step(weighted(rng, EDITS), rng)),
                _ => continue,
            });
        }
        moves.extend((0..sessions).map(|session| Move::Stop(session, Reaction::WorkOn)));
        Self { seed, storage, moves }
    }

    /// How many parts can be left out: every step of a call, and every move.
    pub fn size(&self) -> usize {
        self.parts().len()
    }

    pub fn without(&self, part: usize) -> Option<Self> {
        let (index, step) = *self.parts().get(part)?;
        let mut shorter = self.clone();
        match (&mut shorter.moves[index], step) {
            (Move::Shell(_, steps) | Move::Person(.., steps), Some(step)) => {
                steps.remove(step);
            }
            _ => drop(shorter.moves.remove(index)),
        }
        Some(shorter)
    }

    fn parts(&self) -> Vec<(usize, Option<usize>)> {
        let parts = self.moves.iter().enumerate().flat_map(|(index, each)| {
            let steps = match each {
                Move::Shell(_, steps) | Move::Person(.., steps) if steps.len() > 1 => steps.len(),
                _ => 0,
            };
            (0..steps).map(Some).chain([None]).map(move |step| (index, step))
        });
        parts.collect()
    }
}

fn steps(rng: &mut Rng, in_git: bool) -> Vec<Step> {
    let kinds = if in_git && rng.u32(..100) < 45 {
        weighted(rng, HABITS).to_vec()
    } else {
        let kinds = [EDITS, COMMANDS, if in_git { GIT } else { &[] }].concat();
        let count = weighted(rng, &[(5, 1), (3, 2), (2, 3), (1, 4)]);
        (0..count).map(|_| weighted(rng, &kinds)).collect()
    };
    kinds.into_iter().map(|kind| step(kind, rng)).collect()
}

fn step(kind: Kind, rng: &mut Rng) -> Step {
    Step { kind, seed: rng.u64(..) }
}

pub fn weighted<T: Copy>(rng: &mut Rng, choices: &[(u32, T)]) -> T {
    let tickets = choices.iter().flat_map(|(weight, choice)| (0..*weight).map(move |_| *choice));
    rng.choice(Vec::from_iter(tickets)).unwrap()
}
