//! The gate's decisions, for the stop hook, `status` and `gate` alike.

pub mod skips;

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::skips::Skip;
use crate::error::Error;
use crate::model::record::{Body, Change, Outcome, Receipt, Record, Version};
use crate::rules::history::{Demand, History};

/// What opens the gate.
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
    schemars::JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Require {
    /// Any valid result. A red one is announced and recorded.
    #[default]
    Run,
    Pass,
}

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
    schemars::JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Freshness {
    #[default]
    Content,
    /// The run must also have started after the last modification.
    Time,
}

/// A subject as it is now, and what its exam asks.
#[derive(Debug, Clone)]
pub struct Requirements {
    pub version: Version,
    pub demands: Vec<Demand>,
    pub modified: Timestamp,
}

/// Which results count.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    pub freshness: Freshness,
    /// Ask only for scenarios with these tags, in exams that have any.
    pub tags: Vec<String>,
    /// Ask for a result from each of these. With none, any agent's will do.
    pub agents: Vec<String>,
    /// Take an agent's waiver only once a person has confirmed it.
    pub confirmed_waivers: bool,
    /// The agents whose receipts do not count.
    pub stand_ins: Vec<String>,
}

/// What the records say about one version of a subject.
#[derive(Debug, Clone, Default)]
pub struct Standing {
    /// Every scenario that is asked for has a valid result, or a skip that was accepted.
    pub covered: bool,
    /// The ids of the scenarios that have none.
    pub missing: Vec<String>,
    /// For each of those that cannot be played as it is written, why not.
    pub unplayable: Vec<String>,
    pub skips: Vec<Skip>,
    /// The policy's agents that lack a result.
    pub missing_agents: BTreeSet<String>,
    /// The agents whose trials make up the result.
    pub agents: BTreeSet<String>,
    /// The stand-ins that have played it as it is, to no avail.
    pub stand_ins: BTreeSet<String>,
    pub red: Option<Outcome>,
    /// No trial went on with the subject's body loaded, so nothing examines it.
    pub unloaded: bool,
    /// By a waiver, or by accepted skips of every scenario.
    pub waived: bool,
    pub unconfirmed_waiver: bool,
    /// The gate's tags that narrowed what is asked for.
    pub tags: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum SubjectState {
    Passed,
    Failed,
    Flaky,
    Pending,
    Waived,
    Unexamined,
    NoExam,
}

/// Why the gate stays shut.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "cause", rename_all = "kebab-case")]
pub enum Objection {
    NoReceipt {
        subject: String,
        tags: Vec<String>,
        /// Empty where any agent's result will do.
        agents: BTreeSet<String>,
        /// What must be changed before a run can help.
        unplayable: Vec<String>,
        /// The agents whose results for this content do not count.
        stand_ins: BTreeSet<String>,
    },
    /// The exam has no scenario, so no run could cover it.
    EmptyExam {
        subject: String,
    },
    Red {
        subject: String,
        outcome: Outcome,
    },
    UnconfirmedWaiver {
        subject: String,
    },
    Broken {
        subject: String,
        error: String,
    },
    /// Something that the answer depends on is out of the gate's sight.
    Unseen {
        subject: String,
        error: String,
    },
    Loosened(Change),
}

impl Requirements {
    /// How the content digest of each receipt that may count begins.
    pub fn content_prefix(&self) -> &str {
        let outlives_edits = self.demands.iter().any(|demand| demand.whole_digest.is_some());
        if outlives_edits { "" } else { &self.version.content }
    }
}

impl Policy {
    pub fn history(&self, requirements: &Requirements, records: &[Record]) -> History {
        let not_before = (self.freshness == Freshness::Time).then_some(requirements.modified);
        History::new(&requirements.demands, records, not_before, &self.stand_ins)
    }

    /// The record's receipt, if it is one that counts.
    pub fn receipt<'a>(&self, record: &'a Record) -> Option<&'a Receipt> {
        record.receipt().filter(|receipt| !self.stand_ins.contains(&receipt.agent))
    }

    /// Whether it is a run that left the whole exam passed.
    pub fn is_a_pass(&self, record: &Record) -> bool {
        self.receipt(record).is_some_and(|receipt| receipt.outcome == Some(Outcome::Pass))
    }
}

