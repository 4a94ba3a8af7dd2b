//! `new --from`. The session files here are written by hand; `tests/live` reads real ones.

use serde_json::{Value, json};

use super::{bare_skill, in_skill, judge_with, scenarios_in};
use crate::project::{EXAM, EXAM_FILE, Project, SKILL, SKILL_FILE};
use crate::support::model::{ModelServer, Reply, Request};

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn claude_session(project: &Project) -> String {
    let record = |kind: &str, content: Value| json!({ "type": kind, "cwd": project.dir, "message": { "content": content } });
    let tool = |name: &str, input: Value, output: &str| {
        lines(&[
            record(
                "assistant",
                json!([{ "type": "tool_use", "id": "t", "name": name, "input": input }]),
            ),
            record(
                "user",
                json!([{ "type": "tool_result", "tool_use_id": "t", "content": output }]),
            ),
        ])
    };
    let read =
        |path: &str, output: &str| tool("Read", json!({ "file_path": project.path(path) }), output);
    let token = format!("ghp_{}", "a1".repeat(18));
    [
        lines(&[
            record("user", json!("<command-name>/clear</command-name>")),
            record("user", json!("<command-name>/greet</command-name>\n<command-args>Ada, with hunter22</command-args>")),
            json!({ "type": "user", "isMeta": true, "message": { "content": "Say hello." } }),
        ]),
        read("notes/team.md", "1\tAda\n2\t\tGrace\n3\t"),
        read(SKILL_FILE, "1\tSay hello."),
        tool("Read", json!({ "file_path": "/elsewhere/private.txt" }), "1\tprivate"),
        tool("Bash", json!({ "command": "cat .env" }), &format!("DB_PASSWORD=hunter22\nurl={token}")),
        tool("Write", json!({ "file_path": project.path("out.md"), "content": "x" }), "ok"),
        read("out.md", "1\tx"),
        lines(&[
            record("user", json!("And Grace?")),
            record("assistant", json!([{ "type": "text", "text": "Go away." }])),
        ]),
        "{\"cut short".to_owned(),
    ]
    .concat()
}

fn with_session() -> Project {
    let project = bare_skill();
    project.write("session.jsonl", claude_session(&project));
    project
}

#[test]
fn a_session_becomes_a_scenario_with_its_files_as_they_were() {
    let project = with_session();
    let own = format!("# Keep this.\n{EXAM}# And this.");
    project.write(EXAM_FILE, &own).write("notes/team.md", "changed since");
    project
        .skillexam(&["new", SKILL, "--from", "session.jsonl", "--incident", "It was rude."])
        .exits(0)
        .says("private.txt was left out");

    let exam = project.read(EXAM_FILE);
    assert!(exam.starts_with(&own));
    assert_eq!(
        scenarios_in(&exam)[1],
        json!({
            "id": "it-was-rude", "incident": "It was rude.", "fixture": "exam/it-was-rude",
            "prompt": "Ada, with [masked secret: DB_PASSWORD]", "follow_ups": ["And Grace?"], "criteria": [],
        })
    );
    assert_eq!(project.files_in(&in_skill("exam")).len(), 2);
    assert_eq!(project.read(&in_skill("exam/it-was-rude/notes/team.md")), "Ada\n\tGrace\n");
    let env = project.read(&in_skill("exam/it-was-rude/.env"));
    assert!(env.starts_with("DB_PASSWORD=[masked") && !env.contains("ghp_"), "{env}");
    project.skillexam(&["run"]).exits(3);
}

#[test]
fn turns_can_be_chosen_and_a_second_scenario_gets_its_own_id() {
    let project = with_session();
    for _ in 0..2 {
        project.skillexam(&["new", SKILL, "--from", "session.jsonl", "--turns", "2"]).exits(0);
    }
    let scenarios = scenarios_in(&project.read(EXAM_FILE));
    assert_eq!(
        json!([scenarios[0]["prompt"], scenarios[1]["id"]]),
        json!(["And Grace?", "and-grace-2"])
    );
    project
        .skillexam(&["new", SKILL, "--from", "session.jsonl", "--turns", "3"])
        .exits(2)
        .says("2 user turns");
}

