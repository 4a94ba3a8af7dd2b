//! A folder of state files, each replaced whole, and its lock.

use std::cell::RefCell;
use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::{ledger, replace};
use crate::digest;
use crate::error::{Error, Result};
use crate::root::Root;

const SCHEMA: u64 = 1;
const LOCK_PATIENCE: Duration = Duration::from_secs(20);
/// How long a session that owes nothing is remembered.
pub const MEMORY: Duration = Duration::from_hours(30 * 24);

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    schema: u64,
    state: T,
}

/// A folder of state files.
pub struct State {
    pub dir: PathBuf,
    lock: Option<File>,
    /// Files that could not be read, and were taken as empty.
    pub damage: RefCell<Vec<String>>,
}

impl State {
    /// For reading only. Every file is replaced whole, so that needs no lock.
    pub fn peek(root: &Root) -> Self {
        Self::at(root.state())
    }

    pub fn at(dir: PathBuf) -> Self {
        Self { dir, lock: None, damage: RefCell::default() }
    }

    /// The system releases the lock however its holder ends.
    pub fn lock(root: &Root) -> Result<Self> {
        Self::lock_at(super::state_dir(root)?)
    }

    pub fn lock_at(dir: PathBuf) -> Result<Self> {
        let lock = super::open_to_append(&dir.join("lock"))?;
        let started = Instant::now();
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(Self { lock: Some(lock), ..Self::at(dir) }),
                Err(TryLockError::Error(error)) => return Err(error.into()),
                Err(TryLockError::WouldBlock) if started.elapsed() > LOCK_PATIENCE => {
                    return Err(Error::outage(format!(
                        "another skillexam holds {}/lock",
                        dir.display()
                    )));
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(3)),
            }
        }
    }

    /// Removes the files in `folder` that nobody has written for [`MEMORY`] and `needed` disowns.
    pub fn forget(&self, folder: &str, needed: impl Fn(&str) -> bool) {
        let dir = self.dir.join(folder);
        for name in ledger::names_in(&dir) {
            let age = || dir.join(&name).metadata().ok()?.modified().ok()?.elapsed().ok();
            if age().is_some_and(|age| age > MEMORY) && !needed(name.trim_end_matches(".json")) {
                let _ = std::fs::remove_file(dir.join(&name));
            }
        }
    }

    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        self.read_upgrading(name, SCHEMA, |state: T| state)
    }

    /// For a file whose format has changed since schema 1, which held a `First`.
    pub fn read_upgrading<T: DeserializeOwned, First: DeserializeOwned>(
        &self,
        name: &str,
        newest: u64,
        upgrade: impl FnOnce(First) -> T,
    ) -> Option<T> {
        let path = self.dir.join(name);
        let problem = match super::read_text(&path) {
            Err(error) if crate::root::is_absence(&error) => return None,
            Err(error) => format!("could not be read ({error})"),
            Ok(json) => {
                let state = parse(&json, newest).or_else(|| parse(&json, SCHEMA).map(upgrade));
                match state.ok_or_else(|| serde_json::from_str::<Stored<Option<IgnoredAny>>>(&json))
                {
                    Ok(state) => return Some(state),
                    Err(Ok(Stored { schema, .. })) if schema > newest => {
                        format!("has schema {schema}, from a newer skillexam")
                    }
                    Err(_) => "is damaged".to_owned(),
                }
            }
        };
        self.note_damage(&path, &problem);
        None
    }

    pub fn note_damage(&self, path: &Path, problem: &str) {
        // Moved aside, so that it is reported once and nothing is lost.
        let is_moved =
            self.lock.is_some() && std::fs::rename(path, path.with_extension("damaged")).is_ok();
        let afresh = if is_moved { ", and was started afresh" } else { "" };
        self.damage.borrow_mut().push(format!("{} {problem}{afresh}", path.display()));
    }

    pub fn write(&self, name: &str, state: &impl Serialize) -> Result<()> {
        self.write_as(name, SCHEMA, state)
    }

    pub fn write_as(&self, name: &str, schema: u64, state: &impl Serialize) -> Result<()> {
        replace(&self.dir.join(name), &serde_json::to_vec(&Stored { schema, state })?)
    }

    /// Makes an empty file, and says whether it was not there before.
    pub fn set_flag(&self, folder: &str, name: &str) -> bool {
        let dir = self.dir.join(folder);
        let made = std::fs::create_dir_all(&dir).and_then(|()| File::create_new(dir.join(name)));
        !made.is_err_and(|error| error.kind() == ErrorKind::AlreadyExists)
    }

    pub fn clear_flags(&self, folder: &str, chosen: impl Fn(&str) -> bool) {
        let dir = self.dir.join(folder);
        for name in ledger::names_in(&dir).filter(|name| chosen(name)) {
            let _ = std::fs::remove_file(dir.join(name));
        }
    }

    /// Stores what never changes under its own digest, and returns the name to ask for it by.
    pub fn keep(&self, folder: &str, value: &impl Serialize) -> Result<String> {
        let digest = digest::of(serde_json::to_vec(value)?)[..24].to_owned();
        let name = format!("{folder}/{digest}.json");
        if !self.dir.join(&name).exists() {
            self.write(&name, value)?;
        }
        Ok(digest)
    }

    /// What [`Self::keep`] stored. `None` if it is lost, which counts as damage.
    pub fn kept<T: DeserializeOwned>(&self, folder: &str, digest: &str) -> Option<T> {
        let name = format!("{folder}/{digest}.json");
        if matches!(self.dir.join(&name).try_exists(), Ok(false)) {
            self.note_damage(&self.dir.join(&name), "is missing");
        }
        self.read(&name)
    }
}

fn parse<T: DeserializeOwned>(json: &str, schema: u64) -> Option<T> {
    let stored: Stored<T> = serde_json::from_str(json).ok()?;
    (stored.schema == schema).then_some(stored.state)
}
