//! The gate's answer for one session in one root.

use std::collections::{BTreeMap, BTreeSet};

use super::{Assessment, Scope, assess};
use crate::config::{Config, When};
use crate::digest;
use crate::error::{Error, Result};
use crate::model::key::Key;
use crate::model::record::{Body, Change, Outcome, Receipt, Record, Signature, Verdict, Version};
use crate::protected;
use crate::rules::audit::Logged;
use crate::rules::estimate::Work;
use crate::rules::ratchet::Terms;
use crate::rules::standing::{Objection, Requirements, SubjectState};
use crate::store::ledger::Ledger;
use crate::track::rework::{self, Rework};
use crate::track::{LockedSession, Owed};

pub struct SessionCheck {
    pub locked: LockedSession,
    pub(super) config: Config,
    pub(super) report: SessionReport,
}

#[derive(Default)]
pub(super) struct SessionReport {
    /// Each with the version that it is about.
    pub objections: Vec<(Objection, Version)>,
    /// By subject, what the run that an objection asks for has to play.
    pub prices: BTreeMap<String, Work>,
    pub covered: Vec<(Version, Cover)>,
    /// The subjects whose exams wait for a commit.
    pub drafts: Vec<String>,
    /// One of the objections would wait for a commit, if the session were drafting.
    pub could_be_draft: bool,
    /// Changes to exams that need no approval.
    pub allowed: Vec<Change>,
    /// Criteria that failed and were then changed, while new enough for that.
    pub rewritten: Vec<Logged>,
    /// What keeps the gate from seeing, and is not the session's to repair.
    pub troubles: Vec<Error>,
    /// Records that were ignored, and why.
    pub ignored: Vec<String>,
}

/// Why a subject owes nothing more.
pub(super) enum Cover {
    Passed {
        was_loaded: bool,
        /// The runs of this very version.
        receipts: Vec<Receipt>,
    },
    Waived(Option<Signature>),
    Red(Outcome),
    /// Another session was let go with it.
    Released,
}

impl SessionCheck {
    /// `locked` has had its look.
    pub fn new(locked: LockedSession) -> Result<Self> {
        let mut check = Self::unasked(locked);
        let owed = check.locked.owed();
        owed.iter().try_for_each(|owed| check.assess_edit(owed))?;
        for (rework, now, version) in check.locked.reworks() {
            check.assess_rework(&rework, &now, version);
        }
        let Self { locked, config, report } = &mut check;
        let settings = protected::settings_path(&locked.root);
        if owed.iter().all(|owed| owed.version.subject != settings) {
            report.troubles.extend(Config::load(&locked.root).err());
        }
        report.troubles.extend(locked.blind_spots(config)?);
        report.objections.retain(|it| !locked.session.released.contains(&release_key(it)));
        Ok(check)
    }

    pub(super) fn unasked(locked: LockedSession) -> Self {
        Self { config: locked.settings(), locked, report: SessionReport::default() }
    }

    /// The subjects that `session` has edited, and that have no result which lets it go.
    pub(super) fn left_pending_by(&mut self, session: &str) -> Result<Vec<String>> {
        let mut pending = Vec::new();
        for owed in self.locked.owed_by(session).into_iter().filter(|owed| !owed.is_settled) {
            self.assess_edit(&owed)?;
            let SessionReport { objections, drafts, covered, .. } =
                std::mem::take(&mut self.report);
            let is_red = covered.iter().any(|(_, cover)| matches!(cover, Cover::Red(_)));
            if is_red || !objections.is_empty() || !drafts.is_empty() {
                pending.push(owed.version.subject);
            }
        }
        Ok(pending)
    }

    pub fn objections(&self) -> Vec<Objection> {
        self.report.objections.iter().map(|(objection, _)| objection.clone()).collect()
    }

    pub fn prices(&self) -> BTreeMap<String, Work> {
        self.report.prices.clone()
    }

    /// Those that it objects to.
    pub fn subjects(&self) -> Vec<String> {
        let subjects = self.report.objections.iter().map(|(objection, _)| objection.subject());
        subjects.collect::<BTreeSet<_>>().into_iter().map(str::to_owned).collect()
    }

    /// What a `later` is bound to.
    pub(super) fn keys(&self) -> BTreeSet<String> {
        self.report.objections.iter().map(release_key).collect()
    }

