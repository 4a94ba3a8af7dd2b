//! The changes that a session owns, and the versions that they have been found in.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::commits::{CommitKind, NewCommit};
use super::outline::{Change, ChangeSet, Mark, Marks};
use super::rework::TermChanges;
use super::watch;
use crate::defaults::is_default;
use crate::error::Result;
use crate::model::record::Version;

/// How many versions and commits an edit remembers.
const MOST_REMEMBERED: usize = 16;
/// How many of the changes round it an edit keeps, to be known by.
const MOST_ANCHORS: usize = 32;

/// Changes that were found together, and have fared alike since.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub changes: ChangeSet,
    pub anchor: Anchor,
    pub storage: Storage,
    /// All that git has of it is in stashes.
    #[serde(default, skip_serializing_if = "is_default")]
    is_only_stashed: bool,
    /// It was thrown away, and is kept only in case its own session turns out to have done that.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_lost: bool,
    /// Every version lacks a conflict's markers, so this lasts only as long as what they enclosed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub clears_a_conflict: bool,
    pub found_at: Timestamp,
    /// The latest versions in which all of them were present.
    pub versions: Vec<Version>,
    /// By worktree, what it was last held against, and whether it was present there.
    sightings: BTreeMap<String, (HeldAgainst, bool)>,
    /// One of those has a receipt, a waiver or a release. The edit is kept only to tell of that.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_settled: bool,
    /// When a look found that.
    #[serde(default, skip_serializing_if = "is_default")]
    settled_at: Option<Timestamp>,
}

/// A version, and the commit that it rests on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct HeldAgainst {
    fingerprint: String,
    heads: Vec<String>,
}

/// What a change needs, beyond itself, to be present in a version.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Anchor {
    Anywhere,
    /// Lines were added to a commit. A branch that never lost them does not hold their return.
    Addition {
        repository: String,
        from: String,
    },
    /// Lines were taken out of a commit. A branch that never had them does not hold their removal.
    Removal {
        repository: String,
        from: String,
        /// Nothing was added with it, by which it would be known in somebody's squash.
        is_alone: bool,
    },
    /// Part of some uncommitted work was taken back. Where no commit of that leads to a version,
    /// one of these, the rest of the work, must be there.
    Beside(ChangeSet),
    /// A merge brought the changes from one side. One of these, from the other, must be there.
    Merge(ChangeSet),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Storage {
    /// Only this worktree's files have it. Once they lose it, it is gone for good.
    Worktree(String),
    /// These commits or stashes have it, so it may turn up on any branch.
    Git(Vec<String>),
}

/// What a look found one hand to have done to one subject.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub subject: String,
    /// `None` until a session takes it.
    pub owner: Option<String>,
    /// The index's number for the look.
    pub sequence: u64,
    pub found_at: Timestamp,
    /// When the subject's files were last written.
    pub changed_at: i64,
    /// The fingerprints on either side, where this alone lies between them.
    pub before: Option<String>,
    pub after: Option<String>,
    pub edits: Vec<Edit>,
    pub terms: TermChanges,
    /// Loosenings in commits that the working tree does not have.
    pub loosened_elsewhere: TermChanges,
    /// `None` where it was broken already.
    pub broke_it: Option<bool>,
}

/// One session's edits to one subject.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionEdits {
    pub session: String,
    pub subject: String,
    pub edits: Vec<Edit>,
    /// The fingerprint that it started from, while nobody else has had a hand in the subject.
    pub found: Option<String>,
    /// The fingerprint that it left.
    pub left: Option<String>,
    /// The session made the file unreadable, or edited one that was.
    pub broke_it: bool,
}

impl Edit {
    pub fn new(changes: ChangeSet, anchor: Anchor, storage: Storage) -> Self {
        let found_at = Timestamp::now();
        Self {
            changes,
            anchor,
            storage,
            is_only_stashed: false,
            is_lost: false,
            clears_a_conflict: false,
            found_at,
            versions: Vec::new(),
            sightings: BTreeMap::new(),
            is_settled: false,
            settled_at: None,
        }
    }

    /// For an edit that no line shows. It is present in exactly one version.
    pub fn of_version(fingerprint: &str) -> Self {
        let change = Change::Added(Mark::version(fingerprint));
        Self::new([change].into(), Anchor::Anywhere, Storage::Git(Vec::new()))
    }

    /// An edit that was settled in another worktree is told of there.
    pub fn is_in(&self, worktree: &str, version: &Version) -> bool {
        if self.is_settled {
            return self.was_in(&version.fingerprint)
                && self.storage == Storage::Worktree(worktree.to_owned());
        }
        let sighting = self.sightings.get(worktree);
        sighting.is_some_and(|(seen, is_present)| {
            *is_present && seen.fingerprint == version.fingerprint
        })
    }

    /// Whether the work round it, `rest`, was done between two versions. Anybody may take out one of
    /// the same lines, so that alone does not bring back an edit that was away at the last look.
    pub fn rests_between(&self, rest: &ChangeSet, base: &Marks, result: &Marks) -> bool {
        let was_present = self.sightings.is_empty() || self.sightings.values().any(|it| it.1);
        let is_sure = was_present || rest.iter().all(|change| result.holds(*change));
        rest.iter().any(|it| result.holds(*it) && !base.holds(*it) && (is_sure || it.is_addition()))
    }

