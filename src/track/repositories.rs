//! Catches up with each repository that holds a root's subjects.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jiff::Timestamp;

use super::activity::{Activity, Position};
use super::commits::Horizon;
use super::comparison::Comparison;
use super::copying::Copying;
use super::repository::{OUTERMOST, Repository};
use super::shared::Shared;
use super::sweep::Sweep;
use super::twins;
use crate::error::Result;
use crate::git::{Git, Paths, Worktree};
use crate::process::platform::Folder;
use crate::root::Root;
use crate::store::state::State;

/// Git is asked only where its files or the subjects' have changed. Commits from before `since`
/// are nobody's business.
pub fn visit(
    root: &Root,
    sweep: &mut Sweep,
    changed: &BTreeMap<String, Comparison>,
    since: Option<Timestamp>,
    command: &str,
    shared: &mut Shared,
) -> Result<Vec<Repository>> {
    let base = Folder::open(&root.base)?;
    let mut repositories = Vec::new();
    for dir in folders(root, sweep) {
        let last = sweep.index.positions.get(&dir);
        let git = match last {
            _ if dir == OUTERMOST => sweep.index.git(root),
            Some(last) => Some(last.git(root, &root.path(&dir))),
            None => Git::open(&root.path(&dir))?,
        };
        let Some(git) = git else { continue };
        if let Some(last) = last.filter(|last| last.is_current(&base, !changed.is_empty())) {
            repositories.push(Repository::new(dir, git, last.at_rest()));
            continue;
        }
        let horizon = Horizon {
            known: shared.commits.get(&dir).map(|ids| ids.iter().map(String::as_str).collect()),
            stashes: shared.stashes_since(&dir, last.map(Position::read_at).or(since)),
            since,
            is_attended: &|worktree| is_attended(root, worktree),
        };
        let (activity, position, dealt_with) =
            Activity::read(root, &git, last, &horizon, Copying::by(command))?;
        // The sweep that follows one of the settings alone must find the same commits.
        if !sweep.settings_only {
            shared.note_commits(&dir, &dealt_with);
            shared.note_stashes(&dir, position.stashes(), position.read_at());
            sweep.index.positions.insert(dir.clone(), position);
            sweep.is_news = true;
        }
        repositories.push(Repository::new(dir, git, activity));
    }
    sweep.index.positions.retain(|dir, _| repositories.iter().any(|it| it.dir == *dir));
    Ok(repositories)
}

/// The files that the new commits touch, from the root.
pub fn committed_files(repositories: &[Repository]) -> Paths {
    let files = repositories.iter().flat_map(|repository| {
        let files = repository.activity.commits.iter().flat_map(|new| &new.files);
        files.map(|file| repository.outer(&file.path))
    });
    Paths(files.collect())
}

/// The root's own, and the submodules and clones below it that hold something of a subject's.
fn folders(root: &Root, sweep: &Sweep) -> BTreeSet<String> {
    let read = sweep.old.keys().map(|path| &sweep.index.seen[path]);
    let paths =
        read.flat_map(|seen| seen.watch.paths().chain(seen.inputs.iter().map(String::as_str)));
    let above = paths
        .filter(|path| !path.starts_with('/'))
        .flat_map(|it| Path::new(it).ancestors().skip(1));
    let known = sweep.index.positions.keys().map(Path::new);
    let folders: BTreeSet<_> = above.chain(known).filter(|it| it.file_name().is_some()).collect();
    let nested = folders.into_iter().filter(|folder| root.base.join(folder).join(".git").exists());
    nested
        .map(|folder| folder.to_string_lossy().into_owned())
        .chain([OUTERMOST.to_owned()])
        .collect()
}

/// Whether a session has a turn open in this root's twin in another worktree.
fn is_attended(root: &Root, worktree: &Worktree) -> bool {
    twins::twin_in(worktree, root).is_some_and(|twin| State::peek(&twin).has_open_turn())
}
