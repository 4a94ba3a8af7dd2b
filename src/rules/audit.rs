//! The account of every way round the gate.

use std::collections::{HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::model::key::Key;
use crate::model::record::{Body, Change, Outcome, Record, Signature};
use crate::rules::standing::skips::{self, Skip};
use crate::rules::standing::{self, Policy};

/// Among the causes of an auto-release, the one that only a person can settle.
pub const LOOSENED: &str = "loosened";

/// One line of the local gate log.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LogEntry {
    pub schema: u32,
    pub at: Timestamp,
    pub session: String,
    #[serde(flatten)]
    pub what: Logged,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Logged {
    Refused {
        subjects: Vec<String>,
    },
    /// The first close-out that was allowed after a refusal.
    Ended {
        how: Resolution,
    },
    Deferred {
        subjects: Vec<String>,
        reason: String,
    },
    /// A criterion that had failed was changed while it was still new, and so free to change.
    FailedCriterionChanged {
        subject: String,
        scenario: String,
        criterion: String,
    },
    Fault {
        message: String,
    },
    /// The guard kept an unpinned or changed subject from the model.
    Withheld {
        subject: String,
        reason: String,
        how: String,
    },
}

/// Ordered from the cleanest ending to the one that most needs a look.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Resolution {
    Undone,
    Passed,
    Waived,
    Deferred,
    ReleasedOnRed,
    AutoReleased,
    StillOpen,
}

#[derive(Debug, Default, Serialize)]
pub struct Audit {
    pub since: Timestamp,
    /// Refused close-outs; `None` where there is no local log, as in CI.
    pub blocked: Option<usize>,
    pub refusals: Vec<Refusal>,
    pub waivers: Vec<Debt>,
    pub auto_releases: Vec<Debt>,
    pub red_releases: Vec<Debt>,
    pub deferrals: Vec<Debt>,
    pub skips: Vec<Debt>,
    pub loosenings: Vec<AcceptedLoosening>,
    pub set_aside: Vec<Note>,
    pub changed_criteria: Vec<Note>,
    pub faults: Vec<Note>,
    pub open_debts: usize,
    pub last_read: Option<Timestamp>,
}

#[derive(Debug, Serialize)]
pub struct Refusal {
    pub at: Timestamp,
    pub session: String,
    pub subjects: Vec<String>,
    pub ended: Resolution,
}

/// A way round the gate. It is open until the subject's exam passes.
#[derive(Debug, Clone, Serialize)]
pub struct Debt {
    pub kind: &'static str,
    pub subject: String,
    pub at: Timestamp,
    pub by: String,
    pub reason: String,
    pub agent_shell: Option<String>,
    /// For an agent's waiver: whether a person has confirmed it.
    pub confirmed: Option<bool>,
    pub run_since: bool,
    pub open: bool,
    /// How long it stood, or has stood so far.
    pub open_seconds: i64,
}

#[derive(Debug, Serialize)]
pub struct AcceptedLoosening {
    pub at: Timestamp,
    #[serde(flatten)]
    pub signature: Signature,
    #[serde(flatten)]
    pub change: Change,
}

#[derive(Debug, Serialize)]
pub struct Note {
    pub at: Timestamp,
    pub subject: Option<String>,
    pub message: String,
}

pub struct AuditInput<'a> {
    /// By subject, oldest first.
    pub records: &'a HashMap<String, Vec<Record>>,
    pub log: Option<&'a [LogEntry]>,
    /// Subjects that are still there, and do not pass as they are now.
    pub unsettled: &'a HashSet<String>,
    /// What has a loosening that awaits a person.
    pub loosened: &'a HashSet<String>,
    /// Those that the exams have now.
    pub skips: &'a [&'a Skip],
    /// Says which receipts count.
    pub policy: &'a Policy,
    pub now: Timestamp,
}

/// The input, with the times that every debt is held against.
struct RunTimes<'a> {
    input: &'a AuditInput<'a>,
    /// By subject, oldest first.
    runs: HashMap<&'a str, Vec<Timestamp>>,
    passes: HashMap<&'a str, Vec<Timestamp>>,
}

