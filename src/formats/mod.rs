//! The file formats that an exam can be written in.

mod evals;
mod find;
pub mod frontmatter;
pub mod ids;
pub mod instructions;
mod limits;
mod mcp;
pub mod mentions;
mod mocks;
mod plugin_eval;
pub mod settings;
pub mod suite;
pub mod toml;
mod unread;
pub mod write;

use std::ops::Range;
use std::path::{Path, PathBuf};

pub use self::find::{
    FoundEvals, apart, beside, is_eval_file, may_be_eval_file, may_be_in_an_exam, names_in, under,
};
pub use self::plugin_eval::is_part_of_a_case;
use self::suite::{Owner, Share, Suite};
pub use self::unread::Unread;
use crate::error::Result;
use crate::model::exam::{Exam, Invoke, Scenario};
use crate::root::{self, Root};
use crate::text::{self, MIB};

/// An object in another tool's file.
type Fields = serde_json::Map<String, serde_json::Value>;

pub const EXAM_LIMIT: u64 = 16 * MIB;
/// A skill's own exam.
pub const BESIDE: &str = "exam.toml";
/// Where other tools keep a skill's tests.
pub const EVALS: &str = "evals";
/// Folders at the top of a skill that hold its tests, and are no part of it.
pub const EXAM_FOLDERS: &[&str] = &["exam", EVALS];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ExamFile {
    /// Relative to the root.
    pub path: String,
    /// It is another tool's file.
    pub imported: bool,
    /// Which of its cases are the subject's, where it lies apart from the subject.
    pub share: Option<Share>,
}

/// An exam with the text that it was read from.
#[derive(Debug)]
pub struct Loaded {
    pub path: String,
    pub text: String,
    pub exam: Exam,
    /// Other paths that decide how it reads, whether or not they exist.
    pub inputs: Vec<String>,
    pub unread: Vec<Unread>,
}

impl ExamFile {
    pub fn own(path: String) -> Self {
        Self { path, imported: false, share: None }
    }

    pub fn load(&self, root: &Root) -> Result<Loaded> {
        if !self.imported {
            let text = text::read(&root.path(&self.path), EXAM_LIMIT)?;
            let (path, exam) = (self.path.clone(), toml::parse_exam(&self.path, &text)?);
            return Ok(Loaded { path, text, exam, inputs: Vec::new(), unread: Vec::new() });
        }
        let suite = self.share.as_ref().map(|share| &*share.suite);
        let (mut loaded, owners) = self.cases(root, suite)?;
        let Some(share) = &self.share else { return Ok(loaded) };
        let (scenarios, mut owners) = (&mut loaded.exam.scenarios, owners.into_iter());
        scenarios.retain(|_| owners.next() == Some(share.owner));
        for scenario in scenarios {
            // No earlier release played it.
            scenario.former = None;
            // A plugin has no one name to be put in play by.
            let is_plugins = share.owner.is_none() && share.suite.plugin.is_some();
            if is_plugins && scenario.invoke == Invoke::Named {
                scenario.invoke = Invoke::Free;
            }
        }
        Ok(loaded)
    }

    /// All the cases of another tool's file, and the owner of each in `suite`.
    pub fn cases(&self, root: &Root, suite: Option<&Suite>) -> Result<(Loaded, Vec<Owner>)> {
        let text = text::read(&root.path(&self.path), EXAM_LIMIT)?;
        let load = if plugin_eval::is_main(&self.path) { plugin_eval::load } else { evals::load };
        load(root, &self.path, text, suite)
    }
}

impl Loaded {
    /// What its paths start from.
    pub fn folder(&self, root: &Root) -> PathBuf {
        root.path(&self.path).parent().unwrap_or(&root.base).to_owned()
    }

    /// What its scenarios attach, relative to the root.
    pub fn attachments(&self, root: &Root) -> Vec<String> {
        let folder = self.folder(root);
        let sources = self.exam.scenarios.iter().flat_map(|scenario| scenario.attach.values());
        sources.map(|source| root.relative(&root::tidy(&folder.join(source)))).collect()
    }

    /// The files that a scenario attaches, and that are not there.
    pub fn missing<'a>(&self, root: &Root, scenario: &'a Scenario) -> Vec<&'a String> {
        let folder = self.folder(root);
        let is_missing = |source: &&String| !root::tidy(&folder.join(source)).exists();
        scenario.attach.values().filter(is_missing).collect()
    }

    pub fn is_playable(&self, root: &Root, scenario: &Scenario) -> bool {
        scenario.obstacles().is_empty() && self.missing(root, scenario).is_empty()
    }

    /// One line for each thing that keeps a scenario from being played as it was meant.
    pub fn warnings(&self, root: &Root) -> Vec<String> {
        let unread = self.unread.iter().filter(|_| !self.exam.scenarios.is_empty());
        let line = |key: &Unread| format!("{}: {}; {}", self.path, key.message(), Unread::FIX);
        let mut warnings: Vec<_> = unread.map(line).collect();
        for scenario in &self.exam.scenarios {
            let missing = self.missing(root, scenario).into_iter().map(|it| missing_file(it));
            let obstacles = scenario.obstacles().into_iter().chain(missing);
            warnings.extend(
                obstacles.map(|why| format!("{}: scenario `{}`: {why}", self.path, scenario.id)),
            );
        }
        warnings
    }

    /// Where each scenario is written, as nearly as the format lets us tell.
    pub fn spans(&self) -> Vec<Range<usize>> {
        let mut spans = toml::scenario_spans(&self.text);
        let mut from = 0;
        for scenario in self.exam.scenarios.iter().skip(spans.len()) {
            let opening = scenario.prompt.split(['"', '\\', '\n']).next().unwrap_or_default();
            // Once one is not found, as where a file escapes its letters, the search is given up.
            let found = self.text[from..].find(opening).map(|at| from + at);
            spans.push(found.map_or(0..0, |at| at..at + opening.len()));
            from = found.map_or(self.text.len(), |at| at + opening.len());
        }
        spans
    }
}

pub fn missing_file(source: &str) -> String {
    format!("the attached file `{source}` is missing")
}

/// The relative path that leads from the folder `from` to `to`.
pub fn route(from: &Path, to: &Path) -> String {
    let route = pathdiff::diff_paths(to, from).unwrap_or_else(|| to.to_owned());
    if route.as_os_str().is_empty() { ".".to_owned() } else { route.to_string_lossy().into_owned() }
}

/// `off` and `no` are words, as they are to the programs that own these files.
fn from_yaml<T: serde::de::DeserializeOwned>(source: &str) -> Result<T, String> {
    let options = serde_saphyr::options! { strict_booleans: true };
    serde_saphyr::from_str_with_options(source, options).map_err(|error| error.to_string())
}

#[cfg(test)]
pub fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() }
}
