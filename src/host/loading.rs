//! The terms in which a host says how it finds skills, for `list --host`.

use std::ops::RangeInclusive;

use super::switches::SettingsFile;

pub struct LoadRules {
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
    pub command_extension: &'static str,
    pub subagent_extension: &'static str,
    /// A rule file, and the one that displaces it.
    pub displaced: &'static [(&'static str, &'static str)],
    /// The settings that can turn a skill off, weakest first. They are written like `roots`.
    pub settings_files: &'static [&'static str],
    pub read_switches: fn(&mut SettingsFile),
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

/// In a skill's folder. It can keep the model from picking the skill.
pub const OPENAI_YAML: &str = "agents/openai.yaml";
/// For a host that sets no limit.
pub const NO_LIMIT: usize = usize::MAX;
/// The frontmatter field by which most hosts let a skill hide from the model.
pub const DISABLE_INVOCATION: &str = "disable-model-invocation";
