//! The calls that Codex leaves out of its output: those that it refuses, and those that its sandbox
//! makes fail at once. They are the very ones that a `not_called` is written for.

use std::path::Path;
use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;
use serde_json::{Value, json};

use super::{NOT_STARTED, script, unwrapped};
use crate::agent::content_text;
use crate::agent::headless::{CallOutcome, TurnReading};
use crate::model::transcript::{Role, Step, ToolCall};

/// How stderr tells of a call that failed. It does so even where a script catches the error.
const LOGGED: &str = " ERROR codex_core::tools::router: error=";

static PATCHED_FILE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)\*\*\* (Add|Update|Delete) File: (.+)$").expect("the pattern is valid")
});

/// The words by which Codex takes a failure for its sandbox's doing.
const SIGNS: &[&str] = &[
    "read-only file system",
    "operation not permitted",
    "permission denied",
    "failed to write file",
    "sandbox",
    "seccomp",
    "landlock",
];

/// One call of the model's, as the session's file has it.
struct Attempt<'a> {
    call: &'a Value,
    output: String,
    /// The items that were completed while it ran.
    items: Vec<&'a Value>,
    /// The errors that were logged while it ran.
    errors: Vec<&'a str>,
    /// The turn's commands that Codex's output does show.
    shown: &'a [String],
    workspace: &'a Path,
}

/// Adds them to the last turn, from the session's own record and the log on stderr.
pub fn restore(record: &[Value], log: &str, workspace: &Path, reading: &mut TurnReading) {
    let start = record.iter().rposition(|line| line["payload"]["type"] == "task_started");
    let turn = &record[start.unwrap_or(0)..];
    let steps = &reading.transcript.steps;
    let mut next = steps.iter().rposition(Step::is_users).map_or(0, |at| at + 1);
    next += steps[next..].iter().take_while(|step| !step.is_agents()).count();
    let shown: Vec<_> = steps[next..].iter().filter_map(shell_command).collect();
    let errors = log.lines().filter_map(|line| line.split_once(LOGGED));
    let mut errors = errors.map(|(time, error)| (millisecond(time), error)).peekable();
    for (at, line) in turn.iter().enumerate() {
        let event = &line["payload"];
        let mut later = reading.transcript.steps[next..].iter();
        next += later.position(|step| is_step_of(&event["item"], step)).map_or(0, |at| at + 1);

        let is_its_call = |line: &Value| line["payload"]["call_id"] == event["call_id"];
        let is_output = event["call_id"].is_string() && event.get("output").is_some();
        let Some(call) = is_output.then(|| turn[..at].iter().position(is_its_call)).flatten()
        else {
            continue;
        };
        let ended = millisecond(line["timestamp"].as_str().unwrap_or_default());
        let logged = std::iter::from_fn(|| errors.next_if(|(time, _)| *time <= ended));
        let attempt = Attempt {
            call: &turn[call]["payload"],
            output: content_text(&event["output"]),
            items: turn[call..at].iter().filter_map(|line| line["payload"].get("item")).collect(),
            errors: logged.map(|(_, error)| error).collect(),
            shown: &shown,
            workspace,
        };
        if let Some(command) = attempt.still_running() {
            let mut later = reading.transcript.steps[next..].iter().map(shell_command);
            next += later.position(|shown| shown.as_ref() == Some(&command)).map_or(0, |at| at + 1);
        }
        for call in attempt.left_out() {
            if let Some((_, printed)) = call.output.split_once("Output:\n") {
                reading.notice_sandbox_failure(printed.trim_start(), &[]);
            }
            reading.transcript.steps.insert(next, Step::Tool(call));
            next += 1;
        }
    }
}

