//! How each host finds skills. Cursor's row comes from its documents; the others were measured.

use std::ops::RangeInclusive;

use super::switches::{self, Switches};
use super::{LoadReport, Places};

pub struct LoadRules {
    pub host: &'static str,
    /// Best first. `~/` is the home folder, and the rest lie in the project.
    pub roots: &'static [&'static str],
    /// Whether it also reads the folders between the repository's top and where it starts.
    pub reads_parents: bool,
    /// How many folders may lie between a root and a SKILL.md.
    pub depths: RangeInclusive<usize>,
    /// For each root.
    pub most_folders: usize,
    pub enters_hidden_folders: bool,
    pub enters_skills: bool,
    pub follows_linked_files: bool,
    pub named_by_folder: bool,
    pub frontmatter: Strictness,
    pub required_fields: &'static [&'static str],
    /// Frontmatter switches that keep a skill from the model.
    pub hiding_fields: &'static [&'static str],
    pub reads_openai_yaml: bool,
    pub long_description: LongDescription,
    pub collision: Collision,
    /// The kinds of file that it takes as commands and as subagents.
    pub extensions: (&'static str, &'static str),
    /// A rule file, and the one that displaces it.
    pub displaced: &'static [(&'static str, &'static str)],
    pub switches: fn(&Places, &mut LoadReport) -> Switches,
}

#[derive(PartialEq, PartialOrd)]
pub enum Strictness {
    Optional,
    Present,
    ValidYaml,
}

/// What becomes of a description of over so many characters.
pub enum LongDescription {
    Kept,
    Cut(usize),
    Refused(usize),
}

#[derive(PartialEq)]
pub enum Collision {
    FirstWins,
    /// All stay, and the bare name then means none of them.
    Ambiguous,
    /// One stays, and nothing says which.
    Unsettled,
}

const ANY: usize = usize::MAX;
const DISABLE: &str = "disable-model-invocation";

const USUAL: LoadRules = LoadRules {
    host: "",
    roots: &[],
    reads_parents: true,
    depths: 1..=1,
    most_folders: ANY,
    enters_hidden_folders: false,
    enters_skills: false,
    follows_linked_files: true,
    named_by_folder: false,
    frontmatter: Strictness::Optional,
    required_fields: &[],
    hiding_fields: &[],
    reads_openai_yaml: false,
    long_description: LongDescription::Kept,
    collision: Collision::FirstWins,
    extensions: ("md", "md"),
    displaced: &[],
    switches: |_, _| Switches::default(),
};

pub static ALL: &[LoadRules] = &[
    LoadRules {
        host: "claude-code",
        roots: &["~/.claude/skills", ".claude/skills"],
        named_by_folder: true,
        hiding_fields: &[DISABLE],
        long_description: LongDescription::Cut(1536),
        displaced: &[("AGENTS.md", "CLAUDE.md")],
        switches: switches::claude_code,
        ..USUAL
    },
    LoadRules {
        host: "codex",
        roots: &[".codex/skills", ".agents/skills", "~/.codex/skills", "~/.agents/skills"],
        depths: 0..=6,
        most_folders: 2000,
        enters_skills: true,
        follows_linked_files: false,
        frontmatter: Strictness::Present,
        required_fields: &["description"],
        reads_openai_yaml: true,
        long_description: LongDescription::Cut(1024),
        collision: Collision::Ambiguous,
        extensions: ("md", "toml"),
        displaced: &[("AGENTS.md", "AGENTS.override.md")],
        switches: switches::codex,
        ..USUAL
    },
    LoadRules {
        host: "gemini",
        roots: &[".agents/skills", ".gemini/skills", "~/.agents/skills", "~/.gemini/skills"],
        reads_parents: false,
        depths: 0..=1,
        frontmatter: Strictness::Present,
        required_fields: &["name", "description"],
        extensions: ("toml", "md"),
        switches: switches::gemini,
        ..USUAL
    },
    LoadRules {
        host: "omp",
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
        hiding_fields: &[DISABLE, "hide"],
        displaced: &[("AGENTS.md", ".omp/AGENTS.md")],
        switches: switches::omp,
        ..USUAL
    },
    LoadRules {
        host: "copilot",
        roots: &[
            ".github/skills",
            ".agents/skills",
            ".claude/skills",
            "~/.copilot/skills",
            "~/.agents/skills",
        ],
        depths: 1..=ANY,
        frontmatter: Strictness::ValidYaml,
        hiding_fields: &[DISABLE],
        long_description: LongDescription::Refused(1024),
        switches: switches::copilot,
        ..USUAL
    },
    LoadRules {
        host: "opencode",
        roots: &[
            ".opencode/skills",
            "~/.config/opencode/skills",
            ".agents/skills",
            ".claude/skills",
            "~/.agents/skills",
            "~/.claude/skills",
        ],
        depths: 0..=ANY,
        enters_hidden_folders: true,
        enters_skills: true,
        frontmatter: Strictness::Present,
        required_fields: &["name", "description"],
        collision: Collision::Unsettled,
        switches: switches::opencode,
        ..USUAL
    },
    LoadRules {
        host: "cursor",
        roots: &[
            ".cursor/skills",
            ".agents/skills",
            ".claude/skills",
            ".codex/skills",
            "~/.cursor/skills",
            "~/.agents/skills",
            "~/.claude/skills",
            "~/.codex/skills",
        ],
        depths: 1..=ANY,
        enters_skills: true,
        hiding_fields: &[DISABLE],
        collision: Collision::Unsettled,
        ..USUAL
    },
];
