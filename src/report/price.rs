//! What a run will cost, or did, in a few words.

use super::length_of_time;
use crate::model::event::Estimate;
use crate::model::record::Receipt;
use crate::text::count;

/// Nobody plans for a shorter wait.
const SHORTEST_WAIT: f64 = 10.0;

/// "6 agent runs, $0.42". The cost is left out where neither the agent nor the judge gave one.
pub fn of_receipts(receipts: &[Receipt]) -> String {
    let trials = || receipts.iter().flat_map(Receipt::trials);
    let costs = trials().filter_map(|trial| trial.usage.cost_usd);
    let cost = costs.reduce(|sum, cost| sum + cost).map(|cost| format!(", {}", dollars(cost)));
    count(trials().count(), "agent run") + &cost.unwrap_or_default()
}

/// "6 agent runs and 6 judge requests (about $0.42 and 2 minutes)", without what is not known.
pub fn of_estimate(estimate: Estimate) -> String {
    let mut words = count(estimate.agent_runs, "agent run");
    if estimate.judge_requests > 0 {
        words += &format!(" and {}", count(estimate.judge_requests, "judge request"));
    }
    let wait = estimate.seconds.filter(|seconds| *seconds >= SHORTEST_WAIT).map(roughly);
    let cost = estimate.cost_usd.filter(|cost| *cost > 0.0).map(dollars);
    match Vec::from_iter(cost.into_iter().chain(wait)).as_slice() {
        [] => words,
        guesses => format!("{words} (about {})", guesses.join(" and ")),
    }
}

fn roughly(seconds: f64) -> String {
    let step = if seconds < 55.0 { 10.0 } else { 60.0 };
    match ((seconds / step).round() * step) as i64 {
        // "1 hour" would stand for anything up to two.
        seconds @ 3600..10_800 => count(seconds as usize / 60, "minute"),
        seconds => length_of_time(seconds),
    }
}

pub fn dollars(amount: f64) -> String {
    let decimals = if amount > 0.0 && amount < 0.01 { 4 } else { 2 };
    format!("${amount:.decimals$}")
}
