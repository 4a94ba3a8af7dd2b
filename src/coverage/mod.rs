//! Which instructions of a subject its exam tests: by the judge's [`reading`], or by a [`proof`] that
//! takes them out and plays the exam.

mod edits;
mod player;
pub mod proof;
mod questions;
pub mod reading;
mod search;
mod text;

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use jiff::Timestamp;

use self::text::{SubjectText, Target, TextFile};
use crate::error::{Error, Result};
use crate::formats::instructions::Document;
use crate::model::coverage::{InstructionReport, Listing, Quote, State, Tester};
use crate::model::exam::Invoke;
use crate::model::record::{Outcome, Record};
use crate::past::Past;
use crate::project::Project;
use crate::redact::Redactor;
use crate::runner::PlannedSubject;
use crate::store::copies;
use crate::subject::{Case, Snapshot, Subject};

/// A subject, and those of its instructions that are asked about.
pub struct Survey {
    candidate: Rc<PlannedSubject>,
    text: SubjectText,
    targets: Vec<Target>,
}

/// The subjects with exams that `targets` mean, or all. With `since`, only what has changed.
pub fn survey(
    project: &Project,
    targets: &[String],
    cwd: &Path,
    since: Option<&str>,
) -> Result<Vec<Survey>> {
    let mut subjects = match targets {
        [] => project.inventory.subjects.iter().filter(|subject| subject.can_be_run()).collect(),
        _ => project.resolve_examined(targets, cwd)?,
    };
    if subjects.is_empty() && since.is_none() {
        return Err(Error::new("there is no exam, so no instruction is tested")
            .hint("`skillexam new PATH` starts one; `skillexam list --all` shows the subjects"));
    }
    let (mut past, mut gone) = (None, Vec::new());
    if let Some(name) = since {
        let (then, differences) = project.differences_since(name)?;
        let changed: BTreeSet<_> = differences.iter().map(|it| it.path.as_str()).collect();
        // Differences are of what the gate looks at, and that leaves out other tools' eval files.
        subjects.retain(|subject| changed.contains(&*subject.path) || !subject.has_exam());
        let lost = changed.iter().filter(|path| project.inventory.get(path).is_none());
        gone = lost.filter_map(|path| then.as_ref()?.inventory.get(path).cloned()).collect();
        past = then;
    }
    let take = |subject: &Subject| {
        let mut broken = Vec::new();
        let snapshot =
            project.snapshot(&subject.with_readable_exams(&project.root, &mut broken))?;
        broken.pop().map_or(Ok(()), Err)?;
        let mut survey = Survey::new(Rc::new(PlannedSubject::new(snapshot, None)), project)?;
        if let Some(past) = &past {
            survey.narrow_to_edits_since(past, &gone, project)?;
        }
        Ok(survey)
    };
    let mut surveys = subjects.into_iter().map(take).collect::<Result<Vec<_>>>()?;
    surveys.retain(|survey| since.is_none() || !survey.targets.is_empty());
    Ok(surveys)
}

/// What was edited since the subject's last pass before `started`, or else since HEAD.
pub fn latest_edits(
    candidate: Rc<PlannedSubject>,
    project: &Project,
    records: &[Record],
    started: Timestamp,
) -> Result<Option<Survey>> {
    let mut survey = Survey::new(candidate, project)?;
    let is_a_pass = |record: &&Record| {
        let receipt = record.receipt().filter(|receipt| receipt.started < started);
        receipt.is_some_and(|receipt| receipt.outcome == Some(Outcome::Pass))
    };
    let passed = records.iter().rfind(is_a_pass).map(|record| &record.about.content);
    let passed = passed.filter(|content| **content != survey.snapshot().content);
    if let Some(texts) = passed.and_then(|content| copies::texts(&project.root, content)) {
        let is_kept = |path: &String| {
            path.ends_with(".md") || survey.text.0.iter().any(|it| it.path == *path)
        };
        let old = texts.iter().filter(|(path, _)| is_kept(path));
        let old: Vec<_> = old.map(|(path, text)| (path, Document::new(text.clone()))).collect();
        let old: Vec<_> = old.iter().map(|(path, document)| (*path, document)).collect();
        survey.targets = survey.edited(&old, |file| &file.path);
        // A file that was too large to copy cannot be compared.
        let was_copied =
            |file: &TextFile| texts.get(&file.path).is_none_or(|it| !copies::is_a_stand_in(it));
        survey.targets.retain(|target| was_copied(&survey.text.0[target.file]));
    } else if let Some(git) = project.git()? {
        if let Some(head) = git.head()? {
            let subject = [survey.subject().to_owned()];
            let past = Past::open(git, Some(&head), Some(&subject))?;
            survey.narrow_to_edits_since(&past, &[], project)?;
        }
    } else {
        return Ok(None);
    }
    Ok(Some(survey).filter(|survey| !survey.targets.is_empty()))
}

