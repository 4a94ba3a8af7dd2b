//! The subjects that a look has to do with, each as it was and as it is.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use super::index::{Index, Observed, Seen};
use super::outline::Outline;
use super::repository::Repository;
use super::rework::{heir, still_there};
use super::view::View;
use super::watch;
use crate::error::Result;
use crate::formats::BESIDE;
use crate::root::{self, Root};
use crate::store::state::State;
use crate::subject::{is_exam_or_record, is_litter};

/// How long after a subject has vanished a new one may be it, under another name.
const RENAMING: SignedDuration = SignedDuration::from_hours(1);
/// How much two subjects must share, in percent, to be one that was renamed. Git asks the same.
const LIKENESS: usize = 50;

pub struct Comparison {
    pub path: String,
    /// Every path that it has had.
    pub names: Vec<String>,
    /// The files and folders that it is made from, under any of those names.
    pub paths: Vec<String>,
    /// `None` if it is new. If it was renamed, this is how it was under its old name.
    pub old: Option<Seen>,
    pub renamed_from: Option<String>,
    pub now: Seen,
    /// `None` where no look has seen it before.
    pub before: Option<Outline>,
    pub after: Outline,
    /// Somebody may have edited it. Otherwise it is only held against earlier edits.
    pub is_in_question: bool,
}

impl Comparison {
    pub fn new(state: &State, path: &str, old: Option<Seen>, now: Seen) -> Self {
        let after = state.outline(&now).unwrap_or_default();
        let old = old.filter(|old| old.observed != Observed::Gone || old.terms.is_some());
        let before = old.as_ref().and_then(|old| match old.outline == now.outline {
            true => old.outline.as_ref().map(|_| after.clone()),
            false => state.outline(old),
        });
        Self {
            path: path.to_owned(),
            names: Vec::new(),
            paths: Vec::new(),
            old,
            renamed_from: None,
            now,
            before,
            after,
            is_in_question: false,
        }
    }

    pub fn has_changed(&self) -> bool {
        match &self.old {
            Some(old) => self.renamed_from.is_some() || !old.is_like(&self.now),
            None => self.now.observed != Observed::Gone,
        }
    }

    /// A name that another subject has taken since is no longer this one's.
    pub fn name(&mut self, mut names: Vec<String>, index: &Index) {
        names.retain(|name| *name == self.path || index.version(name).is_none());
        let old = self.old.iter().flat_map(|old| &old.inputs);
        let paths: BTreeSet<_> = self.now.inputs.iter().chain(old).chain(&names).cloned().collect();
        (self.names, self.paths) = (names, paths.into_iter().collect());
    }

    pub fn holds(&self, file: &str) -> bool {
        self.paths.iter().any(|path| root::within(file, path))
    }

    /// One for each repository that it reaches into, and one for the files that lie in none.
    pub fn views<'a>(&'a self, root: &'a Root, all: &'a [Repository]) -> Vec<View<'a>> {
        let reaches = |it: &&Repository| {
            self.holds(&it.dir) || self.paths.iter().any(|path| root::within(path, &it.dir))
        };
        let near: Vec<_> = all.iter().filter(reaches).collect();
        let view = |repository: Option<&'a Repository>| {
            let near = near.clone();
            let is_its = move |file: &str| {
                let around = near.iter().filter(|it| root::within(file, &it.dir));
                let innermost = around.max_by_key(|it| it.depth()).map(|it| &it.dir);
                innermost == repository.map(|it| &it.dir)
            };
            let has = Box::new(move |file: &str| self.has(root, file) && is_its(file));
            View { repository, names: &self.names, paths: &self.paths, has }
        };
        let outside = near.iter().all(|it| it.depth() > 0).then_some(None);
        near.iter().copied().map(Some).chain(outside).map(view).collect()
    }

    /// Not all that lies in a subject's folder is the subject's.
    pub fn has(&self, root: &Root, file: &str) -> bool {
        let would_be = || {
            let is_exam = file.rsplit('/').next() == Some(BESIDE);
            is_exam || !(is_exam_or_record(root, file) || file.split('/').any(is_litter))
        };
        let was = || self.before.as_ref().is_some_and(|before| before.0.contains_key(file));
        self.after.0.contains_key(file)
            || (self.holds(file) && !root.path(file).is_file() && (was() || would_be()))
    }
}

