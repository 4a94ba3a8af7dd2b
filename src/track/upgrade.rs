//! Reads what releases with schema 1 kept in `.skillexam/`. They compared whole versions.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::edit::{Anchor, Edit, Storage};
use super::index::{Index, Observed, Seen};
use super::outline::{Change, Mark};
use super::shared::Shared;
use crate::model::record::Version;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct FormerIndex {
    reading: u32,
    sequence: u64,
    first_sequence: u64,
    looked_at: Timestamp,
    settings: String,
    standard: String,
    git_dir: Option<PathBuf>,
    seen: BTreeMap<String, FormerSeen>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FormerSeen {
    now: Sighting,
    changed_at: i64,
    inputs: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sighting {
    fingerprint: String,
    terms: String,
    broken: Option<String>,
}

/// A session's lists, until its next look takes them over.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FormerLists {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub pending: BTreeMap<String, Pending>,
    /// The fingerprints of its edits that were undone, and that a branch may still have.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    undone: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pending {
    /// The fingerprint before the session's first edit, where it was known.
    pub found: Option<String>,
    left: String,
    broke_it: bool,
}

/// It watches nothing, so the next look reads every subject again.
pub fn index(former: FormerIndex) -> Index {
    let present = |digest: String| Some(digest).filter(|digest| !digest.is_empty());
    let seen = |FormerSeen { now, changed_at, inputs }| {
        let observed = match (now.broken, present(now.fingerprint)) {
            (Some(files), content) => Observed::Broken { files, content },
            (None, Some(fingerprint)) => Observed::Subject { content: String::new(), fingerprint },
            (None, None) => Observed::Gone,
        };
        Seen { observed, terms: present(now.terms), changed_at, inputs, ..Seen::default() }
    };
    let FormerIndex { reading, sequence, first_sequence, looked_at, settings, standard, .. } =
        former;
    Index {
        reading,
        sequence,
        first_sequence,
        looked_at,
        settings,
        standard,
        git_dir: former.git_dir,
        seen: former.seen.into_iter().map(|(path, former)| (path, seen(former))).collect(),
        ..Index::default()
    }
}

impl FormerLists {
    /// No lines are known, so a pending edit is present in any version but the one that was found.
    pub fn hand_over(self, session: &str, worktree: &str, shared: &mut Shared) {
        for (subject, Pending { found, left, broke_it }) in self.pending {
            let change = Change::Removed(Mark::version(found.as_deref().unwrap_or_default()));
            let storage = Storage::Worktree(worktree.to_owned());
            let mut edit = Edit::new([change].into(), Anchor::Anywhere, storage);
            let left =
                Version { subject: subject.clone(), content: String::new(), fingerprint: left };
            edit.versions.push(left);
            let draft = shared.draft(session, &subject);
            (draft.found, draft.broke_it) = (found, broke_it);
            draft.edits.push(edit);
        }
        for (subject, fingerprint) in self.undone {
            shared.draft(session, &subject).edits.push(Edit::of_version(&fingerprint));
        }
    }
}
