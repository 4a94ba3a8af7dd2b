//! Gemini CLI as a host.

use serde_json::Value;

use super::payload::{self, text};
use super::{
    Action, Answer, Call, Event, HookEntry, HookFile, HookFormat, Hooks, Host, Kind, Passing,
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
    signs: &[".gemini", "GEMINI.md"],
    home_folder: ".gemini",
    files: &[HookFile::shared(".gemini/settings.json", FORMAT, ENTRIES)],
    home_files: &[HookFile::personal(".gemini/settings.json", FORMAT, ENTRIES)],
    notes: &[
        "It runs a project's hooks only in a trusted folder, and `--skip-trust` does not count.",
    ],
    hooks: &Gemini,
};

const FORMAT: HookFormat = HookFormat::Grouped { ticks_per_second: 1000 };
const ENTRIES: &[HookEntry] = &[
    HookEntry::on("SessionStart", Event::SessionStart),
    HookEntry::on("BeforeAgent", Event::TurnStart),
    HookEntry::on("AfterTool", Event::AfterTool).only("write_file|replace|run_shell_command"),
    HookEntry::on("AfterAgent", Event::Stop),
    HookEntry::on("SessionEnd", Event::SessionEnd),
    HookEntry::on("BeforeTool", Event::BeforeSkill).only("activate_skill"),
];

struct Gemini;

impl Hooks for Gemini {
    fn read(&self, event: Event, payload: &Value) -> Result<Call> {
        let action = match (event, text(payload, &["tool_name"])) {
            (Event::AfterTool, Some("write_file" | "replace")) => {
                payload::edit(&payload["tool_input"], &["file_path"])
            }
            (Event::AfterTool, Some("read_file" | "activate_skill")) => Action::Nothing,
            _ => event.plain_action(),
        };
        payload::call(payload, action)
    }

    fn passing(&self, event: Event, payload: &Value) -> Passing {
        let is_skill_call = event == Event::BeforeSkill && payload["tool_name"] == "activate_skill";
        Passing::skill(text(&payload["tool_input"], &["name"]).filter(|_| is_skill_call))
    }

    fn reply(&self, event: Option<Event>, payload: &Value, answer: &Answer) -> Option<Value> {
        payload::common_reply(ENTRIES, event, payload, answer)
    }

    fn off_switch(&self, settings: &Value) -> Option<&'static str> {
        let config = &settings["hooksConfig"];
        let mut disabled =
            config["disabled"].as_array().into_iter().flatten().filter_map(Value::as_str);
        if config["enabled"] == false {
            Some("hooksConfig.enabled")
        } else {
            disabled.any(super::is_our_command).then_some("hooksConfig.disabled")
        }
    }

    fn reads_comments(&self) -> bool {
        true
    }

    fn home_variable(&self) -> Option<(&'static str, &'static str)> {
        Some(("GEMINI_CLI_HOME", ""))
    }
}
