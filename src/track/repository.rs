//! Git's versions of the subjects' files, as outlines.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::activity::Activity;
use super::outline::{FileOutline, Outline};
use crate::error::Result;
use crate::git::{Commit, FileChange, Git, Object, Paths};
use crate::past::Past;
use crate::root;

/// The root's own repository, as opposed to a submodule or a skill's clone below it.
pub const OUTERMOST: &str = ".";
/// How many commits are searched for one that a change was taken from.
const MOST_SEARCHED: &str = "--max-count=50";

pub struct Repository {
    /// Its folder, from the root.
    pub dir: String,
    pub git: Git,
    pub activity: Activity,
    /// What this look may ask about, from `dir`.
    wanted: Paths,
    /// By the id of their content.
    files: RefCell<HashMap<String, FileOutline>>,
    commits: RefCell<HashMap<String, Rc<Outline>>>,
    pasts: RefCell<HashMap<String, Rc<Past>>>,
}

/// The files that a commit changed, before and after.
pub struct Patch {
    pub commit: String,
    pub before: Outline,
    pub after: Outline,
}

/// Where the commit that a change was taken from may lie.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// Among those that a reset has left.
    Undone,
    /// On the branches, and wherever HEAD has lately been.
    Branches,
    /// Also where no branch leads any more, which takes long to read.
    Reflogs,
}

impl Repository {
    pub fn new(dir: String, git: Git, activity: Activity) -> Self {
        Self {
            dir,
            git,
            activity,
            wanted: Paths::default(),
            files: RefCell::default(),
            commits: RefCell::default(),
            pasts: RefCell::default(),
        }
    }

    /// How far below the root it lies.
    pub fn depth(&self) -> usize {
        if self.dir == OUTERMOST { 0 } else { self.dir.split('/').count() }
    }

