//! Cursor as a host.

use std::path::PathBuf;

use serde_json::Value;

use super::payload::{self, text};
use super::{Action, Answer, Call, Event, HookEntry, HookFile, HookFormat, Hooks, Host, Kind};
use crate::error::Result;
use crate::process::Env;

pub static HOST: Host = Host {
    name: "cursor",
    title: "Cursor",
    places: &[
        (".cursor/skills", Kind::Skill),
        (".agents/skills", Kind::Skill),
        (".claude/skills", Kind::Skill),
        (".codex/skills", Kind::Skill),
        (".cursor/commands", Kind::Command),
        (".cursor/agents", Kind::Subagent),
        (".cursor/rules", Kind::Rule),
        (".cursorrules", Kind::Rule),
        ("AGENTS.md", Kind::Rule),
    ],
    home_places: &[
        (".cursor/skills", Kind::Skill),
        (".agents/skills", Kind::Skill),
        (".claude/skills", Kind::Skill),
        (".codex/skills", Kind::Skill),
        (".cursor/commands", Kind::Command),
        (".cursor/agents", Kind::Subagent),
    ],
    shell_marks: &["CURSOR_AGENT"],
    session_variable: None,
    program: "cursor-agent",
    signs: &[".cursor", ".cursorrules"],
    home_folder: ".cursor",
    files: &[HookFile::shared(".cursor/hooks.json", FORMAT, ENTRIES)],
    home_files: &[HookFile::personal(".cursor/hooks.json", FORMAT, ENTRIES)],
    notes: &[
        "Headless (`-p`), it cannot refuse a stop, so its agent is only reminded. Enforce exams \
         with `skillexam gate --staged` in a pre-commit hook and `skillexam gate --since REF` in CI.",
        "These hooks follow its documentation, and have not been run against it.",
    ],
    hooks: &Cursor,
};

const FORMAT: HookFormat = HookFormat::Flat { command_key: "command", timeout_key: "timeout" };
/// One name that Cursor does not know would void the whole file.
const ENTRIES: &[HookEntry] = &[
    HookEntry::on("sessionStart", Event::SessionStart),
    HookEntry::on("beforeSubmitPrompt", Event::TurnStart),
    HookEntry::on("postToolUse", Event::AfterTool),
    HookEntry::on("stop", Event::Stop),
    HookEntry::on("sessionEnd", Event::SessionEnd),
];

struct Cursor;

impl Hooks for Cursor {
    fn read(&self, event: Event, payload: &Value) -> Result<Call> {
        let action = match (event, text(payload, &["tool_name"])) {
            (Event::AfterTool, Some("Read" | "Grep" | "Glob")) => Action::Nothing,
            (Event::AfterTool, Some("Write" | "Delete") | None) => {
                payload::edit(payload.get("tool_input").unwrap_or(payload), &["file_path", "path"])
            }
            // A refusal would start again what the user has just interrupted.
            (Event::Stop, _) if matches!(text(payload, &["status"]), Some("aborted" | "error")) => {
                Action::Nothing
            }
            _ => event.plain_action(),
        };
        let call = payload::call(payload, action)?;
        // The user's own hooks start in `~/.cursor`.
        Ok(Call { cwd: call.cwd.or_else(|| workspace(payload)), ..call })
    }

    fn reply(&self, event: Option<Event>, _: &Value, answer: &Answer) -> Option<Value> {
        payload::object([
            ("continue", (event == Some(Event::TurnStart)).then_some(true.into())),
            ("followup_message", answer.refusal.as_deref().map(Value::from)),
            (
                "additional_context",
                answer.for_both().filter(|_| self.reaches_user(event)).map(Value::from),
            ),
        ])
    }

    /// Only by way of the agent, and only these two events can speak to that.
    fn reaches_user(&self, event: Option<Event>) -> bool {
        matches!(event, Some(Event::SessionStart | Event::AfterTool))
    }

    fn borrowed_call(&self, payload: &Value, env: &Env) -> Option<PathBuf> {
        payload.get("cursor_version")?;
        Some(workspace(payload).unwrap_or_else(|| env.cwd.clone()))
    }
}

fn workspace(payload: &Value) -> Option<PathBuf> {
    payload["workspace_roots"][0].as_str().map(PathBuf::from)
}
