//! Which instructions of a subject its exam tests.

use serde::Serialize;

use super::transcript::Usage;

#[derive(Debug, Default, Serialize)]
pub struct Coverage {
    pub method: Method,
    /// The judge that read, or the agent that played.
    pub by: String,
    /// Only what has changed since this commit or branch is listed.
    pub since: Option<String>,
    pub instructions: Vec<InstructionReport>,
    pub conflicts: Vec<Conflict>,
    /// Those that were asked about every instruction, and test none.
    pub idle_scenarios: Vec<IdleScenario>,
    pub agent_runs: usize,
    pub judge_requests: usize,
    pub usage: Usage,
    /// Why something that was asked for has no answer.
    pub gaps: Vec<String>,
    pub interrupted: bool,
    #[serde(skip)]
    pub subjects: Vec<Listing>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// The judge's opinion.
    #[default]
    Reading,
    Mutation,
}

#[derive(Debug, Clone, Serialize)]
pub struct InstructionReport {
    pub subject: String,
    #[serde(flatten)]
    pub place: Lines,
    pub text: String,
    pub state: State,
    pub by: Vec<Tester>,
    /// Why it is unknown, or what else there is to say of one that was missed.
    pub note: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Lines {
    /// From the root.
    pub file: String,
    pub line: usize,
    pub end_line: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum State {
    Claimed,
    Caught,
    Unclaimed,
    Missed,
    Unknown,
}

/// A criterion that fails without an instruction, or that the judge says would.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Tester {
    pub scenario: String,
    pub criterion: String,
}

/// Two instructions that cannot both be followed, in the judge's opinion.
#[derive(Debug, Clone, Serialize)]
pub struct Conflict {
    pub subject: String,
    pub quotes: [Quote; 2],
    pub explanation: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct Quote {
    #[serde(flatten)]
    pub place: Lines,
    pub text: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct IdleScenario {
    pub subject: String,
    pub scenario: String,
}

/// A subject's whole text and its criteria, for a page.
#[derive(Debug)]
pub struct Listing {
    pub subject: String,
    /// Where a new scenario goes.
    pub exam: String,
    /// Every line of each file, in order: an instruction, or what lies between two.
    pub passages: Vec<Quote>,
    pub criteria: Vec<(Tester, String)>,
}

impl State {
    pub fn is_tested(self) -> bool {
        matches!(self, Self::Claimed | Self::Caught)
    }

    pub fn is_untested(self) -> bool {
        matches!(self, Self::Unclaimed | Self::Missed)
    }
}

impl Coverage {
    pub fn has_untested(&self) -> bool {
        self.instructions.iter().any(|it| it.state.is_untested())
    }

    pub fn is_incomplete(&self) -> bool {
        !self.gaps.is_empty() || self.instructions.iter().any(|it| it.state == State::Unknown)
    }

    pub fn of(&self, subject: &str) -> impl Iterator<Item = &InstructionReport> {
        self.instructions.iter().filter(move |it| it.subject == subject)
    }
}

impl std::fmt::Display for Lines {
    /// As editors and terminals link it.
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}
