//! A look at the whole project: what has changed since the last one, however it was changed.
//!
//! Where nothing has, a look costs one `stat` for each watched path and starts no process. Where a
//! subject has, only that one is read. The project is searched again only when a folder that the
//! last search went through has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jiff::Timestamp;

use super::arrival::Arrivals;
use super::look::{Found, Look};
use super::rework;
use super::watch::{self, Watch};
use crate::config::Config;
use crate::digest;
use crate::error::Result;
use crate::git::Git;
use crate::process::platform::Folder;
use crate::protected;
use crate::root::Root;
use crate::store::state::State;
use crate::subject::Inventory;
use crate::track::state::{Author, Index, Seen};

pub struct Sweep {
    pub index: Index,
    /// The paths that are not as the last look found them.
    pub changed: Vec<String>,
    /// The index differs from the stored one.
    pub is_news: bool,
    /// Only the settings were looked at, since they had changed. Who changed them decides which
    /// ones hold, so that must be settled before the next sweep looks at the rest.
    pub settings_only: bool,
}

/// The settings in force: without any loosening that a session made and nobody has accepted.
pub fn settings(root: &Root, state: &State, index: &Index) -> Config {
    let mut config = written_settings(root, index);
    rework::hold_settings(root, state, &mut config);
    config
}

/// Settings that are broken or gone leave the last good ones in their place.
fn written_settings(root: &Root, index: &Index) -> Config {
    let current = Config::load(root).ok().filter(|config| config.source.is_some());
    current.or_else(|| Config::parse(index.settings.clone()).ok()).unwrap_or_default()
}

pub fn sweep(root: &Root, state: &State) -> Result<Sweep> {
    let started = Timestamp::now();
    let base = Folder::open(&root.base)?;
    let stored = state.index();
    let is_first = stored.is_none();
    let mut index = stored.unwrap_or_else(|| Index::new(started));
    let same_rules = index.rules.is_unchanged(&base);
    let same_search = same_rules && index.search.is_unchanged(&base);
    let stale =
        index.seen.iter().filter(|(_, seen)| !(same_rules && seen.watch.is_unchanged(&base)));
    let stale: BTreeSet<_> = stale.map(|(path, _)| path.clone()).collect();
    let git = match &index.git_dir {
        Some(git_dir) if same_rules => Some(Git::known(&root.base, git_dir)),
        None if same_rules => None,
        _ => Git::of(root)?,
    };
    let reflog_length = git.as_ref().map_or(0, Git::reflog_length);
    if same_search && stale.is_empty() {
        let is_news = reflog_length != index.reflog_length;
        let index = Index { reflog_length, looked_at: started, ..index };
        return Ok(Sweep { index, changed: Vec::new(), is_news, settings_only: false });
    }

    let (written, config) = (written_settings(root, &index), settings(root, state, &index));
    let git = git.as_ref();
    let look = Look { root, state, base: &base, config: &config, git, started, known: &index.seen };
    let settings_only = !is_first && written.source.as_ref() != Some(&index.settings);
    let mut found = Found::from([look.at_settings(&written)?]);
    let (mut watches, mut beyond_the_roots) = (None, None);
    if !settings_only {
        found.extend(look.at_hooks_and_records(&stale)?);
        match same_search.then(|| look.find_again(&stale)).flatten() {
            Some(subjects) => found.extend(look.at_subjects(subjects.iter().collect())?),
            None => {
                let inventory = Inventory::for_the_gate(root, &config)?;
                found.extend(look.at_inventory(&inventory, &stale)?);
                watches = Some((look.watch_search(&inventory), look.watch_rules(&inventory)));
                let problems = inventory.blind_spots.iter();
                index.blind_spots =
                    problems.map(|it| (it.path.clone(), it.error.one_line())).collect();
                // It takes a listing of the whole repository, so only where one may have moved there.
                if !same_rules || stale.iter().any(|path| look.has_vanished(&inventory, path)) {
                    beyond_the_roots = Some(look.beyond_the_roots(&inventory)?);
                }
            }
        }
    }

    let standard = digest::of_json(&config.terms());
    let is_change = |(path, new): &(&String, &Seen)| {
        !is_first && index.seen.get(*path).is_none_or(|old| old.now != new.now)
    };
    let changes: Vec<_> = found.iter().filter(is_change).collect();
    let by_git = Arrivals { root, git, index: &index }.among(&changes)?;
    let sequence = index.sequence + u64::from(!changes.is_empty());
    let author = |(path, new): (&String, &Seen)| {
        let author = if by_git.contains(path) {
            Author::Git
        } else if standard != index.standard && is_unwritten(&base, &index, path, new) {
            Author::Settings
        } else {
            Author::Unclaimed(sequence)
        };
        (path.clone(), author)
    };
    let authors: BTreeMap<_, _> = changes.into_iter().map(author).collect();

    for (path, new) in found {
        let seen = match (index.seen.remove(&path), authors.get(&path).cloned()) {
            (old, Some(author)) => {
                Seen { before: Some(old.map(|old| old.now).unwrap_or_default()), author, ..new }
            }
            (Some(old), None) => Seen { watch: new.watch, inputs: new.inputs, ..old },
            (None, None) => new,
        };
        index.seen.insert(path, seen);
    }
    (index.sequence, index.settings) = (sequence, written.source.unwrap_or_default());
    if let Some(watches) = watches {
        (index.search, index.rules) = watches;
    }
    if let Some(skills) = beyond_the_roots {
        index.beyond_the_roots = skills;
    }
    if settings_only {
        index.rules = Watch::default();
    } else {
        index.git_dir = git.map(|git| root.relative(git.git_dir()).into());
        (index.standard, index.reflog_length, index.looked_at) = (standard, reflog_length, started);
    }
    Ok(Sweep { index, changed: authors.into_keys().collect(), is_news: true, settings_only })
}

/// Whether none of its files has been written since the last look.
fn is_unwritten(base: &Folder, index: &Index, path: &str, new: &Seen) -> bool {
    match index.seen.get(path).filter(|old| !old.watch.is_empty()) {
        Some(old) => old.watch.has_same_status(base),
        None => new.changed_at < watch::nanoseconds(index.looked_at),
    }
}

/// Tells the index of a record at once, so that deleting it before the next look still shows.
pub fn note_record(root: &Root, file: &Path) -> Result<()> {
    if root.state().exists() { note_record_under(&State::lock(root)?, root, file) } else { Ok(()) }
}

/// [`note_record`], for a caller that holds the lock.
pub fn note_record_under(state: &State, root: &Root, file: &Path) -> Result<()> {
    let added = protected::terms_for_records(root, [root.relative(file)].into_iter());
    if added.is_empty() {
        return Ok(());
    }
    let Some(mut index) = state.index() else { return Ok(()) };
    let Some(seen) = index.seen.get_mut(&protected::records_path(root)) else { return Ok(()) };
    let mut terms = state.terms(&seen.now.terms).unwrap_or_default();
    terms.extend(added);
    seen.now.terms = state.keep_terms(&terms)?;
    seen.watch.distrust();
    state.save_index(&index)
}
