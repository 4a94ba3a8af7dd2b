//! Picks what `guard scan` reads, and scans it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::contents::Contents;
use super::drift::Drift;
use super::find::{FoundImports, Import};
use super::lock::Lock;
use super::scan::{Scan, Unscanned};
use crate::config::Config;
use crate::error::Result;
use crate::host::HOSTS;
use crate::project::Project;
use crate::root::{self, Root};
use crate::subject::{Kind, is_litter};

/// Hosts load these with the trust of a rule file. The agent writes them, so they are not pinned.
const MEMORY_FILE: &str = "MEMORY.md";

pub struct ScanScope {
    root: Root,
    pub found: FoundImports,
    /// Where one file was asked for, the rest of its subject is left out.
    only: Option<String>,
}

impl ScanScope {
    /// Everything `within` a path from the root. `home` holds the project's own memory. The
    /// settings of a project that is not the user's own have no say in what is searched.
    pub fn of(project: &Project, within: &str, is_ours: bool, home: Option<&Path>) -> Result<Self> {
        let config = if is_ours { &project.config } else { &Config::default() };
        let (root, path) = (&project.root, project.root.path(within));
        let mut found = FoundImports::everywhere(root, config)?;
        let holder = found.imports.values().filter(|import| root::within(within, &import.path));
        let holder = holder.max_by_key(|import| import.path.len()).cloned();
        found.imports.retain(|_, import| import.paths.iter().any(|it| root::within(it, within)));
        found.unreadable.retain(|path, _| root::within(path, within));
        let mut only = None;
        if !path.is_dir() {
            let alone = || Import::at(root, &path, Kind::Rule);
            holder.or_else(alone).into_iter().for_each(|import| found.add(import));
            only = Some(within.to_owned());
        } else if within != "." || (config.source.is_none() && !root.is_personal()) {
            // A folder that is named, or has no settings, is meant whole.
            found.search(root, &path, Kind::Skill);
        }
        let mut scope = Self { root: root.clone(), found, only };
        if path.is_dir() {
            scope.add_memory(&path, home.filter(|_| within == "."));
            if scope.found.imports.is_empty() && (within != "." || !is_ours) {
                scope.add_files(&path, |_| true);
            }
        }
        Ok(scope)
    }

    fn add_memory(&mut self, dir: &Path, home: Option<&Path>) {
        let base = self.root.base.clone();
        let mut folders: Vec<PathBuf> = Vec::new();
        let memories = || HOSTS.iter().filter_map(|host| host.memory.as_ref());
        let by_project = memories().filter_map(|memory| memory.by_project);
        if self.root.is_personal() && dir == base {
            folders.extend(memories().flat_map(|it| it.home_folders).map(|it| base.join(it)));
            let projects = by_project.flat_map(|all| base.join(all).read_dir()).flatten().flatten();
            folders.extend(projects.map(|project| project.path().join("memory")));
        } else {
            self.add_files(dir, |path| {
                let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
                path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(MEMORY_FILE))
                    || (is_markdown(path) && (folder == "memory" || folder == "memories"))
            });
            folders.extend(memories().flat_map(|it| it.folders).map(|it| dir.join(it)));
            let slug = base.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
            folders.extend(
                by_project.filter_map(|all| Some(home?.join(all).join(&slug).join("memory"))),
            );
        }
        for folder in folders.iter().filter(|folder| folder.is_dir()) {
            self.add_files(folder, is_markdown);
        }
    }

    /// Adds files that belong to no subject, each as one of its own.
    fn add_files(&mut self, dir: &Path, is_wanted: impl Fn(&Path) -> bool) {
        let subjects: BTreeSet<_> =
            self.found.imports.keys().map(|it| self.root.path(it)).collect();
        let walk = WalkDir::new(dir).into_iter().filter_entry(|entry| {
            let is_built = entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
            !subjects.contains(entry.path())
                && (entry.depth() == 0
                    || !(is_built || is_litter(&entry.file_name().to_string_lossy())))
        });
        for entry in walk.flatten().filter(|it| is_wanted(it.path()) && it.path().is_file()) {
            if let Some(import) = Import::at(&self.root, entry.path(), Kind::Rule) {
                self.found.add(import);
            }
        }
    }

    /// `each` gets every subject as it is read, for a second opinion. A finding is marked as
    /// accepted only while its subject is as it was pinned.
    pub fn scan(&self, lock: Option<&Lock>, mut each: impl FnMut(&Import, &Contents)) -> Scan {
        let mut all = Scan::default();
        for import in self.found.imports.values() {
            let mut contents = Contents::read(&self.root, import);
            let pin = lock.and_then(|lock| lock.pins.get(&import.path));
            let pin = pin.filter(|pin| Drift::of(import, &contents, Some(pin)).is_none());
            if let Some(only) = &self.only {
                contents.files.retain(|name, _| import.path_of(name) == *only);
                contents.unreadable.retain(|name, _| import.path_of(name) == *only);
            }
            let mut scan = Scan::of(import, &contents);
            pin.into_iter().for_each(|pin| scan.accept(pin));
            all.extend(scan);
            each(import, &contents);
        }
        let unlisted = self
            .found
            .unreadable
            .iter()
            .filter(|(path, _)| all.unscanned.iter().all(|listed| listed.file != **path));
        let unlisted: Vec<_> = unlisted
            .map(|(path, why)| Unscanned {
                subject: path.clone(),
                file: path.clone(),
                reason: why.clone(),
                main: false,
            })
            .collect();
        all.unscanned.extend(unlisted);
        all
    }
}

fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}
