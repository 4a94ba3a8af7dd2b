//! Copilot CLI as a host.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use super::loading::{
    Collision, DISABLE_INVOCATION, LoadRules, LongDescription, NO_LIMIT, Strictness,
};
use super::payload::{self, text};
use super::switches::{Effect, SettingsFile};
use super::{
    Action, Answer, Call, Event, HomeVariable, HookEntry, HookFile, HookFormat, Hooks, Host, Kind,
    Passing,
};
use crate::error::Result;
use crate::process::Env;

pub static HOST: Host = Host {
    name: "copilot",
    title: "Copilot CLI",
    places: &[
        (".github/skills", Kind::Skill),
        (".claude/skills", Kind::Skill),
        (".agents/skills", Kind::Skill),
        (".claude/commands", Kind::Command),
        (".github/prompts", Kind::Command),
        (".github/agents", Kind::Subagent),
        ("AGENTS.md", Kind::Rule),
        ("CLAUDE.md", Kind::Rule),
        ("GEMINI.md", Kind::Rule),
        (".github/copilot-instructions.md", Kind::Rule),
        (".github/instructions", Kind::Rule),
        (".claude/rules", Kind::Rule),
    ],
    home_places: &[
        (".copilot/skills", Kind::Skill),
        (".agents/skills", Kind::Skill),
        (".copilot/agents", Kind::Subagent),
        (".copilot/copilot-instructions.md", Kind::Rule),
    ],
    shell_marks: &["COPILOT_CLI"],
    session_variable: Some("COPILOT_AGENT_SESSION_ID"),
    program: "copilot",
    question_tool: "ask_user",
    signs: &[
        ".github/copilot-instructions.md",
        ".github/instructions",
        ".github/skills",
        ".github/prompts",
        ".github/agents",
        ".github/hooks",
    ],
    home_folder: ".copilot",
    home_variable: Some(HOME),
    other_home_paths: &[".github"],
    memory: None,
    worktrees: None,
    files: &[HookFile::shared(".github/hooks/skillexam.json", FORMAT, ENTRIES)],
    home_files: &[HookFile::personal(".copilot/hooks/skillexam.json", FORMAT, ENTRIES)],
    notes: &[
        "It runs a project's hooks only when it is started in that folder, and trusts it.",
        "It removes API keys from its shell, so `skillexam run` there needs an agent and a judge \
         that are logged in, or a key under a name of your own in `api_key_env`.",
    ],
    sandbox_rule: None,
    trust_inquiry: None,
    hooks: Hooks {
        read,
        reply,
        passing,
        reaches_user,
        rewrites: false,
        stop_wait: Some(Duration::MAX),
        off_switch,
        reads_comments: false,
        borrowed_call,
    },
    loading: LoadRules {
        roots: &[
            ".github/skills",
            ".agents/skills",
            ".claude/skills",
            "~/.copilot/skills",
            "~/.agents/skills",
        ],
        reads_parents: true,
        depths: 1..=NO_LIMIT,
        most_folders: NO_LIMIT,
        enters_hidden_folders: false,
        enters_skills: false,
        follows_linked_files: true,
        named_by_folder: false,
        frontmatter: Strictness::ValidYaml,
        required_fields: &[],
        hiding_fields: &[DISABLE_INVOCATION],
        reads_openai_yaml: false,
        long_description: LongDescription::Refused(1024),
        collision: Collision::FirstWins,
        command_extension: "md",
        subagent_extension: "md",
        displaced: &[],
        settings_files: &["~/.copilot/settings.json"],
        read_switches,
    },
};

pub const HOME: HomeVariable = HomeVariable { name: "COPILOT_HOME", default: ".copilot" };

const FORMAT: HookFormat = HookFormat::Flat { command_key: "bash", timeout_key: "timeoutSec" };
const ENTRIES: &[HookEntry] = &[
    HookEntry::on("sessionStart", Event::SessionStart),
    HookEntry::on("userPromptSubmitted", Event::TurnStart),
    HookEntry::on("postToolUse", Event::AfterTool),
    HookEntry::on("agentStop", Event::Stop),
    HookEntry::on("sessionEnd", Event::SessionEnd),
    HookEntry::on("preToolUse", Event::BeforeSkill).only("skill"),
];

/// Through Claude Code's hooks, the same call comes with Claude Code's names.
fn read(event: Event, payload: &Value) -> Result<Call> {
    let input = input(payload);
    let action = match (event, text(payload, &["toolName", "tool_name"])) {
        (Event::AfterTool, Some("edit" | "create" | "Edit" | "Write")) => {
            payload::edit(input, &["path", "file_path"])
        }
        (Event::AfterTool, Some("apply_patch")) => payload::patch(input),
        (
            Event::AfterTool,
            Some("view" | "grep" | "rg" | "glob" | "skill" | "web_fetch" | "report_intent"),
        ) => Action::Nothing,
        _ => event.plain_action(),
    };
    Ok(Call { command: payload::command(input), ..payload::call(payload, action)? })
}

fn passing(event: Event, payload: &Value) -> Passing {
    Passing::skill(text(input(payload), &["skill"]).filter(|_| event == Event::BeforeSkill))
}

fn reply(event: Option<Event>, _: &Value, answer: &Answer) -> Option<Value> {
    let refusal = answer.refusal.as_deref();
    let (verdict, word, reason) = match event {
        Some(Event::BeforeSkill) => ("permissionDecision", "deny", "permissionDecisionReason"),
        _ => ("decision", "block", "reason"),
    };
    payload::object([
        (verdict, refusal.map(|_| word.into())),
        (reason, refusal.map(Value::from)),
        ("additionalContext", answer.for_both().filter(|_| reaches_user(event)).map(Value::from)),
    ])
}

/// Only by way of the agent, which a stop that is allowed cannot reach.
fn reaches_user(event: Option<Event>) -> bool {
    matches!(event, Some(Event::SessionStart | Event::TurnStart | Event::AfterTool))
}

fn off_switch(settings: &Value) -> Option<&'static str> {
    (settings["disableAllHooks"] == true).then_some("disableAllHooks")
}

fn borrowed_call(payload: &Value, env: &Env) -> Option<PathBuf> {
    // A Claude Code started from Copilot's shell has its variables, but sends no timestamp.
    env.get("COPILOT_CLI").and(payload.get("timestamp"))?;
    env.get("COPILOT_PROJECT_DIR").or(text(payload, &["cwd"])).map(PathBuf::from)
}

fn input(payload: &Value) -> &Value {
    payload.get("toolArgs").unwrap_or(&payload["tool_input"])
}

fn read_switches(file: &mut SettingsFile) {
    file.set_listed("disabledSkills", Effect::Off);
}
