//! Works out what pinning a subject would record.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::contents::{self, Contents};
use super::drift::{Drift, DriftKind};
use super::find::Import;
use super::lock::{AcceptedFinding, Pin};
use super::scan::Scan;
use super::{origin, powers};
use crate::git::{Git, Paths};
use crate::model::record::Signature;
use crate::root::Root;
use crate::subject::{is_litter, marker};
use crate::text;

/// A subject that is up for review. The scan and the hashes come from one reading of its files.
pub struct Proposal {
    /// `None` where the content is as pinned, as when a person confirms an agent's pin.
    pub drift: Option<Drift>,
    pub scan: Scan,
    pub pin: Pin,
    /// The files that could not be read, and why.
    pub unreadable: Vec<(String, String)>,
    /// Each changed file whose pinned text is at HEAD, with its unified diff.
    pub diffs: Vec<(String, String)>,
}

pub struct PinReview<'a> {
    pub root: &'a Root,
    pub git: Option<&'a Git>,
    pub ignored: Paths,
    pub signature: Signature,
    pub at: Timestamp,
}

impl PinReview<'_> {
    /// `None` if there is nothing to review, and it is not asked for `anyway`.
    pub fn propose(&self, import: &Import, old: Option<&Pin>, anyway: bool) -> Option<Proposal> {
        let contents = Contents::read(self.root, import);
        let drift = Drift::of(import, &contents, old);
        let confirms = self.signature.agent_shell.is_none()
            && old.is_some_and(|old| old.agent_shell.is_some());
        if drift.is_none() && !confirms && !anyway {
            return None;
        }
        let scan = Scan::of(import, &contents);
        let accepted: BTreeSet<_> = scan
            .high()
            .map(|finding| AcceptedFinding {
                file: finding.file.clone(),
                rule: finding.rule.to_owned(),
            })
            .collect();
        let hashes = contents.hashes(import.main_name());
        let (source, commit) = match origin::of(self.root, import, &contents) {
            Some(origin) => (Some(origin.source), origin.commit),
            None => (old.and_then(|old| old.source.clone()), None),
        };
        let pin = Pin {
            kind: import.kind,
            source,
            commit,
            reviewed_by: self.signature.by.clone(),
            reviewed_at: self.at,
            agent_shell: self.signature.agent_shell.clone(),
            reason: Some(self.signature.reason.clone()).filter(|reason| !reason.is_empty()),
            powers: powers::of(&contents),
            ignored: self.ignored_among(import, hashes.files.keys()),
            accepted: accepted.into_iter().collect(),
            hashes,
        };
        let unreadable = contents.unreadable.iter();
        Some(Proposal {
            unreadable: unreadable.map(|(file, why)| (import.path_of(file), why.clone())).collect(),
            diffs: old.and_then(|old| self.diffs(import, &contents, old)).unwrap_or_default(),
            drift,
            scan,
            pin,
        })
    }

    fn ignored_among<'a>(
        &self,
        import: &Import,
        files: impl Iterator<Item = &'a String>,
    ) -> Vec<String> {
        let is_ignored = |path: &str| {
            let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
            folders.chain([path]).any(|path| self.ignored.0.contains(path))
        };
        let whole = is_ignored(&import.main);
        let files = files.filter(|file| {
            file.split('/').any(is_litter) || (!whole && is_ignored(&import.path_of(file)))
        });
        whole.then(|| ".".to_owned()).into_iter().chain(files.cloned()).collect()
    }

    fn diffs(&self, import: &Import, now: &Contents, old: &Pin) -> Option<Vec<(String, String)>> {
        let git = self.git?;
        let tree = git.listing(Some("HEAD")).ok()?.files;
        let main = import.main_name();
        let marker = marker::line(&import.path, main, self.root.is_personal());
        let hash = |name: &str, bytes: &[u8]| {
            let unmarked = text::decode(bytes)
                .filter(|_| name == main)
                .and_then(|it| marker::remove(&it, &marker));
            contents::hash(unmarked.as_ref().map_or(bytes, |it| it.as_bytes()))
        };
        let diff = |(name, file): (&String, &contents::ImportedFile)| {
            let pinned = old.hashes.files.get(name)?;
            if file.outside || hash(name, &file.bytes) == *pinned {
                return None;
            }
            let path = import.path_of(name);
            let then = git.contents(&[tree.get(&path)?]).ok()?.pop()?;
            let then = text::decode(&then).filter(|_| hash(name, &then) == *pinned)?;
            let now = text::decode(&file.bytes)?;
            let mut differ = similar::TextDiff::configure();
            let lines = differ.timeout(std::time::Duration::from_secs(1)).diff_lines(&then, &now);
            Some((path, lines.unified_diff().context_radius(1).to_string()))
        };
        Some(now.files.iter().filter_map(diff).collect())
    }
}

impl Proposal {
    pub fn has_high_findings(&self) -> bool {
        self.scan.high().next().is_some()
    }

    pub fn replaces_a_pin(&self) -> bool {
        self.drift.as_ref().is_none_or(|drift| drift.change != DriftKind::New)
    }

    /// For an origin that the user gave.
    pub fn set_origin(&mut self, source: Option<&str>, commit: Option<&str>) {
        self.pin.source = source.map(origin::without_login).or(self.pin.source.take());
        self.pin.commit = commit.map(str::to_owned).or(self.pin.commit.take());
    }
}
