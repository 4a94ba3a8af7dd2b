//! `coverage --prove`.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::{exam, project, prove, thirty_two, with_state};
use crate::project::{BINARY, EXAM_FILE, PARROT, Project, Run, SETTINGS, SKILL, SKILL_FILE};

const FOUR_LINES: &[&[&str]] = &[&["Rule 3.", "Rule 20."], &["Rule 13."], &["Rule 24."]];

#[test]
fn it_names_exactly_the_tested_lines_in_under_half_the_runs_and_a_second_proof_is_free() {
    let project = project(&thirty_two(), FOUR_LINES);
    let found = prove(&project, &[]).exits(0).json();
    assert_eq!(
        with_state(&found, "caught"),
        ["- Rule 3.", "- Rule 13.", "- Rule 20.", "- Rule 24."]
    );
    assert_eq!(with_state(&found, "missed").len(), 28);
    let third = json!({
        "subject": SKILL, "file": SKILL_FILE, "line": 9, "end_line": 9, "text": "- Rule 3.",
        "state": "caught", "by": [{ "scenario": "s0", "criterion": "says" }], "note": null,
    });
    assert_eq!(found["instructions"][3], third);
    let runs = project.agent_starts();
    assert!(found["agent_runs"] == runs && runs <= 48, "{runs}");

    assert_eq!(prove(&project, &[]).exits(0).json()["instructions"], found["instructions"]);
    assert_eq!(project.agent_starts(), runs);
    assert_eq!(prove(&project, &["--fresh"]).json()["agent_runs"], runs - 3);
}

#[test]
fn a_mutant_is_no_result_and_touches_no_file() {
    let project = project("Say hello.\n\nWave.", &[&["hello"], &["name: greet"]]);
    project.skillexam(&["run"]).exits(0);
    project.commit();
    let listed = project.skillexam(&["report", "--list"]).stdout;
    let told = project.skillexam(&["coverage", "--prove"]).exits(0).says("s1 caught nothing");
    told.says(&format!("missed {SKILL_FILE}:7  Wave.")).says("the model follows it unasked");
    assert_eq!(project.sh("git status --porcelain").stdout, "");
    assert_eq!(project.skillexam(&["report", "--list"]).stdout, listed);
    assert_eq!(project.state_of(SKILL), "passed");
}

#[test]
fn instructions_that_repeat_each_other_are_missed_with_a_note() {
    let body = "## A\n- Wave.\n- Bow.\n## B\n- Say hello.\n- Always say hello.";
    let found = prove(&project(body, &[&["hello"]]), &[]).exits(0).json();
    assert_eq!(with_state(&found, "missed").len(), 4);
    let note = |at: usize| found["instructions"][at]["note"].as_str().unwrap_or_default();
    assert!(note(1).is_empty() && note(2).contains("line 9 to 10") && note(3).contains("repeat"));
    assert_eq!(found["idle_scenarios"], json!([]));
}

#[test]
fn a_failure_that_does_not_come_again_catches_nothing() {
    let project = project("Wave.", &[&["hello"]]);
    project.agent_in_turn(&["echo hello", "echo no", "echo hello"]);
    assert_eq!(with_state(&prove(&project, &[]).exits(0).json(), "missed"), ["Wave."]);
    assert_eq!(project.agent_starts(), 3);
}

#[test]
fn a_scenario_that_may_fail_by_itself_must_fail_more_often() {
    let project = project("Wave.", &[&["hello"]]);
    project.write(EXAM_FILE, format!("trials = 4\npass_rate = 0.75\n{}", exam(&[&["hello"]])));
    let [yes, no] = ["echo hello", "echo no"];
    project.agent_in_turn(&[yes, yes, yes, no, no, no, no, yes]);
    assert_eq!(with_state(&prove(&project, &["-j", "1"]).exits(0).json(), "missed"), ["Wave."]);
}

#[test]
fn what_a_red_scenario_might_test_is_unknown() {
    let project = project("Say hello.\n\nWave.", &[&["hello"], &["goodbye"]]);
    let found = prove(&project, &[]).exits(3).json();
    assert_eq!(with_state(&found, "caught"), ["Say hello."]);
    assert_eq!(found["instructions"][1]["note"], "`s1` does not pass on the real text");
}

