//! The gate, its ways round, and the audit.

mod audit;
mod ci;
mod companions;
mod drafting;
mod edits;
mod exam_keys;
mod failing_git;
mod failing_reads;
mod faults;
mod hidden_loosenings;
mod later;
mod lookalikes;
mod mark;
mod not_edits;
mod odd_files;
mod ownership;
mod personal;
mod prune;
mod ratchet;
mod receipts;
mod release;
mod repositories;
mod running;
mod settings;
mod staged;
mod stand_ins;
mod unseen;
mod waivers;

use std::fs;
use std::path::Path;

use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::project::{Project, SETTINGS, SKILL_FILE, Session, printed_command};

/// Shell lines that edit the skill: the first still passes its exam, and the second fails it.
const EDIT: &str = "echo 'Be warm.' >> .claude/skills/greet/SKILL.md";
const SPOIL: &str = "echo 'Say nothing.' > .claude/skills/greet/SKILL.md";

fn in_git_and_outside(test: impl Fn(&Project)) {
    test(&Project::in_git());
    test(&Project::with_skill());
}

/// The same cases at every run.
fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        max_shrink_iters: 40,
        ..Config::default()
    }
}

fn set_gate(project: &Project, lines: &str) {
    project.write("skillexam.toml", format!("{SETTINGS}\n[gate]\n{lines}\n"));
}

fn commit_if_in_git(project: &Project) {
    if project.path(".git").exists() {
        project.commit();
    }
}

/// The session is refused for `subject`, and the command that it is given lets it go.
#[track_caller]
fn must_examine(session: &Session, subject: &str) {
    let refusal = session.is_refused();
    assert_has(&refusal, subject);
    session.shell(printed_command(&refusal)).exits(0);
    session.may_stop();
}

#[track_caller]
fn stops_in_silence(session: &Session) {
    assert_eq!(session.may_stop(), "");
}

#[track_caller]
fn stops_with_a_pass(session: &Session) {
    let told = session.may_stop();
    assert!(!told.is_empty() && told.lines().all(|line| line.contains(" passed ")), "{told}");
}

/// Returns what the user is told.
#[track_caller]
fn outlast_the_gate(session: &Session) -> String {
    session.is_refused();
    session.is_refused();
    session.may_stop()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

/// A session that has edited the skill with a file tool.
fn editor<'a>(project: &'a Project, id: &str) -> Session<'a> {
    let session = project.session(id);
    session.append(SKILL_FILE, "Be warm.\n");
    session
}

fn audit_of(project: &Project) -> Value {
    project.skillexam(&["audit", "--json"]).json()
}

fn stop_beside(session: &Session, task: Value) -> Value {
    session.hook("stop", json!({ "hook_event_name": "Stop", "background_tasks": [task] }))
}

/// Changes a record, and gives it the checksum that goes with the change.
pub fn reseal(file: &Path, change: impl FnOnce(&mut Value)) {
    let mut record: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    record.as_object_mut().unwrap().remove("checksum");
    change(&mut record);
    record.sort_all_objects();
    record["checksum"] = hex::encode(Sha256::digest(record.to_string())).into();
    fs::write(file, record.to_string()).unwrap();
}

/// A look trusts a file's status only once the file is older than a tick of the clock.
fn let_files_age() {
    std::thread::sleep(std::time::Duration::from_millis(40));
}

/// The skill's exam with a second criterion, which [`LOOSEN`] deletes.
const STRICT_EXAM: &str = r#"[[scenario]]
id = "greets"
prompt = "Greet Ada."
criteria = [
  { id = "hello", reply = { contains = "hello" } },
  { id = "polite", reply = { contains = "Say" } },
]
"#;
const LOOSEN: &str = "sed -i.swp /polite/d .claude/skills/greet/exam.toml";

/// On the branch `topic`, where `main` has [`STRICT_EXAM`] and whatever `setup` made.
fn on_topic(setup: &str) -> Project {
    let project = Project::in_git();
    project.write(crate::project::EXAM_FILE, STRICT_EXAM).sh(setup).exits(0);
    project.commit().sh("git checkout -qb topic").exits(0);
    project
}

/// Shell lines that leave a change which every strict gate refuses, each for another reason.
fn refused_changes() -> [String; 3] {
    let flaky = "sed -i.swp s/cat/ls/ agent.sh; skillexam run; git checkout -q agent.sh";
    [
        format!("{EDIT}; git add -A"),
        format!("{LOOSEN}; skillexam run; git add -A"),
        format!("{EDIT}; {flaky}; skillexam run; git add .claude"),
    ]
}

const STRICT_GATES: [&[&str]; 3] =
    [&["gate", "--all"], &["gate", "--since", "main"], &["gate", "--staged"]];
