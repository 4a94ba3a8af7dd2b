//! `waive`.

use super::*;
use crate::project::{EXAM_FILE, SKILL};

const WAIVE: &str = "skillexam waive greet --reason 'the API is down'";

#[test]
fn a_waiver_is_shown_to_the_user_and_covers_the_present_content_only() {
    in_git_and_outside(|project| {
        let session = editor(project, "a");
        session.shell(WAIVE).exits(0).says("review --accept");
        assert_has(
            &session.may_stop(),
            "the agent waived the exam of .claude/skills/greet: \"the API is down\"",
        );
        assert_eq!(project.state_of(SKILL), "waived");
        session.start_turn();
        session.shell(EDIT);
        session.is_refused();
        session.shell(WAIVE).exits(0);
        session.write(EXAM_FILE, &project.read(EXAM_FILE).replace("Ada", "Grace"));
        session.is_refused();
    });
}

#[test]
fn it_needs_a_reason_and_something_to_waive() {
    let project = Project::with_skill();
    project.skillexam(&["waive", "greet"]).exits(2);
    for empty in ["", " ", "..."] {
        project.skillexam(&["waive", "greet", "--reason", empty]).exits(2).says("say why");
    }
    project.skillexam(&["waive", "gret", "--reason", "why"]).exits(2).says("did you mean");
    project.skillexam(&["run"]).exits(0);
    project.sh(WAIVE).exits(0).says("nothing to waive");
    assert!(project.files_in("receipts/waivers").is_empty());
}

#[test]
fn ci_takes_a_persons_waiver_at_once() {
    let project = Project::in_git();
    project.sh(WAIVE).exits(0);
    project.skillexam(&["gate", "--all"]).exits(0).says("waived, not passed");
    let waiver = &audit_of(&project)["waivers"][0];
    assert_eq!((&waiver["by"], &waiver["agent_shell"]), (&json!("tester"), &Value::Null));
}

#[test]
fn ci_takes_an_agents_waiver_once_a_person_confirms_it() {
    let project = Project::in_git();
    let session = editor(&project, "a");
    session.shell(WAIVE).exits(0);
    project.skillexam(&["gate"]).exits(0);
    project.skillexam(&["gate", "--all"]).exits(1).says("waived by an agent");
    project.skillexam(&["gate", "--since", "HEAD"]).exits(1);
    session.shell("skillexam review --accept").exits(1).says("only a person");
    project.skillexam(&["review"]).exits(1).says("the API is down");
    project.skillexam(&["review", "--accept"]).exits(0);
    project.skillexam(&["gate", "--all"]).exits(0);
    assert_eq!(audit_of(&project)["waivers"][0]["confirmed"], true);
}

#[test]
fn its_record_holds_no_path_of_this_machine() {
    let project = Project::with_skill();
    let reason = format!("{} is full", project.dir.display());
    project.skillexam(&["waive", "greet", "--reason", &reason]).exits(0);
    let record = fs::read_to_string(&project.records()[0]).unwrap();
    assert!(!record.contains(project.outside.to_str().unwrap()), "{record}");
}
