//! Turns a kind of step into the writes and shell lines that fit a worktree as it now is.

use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;

use crate::git::Hash;
use crate::sandbox::NOTES;
use crate::script::{Kind, Step, weighted};
use crate::tree::{self, FOLDER, SKILLS, Version};
use crate::world::{Conflict, Join, MAIN, State, World};

pub struct Action {
    pub kind: Kind,
    /// The action as a shell line.
    pub shown: String,
    /// A shell line comes last.
    pub deeds: Vec<Deed>,
    pub effect: Effect,
}

pub enum Deed {
    Write(String, String),
    Delete(String),
    Shell(String),
}

/// What the oracle and the actors are told of a step, beyond what they can see.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Effect {
    Edit,
    Restore,
    Revert,
    Commit,
    /// Moves HEAD back, and leaves the files.
    Uncommit,
    ResetHard,
    Stash,
    Unstash,
    /// With a revision, as `branch` or `branch~1`.
    Join(Join, (String, usize)),
    Resolve,
    Abort,
    /// A run or a waiver of this skill.
    Cover(usize),
    Later,
    AddWorktree(PathBuf),
    Enter(usize),
    Other,
}

impl Effect {
    pub fn may_move_refs(&self) -> bool {
        !matches!(self, Self::Edit | Self::Restore | Self::Cover(_) | Self::Later | Self::Enter(_))
    }
}

/// `None` where the step has nothing to work on.
pub fn plan(step: Step, author: &str, world: &World, dir: &Path, state: &State) -> Option<Action> {
    let mut rng = Rng::with_seed(step.seed);
    // Most steps go to one skill, so that they meet.
    let version = &state.tree[weighted(&mut rng, &[(6, 0), (3, 1), (1, 2)])];
    let kind = match step.kind {
        Kind::Run | Kind::Waive | Kind::Later | Kind::Resolve => step.kind,
        _ if state.conflict.is_some() => {
            weighted(&mut rng, &[(3, Kind::Resolve), (1, Kind::Abort)])
        }
        kind => kind,
    };
    Planner { kind, rng, author, world, dir, state, version }.plan()
}

struct Planner<'a> {
    kind: Kind,
    rng: Rng,
    author: &'a str,
    world: &'a World,
    dir: &'a Path,
    state: &'a State,
    version: &'a Version,
}

