//! The records kept under `receipts/`. They hold no absolute path, secret or transcript.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::defaults::is_default;
use crate::model::key::Key;
use crate::model::transcript::Usage;

pub const SCHEMA: u64 = 1;
/// Rises when the same files come to be read as other scenarios.
pub const READING: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    pub at: Timestamp,
    #[serde(flatten)]
    pub about: Version,
    #[serde(flatten)]
    pub body: Body,
}

/// A subject at one moment.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    pub subject: String,
    /// The digest of its files and of what it covers.
    pub content: String,
    /// The digest of that content and of all that its exam asks.
    pub fingerprint: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Body {
    Receipt(Receipt),
    Waiver(Signature),
    /// The stop hook gave up after `max_blocks` refusals.
    AutoRelease {
        session: String,
        cause: String,
    },
    /// The stop hook let a session go with a red result.
    RedRelease {
        session: String,
        outcome: Outcome,
    },
    /// A person accepted these loosenings, and confirmed these waivers of an agent's.
    Acceptance {
        signature: Signature,
        loosenings: Vec<Change>,
        waivers: Vec<String>,
    },
    /// A person took these receipts out of the history.
    SetAside {
        signature: Signature,
        receipts: Vec<String>,
    },
    AuditRead(Signature),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Signature {
    pub by: String,
    pub reason: String,
    /// The host whose shell the command ran in, if it was not a person's.
    pub agent_shell: Option<String>,
}

/// One difference between two versions of an exam or of the settings.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub subject: String,
    pub key: Key,
    pub what: String,
    pub before: Option<String>,
    pub after: Option<String>,
    pub loosens: bool,
    /// Its values have no order with removal at the end, so an acceptance covers only one of them.
    #[serde(skip)]
    pub is_exact: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Receipt {
    pub started: Timestamp,
    pub skillexam: String,
    /// The [`READING`] that its digests were made under.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reading: u32,
    pub agent: String,
    pub judge: Option<String>,
    /// The whole exam's standing after this run; `None` while scenarios are missing.
    pub outcome: Option<Outcome>,
    /// When each examined file was last modified.
    pub modified: BTreeMap<String, Timestamp>,
    /// The skills that the subject was offered among, in its `auto` and `never` scenarios.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub siblings: Vec<String>,
    pub scenarios: Vec<ScenarioRecord>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ScenarioRecord {
    pub id: String,
    pub digest: String,
    pub trials: Vec<TrialRecord>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct TrialRecord {
    pub outcome: Outcome,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// Run after a failure to tell failed from flaky. It never counts toward the pass rate.
    #[serde(default, skip_serializing_if = "is_default")]
    pub confirm: bool,
    pub model: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judge_model: Option<String>,
    /// The digest of the names and descriptions that the subject was offered among.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub siblings: Option<String>,
    /// The subject's body never reached the model.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unloaded: bool,
    pub sandbox: Containment,
    pub seconds: f64,
    pub usage: Usage,
    pub verdicts: Vec<VerdictRecord>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct VerdictRecord {
    pub id: String,
    /// Of what the criterion asked, so that a rewritten one is not taken for it.
    pub digest: String,
    pub verdict: Verdict,
}

/// What was really enforced on a trial.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Containment {
    /// What kept writes in the workspace and the exams unreadable; `None` if nothing did.
    pub by: Option<String>,
    pub network_blocked: bool,
}

/// Ordered from best to worst.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Pass,
    #[default]
    Invalid,
    Flaky,
    Fail,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Pass,
    Fail,
    Unclear,
}

/// Why nothing was learnt about the subject.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Cause {
    AgentError,
    Timeout,
    JudgeError,
    Unclear,
    NothingRan,
    SubjectNotLoaded,
    SawExam,
    /// The workspace could not be made, or the `setup` command failed.
    SetupError,
    /// A plain check could not be carried out.
    CheckError,
    /// The run stopped before this scenario was done.
    NotRun,
    /// The agent cannot be given something that the scenario asks for.
    Unsupported,
    /// The agent asked something, and nothing in the scenario answers it.
    Unanswered,
    /// The model that plays the user failed.
    UserError,
    /// The trial failed after it refused a write that a user might have allowed.
    Denied,
}

impl Record {
    pub fn new(at: Timestamp, about: Version, body: Body) -> Self {
        let id = format!("{}-{:012x}", at.strftime("%Y%m%dT%H%M%SZ"), fastrand::u64(..1 << 48));
        Self { id, at, about, body }
    }

    /// A run, or a way round one.
    pub fn concerns_the_exam(&self) -> bool {
        !matches!(self.body, Body::Acceptance { .. } | Body::AuditRead(_))
    }

    pub fn waiver(&self) -> Option<&Signature> {
        match &self.body {
            Body::Waiver(signature) => Some(signature),
            _ => None,
        }
    }

    pub fn receipt(&self) -> Option<&Receipt> {
        match &self.body {
            Body::Receipt(receipt) => Some(receipt),
            _ => None,
        }
    }
}

impl Change {
    pub fn is_of_the_same_term(&self, other: &Self) -> bool {
        self.subject == other.subject && self.key == other.key
    }
}

impl Receipt {
    pub fn trials(&self) -> impl Iterator<Item = &TrialRecord> {
        self.scenarios.iter().flat_map(|scenario| &scenario.trials)
    }

    pub fn has_failure(&self) -> bool {
        self.trials().any(|trial| trial.outcome == Outcome::Fail)
    }
}

impl Outcome {
    pub fn is_red(self) -> bool {
        matches!(self, Self::Fail | Self::Flaky)
    }
}
