//! A session that went wrong, turned into a scenario.

mod claude_code;
mod codex;
mod dialogue;
pub mod draft;
mod last;
mod mask;
mod mocks;
mod reads;

use std::io::{BufRead, BufReader};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub use self::dialogue::RecordedDialogue;
pub use self::last::last;
pub use self::mask::Mask;
pub use self::mocks::RecordedMocks;
pub use self::reads::Fixtures;
use crate::error::{Error, Result};
use crate::model::transcript::{self, Transcript};
use crate::store::runs;
use crate::text::{self, MIB};

const SESSION_LIMIT: u64 = 512 * MIB;
const WHERE_TO_LOOK: &str = "name a .jsonl file under ~/.claude/projects or ~/.codex/sessions, \
    a transcript under .skillexam/runs, or `last`";

#[derive(Debug, Default)]
pub struct RecordedSession {
    pub transcript: Transcript,
    /// Where the agent worked, if the file says.
    pub cwd: Option<PathBuf>,
    /// Only some of the user's turns were kept.
    pub is_excerpt: bool,
}

impl RecordedSession {
    /// Reads a session file of Claude Code or Codex, or a transcript of ours.
    pub fn read(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Err(
                Error::new(format!("there is nothing at {}", path.display())).hint(WHERE_TO_LOOK)
            );
        }
        let bytes = text::read_bytes(path, SESSION_LIMIT)?;
        let (content, ..) = encoding_rs::UTF_8.decode(&bytes);
        let records = || crate::process::json_lines(&content);
        let mut session = match records().find_map(|record| SessionFormat::of(&record)) {
            Some(SessionFormat::ClaudeCode) => claude_code::read(records(), path),
            Some(SessionFormat::Codex) => codex::read(&records().collect::<Vec<_>>()),
            None if content.contains("\"steps\"") => {
                Self { transcript: runs::read_transcript(path)?, ..Self::default() }
            }
            None => {
                return Err(Error::new(format!(
                    "{} is not a session that skillexam can read",
                    path.display()
                ))
                .hint(WHERE_TO_LOOK));
            }
        };
        if session.turn_starts().is_empty() {
            return Err(Error::new(format!("{} holds no message from the user", path.display()))
                .hint(
                    "an agent's printed output leaves them out: name its session file, or `last`",
                ));
        }
        session.transcript.schema = transcript::SCHEMA;
        Ok(session)
    }

    /// Where the messages are that the user typed. An answer to the question tool is none.
    fn turn_starts(&self) -> Vec<usize> {
        let steps = &self.transcript.steps;
        let answers = dialogue::tool_answers(steps);
        (0..steps.len()).filter(|at| steps[*at].is_users() && !answers.contains_key(at)).collect()
    }

    /// Keeps these of the user's turns, counted from 1, with what the agent did in them.
    pub fn keep_turns(&mut self, turns: &RangeInclusive<usize>) -> Result<()> {
        let (starts, steps) = (self.turn_starts(), &mut self.transcript.steps);
        let Some(first) = starts.get(turns.start().saturating_sub(1)) else {
            let all = text::count(starts.len(), "user turn");
            return Err(Error::new(format!("the session has {all}"))
                .hint("choose among them with `--turns`, counting from 1"));
        };
        steps.truncate(starts.get(*turns.end()).copied().unwrap_or(steps.len()));
        steps.drain(..first);
        self.is_excerpt = true;
        Ok(())
    }
}

enum SessionFormat {
    ClaudeCode,
    Codex,
}

impl SessionFormat {
    fn of(record: &Value) -> Option<Self> {
        match record["type"].as_str()? {
            "session_meta" | "response_item" | "event_msg" => Some(Self::Codex),
            "user" | "assistant" if record["message"].is_object() => Some(Self::ClaudeCode),
            _ => None,
        }
    }
}

/// Where the session in a file was held, from its first records alone.
fn cwd_of(path: &Path) -> Option<PathBuf> {
    let lines = BufReader::new(std::fs::File::open(path).ok()?).lines().map_while(Result::ok);
    lines.take(50).find_map(|line| {
        let record: Value = serde_json::from_str(&line).ok()?;
        record["cwd"].as_str().or(record["payload"]["cwd"].as_str()).map(PathBuf::from)
    })
}

/// The texts in a message's content, which is one text or a list of blocks.
fn texts(content: &Value) -> Vec<&str> {
    match content {
        Value::Array(blocks) => blocks.iter().filter_map(|block| block["text"].as_str()).collect(),
        other => other.as_str().into_iter().collect(),
    }
}

/// As a pattern that finds this very text. Unlike `regex::escape`, it leaves `PM-1` easy to read.
fn escape(text: &str) -> String {
    let escaped = |c: char| r"\.+*?()|[]{}^$".contains(c).then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escaped).collect()
}
