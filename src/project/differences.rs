//! How the subjects differ from a commit's.

use std::collections::BTreeMap;

use super::Project;
use crate::error::Result;
use crate::git::{Git, Paths};
use crate::past::{Past, SnapshotSummary, paths_of, reading_of};
use crate::root::{self, Root, SETTINGS};
use crate::subject::plugin::is_manifest;
use crate::subject::{Inventory, Snapshot, Subject};

/// A subject with an exam, before and now. A side is `None` where it had no exam.
pub struct Difference {
    pub path: String,
    pub before: Option<Result<SnapshotSummary>>,
    pub now: Option<Result<SnapshotSummary>>,
}

impl Past {
    /// The subjects whose staged version differs from `head`'s.
    pub fn staged_differences(&self, head: Option<&Self>) -> Result<Vec<Difference>> {
        let id = |past: Option<&Self>, path: &String| {
            Some(past?.tree.get(path).map(|object| (object.id.clone(), object.executable)))
        };
        let paths = self.tree.keys().chain(head.iter().flat_map(|head| head.tree.keys()));
        let changed =
            Paths(paths.filter(|path| id(Some(self), path) != id(head, path)).cloned().collect());
        // In one go, since each subject is read to see what it names.
        let examined = self.inventory.examined().filter(|_| !changed.0.is_empty());
        self.fetch(examined.map(|subject| subject.path.clone()).collect())?;
        differences(head, (&self.root, &self.inventory), &changed, |subject| self.snapshot(subject))
    }
}

impl Project {
    /// HEAD, and what differs from it. Outside git, nothing does.
    pub fn uncommitted(&self) -> Result<(Option<Past>, Vec<Difference>)> {
        match self.git()? {
            Some(git) => self.differences(git, git.head()?.as_deref()),
            None => Ok((None, Vec::new())),
        }
    }

    /// The commit where the branch left `name`, and what differs from it.
    pub fn differences_since(&self, name: &str) -> Result<(Option<Past>, Vec<Difference>)> {
        let git = self.require_git("--since")?;
        self.differences(git, Some(&git.fork_point(name)?))
    }

    /// The subjects that differ from `commit`'s, and that commit. `None` stands for no commit yet.
    pub fn differences(
        &self,
        git: &Git,
        commit: Option<&str>,
    ) -> Result<(Option<Past>, Vec<Difference>)> {
        let past = commit.map(|commit| self.past(git, Some(commit))).transpose()?;
        let mut changed = Paths::default();
        if let Some((commit, past)) = commit.zip(past.as_ref()) {
            changed = git.dirty(commit, &[])?;
            // Git names only the submodule, whatever has changed in it.
            let inside: Vec<_> = past.tree.keys().filter(|file| changed.hold(file)).collect();
            changed.0.extend(inside.into_iter().chain(&self.checkout()?.overlooked.0).cloned());
        }
        let found =
            differences(past.as_ref(), (&self.root, &self.inventory), &changed, |subject| {
                self.snapshot(subject)
            })?;
        Ok((past, found))
    }

    /// A commit, or with `None` the index, in which nothing that the gate looks at is missing.
    pub fn past(&self, git: &Git, commit: Option<&str>) -> Result<Past> {
        let past = Past::open(git, commit, None)?;
        for (submodule, error) in &past.gaps {
            if self.reach()?.meets(submodule) {
                return Err(error.clone());
            }
        }
        Ok(past)
    }
}

fn differences(
    past: Option<&Past>,
    (root, inventory): (&Root, &Inventory),
    changed: &Paths,
    snapshot: impl Fn(&Subject) -> Result<Snapshot>,
) -> Result<Vec<Difference>> {
    let mut pairs = BTreeMap::<&str, (Option<&Subject>, Option<&Subject>)>::new();
    for subject in past.iter().flat_map(|past| past.inventory.examined()) {
        pairs.entry(&subject.path).or_default().0 = Some(subject);
    }
    for subject in inventory.examined() {
        pairs.entry(&subject.path).or_default().1 = Some(subject);
    }
    let links: Vec<_> = past
        .iter()
        .flat_map(|past| &past.tree)
        .filter(|(_, object)| object.link)
        .map(|(link, _)| link)
        .collect();
    let may_differ = |old: &Subject, new: &Subject| {
        let paths = paths_of(root, new);
        // Only a snapshot knows where the links in a subject lead.
        let has_link = || {
            links.iter().any(|link| {
                paths.iter().any(|path| root::within(link, path) || root::within(path, link))
            })
        };
        let names_a_change = || {
            snapshot(new).map_or(true, |now| {
                changed.touch(&Vec::from_iter(now.named.sought)) || changed.touch(&now.inputs)
            })
        };
        old.exams != new.exams
            || changed.touch(&paths)
            || changed.0.contains(SETTINGS)
            || changed.0.iter().any(|path| is_manifest(path))
            || (!changed.0.is_empty() && (has_link() || names_a_change()))
    };
    let candidates = pairs
        .into_iter()
        .filter(|(_, (old, new))| old.zip(*new).is_none_or(|(old, new)| may_differ(old, new)));
    let mut found = Vec::new();
    for (path, (_, new)) in candidates {
        let before = past.map(|past| past.reading(path)).transpose()?.flatten();
        let now = new.map(|subject| reading_of(snapshot(subject))).transpose()?;
        match (&before, &now) {
            (Some(Ok(before)), Some(Ok(now)))
                if before.requirements.version == now.requirements.version => {}
            _ => found.push(Difference { path: path.to_owned(), before, now }),
        }
    }
    Ok(found)
}
