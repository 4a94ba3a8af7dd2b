//! A transcript as the page shows it, with the evidence marked.

use serde_json::Value;

use super::quote::{self, Piece};
use crate::model::event::ScenarioReport;
use crate::model::record::{Outcome, Verdict};
use crate::model::transcript::{Role, Step, ToolCall, Transcript};
use crate::root::Root;
use crate::store::runs;
use crate::text::MIB;

/// Passes have a share of their own, so that they never crowd out a failure.
const ROOM_FOR_TROUBLE: usize = 12 * MIB as usize;
const ROOM_FOR_PASSES: usize = 4 * MIB as usize;
/// About what the markup of a step takes.
const STEP_OVERHEAD: usize = 200;
/// This many steps are shown from each end, and between them only those that are cited.
const STEPS_AT_EACH_END: usize = 100;

#[derive(Default)]
pub struct ShownTranscript {
    pub steps: Vec<TranscriptStep>,
    pub note: Option<String>,
}

pub struct TranscriptStep {
    pub number: usize,
    pub class: &'static str,
    pub heading: String,
    pub cited: bool,
    pub parts: Vec<Vec<Piece>>,
}

/// Reads transcripts until the page is full.
pub struct TranscriptLoader<'a> {
    root: &'a Root,
    room_for_trouble: usize,
    room_for_passes: usize,
}

/// A step's class, heading and texts.
type StepParts = (&'static str, String, Vec<String>);

impl<'a> TranscriptLoader<'a> {
    pub fn new(root: &'a Root) -> Self {
        Self { root, room_for_trouble: ROOM_FOR_TROUBLE, room_for_passes: ROOM_FOR_PASSES }
    }

    pub fn show(&mut self, result: &ScenarioReport) -> ShownTranscript {
        let Some(path) = &result.transcript else { return ShownTranscript::default() };
        let noted = |note: String| ShownTranscript { steps: Vec::new(), note: Some(note) };
        let room = match result.outcome {
            Outcome::Pass => &mut self.room_for_passes,
            _ => &mut self.room_for_trouble,
        };
        if *room == 0 {
            return noted(format!("The transcript is left out for length. It is in {path}."));
        }
        let Ok(transcript) = runs::read_transcript(&self.root.path(path)) else {
            return noted(format!("The transcript {path} is missing or damaged."));
        };
        let shown = ShownTranscript::new(&transcript, result);
        let pieces = shown.steps.iter().flat_map(|step| step.parts.iter().flatten());
        let size: usize = pieces.map(|piece| piece.text.len()).sum();
        *room = room.saturating_sub(size + shown.steps.len() * STEP_OVERHEAD);
        shown
    }
}

impl ShownTranscript {
    fn new(transcript: &Transcript, result: &ScenarioReport) -> Self {
        let total = transcript.steps.len() + transcript.files.len();
        let show = |(number, (class, heading, texts)): (usize, StepParts)| {
            let quotes = quotes_of(number, result);
            let near_an_end = number <= STEPS_AT_EACH_END || number + STEPS_AT_EACH_END > total;
            let cited = !quotes.is_empty();
            (cited || near_an_end).then(|| {
                let texts =
                    texts.iter().map(|text| text.trim_end()).filter(|text| !text.is_empty());
                let parts = texts.map(|text| quote::highlight(text, &quotes)).collect();
                TranscriptStep { number, class, heading, cited, parts }
            })
        };
        let steps: Vec<_> = (1..).zip(entries(transcript)).filter_map(show).collect();
        let left_out = total - steps.len();
        Self { steps, note: (left_out > 0).then(|| format!("{left_out} steps are left out.")) }
    }
}

fn quotes_of(step: usize, result: &ScenarioReport) -> Vec<(&str, bool)> {
    let quotes = result.criteria.iter().flat_map(|criterion| {
        let here = criterion.evidence.iter().filter(move |found| found.step == step);
        here.map(|found| (found.quote.as_str(), criterion.verdict != Verdict::Pass))
    });
    quotes.collect()
}

/// In the order that evidence counts them: the steps, and then the changed files.
fn entries(transcript: &Transcript) -> impl Iterator<Item = StepParts> {
    let steps = transcript.steps.iter().map(|step| match step {
        Step::User { text, simulated } => {
            let who = if *simulated { "User (simulated)" } else { "User" };
            ("user", who.to_owned(), vec![text.clone()])
        }
        Step::Message { text } => ("agent", "Agent".to_owned(), vec![text.clone()]),
        Step::Skill { name } => ("loaded", format!("Loaded {name}"), Vec::new()),
        Step::Tool(call) => {
            let failed = if call.failed { ", which failed" } else { "" };
            let heading = format!("Called {}{failed}", call.name);
            ("tool", heading, vec![input(call), call.output.clone()])
        }
    });
    steps.chain(transcript.files.iter().map(|file| match &file.text {
        Some(text) => ("file", format!("Left the file {}", file.path), vec![text.clone()]),
        None => ("file", format!("Deleted {}", file.path), Vec::new()),
    }))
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
