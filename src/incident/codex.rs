//! The rollout files that Codex keeps under `~/.codex/sessions`.
//!
//! Each holds the conversation as the model saw it, and newer ones also the items that the user
//! saw. Only those items show which commands a script of the model's really ran.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{RecordedSession, dialogue, texts};
use crate::model::transcript::{Role, Step, ToolCall, Transcript};

/// How the messages start that Codex writes in the user's name.
const NOT_THE_USER: &[&str] = &[
    "# AGENTS.md instructions",
    "<environment_context>",
    "<user_instructions>",
    "<skill>",
    "<turn_aborted>",
    "<hook_prompt",
    "<user_shell_command>",
];
const QUESTION_TOOL: &str = "request_user_input";

pub fn read(records: &[Value]) -> RecordedSession {
    let payloads = || records.iter().map(|record| &record["payload"]);
    let items = || payloads().filter(|it| it["type"] == "item_completed").map(|it| &it["item"]);
    let mut transcript =
        Transcript { agent: crate::host::codex::HOST.name.to_owned(), ..Transcript::default() };
    let has_items = items().any(|item| item["type"] == "UserMessage");
    let mut awaiting = HashMap::new();
    for payload in payloads() {
        // A question has no item.
        let is_question = payload["name"] == QUESTION_TOOL
            || payload["call_id"].as_str().is_some_and(|id| awaiting.contains_key(id));
        if !has_items || is_question {
            add_response(&mut transcript, payload, &mut awaiting);
        } else if payload["type"] == "item_completed" {
            add_item(&mut transcript, &payload["item"]);
        }
    }
    RecordedSession {
        transcript,
        cwd: payloads().find_map(|it| it["cwd"].as_str()).map(Into::into),
        is_excerpt: false,
    }
}

fn add_item(transcript: &mut Transcript, item: &Value) {
    let (role, name, input) = match item["type"].as_str().unwrap_or_default() {
        "UserMessage" => return hear(transcript, &item["content"]),
        "AgentMessage" => return transcript.say(&texts(&item["content"]).join("\n")),
        "CommandExecution" => (Role::Shell, "shell", shell_input(&item["command"])),
        "FileChange" => (Role::Write, "apply_patch", item["changes"].clone()),
        "WebSearch" => (Role::Web, "web_search", item["query"].clone()),
        "McpToolCall" => return transcript.steps.push(Step::Tool(mcp_call(item))),
        _ => return,
    };
    let output = item["aggregated_output"].as_str().unwrap_or_default().to_owned();
    let (name, failed) = (name.to_owned(), item["status"] == "failed");
    transcript.steps.push(Step::Tool(ToolCall {
        role,
        name,
        input,
        output,
        failed,
        ..ToolCall::default()
    }));
}

fn mcp_call(item: &Value) -> ToolCall {
    let [server, tool] = ["server", "tool"].map(|key| item[key].as_str().unwrap_or_default());
    let (result, error) = (&item["result"], item["error"]["message"].as_str());
    let output = match (texts(&result["content"]).join("\n"), &result["structuredContent"]) {
        (text, structured) if text.is_empty() && !structured.is_null() => structured.to_string(),
        (text, _) => error.map_or(text, str::to_owned),
    };
    ToolCall {
        role: Role::Mcp,
        name: format!("mcp__{server}__{tool}"),
        input: item["arguments"].clone(),
        // An error that came from the server has this start. Any other is Codex's own refusal.
        refused: error.is_some_and(|error| !error.starts_with("tool call error")),
        output: output
            .rsplit("Caused by:\n    ")
            .next()
            .filter(|_| error.is_some())
            .unwrap_or(&output)
            .to_owned(),
        failed: item["status"] == "failed",
        ..ToolCall::default()
    }
}

fn add_response<'a>(
    transcript: &mut Transcript,
    item: &'a Value,
    awaiting: &mut HashMap<&'a str, usize>,
) {
    let id = item["call_id"].as_str().unwrap_or_default();
    match item["type"].as_str().unwrap_or_default() {
        "message" if item["role"] == "user" => hear(transcript, &item["content"]),
        "message" if item["role"] == "assistant" => {
            transcript.say(&texts(&item["content"]).join("\n"))
        }
        "function_call" | "custom_tool_call" => {
            let name = item["name"].as_str().unwrap_or_default();
            let name = match item["namespace"].as_str().filter(|it| it.starts_with("mcp__")) {
                Some(server) => format!("{}__{name}", server.trim_end_matches('_')),
                None => name.to_owned(),
            };
            let arguments =
                item["arguments"].as_str().and_then(|text| serde_json::from_str(text).ok());
            let input: Value = arguments.unwrap_or_else(|| item["input"].clone());
            let (role, input) = match input.get("cmd").or(input.get("command")) {
                _ if name.starts_with("mcp__") => (Role::Mcp, input),
                _ if name == QUESTION_TOOL => (Role::Question, input),
                Some(command) => (Role::Shell, shell_input(command)),
                None if name == "apply_patch" => (Role::Write, input),
                None => (Role::Other, input),
            };
            awaiting.insert(id, transcript.steps.len());
            transcript.steps.push(Step::Tool(ToolCall {
                role,
                name,
                input,
                ..ToolCall::default()
            }));
        }
        "function_call_output" | "custom_tool_call_output" => {
            let Some(step) = awaiting.remove(id) else { return };
            let Step::Tool(call) = &mut transcript.steps[step] else { return };
            let output = texts(&item["output"]).join("\n");
            match call.role {
                Role::Question => {
                    let given: Value = serde_json::from_str(&output).unwrap_or_default();
                    dialogue::add_answer(transcript, step, |asked| {
                        let chosen = &given["answers"][asked["id"].as_str().unwrap_or_default()];
                        let chosen = chosen["answers"].as_array().into_iter().flatten();
                        chosen.filter_map(Value::as_str).collect::<Vec<_>>().join(", ")
                    });
                }
                Role::Mcp => {
                    let timed =
                        output.split_once("\nOutput:\n").filter(|it| it.0.starts_with("Wall time"));
                    call.output = timed.map_or(&*output, |(_, said)| said).to_owned();
                }
                _ => (call.output, call.failed) = unwrap_output(&output),
            }
        }
        _ => {}
    }
}

fn hear(transcript: &mut Transcript, content: &Value) {
    let mut said = texts(content);
    said.retain(|text| {
        !text.trim().is_empty() && !NOT_THE_USER.iter().any(|it| text.trim_start().starts_with(it))
    });
    if !said.is_empty() {
        transcript.hear(&said.join("\n"));
    }
}

/// From a command line, or from `["bash", "-lc", LINE]`, or from plain words.
fn shell_input(command: &Value) -> Value {
    let words: Vec<_> =
        command.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    match words.as_slice() {
        [] => json!({ "command": command }),
        [_, "-lc" | "-c", line] => json!({ "command": line }),
        _ => json!({ "command": shlex::try_join(words).unwrap_or_default() }),
    }
}

/// What a command printed, without the report around it, and whether it failed.
fn unwrap_output(report: &str) -> (String, bool) {
    if let Ok(json) = serde_json::from_str::<Value>(report)
        && let Some(output) = json["output"].as_str()
    {
        return (
            output.to_owned(),
            json["metadata"]["exit_code"].as_i64().is_some_and(|code| code != 0),
        );
    }
    let Some((head, output)) = report.split_once("\nOutput:\n") else {
        return (report.to_owned(), false);
    };
    let code = head
        .lines()
        .find(|line| line.starts_with("Exit code") || line.contains("exited with code"));
    (output.to_owned(), code.is_some_and(|line| !line.ends_with(" 0")))
}
