//! What the last look at a root found. All sessions there share it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::activity::Position;
use super::outline::Outline;
use super::upgrade;
use super::watch::Watch;
use crate::digest;
use crate::error::Result;
use crate::git::Git;
use crate::model::record::{READING, Version};
use crate::root::{self, Root};
use crate::rules::ratchet::Terms;
use crate::store::state::State;
use crate::store::{self, replace};

const SCHEMA: u64 = 2;
pub const TERMS: &str = "terms";
pub const OUTLINES: &str = "outlines";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Index {
    /// The [`READING`] that its fingerprints and terms were made under.
    pub reading: u32,
    /// Rises with each look that finds an edit.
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
    /// By the repository's folder.
    pub positions: BTreeMap<String, Position>,
    pub seen: BTreeMap<String, Seen>,
    /// Subjects as they last were, for as long as a new one may be one of them renamed.
    pub vanished: BTreeMap<String, Seen>,
    /// What the last search could not look into, and why.
    pub blind_spots: BTreeMap<String, String>,
    /// The skills with exams that lay outside the roots when they were last looked for.
    pub beyond_the_roots: Vec<String>,
}

/// A subject with an exam, or one of the files that the gate itself rests on.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Seen {
    pub observed: Observed,
    /// The digest under which its terms are kept, if it has any.
    pub terms: Option<String>,
    /// The same for its outline.
    pub outline: Option<String>,
    /// When its files were last written, as of the look that found the change.
    pub changed_at: i64,
    pub watch: Watch,
    pub inputs: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Observed {
    Subject {
        content: String,
        fingerprint: String,
    },
    /// An exam or the settings cannot be read, or an exam has lost its subject.
    Broken {
        /// The digest of the files that may be at fault.
        files: String,
        /// The digest of the subject's own, where there is a subject.
        content: Option<String>,
    },
    /// The settings, a host's hook file or the records.
    Protected,
    /// It has no exam any more, or is not there at all.
    #[default]
    Gone,
}

impl Index {
    /// Its numbers start from the clock, above those that sessions recall from a lost index.
    pub fn new(now: Timestamp) -> Self {
        let sequence = now.as_microsecond().unsigned_abs();
        Self { reading: READING, sequence, first_sequence: sequence, ..Self::default() }
    }

    pub fn git(&self, root: &Root) -> Option<Git> {
        self.git_dir.as_ref().map(|git_dir| Git::known(&root.base, git_dir))
    }

    pub fn cannot_see(&self, path: &str) -> bool {
        self.blind_spots.keys().any(|spot| root::within(path, spot))
    }

    pub fn version(&self, path: &str) -> Option<Version> {
        self.seen.get(path)?.version(path)
    }

    /// Pairs of a path and what it belongs to, each ended by a NUL. A `+` comes before a subject
    /// with an exam, and a `-` before a file of the gate's own.
    pub fn owners(&self) -> String {
        let present = self.seen.iter().filter(|(_, seen)| seen.observed != Observed::Gone);
        let rows = present.flat_map(|(subject, seen)| {
            let sign = if seen.is_subject() { "\0+" } else { "\0-" };
            seen.inputs.iter().flat_map(move |input| [input, sign, subject, "\0"])
        });
        rows.collect()
    }
}

impl Seen {
    pub fn is_subject(&self) -> bool {
        matches!(
            self.observed,
            Observed::Subject { .. } | Observed::Broken { content: Some(_), .. }
        )
    }

    /// What is broken has a version too, which no receipt can name.
    pub fn version(&self, path: &str) -> Option<Version> {
        let (content, fingerprint) = match &self.observed {
            Observed::Subject { content, fingerprint } => (content.clone(), fingerprint.clone()),
            Observed::Broken { files, content } => {
                (String::new(), digest::of_json(&(files, content)))
            }
            Observed::Protected | Observed::Gone => return None,
        };
        Some(Version { subject: path.to_owned(), content, fingerprint })
    }

    /// The digest of the files that may be at fault, if it is broken.
    pub fn fault(&self) -> Option<&String> {
        match &self.observed {
            Observed::Broken { files, .. } => Some(files),
            _ => None,
        }
    }

    /// As digests and the ratchet see it.
    pub fn is_like(&self, other: &Self) -> bool {
        let fingerprint = |seen: &Self| seen.version("").map(|version| version.fingerprint);
        self.terms == other.terms && fingerprint(self) == fingerprint(other)
    }

    pub fn holds(&self, file: &str) -> bool {
        self.inputs.iter().any(|input| root::within(file, input))
    }
}

impl State {
    /// One of another reading is dropped, or the new reading would look like somebody's edit.
    pub(super) fn index(&self) -> Option<Index> {
        let index = self.read_upgrading("index.json", SCHEMA, upgrade::index);
        index.filter(|index| index.reading == READING)
    }

    /// Also writes the list that lets the edit hook find a file's subject without the index.
    pub(super) fn save_index(&self, index: &Index) -> Result<()> {
        replace(&self.dir.join("owners"), index.owners().as_bytes())?;
        self.write_as("index.json", SCHEMA, index)
    }

    /// The stored [`Index::owners`]. `None` if `newer_than` changed after they were written.
    pub(super) fn owners(&self, newer_than: &Path) -> Option<String> {
        let path = self.dir.join("owners");
        let modified = |path: &Path| path.metadata().and_then(|found| found.modified()).ok();
        (modified(&path) >= modified(newer_than)).then(|| store::read_text(&path).ok())?
    }

    /// `None` if they are lost, which is not the same as there being none.
    pub(super) fn terms(&self, seen: &Seen) -> Option<Terms> {
        seen.terms.as_ref().map_or(Some(Terms::new()), |digest| self.kept(TERMS, digest))
    }

    pub(super) fn keep_terms(&self, terms: &Terms) -> Result<Option<String>> {
        (!terms.is_empty()).then(|| self.keep(TERMS, terms)).transpose()
    }

    pub(super) fn outline(&self, seen: &Seen) -> Option<Outline> {
        self.kept(OUTLINES, seen.outline.as_ref()?)
    }
}
