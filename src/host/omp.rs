//! omp as a host.

use std::time::Duration;

use super::extension::Extension;
use super::{Event, HookEntry, HookFile, HookFormat, Host, Kind};

pub static HOST: Host = Host {
    name: "omp",
    title: "omp",
    places: &[
        (".omp/skills", Kind::Skill),
        (".claude/skills", Kind::Skill),
        (".codex/skills", Kind::Skill),
        (".agents/skills", Kind::Skill),
        (".agent/skills", Kind::Skill),
        (".github/skills", Kind::Skill),
        (".opencode/skills", Kind::Skill),
        (".omp/commands", Kind::Command),
        (".claude/commands", Kind::Command),
        (".agents/commands", Kind::Command),
        (".omp/agents", Kind::Subagent),
        (".omp/AGENTS.md", Kind::Rule),
        (".omp/RULES.md", Kind::Rule),
        (".omp/rules", Kind::Rule),
        (".cursor/rules", Kind::Rule),
        (".github/instructions", Kind::Rule),
        ("AGENTS.md", Kind::Rule),
    ],
    home_places: &[
        (".omp/agent/skills", Kind::Skill),
        (".agents/skills", Kind::Skill),
        (".omp/agent/commands", Kind::Command),
        (".omp/agent/rules", Kind::Rule),
        (".omp/agent/AGENTS.md", Kind::Rule),
    ],
    shell_marks: &["OMPCODE"],
    session_variable: None,
    program: "omp",
    signs: &[".omp"],
    home_folder: ".omp",
    files: &[HookFile::shared(".omp/extensions/skillexam.ts", FORMAT, ENTRIES)],
    home_files: &[HookFile::personal(".omp/agent/extensions/skillexam.ts", FORMAT, ENTRIES)],
    notes: &[],
    hooks: &Extension {
        editors: &["write", "edit"],
        readers: &["read", "grep", "glob", "find", "web_search", "todo"],
        // omp gives up on a handler after 30 seconds, and lets the stop through.
        stop_wait: Some(Duration::from_secs(20)),
        home_variable: ("PI_CODING_AGENT_DIR", ".omp/agent"),
    },
};

const FORMAT: HookFormat = HookFormat::Script(include_str!("extension/omp.ts"));
const ENTRIES: &[HookEntry] = &[
    HookEntry::on("session_start", Event::SessionStart),
    HookEntry::on("before_agent_start", Event::TurnStart),
    HookEntry::on("tool_result", Event::AfterTool),
    HookEntry::on("session_stop", Event::Stop),
    HookEntry::on("session_shutdown", Event::SessionEnd),
    HookEntry::on("tool_call", Event::BeforeSkill),
    HookEntry::on("context", Event::Screen),
];
