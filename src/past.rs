//! The project as git has it, in a commit or in the index.
//!
//! Only the files that are asked about are written to a scratch folder, where the same code that
//! reads the working tree reads them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use tempfile::TempDir;

use crate::config::Config;
use crate::error::{Error, Result};
use crate::formats::{BESIDE, EXAM_FOLDERS};
use crate::git::{Git, Listing, Paths, Tree};
use crate::process::platform;
use crate::protected;
use crate::root::{self, EXAMS, Root, SETTINGS};
use crate::rules::ratchet::Terms;
use crate::rules::standing::Requirements;
use crate::subject::plugin::{Plugin, is_manifest};
use crate::subject::{Files, Ignored, Inventory, SKILL_FILE, Snapshot, Subject};

pub struct Past {
    git: Git,
    /// Set to the commit if its files pass through git's filters, as in a checkout.
    checkout_of: Option<String>,
    pub tree: Tree,
    /// The submodules that are not checked out, each with its commit.
    pub absent: BTreeMap<String, String>,
    /// The submodules that could not be read.
    pub gaps: BTreeMap<String, Error>,
    pub root: Root,
    pub config: Config,
    pub inventory: Inventory,
    fetched: RefCell<BTreeSet<String>>,
    _folder: TempDir,
}

/// What the gate needs of a snapshot, without its files.
pub struct SnapshotSummary {
    pub requirements: Requirements,
    pub terms: Terms,
}

impl From<Snapshot> for SnapshotSummary {
    fn from(snapshot: Snapshot) -> Self {
        Self { requirements: snapshot.requirements(), terms: snapshot.terms() }
    }
}

impl Past {
    /// `commit` is `None` for the index. With `skills` given, no other skill is looked for.
    pub fn open(git: &Git, commit: Option<&str>, skills: Option<&[String]>) -> Result<Self> {
        Self::open_as(git, commit, skills, None)
    }

    /// For an agent, which needs the files that LFS stands in for. This runs the filters.
    pub fn checked_out(git: &Git, commit: &str) -> Result<Self> {
        Self::open_as(git, Some(commit), None, Some(commit.to_owned()))
    }

