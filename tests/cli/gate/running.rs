//! A close-out while the exam is still running.

use std::process::{Child, Stdio};
use std::thread;
use std::time::Duration;

use super::*;
use crate::project::{BINARY, PARROT, SKILL};

/// A run whose agent has started, and waits for [`let_finish`] or for the project to go.
fn start_run(project: &Project) -> Child {
    let outside = project.outside.display();
    project.agent(&format!(
        "touch '{outside}/held'; while test -e '{outside}/held'; do sleep 0.05; done; {PARROT}"
    ));
    let mut run = project
        .command(BINARY)
        .arg("run")
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !project.outside.join("held").exists() {
        assert_eq!(run.try_wait().unwrap(), None);
        thread::sleep(Duration::from_millis(10));
    }
    run
}

fn let_finish(project: &Project, mut run: Child) {
    fs::remove_file(project.outside.join("held")).unwrap();
    run.wait().unwrap();
}

#[test]
fn the_hook_waits_for_the_result() {
    let project = Project::with_skill();
    let session = editor(&project, "a");
    let (mut run, held) = (start_run(&project), project.outside.join("held"));
    let releaser = thread::spawn(move || {
        thread::sleep(Duration::from_millis(500));
        fs::remove_file(held).unwrap();
    });
    stops_with_a_pass(&session);
    releaser.join().unwrap();
    assert!(run.wait().unwrap().success());
    assert_eq!(audit_of(&project)["blocked"], 0);
}

#[test]
fn refusals_count_once_the_total_wait_is_used_up() {
    let project = Project::with_skill();
    set_gate(&project, "wait = \"1s\"");
    let session = editor(&project, "a");
    let run = start_run(&project);
    assert_has(&session.is_refused(), "still running");
    session.is_refused();
    assert_has(&session.may_stop(), "auto-released");
    let_finish(&project, run);
}

#[test]
fn a_run_in_the_hosts_background_lets_the_stop_pass_and_keeps_the_list() {
    let project = Project::with_skill();
    let session = editor(&project, "a");
    let mut run = start_run(&project);
    let task = json!({ "type": "shell", "status": "running", "command": "skillexam run" });
    let reply = stop_beside(&session, task);
    assert!(reply["decision"].is_null());
    assert_has(reply["systemMessage"].as_str().unwrap(), "stays pending");
    run.kill().unwrap();
    let_finish(&project, run);
    session.start_turn();
    session.is_refused();
}

#[test]
fn a_killed_run_is_not_waited_for() {
    let project = Project::with_skill();
    let session = editor(&project, "a");
    let mut run = start_run(&project);
    run.kill().unwrap();
    let_finish(&project, run);
    assert!(!session.is_refused().contains("still running"));
    project.agent(PARROT);
    must_examine(&session, SKILL);
}

#[test]
fn a_running_exam_does_not_excuse_another_subject() {
    let project = Project::with_skill();
    let session = editor(&project, "a");
    let run = start_run(&project);
    session.shell(&format!("cp -r {SKILL} .claude/skills/wave"));
    assert_has(&session.is_refused(), "skills/wave");
    let_finish(&project, run);
}

#[test]
fn a_subagent_at_work_defers_and_other_background_work_does_not() {
    let project = Project::with_skill();
    let session = editor(&project, "a");
    let server = json!({ "type": "shell", "status": "running", "command": "npm run dev" });
    assert_eq!(stop_beside(&session, server)["decision"], "block");
    assert!(
        stop_beside(&session, json!({ "type": "subagent", "status": "running" }))["decision"]
            .is_null()
    );
    session.start_turn();
    must_examine(&session, SKILL);
}

#[test]
fn what_background_work_edits_after_the_stop_is_the_sessions() {
    let project = Project::with_skill();
    let session = project.session("a");
    stop_beside(&session, json!({ "type": "subagent", "status": "running" }));
    project.sh(EDIT);
    session.start_turn();
    must_examine(&session, SKILL);
}
