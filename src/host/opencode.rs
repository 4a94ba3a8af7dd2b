//! OpenCode as a host.

use super::extension::Extension;
use super::{Event, HookEntry, HookFile, HookFormat, Host, Kind};

pub static HOST: Host = Host {
    name: "opencode",
    title: "OpenCode",
    places: &[
        (".opencode/skills", Kind::Skill),
        (".claude/skills", Kind::Skill),
        (".agents/skills", Kind::Skill),
        (".opencode/commands", Kind::Command),
        (".opencode/agents", Kind::Subagent),
        ("AGENTS.md", Kind::Rule),
    ],
    home_places: &[
        (".config/opencode/skills", Kind::Skill),
        (".claude/skills", Kind::Skill),
        (".agents/skills", Kind::Skill),
        (".config/opencode/commands", Kind::Command),
        (".config/opencode/agents", Kind::Subagent),
        (".config/opencode/AGENTS.md", Kind::Rule),
    ],
    shell_marks: &["OPENCODE"],
    session_variable: None,
    program: "opencode",
    signs: &[".opencode", "opencode.json", "opencode.jsonc"],
    home_folder: ".config/opencode",
    files: &[HookFile::shared(".opencode/plugins/skillexam.ts", FORMAT, ENTRIES)],
    home_files: &[HookFile::personal(".config/opencode/plugins/skillexam.ts", FORMAT, ENTRIES)],
    notes: &["It cannot refuse a stop, so its agent is only reminded. Enforce exams with \
              `skillexam gate --staged` in a pre-commit hook and `skillexam gate --since REF` in CI."],
    hooks: &Extension {
        editors: &["write", "edit"],
        readers: &["read", "grep", "glob", "list", "skill", "webfetch", "todowrite"],
        stop_wait: None,
        home_variable: ("XDG_CONFIG_HOME", ".config"),
    },
};

const FORMAT: HookFormat = HookFormat::Script(include_str!("extension/opencode.ts"));
const ENTRIES: &[HookEntry] = &[
    HookEntry::on("session.created", Event::SessionStart),
    HookEntry::on("chat.message", Event::TurnStart),
    HookEntry::on("tool.execute.after", Event::AfterTool),
    HookEntry::on("session.idle", Event::Stop),
    HookEntry::on("tool.execute.before", Event::BeforeSkill),
    HookEntry::on("experimental.chat.system.transform", Event::Screen),
];
