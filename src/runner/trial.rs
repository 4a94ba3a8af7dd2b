//! One trial, from an empty workspace to a verdict.

use std::path::Path;
use std::time::Instant;

use super::grading::{Grader, Submission};
use super::plan::{Baseline, Candidate, Version};
use super::stage::{Layout, Stage};
use super::user::ModelUser;
use super::workspace::Workspace;
use super::{Bench, caches, limits, mcp, mock, validity};
use crate::agent::{Agent, SimulatedUser, Sitting, Staged};
use crate::checks::{self, Checked, Obstacle};
use crate::error::Result;
use crate::model::event::TrialReport;
use crate::model::exam::{Argv, Check};
use crate::model::record::{Cause, Outcome};
use crate::model::transcript::{self, Role, Transcript};
use crate::process::sandbox::Rules;
use crate::process::{self, Leash, Output};
use crate::subject::Case;

const GIT_IDENTITY: &str = "[include]\npath = /etc/gitconfig\n\
                            [user]\nname = skillexam\nemail = skillexam@example.invalid\n";

pub struct Trial<'a> {
    pub bench: &'a Bench<'a>,
    pub agent_name: &'a str,
    pub candidate: &'a Candidate,
    pub case: &'a Case,
    /// Set in the arm that plays without the subject, or with its old version.
    pub baseline: Option<&'a Baseline>,
    /// Tells its transcript from those of the scenario's other trials.
    pub label: String,
}

#[derive(Default)]
pub struct Played {
    pub report: TrialReport,
    /// Every other trial would fail for the same reason.
    pub fatal: bool,
    /// About the subject or its exam. Each is given once in a run.
    pub warnings: Vec<String>,
}

