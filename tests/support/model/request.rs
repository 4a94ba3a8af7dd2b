//! What the model was asked, in the same terms for every protocol.

use std::fmt;

use serde_json::Value;

use super::http::{HttpRequest, find_header};
use super::protocol::{Conversation, Protocol, items};

/// The tool through which Claude Code asks for structured output.
pub(super) const STRUCTURED_OUTPUT_TOOL: &str = "StructuredOutput";

#[derive(Clone)]
pub struct Request {
    pub path: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Value,
    conversation: Conversation,
}

impl Request {
    pub(super) fn parse(http: HttpRequest, protocol: &dyn Protocol) -> serde_json::Result<Self> {
        let body = serde_json::from_slice(&http.body)?;
        let conversation = protocol.conversation(&body);
        Ok(Self { path: http.path, headers: http.headers, body, conversation })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        find_header(&self.headers, name)
    }

    /// The path without its query.
    pub fn route(&self) -> &str {
        self.path.split('?').next().unwrap_or_default()
    }

    pub fn model(&self) -> &str {
        self.body["model"].as_str().unwrap_or_default()
    }

    /// Every string in the body, unescaped, each on lines of its own.
    pub fn text(&self) -> String {
        let values = descendants(&self.body).into_iter();
        values.filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
    }

    /// Whether `text` reached the model in any way: prompts, tool calls or tool results.
    pub fn contains(&self, text: &str) -> bool {
        // Codex hands a command's output to the model as JSON inside a string.
        let quoted = Value::from(text).to_string();
        let escaped = &quoted[1..quoted.len() - 1];
        let all = self.text();
        all.contains(text) || all.contains(escaped)
    }

    /// Whether a user message holds `text`. Tool calls and results are left out, so a host that
    /// has merely read an exam is not mistaken for the agent that sits it.
    pub fn user_said(&self, text: &str) -> bool {
        self.conversation.user_texts.iter().any(|said| said.contains(text))
    }

    pub fn tool_names(&self) -> &[String] {
        &self.conversation.tool_names
    }

    pub fn offers_tool(&self, name: &str) -> bool {
        self.tool_names().iter().any(|offered| offered == name)
    }

    /// How many replies this conversation has had so far.
    pub fn assistant_turns(&self) -> usize {
        self.conversation.assistant_turns
    }

    /// How many tool calls this conversation has had so far.
    pub fn tool_calls(&self) -> usize {
        self.conversation.tool_calls
    }

    pub fn output_schema(&self) -> Option<&Value> {
        self.conversation.output_schema.as_ref()
    }

    /// The ids that a judge is asked about: the `enum` of the schema's `id` property.
    pub fn criterion_ids(&self) -> Vec<String> {
        let schemas = self.output_schema().into_iter().flat_map(descendants);
        schemas
            .flat_map(|schema| items(&schema["properties"]["id"]["enum"]))
            .filter_map(|id| id.as_str().map(str::to_owned))
            .collect()
    }

    pub fn is_for_judge(&self) -> bool {
        !self.criterion_ids().is_empty()
    }

    pub fn is_streaming(&self) -> bool {
        self.body["stream"] == true || self.path.contains(":streamGenerateContent")
    }
}

/// Leaves out the body, since an agent's system prompt would bury a failed assertion.
impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("path", &self.path)
            .field("assistant_turns", &self.assistant_turns())
            .field("last_user_text", &self.conversation.user_texts.last())
            .finish_non_exhaustive()
    }
}

fn descendants(value: &Value) -> Vec<&Value> {
    let fields = value.as_object().into_iter().flat_map(|map| map.values());
    let below = items(value).chain(fields).flat_map(descendants);
    std::iter::once(value).chain(below).collect()
}