impl Attempt<'_> {
    /// Its item comes only when it ends, and it is shown where it began.
    fn still_running(&self) -> Option<String> {
        let input: Value = crate::json::parse(self.call["arguments"].as_str()?).ok()?;
        self.output.contains("\nProcess running").then_some(input["cmd"].as_str()?.to_owned())
    }

    fn left_out(&self) -> Vec<ToolCall> {
        let name = self.call["name"].as_str().unwrap_or_default();
        let written = content_text(self.call.get("arguments").unwrap_or(&self.call["input"]));
        match name {
            "exec" => self.of_script(&written),
            // It waits for a script that is still running.
            "wait" => self.of_script(""),
            _ => self.of_direct_call(name, &written).into_iter().collect(),
        }
    }

    fn of_direct_call(&self, name: &str, written: &str) -> Option<ToolCall> {
        let input = crate::json::parse(written).unwrap_or_else(|_| Value::from(written));
        let own_item = self.items.iter().find(|item| item["id"] == self.call["call_id"]);
        let header = self.output.split("Output:").next().unwrap_or_default();
        let outcome = match header.split_once("\nProcess ").map(|(_, state)| state) {
            Some(state) if state.starts_with("exited") => {
                CallOutcome::of_exit(state.starts_with("exited with code 0"))
            }
            Some(_) => CallOutcome::Done,
            None => CallOutcome::Refused,
        };
        let command = ["cmd", "command", "chars"].iter().find_map(|key| input[key].as_str());
        match (name, command) {
            // What is typed into a running shell is never shown.
            ("write_stdin", Some(typed)) if !typed.is_empty() => {
                Some(shell(typed, &self.output, outcome))
            }
            ("exec_command" | "shell_command", Some(command)) => {
                let has_run = own_item.is_some() || outcome != CallOutcome::Refused;
                let is_patch = own_item.is_some_and(|item| item["type"] == "FileChange");
                if is_patch || (has_run && self.shown.iter().any(|shown| shown == command)) {
                    None
                } else if !has_run
                    && self.output.contains("patch")
                    && PATCHED_FILE.is_match(command)
                {
                    Some(self.patch(command, &self.output))
                } else {
                    Some(shell(command, &self.output, outcome))
                }
            }
            _ if own_item.is_some() => None,
            ("apply_patch", _) => Some(self.patch(written, &self.output)),
            _ => {
                let is_its = |error: &&str| self.output.starts_with(error);
                let space = self.call["namespace"].as_str().filter(|it| it.starts_with("mcp__"));
                let space = space.map(|space| format!("{}__", space.trim_end_matches('_')));
                (self.errors.iter().any(is_its) || self.output.starts_with("unsupported "))
                    .then(|| refused(&(space.unwrap_or_default() + name), input, &self.output))
            }
        }
    }

    /// A command that it spells out counts only where something was blocked, since it may lie in
    /// a branch that was not taken.
    fn of_script(&self, source: &str) -> Vec<ToolCall> {
        let ran = self.items.iter().filter_map(|item| command_of(item));
        let ran: Vec<_> = ran.collect();
        let mut unrun = script::commands(source);
        unrun.retain(|written| !ran.iter().any(|command| script::is_like(written, command)));
        let thrown = self.output.split_once("Script error:\n").map(|(_, error)| error);
        let thrown = thrown.filter(|thrown| !self.errors.iter().any(|it| thrown.starts_with(it)));
        let named = self.errors.iter().copied().chain(thrown).filter_map(rejected_command);
        let named: Vec<_> = named.collect();
        unrun.retain(|written| !named.iter().any(|command| script::is_like(written, command)));

        let mut calls = Vec::new();
        for error in self.errors.iter().copied().chain(thrown) {
            let missing = error.strip_prefix("TypeError: tools.");
            let missing = missing.and_then(|rest| rest.split_once(" is not a function"));
            if let Some(command) = rejected_command(error) {
                calls.push(shell(&command, error, CallOutcome::Refused));
            } else if let Some((name, _)) = missing {
                calls.push(refused(name, source.into(), error));
            } else if error.starts_with("patch rejected") || error.starts_with("apply_patch") {
                calls.push(self.patch(&source.replace("\\n", "\n"), error));
            } else if error.contains(NOT_STARTED) {
                // Its output shows this one.
            } else if ["approval policy", "exec_command", "login shell"]
                .iter()
                .any(|start| error.starts_with(start))
            {
                // Where the script puts the command together, its source is the nearest thing.
                let commands =
                    if unrun.is_empty() { vec![source.into()] } else { unrun.split_off(0) };
                calls.extend(
                    commands.iter().map(|command| shell(command, error, CallOutcome::Refused)),
                );
            } else if self.errors.contains(&error) {
                calls.push(refused("exec", source.into(), error));
            }
        }
        if SIGNS.iter().any(|sign| self.output.to_lowercase().contains(sign)) {
            let mut spelt = script::commands(source);
            spelt.retain(|written| {
                let restored = calls.iter().map(ToolCall::input_text);
                !restored.chain(self.shown.iter().cloned()).any(|it| script::is_like(written, &it))
            });
            calls.extend(
                spelt.iter().map(|command| shell(command, &self.output, CallOutcome::Failed)),
            );
        }
        calls
    }

    /// In the shape that a patch has when it is applied.
    fn patch(&self, patch: &str, error: &str) -> ToolCall {
        let changes = PATCHED_FILE.captures_iter(patch).map(|file| {
            let path = self.workspace.join(file[2].trim());
            json!({ "path": path.to_string_lossy(), "kind": file[1].to_lowercase() })
        });
        refused("apply_patch", json!({ "changes": changes.collect::<Value>() }), error)
    }
}

/// From: exec_command failed: CreateProcess { message: "Rejected(\"`bash -c 'rm -rf x'` rejected: …
fn rejected_command(error: &str) -> Option<String> {
    let (quoted, _) = error.split_once("Rejected(\\\"`")?.1.rsplit_once("` rejected")?;
    Some(unwrapped(&script::unescaped(&script::unescaped(quoted))))
}

fn shell(command: &str, output: &str, outcome: CallOutcome) -> ToolCall {
    let mut call = refused("shell", json!({ "command": command }), output);
    outcome.mark(&mut call);
    call
}

fn refused(name: &str, input: Value, error: &str) -> ToolCall {
    let role = match name {
        "shell" | "exec_command" | "shell_command" => Role::Shell,
        "apply_patch" => Role::Write,
        "view_image" => Role::Read,
        "spawn_agent" => Role::Subagent,
        _ if name.starts_with("mcp__") => Role::Mcp,
        _ => Role::Other,
    };
    let (name, output) = (name.to_owned(), error.to_owned());
    let mut call = ToolCall { role, name, input, output, ..ToolCall::default() };
    CallOutcome::Refused.mark(&mut call);
    call
}

fn is_step_of(item: &Value, step: &Step) -> bool {
    match (item["type"].as_str(), step) {
        (Some("AgentMessage"), Step::Message { .. }) => true,
        (Some("CommandExecution"), _) => shell_command(step).as_deref() == command_of(item),
        (Some("FileChange"), Step::Tool(call)) => call.role == Role::Write,
        (Some("McpToolCall"), Step::Tool(call)) => call.role == Role::Mcp,
        _ => false,
    }
}

fn command_of(item: &Value) -> Option<&str> {
    item["command"].as_array()?.last()?.as_str()
}

fn shell_command(step: &Step) -> Option<String> {
    match step {
        Step::Tool(call) if call.role == Role::Shell => Some(call.input_text()),
        _ => None,
    }
}

/// The record has no finer times.
fn millisecond(time: &str) -> Option<i64> {
    time.parse().ok().map(Timestamp::as_millisecond)
}
