//! Claude Code as a host.

use std::time::Duration;

use serde_json::{Value, json};

use super::loading::{
    Collision, DISABLE_INVOCATION, LoadRules, LongDescription, NO_LIMIT, Strictness,
};
use super::payload::{self, text};
use super::switches::{Effect, SettingsFile};
use super::{
    Action, Answer, Background, Call, Event, Grant, HomeVariable, HookEntry, HookFile, HookFormat,
    Hooks, Host, Kind, ListEntries, Memory, Passing, SandboxRule,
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
    question_tool: "AskUserQuestion",
    signs: &[".claude", "CLAUDE.md"],
    home_folder: ".claude",
    home_variable: Some(HOME),
    other_home_paths: &[".claude.json", "CLAUDE.md"],
    memory: Some(Memory {
        folders: &[".claude/agent-memory", ".claude/agent-memory-local"],
        home_folders: &[".claude/agent-memory"],
        by_project: Some(".claude/projects"),
    }),
    worktrees: Some(".claude/worktrees"),
    // Started in a subfolder, Claude Code reads the local file and not the shared one.
    files: &[
        HookFile::shared(".claude/settings.json", FORMAT, ENTRIES),
        HookFile::local(".claude/settings.local.json", FORMAT, ENTRIES),
    ],
    home_files: &[HookFile::personal(".claude/settings.json", FORMAT, ENTRIES)],
    notes: &[],
    sandbox_rule: Some(SANDBOX_RULE),
    trust_inquiry: None,
    hooks: Hooks {
        read,
        reply,
        passing,
        reaches_user: |_| true,
        rewrites: false,
        stop_wait: Some(Duration::MAX),
        off_switch,
        reads_comments: false,
        borrowed_call: |_, _| None,
    },
    loading: LoadRules {
        roots: &["~/.claude/skills", ".claude/skills"],
        reads_parents: true,
        depths: 1..=1,
        most_folders: NO_LIMIT,
        enters_hidden_folders: false,
        enters_skills: false,
        follows_linked_files: true,
        named_by_folder: true,
        frontmatter: Strictness::Optional,
        required_fields: &[],
        hiding_fields: &[DISABLE_INVOCATION],
        reads_openai_yaml: false,
        long_description: LongDescription::Cut(1536),
        collision: Collision::FirstWins,
        command_extension: "md",
        subagent_extension: "md",
        displaced: &[("AGENTS.md", "CLAUDE.md")],
        settings_files: &[
            "~/.claude/settings.json",
            ".claude/settings.json",
            ".claude/settings.local.json",
        ],
        read_switches,
    },
};

pub const HOME: HomeVariable = HomeVariable { name: "CLAUDE_CONFIG_DIR", default: ".claude" };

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

fn read(event: Event, payload: &Value) -> Result<Call> {
    let action = match event {
        Event::AfterTool => tool_action(payload),
        Event::Stop => Action::Stop(background(payload)),
        _ => event.plain_action(),
    };
    payload::call(payload, action)
}

fn passing(event: Event, payload: &Value) -> Passing {
    let called = text(&payload["tool_input"], &["skill", "subagent_type"]);
    Passing::skill(
        called.or(text(payload, &["command_name"])).filter(|_| event == Event::BeforeSkill),
    )
}

fn reply(event: Option<Event>, payload: &Value, answer: &Answer) -> Option<Value> {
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

fn off_switch(settings: &Value) -> Option<&'static str> {
    (settings["disableAllHooks"] == true).then_some("disableAllHooks")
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

fn read_switches(file: &mut SettingsFile) {
    for (name, value) in file.at("skillOverrides").as_object().into_iter().flatten() {
        let effect = match value.as_str() {
            Some("off") => Effect::Off,
            Some("user-invocable-only") => Effect::NamedOnly,
            Some("name-only") => Effect::NoDescription,
            _ => Effect::On,
        };
        file.set("skillOverrides", name, effect);
    }
}
