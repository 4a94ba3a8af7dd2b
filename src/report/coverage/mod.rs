//! Coverage, as a person reads it: on a terminal, in a pull request and as a page.

pub mod html;
pub mod markdown;
pub mod terminal;

use std::collections::BTreeMap;

use super::advice::Commands;
use crate::model::coverage::{Coverage, InstructionReport, Listing, Method, State};
use crate::text::{self, count};

/// "3 of 32 instructions caught, 27 missed, 2 unknown".
fn headline<'a>(coverage: &Coverage, of: impl Iterator<Item = &'a InstructionReport>) -> String {
    let mut counts = BTreeMap::<State, usize>::new();
    of.for_each(|it| *counts.entry(it.state).or_default() += 1);
    let noun = if coverage.since.is_some() { "edited instruction" } else { "instruction" };
    let all = count(counts.values().sum(), noun);
    let tested = tested(coverage);
    let first = format!("{} of {all} {tested}", counts.remove(&tested).unwrap_or_default());
    counts.iter().fold(first, |words, (state, number)| format!("{words}, {number} {state}"))
}

fn tested(coverage: &Coverage) -> State {
    if coverage.method == Method::Reading { State::Claimed } else { State::Caught }
}

/// What the states rest on, and what they do not show.
fn caveat(coverage: &Coverage) -> String {
    match (coverage.method, coverage.since.is_some()) {
        (Method::Reading, _) => format!(
            "This is the opinion of the judge, {}. No agent was run.",
            text::brief(&coverage.by, 200)
        ),
        (Method::Mutation, false) => "\"Missed\" means that the exam passes without it. Either \
            nothing tests that instruction, or the model follows it unasked."
            .to_owned(),
        (Method::Mutation, true) => "\"Missed\" means that the exam passes with the old text too. \
            Either nothing tests that edit, or the model does as it says unasked."
            .to_owned(),
    }
}

/// Of a scenario that tests none of the instructions.
fn idleness(coverage: &Coverage) -> &'static str {
    if coverage.method == Method::Reading { "claims no instruction" } else { "caught nothing" }
}

fn idle_in<'a>(coverage: &'a Coverage, listing: &'a Listing) -> Vec<&'a str> {
    let own = coverage.idle_scenarios.iter().filter(|it| it.subject == listing.subject);
    own.map(|it| it.scenario.as_str()).collect()
}

fn add_a_scenario(commands: &Commands, listing: &Listing) -> String {
    commands.on("new", &[&listing.subject]) + " --from last --wrong \"...\""
}
