//! A session's MCP calls, as mocks that answer the same calls in the same way.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::num::NonZeroU32;

use regex::Regex;
use serde_json::Value;

use super::{Mask, escape};
use crate::checks;
use crate::model::exam::{McpMocks, McpName, McpReply, McpTool, Name, Pattern};
use crate::model::transcript::{Role, Step, ToolCall, Transcript};
use crate::text::{self, MIB};

const REPLY_LIMIT: usize = MIB as usize / 4;
const ALL_REPLIES_LIMIT: usize = 4 * MIB as usize;
const MOST_CALLS: usize = 500;
/// A longer value is prose, which no model would write twice.
const LONGEST_VALUE: usize = 100;
/// How a result starts of which a host kept only a part, or a notice.
pub const CUT_SHORT: &[&str] = &["Error: result (", "<persisted-output>", "Truncated tool output"];

#[derive(Default)]
pub struct RecordedMocks {
    pub tools: McpMocks,
    /// What the author should know about them.
    pub remarks: Vec<String>,
}

/// One call that a server answered.
struct Exchange<'a> {
    call: &'a ToolCall,
    /// What came before it.
    earlier: &'a [Step],
    /// Masked.
    output: String,
}

impl RecordedMocks {
    /// `plugin` is the name of the subject's.
    pub fn of(transcript: &Transcript, plugin: Option<&str>, mask: &Mask) -> Self {
        let mut mocks = Self::default();
        let mut by_tool = BTreeMap::<_, Vec<_>>::new();
        let (mut calls, mut size) = (0, 0);
        for (at, step) in transcript.steps.iter().enumerate() {
            let Step::Tool(call) = step else { continue };
            if call.refused || (call.role != Role::Mcp && call.mcp.is_none()) {
                continue;
            }
            let Some((server, tool)) = name_of(call, plugin) else {
                let name = mask.text(&call.name);
                mocks.remark(format!(
                    "`{name}` was not mocked: add it under `mcp`, with its server"
                ));
                continue;
            };
            let output = mask.text(&call.output);
            if output.len() > REPLY_LIMIT || CUT_SHORT.iter().any(|it| output.starts_with(it)) {
                let what = "is not whole, since it was long: put in what the scenario needs";
                mocks.remark(format!("a reply of `mcp.{server}.{tool}` {what}"));
            }
            let output = text::cut_middle(&output, REPLY_LIMIT).into_owned();
            (calls, size) = (calls + 1, size + output.len());
            if calls > MOST_CALLS || size > ALL_REPLIES_LIMIT {
                let fix = "choose fewer turns with `--turns`";
                mocks.remark(format!("only the first {} MCP calls were kept: {fix}", calls - 1));
                break;
            }
            let exchange = Exchange { call, earlier: &transcript.steps[..at], output };
            by_tool.entry((server, tool)).or_default().push(exchange);
        }
        for ((server, tool), exchanges) in by_tool {
            let all: Vec<_> = exchanges.iter().collect();
            let replies = by_input(&all, mask).unwrap_or_else(|| in_turn(&all, None));
            let mock = McpTool { replies, ..McpTool::default() };
            mocks.tools.entry(server).or_default().insert(tool, mock);
        }
        mocks
    }

    fn remark(&mut self, remark: String) {
        if !self.remarks.contains(&remark) {
            self.remarks.push(remark);
        }
    }
}

fn name_of(call: &ToolCall, plugin: Option<&str>) -> Option<(Name, Name)> {
    let name = call.mcp.as_deref().map(McpName::of).or(McpName::in_full(&call.name, plugin))?;
    let usable =
        |name: &str| name.replace(|c| !McpName::allows(c) && c != '.', "_").try_into().ok();
    Some((usable(&name.server.replace('.', "_"))?, usable(name.tool?)?))
}

/// Replies that go by a value in the call. `None` if no one value tells some two calls apart.
fn by_input(exchanges: &[&Exchange], mask: &Mask) -> Option<Vec<McpReply>> {
    let mut groups: Vec<Vec<&Exchange>> = Vec::new();
    for exchange in exchanges {
        match groups.iter_mut().find(|group| group[0].call.input == exchange.call.input) {
            Some(group) => group.push(exchange),
            None => groups.push(vec![exchange]),
        }
    }
    // The first reply that fits answers, so a call goes before one that has only some of its values.
    groups.sort_by_cached_key(|group| Reverse(values("", &group[0].call.input).len()));
    let mut replies = Vec::new();
    for (at, group) in groups.iter().enumerate() {
        let later = &groups[at + 1..];
        let fits =
            |pattern: &Regex, group: &Vec<&Exchange>| checks::input_matches(group[0].call, pattern);
        let telling = candidates(group[0], mask).into_iter().find(|(pattern, was_given)| {
            // A value that the model made up is pinned only where it must be.
            (*was_given || !later.is_empty())
                && pattern.compile().is_ok_and(|pattern| {
                    fits(&pattern, group) && !later.iter().any(|other| fits(&pattern, other))
                })
        });
        if telling.is_none() && !later.is_empty() {
            return None;
        }
        replies.extend(in_turn(group, telling.map(|(pattern, _)| pattern)));
    }
    Some(replies)
}

