//! Questions to the repository. Paths in and out are relative to the folder it was opened in.
//!
//! `None` is git's own answer that there is no such thing. A git that fails is an outage.
//!
//! Hooks come through here, so these commands start no diff driver, pager or file system monitor.

mod call;
mod history;
mod tree;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use self::history::{Commit, FileChange, MAIN_WORKTREE, ReflogEntry, Worktree};
pub use self::tree::{Checkout, Listing, Object, Tree};
use crate::error::{Error, Result};
use crate::root;

/// With more paths than this, asking about the whole tree is quicker.
const MOST_PATHSPECS: usize = 100;
/// With more bytes than this, loading the index costs more than starting git.
const LARGE_INDEX: u64 = 256 * 1024;

#[derive(Debug, Clone)]
pub struct Git {
    dir: PathBuf,
    git_dir: PathBuf,
    index: IndexFile,
}

#[derive(Debug, Clone)]
enum IndexFile {
    /// The one that our caller names, if any. `git commit -a` gives its hooks a temporary one.
    Inherited,
    /// The repository's own, whatever our caller names.
    Own,
    At(PathBuf),
}

/// Sorted paths, for asking what lies in a folder.
#[derive(Debug, Clone, Default)]
pub struct Paths(pub BTreeSet<String>);

impl Paths {
    /// Whether `path` is one of them or a folder above one.
    pub fn any_within(&self, path: &str) -> bool {
        let first_inside = self.0.range(format!("{path}/")..).next();
        (path == "." && !self.0.is_empty())
            || self.0.contains(path)
            || first_inside.is_some_and(|found| root::within(found, path))
    }

    /// Whether `path` is one of them or lies in one.
    pub fn hold(&self, path: &str) -> bool {
        let mut above = path.match_indices('/').map(|(at, _)| &path[..at]).chain([path, "."]);
        above.any(|folder| self.0.contains(folder))
    }

    pub fn touch(&self, paths: &[String]) -> bool {
        paths.iter().any(|path| self.any_within(path))
    }
}