    fn open_as(
        git: &Git,
        commit: Option<&str>,
        skills: Option<&[String]>,
        checkout_of: Option<String>,
    ) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("skillexam-").tempdir().map_err(no_scratch)?;
        // A skill that is a whole repository is named after its folder.
        let dir = folder.path().join(git.dir().file_name().unwrap_or("root".as_ref()));
        fs_err::create_dir(&dir).map_err(no_scratch)?;
        let Listing { files: tree, absent, gaps } = git.listing(commit)?;
        let mut past = Self {
            git: git.clone(),
            checkout_of,
            tree,
            absent,
            gaps,
            root: Root::project(&dir),
            config: Config::default(),
            inventory: Inventory::default(),
            fetched: RefCell::default(),
            _folder: folder,
        };
        let skills = skills.map(|skills| Paths(skills.iter().cloned().collect()));
        let wanted = |path: &str| skills.as_ref().is_none_or(|skills| skills.hold(path));
        let landmarks = past.tree.iter().filter(|(path, object)| {
            let name = path.rsplit('/').next().unwrap_or(path);
            let central = root::within(path, EXAMS) && name.to_lowercase().ends_with(".toml");
            object.link
                || central
                || name == SETTINGS
                || is_manifest(path)
                || (is_landmark(path) && wanted(path))
        });
        past.write(landmarks.map(|(path, _)| path.clone()).collect())?;
        past.fetch(protected::hook_paths(&past.root).chain([SETTINGS.to_owned()]).collect())?;
        let central = past.tree.keys().filter(|path| root::within(path, EXAMS));
        let sources = central.filter_map(|path| {
            crate::text::read(&past.root.path(path), crate::formats::EXAM_LIMIT).ok()
        });
        past.fetch(
            sources
                .filter_map(|source| crate::formats::toml::subject_of(&source))
                .map(|path| path.to_string())
                .collect(),
        )?;
        // Settings that were broken then are no standard to hold anyone to.
        past.config = Config::load(&past.root).unwrap_or_default();
        past.fetch_evals_apart(skills.is_some())?;
        past.inventory = Inventory::take(&past.root, &past.config)?;
        Ok(past)
    }

    /// Whose those cases are depends on every skill, and a manifest may say where they lie.
    fn fetch_evals_apart(&self, some_skills_only: bool) -> Result<()> {
        if !self.config.gate.imported {
            return Ok(());
        }
        let manifests = self.tree.keys().filter(|path| is_manifest(path));
        let folders: Vec<_> = manifests.filter_map(|it| Path::new(it).parent()?.parent()).collect();
        let in_skill = |path: &str| {
            let mut above = Path::new(path).ancestors().skip(1);
            above.any(|dir| self.tree.contains_key(&*dir.join(SKILL_FILE).to_string_lossy()))
        };
        let landmarks = || self.tree.keys().filter(|path| is_landmark(path));
        if some_skills_only && landmarks().any(|path| !in_skill(path)) {
            self.write(landmarks().cloned().collect())?;
        }
        let plugin = |dir: &&Path| Plugin::at(&self.root, &self.root.base.join(dir)).ok()?;
        self.fetch(folders.iter().filter_map(plugin).map(|it| it.evals(&self.root)).collect())
    }

    /// A subject's own text as it was then, if it was there.
    pub fn without_exams(&self, subject: &Subject) -> Result<Option<Snapshot>> {
        let bare = Subject { exams: Vec::new(), ..subject.clone() };
        self.tree.contains_key(&subject.main).then(|| self.snapshot(&bare)).transpose()
    }

    pub fn snapshot(&self, subject: &Subject) -> Result<Snapshot> {
        self.fetch(subject.exams.iter().map(|exam| exam.path.clone()).collect())?;
        self.fetch(paths_of(&self.root, subject))?;
        self.borrow_ignored(subject)?;
        // What a subject names is known only once it is read, and an import may name another.
        loop {
            let snapshot = Snapshot::take(&self.root, subject, &self.config, &Ignored::default())?;
            let known = self.fetched.borrow().len();
            self.fetch(snapshot.named.sought.iter().cloned().collect())?;
            if self.fetched.borrow().len() == known {
                return Ok(snapshot);
            }
        }
    }

    /// An exam may refer to files that git ignores. Git has no version of those, so the working
    /// tree's stand for every one.
    fn borrow_ignored(&self, subject: &Subject) -> Result<()> {
        let here = Root::project(self.git.dir());
        let loaded = subject.exams.iter().filter_map(|exam| exam.load(&self.root).ok());
        let mut paths: Vec<_> =
            loaded.flat_map(|it| Snapshot::references(&self.root, &it)).collect();
        paths.retain(|path| {
            let is_inside = self.root.path(path).starts_with(&self.root.base);
            is_inside && root::is_absent(&self.root.path(path)) && here.path(path).exists()
        });
        if paths.is_empty() {
            return Ok(());
        }
        let ignored = self.git.ignored(&paths)?;
        for path in paths.iter().filter(|path| ignored.hold(path)) {
            let is_inside = root::real(&self.root.path(path)).starts_with(&self.root.base);
            if is_inside {
                Files::at(&here, path)?.write_into(&self.root.base)?;
            }
        }
        Ok(())
    }

    /// The subject at `path`, if it had an exam. The inner error is a fault of that version's own,
    /// and the outer one is git's or the machine's.
    pub fn reading(&self, path: &str) -> Result<Option<Result<SnapshotSummary>>> {
        let subject = self.inventory.get(path).filter(|subject| subject.has_exam());
        subject.map(|subject| reading_of(self.snapshot(subject))).transpose()
    }

    /// Whether the exam of the subject at `path` could be loaded here, and `now` has other bytes in
    /// one of its files, fixtures or programs.
    pub fn has_other_exam(&self, path: &str, now: &Root) -> bool {
        let mut paths = Paths::default();
        for exam in self.inventory.get(path).iter().flat_map(|subject| &subject.exams) {
            let Ok(mut loaded) = exam.load(&self.root) else { continue };
            loaded.exam.covers.clear();
            paths.0.extend(Snapshot::references(&self.root, &loaded));
            paths.0.insert(loaded.path);
        }
        let read = |root: &Root, file| crate::text::read_bytes(&root.path(file), u64::MAX).ok();
        let mut files = self.tree.keys().filter(|file| paths.hold(file));
        files.any(|file| read(&self.root, file) != read(now, file))
    }

    /// Writes out everything at or under `paths`, and whatever links among them lead to.
    pub fn fetch(&self, mut paths: Vec<String>) -> Result<()> {
        let mut asked = BTreeSet::new();
        let mut files = BTreeSet::new();
        while let Some(path) = paths.pop() {
            let path = self.root.key(&self.root.path(&path));
            if !asked.insert(path.clone()) {
                continue;
            }
            let from = if path == "." { "" } else { &path };
            let near =
                self.tree.range(from.to_owned()..).take_while(|(file, _)| file.starts_with(from));
            for (file, object) in near.filter(|(file, _)| root::within(file, &path)) {
                if object.link {
                    paths.push(file.clone());
                }
                files.insert(file.clone());
            }
        }
        self.write(files)
    }

    fn write(&self, mut files: BTreeSet<String>) -> Result<()> {
        // A crafted tree could name a path that leaves the folder.
        files.retain(|file| {
            !file.split('/').any(|part| part == "..")
                && self.fetched.borrow_mut().insert(file.clone())
        });
        if files.is_empty() {
            return Ok(());
        }
        let objects: Vec<_> = files.iter().map(|file| &self.tree[file]).collect();
        let mut filtered = self.through_filters(&files)?;
        for ((file, object), bytes) in files.iter().zip(&objects).zip(self.git.contents(&objects)?)
        {
            let bytes = filtered.remove(file).unwrap_or(bytes);
            let path = self.root.path(file);
            if !root::real(&path).starts_with(&self.root.base) {
                continue;
            }
            let write = || {
                fs_err::create_dir_all(path.parent().unwrap_or(&self.root.base))?;
                if object.link {
                    return platform::symlink(Path::new(&*String::from_utf8_lossy(&bytes)), &path);
                }
                fs_err::write(&path, &bytes)?;
                if object.executable { platform::make_executable(&path) } else { Ok(()) }
            };
            write().map_err(no_scratch)?;
        }
        Ok(())
    }

    fn through_filters(&self, files: &BTreeSet<String>) -> Result<BTreeMap<String, Vec<u8>>> {
        let Some(commit) = &self.checkout_of else { return Ok(BTreeMap::new()) };
        let plain = Vec::from_iter(files.iter().filter(|it| self.tree[*it].is_plain()).cloned());
        let read = |file: String| Ok((file.clone(), self.git.as_checked_out(commit, &file)?));
        self.git.filtered(&plain)?.into_iter().map(read).collect()
    }
}

