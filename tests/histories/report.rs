//! Counts what happened, and prints it with the histories that failed.

use std::collections::{BTreeMap, BTreeSet};

use crate::oracle::{Doubt, Expected, Place};
use crate::script::{Kind, Script};
use crate::tree::FOLDER;
use crate::world::Observation;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    MissedEdit,
    FalseRefusal,
    /// A hook or a command that should have worked did not.
    Error,
}

#[derive(Clone)]
pub struct Failure {
    pub fault: Fault,
    pub detail: String,
}

#[derive(Clone)]
pub struct Outcome {
    /// The script, up to the move that ended it.
    pub played: Script,
    pub log: Vec<String>,
    pub tally: Tally,
    pub failure: Option<Failure>,
    pub is_cut_short: bool,
}

#[derive(Clone, Default)]
pub struct Tally {
    stops: usize,
    owed: usize,
    pub teammate_pushes: usize,
    /// How often each came up, and how often the session was then refused.
    doubts: BTreeMap<Doubt, [usize; 2]>,
    /// How often each was taken, took effect, conflicted in a skill, and conflicted only elsewhere.
    steps: BTreeMap<Kind, [usize; 4]>,
}

impl Tally {
    pub fn step(&mut self, kind: Kind, took_effect: bool, seen: &Observation) {
        let conflict = seen.after.conflict.as_ref().filter(|_| seen.before != seen.after);
        let in_skill = conflict.map(|it| it.paths.iter().any(|path| path.starts_with(FOLDER)));
        let counts = [true, took_effect, in_skill == Some(true), in_skill == Some(false)];
        add(&mut self.steps, kind, counts.map(usize::from));
    }

    pub fn stop(&mut self, expected: &BTreeMap<Place, Expected>, asked: &BTreeSet<Place>) {
        self.stops += 1;
        for (place, expected) in expected {
            match expected {
                Expected::Owed(_) => self.owed += 1,
                Expected::Either(doubt) => {
                    add(&mut self.doubts, *doubt, [1, asked.contains(place).into()]);
                }
            }
        }
    }

    fn absorb(mut self, other: &Self) -> Self {
        self.stops += other.stops;
        self.owed += other.owed;
        self.teammate_pushes += other.teammate_pushes;
        other.doubts.iter().for_each(|(doubt, counts)| add(&mut self.doubts, *doubt, *counts));
        other.steps.iter().for_each(|(kind, counts)| add(&mut self.steps, *kind, *counts));
        self
    }
}

fn add<K: Ord, const N: usize>(table: &mut BTreeMap<K, [usize; N]>, key: K, counts: [usize; N]) {
    let row = table.entry(key).or_insert([0; N]);
    row.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
}

pub fn render(outcomes: &[Outcome], failed: &[Outcome]) -> String {
    let mut lines = Vec::new();
    for Outcome { played, log, failure, .. } in failed {
        let Some(Failure { fault, detail }) = failure else { continue };
        lines.push(format!("\nseed {} ({:?}): {fault:?}", played.seed, played.storage));
        lines.extend(log.iter().map(|line| format!("  {line}")));
        lines.extend(detail.lines().map(|line| format!("  ! {line}")));
    }

    let total = outcomes.iter().fold(Tally::default(), |sum, each| sum.absorb(&each.tally));
    lines.push(row("\nstep", ["taken", "took effect", "conflict: skill", "elsewhere"]));
    lines.extend(total.steps.iter().map(|(kind, counts)| row(&format!("{kind:?}"), *counts)));
    lines.push(row("Teammate's push", [total.teammate_pushes; 2]));
    lines.push(row("\nundecidable", ["checks", "refused"]));
    lines.extend(total.doubts.iter().map(|(doubt, counts)| row(&format!("{doubt:?}"), *counts)));

    let failures = || outcomes.iter().filter_map(|outcome| outcome.failure.as_ref());
    let count = |fault| failures().filter(|failure| failure.fault == fault).count();
    let totals = [
        ("\nhistories", outcomes.len()),
        ("cut short: skill broken", outcomes.iter().filter(|it| it.is_cut_short).count()),
        ("stops", total.stops),
        ("owed checks", total.owed),
        ("missed edits", count(Fault::MissedEdit)),
        ("false refusals", count(Fault::FalseRefusal)),
        ("errors", count(Fault::Error)),
    ];
    lines.extend(totals.map(|(name, count)| row(name, [count])));
    lines.join("\n") + "\n"
}

/// A name may start with a line break, to set its table apart.
fn row<const N: usize>(name: &str, cells: [impl std::fmt::Display; N]) -> String {
    let width = 24 + name.matches('\n').count();
    format!("{name:<width$}{}", cells.map(|cell| format!("{cell:>17}")).concat())
}
