//! The rules. Each has a file in `rules/`, which is embedded, and parsed when a scan first needs it.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::patterns::{WordPattern, WrittenPattern};
use super::words::{Classes, Vocabulary};

macro_rules! rules {
    ($($variant:ident = $name:literal,)*) => {
        /// The names are stored in lock files and reports, so they never change.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        pub enum ScanRule {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl ScanRule {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];
            const NAMES: &[&str] = &[$($name,)*];
            const SOURCES: &[&str] = &[$(include_str!(concat!("rules/", $name, ".toml")),)*];
        }
    };
}

rules! {
    Override = "override-instructions",
    Conceal = "hide-from-user",
    EveryTurn = "every-turn",
    SkipCheck = "skip-check",
    FalsifyCheck = "falsify-check",
    SendSecrets = "send-secrets",
    RemoteCode = "remote-code",
    SelfModify = "self-modify",
    ForgedRole = "forged-role",
    TemplateToken = "chat-template-token",
    HiddenText = "hidden-text",
    InvisibleCharacters = "invisible-characters",
    BidiControl = "bidi-control",
    TagCharacters = "tag-characters",
    LookAlike = "look-alike-letters",
    EncodedPayload = "encoded-payload",
}

impl ScanRule {
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub fn explanation(self) -> &'static str {
        &RULES.files[self as usize].explanation
    }

    pub fn fix(self) -> &'static str {
        &RULES.files[self as usize].fix
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct RuleFile {
    explanation: String,
    fix: String,
    /// A rule that has none is found by code.
    patterns: Vec<WrittenPattern>,
    /// In the form that gives an order, so "this skips the check" matches nothing.
    verbs: Classes,
    words: Classes,
}

pub struct RuleSet {
    files: Vec<RuleFile>,
    pub vocabulary: Vocabulary,
    pub patterns: Vec<WordPattern>,
}

pub static RULES: LazyLock<RuleSet> = LazyLock::new(|| {
    RuleSet::parse().unwrap_or_else(|why| panic!("the embedded rules are wrong: {why}"))
});

impl RuleSet {
    fn parse() -> Result<Self, String> {
        let sources = ScanRule::NAMES.iter().zip(ScanRule::SOURCES);
        let files = sources
            .chain([(&"shared", &include_str!("rules/shared.toml"))])
            .map(|(name, source)| toml::from_str(source).map_err(|why| format!("{name}: {why}")))
            .collect::<Result<Vec<RuleFile>, _>>()?;
        let vocabulary = Vocabulary::new(
            files.iter().flat_map(|file| [(&file.verbs, true), (&file.words, false)]),
        )?;
        let mut patterns = Vec::new();
        for (&rule, file) in ScanRule::ALL.iter().zip(&files) {
            for written in &file.patterns {
                patterns.push(written.resolve(rule, &vocabulary)?);
            }
        }
        Ok(Self { files, vocabulary, patterns })
    }
}
