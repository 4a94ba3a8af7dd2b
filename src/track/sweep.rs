//! Finds out which subjects are not as the last look left them, however they were changed.
//!
//! Where nothing has, a look costs one `stat` for each watched path and starts no process. Where a
//! subject has, only that one is read. The project is searched again only when a folder that the
//! last search went through has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jiff::Timestamp;

use super::index::{Index, Seen};
use super::read::{Found, SubjectReader};
use super::rework;
use super::watch::{self, Watch};
use crate::config::Config;
use crate::digest;
use crate::error::Result;
use crate::git::Git;
use crate::process::platform::{self, Folder};
use crate::protected;
use crate::root::Root;
use crate::store::state::State;
use crate::subject::Inventory;

pub struct Sweep {
    pub index: Index,
    /// How each path that was read again had been. `None` for one that is new.
    pub old: BTreeMap<String, Option<Seen>>,
    /// Those of them that differ only because other settings apply to them.
    pub by_settings: BTreeSet<String>,
    /// When the look before this one was. `None` if there was none.
    pub last_look: Option<Timestamp>,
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
    let started = platform::file_clock();
    let base = Folder::open(&root.base)?;
    let stored = state.index();
    let is_first = stored.is_none();
    let mut index = stored.unwrap_or_else(|| Index::new(started));
    let same_rules = index.rules.is_unchanged(&base);
    let same_search = same_rules && index.search.is_unchanged(&base);
    let stale =
        index.seen.iter().filter(|(_, seen)| !(same_rules && seen.watch.is_unchanged(&base)));
    let stale: BTreeSet<_> = stale.map(|(path, _)| path.clone()).collect();
    let git = if same_rules { index.git(root) } else { Git::of(root)? };
    let last_look = (!is_first).then_some(index.looked_at);
    if same_search && stale.is_empty() {
        let (old, by_settings) = Default::default();
        let index = Index { looked_at: started, ..index };
        return Ok(Sweep {
            index,
            old,
            by_settings,
            last_look,
            is_news: false,
            settings_only: false,
        });
    }

    let (written, config) = (written_settings(root, &index), settings(root, state, &index));
    let git = git.as_ref();
    let reader = SubjectReader {
        root,
        state,
        base: &base,
        config: &config,
        git,
        started,
        known: &index.seen,
    };
    let settings_only = !is_first && written.source.as_ref() != Some(&index.settings);
    let mut found = Found::from([reader.at_settings(&written)?]);
    let (mut watches, mut beyond_the_roots) = (None, None);
    if !settings_only {
        found.extend(reader.at_hooks_and_records(&stale)?);
        match same_search.then(|| reader.find_again(&stale)).flatten() {
            Some(subjects) => found.extend(reader.at_subjects(subjects.iter().collect())?),
            None => {
                let inventory = Inventory::for_the_gate(root, &config)?;
                found.extend(reader.at_inventory(&inventory, &stale)?);
                watches = Some((reader.watch_search(&inventory), reader.watch_rules(&inventory)));
                let problems = inventory.blind_spots.iter();
                index.blind_spots =
                    problems.map(|it| (it.path.clone(), it.error.one_line())).collect();
                // It takes a listing of the whole repository, so only where one may have moved there.
                if !same_rules || stale.iter().any(|path| reader.has_vanished(&inventory, path)) {
                    beyond_the_roots = Some(reader.beyond_the_roots(&inventory)?);
                }
            }
        }
    }

    let standard = digest::of_json(&config.terms());
    let follows_settings = |(path, new): &(&String, &Seen)| {
        standard != index.standard && is_unwritten(&base, &index, path, new)
    };
    let by_settings = found.iter().filter(follows_settings).map(|(path, _)| path.clone()).collect();
    let mut old = BTreeMap::new();
    for (path, mut new) in found {
        let last = index.seen.remove(&path);
        if let Some(last) = last.as_ref().filter(|last| last.is_like(&new)) {
            new.changed_at = last.changed_at;
        }
        index.seen.insert(path.clone(), new);
        old.insert(path, last);
    }
    index.settings = written.source.unwrap_or_default();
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
        (index.standard, index.looked_at) = (standard, started);
    }
    Ok(Sweep { index, old, by_settings, last_look, is_news: true, settings_only })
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
pub(super) fn note_record_under(state: &State, root: &Root, file: &Path) -> Result<()> {
    let added = protected::terms_for_records(root, [root.relative(file)].into_iter());
    if added.is_empty() {
        return Ok(());
    }
    let Some(mut index) = state.index() else { return Ok(()) };
    let Some(seen) = index.seen.get_mut(&protected::records_path(root)) else { return Ok(()) };
    let mut terms = state.terms(seen).unwrap_or_default();
    terms.extend(added);
    seen.terms = state.keep_terms(&terms)?;
    seen.watch.distrust();
    state.save_index(&index)
}
