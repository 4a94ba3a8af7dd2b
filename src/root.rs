//! Where a project's files are.

use std::io;
use std::path::{Component, Path, PathBuf};

pub const SETTINGS: &str = "skillexam.toml";
pub const EXAMS: &str = "exams";
pub const RECEIPTS: &str = "receipts";
pub const STATE: &str = ".skillexam";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Root {
    /// Holds the settings, central exams, receipts and state.
    pub dir: PathBuf,
    /// What subjects' paths are relative to: `dir`, or the home folder for personal skills.
    pub base: PathBuf,
}

impl Root {
    pub fn project(dir: &Path) -> Self {
        let dir = real(dir);
        Self { base: dir.clone(), dir }
    }

    pub fn personal(config_dir: &Path, home: &Path) -> Self {
        Self { dir: real(&config_dir.join("skillexam")), base: real(home) }
    }

    /// The nearest folder at or above `path` with a settings file, other than the personal root.
    pub fn above(path: &Path, personal: Option<&Self>) -> Option<Self> {
        // One that cannot be read marks a root all the same, and is reported from there.
        let found = path
            .ancestors()
            .find(|dir| dir.join(SETTINGS).symlink_metadata().is_ok())
            .map(Self::project);
        found.filter(|root| personal.is_none_or(|personal| personal.dir != root.dir))
    }

    pub fn is_personal(&self) -> bool {
        self.dir != self.base
    }

    pub fn settings(&self) -> PathBuf {
        self.dir.join(SETTINGS)
    }

    pub fn state(&self) -> PathBuf {
        self.dir.join(STATE)
    }

    pub fn receipts(&self) -> PathBuf {
        self.dir.join(RECEIPTS)
    }

    /// `path` as it is shown and stored: relative to the base where it lies inside.
    pub fn relative(&self, path: &Path) -> String {
        match path.strip_prefix(&self.base) {
            Ok(inside) if inside.as_os_str().is_empty() => ".".to_owned(),
            Ok(inside) => inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
            Err(_) => path.to_string_lossy().into_owned(),
        }
    }

    /// The one name of a file, however it was reached. What a link brings in from outside the root
    /// goes by the link's name, so that no record holds an absolute path.
    pub fn key(&self, path: &Path) -> String {
        let target = real(path);
        self.relative(if target.starts_with(&self.base) { &target } else { path })
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        tidy(&self.base.join(relative))
    }
}

/// Resolves links, also in the folders above a file that no longer exists.
pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real(parent).join(name),
        _ => tidy(path),
    })
}

/// Whether an error says that nothing is at a path, and not that it could not be looked at.
pub fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
        || error.raw_os_error() == Some(rustix::io::Errno::LOOP.raw_os_error())
}

/// Whether there is plainly nothing at `path`, not even a link that leads nowhere.
pub fn is_absent(path: &Path) -> bool {
    path.symlink_metadata().is_err_and(|error| is_absence(&error))
}

/// Removes `.` and `..` without looking at the disk.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidied.file_name().is_some() => drop(tidied.pop()),
            other => tidied.push(other),
        }
    }
    tidied
}

/// Whether the relative `path` is `folder` or lies in it.
pub fn within(path: &str, folder: &str) -> bool {
    folder == "."
        || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The last part of a stored path. Those stay strings, since digests depend on their byte order.
pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}
