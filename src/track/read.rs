//! Reads what a sweep cannot rule out from file status alone.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jiff::Timestamp;

use super::index::{OUTLINES, Observed, Seen};
use super::outline::Outline;
use super::watch::{self, Watch};
use crate::config::Config;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::formats::EXAM_LIMIT;
use crate::git::{Git, Paths};
use crate::model::record::Version;
use crate::process::platform::Folder;
use crate::protected;
use crate::root::{self, Root, SETTINGS};
use crate::rules::ratchet::Terms;
use crate::store::ledger::REVIEWS;
use crate::store::state::State;
use crate::store::tariffs;
use crate::subject::plugin::MANIFESTS;
use crate::subject::{Ignored, Inventory, Kind, Snapshot, Subject, is_litter};
use crate::{host, text};

/// As many files as a subject may have.
const MOST_FILES: usize = 20_000;

/// By path.
pub type Found = BTreeMap<String, Seen>;

pub struct SubjectReader<'a> {
    pub root: &'a Root,
    pub state: &'a State,
    pub base: &'a Folder,
    pub config: &'a Config,
    pub git: Option<&'a Git>,
    pub started: Timestamp,
    /// What the last look found.
    pub known: &'a Found,
}

impl SubjectReader<'_> {
    /// `written` stands in for a file that is gone, so that its loss is one change.
    pub fn at_settings(&self, written: &Config) -> Result<(String, Seen)> {
        let path = protected::settings_path(self.root);
        let seen = match Config::load(self.root) {
            Ok(Config { source, .. }) => self
                .at_protected(&Config { source, ..written.clone() }.terms(), vec![path.clone()])?,
            Err(_) => self.at_broken(&path, vec![path.clone()], None)?,
        };
        Ok((path, seen))
    }

    pub fn at_hooks_and_records(&self, stale: &BTreeSet<String>) -> Result<Found> {
        let (root, mut found) = (self.root, Found::new());
        let records = protected::records_path(root);
        if self.needs_reading(&records, stale) {
            let terms = protected::record_terms(root);
            found.insert(records, self.at_protected(&terms, protected::record_folders(root))?);
        }
        for (host, file) in host::hook_files(root.is_personal()) {
            if self.needs_reading(file.path, stale) {
                let (path, terms) = (file.path.to_owned(), protected::hook_terms(root, host, file));
                found.insert(path.clone(), self.at_protected(&terms, vec![path])?);
            }
        }
        Ok(found)
    }

    /// The stale subjects, without a search. `None` if one of them takes one, or has moved.
    pub fn find_again(&self, stale: &BTreeSet<String>) -> Option<Vec<Subject>> {
        let own_files = protected::paths(self.root);
        let find = |path: &String| {
            let inputs = &self.known[path].inputs;
            if Inventory::takes_a_search(self.root, self.config, path, inputs) {
                return None;
            }
            let subject = Inventory::one(self.root, self.config, path, inputs);
            let is_own_root = path != "." && self.root.path(path).join(SETTINGS).exists();
            subject.ok().filter(|subject| subject.has_exam() && !is_own_root)
        };
        stale.iter().filter(|path| !own_files.contains(path)).map(find).collect()
    }

    /// What a search found that is stale, new, orphaned or gone.
    pub fn at_inventory(&self, inventory: &Inventory, stale: &BTreeSet<String>) -> Result<Found> {
        let may_differ = |subject: &&Subject| {
            let is_watched =
                |exam: &str| self.known[&subject.path].watch.paths().any(|path| path == exam);
            self.needs_reading(&subject.path, stale)
                || !subject.exams.iter().all(|exam| is_watched(&exam.path))
        };
        let mut found = self.at_subjects(inventory.examined().filter(may_differ).collect())?;
        for path in inventory.orphans.iter().map(|orphan| &orphan.path) {
            found.insert(path.clone(), self.at_broken(path, vec![path.clone()], None)?);
        }
        let own_files = protected::paths(self.root);
        for (path, old) in self.known {
            // One that is out of sight is not gone, and stays as it was last seen.
            let is_hidden = inventory.blind_spots.iter().any(|it| root::within(path, &it.path));
            let is_found = inventory.get(path).is_some_and(Subject::has_exam);
            if !own_files.contains(path) && !is_found && !is_hidden && !found.contains_key(path) {
                found.insert(path.clone(), self.at_gone(old)?);
            }
        }
        Ok(found)
    }

    pub fn has_vanished(&self, inventory: &Inventory, path: &str) -> bool {
        let was_subject = self.known.get(path).is_some_and(Seen::is_subject);
        was_subject && inventory.get(path).is_none()
    }

    pub fn beyond_the_roots(&self, inventory: &Inventory) -> Result<Vec<String>> {
        let files = self.git.map(Git::unignored).transpose()?.unwrap_or_default();
        let problems = inventory.passed_over(self.root, self.config, &files.0)?;
        Ok(problems.into_iter().map(|problem| problem.path).collect())
    }

    pub fn at_subjects(&self, subjects: Vec<&Subject>) -> Result<Found> {
        let ignored = self.ignored_in(&subjects)?;
        let read =
            |subject: &Subject| Ok((subject.path.clone(), self.at_subject(subject, &ignored)?));
        subjects.into_iter().map(read).collect()
    }

    /// Each subject watches its own path, unless that is the root or a plugin, which have more in them.
    pub fn watch_search(&self, inventory: &Inventory) -> Watch {
        let watches_itself = |subject: &Subject| subject.has_exam() && subject.kind != Kind::Plugin;
        let is_subject =
            |path: &str| path != "." && inventory.get(path).is_some_and(watches_itself);
        // One that the search now passes over may come back.
        let own_files = protected::paths(self.root);
        let known = self.known.keys().filter(|path| !own_files.contains(path));
        self.watch(inventory.searched.iter().chain(known).filter(|path| !is_subject(path)))
    }

    /// The files outside the subjects that decide which there are and what they consist of.
    pub fn watch_rules(&self, inventory: &Inventory) -> Watch {
        let root = self.root;
        // A review may accept a loosening of the settings.
        let reviews = root.relative(&root.receipts().join(REVIEWS));
        let mut paths = BTreeSet::from([protected::settings_path(root), reviews]);
        let above = inventory.examined().flat_map(|it| Path::new(&it.path).ancestors().skip(1));
        let above: BTreeSet<_> = above.collect();
        let in_each =
            |name| above.iter().map(move |it| it.join(name).to_string_lossy().into_owned());
        paths.extend(MANIFESTS.iter().copied().flat_map(in_each));
        if let Some(git) = self.git {
            paths.extend(in_each(".gitignore"));
            paths.insert(root.relative(&git.git_dir().join("info/exclude")));
        } else if !root.is_personal() {
            paths.insert(".git".to_owned());
        }
        self.watch(&paths)
    }

    fn needs_reading(&self, path: &str, stale: &BTreeSet<String>) -> bool {
        stale.contains(path) || !self.known.contains_key(path)
    }

    fn watch<'p>(&self, paths: impl IntoIterator<Item = &'p String>) -> Watch {
        Watch::new(self.base, paths, self.started)
    }

    fn ignored_in(&self, subjects: &[&Subject]) -> Result<Ignored> {
        let mut paths = Vec::new();
        for subject in subjects {
            let exams = subject.exams.iter().filter_map(|exam| exam.load(self.root).ok());
            let covers = exams.flat_map(|loaded| loaded.exam.covers);
            paths.extend(covers.map(|cover| self.root.key(&self.root.path(&cover))));
            paths.push(subject.path.clone());
        }
        Ignored::ask(self.git.filter(|_| !paths.is_empty()), &paths)
    }

    fn at_subject(&self, subject: &Subject, ignored: &Ignored) -> Result<Seen> {
        let take = |subject| Snapshot::take(self.root, subject, self.config, ignored);
        let snapshot = match take(subject) {
            Ok(snapshot) => snapshot,
            // That is nobody's edit.
            Err(error) if error.outage => return Err(error),
            Err(error) => {
                let bare = take(&Subject { exams: Vec::new(), ..subject.clone() });
                let content = bare.map_or_else(|why| self.stand_in(subject, &why), |it| it.content);
                let exams = subject.exams.iter().map(|exam| exam.path.clone());
                let mut inputs: Vec<_> = exams.chain([subject.path.clone()]).collect();
                // The fault may lie in its plugin's manifest, or in a file that it imports.
                let culprit = error.place.map(|place| place.file);
                inputs
                    .extend(culprit.filter(|file| !inputs.iter().any(|it| root::within(file, it))));
                return self.at_broken(&subject.path, inputs, Some(content));
            }
        };
        let requirements = snapshot.requirements();
        tariffs::update(self.root, self.config, &requirements);
        let Version { content, fingerprint, .. } = requirements.version;
        let terms = self.state.keep_terms(&snapshot.terms())?;
        let Snapshot { mut watched, inputs, .. } = snapshot;
        // It also watches files that only decide what it is made from, such as a plugin's manifest.
        let made_from = Paths(inputs.iter().cloned().collect());
        let is_input = |path: &&String| {
            (made_from.hold(path) || made_from.hold(&self.root.key(&self.root.path(path))))
                && !subject.ungated.iter().any(|exam| exam.path == **path)
        };
        let outline = self.keep_outline(watched.iter().filter(is_input))?;
        let changed_at = watch::newest_change(self.base, &watched);
        if let Some(git) = self.git
            && inputs.iter().any(|input| ignored.matters_in(input))
        {
            watched.push(self.root.relative(&git.git_dir().join("index")));
        }
        let observed = Observed::Subject { content, fingerprint };
        Ok(Seen { observed, terms, outline, changed_at, watch: self.watch(&watched), inputs })
    }

    /// Stands for the content of a subject that cannot be read, so that an edit to it still shows.
    fn stand_in(&self, subject: &Subject, why: &Error) -> String {
        let walk = walkdir::WalkDir::new(self.root.path(&subject.path)).sort_by_file_name();
        let walk =
            walk.into_iter().filter_entry(|it| !is_litter(&it.file_name().to_string_lossy()));
        let mut digest = Digest::default();
        digest.part(why.one_line()).part(subject.read(self.root).unwrap_or_default());
        for file in walk.take(MOST_FILES).flatten().filter(|it| it.file_type().is_file()) {
            let status = file.metadata().ok().map(|it| (it.len(), it.modified().ok()));
            digest.part(file.path().as_os_str().as_encoded_bytes()).part(format!("{status:?}"));
        }
        digest.hex()
    }

    /// It keeps its last terms, so that breaking an exam is no way to loosen it. It is read again
    /// at every look, since what it lacks could appear anywhere.
    fn at_broken(
        &self,
        path: &str,
        mut inputs: Vec<String>,
        content: Option<String>,
    ) -> Result<Seen> {
        let mut files = Digest::default();
        for input in inputs.iter().filter(|input| content.is_none() || *input != path) {
            files.part(text::read_bytes(&self.root.path(input), EXAM_LIMIT).unwrap_or_default());
        }
        let observed = Observed::Broken { files: files.hex(), content };
        let old = self.known.get(path).cloned().unwrap_or_default();
        let changed_at = watch::newest_change(self.base, &inputs);
        let outline = match old.outline.as_ref().filter(|_| old.observed == observed) {
            Some(same) => Some(same.clone()),
            None => self.keep_outline(self.files_of(&old).iter().chain(&inputs))?,
        };
        inputs.extend(old.inputs);
        inputs.sort();
        inputs.dedup();
        Ok(Seen { observed, terms: old.terms, outline, changed_at, inputs, ..Seen::default() })
    }

    /// Its outline has what is left of its files.
    fn at_gone(&self, old: &Seen) -> Result<Seen> {
        if old.observed == Observed::Gone && old.terms.is_none() {
            return Ok(old.clone());
        }
        Ok(Seen {
            outline: self.keep_outline(self.files_of(old).iter())?,
            changed_at: watch::nanoseconds(self.started),
            watch: self.watch([]),
            inputs: old.inputs.clone(),
            ..Seen::default()
        })
    }

    fn at_protected(&self, terms: &Terms, inputs: Vec<String>) -> Result<Seen> {
        Ok(Seen {
            observed: Observed::Protected,
            terms: self.state.keep_terms(terms)?,
            outline: self.keep_outline(inputs.iter())?,
            changed_at: watch::newest_change(self.base, &inputs),
            watch: self.watch(&inputs),
            inputs,
        })
    }

    fn files_of(&self, seen: &Seen) -> Vec<String> {
        self.state.outline(seen).unwrap_or_default().0.into_keys().collect()
    }

    fn keep_outline<'p>(&self, paths: impl Iterator<Item = &'p String>) -> Result<Option<String>> {
        self.state.keep(OUTLINES, &Outline::read(self.root, paths)).map(Some)
    }
}
