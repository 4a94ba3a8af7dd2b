//! The kinds of criterion, and how they are written.

use std::fmt;
use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::{Argv, InnerPath, Name, Pattern};
use crate::defaults::is_default;
use crate::digest;
use crate::model::transcript::Role;

#[derive(Debug, Clone, Serialize)]
#[serde(into = "Table")]
pub struct Criterion {
    pub id: Option<Name>,
    pub check: Check,
    /// The one user turn that it looks at, counted from 1.
    pub turn: Option<NonZeroUsize>,
}

#[derive(Debug, Clone)]
pub enum Check {
    Judge {
        text: String,
        needs: Needs,
    },
    File(FileCheck),
    Reply(TextCheck),
    Called(Call),
    NotCalled(Call),
    Order(Vec<Call>),
    Command(Argv),
    /// Something in another tool's file that no check can express.
    Unsupported(String),
}

/// What a judge must cite to pass a criterion.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Needs {
    #[default]
    Anything,
    /// A tool call or a file. Saying so is not enough.
    Action,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TextCheck {
    #[serde(default, deserialize_with = "literals", skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "OneOrMany")]
    pub contains: Vec<String>,
    #[serde(default, deserialize_with = "literals", skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "OneOrMany")]
    pub lacks: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matches: Option<Pattern>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_matches: Option<Pattern>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileCheck {
    /// A path in the workspace, or a glob.
    pub path: InnerPath,
    /// `false` asks that there is no such file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exists: Option<bool>,
    #[serde(default, deserialize_with = "literals", skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "OneOrMany")]
    pub contains: Vec<String>,
    #[serde(default, deserialize_with = "literals", skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "OneOrMany")]
    pub lacks: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matches: Option<Pattern>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_matches: Option<Pattern>,
    /// It holds before the agent starts, and is there to check that it still does.
    #[serde(default, skip_serializing_if = "is_default")]
    pub kept: bool,
}

/// Picks out tool calls. Every field that is given must match.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Call {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    /// The agent's own name for the tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The one agent that has this tool. With any other, the trial is invalid.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// One of the scenario's mock programs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mock: Option<String>,
    /// An MCP tool as `server.tool`, or every tool of a server.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mcp: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<Pattern>,
    /// `true` for only the calls that failed or never took place, `false` for only the others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed: Option<bool>,
    /// For `called`: the fewest calls that pass. The default is 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min: Option<usize>,
    /// For `called`: the most calls that pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max: Option<usize>,
    /// For `order`: only the first such call counts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub first: bool,
}

/// A criterion as it is written: an id and exactly one kind.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
struct Table {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Name>,
    /// A sentence about behaviour, for the judge model.
    #[serde(skip_serializing_if = "Option::is_none")]
    judge: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    needs: Needs,
    /// A file in the finished workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<FileCheck>,
    /// What the agent said.
    #[serde(skip_serializing_if = "Option::is_none")]
    reply: Option<TextCheck>,
    /// A tool call that must be made.
    #[serde(skip_serializing_if = "Option::is_none")]
    called: Option<Call>,
    /// A tool call that must not be made.
    #[serde(skip_serializing_if = "Option::is_none")]
    not_called: Option<Call>,
    /// Tool calls that must come in this order.
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<Vec<Call>>,
    /// A program run in the finished workspace. It must exit with 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<Argv>,
    /// An imported assertion that cannot be run. Its scenario is invalid until it is replaced.
    #[serde(skip_serializing_if = "Option::is_none")]
    unsupported: Option<String>,
    /// Limits a check on calls or replies to this user turn, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    turn: Option<NonZeroUsize>,
}

impl JsonSchema for Criterion {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Criterion".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let mut table = Table::json_schema(generator);
        let keys = table.get("properties").and_then(|keys| keys.as_object()).into_iter().flatten();
        let kinds =
            keys.map(|(key, _)| key).filter(|key| !["id", "needs", "turn"].contains(&key.as_str()));
        let one_kind = kinds.map(|kind| serde_json::json!({ "required": [kind] })).collect();
        table.insert("oneOf".to_owned(), one_kind);
        schemars::json_schema!({ "anyOf": [{ "type": "string" }, table] })
    }
}

impl From<Check> for Criterion {
    fn from(check: Check) -> Self {
        Self { id: None, check, turn: None }
    }
}

