//! Rules on a session's attempt to end its turn, over all the roots that it has been in.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::session::{Cover, SessionCheck, release_key};
use crate::config::When;
use crate::error::{Error, Result};
use crate::host::{Background, Host};
use crate::model::record::{Body, Change, Outcome, Receipt, Record, Signature, Version};
use crate::root::Root;
use crate::rules::audit::{Logged, Resolution};
use crate::rules::standing::{CloseOut, Drafting, Objection, Ruling};
use crate::store::{ledger, log, runs};
use crate::track::LockedSession;

/// One call's share of the total wait. A host may allow less.
const LONGEST_WAIT: Duration = Duration::from_secs(45);
const POLL: Duration = Duration::from_millis(100);

/// The ruling, and what it was made on.
#[derive(Clone, Copy)]
pub struct Decision<'a> {
    pub ruling: Ruling,
    /// Those in a row so far.
    refusals: u32,
    background: Background,
    is_planning: bool,
    host: &'a Host,
}

/// What one root has to say to the agent or the user.
pub enum Notice {
    Refused {
        objections: Vec<Objection>,
        ignored: Vec<String>,
        drafting: Drafting,
    },
    /// A refusal too.
    StillRunning(Vec<String>),
    AwaitingBackground(Vec<String>),
    Deferred {
        objections: Vec<Objection>,
        reason: String,
    },
    /// Their exams wait for a commit, for the reason given to `later` or by the settings.
    Drafts {
        subjects: Vec<String>,
        reason: Option<String>,
    },
    Passed {
        subjects: Vec<String>,
        receipts: Vec<Receipt>,
    },
    AutoReleased {
        objections: Vec<Objection>,
        refusals: u32,
    },
    ReleasedOnRed {
        subject: String,
        outcome: Outcome,
    },
    Waived {
        subject: String,
        signature: Signature,
    },
    /// No trial loaded the subject's instructions.
    Unloaded(String),
    IgnoredRecord(String),
    ExamsChanged(Vec<Change>),
    FailedCriterionChanged {
        subject: String,
        scenario: String,
        criterion: String,
    },
    Trouble(Error),
}

pub fn decide<'a>(
    checks: &[SessionCheck],
    host: &'a Host,
    background: Background,
    is_planning: bool,
) -> Decision<'a> {
    let objecting = || checks.iter().filter(|check| !check.report.objections.is_empty());
    let running = objecting().all(SessionCheck::is_all_running);
    let refusals =
        checks.iter().map(|check| check.locked.session.refusals).max().unwrap_or_default();
    let close_out = CloseOut {
        has_objections: objecting().next().is_some(),
        deferred: is_planning || objecting().all(SessionCheck::is_deferred),
        will_resume: background.subagent || (running && background.exam),
        worth_waiting: running && objecting().all(|check| !check.patience().is_zero()),
        refusals,
        max_blocks: objecting().map(|check| check.config.gate.max_blocks).max().unwrap_or_default(),
    };
    let ruling = match close_out.rule() {
        Ruling::Wait | Ruling::Refuse if host.hooks.stop_wait().is_none() => Ruling::Defer,
        ruling => ruling,
    };
    Decision { ruling, refusals, background, is_planning, host }
}

/// Waits for the exams that are running, and returns what went wrong in which root. The locks are
/// let go first, since a run needs them to finish.
pub fn wait(checks: Vec<SessionCheck>, host: &Host) -> Vec<(Root, Error)> {
    let objecting = || checks.iter().filter(|check| !check.report.objections.is_empty());
    let limit = objecting().map(SessionCheck::patience).min().unwrap_or_default();
    let limit = limit.min(LONGEST_WAIT).min(host.hooks.stop_wait().unwrap_or_default());
    let awaited =
        |it: &SessionCheck| (it.locked.root.clone(), it.locked.key.clone(), it.subjects());
    let awaited: Vec<_> = objecting().map(awaited).collect();
    drop(checks);
    let started = Instant::now();
    let is_running = |(root, _, subjects): &(Root, String, Vec<String>)| {
        runs::running(root).iter().any(|subject| subjects.contains(subject))
    };
    while started.elapsed() < limit && awaited.iter().any(is_running) {
        std::thread::sleep(POLL);
    }
    let count = |root: &Root, session: &str| {
        let mut locked = LockedSession::open(root, session)?;
        locked.session.waited_seconds += started.elapsed().as_secs().max(1);
        locked.save()
    };
    awaited
        .into_iter()
        .filter_map(|(root, key, _)| count(&root, &key).err().map(|it| (root, it)))
        .collect()
}

