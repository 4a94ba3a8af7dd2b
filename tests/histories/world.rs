//! The worktrees of a history, and what is seen in one after a step.

use std::fs;
use std::path::{Path, PathBuf};

use crate::git::{self, Graph, Hash};
use crate::project::Run;
use crate::sandbox::{Sandbox, Storage};
use crate::steps::{Action, Deed, Effect};
use crate::tree::{self, Tree};

/// The index of the worktree that is always there.
pub const MAIN: usize = 0;

pub struct World {
    pub sandbox: Sandbox,
    pub graph: Graph,
    /// A removed one keeps its place.
    pub worktrees: Vec<Worktree>,
    /// The newest stash.
    pub stash: Option<Hash>,
    /// The branch that was last left.
    pub last_branch: Option<String>,
    /// Counts steps, and makes each line, file, branch and commit unique.
    pub clock: usize,
}

pub struct Worktree {
    pub dir: PathBuf,
    pub state: State,
}

#[derive(Clone, Default, PartialEq)]
pub struct State {
    pub tree: Tree,
    /// `None` outside git.
    pub head: Option<Hash>,
    pub conflict: Option<Conflict>,
}

/// The ways in which git joins two lines of work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Join {
    Merge,
    Squash,
    Rebase,
    CherryPick,
    Stash,
}

#[derive(Clone, PartialEq)]
pub struct Conflict {
    pub join: Join,
    pub paths: Vec<String>,
}

/// What one step did in one worktree.
pub struct Observation {
    pub succeeded: bool,
    pub before: State,
    pub after: State,
    /// Parents first.
    pub new_commits: Vec<Hash>,
    pub stash_before: Option<Hash>,
    /// What a join has left uncommitted, without the drafts around it.
    pub joined: Option<Tree>,
    /// The commit at which a rebase has halted.
    pub halted_at: Option<Hash>,
}

impl World {
    pub fn new(sandbox: Sandbox) -> (Self, Observation) {
        let worktrees =
            vec![Worktree { dir: sandbox.top().join("project"), state: State::default() }];
        let graph = Graph::default();
        let mut world =
            Self { sandbox, graph, worktrees, stash: None, last_branch: None, clock: 0 };
        let first = world.observe(MAIN, &Effect::Other, None).expect("the template is sound");
        (world, first)
    }

    pub fn existing(&self) -> Vec<usize> {
        (0..self.worktrees.len()).filter(|at| self.worktrees[*at].dir.exists()).collect()
    }

    /// Returns the shell's result, or `None` for a deed that needs no shell.
    pub fn perform(&self, action: &Action, dir: &Path, session: Option<&str>) -> Option<Run> {
        for deed in &action.deeds {
            match deed {
                Deed::Write(path, content) => fs::write(dir.join(path), content).unwrap(),
                Deed::Delete(path) => fs::remove_file(dir.join(path)).unwrap(),
                Deed::Shell(line) => return Some(self.shell(line, dir, session)),
            }
        }
        None
    }

    pub fn shell(&self, line: &str, dir: &Path, session: Option<&str>) -> Run {
        let mut command = self.sandbox.command("sh", dir);
        if let Some(session) = session {
            command.env("CLAUDECODE", "1").env("CLAUDE_CODE_SESSION_ID", session);
        }
        if line.starts_with("git") {
            // A copy of a commit must get another hash, even when it is made in the same second.
            command.env("TZ", format!("UTC-{}:{:02}", self.clock / 60, self.clock % 60));
        }
        Run::of(command.args(["-c", line]))
    }

    /// `None` as for [`tree::of`].
    pub fn observe(
        &mut self,
        at: usize,
        effect: &Effect,
        run: Option<&Run>,
    ) -> Option<Observation> {
        let Worktree { dir, state } = &self.worktrees[at];
        let files = tree::read(dir);
        let mut seen = Observation {
            succeeded: run.is_none_or(|run| run.code == Some(0)),
            before: state.clone(),
            after: State { tree: tree::of(files.clone())?, ..state.clone() },
            new_commits: Vec::new(),
            stash_before: self.stash.clone(),
            joined: None,
            halted_at: None,
        };
        let is_in_skill =
            |path: &String| seen.after.tree.iter().any(|it| path.starts_with(&(it.path() + "/")));
        if *effect == Effect::Unstash && !files.keys().all(is_in_skill) {
            // The oracle cannot follow a stash's notes to a former name.
            return None;
        }
        let sandbox = &self.sandbox;
        if sandbox.storage != Storage::NoGit && effect.may_move_refs() {
            let (head, new_commits) = self.graph.refresh(sandbox, dir)?;
            (seen.after.head, seen.new_commits) = (Some(head), new_commits);
        }
        let join = match effect {
            Effect::Join(join, _) => Some(*join),
            Effect::Stash | Effect::Unstash => Some(Join::Stash),
            Effect::Resolve | Effect::Abort => state.conflict.as_ref().map(|it| it.join),
            _ => None,
        };
        if let Some(mut join) = join {
            self.stash = git::resolve(sandbox, dir, "refs/stash");
            // This is what git says of an autostash, once the pull itself is done.
            if run.is_some_and(|run| run.all().contains("resulted in conflicts")) {
                join = Join::Stash;
            }
            let paths = git::unmerged(sandbox, dir);
            let is_squashed = *effect != Effect::Resolve
                && *effect != Effect::Abort
                && join == Join::Squash
                && seen.succeeded;
            if join != Join::Stash && (!paths.is_empty() || is_squashed) {
                let mut joined = git::files(sandbox, dir, "--cached");
                joined.extend(files.into_iter().filter(|(path, _)| paths.contains(path)));
                seen.joined = Some(tree::of(joined)?);
            }
            let is_rebasing = join == Join::Rebase && self.is_rebasing(at);
            if is_rebasing {
                seen.halted_at = git::resolve(sandbox, dir, "REBASE_HEAD");
            }
            seen.after.conflict =
                (is_rebasing || !paths.is_empty()).then_some(Conflict { join, paths });
        }
        self.worktrees[at].state = seen.after.clone();
        Some(seen)
    }

    fn is_rebasing(&self, at: usize) -> bool {
        let mut git_dir = self.worktrees[MAIN].dir.join(".git");
        if at != MAIN {
            git_dir.extend(["worktrees", self.name(at)]);
        }
        git_dir.join("rebase-merge").exists()
    }

    /// A linked worktree has the name of the branch that it was made with.
    pub fn name(&self, at: usize) -> &str {
        self.worktrees[at].dir.file_name().unwrap().to_str().unwrap()
    }
}
