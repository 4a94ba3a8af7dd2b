//! The files that an agent left in a trial. They lie in a folder beside its transcript.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::Result;
use crate::text::{self, MIB};

pub const FILE_LIMIT: u64 = 16 * MIB;
pub const TRIAL_LIMIT: u64 = 64 * MIB;
pub const RUN_LIMIT: u64 = 256 * MIB;
/// In one trial.
pub const MOST_FILES: usize = 500;

#[derive(Debug)]
pub struct KeptFile {
    /// In the workspace, as the transcript's `files` have it.
    pub path: String,
    /// Where it is now.
    pub file: PathBuf,
    pub size: u64,
}

impl KeptFile {
    pub fn read(&self) -> Result<Vec<u8>> {
        text::read_bytes(&self.file, FILE_LIMIT)
    }
}

/// It exists only if a file was kept.
pub fn folder(transcript: &Path) -> PathBuf {
    transcript.with_extension("files")
}

/// Sorted. A file that the transcript lists as written is missing here if it was not kept.
pub fn list(transcript: &Path) -> Vec<KeptFile> {
    let folder = folder(transcript);
    let entries = WalkDir::new(&folder).follow_root_links(false).sort_by_file_name().into_iter();
    let files = entries.flatten().filter(|entry| entry.file_type().is_file());
    let kept = files.filter_map(|entry| {
        let path = entry.path().strip_prefix(&folder).ok()?.to_str()?.to_owned();
        Some(KeptFile { path, size: entry.metadata().ok()?.len(), file: entry.into_path() })
    });
    kept.collect()
}

pub fn save(transcript: &Path, path: &str, bytes: &[u8]) -> Result<()> {
    super::replace(&folder(transcript).join(path), bytes)
}