/// Gives each new subject the past of the vanished one that it was.
pub fn follow_renames(
    (root, state): (&Root, &State),
    index: &mut Index,
    comparisons: &mut BTreeMap<String, Comparison>,
    has_head_moved: bool,
) {
    let recent = watch::nanoseconds(Timestamp::now() - RENAMING);
    index.vanished.retain(|_, seen| seen.changed_at > recent);
    let (mut gone, mut by_git) = (index.vanished.clone(), BTreeSet::new());
    for it in comparisons.values().filter(|it| it.now.observed == Observed::Gone) {
        if let Some(old) = it.old.clone().filter(Seen::is_subject) {
            gone.insert(it.path.clone(), old);
            by_git.extend(has_head_moved.then(|| it.path.clone()));
        }
    }
    let is_new = |it: &&mut Comparison| it.old.is_none() && it.now.version(&it.path).is_some();
    let mut outlines = BTreeMap::new();
    for new in comparisons.values_mut().filter(is_new) {
        let left = || gone.iter().filter(|(path, _)| !still_there(root, path));
        let mut likeness = |(path, seen): &(&String, &Seen)| {
            let old = || state.outline(seen).unwrap_or_default().marks(&[(*path).clone()]);
            let new = new.after.marks(std::slice::from_ref(&new.path));
            outlines.entry((*path).clone()).or_insert_with(old).likeness(&new)
        };
        let scored = left().map(|it| (likeness(&it), it.0)).filter(|(score, _)| *score >= LIKENESS);
        let alike = scored.max().map(|(_, path)| path);
        let orphaned = || left().find(|(_, seen)| !new.now.is_subject() && seen.holds(&new.path));
        let same_scenarios = || {
            let by_hand = left().filter(|(path, _)| !by_git.contains(*path));
            let terms = by_hand.filter_map(|(path, seen)| Some((path, state.terms(seen)?)));
            heir(&state.terms(&new.now)?, terms).map(|(path, _)| path)
        };
        let returned = gone.get_key_value(&new.path).map(|(path, _)| path);
        let found = returned.or(orphaned().map(|(path, _)| path)).or(alike).or_else(same_scenarios);
        let Some((path, seen)) = found.cloned().and_then(|path| gone.remove_entry(&path)) else {
            continue;
        };
        (new.before, new.old) = (state.outline(&seen), Some(seen));
        new.renamed_from = Some(path).filter(|path| *path != new.path);
    }
    let renamed: Vec<_> = comparisons.values().filter_map(|it| it.renamed_from.clone()).collect();
    comparisons.retain(|path, _| !renamed.contains(path));
    gone.retain(|path, _| !by_git.contains(path));
    index.vanished.retain(|path, _| gone.contains_key(path));
    for (path, seen) in gone {
        let changed_at = watch::nanoseconds(Timestamp::now());
        index.vanished.entry(path).or_insert(Seen { changed_at, ..seen });
    }
}

/// The skills that new commits touch and that the working tree has never had, each with the one
/// that the same commit renamed to it, if any.
pub fn only_in_commits(
    index: &Index,
    repository: &Repository,
) -> Result<BTreeMap<String, Option<String>>> {
    let (mut exams, mut skills) = (Vec::new(), Vec::new());
    let is_checked_out = |id: &String| repository.activity.head.as_ref() == Some(id);
    for new in repository.activity.commits.iter().filter(|new| !is_checked_out(&new.commit.id)) {
        let above = |path: &'_ str| {
            Vec::from_iter(path.match_indices('/').map(|(at, _)| path[..at].to_owned()))
        };
        let folders: BTreeSet<_> = new.files.iter().flat_map(|file| above(&file.path)).collect();
        let removed = new.files.iter().filter(|file| file.after.is_none());
        let removed =
            removed.filter_map(|file| file.path.strip_suffix(BESIDE)?.strip_suffix('/')).next();
        for folder in folders.iter().filter(|it| !index.seen.contains_key(&repository.outer(it))) {
            exams.push(format!("{}:./{folder}/{BESIDE}", new.commit.id));
            skills.push((repository.outer(folder), removed.map(|it| repository.outer(it))));
        }
    }
    let found = if exams.is_empty() { Vec::new() } else { repository.git.resolve(&exams)? };
    let mut unseen = BTreeMap::new();
    for ((skill, old_name), _) in skills.into_iter().zip(found).filter(|(_, exam)| exam.is_some()) {
        let known: &mut Option<_> = unseen.entry(skill).or_default();
        *known = known.take().or(old_name);
    }
    Ok(unseen)
}
