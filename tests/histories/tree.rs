//! The skills of a working tree or a commit, as sets of lines.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

pub const FOLDER: &str = ".claude/skills";
/// A renamed skill keeps its first name as a prefix, as in `greet-12`.
pub const SKILLS: [&str; 3] = ["greet", "deploy", "review"];

/// Contents, by path.
pub type Files = BTreeMap<String, String>;
/// A version of each of [`SKILLS`].
pub type Tree = Vec<Version>;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub skill: usize,
    pub name: String,
    pub files: Files,
}

/// What a version has or lacks. No two lines of a history are alike, so a file is its lines.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Name { skill: usize, name: String },
    Line { skill: usize, file: String, text: String },
}

/// A part that came or went.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub part: Part,
    pub is_added: bool,
}

impl Part {
    pub fn skill(&self) -> usize {
        let (Self::Name { skill, .. } | Self::Line { skill, .. }) = self;
        *skill
    }
}

impl Version {
    pub fn path(&self) -> String {
        format!("{FOLDER}/{}", self.name)
    }

    pub fn parts(&self) -> BTreeSet<Part> {
        let skill = self.skill;
        let lines = self.files.iter().flat_map(|(file, content)| {
            let texts = content.lines().filter(|line| !line.is_empty() && !is_marker(line));
            texts.map(move |text| Part::Line { skill, file: file.clone(), text: text.to_owned() })
        });
        lines.chain([Part::Name { skill, name: self.name.clone() }]).collect()
    }

    pub fn has(&self, part: &Part) -> bool {
        match part {
            Part::Name { name, .. } => *name == self.name,
            Part::Line { file, text, .. } => {
                self.files.get(file).is_some_and(|content| content.lines().any(|line| line == text))
            }
        }
    }

    /// Every version has a place for a name, and one for a line if it has the line's file.
    pub fn has_place_for(&self, part: &Part) -> bool {
        match part {
            Part::Name { .. } => true,
            Part::Line { file, .. } => self.files.contains_key(file),
        }
    }

    pub fn shows(&self, edit: &Edit) -> bool {
        self.has(&edit.part) == edit.is_added
    }

    pub fn edits_to(&self, next: &Self) -> Vec<Edit> {
        let (old, new) = (self.parts(), next.parts());
        let edit = |part: &Part| Edit { part: part.clone(), is_added: new.contains(part) };
        old.symmetric_difference(&new).map(edit).collect()
    }

    /// Whether it is the committed version, untracked files aside.
    pub fn is_clean(&self, committed: &Self) -> bool {
        self.name == committed.name
            && committed.files.iter().all(|(file, content)| self.files.get(file) == Some(content))
    }
}

pub fn is_marker(line: &str) -> bool {
    ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker))
}

pub fn skill_named(name: &str) -> Option<usize> {
    SKILLS.iter().position(|first| name.starts_with(first))
}

/// `None` if git has lost a skill, doubled it or parted it from its exam, as it can after a rename.
pub fn of(files: Files) -> Option<Tree> {
    let mut folders = BTreeMap::<String, Files>::new();
    for (path, content) in files {
        let (name, file) = path.strip_prefix(FOLDER)?[1..].split_once('/')?;
        folders.entry(name.to_owned()).or_default().insert(file.to_owned(), content);
    }
    let mut tree = Tree::new();
    for (name, mut files) in folders {
        match (files.remove("exam.toml").is_some(), files.contains_key("SKILL.md")) {
            (true, true) => tree.push(Version { skill: skill_named(&name)?, name, files }),
            // Untracked notes, left behind under a former name.
            (false, false) => {}
            _ => return None,
        }
    }
    tree.sort();
    tree.iter().map(|version| version.skill).eq(0..SKILLS.len()).then_some(tree)
}

pub fn read(worktree: &Path) -> Files {
    let entries = walkdir::WalkDir::new(worktree.join(FOLDER)).into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file()).map(|entry| {
        let path = entry.path().strip_prefix(worktree).unwrap().to_str().unwrap();
        (path.to_owned(), fs::read_to_string(entry.path()).unwrap())
    });
    files.collect()
}
