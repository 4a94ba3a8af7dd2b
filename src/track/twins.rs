//! A root's twins: the same folder in the repository's other worktrees.

use std::path::{Path, PathBuf};

use crate::git::{self, Git, Worktree};
use crate::root::{self, Root};

pub fn twin_in(worktree: &Worktree, root: &Root) -> Option<Root> {
    let inner = root.base.strip_prefix(git::top_level(&root.base)?).ok()?;
    Some(Root::project(&root::tidy(&worktree.top()?.join(inner))))
}

/// The twins in the worktrees that any of `paths` lie in. Those are read only if there is a twin.
pub fn twins_at(root: &Root, git: &Git, paths: impl Iterator<Item = PathBuf>) -> Vec<Root> {
    let others = git.other_worktrees();
    let Some(own) = git::top_level(&root.base).filter(|_| !others.is_empty()) else {
        return Vec::new();
    };
    let tops: Vec<_> =
        others.iter().filter_map(|it| Some((it.top()?, twin_in(it, root)?))).collect();
    let mut twins = Vec::new();
    for path in paths {
        // One worktree may lie inside another.
        let is_top = |dir: &&Path| *dir == own || tops.iter().any(|(top, _)| top == dir);
        let nearest = path.ancestors().find(is_top);
        let twin = tops.iter().find(|(top, _)| Some(top.as_path()) == nearest);
        twins.extend(twin.map(|(_, twin)| twin.clone()).filter(|twin| !twins.contains(twin)));
    }
    twins.retain(|twin| twin.settings().exists());
    twins
}
