//! Turns a verdict that a person disagrees with into a case of their own.

use std::path::{Path, PathBuf};

use super::cases::{Label, WrittenCriterion};
use crate::digest;
use crate::error::{Error, Result};
use crate::formats::{ids, write};
use crate::judge::JudgedCriterion;
use crate::model::record::Verdict;
use crate::redact::Redactor;
use crate::runner::rejudge::RejudgeJob;
use crate::store::{self, runs};

/// One judged criterion of a saved trial.
pub struct SavedVerdict<'a> {
    pub job: &'a RejudgeJob,
    pub criterion: JudgedCriterion,
    /// `None` if the trial was not judged on these words, or its run is not on this machine.
    pub verdict: Option<Verdict>,
}

/// The two files of a new case.
pub struct AddedCase {
    pub file: PathBuf,
    pub transcript: PathBuf,
}

impl<'a> SavedVerdict<'a> {
    /// One for each criterion that the scenario has the judge decide today.
    pub fn all_of(job: &'a RejudgeJob, redactor: &Redactor) -> Vec<Self> {
        let saved = |mut criterion: JudgedCriterion| {
            criterion.text = redactor.text(&criterion.text);
            let mut reports = job.saved.origin.iter().flat_map(|origin| &origin.report.criteria);
            let verdict = reports.find(|it| it.text == criterion.text).map(|it| it.verdict);
            Self { job, criterion, verdict }
        };
        JudgedCriterion::all_of(&job.case().scenario).into_iter().map(saved).collect()
    }

    /// What a person who disagrees with it expects.
    pub fn opposite(&self) -> Option<Label> {
        match self.verdict? {
            Verdict::Pass => Some(Label::Fail),
            Verdict::Fail => Some(Label::Pass),
            Verdict::Unclear => None,
        }
    }

    /// The copy of the transcript is masked and lacks the subject's text, as it did for the judge.
    pub fn add_to(&self, folder: &Path, expect: Label, redactor: &Redactor) -> Result<AddedCase> {
        let original = runs::read_transcript(&self.job.saved.path)?;
        let transcript =
            self.job.withheld().remove_from_transcript(&redactor.transcript(&original));
        let tag = digest::of_json(&(original.checksum(), &self.criterion.text));
        let id = ids::slug(&format!("{} {}", self.job.saved.scenario, self.criterion.id));
        let id = format!("{id}-{}", &tag[..6]);
        let [file, copy] = ["toml", "json"].map(|ending| folder.join(format!("{id}.{ending}")));
        if file.exists() {
            return Err(Error::new(format!("this verdict is a case already: {}", file.display()))
                .hint("change its `expect` there, or delete the file"));
        }
        store::save(&copy, &serde_json::to_vec_pretty(&transcript)?)?;
        store::save(&file, self.text(&id, expect, redactor).as_bytes())?;
        Ok(AddedCase { file, transcript: copy })
    }

    /// The scenario's other criteria go along with no label, so that a batch is what it is in a run.
    fn text(&self, id: &str, expect: Label, redactor: &Redactor) -> String {
        let line = |Self { criterion: JudgedCriterion { id, text, needs }, .. }| {
            let expect = (id == self.criterion.id).then_some(expect);
            format!("  {},\n", write::value(&WrittenCriterion { judge: text, needs, expect }))
        };
        let criteria: String = Self::all_of(self.job, redactor).into_iter().map(line).collect();
        let [id, transcript] = [id, &format!("{id}.json")].map(|text| write::value(&text));
        format!(
            "[[case]]\nid = {id}\nkind = \"disputed\"\ntranscript = {transcript}\ncriteria = [\n{criteria}]\n"
        )
    }
}