impl<'a> Planner<'a> {
    fn plan(mut self) -> Option<Action> {
        let (clock, path, skill) = (self.world.clock, self.version.path(), self.version.skill);
        let (line, effect) = match self.kind {
            Kind::AddLine => return self.add_line(),
            Kind::RemoveLine => return self.remove_line(),
            Kind::Undo => return self.undo(),
            Kind::AddFile => return self.add_file(),
            Kind::DeleteFile => return self.delete_file(),
            Kind::EditNotes => return self.edit_notes(),
            Kind::Resolve => return self.resolve(self.state.conflict.as_ref()?),
            Kind::Abort => (abort(self.state.conflict.as_ref()?.join).into(), Effect::Abort),
            Kind::Rename => {
                let program = if self.state.head.is_some() { "git mv" } else { "mv" };
                (format!("{program} {path} {FOLDER}/{}-{clock}", SKILLS[skill]), Effect::Edit)
            }
            Kind::Run => (format!("skillexam run {path}"), Effect::Cover(skill)),
            Kind::Waive => (format!("skillexam waive {path} --reason why"), Effect::Cover(skill)),
            Kind::Later => ("skillexam later --reason asking".into(), Effect::Later),
            Kind::Restore => ("git checkout .".into(), Effect::Restore),
            Kind::PutBack => (self.put_back()?, Effect::Edit),
            Kind::Commit => {
                let command =
                    if self.one_in(4) { "git commit -a" } else { "git add -A && git commit" };
                (format!("{command} -m c{clock}"), Effect::Commit)
            }
            Kind::Amend => {
                self.plain_commit(self.head(), 0)?;
                (format!("git add -A && git commit --amend -m c{clock}"), Effect::Commit)
            }
            Kind::Revert => {
                let back = self.rng.usize(..2);
                self.plain_commit(self.head(), back)?;
                (format!("git revert --no-edit HEAD~{back} || git revert --abort"), Effect::Revert)
            }
            Kind::Stash => (self.any(&["git stash", "git stash -u"]), Effect::Stash),
            Kind::Pop | Kind::Apply if self.world.stash.is_none() => return None,
            Kind::Pop => ("git stash pop".into(), Effect::Unstash),
            Kind::Apply => ("git stash apply".into(), Effect::Unstash),
            Kind::Branch => (format!("git checkout -b b{clock}"), Effect::Other),
            Kind::Checkout => (format!("git checkout {}", self.checkout_target()?), Effect::Other),
            Kind::Merge => {
                let command = self.any(&["git merge", "git merge", "git merge --no-ff"]);
                join(Join::Merge, &command, self.other_branch()?)
            }
            Kind::MergeBack => join(Join::Merge, "git merge", self.world.last_branch.clone()?),
            Kind::Squash => {
                // What was staged before could not be told from the squash.
                let command = "git diff --cached --quiet && git merge --squash";
                join(Join::Squash, command, self.other_branch()?)
            }
            Kind::Rebase => join(Join::Rebase, "git rebase", self.other_branch()?),
            Kind::CherryPick => self.cherry_pick()?,
            Kind::Pull => self.pull(Join::Merge, "--no-rebase"),
            Kind::PullRebase => self.pull(Join::Rebase, "--rebase"),
            Kind::Push => {
                let target = self.any(&["origin HEAD:main", "--force origin HEAD:topic"]);
                (format!("git push {target}"), Effect::Other)
            }
            Kind::ResetSoft => ("git reset --soft HEAD~1".into(), Effect::Uncommit),
            Kind::ResetMixed => ("git reset HEAD~1".into(), Effect::Uncommit),
            Kind::ResetHard => {
                let target = self.any(&["HEAD", "HEAD~1", "origin/main"]);
                (format!("git reset --hard {target}"), Effect::ResetHard)
            }
            Kind::AddWorktree => {
                let parent = self.any(&["", "project/.claude/worktrees"]);
                let dir = self.world.sandbox.top().join(parent).join(format!("w{clock}"));
                (format!("git worktree add {0} && cd {0}", dir.display()), Effect::AddWorktree(dir))
            }
            Kind::EnterWorktree => {
                let at = self.rng.choice(self.other_worktrees())?;
                self.enter(at)
            }
            Kind::LeaveWorktree => {
                self.enter(self.other_worktrees().into_iter().find(|at| *at == MAIN)?)
            }
            Kind::RemoveWorktree => (self.remove_worktree()?, Effect::Other),
        };
        let deeds = vec![Deed::Shell(line.clone())];
        Some(Action { kind: self.kind, shown: line, deeds, effect })
    }

    fn add_line(&mut self) -> Option<Action> {
        let (path, mut lines) = self.file()?;
        let text = self.new_line();
        // Lines at the end of a file are the ones that conflict.
        let first = lines.iter().position(|line| line.starts_with('#'))? + 1;
        let after = if self.one_in(2) { lines.len() } else { self.rng.usize(first..=lines.len()) };
        let shown = if after == lines.len() {
            format!("echo '{text}' >> {path}")
        } else {
            format!("sed -i '{after}a {text}' {path}")
        };
        lines.insert(after, &text);
        self.edit(shown, Deed::Write(path, text_of(lines)))
    }

    fn remove_line(&mut self) -> Option<Action> {
        let (path, lines) = self.file()?;
        let only_written = self.one_in(2) && lines.iter().any(|line| line.starts_with("Line"));
        let starts: &[_] = if only_written { &["Line"] } else { &["Line", "- ", "An early"] };
        let fits = |line: &&str| starts.iter().any(|start| line.starts_with(start));
        let text = self.rng.choice(Vec::from_iter(lines.iter().copied().filter(fits)))?;
        self.without_line(path, &lines, text)
    }

