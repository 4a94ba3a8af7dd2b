//! What one root has to say about a session's close-out.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::Visit;
use crate::config::Config;
use crate::digest;
use crate::error::{Error, Result};
use crate::gate::{self, Assessment, Scope};
use crate::git::Git;
use crate::model::key::Key;
use crate::model::record::{Body, Change, Outcome, Record, Verdict, Version};
use crate::protected;
use crate::report::advice;
use crate::root::is_absent;
use crate::rules::audit::{Logged, Resolution};
use crate::rules::ratchet::Terms;
use crate::rules::standing::{Objection, Requirements, SubjectState};
use crate::store::ledger::{self, Ledger};
use crate::store::log;
use crate::subject::{Ignored, Inventory, Snapshot};
use crate::track::locked::LockedSession;
use crate::track::state::{Pending, Rework};
use crate::track::{rework, sweep};

pub struct Hearing {
    pub desk: LockedSession,
    pub config: Config,
    /// Each with the version that it is about.
    pub objections: Vec<(Objection, Version)>,
    /// Subjects that owe nothing more.
    settled: Vec<(Version, Resolution, Option<Outcome>)>,
    /// Changes to exams that need no approval.
    allowed: Vec<Change>,
    /// Criteria that failed and were then changed, while new enough for that.
    rewritten: Vec<Logged>,
    /// Settled subjects whose instructions no trial loaded.
    unloaded: Vec<String>,
    pub troubles: Vec<Error>,
    /// Records that were ignored, and why.
    pub ignored: Vec<String>,
}

impl Hearing {
    pub fn new(desk: LockedSession) -> Result<Self> {
        let config = sweep::settings(&desk.root, &desk.state, &desk.index);
        let (objections, settled, allowed, rewritten, unloaded, troubles, ignored) =
            Default::default();
        let mut hearing = Self {
            desk,
            config,
            objections,
            settled,
            allowed,
            rewritten,
            unloaded,
            troubles,
            ignored,
        };
        for (path, pending) in hearing.desk.session.pending.clone() {
            hearing.weigh_edit(&path, &pending)?;
        }
        for rework in hearing.desk.state.reworks() {
            if rework.session == hearing.desk.key {
                hearing.weigh_rework(&rework);
            }
        }
        let settings = protected::settings_path(&hearing.desk.root);
        if let Err(error) = Config::load(&hearing.desk.root)
            && !hearing.desk.session.pending.contains_key(&settings)
        {
            hearing.troubles.push(error);
        }
        hearing.note_unseen()?;
        let released = &hearing.desk.session.released;
        hearing.objections.retain(|objection| !released.contains(&release_key(objection)));
        Ok(hearing)
    }

    /// No edit there is found, so the user must know.
    fn note_unseen(&mut self) -> Result<()> {
        let LockedSession { root, index, .. } = &self.desk;
        // Either list may have outlived its cure.
        let spots = index.blind_spots.iter().filter(|(path, _)| !is_absent(&root.path(path)));
        self.troubles.extend(spots.map(|(_, why)| Error::new(why)));
        let is_gated =
            |path: &str| index.seen.get(path).is_some_and(|it| !it.now.fingerprint.is_empty());
        for skill in index.beyond_the_roots.iter().filter(|skill| !is_gated(skill)) {
            let problem = crate::subject::beyond_the_roots(root, &self.config, skill)?;
            self.troubles.extend(problem.map(|problem| problem.error));
        }
        Ok(())
    }

