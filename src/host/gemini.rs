//! Gemini CLI as a host.

use std::time::Duration;

use serde_json::Value;

use super::loading::{Collision, LoadRules, LongDescription, NO_LIMIT, Strictness};
use super::payload::{self, text};
use super::switches::{Effect, SettingsFile};
use super::{
    Action, Answer, Call, Event, HomeVariable, HookEntry, HookFile, HookFormat, Hooks, Host, Kind,
    Passing,
};
use crate::error::Result;

pub static HOST: Host = Host {
    name: "gemini",
    title: "Gemini CLI",
    places: &[
        (".gemini/skills", Kind::Skill),
        (".agents/skills", Kind::Skill),
        (".gemini/commands", Kind::Command),
        (".gemini/agents", Kind::Subagent),
        ("GEMINI.md", Kind::Rule),
    ],
    home_places: &[
        (".gemini/skills", Kind::Skill),
        (".agents/skills", Kind::Skill),
        (".gemini/commands", Kind::Command),
        (".gemini/agents", Kind::Subagent),
        (".gemini/GEMINI.md", Kind::Rule),
    ],
    shell_marks: &["GEMINI_CLI"],
    session_variable: None,
    program: "gemini",
    question_tool: "ask_user",
    signs: &[".gemini", "GEMINI.md"],
    home_folder: ".gemini",
    home_variable: Some(HOME),
    other_home_paths: &["GEMINI.md"],
    memory: None,
    worktrees: None,
    files: &[HookFile::shared(".gemini/settings.json", FORMAT, ENTRIES)],
    home_files: &[HookFile::personal(".gemini/settings.json", FORMAT, ENTRIES)],
    notes: &[
        "It runs a project's hooks only in a trusted folder, and `--skip-trust` does not count.",
    ],
    sandbox_rule: None,
    trust_inquiry: None,
    hooks: Hooks {
        read,
        reply,
        passing,
        reaches_user: |_| true,
        rewrites: false,
        stop_wait: Some(Duration::MAX),
        off_switch,
        reads_comments: true,
        borrowed_call: |_, _| None,
    },
    loading: LoadRules {
        roots: &[".agents/skills", ".gemini/skills", "~/.agents/skills", "~/.gemini/skills"],
        reads_parents: false,
        depths: 0..=1,
        most_folders: NO_LIMIT,
        enters_hidden_folders: false,
        enters_skills: false,
        follows_linked_files: true,
        named_by_folder: false,
        frontmatter: Strictness::Present,
        required_fields: &["name", "description"],
        hiding_fields: &[],
        reads_openai_yaml: false,
        long_description: LongDescription::Kept,
        collision: Collision::FirstWins,
        command_extension: "toml",
        subagent_extension: "md",
        displaced: &[],
        settings_files: &["~/.gemini/settings.json", ".gemini/settings.json"],
        read_switches,
    },
};

pub const HOME: HomeVariable = HomeVariable { name: "GEMINI_CLI_HOME", default: "" };

const FORMAT: HookFormat = HookFormat::Grouped { ticks_per_second: 1000 };
const ENTRIES: &[HookEntry] = &[
    HookEntry::on("SessionStart", Event::SessionStart),
    HookEntry::on("BeforeAgent", Event::TurnStart),
    HookEntry::on("AfterTool", Event::AfterTool).only("write_file|replace|run_shell_command"),
    HookEntry::on("AfterAgent", Event::Stop),
    HookEntry::on("SessionEnd", Event::SessionEnd),
    HookEntry::on("BeforeTool", Event::BeforeSkill).only("activate_skill"),
];

fn read(event: Event, payload: &Value) -> Result<Call> {
    let action = match (event, text(payload, &["tool_name"])) {
        (Event::AfterTool, Some("write_file" | "replace")) => {
            payload::edit(&payload["tool_input"], &["file_path"])
        }
        (Event::AfterTool, Some("read_file" | "activate_skill")) => Action::Nothing,
        _ => event.plain_action(),
    };
    payload::call(payload, action)
}

fn passing(event: Event, payload: &Value) -> Passing {
    let is_skill_call = event == Event::BeforeSkill && payload["tool_name"] == "activate_skill";
    Passing::skill(text(&payload["tool_input"], &["name"]).filter(|_| is_skill_call))
}

fn reply(event: Option<Event>, payload: &Value, answer: &Answer) -> Option<Value> {
    payload::common_reply(ENTRIES, event, payload, answer)
}

fn off_switch(settings: &Value) -> Option<&'static str> {
    let config = &settings["hooksConfig"];
    let mut disabled =
        config["disabled"].as_array().into_iter().flatten().filter_map(Value::as_str);
    if config["enabled"] == false {
        Some("hooksConfig.enabled")
    } else {
        disabled.any(super::is_our_command).then_some("hooksConfig.disabled")
    }
}

fn read_switches(file: &mut SettingsFile) {
    file.set_listed("skills.disabled", Effect::Off);
    file.all_off_unless("skills.enabled");
}
