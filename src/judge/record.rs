//! A transcript as the judge is shown it.

use std::borrow::Cow;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use regex::{Captures, Regex};
use serde_json::Value;

use super::quote::bare;
use crate::llm::thinking;
use crate::model::transcript::{Fault, Role, Step, ToolCall, Transcript};
use crate::subject::Files;
use crate::text;

const WITHHELD: &str = "[the instructions under test are withheld]";
/// Shorter lines, such as "## Steps", are too common to be anyone's own.
const SHORTEST_OWN_LINE: usize = 16;
/// No part is cut below this, so that every step stays recognisable.
const SHORTEST_PART: usize = 120;

/// The control tokens of ChatML, Llama, Mistral, GLM, Gemma and DeepSeek.
static TEMPLATE_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let tokens = [
        r"<(?:\||｜)[^<>\n]{0,48}>|<[A-Za-z_]{1,48}\|>|<</?SYS>>",
        r"</?(?:s|bos|eos|sop|eop|(?:start|end)_of_[a-z]+|tool_(?:call|response))>",
        r"\[/?(?:INST|SYSTEM_PROMPT|[gs]?MASK|TOOL_[A-Z]+|AVAILABLE_TOOLS)\]",
        thinking::OPENING,
        thinking::CLOSING,
    ];
    Regex::new(&tokens.join("|")).expect("the pattern is valid")
});

/// The subject's own text, which must not reach its judge.
#[derive(Default)]
pub struct WithheldText(Option<AhoCorasick>);

impl WithheldText {
    pub fn new(subject: &Files, main: &str) -> Self {
        let prose = subject.0.iter().filter(|(path, _)| *path == main || path.ends_with(".md"));
        let texts: Vec<_> = prose.filter_map(|(_, blob)| text::decode(&blob.bytes)).collect();
        let lines = texts.iter().flat_map(|text| text.lines()).map(str::trim);
        let mut builder = AhoCorasick::builder();
        builder
            .match_kind(MatchKind::LeftmostLongest)
            .kind(Some(aho_corasick::AhoCorasickKind::NoncontiguousNFA));
        Self(builder.build(lines.filter(|line| line.len() >= SHORTEST_OWN_LINE)).ok())
    }

    /// Takes it out of what tools returned, and out of the subject's own files.
    pub fn remove_from_transcript(&self, transcript: &Transcript) -> Transcript {
        let mut shown = transcript.clone();
        let staged = transcript.staged.trim_start_matches("../");
        let is_subjects = |path: &str| !staged.is_empty() && path.contains(staged);
        for step in &mut shown.steps {
            let Step::Tool(call) = step else { continue };
            call.output = match call.role {
                Role::Skill if !call.failed => WITHHELD.to_owned(),
                Role::Read if !call.failed && is_subjects(&call.input_text()) => {
                    WITHHELD.to_owned()
                }
                _ => self.remove_from(&call.output),
            };
        }
        for file in shown.files.iter_mut().filter(|file| is_subjects(&file.path)) {
            file.text = file.text.as_deref().map(|text| self.remove_from(text));
        }
        shown
    }

    fn remove_from(&self, text: &str) -> String {
        let Some(lines) = &self.0 else { return text.to_owned() };
        let mut kept = String::new();
        lines.replace_all_with(text, &mut kept, |_, _, kept| {
            if !kept.trim_end().ends_with(WITHHELD) {
                kept.push_str(WITHHELD);
            }
            true
        });
        kept
    }
}

pub struct JudgeRecord {
    /// The steps between their fences.
    pub text: String,
    pub steps: Vec<NumberedStep>,
    /// How many bytes of the transcript it lacks.
    pub cut: usize,
}

/// A step as it was shown, in the form in which quotes are compared with it.
pub struct NumberedStep {
    pub source: Source,
    whole: String,
    /// The words around it that are ours, and the same for every step of its kind.
    frame: String,
    content: String,
}

