//! Finds subjects and their exams, by path and never by name.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use globset::GlobSet;

use super::apart::{self, SeparateEvals};
use super::identify::{KindFolder, at, file_kind, file_subject, folder_kind, names_in, skill};
use super::sight::{blind_spot, dangling, probe};
use super::walk::{self, Reached, WalkedFolder};
use super::{Kind, SKILL_FILE, Subject};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::formats::{self, EVALS, EXAM_LIMIT, ExamFile};
use crate::host::HOSTS;
use crate::root::{self, EXAMS, RECEIPTS, Root, SETTINGS};
use crate::text;

const MAX_DEPTH: usize = 32;

#[derive(Debug, Default)]
pub struct Inventory {
    /// Sorted by path.
    pub subjects: Vec<Subject>,
    /// Exams that examine nothing.
    pub orphans: Vec<Problem>,
    /// Other tools' eval files whose cases belong to no subject.
    pub strays: Vec<Problem>,
    /// Folders and links that could not be followed.
    pub unreadable: Vec<Problem>,
    /// Those of them, and of the places to search, that may hide an exam. They shut the gate.
    pub blind_spots: Vec<Problem>,
    /// While none of these paths changes, another search would find the same.
    pub searched: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Problem {
    pub path: String,
    pub error: Error,
}

impl Inventory {
    pub fn take(root: &Root, config: &Config) -> Result<Self> {
        Self::search(root, config, true)
    }

    /// For hooks: without the eval files that lie apart from their subjects, unless those gate.
    pub fn for_the_gate(root: &Root, config: &Config) -> Result<Self> {
        Self::search(root, config, config.gate.imported)
    }

    fn search(root: &Root, config: &Config, with_apart: bool) -> Result<Self> {
        let mut search = SubjectSearch::new(root, config.exclusions()?);
        let hosts = HOSTS.iter();
        let places =
            hosts.flat_map(|host| if root.is_personal() { host.home_places } else { host.places });
        for (place, kind) in places {
            search.start(place, Some(*kind));
        }
        match &config.source {
            _ if root.is_personal() && config.roots.is_none() => {}
            Some(_) => {
                search.look_above(&config.roots());
                config.roots().iter().for_each(|place| search.start(place, None));
            }
            None => search.start(".", None),
        }
        search.inventory.searched.push(SKILL_FILE.to_owned());
        if !root.is_personal() && walk::skill_file_in(&root.base).is_some() {
            search.start(".", None);
        }
        search.central_exams(&root.dir.join(EXAMS), 0);
        if with_apart {
            search.assign_apart();
        }
        if config.gate.imported {
            let is_evals = |path: &&String| path.split('/').any(|folder| folder == EVALS);
            let evals: Vec<_> =
                search.inventory.searched.iter().filter(is_evals).cloned().collect();
            evals.iter().for_each(|path| search.probe(&root.path(path)));
        }
        let mut inventory = search.inventory;
        inventory.subjects =
            search.found.into_values().map(|subject| subject.gated_by(config)).collect();
        inventory.searched.sort();
        inventory.searched.dedup();
        Ok(inventory)
    }

    /// The subject that a search found at `path`, mostly without another. Its central exams are
    /// among `inputs`. For an orphaned exam, the error says why it is one.
    pub fn one(root: &Root, config: &Config, path: &str, inputs: &[String]) -> Result<Subject> {
        if Self::takes_a_search(root, config, path, inputs) {
            let found = Self::for_the_gate(root, config)?.get(path).cloned();
            return found.filter(Subject::has_exam).ok_or_else(|| orphaned(path));
        }
        let mut search = SubjectSearch::new(root, GlobSet::empty());
        let exams = root.relative(&root.dir.join(EXAMS));
        let is_central = |input: &&String| {
            root::within(input, &exams)
                && input.to_lowercase().ends_with(".toml")
                && !input.contains("/fixtures/")
        };
        for input in inputs.iter().filter(is_central) {
            search.attach(ExamFile::own(input.clone()))?;
        }
        if config.gate.imported {
            (search.apart, search.exclusions) =
                (SeparateEvals::above(root, path), config.exclusions()?);
            search.assign_apart();
        }
        let beside = || at(root, &root.path(path)).filter(Subject::has_exam);
        let found = search.found.remove(path).or_else(beside);
        found.map(|subject| subject.gated_by(config)).ok_or_else(|| orphaned(path))
    }

