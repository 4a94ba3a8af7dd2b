//! Tells an edit from what a checkout or a pull brought: that equals HEAD, and no commit made here
//! since the last look has touched it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use crate::error::Result;
use crate::formats::EXAM_FOLDERS;
use crate::git::{self, Activity, Git};
use crate::past::Past;
use crate::protected;
use crate::root::{self, Root};
use crate::store::state::State;
use crate::subject::marker;
use crate::text::{self, MIB};
use crate::track::state::{Index, Seen, Sighting};

/// A path, and how it is now.
type Change<'a> = (&'a String, &'a Seen);

/// More changes than this are quicker to settle all at once.
const FEW: usize = 4;

pub struct Arrivals<'a> {
    pub root: &'a Root,
    pub git: Option<&'a Git>,
    /// As the last look left it.
    pub index: &'a Index,
}

impl Arrivals<'_> {
    pub fn among(&self, changes: &[Change]) -> Result<BTreeSet<String>> {
        let (mut arrived, mut in_doubt) = (BTreeSet::new(), Vec::new());
        for &(path, new) in changes {
            if let Some(nested) = self.nested_repository(path)? {
                let came = self.came_to_nested(&nested, new)?;
                arrived.extend(came.then(|| path.clone()));
            } else if changes.len() > FEW || !self.plainly_differs_from_head(path, new) {
                in_doubt.push((path, new));
            }
        }
        if let Some(git) = self.git.filter(|_| !in_doubt.is_empty())
            && let Some(head) = git.head()?
        {
            arrived.extend(self.compare_with_head(git, &head, &in_doubt)?);
        }
        Ok(arrived)
    }

    /// Settles the usual edit with one question to git: a line of the subject's text is not HEAD's.
    fn plainly_differs_from_head(&self, path: &str, new: &Seen) -> bool {
        let Some(git) = self.git else { return true };
        // An exam may be written differently and still ask the same.
        let is_text = |file: &&str| {
            root::within(file, path)
                && !file.to_lowercase().ends_with(".toml")
                && !file.split('/').any(|folder| EXAM_FOLDERS.contains(&folder))
                && root::real(&self.root.path(file)) == self.root.path(file)
        };
        let written = |file: &&str| {
            let found = self.root.path(file).metadata().ok().filter(|found| found.is_file());
            found.map(|found| crate::process::platform::changed_at(&found))
        };
        let Some(newest) = new.watch.paths().filter(is_text).max_by_key(written) else {
            return false;
        };
        let lines = |text: String| -> Vec<String> {
            text.lines().filter(|line| !marker::may_be_in(line)).map(str::to_owned).collect()
        };
        let now = text::read(&self.root.path(newest), MIB)
            .ok()
            .filter(|_| !new.now.fingerprint.is_empty());
        now.is_some_and(|now| {
            let committed = git.file_at_head(newest).and_then(|bytes| text::decode(&bytes));
            committed.is_some_and(|committed| lines(committed) != lines(now))
        })
    }

    fn compare_with_head(&self, git: &Git, head: &str, changes: &[Change]) -> Result<Vec<String>> {
        let (root, index) = (self.root, self.index);
        let Activity { committed, moved } =
            git.activity(Some(index.reflog_length), index.looked_at)?;
        let inputs_of = |(path, new): Change| {
            [&new.inputs[..], index.seen.get(path).map_or(&[], |old| &old.inputs)].concat()
        };
        let settings = [protected::settings_path(root)];
        let all: Vec<_> =
            changes.iter().copied().flat_map(inputs_of).chain(settings.clone()).collect();
        let (dirty, tracked) = (git.dirty(head, &all)?, git.tracked(&all)?);
        let settings_edited = dirty.touch(&settings) || committed.touch(&settings);

        let (mut arrived, mut subjects) = (Vec::new(), Vec::new());
        for &(path, new) in changes {
            let inputs = inputs_of((path, new));
            let came = if *path == protected::records_path(root) {
                // New records are always lying about. What matters is that none of HEAD's is gone.
                let is_lost = |file: &String| root::within(file, path) && !root.path(file).exists();
                moved && !dirty.0.iter().any(is_lost)
            } else if committed.touch(&inputs) {
                false
            } else if new.now.fingerprint.is_empty() || new.now.broken.is_some() {
                // Git can say nothing of files that it ignores.
                let is_hidden = !tracked.touch(&new.inputs)
                    && new.inputs.iter().any(|input| root.path(input).is_file());
                // Deleting a subject orphans an exam that git finds clean.
                let is_orphan = new.now.fingerprint.is_empty()
                    && new.now.broken.is_some()
                    && *path != settings[0];
                (moved || (tracked.touch(&inputs) && !is_orphan))
                    && !dirty.touch(&inputs)
                    && !is_hidden
                    && !(settings_edited && *path != settings[0])
            } else {
                subjects.push((path, new));
                false
            };
            arrived.extend(came.then(|| path.clone()));
        }
        if let Some(past) = open_for(git, head, &subjects)? {
            for (path, new) in subjects {
                let at_head = past.reading(path)?.and_then(Result::ok);
                if at_head.is_some_and(|head| {
                    head.requirements.version.fingerprint == new.now.fingerprint
                }) {
                    arrived.push(path.clone());
                }
            }
        }
        Ok(arrived)
    }

    /// The submodule, or the clone of a skill, that a path lies in.
    fn nested_repository(&self, path: &str) -> Result<Option<Git>> {
        let path = self.root.path(path);
        let is_below =
            |top: &&std::path::Path| *top != self.root.base && top.starts_with(&self.root.base);
        git::top_level(&path).filter(is_below).map_or(Ok(None), Git::open)
    }

    fn came_to_nested(&self, git: &Git, new: &Seen) -> Result<bool> {
        let Some(head) = git.head()? else { return Ok(false) };
        let nested = Root::project(git.dir());
        let inputs: Vec<_> =
            new.inputs.iter().map(|input| nested.key(&self.root.path(input))).collect();
        let Activity { committed, moved } = git.activity(None, self.index.looked_at)?;
        let dirty = git.dirty(&head, &inputs)?;
        Ok(moved && !committed.touch(&inputs) && !dirty.touch(&inputs))
    }
}

