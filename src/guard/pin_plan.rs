//! What `guard pin` would change in the lock, and who may change it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jiff::{Timestamp, Unit};

use super::drift::{self, Drift, DriftKind};
use super::find::{self, FoundImports};
use super::lock::Lock;
use super::pin::{PinReview, Proposal};
use crate::config::GuardMode;
use crate::error::{Error, Result};
use crate::model::record::Signature;
use crate::project::Project;
use crate::root;

pub struct PinRequest<'a> {
    /// Names, or paths from `cwd` or the root. None means every subject.
    pub targets: &'a [String],
    pub cwd: &'a Path,
    pub source: Option<&'a str>,
    pub commit: Option<&'a str>,
    pub signature: Signature,
}

pub struct PinPlan {
    pub proposals: BTreeMap<String, Proposal>,
    /// Pins of subjects that are gone, or that are now the project's own.
    pub dropped: Vec<Drift>,
}

impl PinPlan {
    pub fn make(
        request: PinRequest,
        project: &Project,
        found: &FoundImports,
        lock: &Lock,
    ) -> Result<Self> {
        let PinRequest { targets, cwd, source, commit, signature } = request;
        let mut chosen = BTreeSet::new();
        for target in targets {
            chosen.extend(resolve(target, cwd, project, found, lock)?);
        }
        let is_chosen = |path: &String| targets.is_empty() || chosen.contains(path);
        let git = project.git()?;
        let review = PinReview {
            root: &project.root,
            git,
            ignored: git.map(|git| git.ignored(&[])).transpose()?.unwrap_or_default(),
            signature,
            at: Timestamp::now().round(Unit::Second).unwrap_or_default(),
        };
        let mut dropped: Vec<_> = drift::gone(lock, found).collect();
        // A pin that a clone may lack stays, unless it is named.
        let absent = chosen.iter().filter(|path| !found.imports.contains_key(*path));
        dropped.extend(absent.map(|path| Drift::whole(path, DriftKind::Gone)));
        dropped.retain(|drift| is_chosen(&drift.subject));
        dropped.sort_by(|a, b| a.subject.cmp(&b.subject));
        dropped.dedup_by(|a, b| a.subject == b.subject);

        let own = find::own(&project.config)?;
        let gives_origin = source.is_some() || commit.is_some();
        let mut proposals = BTreeMap::new();
        for (path, import) in found.imports.iter().filter(|(path, _)| is_chosen(path)) {
            if import.is_among(&own) {
                dropped.push(Drift::whole(path, DriftKind::Changed));
            } else if let Some(mut proposal) =
                review.propose(import, lock.pins.get(path), gives_origin)
            {
                proposal.set_origin(source, commit);
                proposals.insert(path.clone(), proposal);
            }
        }
        Ok(Self { proposals, dropped })
    }

    pub fn ensure_readable(&self) -> Result<()> {
        if let Some((file, why)) = self.proposals.values().flat_map(|it| &it.unreadable).next() {
            return Err(Error::new(format!("{file} cannot be pinned: {why}"))
                .hint("repair or remove it, or name the other subjects as targets"));
        }
        Ok(())
    }

    pub fn with_and_without_high_findings(&self) -> (Vec<&String>, Vec<&String>) {
        self.proposals.keys().partition(|path| self.proposals[*path].has_high_findings())
    }

    /// In block mode even a new pin takes a person once there is a lock, since it releases text
    /// that was withheld.
    pub fn needs_a_person(&self, mode: GuardMode, is_first_lock: bool) -> bool {
        self.proposals.values().any(|it| it.has_high_findings() || it.replaces_a_pin())
            || !self.dropped.is_empty()
            || (mode == GuardMode::Block && !is_first_lock)
    }

    pub fn apply(&self, lock: &mut Lock) {
        lock.pins.retain(|path, _| self.dropped.iter().all(|dropped| dropped.subject != *path));
        lock.pins.extend(self.proposals.iter().map(|(path, it)| (path.clone(), it.pin.clone())));
    }
}

/// The paths of the subjects and pins that a target means. A pin's subject may be gone.
fn resolve(
    target: &str,
    cwd: &Path,
    project: &Project,
    found: &FoundImports,
    lock: &Lock,
) -> Result<BTreeSet<String>> {
    let known: BTreeSet<_> = found.imports.keys().chain(lock.pins.keys()).collect();
    for path in [root::tidy(&cwd.join(target)), project.root.path(target)] {
        let key = project.root.key(&path);
        let inside = known.iter().filter(|known| root::within(known, &key));
        let inside: BTreeSet<_> = inside.map(|known| (*known).clone()).collect();
        if !inside.is_empty() {
            return Ok(inside);
        }
    }
    let subject = project.resolve_one(target, cwd)?;
    if !known.contains(&subject.path) {
        return Err(Error::new(format!(
            "{} is the project's own, so it is not pinned",
            subject.path
        ))
        .hint("take it out of `own` under [guard] in skillexam.toml"));
    }
    Ok([subject.path.clone()].into())
}
