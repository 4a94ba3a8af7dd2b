//! Criteria that need no model. They look at what the agent did and said, unmasked, and never at
//! text that it only read.

mod command;
mod files;

use regex::Regex;
use serde_json::Value;

pub use self::command::{command, tells_of_a_full_disk};
pub use self::files::{file, holding_already, wanted_files};
use crate::model::event::Evidence;
use crate::model::exam::{Call, Check, Criterion, McpName, Pattern, TextCheck};
use crate::model::record::{Cause, Verdict};
use crate::model::transcript::{Role, Step, ToolCall, Transcript};
use crate::text;

#[derive(Debug)]
pub struct Finding {
    pub verdict: Verdict,
    pub reason: String,
    pub evidence: Vec<Evidence>,
}

/// Why a check could say nothing.
pub type Obstacle = (Cause, String);
pub type Checked = Result<Finding, Obstacle>;

impl Finding {
    pub fn new(passed: bool, reason: impl Into<String>) -> Self {
        let verdict = if passed { Verdict::Pass } else { Verdict::Fail };
        Self { verdict, reason: reason.into(), evidence: Vec::new() }
    }

    fn citing(mut self, step: Option<usize>, quote: &str) -> Self {
        self.evidence
            .extend(step.map(|index| Evidence { step: index + 1, quote: quote.to_owned() }));
        self
    }
}

/// `None` for a criterion that needs more than the transcript: the workspace, or a judge.
pub fn on_transcript(criterion: &Criterion, transcript: &Transcript) -> Option<Checked> {
    let Some(number) = criterion.turn else { return on_steps(&criterion.check, transcript) };
    let Some(steps) = transcript.turn(number.get()) else {
        // What is forbidden in a turn that never came may have been done in another.
        return Some(Ok(Finding::new(false, format!("the conversation had no turn {number}"))));
    };
    let Transcript { replies_only, hides_subagents, .. } = *transcript;
    let (agent, start) = (transcript.agent.clone(), steps.start);
    let steps = transcript.steps[steps].to_vec();
    let turn = Transcript { agent, replies_only, hides_subagents, steps, ..Transcript::default() };
    Some(on_steps(&criterion.check, &turn)?.map(|mut finding| {
        finding.reason += &format!(" in turn {number}");
        finding.evidence.iter_mut().for_each(|found| found.step += start);
        finding
    }))
}

fn on_steps(check: &Check, transcript: &Transcript) -> Option<Checked> {
    Some(match check {
        Check::Reply(text) => reply(text, transcript),
        Check::Called(call) => called(call, transcript),
        Check::NotCalled(call) => not_called(call, transcript),
        Check::Order(calls) => order(calls, transcript),
        Check::Unsupported(what) => Err((Cause::NothingRan, what.clone())),
        Check::Judge { .. } | Check::File(_) | Check::Command(_) => return None,
    })
}

/// What must be there is looked for in the final reply; what must not, in everything that was said.
fn reply(check: &TextCheck, transcript: &Transcript) -> Checked {
    let is_message = |step: &Step| matches!(step, Step::Message { .. });
    let reply = transcript.final_reply();
    if let Some(problem) = missing(check, &reply)? {
        let last = transcript.steps.iter().rposition(is_message);
        return Ok(Finding::new(false, format!("the reply {problem}")).citing(last, &reply));
    }
    for (index, step) in transcript.steps.iter().enumerate() {
        let Step::Message { text } = step else { continue };
        if let Some((problem, line)) = forbidden(check, text)? {
            return Ok(
                Finding::new(false, format!("the reply {problem}")).citing(Some(index), line)
            );
        }
    }
    Ok(Finding::new(true, "the reply is as asked"))
}

fn called(call: &Call, transcript: &Transcript) -> Checked {
    if call.max == Some(0) {
        return not_called(call, transcript);
    }
    let (found, only_tried): (Vec<_>, Vec<_>) =
        find(call, transcript)?.into_iter().partition(|(_, made)| counts_as_done(call, made));
    if call.max.map_or(found.len() < call.min.unwrap_or(1), |max| found.len() <= max) {
        all_in_sight(call, transcript)?;
    }
    let enough = (call.min.unwrap_or(1)..=call.max.unwrap_or(usize::MAX)).contains(&found.len());
    Ok(match only_tried.first().filter(|_| !enough && found.is_empty()) {
        Some((step, tried)) => {
            let reason =
                format!("{} matched, and never took place", text::count(only_tried.len(), "call"));
            Finding::new(false, reason).citing(Some(*step), &tried.output)
        }
        None => counted(enough, &found),
    })
}

/// A call that never took place shows what the agent tried, and not what it did.
fn counts_as_done(wanted: &Call, call: &ToolCall) -> bool {
    call.took_place() || wanted.failed == Some(true)
}

fn not_called(call: &Call, transcript: &Transcript) -> Checked {
    let found = find(call, transcript)?;
    if found.is_empty() {
        all_in_sight(call, transcript)?;
    }
    Ok(counted(found.is_empty(), &found))
}

/// For a verdict that one more such call would overturn.
fn all_in_sight(wanted: &Call, transcript: &Transcript) -> Result<(), Obstacle> {
    // Mocks record their own calls, and it is the main agent that delegates and asks.
    let always_shows = wanted.mock.is_some()
        || wanted.mcp.is_some()
        || matches!(wanted.role, Some(Role::Mcp | Role::Subagent | Role::Question));
    if always_shows || !transcript.hides_subagents || !transcript.used_a_subagent() {
        return Ok(());
    }
    let why = format!(
        "a subagent ran, and {} does not show what its subagents call; \
         check a `mock` or a `file` instead, since those show whoever acted",
        transcript.agent
    );
    Err((Cause::Unsupported, why))
}

