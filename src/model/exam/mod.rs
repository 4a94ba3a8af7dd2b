//! An exam, as every file format is read into it.
//!
//! A scenario's JSON goes into its digest, so a new field must be left out while it has its
//! default. Otherwise an upgrade would make every receipt stale.

mod criterion;
mod mocks;
mod values;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::criterion::{
    Call, Check, Criterion, FileCheck, Needs, OneOrMany, TextCheck, one_or_many,
};
pub use self::mocks::{McpMocks, McpName, McpReply, McpTool, MockReply};
pub use self::values::{
    Argv, InnerPath, MaxTurns, Name, PassRate, Pattern, Reason, Span, Trials, Variable,
};
use crate::defaults::is_default;

/// The prompt of the exam that `new` writes.
pub const BLANK_PROMPT: &str = "TODO: what the user said";

/// A subject's scenarios.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Exam {
    /// What a central exam examines, relative to the root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<InnerPath>,
    /// Files or sibling skills that the subject depends on, relative to the root.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub covers: Vec<InnerPath>,
    /// How often each scenario is played.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trials: Option<Trials>,
    /// The share of each scenario's trials that must pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pass_rate: Option<PassRate>,
    /// Lets the agent's shell reach the network, in every scenario.
    #[serde(default, skip_serializing_if = "is_default")]
    pub network: bool,
    /// For one trial of any scenario that has none of its own. The default is `[run] timeout`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Span>,
    /// For any scenario that has none of its own. The default is `[run] max_turns`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_turns: Option<MaxTurns>,
    /// `false` keeps sibling skills out of every `auto` or `never` scenario that does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub siblings: Option<bool>,
    #[serde(default, rename = "scenario")]
    pub scenarios: Vec<Scenario>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    /// Unique among the subject's scenarios.
    pub id: Name,
    /// The case of another tool's file that this scenario replaces. `import` writes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// What once went wrong, and made this scenario worth having.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub incident: Option<String>,
    /// For readers. Neither the agent nor the judge sees it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Why it is not played. A person must accept that, and it is then a debt in the audit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skip: Option<Reason>,
    /// For `run --tag` and `[gate] tags`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// The user's first message.
    pub prompt: String,
    /// The user's later messages.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub follow_ups: Vec<String>,
    /// The user's replies to the agent's questions. They come before `follow_ups`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<Answer>,
    /// A brief for a model that plays the user when no answer fits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub invoke: Invoke,
    /// `false` keeps the subject's sibling skills out of an `auto` or `never` scenario.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub siblings: Option<bool>,
    /// A folder, relative to the exam, that is copied into the workspace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fixture: Option<String>,
    /// Files or folders copied into the workspace: each place, with a path relative to the exam.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub attach: BTreeMap<InnerPath, String>,
    /// Files written into the workspace, by path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<InnerPath, String>,
    /// A command run in the workspace before the agent starts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup: Option<Argv>,
    /// Programs put on the agent's PATH, each with its canned replies.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub mocks: BTreeMap<Name, Vec<MockReply>>,
    /// MCP tools that the agent is given, by server and name, each with its canned replies.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub mcp: McpMocks,
    /// Variables for the agent's tools, and for `setup` and `command`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<Variable, String>,
    /// The only tools of its own that Claude Code is given, by its names for them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<Name>>,
    /// Lets the agent's shell reach the network.
    #[serde(default, skip_serializing_if = "is_default")]
    pub network: bool,
    /// For one trial. The default is the exam's, or else `[run] timeout`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Span>,
    /// How many model requests the agent gets for one user turn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_turns: Option<MaxTurns>,
    /// All of them must pass.
    #[serde(default)]
    pub criteria: Vec<Criterion>,
    /// What release 0.1 made of the same imported case, so that its receipts still count.
    #[serde(skip)]
    pub former: Option<Box<Scenario>>,
}

/// How the subject comes into play.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Invoke {
    /// It is put in play by name.
    #[default]
    Named,
    /// The agent must pick it.
    Auto,
    /// The agent must not pick it.
    Never,
    /// It is offered, and the agent may pick it or not.
    Free,
}

/// The first unused answer whose `question` is found replies.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    /// Searched for in what the agent asks. Without it, every question matches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<Pattern>,
    pub reply: String,
}

impl Invoke {
    /// Whether picking the subject, or leaving it alone, is a criterion.
    pub fn is_trigger(self) -> bool {
        matches!(self, Self::Auto | Self::Never)
    }
}

impl Exam {
    /// Its scenarios, each with what the file sets for all of them.
    pub fn into_scenarios(self) -> impl Iterator<Item = Scenario> {
        let Self {
            network,
            timeout,
            max_turns,
            siblings,
            scenarios,
            // These reach the ratchet by themselves.
            subject: _,
            covers: _,
            trials: _,
            pass_rate: _,
        } = self;
        scenarios.into_iter().map(move |own| Scenario {
            network: own.network || network,
            timeout: own.timeout.or(timeout),
            max_turns: own.max_turns.or(max_turns),
            // Only a `false` that has an effect may change a digest.
            siblings: own.siblings.or(siblings).filter(|wanted| !wanted && own.invoke.is_trigger()),
            ..own
        })
    }
}

impl Scenario {
    /// The prompt and the follow-ups.
    pub fn turns(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.prompt).chain(&self.follow_ups).map(String::as_str)
    }

    /// The criteria with their ids. One without an id is named by its position: `c1`, `c2`, ...
    pub fn numbered_criteria(&self) -> impl Iterator<Item = (String, &Criterion)> {
        self.criteria.iter().enumerate().map(|(index, criterion)| {
            let id = criterion.id.as_ref().map(ToString::to_string);
            (id.unwrap_or_else(|| format!("c{}", index + 1)), criterion)
        })
    }

    /// Whether playing it could show anything. Picking the subject, or not, is itself a criterion.
    pub fn asks_something(&self) -> bool {
        !self.criteria.is_empty() || self.invoke.is_trigger()
    }

    /// Why it can never pass as it is written. Such a scenario is not played.
    pub fn obstacles(&self) -> Vec<String> {
        let unsupported = self.numbered_criteria().filter_map(|(id, it)| match &it.check {
            Check::Unsupported(what) => Some(format!("criterion `{id}` cannot be run: {what}")),
            _ => None,
        });
        let mut obstacles: Vec<_> = unsupported.collect();
        if !self.asks_something() {
            obstacles.push("the scenario has no criteria".to_owned());
        } else if self.prompt.trim() == BLANK_PROMPT {
            obstacles.push("the prompt has not been filled in".to_owned());
        }
        obstacles
    }

    /// Its criteria, and the choice of the subject where that is tested.
    pub fn criteria_count(&self) -> usize {
        self.criteria.len() + usize::from(self.invoke.is_trigger())
    }

    /// Whether somebody answers the agent's questions.
    pub fn takes_questions(&self) -> bool {
        !self.answers.is_empty() || self.user.is_some()
    }

    /// Whether the subject must win against its sibling skills, or lose to them.
    pub fn has_siblings(&self) -> bool {
        self.invoke.is_trigger() && self.siblings != Some(false)
    }

    /// Whether the subject's pick settles it.
    pub fn only_asks_for_the_pick(&self) -> bool {
        self.invoke.is_trigger() && self.criteria.is_empty()
    }

    pub fn needs_judge(&self) -> bool {
        self.judged_criteria() > 0
    }

    pub fn judged_criteria(&self) -> usize {
        self.criteria.iter().filter(|it| matches!(it.check, Check::Judge { .. })).count()
    }
}
