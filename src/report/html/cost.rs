//! What trials took.

use crate::model::event::TrialReport;
use crate::model::transcript::Usage;
use crate::report::json::{ExamSummary, RunSummary};
use crate::report::price;
use crate::text::count;

#[derive(Default)]
pub struct Cost {
    pub trials: usize,
    /// Those of them that an earlier run played, and paid for.
    pub kept: usize,
    pub seconds: f64,
    pub usage: Usage,
}

pub struct CostRow<'a> {
    pub subject: &'a str,
    /// Set for the other arm.
    pub arm: Option<String>,
    pub agent: &'a str,
    pub cost: Cost,
}

impl Cost {
    pub fn of<'a>(trials: impl IntoIterator<Item = &'a TrialReport>) -> Self {
        let mut cost = Self::default();
        for TrialReport { seconds, usage, kept, .. } in trials {
            cost.trials += 1;
            cost.kept += usize::from(*kept);
            cost.seconds += seconds;
            cost.usage += *usage;
        }
        cost
    }

    /// "4 trials, 2.1 s, 900 tokens, $0.12".
    pub fn in_words(&self) -> String {
        let kept = match self.kept {
            0 => String::new(),
            all if all == self.trials => " kept from an earlier run".to_owned(),
            some => format!(" ({some} kept from an earlier run)"),
        };
        format!("{}{kept}, {}", count(self.trials, "trial"), spent(&self.seconds, &self.usage))
    }
}

/// The trials that an earlier run paid for have rows of their own, so that the others add up.
pub fn rows(run: &RunSummary) -> Vec<CostRow<'_>> {
    let mut rows = Vec::new();
    for ExamSummary { exam, scenarios, comparison } in &run.exams {
        let row = |arm, cost| CostRow { subject: &exam.subject, arm, agent: &exam.agent, cost };
        rows.push(row(None, Cost::of(scenarios.iter().flat_map(|scenario| &scenario.trials))));
        let Some(comparison) = comparison else { continue };
        let [title, _] = comparison.titles();
        let trials = comparison.baseline_trials.values().flatten();
        let (kept, played): (Vec<_>, Vec<_>) = trials.partition(|trial| trial.kept);
        rows.push(row(Some(title.clone()), Cost::of(played)));
        rows.push(row(Some(format!("{title}, paid for by an earlier run")), Cost::of(kept)));
    }
    rows.retain(|row| row.cost.trials > 0);
    rows
}

/// "2.1 s, 900 tokens, $0.12", as far as that is known.
pub fn spent(seconds: &f64, usage: &Usage) -> String {
    let tokens = usage.input_tokens.saturating_add(usage.output_tokens);
    let tokens = (tokens > 0).then(|| format!(", {} tokens", grouped(&tokens)));
    let cost = usage.cost_usd.map(|_| format!(", {}", dollars(usage)));
    format!("{seconds:.1} s{}{}", tokens.unwrap_or_default(), cost.unwrap_or_default())
}

pub fn dollars(usage: &Usage) -> String {
    usage.cost_usd.map_or("not reported".to_owned(), price::dollars)
}

/// "1,234,567".
pub fn grouped(number: &u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(&thousands), number % 1000),
    }
}
