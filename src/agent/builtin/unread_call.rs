//! Tells when a server has handed back a model's tool call as words, because it did not know the
//! model's way of writing one. The call was never made, and the subject is not to blame.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::llm::{ChatReply, ToolSpec};
use crate::model::transcript::Fault;

pub const CURE: &str = "give the server a chat template or parser for this model's tool calls \
    (`--jinja --chat-template-file` in llama.cpp), or change [agent] `model`";

/// How the chat templates of open models start a call.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let marks = r"<\|?tool_calls?[|>_]|<｜(tool▁call|DSML)|\[TOOL_CALLS\]|<\|python_tag\|>|<function=|<(\w+:)?function_calls?>|<invoke name=|to=functions\.";
    Regex::new(marks).expect("the pattern is valid")
});

pub fn check(reply: &ChatReply, tools: &[ToolSpec]) -> Result<(), Fault> {
    // An agent may quote such marks as code.
    let mut prose = reply.text.split("```").step_by(2).flat_map(|it| it.split('`').step_by(2));
    let is_a_call = prose.any(|it| MARKUP.is_match(it)) || is_bare_call(&reply.text, tools);
    if reply.calls.is_empty() && is_a_call {
        return Err(Fault::new(format!("the model's tool call came back as text ({CURE})")));
    }
    Ok(())
}

/// The whole reply is JSON that names a tool and its arguments.
fn is_bare_call(text: &str, tools: &[ToolSpec]) -> bool {
    let json = text.trim().trim_start_matches("```json").trim_matches('`');
    let calls: Value = crate::json::parse(json).unwrap_or_default();
    let call = calls.get(0).unwrap_or(&calls);
    let has_arguments = ["arguments", "parameters"].iter().any(|key| call.get(key).is_some());
    has_arguments && tools.iter().any(|tool| call["name"] == *tool.name)
}