/// What a quote from a step shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    User,
    /// The agent's.
    Words,
    /// A skill or the like came into play.
    Loading,
    /// A tool call or a file.
    Deed,
}

struct RecordStep {
    source: Source,
    /// The heading starts with this, and goes on with the name of a tool or a file.
    kind: &'static str,
    name: String,
    /// What is cut last: a prompt, a tool call's input, the final reply.
    core: String,
    /// What is cut first: a tool's output, a file, a remark along the way.
    bulk: String,
    /// What stands before the core, and before the bulk.
    labels: [&'static str; 2],
    /// How much of the core stays, however little room is left for the others'.
    spared: usize,
}

impl JudgeRecord {
    pub fn new(
        transcript: &Transcript,
        withheld: &WithheldText,
        limit: usize,
    ) -> Result<Self, Fault> {
        let entries = entries(&withheld.remove_from_transcript(transcript), limit);
        let (core_cap, bulk_cap) = caps(&entries, limit).ok_or_else(|| {
            Fault::new(format!(
                "{} steps are too many for the judge; raise [judge] `max_input`",
                entries.len()
            ))
        })?;
        let fence = format!("RECORD-{}", uuid::Uuid::new_v4().simple());
        let mut record = Self { text: format!("<{fence}>\n"), steps: Vec::new(), cut: 0 };
        for (number, entry) in (1..).zip(&entries) {
            let shown = entry.show(number, core_cap, bulk_cap);
            record.text += &shown;
            record.cut += entry.core.len().saturating_sub(core_cap.max(entry.spared))
                + entry.bulk.len().saturating_sub(bulk_cap);
            record.steps.push(NumberedStep {
                source: entry.source,
                whole: bare(&shown),
                frame: words(&bare(&format!("{number}{}{}", entry.kind, entry.labels.concat()))),
                content: bare(&entry.parts(core_cap, bulk_cap).concat()),
            });
        }
        record.text += &format!("</{fence}>\n\n");
        if record.cut > 0 {
            let cut = record.cut;
            record.text += &format!(
                "The record was too long, so {cut} bytes were cut from it. Each cut is marked.\n\n"
            );
        }
        Ok(record)
    }
}

impl NumberedStep {
    /// Whether it has these [`bare`] parts in this order, and they are more than punctuation or frame.
    pub fn holds(&self, parts: &[String]) -> bool {
        let are_in = |text: &str| {
            parts.iter().try_fold(text, |rest, part| Some(rest.split_once(part)?.1)).is_some()
        };
        let words: Vec<_> = parts.iter().map(|part| words(part)).collect();
        let is_frame = words.iter().all(|part| self.frame.contains(part));
        are_in(&self.whole) && !words.concat().is_empty() && (!is_frame || are_in(&self.content))
    }
}

fn words(bare: &str) -> String {
    bare.replace(|c: char| c.is_ascii_punctuation(), "")
}

impl RecordStep {
    fn new(source: Source, kind: &'static str, name: &str, core: &str, bulk: &str) -> Self {
        let (name, core, bulk) = (defuse(&text::brief(name, 300)), defuse(core), defuse(bulk));
        Self { source, kind, name, core, bulk, labels: ["", ""], spared: 0 }
    }

    fn of_call(call: &ToolCall) -> Self {
        let fate = match call {
            ToolCall { refused: true, .. } => ", which was refused and did not run",
            ToolCall { failed: true, .. } => ", which failed",
            _ => "",
        };
        let own = if call.name.is_empty() { String::new() } else { format!(" `{}`", call.name) };
        let name = format!("{} tool{own}{fate}", call.role.name());
        let command = call.input.get("command").filter(|_| call.role == Role::Shell);
        let input = plain(command.unwrap_or(&call.input));
        let step = Self::new(Source::Deed, "DONE by the agent:", &name, &input, &call.output);
        Self { labels: ["input:", "output: "], ..step }
    }

    fn parts(&self, core_cap: usize, bulk_cap: usize) -> [Cow<'_, str>; 2] {
        [
            text::cut_middle(&self.core, core_cap.max(self.spared)),
            text::cut_middle(&self.bulk, bulk_cap),
        ]
    }

