//! A folder of state files, each replaced whole, and its lock.

use std::cell::RefCell;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::{ledger, replace};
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
        let dir = super::state_dir(root)?;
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
        let path = self.dir.join(name);
        let problem = match super::read_text(&path) {
            Err(error) if crate::root::is_absence(&error) => return None,
            Err(error) => format!("could not be read ({error})"),
            Ok(json) => match serde_json::from_str::<Stored<T>>(&json) {
                Ok(stored) if stored.schema == SCHEMA => return Some(stored.state),
                _ => match serde_json::from_str::<Stored<Option<IgnoredAny>>>(&json) {
                    Ok(Stored { schema, .. }) if schema > SCHEMA => {
                        format!("has schema {schema}, from a newer skillexam")
                    }
                    _ => "is damaged".to_owned(),
                },
            },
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
        replace(&self.dir.join(name), &serde_json::to_vec(&Stored { schema: SCHEMA, state })?)
    }
}
