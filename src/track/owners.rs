//! Gives each finding to its session.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use super::claim::Claim;
use super::edit::{Edit, Finding, SessionEdits};
use super::rework::{self, Rework, Reworks};
use super::shared::Shared;
use super::watch;
use crate::error::Result;
use crate::model::record::{Body, Record};
use crate::root::Root;
use crate::rules::standing::Policy;
use crate::store::ledger::Ledger;
use crate::store::state::State;

const RECENT: &str = "findings.json";
/// How long after a look a file tool's hook may still claim what it found.
const LATE_CLAIM: SignedDuration = SignedDuration::from_mins(1);
/// How long a finding waits for a session that is in the middle of a call.
const LONGEST_CALL: SignedDuration = SignedDuration::from_hours(24);

/// The session on whose behalf a look is taken, during its turn.
#[derive(Clone, Copy)]
pub struct Looker<'a> {
    pub session: &'a str,
    /// The index's number at its last look here.
    pub last_look: Option<u64>,
    pub turn_started: Option<Timestamp>,
}

pub struct Owners<'a> {
    root: &'a Root,
    state: &'a State,
    policy: Policy,
    pub worktree: &'a str,
    pub shared: &'a mut Shared,
    pub reworks: Reworks,
    /// What no file tool has claimed. A session that was in a call then may still come for it.
    pub recent: Vec<Finding>,
    stored: (Reworks, Vec<Finding>),
    /// By subject.
    ledgers: HashMap<String, Ledger>,
}

impl Looker<'_> {
    fn was_at_work_for(&self, finding: &Finding) -> bool {
        match (self.last_look, self.turn_started) {
            (Some(last), _) => finding.sequence > last,
            (None, Some(start)) => finding.changed_at >= watch::nanoseconds(start),
            (None, None) => false,
        }
    }
}

impl<'a> Owners<'a> {
    pub fn new(
        (root, state): (&'a Root, &'a State),
        policy: Policy,
        worktree: &'a str,
        shared: &'a mut Shared,
    ) -> Self {
        let reworks = Reworks(state.reworks());
        let recent: Vec<_> = state.read(RECENT).unwrap_or_default();
        let (stored, ledgers) = ((reworks.clone(), recent.clone()), HashMap::new());
        Self { root, state, policy, worktree, shared, reworks, recent, stored, ledgers }
    }

    /// Takes what other looks found while the session was in its call.
    pub fn collect(&mut self, looker: &Looker) {
        let mut recent = std::mem::take(&mut self.recent);
        for finding in
            recent.iter_mut().filter(|it| it.owner.is_none() && looker.was_at_work_for(it))
        {
            finding.owner = Some(looker.session.to_owned());
            self.give(finding);
            // The call may have run the exam too.
            self.settle(|draft| draft.session == looker.session);
        }
        self.recent = recent;
    }

    pub fn add(&mut self, mut finding: Finding, looker: Option<&Looker>) {
        let is_claimed = finding.owner.is_some();
        finding.owner = finding.owner.or(looker.map(|looker| looker.session.to_owned()));
        self.give(&finding);
        self.recent.extend((!is_claimed).then_some(finding));
    }

    /// Another's look came between a file tool's edit and its hook.
    pub fn honour_late(&mut self, claim: &Claim, subject: &str) {
        let is_it = |it: &Finding| it.subject == subject && it.changed_at >= claim.changed_at;
        let Some(at) = self.recent.iter().position(is_it) else { return };
        let mut finding = self.recent[at].clone();
        if finding.owner.as_ref() == Some(&claim.session) {
            return;
        }
        // If the subject was written again before that look, both have had a hand in it.
        if finding.changed_at == claim.changed_at {
            self.recent.remove(at);
            self.take_back(&finding);
        }
        finding.owner = Some(claim.session.clone());
        self.give(&finding);
    }

    /// For a write that changed nothing, where the time of writing is what counts.
    pub fn add_write(&mut self, claim: &Claim, subject: &str, fingerprint: &str) {
        self.shared.draft(&claim.session, subject).edits.push(Edit::of_version(fingerprint));
    }

    /// Settles the edits of these drafts that some version's records answer for.
    pub fn settle(&mut self, chosen: impl Fn(&SessionEdits) -> bool) {
        let Self { root, policy, ledgers, .. } = self;
        let settles = |record: &Record, edit: &Edit| match record.body {
            Body::Waiver(_) => true,
            // It lets go of what was there then, and covers nothing.
            Body::AutoRelease { .. } | Body::RedRelease { .. } => record.at >= edit.found_at,
            _ => policy.is_a_pass(record),
        };
        for draft in self.shared.drafts.iter_mut().filter(|draft| chosen(draft)) {
            draft.settle(self.worktree, &mut |edit, version| {
                let read = || Ledger::read_for(&root.receipts(), &version.subject, "");
                let ledger = ledgers.entry(version.subject.clone()).or_insert_with(read);
                let mut records = ledger.of(&version.subject).iter();
                records.any(|it| it.about.fingerprint == version.fingerprint && settles(it, edit))
            });
        }
    }

    /// Whether a session may yet come for something that was found in `subject`.
    pub fn is_awaited(&self, subject: &str) -> bool {
        self.recent.iter().any(|it| it.owner.is_none() && it.subject == subject)
            && self.state.has_open_turn()
    }

    pub fn save(mut self) -> Result<()> {
        let age = |finding: &Finding| Timestamp::now().duration_since(finding.found_at);
        let may_wait =
            self.recent.iter().any(|it| age(it) > LATE_CLAIM) && self.state.has_open_turn();
        self.recent.retain(|it| {
            age(it) <= if may_wait && it.owner.is_none() { LONGEST_CALL } else { LATE_CLAIM }
        });
        if self.reworks != self.stored.0 {
            self.state.save_reworks(&self.reworks)?;
        }
        if self.recent != self.stored.1 {
            self.state.write(RECENT, &self.recent)?;
        }
        Ok(())
    }

    fn give(&mut self, finding: &Finding) {
        let Some(session) = &finding.owner else { return };
        let names = self.shared.names(&finding.subject);
        self.settle(|draft| draft.session == *session && names.contains(&draft.subject));
        self.shared.draft(session, &finding.subject).absorb(finding, self.worktree);
        let rework = |terms| Rework {
            session: session.clone(),
            subject: finding.subject.clone(),
            since: finding.found_at,
            terms,
        };
        let mut loosened = finding.loosened_elsewhere.clone();
        loosened.extend(rework::loosenings_among(&finding.terms));
        self.shared.loosenings.add(rework(loosened));
        self.reworks.add(rework(finding.terms.clone()));
    }

    fn take_back(&mut self, finding: &Finding) {
        let Some(session) = &finding.owner else { return };
        let draft = self.shared.draft(session, &finding.subject);
        draft.edits.retain(|edit| edit.found_at < finding.found_at);
        let is_older = |it: &Rework| {
            it.session != *session || it.subject != finding.subject || it.since < finding.found_at
        };
        self.reworks.0.retain(is_older);
        self.shared.loosenings.0.retain(is_older);
    }
}
