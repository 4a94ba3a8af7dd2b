//! What the hooks remember between calls, under `.skillexam/`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::watch::Watch;
use crate::defaults::is_default;
use crate::digest;
use crate::error::Result;
use crate::model::key::Key;
use crate::model::record::READING;
use crate::rules::ratchet::{Term, Terms};
use crate::store::state::State;
use crate::store::{self, ledger, replace};

/// What the last look at the project found. All sessions share it.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Index {
    /// The [`READING`] that its fingerprints and terms were made under.
    #[serde(default)]
    pub reading: u32,
    /// Rises with each look that finds a change.
    pub sequence: u64,
    pub first_sequence: u64,
    pub looked_at: Timestamp,
    /// The last settings that could be read.
    pub settings: String,
    /// The digest of the terms of the settings in force.
    pub standard: String,
    pub search: Watch,
    /// The files that decide which settings hold, and what git ignores.
    pub rules: Watch,
    /// Relative where it can be, so that the project can be moved.
    pub git_dir: Option<PathBuf>,
    pub reflog_length: u64,
    pub seen: BTreeMap<String, Seen>,
    /// What the last search could not look into, and why.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub blind_spots: BTreeMap<String, String>,
    /// The skills with exams that lay outside the roots when they were last looked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub beyond_the_roots: Vec<String>,
}

impl Index {
    /// Its numbers start from the clock, above those that sessions recall from a lost index.
    pub fn new(now: Timestamp) -> Self {
        let sequence = now.as_microsecond().unsigned_abs();
        Self { reading: READING, sequence, first_sequence: sequence, ..Self::default() }
    }

    pub fn cannot_see(&self, path: &str) -> bool {
        self.blind_spots.keys().any(|spot| crate::root::within(path, spot))
    }
}

/// A subject with an exam, or one of the files that the gate itself rests on.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Seen {
    pub now: Sighting,
    #[serde(skip_serializing_if = "is_default")]
    pub before: Option<Sighting>,
    #[serde(skip_serializing_if = "is_default")]
    pub author: Author,
    /// When its files were last written, as of the look that found the change.
    pub changed_at: i64,
    pub watch: Watch,
    pub inputs: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sighting {
    /// Empty while there is nothing to examine.
    pub fingerprint: String,
    /// The digest of its terms, which are kept in a file of their own. Empty for no terms.
    pub terms: String,
    /// The digest of an exam or settings file that cannot be read.
    #[serde(skip_serializing_if = "is_default")]
    pub broken: Option<String>,
}

/// Who made the last change.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Author {
    /// It was like this at the first look.
    #[default]
    Unknown,
    /// A checkout or a pull brought it.
    Git,
    /// Its files are as they were, and other settings apply to them.
    Settings,
    /// Found by the look with this number. A session whose turn was open then may still take it.
    Unclaimed(u64),
    Session(String),
}

/// The edit hook's note that a session wrote a file, left for the next look to settle.
#[derive(Debug, Serialize, Deserialize)]
pub struct Claim {
    pub session: String,
    pub subject: String,
    pub changed_at: i64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub turn_open: bool,
    /// The index's sequence number at its last look.
    pub last_look: Option<u64>,
    pub pending: BTreeMap<String, Pending>,
    /// The fingerprints of its edits that were undone, by path.
    pub undone: BTreeMap<String, String>,
    pub reminded: BTreeSet<String>,
    /// Refused close-outs in a row.
    pub refusals: u32,
    pub was_refused: bool,
    pub waited_seconds: u64,
    /// What it was released from, and is not refused for again.
    pub released: BTreeSet<String>,
    /// What the user has been told once already.
    pub told: BTreeSet<String>,
    pub later: Option<Later>,
    pub last_event: Option<Delivery>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pending {
    /// The fingerprint before the session's first edit, where it is known.
    pub found: Option<String>,
    /// The fingerprint after its last edit.
    pub left: String,
    /// The session made the file unreadable, or edited one that was.
    pub broke_it: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Later {
    pub reason: String,
    /// The digest of what was pending when it was asked for.
    pub pending: String,
}

/// An event, and the settings files whose hooks have delivered it so far.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    pub payload: String,
    pub at: Timestamp,
    pub origins: Vec<String>,
}

/// What one session did to the terms of one subject.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rework {
    pub session: String,
    pub subject: String,
    pub since: Timestamp,
    /// For each key, the term as the session found it and as it left it.
    pub terms: BTreeMap<Key, (Option<Term>, Option<Term>)>,
}