impl SessionCheck {
    /// Records the ruling in this root, and adds what is to be said of it to `notices`.
    pub fn carry_out(&mut self, decision: Decision, notices: &mut Vec<Notice>) -> Result<()> {
        let troubles = std::mem::take(&mut self.report.troubles).into_iter();
        notices.extend(troubles.filter(|it| self.is_news(&it.one_line())).map(Notice::Trouble));
        let later = self.locked.session.later.take();
        if matches!(decision.ruling, Ruling::Wait | Ruling::Refuse) {
            return self.refuse(decision, notices);
        }
        let (objections, subjects) = (self.objections(), self.subjects());
        let mut how = self.close_covered(notices)?;
        self.mention_changes(notices)?;
        how = how.max(self.mention_drafts(notices)?);
        match decision.ruling {
            _ if objections.is_empty() => {}
            // A plan takes many stops, and nothing is edited between them.
            Ruling::Defer if decision.is_planning && !self.is_news(&self.keys()) => {
                how = Resolution::Deferred;
            }
            Ruling::Defer => {
                let reason = match later {
                    Some(later) => later.reason,
                    None if decision.is_planning => "the agent is in plan mode".to_owned(),
                    None => {
                        // The next turn starts with a reminder instead.
                        self.locked.forget_reminders(&[]);
                        format!("{} cannot refuse a stop", decision.host.title)
                    }
                };
                notices.push(Notice::Deferred { objections, reason: reason.clone() });
                self.log(Logged::Deferred { subjects, reason })?;
                how = Resolution::Deferred;
            }
            Ruling::AutoRelease => {
                self.release()?;
                notices.push(Notice::AutoReleased { objections, refusals: decision.refusals });
                how = Resolution::AutoReleased;
            }
            Ruling::AskAgain => {
                notices.push(Notice::AwaitingBackground(subjects));
                return Ok(());
            }
            Ruling::Allow | Ruling::Wait | Ruling::Refuse => {}
        }
        let session = &mut self.locked.session;
        // Work that goes on in the background is still this session's.
        session.turn_open = decision.background.anything;
        (session.refusals, session.waited_seconds) = (0, 0);
        if std::mem::take(&mut session.was_refused) {
            self.log(Logged::Ended { how })?;
        }
        Ok(())
    }

    fn refuse(&mut self, decision: Decision, notices: &mut Vec<Notice>) -> Result<()> {
        let counts = decision.ruling == Ruling::Refuse;
        self.locked.session.turn_open = true;
        self.locked.session.refusals = decision.refusals + u32::from(counts);
        if self.report.objections.is_empty() {
            return Ok(());
        }
        notices.push(match !counts || self.is_all_running() {
            true => Notice::StillRunning(self.subjects()),
            false => Notice::Refused {
                objections: self.objections(),
                ignored: self.report.ignored.clone(),
                drafting: match self.locked.session.when() {
                    When::Commit => Drafting::Over,
                    When::Stop if self.report.could_be_draft => Drafting::Possible,
                    When::Stop => Drafting::Impossible,
                },
            },
        });
        if counts {
            self.locked.session.was_refused = true;
            self.log(Logged::Refused { subjects: self.subjects() })?;
        }
        Ok(())
    }

