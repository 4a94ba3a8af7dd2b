//! One look at a root: from what has changed, to each session's edits.

use jiff::Timestamp;

use super::claim::Claim;
use super::comparison::Comparison;
use super::edit::{Edit, Finding, Sight};
use super::findings::Attribution;
use super::index::Index;
use super::outline::{ChangeSet, Mark, Outline};
use super::owners::{Looker, Owners};
use super::repository::{OUTERMOST, Repository};
use super::rework::{Rework, TermChanges};
use super::shared::{Shared, SharedFile};
use super::sweep::{self, Sweep};
use super::upgrade::FormerLists;
use super::view::View;
use super::{repositories, terms};
use crate::error::Result;
use crate::protected;
use crate::root::Root;
use crate::rules::standing::Freshness;
use crate::store::state::State;

pub struct Look<'a> {
    pub root: &'a Root,
    pub state: &'a State,
    /// `None` between turns. What it finds is then for a session that is in a call, or nobody's.
    pub looker: Option<Looker<'a>>,
    /// The shell command that has just run, or nothing.
    pub command: &'a str,
    /// Results may have been recorded, although no subject has changed.
    pub expects_results: bool,
}

/// A command has recorded results, and the version that they are about may not last until the next
/// hook. Whatever stops this look will stop that hook's too, which tells the user.
pub fn note_results(root: &Root) {
    if State::peek(root).dir.join("index.json").exists()
        && let Ok(state) = State::lock(root)
    {
        let look = Look { root, state: &state, looker: None, command: "", expects_results: true };
        let _ = look.take("", FormerLists::default());
    }
}