    /// Whether it has this change, and not from a merge.
    pub fn is_written(&self, change: Change) -> bool {
        self.changes.contains(&change) && !matches!(self.anchor, Anchor::Merge(_))
    }

    fn was_in(&self, fingerprint: &str) -> bool {
        self.versions.iter().any(|version| version.fingerprint == fingerprint)
    }

    /// The commits and stashes that have it, oldest first.
    pub fn commits(&self) -> &[String] {
        match &self.storage {
            Storage::Git(commits) => commits,
            Storage::Worktree(_) => &[],
        }
    }

    pub fn is_in_git(&self) -> bool {
        !self.commits().is_empty()
    }

    /// Whether no commit holds it yet, and one that did would be known by its lines.
    pub fn awaits_a_commit(&self) -> bool {
        self.is_only_stashed || matches!(self.storage, Storage::Worktree(_))
    }

    /// The changes that a version has, going by its content alone. A merge's stay together.
    pub fn held_by(&self, marks: &Marks) -> ChangeSet {
        let needs_the_rest = self.clears_a_conflict || !self.is_in_git();
        match &self.anchor {
            Anchor::Beside(rest) if !marks.holds_any(rest) && needs_the_rest => ChangeSet::new(),
            Anchor::Merge(rest) if !marks.holds_any(&surest(rest)) => ChangeSet::new(),
            Anchor::Merge(_) if marks.holds_any(&self.changes) => self.changes.clone(),
            _ => self.changes.iter().copied().filter(|change| marks.holds(*change)).collect(),
        }
    }

    /// Whether a version has all that was round the changes.
    pub fn is_whole_in(&self, marks: &Marks) -> bool {
        let has_all = |changes: &ChangeSet| changes.iter().all(|change| marks.holds(*change));
        match &self.anchor {
            Anchor::Beside(rest) => has_all(rest),
            Anchor::Merge(rest) => has_all(rest) && has_all(&self.changes),
            Anchor::Anywhere | Anchor::Addition { .. } | Anchor::Removal { .. } => true,
        }
    }

    pub fn note_commit(&mut self, new: &NewCommit) {
        self.is_only_stashed = self.awaits_a_commit() && new.kind == CommitKind::Stash;
        let mut commits = self.commits().to_vec();
        remember(&mut commits, new.commit.id.clone());
        self.storage = Storage::Git(commits);
        self.look_again();
    }

    fn look_again(&mut self) {
        self.sightings.values_mut().for_each(|(seen, _)| seen.heads.clear());
    }

    pub fn settle(&mut self, version: Version, worktree: &str) {
        (self.versions, self.is_settled) = (vec![version], true);
        self.settled_at = Some(Timestamp::now());
        self.storage = Storage::Worktree(worktree.to_owned());
    }

    /// A look in one worktree may settle it before a look in another finds that it was taken back.
    fn was_open_for(&self, finding: &Finding, worktree: &str) -> bool {
        let is_later = |at: Timestamp| watch::is_surely_before(finding.changed_at, at);
        !self.is_settled
            || (self.storage != Storage::Worktree(worktree.to_owned())
                && self.settled_at.is_some_and(is_later))
    }
}

/// A version in one worktree, as edits are held against it.
pub struct Sight<'a> {
    pub version: &'a Version,
    pub worktree: &'a str,
    /// Those of the repositories that hold it.
    pub heads: Vec<String>,
    /// Whether an edit that only this worktree had is lost if it is not there.
    pub is_conclusive: bool,
    /// A session may yet come for something that was found in the subject.
    pub is_awaited: bool,
    /// Which of an edit's changes are present.
    pub present: &'a dyn Fn(&Edit) -> Result<ChangeSet>,
}

impl Sight<'_> {
    /// Notes the version in each edit that it holds. One that it holds in part is split.
    pub fn observe(&self, edits: &mut Vec<Edit>) -> Result<()> {
        let checkout = HeldAgainst {
            fingerprint: self.version.fingerprint.clone(),
            heads: self.heads.clone(),
        };
        for mut edit in std::mem::take(edits) {
            let is_elsewhere =
                matches!(&edit.storage, Storage::Worktree(it) if it != self.worktree);
            let is_known = edit.sightings.get(self.worktree).is_some_and(|it| it.0 == checkout);
            if edit.is_settled || edit.is_lost || is_elsewhere || is_known {
                edits
                    .extend(Some(edit).filter(|it| !it.is_lost || is_elsewhere || self.is_awaited));
                continue;
            }
            let present = (self.present)(&edit)?;
            edit.sightings.insert(self.worktree.to_owned(), (checkout.clone(), false));
            let is_lost = matches!(edit.storage, Storage::Worktree(_)) && self.is_conclusive;
            let absent = Edit { changes: &edit.changes - &present, is_lost, ..edit.clone() };
            let is_kept = (!is_lost || self.is_awaited) && !absent.changes.is_empty();
            edits.extend(is_kept.then_some(absent));
            edit.sightings.insert(self.worktree.to_owned(), (checkout.clone(), true));
            remember(&mut edit.versions, self.version.clone());
            edits.extend((!present.is_empty()).then_some(Edit { changes: present, ..edit }));
        }
        Ok(())
    }
}

