//! The table of scenarios by agents that ends a run of several.

use std::collections::{BTreeMap, BTreeSet};

use unicode_width::UnicodeWidthStr;

use super::terminal::tone;
use super::{Line, Tone};
use crate::model::event::ScenarioReport;
use crate::model::record::Outcome;

const WIDEST_OUTCOME: usize = "invalid".len();
/// A longer label pushes only its own row aside.
const WIDEST_LABEL: usize = 70;

#[derive(Default)]
pub struct Matrix {
    agents: BTreeSet<String>,
    /// By subject, place in the exam and id, since scenarios finish in any order.
    rows: BTreeMap<(String, usize, String), BTreeMap<String, Outcome>>,
}

impl Matrix {
    pub fn add(&mut self, scenario: &ScenarioReport) {
        let key = (scenario.subject.clone(), scenario.position, scenario.id.clone());
        self.rows.entry(key).or_default().insert(scenario.agent.clone(), scenario.outcome);
        self.agents.insert(scenario.agent.clone());
    }

    /// Nothing, for one agent.
    pub fn lines(&self) -> Vec<Line> {
        if self.agents.len() < 2 {
            return Vec::new();
        }
        let labels: Vec<_> =
            self.rows.keys().map(|(subject, _, id)| format!("{subject} {id}")).collect();
        let widths = labels.iter().map(|label| label.width());
        let width = widths.filter(|width| *width <= WIDEST_LABEL).max().unwrap_or(WIDEST_LABEL);
        let row = |head: &str, label: &str, cell: &dyn Fn(&String) -> (Tone, String)| {
            let start = Line::headed(Tone::Strong, head).column(Tone::Plain, label, width);
            self.agents.iter().fold(start, |line, agent| {
                let (tone, text) = cell(agent);
                line.column(tone, &text, agent.len().max(WIDEST_OUTCOME))
            })
        };
        let mut lines = vec![row("Agents", "", &|agent| (Tone::Strong, agent.clone()))];
        for (label, outcomes) in labels.iter().zip(self.rows.values()) {
            lines.push(row("", label, &|agent| match outcomes.get(agent) {
                Some(outcome) => (tone(*outcome), outcome.to_string()),
                None => (Tone::Faint, "-".to_owned()),
            }));
        }
        lines
    }
}
