//! The exam file that `new` and `import` write to.

use std::path::{Path, PathBuf};

use super::marking::mark;
use crate::error::{Error, Result};
use crate::formats::ids::{self, Ids};
use crate::formats::{self, BESIDE, EXAM_LIMIT, write};
use crate::model::exam::{BLANK_PROMPT, Scenario};
use crate::project::Project;
use crate::root::{self, EXAMS};
use crate::subject::{Kind, Subject};
use crate::{store, text};

pub struct OwnExam<'a> {
    pub project: &'a Project,
    pub subject: &'a Subject,
    /// Relative to the root.
    pub path: String,
    pub is_new: bool,
    /// As it is on disk, or the head of a new file.
    pub text: String,
    /// Of all the subject's own exams.
    pub scenarios: Vec<Scenario>,
}

pub struct SavedExam {
    /// Whether the subject lacked its marker, or why it got none.
    pub marked: Result<bool>,
    /// Otherwise the settings keep the exam from being found.
    pub is_searched: bool,
}

impl<'a> OwnExam<'a> {
    /// The subject's exam, or else the place for one: beside a skill, and under `exams/` for the rest.
    pub fn open(project: &'a Project, subject: &'a Subject) -> Result<Self> {
        let root = &project.root;
        let own: Vec<_> = subject.exams.iter().filter(|exam| !exam.imported).collect();
        let mut scenarios = Vec::new();
        for exam in &own {
            scenarios.extend(exam.load(root)?.exam.scenarios);
        }
        let (path, text) = match own.first() {
            Some(exam) => {
                let bytes = text::read_bytes(&root.path(&exam.path), EXAM_LIMIT)?;
                let text = String::from_utf8(bytes).map_err(|_| {
                    Error::new(format!("{} is not UTF-8 text", exam.path)).hint("save it as UTF-8")
                })?;
                (exam.path.clone(), text)
            }
            None if subject.kind == Kind::Skill => {
                (root.relative(&root.path(&subject.path).join(BESIDE)), String::new())
            }
            None => {
                let file = unused(&ids::slug(&subject.name), |name| {
                    root.dir.join(EXAMS).join(format!("{name}.toml"))
                });
                (root.relative(&file), format!("subject = {}\n", write::value(&subject.path)))
            }
        };
        if own.is_empty() && root.path(&path).symlink_metadata().is_ok() {
            return Err(Error::new(format!("there is something at {path} already"))
                .hint("`skillexam lint` says why it does not count as an exam"));
        }
        Ok(Self { project, subject, path, is_new: own.is_empty(), text, scenarios })
    }

    pub fn folder(&self) -> PathBuf {
        let root = &self.project.root;
        root.path(&self.path).parent().unwrap_or(&root.base).to_owned()
    }

    pub fn lies_in_skill(&self) -> bool {
        self.folder() == self.project.root.path(&self.subject.path)
    }

    /// Makes the paths of a scenario that was written in `folder` start from this exam's.
    pub fn adopt(&self, scenario: &mut Scenario, folder: &Path) {
        let home = self.folder();
        let from_home = |path: &str| formats::route(&home, &root::tidy(&folder.join(path)));
        scenario.attach.values_mut().for_each(|source| *source = from_home(source));
        scenario.fixture = scenario.fixture.as_deref().map(from_home);
        scenario.setup = scenario.setup.take().and_then(|argv| {
            let moved = argv.iter().map(|word| match word.strip_prefix("{exam}/") {
                Some(script) => format!("{{exam}}/{}", from_home(script)),
                None => word.clone(),
            });
            moved.collect::<Vec<_>>().try_into().ok()
        });
    }

    /// With every id that is in use claimed.
    pub fn ids(&self) -> Ids {
        let mut ids = Ids::default();
        self.scenarios.iter().for_each(|scenario| drop(ids.claim(&scenario.id)));
        ids
    }

    /// Writes the file, and puts the marker on the subject.
    pub fn save(&self, text: &str) -> Result<SavedExam> {
        let root = &self.project.root;
        store::save(&root.path(&self.path), text.as_bytes())?;
        let marked = mark(root, self.subject, false);
        let is_searched = Project::open(root.clone())?.inventory.get(&self.subject.path).is_some();
        Ok(SavedExam { marked, is_searched })
    }

    /// The text of a first exam, with one blank scenario.
    pub fn starter(&self) -> String {
        let starter = include_str!("starter.toml").replace("{prompt}", BLANK_PROMPT);
        format!("{}\n{starter}", self.text).trim_start().to_owned()
    }
}

/// The first of the paths for `name`, `name-2`, ... at which there is nothing.
pub fn unused(name: &str, path_for: impl Fn(&str) -> PathBuf) -> PathBuf {
    let mut ids = Ids::default();
    loop {
        let path = path_for(&ids.claim(name));
        if path.symlink_metadata().is_err() {
            return path;
        }
    }
}