    /// Returns the least clean of the endings.
    fn close_covered(&mut self, notices: &mut Vec<Notice>) -> Result<Resolution> {
        let (mut worst, mut subjects) = (Resolution::Undone, Vec::new());
        let (mut passed, mut all_receipts) = (Vec::new(), Vec::new());
        for (about, cover) in std::mem::take(&mut self.report.covered) {
            let subject = about.subject.clone();
            subjects.push(subject.clone());
            worst = worst.max(match cover {
                Cover::Passed { was_loaded, receipts } => {
                    passed.push(subject.clone());
                    all_receipts.extend(receipts);
                    notices.extend((!was_loaded).then_some(Notice::Unloaded(subject)));
                    Resolution::Passed
                }
                Cover::Waived(signature) => {
                    notices
                        .extend(signature.map(|signature| Notice::Waived { subject, signature }));
                    Resolution::Waived
                }
                Cover::Released => Resolution::AutoReleased,
                Cover::Red(outcome) => {
                    self.record(
                        about,
                        Body::RedRelease { session: self.locked.key.clone(), outcome },
                    )?;
                    notices.push(Notice::ReleasedOnRed { subject, outcome });
                    Resolution::ReleasedOnRed
                }
            });
        }
        if !passed.is_empty() {
            notices.push(Notice::Passed { subjects: passed, receipts: all_receipts });
        }
        self.locked.close_edits(&subjects)?;
        Ok(worst)
    }

    /// The user is told of each once in a session.
    fn mention_changes(&mut self, notices: &mut Vec<Notice>) -> Result<()> {
        let ignored = std::mem::take(&mut self.report.ignored).into_iter();
        notices.extend(ignored.filter(|it| self.is_news(it)).map(Notice::IgnoredRecord));
        let allowed = std::mem::take(&mut self.report.allowed).into_iter();
        notices.push(Notice::ExamsChanged(allowed.filter(|it| self.is_news(it)).collect()));
        for logged in std::mem::take(&mut self.report.rewritten) {
            if let Logged::FailedCriterionChanged { subject, scenario, criterion } = logged.clone()
                && self.is_news(&logged)
            {
                notices.push(Notice::FailedCriterionChanged { subject, scenario, criterion });
                self.log(logged)?;
            }
        }
        Ok(())
    }

    /// Lets the session go, with a record for each subject.
    fn release(&mut self) -> Result<()> {
        let mut causes = BTreeMap::<&str, (&Version, BTreeSet<_>)>::new();
        for entry @ (objection, about) in &self.report.objections {
            self.locked.session.released.insert(release_key(entry));
            causes
                .entry(&about.subject)
                .or_insert((about, BTreeSet::new()))
                .1
                .insert(objection.cause());
        }
        for (about, causes) in causes.into_values() {
            let (session, cause) = (self.locked.key.clone(), Vec::from_iter(causes).join(", "));
            self.record(about.clone(), Body::AutoRelease { session, cause })?;
        }
        self.locked.close_edits(&self.subjects())
    }

    fn is_all_running(&self) -> bool {
        let running = runs::running(&self.locked.root);
        self.report.objections.iter().all(|(objection, _)| {
            matches!(objection, Objection::NoReceipt { .. } | Objection::Red { .. })
                && running.contains(objection.subject())
        })
    }

    /// What is left of the total wait.
    fn patience(&self) -> Duration {
        self.config
            .gate
            .wait
            .0
            .saturating_sub(Duration::from_secs(self.locked.session.waited_seconds))
    }

    fn is_news(&mut self, thing: &impl serde::Serialize) -> bool {
        self.locked.session.is_news(thing)
    }

    fn record(&self, about: Version, body: Body) -> Result<()> {
        let record = Record::new(Timestamp::now(), about, body);
        self.locked.note_record(&ledger::write(&self.locked.root.receipts(), &record)?)
    }

    pub(super) fn log(&self, what: Logged) -> Result<()> {
        log::append(&self.locked.root, &self.locked.key, what)
    }
}