/// Those of the gate's `tags` that narrow an exam with these scenarios.
pub fn tags_in_use<'a>(
    tags: &[String],
    demands: impl Iterator<Item = &'a Demand> + Clone,
) -> Vec<String> {
    let in_use = |tag: &&String| demands.clone().any(|demand| demand.tags.contains(tag));
    tags.iter().filter(in_use).cloned().collect()
}

/// `narrowing` comes from [`tags_in_use`].
pub fn is_asked_for(demand: &Demand, narrowing: &[String]) -> bool {
    narrowing.is_empty() || demand.tags.iter().any(|tag| narrowing.contains(tag))
}

/// `records` are this subject's own, oldest first.
pub fn assess(requirements: &Requirements, records: &[Record], policy: &Policy) -> Standing {
    let history = policy.history(requirements, records);
    let Requirements { version, demands, .. } = requirements;
    let played = || demands.iter().filter(|demand| demand.skip.is_none());
    let tags = tags_in_use(&policy.tags, played());
    let skips = demands.iter().filter_map(|demand| Skip::of(&version.subject, demand, records));
    let mut standing = Standing { skips: skips.collect(), ..Standing::default() };
    for demand in played() {
        let outcome = history.tally(demand, None).outcome;
        standing.red = standing.red.max(outcome.filter(|outcome| outcome.is_red()));
        standing.agents.extend(history.agents(demand).into_iter().map(str::to_owned));
        let asked = is_asked_for(demand, &tags);
        let lacks = |agent: &&String| history.tally(demand, Some(agent)).outcome.is_none();
        let lacking: Vec<_> = policy.agents.iter().filter(lacks).cloned().collect();
        if asked && (outcome.is_none() || !lacking.is_empty()) {
            standing.missing.push(demand.id.clone());
            standing.unplayable.extend(demand.obstacle.clone());
            standing.missing_agents.extend(lacking);
        }
    }
    if standing.missing.is_empty() && standing.unaccepted_skips().next().is_none() {
        // An exam with nothing left to play has not been passed.
        standing.covered = played().next().is_some();
        standing.waived = !standing.covered && !demands.is_empty();
    }
    standing.tags = tags;
    standing.unloaded = history.never_loaded(demands);
    let uncounted = records.iter().filter(|record| {
        record.about.content == requirements.version.content && policy.receipt(record).is_none()
    });
    standing.stand_ins = uncounted.filter_map(|it| Some(it.receipt()?.agent.clone())).collect();
    for record in records.iter().filter(|record| record.about == requirements.version) {
        if let Body::Waiver(signature) = &record.body {
            let unconfirmed = signature.agent_shell.is_some() && !is_confirmed(record, records);
            standing.unconfirmed_waiver |= unconfirmed;
            standing.waived |= !(unconfirmed && policy.confirmed_waivers);
        }
    }
    standing
}

pub fn is_confirmed(waiver: &Record, records: &[Record]) -> bool {
    records.iter().any(|record| {
        matches!(&record.body, Body::Acceptance { waivers, .. } if waivers.contains(&waiver.id))
    })
}

impl Standing {
    pub fn unaccepted_skips(&self) -> impl Iterator<Item = &Change> {
        self.skips.iter().filter(|skip| !skip.is_accepted).map(|skip| &skip.change)
    }

    /// Whether a skip is all that keeps it from being covered, so that no run would help.
    pub fn only_awaits_review(&self) -> bool {
        self.missing.is_empty() && self.unaccepted_skips().next().is_some()
    }

    /// `changed`: the subject is on a session's list, differs from HEAD or was examined otherwise.
    pub fn state(&self, changed: bool) -> SubjectState {
        match self.red {
            None if self.covered => SubjectState::Passed,
            _ if self.waived => SubjectState::Waived,
            Some(Outcome::Flaky) if self.covered => SubjectState::Flaky,
            Some(_) if self.covered => SubjectState::Failed,
            _ if changed => SubjectState::Pending,
            _ => SubjectState::Unexamined,
        }
    }