impl Survey {
    fn new(candidate: Rc<PlannedSubject>, project: &Project) -> Result<Self> {
        let text = SubjectText::of(&candidate.snapshot, project)?;
        Ok(Self { targets: text.all(), candidate, text })
    }

    pub fn instructions(&self) -> usize {
        self.targets.len()
    }

    fn snapshot(&self) -> &Snapshot {
        &self.candidate.snapshot
    }

    pub fn subject(&self) -> &str {
        &self.snapshot().subject.path
    }

    /// A subject that was not there is compared with the closest of those that are `gone`.
    fn narrow_to_edits_since(
        &mut self,
        past: &Past,
        gone: &[Subject],
        project: &Project,
    ) -> Result<()> {
        let mut versions = Vec::from_iter(past.without_exams(&self.snapshot().subject)?);
        if versions.is_empty() {
            versions.extend(gone.iter().filter_map(|it| past.without_exams(it).ok()?));
        }
        let since = |old: SubjectText| {
            self.edited(&Vec::from_iter(old.0.iter().map(|it| (&it.key, &it.document))), |it| {
                &it.key
            })
        };
        let versions = versions.iter().filter_map(|old| SubjectText::of(old, project).ok());
        if let Some(fewest) = versions.map(since).min_by_key(Vec::len) {
            self.targets = fewest;
        }
        Ok(())
    }

    /// `old` has the files as they were, by the same `key`.
    fn edited<K: PartialEq>(
        &self,
        old: &[(&K, &Document)],
        key: impl Fn(&TextFile) -> &K,
    ) -> Vec<Target> {
        let had = old.iter().flat_map(|(_, document)| edits::meanings(document)).collect();
        let nothing = Document::new(String::new());
        let edited = self.text.0.iter().enumerate().map(|(at, file)| {
            let same = old.iter().find(|(its, _)| *its == key(file));
            edits::edited(at, same.map_or(&nothing, |(_, it)| it), &file.document, &had)
        });
        edited.flatten().collect()
    }

    /// The cases, with their indexes, whose outcome the subject's body can change.
    fn cases(&self) -> impl Iterator<Item = (usize, &Case)> {
        self.snapshot().cases.iter().enumerate().filter(|(_, Case { demand, scenario, .. })| {
            demand.skip.is_none() && !demand.ends_at_the_pick && scenario.invoke != Invoke::Never
        })
    }

    /// Each with its words.
    fn criteria(&self) -> impl Iterator<Item = (Tester, String)> {
        self.cases().flat_map(|(_, case)| {
            case.scenario.numbered_criteria().map(|(criterion, own)| {
                (Tester { scenario: case.demand.id.clone(), criterion }, own.describe())
            })
        })
    }

    fn report(&self, target: &Target, state: State, redactor: &Redactor) -> InstructionReport {
        let Quote { place, text } = self.text.quote(target);
        let (subject, text) = (self.subject().to_owned(), redactor.text(&text));
        InstructionReport { subject, place, text, state, by: Vec::new(), note: None }
    }

    fn listing(&self, redactor: &Redactor) -> Listing {
        let masked = |it: Quote| Quote { text: redactor.text(&it.text), ..it };
        let subject = &self.snapshot().subject;
        Listing {
            subject: subject.path.clone(),
            exam: subject.exams.first().map(|exam| exam.path.clone()).unwrap_or_default(),
            passages: self.text.passages().into_iter().map(masked).collect(),
            criteria: self.criteria().map(|(id, words)| (id, redactor.text(&words))).collect(),
        }
    }
}