    /// Whether it may have cases outside itself and its plugin. Any skill could take those from it.
    pub fn takes_a_search(root: &Root, config: &Config, path: &str, inputs: &[String]) -> bool {
        if !config.gate.imported {
            return false;
        }
        let (home, plugins) = (root.path(path), SeparateEvals::above(root, path));
        let is_near = |file: &Path| {
            file.parent() == Some(&home) || file.starts_with(home.join(EVALS)) || plugins.hold(file)
        };
        inputs.iter().any(|input| formats::may_be_eval_file(input) && !is_near(&root.path(input)))
    }

    pub fn get(&self, path: &str) -> Option<&Subject> {
        let at = self.subjects.binary_search_by(|subject| subject.path.as_str().cmp(path)).ok()?;
        self.subjects.get(at)
    }

    pub fn examined(&self) -> impl Iterator<Item = &Subject> {
        self.subjects.iter().filter(|subject| subject.has_exam())
    }
}

struct SubjectSearch<'a> {
    root: &'a Root,
    exclusions: GlobSet,
    /// Real paths, so that a cycle of links ends.
    visited: HashSet<PathBuf>,
    found: BTreeMap<String, Subject>,
    apart: SeparateEvals,
    inventory: Inventory,
}

impl<'a> SubjectSearch<'a> {
    fn new(root: &'a Root, exclusions: GlobSet) -> Self {
        let (visited, found, apart, inventory) = Default::default();
        Self { root, exclusions, visited, found, apart, inventory }
    }

    /// A plugin's evals lie beside its skills, and so above where the search for them starts.
    fn look_above(&mut self, places: &[impl AsRef<str>]) {
        let root = self.root;
        let paths: Vec<_> = places.iter().map(|place| root.path(place.as_ref())).collect();
        let above = paths.iter().flat_map(|path| path.ancestors().skip(1)).chain([&*root.base]);
        let above = above.filter(|dir| dir.starts_with(&root.base) && !root.is_personal());
        for dir in above.collect::<BTreeSet<_>>() {
            self.inventory.searched.push(root.relative(&dir.join(EVALS)));
            let mut upward = dir.ancestors().take_while(|dir| *dir != root.base).chain([dir]);
            if !upward.any(|dir| dir.join(SKILL_FILE).exists()) {
                self.note_apart(dir, &names_in(dir));
            }
        }
    }

    /// A plugin's evals are not searched for subjects, since a skill among them is a fixture.
    fn note_apart(&mut self, dir: &Path, names: &[String]) {
        let evals = self.apart.note(self.root, dir, names);
        self.visited.extend(evals.as_deref().map(root::real));
    }

    fn assign_apart(&mut self) {
        let assigned = std::mem::take(&mut self.apart).assign(self.root, self.found.values());
        let is_wanted = |path: &str| !self.exclusions.is_match(path);
        self.inventory.searched.extend(assigned.searched);
        let mut strays = assigned.strays;
        strays.retain(|stray| is_wanted(&stray.path));
        if !strays.is_empty() {
            let imported = apart::imported_files(self.root, self.found.values());
            strays.retain(|stray| !imported.contains(&stray.path));
        }
        self.inventory.strays = strays;
        for (path, file) in assigned.shares {
            if !is_wanted(&path) || !is_wanted(&file.path) {
                continue;
            }
            if !self.found.contains_key(&path) {
                let subject = at(self.root, &self.root.path(&path));
                self.found.extend(subject.map(|subject| (path.clone(), subject)));
            }
            if let Some(subject) = self.found.get_mut(&path) {
                subject.exams.push(file);
            }
        }
    }

