//! Scores saved transcripts again, with the present judge and criteria and with no agent.

mod record;
mod saved;
mod select;

use std::pin::pin;
use std::rc::Rc;

use futures_util::{StreamExt, stream};
use serde::Serialize;
use tokio_util::sync::CancellationToken;

pub use self::record::Recording;
use self::saved::SavedTranscript;
pub use self::select::RejudgePlan;
use super::grading::{Submission, TrialGrader};
use super::trial::TrialResult;
use super::{PlannedSubject, validity};
use crate::checks::{self, Checked, Finding, Obstacle};
use crate::error::{Error, Result};
use crate::judge::{Judge, WithheldText};
use crate::model::event::TrialReport;
use crate::model::exam::{Check, Criterion};
use crate::model::record::{Cause, Outcome, Verdict};
use crate::model::transcript::{Ending, Transcript, Usage};
use crate::process::{self, Env};
use crate::project::Project;
use crate::redact;
use crate::store::ledger::Ledger;
use crate::store::runs;
use crate::subject::Case;

/// A saved transcript, and its scenario as that is now.
pub struct RejudgeJob {
    pub saved: SavedTranscript,
    candidate: Rc<PlannedSubject>,
    /// The scenario's place among the snapshot's cases.
    index: usize,
}

#[derive(Debug, Serialize)]
pub struct RejudgedTrial {
    pub subject: String,
    pub scenario: String,
    pub agent: String,
    /// The run that saved it, if that was one of this project's.
    pub run: Option<String>,
    /// The trial's outcome in its own run.
    pub was: Option<Outcome>,
    #[serde(flatten)]
    pub report: TrialReport,
    pub recording: Recording,
    pub receipt: Option<String>,
    /// What the receipts say of the scenario's present content, afterwards.
    pub standing: Option<Outcome>,
}

#[derive(Debug, Serialize)]
pub struct RejudgeReport {
    /// The worst of the new outcomes, and of the red results that stand.
    pub outcome: Outcome,
    pub judge: Option<String>,
    pub trials: Vec<RejudgedTrial>,
    pub usage: Usage,
    /// Why it ended before the last transcript.
    pub stopped: Option<String>,
    pub interrupted: bool,
}

pub async fn run(
    project: &Project,
    env: &Env,
    ledger: &mut Ledger,
    jobs: &[RejudgeJob],
    listener: impl Fn(&RejudgedTrial),
) -> Result<RejudgeReport> {
    let config = &project.config;
    let needs_judge = jobs.iter().any(|job| job.case().scenario.needs_judge());
    let agents = jobs.iter().map(|job| &job.saved.agent);
    let judge = needs_judge.then(|| Judge::beside(agents, config, env)).transpose()?;
    let grader = TrialGrader {
        root: &project.root,
        judge: judge.as_ref(),
        redactor: &super::redactor(config, env),
        cancel: &CancellationToken::new(),
    };
    let mut summary = RejudgeReport {
        outcome: Outcome::Pass,
        judge: judge.as_ref().map(Judge::title),
        trials: Vec::new(),
        usage: Usage::default(),
        stopped: None,
        interrupted: false,
    };
    let cancel = CancellationToken::new();
    let rejudge_all = async {
        let all = stream::iter(jobs).map(async |job| (job, job.rejudge(&grader).await));
        let mut all = pin!(all.buffered(config.run.jobs as usize).take_until(cancel.cancelled()));
        while let Some((job, TrialResult { report, fatal, .. })) = all.next().await {
            let (recording, receipt) = record::settle(project, ledger, job, &report, grader.judge)?;
            let trial = RejudgedTrial {
                subject: job.saved.subject.clone(),
                scenario: job.saved.scenario.clone(),
                agent: job.saved.agent.clone(),
                run: job.saved.run().map(str::to_owned),
                was: job.saved.origin.as_ref().map(|origin| origin.report.outcome),
                report,
                recording,
                receipt: receipt.map(|path| project.root.relative(&path)),
                standing: record::standing(project, ledger, job),
            };
            listener(&trial);
            summary.add(trial);
            if fatal {
                summary.stopped = Some("the judge cannot be used".to_owned());
                break;
            }
        }
        Ok::<_, Error>(())
    };
    let (rejudged, interrupted) = process::supervise(&cancel, rejudge_all).await?;
    rejudged?;
    if interrupted {
        (summary.interrupted, summary.stopped) = (true, Some("it was interrupted".to_owned()));
    }
    if summary.stopped.is_some() {
        summary.outcome = summary.outcome.max(Outcome::Invalid);
    }
    Ok(summary)
}

