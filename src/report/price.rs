//! What a run will cost, or did, in a few words.

use crate::model::record::Receipt;
use crate::text::count;

/// "6 agent runs, $0.42". The cost is left out where neither the agent nor the judge gave one.
pub fn of_receipt(receipt: &Receipt) -> String {
    let costs = receipt.trials().filter_map(|trial| trial.usage.cost_usd);
    let cost = costs.reduce(|sum, cost| sum + cost).map(|cost| format!(", {}", dollars(cost)));
    count(receipt.trials().count(), "agent run") + &cost.unwrap_or_default()
}

fn dollars(amount: f64) -> String {
    let decimals = if amount > 0.0 && amount < 0.01 { 4 } else { 2 };
    format!("${amount:.decimals$}")
}