/// Subjects as HEAD has them: the best guess at how they were before a first look. One that was
/// committed after `since` is left out, since HEAD may then hold the very edit.
pub fn at_head(
    root: &Root,
    state: &State,
    subjects: &[Change],
    since: Option<Timestamp>,
) -> Result<BTreeMap<String, Sighting>> {
    let mut sightings = BTreeMap::new();
    if !subjects.is_empty()
        && let Some(git) = Git::of(root)?
        && let Some(head) = git.head()?
        && let Some(past) = open_for(&git, &head, subjects)?
    {
        let activity =
            since.map(|since| git.activity(None, since)).transpose()?.unwrap_or_default();
        for (path, _) in subjects.iter().filter(|(_, seen)| !activity.committed.touch(&seen.inputs))
        {
            let Some(Ok(reading)) = past.reading(path)? else { continue };
            let terms = state.keep_terms(&reading.terms)?;
            let fingerprint = reading.requirements.version.fingerprint;
            sightings.insert((*path).clone(), Sighting { fingerprint, terms, broken: None });
        }
    }
    Ok(sightings)
}

/// A commit, with these subjects' files fetched in one go. `None` if there are none.
fn open_for(git: &Git, commit: &str, subjects: &[Change]) -> Result<Option<Past>> {
    if subjects.is_empty() {
        return Ok(None);
    }
    let paths: Vec<_> = subjects.iter().map(|(path, _)| (*path).clone()).collect();
    let past = Past::open(git, Some(commit), Some(&paths))?;
    past.fetch(subjects.iter().flat_map(|(_, seen)| seen.inputs.clone()).collect())?;
    Ok(Some(past))
}