    fn weigh_edit(&mut self, path: &str, pending: &Pending) -> Result<()> {
        let root = self.desk.root.clone();
        let now = self.desk.index.seen.get(path).map(|seen| seen.now.clone()).unwrap_or_default();
        let mut about = Version {
            subject: path.to_owned(),
            fingerprint: now.broken.clone().unwrap_or_default(),
            ..Version::default()
        };
        if now.broken.is_none() && now.fingerprint.is_empty() {
            self.settled.push((about, Resolution::Undone, None));
            return Ok(());
        }
        let requirements = self.read_again(path);
        match &requirements {
            Ok(requirements) => about = requirements.version.clone(),
            // The user is told why it is out of sight.
            Err(_) if self.desk.index.cannot_see(path) => return Ok(()),
            Err(error) if error.outage || pending.broke_it => {}
            // No command could clear a refusal for what somebody else broke.
            Err(error) => {
                let message =
                    format!("{path} was edited, but cannot be examined: {}", error.message);
                self.troubles.push(Error { message, ..error.clone() });
                return Ok(());
            }
        }
        let ledger = match requirements {
            Ok(_) => Ledger::read_for(&root.receipts(), path, &about.content),
            Err(_) => Ledger::read_kept(&root.receipts(), path),
        };
        let Assessment { standing, objections } = gate::assess(
            &Scope::Session,
            &root,
            &self.config,
            path,
            requirements.as_ref(),
            &ledger,
        )?;
        for (file, why) in &ledger.rejected {
            self.ignored.push(format!("{} is ignored: {why}", root.relative(file)));
        }
        let (mut own, mut may_have_failed) = (None, false);
        for objection in objections {
            match objection {
                Objection::Unseen { error, .. } => {
                    may_have_failed = true;
                    self.troubles.push(Error::new(error));
                }
                objection => own = Some(objection),
            }
        }
        // No run could clear a refusal for this, so the edit only stays on the list.
        if may_have_failed && standing.state(true) == SubjectState::Passed {
            return Ok(());
        }
        if standing.unloaded && standing.state(true) == SubjectState::Passed {
            self.unloaded.push(path.to_owned());
        }
        match (own, standing.state(true)) {
            (Some(_), _)
                if requirements.is_ok()
                    && pending.left != about.fingerprint
                    && self.answered_for(path, &pending.left) =>
            {
                self.settled.push((about, Resolution::Undone, None));
            }
            (Some(objection), _) => self.objections.push((objection, about)),
            (None, SubjectState::Passed) => self.settled.push((about, Resolution::Passed, None)),
            (None, SubjectState::Waived) => self.settled.push((about, Resolution::Waived, None)),
            (None, _) => self.settled.push((about, Resolution::ReleasedOnRed, standing.red)),
        }
        Ok(())
    }

    /// The index only says what changed. A verdict rests on the files themselves.
    fn read_again(&self, path: &str) -> Result<Requirements> {
        let root = &self.desk.root;
        if path == protected::settings_path(root) {
            Config::load(root)?;
        }
        let inputs = self.desk.index.seen.get(path).map_or(&[][..], |seen| &seen.inputs);
        let subject = Inventory::one(root, &self.config, path, inputs)?;
        let git = self.desk.index.git_dir.as_ref().map(|git_dir| Git::known(&root.base, git_dir));
        let ignored = Ignored::ask(git.as_ref(), inputs)?;
        Ok(Snapshot::take(root, &subject, &self.config, &ignored)?.requirements())
    }

    /// Whether the session's own version was examined or waived before somebody else changed it.
    fn answered_for(&self, path: &str, fingerprint: &str) -> bool {
        let ledger = Ledger::read_for(&self.desk.root.receipts(), path, "");
        ledger.of(path).iter().filter(|record| record.about.fingerprint == fingerprint).any(
            |record| match &record.body {
                Body::Receipt(_) => self.config.policy().is_a_pass(record),
                body => matches!(
                    body,
                    Body::Waiver(_) | Body::AutoRelease { .. } | Body::RedRelease { .. }
                ),
            },
        )
    }

    fn weigh_rework(&mut self, rework: &Rework) {
        let (root, path) = (&self.desk.root, &rework.subject);
        let seen = self.desk.index.seen.get(path).map(|seen| seen.now.clone()).unwrap_or_default();
        let is_guarded = protected::paths(root).contains(path);
        if !is_guarded && seen.terms.is_empty() && !rework::still_there(root, path) {
            return;
        }
        let Some(now) = self.desk.state.terms(&seen.terms) else { return };
        let ledger = Ledger::read_kept(&root.receipts(), path);
        let is_new_exam = rework.terms.get(&Key::Exam).is_some_and(|(found, _)| found.is_none());
        for change in rework::changes_of(rework, &now, ledger.of(path)) {
            if change.loosens {
                let about = Version {
                    subject: path.clone(),
                    fingerprint: seen.fingerprint.clone(),
                    ..Version::default()
                };
                self.objections.push((Objection::Loosened(change), about));
            } else if !is_new_exam && !is_guarded {
                self.allowed.push(change);
            }
        }
        self.rewritten.extend(rewritten_after_failing(rework, &now, ledger.of(path)));
    }

