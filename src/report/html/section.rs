//! One subject's part of the page.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::anchor::Anchor;
use super::card::Card;
use super::diff::Changes;
use super::history::HistoryEntry;
use super::loader::TranscriptLoader;
use crate::model::event::{Comparison, CriterionShift};
use crate::model::record::Outcome;
use crate::report::comparison::Finding;
use crate::report::results::{self, SubjectResults};

const MOST_PASSES_IN_VIEW: usize = 3;

pub struct Section<'a> {
    pub group: SubjectResults<'a>,
    pub anchor: Anchor,
    /// A row for each scenario, worst first, with a card for each agent that played it.
    pub rows: Vec<Vec<Card<'a>>>,
    pub history: Vec<HistoryEntry>,
    pub changes: Changes,
    /// How many of its scenarios were skipped.
    pub skipped: usize,
}

/// A comparison's criteria: those worth a look, or else those that are the same in both arms.
pub struct ShiftTable<'a> {
    pub is_folded: bool,
    pub shifts: Vec<&'a CriterionShift>,
}

impl<'a> Section<'a> {
    pub fn new(
        group: SubjectResults<'a>,
        history: Vec<HistoryEntry>,
        changes: Changes,
        skipped: usize,
        loader: &mut TranscriptLoader,
    ) -> Self {
        let comparison = |agent: &str| {
            group.exams.iter().find(|exam| exam.exam.agent == agent)?.comparison.as_ref()
        };
        let rows = group.rows.iter().map(|row| {
            row.iter().map(|result| Card::new(result, comparison(&result.agent), loader)).collect()
        });
        let (anchor, rows) = (Anchor::of_subject(group.subject), rows.collect());
        Self { group, anchor, rows, history, changes, skipped }
    }

    /// Those in view, worst first, and the plain passes that are folded in a large run.
    pub fn cards(&self, is_small_run: bool) -> (Vec<&Card<'a>>, Vec<&Card<'a>>) {
        let mut cards: Vec<_> = self.rows.iter().flatten().collect();
        cards.sort_by_key(|card| Reverse((card.result.outcome, card.needs_a_look())));
        let passes = cards.iter().filter(|card| !card.needs_a_look()).count();
        let folded = if is_small_run || passes <= MOST_PASSES_IN_VIEW { 0 } else { passes };
        let folded = cards.split_off(cards.len() - folded);
        (cards, folded)
    }

    /// "2 failed, 18 passed".
    pub fn counts(&self) -> String {
        let counts = outcomes(self.rows.iter().flatten()).into_iter();
        let counts = counts.map(|(outcome, n)| format!("{n} {}", results::past(outcome)));
        let skipped = (self.skipped > 0).then(|| format!("{} skipped", self.skipped));
        counts.chain(skipped).collect::<Vec<_>>().join(", ")
    }

    pub fn kinds(&self) -> String {
        kinds(self.rows.iter().flatten())
    }

    pub fn picks(&self) -> Vec<String> {
        self.group.exams.iter().filter_map(|exam| results::picks(exam)).collect()
    }

    pub fn comparisons(&self) -> Vec<&'a Comparison> {
        self.group.exams.iter().filter_map(|exam| exam.comparison.as_ref()).collect()
    }
}

/// How many have each outcome, worst first.
pub fn outcomes<'a>(cards: impl Iterator<Item = &'a Card<'a>>) -> Vec<(Outcome, usize)> {
    let mut counts = BTreeMap::new();
    cards.for_each(|card| *counts.entry(card.result.outcome).or_default() += 1);
    counts.into_iter().rev().collect()
}

/// The filter's choices that keep any of these.
pub fn kinds<'a>(cards: impl IntoIterator<Item = &'a Card<'a>>) -> String {
    let kinds: BTreeSet<_> = cards.into_iter().map(Card::kinds).collect();
    Vec::from_iter(kinds).join(" ")
}

pub fn shift_tables(comparison: &Comparison) -> Vec<ShiftTable<'_>> {
    let (same, others) = (comparison.ranked().into_iter())
        .partition(|it| matches!(it.finding(), Finding::PassesEitherWay | Finding::FailsEitherWay));
    let tables = [(false, others), (true, same)];
    let tables = tables.map(|(is_folded, shifts)| ShiftTable { is_folded, shifts });
    tables.into_iter().filter(|table| !table.shifts.is_empty()).collect()
}
