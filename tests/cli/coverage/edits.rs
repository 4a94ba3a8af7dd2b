//! `coverage --since`.

use super::{project, prove, thirty_two, with_state};
use crate::project::{Project, SKILL, SKILL_FILE};

const SINCE: &[&str] = &["--since", "HEAD"];

fn edit(project: &Project, old: &str, new: &str) {
    project.write(SKILL_FILE, project.read(SKILL_FILE).replace(old, new));
}

#[test]
fn a_one_line_edit_takes_two_runs_a_scenario_and_one_to_confirm() {
    let project = project(&thirty_two(), &[&["twice"], &["twice"], &["twice"]]);
    edit(&project, "Rule 7.", "Rule 7, twice.");
    let found = prove(&project, SINCE).exits(0).json();
    assert_eq!(found["instructions"].as_array().unwrap().len(), 1);
    assert_eq!(found["instructions"][0]["by"].as_array().unwrap().len(), 3);
    assert_eq!(project.agent_starts(), 7);
}

#[test]
fn the_old_words_are_put_back_so_an_edit_that_nothing_needs_is_missed() {
    let project = project("- Say hello.\n- Wave.", &[&["hello"]]);
    edit(&project, "Say hello.", "Say hello warmly.");
    assert_eq!(
        with_state(&prove(&project, SINCE).exits(1).json(), "missed"),
        ["- Say hello warmly."]
    );
}

#[test]
fn an_edit_that_writes_no_instruction_runs_nothing() {
    let project = project("# A\n1. Say hello.\n2. Wave.\n3. Bow.", &[&["hello"]]);
    edit(&project, "# A\n1. Say hello.\n2. Wave.\n3. Bow.", "# B\n1. Wave.\n2. Say\n   hello.");
    edit(&project, "Greets people.", "Greets everyone.");
    project
        .skillexam(&["coverage", "--since", "HEAD"])
        .exits(0)
        .says("No instruction with an exam was edited");
    assert_eq!(prove(&project, SINCE).exits(0).json()["agent_runs"], 0);
}

#[test]
fn a_renamed_skill_keeps_its_past_and_a_new_one_is_all_edits() {
    let project = project("Say hello.\n\nWave.", &[&["hello"]]);
    project
        .sh(&format!("git mv {SKILL} {SKILL}2 && printf '\\nBow.\\n' >> {SKILL}2/SKILL.md"))
        .exits(0);
    assert_eq!(with_state(&prove(&project, SINCE).exits(1).json(), "missed"), ["Bow."]);
    project.commit().skill("fresh", "Say hello.");
    assert_eq!(with_state(&prove(&project, SINCE).exits(0).json(), "caught"), ["Say hello."]);
}

#[test]
fn a_move_to_another_file_is_no_edit_and_a_file_that_cannot_be_read_is_an_error() {
    let project = project("Say hello.\n\nWave.", &[&["hello"]]);
    edit(&project, "Wave.", "");
    project.write(&format!("{SKILL}/ref.md"), "Wave.\r");
    prove(&project, SINCE).exits(0);
    project.write(&format!("{SKILL}/ref.md"), b"Caf\xe9.\n");
    prove(&project, SINCE).exits(2).says("ref.md is not UTF-8");
}
