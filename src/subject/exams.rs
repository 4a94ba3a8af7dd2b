//! A subject's exam files, read as one exam.

use std::collections::HashSet;

use super::{Files, Kind, Subject};
use crate::error::{Error, Result};
use crate::formats::ids::Ids;
use crate::formats::{ExamFile, Loaded};
use crate::root::{self, Root};

impl Subject {
    /// Our own files come first. An imported case gives way to the scenario that `import` made of
    /// it, and is renamed if its id is taken.
    pub fn load_exams(&self, root: &Root) -> Vec<Result<Loaded>> {
        let (imported, own): (Vec<_>, Vec<_>) = self.exams.iter().partition(|exam| exam.imported);
        let mut all: Vec<_> = own.iter().map(|exam| exam.load(root)).collect();
        if imported.is_empty() {
            return all;
        }
        let (mut ids, mut converted) = (Ids::default(), HashSet::new());
        for scenario in all.iter().flatten().flat_map(|loaded| &loaded.exam.scenarios) {
            ids.claim(&scenario.id);
            converted.extend(scenario.from.clone());
        }
        all.extend(imported.iter().map(|exam| {
            let mut loaded = exam.load(root)?;
            let scenarios = &mut loaded.exam.scenarios;
            scenarios.retain(|scenario| !converted.contains(&self.origin(exam, &scenario.id)));
            scenarios.iter_mut().for_each(|scenario| scenario.id = ids.claim(&scenario.id));
            Ok(loaded)
        }));
        all
    }

    /// What a scenario's `from` says of the case that it was made from.
    pub fn origin(&self, exam: &ExamFile, id: &str) -> String {
        format!("{}#{id}", self.inner(&exam.path).unwrap_or(&exam.path))
    }

    /// [`Self::with_all_exams`], but an ungated file that cannot be read does not stop the others.
    pub fn with_readable_exams(&self, root: &Root, errors: &mut Vec<Error>) -> Self {
        let (mut readable, mut faults) = (self.clone(), Vec::new());
        readable.ungated.retain(|exam| exam.load(root).map_err(|why| faults.push(why)).is_ok());
        if !readable.can_be_run() {
            return self.with_all_exams();
        }
        errors.append(&mut faults);
        readable.with_all_exams()
    }

    /// Takes the attached files that lie among the skill's own out of `files`. One that the skill
    /// mentions, or whose folder it mentions, is part of the skill as well, and stays.
    pub(super) fn remove_attachments(&self, root: &Root, exams: &[&Loaded], files: &mut Files) {
        if self.kind != Kind::Skill {
            return;
        }
        // Hooks may not know of the eval files that lie apart, so those cannot decide the content.
        let all = || self.exams.iter().chain(&self.ungated);
        let is_apart = |path: &str| all().any(|exam| exam.path == path && exam.share.is_some());
        let exams = exams.iter().filter(|loaded| !is_apart(&loaded.path));
        let sources = exams.flat_map(|loaded| loaded.attachments(root));
        let sources: HashSet<_> =
            sources.filter_map(|it| Some(self.inner(&it)?.to_owned())).collect();
        let is_attached = |path: &str| {
            path != self.file_name() && sources.iter().any(|source| root::within(path, source))
        };
        let (attached, own): (Vec<_>, Vec<_>) = files.0.iter().partition(|(it, _)| is_attached(it));
        if attached.is_empty() {
            return;
        }
        let texts: Vec<_> =
            own.iter().filter_map(|(_, it)| str::from_utf8(&it.bytes).ok()).collect();
        let is_the_skills = |path: &str| {
            let top = path.split_inclusive('/').next().unwrap_or(path);
            let name = root::file_name(path);
            ["scripts/", "references/", "assets/"].contains(&top)
                || texts.iter().any(|text| text.contains(top) || text.contains(name))
        };
        let paths = attached.into_iter().map(|(path, _)| path.clone());
        let unmentioned: HashSet<_> = paths.filter(|path| !is_the_skills(path)).collect();
        files.0.retain(|path, _| !unmentioned.contains(path));
    }

    /// A path from the root, as a path from the subject's folder.
    pub(super) fn inner<'a>(&self, path: &'a str) -> Option<&'a str> {
        if self.path == "." { Some(path) } else { path.strip_prefix(&self.path)?.strip_prefix('/') }
    }
}
