//! Every rule, by the name that `[lint]` knows it by.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum LintSeverity {
    /// Something cannot work, or breaks the Agent Skills specification.
    Error,
    /// Advice, or a guess that may be wrong.
    Warning,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LintRule {
    pub name: &'static str,
    pub severity: LintSeverity,
}

macro_rules! rules {
    ($($constant:ident: $severity:ident $name:literal,)*) => {
        $(pub const $constant: LintRule = LintRule { name: $name, severity: LintSeverity::$severity };)*
        pub const NAMES: &[&str] = &[$($name),*];
    };
}

rules! {
    BROKEN_EXAM: Error "broken-exam",
    ORPHANED_EXAM: Error "orphaned-exam",
    NO_SCENARIOS: Error "no-scenarios",
    NO_CRITERIA: Error "no-criteria",
    BLANK_PROMPT: Error "blank-prompt",
    UNSUPPORTED_CRITERION: Error "unsupported-criterion",
    MISSING_FIXTURE: Error "missing-fixture",
    NO_INCIDENT: Warning "no-incident",
    PINS_WORDING: Warning "pins-wording",
    GIVEN_AWAY: Warning "given-away",
    WORDS_SUFFICE: Warning "words-suffice",
    ONLY_MUST_NOT: Warning "only-must-not",
    NEVER_MATCHES: Warning "never-matches",
    ALWAYS_MATCHES: Warning "always-matches",
    HOLDS_ALREADY: Warning "holds-already",
    UNSTAGED_FILE: Warning "unstaged-file",
    UNMOCKED_TOOL: Warning "unmocked-tool",
    UNANSWERED_QUESTIONS: Warning "unanswered-questions",
    CHANGED_SINCE_IMPORT: Warning "changed-since-import",
    STRAY_EVALS: Warning "stray-evals",
    UNREAD_KEY: Warning "unread-key",

    UNREADABLE: Error "unreadable",
    NO_FRONTMATTER: Error "no-frontmatter",
    FRONTMATTER_NOT_FIRST: Error "frontmatter-not-first",
    INVALID_YAML: Error "invalid-yaml",
    FILE_NAME_CASE: Error "file-name-case",
    MISSING_NAME: Error "missing-name",
    INVALID_NAME: Error "invalid-name",
    NAME_MISMATCH: Error "name-mismatch",
    MISSING_DESCRIPTION: Error "missing-description",
    INVALID_FIELD: Error "invalid-field",
    DEAD_LINK: Error "dead-link",
    LENIENT_YAML: Warning "lenient-yaml",
    BYTE_ORDER_MARK: Warning "byte-order-mark",
    LINKED_SKILL_FILE: Warning "linked-skill-file",
    LONG_SKILL: Warning "long-skill",
    MISSING_MARKER: Warning "missing-marker",
}
