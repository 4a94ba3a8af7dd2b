//! A transcript's steps, in the words that a person reads.

use serde_json::Value;

use crate::model::transcript::{Role, Step, ToolCall, Transcript};

pub struct Entry {
    pub heading: String,
    /// A call has two: its input and its output.
    pub texts: Vec<String>,
}

/// In the order that evidence counts them: the steps, and then the changed files.
pub fn entries(transcript: &Transcript) -> impl Iterator<Item = Entry> {
    let steps = transcript.steps.iter().map(|step| match step {
        Step::User { text, simulated: false } => ("User".to_owned(), vec![text.clone()]),
        Step::User { text, .. } => ("User (simulated)".to_owned(), vec![text.clone()]),
        Step::Message { text } => ("Agent".to_owned(), vec![text.clone()]),
        Step::Skill { name } => (format!("Loaded {name}"), Vec::new()),
        Step::Tool(call) => {
            let fate = match call {
                ToolCall { refused: true, .. } => ", which was refused",
                ToolCall { failed: true, .. } => ", which failed",
                _ => "",
            };
            (format!("Called {}{fate}", call.name), vec![input(call), call.output.clone()])
        }
    });
    let files = transcript.files.iter().map(|file| match &file.text {
        Some(text) => (format!("Left the file {}", file.path), vec![text.clone()]),
        None => (format!("Deleted {}", file.path), Vec::new()),
    });
    steps.chain(files).map(|(heading, texts)| Entry { heading, texts })
}

/// A line for each argument, so that a file's content reads as it was written.
fn input(call: &ToolCall) -> String {
    let Some(fields) = call.input.as_object().filter(|_| call.role != Role::Shell) else {
        return call.input_text();
    };
    let lines = fields.iter().map(|(name, value)| match value {
        Value::String(text) => format!("{name}: {text}\n"),
        other => format!("{name}: {other}\n"),
    });
    lines.collect()
}