impl Audit {
    /// What happened from `since` on, and every debt that is still open, however old.
    pub fn new(input: &AuditInput, since: Timestamp) -> Self {
        let mut audit = Self { since, ..Self::default() };
        let mut records: Vec<_> = input.records.values().flatten().collect();
        records.sort_by_key(|record| record.at);
        let times = RunTimes::new(input);
        for record in records {
            audit.add_record(&times, record);
        }
        audit.add_log(&times);
        for debts in [
            &mut audit.waivers,
            &mut audit.auto_releases,
            &mut audit.red_releases,
            &mut audit.deferrals,
            &mut audit.skips,
        ] {
            debts.retain(|debt| debt.open || debt.at >= since);
        }
        audit.open_debts = audit.debts().filter(|debt| debt.open).count();
        audit
    }

    pub fn debts(&self) -> impl Iterator<Item = &Debt> {
        [&self.waivers, &self.auto_releases, &self.red_releases, &self.deferrals, &self.skips]
            .into_iter()
            .flatten()
    }

    fn add_record(&mut self, times: &RunTimes, record: &Record) {
        let (input, subject, at) = (times.input, &record.about.subject, record.at);
        match &record.body {
            Body::Waiver(Signature { by, reason, agent_shell }) => self.waivers.push(Debt {
                agent_shell: agent_shell.clone(),
                confirmed: agent_shell
                    .as_ref()
                    .map(|_| standing::is_confirmed(record, input.of(subject))),
                ..times.debt("waiver", subject, at, by, reason)
            }),
            Body::AutoRelease { session, cause } => {
                let mut debt = times.debt("auto-release", subject, at, session, cause);
                // Passing an exam that was loosened settles nothing.
                if cause.contains(LOOSENED) && input.loosened.contains(subject) {
                    (debt.open, debt.open_seconds) = (true, input.now.duration_since(at).as_secs());
                }
                self.auto_releases.push(debt);
            }
            Body::RedRelease { session, outcome } => {
                let reason = if *outcome == Outcome::Flaky { "flaky" } else { "failed" };
                self.red_releases.push(times.debt("release on red", subject, at, session, reason));
            }
            Body::Acceptance { signature, loosenings, .. } => {
                let skips = skips::accepted_in(record);
                self.skips.extend(skips.map(|skip| input.skip_debt(skip, at, signature)));
                let recent = loosenings.iter().filter(|_| at >= self.since);
                self.loosenings.extend(recent.map(|change| AcceptedLoosening {
                    at,
                    signature: signature.clone(),
                    change: change.clone(),
                }));
            }
            Body::SetAside { signature, .. } if at >= self.since => self.set_aside.push(Note {
                at,
                subject: Some(subject.clone()),
                message: format!("{}: {}", signature.by, signature.reason),
            }),
            Body::AuditRead(_) => self.last_read = Some(at),
            _ => {}
        }
    }

    fn add_log(&mut self, times: &RunTimes) {
        let Some(log) = times.input.log else { return };
        let mut unresolved = HashMap::<&str, Vec<usize>>::new();
        for LogEntry { at, session, what, .. } in log {
            let (at, recent) = (*at, *at >= self.since);
            match what {
                Logged::Refused { subjects } if recent => {
                    unresolved.entry(session).or_default().push(self.refusals.len());
                    let (session, subjects) = (session.clone(), subjects.clone());
                    let ended = Resolution::StillOpen;
                    self.refusals.push(Refusal { at, session, subjects, ended });
                }
                Logged::Ended { how } => {
                    for index in unresolved.remove(session.as_str()).unwrap_or_default() {
                        self.refusals[index].ended = *how;
                    }
                }
                Logged::Deferred { subjects, reason } => self.deferrals.extend(
                    subjects.iter().map(|path| times.debt("deferral", path, at, session, reason)),
                ),
                Logged::FailedCriterionChanged { subject, scenario, criterion } if recent => {
                    let message = format!("`{criterion}` in `{scenario}` failed, and was changed");
                    self.changed_criteria.push(Note {
                        at,
                        subject: Some(subject.clone()),
                        message,
                    });
                }
                Logged::Fault { message } if recent => {
                    self.faults.push(Note { at, subject: None, message: message.clone() });
                }
                _ => {}
            }
        }
        self.blocked = Some(self.refusals.len());
    }
}

