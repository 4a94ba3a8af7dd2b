//! The Markdown of a subject, and versions of it with instructions taken out.

use std::collections::BTreeMap;
use std::path::Path;

use crate::error::{Error, Result};
use crate::formats::instructions::{Document, Instruction};
use crate::model::coverage::{Lines, Quote};
use crate::project::Project;
use crate::root;
use crate::runner::OtherVersion;
use crate::subject::{Blob, Snapshot, marker};
use crate::text::{self, MIB};

/// These are for people, unless the main file sends the agent to them.
const FOR_PEOPLE: [&str; 4] = ["readme", "changelog", "license", "contributing"];

/// The main file first.
pub struct SubjectText(pub Vec<TextFile>);

pub struct TextFile {
    /// From the root.
    pub path: String,
    pub key: FileKey,
    pub document: Document,
    /// A snapshot lacks that line, so those after it are one further down in the user's file.
    marker_line: Option<usize>,
}

/// Where a snapshot has a file. It stays the same when the subject is renamed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FileKey {
    Main,
    Own(String),
    Named(String),
}

/// An instruction that is asked about.
#[derive(Debug, Clone)]
pub struct Target {
    pub file: usize,
    pub index: usize,
    /// What it said before it was edited.
    pub old_words: Option<String>,
}

impl SubjectText {
    pub fn of(snapshot: &Snapshot, project: &Project) -> Result<Self> {
        let (subject, main_text) = (&snapshot.subject, snapshot.main_text());
        let own = snapshot.files.0.iter().map(|(name, blob)| match name == subject.file_name() {
            true => (subject.main.clone(), FileKey::Main, blob),
            false => (subject.path_of(name), FileKey::Own(name.clone()), blob),
        });
        // Another subject's text is for its own exam to test, unless it is imported as part of this.
        let is_anothers = |path: &String| {
            let mut others = project.inventory.subjects.iter();
            !snapshot.named.imports.contains(path)
                && others.any(|it| {
                    root::within(path, &it.path) && !root::within(&subject.path, &it.path)
                })
        };
        let named = snapshot.named.files.0.iter().filter(|(path, _)| !is_anothers(path));
        let named = named.map(|(path, blob)| (path.clone(), FileKey::Named(path.clone()), blob));
        let files =
            own.chain(named).filter(|(path, key, _)| holds_instructions(path, key, &main_text));
        let files = files.map(|(path, key, blob)| {
            let text = text::decode(&blob.bytes).ok_or_else(|| {
                Error::new(format!("{path} is not UTF-8 text")).hint("save it as UTF-8")
            })?;
            let document = Document::new(text.replace('\r', "\n"));
            let marker_line = marker_line(&project.root.path(&path), &document.text);
            Ok(TextFile { path, key, document, marker_line })
        });
        let mut files = files.collect::<Result<Vec<_>>>()?;
        files.sort_by_key(|file| file.key != FileKey::Main);
        Ok(Self(files))
    }

    pub fn all(&self) -> Vec<Target> {
        let of_file = |(file, own): (usize, &TextFile)| {
            let indexes = 0..own.document.instructions.len();
            indexes.map(move |index| Target { file, index, old_words: None })
        };
        self.0.iter().enumerate().flat_map(of_file).collect()
    }

    pub fn get(&self, target: &Target) -> (&TextFile, &Instruction) {
        let file = &self.0[target.file];
        (file, &file.document.instructions[target.index])
    }

    pub fn quote(&self, target: &Target) -> Quote {
        let (file, instruction) = self.get(target);
        file.quote(instruction.line, file.document.source(instruction))
    }

    /// Every line of every file, cut where instructions start and end.
    pub fn passages(&self) -> Vec<Quote> {
        let mut passages = Vec::new();
        for file in &self.0 {
            let Document { text, instructions, .. } = &file.document;
            let cuts = instructions.iter().flat_map(|it| [it.span.start, it.span.end]);
            let (mut at, mut line) = (0, 1);
            for cut in cuts.chain([text.len()]) {
                let passage = &text[std::mem::replace(&mut at, cut)..cut];
                let lines = passage.strip_suffix('\n').unwrap_or(passage);
                passages.extend((!passage.is_empty()).then(|| file.quote(line, lines)));
                line += passage.matches('\n').count();
            }
        }
        passages
    }

    /// How far apart each target is from the one before, as the search wants it.
    pub fn seams(&self, targets: &[Target]) -> Vec<u8> {
        let between = |pair: &[Target]| match pair {
            [before, target] if before.file == target.file => {
                let instructions = &self.0[target.file].document.instructions;
                let passed = &instructions[before.index + 1..=target.index];
                passed.iter().filter_map(|it| it.opens).min().unwrap_or(u8::MAX)
            }
            _ => 0,
        };
        targets.first().map(|_| 0).into_iter().chain(targets.windows(2).map(between)).collect()
    }

    /// A copy in memory, with each of `targets` taken out or put back as it was.
    pub fn mutant(&self, snapshot: &Snapshot, targets: &[Target]) -> OtherVersion {
        let mut mutant = OtherVersion::of(snapshot);
        for in_file in targets.chunk_by(|one, next| one.file == next.file) {
            let file = &self.0[in_file[0].file];
            let changes: BTreeMap<_, _> =
                in_file.iter().map(|it| (it.index, it.old_words.as_deref())).collect();
            let blob = match &file.key {
                FileKey::Main => mutant.files.0.get_mut(snapshot.subject.file_name()),
                FileKey::Own(name) => mutant.files.0.get_mut(name),
                FileKey::Named(path) => mutant.named.files.0.get_mut(path),
            };
            if let Some(Blob { bytes, .. }) = blob {
                *bytes = file.document.with(&changes).into_bytes().into();
            }
        }
        mutant
    }
}

impl TextFile {
    fn quote(&self, line: usize, text: &str) -> Quote {
        let shifted = |line| line + usize::from(self.marker_line.is_some_and(|it| line >= it));
        let (line, end_line) = (shifted(line), shifted(line + text.matches('\n').count()));
        Quote { place: Lines { file: self.path.clone(), line, end_line }, text: text.to_owned() }
    }
}

fn holds_instructions(path: &str, key: &FileKey, main_text: &str) -> bool {
    let name = root::file_name(path);
    let lower = name.to_lowercase();
    let (stem, ending) = lower.rsplit_once('.').unwrap_or((&lower, ""));
    match key {
        FileKey::Main => !["toml", "json"].contains(&ending),
        _ if FOR_PEOPLE.contains(&stem) && !main_text.contains(name) => false,
        _ => ["md", "mdc", "mdx", "markdown"].contains(&ending),
    }
}

fn marker_line(file: &Path, copy: &str) -> Option<usize> {
    let text = text::read(file, copy.len() as u64 * 2 + MIB).ok()?;
    let mut copied = copy.lines();
    let (at, line) = text.lines().enumerate().find(|(_, line)| copied.next() != Some(line))?;
    marker::may_be_in(line).then_some(at + 1)
}
