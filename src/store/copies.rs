//! Local copies of examined subjects, by content digest, so that a report can show what changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::digest;
use crate::error::Result;
use crate::root::Root;
use crate::subject::{Kind, Snapshot};
use crate::text::{self, MIB};

const COPIES: &str = "copies";
const STAND_IN: &str = "[large or not text; digest";
const FILE_LIMIT: usize = 256 * 1024;
const SUBJECT_LIMIT: usize = 4 * MIB as usize;

/// The text of a subject's files and of what it covers, by path from the root. One line stands for
/// a file that is large or is not text.
pub type Texts = BTreeMap<String, String>;

/// What one run examined.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Examined {
    /// Each subject's content digest.
    pub contents: BTreeMap<String, String>,
    /// From `--receipts`.
    pub receipts: Option<PathBuf>,
    /// What was wrong with each exam that it left out.
    #[serde(default)]
    pub broken: Vec<String>,
}

/// Copies the subjects, adds their digests to `examined`, and saves it as the run's.
pub fn keep<'a>(
    root: &Root,
    run: &str,
    mut examined: Examined,
    snapshots: impl Iterator<Item = &'a Snapshot>,
) -> Result<()> {
    let snapshots: Vec<_> = snapshots.collect();
    let digests = snapshots.iter().map(|of| (of.subject.path.clone(), of.content.clone()));
    examined.contents.extend(digests);
    super::replace(&examined_file(root, run), &serde_json::to_vec(&examined)?)?;
    for snapshot in snapshots {
        let file = file(root, &snapshot.content);
        // Its time says when it was last examined, and the oldest are trimmed first.
        if filetime::set_file_mtime(&file, filetime::FileTime::now()).is_err() {
            super::replace(&file, &serde_json::to_vec(&texts_of(snapshot))?)?;
        }
    }
    Ok(())
}

pub fn examined(root: &Root, run: &str) -> Examined {
    read(&examined_file(root, run)).unwrap_or_default()
}

pub fn texts(root: &Root, content: &str) -> Option<Texts> {
    read(&file(root, content))
}

pub fn is_a_stand_in(text: &str) -> bool {
    text.starts_with(STAND_IN)
}

pub fn texts_of(snapshot: &Snapshot) -> Texts {
    let subject = &snapshot.subject;
    let own = snapshot.files.0.iter().map(|(name, blob)| match subject.kind {
        Kind::Skill | Kind::Plugin if subject.path == "." => (name.clone(), blob),
        Kind::Skill | Kind::Plugin => (format!("{}/{name}", subject.path), blob),
        _ => (subject.path.clone(), blob),
    });
    let covered = snapshot
        .covered
        .0
        .iter()
        .chain(&snapshot.named.files.0)
        .map(|(path, blob)| (path.clone(), blob));
    let mut room = SUBJECT_LIMIT;
    let texts = own.chain(covered).map(|(path, blob)| {
        let fits = blob.bytes.len() <= FILE_LIMIT.min(room) && !blob.bytes.contains(&0);
        let text = fits
            .then(|| text::decode(&blob.bytes))
            .flatten()
            .unwrap_or_else(|| format!("{STAND_IN} {}]\n", digest::short(&blob.digest())));
        room = room.saturating_sub(text.len());
        (path, text)
    });
    texts.collect()
}

/// With the run, since the copies may be deleted and a run that forgot a broken exam looks green.
fn examined_file(root: &Root, run: &str) -> PathBuf {
    super::runs::dir(root).join(run).join("examined.json")
}

pub(super) fn dir(root: &Root) -> PathBuf {
    root.state().join(COPIES)
}

/// A digest comes from a receipt, which anyone can write, so it is never a path by itself.
pub(super) fn file(root: &Root, key: &str) -> PathBuf {
    dir(root).join(format!("{}.json", super::slug(key)))
}

fn read<T: DeserializeOwned>(file: &Path) -> Option<T> {
    serde_json::from_slice(&text::read_bytes(file, 64 * MIB).ok()?).ok()
}
