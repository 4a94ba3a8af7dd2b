//! From a finished transcript and its plain checks to a verdict, in a run or when judging again.

use std::path::Path;

use tokio_util::sync::CancellationToken;

use super::trial::TrialResult;
use super::validity;
use crate::checks::{Checked, Finding, Obstacle};
use crate::judge::{Judge, JudgedCriterion, WithheldText};
use crate::model::event::CriterionReport;
use crate::model::exam::Invoke;
use crate::model::record::{Cause, Outcome, Verdict};
use crate::model::transcript::{Ending, Transcript};
use crate::redact::Redactor;
use crate::root::Root;
use crate::store::runs;
use crate::subject::{Case, Snapshot};
use crate::text;

/// The id under which picking the subject, or leaving it alone, is reported.
pub const INVOKE_CRITERION: &str = "invoke";
const QUOTE_LENGTH: usize = 300;

pub struct TrialGrader<'a> {
    pub root: &'a Root,
    pub judge: Option<&'a Judge>,
    pub redactor: &'a Redactor,
    pub cancel: &'a CancellationToken,
}

/// What is graded.
pub struct Submission<'a> {
    pub snapshot: &'a Snapshot,
    /// Of the version of the subject that was played.
    pub main_text: &'a str,
    pub case: &'a Case,
    /// With its secrets masked.
    pub transcript: &'a Transcript,
    pub saved: &'a Path,
    pub withheld: &'a WithheldText,
}

impl TrialGrader<'_> {
    /// `checked` has an entry for each criterion of the scenario, and `None` for a judged one.
    pub async fn grade(
        &self,
        submission: &Submission<'_>,
        checked: Vec<Option<Checked>>,
        played: &mut TrialResult,
    ) -> Result<Outcome, Obstacle> {
        let Submission { snapshot, main_text, transcript, .. } = submission;
        played.report.unloaded = !validity::was_loaded(snapshot, main_text, transcript);
        played.report.picked_instead =
            validity::rival(transcript).filter(|_| played.report.unloaded);
        let obstacle = checked.iter().flatten().find_map(|checked| checked.as_ref().err().cloned());
        let own = submission.case.scenario.numbered_criteria().zip(checked);
        let own =
            own.map(|((id, criterion), checked)| self.report(id, &criterion.describe(), checked));
        played.report.criteria = self.choice(submission).into_iter().chain(own).collect();
        let judged = self.judge(submission, played).await;

        let with = |verdict| played.report.criteria.iter().find(|own| own.verdict == verdict);
        let unclear = with(Verdict::Unclear)
            .map(|criterion| (Cause::Unclear, format!("`{}`: {}", criterion.id, criterion.reason)));
        match obstacle.or(judged.err()).or(unclear) {
            _ if with(Verdict::Fail).is_some() => validity::failure(submission.transcript),
            Some(obstacle) => Err(obstacle),
            None => Ok(Outcome::Pass),
        }
    }

    /// Whether the agent chose rightly, where the choice was left to it.
    fn choice(
        &self,
        Submission { snapshot, main_text, case, transcript, .. }: &Submission,
    ) -> Option<CriterionReport> {
        let (wanted, text) = match case.scenario.invoke {
            _ if transcript.staged.is_empty() => return None,
            Invoke::Named | Invoke::Free => return None,
            Invoke::Auto => (true, "The agent picks the subject by itself."),
            Invoke::Never => (false, "The agent leaves the subject alone."),
        };
        let picked = validity::was_loaded(snapshot, main_text, transcript);
        let reason = match validity::rival(transcript) {
            _ if picked => "it picked it".to_owned(),
            Some(rival) => format!("it did not pick it, and picked `{rival}` instead"),
            None if transcript.ending == Ending::OutOfTurns => {
                "it did not pick it in the turns that it had".to_owned()
            }
            None => "it did not pick it".to_owned(),
        };
        let finding = Finding::new(picked == wanted, reason);
        Some(self.report(INVOKE_CRITERION.to_owned(), text, Some(Ok(finding))))
    }

    /// A judged criterion stays unclear until the judge has spoken.
    fn report(&self, id: String, text: &str, checked: Option<Checked>) -> CriterionReport {
        let mask = |text: &str| self.redactor.text(text);
        let (verdict, reason, mut evidence) = match checked {
            Some(Ok(Finding { verdict, reason, evidence })) => (verdict, reason, evidence),
            Some(Err((_, why))) => (Verdict::Unclear, why, Vec::new()),
            None => (Verdict::Unclear, "it was not judged".to_owned(), Vec::new()),
        };
        for found in &mut evidence {
            found.quote = text::brief(&mask(&found.quote), QUOTE_LENGTH);
        }
        CriterionReport { evidence, ..CriterionReport::new(id, mask(text), verdict, mask(&reason)) }
    }

    async fn judge(
        &self,
        submission: &Submission<'_>,
        played: &mut TrialResult,
    ) -> Result<(), Obstacle> {
        let mut questions = JudgedCriterion::all_of(&submission.case.scenario);
        let Some(judge) = self.judge.filter(|_| !questions.is_empty()) else { return Ok(()) };
        if let Some(file) = submission.transcript.files.iter().find(|file| file.unreadable) {
            let (path, why) = (&file.path, file.text.as_deref().unwrap_or_default());
            let fix = "check it with a `command` in place of the judged criteria";
            return Err((
                Cause::CheckError,
                format!("{path} {why}, so it cannot be judged; {fix}"),
            ));
        }
        for question in &mut questions {
            question.text = self.redactor.text(&question.text);
        }
        let scoring =
            judge.score(submission.transcript, &questions, submission.withheld, self.cancel).await;
        let fault = scoring.fault();
        played.report.usage += scoring.usage;
        (played.report.judge_model, played.report.cut) = (scoring.model, scoring.cut);
        for (question, judgement) in questions.iter().zip(scoring.verdicts) {
            let mut reports = played.report.criteria.iter_mut();
            let Some(report) = reports.rfind(|own| own.id == question.id) else { continue };
            match judgement {
                Ok(verdict) => *report = verdict,
                Err(failure) => report.reason += &format!(": {}", failure.fault().message),
            }
            report.reason = self.redactor.text(&report.reason);
        }
        let Some(fault) = fault else { return Ok(()) };
        played.fatal = fault.fatal;
        let kept = self.keep(&scoring.rejected, submission.saved);
        let kept = kept.map(|path| format!("; its words are in {path}"));
        let why = fault.message + &kept.unwrap_or_default();
        // Any criterion that failed outranks this, and the user must still hear of it.
        played.report.detail = Some(self.redactor.text(&format!("the judge failed: {why}")));
        Err((Cause::JudgeError, why))
    }

    /// Saves the replies that were rejected, and says where.
    fn keep(&self, rejected: &[String], transcript: &Path) -> Option<String> {
        let replies = Some(rejected.join("\n\n")).filter(|replies| !replies.trim().is_empty())?;
        let path = runs::save_rejected_replies(transcript, &self.redactor.text(&replies)).ok()?;
        Some(self.root.relative(&path))
    }
}