    fn start(&mut self, place: &str, kind: Option<Kind>) {
        let path = self.root.path(place);
        self.inventory.searched.push(place.to_owned());
        let kind = kind.or_else(|| folder_kind(&path));
        if path.is_dir() {
            let holder = kind.map(|kind| KindFolder { kind, dir: &path });
            self.folder(&WalkedFolder::new(path.clone(), 0), holder);
        } else if path.is_file() {
            self.add(file_subject(self.root, &path, None, kind.unwrap_or(Kind::Rule)));
        } else if holds_skills(kind) {
            self.probe(&path);
        }
    }

    fn probe(&mut self, path: &Path) {
        let Err(error) = probe(path) else { return };
        // One bad link above several places is one problem.
        let mut inside = path.ancestors().take_while(|above| *above != self.root.base);
        let culprit = inside.find(|above| above.symlink_metadata().is_ok());
        let culprit = culprit.filter(|found| found.is_symlink()).unwrap_or(path);
        self.note_blind_spot(self.root.relative(culprit), &probe(culprit).err().unwrap_or(error));
    }

    fn note_blind_spot(&mut self, path: String, why: &Error) {
        let is_known = self.inventory.blind_spots.iter().any(|known| known.path == path);
        if !is_known && !self.exclusions.is_match(&path) {
            self.inventory.searched.push(path.clone());
            self.inventory.blind_spots.push(blind_spot(path, why));
        }
    }

    fn folder(&mut self, folder: &WalkedFolder, holder: Option<KindFolder>) {
        let WalkedFolder { path: dir, real, depth } = folder;
        let shown = self.root.relative(dir);
        if self.exclusions.is_match(&shown) || !self.visited.insert(real.clone()) {
            return;
        }
        let Some(entries) = self.list(dir, *depth) else { return };
        let names: Vec<_> = entries.iter().map(|(name, _)| name.clone()).collect();
        let has = |wanted: &str| names.iter().any(|name| name == wanted);
        let is_root = *real == self.root.base;
        let holds_worktrees =
            || HOSTS.iter().filter_map(|host| host.worktrees).any(|it| shown.ends_with(it));
        if !is_root && (has(SETTINGS) || has("CACHEDIR.TAG") || holds_worktrees()) {
            return;
        }
        // A link that is pointed elsewhere shows in its own stamp.
        self.inventory.searched.push(shown);
        let home = if real.starts_with(&self.root.base) { real } else { dir };
        if let Some(main) = walk::skill_file(&names) {
            let beside = formats::beside(self.root, home, &names);
            self.inventory.searched.extend(beside.searched);
            self.add(skill(self.root, home, dir, main, beside.exams));
            if !is_root {
                return;
            }
        } else if has(formats::BESIDE) {
            let path = self.root.relative(&home.join(formats::BESIDE));
            self.inventory.orphans.push(Problem { error: orphaned(&path), path });
            return;
        } else {
            self.note_apart(home, &names);
        }
        for (name, kind) in entries {
            match folder.step(&name, kind) {
                Reached::Broken(path, why) => {
                    let error = if root::is_absence(&why) { dangling() } else { why.into() };
                    let path = self.root.relative(&path);
                    // Among a project's other files, such a link is most likely a build's.
                    let at_start =
                        *depth == 0 && !is_root && holds_skills(holder.map(|it| it.kind));
                    if at_start || dir.ends_with("skills") || name == "skills" {
                        self.note_blind_spot(path.clone(), &error);
                    }
                    self.inventory.unreadable.push(Problem { path, error });
                }
                Reached::File(path) => {
                    if let Some(kind) = file_kind(&name, holder) {
                        self.add(file_subject(self.root, &path, holder, kind));
                    }
                }
                Reached::Folder(_) if is_root && holds_our_files(&name, &names) => {}
                Reached::Folder(inner) => {
                    let own =
                        folder_kind(&inner.path).map(|kind| KindFolder { kind, dir: &inner.path });
                    let outer = holder.filter(|holder| holder.kind != Kind::Skill);
                    self.folder(&inner, outer.or(own));
                }
            }
        }
    }

