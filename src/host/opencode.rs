//! OpenCode as a host.

use super::extension::{self, ToolNames};
use super::loading::{Collision, LoadRules, LongDescription, NO_LIMIT, Strictness};
use super::switches::{Effect, SettingsFile};
use super::{Event, HomeVariable, HookEntry, HookFile, HookFormat, Hooks, Host, Kind};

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
    question_tool: "question",
    signs: &[".opencode", "opencode.json", "opencode.jsonc"],
    home_folder: ".config/opencode",
    home_variable: Some(HomeVariable { name: "XDG_CONFIG_HOME", default: ".config" }),
    other_home_paths: &[".opencode", ".local/share/opencode"],
    memory: None,
    worktrees: None,
    files: &[HookFile::shared(".opencode/plugins/skillexam.ts", FORMAT, ENTRIES)],
    home_files: &[HookFile::personal(".config/opencode/plugins/skillexam.ts", FORMAT, ENTRIES)],
    notes: &["It cannot refuse a stop, so its agent is only reminded. Enforce exams with \
              `skillexam gate --staged` in a pre-commit hook and `skillexam gate --since REF` in CI."],
    sandbox_rule: None,
    trust_inquiry: None,
    hooks: Hooks {
        read: |event, payload| TOOLS.read(event, payload),
        reply: extension::reply,
        passing: extension::passing,
        reaches_user: |_| true,
        rewrites: true,
        stop_wait: None,
        off_switch: |_| None,
        reads_comments: false,
        borrowed_call: |_, _| None,
    },
    loading: LoadRules {
        roots: &[
            ".opencode/skills",
            "~/.config/opencode/skills",
            ".agents/skills",
            ".claude/skills",
            "~/.agents/skills",
            "~/.claude/skills",
        ],
        reads_parents: true,
        depths: 0..=NO_LIMIT,
        most_folders: NO_LIMIT,
        enters_hidden_folders: true,
        enters_skills: true,
        follows_linked_files: true,
        named_by_folder: false,
        frontmatter: Strictness::Present,
        required_fields: &["name", "description"],
        hiding_fields: &[],
        reads_openai_yaml: false,
        long_description: LongDescription::Kept,
        collision: Collision::Unsettled,
        command_extension: "md",
        subagent_extension: "md",
        displaced: &[],
        settings_files: &[
            "~/.config/opencode/opencode.json",
            "~/.config/opencode/opencode.jsonc",
            "opencode.json",
            "opencode.jsonc",
        ],
        read_switches,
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

const TOOLS: ToolNames = ToolNames {
    editors: &["write", "edit"],
    readers: &["read", "grep", "glob", "list", "skill", "webfetch", "todowrite"],
};

fn read_switches(file: &mut SettingsFile) {
    const KEY: &str = "permission.skill";
    let permission = file.at(KEY);
    let for_all = permission.is_string().then_some(("*", &permission));
    let each = permission.as_object().into_iter().flatten();
    for (pattern, action) in each.map(|(name, action)| (name.as_str(), action)).chain(for_all) {
        file.set(KEY, pattern, if action == "deny" { Effect::Off } else { Effect::On });
    }
}
