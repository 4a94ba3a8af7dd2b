//! A root's twins: the same folder in the repository's other worktrees.

use std::path::{Path, PathBuf};

use crate::git::{self, Git, Worktree};
use crate::root::{self, Root};

pub fn twin_in(worktree: &Worktree, root: &Root) -> Option<Root> {
    let inner = root.base.strip_prefix(git::top_level(&root.base)?).ok()?;
    Some(Root::project(&root::tidy(&worktree.top()?.join(inner))))
}

/// The twins in the worktrees that any of `paths` lie in. Those are read only if there is a twin.
pub fn twins_at(root: &Root, paths: impl Iterator<Item = PathBuf>) -> Vec<Root> {
    let Some(own) = git::top_level(&root.base).filter(|_| !root.is_personal()) else {
        return Vec::new();
    };
    let with_top = |it: &Worktree| Some((it.top()?, twin_in(it, root)?));
    let tops: Vec<_> = Git::at_top(own).other_worktrees().iter().filter_map(with_top).collect();
    let mut twins = Vec::new();
    if tops.is_empty() {
        return twins;
    }
    for path in paths {
        // One worktree may lie inside another.
        let is_top = |dir: &&Path| *dir == own || tops.iter().any(|(top, _)| top == dir);
        let nearest = path.ancestors().find(is_top);
        let twin = tops.iter().find(|(top, _)| Some(top.as_path()) == nearest);
        twins.extend(twin.map(|(_, twin)| twin.clone()).filter(|twin| !twins.contains(twin)));
    }
    twins.retain(super::trail::is_gated);
    twins
}
