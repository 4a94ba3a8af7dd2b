//! Turns other tools' eval cases into scenarios of a subject's own exam.

use std::collections::HashSet;
use std::path::Path;

use super::own_exam::OwnExam;
use crate::error::{Error, Result};
use crate::formats::{self, ExamFile, write};
use crate::model::exam::{Scenario, Trials};
use crate::project::Project;
use crate::root::{self, Root};
use crate::subject::{Kind, Subject};
use crate::text::count;

/// A subject, and the eval files to take its cases from.
pub type EvalFiles = (Subject, Vec<ExamFile>);

/// One subject's cases as scenarios. Nothing is written yet.
pub struct Conversion<'a> {
    pub exam: OwnExam<'a>,
    /// The whole exam, with the scenarios added.
    pub text: String,
    pub scenarios: Vec<Scenario>,
    /// Cases that an earlier import brought in.
    pub skipped: usize,
    pub warnings: Vec<String>,
}

/// All of the subject's eval files if `path` is the subject, and otherwise those at `path`.
pub fn files_for(root: &Root, subject: &Subject, path: &Path) -> Vec<ExamFile> {
    let home = root::real(&root.path(&subject.path));
    if home == path {
        return subject.with_all_exams().exams.into_iter().filter(|exam| exam.imported).collect();
    }
    let is_its_own = subject.kind == Kind::Skill && path.starts_with(&home);
    let files = formats::under(root, path).into_iter();
    files.map(|file| if is_its_own { file } else { subject.claim(root, file) }).collect()
}

/// Every subject, with those of its eval files that lie `within` a path from the root.
pub fn files_within(project: &Project, within: &str) -> Vec<EvalFiles> {
    let with_files = |subject: &Subject| {
        let mut files = subject.with_all_exams().exams;
        files.retain(|file| file.imported && root::within(&file.path, within));
        (subject.clone(), files)
    };
    project.inventory.subjects.iter().map(with_files).collect()
}

/// Leaves out the subjects whose files hold no case.
pub fn convert<'a>(project: &'a Project, sources: &'a [EvalFiles]) -> Result<Vec<Conversion<'a>>> {
    let each = sources
        .iter()
        .map(|(subject, files)| Conversion::of(OwnExam::open(project, subject)?, files));
    each.filter_map(Result::transpose).collect()
}

impl<'a> Conversion<'a> {
    fn of(exam: OwnExam<'a>, files: &[ExamFile]) -> Result<Option<Self>> {
        let (root, subject) = (&exam.project.root, exam.subject);
        let done: HashSet<_> = exam.scenarios.iter().filter_map(|it| it.from.as_ref()).collect();
        let mut ids = exam.ids();
        let (mut scenarios, mut warnings) = (Vec::new(), Vec::new());
        let (mut skipped, mut most_trials) = (0, None);
        for file in files {
            let mut loaded = file.load(root)?;
            let (folder, cases) = (loaded.folder(root), loaded.exam.scenarios.len());
            loaded.exam.scenarios.retain(|case| !done.contains(&subject.origin(file, &case.id)));
            skipped += cases - loaded.exam.scenarios.len();
            warnings.extend(loaded.warnings(root));
            if !loaded.exam.scenarios.is_empty() {
                most_trials = most_trials.max(loaded.exam.trials);
            }
            for mut scenario in loaded.exam.scenarios {
                scenario.from = Some(subject.origin(file, &scenario.id));
                scenario.id = ids.claim(&scenario.id);
                exam.adopt(&mut scenario, &folder);
                scenarios.push(scenario);
            }
        }
        if scenarios.is_empty() && skipped == 0 {
            return Ok(None);
        }
        let mut head = exam.text.clone();
        match most_trials.map(Trials::get) {
            Some(trials) if exam.is_new => head += &format!("trials = {trials}\n"),
            Some(trials) => warnings.push(format!(
                "the cases ask for {}, and `trials` in {} was left as it is",
                count(trials, "run"),
                exam.path
            )),
            None => {}
        }
        let text = write::append(&exam.path, &head, &scenarios)?;
        Ok(Some(Self { exam, text, scenarios, skipped, warnings }))
    }

    pub fn criteria(&self) -> usize {
        self.scenarios.iter().map(Scenario::criteria_count).sum()
    }
}

/// The other tools' eval files in a project, and what running them would take.
#[derive(Default)]
pub struct EvalCounts {
    pub files: usize,
    pub cases: usize,
    pub agent_runs: usize,
    pub judge_requests: usize,
    /// Cases that cannot be run as written.
    pub unplayable: usize,
    pub errors: Vec<Error>,
}

impl EvalCounts {
    pub fn of(project: &Project) -> Self {
        let (mut counts, estimator) = (Self::default(), project.config.estimator());
        for subject in project.inventory.subjects.iter().map(Subject::with_all_exams) {
            let own = subject.exams.iter().filter(|exam| !exam.imported).count();
            for loaded in subject.load_exams(&project.root).into_iter().skip(own) {
                let Ok(loaded) = loaded.map_err(|error| counts.errors.push(error)) else {
                    continue;
                };
                let trials = loaded.exam.trials.unwrap_or(project.config.run.trials).get();
                counts.files += usize::from(!loaded.exam.scenarios.is_empty());
                for case in &loaded.exam.scenarios {
                    counts.cases += 1;
                    if loaded.is_playable(&project.root, case) {
                        counts.agent_runs += trials;
                        counts.judge_requests +=
                            trials * estimator.judge_requests(case.judged_criteria());
                    } else {
                        counts.unplayable += 1;
                    }
                }
            }
        }
        counts
    }
}
