//! Cursor as a host.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use super::loading::{
    Collision, DISABLE_INVOCATION, LoadRules, LongDescription, NO_LIMIT, Strictness,
};
use super::payload::{self, text};
use super::{
    Action, Answer, Call, Event, HookEntry, HookFile, HookFormat, Hooks, Host, Kind, Passing,
};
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
    // Its other name, `agent`, could be any program.
    program: "cursor-agent",
    question_tool: "AskQuestion",
    signs: &[".cursor", ".cursorrules"],
    home_folder: ".cursor",
    home_variable: None,
    other_home_paths: &[],
    memory: None,
    worktrees: None,
    files: &[HookFile::shared(".cursor/hooks.json", FORMAT, ENTRIES)],
    home_files: &[HookFile::personal(".cursor/hooks.json", FORMAT, ENTRIES)],
    notes: &[
        "Headless (`-p`), it cannot refuse a stop, so its agent is only reminded. Enforce exams \
         with `skillexam gate --staged` in a pre-commit hook and `skillexam gate --since REF` in CI.",
        "These hooks follow its documentation, and have not been run against it.",
    ],
    sandbox_rule: None,
    trust_inquiry: None,
    hooks: Hooks {
        read,
        reply,
        passing: |_, _| Passing::default(),
        reaches_user,
        rewrites: false,
        stop_wait: Some(Duration::MAX),
        off_switch: |_| None,
        reads_comments: false,
        borrowed_call,
    },
    // From its documents. The other hosts' were measured.
    loading: LoadRules {
        roots: &[
            ".cursor/skills",
            ".agents/skills",
            ".claude/skills",
            ".codex/skills",
            "~/.cursor/skills",
            "~/.agents/skills",
            "~/.claude/skills",
            "~/.codex/skills",
        ],
        reads_parents: true,
        depths: 1..=NO_LIMIT,
        most_folders: NO_LIMIT,
        enters_hidden_folders: false,
        enters_skills: true,
        follows_linked_files: true,
        named_by_folder: false,
        frontmatter: Strictness::Optional,
        required_fields: &[],
        hiding_fields: &[DISABLE_INVOCATION],
        reads_openai_yaml: false,
        long_description: LongDescription::Kept,
        collision: Collision::Unsettled,
        command_extension: "md",
        subagent_extension: "md",
        displaced: &[],
        settings_files: &[],
        read_switches: |_| {},
    },
};

const FORMAT: HookFormat = HookFormat::Flat { command_key: "command", timeout_key: "timeout" };
/// One name that Cursor does not know would void the whole file.
const ENTRIES: &[HookEntry] = &[
    HookEntry::on("sessionStart", Event::SessionStart),
    HookEntry::on("beforeSubmitPrompt", Event::TurnStart),
    HookEntry::on("postToolUse", Event::AfterTool),
    // A command that fails may have written first.
    HookEntry::on("postToolUseFailure", Event::AfterTool).only("Shell"),
    // By default Cursor stops calling it after five follow-ups. `max_blocks` is our own limit.
    HookEntry::on("stop", Event::Stop).without_limit("loop_limit"),
    HookEntry::on("sessionEnd", Event::SessionEnd),
];

fn read(event: Event, payload: &Value) -> Result<Call> {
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

fn reply(event: Option<Event>, _: &Value, answer: &Answer) -> Option<Value> {
    payload::object([
        ("continue", (event == Some(Event::TurnStart)).then_some(true.into())),
        ("followup_message", answer.refusal.as_deref().map(Value::from)),
        ("additional_context", answer.for_both().filter(|_| reaches_user(event)).map(Value::from)),
    ])
}

/// Only by way of the agent, and only these two events can speak to that.
fn reaches_user(event: Option<Event>) -> bool {
    matches!(event, Some(Event::SessionStart | Event::AfterTool))
}

fn borrowed_call(payload: &Value, env: &Env) -> Option<PathBuf> {
    payload.get("cursor_version")?;
    Some(workspace(payload).unwrap_or_else(|| env.cwd.clone()))
}

fn workspace(payload: &Value) -> Option<PathBuf> {
    payload["workspace_roots"][0].as_str().map(PathBuf::from)
}
