//! What a run tells its listeners. The terminal, `--json` and every report are built from these,
//! and they are saved with the run as JSON Lines.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::exam::Invoke;
use crate::model::record::{Cause, Containment, Outcome, Verdict};
use crate::model::transcript::Usage;

pub const SCHEMA: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    RunStarted(RunStart),
    Warning { message: String },
    TrialStarted { subject: String, scenario: String },
    ScenarioFinished(ScenarioReport),
    ExamFinished(ExamReport),
    Compared(Comparison),
    RunFinished(RunEnd),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunStart {
    pub schema: u32,
    pub id: String,
    pub at: Timestamp,
    pub agents: Vec<String>,
    pub judge: Option<String>,
    pub exams: usize,
    pub scenarios: usize,
    pub trials: usize,
    /// The trials of the other arm that an earlier run played. They are not among `trials`.
    #[serde(default)]
    pub kept: usize,
    #[serde(default)]
    pub skipped: Vec<SkippedScenario>,
    #[serde(default)]
    pub estimate: Option<Estimate>,
}

/// What a run will take if every trial passes. `None` is what past receipts do not tell.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Estimate {
    pub agent_runs: usize,
    pub judge_requests: usize,
    pub cost_usd: Option<f64>,
    /// From its start to its end.
    pub seconds: Option<f64>,
}

/// One that was left out for its `skip`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SkippedScenario {
    pub subject: String,
    pub id: String,
    pub reason: String,
    /// By a person, so that it does not shut the gate.
    pub accepted: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunEnd {
    pub outcome: Outcome,
    pub seconds: f64,
    pub usage: Usage,
    /// How many trials it started, of any kind.
    #[serde(default)]
    pub agent_runs: Option<usize>,
    /// Why the run ended before its last trial.
    pub stopped: Option<String>,
    pub interrupted: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ExamReport {
    pub subject: String,
    pub agent: String,
    pub outcome: Outcome,
    /// Set when the exam had no scenario to run.
    pub cause: Option<Cause>,
    pub receipt: Option<String>,
    pub triggers: Option<Triggers>,
    /// No trial of any scenario went on with the subject's body loaded.
    #[serde(default)]
    pub unloaded: bool,
}

/// How the agent chose in the `auto` and `never` scenarios, counted in trials.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Triggers {
    pub picked_rightly: usize,
    pub picked_wrongly: usize,
    pub missed: usize,
    pub precision: Option<f64>,
    pub recall: Option<f64>,
    /// How often each other skill won where the subject was missed.
    #[serde(default)]
    pub picked_instead: BTreeMap<String, usize>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ScenarioReport {
    pub subject: String,
    pub agent: String,
    pub id: String,
    /// Of the content that was examined, as in a receipt.
    #[serde(default)]
    pub digest: String,
    /// Its place in the exam, from 0.
    pub position: usize,
    pub invoke: Invoke,
    /// Over every trial at this content, earlier runs included.
    pub outcome: Outcome,
    pub cause: Option<Cause>,
    pub detail: Option<String>,
    pub flakiness: Option<Flakiness>,
    pub passed: usize,
    pub counted: usize,
    /// The 95% Wilson interval of the pass rate.
    pub interval: Option<(f64, f64)>,
    /// The verdicts of the trial that best explains the outcome.
    pub criteria: Vec<CriterionReport>,
    pub transcript: Option<String>,
    /// This run's trials. Empty where an earlier result stands.
    pub trials: Vec<TrialReport>,
    /// How many more were planned. They were not needed, or the run was stopped.
    #[serde(default, skip_serializing_if = "crate::defaults::is_default")]
    pub unplayed: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Flakiness {
    WithinRun,
    /// Red in one run and green in another, with no edit between them.
    AcrossRuns,
    /// Every scenario failed, and later every one passed, with no edit.
    Environment,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct TrialReport {
    pub outcome: Outcome,
    pub cause: Option<Cause>,
    pub detail: Option<String>,
    pub confirm: bool,
    /// In the other arm: an earlier run played it, and paid for it.
    #[serde(default, skip_serializing_if = "crate::defaults::is_default")]
    pub kept: bool,
    pub seconds: f64,
    pub model: Option<String>,
    pub judge_model: Option<String>,
    pub usage: Usage,
    #[serde(default)]
    pub sandbox: Containment,
    pub transcript: Option<String>,
    /// The transcript's, to tell whether it is still as it was saved.
    pub checksum: Option<String>,
    /// How many bytes of the transcript the judge was not shown.
    pub cut: usize,
    pub criteria: Vec<CriterionReport>,
    /// As in a receipt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub siblings: Option<String>,
    /// The subject's body never reached the model.
    #[serde(default)]
    pub unloaded: bool,
    /// The skill that the agent picked where it passed the subject over.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub picked_instead: Option<String>,
    /// What the trial lacked, or used without its being hashed. They change no verdict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CriterionReport {
    pub id: String,
    pub text: String,
    pub verdict: Verdict,
    pub reason: String,
    pub evidence: Vec<Evidence>,
    /// The judge passed it, and quoted only what was said: no tool call and no file.
    #[serde(default, skip_serializing_if = "crate::defaults::is_default")]
    pub on_words_alone: bool,
}

impl CriterionReport {
    /// With no evidence.
    pub fn new(id: String, text: String, verdict: Verdict, reason: String) -> Self {
        Self { id, text, verdict, reason, evidence: Vec::new(), on_words_alone: false }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// Counts the transcript's steps from 1, and then its changed files.
    pub step: usize,
    pub quote: String,
}

/// An exam played with the subject, beside the same exam without it or with its old version.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Comparison {
    pub subject: String,
    pub agent: String,
    pub against: String,
    pub subject_changed: bool,
    /// Whether any criterion tells the two apart; `None` if invalid trials leave that open.
    pub covered: Option<bool>,
    pub criteria: Vec<CriterionShift>,
    /// The other arm's trials, by scenario.
    #[serde(default)]
    pub baseline_trials: BTreeMap<String, Vec<TrialReport>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CriterionShift {
    pub scenario: String,
    pub id: String,
    /// Which way the counts lean, by however little.
    pub shift: Shift,
    /// Passes and valid trials.
    pub baseline: (usize, usize),
    pub current: (usize, usize),
    /// `None` if an arm has no valid trial.
    #[serde(default)]
    pub test: Option<ExactTest>,
}

/// Fisher's exact test of two arms' counts, two-sided.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct ExactTest {
    pub p_value: f64,
    /// At the 5% level.
    pub significant: bool,
    /// How many trials in each arm would make the same shares significant, if they are not yet.
    pub trials_needed: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Shift {
    Better,
    Worse,
    PassesEitherWay,
    FailsEitherWay,
    Unknown,
}
