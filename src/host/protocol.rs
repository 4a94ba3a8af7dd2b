//! A hook call and its answer, in no host's particular format.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use crate::error::Result;
use crate::process::Env;

/// How a host talks to hooks.
pub struct Hooks {
    pub(super) read: fn(Event, &Value) -> Result<Call>,
    pub(super) reply: fn(Option<Event>, &Value, &Answer) -> Option<Value>,
    pub(super) passing: fn(Event, &Value) -> Passing,
    pub(super) reaches_user: fn(Option<Event>) -> bool,
    pub(super) rewrites: bool,
    pub(super) stop_wait: Option<Duration>,
    /// The key in a hook file that keeps our hooks from running.
    pub(super) off_switch: fn(&Value) -> Option<&'static str>,
    /// Whether a hook file may have comments.
    pub(super) reads_comments: bool,
    /// If this host made the call, through another host's hooks: the project that it is in.
    pub(super) borrowed_call: fn(&Value, &Env) -> Option<PathBuf>,
}

impl Hooks {
    pub fn read(&self, event: Event, payload: &Value) -> Result<Call> {
        (self.read)(event, payload)
    }

    /// What to print for the host. `payload` is null if it could not be read.
    pub fn reply(&self, event: Option<Event>, payload: &Value, answer: &Answer) -> Option<Value> {
        (self.reply)(event, payload, answer)
    }

    /// What the call would bring to the model, for the guard.
    pub fn passing(&self, event: Event, payload: &Value) -> Passing {
        (self.passing)(event, payload)
    }

    /// Whether a reply to this event can carry a message to the user.
    pub fn reaches_user(&self, event: Option<Event>) -> bool {
        (self.reaches_user)(event)
    }

    /// Whether text can be changed on its way to the model.
    pub fn rewrites(&self) -> bool {
        self.rewrites
    }

    /// How long one call of the stop hook may wait. `None` where a stop cannot be refused.
    pub fn stop_wait(&self) -> Option<Duration> {
        self.stop_wait
    }
}

/// What lets `skillexam run` out of a host's sandbox.
pub struct SandboxRule {
    pub grant: Grant,
    /// Variables that are set in a shell inside the sandbox.
    pub marks: &'static [&'static str],
}

pub enum Grant {
    /// A file of its own, relative to the project or to the home folder. The sandbox is on by default.
    File { path: &'static str, text: &'static str },
    /// Entries in the settings that hold our hooks. `switch` points at what turns the sandbox on.
    Settings { lists: &'static [ListEntries], switch: &'static str },
}

/// Strings in the list `table.key`.
pub struct ListEntries {
    pub table: &'static str,
    pub key: &'static str,
    pub entries: &'static [&'static str],
}

impl SandboxRule {
    pub const ALLOWS: &str = "lets `skillexam run` leave the sandbox without asking, and with it \
        any program that the settings or an exam name, which the agent can edit";

    pub fn confines(&self, env: &Env) -> bool {
        self.marks.iter().any(|mark| env.get(mark).is_some())
    }
}

/// How to ask a host whether it would run our hooks in a folder.
pub struct Inquiry {
    pub args: &'static [&'static str],
    pub stdin: String,
    /// The answer about a hook file, if this line of output holds it.
    pub read: fn(&Value, &Path) -> Option<Trust>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    Approved,
    Unapproved,
    /// The host does not even list the file's hooks.
    Unread,
    Unknown,
}

/// The `EVENT` of `skillexam hook HOST EVENT`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Event {
    SessionStart,
    TurnStart,
    AfterTool,
    Stop,
    SessionEnd,
    /// A skill is about to be loaded.
    BeforeSkill,
    /// Text is about to go to the model.
    Screen,
}

#[derive(Debug, Default, PartialEq)]
pub struct Passing {
    /// The name that a skill, command or subagent is called by.
    pub skill: Option<String>,
    /// The file that is read.
    pub file: Option<PathBuf>,
    /// Text that the host will let us rewrite.
    pub texts: Vec<String>,
}

#[derive(Debug)]
pub struct Call {
    pub session: String,
    pub cwd: Option<PathBuf>,
    pub action: Action,
    /// What a shell was given to run, or nothing.
    pub command: String,
    /// The agent is in a mode in which it may neither edit nor run an exam.
    pub is_planning: bool,
}

#[derive(Debug)]
pub enum Action {
    SessionStart,
    TurnStart,
    Edited(Vec<PathBuf>),
    /// A tool that may have written anywhere.
    Shell,
    Stop(Background),
    SessionEnd,
    Nothing,
}

/// Work still going on at a close-out, whose end will start another turn.
#[derive(Debug, Clone, Copy, Default)]
pub struct Background {
    pub exam: bool,
    pub subagent: bool,
    pub anything: bool,
}

#[derive(Debug, Default)]
pub struct Answer {
    /// Of a stop, or of a skill call.
    pub refusal: Option<String>,
    /// [`Passing::texts`], if any was rewritten.
    pub texts: Option<Vec<String>>,
    pub to_agent: Vec<String>,
    pub to_user: Vec<String>,
}

impl Event {
    const ALL: [Self; 7] = [
        Self::SessionStart,
        Self::TurnStart,
        Self::AfterTool,
        Self::Stop,
        Self::SessionEnd,
        Self::BeforeSkill,
        Self::Screen,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::SessionStart => "session-start",
            Self::TurnStart => "turn-start",
            Self::AfterTool => "after-tool",
            Self::Stop => "stop",
            Self::SessionEnd => "session-end",
            Self::BeforeSkill => "before-skill",
            Self::Screen => "screen",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|event| event.name() == name)
    }

    /// What it means when nothing more is known of it.
    pub fn plain_action(self) -> Action {
        match self {
            Self::SessionStart => Action::SessionStart,
            Self::TurnStart => Action::TurnStart,
            Self::AfterTool => Action::Shell,
            Self::Stop => Action::Stop(Background::default()),
            Self::SessionEnd => Action::SessionEnd,
            Self::BeforeSkill | Self::Screen => Action::Nothing,
        }
    }

    pub fn is_the_guards(self) -> bool {
        matches!(self, Self::BeforeSkill | Self::Screen)
    }
}

impl Passing {
    pub fn skill(name: Option<&str>) -> Self {
        Self { skill: name.map(str::to_owned), ..Self::default() }
    }
}

impl Answer {
    pub fn and(mut self, other: Self) -> Self {
        self.to_agent.extend(other.to_agent);
        self.to_user.extend(other.to_user);
        Self { refusal: self.refusal.or(other.refusal), texts: self.texts.or(other.texts), ..self }
    }

    pub fn for_user(&self) -> Option<String> {
        (!self.to_user.is_empty()).then(|| self.to_user.join("\n"))
    }

    /// For a host with no channel to the user but the agent.
    pub fn for_both(&self) -> Option<String> {
        let relay =
            self.for_user().map(|text| format!("Tell the user this, word for word:\n{text}"));
        self.for_agent()
            .into_iter()
            .chain(relay)
            .reduce(|first, second| format!("{first}\n{second}"))
    }

    pub fn for_agent(&self) -> Option<String> {
        (!self.to_agent.is_empty()).then(|| self.to_agent.join("\n"))
    }
}
