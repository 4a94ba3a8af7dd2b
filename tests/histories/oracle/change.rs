//! A session's change, and whether a version of its skill holds it.

use std::collections::BTreeSet;
use std::fmt;

use crate::tree::{Edit, Part, Version};

/// The cases in which either answer is accepted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// The change led to a version that was run, waived or released earlier, or in another worktree.
    AnsweredElsewhere,
    /// One call moved a draft with a stash or a squash and undid all or part of that.
    CameAndWent,
    /// One call threw drafts away and then edited, which looks like taking them out by hand.
    DiscardedThenEdited,
    /// The session committed a merge that another began, and did not touch this skill.
    FinishedAnothersMerge,
    /// A stash or a squash brought an old version back, which looks like putting it back by hand.
    LooksPutBack,
    /// The version has what stood beside a line that the session took out of a draft, as it would
    /// after a squash of that draft.
    LooksSquashed,
    /// An edit did all that a stash does to the skill, as applying that would.
    LooksUnstashed,
    /// A merge, or a step of a rebase, gave only what the working tree had already.
    MergedAsItWas,
    /// Part of what one side brought to the session's merge is gone, and part is left.
    MergePartlyUndone,
    /// Something moved between `later` and the stop, and the rule speaks only of own edits.
    MovedAfterLater,
    /// The session's new name for the skill has given way to a third one.
    RenamedAgain,
    /// Git dropped only some drafts: it went back to staged changes, or wrote a deleted file again.
    RestoredByGit,
    /// The version has all that the session's merge brought, but from another merge.
    SameMergeElsewhere,
    /// The version once had a line that the session removed, but lost it another way.
    SameRemovalElsewhere,
    /// The version has a line that the session brought back, but never lost it or got it otherwise.
    SameReturnElsewhere,
    /// A stash came back with a conflict, which is neither a merge nor only what others wrote.
    StashConflict,
    /// Deleting an untracked file left nothing but what is committed.
    UntrackedFileDeleted,
    /// The change has come to a worktree that the session is not at work in.
    UnvisitedWorktree,
    /// An edit or a merge gave the very version of an unmerged commit, as a squash of that would.
    VersionOfAnotherCommit,
    /// One call threw a draft away and made the same edit again, which may leave no trace.
    WentAndCame,
}

pub struct Change {
    pub session: usize,
    pub what: What,
    /// Set where it may not be a change at all, or may have been settled.
    pub doubt: Option<Doubt>,
    pub is_settled: bool,
    /// For a line that was taken out of a draft, the rest of that draft.
    pub beside: Vec<Edit>,
}

impl Change {
    /// By content and lineage. `index` is the change's own.
    pub fn held_by(&self, index: usize, version: &Version, lineage: &Lineage) -> Presence {
        let has_the_rest = self
            .beside
            .iter()
            .any(|edit| version.shows(edit) && (edit.is_added || lineage.had.contains(&edit.part)));
        match self.what.held_by(index, version, lineage) {
            Presence::No if has_the_rest && self.what.shown_by(version) == Presence::Yes => {
                Presence::Maybe(Doubt::LooksSquashed)
            }
            presence => presence,
        }
    }
}

pub enum What {
    /// A part that nobody had written before, so that it is this change wherever it is found.
    Wrote(Part),
    /// A removal, or the return of an older part.
    Edited(Edit),
    /// A version that none of its sources had.
    Joined { result: Version, sources: Vec<Version> },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Yes,
    Maybe(Doubt),
    No,
}

/// Where a version comes from.
#[derive(Clone, Default)]
pub struct Lineage {
    /// The changes that made it, by index.
    pub changes: BTreeSet<usize>,
    /// The parts that it has, or that a version before it had.
    pub had: BTreeSet<Part>,
}

impl Lineage {
    pub fn extend(&mut self, other: &Self) {
        self.changes.extend(&other.changes);
        self.had.extend(other.had.iter().cloned());
    }

    pub fn minus(&self, other: &Self) -> Self {
        Self { changes: &self.changes - &other.changes, had: &self.had - &other.had }
    }
}

impl What {
    pub fn skill(&self) -> usize {
        match self {
            Self::Wrote(part) | Self::Edited(Edit { part, .. }) => part.skill(),
            Self::Joined { result, .. } => result.skill,
        }
    }

    pub fn part(&self) -> Option<&Part> {
        match self {
            Self::Wrote(part) | Self::Edited(Edit { part, .. }) => Some(part),
            Self::Joined { .. } => None,
        }
    }

    /// By content alone.
    pub fn shown_by(&self, version: &Version) -> Presence {
        let is_shown = match self {
            Self::Wrote(part) => version.has(part),
            Self::Edited(edit) => version.shows(edit),
            Self::Joined { result, sources } => return join_shown(result, sources, version),
        };
        if is_shown { Presence::Yes } else { Presence::No }
    }

    fn held_by(&self, index: usize, version: &Version, lineage: &Lineage) -> Presence {
        let (shown, is_inherited) = (self.shown_by(version), lineage.changes.contains(&index));
        match self {
            _ if shown == Presence::No => Presence::No,
            Self::Wrote(_) => shown,
            // A rename is a name that went and a name that came. The second speaks for both.
            Self::Edited(Edit { part: Part::Name { .. }, is_added: false }) if is_inherited => {
                Presence::Maybe(Doubt::RenamedAgain)
            }
            _ if is_inherited => shown,
            Self::Edited(edit) if edit.is_added => Presence::Maybe(Doubt::SameReturnElsewhere),
            Self::Edited(edit) if lineage.had.contains(&edit.part) => {
                Presence::Maybe(Doubt::SameRemovalElsewhere)
            }
            Self::Joined { .. } if shown == Presence::Yes => {
                Presence::Maybe(Doubt::SameMergeElsewhere)
            }
            _ => Presence::No,
        }
    }
}

/// A join lasts while the version still differs from each source in the ways that the result did.
fn join_shown(result: &Version, sources: &[Version], version: &Version) -> Presence {
    if version == result {
        return Presence::Yes;
    }
    let mut shown = Presence::Yes;
    for source in sources {
        let edits = source.edits_to(result);
        let left = edits.iter().filter(|edit| version.shows(edit)).count();
        if version == source || (left == 0 && !edits.is_empty()) {
            return Presence::No;
        }
        if left < edits.len() || edits.is_empty() {
            shown = Presence::Maybe(Doubt::MergePartlyUndone);
        }
    }
    shown
}

impl fmt::Display for What {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (verb, part) = match self {
            Self::Wrote(part) => ("wrote", part),
            Self::Edited(Edit { part, is_added: true }) => ("brought back", part),
            Self::Edited(Edit { part, is_added: false }) => ("removed", part),
            Self::Joined { .. } => return write!(out, "made a version that no parent had"),
        };
        match part {
            Part::Name { name, .. } => write!(out, "{verb} the name {name}"),
            Part::Line { file, text, .. } => write!(out, "{verb} '{text}' in {file}"),
        }
    }
}
