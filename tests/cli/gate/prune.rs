//! `prune`.

use super::*;
use crate::project::{EXAM_FILE, SKILL};

#[test]
fn it_removes_only_passes_for_content_that_is_gone_and_that_is_no_loosening() {
    let project = Project::in_git();
    project.sh(&format!("skillexam run; {SPOIL}; skillexam run")).exits(1);
    project.skill("greet", "Say hello twice.").skillexam(&["run"]).exits(0);
    project.commit().skillexam(&["prune", "--dry-run"]).exits(0).says("Would remove 1 receipt");
    assert_eq!(project.records().len(), 3);

    let session = project.session("a");
    session.shell("skillexam prune").exits(0).says("Removed 1 receipt");
    stops_in_silence(&session);
    assert_eq!(
        (project.files_in("receipts/passed").len(), project.files_in("receipts/failed").len()),
        (1, 1)
    );
    assert_eq!(project.state_of(SKILL), "passed");
    project.skillexam(&["gate", "--since", "HEAD"]).exits(0);
}

#[test]
fn it_keeps_the_pass_that_closed_a_debt() {
    let project = Project::with_skill();
    project
        .sh(&format!("skillexam waive greet --reason why; skillexam run; {EDIT}; skillexam prune"))
        .exits(0);
    project.skillexam(&["audit"]).exits(0);
}

#[test]
fn it_keeps_the_receipts_of_a_broken_exam_and_not_those_of_a_deleted_skill() {
    let project = Project::with_skill();
    project.skillexam(&["run"]).exits(0);
    project.append(EXAM_FILE, "broken").skillexam(&["prune"]).says("Removed 0");
    project.sh(&format!("rm -r {SKILL}; skillexam prune")).says("Removed 1");
}

#[test]
fn it_keeps_the_receipts_of_eval_files_that_do_not_gate() {
    let project = Project::with_skill();
    let case = r#"{"prompt": "Hi.", "assertions": [{"type": "contains", "value": "hello"}]}"#;
    project.write(&format!("{SKILL}/evals/evals.json"), case);
    project.skillexam(&["run", "--scenario", "hi"]).exits(0);
    project.skillexam(&["prune"]).says("Removed 0");
    project.sh(&format!("rm {EXAM_FILE}; skillexam prune")).says("Removed 0");
    project.sh(&format!("{EDIT}; skillexam prune")).says("Removed 1");
}

#[test]
fn it_keeps_the_receipts_for_what_is_committed_or_staged() {
    let project = Project::in_git();
    project.sh(&format!("skillexam run; {EDIT}; skillexam run; git add {SKILL}; {EDIT}")).exits(0);
    project.skillexam(&["prune"]).says("Removed 0");
    project.sh(&format!("rm -r {SKILL}; skillexam prune")).says("Removed 0");
    project.commit().skillexam(&["prune"]).says("Removed 2");
}

#[test]
fn it_keeps_the_receipts_of_a_skill_that_it_cannot_see() {
    for hide in [
        "echo 'exclude = [\".claude\"]' > skillexam.toml".to_owned(),
        format!("rm -r {SKILL}; ln -s nowhere {SKILL}"),
        format!(
            "rm -r {SKILL}; printf '[submodule \"s\"]\\n\\tpath = .claude/skills\\n' > .gitmodules"
        ),
        format!("rm {SKILL}/exam/notes.md"),
    ] {
        let project = Project::with_skill();
        project.append(EXAM_FILE, "attach = { \"notes.md\" = \"exam/notes.md\" }\n");
        project.write(&format!("{SKILL}/exam/notes.md"), "").skillexam(&["run"]).exits(0);
        project.sh(&format!("{hide}; skillexam prune")).exits(0).says("Removed 0");
    }
}

#[test]
fn it_keeps_the_pass_that_closed_a_deferral() {
    let project = Project::with_skill();
    let session = editor(&project, "a");
    session.shell("skillexam later --reason 'a question'").exits(0);
    session.may_stop();
    project.skillexam(&["audit"]).exits(1);
    project.sh(&format!("skillexam run; {EDIT}; skillexam prune; skillexam audit")).exits(0);
}
