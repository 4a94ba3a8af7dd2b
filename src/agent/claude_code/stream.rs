//! Claude Code's `stream-json` output.

use serde_json::Value;

use crate::agent::content_text;
use crate::agent::headless::{CallOutcome, StreamFormat, TurnReading};
use crate::host::claude_code::HOST;
use crate::llm;
use crate::model::transcript::{Role, Usage};

pub const QUESTION_TOOL: &str = "AskUserQuestion";

const NO_SANDBOX: &[&str] = &["Sandbox is required", "The command was not run: the sandbox"];

pub static STREAM: StreamFormat = StreamFormat {
    host: &HOST,
    log_in: "run `claude` and log in, or set ANTHROPIC_API_KEY",
    read,
    read_log: None,
};

fn read(line: &Value, reading: &mut TurnReading) -> bool {
    let content = &line["message"]["content"];
    let blocks = content.as_array().into_iter().flatten();
    match line["type"].as_str().unwrap_or_default() {
        "assistant" if line["is_api_error_message"] != true => {
            let main_thread = line["parent_tool_use_id"].is_null();
            let model = &line["message"]["model"];
            if main_thread && model.as_str().is_some_and(|model| !model.starts_with('<')) {
                reading.note_model(model);
                reading.replied();
            }
            // Its notes between tool calls come as thinking, and its user sees them as words.
            let notes = line["narration_block_indexes"].as_array();
            for (index, block) in blocks.enumerate() {
                if main_thread && notes.is_some_and(|notes| notes.contains(&index.into())) {
                    reading.say(&block["thinking"]);
                }
                agent_block(block, main_thread, reading);
            }
        }
        "user" if line["isReplay"] == true => {
            let text = content_text(content);
            let command = text.split_once("<command-name>/").and_then(|(_, it)| it.split_once('<'));
            command.into_iter().for_each(|(name, _)| reading.transcript.load(name));
        }
        "user" => {
            // A skill that runs in a fork is not replayed. The fork's first message is its text.
            let parent = line["parent_tool_use_id"].as_str().unwrap_or_default();
            let forked = parent.strip_prefix("forked-command-");
            if let Some(name) = forked.filter(|_| !content_text(content).is_empty()) {
                reading.transcript.load(name);
            }
            blocks.for_each(|block| tool_result(block, line, reading));
        }
        "system" if line["subtype"] == "api_retry" => retry(line, reading),
        "system" if line["subtype"] == "task_started" => {
            reading.call_is_under_way(&line["tool_use_id"])
        }
        "result" => result(line, reading),
        "system" | "assistant" => {}
        _ => return false,
    }
    true
}

fn agent_block(block: &Value, main_thread: bool, reading: &mut TurnReading) {
    match (block["type"].as_str(), block["name"].as_str()) {
        (Some("text"), _) if main_thread => reading.say(&block["text"]),
        (Some("tool_use"), Some(name)) => {
            reading.start_call(&block["id"], role(name), name, block["input"].clone());
        }
        _ => {}
    }
}

fn tool_result(block: &Value, line: &Value, reading: &mut TurnReading) {
    let (id, output) = (&block["tool_use_id"], content_text(&block["content"]));
    // It does not pass on every line of a subagent's.
    let is_stray = !line["parent_tool_use_id"].is_null() && !reading.awaits(id);
    if block["type"] != "tool_result" || is_stray {
        return;
    }
    if block["is_error"] != true {
        return reading.end_call(id, output, CallOutcome::Done);
    }
    let mut notes = line["tool_result_meta"].as_array().into_iter().flatten();
    let note = notes.find(|note| note["id"] == *id).unwrap_or(&Value::Null);
    let printed = output.strip_prefix("Exit code ").map(|rest| rest.split_once('\n'));
    let outcome = match note["call_ended"].as_str() {
        Some("stopped_during_run" | "task_stopped") => CallOutcome::Failed,
        Some("target_unavailable" | "not_started") => CallOutcome::Refused,
        _ if note["non_execution_kind"].is_string() => CallOutcome::Refused,
        _ if printed.is_some() => CallOutcome::Failed,
        _ => CallOutcome::of_error(&output, &["<tool_use_error>"]),
    };
    if reading.call(id).is_some_and(|call| call.role == Role::Shell) {
        match printed {
            Some(printed) => reading.notice_sandbox_failure(printed.unwrap_or_default().1, &[]),
            None => reading.notice_sandbox_failure(&output, NO_SANDBOX),
        }
    }
    reading.end_call(id, output, outcome);
}

pub fn role(tool: &str) -> Role {
    match tool {
        "Read" | "NotebookRead" => Role::Read,
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => Role::Write,
        "Bash" | "PowerShell" | "Monitor" => Role::Shell,
        "Glob" | "Grep" | "LS" => Role::Search,
        "WebFetch" | "WebSearch" => Role::Web,
        "Agent" | "Task" => Role::Subagent,
        "Skill" | "SlashCommand" => Role::Skill,
        QUESTION_TOOL => Role::Question,
        _ if tool.starts_with("mcp__") => Role::Mcp,
        _ => Role::Other,
    }
}

/// Claude Code bounds its other retries itself.
fn retry(line: &Value, reading: &mut TurnReading) {
    let (message, status) = match line["error"].as_str() {
        Some("authentication_failed") => ("it could not log in (401)", 401),
        Some("billing_error") => ("its account is out of quota or credit", 402),
        _ => return,
    };
    reading.fail(&message.into(), &status.into());
    reading.retrying();
}

/// Each turn has one, and so has each piece of work in the background.
fn result(line: &Value, reading: &mut TurnReading) {
    // The cost is the total so far, and the tokens are not.
    reading.transcript.usage.cost_usd = None;
    reading.transcript.usage +=
        Usage { cost_usd: line["total_cost_usd"].as_f64(), ..llm::anthropic_usage(&line["usage"]) };
    if reading.transcript.model.is_none() {
        let models = line["modelUsage"].as_object();
        reading.transcript.model = models.and_then(|models| models.keys().next_back().cloned());
    }
    reading.finished = true;
    let was_cut_off = matches!(line["stop_reason"].as_str(), Some("refusal" | "max_tokens"));
    if line["subtype"] == "error_max_turns" {
        reading.out_of_turns = true;
    } else if line["is_error"] == true || was_cut_off {
        // An API error still has the subtype `success`.
        let words = [&line["result"], &line["errors"][0], &line["subtype"]];
        let message = words.into_iter().find(|words| words.is_string()).unwrap_or(&Value::Null);
        // Its codes are surer than its words, and a used-up plan has the status of a busy server.
        let status = match line["api_error"].as_str().or(line["api_error_code"].as_str()) {
            Some("no_credential") => 401.into(),
            Some("usage_limit_reached" | "enforced_spend_limit_reached") => 402.into(),
            _ => line["api_error_status"].clone(),
        };
        reading.fail(message, &status);
    } else if !line["structured_output"].is_null() {
        reading.transcript.say(&line["structured_output"].to_string());
    } else if reading.transcript.messages().next().is_none() {
        reading.say(&line["result"]);
    }
}