impl AuditInput<'_> {
    fn of(&self, subject: &str) -> &[Record] {
        self.records.get(subject).map_or(&[], Vec::as_slice)
    }

    /// The rest of the exam may pass meanwhile, so only runs that played the scenario count.
    fn skip_debt(&self, skip: &Change, at: Timestamp, signature: &Signature) -> Debt {
        let (subject, scenario) = (&skip.subject, skip.key.whole());
        let played_it = |record: &&Record| {
            let mut scenarios =
                self.policy.receipt(record).into_iter().flat_map(|it| &it.scenarios);
            record.at > at && scenarios.any(|it| Some(Key::scenario(&it.id)) == scenario)
        };
        let runs = || self.of(subject).iter().filter(played_it);
        let pass = runs().find(|record| self.policy.is_a_pass(record));
        let stands =
            |now: &&Skip| now.change.is_of_the_same_term(skip) && now.change.after == skip.after;
        let open =
            self.skips.iter().any(stands) || (pass.is_none() && self.unsettled.contains(subject));
        let until = if open { self.now } else { pass.map_or(at, |record| record.at) };
        let name = scenario.as_ref().map(Key::to_string).unwrap_or_default();
        Debt {
            kind: "skip",
            subject: subject.clone(),
            at,
            by: signature.by.clone(),
            reason: format!("{name}: {}", skip.after.as_deref().unwrap_or_default()),
            agent_shell: None,
            confirmed: None,
            run_since: runs().next().is_some(),
            open,
            open_seconds: until.duration_since(at).as_secs(),
        }
    }
}

impl<'a> RunTimes<'a> {
    fn new(input: &'a AuditInput<'a>) -> Self {
        let times_of = |is_wanted: &dyn Fn(&Record) -> bool| {
            let of = |records: &[Record]| {
                records.iter().filter(|it| is_wanted(it)).map(|record| record.at).collect()
            };
            input.records.iter().map(|(subject, records)| (subject.as_str(), of(records))).collect()
        };
        let runs = times_of(&|record| input.policy.receipt(record).is_some());
        Self { input, runs, passes: times_of(&|record| input.policy.is_a_pass(record)) }
    }

    fn debt(&self, kind: &'static str, subject: &str, at: Timestamp, by: &str, why: &str) -> Debt {
        let [runs, passes] = [&self.runs, &self.passes].map(|times| {
            let times = times.get(subject).map_or(&[][..], Vec::as_slice);
            &times[times.partition_point(|time| *time <= at)..]
        });
        let open = passes.is_empty() && self.input.unsettled.contains(subject);
        let until =
            if open { self.input.now } else { *passes.first().or(runs.last()).unwrap_or(&at) };
        Debt {
            kind,
            subject: subject.to_owned(),
            at,
            by: by.to_owned(),
            reason: why.to_owned(),
            agent_shell: None,
            confirmed: None,
            run_since: !runs.is_empty(),
            open,
            open_seconds: until.duration_since(at).as_secs(),
        }
    }
}

/// Whether something worth an audit has gone unread for over a week.
pub fn is_overdue(
    happenings: impl IntoIterator<Item = Timestamp>,
    last_read: Option<Timestamp>,
    now: Timestamp,
) -> bool {
    let oldest_unread = happenings.into_iter().filter(|at| Some(*at) > last_read).min();
    oldest_unread.is_some_and(|oldest| {
        now.duration_since(last_read.unwrap_or(oldest)) > SignedDuration::from_hours(7 * 24)
    })
}