    /// The gate's answer for one subject that it is asked about.
    pub fn objection(&self, subject: &str, require: Require) -> Option<Objection> {
        let subject = subject.to_owned();
        match (self.state(true), self.red) {
            (SubjectState::Passed | SubjectState::Waived, _) => None,
            _ if self.unconfirmed_waiver => Some(Objection::UnconfirmedWaiver { subject }),
            (SubjectState::Failed | SubjectState::Flaky, Some(outcome)) => {
                (require == Require::Pass).then_some(Objection::Red { subject, outcome })
            }
            _ if self.missing.is_empty() => Some(match self.unaccepted_skips().next() {
                Some(skip) => Objection::Loosened(skip.clone()),
                None => Objection::EmptyExam { subject },
            }),
            _ => Some(Objection::NoReceipt {
                subject,
                tags: self.tags.clone(),
                agents: self.missing_agents.clone(),
                unplayable: self.unplayable.clone(),
                stand_ins: self.stand_ins.clone(),
            }),
        }
    }
}

impl Objection {
    /// In a few words, and with nothing of the machine in them.
    pub fn cause(&self) -> &'static str {
        match self {
            Self::NoReceipt { .. } => "not examined",
            Self::EmptyExam { .. } => "an empty exam",
            Self::Red { .. } => "red",
            Self::UnconfirmedWaiver { .. } => "an unconfirmed waiver",
            Self::Broken { .. } => "a broken file",
            Self::Unseen { .. } => "out of sight",
            Self::Loosened(_) => super::audit::LOOSENED,
        }
    }

    pub fn broken(subject: &str, error: &Error) -> Self {
        Self::Broken { subject: subject.to_owned(), error: error.one_line() }
    }

    pub fn unseen(path: &str, error: &Error) -> Self {
        Self::Unseen { subject: path.to_owned(), error: error.one_line() }
    }

    /// Whether all that is needed is to get the exam passed as it is written.
    pub fn awaits_a_run(&self) -> bool {
        match self {
            Self::NoReceipt { unplayable, .. } => unplayable.is_empty(),
            _ => matches!(self, Self::Red { .. }),
        }
    }

    /// Whether it objects to the same term as `change`.
    pub fn is_about(&self, change: &Change) -> bool {
        matches!(self, Self::Loosened(own) if own.is_of_the_same_term(change))
    }

    pub fn subject(&self) -> &str {
        match self {
            Self::NoReceipt { subject, .. }
            | Self::EmptyExam { subject }
            | Self::Red { subject, .. }
            | Self::UnconfirmedWaiver { subject }
            | Self::Broken { subject, .. }
            | Self::Unseen { subject, .. }
            | Self::Loosened(Change { subject, .. }) => subject,
        }
    }
}

/// Whether the exams that a session is refused for could wait for a commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Drafting {
    Possible,
    Impossible,
    /// The session's edits do wait, but not these.
    Over,
}

/// A session's attempt to end its turn.
#[derive(Debug, Clone, Copy)]
pub struct CloseOut {
    pub has_objections: bool,
    /// `later` was run at this very content, or the agent is in plan mode.
    pub deferred: bool,
    /// Work in the background will start another turn, and so another close-out.
    pub will_resume: bool,
    /// The exams that are missing are running, and the total wait is not used up.
    pub worth_waiting: bool,
    pub refusals: u32,
    pub max_blocks: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ruling {
    Allow,
    /// Allowed once, on request. The list stays.
    Defer,
    /// Allowed, because the host will ask again. The list stays.
    AskAgain,
    /// Refused, without counting toward `max_blocks`.
    Wait,
    Refuse,
    AutoRelease,
}

impl CloseOut {
    pub fn rule(self) -> Ruling {
        match self {
            Self { has_objections: false, .. } => Ruling::Allow,
            Self { deferred: true, .. } => Ruling::Defer,
            Self { will_resume: true, .. } => Ruling::AskAgain,
            Self { worth_waiting: true, .. } => Ruling::Wait,
            _ if self.refusals >= self.max_blocks => Ruling::AutoRelease,
            _ => Ruling::Refuse,
        }
    }
}

#[cfg(test)]
mod tests;