impl Git {
    /// `None` outside any repository.
    pub fn open(dir: &Path) -> Result<Option<Self>> {
        let Some(top) = top_level(dir) else { return Ok(None) };
        let git = Self::known(dir, Path::new(""));
        match git.line(&["rev-parse", "--absolute-git-dir"]) {
            Ok(git_dir) => Ok(Some(Self { git_dir: git_dir.into(), ..git })),
            Err(error) if git.is_outside(&top.join(".git"), &error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// A home folder that is a repository is not the personal skills' own.
    pub fn of(root: &root::Root) -> Result<Option<Self>> {
        if root.is_personal() { Ok(None) } else { Self::open(&root.base) }
    }

    /// Whether `.git` is an empty shell, as sandboxes leave them, or a sound repository that git
    /// does not look as far as. It says the same of a damaged one.
    fn is_outside(&self, dot_git: &Path, error: &Error) -> bool {
        let is_shell = match dot_git.read_dir() {
            Ok(_) => !["HEAD", "objects"].iter().any(|part| dot_git.join(part).exists()),
            Err(_) => dot_git.metadata().is_ok_and(|file| file.len() == 0),
        };
        let resolve = ["rev-parse", "--resolve-git-dir", &dot_git.to_string_lossy()];
        is_shell
            || (error.message.contains("not a git repository (or any")
                && self.line(&resolve).is_ok())
    }

    /// A repository that [`Self::open`] has found before.
    pub fn known(dir: &Path, git_dir: &Path) -> Self {
        Self { dir: dir.to_owned(), git_dir: dir.join(git_dir), index: IndexFile::Inherited }
    }

    /// The repository whose `.git` is in `top`, for what can be read without starting git.
    pub fn at_top(top: &Path) -> Self {
        let link = std::fs::read_to_string(top.join(".git")).unwrap_or_default();
        Self::known(top, Path::new(link.trim_end().strip_prefix("gitdir: ").unwrap_or(".git")))
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// Only a label, for which callers have another.
    pub fn user(&self) -> Option<String> {
        self.line(&["config", "user.name"]).ok()
    }

    /// `None` in a repository with no commit yet.
    pub fn head(&self) -> Result<Option<String>> {
        if let Some(commit) = self.commit("HEAD")? {
            return Ok(Some(commit));
        }
        // Git says the same of a branch whose commit is lost.
        let is_unborn = self.answer(&["rev-parse", "--verify", "--quiet", "HEAD"])?.is_none()
            && self.answer(&["symbolic-ref", "--quiet", "HEAD"])?.is_some();
        let lost = || Error::outage("git cannot read the commit at HEAD").hint("run `git fsck`");
        is_unborn.then_some(None).ok_or_else(lost)
    }

    fn commit(&self, name: &str) -> Result<Option<String>> {
        let commit = format!("{name}^{{commit}}");
        self.answer(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit])
    }

    pub fn require_commit(&self, name: &str) -> Result<String> {
        self.commit(name)?.ok_or_else(|| {
            self.history_error(
                format!("git knows no commit called `{name}`"),
                "see `git branch -a`",
            )
        })
    }

    /// The commit where HEAD left `name`.
    pub fn fork_point(&self, name: &str) -> Result<String> {
        self.answer(&["merge-base", &self.require_commit(name)?, "HEAD"])?.ok_or_else(|| {
            let message = format!("`{name}` and HEAD have no commit in common");
            self.history_error(message, "name the branch that this one started from")
        })
    }

    fn history_error(&self, message: String, hint: &str) -> Error {
        if self.line(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|is| is == "true") {
            return Error::new(format!("{message}, and this is a shallow clone")).hint(
                "run `git fetch --unshallow`, or set `fetch-depth: 0` on the checkout step in CI",
            );
        }
        Error::new(message).hint(hint)
    }

    /// The latest commits that changed any of `paths`, newest first.
    pub fn commits_touching(&self, paths: &[String], most: usize) -> Result<Vec<String>> {
        let most = format!("--max-count={most}");
        let mut args = vec!["rev-list", &most, "HEAD", "--"];
        args.extend(paths.iter().map(String::as_str));
        Ok(self.line(&args)?.lines().map(str::to_owned).collect())
    }

    pub fn tracked(&self, within: &[String]) -> Result<Paths> {
        self.paths(&["ls-files", "-z"], within)
    }

    /// The files that are tracked, or that `git add` would take.
    pub fn unignored(&self) -> Result<Paths> {
        self.paths(&["ls-files", "-zco", "--exclude-standard"], &[])
    }

    /// An ignored folder is listed instead of what is in it.
    pub fn ignored(&self, within: &[String]) -> Result<Paths> {
        let args = ["ls-files", "-zoi", "--exclude-standard"];
        // Most subjects have no file that an ignore rule matches, and that takes no index to tell.
        if (1..=MOST_PATHSPECS).contains(&within.len()) && self.has_large_index() {
            let without_index =
                Self { index: IndexFile::At(self.git_dir.join("no-such-index")), ..self.clone() };
            if without_index.paths(&args, within)?.0.is_empty() {
                return Ok(Paths::default());
            }
        }
        // With `--directory`, git fails on a path that lies deep in an ignored folder.
        self.paths(&[&args[..], &["--directory"]].concat(), within)
            .or_else(|_| self.paths(&args, within))
    }

    fn has_large_index(&self) -> bool {
        self.git_dir.join("index").metadata().is_ok_and(|index| index.len() > LARGE_INDEX)
    }

    /// Files that may differ from `commit`, new ones included. A `touch` is enough to be listed.
    pub fn dirty(&self, commit: &str, within: &[String]) -> Result<Paths> {
        let args = ["diff-index", "-z", "--relative", "--name-only", "--ignore-submodules=none"];
        let mut dirty = self.paths(&[&args[..], &[commit]].concat(), within)?;
        dirty.0.extend(self.paths(&["ls-files", "-zo", "--exclude-standard"], within)?.0);
        Ok(dirty)
    }

    fn paths(&self, args: &[&str], within: &[String]) -> Result<Paths> {
        let mut args = args.to_vec();
        args.push("--");
        args.extend(history::pathspecs(within));
        let listing = self.output(&args, None)?;
        Ok(Paths(split(&listing).map(|path| path.trim_end_matches('/').to_owned()).collect()))
    }
}

pub fn top_level(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|dir| dir.join(".git").symlink_metadata().is_ok())
}

fn split(listing: &[u8]) -> impl Iterator<Item = String> {
    let entries = listing.split(|byte| *byte == 0).filter(|entry| !entry.is_empty());
    entries.map(|entry| String::from_utf8_lossy(entry).into_owned())
}
