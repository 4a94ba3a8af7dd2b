//! What a run spends, and the ways to spend less.

use serde_json::json;

use super::rig::{HELLO, message, scenario};
use crate::project::{EXAM_FILE, Project, SKILL};

fn three_scenarios() -> Project {
    let project = Project::with_skill();
    project.append("skillexam.toml", "jobs = 1\nconfirm = 0\n");
    project.write(EXAM_FILE, ["a", "b", "c"].map(|id| scenario(id, HELLO)).concat());
    project
}

fn at_a_dollar_a_trial() -> Project {
    let project = three_scenarios();
    let usage =
        json!({ "type": "usage", "input_tokens": 90, "output_tokens": 10, "cost_usd": 1.0 });
    project.agent_printing(&[message("hello"), usage]);
    project
}

#[test]
fn a_run_that_max_cost_stops_is_not_green_and_resumes() {
    let project = at_a_dollar_a_trial();
    let run = project
        .skillexam(&["run", "--max-cost", "1.5", "--json"])
        .exits(3)
        .says("$2.0000 was spent");
    assert_eq!(run.first_scenario()["trials"][0]["usage"]["input_tokens"], 90);
    project
        .skillexam(&["run", "--pending"])
        .exits(0)
        .says("Starting 1 trial")
        .says("(1 agent run, 100 tokens, $1.0000)");
    assert_eq!(project.state_of(SKILL), "passed");
}

#[test]
fn max_cost_that_stops_only_the_other_arm_is_not_green_either() {
    let run = ["run", "--scenario", "a", "--against", "none", "--max-cost", "1"];
    at_a_dollar_a_trial().skillexam(&run).exits(3).says("Stopped");
}

#[test]
fn max_cost_that_stops_nothing_changes_nothing() {
    at_a_dollar_a_trial().skillexam(&["run", "--max-cost", "3"]).exits(0).never_says("Stopped");
    three_scenarios().skillexam(&["run", "--max-cost", "1"]).exits(0).says("reports no cost");
}

#[test]
fn a_dry_run_starts_nothing_and_fail_fast_stops_at_the_first_red() {
    let project = three_scenarios();
    project.agent_in_turn(&["echo goodbye"]);
    project.skillexam(&["run", "--dry-run"]).exits(0).says("3 agent runs");
    assert_eq!(project.agent_starts(), 0);
    project.skillexam(&["run", "--fail-fast"]).exits(1).says("1 failed, 2 invalid");
    assert_eq!(project.agent_starts(), 1);
}