#[test]
fn last_is_the_newest_session_of_this_project() {
    let project = bare_skill();
    project.skillexam(&["new", SKILL, "--from", "last"]).exits(2).says("--from FILE");
    let item = |payload: Value| json!({ "type": "response_item", "payload": payload });
    let user = |text: &str| {
        item(
            json!({ "type": "message", "role": "user", "content": [{ "type": "input_text", "text": text }] }),
        )
    };
    let rollout = |cwd: &std::path::Path, prompt: &str| {
        lines(&[
            json!({ "type": "session_meta", "payload": { "cwd": cwd } }),
            user("<environment_context>...</environment_context>"),
            user(prompt),
            item(
                json!({ "type": "function_call", "name": "shell", "call_id": "c", "arguments": r#"{"command":["bash","-lc","cat a.txt"]}"# }),
            ),
            item(
                json!({ "type": "function_call_output", "call_id": "c", "output": "Exit code: 0\nOutput:\nAda\n" }),
            ),
        ])
    };
    let sessions = [
        ("../home/.claude/projects/p/old.jsonl", claude_session(&project)),
        (
            "../home/.codex/sessions/2026/01/02/ours.jsonl",
            rollout(&project.dir, "$greet Greet Ada."),
        ),
        (
            "../home/.codex/sessions/2026/01/02/other.jsonl",
            rollout(&project.home, "Another project."),
        ),
    ];
    for (second, (file, text)) in (1..).zip(sessions) {
        project.write(file, text);
        filetime::set_file_mtime(project.path(file), filetime::FileTime::from_unix_time(second, 0))
            .unwrap();
    }
    project.skillexam(&["new", SKILL, "--from", "last"]).exits(0).says("ours.jsonl");
    assert_eq!(scenarios_in(&project.read(EXAM_FILE))[0]["prompt"], "Greet Ada.");
    assert_eq!(project.read(&in_skill("exam/greet-ada/a.txt")), "Ada\n");
}

#[test]
fn a_trial_of_our_own_can_be_the_incident() {
    let project = Project::with_skill();
    project.skillexam(&["run"]).exits(0);
    project.skillexam(&["new", "greet", "--from", "last"]).exits(0);
    assert_eq!(scenarios_in(&project.read(EXAM_FILE))[1]["prompt"], "Greet Ada.");
    project.skillexam(&["new", "greet", "--from", SKILL_FILE]).exits(2).says("not a session");
}

#[test]
fn a_trial_keeps_all_that_its_scenario_had_even_what_the_agent_never_used() {
    let provisions = r#"
        fixture = "exam/repo"
        files = { "version.txt" = "4.2" }
        setup = ["sh", "-c", "echo built > build.txt"]
        env = { STAGE = "test" }
        mocks.gh = [{ stdout = "merged" }]
        criteria = [{ reply.contains = "4.2" }]"#;
    let project = Project::with_skill();
    project.write(&format!("{SKILL}/exam/repo/name.txt"), "kit");
    project.write(EXAM_FILE, format!("[[scenario]]\nid = 'a'\nprompt = 'Release it.'{provisions}"));
    project.skillexam(&["run"]).exits(1);
    project.skillexam(&["new", "greet", "--from", "last", "--incident", "Guessed"]).exits(0);

    let added = "criteria = [{ reply.contains = 'kit4.2built test merged' }]";
    project.write(EXAM_FILE, project.read(EXAM_FILE).replace("criteria = [\n]", added));
    project.agent("echo $(cat name.txt version.txt build.txt) $STAGE $(gh)");
    project.skillexam(&["run", "--scenario", "guessed"]).exits(0);

    project.write(EXAM_FILE, EXAM);
    project.skillexam(&["new", "greet", "--from", "last"]).exits(0).says("is no longer in an exam");
}

#[test]
fn a_trial_of_an_imported_case_keeps_its_attached_files() {
    let project = bare_skill();
    let case = json!({ "id": 1, "prompt": "Release it.", "files": ["evals/files/version.txt"], "assertions": [{ "type": "contains", "value": "4.2" }] });
    project.write(&in_skill("evals/evals.json"), json!({ "evals": [case] }).to_string());
    project.write(&in_skill("evals/files/version.txt"), "4.2");
    project.skillexam(&["run", "greet"]).exits(1);
    project.skillexam(&["new", "greet", "--from", "last"]).exits(0);
    let attached = scenarios_in(&project.read(EXAM_FILE))[0]["attach"].take();
    let sources: Vec<_> = attached.as_object().unwrap().values().collect();
    assert!(!sources.is_empty() && sources.iter().all(|it| *it == "evals/files/version.txt"));
}

/// A scripted judge that drafts two criteria, and fails the session on those in `failed`.
fn drafting(failed: &'static [&'static str]) -> ModelServer {
    ModelServer::start(move |request: &Request| {
        if request.is_for_judge() {
            let fails = failed.iter().any(|criterion| request.contains(criterion));
            return Reply::verdict_on_all(request, if fails { "fail" } else { "pass" });
        }
        Reply::structured(json!({ "criteria": [
            { "name": "greets", "text": "It greets everyone named.", "needs_action": false },
            { "name": "answers", "text": "It answers.", "needs_action": false },
        ] }))
    })
}

const WRONG: &[&str] = &["new", SKILL, "--from", "session.jsonl", "--wrong", "It ignored Grace."];

#[test]
fn only_drafted_criteria_that_the_session_fails_are_kept() {
    let (project, server) = (with_session(), drafting(&["It greets everyone named."]));
    judge_with(&project, &server);
    project.skillexam(WRONG).exits(0).says("Dropped It answers.");
    let scenario = scenarios_in(&project.read(EXAM_FILE)).remove(0);
    assert_eq!(
        scenario["criteria"],
        json!([{ "id": "greets", "judge": "It greets everyone named." }])
    );
    assert!(server.received("It ignored Grace.") && server.received("Go away."));
    assert!(!server.received("hunter22") && !server.received("ghp_"));
}

#[test]
fn if_the_session_fails_none_the_scenario_gets_none() {
    let (project, server) = (with_session(), drafting(&[]));
    judge_with(&project, &server);
    project.skillexam(WRONG).exits(1).says("no criteria yet");
    project.skillexam(&["run"]).exits(3);
}

#[test]
fn nothing_is_written_when_the_judge_gives_no_draft() {
    let (project, server) = (with_session(), ModelServer::replying([Reply::text("I cannot.")]));
    judge_with(&project, &server);
    project.skillexam(WRONG).exits(3).says("--incident");
    assert_eq!(project.files_in(SKILL).len(), 1);
}
