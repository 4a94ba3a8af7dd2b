//! Keeps saved runs, and the copies of what they examined, within a size.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use super::{copies, ledger, runs};
use crate::process::platform;
use crate::root::Root;
use crate::text::MIB;

const LIMIT: u64 = 512 * MIB;

/// A run's folder, or a copy.
struct Entry {
    path: PathBuf,
    size: u64,
    written: SystemTime,
}

/// Removes the oldest until the rest fits. What a run in progress uses stays.
pub fn old_runs(root: &Root) {
    let folders = [runs::dir(root), runs::proofs_dir(root), copies::dir(root)];
    let paths = folders.iter().flat_map(|dir| ledger::names_in(dir).map(|name| dir.join(name)));
    let mut entries: Vec<_> = paths.filter_map(|path| Entry::measure(&path)).collect();
    entries.sort_by_key(|entry| Reverse(entry.written));
    // Asked after measuring, since a run announces itself before it writes anything.
    let in_use = in_use(root);
    let mut total = 0;
    for Entry { path, size, .. } in entries {
        total += size;
        if total > LIMIT && !in_use.contains(&path) && std::fs::remove_file(&path).is_err() {
            platform::remove_folder(&path);
        }
    }
}

fn in_use(root: &Root) -> HashSet<PathBuf> {
    let used_by = |run: String| {
        let contents = copies::examined(root, &run).contents.into_values();
        let own = [runs::dir(root), runs::proofs_dir(root)].map(|dir| dir.join(&run));
        contents.map(|content| copies::file(root, &content)).chain(own)
    };
    runs::in_progress(root).into_keys().flat_map(used_by).collect()
}

impl Entry {
    /// `None` while it is empty.
    fn measure(path: &Path) -> Option<Self> {
        let entries = WalkDir::new(path).follow_root_links(false).into_iter().flatten();
        let files = entries.filter_map(|entry| entry.metadata().ok()).filter(|it| it.is_file());
        let (size, written) = files.fold((0, None), |(size, written), file| {
            (size + file.len(), written.max(file.modified().ok()))
        });
        Some(Self { path: path.to_owned(), size, written: written.filter(|_| size > 0)? })
    }
}
