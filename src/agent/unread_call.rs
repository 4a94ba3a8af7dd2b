//! Tells when a server has handed back a model's tool call as words, because it did not know the
//! model's way of writing one. The call was never made, and the subject is not to blame.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::llm::{ChatReply, ToolSpec};
use crate::model::transcript::{Ending, Fault, Transcript};

pub const CURE: &str = "give the server a chat template or parser for this model's tool calls \
    (`--jinja --chat-template-file` in llama.cpp), or change [agent] `model`";

/// How the chat templates of open models start a call.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let marks = r"<\|?tool_calls?[|>_]|<｜(tool▁call|DSML)|\[TOOL_CALLS\]|<\|python_tag\|>|<function=|<(\w+:)?function_calls?>|<invoke name=|to=functions\.";
    Regex::new(marks).expect("the pattern is valid")
});

pub fn check(reply: &ChatReply, tools: &[ToolSpec]) -> Result<(), Fault> {
    let is_a_call = has_markup(&reply.text) || is_bare_call(&reply.text, tools);
    if reply.calls.is_empty() && is_a_call { Err(fault()) } else { Ok(()) }
}

/// A CLI takes such a call for the model's last words, and ends the turn.
pub fn check_turn(ending: Ending, transcript: &Transcript) -> Ending {
    match ending {
        Ending::Completed if has_markup(&transcript.final_reply()) => Ending::Error(fault()),
        ending => ending,
    }
}

fn fault() -> Fault {
    Fault::new(format!("the model's tool call came back as text ({CURE})"))
}

/// An agent may quote the marks as code.
fn has_markup(text: &str) -> bool {
    let mut prose = text.split("```").step_by(2).flat_map(|it| it.split('`').step_by(2));
    prose.any(|words| MARKUP.is_match(words))
}

/// The whole reply is JSON that names a tool and its arguments.
fn is_bare_call(text: &str, tools: &[ToolSpec]) -> bool {
    let json = text.trim().trim_start_matches("```json").trim_matches('`');
    let calls: Value = crate::json::parse(json).unwrap_or_default();
    let call = calls.get(0).unwrap_or(&calls);
    let call = call.get("function").filter(|inner| inner.is_object()).unwrap_or(call);
    let has_arguments = ["arguments", "parameters"].iter().any(|key| call.get(key).is_some());
    has_arguments && tools.iter().any(|tool| call["name"] == *tool.name)
}
