//! One trial, from an empty workspace to a verdict.

mod left_files;
mod prepare;
mod ungraded;

use std::path::Path;
use std::time::Instant;

use self::prepare::TrialSetup;
pub use self::ungraded::UngradedTrials;
use super::grading::{Submission, TrialGrader};
use super::plan::{Baseline, PlannedSubject, SubjectVersion};
use super::stage::{Layout, StagedFiles};
use super::user::ModelUser;
use super::workspace::Workspace;
use super::{RunContext, limits, mcp, mock, validity};
use crate::agent::{Agent, PreparedTrial, SimulatedUser, Staged};
use crate::checks::{self, Checked, Obstacle};
use crate::error::Result;
use crate::model::event::TrialReport;
use crate::model::exam::{Argv, Check};
use crate::model::record::{Cause, Outcome};
use crate::model::transcript::{self, Role, Transcript};
use crate::process::sandbox::Access;
use crate::process::{self, Deadline, Output};
use crate::subject::Case;

pub struct Trial<'a> {
    pub run: &'a RunContext<'a>,
    pub agent_name: &'a str,
    pub candidate: &'a PlannedSubject,
    pub case: &'a Case,
    /// Set in the arm that plays without the subject, or with its old version.
    pub baseline: Option<&'a Baseline>,
    /// Tells its transcript from those of the scenario's other trials.
    pub label: String,
}

#[derive(Default)]
pub struct TrialResult {
    pub report: TrialReport,
    /// It got as far as starting the agent.
    pub is_an_agent_run: bool,
    /// Every other trial would fail for the same reason.
    pub fatal: bool,
    /// About the subject or its exam. Each is given once in a run.
    pub warnings: Vec<String>,
}