impl Look<'_> {
    /// `former` are the lists that `session` has from an earlier release.
    pub fn take(&self, session: &str, mut former: FormerLists) -> Result<(Index, Shared)> {
        loop {
            let mut sweep = sweep::sweep(self.root, self.state)?;
            let git = sweep.index.git(self.root);
            let mut file = SharedFile::lock(self.root, self.state, git.as_ref());
            std::mem::take(&mut former).hand_over(session, &file.worktree, &mut file.shared);
            let mut claims = self.state.claims();
            let settings = protected::settings_path(self.root);
            claims.retain(|claim| !sweep.settings_only || claim.path == settings);
            // A look that was made at an index which has since been lost tells nothing.
            let is_valid = |last: &u64| *last >= sweep.index.first_sequence;
            let looker =
                self.looker.map(|it| Looker { last_look: it.last_look.filter(is_valid), ..it });
            Self { looker, ..*self }.assign(
                &mut sweep,
                &claims,
                &file.worktree,
                &mut file.shared,
            )?;

            // The index comes last, so that a crash only repeats the look.
            let shared = file.save()?;
            if sweep.is_news {
                self.state.save_index(&sweep.index)?;
            }
            if !claims.is_empty() && !sweep.settings_only {
                self.state.clear_claims()?;
                // No look could deal with a claim to what is out of sight.
                let mut hidden = claims.iter().filter(|claim| sweep.index.cannot_see(&claim.path));
                hidden.try_for_each(|claim| self.state.add_claim(claim))?;
            }
            if !sweep.settings_only {
                return Ok((sweep.index, shared));
            }
        }
    }

    fn assign(
        &self,
        sweep: &mut Sweep,
        claims: &[Claim],
        worktree: &str,
        shared: &mut Shared,
    ) -> Result<()> {
        let config = sweep::settings(self.root, self.state, &sweep.index);
        let mut owners = Owners::new((self.root, self.state), config.policy(), worktree, shared);
        self.looker.iter().for_each(|looker| owners.collect(looker));

        let mut subjects = self.changed(sweep, claims);
        let mut repositories = repositories::visit(
            self.root,
            sweep,
            &subjects,
            self.gap(),
            self.command,
            owners.shared,
        )?;
        if !sweep.settings_only {
            self.add_concerned(sweep, &mut subjects, &repositories, claims, &mut owners)?;
        }
        for subject in subjects.values_mut() {
            subject.name(owners.shared.names(&subject.path), &sweep.index);
        }
        let on_disk = Outline(subjects.values().flat_map(|it| it.after.0.clone()).collect());
        let records = protected::records_path(self.root);
        for repository in &mut repositories {
            repository
                .want(subjects.values().filter(|it| it.path != records).flat_map(|it| &it.paths));
            repository.trust(&on_disk)?;
        }

        let (sequence, mut has_findings) = (sweep.index.sequence + 1, false);
        for subject in subjects.values() {
            let views = subject.views(self.root, &repositories);
            let (late, fresh) = sort_claims(subject, claims);
            late.iter().for_each(|claim| owners.honour_late(claim, &subject.path));
            let mut findings = match subject.is_in_question {
                true if subject.path == records => {
                    self.records_removed(subject, &repositories, sequence)?
                }
                true => self.inquire(sweep, subject, &views, &fresh, &mut owners)?,
                false => Vec::new(),
            };
            if let Some(version) = subject.now.version(&subject.path)
                && config.gate.freshness == Freshness::Time
                && findings.is_empty()
            {
                fresh
                    .iter()
                    .for_each(|it| owners.add_write(it, &subject.path, &version.fingerprint));
            }
            if !findings.is_empty() {
                has_findings = true;
            }
            findings.drain(..).for_each(|finding| owners.add(finding, self.looker.as_ref()));
            self.follow_edits(subject, &views, &mut owners)?;
        }
        if has_findings {
            (sweep.index.sequence, sweep.is_news) = (sequence, true);
        }
        owners.save()
    }

    /// The start of the turn, if the session has not looked here during it.
    pub(super) fn gap(&self) -> Option<Timestamp> {
        self.looker.filter(|looker| looker.last_look.is_none())?.turn_started
    }

    fn inquire(
        &self,
        sweep: &Sweep,
        subject: &Comparison,
        views: &[View],
        claims: &[&Claim],
        owners: &mut Owners,
    ) -> Result<Vec<Finding>> {
        let elsewhere = owners.shared.uncommitted.iter().filter(|(it, _)| *it != owners.worktree);
        let known_elsewhere: ChangeSet = elsewhere
            .flat_map(|(_, work)| subject.names.iter().filter_map(|name| work.get(name)))
            .flatten()
            .copied()
            .collect();
        let since = sweep.last_look.max(self.looker.and_then(|looker| looker.turn_started));
        let report = Attribution {
            root: self.root,
            state: self.state,
            subject,
            views,
            claims,
            worktree: owners.worktree,
            known_elsewhere: &known_elsewhere,
            since,
            is_after_a_gap: sweep.last_look.is_none() || self.gap() > sweep.last_look,
            is_first_look: sweep.last_look.is_none(),
            follows_settings: sweep.by_settings.contains(&subject.path),
            sequence: sweep.index.sequence + 1,
        }
        .report()?;

        if views.iter().any(|view| view.repository.is_some()) {
            let work = owners.shared.uncommitted.entry(owners.worktree.to_owned()).or_default();
            work.retain(|path, _| !subject.names.contains(path));
            work.extend(
                (!report.uncommitted.is_empty())
                    .then(|| (subject.path.clone(), report.uncommitted)),
            );
        }
        if report.is_mixed {
            self.recall_loosenings(subject, owners);
        }
        Ok(report.findings)
    }

    /// A loosening that git brings is the session's if the session once made it.
    fn recall_loosenings(&self, subject: &Comparison, owners: &mut Owners) {
        let loosenings = owners.shared.loosenings.0.iter();
        for loosening in loosenings.filter(|it| subject.names.contains(&it.subject)) {
            let before = subject.old.as_ref().and_then(|old| self.state.terms(old));
            let Some((before, now)) = before.zip(self.state.terms(&subject.now)) else { return };
            let mut terms = loosening.terms.clone();
            terms.retain(|key, (found, left)| {
                (before.get(key), now.get(key)) == (found.as_ref(), left.as_ref())
            });
            owners.reworks.add(Rework {
                subject: subject.path.clone(),
                terms,
                ..loosening.clone()
            });
        }
    }

    fn records_removed(
        &self,
        records: &Comparison,
        all: &[Repository],
        sequence: u64,
    ) -> Result<Vec<Finding>> {
        let before = records.old.as_ref().and_then(|old| self.state.terms(old));
        let Some((before, now)) = before.zip(self.state.terms(&records.now)) else {
            return Ok(Vec::new());
        };
        let repository = all.iter().find(|it| it.dir == OUTERMOST);
        let terms = terms::records_removed(self.root, (&before, &now), repository)?;
        let finding = (!terms.is_empty()).then(|| Finding {
            subject: records.path.clone(),
            owner: None,
            sequence,
            found_at: Timestamp::now(),
            changed_at: records.now.changed_at,
            before: None,
            after: None,
            edits: Vec::new(),
            terms,
            loosened_elsewhere: TermChanges::new(),
            broke_it: None,
        });
        Ok(Vec::from_iter(finding))
    }

    /// Notes which commits and which version hold each open edit, and settles what can be.
    fn follow_edits(
        &self,
        subject: &Comparison,
        views: &[View],
        owners: &mut Owners,
    ) -> Result<()> {
        if let Some(now) = subject.has_changed().then(|| self.state.terms(&subject.now)).flatten() {
            owners.reworks.note_restored(&subject.path, &now);
        }
        let version = subject.now.version(&subject.path);
        // What git does not track stays in the old folder when a checkout renames the subject.
        let has_leftovers = subject.names[1..].iter().any(|name| self.root.path(name).exists());
        let is_conclusive = subject.now.fault().is_none() && !has_leftovers;
        let is_awaited = owners.is_awaited(&subject.path);
        let marks = subject.after.marks(&subject.names);
        let marks =
            version.iter().fold(marks, |marks, it| marks.with(Mark::version(&it.fingerprint)));
        let present = |edit: &Edit| {
            views
                .iter()
                .try_fold(edit.held_by(&marks), |held, it| it.descending_from(edit, held, &marks))
        };
        let is_its = |path: &String| subject.names.contains(path);
        let drafts = owners.shared.drafts.iter_mut().filter(|draft| is_its(&draft.subject));
        let waiting =
            owners.recent.iter_mut().filter(|it| it.owner.is_none() && is_its(&it.subject));
        for edits in drafts.map(|draft| &mut draft.edits).chain(waiting.map(|it| &mut it.edits)) {
            views.iter().try_for_each(|view| view.note_commits(edits.iter_mut()))?;
            if let Some(before) = &subject.before {
                views.iter().try_for_each(|it| {
                    it.note_reset(edits, owners.worktree, before, &subject.after)
                })?;
            }
            if let Some(version) = &version {
                let repositories = views.iter().filter_map(|it| it.repository);
                let heads = repositories.flat_map(|it| it.activity.heads()).cloned().collect();
                Sight {
                    version,
                    worktree: owners.worktree,
                    heads,
                    is_conclusive,
                    is_awaited,
                    present: &present,
                }
                .observe(edits)?;
            }
        }
        if self.expects_results || subject.has_changed() {
            owners.settle(|draft| is_its(&draft.subject));
        }
        Ok(())
    }
}

/// Those whose writes an earlier look has seen already, and the rest.
fn sort_claims<'a>(subject: &Comparison, claims: &'a [Claim]) -> (Vec<&'a Claim>, Vec<&'a Claim>) {
    let own =
        claims.iter().filter(|claim| subject.holds(&claim.path) || claim.path == subject.path);
    own.partition(|claim| {
        let seen = subject.before.as_ref().map(|before| before.0.get(&claim.path));
        let now = subject.after.0.get(&claim.path);
        let is_news = claim.file.is_some() && claim.file.as_ref() == now && seen != Some(now);
        !is_news && subject.old.as_ref().is_some_and(|old| claim.changed_at <= old.changed_at)
    })
}
