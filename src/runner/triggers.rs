//! Warns of trigger scenarios that cannot test what their author meant.

use std::collections::{BTreeMap, BTreeSet};

use super::RunPlan;
use crate::agent::Agent;

pub fn warnings(plan: &RunPlan, agents: &BTreeMap<String, Box<dyn Agent>>) -> Vec<String> {
    let blind = plan.exams.iter().filter(|exam| {
        agents.get(&exam.agent).is_some_and(|agent| !agent.shows_descriptions())
            && exam.to_play().any(|(case, _)| case.scenario.invoke.is_trigger())
    });
    let names: BTreeSet<_> = blind.map(|exam| &exam.agent).collect();
    let warning = |name| {
        format!(
            "{name} shows its model a skill's name but not its description, so `auto` and `never` \
             scenarios test the name alone. Run them with another agent to test the description."
        )
    };
    names.into_iter().map(warning).collect()
}
