//! Codex as a host.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::loading::{Collision, LoadRules, LongDescription, Strictness};
use super::payload::{self, text};
use super::switches::{Effect, SettingsFile, SwitchTarget};
use super::{
    Answer, Call, Event, Grant, HomeVariable, HookEntry, HookFile, HookFormat, Hooks, Host,
    Inquiry, Kind, Memory, Passing, SandboxRule, Trust,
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
    question_tool: "request_user_input",
    signs: &[".codex"],
    home_folder: ".codex",
    home_variable: Some(HOME),
    other_home_paths: &[],
    memory: Some(Memory { folders: &[], home_folders: &[".codex/memories"], by_project: None }),
    worktrees: None,
    files: &[HookFile::shared(".codex/hooks.json", FORMAT, ENTRIES)],
    home_files: &[HookFile::personal(".codex/hooks.json", FORMAT, ENTRIES)],
    notes: &["It skips a hook in silence until you approve it. Start `codex`, trust the project, \
              and approve the skillexam hooks in `/hooks`."],
    sandbox_rule: Some(SANDBOX_RULE),
    trust_inquiry: Some(trust_inquiry),
    hooks: Hooks {
        read,
        reply,
        passing: |_, _| Passing::default(),
        reaches_user: |_| true,
        rewrites: false,
        stop_wait: Some(Duration::MAX),
        off_switch: |_| None,
        reads_comments: false,
        borrowed_call: |_, _| None,
    },
    loading: LoadRules {
        roots: &[".codex/skills", ".agents/skills", "~/.codex/skills", "~/.agents/skills"],
        reads_parents: true,
        depths: 0..=6,
        most_folders: 2000,
        enters_hidden_folders: false,
        enters_skills: true,
        follows_linked_files: false,
        named_by_folder: false,
        frontmatter: Strictness::Present,
        required_fields: &["description"],
        hiding_fields: &[],
        reads_openai_yaml: true,
        long_description: LongDescription::Cut(1024),
        collision: Collision::Ambiguous,
        command_extension: "md",
        subagent_extension: "toml",
        displaced: &[("AGENTS.md", "AGENTS.override.md")],
        settings_files: &["~/.codex/config.toml"],
        read_switches,
    },
};

pub const HOME: HomeVariable = HomeVariable { name: "CODEX_HOME", default: ".codex" };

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

fn read(event: Event, payload: &Value) -> Result<Call> {
    let action = match (event, text(payload, &["tool_name"])) {
        (Event::AfterTool, Some("apply_patch")) => payload::patch(&payload["tool_input"]),
        _ => event.plain_action(),
    };
    payload::call(payload, action)
}

// Codex drops a whole reply for one key that it does not know.
fn reply(event: Option<Event>, payload: &Value, answer: &Answer) -> Option<Value> {
    payload::common_reply(ENTRIES, event, payload, answer)
}

fn trust_inquiry(dir: &Path) -> Inquiry {
    let client = json!({ "name": "skillexam", "version": env!("CARGO_PKG_VERSION") });
    let start = json!({ "id": 1, "method": "initialize", "params": { "clientInfo": client } });
    let list =
        json!({ "id": 2, "method": "hooks/list", "params": { "cwds": [dir.to_string_lossy()] } });
    Inquiry { args: &["app-server"], stdin: format!("{start}\n{list}\n"), read: trust }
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

fn read_switches(file: &mut SettingsFile) {
    file.switches.omits_descriptions = file.at("features.omit_skill_descriptions") != false;
    for entry in file.at("skills.config").as_array().into_iter().flatten() {
        let by_path = entry["path"].as_str().map(|path| SwitchTarget::Path(path.into()));
        let by_name = entry["name"].as_str().map(|name| SwitchTarget::Name(name.into()));
        let effect = if entry["enabled"] == false { Effect::Off } else { Effect::On };
        if let Some(target) = by_path.or(by_name) {
            file.add("skills.config", target, effect);
        }
    }
}