    fn undo(&mut self) -> Option<Action> {
        let (mut own, ending) = (Vec::new(), format!("by {}.", self.author));
        for version in &self.state.tree {
            for (file, content) in &version.files {
                let lines = content.lines().filter(|line| line.ends_with(&ending));
                own.extend(lines.map(|line| (format!("{}/{file}", version.path()), content, line)));
            }
        }
        let (path, content, text) = self.rng.choice(own)?;
        self.without_line(path, &Vec::from_iter(content.lines()), text)
    }

    fn without_line(&self, path: String, lines: &[&str], text: &str) -> Option<Action> {
        let rest = text_of(lines.iter().copied().filter(|line| *line != text));
        self.edit(format!("sed -i '/^{text}$/d' {path}"), Deed::Write(path, rest))
    }

    fn add_file(&self) -> Option<Action> {
        let path = format!("{}/note{}.md", self.version.path(), self.world.clock);
        let content = format!("# Note {}\n{}\n", self.world.clock, self.new_line());
        self.edit(format!("printf {content:?} > {path}"), Deed::Write(path, content))
    }

    fn delete_file(&mut self) -> Option<Action> {
        let files = self.version.files.keys().filter(|file| *file != "SKILL.md");
        let path = format!("{}/{}", self.version.path(), self.rng.choice(Vec::from_iter(files))?);
        self.edit(format!("rm {path}"), Deed::Delete(path))
    }

    fn edit_notes(&self) -> Option<Action> {
        let (text, old) = (self.new_line(), fs::read_to_string(self.dir.join(NOTES)).unwrap());
        let deed = Deed::Write(NOTES.into(), format!("{old}{text}\n"));
        self.edit(format!("echo '{text}' >> {NOTES}"), deed)
    }

    fn edit(&self, shown: String, deed: Deed) -> Option<Action> {
        Some(Action { kind: self.kind, shown, deeds: vec![deed], effect: Effect::Edit })
    }

    fn put_back(&mut self) -> Option<String> {
        let (graph, version) = (&self.world.graph, self.version);
        let mut choices = Vec::new();
        for back in 0..3 {
            let Some(hash) = graph.back(self.head(), back) else { break };
            let old = &graph.commits[hash].tree[version.skill];
            for (file, content) in old.files.iter().filter(|_| old.name == version.name) {
                if version.files.get(file) != Some(content) {
                    choices.push((back, format!("{}/{file}", version.path())));
                }
            }
        }
        let (back, path) = self.rng.choice(choices)?;
        Some(if self.one_in(2) {
            format!("git checkout HEAD~{back} -- {path}")
        } else {
            format!("git show HEAD~{back}:{path} > {path}")
        })
    }

    fn resolve(&mut self, conflict: &Conflict) -> Option<Action> {
        let side = weighted(&mut self.rng, &[(4, None), (1, Some("ours")), (1, Some("theirs"))]);
        let (mut deeds, mut shown, mut lines) = (Vec::new(), Vec::new(), Vec::new());
        for path in &conflict.paths {
            let content = fs::read_to_string(self.dir.join(path)).unwrap_or_default();
            match side {
                _ if !content.lines().any(tree::is_marker) => {}
                Some(side) => lines.push(format!("git checkout --{side} {path}")),
                None => {
                    let both = text_of(content.lines().filter(|line| !tree::is_marker(line)));
                    deeds.push(Deed::Write(path.clone(), both));
                    shown.push(format!("sed -i '/^[<=>]/d' {path}"));
                }
            }
            lines.push(format!("git add {path}"));
        }
        lines.push(String::from(match conflict.join {
            Join::Rebase => "git rebase --continue",
            Join::Stash => "git reset",
            _ => "git commit --allow-empty --no-edit",
        }));
        deeds.push(Deed::Shell(lines.join("; ")));
        shown.extend(lines);
        Some(Action { kind: self.kind, shown: shown.join("; "), deeds, effect: Effect::Resolve })
    }