    fn assess_edit(&mut self, owed: &Owed) -> Result<()> {
        let (root, path) = (&self.locked.root, &owed.version.subject);
        let read = self.requirements(path);
        let could_be_draft = owed.is_draft && matches!(read, Ok((_, true)));
        let requirements = read.map(|(requirements, _)| requirements);
        let (about, ledger) = match &requirements {
            Ok(it) => {
                (it.version.clone(), Ledger::read_for(&root.receipts(), path, it.content_prefix()))
            }
            // The user is told why it is out of sight.
            Err(_) if self.locked.cannot_see(path) => return Ok(()),
            Err(error) if error.outage || owed.broke_it => {
                (owed.version.clone(), Ledger::read_kept(&root.receipts(), path))
            }
            // No command could clear a refusal for what somebody else broke.
            Err(error) => {
                let message =
                    format!("{path} was edited, but cannot be examined: {}", error.message);
                self.report.troubles.push(Error { message, ..error.clone() });
                return Ok(());
            }
        };
        let Assessment { standing, objections } =
            assess(&Scope::Session, root, &self.config, path, requirements.as_ref(), &ledger)?;
        for (file, why) in &ledger.rejected {
            self.report.ignored.push(format!("{} is ignored: {why}", root.relative(file)));
        }
        let (mut own, mut may_have_failed) = (None, false);
        for objection in objections {
            match objection {
                Objection::Unseen { error, .. } => {
                    may_have_failed = true;
                    self.report.troubles.push(Error::new(error));
                }
                objection => own = Some(objection),
            }
        }
        let is_release = |it: &Record| {
            matches!(it.body, Body::AutoRelease { .. }) && it.about.fingerprint == about.fingerprint
        };
        if own.is_some() && owed.is_settled && ledger.of(path).iter().any(is_release) {
            self.report.covered.push((about, Cover::Released));
            return Ok(());
        }
        let is_red = standing.red.is_some() && !standing.waived;
        if could_be_draft && own.as_ref().map_or(is_red, Objection::awaits_a_run) {
            if self.locked.session.when() == When::Commit {
                self.report.drafts.push(path.clone());
                return Ok(());
            }
            self.report.could_be_draft |= own.is_some();
        }
        if let (Some(Objection::NoReceipt { tags, .. }), Ok(exam)) = (&own, &requirements) {
            let ledger = Ledger::read_whole(&root.receipts(), path);
            let work = self.config.estimator().pending(exam, ledger.of(path), tags);
            self.report.prices.insert(path.clone(), work);
        }
        if let Some(objection) = own {
            self.report.objections.push((objection, about));
            return Ok(());
        }
        let records = ledger.of(path).iter().filter(|record| record.about == about);
        let cover = match (standing.state(true), standing.red) {
            (SubjectState::Waived, _) => {
                Cover::Waived(records.rev().find_map(Record::waiver).cloned())
            }
            (_, Some(outcome)) => Cover::Red(outcome),
            // No run could clear a refusal for this, so the edit only stays on the list.
            (_, None) if may_have_failed => return Ok(()),
            (_, None) => Cover::Passed {
                was_loaded: !standing.unloaded,
                receipts: records.filter_map(Record::receipt).cloned().collect(),
            },
        };
        self.report.covered.push((about, cover));
        Ok(())
    }

    /// Also returns whether a commit could hold all of the subject.
    fn requirements(&self, path: &str) -> Result<(Requirements, bool)> {
        if path == protected::settings_path(&self.locked.root) {
            Config::load(&self.locked.root)?;
        }
        let (snapshot, can_commit) = self.locked.snapshot(&self.config, path)?;
        Ok((snapshot.requirements(), can_commit))
    }

    fn assess_rework(&mut self, rework: &Rework, now: &Terms, version: Option<Version>) {
        let (root, path) = (&self.locked.root, &rework.subject);
        let is_protected = protected::paths(root).contains(path);
        if !is_protected && now.is_empty() && !rework::still_there(root, path) {
            return;
        }
        let ledger = Ledger::read_kept(&root.receipts(), path);
        let is_new_exam = rework.terms.get(&Key::Exam).is_some_and(|(found, _)| found.is_none());
        let fingerprint = version.map(|version| version.fingerprint).unwrap_or_default();
        let about = Version { subject: path.clone(), fingerprint, ..Version::default() };
        for change in rework::changes_of(rework, now, ledger.of(path)) {
            if change.loosens {
                self.report.objections.retain(|(objection, _)| !objection.is_about(&change));
                self.report.objections.push((Objection::Loosened(change), about.clone()));
            } else if !is_new_exam && !is_protected {
                self.report.allowed.push(change);
            }
        }
        self.report.rewritten.extend(rewritten_after_failing(rework, now, ledger.of(path)));
    }
}

/// The criteria that the session added, that failed, and that are no longer there.
fn rewritten_after_failing(rework: &Rework, now: &Terms, records: &[Record]) -> Vec<Logged> {
    let mut rewritten = Vec::new();
    let receipts = records.iter().filter_map(Record::receipt);
    for scenario in receipts.flat_map(|receipt| &receipt.scenarios) {
        let verdicts = scenario.trials.iter().flat_map(|trial| &trial.verdicts);
        for failed in verdicts.filter(|verdict| verdict.verdict == Verdict::Fail) {
            let key = Key::criterion(&scenario.id, &failed.digest);
            if matches!(rework.terms.get(&key), Some((None, _))) && !now.contains_key(&key) {
                rewritten.push(Logged::FailedCriterionChanged {
                    subject: rework.subject.clone(),
                    scenario: scenario.id.clone(),
                    criterion: failed.id.clone(),
                });
            }
        }
    }
    rewritten
}

pub(super) fn release_key((objection, about): &(Objection, Version)) -> String {
    match objection {
        Objection::Loosened(change) => digest::of_json(change),
        _ => digest::of_json(&(&about.subject, &about.fingerprint)),
    }
}
