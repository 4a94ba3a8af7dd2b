//! Works out what each hand did to one subject since the last look.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::activity::Activity;
use super::claim::Claim;
use super::comparison::Comparison;
use super::edit::{Edit, Finding};
use super::index::Observed;
use super::origin::{Interval, Provenance};
use super::outline::{ChangeSet, Outline};
use super::terms::{TermHistory, may_hold_terms};
use super::view::View;
use super::watch;
use crate::error::Result;
use crate::process::platform;
use crate::root::{self, Root};
use crate::store::state::State;

pub struct Attribution<'a> {
    pub root: &'a Root,
    pub state: &'a State,
    pub subject: &'a Comparison,
    pub views: &'a [View<'a>],
    /// The file tools' claims on it, oldest first.
    pub claims: &'a [&'a Claim],
    pub worktree: &'a str,
    pub known_elsewhere: &'a ChangeSet,
    /// Files that were written before this are nobody's business. `None` if all of them were.
    pub since: Option<Timestamp>,
    /// The last look is older than that, or there was none.
    pub is_after_a_gap: bool,
    pub is_first_look: bool,
    pub follows_settings: bool,
    pub sequence: u64,
}

#[derive(Default)]
pub struct Report {
    /// In order. One with no owner was not made by a file tool.
    pub findings: Vec<Finding>,
    pub is_mixed: bool,
    pub uncommitted: ChangeSet,
}

/// What lies between two outlines, and whose it is.
struct Stretch {
    owner: Option<String>,
    origin: Provenance,
    is_first: bool,
    is_last: bool,
    /// It wrote more than the Markdown of a subject, so it may have changed what the exam asks.
    may_change_terms: bool,
}