fn no_scratch(error: std::io::Error) -> Error {
    Error::outage(format!("git's version of the project could not be written out: {error}"))
        .hint("set TMPDIR to a folder that has room")
}

pub fn reading_of(snapshot: Result<Snapshot>) -> Result<Result<SnapshotSummary>> {
    match snapshot {
        Err(error) if error.outage => Err(error),
        snapshot => Ok(snapshot.map(SnapshotSummary::from)),
    }
}

/// Whether a search needs this file to find the subjects and their exams.
fn is_landmark(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.eq_ignore_ascii_case(SKILL_FILE)
        || name.eq_ignore_ascii_case(BESIDE)
        || crate::formats::is_eval_file(name)
        || path.split('/').any(|folder| EXAM_FOLDERS[1..].contains(&folder))
        || is_manifest(path)
}

/// A subject's own path, its exams', and those that its exams refer to.
pub fn paths_of(root: &Root, subject: &Subject) -> Vec<String> {
    let loaded = subject.exams.iter().filter_map(|exam| exam.load(root).ok());
    let of =
        |it| [Snapshot::references(root, &it), Snapshot::companion_folders(root, subject, &it)];
    let mut paths: Vec<_> = loaded.flat_map(of).flatten().collect();
    paths.extend(subject.exams.iter().map(|exam| exam.path.clone()).chain([subject.path.clone()]));
    paths.sort();
    paths.dedup();
    paths
}
