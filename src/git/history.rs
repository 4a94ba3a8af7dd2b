//! What has happened in the repository: its reflogs, its recent commits and what each changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::tree::Object;
use super::{Git, MOST_PATHSPECS, split};
use crate::error::Result;
use crate::root;

#[derive(Debug, Clone)]
pub struct Commit {
    pub id: String,
    pub parents: Vec<String>,
}

/// One move of a reference.
#[derive(Debug, Clone)]
pub struct ReflogEntry {
    pub reference: String,
    pub second: i64,
    pub to: Commit,
    /// Such as `commit (amend): Fix a typo`.
    pub message: String,
}

/// A file before and after a commit. A side is `None` where it was absent, or no plain file.
#[derive(Debug, Clone)]
pub struct FileChange {
    pub path: String,
    pub before: Option<Object>,
    pub after: Option<Object>,
}

/// Another working tree of this repository.
#[derive(Debug)]
pub struct Worktree {
    /// As [`Git::worktree`] gives it there.
    pub name: String,
    pub git_dir: PathBuf,
}

pub const MAIN_WORKTREE: &str = "main-worktree";

impl Worktree {
    pub fn head(&self) -> String {
        format!("{}/HEAD", self.name)
    }

    /// The top of its files.
    pub fn top(&self) -> Option<PathBuf> {
        let link = std::fs::read_to_string(self.git_dir.join("gitdir")).unwrap_or_default();
        // The main one has no link, and lies above git's folder.
        root::tidy(&self.git_dir.join(link.trim_end())).parent().map(Path::to_owned)
    }
}

impl Git {
    /// The folder that all worktrees share.
    pub fn common_dir(&self) -> PathBuf {
        let common = std::fs::read_to_string(self.git_dir.join("commondir")).unwrap_or_default();
        root::tidy(&self.git_dir.join(common.trim_end()))
    }

    /// The name of this worktree, by which the others refer to it.
    pub fn worktree(&self) -> String {
        match root::tidy(&self.git_dir).strip_prefix(self.common_dir()) {
            Ok(linked) if !linked.as_os_str().is_empty() => linked.to_string_lossy().into_owned(),
            _ => MAIN_WORKTREE.to_owned(),
        }
    }

    pub fn other_worktrees(&self) -> Vec<Worktree> {
        let (common, own) = (self.common_dir(), self.worktree());
        let linked = std::fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten();
        let linked = linked.map(|entry| Worktree {
            name: format!("worktrees/{}", entry.file_name().to_string_lossy()),
            git_dir: entry.path(),
        });
        let main = Worktree { name: MAIN_WORKTREE.to_owned(), git_dir: common };
        linked.chain([main]).filter(|worktree| worktree.name != own).collect()
    }

    /// The object that each name stands for.
    pub fn resolve(&self, names: &[String]) -> Result<Vec<Option<String>>> {
        let input = names.iter().map(|name| name.replace('\n', " ") + "\n").collect();
        let found = self.output(&["cat-file", "--batch-check=%(objectname)"], Some(input))?;
        let found = String::from_utf8_lossy(&found);
        let mut ids = found.lines().map(|line| (!line.contains(' ')).then(|| line.to_owned()));
        Ok(names.iter().map(|_| ids.next().flatten()).collect())
    }

