//! Trials, confirmation, pass rates, and what a green with no edit means.

use super::rig::{HELLO, scenario};
use crate::project::{EXAM, EXAM_FILE, Project, SKILL, SKILL_FILE};

const PASS: &str = "echo hello";
const FAIL: &str = "echo goodbye";

fn playing(lines: &[&str], exam_head: &str) -> Project {
    let project = Project::with_skill();
    project.agent_in_turn(lines).append("skillexam.toml", "jobs = 1\n");
    project.write(EXAM_FILE, format!("{exam_head}\n{EXAM}"));
    project
}

#[test]
fn a_failure_is_confirmed_by_trials_that_do_not_count() {
    let project = playing(&[FAIL], "");
    let found =
        project.skillexam(&["run", "--json"]).exits(1).says("confirmed by 2 more").first_scenario();
    assert!(found["outcome"] == "fail" && found["counted"] == 1);
    assert_eq!(project.agent_starts(), 3);
}

#[test]
fn a_pass_while_confirming_is_flaky_whatever_the_pass_rate() {
    let project = playing(&[FAIL, PASS], "pass_rate = 0.5");
    project.skillexam(&["run"]).exits(1).says("FLAKY").says("then passed when run again");
    assert_eq!(project.agent_starts(), 2);
}

#[test]
fn the_pass_rate_decides_and_the_interval_is_shown() {
    let shown = "2/3 passed, 95% interval 21% to 94%";
    for (rate, code) in [("0.67", 0), ("0.7", 1)] {
        let project = playing(&[PASS, PASS, FAIL], &format!("trials = 3\npass_rate = {rate}"));
        project.skillexam(&["run"]).exits(code).says(shown);
    }
}

#[test]
fn green_after_red_is_a_fix_only_with_an_edit() {
    let project = playing(&[FAIL, FAIL, FAIL, PASS], "");
    project.skillexam(&["run"]).exits(1);
    project.skillexam(&["run"]).exits(1).says("FLAKY").says("nothing was fixed");
    assert_eq!(project.state_of(SKILL), "flaky");
    project.append(SKILL_FILE, "Always say hello.\n").skillexam(&["run"]).exits(0);
    let history = project.skillexam(&["status", "greet"]);
    history.says("first run").says("no edit since it was red").says("after an edit");
}

#[test]
fn all_red_then_all_green_stays_flaky_until_a_person_sets_it_aside() {
    let project = playing(&[FAIL, FAIL, PASS], "");
    let exam = format!("pass_rate = 0.5\n{}{}", scenario("a", HELLO), scenario("b", HELLO));
    project.append("skillexam.toml", "confirm = 0\n").write(EXAM_FILE, exam);
    project.skillexam(&["run"]).exits(1);
    for _ in 0..2 {
        project.skillexam(&["run"]).exits(1).says("2 flaky").says("probably the environment");
    }
    project
        .skillexam(&["review", "--set-aside", "greet", "--reason", "the proxy was down"])
        .exits(0);
    assert_eq!(project.state_of(SKILL), "passed");
}

#[test]
fn an_invalid_trial_is_made_up_for_and_the_others_are_kept() {
    let project = playing(&[PASS, "exit 1", PASS], "trials = 3");
    project.skillexam(&["run", "--json"]).ends_invalid("agent-error");
    assert_ne!(project.state_of(SKILL), "passed");
    project.skillexam(&["run", "--pending"]).exits(0).says("3/3 passed");
    assert_eq!(project.agent_starts(), 4);
}

#[test]
fn an_outage_is_not_reported_as_an_earlier_result() {
    for first in [PASS, FAIL] {
        let project = playing(&[first, "exit 1"], "");
        project.skillexam(&["run"]);
        project.skillexam(&["run", "--json"]).ends_invalid("agent-error");
    }
}
