//! Runs that say nothing about the subject are named, each with its fix.

use super::rig::{HELLO, judge_saying, judged_by, model_playing, played_by, scenario, shell};
use crate::project::{EXAM_FILE, Project, SETTINGS};

#[test]
fn an_exam_with_no_scenario_or_no_criterion_is_not_wired_up() {
    for exam in [String::new(), scenario("greets", "")] {
        let project = Project::with_skill();
        project
            .write(EXAM_FILE, exam)
            .skillexam(&["run"])
            .exits(3)
            .says("nothing-ran")
            .says("not wired up");
        assert_eq!(project.receipt_count(), 0);
    }
}

#[test]
fn a_subject_that_never_came_into_play_means_a_stale_exam() {
    let project = Project::with_skill();
    project.write("skillexam.toml", SETTINGS.replace("[run]", "format = \"jsonl\"\n[run]"));
    project.agent(r#"echo '{"type":"message","text":"hello"}'"#);
    let run = project.skillexam(&["run", "--json"]).ends_invalid("subject-not-loaded");
    run.says("Fix the prompt, and leave the criteria alone");
}

#[test]
fn an_agent_that_read_its_exam_is_void() {
    let project = Project::with_skill();
    project.agent(&format!("cat '{}'", project.path(EXAM_FILE).display()));
    project.skillexam(&["run", "--json"]).ends_invalid("saw-exam");
}

#[test]
fn the_workspace_holds_no_exam() {
    let project = Project::with_skill();
    project.write(
        EXAM_FILE,
        scenario("greets", r#"{ reply = { contains = "SKILL.md", lacks = "exam" } }"#),
    );
    project.agent("find . -type f").skillexam(&["run"]).exits(0);
}

#[test]
fn a_judge_that_cannot_tell_is_unclear() {
    let judge = judge_saying("unclear");
    judged_by("openai", &judge).skillexam(&["run", "--json"]).ends_invalid("unclear");
}

#[test]
fn a_setup_or_check_that_cannot_run_is_no_failure() {
    let project = Project::with_skill();
    project.write(EXAM_FILE, scenario("greets", HELLO) + "setup = [\"false\"]\n");
    project.skillexam(&["run", "--json"]).ends_invalid("setup-error");
    project.write(EXAM_FILE, scenario("greets", r#"{ command = ["no-such-checker"] }"#));
    project.skillexam(&["run", "--json"]).ends_invalid("check-error");
}

#[test]
fn a_check_on_calls_cannot_pass_for_an_agent_that_shows_none() {
    let project = Project::with_skill();
    project.write(EXAM_FILE, scenario("greets", r#"{ not_called = { role = "shell" } }"#));
    project.skillexam(&["run", "--json"]).ends_invalid("nothing-ran");
    project.skillexam(&["run"]).says("(0 agent runs)");
}

#[test]
fn running_out_of_turns_is_a_failure() {
    let model = model_playing(vec![shell("true")]);
    let project = played_by("openai", &model);
    project
        .append("skillexam.toml", "max_turns = 2\n")
        .skillexam(&["run"])
        .exits(1)
        .says("all of its 2 turns");
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "macOS always has its sandbox")]
fn a_missing_sandbox_warns_or_refuses_and_the_receipt_claims_none() {
    let project = Project::with_skill();
    project.write("skillexam.toml", SETTINGS.replace("off", "required"));
    project.skillexam(&["run"]).exits(3).says("require a sandbox");
    project.write("skillexam.toml", SETTINGS.replace("off", "auto"));
    let run = project.skillexam(&["run", "--json"]).exits(0).says("runs with no sandbox").json();
    let receipt = project.read(run["exams"][0]["receipt"].as_str().unwrap());
    assert!(receipt.contains(r#""sandbox":{"by":null,"network_blocked":false}"#));
}