impl Trial<'_> {
    pub async fn run(self) -> Played {
        let started = Instant::now();
        let mut played = Played::default();
        match self.examine(&mut played).await {
            Ok(outcome) => played.report.outcome = outcome,
            Err((cause, mut detail)) => {
                if cause == Cause::Timeout {
                    detail = limits::out_of_time(&detail, self.case);
                }
                let stopped = self.bench.cancel.is_cancelled() && !played.fatal;
                played.report.cause = Some(if stopped { Cause::NotRun } else { cause });
                played.report.detail = Some(self.bench.redactor.text(&detail));
            }
        }
        played.report.seconds = (started.elapsed().as_secs_f64() * 1000.0).round() / 1000.0;
        played
    }

    fn agent(&self) -> &dyn Agent {
        &*self.bench.agents[self.agent_name]
    }

    async fn examine(&self, played: &mut Played) -> Result<Outcome, Obstacle> {
        let unprepared = |error: crate::error::Error| (Cause::SetupError, error.one_line());
        let scenario = &self.case.scenario;
        if let Some(why) = self.agent().cannot_play(scenario).or_else(|| self.cannot_ask()) {
            return Err((Cause::Unsupported, why));
        }
        mcp::check_supply(&self.case.scenario, self.agent(), self.bench.config, self.agent_name)?;
        let workspace = self.bench.site.workspace().map_err(unprepared)?;
        let layout = self.layout().map_err(unprepared)?;
        let Stage { files, beside, staged, staged_with, lacked } = layout.stage();
        beside.write_into(&workspace.dir).map_err(unprepared)?;
        let mut before = workspace.fill(&files).map_err(unprepared)?;
        let user = self.simulated_user();
        let mut sitting = self.prepare(&workspace, staged, played).map_err(unprepared)?;
        sitting.user = user.as_ref().map(|user| user as &dyn SimulatedUser);
        mcp::start(&mut sitting, self.bench, &self.candidate.snapshot, &files)
            .map_err(unprepared)?;
        if let Some(setup) = &self.case.scenario.setup {
            let output =
                self.command(&sitting, setup).await.map_err(|error| unprepared(error.into()))?;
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
            staged: sitting.staged.as_ref().map(|staged| staged.place.clone()).unwrap_or_default(),
            staged_with,
            lacked,
            ..Transcript::default()
        };
        if self.baseline.is_none() {
            let held = checks::holding_already(scenario, &workspace.dir, &transcript);
            played.warnings.extend(held.iter().map(crate::error::Error::one_line));
        }
        transcript.ending = self.agent().play(&sitting, &mut transcript).await;
        transcript.files = workspace.changes_since(&before);
        played.report.notes.extend(mcp::settle(&sitting, &mut transcript, &self.bench.redactor));
        workspace.check_room().map_err(unprepared)?;
        mock::add_calls(scenario, &workspace.scratch, &mut transcript).map_err(unprepared)?;
        transcript.hindrances.extend(validity::full_disk(self.case, &transcript));

        if let Some(staged) = &sitting.staged {
            transcript.others_loaded = staged.others_in(&transcript);
            played.report.notes.extend(layout.unhashed_use(staged, &transcript));
        }

        let masked = self.bench.redactor.transcript(&transcript);
        let saved = self.bench.folder.save_transcript(&masked, &self.label).map_err(unprepared)?;
        played.report.transcript = Some(self.bench.root.relative(&saved));
        played.report.checksum = Some(masked.checksum());
        played.report.model.clone_from(&transcript.model);
        played.report.usage = transcript.usage;
        played.report.usage += user.as_ref().map(|user| user.usage.get()).unwrap_or_default();
        played.report.siblings = self.case.demand.todays_siblings().map(str::to_owned);
        played.fatal = transcript.ending.is_fatal();
        played.warnings.extend(masked.lacked.clone());
        played.report.notes.extend(validity::answered_a_statement(self.case, &masked));
        validity::check(&self.candidate.snapshot, self.case, &transcript)?;
        mcp::check_started(&sitting.mcp, self.agent())?;
        if validity::ran_out(self.case, &transcript) {
            played.report.detail = Some(limits::out_of_turns(self.case));
            return validity::failure(&transcript);
        }

        let checked = self.check_plainly(&sitting, &transcript).await;
        self.grade(&masked, &saved, checked, played).await
    }

    fn prepare<'s>(
        &'s self,
        workspace: &'s Workspace,
        staged: Option<Staged<'s>>,
        played: &mut Played,
    ) -> Result<Sitting<'s>> {
        let (bench, scenario) = (self.bench, &self.case.scenario);
        let mut variables = self.agent().variables();
        variables.insert("TMPDIR".into(), workspace.temporary.to_string_lossy().into_owned());
        if let Some(mocks) = mock::install(scenario, &workspace.scratch, &bench.env.exe)? {
            let path = variables.entry("PATH".into()).or_default();
            *path = format!("{}:{path}", mocks.display());
        }
        let sandbox = bench.sandbox.as_ref();
        let enforced =
            sandbox.and_then(|sandbox| self.agent().containment(sandbox, scenario.network).ok());
        let sandbox = sandbox.filter(|_| enforced.is_some());
        played.report.sandbox = enforced.unwrap_or_default();
        let mut rules = Rules { network: scenario.network, ..Rules::default() };
        if sandbox.is_some() {
            rules.writable = vec![workspace.dir.clone(), workspace.scratch.clone()];
            rules.hidden = bench.hidden_from(&self.candidate.snapshot.subject);
            rules.needed = self.agent().needs();
            rules.needed.extend([bench.root.dir.clone(), bench.env.exe.clone()]);
            let beside = staged.iter().filter(|staged| staged.place.starts_with("../"));
            rules.needed.extend(beside.map(|staged| workspace.dir.join(&staged.place)));
            rules.needed.extend(
                variables
                    .values()
                    .flat_map(std::env::split_paths)
                    .filter(|path| !path.starts_with(&workspace.scratch)),
            );
        }
        let mut tool_variables = caches::variables(&workspace.scratch, bench.env);
        tool_variables.extend(scenario.env.iter().map(|(name, to)| (name.to_string(), to.clone())));
        Ok(Sitting {
            scenario,
            staged,
            user: None,
            workspace: &workspace.dir,
            scratch: &workspace.scratch,
            variables,
            tool_variables,
            sandbox,
            rules,
            leash: self.leash(),
            max_turns: self.case.max_turns(),
            mcp: Default::default(),
        })
    }

    fn layout(&self) -> Result<Layout<'_>> {
        let snapshot = &self.candidate.snapshot;
        Ok(Layout {
            agent: self.agent(),
            agent_name: self.agent_name,
            snapshot,
            case: self.case,
            around: self.bench.around(snapshot)?,
            version: match self.baseline {
                Some(Baseline::Nothing) => None,
                Some(Baseline::Old(old)) => Some(Version::of(old)),
                None => Some(Version::of(snapshot)),
            },
        })
    }

    fn simulated_user(&self) -> Option<ModelUser<'_>> {
        Some(ModelUser {
            brief: self.case.scenario.user.as_deref()?,
            model: self.bench.user.as_ref()?,
            redactor: &self.bench.redactor,
            cancel: &self.bench.cancel,
            usage: Default::default(),
        })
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
    async fn command(&self, sitting: &Sitting<'_>, argv: &Argv) -> std::io::Result<Output> {
        let rules = Rules { hidden: Vec::new(), ..sitting.rules.clone() };
        let mut job = sitting.contained(self.case.expand(argv), "", &rules);
        // Scaffolds commit, and CI has no identity. Any other configuration outranks the system's.
        let identity = sitting.scratch.join("gitconfig");
        std::fs::write(&identity, GIT_IDENTITY)?;
        job.env.insert("GIT_CONFIG_SYSTEM".to_owned(), identity.to_string_lossy().into_owned());
        process::run(job, &self.leash()).await
    }

    fn leash(&self) -> Leash {
        let limit = self.case.scenario.timeout.unwrap_or(self.bench.config.run.timeout);
        Leash::new(limit.0, &self.bench.cancel)
    }

    async fn check_plainly(
        &self,
        sitting: &Sitting<'_>,
        transcript: &Transcript,
    ) -> Vec<Option<Checked>> {
        let mut checked = Vec::new();
        for criterion in &self.case.scenario.criteria {
            checked.push(match &criterion.check {
                Check::File(file) => Some(checks::file(file, sitting.workspace, transcript)),
                Check::Command(argv) => {
                    Some(checks::command(argv, self.command(sitting, argv).await, transcript))
                }
                _ => checks::on_transcript(criterion, transcript),
            });
        }
        checked
    }

    async fn grade(
        &self,
        masked: &Transcript,
        saved: &Path,
        checked: Vec<Option<Checked>>,
        played: &mut Played,
    ) -> Result<Outcome, Obstacle> {
        let (bench, snapshot) = (self.bench, &self.candidate.snapshot);
        let old = match self.baseline {
            Some(Baseline::Old(old)) => {
                Some(Version::of(old).withheld(snapshot.subject.file_name()))
            }
            _ => None,
        };
        let withheld = old.as_ref().unwrap_or_else(|| self.candidate.withheld());
        let submission =
            Submission { snapshot, case: self.case, transcript: masked, saved, withheld };
        let grader = Grader {
            root: bench.root,
            judge: bench.judge.as_ref(),
            redactor: &bench.redactor,
            cancel: &bench.cancel,
        };
        grader.grade(&submission, checked, played).await
    }
}
