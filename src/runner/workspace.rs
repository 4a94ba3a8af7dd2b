//! A trial's own folder, outside the repository, and what the agent changed in it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use uuid::Uuid;

use crate::error::{Error, Result};
use crate::model::transcript::ChangedFile;
use crate::process::{Env, platform, reaper};
use crate::root::{self, Root};
use crate::subject::{Files, is_litter};
use crate::text::{self, MIB};
use crate::{digest, documents, installed};

/// A larger file is listed as changed, without its text. An Office file's text is cut to this.
const FILE_SHOWN: u64 = MIB;
const ALL_SHOWN: usize = 8 * MIB as usize;
const MOST_FILES: usize = 50_000;
/// A socket's path may have about a hundred bytes. Below a trial's folder lie those of our MCP
/// mocks and, on Linux, the longer ones of Claude Code's sandbox.
const LONGEST_PARENT: usize = if cfg!(target_os = "linux") { 40 } else { 64 };

/// Dropping it ends what still runs in it, and removes it.
pub struct Workspace {
    folder: PathBuf,
    pub dir: PathBuf,
    /// For mock programs and their log, and for what an agent's CLI needs beside the workspace.
    pub scratch: PathBuf,
    /// The agent's `TMPDIR`. Emptying it must not take the mocks off the PATH.
    pub temporary: PathBuf,
}

/// The digest, or for a large file the size, of everything in a workspace.
#[derive(Default)]
pub struct FileVersions(BTreeMap<String, String>);

impl Workspace {
    pub fn create(root: &Root, env: &Env) -> Result<Self> {
        let name = format!("skillexam-{}", &Uuid::new_v4().simple().to_string()[..12]);
        let folder = parent_folder(root, env).join(name);
        reaper::watch_folder(&folder);
        fs_err::create_dir(&folder)?;
        let (dir, scratch) = (folder.join("workspace"), folder.join("aux"));
        let workspace = Self { temporary: scratch.join("tmp"), folder, dir, scratch };
        fs_err::create_dir_all(&workspace.temporary)?;
        fs_err::create_dir(&workspace.dir)?;
        Ok(workspace)
    }

    /// On a full disk, a file that is missing or short says nothing about the agent.
    pub fn check_room(&self) -> Result<()> {
        if platform::is_nearly_full(&self.folder) {
            let parent = self.folder.parent().unwrap_or(&self.folder);
            let message = format!("the disk of {} is full", parent.display());
            return Err(Error::outage(message).hint("make room there, or set TMPDIR"));
        }
        Ok(())
    }

    /// Writes the files, and lists them without reading them back.
    pub fn fill(&self, files: &Files) -> Result<FileVersions> {
        files.write_into(&self.dir)?;
        let kept = files.0.iter().filter(|(path, _)| !path.split('/').any(is_litter));
        let listed = kept.map(|(path, blob)| match blob.bytes.len() as u64 {
            size if size > hashed_up_to(Path::new(path)) => (path.clone(), size.to_string()),
            _ => (path.clone(), digest::of(&blob.bytes)),
        });
        Ok(FileVersions(listed.collect()))
    }

    /// Without litter and installed packages.
    pub fn list(&self) -> FileVersions {
        self.list_after(&FileVersions::default())
    }

    /// What was listed before stays listed, even if the agent has installed packages around it.
    fn list_after(&self, before: &FileVersions) -> FileVersions {
        let entries = installed::all_but(&self.dir, |path| before.reaches(&path.to_string_lossy()));
        let files = entries.iter().filter(|entry| entry.file_type().is_file());
        let listed = files.filter_map(|file| {
            let path = file.path().strip_prefix(&self.dir).ok()?.to_string_lossy();
            if path.split('/').any(is_litter) {
                return None;
            }
            let version = match text::read_bytes(file.path(), hashed_up_to(file.path())) {
                Ok(bytes) => digest::of(bytes),
                Err(_) => file.metadata().ok()?.len().to_string(),
            };
            Some((path.into_owned(), version))
        });
        FileVersions(listed.take(MOST_FILES).collect())
    }

    pub fn changes_since(&self, before: &FileVersions) -> Vec<ChangedFile> {
        let now = self.list_after(before);
        let mut shown = 0;
        let written = now.0.iter().filter(|(path, version)| before.0.get(*path) != Some(version));
        let written = written.map(|(path, _)| {
            let file = self.dir.join(path);
            let (text, unreadable) = match (shown < ALL_SHOWN).then(|| text_of(&file)) {
                Some(Ok(text)) => (text, false),
                Some(Err(why)) if documents::is_office(&file) => (why, true),
                _ => (ChangedFile::NOT_SHOWN.to_owned(), false),
            };
            shown += text.len();
            ChangedFile { path: path.clone(), text: Some(text), unreadable }
        });
        let deleted = before.0.keys().filter(|path| !now.0.contains_key(*path));
        let deleted =
            deleted.map(|path| ChangedFile { path: path.clone(), text: None, unreadable: false });
        written.chain(deleted).collect()
    }
}

impl FileVersions {
    /// Whether it has this file, or any in this folder.
    fn reaches(&self, path: &str) -> bool {
        let folder = format!("{path}/");
        let next = self.0.range(folder.clone()..).next();
        self.0.contains_key(path) || next.is_some_and(|(file, _)| file.starts_with(&folder))
    }
}

/// An Office file is shown at any size that can be read, so no edit to it may be missed.
fn hashed_up_to(file: &Path) -> u64 {
    if documents::is_office(file) { documents::OFFICE_LIMIT } else { FILE_SHOWN }
}

fn text_of(file: &Path) -> Result<String, String> {
    let text = documents::read(file, FILE_SHOWN)?.into_labelled_text();
    Ok(text::cut_middle(&text, FILE_SHOWN as usize).into_owned())
}

impl Drop for Workspace {
    fn drop(&mut self) {
        platform::end_processes_in(&self.folder);
        platform::remove_folder(&self.folder);
    }
}

/// Agents load rule files from the folders above them, so this lies neither in the repository nor
/// in the home folder.
fn parent_folder(root: &Root, env: &Env) -> PathBuf {
    let preferred = root::real(Path::new(env.get("TMPDIR").unwrap_or("/tmp")));
    let mut avoided = env.home.iter().chain([&root.base]);
    let unsuitable =
        avoided.any(|dir| dir.parent().is_some() && preferred.starts_with(root::real(dir)));
    let too_long =
        preferred.as_os_str().len() > LONGEST_PARENT && tempfile::tempfile_in("/tmp").is_ok();
    if unsuitable || too_long { root::real(Path::new("/tmp")) } else { preferred }
}
