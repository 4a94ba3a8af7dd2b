//! Everything that a host would load.
//!
//! The search for exams passes over what is excluded, what looks like litter and what looks like
//! another project. Hosts do not, so their folders are searched again here, whole.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use globset::GlobSet;

use crate::config::{self, Config};
use crate::error::Result;
use crate::host::HOSTS;
use crate::root::{self, Root};
use crate::subject::walk::{self, Reached};
use crate::subject::{Inventory, Kind, Subject};

/// A subject, as the guard knows it. Paths are relative to the root.
#[derive(Debug, Clone)]
pub struct Import {
    pub path: String,
    pub kind: Kind,
    pub main: String,
    /// What hosts may call it, going by its paths.
    pub names: BTreeSet<String>,
    /// Its own path, and every link by which a host reaches it.
    pub paths: BTreeSet<String>,
}

#[derive(Debug, Default)]
pub struct FoundImports {
    /// By path.
    pub imports: BTreeMap<String, Import>,
    /// Folders and links that could not be followed, and why.
    pub unreadable: BTreeMap<String, String>,
}

impl Import {
    /// The skill whose folder is `path`, or else the file there as a subject of `kind`.
    pub fn at(root: &Root, path: &Path, kind: Kind) -> Option<Self> {
        let key = root.key(path);
        let (kind, main, name) = if path.is_dir() {
            (Kind::Skill, root.path(&key).join(walk::skill_file_in(path)?), path.file_name())
        } else if path.is_file() && kind != Kind::Skill {
            (kind, root.path(&key), path.file_stem())
        } else {
            return None;
        };
        Some(Self {
            kind,
            main: root.relative(&main),
            names: name.iter().map(|name| name.to_string_lossy().into_owned()).collect(),
            paths: [key.clone(), root.relative(path)].into(),
            path: key,
        })
    }

    /// The folder that its files are named from.
    pub fn folder(&self) -> &str {
        self.main.rsplit_once('/').map_or(".", |(folder, _)| folder)
    }

    pub fn main_name(&self) -> &str {
        root::file_name(&self.main)
    }

    /// The path from the root of one of its files.
    pub fn path_of(&self, file: &str) -> String {
        root::tidy(&Path::new(self.folder()).join(file)).to_string_lossy().replace('\\', "/")
    }

    pub fn is_among(&self, globs: &GlobSet) -> bool {
        self.paths.iter().chain([&self.main]).any(|path| globs.is_match(path))
    }
}

impl From<&Subject> for Import {
    fn from(subject: &Subject) -> Self {
        Self {
            path: subject.path.clone(),
            kind: subject.kind,
            main: subject.main.clone(),
            names: [subject.name.clone()].into(),
            paths: [subject.path.clone()].into(),
        }
    }
}

impl FoundImports {
    /// The hosts' folders at the top of the project, and `roots`. Quick enough for a hook.
    pub fn at_top(root: &Root, config: &Config) -> Result<Self> {
        let inventory = Inventory::take(root, config)?;
        let mut found = Self::default();
        inventory.subjects.iter().for_each(|subject| found.add(subject.into()));
        for problem in inventory.unreadable {
            found.unreadable.insert(problem.path, problem.error.message);
        }
        for (place, kind) in places(root) {
            found.search(root, &root.path(place), kind);
        }
        Ok(found)
    }

    /// Also the hosts' folders and rule files further down, which load once the agent works there.
    pub fn everywhere(root: &Root, config: &Config) -> Result<Self> {
        let mut found = Self::at_top(root, config)?;
        if root.is_personal() || config.source.is_none() {
            return Ok(found);
        }
        let places: Vec<_> = places(root).keys().map(|place| format!("/{place}/")).collect();
        let whole = Inventory::take(root, &Config { source: None, ..config.clone() })?;
        for subject in &whole.subjects {
            let path = format!("/{}/", subject.path);
            if places.iter().any(|place| path.contains(place)) {
                found.add(subject.into());
            }
        }
        Ok(found)
    }

    pub fn add(&mut self, import: Import) {
        let known = self.imports.entry(import.path.clone()).or_insert_with(|| import.clone());
        known.names.extend(import.names);
        known.paths.extend(import.paths);
    }

    /// Adds every skill below `place`, and every file that is a subject of `kind`.
    pub fn search(&mut self, root: &Root, place: &Path, kind: Kind) {
        if place.symlink_metadata().is_err() {
            return;
        }
        let (mut seen, mut stack) = (BTreeSet::new(), vec![Reached::at(place.to_owned(), 0)]);
        while let Some(reached) = stack.pop() {
            match reached {
                Reached::Broken(path, why) => {
                    self.unreadable.entry(root.relative(&path)).or_insert(why.to_string());
                }
                Reached::File(path) => {
                    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
                    if path == place || ["md", "mdc", "toml"].iter().any(|it| extension == *it) {
                        Import::at(root, &path, kind).into_iter().for_each(|it| self.add(it));
                    }
                }
                Reached::Folder(folder) => match Import::at(root, &folder.path, kind) {
                    Some(skill) => self.add(skill),
                    None if folder.path.ends_with(".git") || !seen.insert(folder.real.clone()) => {}
                    None => match walk::entries(&folder.path) {
                        Ok(entries) => {
                            stack.extend(
                                entries
                                    .into_iter()
                                    .rev()
                                    .map(|(name, kind)| folder.step(name, kind)),
                            );
                        }
                        Err(why) => stack.push(Reached::Broken(folder.path, why)),
                    },
                },
            }
        }
    }
}

fn places(root: &Root) -> BTreeMap<&'static str, Kind> {
    let hosts = HOSTS.iter();
    let places =
        hosts.flat_map(|host| if root.is_personal() { host.home_places } else { host.places });
    places.copied().collect()
}

/// Matches the subjects that the project writes itself.
pub fn own(config: &Config) -> Result<GlobSet> {
    config::path_set(&config.guard.own)
        .map_err(|error| error.hint("correct `own` under [guard] in skillexam.toml"))
}
