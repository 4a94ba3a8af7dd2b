//! An exam runs on the working tree, and a commit holds the index. This tells where they part.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Past, Project};
use crate::error::Result;
use crate::process::platform;
use crate::root::{Root, SETTINGS};
use crate::rules::standing::Requirements;
use crate::subject::{Snapshot, Subject};
use crate::text::{self, MIB, shell_word};

/// A subject in the working tree, beside its staged version.
pub enum Likeness {
    /// Git would store it as it is staged, so its receipts are the staged version's too.
    Same(Requirements),
    /// Each file that differs, with what to do about it.
    Differs(Vec<String>),
}

impl Project {
    pub fn likeness(&self, staged: &Past, subject: &Subject) -> Result<Likeness> {
        let Some(here) = self.inventory.get(&subject.path).filter(|here| here.has_exam()) else {
            let gone = format!("{} or its exam is not in the working tree", subject.path);
            return Ok(Likeness::Differs(vec![gone]));
        };
        let here = match self.snapshot(here) {
            Ok(snapshot) => snapshot,
            Err(error) if error.outage => return Err(error),
            Err(error) => return Ok(Likeness::Differs(vec![error.one_line()])),
        };
        let there = staged.snapshot(subject)?;
        if here.requirements().version == there.requirements().version {
            return Ok(Likeness::Same(there.requirements()));
        }
        let (read_here, read_there) = (files_of(&self.root, &here), files_of(&staged.root, &there));
        let mut differences = Vec::new();
        for file in read_here.union(&read_there) {
            let word = shell_word(file);
            differences.extend(match (read_here.contains(file), read_there.contains(file)) {
                (true, true) => self.difference_in(staged, file)?,
                (true, false) => {
                    Some(format!("{file} is not staged: `git add {word}` (with `--force` if git ignores it), or move it away"))
                }
                (false, _) => {
                    Some(format!("{file} is only in the index: `git rm --cached {word}`"))
                }
            });
        }
        Ok(match differences.is_empty() {
            true => Likeness::Same(here.requirements()),
            false => Likeness::Differs(differences),
        })
    }

    fn difference_in(&self, staged: &Past, file: &str) -> Result<Option<String>> {
        let Some(object) = staged.tree.get(file) else { return Ok(None) };
        let (here, word) = (self.root.path(file), shell_word(file));
        let read = |path: &Path| text::read_bytes(path, 256 * MIB);
        if read(&here)? != read(&staged.root.path(file))?
            && !self.require_git("--staged")?.would_store(file, object)?
        {
            return Ok(Some(format!("{file} has changes that are not staged: `git add {word}`")));
        }
        let is_executable = platform::is_executable(&fs_err::metadata(&here)?);
        let sign = if is_executable { '+' } else { '-' };
        Ok((is_executable != object.executable).then(|| {
            format!("{file} is staged with another mode: `git add --chmod={sign}x {word}`")
        }))
    }
}

/// The files that a snapshot was made from, by their real paths.
fn files_of(root: &Root, snapshot: &Snapshot) -> BTreeSet<String> {
    let paths =
        snapshot.watched.iter().map(String::as_str).chain([SETTINGS]).map(|it| root.path(it));
    paths.filter(|path| path.is_file()).map(|file| root.key(&file)).collect()
}