impl Attribution<'_> {
    pub fn report(&self) -> Result<Report> {
        let subject = self.subject;
        let first = self.before()?;
        let mut stretches = self.stretches(&first)?;
        let is_mixed = stretches.iter().any(|stretch| stretch.origin.is_mixed);
        let uncommitted =
            stretches.last().map(|it| it.origin.uncommitted.clone()).unwrap_or_default();
        let sources: Vec<_> = stretches.iter().flat_map(|it| it.origin.sources.clone()).collect();
        if !subject.has_changed() && !is_mixed {
            // What made no difference to the digest, such as a comment in the exam, is no change.
            let [before, after] = [&first, &subject.after].map(|it| it.marks(&subject.names));
            let idle = &before.changes_to(&after) | &before.reorderings_to(&after);
            for Stretch { origin, .. } in &mut stretches {
                origin.edits.iter_mut().for_each(|it| it.changes = &it.changes - &idle);
                origin.edits.retain(|edit| !edit.changes.is_empty());
            }
        }
        let fingerprint = subject.now.version(&subject.path).map(|version| version.fingerprint);
        let shows = |stretch: &Stretch| !stretch.origin.edits.is_empty();
        if stretches.iter().any(shows) {
            stretches.retain(shows);
        } else if !is_mixed && self.has_changed_unseen()? {
            let owner = self.claims.last().map(|claim| claim.session.clone());
            let edits = Vec::from_iter(fingerprint.as_deref().map(Edit::of_version));
            let origin = Provenance { edits, ..Provenance::default() };
            stretches = vec![Stretch {
                owner,
                origin,
                is_first: true,
                is_last: true,
                may_change_terms: true,
            }];
        } else {
            return Ok(Report { findings: Vec::new(), is_mixed, uncommitted });
        }

        let history = TermHistory::new(self.state, subject, self.views);
        let terms = history.by_hand(self.is_first_look, is_mixed, &sources)?;
        let is_anyones = stretches.iter().all(|stretch| !stretch.may_change_terms);
        let was = subject.old.as_ref().filter(|_| !self.is_after_a_gap);
        let was_version = was.and_then(|old| old.version(&subject.path)).map(|it| it.fingerprint);
        let broke_it = match subject.now.fault() {
            None => Some(false),
            fault => (fault != subject.old.as_ref().and_then(|old| old.fault())).then_some(true),
        };
        let finding = |stretch: Stretch| {
            let mut edits = self.worth_keeping(stretch.origin.edits)?;
            edits.extend(
                fingerprint.as_deref().filter(|_| broke_it == Some(true)).map(Edit::of_version),
            );
            let has_terms = stretch.may_change_terms || is_anyones;
            // After a gap, the terms may have changed long before this was written.
            let owns_terms = stretch.may_change_terms || (is_anyones && !self.is_after_a_gap);
            Ok(Finding {
                subject: subject.path.clone(),
                owner: stretch.owner,
                sequence: self.sequence,
                found_at: Timestamp::now(),
                changed_at: subject.now.changed_at,
                before: was_version.clone().filter(|_| stretch.is_first),
                after: fingerprint.clone().filter(|_| stretch.is_last && !is_mixed),
                terms: if owns_terms { terms.clone() } else { Default::default() },
                loosened_elsewhere: history.loosened_in_commits(&edits)?,
                edits,
                broke_it: broke_it.filter(|_| has_terms),
            })
        };
        let findings = stretches.into_iter().map(finding).collect::<Result<_>>()?;
        Ok(Report { findings, is_mixed, uncommitted })
    }

    /// Each session's run of file tools, and then whatever else has happened.
    fn stretches(&self, first: &Outline) -> Result<Vec<Stretch>> {
        let now = &self.subject.after;
        let (mut stretches, mut reached) = (Vec::new(), first.clone());
        let mut add = |owner, from: &Outline, to: &Outline, origin| {
            let may_change_terms = from.differing_files(to).any(|file| may_hold_terms(file));
            let (is_first, is_last) = (from == first, to == now);
            stretches.push(Stretch { owner, origin, is_first, is_last, may_change_terms });
        };
        for claims in self.claims.chunk_by(|one, next| one.session == next.session) {
            let mut next = reached.clone();
            for claim in claims
                .iter()
                .filter(|it| it.file.is_none() || self.subject.has(self.root, &it.path))
            {
                match &claim.file {
                    Some(file) => drop(next.0.insert(claim.path.clone(), file.clone())),
                    None => next = next.taking(now, |file| root::within(file, &claim.path)),
                }
            }
            let origin = self.explain(&reached, &next, true)?;
            add(Some(claims[0].session.clone()), &reached, &next, origin);
            reached = next;
        }
        add(None, &reached, now, self.explain(&reached, now, false)?);
        Ok(stretches)
    }

    /// File tools came before whatever git did, since a look follows each shell call.
    fn explain(&self, before: &Outline, after: &Outline, by_tool: bool) -> Result<Provenance> {
        let mut all = Provenance::default();
        for view in self.views {
            let at_rest = view.repository.map_or_else(Activity::default, |it| it.activity.before());
            let activity = view.repository.filter(|_| !by_tool).map_or(&at_rest, |it| &it.activity);
            let Self { worktree, known_elsewhere, .. } = *self;
            let origin =
                Interval { view, activity, worktree, known_elsewhere }.explain(before, after)?;
            all.edits.extend(origin.edits);
            all.sources.extend(origin.sources);
            all.uncommitted.extend(origin.uncommitted);
            all.is_mixed |= origin.is_mixed;
        }
        Ok(all)
    }

    /// Where no look saw a file in time, its age tells whether it was as it is, or as HEAD had it.
    fn before(&self) -> Result<Outline> {
        let Comparison { before, after, old, names, .. } = self.subject;
        let committed = self.committed(|activity| activity.old_head.as_ref())?;
        let guess = after.taking(&committed, |file| self.is_fresh(file));
        let Some((before, old)) = before.as_ref().zip(old.as_ref()) else { return Ok(guess) };
        let has_joined =
            |file: &str| !old.holds(file) && !names.iter().any(|name| root::within(file, name));
        let before =
            before.only(|file| self.subject.has(self.root, file)).taking(&guess, has_joined);
        Ok(match self.is_after_a_gap {
            true => after.taking(&before, |file| self.is_fresh(file)),
            false => before,
        })
    }

    fn committed(&self, commit: impl Fn(&Activity) -> Option<&String>) -> Result<Outline> {
        let mut outline = Outline::default();
        for view in self.views {
            outline.0.extend(view.at(view.repository.and_then(|it| commit(&it.activity)))?.0);
        }
        Ok(outline)
    }

    /// A file that is gone goes by its folder.
    fn is_fresh(&self, file: &str) -> bool {
        let is_recent = |since: Timestamp| {
            let status = self.root.path(file).ancestors().find_map(|it| it.metadata().ok());
            status.is_some_and(|it| platform::changed_at(&it) >= watch::nanoseconds(since))
        };
        self.claims.iter().any(|claim| root::within(file, &claim.path))
            || self.since.is_some_and(is_recent)
    }

    /// Whether it has changed in a way that no line shows, as when a link is pointed elsewhere.
    fn has_changed_unseen(&self) -> Result<bool> {
        let subject = self.subject;
        let is_old = self.is_after_a_gap && self.claims.is_empty();
        if !subject.has_changed() || is_old || self.follows_settings {
            return Ok(false);
        }
        Ok(subject.old.is_some() || subject.after != self.committed(|it| it.head.as_ref())?)
    }

    /// Only a subject can be asked about, here or in some commit.
    fn worth_keeping(&self, mut edits: Vec<Edit>) -> Result<Vec<Edit>> {
        if self.subject.now.version(&self.subject.path).is_some() {
            return Ok(edits);
        }
        let mut surviving = BTreeSet::new();
        for view in self.views.iter().filter(|_| self.subject.now.observed == Observed::Gone) {
            for new in view.repository.iter().flat_map(|it| &it.activity.commits) {
                if view.is_touched_by(new) && !view.at(Some(&new.commit.id))?.0.is_empty() {
                    surviving.insert(&new.commit.id);
                }
            }
        }
        edits.retain(|it| it.commits().iter().any(|id| surviving.contains(id)));
        Ok(edits)
    }
}