    /// Names all the paths that will be asked about, so that each commit is read in one go.
    pub fn want<'a>(&mut self, paths: impl Iterator<Item = &'a String>) {
        self.wanted = Paths(self.inner(paths).into_iter().collect());
    }

    /// A filter, such as that of LFS, stores other bytes than a file has. So where git finds a file
    /// unchanged, the file itself stands for what git has stored.
    pub fn trust(&self, on_disk: &Outline) -> Result<()> {
        if self.wanted.0.is_empty() || !self.activity.wrote_files {
            return Ok(());
        }
        for (path, object) in self.git.clean_files(&Vec::from_iter(self.wanted.0.clone()))? {
            let file = on_disk.0.get(&self.outer(&path));
            self.files.borrow_mut().extend(file.map(|file| (key(&object), file.clone())));
        }
        Ok(())
    }

    /// Those of the root's `files` that git stores otherwise than they are.
    pub fn filtered(&self, files: &[&String]) -> Result<Vec<String>> {
        let filtered = self.git.filtered(&self.inner(files.iter().copied()))?;
        Ok(filtered.iter().map(|path| self.outer(path)).collect())
    }

    /// `None` stands for the time before the first commit.
    pub fn at(&self, commit: Option<&String>) -> Result<Rc<Outline>> {
        let Some(commit) = commit.filter(|_| !self.wanted.0.is_empty()) else {
            return Ok(Rc::default());
        };
        if let Some(outline) = self.commits.borrow().get(commit) {
            return Ok(outline.clone());
        }
        let wanted = Vec::from_iter(self.wanted.0.clone());
        let mut files = self.git.files_at(commit, &wanted)?;
        let stash = self.activity.stashes.iter().find(|stash| stash.id == *commit);
        if let Some(untracked) = stash.and_then(|stash| stash.parents.get(2)) {
            files.extend(self.git.files_at(untracked, &wanted)?);
        }
        files.retain(|path, _| self.wanted.hold(path));
        self.load(files.iter())?;
        let outline = Rc::new(self.outline(files.iter()));
        self.commits.borrow_mut().insert(commit.clone(), outline.clone());
        Ok(outline)
    }

    /// The wanted subjects as a commit has them, for what an outline cannot tell.
    pub fn past(&self, commit: &str) -> Result<Rc<Past>> {
        if let Some(past) = self.pasts.borrow().get(commit) {
            return Ok(past.clone());
        }
        let wanted = Vec::from_iter(self.wanted.0.clone());
        let past = Rc::new(Past::open(&self.git, Some(commit), Some(&wanted))?);
        past.fetch(wanted)?;
        self.pasts.borrow_mut().insert(commit.to_owned(), past.clone());
        Ok(past)
    }

    /// What changed `paths` outside `base`.
    pub fn patches_beside(
        &self,
        base: Option<&String>,
        paths: &[String],
        reach: Reach,
    ) -> Result<Vec<Patch>> {
        let Activity { visited, old_head, undone, .. } = &self.activity;
        let mut selection = Vec::from_iter(undone.iter().map(String::as_str));
        if reach != Reach::Undone {
            selection.extend(["--branches", "--remotes", "--tags"]);
            selection.extend(["FETCH_HEAD", "ORIG_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD"]);
            selection.extend((reach == Reach::Reflogs).then_some("--reflog"));
            selection.extend(visited.iter().chain(old_head).map(String::as_str));
        }
        if selection.is_empty() {
            return Ok(Vec::new());
        }
        selection.push(MOST_SEARCHED);
        selection.extend(["--not"].into_iter().chain(base.map(String::as_str)));
        self.patches(&selection, paths)
    }

    /// The latest changes to `paths` that led to `commit`.
    pub fn patches_before(&self, commit: &str, paths: &[String]) -> Result<Vec<Patch>> {
        self.patches(&[MOST_SEARCHED, commit], paths)
    }

    pub fn stashed_patches(&self, paths: &[String]) -> Result<Vec<Patch>> {
        let stashes = &self.activity.stashes;
        let untracked = stashes.iter().filter_map(|stash| stash.parents.get(2));
        let untracked = untracked.map(|id| Commit { id: id.clone(), parents: Vec::new() });
        let all: Vec<_> = stashes.iter().cloned().chain(untracked).collect();
        let mut changes = self.git.changes_in(&all, &self.inner(paths.iter()))?;
        for stash in stashes {
            let untracked = stash.parents.get(2).and_then(|id| changes.remove(id));
            changes.entry(stash.id.clone()).or_default().extend(untracked.unwrap_or_default());
        }
        self.outline_changes(stashes, &changes)
    }

    /// A path of the repository's, from the root.
    pub fn outer(&self, path: &str) -> String {
        if self.dir == OUTERMOST { path.to_owned() } else { format!("{}/{path}", self.dir) }
    }

    /// Those of the root's `paths` that reach into the repository, from its folder.
    fn inner<'a>(&self, paths: impl Iterator<Item = &'a String>) -> Vec<String> {
        let inner = |path: &String| match self.dir.as_str() {
            OUTERMOST => Some(path.clone()).filter(|path| !path.starts_with('/')),
            dir if root::within(dir, path) => Some(".".to_owned()),
            dir => Some(path.strip_prefix(dir)?.strip_prefix('/')?.to_owned()),
        };
        paths.filter_map(inner).collect()
    }

    fn patches(&self, selection: &[&str], paths: &[String]) -> Result<Vec<Patch>> {
        let paths = self.inner(paths.iter());
        let commits = self.git.commits(&[&["--full-history"], selection].concat(), &paths)?;
        self.outline_changes(&commits, &self.git.changes_in(&commits, &paths)?)
    }

    fn outline_changes(
        &self,
        commits: &[Commit],
        changes: &BTreeMap<String, Vec<FileChange>>,
    ) -> Result<Vec<Patch>> {
        fn before(file: &FileChange) -> Option<(&String, &Object)> {
            Some((&file.path, file.before.as_ref()?))
        }
        fn after(file: &FileChange) -> Option<(&String, &Object)> {
            Some((&file.path, file.after.as_ref()?))
        }
        self.load(changes.values().flatten().flat_map(|it| [before(it), after(it)]).flatten())?;
        let patch = |commit: &Commit| {
            let files = changes.get(&commit.id)?;
            Some(Patch {
                commit: commit.id.clone(),
                before: self.outline(files.iter().filter_map(before)),
                after: self.outline(files.iter().filter_map(after)),
            })
        };
        Ok(commits.iter().filter_map(patch).collect())
    }

    fn load<'a>(&self, files: impl Iterator<Item = (&'a String, &'a Object)>) -> Result<()> {
        let mut known = self.files.borrow_mut();
        let new =
            files.filter(|(path, it)| self.wanted.hold(path) && !known.contains_key(&key(it)));
        let new: BTreeMap<_, _> = new.map(|(path, object)| (key(object), (path, object))).collect();
        let contents =
            self.git.contents(&Vec::from_iter(new.values().map(|(_, object)| *object)))?;
        for ((key, (path, object)), bytes) in new.into_iter().zip(contents) {
            known.insert(key, FileOutline::new(path, &bytes, object.executable));
        }
        Ok(())
    }

    fn outline<'a>(&self, files: impl Iterator<Item = (&'a String, &'a Object)>) -> Outline {
        let known = self.files.borrow();
        let file = |(path, object): (&String, &Object)| {
            Some((self.outer(path), known.get(&key(object))?.clone()))
        };
        Outline(files.filter_map(file).collect())
    }
}

fn key(object: &Object) -> String {
    format!("{} {}", object.id, object.executable)
}