    fn list(&mut self, dir: &Path, depth: usize) -> Option<Vec<(String, std::fs::FileType)>> {
        let listed = match depth {
            0..=MAX_DEPTH => super::files::list(dir),
            _ => Err(Error::new(format!("folders are searched {MAX_DEPTH} levels deep"))),
        };
        let path = self.root.relative(dir);
        let note = |error| {
            self.note_blind_spot(path.clone(), &error);
            self.inventory.unreadable.push(Problem { path, error });
        };
        listed.map_err(note).ok()
    }

    fn add(&mut self, subject: Subject) {
        if !self.exclusions.is_match(&subject.path) {
            self.found.entry(subject.path.clone()).or_insert(subject);
        }
    }

    fn central_exams(&mut self, dir: &Path, depth: usize) {
        self.inventory.searched.push(self.root.relative(dir));
        if !dir.is_dir() {
            return self.probe(dir);
        }
        if depth > 0 && !self.visited.insert(root::real(dir)) {
            return;
        }
        for (name, _) in self.list(dir, depth).unwrap_or_default() {
            let file = dir.join(&name);
            let path = self.root.relative(&file);
            if name == "fixtures" || self.exclusions.is_match(&path) {
                continue;
            }
            if file.is_dir() {
                self.central_exams(&file, depth + 1);
            } else if name.to_lowercase().ends_with(".toml") {
                self.inventory.searched.push(path.clone());
                if let Err(error) = self.attach(ExamFile::own(path.clone())) {
                    self.inventory.orphans.push(Problem { path, error });
                }
            } else {
                self.probe(&file);
            }
        }
    }

    fn attach(&mut self, exam: ExamFile) -> Result<()> {
        let source = text::read(&self.root.path(&exam.path), EXAM_LIMIT)?;
        let named = match formats::toml::subject_of(&source) {
            Some(named) => named,
            None => formats::toml::parse_exam(&exam.path, &source)?.subject.ok_or_else(|| {
                Error::new("this exam does not say what it examines")
                    .at(&exam.path, &source, 0..0)
                    .hint(r#"add `subject = "path/from/the/root"` above its scenarios"#)
            })?,
        };
        self.inventory.searched.push(named.to_string());
        let subject = at(self.root, &self.root.path(&named)).ok_or_else(|| {
            Error::new(format!("there is no skill or file at `{named}`"))
                .at(&exam.path, &source, formats::toml::span_of(&source, &named))
                .hint("`subject` is a path from the root: correct it, or delete the exam")
        })?;
        if !self.exclusions.is_match(&subject.path) {
            self.found.entry(subject.path.clone()).or_insert(subject).exams.push(exam);
        }
        Ok(())
    }
}

/// Only a skill can hide its exam. Another kind's lies elsewhere, and is reported as an orphan.
fn holds_skills(place: Option<Kind>) -> bool {
    place.is_none_or(|kind| kind == Kind::Skill)
}

/// Whether a folder at the root holds exams or records. Skills among fixtures are no subjects.
fn holds_our_files(folder: &str, at_root: &[String]) -> bool {
    [EXAMS, RECEIPTS].contains(&folder)
        || (formats::EXAM_FOLDERS.contains(&folder) && walk::skill_file(at_root).is_some())
}

fn orphaned(exam: &str) -> Error {
    Error::new(format!("{exam} has no {SKILL_FILE} beside it"))
        .hint("restore the skill, or delete its exam")
}
