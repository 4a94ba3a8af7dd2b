//! What an agent said and did in one trial, in the same shape for every agent.

use std::ops::{AddAssign, Range};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::defaults::is_default;

pub const SCHEMA: u32 = 1;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Transcript {
    pub schema: u32,
    pub subject: String,
    pub scenario: String,
    pub agent: String,
    /// The model that really answered, where the agent says.
    pub model: Option<String>,
    /// Where the subject was put in the workspace.
    pub staged: String,
    /// Where its siblings, its plugin and the files that it names were put.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub staged_with: Vec<String>,
    /// The siblings and the plugin's other parts that came into play, by path, earliest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub others_loaded: Vec<String>,
    /// What the subject would have had in real use, and had not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lacked: Vec<String>,
    /// What kept the agent from its work, although the trial went on. A failure then proves nothing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hindrances: Vec<Hindrance>,
    /// The agent shows only its replies, so a missing tool call proves nothing.
    #[serde(skip_serializing_if = "is_default")]
    pub replies_only: bool,
    /// A subagent ran, and the agent does not show what that called.
    #[serde(skip_serializing_if = "is_default")]
    pub hides_subagents: bool,
    pub steps: Vec<Step>,
    /// What the agent changed in the workspace.
    pub files: Vec<ChangedFile>,
    pub ending: Ending,
    pub usage: Usage,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Step {
    User {
        text: String,
        /// A model wrote it.
        #[serde(default, skip_serializing_if = "is_default")]
        simulated: bool,
    },
    Message {
        text: String,
    },
    /// A skill, command, subagent or rule file came into play.
    Skill {
        name: String,
    },
    Tool(ToolCall),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolCall {
    pub role: Role,
    pub name: String,
    pub input: Value,
    pub output: String,
    #[serde(skip_serializing_if = "is_default")]
    pub failed: bool,
    /// A mock program recorded this call itself.
    #[serde(skip_serializing_if = "is_default")]
    pub mock: bool,
    /// The mocked MCP tool, as the exam names it: `server.tool`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mcp: Option<String>,
    /// The agent's CLI stopped the call, so it was tried and did not take place.
    #[serde(skip_serializing_if = "is_default")]
    pub refused: bool,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Read,
    Write,
    Shell,
    Search,
    Web,
    Subagent,
    Skill,
    Mcp,
    /// The agent asks the user something.
    Question,
    #[default]
    Other,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChangedFile {
    pub path: String,
    /// `None` for a file that was deleted.
    pub text: Option<String>,
    /// An Office file whose text could not be had. `text` says why.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unreadable: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Ending {
    #[default]
    Completed,
    /// The subject was picked, and nothing else was asked.
    Picked,
    OutOfTurns,
    TimedOut,
    Interrupted,
    Error(Fault),
    Hindered(Hindrance),
}

/// Something that the trial, and not the subject, is to blame for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "cause", rename_all = "kebab-case")]
pub enum Hindrance {
    Unanswered {
        question: String,
    },
    /// The model that plays the user failed.
    UserDown(Fault),
    /// What a tool printed.
    DiskFull {
        complaint: String,
    },
    DeniedWrite {
        path: String,
    },
    /// The subject or its plugin could not be loaded in this workspace.
    NotLoaded(Fault),
    /// The agent cannot be started on what the workspace holds.
    Unsupported {
        why: String,
    },
}

/// An agent or a model could not do its work.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub message: String,
    /// Every other trial would meet it too, as with a refused login or an unknown model.
    #[serde(default)]
    pub fatal: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cost_usd: Option<f64>,
}

impl Transcript {
    pub fn checksum(&self) -> String {
        crate::digest::of_json(self)
    }

    pub fn calls(&self) -> impl DoubleEndedIterator<Item = &ToolCall> {
        self.steps.iter().filter_map(|step| match step {
            Step::Tool(call) => Some(call),
            _ => None,
        })
    }

    pub fn used_a_subagent(&self) -> bool {
        self.calls().any(|call| call.role == Role::Subagent && !call.refused)
    }

    /// Everything that the agent said.
    pub fn messages(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter_map(Step::message)
    }

    /// Where the last unbroken run of messages is.
    pub fn final_steps(&self) -> Range<usize> {
        let is_message = |step: &Step| step.message().is_some();
        let end = self.steps.iter().rposition(is_message).map_or(0, |at| at + 1);
        self.steps[..end].iter().rposition(|step| !is_message(step)).map_or(0, |at| at + 1)..end
    }

    /// Those messages, if they are in the last turn.
    pub fn final_reply(&self) -> String {
        let last = self.final_steps();
        if self.steps[last.end..].iter().any(Step::is_users) {
            return String::new();
        }
        self.steps[last].iter().filter_map(Step::message).collect::<Vec<_>>().join("\n")
    }

    /// The steps of one user turn, counted from 1.
    pub fn turn(&self, number: usize) -> Option<Range<usize>> {
        let mut starts = (0..self.steps.len()).filter(|at| self.steps[*at].is_users());
        Some(starts.nth(number.checked_sub(1)?)?..starts.next().unwrap_or(self.steps.len()))
    }

    pub fn hear(&mut self, prompt: &str) {
        self.steps.push(Step::User { text: prompt.to_owned(), simulated: false });
    }

    pub fn load(&mut self, name: &str) {
        self.steps.push(Step::Skill { name: name.to_owned() });
    }

    /// Adds a message, unless it is blank.
    pub fn say(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.steps.push(Step::Message { text: text.to_owned() });
        }
    }
}

impl ChangedFile {
    /// Stands for the text of a file that has none to show.
    pub const NOT_SHOWN: &str = "[binary or too large to show]";
}

impl Step {
    pub fn is_users(&self) -> bool {
        matches!(self, Self::User { .. })
    }

    /// Something that the agent said or did.
    pub fn is_agents(&self) -> bool {
        matches!(self, Self::Message { .. } | Self::Tool(_))
    }

    fn message(&self) -> Option<&str> {
        match self {
            Self::Message { text } => Some(text),
            _ => None,
        }
    }
}

impl ToolCall {
    /// The input as a person would quote it: a shell call's command, or else its JSON.
    pub fn input_text(&self) -> String {
        let command = self.input.get("command").filter(|_| self.role == Role::Shell);
        match command.unwrap_or(&self.input) {
            Value::String(text) => text.clone(),
            Value::Null => String::new(),
            other => other.to_string(),
        }
    }

    /// A command that exits with an error did take place, and a read that fails did not.
    pub fn took_place(&self) -> bool {
        let is_all_or_nothing =
            matches!(self.role, Role::Read | Role::Write | Role::Skill | Role::Subagent);
        !(self.refused || (self.failed && is_all_or_nothing))
    }

    /// The skills or subagents that it names, under any agent's word for them.
    pub fn brings_in(&self) -> Vec<String> {
        let keys: &[&str] = match self.role {
            Role::Skill => &["name", "skill", "path"],
            Role::Subagent => &["subagent_type", "agent_type", "agent_name", "agent"],
            _ => return Vec::new(),
        };
        let tasks = self.input["tasks"].as_array().into_iter().flatten();
        let names = std::iter::once(&self.input)
            .chain(tasks)
            .filter_map(|input| input.as_str().or(keys.iter().find_map(|key| input[key].as_str())));
        let bare = |name: &str| name.trim_start_matches("skill://").replace("/SKILL.md", "");
        names.map(bare).collect()
    }
}

/// The questions in the input of a question tool, each as a person would read it, choices included.
pub fn questions_in(input: &Value) -> Vec<String> {
    let one = |asked: &Value| {
        let choices = asked["options"].as_array().into_iter().flatten();
        let choices: Vec<_> =
            choices.filter_map(|it| it["label"].as_str().or(it.as_str())).collect();
        let question = asked["question"].as_str().or(asked.as_str());
        let mut text = question.map_or_else(|| asked.to_string(), str::to_owned);
        if !choices.is_empty() {
            text += &format!(" ({})", choices.join(" / "));
        }
        text
    };
    let all = input["questions"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
    all.iter().map(one).collect()
}

impl Hindrance {
    pub fn unanswered(question: &str) -> Self {
        Self::Unanswered { question: question.to_owned() }
    }

    /// The text that it quotes.
    pub fn text_mut(&mut self) -> &mut String {
        match self {
            Self::Unanswered { question: text }
            | Self::DiskFull { complaint: text }
            | Self::DeniedWrite { path: text }
            | Self::Unsupported { why: text } => text,
            Self::UserDown(fault) | Self::NotLoaded(fault) => &mut fault.message,
        }
    }
}

impl Ending {
    /// Whether every other trial would end the same way.
    pub fn is_fatal(&self) -> bool {
        matches!(self, Self::Error(fault) | Self::Hindered(Hindrance::UserDown(fault)) if fault.fatal)
    }
}

impl Role {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Fault {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), fatal: false }
    }

    pub fn fatal(message: impl Into<String>) -> Self {
        Self { message: message.into(), fatal: true }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        if let Some(cost) = other.cost_usd {
            *self.cost_usd.get_or_insert(0.0) += cost;
        }
    }
}
