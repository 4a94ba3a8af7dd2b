//! omp as a host.

use std::time::Duration;

use super::extension::{self, ToolNames};
use super::loading::{
    Collision, DISABLE_INVOCATION, LoadRules, LongDescription, NO_LIMIT, Strictness,
};
use super::switches::{Effect, SettingsFile};
use super::{Event, HomeVariable, HookEntry, HookFile, HookFormat, Hooks, Host, Kind};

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
        (".agent/skills", Kind::Skill),
        (".omp/agent/commands", Kind::Command),
        (".omp/agent/rules", Kind::Rule),
        (".omp/agent/AGENTS.md", Kind::Rule),
    ],
    shell_marks: &["OMPCODE"],
    session_variable: None,
    program: "omp",
    question_tool: "ask",
    signs: &[".omp"],
    home_folder: ".omp",
    home_variable: Some(HOME),
    other_home_paths: &[".pi", ".agent", ".codeium"],
    memory: None,
    worktrees: None,
    files: &[HookFile::shared(".omp/extensions/skillexam.ts", FORMAT, ENTRIES)],
    home_files: &[HookFile::personal(".omp/agent/extensions/skillexam.ts", FORMAT, ENTRIES)],
    notes: &[],
    sandbox_rule: None,
    trust_inquiry: None,
    hooks: Hooks {
        read: |event, payload| TOOLS.read(event, payload),
        reply: extension::reply,
        passing: extension::passing,
        reaches_user: |_| true,
        rewrites: true,
        // omp gives up on a handler after 30 seconds, and lets the stop through.
        stop_wait: Some(Duration::from_secs(20)),
        off_switch: |_| None,
        reads_comments: false,
        borrowed_call: |_, _| None,
    },
    loading: LoadRules {
        roots: &[
            ".omp/skills",
            "~/.omp/agent/skills",
            ".claude/skills",
            ".agent/skills",
            ".agents/skills",
            "~/.agent/skills",
            "~/.agents/skills",
            ".codex/skills",
            ".opencode/skills",
            ".github/skills",
        ],
        reads_parents: true,
        depths: 1..=1,
        most_folders: NO_LIMIT,
        enters_hidden_folders: false,
        enters_skills: false,
        follows_linked_files: true,
        named_by_folder: false,
        frontmatter: Strictness::Optional,
        required_fields: &[],
        hiding_fields: &[DISABLE_INVOCATION, "hide"],
        reads_openai_yaml: false,
        long_description: LongDescription::Kept,
        collision: Collision::FirstWins,
        command_extension: "md",
        subagent_extension: "md",
        displaced: &[("AGENTS.md", ".omp/AGENTS.md")],
        settings_files: &["~/.omp/agent/config.yml", ".omp/config.yml"],
        read_switches,
    },
};

pub const HOME: HomeVariable = HomeVariable { name: "PI_CODING_AGENT_DIR", default: ".omp/agent" };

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

const TOOLS: ToolNames = ToolNames {
    editors: &["write", "edit"],
    readers: &["read", "grep", "glob", "find", "web_search", "todo"],
};

fn read_switches(file: &mut SettingsFile) {
    if !file.at("skills.includeSkills")[0].is_null() {
        file.set("skills.includeSkills", "*", Effect::Off);
        file.set_listed("skills.includeSkills", Effect::On);
    }
    file.set_listed("skills.ignoredSkills", Effect::Off);
    file.all_off_unless("skills.enabled");
}
