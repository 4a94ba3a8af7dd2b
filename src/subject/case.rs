//! A scenario, ready to be played.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::files::{Blob, Files};
use crate::model::exam::{Argv, MaxTurns, Scenario};
use crate::rules::history::Demand;

/// Stands for the exam's folder in a command.
pub(super) const EXAM_FOLDER: &str = "{exam}";

/// A scenario with everything that it needs.
#[derive(Debug)]
pub struct Case {
    pub scenario: Scenario,
    pub demand: Demand,
    pub exam: Arc<ExamSource>,
    pub fixture: Arc<Fixture>,
    /// The digest of each program that its commands run, by the path written in the exam.
    pub programs: BTreeMap<String, String>,
    /// The digest of the other files that those may read.
    pub(super) companions: Option<String>,
    /// `[run] max_turns`.
    pub usual_turns: u32,
}

#[derive(Debug)]
pub struct ExamSource {
    pub path: String,
    pub folder: PathBuf,
    pub text: String,
}

#[derive(Debug, Default)]
pub struct Fixture {
    pub files: Files,
    pub digest: String,
    /// Why attached files could not be read.
    pub gaps: Vec<String>,
}

impl Case {
    /// Why it is not played, if it is not.
    pub fn obstacle(&self) -> Option<String> {
        let all = [self.scenario.obstacles(), self.fixture.gaps.clone()].concat();
        (!all.is_empty()).then(|| all.join("; "))
    }

    pub fn max_turns(&self) -> u32 {
        self.scenario.max_turns.map_or(self.usual_turns, MaxTurns::get)
    }

    /// What the workspace starts with, before the subject is put in.
    pub fn workspace(&self) -> Files {
        let mut files = self.fixture.files.clone();
        files.0.extend(
            self.scenario.files.iter().map(|(path, text)| (path.to_string(), Blob::text(text))),
        );
        files
    }

    pub fn expand(&self, argv: &Argv) -> Vec<String> {
        let folder = self.exam.folder.to_string_lossy();
        let expand = |(index, word): (usize, &String)| {
            // After `-c` comes a shell's script, where the path must stay one word.
            let in_script = index > 0 && argv[index - 1] == "-c" && argv[0].ends_with("sh");
            let quoted =
                ["\"", "'"].iter().any(|quote| word.contains(&format!("{quote}{EXAM_FOLDER}")));
            if in_script && !quoted {
                word.replace(EXAM_FOLDER, &crate::text::shell_word(&folder))
            } else {
                word.replace(EXAM_FOLDER, &folder)
            }
        };
        argv.iter().enumerate().map(expand).collect()
    }
}
