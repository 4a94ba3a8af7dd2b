//! Picks the subjects that a look has to do with.

use std::collections::{BTreeMap, BTreeSet};

use super::claim::Claim;
use super::comparison::{self, Comparison};
use super::index::Seen;
use super::look::Look;
use super::owners::Owners;
use super::repository::{OUTERMOST, Repository};
use super::sweep::Sweep;
use super::{repositories, rework, watch};
use crate::error::Result;
use crate::past::Past;
use crate::subject::Subject;

impl Look<'_> {
    /// The subjects that are not as they were. At a first look, those that were lately written.
    pub(super) fn changed(&self, sweep: &Sweep, claims: &[Claim]) -> BTreeMap<String, Comparison> {
        let is_fresh = |seen: &Seen| {
            self.gap().is_some_and(|start| seen.changed_at >= watch::nanoseconds(start))
                || claims.iter().any(|claim| seen.holds(&claim.path))
        };
        let compare = |(path, old): (&String, &Option<Seen>)| {
            let now = &sweep.index.seen[path];
            let differs = match old {
                Some(old) => !old.is_like(now),
                None => sweep.last_look.is_some() || is_fresh(now),
            };
            let subject = || Comparison::new(self.state, path, old.clone(), now.clone());
            differs.then(|| (path.clone(), Comparison { is_in_question: true, ..subject() }))
        };
        sweep.old.iter().filter_map(compare).collect()
    }

    /// Adds those that commits, claims or open edits have to do with, and follows renames.
    pub(super) fn add_concerned(
        &self,
        sweep: &mut Sweep,
        subjects: &mut BTreeMap<String, Comparison>,
        repositories: &[Repository],
        claims: &[Claim],
        owners: &mut Owners,
    ) -> Result<()> {
        let mut written = repositories::committed_files(repositories);
        written.0.extend(claims.iter().map(|claim| claim.path.clone()));
        let drafts = owners.shared.drafts.iter().map(|draft| &draft.subject);
        let open = drafts
            .chain(owners.recent.iter().filter(|it| it.owner.is_none()).map(|it| &it.subject));
        let open: BTreeSet<_> = open.flat_map(|subject| owners.shared.names(subject)).collect();
        let has_head_moved = repositories.iter().any(|it| it.activity.moved);
        for (path, now) in &sweep.index.seen {
            let is_written = (!written.0.is_empty() && (written.touch(&now.inputs) || written.0.contains(path)))
                // Git may have changed it, and somebody have changed it back.
                || (has_head_moved && sweep.old.contains_key(path));
            if (is_written || open.contains(path)) && !subjects.contains_key(path) {
                let old = sweep.old.get(path).cloned().flatten().unwrap_or_else(|| now.clone());
                let subject = Comparison::new(self.state, path, Some(old), now.clone());
                subjects.insert(path.clone(), Comparison { is_in_question: is_written, ..subject });
            }
        }

        subjects.extend(self.stripped_of_exams(sweep, repositories)?);
        comparison::follow_renames(
            (self.root, self.state),
            &mut sweep.index,
            subjects,
            has_head_moved,
        );
        for subject in subjects.values() {
            let Some((from, old)) = subject.renamed_from.as_ref().zip(subject.old.as_ref()) else {
                continue;
            };
            owners.shared.note_rename(from, &subject.path);
            if let Some(terms) = self.state.terms(old).filter(|_| subject.now.is_subject()) {
                owners.reworks.follow_rename(self.root, from, &subject.path, &terms);
            }
        }
        let mut away: Vec<_> = (subjects.iter())
            .filter(|(path, _)| sweep.index.version(path).is_none())
            .map(|(path, it)| (path.clone(), it.is_in_question))
            .collect();
        for repository in repositories {
            for (path, old_name) in comparison::only_in_commits(&sweep.index, repository)? {
                old_name.iter().for_each(|old_name| owners.shared.note_rename(old_name, &path));
                away.push((path, true));
            }
        }
        // A subject that is here under another name is dealt with under that one.
        for (path, is_in_question) in away {
            let is_here = |name: &String| sweep.index.version(name).is_some();
            let name = owners.shared.names(&path).into_iter().find(is_here);
            name.iter().for_each(|_| drop(subjects.remove(&path)));
            let name = name.unwrap_or(path);
            let now = sweep.index.seen.get(&name).cloned().unwrap_or_default();
            let unchanged = || Comparison::new(self.state, &name, Some(now.clone()), now.clone());
            subjects.entry(name.clone()).or_insert_with(unchanged).is_in_question |= is_in_question;
        }
        Ok(())
    }

    /// A first look in the middle of a turn has only git to say which subjects had exams before.
    fn stripped_of_exams(
        &self,
        sweep: &Sweep,
        repositories: &[Repository],
    ) -> Result<Vec<(String, Comparison)>> {
        let is_late = sweep.last_look.is_none() && self.gap().is_some();
        let own = repositories.iter().find(|it| is_late && it.dir == OUTERMOST);
        let Some((git, commit)) =
            own.and_then(|it| Some((&it.git, it.activity.old_head.as_ref()?)))
        else {
            return Ok(Vec::new());
        };
        let past = Past::open(git, Some(commit), None)?;
        let is_stripped = |it: &&Subject| {
            !sweep.index.seen.contains_key(&it.path) && rework::still_there(self.root, &it.path)
        };
        let compare = |it: &Subject| {
            let inputs = it.exams.iter().map(|exam| exam.path.clone()).collect();
            let subject =
                Comparison::new(self.state, &it.path, None, Seen { inputs, ..Seen::default() });
            (it.path.clone(), Comparison { is_in_question: true, ..subject })
        };
        Ok(past.inventory.examined().filter(is_stripped).map(compare).collect())
    }
}
