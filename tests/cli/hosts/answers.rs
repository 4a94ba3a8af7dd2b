//! The payloads are real captures, except Cursor's, which follow its documentation.

use serde_json::{Value, json};

use super::{HOSTS, hook, init, logged};
use crate::project::{BINARY, Project, Run, SKILL_FILE, printed_command};

const CODEX: &str = include_str!("../../fixtures/hosts/codex.json");
const GEMINI: &str = include_str!("../../fixtures/hosts/gemini.json");
const COPILOT: &str = include_str!("../../fixtures/hosts/copilot.json");
const BORROWED: &str = include_str!("../../fixtures/hosts/copilot-through-claude-code.json");
const CURSOR: &str = include_str!("../../fixtures/hosts/cursor-from-its-docs.json");
const CONTEXT: &str = "/hookSpecificOutput/additionalContext";

/// The captured payloads, moved to this project and its skill, each with a field of the future.
fn payloads(project: &Project, capture: &str) -> Value {
    let mut text = capture.replace("/home/user/project", project.dir.to_str().unwrap());
    for edited in [
        ".gemini/skills/deploy-helper/SKILL.md",
        ".github/skills/deploy-helper/SKILL.md",
        ".cursor/skills/deploy-helper/SKILL.md",
        "notes.md",
        "b.md",
    ] {
        text = text.replace(edited, SKILL_FILE);
    }
    let mut payloads: Value = serde_json::from_str(&text).unwrap();
    for payload in payloads.as_object_mut().unwrap().values_mut() {
        payload["added_next_year"] = json!({ "tool_name": [1] });
        if let Some(id) = payload.get_mut("session_id") {
            *id = json!("one-session");
        }
    }
    payloads
}

#[track_caller]
fn text_at(reply: &Value, pointer: &str) -> String {
    reply
        .pointer(pointer)
        .and_then(Value::as_str)
        .unwrap_or_else(|| panic!("no {pointer} in {reply:#}"))
        .to_owned()
}

/// `tool` is `edit` or `shell`. The pointers say where the host looks for each message.
fn play(project: &Project, host: &str, capture: &str, tool: &str, [reminder, refusal]: [&str; 2]) {
    let payloads = payloads(project, capture);
    assert_eq!(hook(project, host, "session-start", &payloads["start"]), Value::Null);
    project.append(SKILL_FILE, "Wave.\n");
    let reply = hook(project, host, "after-tool", &payloads[tool]);
    assert!(text_at(&reply, reminder).contains("has an exam"));
    let reply = hook(project, host, "stop", &payloads["stop"]);
    // Codex takes a reply with a key that it does not know for no reply.
    let keys: Vec<_> = reply.as_object().unwrap().keys().collect();
    assert!(keys == ["decision", "reason"] || keys == ["followup_message"], "{reply:#}");
    project.sh(printed_command(&text_at(&reply, refusal))).exits(0);
    let passed = json!({ "systemMessage": "skillexam: .claude/skills/greet passed its exam (1 agent run)." });
    let is_mute = [COPILOT, BORROWED, CURSOR].contains(&capture);
    assert_eq!(
        hook(project, host, "stop", &payloads["stop"]),
        if is_mute { Value::Null } else { passed }
    );
    assert_eq!((logged(project, "refused"), logged(project, "fault")), (1, 0));
}

#[test]
fn each_host_is_reminded_refused_and_released_in_its_own_format() {
    let hosts = [
        ("codex", CODEX, [CONTEXT, "/reason"]),
        ("gemini", GEMINI, [CONTEXT, "/reason"]),
        ("copilot", COPILOT, ["/additionalContext", "/reason"]),
        ("cursor", CURSOR, ["/additional_context", "/followup_message"]),
    ];
    for (host, capture, pointers) in hosts {
        for tool in ["edit", "shell"] {
            play(&Project::in_git(), host, capture, tool, pointers);
        }
    }
}

