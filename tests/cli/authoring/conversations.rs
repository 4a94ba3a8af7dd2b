//! `new --from` on sessions with MCP calls and questions. The records are cut down from those that
//! Claude Code 2.1.358 and Codex 0.177.3 wrote.

use serde_json::{Value, json};

use super::{bare_skill, scenarios_in};
use crate::project::{EXAM_FILE, Project, Run, SKILL};
use crate::support::model::{ModelServer, Reply, in_order};

const GET_ISSUE: &str = "mcp__plugin_kit_tracker__get_issue";

fn user(content: Value) -> Value {
    json!({ "type": "user", "message": { "content": content } })
}

fn assistant(block: Value) -> Value {
    json!({ "type": "assistant", "message": { "content": [block] } })
}

fn says(text: &str) -> Value {
    assistant(json!({ "type": "text", "text": text }))
}

fn call(name: &str, input: Value, output: &str, is_error: bool) -> [Value; 2] {
    let result = json!({ "tool_use_id": "t", "content": output, "is_error": is_error });
    [assistant(json!({ "id": "t", "name": name, "input": input })), user(json!([result]))]
}

fn questions() -> Value {
    json!({ "questions": [
        { "id": "a", "question": "Which environment (a or b)?", "options": [{ "label": "staging" }] },
        { "id": "b", "question": "Go (on)?" },
    ] })
}

fn answers() -> Value {
    json!([
        { "question": r"(?i)(environment).*\?", "reply": "staging" },
        { "question": r"(?i)Go \(on\)\?", "reply": "Yes" },
        { "question": r"(?i)(ticket|owns).*\?", "reply": "Dana" },
    ])
}

/// What `new` prints, and the scenario that it writes.
fn made_from(project: &Project, records: &[Value], flags: &[&str]) -> (Run, Value) {
    project.write("s.jsonl", records.iter().map(|it| format!("{it}\n")).collect::<String>());
    let run = project.skillexam(&[&["new", SKILL, "--from", "s.jsonl"], flags].concat()).exits(0);
    (run, scenarios_in(&project.read(EXAM_FILE)).pop().unwrap())
}

fn asking_session() -> Vec<Value> {
    let mut asked =
        call("AskUserQuestion", questions(), "Your questions have been answered", false);
    asked[1]["toolUseResult"] =
        json!({ "answers": { "Which environment (a or b)?": "staging", "Go (on)?": "Yes" } });
    let typed = "<command-name>/kit:greet</command-name>\n<command-args>PM-1</command-args>";
    let dismissed = call("AskUserQuestion", questions(), "The user doesn't want to proceed", true);
    [
        &[user(json!(typed))][..],
        &asked,
        &[says("I looked. Who owns the ticket?"), user(json!("Dana"))],
        &[says("Shipped. Anything else?"), user(json!("Close it."))],
        &dismissed,
        &[user(json!("Never mind."))],
    ]
    .concat()
}

#[test]
fn replies_to_questions_become_answers_and_the_rest_follow_ups() {
    let (run, made) = made_from(&bare_skill(), &asking_session(), &[]);
    assert_eq!(
        json!([made["prompt"], made["answers"], made["follow_ups"]]),
        json!(["PM-1", answers(), ["Close it.", "Never mind."]])
    );
    run.says("\"staging\" to a question that matches");
}

#[test]
fn an_answer_to_the_question_tool_belongs_to_the_turn_that_asked() {
    let project = bare_skill();
    let (_, first) = made_from(&project, &asking_session(), &["--turns", "1"]);
    assert_eq!(first["answers"], json!(answers().as_array().unwrap()[..2]));
    let (_, second) = made_from(&project, &asking_session(), &["--turns", "2"]);
    assert_eq!(json!([second["prompt"], second["answers"]]), json!(["Dana", null]));
}

#[test]
fn claude_codes_mcp_calls_become_mocks() {
    let issue = |key: &str| json!({ "fields": "all", "issue_key": key });
    let poll = |output| call("mcp__my_ci__poll-status", json!({ "job": 7 }), output, false);
    let mut denied = call(GET_ISSUE, issue("PM-9"), "Permission was denied.", true);
    denied[1]["toolDenialKind"] = json!("permission-rule");
    let notice = |file: &str| {
        format!("Error: result (9 characters) has been saved to /far/tool-results/{file}.\n")
    };
    let calls = [
        call(GET_ISSUE, issue("PM-1234"), "Billing.\nDB_PASSWORD=hunter22", false),
        call(
            GET_ISSUE,
            issue("C++ (2)"),
            "not found\n\nThis tool's input schema was not in your prompt",
            true,
        ),
        denied,
        call("mcp__my_ci__gone", json!({}), "<tool_use_error>Error: No such tool available", true),
        poll("running"),
        poll("running"),
        poll("done"),
        call(
            "mcp__my_ci__log_in",
            json!({ "api_token": "s3cr3t-value" }),
            "Hi, s3cr3t-value.",
            false,
        ),
        call("mcp__my_ci__log", json!({}), &notice("kept.txt"), false),
        call("mcp__my_ci__dump", json!({}), &notice("lost.txt"), false),
    ];
    let prompt = user(json!("Ship PM-1234 and C++ (2) with s3cr3t-value."));
    let project = bare_skill();
    project.write("s/tool-results/kept.txt", "The whole log.");
    let (run, made) = made_from(&project, &[&[prompt], calls.as_flattened()].concat(), &[]);
    assert_eq!(
        made["mcp"],
        json!({
            "tracker": { "get_issue": [
                { "input": r"\bPM-1234\b", "reply": "Billing.\nDB_PASSWORD=[masked secret: DB_PASSWORD]" },
                { "input": r"\bC\+\+ \(2\)", "error": "not found" },
            ] },
            "my_ci": {
                "poll-status": [{ "reply": "running", "times": 2 }, { "reply": "done" }],
                "log_in": [{ "reply": "Hi, [masked secret: api_token]." }],
                "log": [{ "reply": "The whole log." }],
                "dump": [{ "reply": notice("lost.txt") }],
            },
        })
    );
    assert!(!project.read(EXAM_FILE).contains("s3cr3t"));
    run.says("a reply of `mcp.my_ci.dump` is not whole").says("Mocks tracker.get_issue");
}

