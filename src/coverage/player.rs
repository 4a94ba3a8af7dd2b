//! Plays the groups that a search asks for, and says what each trial shows.

use std::cell::Cell;

use tokio::sync::OnceCell;

use super::Survey;
use super::proof::{Progress, tally};
use super::search::{self, Finding, Group, Played, Player};
use crate::model::coverage::Lines;
use crate::model::event::TrialReport;
use crate::model::record::{Cause, Outcome, Verdict};
use crate::rules::history::Tally;
use crate::runner::{MutantRunner, MutantTrial, OtherVersion, PlannedExam, RunPlan};
use crate::subject::Case;
use crate::text;

/// How often a scenario's own failures may pass for a catch.
const CHANCE: f64 = 0.01;
const MOST_FAILURES_NEEDED: usize = 6;
/// So many failures with no pass are more than the way down to one line in a usual skill.
const FAILURES_BEFORE_A_CONTROL: usize = 7;

/// One subject's part of a proof.
pub struct SubjectProof<'a> {
    pub survey: &'a Survey,
    /// Its cases are those that are green on the real text.
    pub exam: &'a PlannedExam,
    /// For each of those cases.
    health: Vec<Health>,
    runner: &'a MutantRunner<'a>,
    tell: &'a dyn Fn(Progress),
}

/// A receipt may be old, and an agent that fails at everything today would catch every line.
#[derive(Default)]
struct Health {
    /// In this call, on the real text or a mutant.
    has_passed: Cell<bool>,
    failures: Cell<usize>,
    control: OnceCell<Result<(), String>>,
}

impl<'a> SubjectProof<'a> {
    pub fn new(
        survey: &'a Survey,
        exam: &'a PlannedExam,
        just_played: &RunPlan,
        runner: &'a MutantRunner<'a>,
        tell: &'a dyn Fn(Progress),
    ) -> Self {
        let played = just_played.exams.iter().filter(|it| it.subject() == exam.subject());
        let played: Vec<_> = played.flat_map(|it| &it.cases).map(|it| it.index).collect();
        let health = exam.cases.iter().map(|it| played.contains(&it.index).into());
        let health = health.map(|has_passed| Health { has_passed, ..Health::default() }).collect();
        Self { survey, exam, health, runner, tell }
    }

    pub async fn search(&self) -> Vec<Finding> {
        let Survey { text, targets, .. } = self.survey;
        search::search(self, self.exam.cases.len(), &text.seams(targets)).await
    }

    /// Plays the real text, and once more if it fails. An error says why no failure can be believed.
    async fn control(&self, case: &Case) -> Result<(), String> {
        let asked = MutantTrial { exam: self.exam, case, attempt: None };
        for _ in 0..2 {
            let trial =
                self.runner.play(asked, || OtherVersion::of(self.survey.snapshot())).await?;
            (self.tell)(Progress::Control { scenario: &case.demand.id, trial: &trial });
            match self.read(case, trial) {
                Played::Passed => return Ok(()),
                Played::Lost(why) => return Err(why),
                Played::Failed(_) | Played::Inconclusive(_) => {}
            }
        }
        Err("it no longer passes on the real text; `skillexam run` shows why".to_owned())
    }

    fn read(&self, case: &Case, trial: TrialReport) -> Played {
        let models = self.exam.history.models(&case.demand, &self.exam.agent);
        if let Some(model) = trial.model.as_deref().filter(|it| !models.contains(it)) {
            let model = text::brief(model, 100);
            return Played::Lost(format!(
                "the real text has no result with {model}; `skillexam run` makes one"
            ));
        }
        let failed = trial.criteria.iter().filter(|it| it.verdict == Verdict::Fail);
        match (trial.outcome, trial.cause) {
            (Outcome::Pass, _) => Played::Passed,
            (Outcome::Invalid, cause) => {
                let cause = cause.unwrap_or(Cause::NotRun);
                let why =
                    format!("{cause}: {}", text::brief(&trial.detail.unwrap_or_default(), 300));
                match cause {
                    Cause::Timeout
                    | Cause::Unanswered
                    | Cause::Unclear
                    | Cause::CheckError
                    | Cause::Denied
                    | Cause::SubjectNotLoaded => Played::Inconclusive(why),
                    _ => Played::Lost(why),
                }
            }
            // The body had no part in that failure.
            _ if trial.unloaded => Played::Inconclusive("the agent did not pick it".to_owned()),
            // An agent that ran out of turns met no criterion.
            _ if trial.criteria.is_empty() => {
                Played::Failed(case.scenario.numbered_criteria().map(|(id, _)| id).collect())
            }
            _ => Played::Failed(failed.map(|criterion| criterion.id.clone()).collect()),
        }
    }

    pub fn ends(&self, group: &Group) -> [Lines; 2] {
        let Survey { text, targets, .. } = self.survey;
        [group.start, group.end - 1].map(|at| text.quote(&targets[at]).place)
    }
}

impl Player for SubjectProof<'_> {
    async fn play(&self, scenario: usize, without: Group, attempt: usize) -> Played {
        let (Self { survey, exam, .. }, case) = (self, self.exam.case(scenario));
        let mutant = || survey.text.mutant(survey.snapshot(), &survey.targets[without.clone()]);
        let asked = MutantTrial { exam, case, attempt: Some(attempt) };
        if let Some(kept) = self.runner.recall(asked, mutant()) {
            return self.read(case, kept);
        }
        let Health { has_passed, failures, control } = &self.health[scenario];
        let is_in_doubt = attempt > 0 || failures.get() >= FAILURES_BEFORE_A_CONTROL;
        if is_in_doubt
            && !has_passed.get()
            && let Err(why) = control.get_or_init(|| self.control(case)).await
        {
            return Played::Lost(why.clone());
        }
        let trial = match self.runner.play(asked, mutant).await {
            Ok(trial) => trial,
            Err(why) => return Played::Lost(why),
        };
        has_passed.update(|before| before || trial.outcome == Outcome::Pass);
        failures.update(|before| before + usize::from(trial.outcome == Outcome::Fail));
        let (scenario, instructions) = (&case.demand.id, without.len());
        (self.tell)(Progress::Played {
            scenario,
            without: self.ends(&without),
            instructions,
            trial: &trial,
        });
        self.read(case, trial)
    }

    /// Two, or more where a `pass_rate` has let it fail on the real text.
    fn failures_needed(&self, scenario: usize) -> usize {
        let Tally { passed, counted, .. } = tally(self.exam, self.exam.case(scenario));
        let rate = (counted - passed) as f64 / counted.max(1) as f64;
        let is_enough = |failures: &usize| rate.powi(*failures as i32) <= CHANCE + f64::EPSILON;
        (2..MOST_FAILURES_NEEDED).find(is_enough).unwrap_or(MOST_FAILURES_NEEDED)
    }
}
