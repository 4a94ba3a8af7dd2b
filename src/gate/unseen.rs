//! What the gate should see and cannot. None of it may pass for "nothing there".

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::error::{Error, Result};
use crate::formats::{self, BESIDE};
use crate::git::{Checkout, Paths};
use crate::past::Past;
use crate::project::Project;
use crate::root::{self, Root};
use crate::rules::standing::Objection;
use crate::store::ledger::Ledger;
use crate::subject::{Inventory, Problem, probe};
use crate::text::shell_word;

/// All that may hold an exam and is not read, for commands that only tell of it.
pub fn all(project: &Project) -> Result<Vec<Problem>> {
    let mut unseen = project.inventory.blind_spots.clone();
    unseen.extend(not_checked_out(project, project.config.gate.imported)?);
    unseen.extend(beyond_the_roots(project)?);
    Ok(unseen)
}

/// What git holds of the exams and their subjects, and the working tree lacks.
pub(super) fn not_checked_out(project: &Project, with_eval_files: bool) -> Result<Vec<Problem>> {
    let Checkout { absent_submodules, absent_files, .. } = project.checkout()?;
    if absent_submodules.is_empty() && absent_files.is_empty() {
        return Ok(Vec::new());
    }
    let reach = project.reach()?;
    let submodules = absent_submodules.iter().filter(|path| reach.meets(path));
    let is_exam = |file: &str| {
        Path::new(file).ends_with(BESIDE) || (with_eval_files && formats::may_be_eval_file(file))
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
pub(super) fn in_index(
    project: &Project,
    staged: &Past,
    head: Option<&Past>,
) -> Result<Vec<Problem>> {
    // A link out of the repository leads nowhere in git's copy, and somewhere here.
    let mut unseen = staged.inventory.blind_spots.clone();
    unseen.retain(|problem| probe(&project.root.path(&problem.path)).is_err());
    for (path, commit) in &staged.absent {
        let has_moved = head.is_none_or(|head| head.absent.get(path) != Some(commit));
        if has_moved && project.reach()?.meets(path) {
            unseen.push(absent_submodule(path));
        }
    }
    Ok(unseen)
}

/// The skills that have an exam, and lie where no search goes.
pub fn beyond_the_roots(project: &Project) -> Result<Vec<Problem>> {
    if project.root.is_personal() || project.config.source.is_none() {
        return Ok(Vec::new());
    }
    let files = match project.git()? {
        Some(git) => Vec::from_iter(git.unignored()?.0),
        None => {
            let everywhere = Config { source: None, ..project.config.clone() };
            let subjects = Inventory::for_the_gate(&project.root, &everywhere)?.subjects;
            subjects.into_iter().flat_map(|it| it.exams).map(|exam| exam.path).collect()
        }
    };
    project.inventory.passed_over(&project.root, &project.config, &files)
}

fn absent_submodule(path: &str) -> Problem {
    let update = format!("git submodule update --init --recursive {}", shell_word(path));
    let error = Error::new(format!("the submodule {path} is not checked out"))
        .hint(format!("run `{update}`, or set `submodules: recursive` on the checkout step in CI"))
        .hint("if no exam needs it, add it to `exclude` in skillexam.toml");
    Problem { path: path.to_owned(), error }
}

/// A failure that cannot be read would let a flaky subject pass for a green one.
pub(super) fn hidden_failures(root: &Root, ledger: &Ledger) -> Vec<Objection> {
    let objection = |(file, why): &(PathBuf, Error)| {
        let path = root.relative(&root::tidy(file));
        let error = Error::new(format!("{path} may hold a failure: {}", why.message))
            .hint("make it readable, or restore it from git");
        Objection::unseen(&path, &error)
    };
    ledger.hidden_failures().iter().map(objection).collect()
}
