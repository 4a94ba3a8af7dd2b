//! What gets examined: skills, slash commands, subagent files and rule files.

mod apart;
mod bundle;
mod case;
mod companions;
mod discover;
mod exams;
mod files;
mod identify;
pub mod marker;
mod materials;
mod named;
mod offer;
pub mod plugin;
mod sight;
mod snapshot;
mod surroundings;
mod terms;
pub mod walk;

use std::path::PathBuf;

pub use self::case::Case;
pub use self::discover::{Inventory, Problem};
pub use self::files::{Blob, Files, Ignored, is_litter};
pub use self::named::Named;
pub use self::sight::{beyond_the_roots, is_in_a_hosts_folder, probe};
pub use self::snapshot::Snapshot;
pub use self::surroundings::Surroundings;
use crate::error::Result;
use crate::formats::{EXAM_FOLDERS, ExamFile};
pub use crate::host::Kind;
use crate::root::{self, EXAMS, RECEIPTS, Root, SETTINGS};
use crate::text::{self, MIB};

pub const SKILL_FILE: &str = "SKILL.md";
const MAIN_FILE_LIMIT: u64 = 8 * MIB;

#[derive(Debug, Clone)]
pub struct Subject {
    /// The one key of a subject: a skill's folder or another kind's file, relative to the root.
    pub path: String,
    pub kind: Kind,
    /// What hosts call it: a skill's folder name, or a file's path below its host folder, without
    /// the extension.
    pub name: String,
    /// The file that holds its instructions, relative to the root.
    pub main: String,
    /// The exams that the gate asks for.
    pub exams: Vec<ExamFile>,
    /// Other tools' eval files, while `[gate] imported` is off. They can still be run.
    pub ungated: Vec<ExamFile>,
}

impl Subject {
    /// The subject at a path that somebody named, whether or not a search would find it.
    pub fn at(root: &Root, path: &std::path::Path) -> Option<Self> {
        identify::at(root, path)
    }

    pub fn read(&self, root: &Root) -> Result<String> {
        text::read(&root.path(&self.main), MAIN_FILE_LIMIT)
    }

    pub fn has_exam(&self) -> bool {
        !self.exams.is_empty()
    }

    pub fn can_be_run(&self) -> bool {
        self.has_exam() || !self.ungated.is_empty()
    }

    /// The same subject, with every exam that can be run.
    pub fn with_all_exams(&self) -> Self {
        Self {
            exams: [&self.exams[..], &self.ungated].concat(),
            ungated: Vec::new(),
            ..self.clone()
        }
    }

    /// Sets the imported exams apart, unless the settings gate them.
    fn gated_by(mut self, config: &crate::config::Config) -> Self {
        if !config.gate.imported {
            (self.ungated, self.exams) = self.exams.into_iter().partition(|exam| exam.imported);
        }
        self
    }

    pub fn file_name(&self) -> &str {
        root::file_name(&self.main)
    }

    /// The path from the root of one of its own files.
    pub fn path_of(&self, file: &str) -> String {
        match (self.kind.is_folder(), self.path.as_str()) {
            (true, ".") => file.to_owned(),
            (true, folder) => format!("{folder}/{file}"),
            (false, path) => path.to_owned(),
        }
    }

    /// Where its exams and their fixtures are.
    pub fn exam_paths(&self, root: &Root) -> Vec<PathBuf> {
        let folders = EXAM_FOLDERS.iter().map(|folder| root.path(&self.path).join(folder));
        let folders = folders.filter(|folder| self.kind.is_folder() && folder.is_dir());
        let exams = self.exams.iter().chain(&self.ungated);
        let suite_or_file = |exam: &ExamFile| {
            root.path(exam.share.as_ref().map_or(&exam.path, |share| &share.suite.folder))
        };
        exams.map(suite_or_file).chain(folders).collect()
    }
}

/// Whether a path from the root is one of ours, or lies among a skill's or a plugin's tests.
pub fn is_exam_or_record(root: &Root, path: &str) -> bool {
    let ours = [root.dir.join(EXAMS), root.receipts(), root.state(), root.settings()];
    ours.iter().any(|own| root.path(path).starts_with(own))
        || path.split('/').any(|name| is_beside_the_skill(name, false))
}

/// Whether a name at the top of a skill's folder is something other than the skill.
fn is_beside_the_skill(name: &str, skill_is_root: bool) -> bool {
    // A repository may be one skill, and then what we write lies in it too.
    let ours = [EXAMS, RECEIPTS, SETTINGS, "skillexam.lock", ".gitignore"];
    EXAM_FOLDERS.contains(&name)
        || name.eq_ignore_ascii_case(crate::formats::EVALS)
        || crate::formats::is_eval_file(name)
        || name.eq_ignore_ascii_case(crate::formats::BESIDE)
        || (skill_is_root && (ours.contains(&name) || name.starts_with('.')))
}
