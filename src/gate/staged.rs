//! An exam runs on the working tree, and a commit holds the index. This tells where they part.

use std::collections::BTreeSet;
use std::path::Path;

use super::Scope;
use super::status::Current;
use crate::error::Result;
use crate::past::Past;
use crate::process::platform;
use crate::project::Project;
use crate::root::{Root, SETTINGS};
use crate::rules::standing::{self, Require, Requirements};
use crate::store::ledger::Ledger;
use crate::subject::{Snapshot, Subject};
use crate::text::{self, MIB, shell_word};

/// A subject in the working tree, beside its staged version.
enum WorkingCopy {
    /// Git would store it as it is staged, so its receipts are the staged version's too.
    AsStaged(Requirements),
    /// Each file that differs, with what to do about it.
    Differs(Vec<String>),
}

/// A staged subject that lacks a pass takes the working tree's receipts, if git would store that
/// as it is staged. Otherwise this returns a note on how the two differ.
pub(super) fn reconcile(
    project: &Project,
    ledger: &Ledger,
    staged: &Past,
    current: &mut Current,
) -> Result<Option<String>> {
    let (path, policy) = (&current.path, Scope::Staged.policy(&project.config));
    let standing = current.readable().map(|it| standing::assess(it, ledger.of(path), &policy));
    let lacks_a_pass = standing.is_some_and(|it| it.objection(path, Require::Pass).is_some());
    let Some(subject) = staged.inventory.get(path).filter(|_| lacks_a_pass) else {
        return Ok(None);
    };
    match working_copy(project, staged, subject)? {
        WorkingCopy::AsStaged(requirements) => current.requirements = Some(Ok(requirements)),
        WorkingCopy::Differs(files) => return Ok(Some(not_as_staged(path, &files))),
    }
    Ok(None)
}

fn not_as_staged(subject: &str, files: &[String]) -> String {
    const MOST_NAMED: usize = 8;
    let named: String = files.iter().take(MOST_NAMED).map(|file| format!("\n  {file}")).collect();
    let more = files.len().saturating_sub(MOST_NAMED);
    let more = if more > 0 { format!("\n  and {more} more") } else { String::new() };
    format!(
        "A run examines the working tree, where {subject} is not as it is staged. \
         Make the two agree first:{named}{more}"
    )
}

fn working_copy(project: &Project, staged: &Past, subject: &Subject) -> Result<WorkingCopy> {
    let Some(here) = project.inventory.get(&subject.path).filter(|here| here.has_exam()) else {
        let gone = format!("{} or its exam is not in the working tree", subject.path);
        return Ok(WorkingCopy::Differs(vec![gone]));
    };
    let here = match project.snapshot(here) {
        Ok(snapshot) => snapshot,
        Err(error) if error.outage => return Err(error),
        Err(error) => return Ok(WorkingCopy::Differs(vec![error.one_line()])),
    };
    let there = staged.snapshot(subject)?;
    if here.requirements().version == there.requirements().version {
        return Ok(WorkingCopy::AsStaged(there.requirements()));
    }
    let (read_here, read_there) = (files_of(&project.root, &here), files_of(&staged.root, &there));
    let mut differences = Vec::new();
    for file in read_here.union(&read_there) {
        let word = shell_word(file);
        differences.extend(match (read_here.contains(file), read_there.contains(file)) {
            (true, true) => difference_in(project, staged, file)?,
            (true, false) => {
                Some(format!("{file} is not staged: `git add {word}` (with `--force` if git ignores it), or move it away"))
            }
            (false, _) => {
                Some(format!("{file} is only in the index: `git rm --cached {word}`"))
            }
        });
    }
    Ok(match differences.is_empty() {
        true => WorkingCopy::AsStaged(here.requirements()),
        false => WorkingCopy::Differs(differences),
    })
}

fn difference_in(project: &Project, staged: &Past, file: &str) -> Result<Option<String>> {
    let Some(object) = staged.tree.get(file) else { return Ok(None) };
    let (here, word) = (project.root.path(file), shell_word(file));
    let read = |path: &Path| text::read_bytes(path, 256 * MIB);
    if read(&here)? != read(&staged.root.path(file))?
        && !project.require_git("--staged")?.would_store(file, object)?
    {
        return Ok(Some(format!("{file} has changes that are not staged: `git add {word}`")));
    }
    let is_executable = platform::is_executable(&fs_err::metadata(&here)?);
    let sign = if is_executable { '+' } else { '-' };
    Ok((is_executable != object.executable)
        .then(|| format!("{file} is staged with another mode: `git add --chmod={sign}x {word}`")))
}

/// The files that a snapshot was made from, by their real paths.
fn files_of(root: &Root, snapshot: &Snapshot) -> BTreeSet<String> {
    let paths =
        snapshot.watched.iter().map(String::as_str).chain([SETTINGS]).map(|it| root.path(it));
    paths.filter(|path| path.is_file()).map(|file| root.key(&file)).collect()
}
