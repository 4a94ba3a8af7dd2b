//! From what a user typed to the subjects that it means.

use std::path::Path;

use super::Project;
use crate::error::{Error, Result};
use crate::formats::frontmatter::Frontmatter;
use crate::root;
use crate::subject::plugin::Plugin;
use crate::subject::{Kind, Snapshot, Subject};

impl Project {
    /// A target is a path in a subject or its exam, a folder of subjects, or a subject's name.
    pub fn resolve(&self, target: &str, cwd: &Path) -> Result<Vec<&Subject>> {
        let paths = [root::tidy(&cwd.join(target)), self.root.path(target)];
        let keys: Vec<_> =
            paths.iter().filter(|path| path.exists()).map(|path| self.root.key(path)).collect();
        if let Some(orphan) =
            self.inventory.orphans.iter().find(|orphan| keys.contains(&orphan.path))
        {
            return Err(orphan.error.clone());
        }
        let by_path = keys.iter().map(|key| self.at_path(key)).find(|found| !found.is_empty());
        by_path.map_or_else(|| Ok(vec![self.named(target, !keys.is_empty())?]), Ok)
    }

    pub fn resolve_one(&self, target: &str, cwd: &Path) -> Result<&Subject> {
        match self.resolve(target, cwd)?.as_slice() {
            [one] => Ok(one),
            several => self.plugin_at(target, cwd).ok_or_else(|| ambiguous(target, several)),
        }
    }

    /// The subjects with exams that `targets` mean, in order and each once.
    pub fn resolve_examined(&self, targets: &[String], cwd: &Path) -> Result<Vec<&Subject>> {
        let mut subjects = Vec::new();
        for target in targets {
            let found = self.resolve(target, cwd)?;
            if !found.iter().any(|subject| subject.can_be_run()) {
                return Err(no_exam(found[0]));
            }
            subjects.extend(found.into_iter().filter(|subject| subject.can_be_run()));
        }
        subjects.sort_by_key(|subject| &subject.path);
        subjects.dedup_by_key(|subject| &subject.path);
        Ok(subjects)
    }

    /// The plugin whose own folder `target` is. That path also means all that lies in it.
    pub fn plugin_at(&self, target: &str, cwd: &Path) -> Option<&Subject> {
        let paths = [root::tidy(&cwd.join(target)), self.root.path(target)];
        let key = self.root.key(paths.iter().find(|path| path.exists())?);
        self.inventory.get(&key).filter(|subject| subject.kind == Kind::Plugin)
    }

    fn at_path(&self, key: &str) -> Vec<&Subject> {
        let all = || self.inventory.subjects.iter();
        let is_or_has = |subject: &&Subject| {
            root::within(&subject.path, key)
                || subject
                    .exams
                    .iter()
                    .chain(&subject.ungated)
                    .any(|exam| root::within(&exam.path, key))
        };
        let holder = all()
            .filter(|subject| root::within(key, &subject.path))
            .max_by_key(|subject| subject.path.len());
        let depends_on_it = |subject: &&Subject| {
            let exams = subject.exams.iter().filter_map(|exam| exam.load(&self.root).ok());
            exams
                .flat_map(|exam| Snapshot::references(&self.root, &exam))
                .chain(
                    self.snapshot(subject).into_iter().flat_map(|it| it.named.files.0.into_keys()),
                )
                .any(|path| root::within(key, &path))
        };
        let exact = self.inventory.get(key).filter(|subject| subject.kind != Kind::Plugin);
        let mut found: Vec<_> = exact.into_iter().collect();
        if found.is_empty() {
            found = all().filter(is_or_has).collect();
        }
        if found.is_empty() {
            found = holder.into_iter().collect();
        }
        if found.is_empty() {
            found = all().filter(depends_on_it).collect();
        }
        found
    }

    fn named(&self, target: &str, exists: bool) -> Result<&Subject> {
        let name = target.trim_start_matches('/').replace(':', "/");
        let all = || self.inventory.subjects.iter();
        let declares = |subject: &&Subject| {
            subject
                .read(&self.root)
                .is_ok_and(|text| Frontmatter::of(&text).text("name").as_deref() == Some(target))
        };
        let mut found: Vec<_> =
            all().filter(|subject| subject.name.eq_ignore_ascii_case(&name)).collect();
        if found.is_empty() {
            found = all().filter(declares).collect();
        }
        if let Some((plugin, part)) = name.split_once('/').filter(|_| found.is_empty()) {
            let is_in_it = |subject: &&Subject| {
                Plugin::of(&self.root, subject)
                    .is_ok_and(|it| it.is_some_and(|it| it.name == plugin))
            };
            found = all().filter(|subject| subject.name == part).filter(is_in_it).collect();
        }
        // A plugin often has the name of one of its skills, and its path tells it apart.
        if found.iter().any(|subject| subject.kind != Kind::Plugin) {
            found.retain(|subject| subject.kind != Kind::Plugin);
        }
        match found.as_slice() {
            [one] => Ok(one),
            [] => {
                let error = Error::new(format!("no subject matches `{target}`"));
                let known =
                    all().flat_map(|subject| [subject.name.as_str(), subject.path.as_str()]);
                let error = match crate::error::closest(target, known) {
                    _ if exists => error
                        .hint("if a skill is there, add its folder to `roots` in skillexam.toml"),
                    Some(meant) => error.hint(format!("did you mean `{meant}`?")),
                    None => error,
                };
                Err(error.hint("`skillexam list --all` shows every subject"))
            }
            several => Err(ambiguous(target, several)),
        }
    }
}

pub fn no_exam(subject: &Subject) -> Error {
    let target = crate::text::shell_word(&subject.path);
    if subject.can_be_run() {
        return Error::new(format!("{} has only eval files, which do not gate", subject.path))
            .hint(format!("convert them with `skillexam import {target}`"))
            .hint("or set `imported = true` under [gate] in skillexam.toml");
    }
    Error::new(format!("{} has no exam", subject.path))
        .hint(format!("start one with `skillexam new {target}`"))
}

fn ambiguous(target: &str, subjects: &[&Subject]) -> Error {
    let paths: Vec<_> = subjects.iter().take(10).map(|subject| subject.path.as_str()).collect();
    Error::new(format!("`{target}` matches {} subjects", subjects.len()))
        .hint(format!("name one by its path: {}", paths.join(", ")))
}
