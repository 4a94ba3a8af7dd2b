//! Claude Code as a host.

use serde_json::{Value, json};

use super::payload::{self, text};
use super::{
    Action, Answer, Background, Call, Event, Grant, HookEntry, HookFile, HookFormat, Hooks, Host,
    Kind, ListEntries, Passing, SandboxRule,
};
use crate::error::Result;

pub static HOST: Host = Host {
    name: "claude-code",
    title: "Claude Code",
    places: &[
        (".claude/skills", Kind::Skill),
        (".claude/commands", Kind::Command),
        (".claude/agents", Kind::Subagent),
        (".claude/rules", Kind::Rule),
        (".claude/CLAUDE.md", Kind::Rule),
        ("CLAUDE.md", Kind::Rule),
        ("CLAUDE.local.md", Kind::Rule),
    ],
    home_places: &[
        (".claude/skills", Kind::Skill),
        (".claude/commands", Kind::Command),
        (".claude/agents", Kind::Subagent),
        (".claude/rules", Kind::Rule),
        (".claude/CLAUDE.md", Kind::Rule),
    ],
    shell_marks: &["CLAUDECODE"],
    session_variable: Some("CLAUDE_CODE_SESSION_ID"),
    program: "claude",
    signs: &[".claude", "CLAUDE.md"],
    home_folder: ".claude",
    // Started in a subfolder, Claude Code reads the local file and not the shared one.
    files: &[
        HookFile::shared(".claude/settings.json", FORMAT, ENTRIES),
        HookFile::local(".claude/settings.local.json", FORMAT, ENTRIES),
    ],
    home_files: &[HookFile::personal(".claude/settings.json", FORMAT, ENTRIES)],
    notes: &[],
    hooks: &ClaudeCode,
};

const FORMAT: HookFormat = HookFormat::Grouped { ticks_per_second: 1 };
const ENTRIES: &[HookEntry] = &[
    HookEntry::on("SessionStart", Event::SessionStart),
    HookEntry::on("UserPromptSubmit", Event::TurnStart),
    HookEntry::on("PostToolUse", Event::AfterTool)
        .only("Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell"),
    // A command that exits non-zero comes here instead, and may have written all the same.
    HookEntry::on("PostToolUseFailure", Event::AfterTool).only("Bash|PowerShell"),
    HookEntry::on("Stop", Event::Stop),
    HookEntry::on("SessionEnd", Event::SessionEnd),
    HookEntry::on("PreToolUse", Event::BeforeSkill).only("Skill|Agent|Task"),
    // `/name` calls no tool.
    HookEntry::on("UserPromptExpansion", Event::BeforeSkill),
];

const SANDBOX_RULE: SandboxRule = SandboxRule {
    grant: Grant::Settings {
        lists: &[
            ListEntries {
                table: "permissions",
                key: "allow",
                entries: &[
                    "Bash(skillexam run *)",
                    "Bash(skillexam show *)",
                    "Bash(skillexam later *)",
                ],
            },
            ListEntries {
                table: "sandbox",
                key: "excludedCommands",
                entries: &["skillexam run *"],
            },
        ],
        switch: "/sandbox/enabled",
    },
    marks: &["SANDBOX_RUNTIME"],
};

struct ClaudeCode;

impl Hooks for ClaudeCode {
    fn read(&self, event: Event, payload: &Value) -> Result<Call> {
        let action = match event {
            Event::AfterTool => tool_action(payload),
            Event::Stop => Action::Stop(background(payload)),
            _ => event.plain_action(),
        };
        payload::call(payload, action)
    }

    fn passing(&self, event: Event, payload: &Value) -> Passing {
        let called = text(&payload["tool_input"], &["skill", "subagent_type"]);
        Passing::skill(
            called.or(text(payload, &["command_name"])).filter(|_| event == Event::BeforeSkill),
        )
    }

    fn reply(&self, event: Option<Event>, payload: &Value, answer: &Answer) -> Option<Value> {
        if let Some(reason) =
            answer.refusal.as_ref().filter(|_| payload["hook_event_name"] == "PreToolUse")
        {
            let denial = json!({ "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason });
            return payload::object([
                ("hookSpecificOutput", Some(denial)),
                ("systemMessage", answer.for_user().map(Value::from)),
            ]);
        }
        payload::common_reply(ENTRIES, event, payload, answer)
    }

    fn off_switch(&self, settings: &Value) -> Option<&'static str> {
        (settings["disableAllHooks"] == true).then_some("disableAllHooks")
    }

    fn sandbox_rule(&self) -> Option<&'static SandboxRule> {
        Some(&SANDBOX_RULE)
    }

    fn home_variable(&self) -> Option<(&'static str, &'static str)> {
        Some(("CLAUDE_CONFIG_DIR", ".claude"))
    }
}

fn tool_action(payload: &Value) -> Action {
    match text(payload, &["tool_name"]) {
        Some("Write" | "Edit" | "MultiEdit" | "NotebookEdit") => {
            payload::edit(&payload["tool_input"], &["file_path", "notebook_path"])
        }
        Some("Read" | "Glob" | "Grep" | "Skill" | "WebFetch" | "WebSearch") => Action::Nothing,
        _ => Action::Shell,
    }
}

fn background(payload: &Value) -> Background {
    let tasks = payload["background_tasks"].as_array().into_iter().flatten();
    let mut background = Background::default();
    for task in tasks.filter(|task| task["status"] == "running") {
        background.anything = true;
        background.subagent |= task["type"].as_str().is_some_and(|kind| kind.contains("agent"));
        background.exam |= task["command"].as_str().is_some_and(|line| line.contains("skillexam"));
    }
    background
}
