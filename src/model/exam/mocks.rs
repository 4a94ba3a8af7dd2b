//! Canned replies, for programs on the PATH and for MCP tools.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::{Name, Pattern};
use crate::defaults::is_default;

/// The first reply whose `args` match answers the call.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MockReply {
    /// Searched for in the arguments, joined by spaces. Without it, every call matches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub args: Option<Pattern>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stdout: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stderr: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub exit: u8,
    /// How many calls it answers before it is used up. Without it, there is no limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub times: Option<NonZeroU32>,
}

/// Mocked tools, by server and then by name.
pub type McpMocks = BTreeMap<Name, BTreeMap<Name, McpTool>>;

/// Written as a list of replies, or as a table where the tool is described too.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(into = "WrittenTool")]
pub struct McpTool {
    pub description: Option<String>,
    pub schema: Option<Map<String, Value>>,
    pub replies: Vec<McpReply>,
}

/// The first reply whose `input` matches answers the call.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("oneOf" = [{ "required": ["reply"] }, { "required": ["error"] }]))]
pub struct McpReply {
    /// Searched for in the call's input. Without it, every call matches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<Pattern>,
    /// What the tool returns. `{{input.FIELD}}` stands for a field of the call's input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<String>,
    /// The tool fails with this message instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// How many calls it answers before it is used up. Without it, there is no limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub times: Option<NonZeroU32>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum WrittenTool {
    Replies(Vec<McpReply>),
    Described(DescribedTool),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct DescribedTool {
    /// What the model is told about the tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    /// The JSON Schema of its input. Without it, the tool takes any object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    schema: Option<Map<String, Value>>,
    #[serde(default)]
    replies: Vec<McpReply>,
}

impl McpReply {
    /// What the tool returns for `input`, or its error.
    pub fn to(&self, input: &Value) -> Result<String, String> {
        let written = self.error.as_ref().or(self.reply.as_ref()).map_or("", String::as_str);
        let mut pieces = written.split("{{input.");
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let Some((field, rest)) = piece.split_once("}}") else {
                text.extend(["{{input.", piece]);
                continue;
            };
            match input.pointer(&format!("/{}", field.trim().replace('.', "/"))) {
                Some(Value::String(value)) => text += value,
                None | Some(Value::Null) => {}
                Some(value) => text += &value.to_string(),
            }
            text += rest;
        }
        if self.error.is_some() { Err(text) } else { Ok(text) }
    }
}

impl From<McpTool> for WrittenTool {
    fn from(McpTool { description, schema, replies }: McpTool) -> Self {
        if description.is_none() && schema.is_none() {
            return Self::Replies(replies);
        }
        Self::Described(DescribedTool { description, schema, replies })
    }
}

impl JsonSchema for McpTool {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "McpTool".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        WrittenTool::json_schema(generator)
    }
}

// Written out because an untagged enum would hide which key was wrong.
impl<'de> Deserialize<'de> for McpTool {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ListOrTable;
        impl<'de> Visitor<'de> for ListOrTable {
            type Value = McpTool;
            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str(r#"a list of replies, such as [{ reply = "..." }]"#)
            }
            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<McpTool, A::Error> {
                let replies = Vec::deserialize(SeqAccessDeserializer::new(list))?;
                Ok(McpTool { replies, ..McpTool::default() })
            }
            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<McpTool, A::Error> {
                let DescribedTool { description, schema, replies } =
                    DescribedTool::deserialize(MapAccessDeserializer::new(table))?;
                Ok(McpTool { description, schema, replies })
            }
        }
        deserializer.deserialize_any(ListOrTable)
    }
}

/// A tool as an exam names it, `server.tool`, or a whole server.
pub struct McpName<'a> {
    pub server: &'a str,
    pub tool: Option<&'a str>,
}

impl<'a> McpName<'a> {
    pub fn of(name: &'a str) -> Self {
        match name.split_once('.') {
            Some((server, tool)) => Self { server, tool: Some(tool) },
            None => Self { server: name, tool: None },
        }
    }

    /// From `mcp__server__tool` or `mcp__server`, without the prefix of a plugin's server. Only the
    /// name of `plugin` is known to end elsewhere than at its first `_`.
    pub fn in_full(name: &'a str, plugin: Option<&str>) -> Option<Self> {
        let name = name.strip_prefix("mcp__")?;
        let (server, tool) =
            name.split_once("__").map_or((name, None), |(it, tool)| (it, Some(tool)));
        let own = server.strip_prefix("plugin_").and_then(|rest| {
            let known = plugin.and_then(|plugin| rest.strip_prefix(plugin)?.strip_prefix('_'));
            known.or(rest.split_once('_').map(|(_, server)| server))
        });
        Some(Self { server: own.unwrap_or(server), tool }).filter(|name| !name.server.is_empty())
    }

    /// Whether every agent keeps this character in a name.
    pub fn allows(character: char) -> bool {
        character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
    }

    /// Whether it is the tool `other`, or that tool's server.
    pub fn covers(&self, other: &McpName) -> bool {
        self.server == other.server && self.tool.is_none_or(|tool| Some(tool) == other.tool)
    }

    /// Whether an agent's own name for a tool means this. Each joins the parts in its own way:
    /// `mcp__plugin_kit_tracker__get_issue`, `mcp_tracker_get_issue`, `tracker-get_issue`.
    pub fn is_spelt(&self, agents_name: &str) -> bool {
        let (server, tool) = (words(self.server), self.tool.map(words));
        let is_prefix = |prefix: &str| {
            matches!(prefix, "_" | "_mcp_" | "_mcp_claude_ai_")
                || prefix.starts_with("_mcp_plugin_")
        };
        let halves = agents_name.strip_prefix("mcp__").and_then(|rest| rest.split_once("__"));
        if let Some((its_server, its_tool)) = halves {
            let its_server = format!("_mcp{}", words(its_server));
            return its_server.strip_suffix(&server[1..]).is_some_and(is_prefix)
                && tool.is_none_or(|tool| tool == words(its_tool));
        }
        let name = words(agents_name);
        name.match_indices(&server).any(|(at, _)| {
            let (with_server, rest) = (&name[at..], &name[at + server.len() - 1..]);
            // omp writes the server only once where the tool's name starts with it.
            is_prefix(&name[..=at])
                && tool.as_ref().is_none_or(|it| it == rest || it == with_server)
        })
    }
}

/// `Get-Issue` as `_get_issue_`.
fn words(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.fold("_".to_owned(), |joined, word| joined + &word.to_lowercase() + "_")
}