#[test]
fn a_host_that_runs_claude_codes_hooks_is_answered_once_in_its_own_format() {
    let hosts = [
        ("copilot", BORROWED, ["/additionalContext", "/reason"]),
        ("cursor", CURSOR, ["/additional_context", "/followup_message"]),
    ];
    for (host, capture, pointers) in hosts {
        for scope in ["--json", "--user"] {
            let project = Project::in_git();
            if host == "copilot" {
                project.set_env("COPILOT_CLI", "1");
            }
            play(&project, "claude-code", capture, "edit", pointers);
            project.skillexam(&["init", "--host", host, scope]).exits(0);
            let payloads = payloads(&project, capture);
            project.append(SKILL_FILE, "Bow.\n");
            hook(&project, host, "after-tool", &payloads["edit"]);
            assert_eq!(hook(&project, "claude-code", "stop", &payloads["stop"]), Value::Null);
            text_at(&hook(&project, host, "stop", &payloads["stop"]), pointers[1]);
        }
    }
}

#[test]
fn claude_code_started_from_copilots_shell_is_still_gated() {
    let project = Project::in_git();
    init(&project, &["copilot"]).exits(0);
    let session = project.set_env("COPILOT_CLI", "1").session("s");
    assert!(session.append(SKILL_FILE, "Wave.\n").is_some());
    session.is_refused();
}

#[test]
fn a_release_reaches_the_user_by_way_of_the_agent_where_there_is_no_other() {
    for (host, capture, context) in
        [("copilot", COPILOT, "/additionalContext"), ("cursor", CURSOR, "/additional_context")]
    {
        let project = Project::in_git();
        let payloads = payloads(&project, capture);
        project.append(SKILL_FILE, "Wave.\n");
        hook(&project, host, "after-tool", &payloads["edit"]);
        let stops = [(); 3].map(|()| hook(&project, host, "stop", &payloads["stop"]).is_null());
        assert_eq!(stops, [false, false, true]);
        let next = text_at(&hook(&project, host, "session-start", &payloads["start"]), context);
        assert!(next.contains("Tell the user") && next.contains("auto-released"), "{next}");
        assert_eq!(hook(&project, host, "session-start", &payloads["start"]), Value::Null);
    }
}

#[test]
fn an_interrupted_cursor_is_not_sent_back_to_work() {
    let project = Project::in_git();
    let mut payloads = payloads(&project, CURSOR);
    project.append(SKILL_FILE, "Wave.\n");
    hook(&project, "cursor", "after-tool", &payloads["edit"]);
    payloads["stop"]["status"] = json!("aborted");
    assert_eq!(hook(&project, "cursor", "stop", &payloads["stop"]), Value::Null);
}

#[test]
fn opencode_is_reminded_at_every_turn_and_never_counted_as_refused() {
    let project = Project::in_git();
    let call = json!({ "session_id": "s", "cwd": project.dir });
    hook(&project, "opencode", "turn-start", &call);
    project.append(SKILL_FILE, "Wave.\n");
    for _ in 0..4 {
        let reply = hook(&project, "opencode", "stop", &call);
        assert!(
            reply["refusal"].is_null() && text_at(&reply, "/to_user").contains("still pending")
        );
        assert!(
            text_at(&hook(&project, "opencode", "turn-start", &call), "/to_agent")
                .contains("run --pending")
        );
    }
    assert_eq!((logged(&project, "refused"), logged(&project, "deferred")), (0, 4));
}

#[test]
fn an_unknown_tool_is_checked_like_a_shell() {
    for host in HOSTS {
        let project = Project::in_git();
        let call = json!({ "session_id": "s", "cwd": project.dir, "tool_name": "new_tool", "tool_input": 7 });
        hook(&project, host, "turn-start", &call);
        project.append(SKILL_FILE, "Wave.\n");
        assert!(
            hook(&project, host, "after-tool", &call).to_string().contains("has an exam"),
            "{host}"
        );
    }
}

#[test]
fn a_bad_payload_or_event_is_reported_and_never_refused() {
    let project = Project::in_git();
    for host in HOSTS {
        for (event, input) in
            [("stop", ""), ("stop", "{\"sess"), ("stop", "[1]"), ("NewEvent", r#"{"cwd":"."}"#)]
        {
            let run = Run::with_input(
                project.command(BINARY).args(["hook", host, event]),
                input.as_bytes(),
            );
            let run = run.exits(0).says("skillexam doctor");
            assert!(
                ["block", "refusal", "followup"].iter().all(|word| !run.stdout.contains(word)),
                "{}",
                run.stdout
            );
        }
    }
}