/// The roots that a session has touched. It is kept in the user's state folder, since a hook is
/// told only of the folder that the session is in now.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Itinerary {
    pub roots: Vec<PathBuf>,
    pub turn_started: Option<Timestamp>,
}

impl State {
    /// One from before an upgrade is dropped, or the new reading would look like somebody's edit.
    pub fn index(&self) -> Option<Index> {
        self.read("index.json").filter(|index: &Index| index.reading == READING)
    }

    /// Also writes the list that lets the edit hook find a file's subject without the index.
    pub fn save_index(&self, index: &Index) -> Result<()> {
        replace(&self.dir.join("owners"), owners(index).as_bytes())?;
        self.write("index.json", index)
    }

    /// The stored [`owners`]. `None` if `newer_than` changed after they were written.
    pub fn owners(&self, newer_than: &Path) -> Option<String> {
        let path = self.dir.join("owners");
        let modified = |path: &Path| path.metadata().and_then(|found| found.modified()).ok();
        (modified(&path) >= modified(newer_than)).then(|| store::read_text(&path).ok())?
    }

    /// `None` if they are lost, which is not the same as there being none.
    pub fn terms(&self, digest: &str) -> Option<Terms> {
        if digest.is_empty() {
            return Some(Terms::new());
        }
        let name = format!("terms/{digest}.json");
        if matches!(self.dir.join(&name).try_exists(), Ok(false)) {
            self.note_damage(&self.dir.join(&name), "is missing");
        }
        self.read(&name)
    }

    /// Returns the name to ask for them by.
    pub fn keep_terms(&self, terms: &Terms) -> Result<String> {
        if terms.is_empty() {
            return Ok(String::new());
        }
        let digest = digest::of(serde_json::to_vec(terms)?)[..24].to_owned();
        let name = format!("terms/{digest}.json");
        if !self.dir.join(&name).exists() {
            self.write(&name, terms)?;
        }
        Ok(digest)
    }

    pub fn session(&self, key: &str) -> Session {
        self.read(&format!("sessions/{key}.json")).unwrap_or_default()
    }

    pub fn save_session(&self, key: &str, session: &Session) -> Result<()> {
        self.write(&format!("sessions/{key}.json"), session)
    }

    /// The keys of all sessions, the one that was active last first.
    pub fn session_keys(&self) -> Vec<String> {
        let dir = self.dir.join("sessions");
        let mut names: Vec<_> = ledger::names_in(&dir).collect();
        names.sort_by_cached_key(|name| {
            dir.join(name).metadata().and_then(|file| file.modified()).ok()
        });
        names
            .iter()
            .rev()
            .filter_map(|name| name.strip_suffix(".json"))
            .map(str::to_owned)
            .collect()
    }

    pub fn claims(&self) -> Vec<Claim> {
        let path = self.dir.join("claims.jsonl");
        store::read_lines(&path).unwrap_or_else(|| {
            if !crate::root::is_absent(&path) {
                self.note_damage(&path, "could not be read");
            }
            Vec::new()
        })
    }

    pub fn add_claim(&self, claim: &Claim) -> Result<()> {
        store::append_line(&self.dir.join("claims.jsonl"), claim)
    }

    pub fn clear_claims(&self) -> Result<()> {
        Ok(fs_err::remove_file(self.dir.join("claims.jsonl"))?)
    }

    pub fn reworks(&self) -> Vec<Rework> {
        self.read("reworks.json").unwrap_or_default()
    }

    pub fn save_reworks(&self, reworks: &[Rework]) -> Result<()> {
        self.write("reworks.json", &reworks)
    }
}

/// Pairs of a path and what it belongs to, each ended by a NUL. A `+` comes before a subject with an
/// exam, and a `-` before a file of the gate's own.
pub fn owners(index: &Index) -> String {
    let present =
        index.seen.iter().filter(|(_, seen)| !seen.watch.is_empty() || seen.now.broken.is_some());
    let rows = present.flat_map(|(subject, seen)| {
        let sign = if seen.now.fingerprint.is_empty() { "\0-" } else { "\0+" };
        seen.inputs.iter().flat_map(move |input| [input, sign, subject, "\0"])
    });
    rows.collect()
}

/// A session's id as a file name. The empty id is a session like any other, and matches only itself.
pub fn session_key(id: &str) -> String {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    if (1..=64).contains(&id.len()) && id.chars().all(plain) {
        id.to_owned()
    } else {
        store::slug(id)
    }
}