impl Trial<'_> {
    pub async fn run(self) -> TrialResult {
        let started = Instant::now();
        let mut played = TrialResult::default();
        match self.examine(&mut played).await {
            Ok(outcome) => played.report.outcome = outcome,
            Err((cause, mut detail)) => {
                if cause == Cause::Timeout {
                    detail = limits::out_of_time(&detail, self.case);
                }
                let stopped = self.run.cancel.is_cancelled() && !played.fatal;
                played.report.cause = Some(if stopped { Cause::NotRun } else { cause });
                played.report.detail = Some(self.run.redactor.text(&detail));
            }
        }
        played.report.seconds = (started.elapsed().as_secs_f64() * 1000.0).round() / 1000.0;
        played
    }

    fn agent(&self) -> &dyn Agent {
        &*self.run.agents[self.agent_name]
    }

    async fn examine(&self, played: &mut TrialResult) -> Result<Outcome, Obstacle> {
        let unprepared = |error: crate::error::Error| (Cause::SetupError, error.one_line());
        let scenario = &self.case.scenario;
        self.check_fit()?;
        let workspace = Workspace::create(self.run.root, self.run.env).map_err(unprepared)?;
        let layout = self.layout().map_err(unprepared)?;
        let StagedFiles { files, beside, staged, staged_with, lacked } = layout.stage();
        beside.write_into(&workspace.dir).map_err(unprepared)?;
        let mut before = workspace.fill(&files).map_err(unprepared)?;
        let user = self.simulated_user();
        let (mut trial, containment) =
            self.setup(staged).prepare(&workspace).map_err(unprepared)?;
        played.report.sandbox = containment;
        trial.user = user.as_ref().map(|user| user as &dyn SimulatedUser);
        mcp::start(&mut trial, self.run, &self.candidate.snapshot, &files).map_err(unprepared)?;
        if let Some(setup) = &self.case.scenario.setup {
            let output =
                self.command(&trial, setup).await.map_err(|error| unprepared(error.into()))?;
            if !output.succeeded() {
                return Err((
                    Cause::SetupError,
                    format!("the `setup` command {}", output.complaint()),
                ));
            }
            mock::forget_calls(&workspace.scratch);
            before = workspace.list();
        }

        let mut transcript = Transcript {
            schema: transcript::SCHEMA,
            subject: self.candidate.snapshot.subject.path.clone(),
            scenario: self.case.demand.id.clone(),
            agent: self.agent_name.to_owned(),
            staged: trial.staged.as_ref().map(|staged| staged.place.clone()).unwrap_or_default(),
            staged_with,
            lacked,
            ..Transcript::default()
        };
        if self.baseline.is_none() {
            let held = checks::holding_already(scenario, &workspace.dir, &transcript);
            played.warnings.extend(held.iter().map(crate::error::Error::one_line));
        }
        played.is_an_agent_run = true;
        transcript.ending = self.agent().play(&trial, &mut transcript).await;
        transcript.files = workspace.changes_since(&before);
        played.report.notes.extend(mcp::settle(&trial, &mut transcript, &self.run.redactor));
        workspace.check_room().map_err(unprepared)?;
        mock::add_calls(scenario, &workspace.scratch, &mut transcript).map_err(unprepared)?;
        transcript.hindrances.extend(validity::full_disk(self.case, &transcript));

        if let Some(staged) = &trial.staged {
            transcript.others_loaded = staged.others_in(&transcript);
            played.report.notes.extend(layout.unhashed_use(staged, &transcript));
        }

        let masked = self.run.redactor.transcript(&transcript);
        let saved = self.run.folder.save_transcript(&masked, &self.label).map_err(unprepared)?;
        left_files::keep(self.run, &workspace.dir, &transcript.files, &saved);
        played.report.transcript = Some(self.run.root.relative(&saved));
        played.report.checksum = Some(masked.checksum());
        played.report.model.clone_from(&transcript.model);
        played.report.usage = transcript.usage;
        played.report.usage += user.as_ref().map(|user| user.usage.get()).unwrap_or_default();
        played.report.siblings = self.case.demand.todays_siblings().map(str::to_owned);
        played.fatal = transcript.ending.is_fatal();
        played.warnings.extend(masked.lacked.clone());
        played.report.notes.extend(validity::answered_a_statement(self.case, &masked));
        let main_text = trial.staged.as_ref().map_or("", |staged| &staged.text);
        validity::check(&self.candidate.snapshot, main_text, self.case, &transcript)?;
        mcp::check_started(&trial.mcp, self.agent())?;
        if validity::ran_out(self.case, &transcript) {
            played.report.detail = Some(limits::out_of_turns(self.case));
            return validity::failure(&transcript);
        }

        let checked = self.check_plainly(&trial, &transcript).await;
        self.grade(&masked, main_text, &saved, checked, played).await
    }

    fn setup<'s>(&'s self, staged: Option<Staged<'s>>) -> TrialSetup<'s> {
        let (run, subject) = (self.run, &self.candidate.snapshot.subject);
        TrialSetup {
            root: run.root,
            env: run.env,
            agent: self.agent(),
            scenario: &self.case.scenario,
            staged,
            sandbox: run.sandbox.as_ref(),
            hidden: run.sandbox.as_ref().map(|_| run.hidden_from(subject)).unwrap_or_default(),
            deadline: self.deadline(),
            max_turns: self.case.max_turns(),
        }
    }

    fn layout(&self) -> Result<Layout<'_>> {
        let snapshot = &self.candidate.snapshot;
        Ok(Layout {
            agent: self.agent(),
            agent_name: self.agent_name,
            snapshot,
            case: self.case,
            around: self.run.around(snapshot)?,
            version: self.baseline.map_or(Some(SubjectVersion::of(snapshot)), Baseline::version),
        })
    }

    fn simulated_user(&self) -> Option<ModelUser<'_>> {
        Some(ModelUser {
            brief: self.case.scenario.user.as_deref()?,
            model: self.run.user.as_ref()?,
            redactor: &self.run.redactor,
            cancel: &self.run.cancel,
            usage: Default::default(),
        })
    }

    /// No agent run is spent on a scenario that this agent could never pass.
    fn check_fit(&self) -> Result<(), Obstacle> {
        let (agent, scenario) = (self.agent(), &self.case.scenario);
        let kind = self.candidate.snapshot.subject.kind;
        if let Some(why) = agent.cannot_play(kind, scenario).or_else(|| self.cannot_ask()) {
            return Err((Cause::Unsupported, why));
        }
        mcp::check_supply(scenario, agent, self.run.config, self.agent_name)?;
        let mut calls = scenario.criteria.iter().flat_map(|criterion| criterion.check.calls());
        let shows_calls = agent.abilities().shows_calls;
        calls.try_for_each(|call| checks::can_be_seen(call, self.agent_name, shows_calls))
    }

    /// Why a check on the question tool could only ever go one way.
    fn cannot_ask(&self) -> Option<String> {
        let scenario = &self.case.scenario;
        let mut calls = scenario.criteria.iter().flat_map(|criterion| criterion.check.calls());
        calls.find(|call| call.role == Some(Role::Question))?;
        if !self.agent().abilities().has_question_tool {
            return Some(format!(
                "a criterion checks the question tool, and {} has none in a trial; \
                 check a question in words with `reply` and `turn`",
                self.agent_name
            ));
        }
        (!scenario.takes_questions() && self.agent().own_program().is_none()).then(|| {
            "a criterion checks the question tool, which is offered only with `answers` or `user`; add one"
                .to_owned()
        })
    }

    /// The exam's own commands may read the exam, but they run what the agent wrote, so their
    /// writes are contained too.
    async fn command(&self, trial: &PreparedTrial<'_>, argv: &Argv) -> std::io::Result<Output> {
        let access = Access { hidden: Vec::new(), ..trial.access.clone() };
        let job = trial.contained(self.case.expand(argv), "", &access);
        process::run(job, &self.deadline()).await
    }

    fn deadline(&self) -> Deadline {
        let limit = self.case.scenario.timeout.unwrap_or(self.run.config.run.timeout);
        Deadline::new(limit.0, &self.run.cancel)
    }

    async fn check_plainly(
        &self,
        trial: &PreparedTrial<'_>,
        transcript: &Transcript,
    ) -> Vec<Option<Checked>> {
        let mut checked = Vec::new();
        for criterion in &self.case.scenario.criteria {
            checked.push(match &criterion.check {
                Check::File(file) => Some(checks::file(file, trial.workspace, transcript)),
                Check::Command(argv) => {
                    Some(checks::command(argv, self.command(trial, argv).await, transcript))
                }
                _ => checks::on_transcript(criterion, transcript),
            });
        }
        checked
    }

    async fn grade(
        &self,
        masked: &Transcript,
        main_text: &str,
        saved: &Path,
        checked: Vec<Option<Checked>>,
        played: &mut TrialResult,
    ) -> Result<Outcome, Obstacle> {
        let (run, snapshot) = (self.run, &self.candidate.snapshot);
        let old = self.baseline.and_then(Baseline::version);
        let old = old.map(|old| old.withheld(snapshot.subject.file_name()));
        let withheld = old.as_ref().unwrap_or_else(|| self.candidate.withheld());
        let submission = Submission {
            snapshot,
            main_text,
            case: self.case,
            transcript: masked,
            saved,
            withheld,
        };
        let grader = TrialGrader {
            root: run.root,
            judge: run.judge.as_ref(),
            redactor: &run.redactor,
            cancel: &run.cancel,
        };
        grader.grade(&submission, checked, played).await
    }
}
