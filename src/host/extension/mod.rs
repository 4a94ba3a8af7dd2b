//! Hosts that load code instead of running commands. Our extension passes their events on to the
//! binary in a format of our own, and decides nothing.

use serde_json::Value;

use super::payload::{self, text};
use super::{Action, Answer, Call, Event, Passing};
use crate::error::Result;

/// The start of every extension. Its first line marks a file as ours.
pub const BRIDGE: &str = include_str!("bridge.ts");

pub struct ToolNames {
    /// The tools that write the files they name.
    pub editors: &'static [&'static str],
    /// The tools that write nothing.
    pub readers: &'static [&'static str],
}

impl ToolNames {
    pub fn read(&self, event: Event, payload: &Value) -> Result<Call> {
        let input = &payload["tool_input"];
        let action = match (event, text(payload, &["tool_name"]).unwrap_or_default()) {
            (Event::AfterTool, "apply_patch") => payload::patch(input),
            (Event::AfterTool, tool) if self.editors.contains(&tool) => {
                payload::edit(input, &["path", "paths", "filePath"])
            }
            (Event::AfterTool, tool) if self.readers.contains(&tool) => Action::Nothing,
            _ => event.plain_action(),
        };
        payload::call(payload, action)
    }
}

pub fn passing(_: Event, payload: &Value) -> Passing {
    let texts = payload["texts"].as_array().into_iter().flatten();
    let texts = texts.map(|text| text.as_str().unwrap_or_default().to_owned()).collect();
    let input = &payload["tool_input"];
    let (skill, file) = match text(payload, &["tool_name"]) {
        Some("skill") => (text(input, &["name"]), None),
        Some("read") => {
            let path = text(input, &["path", "filePath"]);
            let mut files = text(payload, &["resolved_path"]).into_iter().chain(path);
            (
                path.filter(|path| path.starts_with("skill://")),
                files.find(|file| !file.contains("://")),
            )
        }
        _ => (None, None),
    };
    Passing { texts, file: file.map(Into::into), ..Passing::skill(skill) }
}

pub fn reply(_: Option<Event>, _: &Value, answer: &Answer) -> Option<Value> {
    payload::object([
        ("refusal", answer.refusal.as_deref().map(Value::from)),
        ("texts", answer.texts.clone().map(Value::from)),
        ("to_agent", answer.for_agent().map(Value::from)),
        ("to_user", answer.for_user().map(Value::from)),
    ])
}
