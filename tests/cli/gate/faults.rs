//! A hook that cannot do its work says so, exits with 0 and never loops.

use std::process::{Child, Stdio};
use std::time::Instant;

use super::*;
use crate::project::{BINARY, Run, SKILL};

const FAULT: &str = "could not do all its work";

fn spawn_hook(project: &Project, event: &str, payload: &Value) -> Child {
    let mut hook = project.command(BINARY);
    hook.args(["hook", "claude-code", event]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = hook.spawn().unwrap();
    serde_json::to_writer(child.stdin.take().unwrap(), payload).unwrap();
    child
}

#[test]
fn a_bad_payload_or_call() {
    let project = Project::with_skill();
    let session = editor(&project, "a");
    let huge = vec![b' '; 65 << 20];
    let nested = vec![b'['; 100_000];
    let payloads: [&[u8]; 7] =
        [b"", b"{\"session_id\": \"a", b"[1]", b"{\"new\": 1}", b"\xff\x00", &nested, &huge];
    let calls = payloads.map(|payload| (["claude-code", "stop"], payload));
    let unknown: [(_, &[u8]); 2] =
        [(["nobody", "stop"], b"{}"), (["claude-code", "--nothing"], b"{}")];
    for (words, payload) in calls.into_iter().chain(unknown) {
        let run = Run::with_input(project.command(BINARY).arg("hook").args(words), payload);
        run.exits(0).says(FAULT).never_says("\"block\"");
    }
    assert_eq!(audit_of(&project)["faults"].as_array().unwrap().len(), 9);
    must_examine(&session, SKILL);
}

#[test]
fn nothing_in_the_last_reply_lets_a_stop_through() {
    let endings: [&[u8]; 3] = [br#"\ud83d"}"#, b"\xed\xa0\xbd\"}", b"and then it bro"];
    for ending in endings {
        let project = Project::with_skill();
        editor(&project, "a");
        let start = br#"{"session_id": "a", "last_assistant_message": "Done "#;
        let mut hook = project.command(BINARY);
        hook.args(["hook", "claude-code", "stop"]);
        let run = Run::with_input(&mut hook, &[start, ending].concat());
        assert_eq!(run.exits(0).never_says(FAULT).json()["decision"], "block");
    }
}

#[test]
fn a_session_id_cannot_name_a_path() {
    let project = Project::with_skill();
    must_examine(&editor(&project, &"../".repeat(200)), SKILL);
    assert_eq!(project.files_in(".skillexam/sessions").len(), 1);
}

#[test]
fn a_corrupt_state_file_is_told_of_once_and_in_git_loses_no_edit() {
    for file in ["index.json", "sessions/a.json"] {
        for (text, word) in [("{\"sche", "damaged"), ("{\"schema\": 9}", "a newer skillexam")] {
            let project = Project::in_git();
            let session = project.session("a");
            session.shell(EDIT);
            project.write(&format!(".skillexam/{file}"), text);
            let reply = session.stop();
            assert_has(reply["systemMessage"].as_str().unwrap(), word);
            session.shell(printed_command(reply["reason"].as_str().unwrap())).exits(0);
            stops_with_a_pass(&session);
        }
    }
}

#[test]
fn with_every_state_file_corrupt_the_gate_starts_afresh() {
    let project = Project::with_skill();
    let session = project.session("a");
    session.shell(&format!("{EDIT}; skillexam run")).exits(0);
    for file in [project.files_in(".skillexam"), project.files_in("../home/.local")].concat() {
        fs::write(file, b"\xff{").unwrap();
    }
    assert_has(&session.may_stop(), FAULT);
    session.start_turn();
    session.shell(EDIT);
    must_examine(&session, SKILL);
}

#[test]
fn lost_terms_are_not_taken_for_a_lost_exam() {
    let project = Project::with_skill();
    let session = project.session("a");
    session.shell(&format!("sed -i.swp s/Ada/Grace/ {SKILL}/exam.toml; skillexam run")).exits(0);
    project.files_in(".skillexam/terms").iter().for_each(|file| fs::write(file, "").unwrap());
    assert_has(&session.may_stop(), "damaged");
}

/// Permission bits do not stop root, but a file in a folder's place does.
#[test]
fn a_state_folder_that_cannot_be_written() {
    let project = Project::with_skill();
    let session = editor(&project, "a");
    project.sh("rm -r .skillexam; touch .skillexam").exits(0);
    assert_has(session.start_turn()["systemMessage"].as_str().unwrap(), FAULT);
    assert_has(&session.may_stop(), FAULT);
}

#[test]
fn a_release_that_cannot_be_recorded_is_made_and_not_called_recorded() {
    let project = Project::with_skill();
    project.write("receipts", "");
    let told = outlast_the_gate(&editor(&project, "a"));
    assert!(told.contains("could not write") && !told.contains("and recorded"), "{told}");
}

/// A limit of 0 on the size of files fails every write, as a full disk does.
#[test]
fn a_refusal_that_cannot_be_counted_is_not_made() {
    let project = Project::with_skill();
    let session = editor(&project, "a");
    let payload = json!({ "session_id": "a" });
    let stop =
        format!("trap '' XFSZ; ulimit -f 0; echo '{payload}' | skillexam hook claude-code stop");
    project.sh(&stop).exits(0).says("could not write").never_says("\"block\"");
    must_examine(&session, SKILL);
}

#[test]
fn thirty_two_hooks_at_once_lose_no_entry() {
    let project = Project::with_skill();
    let names: Vec<_> = (10..42).map(|number| format!("skill-{number}")).collect();
    for name in &names {
        project.skill(name, "Say hello.");
    }
    let sessions = [project.session("0"), project.session("1")];
    let hook = |(number, name): (usize, &String)| {
        let path = format!(".claude/skills/{name}/SKILL.md");
        project.append(&path, "More.\n");
        let (session, input) = ((number % 2).to_string(), json!({ "file_path": path }));
        // The edit is reported, while a look by the other session races it.
        let edit = json!({ "session_id": session, "tool_name": "Edit", "tool_input": input });
        [
            spawn_hook(&project, "after-tool", &edit),
            spawn_hook(&project, "session-start", &json!({ "session_id": name })),
        ]
    };
    let hooks: Vec<_> = names.iter().enumerate().flat_map(hook).collect();
    for hook in hooks {
        Run::from(hook.wait_with_output().unwrap()).exits(0).never_says(FAULT);
    }
    for (parity, session) in sessions.iter().enumerate() {
        let refusal = session.is_refused();
        let named: Vec<_> =
            names.iter().filter(|name| printed_command(&refusal).contains(*name)).collect();
        assert_eq!(named, Vec::from_iter(names.iter().skip(parity).step_by(2)));
    }
}

#[test]
fn a_kill_at_any_point_of_a_hook_or_a_run_leaves_state_that_the_next_call_reads() {
    const STEPS: u32 = 12;
    let project = Project::in_git();
    let session = project.session("a");
    let shell = json!({ "session_id": "a", "tool_name": "Bash" });
    let starts: [&dyn Fn() -> Child; 3] = [
        &|| spawn_hook(&project, "after-tool", &shell),
        &|| spawn_hook(&project, "stop", &shell),
        &|| {
            project
                .command(BINARY)
                .arg("run")
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap()
        },
    ];
    set_gate(&project, "max_blocks = 100");
    project.set_env("TMPDIR", project.outside.to_str().unwrap());
    for start in starts {
        project.sh(EDIT);
        let started = Instant::now();
        start().wait().unwrap();
        let whole = started.elapsed();
        for step in 0..STEPS {
            project.sh(EDIT);
            let mut child = start();
            std::thread::sleep(whole * step / STEPS);
            child.kill().unwrap();
            child.wait().unwrap();
            let reply = session.stop();
            let told = reply["systemMessage"].as_str();
            assert!(
                told.is_none_or(|it| it.ends_with("its exam (1 agent run).") && !it.contains('\n')),
                "{reply:#}"
            );
            assert_eq!(reply["decision"] == "block", project.state_of(SKILL) == "pending");
        }
    }
    project.skillexam(&["status"]).exits(0).never_says("ignored");
}
