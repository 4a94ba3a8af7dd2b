//! A subject's files as hashes of their lines, and the changes between two such outlines.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::defaults::is_default;
use crate::process::platform;
use crate::root::{self, Root};
use crate::subject::{Blob, Files, marker, plugin};
use crate::text::{self, MIB};

/// A larger file counts as one line.
pub const TEXT_LIMIT: u64 = MIB;
const FILE_LIMIT: u64 = 256 * MIB;

/// Something that a version has or lacks, as a hash that also tells its [`MarkKind`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mark(u64);

#[derive(Clone, Copy)]
enum MarkKind {
    /// A line with words in it, a file with its mode, or the subject's path.
    Distinct,
    /// A line that any text may have, such as an empty one or a fence.
    Common,
    /// A line in its place, which is all that shows of a line that was moved or repeated.
    Sequence,
    Version,
}

/// A mark that was added or removed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Change {
    #[serde(rename = "+")]
    Added(Mark),
    #[serde(rename = "-")]
    Removed(Mark),
}

pub type ChangeSet = BTreeSet<Change>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileOutline {
    #[serde(default, skip_serializing_if = "is_default")]
    pub executable: bool,
    lines: Vec<Mark>,
}

/// By path from the root.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline(pub BTreeMap<String, FileOutline>);

/// All that one version has. Its lines count wherever they are, so they outlast a rename.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Marks(BTreeSet<Mark>);

impl Mark {
    fn new(kind: MarkKind, parts: &[&[u8]]) -> Self {
        let hash = parts.iter().fold(Sha256::new(), Digest::chain_update).finalize();
        // JSON's numbers are exact up to 53 bits.
        let hash = hash[..6].iter().fold(0, |hash, byte| hash << 8 | u64::from(*byte));
        Self(hash << 2 | kind as u64)
    }

    fn line(text: &str) -> Self {
        let has_words = text.contains(char::is_alphanumeric);
        let kind = if has_words { MarkKind::Distinct } else { MarkKind::Common };
        Self::new(kind, &[b"line ", text.trim_end_matches('\r').as_bytes()])
    }

    /// `place` is the line before it, or how often it has come before.
    fn sequence(place: u64, line: Self) -> Self {
        Self::new(MarkKind::Sequence, &[&place.to_le_bytes(), &line.0.to_le_bytes()])
    }

    pub fn name(subject: &str) -> Self {
        Self::new(MarkKind::Distinct, &[b"name ", subject.as_bytes()])
    }

    /// What only the version with this fingerprint has.
    pub fn version(fingerprint: &str) -> Self {
        Self::new(MarkKind::Version, &[fingerprint.as_bytes()])
    }

    fn is(self, kind: MarkKind) -> bool {
        self.0 & 3 == kind as u64
    }
}

impl Change {
    pub fn reversed(self) -> Self {
        match self {
            Self::Added(mark) => Self::Removed(mark),
            Self::Removed(mark) => Self::Added(mark),
        }
    }

    /// Whether it outlasts other changes beside it.
    pub fn is_distinct(self) -> bool {
        let (Self::Added(mark) | Self::Removed(mark)) = self;
        mark.is(MarkKind::Distinct)
    }

    pub fn is_addition(self) -> bool {
        matches!(self, Self::Added(_))
    }
}

impl FileOutline {
    /// It leaves out what digests do: line ends, the marker, and a plugin's version.
    pub fn new(path: &str, bytes: &[u8], executable: bool) -> Self {
        if plugin::is_manifest(path) {
            let manifest =
                Files([(path.to_owned(), Blob { bytes: bytes.into(), executable })].into());
            return Self::whole(plugin::without_labels(&manifest).digest().as_bytes(), executable);
        }
        if bytes.len() as u64 > TEXT_LIMIT || bytes.contains(&0) {
            return Self::whole(bytes, executable);
        }
        let text = String::from_utf8_lossy(bytes);
        let (mut lines, mut conflict) = (Vec::<Mark>::new(), None);
        for line in text.split('\n').filter(|line| !marker::may_be_in(line)) {
            // All conflicts have much the same markers, so the last one stands for what it encloses.
            let mark = if line.starts_with("<<<<<<< ") {
                conflict = Some(lines.len());
                Mark::line("<<<<<<<")
            } else if let Some(start) = conflict.take_if(|_| line.starts_with(">>>>>>> ")) {
                let enclosed =
                    Vec::from_iter(lines[start..].iter().flat_map(|it| it.0.to_le_bytes()));
                Mark::new(MarkKind::Distinct, &[line.trim_end().as_bytes(), &enclosed])
            } else {
                Mark::line(line)
            };
            lines.push(mark);
        }
        Self { executable, lines }
    }

    fn whole(bytes: &[u8], executable: bool) -> Self {
        Self { executable, lines: vec![Mark::new(MarkKind::Distinct, &[b"whole ", bytes])] }
    }

