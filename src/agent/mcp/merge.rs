//! Joins two accounts of the MCP calls: the servers', which is complete, and the agent's, which
//! tells when each was made.

use super::Servers;
use crate::model::exam::McpName;
use crate::model::transcript::{Role, Step, ToolCall};

/// Whether the agent's step and the server's call are one. The surest test comes first, since a
/// CLI may cut a long name, fill in an argument or wrap a reply.
const SAME: [fn(Similarity) -> bool; 4] = [
    |same| same.name && same.input && same.output,
    |same| same.role && same.input && same.output,
    |same| same.name && same.output,
    |same| same.name && same.failure,
];

struct Similarity {
    name: bool,
    role: bool,
    input: bool,
    output: bool,
    failure: bool,
}

/// `served` are the calls that were answered since the transcript had `start` steps.
pub fn merge(servers: &Servers, served: Vec<ToolCall>, steps: &mut Vec<Step>, start: usize) {
    let similarity = |shown: &ToolCall, served: &ToolCall| Similarity {
        name: served.mcp.as_deref().is_some_and(|name| is_called(servers, shown, name)),
        role: shown.role == served.role,
        input: shown.input == served.input,
        output: shown.output.contains(served.output.trim()),
        failure: shown.failed == served.failed,
    };
    let start = start.min(steps.len());
    let mut places = vec![None; served.len()];
    for is_same in SAME {
        for (place, call) in places.iter_mut().zip(&served).filter(|(place, _)| place.is_none()) {
            let found = unclaimed(steps, start).find(|(_, shown)| is_same(similarity(shown, call)));
            if let Some((at, shown)) = found {
                *shown = ToolCall { name: std::mem::take(&mut shown.name), ..call.clone() };
                *place = Some(at);
            }
        }
    }
    mark_refused(servers, steps, start);

    let mut earliest = start;
    let mut missing = Vec::new();
    for (number, call) in served.into_iter().enumerate() {
        if let Some(at) = places[number] {
            earliest = earliest.max(at + 1);
            continue;
        }
        let latest = places[number..].iter().flatten().next().map_or(steps.len(), |at| *at);
        missing.push((likely_place(&steps[..latest.max(earliest)], start, earliest), call));
    }
    missing.sort_by_key(|(at, _)| *at);
    for (at, call) in missing.into_iter().rev() {
        steps.insert(at, Step::Tool(call));
    }
}

/// A call that the agent does not show is most likely a subagent's. Else it came before the reply.
fn likely_place(steps: &[Step], start: usize, earliest: usize) -> usize {
    let delegates = |step: &Step| matches!(step, Step::Tool(call) if call.role == Role::Subagent);
    let is_reply = |step: &Step| matches!(step, Step::Message { .. });
    match steps[earliest..].iter().position(delegates) {
        Some(offset) => earliest + offset + 1,
        None if steps[start..earliest].iter().any(delegates) => earliest,
        None => steps.iter().rposition(|step| !is_reply(step)).map_or(0, |at| at + 1).max(earliest),
    }
}

/// A call of a mocked tool that no server got was stopped by the agent's CLI.
fn mark_refused(servers: &Servers, steps: &mut [Step], start: usize) {
    let names = servers
        .responder
        .mocks
        .iter()
        .flat_map(|(server, tools)| tools.keys().map(move |tool| format!("{server}.{tool}")));
    let names: Vec<_> = names.collect();
    for (_, shown) in unclaimed(steps, start) {
        if let Some(name) = names.iter().find(|name| is_called(servers, shown, name)) {
            (shown.role, shown.mcp, shown.refused) = (Role::Mcp, Some(name.clone()), true);
        }
    }
}

fn unclaimed(steps: &mut [Step], start: usize) -> impl Iterator<Item = (usize, &mut ToolCall)> {
    steps.iter_mut().enumerate().skip(start).filter_map(|(at, step)| match step {
        Step::Tool(call) if call.mcp.is_none() && matches!(call.role, Role::Mcp | Role::Other) => {
            Some((at, call))
        }
        _ => None,
    })
}

/// Whether the agent's name for a tool means the exam's `server.tool`.
fn is_called(servers: &Servers, shown: &ToolCall, name: &str) -> bool {
    let McpName { server, tool } = McpName::of(name);
    let own = servers.all.iter().filter(|own| own.name == server);
    let mut spellings = own.flat_map(|own| [&own.name, own.name_after_plugin()]);
    spellings.any(|server| McpName { server, tool }.is_spelt(&shown.name))
}
