//! What the gate should see and cannot. None of it may pass for "nothing there".

use std::collections::BTreeSet;
use std::path::Path;

use super::past::paths_of;
use super::{Past, Project};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::formats::{self, BESIDE};
use crate::git::{Checkout, Paths};
use crate::host::HOSTS;
use crate::protected;
use crate::root::{self, EXAMS, Root};
use crate::store::ledger::{FAILED, Ledger, RECORD_LIMIT};
use crate::subject::{Inventory, Problem, probe};
use crate::text::{self, shell_word};

impl Project {
    /// All that may hold an exam and is not read, for commands that only tell of it.
    pub fn unseen(&self) -> Result<Vec<Problem>> {
        let mut unseen = self.inventory.blind_spots.clone();
        unseen.extend(self.not_checked_out(self.config.gate.imported)?);
        unseen.extend(self.beyond_the_roots()?);
        Ok(unseen)
    }

    /// What git holds of the exams and their subjects, and the working tree lacks.
    pub fn not_checked_out(&self, with_eval_files: bool) -> Result<Vec<Problem>> {
        let Checkout { absent_submodules, absent_files, .. } = self.checkout()?;
        if absent_submodules.is_empty() && absent_files.is_empty() {
            return Ok(Vec::new());
        }
        let reach = self.reach()?;
        let submodules = absent_submodules.iter().filter(|path| reach.meets(path));
        let is_exam = |file: &str| {
            Path::new(file).ends_with(BESIDE)
                || (with_eval_files && formats::may_be_eval_file(file))
        };
        let files = absent_files
            .iter()
            .filter(|file| reach.inputs.hold(file) || (is_exam(file) && reach.meets(file)));
        let folders = files.map(|file| file.rsplit_once('/').map_or(&**file, |(folder, _)| folder));
        let mut outermost = Paths::default();
        for folder in folders.collect::<BTreeSet<_>>() {
            if !outermost.hold(folder) {
                outermost.0.insert(folder.to_owned());
            }
        }
        let folders = outermost.0.into_iter().map(|path| {
            let error = Error::new(format!("the sparse checkout leaves out files of {path}"))
                .hint(format!("run `git sparse-checkout add {}`", shell_word(&path)));
            Problem { path, error }
        });
        Ok(submodules.map(|path| absent_submodule(path)).chain(folders).collect())
    }

    /// What the commit that is staged would bring, or leave, out of sight.
    pub fn unseen_in_index(&self, staged: &Past, head: Option<&Past>) -> Result<Vec<Problem>> {
        // A link out of the repository leads nowhere in git's copy, and somewhere here.
        let mut unseen = staged.inventory.blind_spots.clone();
        unseen.retain(|problem| probe(&self.root.path(&problem.path)).is_err());
        for (path, commit) in &staged.absent {
            let has_moved = head.is_none_or(|head| head.absent.get(path) != Some(commit));
            if has_moved && self.reach()?.meets(path) {
                unseen.push(absent_submodule(path));
            }
        }
        Ok(unseen)
    }

    /// The skills that have an exam, and lie where no search goes.
    pub fn beyond_the_roots(&self) -> Result<Vec<Problem>> {
        if self.root.is_personal() || self.config.source.is_none() {
            return Ok(Vec::new());
        }
        let files = match self.git()? {
            Some(git) => Vec::from_iter(git.unignored()?.0),
            None => {
                let everywhere = Config { source: None, ..self.config.clone() };
                let subjects = Inventory::for_the_gate(&self.root, &everywhere)?.subjects;
                subjects.into_iter().flat_map(|it| it.exams).map(|exam| exam.path).collect()
            }
        };
        self.inventory.passed_over(&self.root, &self.config, &files)
    }

    /// A failure that cannot be read would let a flaky subject pass for a green one.
    pub fn hidden_failures(&self, ledger: &Ledger) -> Vec<Problem> {
        let runs = self.runs_apart.clone().unwrap_or_else(|| self.root.receipts());
        hidden_failures(&self.root, &runs, ledger)
    }

    /// Whether what lies at `path` could be part of `subject` or its exam. A link or a central exam
    /// may lead anywhere, so that holds for every subject that is not found.
    pub fn may_depend_on(&self, subject: &str, path: &str) -> bool {
        let found = self.inventory.get(subject).filter(|found| found.can_be_run());
        found.is_none_or(|found| {
            let paths = paths_of(&self.root, &found.with_all_exams()).into_iter();
            let paths = Paths(paths.chain([EXAMS.to_owned()]).collect());
            paths.hold(path) || paths.any_within(path)
        })
    }

    pub(super) fn reach(&self) -> Result<Reach> {
        let root = &self.root;
        let standard = HOSTS.iter().flat_map(|host| host.places).map(|(place, _)| *place);
        let places = standard.chain(self.config.roots()).map(|it| root.key(&root.path(it)));
        let inputs = self.inventory.examined().flat_map(|subject| paths_of(root, subject));
        let own = [EXAMS.to_owned(), protected::records_path(root)];
        Ok(Reach {
            places: Paths(places.collect()),
            inputs: Paths(inputs.chain(own).collect()),
            exclusions: self.config.exclusions()?,
        })
    }
}

/// The parts of the project that the gate looks at.
pub(super) struct Reach {
    /// Where subjects are searched for.
    places: Paths,
    /// The subjects with exams, what those refer to, and the records.
    inputs: Paths,
    exclusions: globset::GlobSet,
}

impl Reach {
    /// Whether `path` lies in one of them, or one of them in it.
    pub fn meets(&self, path: &str) -> bool {
        let meets = |paths: &Paths| paths.hold(path) || paths.any_within(path);
        meets(&self.inputs) || (meets(&self.places) && !self.exclusions.is_match(path))
    }
}

fn absent_submodule(path: &str) -> Problem {
    let update = format!("git submodule update --init --recursive {}", shell_word(path));
    let error = Error::new(format!("the submodule {path} is not checked out"))
        .hint(format!("run `{update}`, or set `submodules: recursive` on the checkout step in CI"))
        .hint("if no exam needs it, add it to `exclude` in skillexam.toml");
    Problem { path: path.to_owned(), error }
}

/// The red receipts under `runs` that could not be opened, or their folder.
pub fn hidden_failures(root: &Root, runs: &Path, ledger: &Ledger) -> Vec<Problem> {
    let is_red = |file: &&Path| file.parent().is_some_and(|folder| folder.ends_with(FAILED));
    let files = ledger.rejected.iter().map(|(file, _)| file.as_path()).filter(is_red);
    let files = files.filter_map(|file| Some((file, text::read_bytes(file, RECORD_LIMIT).err()?)));
    let folder = runs.join(FAILED);
    let hidden = probe(&folder).err().map(|error| (folder.as_path(), error));
    let problem = |(file, why): (&Path, Error)| {
        let path = root.relative(&root::tidy(file));
        let error = Error::new(format!("{path} may hold a failure: {}", why.message))
            .hint("make it readable, or restore it from git");
        Problem { path, error }
    };
    files.chain(hidden).map(problem).collect()
}