impl SessionEdits {
    /// Taking back an unsettled change of one's own is no change.
    pub fn absorb(&mut self, finding: &Finding, worktree: &str) {
        let Finding { before, after, .. } = finding;
        let was_present = |edit: &Edit| before.as_ref().is_none_or(|before| edit.was_in(before));
        let was_own = self
            .edits
            .iter()
            .filter(|it| it.was_open_for(finding, worktree) && (it.is_settled || was_present(it)));
        let was_own: ChangeSet = was_own.flat_map(|edit| &edit.changes).copied().collect();
        if before.is_none() || self.left != *before {
            self.found = before.clone().filter(|_| was_own.is_empty());
        }
        self.left.clone_from(after);
        self.broke_it = finding.broke_it.unwrap_or(self.broke_it);
        let is_back = after.is_some() && self.found == *after;
        let (earlier, mut took_back) = (self.edits.len(), false);
        for edit in finding.edits.iter().filter(|edit| !is_back || edit.is_in_git()) {
            // A line that is taken out was there. One that is put back may never have been.
            let is_undoable = |(at, own): &(usize, &Edit)| match (&own.anchor, &edit.anchor) {
                (Anchor::Merge(_), _) | (_, Anchor::Merge(_)) => false,
                _ if !own.was_open_for(finding, worktree) => false,
                (Anchor::Anywhere | Anchor::Addition { .. }, _) => true,
                _ => *at >= earlier || after.is_none() || was_present(own),
            };
            let undoable = self.edits.iter().enumerate().filter(is_undoable);
            let undoing =
                undoable.flat_map(|(_, own)| &own.changes).map(|it| it.reversed()).collect();
            let changes = &edit.changes - &undoing;
            took_back |= changes.len() < edit.changes.len();
            let edit = Edit { changes, found_at: finding.found_at, ..edit.clone() };
            self.edits.extend(Some(edit).filter(|edit| !edit.changes.is_empty()));
        }
        if took_back {
            // An exam that is still running on an earlier version says nothing of what is left.
            for edit in self.edits[..earlier].iter_mut().filter(|edit| !edit.is_settled) {
                edit.versions.retain(|version| Some(&version.fingerprint) == after.as_ref());
                edit.look_again();
            }
            // What is left may show in no line, and is the session's all the same.
            let written: ChangeSet =
                finding.edits.iter().flat_map(|it| &it.changes).copied().collect();
            let is_kept = |change: &Change| !written.contains(&change.reversed());
            let shows = was_own.iter().filter(|it| it.is_distinct()).any(is_kept)
                || self.edits.len() > earlier;
            let rest = after.as_deref().filter(|_| self.found.is_some() && !is_back && !shows);
            self.edits.extend(rest.map(Edit::of_version));
        }
    }

    /// Settles each open edit of which `is_answered` holds for a version.
    pub fn settle(&mut self, worktree: &str, is_answered: &mut dyn FnMut(&Edit, &Version) -> bool) {
        for edit in self.edits.iter_mut().filter(|edit| !edit.is_settled) {
            if let Some(version) = edit.versions.iter().rev().find(|it| is_answered(edit, it)) {
                edit.settle(version.clone(), worktree);
                (self.found, self.left) = (None, None);
            }
        }
    }

    pub fn open_edits(&self) -> impl Iterator<Item = &Edit> {
        self.edits.iter().filter(|edit| !edit.is_settled)
    }

    pub fn is_in(&self, worktree: &str, version: &Version) -> bool {
        self.edits.iter().any(|edit| edit.is_in(worktree, version))
    }

    /// The session has been let go with these versions, so its edits in them are done with. Those
    /// of other sessions are settled, and kept for their own stops.
    pub fn close(&mut self, worktree: &str, versions: &[Version], is_own: bool) {
        let holding = |edit: &Edit| versions.iter().find(|it| edit.is_in(worktree, it)).cloned();
        self.edits.retain_mut(|edit| {
            let Some(version) = holding(edit) else { return true };
            edit.settle(version, worktree);
            (self.found, self.left) = (None, None);
            !is_own
        });
    }
}

/// Additions sort first, and are the surer sign.
pub fn anchors(changes: &ChangeSet) -> ChangeSet {
    changes.iter().copied().take(MOST_ANCHORS).collect()
}

/// The additions, if there are any, since any older version lacks a line.
fn surest(changes: &ChangeSet) -> ChangeSet {
    let has_addition = changes.iter().any(|change| change.is_addition());
    changes.iter().copied().filter(|change| change.is_addition() || !has_addition).collect()
}

fn remember<T: PartialEq>(latest: &mut Vec<T>, new: T) {
    if !latest.contains(&new) {
        latest.push(new);
    }
    latest.drain(..latest.len().saturating_sub(MOST_REMEMBERED));
}
