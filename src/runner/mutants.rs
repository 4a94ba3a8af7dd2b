//! Plays scenarios with mutants of their subject, as they are asked for. A trial is the ordinary
//! one, and its result is kept as the other arm's is. It is never a receipt.

use std::cell::RefCell;
use std::collections::BTreeSet;

use jiff::Timestamp;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::arm::{Arm, KeptTrials};
use super::plan::{Baseline, OtherVersion, PlannedExam};
use super::trial::{Trial, TrialResult};
use super::{RunContext, RunPlan};
use crate::error::Result;
use crate::judge::Judge;
use crate::model::event::TrialReport;
use crate::model::record::{Cause, Outcome};
use crate::model::transcript::Usage;
use crate::process::Env;
use crate::project::Project;
use crate::store::arms;
use crate::store::runs::{RunFolder, Running};
use crate::subject::Case;

/// After this many errors of the agent or the judge in a row, no more is paid for.
const ERRORS_ENDURED: usize = 3;

pub struct ProofOptions {
    pub started: Timestamp,
    pub max_cost: Option<f64>,
    /// On the real text. It counts towards the limit.
    pub spent: Usage,
    /// Plays again what an earlier proof has kept.
    pub fresh: bool,
    /// While the real text was played, so that only kept results are left to use.
    pub is_interrupted: bool,
}

pub struct MutantRunner<'a> {
    run: RunContext<'a>,
    options: &'a ProofOptions,
    seats: Semaphore,
    account: RefCell<Account>,
    warn: &'a dyn Fn(&str),
    _running: Running,
}

#[derive(Clone, Copy)]
pub struct MutantTrial<'a> {
    pub exam: &'a PlannedExam,
    pub case: &'a Case,
    /// How many trials of this scenario and mutant were asked for before. `None` is never kept.
    pub attempt: Option<usize>,
}

#[derive(Default)]
struct Account {
    usage: Usage,
    admitted: usize,
    agent_runs: usize,
    errors_in_a_row: usize,
    /// Why no further trial starts.
    stopped: Option<String>,
    warned: BTreeSet<String>,
}

impl<'a> MutantRunner<'a> {
    /// `plan` has a trial for each scenario that may be asked for.
    pub async fn open(
        project: &'a Project,
        env: &'a Env,
        plan: &'a RunPlan,
        options: &'a ProofOptions,
        warn: &'a dyn Fn(&str),
    ) -> Result<Self> {
        let folder = || RunFolder::for_a_proof(&project.root, options.started);
        let (run, warnings) = RunContext::open(project, env, plan, folder).await?;
        arms::forget_unused(run.root);
        if options.is_interrupted {
            run.cancel.cancel();
        }
        let runner = Self {
            // With no subject, so that no stop waits for it.
            _running: Running::announce(run.root, &run.folder.id, &BTreeSet::new())?,
            seats: Semaphore::new(run.config.run.jobs as usize),
            account: Account { usage: options.spent, ..Account::default() }.into(),
            options,
            run,
            warn,
        };
        warnings.iter().for_each(|warning| runner.warn_once(warning));
        Ok(runner)
    }

    pub fn cancel(&self) -> &CancellationToken {
        &self.run.cancel
    }

    /// The agent runs that it has started, and all that has been spent.
    pub fn spent(&self) -> (usize, Usage) {
        let account = self.account.borrow();
        (account.agent_runs, account.usage)
    }

    /// What an earlier proof has paid for.
    pub fn recall(&self, trial: MutantTrial, mutant: OtherVersion) -> Option<TrialReport> {
        let kept = self.kept(trial, &Baseline::Other(mutant));
        Some(TrialReport { kept: true, ..kept.trials.into_iter().nth(trial.attempt?)? })
    }

    /// An error says why the proof was stopped.
    pub async fn play(
        &self,
        asked @ MutantTrial { exam, case, attempt }: MutantTrial<'_>,
        mutant: impl FnOnce() -> OtherVersion,
    ) -> Result<TrialReport, String> {
        // First, so that only the mutants in play are in memory.
        let _seat = self.seats.acquire().await;
        let (run, mutant) = (&self.run, Baseline::Other(mutant()));
        let label = format!("mutant-{}", self.admit()?);
        let (agent_name, candidate) = (&*exam.agent, &*exam.candidate);
        let trial = Trial { run, agent_name, candidate, case, baseline: Some(&mutant), label };
        let played = Box::pin(trial.run()).await;
        self.account_for(&played);
        if attempt.is_some() {
            let kept = self.kept(asked, &mutant);
            let saved = kept.save(run.root).and_then(|()| kept.add(run.root, &played.report));
            saved.unwrap_or_else(|error| self.warn_once(&error.one_line()));
        }
        match played.report.cause {
            Some(Cause::NotRun) => Err(self.why_stopped().unwrap_or_default()),
            _ => Ok(played.report),
        }
    }

    /// Without those of another model than the real text's, or all that `fresh` sets aside.
    fn kept(
        &self,
        MutantTrial { exam, case, attempt }: MutantTrial,
        mutant: &Baseline,
    ) -> KeptTrials {
        let (snapshot, judge) =
            (&exam.candidate.snapshot, self.run.judge.as_ref().map(Judge::title));
        let arm =
            Arm::new(self.run.project, snapshot, mutant.version(), &exam.agent, judge.as_deref());
        let mut kept = arm.kept(case);
        let models = exam.history.models(&case.demand, &exam.agent);
        kept.trials.retain(|trial| trial.model.as_deref().is_none_or(|it| models.contains(it)));
        kept.trials.truncate(attempt.filter(|_| self.options.fresh).unwrap_or(usize::MAX));
        kept
    }

    /// Returns the new trial's number.
    fn admit(&self) -> Result<usize, String> {
        self.why_stopped().map_or(Ok(()), Err)?;
        let mut account = self.account.borrow_mut();
        account.admitted += 1;
        Ok(account.admitted)
    }

    fn why_stopped(&self) -> Option<String> {
        let Account { stopped, usage, .. } = &*self.account.borrow();
        let interrupted = self.run.cancel.is_cancelled().then(|| "it was interrupted".to_owned());
        stopped
            .clone()
            .or(interrupted)
            .or_else(|| super::over_budget(*usage, self.options.max_cost))
    }

    fn account_for(&self, played: &TrialResult) {
        let TrialResult { report, fatal, warnings, .. } = played;
        warnings.iter().for_each(|warning| self.warn_once(warning));
        if self.options.max_cost.is_some()
            && report.usage.cost_usd.is_none()
            && report.outcome != Outcome::Invalid
        {
            self.warn_once(super::REPORTS_NO_COST);
        }
        let mut account = self.account.borrow_mut();
        account.usage += report.usage;
        account.agent_runs += usize::from(played.is_an_agent_run);
        let is_error = matches!(report.cause, Some(Cause::AgentError | Cause::JudgeError));
        account.errors_in_a_row = if is_error { account.errors_in_a_row + 1 } else { 0 };
        if *fatal || account.errors_in_a_row >= ERRORS_ENDURED {
            account.stopped.get_or_insert_with(|| report.detail.clone().unwrap_or_default());
        }
        if *fatal {
            self.run.cancel.cancel();
        }
    }

    fn warn_once(&self, message: &str) {
        if self.account.borrow_mut().warned.insert(message.to_owned()) {
            (self.warn)(message);
        }
    }
}
