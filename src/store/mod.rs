//! The only writer of records and state. Every file appears whole or not at all.

pub mod arms;
pub mod copies;
pub mod kept;
pub mod ledger;
pub mod log;
pub mod opinions;
pub mod runs;
pub mod state;
pub mod tariffs;
pub mod trim;

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::digest;
use crate::error::{Error, Result};
use crate::process::platform;
use crate::root::{self, Root};

/// Replaces a file in one step. State can be rebuilt, so it need not survive a power cut.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    write_whole(path, bytes, false)
}

/// Replaces a file in one step, and waits for the disk. A link is written through.
pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    write_whole(&root::real(path), bytes, true)
}

fn write_whole(path: &Path, bytes: &[u8], durable: bool) -> Result<()> {
    let dir = path.parent().unwrap_or(Path::new("."));
    let write = || {
        std::fs::create_dir_all(dir)?;
        // The name is litter, so a sweep that meets it takes no notice.
        let mut builder = tempfile::Builder::new();
        builder.suffix("~").permissions(platform::ordinary_permissions());
        let mut file = builder.tempfile_in(dir)?;
        file.as_file_mut().write_all(bytes)?;
        if durable {
            if let Ok(old) = path.metadata() {
                file.as_file().set_permissions(old.permissions())?;
            }
            file.as_file().sync_all()?;
        }
        file.persist(path)?;
        if durable { std::fs::File::open(dir)?.sync_all() } else { Ok(()) }
    };
    write().map_err(|error| unwritable(path, &error))
}

/// Nothing that the user wrote is at fault where our own files cannot be written.
fn unwritable(path: &Path, error: &std::io::Error) -> Error {
    Error::outage(format!("could not write {}: {error}", path.display()))
        .hint("make its folder writable, or free some space, and run this again")
}

/// Opening a named pipe would block for ever.
fn refuse_special(path: &Path) -> std::io::Result<()> {
    match path.metadata() {
        Ok(found) if !found.is_file() => Err(std::io::Error::other("it is not a regular file")),
        _ => Ok(()),
    }
}

fn open_to_append(path: &Path) -> Result<std::fs::File> {
    let open = |()| std::fs::OpenOptions::new().create(true).append(true).open(path);
    refuse_special(path).and_then(open).map_err(|error| unwritable(path, &error))
}

pub fn read_text(path: &Path) -> std::io::Result<String> {
    refuse_special(path).and_then(|()| std::fs::read_to_string(path))
}

/// One write, so that lines from several processes do not mix. The line break comes first, so that
/// a line cut short by a crash does not spoil the next.
pub fn append_line(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    let line = format!("\n{}", serde_json::to_string(value)?);
    open_to_append(path)?.write_all(line.as_bytes()).map_err(|error| unwritable(path, &error))
}

/// The lines that can be read; `None` if there is no such file.
pub fn read_lines<T: serde::de::DeserializeOwned>(path: &Path) -> Option<Vec<T>> {
    let bytes = refuse_special(path).and_then(|()| std::fs::read(path)).ok()?;
    let lines = bytes.split(|byte| *byte == b'\n');
    Some(lines.filter_map(|line| serde_json::from_slice(line).ok()).collect())
}

/// The state folder. It ignores itself, so that no transcript is committed by mistake.
pub fn state_dir(root: &Root) -> Result<PathBuf> {
    let dir = root.state();
    let ignore = dir.join(".gitignore");
    if !ignore.exists() {
        replace(&ignore, b"*\n")?;
    }
    Ok(dir)
}

/// A file name that is readable, safe on every system, and this text's own.
pub fn slug(text: &str) -> String {
    let last = text.rsplit('/').next().unwrap_or(text);
    let safe =
        last.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' });
    let safe: String = safe.take(40).collect();
    format!("{}-{}", safe.trim_matches('-'), digest::short(&digest::of(text)))
        .trim_start_matches('-')
        .to_owned()
}