/// The results in the order in which they came. The last one stays.
fn in_turn(exchanges: &[&Exchange], input: Option<Pattern>) -> Vec<McpReply> {
    let runs = exchanges.chunk_by(|a, b| a.output == b.output && a.call.failed == b.call.failed);
    let mut replies: Vec<_> = runs
        .map(|run| {
            let (failed, output) = (run[0].call.failed, &run[0].output);
            McpReply {
                input: input.clone(),
                reply: (!failed).then(|| output.clone()),
                error: failed.then(|| output.clone()),
                times: NonZeroU32::new(run.len() as u32),
            }
        })
        .collect();
    replies.last_mut().into_iter().for_each(|last| last.times = None);
    replies
}

/// A pattern for each of a call's values that is no secret, and whether the agent was given that
/// value. Those that it was given come first, since it would use them again.
fn candidates(exchange: &Exchange, mask: &Mask) -> Vec<(Pattern, bool)> {
    let mut found = Vec::new();
    for (key, value) in values("", &exchange.call.input) {
        let assigned = format!("\"{key}\": \"{value}\"");
        if value.trim().is_empty()
            || value.len() > LONGEST_VALUE
            || mask.text(&assigned) != assigned
        {
            continue;
        }
        let Ok(pattern) = Pattern::try_from(literal(&value)) else { continue };
        let Ok(regex) = pattern.compile() else { continue };
        let was_given = exchange.earlier.iter().any(|step| match step {
            Step::User { text, .. } => regex.is_match(text),
            // A small number is somewhere in any long output.
            Step::Tool(call) => value.len() > 3 && regex.is_match(&call.output),
            _ => false,
        });
        found.push((pattern, was_given));
    }
    found.sort_by_key(|(_, was_given)| !was_given);
    found
}

/// Finds `PM-1`, but not in `PM-12`.
fn literal(value: &str) -> String {
    let edge =
        |c: Option<char>| if c.is_some_and(|c| c.is_ascii_alphanumeric()) { r"\b" } else { "" };
    format!("{}{}{}", edge(value.chars().next()), escape(value), edge(value.chars().next_back()))
}

/// Every text and number in an input, with its key.
fn values<'a>(key: &'a str, input: &'a Value) -> Vec<(&'a str, String)> {
    match input {
        Value::Object(fields) => fields.iter().flat_map(|(key, it)| values(key, it)).collect(),
        Value::Array(items) => items.iter().flat_map(|item| values(key, item)).collect(),
        Value::String(text) => vec![(key, text.clone())],
        Value::Number(number) => vec![(key, number.to_string())],
        Value::Bool(_) | Value::Null => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::redact::Redactor;

    proptest! {
        #![proptest_config(crate::formats::seeded())]

        #[test]
        fn the_same_calls_get_the_same_results(
            calls in proptest::collection::vec(("[a1(.\\\\ -]{0,2}", proptest::option::of(0..3), "[xy]", any::<bool>()), 1..7),
        ) {
            let mut transcript = Transcript::default();
            transcript.hear("a 1");
            transcript.steps.extend(calls.into_iter().map(|(id, page, output, failed)| {
                let (name, input) = ("mcp__s__t".to_owned(), json!({ "id": id, "page": page }));
                Step::Tool(ToolCall { role: Role::Mcp, name, input, output, failed, ..ToolCall::default() })
            }));
            let mask = Mask::new(Redactor::default(), std::iter::empty(), None, None);
            let tools = RecordedMocks::of(&transcript, None, &mask).tools;
            let mut replies = tools.into_values().flatten().next().unwrap().1.replies;
            for call in transcript.calls() {
                let fits = |it: &Pattern| checks::input_matches(call, &it.compile().unwrap());
                let at = replies.iter().position(|it| it.input.as_ref().is_none_or(fits)).unwrap();
                let McpReply { reply, error, times, .. } = replies[at].clone();
                prop_assert_eq!(if call.failed { error } else { reply }, Some(call.output.clone()));
                match times.map(|times| NonZeroU32::new(times.get() - 1)) {
                    Some(None) => drop(replies.remove(at)),
                    left => replies[at].times = left.flatten(),
                }
            }
        }
    }
}