    fn cherry_pick(&mut self) -> Option<(String, Effect)> {
        let (branch, back) = (self.other_branch()?, usize::from(self.one_in(4)));
        let graph = &self.world.graph;
        let is_new = |hash: &&Hash| !graph.ancestors(self.head()).contains(hash);
        self.plain_commit(&graph.branches[&branch], back).filter(is_new)?;
        let line = format!("git cherry-pick --keep-redundant-commits {branch}~{back}");
        Some((line, Effect::Join(Join::CherryPick, (branch, back))))
    }

    fn pull(&mut self, join: Join, flag: &str) -> (String, Effect) {
        let branch = self.any(&["main", "main", "topic"]);
        let autostash = self.any(&["", " --autostash"]);
        let effect = Effect::Join(join, (format!("origin/{branch}"), 0));
        (format!("git pull {flag}{autostash} origin {branch}"), effect)
    }

    fn checkout_target(&mut self) -> Option<String> {
        let (branches, head) = (self.world.graph.branches.iter(), self.head());
        let elsewhere = branches.filter(|(_, tip)| *tip != head).map(|(name, _)| name);
        // A remote branch gives a detached HEAD, which is less usual.
        let with_remotes = self.one_in(3);
        let (remote, mut names): (Vec<_>, Vec<_>) = elsewhere.partition(|name| name.contains('/'));
        if with_remotes || names.is_empty() {
            names.extend(remote);
        }
        self.rng.choice(names).cloned()
    }

    /// A branch that has something which HEAD lacks.
    fn other_branch(&mut self) -> Option<String> {
        let merged = self.world.graph.ancestors(self.head());
        let branches = self.world.graph.branches.iter().filter(|(_, tip)| !merged.contains(tip));
        self.rng.choice(Vec::from_iter(branches.map(|(name, _)| name))).cloned()
    }

    fn other_worktrees(&self) -> Vec<usize> {
        let all = self.world.existing().into_iter();
        all.filter(|at| self.world.worktrees[*at].dir != self.dir).collect()
    }

    fn enter(&self, at: usize) -> (String, Effect) {
        (format!("cd {}", self.world.worktrees[at].dir.display()), Effect::Enter(at))
    }

    fn remove_worktree(&mut self) -> Option<String> {
        let at = self.other_worktrees().into_iter().rfind(|at| *at != MAIN)?;
        let mut line =
            format!("git worktree remove --force {}", self.world.worktrees[at].dir.display());
        if self.one_in(2) {
            line += &format!("; git branch -d {}", self.world.name(at));
        }
        Some(line)
    }

    /// `tip~back`, unless it is a merge or the first commit.
    fn plain_commit(&self, tip: &'a Hash, back: usize) -> Option<&'a Hash> {
        let graph = &self.world.graph;
        graph.back(tip, back).filter(|hash| graph.commits[*hash].parents.len() == 1)
    }

    fn file(&mut self) -> Option<(String, Vec<&'a str>)> {
        let files = &self.version.files;
        let file = if self.one_in(2) { "SKILL.md" } else { self.rng.choice(files.keys())? };
        Some((format!("{}/{file}", self.version.path()), files[file].lines().collect()))
    }

    fn new_line(&self) -> String {
        format!("Line {} by {}.", self.world.clock, self.author)
    }

    fn head(&self) -> &'a Hash {
        self.state.head.as_ref().expect("git's steps are only taken in git")
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    fn any(&mut self, words: &[&str]) -> String {
        (*self.rng.choice(words).unwrap()).to_owned()
    }
}

fn join(join: Join, command: &str, branch: String) -> (String, Effect) {
    let fetch = if branch.contains('/') { "git fetch && " } else { "" };
    (format!("{fetch}{command} {branch}"), Effect::Join(join, (branch, 0)))
}

fn abort(join: Join) -> &'static str {
    match join {
        Join::Merge => "git merge --abort",
        Join::Rebase => "git rebase --abort",
        Join::CherryPick => "git cherry-pick --abort",
        Join::Squash => "git reset --merge",
        Join::Stash => "git reset --hard",
    }
}

fn text_of<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    lines.into_iter().flat_map(|line| [line, "\n"]).collect()
}