    /// The reference to the commit that a cherry-pick or a rebase has stopped at.
    pub fn replayed_head(&self) -> &'static str {
        let has = |name| self.git_dir.join(name).exists();
        // Git leaves `REBASE_HEAD` behind when a rebase ends.
        if has("rebase-merge") || has("rebase-apply") { "REBASE_HEAD" } else { "CHERRY_PICK_HEAD" }
    }

    /// The last commit of a squash that is yet to be committed.
    pub fn squashed(&self) -> Option<String> {
        let message = std::fs::read(self.git_dir.join("SQUASH_MSG")).ok()?;
        let message = String::from_utf8_lossy(&message);
        let id = message.lines().find_map(|line| line.strip_prefix("commit "))?;
        id.bytes().all(|byte| byte.is_ascii_hexdigit()).then(|| id.to_owned())
    }

    /// Those of `others` with the author, the date and the title of `commit`, as its original has.
    pub fn namesakes(&self, commit: &str, others: &[&str]) -> Result<Vec<String>> {
        let options =
            ["log", "--no-walk=unsorted", "--no-show-signature", "--format=%H %ae %at %s"];
        let listing = self.line(&[&options[..], &[commit], others, &["--"]].concat())?;
        let mut lines = listing.lines().filter_map(|line| line.split_once(' '));
        let own = lines.next().map(|(_, label)| label);
        Ok(lines.filter(|(_, label)| Some(*label) == own).map(|(id, _)| id.to_owned()).collect())
    }

    /// The stash in which a rebase that has stopped keeps the uncommitted work.
    pub fn rebase_autostash(&self) -> Option<String> {
        let read = |dir| std::fs::read_to_string(self.git_dir.join(dir).join("autostash")).ok();
        ["rebase-merge", "rebase-apply"].into_iter().find_map(read).map(|id| id.trim().to_owned())
    }

    /// The latest moves of these references, newest first.
    pub fn reflogs(&self, references: &[String], most: usize) -> Result<Vec<ReflogEntry>> {
        let most = format!("--max-count={most}");
        let mut args = vec!["log", "--walk-reflogs", "--no-show-signature", "--ignore-missing"];
        args.extend([&most, "--date=unix", "--format=%gD%x00%H %P%x00%gs"]);
        args.extend(references.iter().map(String::as_str).chain(["--"]));
        let entry = |line: &str| {
            let mut fields = line.split('\0');
            let (reference, second) = fields.next()?.strip_suffix('}')?.rsplit_once("@{")?;
            Some(ReflogEntry {
                reference: reference.to_owned(),
                second: second.parse().ok()?,
                to: commit_of(fields.next()?)?,
                message: fields.next()?.to_owned(),
            })
        };
        Ok(self.line(&args)?.lines().filter_map(entry).collect())
    }

    /// What `git rev-list` makes of `selection`, newest first. Names that it lacks are passed over.
    pub fn commits(&self, selection: &[&str], touching: &[String]) -> Result<Vec<Commit>> {
        let mut args = vec!["rev-list", "--ignore-missing", "--topo-order", "--format=%H %P"];
        args.extend(selection.iter().chain(&["--"]));
        args.extend(pathspecs(touching));
        let listing = self.line(&args)?;
        Ok(listing.lines().filter(|it| !it.starts_with("commit ")).filter_map(commit_of).collect())
    }

    /// The address under which commits are made here. `None` if git cannot make one up.
    pub fn committer(&self) -> Option<String> {
        let identity = self.line(&["var", "GIT_COMMITTER_IDENT"]).ok()?;
        Some(identity[identity.find('<')?..=identity.find('>')?].to_owned())
    }

    /// `None` also where `commit` has been cleaned away.
    pub fn merge_base(&self, commit: &str, other: &str) -> Result<Option<String>> {
        if commit == other {
            return Ok(Some(commit.to_owned()));
        }
        self.answer(&["merge-base", commit, other])
            .or_else(|error| if self.commit(commit)?.is_none() { Ok(None) } else { Err(error) })
    }

    /// What each commit changed against its first parent, by the commit's id.
    pub fn changes_in(
        &self,
        commits: &[Commit],
        within: &[String],
    ) -> Result<BTreeMap<String, Vec<FileChange>>> {
        let mut changes = BTreeMap::<_, Vec<_>>::new();
        if commits.is_empty() {
            return Ok(changes);
        }
        let pair = |commit: &Commit| match commit.parents.first() {
            Some(parent) => format!("{} {parent}\n", commit.id),
            None => format!("{}\n", commit.id),
        };
        let mut args = vec!["diff-tree", "--stdin", "-r", "-z", "--root", "--relative", "--"];
        args.extend(pathspecs(within));
        let listing = self.output(&args, Some(commits.iter().map(pair).collect()))?;
        let (mut fields, mut commit) = (split(&listing), String::new());
        while let Some(field) = fields.next() {
            let columns: Vec<_> = field.trim_start_matches(':').split(' ').collect();
            let [old_mode, new_mode, old, new, _] = columns[..] else {
                commit = field;
                continue;
            };
            let (before, after) = (Object::file(old_mode, old), Object::file(new_mode, new));
            let change = fields.next().map(|path| FileChange { path, before, after });
            changes.entry(commit.clone()).or_default().extend(change);
        }
        Ok(changes)
    }
}

/// With too many to name, git is asked about everything.
pub(super) fn pathspecs(paths: &[String]) -> impl Iterator<Item = &str> {
    let paths = if paths.len() <= MOST_PATHSPECS { paths } else { &[] };
    paths.iter().map(String::as_str).filter(|path| !path.starts_with('/'))
}

fn commit_of(line: &str) -> Option<Commit> {
    let mut ids = line.split_whitespace().map(str::to_owned);
    Some(Commit { id: ids.next()?, parents: ids.collect() })
}