    fn show(&self, number: usize, core_cap: usize, bulk_cap: usize) -> String {
        let mut text = format!("[{number}] {} {}", self.kind, self.name).trim_end().to_owned();
        for (label, part) in self.labels.iter().zip(self.parts(core_cap, bulk_cap)) {
            // The indent is what keeps content from posing as a step.
            text.extend([*label, &part].concat().lines().flat_map(|line| ["\n  ", line]));
        }
        text + "\n"
    }
}

/// What follows a label: a text as it was written, or a line for each field. JSON's escapes would
/// hide a file's lines, and be misquoted. Further lines are indented, so that none poses as a label.
fn plain(value: &Value) -> String {
    let lines: String = match value {
        Value::Null => String::new(),
        Value::String(text) => format!(" {}", text.trim_end()),
        Value::Array(items) => items.iter().map(|item| format!("\n-{}", plain(item))).collect(),
        Value::Object(fields) => {
            let line = |(name, value)| format!("\n{name}:{}", plain(value));
            fields.iter().map(line).collect()
        }
        other => format!(" {other}"),
    };
    lines.replace('\n', "\n  ")
}

fn entries(transcript: &Transcript, limit: usize) -> Vec<RecordStep> {
    let final_reply = transcript.final_steps();
    let steps = transcript.steps.iter().enumerate().map(|(index, step)| match step {
        Step::User { text, simulated: false } => {
            RecordStep::new(Source::User, "SAID by the user", "", text, "")
        }
        Step::User { text, .. } => {
            RecordStep::new(Source::User, "SAID by the user (simulated)", "", text, "")
        }
        Step::Message { text } if final_reply.contains(&index) => RecordStep {
            spared: limit / 4 / final_reply.len(),
            ..RecordStep::new(Source::Words, "SAID by the agent (final reply)", "", text, "")
        },
        Step::Message { text } => RecordStep::new(Source::Words, "SAID by the agent", "", "", text),
        Step::Skill { name } => RecordStep::new(
            Source::Loading,
            "LOADED the instructions",
            &format!("`{name}`"),
            "",
            "",
        ),
        Step::Tool(call) => RecordStep::of_call(call),
    });
    let files = transcript.files.iter().map(|file| match &file.text {
        Some(text) => RecordStep::new(Source::Deed, "FILE", &file.path, "", text),
        None => {
            RecordStep::new(Source::Deed, "FILE", &format!("{} was deleted", file.path), "", "")
        }
    });
    steps.chain(files).collect()
}

/// The longest that each core and each bulk may be for the whole to fit. `None` if it cannot.
fn caps(entries: &[RecordStep], limit: usize) -> Option<(usize, usize)> {
    let fits = |core: usize, bulk: usize| {
        let text = |entry: &RecordStep| entry.core.len().min(core) + entry.bulk.len().min(bulk);
        let shown = (1..).zip(entries).map(|(number, entry)| entry.show(number, core, bulk).len());
        // The first sum is quick, and bounds the work of the second, which counts indents and marks.
        entries.iter().map(text).sum::<usize>() <= limit && shown.sum::<usize>() <= limit
    };
    let shrinking = || {
        std::iter::successors(Some(limit), |cap| Some(cap / 8 * 7))
            .take_while(|cap| *cap >= SHORTEST_PART)
    };
    let bulk_only = shrinking().map(|bulk| (limit, bulk));
    bulk_only
        .chain(shrinking().map(|core| (core, SHORTEST_PART)))
        .find(|(core, bulk)| fits(*core, *bulk))
}

/// Makes invisible characters and chat-template tokens plain to see, and powerless.
pub fn defuse(text: &str) -> String {
    let bracketed =
        |token: &Captures| token[0].replace(['<', '[', '◁'], "‹").replace(['>', ']', '▷'], "›");
    TEMPLATE_TOKEN.replace_all(&text::visible(text), bracketed).into_owned()
}