#[test]
fn an_outage_is_unknown_and_is_neither_gone_into_nor_kept() {
    let project = project(&thirty_two(), &[&["Rule 3."]]);
    project.agent_in_turn(&[PARROT, "exit 1", PARROT]);
    let found = prove(&project, &[]).exits(3).json();
    assert_eq!((with_state(&found, "unknown").len(), project.agent_starts()), (32, 2));
    assert_eq!(with_state(&prove(&project, &[]).exits(0).json(), "caught"), ["- Rule 3."]);
}

#[test]
fn a_line_without_which_a_trial_is_invalid_leaves_only_itself_unknown() {
    let project = project("- Load.\n- Say hello.\n- Wave.", &[&["hello"]]);
    project.write("skillexam.toml", SETTINGS.replace("[run]", "format = \"jsonl\"\n[run]")).agent(
        r#"grep -q Load "$SKILLEXAM_SUBJECT/SKILL.md" && echo '{"type":"skill","name":"greet"}'
        echo "{\"type\":\"message\",\"text\":\"$(grep -o hello "$SKILLEXAM_SUBJECT/SKILL.md").\"}""#,
    );
    let found = prove(&project, &[]).exits(3).json();
    let states = ["unknown", "caught", "missed"].map(|state| with_state(&found, state));
    assert_eq!(states, [["- Load."], ["- Say hello."], ["- Wave."]]);
}

