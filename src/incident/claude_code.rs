//! The session files that Claude Code keeps under `~/.claude/projects`.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use super::mocks::CUT_SHORT;
use super::{RecordedSession, dialogue, texts};
use crate::agent::claude_code::stream::role;
use crate::model::transcript::{Role, Step, ToolCall};
use crate::text::{self, MIB};

/// How the messages start that Claude Code writes in the user's name.
const NOT_THE_USER: &[&str] = &[
    "<system-reminder>",
    "<local-command-",
    "<bash-",
    "<ide_",
    "<task-notification>",
    "[Request interrupted",
    "Stop hook feedback",
];
/// Commands that steer Claude Code, and say nothing to the model.
const BUILT_IN: &[&str] = &[
    "/clear",
    "/compact",
    "/config",
    "/context",
    "/cost",
    "/effort",
    "/exit",
    "/help",
    "/hooks",
    "/login",
    "/mcp",
    "/model",
    "/permissions",
    "/plugin",
    "/resume",
    "/status",
    "/usage",
];
/// How the results start of calls that never reached their tool.
const REFUSALS: &[&str] = &["<tool_use_error>", "The user doesn't want to proceed"];
const SCHEMA_REMARK: &str = "\n\nThis tool's input schema was not in your prompt";
const LONG_RESULTS: &str = "tool-results";

pub fn read(records: impl Iterator<Item = Value>, file: &Path) -> RecordedSession {
    let mut session = RecordedSession::default();
    let transcript = &mut session.transcript;
    transcript.agent = crate::host::claude_code::HOST.name.to_owned();
    let mut awaiting = HashMap::new();
    for record in records.filter(|record| record["isSidechain"] != true) {
        session.cwd = session.cwd.or_else(|| record["cwd"].as_str().map(Into::into));
        let content = &record["message"]["content"];
        if record["type"] == "assistant" {
            transcript.say(&texts(content).join("\n"));
        } else if record["type"] == "user"
            && record["isMeta"] != true
            && record["isCompactSummary"] != true
        {
            let said: Vec<_> = texts(content).into_iter().filter_map(as_typed).collect();
            if !said.is_empty() {
                transcript.hear(&said.join("\n"));
            }
        }
        for block in content.as_array().into_iter().flatten() {
            if let (Some(name), Some(id)) = (block["name"].as_str(), block["id"].as_str()) {
                awaiting.insert(id.to_owned(), transcript.steps.len());
                let (role, name, input) = (role(name), name.to_owned(), block["input"].clone());
                // Until its result shows otherwise: the session may have ended first.
                let refused = role == Role::Mcp;
                let call = ToolCall { role, name, input, refused, ..ToolCall::default() };
                transcript.steps.push(Step::Tool(call));
            } else if let Some(step) =
                block["tool_use_id"].as_str().and_then(|id| awaiting.remove(id))
                && let Step::Tool(call) = &mut transcript.steps[step]
            {
                call.output = texts(&block["content"]).join("\n");
                call.failed = block["is_error"] == true;
                if call.role == Role::Mcp {
                    call.refused = record["toolDenialKind"].is_string()
                        || (call.failed && REFUSALS.iter().any(|it| call.output.starts_with(it)));
                    call.output = as_the_server_said(&call.output, file);
                } else if call.role == Role::Question {
                    let answers = &record["toolUseResult"]["answers"];
                    dialogue::add_answer(transcript, step, |asked| {
                        let answer = &answers[asked["question"].as_str().unwrap_or_default()];
                        answer.as_str().unwrap_or_default().to_owned()
                    });
                }
            }
        }
    }
    session
}

/// An MCP tool's result without Claude Code's own remarks. A long one lies beside the session's file.
fn as_the_server_said(output: &str, session: &Path) -> String {
    let saved = || {
        let (_, name) = output.split_once(&format!("/{LONG_RESULTS}/"))?;
        let name = Path::new(name.split_whitespace().next()?.trim_end_matches('.')).file_name()?;
        text::read(&session.with_extension("").join(LONG_RESULTS).join(name), 16 * MIB).ok()
    };
    let is_notice = CUT_SHORT.iter().any(|start| output.starts_with(start));
    let said = output.split_once(SCHEMA_REMARK).map_or(output, |(said, _)| said);
    is_notice.then(saved).flatten().unwrap_or_else(|| said.to_owned())
}

/// What the user typed, if this is theirs at all.
fn as_typed(text: &str) -> Option<String> {
    let text = text.trim();
    let inside = |tag: &str| {
        Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0)
    };
    match inside("command-name").filter(|_| text.starts_with("<command-")) {
        Some(command) if BUILT_IN.contains(&command) => None,
        Some(command) => Some(
            format!("{command} {}", inside("command-args").unwrap_or_default()).trim().to_owned(),
        ),
        None if text.is_empty() || NOT_THE_USER.iter().any(|start| text.starts_with(start)) => None,
        None => Some(text.to_owned()),
    }
}
