//! What the hosts' payloads and replies have in common. Fields that we do not know are ignored.

use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::{Action, Answer, Call, Event, HookEntry};
use crate::error::{Error, Result};
use crate::json;

const SESSION_KEYS: &[&str] = &["conversation_id", "session_id", "sessionId", "transcript_path"];
const PATCH_HEADS: &[&str] =
    &["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

/// A payload quotes the model and its tools, and nothing that they write may turn the gate off.
pub fn read(bytes: &[u8], event: Option<Event>) -> Result<Value> {
    let (written, ..) = encoding_rs::UTF_8.decode(bytes);
    if written.trim().is_empty() {
        return Err(Error::new("the payload is empty"));
    }
    json::parse(&written).or_else(|error| {
        // A stop can be answered as soon as its session is known.
        let fields = Value::from(json::whole_fields(&written));
        let is_enough = event == Some(Event::Stop) && text(&fields, SESSION_KEYS).is_some();
        let error = Error::new(format!("the payload is not JSON: {error}"));
        is_enough.then_some(fields).ok_or(error)
    })
}

/// The first of `keys` that holds any text.
pub fn text<'a>(fields: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().filter_map(|key| fields[key].as_str()).find(|text| !text.is_empty())
}

pub fn call(payload: &Value, action: Action) -> Result<Call> {
    let (session, cwd) = (text(payload, SESSION_KEYS), text(payload, &["cwd"]));
    if session.or(cwd).is_none() {
        return Err(Error::new("the payload has neither `session_id` nor `cwd`"));
    }
    Ok(Call {
        session: session.unwrap_or_default().to_owned(),
        cwd: cwd.map(Into::into),
        action,
        command: command(&payload["tool_input"]),
        is_planning: payload["permission_mode"] == "plan",
    })
}

pub fn command(input: &Value) -> String {
    text(input, &["command"]).unwrap_or_default().to_owned()
}

/// A file tool's call, whose input has a path or a list of paths under one of `keys`.
pub fn edit(input: &Value, keys: &[&str]) -> Action {
    let values = keys.iter().map(|key| &input[key]);
    let paths = values
        .flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    edited(paths.filter_map(Value::as_str))
}

/// A call of `apply_patch`, whose input is the patch or has it in a field.
pub fn patch(input: &Value) -> Action {
    let patch = input.as_str().or(text(input, &["command", "input", "patch", "patchText"]));
    let lines = patch.unwrap_or_default().lines();
    edited(
        lines
            .filter_map(|line| PATCH_HEADS.iter().find_map(|head| line.strip_prefix(head)))
            .map(str::trim),
    )
}

/// A tool that names no file is treated like a shell, so that its edit is still found.
fn edited<'a>(paths: impl Iterator<Item = &'a str>) -> Action {
    let mut paths: Vec<_> = paths.filter(|path| !path.is_empty()).map(PathBuf::from).collect();
    paths.dedup();
    if paths.is_empty() { Action::Shell } else { Action::Edited(paths) }
}

/// The fields that have a value; `None` if none has.
pub fn object<const N: usize>(fields: [(&str, Option<Value>); N]) -> Option<Value> {
    let present = fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
    Some(present.collect::<Map<_, _>>()).filter(|map| !map.is_empty()).map(Value::from)
}

/// The reply that Claude Code defined, and Codex and Gemini CLI took up.
pub fn common_reply(
    entries: &[HookEntry],
    event: Option<Event>,
    payload: &Value,
    answer: &Answer,
) -> Option<Value> {
    // At a stop, context for the agent would continue the turn.
    let entry = entries.iter().find(|entry| Some(entry.event) == event);
    let entry = entry.filter(|entry| !matches!(entry.event, Event::Stop | Event::SessionEnd));
    let context = answer.for_agent().zip(entry).map(|(context, entry)| {
        let native = text(payload, &["hook_event_name"]).unwrap_or(entry.native);
        json!({ "hookEventName": native, "additionalContext": context })
    });
    let refusal = answer.refusal.as_deref();
    object([
        ("decision", refusal.map(|_| "block".into())),
        ("reason", refusal.map(Value::from)),
        ("hookSpecificOutput", context),
        ("systemMessage", answer.for_user().map(Value::from)),
    ])
}