impl RejudgeReport {
    fn add(&mut self, trial: RejudgedTrial) {
        let red = trial.standing.filter(|standing| standing.is_red());
        self.outcome = self.outcome.max(trial.report.outcome).max(red.unwrap_or(Outcome::Pass));
        self.usage += trial.report.usage;
        self.trials.push(trial);
    }
}

impl RejudgeJob {
    pub fn case(&self) -> &Case {
        &self.candidate.snapshot.cases[self.index]
    }

    pub fn withheld(&self) -> &WithheldText {
        self.candidate.withheld()
    }

    async fn rejudge(&self, grader: &TrialGrader<'_>) -> TrialResult {
        let mut played = TrialResult::default();
        played.report.transcript = Some(grader.root.relative(&self.saved.path));
        match self.grade(grader, &mut played).await {
            Ok(outcome) => played.report.outcome = outcome,
            Err((cause, detail)) => {
                played.report.cause = Some(cause);
                played.report.detail = Some(grader.redactor.text(&detail));
            }
        }
        played
    }

    async fn grade(
        &self,
        grader: &TrialGrader<'_>,
        played: &mut TrialResult,
    ) -> Result<Outcome, Obstacle> {
        let (snapshot, case) = (&self.candidate.snapshot, self.case());
        if let Some(origin) = self.saved.origin.as_ref().filter(|_| !self.saved.was_graded()) {
            let TrialReport { cause, detail, .. } = origin.report.clone();
            return Err((cause.unwrap_or(Cause::NotRun), detail.unwrap_or_default()));
        }
        if !case.scenario.asks_something() {
            return Err((Cause::NothingRan, "the scenario has no criteria".to_owned()));
        }
        let transcript = runs::read_transcript(&self.saved.path)
            .map_err(|error| (Cause::CheckError, error.one_line()))?;
        played.report.checksum = Some(transcript.checksum());
        played.report.model.clone_from(&transcript.model);
        played.report.siblings =
            self.saved.origin.as_ref().and_then(|it| it.report.siblings.clone());
        // It may have come from another machine, which had other secrets to mask.
        let transcript = &grader.redactor.transcript(&transcript);
        let main_text = &snapshot.main_text();
        validity::check(snapshot, main_text, case, transcript)?;
        if transcript.ending == Ending::Picked && !case.scenario.only_asks_for_the_pick() {
            let why = "the trial ended at the subject's pick, so its criteria need a new run";
            return Err((Cause::NothingRan, why.to_owned()));
        }
        if validity::ran_out(case, transcript) {
            played.report.detail = Some("the agent used all of its turns".to_owned());
            return validity::failure(transcript);
        }
        let criteria = case.scenario.criteria.iter();
        let checked = criteria.map(|criterion| self.check(grader, criterion, transcript)).collect();
        let withheld = self.withheld();
        let submission =
            Submission { snapshot, main_text, case, transcript, saved: &self.saved.path, withheld };
        grader.grade(&submission, checked, played).await
    }

    /// A plain check keeps its verdict, which came from the workspace and the unmasked text. A new
    /// one is carried out only if the transcript has all that it looks at.
    fn check(
        &self,
        grader: &TrialGrader,
        criterion: &Criterion,
        transcript: &Transcript,
    ) -> Option<Checked> {
        if matches!(criterion.check, Check::Judge { .. }) {
            return None;
        }
        let text = grader.redactor.text(&criterion.describe());
        let mut earlier = self.saved.origin.iter().flat_map(|origin| &origin.report.criteria);
        if let Some(kept) = earlier.find(|own| own.text == text && own.verdict != Verdict::Unclear)
        {
            let (reason, evidence) = (kept.reason.clone(), kept.evidence.clone());
            return Some(Ok(Finding { verdict: kept.verdict, reason, evidence }));
        }
        let needs = |what: &str| {
            Err((Cause::CheckError, format!("`{text}` needs {what}, so it needs a new run")))
        };
        Some(match checks::on_transcript(criterion, transcript) {
            None => needs("the workspace"),
            Some(_) if redact::hides_agents_words(transcript) => needs("the unmasked text"),
            Some(checked) => checked,
        })
    }
}