    /// `None` for what is no readable file, or has more than `limit` bytes.
    pub fn read(file: &Path, limit: u64) -> Option<Self> {
        let status = file.metadata().ok().filter(std::fs::Metadata::is_file)?;
        let bytes = text::read_bytes(file, limit).ok()?;
        Some(Self::new(&file.to_string_lossy(), &bytes, platform::is_executable(&status)))
    }
}

impl Outline {
    /// The files among `paths`, under their real names, which are those that git has them by.
    pub fn read<'a>(root: &Root, paths: impl IntoIterator<Item = &'a String>) -> Self {
        let read = |path: &String| {
            let file = root.path(path);
            let outline = FileOutline::read(&file, FILE_LIMIT)?;
            Some((root.key(&file), outline))
        };
        Self(paths.into_iter().filter_map(read).collect())
    }

    pub fn only(&self, keep: impl Fn(&str) -> bool) -> Self {
        let kept = self.0.iter().filter(|(path, _)| keep(path));
        Self(kept.map(|(path, file)| (path.clone(), file.clone())).collect())
    }

    pub fn within(&self, paths: &[String]) -> Self {
        let inside = |path: &String| {
            let start = if path == "." { "" } else { path };
            let near =
                self.0.range(start.to_owned()..).take_while(|(file, _)| file.starts_with(start));
            let inside = near.filter(|(file, _)| root::within(file, path));
            inside.map(|(file, outline)| (file.clone(), outline.clone())).collect::<Vec<_>>()
        };
        Self(paths.iter().flat_map(inside).collect())
    }

    /// This outline, with the chosen paths as `other` has or lacks them.
    pub fn taking(&self, other: &Self, chosen: impl Fn(&str) -> bool) -> Self {
        let mut outline = self.only(|path| !chosen(path));
        outline.0.extend(other.only(chosen).0);
        outline
    }

    pub fn differing_files<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a String> {
        let paths = self.0.keys().chain(other.0.keys().filter(|path| !self.0.contains_key(*path)));
        paths.filter(|path| self.0.get(*path) != other.0.get(*path))
    }

    /// `names` are the paths that the subject has had. Its own files go by their names within it.
    pub fn marks(&self, names: &[String]) -> Marks {
        let mut marks = BTreeSet::new();
        for (path, file) in &self.0 {
            let name = names.iter().find(|name| root::within(path, name));
            let inner = name.and_then(|name| path.strip_prefix(name.as_str())).unwrap_or(path);
            let start = Mark::new(
                MarkKind::Distinct,
                &[b"file ", &[file.executable.into()], inner.as_bytes()],
            );
            let name = name.map(|name| Mark::name(name));
            marks.extend(name.into_iter().chain([start]).chain(file.lines.iter().copied()));
            let mut repeats = HashMap::new();
            for (previous, line) in [&start].into_iter().chain(&file.lines).zip(&file.lines) {
                marks.insert(Mark::sequence(previous.0, *line));
                let repeat = *repeats.entry(line.0).and_modify(|count| *count += 1).or_insert(0);
                if repeat > 0 && line.is(MarkKind::Distinct) {
                    marks.insert(Mark::sequence(repeat, *line));
                }
            }
        }
        Marks(marks)
    }
}

impl Marks {
    pub fn with(mut self, mark: Mark) -> Self {
        self.0.insert(mark);
        self
    }

    pub fn without(mut self, mark: Mark) -> Self {
        self.0.remove(&mark);
        self
    }

    pub fn has_conflict(&self) -> bool {
        self.0.contains(&Mark::line("======="))
    }

    /// Whether it has what was added, or lacks what was removed.
    pub fn holds(&self, change: Change) -> bool {
        match change {
            Change::Added(mark) => self.0.contains(&mark),
            Change::Removed(mark) => !self.0.contains(&mark),
        }
    }

    pub fn holds_any(&self, changes: &ChangeSet) -> bool {
        changes.iter().any(|change| self.holds(*change))
    }

    /// The changes that lead to `after`, and that nobody else is likely to make by chance.
    pub fn changes_to(&self, after: &Self) -> ChangeSet {
        let added = after.lacking_in(self, MarkKind::Distinct).map(Change::Added);
        added.chain(self.lacking_in(after, MarkKind::Distinct).map(Change::Removed)).collect()
    }

    /// The lines that follow one another in `after`, and did not here.
    pub fn reorderings_to(&self, after: &Self) -> ChangeSet {
        after.lacking_in(self, MarkKind::Sequence).map(Change::Added).collect()
    }

    /// The share of the larger one's distinct marks that both have, in percent.
    pub fn likeness(&self, other: &Self) -> usize {
        let count = |marks: &Self| marks.0.iter().filter(|it| it.is(MarkKind::Distinct)).count();
        let shared = count(self) - self.lacking_in(other, MarkKind::Distinct).count();
        100 * shared / count(self).max(count(other)).max(1)
    }

    fn lacking_in<'a>(
        &'a self,
        other: &'a Self,
        kind: MarkKind,
    ) -> impl Iterator<Item = Mark> + 'a {
        self.0.difference(&other.0).copied().filter(move |mark| mark.is(kind))
    }
}
