//! Which instructions an exam tests. The agents and the judges here are scripted.

mod edits;
mod proof;
mod reading;
mod reports;

use serde_json::Value;

use crate::project::{EXAM_FILE, PARROT, Project, Run};

/// One scenario for each list of words. The parrot passes it while the skill has them all.
fn exam(scenarios: &[&[&str]]) -> String {
    let scenario = |(at, words): (usize, &&[&str])| {
        let criterion = format!("{{ id = \"says\", reply = {{ contains = {words:?} }} }}");
        crate::verdicts::rig::scenario(&format!("s{at}"), &criterion)
    };
    scenarios.iter().enumerate().map(scenario).collect()
}

/// Committed, with an agent whose starts are counted. The body starts on line 5.
fn project(body: &str, scenarios: &[&[&str]]) -> Project {
    let project = Project::in_git();
    project
        .skill("greet", body)
        .write(EXAM_FILE, exam(scenarios))
        .agent_in_turn(&[PARROT])
        .commit();
    project
}

/// Four sections of eight.
fn thirty_two() -> String {
    let rule = |at: usize| format!("- Rule {at}.\n");
    let section =
        |at: usize| format!("## Part {at}\n{}", String::from_iter((at * 8..at * 8 + 8).map(rule)));
    (0..4).map(section).collect()
}

fn prove(project: &Project, flags: &[&str]) -> Run {
    project.skillexam(&[&["coverage", "--prove", "--json"], flags].concat())
}

/// The text of each instruction in this state.
fn with_state(coverage: &Value, state: &str) -> Vec<String> {
    let instructions = coverage["instructions"].as_array().unwrap().iter();
    let found = instructions.filter(|it| it["state"] == state);
    found.map(|it| it["text"].as_str().unwrap().to_owned()).collect()
}
