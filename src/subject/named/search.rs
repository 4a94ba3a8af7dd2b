//! Decides whether something that a subject names can be hashed with it, and reads it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::Named;
use crate::error::Result;
use crate::formats::mentions::{Mention, Way};
use crate::root::{self, Root};
use crate::subject::files::{Files, Leave, Reader};
use crate::subject::{Snapshot, is_exam_or_record, plugin};
use crate::text;

/// A larger folder is somebody's source tree, and not a part of the subject.
const MOST_IN_A_FOLDER: usize = 500;
/// Every hook looks at each of them.
const MOST_NAMES: usize = 1000;
const MOST_MISSING_NAMED: usize = 3;

pub(super) struct NameSearch<'a, 'r> {
    pub root: &'a Root,
    pub snapshot: &'a Snapshot,
    pub named: Named,
    reader: &'a mut Reader<'r>,
    /// Each path, with whether it had to exist. It may have been named in both ways.
    tried: BTreeMap<PathBuf, BTreeSet<bool>>,
    /// Each name that leads nowhere, after the file that has it.
    missing: Vec<(String, String)>,
}

/// A file that names others.
#[derive(Clone, Copy)]
pub(super) struct NamingFile<'a> {
    /// From the root.
    pub path: &'a str,
    /// Empty where a name has no one place in it to point at.
    pub text: &'a str,
}

impl<'a, 'r> NameSearch<'a, 'r> {
    pub fn new(root: &'a Root, snapshot: &'a Snapshot, reader: &'a mut Reader<'r>) -> Self {
        let (named, tried, missing) = Default::default();
        Self { root, snapshot, named, reader, tried, missing }
    }

    /// A skill that teaches by example names dozens of made-up files, which get one warning.
    pub fn finish(mut self) -> Named {
        self.missing.dedup();
        if self.missing.len() > MOST_MISSING_NAMED {
            let first =
                self.missing[..MOST_MISSING_NAMED].iter().map(|(_, name)| format!("`{name}`"));
            self.named.warnings.push(format!(
                "{} names {} files that do not exist, such as {}",
                self.snapshot.subject.path,
                self.missing.len(),
                first.collect::<Vec<_>>().join(", ")
            ));
        } else {
            for (file, name) in std::mem::take(&mut self.missing) {
                self.warn(&file, &name, "there is no such file");
            }
        }
        self.named
    }

    /// Reads the file or folder at `target`, unless it is the subject's own or must be left out.
    pub fn add(&mut self, source: NamingFile, mention: &Mention, target: &Path) -> Result<()> {
        let own = self.root.path(&self.snapshot.subject.path);
        // A folder above the subject, or one named in passing, is a place to go to.
        let is_a_place =
            own.starts_with(target) || (mention.way == Way::InPassing && target.is_dir());
        if is_a_place
            || target.starts_with(&own)
            || self.tried.len() > MOST_NAMES
            || !self.tried.entry(target.to_owned()).or_default().insert(mention.must_exist())
        {
            return Ok(());
        }
        let path = self.root.relative(target);
        let is_inside = target.starts_with(&self.root.base);
        if is_inside {
            self.seek(path.clone());
            // Behind a closed door it may well be there, and leaving it out would hide its edits.
            if let Err(error) = fs_err::metadata(target)
                && error.kind() == std::io::ErrorKind::PermissionDenied
                && mention.must_exist()
            {
                return Err(crate::error::Error::from(error).hint("make it readable"));
            }
        }
        let why = if self.tried.len() > MOST_NAMES {
            &format!("only {MOST_NAMES} names are followed; put the rest in `covers`")
        } else if !(mention.must_exist() || (is_inside && target.exists())) {
            return Ok(());
        } else if !is_inside {
            "it lies outside the repository"
        } else if !target.exists() {
            self.missing.push((source.path.to_owned(), text::brief(&mention.path, 200)));
            return Ok(());
        } else if self.snapshot.covers.iter().any(|cover| root::within(&path, cover)) {
            // `covers` is how a person lets in what would be left out.
            let covered = self.snapshot.covered.0.clone().into_iter();
            self.named.files.0.extend(covered.filter(|(file, _)| root::within(file, &path)));
            return Ok(());
        } else if is_exam_or_record(self.root, &self.root.key(target)) {
            "it is an exam or a record"
        } else if self.reader.is_ignored(target, &own)? {
            "git ignores it; name it in `covers` if it is needed"
        } else {
            return self.read(source, mention, target, &path);
        };
        self.leave_out(source, mention, why);
        Ok(())
    }

    fn read(
        &mut self,
        source: NamingFile,
        mention: &Mention,
        target: &Path,
        path: &str,
    ) -> Result<()> {
        let mut reader = self.reader.apart(path, MOST_IN_A_FOLDER)?;
        let mut files = Files::default();
        let read = match target.is_dir() {
            true => reader
                .folder(target, Leave::IgnoredAndAllExams)
                .map(|it| files.add_under(path, &it)),
            false => reader.file(target).map(|blob| drop(files.0.insert(path.to_owned(), blob))),
        };
        match read {
            Ok(()) => {
                // A version bump makes nothing stale, by the clock either.
                reader.modified.retain(|path, _| !plugin::is_manifest(path));
                self.reader.absorb(reader);
                self.named.files.0.extend(files.0);
            }
            Err(_) if reader.is_full() => {
                self.leave_out(source, mention, "it is too large; put what is needed in `covers`");
            }
            Err(error) if source.text.is_empty() => return Err(error),
            Err(error) => return Err(error.at(source.path, source.text, mention.span.clone())),
        }
        Ok(())
    }

    /// Notes a place that matters, whether or not anything is there.
    pub fn seek(&mut self, path: String) {
        self.reader.watched.push(path.clone());
        self.named.sought.insert(path);
    }

    pub fn folder_of(&self, source: NamingFile) -> PathBuf {
        self.root.path(source.path).parent().unwrap_or(&self.root.base).to_owned()
    }

    pub fn leave_out(&mut self, source: NamingFile, mention: &Mention, why: &str) {
        self.warn(source.path, &text::brief(&mention.path, 200), why);
    }

    fn warn(&mut self, file: &str, name: &str, why: &str) {
        let warning = format!("{file} names `{name}`, which is left out of its trials: {why}");
        if !self.named.warnings.contains(&warning) {
            self.named.warnings.push(warning);
        }
    }
}