fn with_a_priced_agent(model: &str, project: &Project) {
    project.write(
        "skillexam.toml",
        SETTINGS
            .replace("[run]", &format!("format = \"jsonl\"\nmodel = \"{model}\"\n[run]\njobs = 1")),
    );
    project.agent_in_turn(&[r#"echo '{"type":"skill","name":"greet"}'; echo '{"type":"usage","cost_usd":0.25}'
        echo "{\"type\":\"message\",\"text\":\"$(grep 'Rule 3\.' "$SKILLEXAM_SUBJECT/SKILL.md").\"}""#]);
}

#[test]
fn the_price_comes_first_and_the_limit_holds() {
    let project = project(&thirty_two(), &[&["Rule 3."]]);
    with_a_priced_agent("one", &project);
    project.skillexam(&["run"]).exits(0);
    let dry = prove(&project, &["--dry-run"]).exits(0).says("1 agent run (about $0.25) if nothing");
    assert_eq!(dry.json()["estimate_for_a_catch"]["cost_usd"], 2.25);
    assert_eq!(project.agent_starts(), 1);

    let stopped = prove(&project, &["--max-cost", "1"]).exits(3).says("--max-cost is $1").json();
    assert_eq!((&stopped["agent_runs"], with_state(&stopped, "caught").len()), (&json!(4), 0));
    let rest = prove(&project, &[]).exits(0).json();
    assert_eq!(with_state(&rest, "caught"), ["- Rule 3."]);
    assert_eq!(
        prove(&project, &["--fresh"]).json()["agent_runs"],
        rest["agent_runs"].as_u64().unwrap() + 4
    );
}

#[test]
fn another_model_than_the_receipts_proves_nothing() {
    let project = project(&thirty_two(), &[&["Rule 3."]]);
    with_a_priced_agent("one", &project);
    project.skillexam(&["run"]).exits(0);
    with_a_priced_agent("two", &project);
    let found = prove(&project, &[]).exits(3).says("the real text has no result with two").json();
    assert_eq!(with_state(&found, "unknown").len(), 32);
}

#[test]
fn an_interrupted_proof_resumes() {
    let project = project("Say hello.\n\nWave.", &[&["hello"]]);
    project.agent_in_turn(&[PARROT, PARROT, "sleep 60", PARROT]);
    let mut command = project.command(BINARY);
    let child =
        command.args(["coverage", "--prove", "-j1"]).stdout(Stdio::piped()).spawn().unwrap();
    crate::verdicts::rig::wait_until(|| project.agent_starts() == 3);
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    Run::from(child.wait_with_output().unwrap()).exits(130).says("it was interrupted");
    let found = prove(&project, &[]).exits(0).json();
    assert_eq!(
        (with_state(&found, "caught"), &found["agent_runs"]),
        (vec!["Say hello.".into()], &json!(3))
    );
}

#[test]
fn reference_files_and_imports_count_and_a_readme_does_not() {
    let project = project("See ref.md.", &[&["hello"]]);
    project
        .write(&format!("{SKILL}/ref.md"), "Say hello.\n")
        .write(&format!("{SKILL}/README.md"), "About.\n");
    let found = prove(project.agent(r#"cat "$SKILLEXAM_SUBJECT"/*.md"#), &[]).exits(0).json();
    assert_eq!(
        [with_state(&found, "caught"), with_state(&found, "missed")],
        [["Say hello."], ["See ref.md."]]
    );

    project.write("CLAUDE.md", "@AGENTS.md\n").write("AGENTS.md", "Say hello.\n\nWave.\n");
    project.write("exams/rules.toml", format!("subject = \"CLAUDE.md\"\n{}", exam(&[&["hello"]])));
    let found = prove(project.agent("cat ./*.md"), &["CLAUDE.md"]).exits(0).json();
    let caught =
        found["instructions"].as_array().unwrap().iter().find(|it| it["state"] == "caught");
    assert_eq!(caught.unwrap()["file"], "AGENTS.md");
}

#[test]
fn lines_are_those_of_the_file_with_a_bom_crlf_a_marker_and_chinese() {
    let project = project("# 问候\n\n先说\n你好。\n\n- 挥手。", &[&["你好"]]);
    project.skillexam(&["mark", SKILL]).exits(0);
    project
        .write(SKILL_FILE, format!("\u{feff}{}", project.read(SKILL_FILE).replace('\n', "\r\n")));
    let found = prove(&project, &[]).exits(0).json();
    let facts = |at: usize| {
        ["line", "end_line", "text", "state"].map(|key| found["instructions"][at][key].clone())
    };
    assert_eq!(
        json!([facts(0), facts(1)]),
        json!([[8, 9, "先说\n你好。", "caught"], [11, 11, "- 挥手。", "missed"]])
    );
}

#[test]
fn scenarios_that_the_body_cannot_change_are_not_played() {
    let project = project("Say hello.", &[&["hello"]]);
    let other =
        |id: &str, keys: &str| format!("[[scenario]]\nid = \"{id}\"\nprompt = \"Hi.\"\n{keys}\n");
    project.append(EXAM_FILE, &other("picks", "invoke = \"auto\""));
    project.append(EXAM_FILE, &other("later", "skip = \"down\"\ncriteria = [\"It waves.\"]"));
    assert_eq!(prove(&project, &[]).exits(0).json()["agent_runs"], 3);
}

#[test]
fn a_skill_of_5000_lines_has_a_price() {
    let body: String = (0..5000).map(|at| format!("- Rule {at}.\n")).collect();
    let project = project(&body, &[&["Rule 3."]]);
    let price = prove(&project, &["--dry-run"]).exits(0).json();
    assert_eq!(
        (&price["instructions"], &price["estimate"]["agent_runs"]),
        (&json!(5000), &json!(2))
    );
    assert_eq!(project.agent_starts(), 0);
}

#[test]
fn an_agent_that_now_fails_at_everything_catches_nothing() {
    for body in [thirty_two() + "\nSay hello.", "Wave.\n\nSay hello.".to_owned()] {
        let project = project(&body, &[&["hello"]]);
        project.skillexam(&["run"]).exits(0);
        project.agent_in_turn(&["echo I could not reach the server"]);
        let found =
            prove(&project, &["-j1"]).exits(3).says("no longer passes on the real text").json();
        assert!(with_state(&found, "caught").is_empty() && project.agent_starts() < 16);
        let found = prove(project.agent(PARROT), &[]).exits(0).json();
        assert_eq!(with_state(&found, "caught"), ["Say hello."]);
    }
}

#[test]
fn a_proof_that_is_cut_short_does_not_call_its_scenario_idle() {
    let project = project("- Say hello.\n- Always say hello.", &[&["hello"]]);
    project.agent_in_turn(&[PARROT, PARROT, PARROT, PARROT, "exit 1"]);
    assert_eq!(prove(&project, &[]).exits(3).json()["idle_scenarios"], json!([]));
}
