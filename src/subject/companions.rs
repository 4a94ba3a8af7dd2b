//! The files that a checker or a setup script may read without the exam naming them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::files::{self, Blob, Reader};
use super::{Kind, Snapshot, Subject, materials};
use crate::digest::Digest;
use crate::error::Result;
use crate::formats::{self, EXAM_FOLDERS, ExamFile, Loaded};
use crate::model::exam::Scenario;
use crate::root::{self, EXAMS, Root};

/// By folder, and by path in it. A folder in the subject goes by its path from there, so that a
/// renamed subject answers for the same files.
#[derive(Debug, Default)]
pub struct Companions(pub BTreeMap<String, BTreeMap<String, Companion>>);

#[derive(Debug)]
pub struct Companion {
    pub digest: String,
    /// A scenario or the subject names it, and so it is hashed as theirs.
    pub is_named: bool,
}

impl Companions {
    pub(super) fn read(
        root: &Root,
        snapshot: &Snapshot,
        reader: &mut Reader,
        exams: &[Loaded],
    ) -> Result<Self> {
        let subject = &snapshot.subject;
        let wanted: BTreeSet<_> = exams.iter().flat_map(|it| folders(root, subject, it)).collect();
        if wanted.is_empty() {
            return Ok(Self::default());
        }
        let others = other_exams(root, subject, reader, exams);
        let mut search = CompanionSearch::new(root, snapshot, exams.iter().chain(&others));
        let mut companions = Self::default();
        for dir in wanted {
            reader.watched.push(root.relative(&dir));
            if dir.is_dir() && reader.may_enter(&dir) {
                search.walk(reader, &dir, &dir)?;
                search.entered.clear();
                companions.0.insert(key(root, subject, &dir), std::mem::take(&mut search.found));
            }
        }
        Ok(companions)
    }

    /// Of those that one scenario depends on. `None` if there are none.
    pub(super) fn digest_for(
        &self,
        root: &Root,
        subject: &Subject,
        exam_folder: &Path,
        scenario: &Scenario,
    ) -> Option<String> {
        let mut digest = None::<Digest>;
        for dir in folders_of(root, subject, exam_folder, scenario) {
            let folder = key(root, subject, &dir);
            let files = self.0.get(&folder).into_iter().flatten();
            for (name, file) in files.filter(|(_, file)| !file.is_named) {
                digest.get_or_insert_default().part(&folder).part(name).part(&file.digest);
            }
        }
        digest.map(|mut digest| digest.hex())
    }
}

/// Where an exam's companions would be, whether or not those folders exist.
pub(super) fn folders(root: &Root, subject: &Subject, loaded: &Loaded) -> BTreeSet<PathBuf> {
    let folder = loaded.folder(root);
    loaded.exam.scenarios.iter().flat_map(|it| folders_of(root, subject, &folder, it)).collect()
}

fn folders_of(
    root: &Root,
    subject: &Subject,
    exam_folder: &Path,
    scenario: &Scenario,
) -> BTreeSet<PathBuf> {
    let Some(programs) = materials::programs_run_by(scenario) else { return BTreeSet::new() };
    let private = exam_folder.join(EXAM_FOLDERS[0]);
    let beside = |name| Some(root::tidy(&exam_folder.join(name)).parent()?.to_owned());
    // What lies among the skill's own files is the skill, which is there to be edited.
    let is_the_skills = |dir: &Path| {
        subject.kind == Kind::Skill
            && dir.strip_prefix(root.path(&subject.path)).is_ok_and(|inner| {
                let top = inner.iter().next().unwrap_or_default().to_string_lossy();
                !super::is_beside_the_skill(&top, subject.path == ".")
            })
    };
    let is_ours = |dir: &Path| dir.starts_with(&root.base) || dir.starts_with(&root.dir);
    let dirs = programs.into_iter().filter_map(beside);
    let dirs = dirs.filter(|dir| is_ours(dir) && !dir.starts_with(&private) && !is_the_skills(dir));
    dirs.chain([private.clone()]).collect()
}

/// Whether a folder is there for an exam alone. In any other, subfolders are somebody else's.
fn is_an_exams_own(root: &Root, dir: &Path) -> bool {
    let path = root.relative(dir);
    let mut above = path.rsplit('/').skip(1);
    dir.ends_with(EXAM_FOLDERS[0]) || above.any(|it| it == EXAMS || EXAM_FOLDERS.contains(&it))
}

fn key(root: &Root, subject: &Subject, dir: &Path) -> String {
    let path = root.relative(dir);
    subject.inner(&path).map_or_else(|| path.clone(), str::to_owned)
}

