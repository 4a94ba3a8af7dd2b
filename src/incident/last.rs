//! What `--from last` means.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::{RecordedSession, cwd_of};
use crate::error::{Error, Result};
use crate::host::{claude_code, codex};
use crate::process::Env;
use crate::root::{self, Root};
use crate::store;
use crate::subject::Subject;

/// The newest session that was held in this project, or else the subject's newest trial.
pub fn last(env: &Env, root: &Root, subject: &Subject) -> Result<(PathBuf, RecordedSession)> {
    // Deeper in Claude Code's folder lie the sessions of subagents.
    let claude = claude_code::HOME.folder(env).map(|dir| files(&dir.join("projects"), 2, "jsonl"));
    let codex = codex::HOME.folder(env).map(|dir| files(&dir.join("sessions"), 4, "jsonl"));
    let is_ours =
        |file: &PathBuf| cwd_of(file).is_some_and(|cwd| root::real(&cwd).starts_with(&root.base));
    let sessions =
        newest_first(claude.into_iter().chain(codex).flatten().collect()).filter(is_ours);

    let mut trials = files(&crate::store::runs::dir(root), 3, "json");
    let subjects_folder = store::slug(&subject.path);
    trials.retain(|file| file.parent().is_some_and(|dir| dir.ends_with(&subjects_folder)));
    let readable = |file: PathBuf| RecordedSession::read(&file).ok().map(|session| (file, session));
    sessions.chain(newest_first(trials)).find_map(readable).ok_or_else(|| {
        Error::new(
            "no session of Claude Code or Codex was held in this project, and no trial is saved",
        )
        .hint("name the session's file: `--from FILE`")
    })
}

fn files(dir: &Path, depth: usize, extension: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(dir).max_depth(depth).into_iter().flatten();
    let files =
        entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
    files.filter(|file| file.extension().is_some_and(|found| found == extension)).collect()
}

fn newest_first(mut files: Vec<PathBuf>) -> impl Iterator<Item = PathBuf> {
    files.sort_by_cached_key(|file| Reverse(file.metadata().and_then(|it| it.modified()).ok()));
    files.into_iter()
}
