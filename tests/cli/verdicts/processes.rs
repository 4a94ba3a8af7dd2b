//! With no sandbox, nothing outlives its trial. `tests/live` shows the same inside one.
#![cfg(target_os = "linux")]

use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use super::rig::{HELLO, played_by, scenario, shell, wait_until};
use crate::project::{BINARY, EXAM_FILE, Project, Run, SKILL};
use crate::support::model::{ModelServer, Reply};

const SLEEPERS: usize = 3;

/// Starts a child that ignores TERM, one in a session of its own, and one that is orphaned too.
/// Notes their ids and the workspace, and leaves a folder there that cannot be written to.
fn litter(project: &Project) -> String {
    let outside = project.outside.display();
    format!(
        "mkdir -p a/b; chmod 500 a; pwd > '{outside}/workspace'; \
         (trap '' TERM; exec sleep 60) & echo $! >> '{outside}/ids'; \
         setsid sleep 60 & echo $! >> '{outside}/ids'; \
         (cd /; setsid sleep 60 & echo $! >> '{outside}/ids')"
    )
}

fn noted(project: &Project, name: &str) -> String {
    std::fs::read_to_string(project.outside.join(name)).unwrap_or_default()
}

#[track_caller]
fn assert_nothing_is_left(project: &Project) {
    let ids = noted(project, "ids");
    assert_eq!(ids.lines().count(), SLEEPERS);
    ids.lines().for_each(|id| assert!(!Path::new("/proc").join(id).exists(), "{id} lives"));
    assert!(!Path::new(noted(project, "workspace").trim()).parent().unwrap().exists());
}

#[test]
fn nothing_outlives_a_timeout() {
    let project = Project::with_skill();
    project
        .agent(&(litter(&project) + "; echo so far; sleep 60"))
        .append("skillexam.toml", "timeout = \"3s\"\n");
    let found = project.skillexam(&["run", "--json"]).ends_invalid("timeout").first_scenario();
    assert!(project.read(found["transcript"].as_str().unwrap()).contains("so far"));
    assert_nothing_is_left(&project);
}

#[test]
fn nothing_lives_on_into_the_next_trial() {
    let project = Project::with_skill();
    let ids = project.outside.join("ids");
    let look = format!(
        "sleep 0.5; for id in $(cat '{}'); do grep -qs sleep /proc/$id/cmdline && exit 1; done; echo hello",
        ids.display()
    );
    project.agent_in_turn(&[&(litter(&project) + "; echo hello"), &look]);
    project.write(EXAM_FILE, scenario("a", HELLO) + &scenario("b", HELLO));
    project.skillexam(&["run", "-j", "1"]).exits(0);
    assert_nothing_is_left(&project);
}

#[test]
fn nothing_outlives_an_interrupt_and_the_run_resumes() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let project = Project::with_skill();
        project.agent_in_turn(&["echo hello", &(litter(&project) + "; sleep 60"), "echo hello"]);
        project.write(EXAM_FILE, scenario("a", HELLO) + &scenario("b", HELLO));
        let mut command = project.command(BINARY);
        let child = command.args(["run", "-j", "1"]).stdout(Stdio::piped()).spawn().unwrap();
        let deadline = Instant::now() + Duration::from_secs(50);
        while noted(&project, "ids").lines().count() < SLEEPERS && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(20));
        }
        kill_process(Pid::from_child(&child), signal).unwrap();
        Run::from(child.wait_with_output().unwrap()).exits(130).says("1 passed, 1 invalid");
        assert_nothing_is_left(&project);
        project.skillexam(&["run", "--pending"]).exits(0).says("Starting 1 trial");
    }
}

/// Nobody may be there to collect an orphan that has ended.
fn has_ended(id: &str) -> bool {
    std::fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default().is_empty()
}

#[test]
fn nothing_outlives_a_run_that_is_killed() {
    let project = Project::with_skill();
    project.agent(&(litter(&project) + "; sleep 60"));
    let mut child = project.command(BINARY).arg("run").stdout(Stdio::null()).spawn().unwrap();
    wait_until(|| noted(&project, "ids").lines().count() == SLEEPERS);
    child.kill().and_then(|()| child.wait()).unwrap();
    wait_until(|| noted(&project, "ids").lines().all(has_ended));
    wait_until(|| !Path::new(noted(&project, "workspace").trim()).parent().unwrap().exists());
}

#[test]
fn nothing_outlives_an_interrupt_of_any_command_that_asks_a_model() {
    let wrong = ["new", SKILL, "--from", "last", "--wrong", "It was rude."];
    for args in [&["doctor"][..], &["guard", "scan", "--model"], &wrong] {
        let project = Project::with_skill();
        project.skillexam(&["run"]).exits(0);
        let outside = project.outside.display();
        project.script(
            "../bin/claude",
            &format!("pwd > '{outside}/folder'; echo $$ >> '{outside}/ids'; exec sleep 60"),
        );
        project.append("skillexam.toml", "[judge]\nuse = \"claude-code\"\n");
        let mut command = project.command(BINARY);
        let mut child =
            command.args(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| !noted(&project, "ids").is_empty());
        // Not INT: a shell's background job ignores that, and the sleep would just run out.
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
        child.wait().unwrap();
        wait_until(|| noted(&project, "ids").lines().all(has_ended));
        wait_until(|| !Path::new(noted(&project, "folder").trim()).exists());
    }
}

#[test]
fn a_trial_is_not_timed_out_while_another_exams_receipt_waits_for_the_lock() {
    let outside = std::sync::Arc::new(std::sync::OnceLock::<std::path::PathBuf>::new());
    let project_dir = outside.clone();
    let (locked, is_locked) = std::sync::mpsc::channel();
    let is_locked = std::sync::Mutex::new(is_locked);
    let server = ModelServer::start(move |request| {
        if request.contains("Say hello.") {
            // The lock is held from before this exam ends until the other's time would be up.
            let lock =
                std::fs::File::open(project_dir.get().unwrap().join(".skillexam/lock")).unwrap();
            lock.lock().unwrap();
            locked.send(()).unwrap();
            std::thread::spawn(move || {
                std::thread::sleep(Duration::from_secs(6));
                drop(lock);
            });
        } else if request.assistant_turns() == 0 {
            is_locked.lock().unwrap().recv().unwrap();
            return shell("sleep 0.5");
        }
        Reply::text("hello")
    });
    let project = played_by("openai", &server);
    outside.set(project.dir.clone()).unwrap();
    project.skill("wave", "Wave.").append("skillexam.toml", "timeout = \"5s\"\n");
    project.skillexam(&["run"]).exits(0);
}
