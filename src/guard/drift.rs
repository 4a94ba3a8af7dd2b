//! How what is here differs from what was pinned.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Door;
use super::contents::{self, Contents};
use super::find::{self, FoundImports, Import};
use super::lock::{Lock, Pin};
use super::scanner::Severity;
use crate::config::Config;
use crate::error::Result;
use crate::root::Root;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DriftKind {
    New,
    Changed,
    Gone,
    Unreadable,
}

#[derive(Debug, Clone, Serialize)]
pub struct Drift {
    pub subject: String,
    pub change: DriftKind,
    pub doors: BTreeSet<Door>,
    /// By path from the root. Empty for a subject that is new or gone.
    pub files: BTreeMap<String, DriftKind>,
}

/// Leaves in `found` what the lock answers for. A pin counts until a person drops it, so that no
/// change of the settings takes a subject out of sight.
pub fn narrow(root: &Root, config: &Config, lock: &Lock, found: &mut FoundImports) -> Result<()> {
    let own = find::own(config)?;
    found.imports.retain(|path, import| lock.pins.contains_key(path) || !import.is_among(&own));
    for (path, pin) in &lock.pins {
        if !found.imports.contains_key(path)
            && let Some(import) = Import::at(root, &root.path(path), pin.kind)
        {
            found.add(import);
        }
    }
    Ok(())
}

/// Every difference, by path.
pub fn all(root: &Root, lock: &Lock, found: &FoundImports) -> Vec<Drift> {
    let here = found.imports.values().filter_map(|import| {
        Drift::of(import, &Contents::read(root, import), lock.pins.get(&import.path))
    });
    let mut drifts: Vec<_> = here.chain(gone(lock, found)).collect();
    drifts.sort_by(|a, b| a.subject.cmp(&b.subject));
    drifts
}

pub fn gone(lock: &Lock, found: &FoundImports) -> impl Iterator<Item = Drift> {
    let gone = lock.pins.iter().filter(|(path, pin)| {
        !found.imports.contains_key(*path) && !pin.ignored.iter().any(|file| file == ".")
    });
    gone.map(|(path, _)| Drift::whole(path, DriftKind::Gone))
}

/// A drift in the shape of a finding of `guard scan`.
#[derive(Serialize)]
pub struct DriftFinding<'a> {
    subject: &'a str,
    file: &'a str,
    line: usize,
    door: Door,
    rule: DriftKind,
    severity: Severity,
}

impl Drift {
    pub fn whole(subject: &str, change: DriftKind) -> Self {
        Self { subject: subject.to_owned(), change, doors: BTreeSet::new(), files: BTreeMap::new() }
    }

    /// `None` if it is as it was pinned.
    pub fn of(import: &Import, contents: &Contents, pin: Option<&Pin>) -> Option<Self> {
        let Some(pin) = pin else { return Some(Self::whole(&import.path, DriftKind::New)) };
        let (then, now) = (&pin.hashes, contents.hashes(import.main_name()));
        let mut files = BTreeMap::new();
        for (file, hash) in &now.files {
            match then.files.get(file) {
                Some(pinned) if pinned == hash => None,
                Some(_) => files.insert(file, DriftKind::Changed),
                None => files.insert(file, DriftKind::New),
            };
        }
        let missing = then.files.keys().filter(|file| !now.files.contains_key(*file));
        let missing = missing.filter(|file| !pin.ignored.contains(file));
        files.extend(missing.map(|file| (file, DriftKind::Gone)));
        files.extend(contents.unreadable.keys().map(|file| (file, DriftKind::Unreadable)));

        let mut drift = Self::whole(&import.path, DriftKind::Changed);
        for (file, change) in files {
            if file == import.main_name() {
                let described = then.description != now.description;
                drift.doors.extend(described.then_some(Door::Description));
                drift.doors.extend((then.body != now.body || !described).then_some(Door::Body));
            } else {
                drift.doors.insert(Door::File);
            }
            drift.files.insert(import.path_of(file), change);
        }
        (!drift.files.is_empty()).then_some(drift)
    }

    /// One for each file and door.
    pub fn findings<'a>(&'a self, found: &'a FoundImports) -> Vec<DriftFinding<'a>> {
        let subject = &self.subject;
        let main = found.imports.get(subject).map_or(subject, |import| &import.main);
        let finding = |file: &'a String, door, rule| DriftFinding {
            subject,
            file,
            line: 1,
            door,
            rule,
            severity: Severity::High,
        };
        if self.files.is_empty() {
            return vec![finding(main, Door::Body, self.change)];
        }
        let each = self.files.iter().flat_map(|(file, change)| {
            let doors =
                self.doors.iter().filter(move |door| (**door == Door::File) != (file == main));
            doors.map(move |door| finding(file, *door, *change))
        });
        each.collect()
    }

    /// Using a skill's Python scripts is enough to cause this.
    pub fn is_only_bytecode(&self) -> bool {
        !self.files.is_empty() && self.files.keys().all(|file| contents::is_bytecode(file))
    }

    /// Such as "not pinned" or "description and body changed". It quotes nothing of the subject.
    pub fn summary(&self) -> String {
        let doors = self.doors.iter().map(|door| match door {
            Door::File => "files".to_owned(),
            door => door.to_string(),
        });
        match self.change {
            DriftKind::New => "not pinned".to_owned(),
            DriftKind::Changed => format!("{} changed", doors.collect::<Vec<_>>().join(" and ")),
            change => change.to_string(),
        }
    }
}
