//! Codex as a host.

use std::path::Path;

use serde_json::{Value, json};

use super::payload::{self, text};
use super::{
    Answer, Call, Event, Grant, HookEntry, HookFile, HookFormat, Hooks, Host, Inquiry, Kind,
    SandboxRule, Trust,
};
use crate::error::Result;
use crate::root;

pub static HOST: Host = Host {
    name: "codex",
    title: "Codex",
    places: &[
        (".agents/skills", Kind::Skill),
        (".codex/skills", Kind::Skill),
        (".codex/agents", Kind::Subagent),
        ("AGENTS.md", Kind::Rule),
        ("AGENTS.override.md", Kind::Rule),
    ],
    home_places: &[
        (".agents/skills", Kind::Skill),
        (".codex/skills", Kind::Skill),
        (".codex/agents", Kind::Subagent),
        (".codex/prompts", Kind::Command),
        (".codex/AGENTS.md", Kind::Rule),
    ],
    shell_marks: &["CODEX_SESSION_ID", "CODEX_CI"],
    session_variable: Some("CODEX_THREAD_ID"),
    program: "codex",
    signs: &[".codex"],
    home_folder: ".codex",
    files: &[HookFile::shared(".codex/hooks.json", FORMAT, ENTRIES)],
    home_files: &[HookFile::personal(".codex/hooks.json", FORMAT, ENTRIES)],
    notes: &["It skips a hook in silence until you approve it. Start `codex`, trust the project, \
              and approve the skillexam hooks in `/hooks`."],
    hooks: &Codex,
};

const FORMAT: HookFormat = HookFormat::Grouped { ticks_per_second: 1 };
const ENTRIES: &[HookEntry] = &[
    HookEntry::on("SessionStart", Event::SessionStart),
    HookEntry::on("UserPromptSubmit", Event::TurnStart),
    HookEntry::on("PostToolUse", Event::AfterTool).only("apply_patch|Bash"),
    HookEntry::on("Stop", Event::Stop),
    HookEntry::on("SessionEnd", Event::SessionEnd),
];

const SANDBOX_RULE: SandboxRule = SandboxRule {
    grant: Grant::File {
        path: ".codex/rules/skillexam.rules",
        text: "# Written by `skillexam init --allow-run`, and removed by `skillexam uninstall`.\n\
               # An exam starts an agent, which cannot work inside the sandbox.\n\
               prefix_rule(pattern=[\"skillexam\", \"run\"], decision=\"allow\")\n",
    },
    marks: &["CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"],
};

struct Codex;

impl Hooks for Codex {
    fn read(&self, event: Event, payload: &Value) -> Result<Call> {
        let action = match (event, text(payload, &["tool_name"])) {
            (Event::AfterTool, Some("apply_patch")) => payload::patch(&payload["tool_input"]),
            _ => event.plain_action(),
        };
        payload::call(payload, action)
    }

    // Codex drops a whole reply for one key that it does not know.
    fn reply(&self, event: Option<Event>, payload: &Value, answer: &Answer) -> Option<Value> {
        payload::common_reply(ENTRIES, event, payload, answer)
    }

    fn home_variable(&self) -> Option<(&'static str, &'static str)> {
        Some(("CODEX_HOME", ".codex"))
    }

    fn sandbox_rule(&self) -> Option<&'static SandboxRule> {
        Some(&SANDBOX_RULE)
    }

    fn trust_inquiry(&self, dir: &Path) -> Option<Inquiry> {
        let client = json!({ "name": "skillexam", "version": env!("CARGO_PKG_VERSION") });
        let start = json!({ "id": 1, "method": "initialize", "params": { "clientInfo": client } });
        let list = json!({ "id": 2, "method": "hooks/list", "params": { "cwds": [dir.to_string_lossy()] } });
        Some(Inquiry { args: &["app-server"], stdin: format!("{start}\n{list}\n"), read: trust })
    }
}

fn trust(line: &Value, file: &Path) -> Option<Trust> {
    if line["id"] != 2 {
        return None;
    }
    let Some(hooks) = line["result"]["data"][0]["hooks"].as_array() else {
        return Some(Trust::Unknown);
    };
    let is_ours = |hook: &&Value| {
        text(hook, &["sourcePath"])
            .is_some_and(|path| root::real(path.as_ref()) == root::real(file))
            && text(hook, &["command"]).is_some_and(super::is_our_command)
    };
    let ours: Vec<_> = hooks.iter().filter(is_ours).collect();
    let runs = |hook: &&Value| {
        hook["enabled"] != false
            && matches!(hook["trustStatus"].as_str(), Some("trusted" | "managed"))
    };
    Some(match ours.as_slice() {
        [] => Trust::Unread,
        all if all.iter().all(runs) => Trust::Approved,
        _ => Trust::Unapproved,
    })
}