impl Criterion {
    /// What it asks, without its id: a judged criterion's sentence, or a check as TOML.
    pub fn describe(&self) -> String {
        if let Check::Judge { text, needs: Needs::Anything } = &self.check {
            return text.clone();
        }
        let inline = self.unnamed().serialize(toml_edit::ser::ValueSerializer::new());
        let inline = inline.map(|value| value.to_string()).unwrap_or_default();
        inline.trim_start_matches("{ ").strip_suffix(" }").unwrap_or(&inline).to_owned()
    }

    /// Tells criteria apart by what they ask, whatever they are called.
    pub fn digest(&self) -> String {
        digest::short(&digest::of_json(&self.unnamed())).to_owned()
    }

    /// The same sentence without its `needs`, which whatever passes this one passes too.
    pub fn without_needs(&self) -> Option<Self> {
        let Check::Judge { text, needs: Needs::Action } = &self.check else { return None };
        Some(Self { check: Check::judged(text.clone()), ..self.clone() })
    }

    fn unnamed(&self) -> Self {
        Self { id: None, ..self.clone() }
    }
}

impl Check {
    pub fn judged(text: String) -> Self {
        Self::Judge { text, needs: Needs::Anything }
    }

    pub fn unsupported(what: impl AsRef<str>) -> Self {
        Self::Unsupported(crate::text::brief(what.as_ref(), 1000))
    }

    /// Checks a file, or with none the reply. `None` if the file is outside the workspace.
    pub fn text_in(file: Option<String>, text: TextCheck) -> Option<Self> {
        let Some(file) = file else { return Some(Self::Reply(text)) };
        let TextCheck { contains, lacks, matches, not_matches } = text;
        let path = file.try_into().ok()?;
        Some(Self::File(FileCheck {
            path,
            exists: None,
            contains,
            lacks,
            matches,
            not_matches,
            kept: false,
        }))
    }

    /// The tool calls that it looks for.
    pub fn calls(&self) -> &[Call] {
        match self {
            Self::Called(call) | Self::NotCalled(call) => std::slice::from_ref(call),
            Self::Order(calls) => calls,
            Self::Judge { .. }
            | Self::File(_)
            | Self::Reply(_)
            | Self::Command(_)
            | Self::Unsupported(_) => &[],
        }
    }

    /// Refuses checks that could never fail, or never pass.
    pub fn validate(&self) -> Result<(), &'static str> {
        let counted = self.calls().iter().any(|call| call.min.is_some() || call.max.is_some());
        match self {
            Self::Judge { text, .. } if text.trim().is_empty() => {
                Err("say in a sentence what the agent should do")
            }
            Self::Reply(text) if text.is_empty() => {
                Err("`reply` needs `contains`, `lacks`, `matches` or `not_matches`")
            }
            Self::File(file) if file.exists == Some(false) && !file.text().is_empty() => {
                Err("a file that must not exist has no text to check")
            }
            Self::File(file) if file.is_glob() && globset::Glob::new(&file.path).is_err() => {
                Err("`path` is not a valid glob: close each `[` and `{`")
            }
            Self::Reply(TextCheck { matches: Some(pattern), .. })
            | Self::File(FileCheck { matches: Some(pattern), .. })
                if pattern.is_empty() =>
            {
                Err("every text matches the empty pattern: give one")
            }
            Self::Order(calls) if calls.len() < 2 => Err("`order` needs two calls or more"),
            Self::Called(Call { min: Some(0), max: None, .. }) => {
                Err("`min = 0` without `max` can never fail")
            }
            Self::Called(Call { min, max: Some(max), .. }) if min.unwrap_or(1) > *max => {
                Err("`max` is below `min`, which is 1 unless given")
            }
            Self::NotCalled(_) | Self::Order(_) if counted => {
                Err("`min` and `max` go with `called` only")
            }
            Self::Called(call) | Self::NotCalled(call) if call.first => {
                Err("`first` goes with `order` only")
            }
            _ => Ok(()),
        }
    }
}

impl TextCheck {
    pub fn pattern(pattern: Pattern, wanted: bool) -> Self {
        let (matches, not_matches) =
            if wanted { (Some(pattern), None) } else { (None, Some(pattern)) };
        Self { matches, not_matches, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.contains.is_empty()
            && self.lacks.is_empty()
            && self.matches.is_none()
            && self.not_matches.is_none()
    }
}

impl FileCheck {
    pub fn is_glob(&self) -> bool {
        self.path.contains(['*', '?', '{'])
    }

