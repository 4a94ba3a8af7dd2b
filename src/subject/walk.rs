//! How folders are walked for skills: in order of name, and through links.
//!
//! The search for exams, the guard and `list --host` each decide what to enter, and take every step
//! from here, so that they agree on what is a folder, a broken link and a skill.

use std::ffi::{OsStr, OsString};
use std::fs::FileType;
use std::io;
use std::path::{Path, PathBuf};

use super::SKILL_FILE;
use crate::root;

pub struct WalkedFolder {
    /// As it was reached.
    pub path: PathBuf,
    /// With links resolved. A walk ends a cycle by entering none of these twice.
    pub real: PathBuf,
    pub depth: usize,
}

pub enum Reached {
    Folder(WalkedFolder),
    File(PathBuf),
    /// A link that cannot be followed.
    Broken(PathBuf, io::Error),
}

impl Reached {
    pub fn at(path: PathBuf, depth: usize) -> Self {
        match path.metadata() {
            Ok(target) if target.is_dir() => Self::Folder(WalkedFolder::new(path, depth)),
            Ok(_) => Self::File(path),
            Err(why) => Self::Broken(path, why),
        }
    }
}

impl WalkedFolder {
    pub fn new(path: PathBuf, depth: usize) -> Self {
        Self { real: root::real(&path), path, depth }
    }

    /// Goes to one of its [`entries`]. Only a link costs a look at the disk.
    pub fn step(&self, name: impl AsRef<Path>, kind: FileType) -> Reached {
        let (path, depth) = (self.path.join(&name), self.depth + 1);
        if kind.is_symlink() {
            Reached::at(path, depth)
        } else if kind.is_dir() {
            Reached::Folder(Self { path, real: self.real.join(name), depth })
        } else {
            Reached::File(path)
        }
    }
}

/// All that is in a folder, sorted.
pub fn entries(dir: &Path) -> io::Result<Vec<(OsString, FileType)>> {
    let mut entries = Vec::new();
    for entry in fs_err::read_dir(dir)? {
        let entry = entry?;
        entries.push((entry.file_name(), entry.file_type()?));
    }
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(entries)
}

/// The file that makes a folder a skill. Among sorted names, the upper-case spelling comes first.
pub fn skill_file<N: AsRef<OsStr>>(names: impl IntoIterator<Item = N>) -> Option<N> {
    names.into_iter().find(|name| name.as_ref().eq_ignore_ascii_case(SKILL_FILE))
}

pub fn skill_file_in(dir: &Path) -> Option<OsString> {
    skill_file(entries(dir).ok()?.into_iter().map(|(name, _)| name))
}
