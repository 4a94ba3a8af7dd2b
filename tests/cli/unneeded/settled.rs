//! A scenario stops once it is red for certain, and what failed last time goes first.

use super::*;
use crate::project::{SKILL, SKILL_FILE};

#[test]
fn a_scenario_of_8_trials_that_always_fails_takes_3() {
    let project = counting(&format!("trials = 8\n{}", needs("absent")));
    let found = project.costs(3, "run --json").exits(1).first_scenario();
    assert!(found["outcome"] == "fail" && found["counted"] == 1, "{found}");
    assert_eq!(project.state_of(SKILL), "failed");
    project.costs(0, "run --pending").exits(1);
}

#[test]
fn it_goes_on_while_the_pass_rate_is_in_reach() {
    let project = counting(&format!("trials = 8\npass_rate = 0.75\n{}", needs("absent")));
    project.costs(3 + 2, "run").exits(1);
    let project = counting(&format!("trials = 8\npass_rate = 0.25\n{}", needs("hello")));
    project.costs(8, "run").exits(0);
}

#[test]
fn trials_that_had_started_stand_in_for_those_that_confirm() {
    let project = counting(&format!("trials = 8\n{}", needs("absent")));
    project.costs(4, "run --jobs 4").exits(1);
}

#[test]
fn a_failure_after_a_pass_is_flaky_at_once() {
    let project = Project::with_skill();
    project.agent_in_turn(&["echo hello", "echo bye"]).append("skillexam.toml", "jobs = 1\n");
    project.write(EXAM_FILE, format!("trials = 8\n{}", needs("a")));
    project.skillexam(&["run"]).exits(1).says("FLAKY");
    assert_eq!(project.agent_starts(), 2);
}

#[test]
fn a_later_run_plays_on_while_its_own_trials_could_reach_the_pass_rate() {
    let project = Project::with_skill();
    project.agent_in_turn(&["echo hello", "echo bye", "echo bye", "echo bye", "echo hello"]);
    project.append("skillexam.toml", "jobs = 1\n");
    project.write(EXAM_FILE, format!("trials = 3\npass_rate = 0.5\n{}", needs("a")));
    project.skillexam(&["run"]).exits(1);
    project.skillexam(&["run"]).exits(0).says("3/6 passed");
}

#[test]
fn what_failed_last_time_runs_first_whatever_was_edited() {
    let project = counting(&(needs("hello") + &needs("warm")));
    project.costs(1 + 3, "run").exits(1);
    for (edit, first) in [("Be warm.\n", "use warm"), ("Smile.\n", "use hello")] {
        project.append(SKILL_FILE, edit).skillexam(&["run", "--pending"]).exits(0);
        assert_eq!(project.prompts()[0], first);
    }
}