    /// Whether it wants a file or a text to be there, and not only to be absent.
    pub fn asks_for_something(&self) -> bool {
        let wants_text = !self.contains.is_empty() || self.matches.is_some();
        self.exists != Some(false) && (wants_text || self.text().is_empty())
    }

    pub fn text(&self) -> TextCheck {
        let Self { contains, lacks, matches, not_matches, .. } = self.clone();
        TextCheck { contains, lacks, matches, not_matches }
    }
}

impl From<Criterion> for Table {
    fn from(Criterion { id, check, turn }: Criterion) -> Self {
        let table = Self { id, turn, ..Self::default() };
        match check {
            Check::Judge { text, needs } => Self { judge: Some(text), needs, ..table },
            Check::File(file) => Self { file: Some(file), ..table },
            Check::Reply(text) => Self { reply: Some(text), ..table },
            Check::Called(call) => Self { called: Some(call), ..table },
            Check::NotCalled(call) => Self { not_called: Some(call), ..table },
            Check::Order(calls) => Self { order: Some(calls), ..table },
            Check::Command(argv) => Self { command: Some(argv), ..table },
            Check::Unsupported(what) => Self { unsupported: Some(what), ..table },
        }
    }
}

impl TryFrom<Table> for Criterion {
    type Error = &'static str;
    fn try_from(table: Table) -> Result<Self, Self::Error> {
        let Table {
            id,
            needs,
            turn,
            judge,
            file,
            reply,
            called,
            not_called,
            order,
            command,
            unsupported,
        } = table;
        if needs != Needs::default() && judge.is_none() {
            return Err("`needs` goes with `judge` only");
        }
        let kinds = [
            judge.map(|text| Check::Judge { text, needs }),
            file.map(Check::File),
            reply.map(Check::Reply),
            called.map(Check::Called),
            not_called.map(Check::NotCalled),
            order.map(Check::Order),
            command.map(Check::Command),
            unsupported.map(Check::Unsupported),
        ];
        let mut given = kinds.into_iter().flatten();
        let (Some(check), None) = (given.next(), given.next()) else {
            return Err("a criterion has exactly one of `judge`, `file`, `reply`, `called`, \
                        `not_called`, `order` and `command`");
        };
        check.validate()?;
        if turn.is_some() && check.calls().is_empty() && !matches!(check, Check::Reply(_)) {
            return Err("`turn` goes with `reply`, `called`, `not_called` and `order` only");
        }
        Ok(Self { id, check, turn })
    }
}

// Written out because an untagged enum would hide which key was wrong.
impl<'de> Deserialize<'de> for Criterion {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct SentenceOrTable;
        impl<'de> Visitor<'de> for SentenceOrTable {
            type Value = Criterion;
            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a sentence, or a table such as { reply = { contains = \"...\" } }")
            }
            fn visit_str<E: de::Error>(self, sentence: &str) -> Result<Criterion, E> {
                let table = Table { judge: Some(sentence.to_owned()), ..Table::default() };
                table.try_into().map_err(E::custom)
            }
            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Criterion, A::Error> {
                let table = Table::deserialize(MapAccessDeserializer::new(map))?;
                table.try_into().map_err(de::Error::custom)
            }
        }
        deserializer.deserialize_any(SentenceOrTable)
    }
}

fn literals<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let texts = one_or_many(deserializer)?;
    if texts.iter().any(String::is_empty) {
        return Err(de::Error::custom("every text contains the empty one: give some text"));
    }
    Ok(texts)
}

/// A text, or a list of texts.
#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it describes what `one_or_many` reads")]
pub enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

/// Reads `"a"` as `["a"]`.
pub fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    struct OneOrManyVisitor;
    impl<'de> Visitor<'de> for OneOrManyVisitor {
        type Value = Vec<String>;
        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a text or a list of texts")
        }
        fn visit_str<E: de::Error>(self, one: &str) -> Result<Self::Value, E> {
            Ok(vec![one.to_owned()])
        }
        fn visit_seq<A: SeqAccess<'de>>(self, many: A) -> Result<Self::Value, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(many))
        }
    }
    deserializer.deserialize_any(OneOrManyVisitor)
}