/// The exams that are not being read, and whose scenarios may name files in the same folders.
fn other_exams(
    root: &Root,
    subject: &Subject,
    reader: &mut Reader,
    read: &[Loaded],
) -> Vec<Loaded> {
    // Hooks may not know of the eval files that lie apart, so those cannot decide a digest.
    let mut others: Vec<_> =
        subject.ungated.iter().filter(|it| it.share.is_none()).cloned().collect();
    let central: BTreeSet<_> = read.iter().map(|loaded| loaded.folder(root)).collect();
    for dir in central.iter().filter(|dir| dir.starts_with(root.dir.join(EXAMS))) {
        let paths = formats::names_in(dir).into_iter().map(|name| dir.join(name));
        let exams = paths.filter(|path| is_central_exam(root, path));
        others.extend(exams.map(|path| ExamFile::own(root.relative(&path))));
    }
    others.retain(|exam| read.iter().all(|loaded| loaded.path != exam.path));
    reader.watched.extend(others.iter().map(|exam| exam.path.clone()));
    // One that is broken is reported as its own subject's.
    others.iter().filter_map(|exam| exam.load(root).ok()).collect()
}

fn is_central_exam(root: &Root, path: &Path) -> bool {
    path.strip_prefix(root.dir.join(EXAMS)).is_ok_and(|inner| {
        inner.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"))
            && inner.iter().all(|folder| folder != "fixtures")
    })
}

struct CompanionSearch<'a> {
    root: &'a Root,
    subject: &'a Subject,
    /// Fixtures and attachments, which may change freely.
    workspaces: HashSet<PathBuf>,
    /// Programs, and the subject's content.
    named: HashSet<PathBuf>,
    /// Real paths, so that a cycle of links ends.
    entered: HashSet<PathBuf>,
    found: BTreeMap<String, Companion>,
}

impl<'a> CompanionSearch<'a> {
    fn new<'e>(
        root: &'a Root,
        snapshot: &'a Snapshot,
        exams: impl Iterator<Item = &'e Loaded>,
    ) -> Self {
        let subject = &snapshot.subject;
        let own = snapshot.files.0.keys().map(|name| subject.path_of(name));
        let shared = snapshot.covered.0.keys().chain(snapshot.named.files.0.keys()).cloned();
        let mut named: HashSet<_> = own.chain(shared).map(|path| root.path(&path)).collect();
        let mut workspaces = HashSet::new();
        for loaded in exams {
            let folder = loaded.folder(root);
            let at = |name: &str| root::tidy(&folder.join(name.replace('\\', "/")));
            for scenario in &loaded.exam.scenarios {
                let copied = scenario.fixture.iter().chain(scenario.attach.values());
                workspaces.extend(copied.map(|name| at(name)));
                let run = materials::programs_run_by(scenario).unwrap_or_default();
                let programs = materials::named_by(scenario).chain(run).map(at);
                named.extend(programs.filter(|path| !folder.starts_with(path)));
            }
        }
        Self { root, subject, workspaces, named, entered: HashSet::new(), found: BTreeMap::new() }
    }

    fn walk(&mut self, reader: &mut Reader, top: &Path, dir: &Path) -> Result<()> {
        if !self.entered.insert(root::real(dir)) {
            return Ok(());
        }
        reader.watched.push(self.root.relative(dir));
        let home = self.root.path(&self.subject.path);
        let names: Vec<_> = files::list(dir)?.into_iter().map(|(name, _)| name).collect();
        for name in &names {
            let path = dir.join(name);
            // At the project's top, most files have nothing to do with any program.
            let is_a_stranger = dir == self.root.base && !materials::is_script(name);
            if is_a_stranger
                || self.is_exam(&path)
                || formats::is_part_of_a_case(name, &names)
                || reader.is_ignored(&path, &home)?
            {
                continue;
            }
            if path.is_symlink() && !(path.exists() && reader.may_enter(&path)) {
                // Where it leads cannot be hashed, so it counts as git holds it.
                reader.watched.push(self.root.relative(&path));
                self.add(top, &path, &Blob::text(&fs_err::read_link(&path)?.to_string_lossy()));
            } else if path.is_file() {
                self.add(top, &path, &reader.file(&path)?);
            } else if path.is_dir()
                && is_an_exams_own(self.root, top)
                && !self.workspaces.contains(&path)
            {
                self.walk(reader, top, &path)?;
            }
        }
        Ok(())
    }

    fn is_exam(&self, path: &Path) -> bool {
        let shown = self.root.relative(path);
        is_central_exam(self.root, path)
            || self.subject.exams.iter().chain(&self.subject.ungated).any(|it| it.path == shown)
    }

    fn add(&mut self, top: &Path, path: &Path, blob: &Blob) {
        let is_named =
            path.ancestors().any(|it| self.named.contains(it) || self.workspaces.contains(it));
        let companion = Companion { digest: blob.digest(), is_named };
        self.found.insert(formats::route(top, path), companion);
    }
}