#[test]
fn codexs_mcp_calls_and_questions_become_mocks_and_answers() {
    let item = |item: Value| json!({ "type": "event_msg", "payload": { "type": "item_completed", "item": item } });
    let response = |payload: Value| json!({ "type": "response_item", "payload": payload });
    let text =
        |kind: &str, text: &str| item(json!({ "type": kind, "content": [{ "text": text }] }));
    let mcp = |tool: &str, status: &str, key: &str, value: Value| {
        item(
            json!({ "type": "McpToolCall", "server": "tracker", "tool": tool, "arguments": { "key": "PM-1" }, "status": status, key: value }),
        )
    };
    let broke =
        "tool call error: tool call failed for `tracker/boom`\n\nCaused by:\n    server broke";
    let given =
        json!({ "answers": { "b": { "answers": ["Yes"] }, "a": { "answers": ["staging"] } } });
    let records = [
        text("UserMessage", "Ship PM-1"),
        response(
            json!({ "type": "function_call", "name": "get", "namespace": "mcp__tracker", "call_id": "1" }),
        ),
        mcp("get", "completed", "result", json!({ "content": [{ "text": "Billing." }] })),
        mcp(
            "stats",
            "completed",
            "result",
            json!({ "content": [], "structuredContent": { "open": 3 } }),
        ),
        mcp("boom", "failed", "error", json!({ "message": broke })),
        mcp("drop", "failed", "error", json!({ "message": "user rejected MCP tool call" })),
        response(
            json!({ "type": "function_call", "name": "request_user_input", "arguments": questions().to_string(), "call_id": "2" }),
        ),
        response(
            json!({ "type": "function_call_output", "call_id": "2", "output": given.to_string() }),
        ),
        text("AgentMessage", "Who owns the ticket?"),
        text("UserMessage", "Dana"),
    ];
    let (_, made) = made_from(&bare_skill(), &records, &[]);
    let only = |key: &str, text: &str| json!([{ "input": r"\bPM-1\b", key: text }]);
    assert_eq!(
        made["mcp"],
        json!({ "tracker": {
            "get": only("reply", "Billing."), "stats": only("reply", r#"{"open":3}"#), "boom": only("error", "server broke"),
        } })
    );
    assert_eq!(json!([made["answers"], made["follow_ups"]]), json!([answers(), null]));
}

#[test]
fn a_trials_own_transcript_gives_its_mocks_and_answers_back() {
    let steps = json!([
        { "type": "user", "text": "Ship it." },
        { "type": "tool", "role": "question", "name": "AskUserQuestion", "input": questions() },
        { "type": "tool", "role": "mcp", "name": "tracker-get", "mcp": "tracker.get", "input": {}, "output": "Billing." },
        { "type": "user", "text": "staging\nYes" },
        { "type": "tool", "role": "question", "name": "ask", "input": { "question": "Who owns the ticket?" } },
        { "type": "user", "text": "Dana" },
        { "type": "tool", "role": "mcp", "name": "wiki-search", "input": {} },
        { "type": "message", "text": "Shipped." },
        { "type": "user", "text": "Close it." },
    ]);
    let (run, made) = made_from(&bare_skill(), &[json!({ "schema": 1, "steps": steps })], &[]);
    assert_eq!(
        json!([made["answers"], made["follow_ups"], made["mcp"]]),
        json!([answers(), ["Close it."], { "tracker": { "get": [{ "reply": "Billing." }] } }])
    );
    run.says("`wiki-search` was not mocked");
}

#[test]
fn the_scenario_plays_the_session_again() {
    let issue = json!({ "key": "PM-1" });
    let session = [
        &asking_session()[..3],
        &call(GET_ISSUE, issue, "Billing.", false),
        &asking_session()[3..5],
    ];
    let steps = [
        Reply::tool_call("ask_user", json!({ "question": "To what environment shall it go?" })),
        Reply::tool_call("mcp__tracker__get_issue", json!({ "id": "PM-1" })),
        Reply::text("And whose ticket is it?"),
        Reply::text("Shipped the ticket."),
    ];
    let model = ModelServer::start(move |request| in_order(request, &steps));
    let project = bare_skill();
    let (_, first) = made_from(&project, &session.concat(), &[]);
    let agent = format!("use = 'builtin'\nmodel = 'scripted'\nbase_url = '{}/v1'", model.url());
    let criteria = "criteria = [{ reply = { contains = 'Shipped' }, turn = 3 }";
    project
        .write("skillexam.toml", format!("[agent]\n{agent}\n[run]\nsandbox = 'off'\n"))
        .write(EXAM_FILE, project.read(EXAM_FILE).replace("criteria = [", criteria));
    project.skillexam(&["run"]).exits(0);
    assert!(["staging", "Billing.", "Dana"].iter().all(|said| model.received(said)));

    project.skillexam(&["new", SKILL, "--from", "last"]).exits(0);
    let again = scenarios_in(&project.read(EXAM_FILE)).pop().unwrap();
    let kept = |scenario: &Value| ["answers", "mcp", "follow_ups"].map(|key| scenario[key].clone());
    assert_eq!(kept(&again), kept(&first));
}