    /// Whether `later` was run with these very objections standing.
    pub fn is_deferred(&self) -> bool {
        let later = self.desk.session.later.as_ref();
        later.is_some_and(|later| later.pending == self.pending_digest())
    }

    /// What a `later` is bound to.
    pub fn pending_digest(&self) -> String {
        digest::of_json(&self.objections.iter().map(release_key).collect::<Vec<_>>())
    }

    pub fn subjects(&self) -> Vec<String> {
        let subjects: BTreeSet<_> =
            self.objections.iter().map(|(objection, _)| objection.subject().to_owned()).collect();
        subjects.into_iter().collect()
    }

    /// Takes what is settled off the list, and tells the user what they should know of it.
    /// Returns the least clean of the endings.
    pub fn strike_settled(&mut self, visit: &mut Visit) -> Result<Resolution> {
        let commands = visit.commands(&self.desk.root);
        let mut worst = Resolution::Undone;
        for (about, resolution, red) in std::mem::take(&mut self.settled) {
            worst = worst.max(resolution);
            self.strike(&about.subject);
            if let Some(outcome) = red {
                let news = commands.released_on_red(&about.subject, outcome);
                self.record(about, Body::RedRelease { session: self.desk.key.clone(), outcome })?;
                visit.answer.to_user.push(news);
            } else if resolution == Resolution::Waived {
                let ledger = Ledger::read_kept(&self.desk.root.receipts(), &about.subject);
                let waivers =
                    ledger.of(&about.subject).iter().filter(|record| record.about == about);
                let waiver = waivers.rev().find_map(Record::waiver);
                visit
                    .answer
                    .to_user
                    .extend(waiver.map(|signature| commands.waived(&about.subject, signature)));
            }
        }
        for subject in std::mem::take(&mut self.unloaded) {
            visit
                .answer
                .to_user
                .push(format!("skillexam: {}", crate::report::advice::unloaded(&subject)));
        }
        for ignored in std::mem::take(&mut self.ignored) {
            if self.is_news(&ignored) {
                visit.answer.to_user.push(commands.ignored(&ignored));
            }
        }
        let mut allowed = std::mem::take(&mut self.allowed);
        allowed.retain(|change| self.is_news(change));
        visit.answer.to_user.extend(commands.exam_changed(&allowed));
        for logged in std::mem::take(&mut self.rewritten) {
            if let Logged::FailedCriterionChanged { subject, scenario, criterion } = &logged
                && self.is_news(&logged)
            {
                visit
                    .answer
                    .to_user
                    .push(commands.failed_criterion_changed(subject, scenario, criterion));
                log::append(&self.desk.root, &self.desk.key, logged)?;
            }
        }
        Ok(worst)
    }

    /// Lets the session go, with a record for each subject.
    pub fn release(&mut self) -> Result<()> {
        let objections = std::mem::take(&mut self.objections);
        let mut causes = BTreeMap::<&str, (&Version, BTreeSet<_>)>::new();
        for entry @ (objection, about) in &objections {
            self.desk.session.released.insert(release_key(entry));
            let (_, causes) = causes.entry(&about.subject).or_insert((about, BTreeSet::new()));
            causes.insert(advice::cause(objection));
        }
        for (subject, (about, causes)) in causes {
            let (session, cause) = (self.desk.key.clone(), Vec::from_iter(causes).join(", "));
            self.record(about.clone(), Body::AutoRelease { session, cause })?;
            self.strike(subject);
        }
        Ok(())
    }

    /// True the first time that it is asked about this thing in this session.
    pub fn is_news(&mut self, thing: &impl serde::Serialize) -> bool {
        self.desk.session.told.insert(digest::short(&digest::of_json(thing)).to_owned())
    }

    fn strike(&mut self, subject: &str) {
        self.desk.session.pending.remove(subject);
        self.desk.session.reminded.remove(subject);
    }

    fn record(&self, about: Version, body: Body) -> Result<()> {
        let file =
            ledger::write(&self.desk.root.receipts(), &Record::new(Timestamp::now(), about, body))?;
        sweep::note_record_under(&self.desk.state, &self.desk.root, &file)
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

fn release_key((objection, about): &(Objection, Version)) -> String {
    match objection {
        Objection::Loosened(change) => digest::of_json(change),
        _ => digest::of_json(&(&about.subject, &about.fingerprint)),
    }
}