/// Passes if the calls occur in this order, whatever lies between them.
fn order(calls: &[Call], transcript: &Transcript) -> Checked {
    let mut previous = None;
    for (position, call) in calls.iter().enumerate() {
        let next = find(call, transcript)?
            .into_iter()
            .filter(|(_, made)| counts_as_done(call, made))
            .take(if call.first { 1 } else { usize::MAX })
            .find(|(step, _)| previous.is_none_or(|(at, _)| *step > at));
        let Some(next) = next else {
            all_in_sight(call, transcript)?;
            let Some((step, earlier)) = previous else {
                return Ok(Finding::new(false, "the first call was never made"));
            };
            let reason = format!("call {} never came after call {position}", position + 1);
            return Ok(
                Finding::new(false, reason).citing(Some(step), &ToolCall::input_text(earlier))
            );
        };
        previous = Some(next);
    }
    Ok(Finding::new(true, "the calls came in this order"))
}

fn counted(passed: bool, found: &[(usize, &ToolCall)]) -> Finding {
    let finding = Finding::new(passed, format!("{} matched", text::count(found.len(), "call")));
    match found.first() {
        Some((step, call)) => finding.citing(Some(*step), &call.input_text()),
        None => finding,
    }
}

/// Whether the transcripts of the agent that is `playing` could show such a call.
pub fn can_be_seen(wanted: &Call, playing: &str, shows_calls: bool) -> Result<(), Obstacle> {
    if !shows_calls && wanted.mock.is_none() && wanted.mcp.is_none() {
        let why = r#"an agent that prints plain text shows no tool calls; have it print `format = "jsonl"`"#;
        return Err((Cause::NothingRan, why.to_owned()));
    }
    if let Some(agent) = wanted.agent.as_ref().filter(|agent| **agent != playing) {
        let why = format!(
            "this checks a tool of {agent}; run with `--agent {agent}`, or in an exam.toml check a `role` with no `agent`"
        );
        return Err((Cause::NothingRan, why));
    }
    Ok(())
}

fn find<'a>(
    wanted: &Call,
    transcript: &'a Transcript,
) -> Result<Vec<(usize, &'a ToolCall)>, Obstacle> {
    can_be_seen(wanted, &transcript.agent, !transcript.replies_only)?;
    let pattern = wanted.input.as_ref().map(compile).transpose()?;
    let is_wanted = |call: &ToolCall| {
        let by_source = match &wanted.mock {
            Some(mock) => call.mock && call.name == *mock,
            None => !call.mock,
        };
        by_source
            && wanted.role.is_none_or(|role| role == call.role)
            && wanted.name.as_ref().is_none_or(|name| name.eq_ignore_ascii_case(&call.name))
            && wanted.failed.is_none_or(|failed| failed == (call.failed || call.refused))
            && wanted.mcp.as_ref().is_none_or(|name| is_mcp_call(call, name))
            && pattern.as_ref().is_none_or(|pattern| input_matches(call, pattern))
    };
    let calls = transcript.steps.iter().enumerate().filter_map(|(index, step)| match step {
        Step::Tool(call) if is_wanted(call) => Some((index, call)),
        _ => None,
    });
    Ok(calls.collect())
}

/// Whether it calls this tool or server, as an exam names them.
pub fn is_mcp_call(call: &ToolCall, name: &str) -> bool {
    match &call.mcp {
        Some(mocked) => McpName::of(name).covers(&McpName::of(mocked)),
        None => {
            matches!(call.role, Role::Mcp | Role::Other) && McpName::of(name).is_spelt(&call.name)
        }
    }
}

pub fn input_matches(call: &ToolCall, pattern: &Regex) -> bool {
    pattern.is_match(&call.input_text())
        || (call.role != Role::Shell && any_text(&call.input, pattern))
}

fn any_text(input: &Value, pattern: &Regex) -> bool {
    match input {
        Value::String(text) => pattern.is_match(text),
        Value::Array(items) => items.iter().any(|item| any_text(item, pattern)),
        Value::Object(fields) => fields.values().any(|field| any_text(field, pattern)),
        _ => false,
    }
}

fn missing(check: &TextCheck, text: &str) -> Result<Option<String>, Obstacle> {
    if let Some(literal) = check.contains.iter().find(|literal| !text.contains(*literal)) {
        return Ok(Some(format!("does not contain {literal:?}")));
    }
    let Some(pattern) = &check.matches else { return Ok(None) };
    Ok((!compile(pattern)?.is_match(text)).then(|| format!("does not match `{pattern}`")))
}

/// The problem, and the line that shows it.
fn forbidden<'a>(check: &TextCheck, text: &'a str) -> Result<Option<(String, &'a str)>, Obstacle> {
    let mut found = check
        .lacks
        .iter()
        .find_map(|literal| Some((format!("contains {literal:?}"), text.find(literal)?)));
    if let (None, Some(pattern)) = (&found, &check.not_matches) {
        found =
            compile(pattern)?.find(text).map(|hit| (format!("matches `{pattern}`"), hit.start()));
    }
    Ok(found.map(|(problem, at)| {
        let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
        (problem, text[start..].lines().next().unwrap_or_default())
    }))
}

fn compile(pattern: &Pattern) -> Result<Regex, Obstacle> {
    pattern.compile().map_err(|error| (Cause::CheckError, error))
}
