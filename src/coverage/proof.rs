//! Coverage by mutation: an instruction is caught if a scenario that passes on the real text fails
//! without it, and fails again.

use futures_util::future::join_all;

use super::Survey;
use super::player::SubjectProof;
use super::search::{self, Finding, Group};
use crate::error::Result;
use crate::model::coverage::{Coverage, IdleScenario, Lines, Method, State, Tester};
use crate::model::event::{Estimate, TrialReport};
use crate::model::record::Outcome;
use crate::process::{self, Env};
use crate::project::Project;
use crate::redact::Redactor;
use crate::rules::history::Tally;
use crate::runner::{self, MutantRunner, PlannedCase, PlannedExam, ProofOptions, RunPlan};
use crate::store::ledger::Ledger;
use crate::subject::Case;

pub struct Proof<'a> {
    pub project: &'a Project,
    pub surveys: &'a [Survey],
    pub agent: &'a str,
}

/// Kept results are not taken off either.
pub struct Price {
    /// If nothing is caught.
    pub at_least: Estimate,
    /// For each instruction that a scenario catches, in the longest subject.
    pub for_a_catch: Estimate,
}

pub enum Progress<'a> {
    Warning(&'a str),
    /// The real text, played to see that the agent still works.
    Control {
        scenario: &'a str,
        trial: &'a TrialReport,
    },
    /// `without` has the first and the last of the instructions.
    Played {
        scenario: &'a str,
        without: [Lines; 2],
        instructions: usize,
        trial: &'a TrialReport,
    },
}

impl Proof<'_> {
    /// The trials of the real text that receipts do not have.
    pub fn real_text(&self, ledger: &Ledger) -> RunPlan {
        let mut plan = self
            .plan(ledger, |exam, case| exam.history.trials_due(&case.demand, self.agent, false));
        plan.exams.retain(|exam| !exam.cases.is_empty());
        plan
    }

    pub fn price(&self, ledger: &Ledger) -> Price {
        let first_round = self.plan(ledger, |exam, case| {
            usize::from(
                case.demand.obstacle.is_none()
                    && !tally(exam, case).outcome.is_some_and(Outcome::is_red),
            )
        });
        let longest = self.surveys.iter().map(Survey::instructions).max().unwrap_or_default();
        Price {
            at_least: (self.real_text(ledger).work + first_round.work).estimate(),
            for_a_catch: first_round.work.in_turn(search::trials_for_a_catch(longest)).estimate(),
        }
    }

    pub async fn run(
        &self,
        env: &Env,
        ledger: &Ledger,
        just_played: &RunPlan,
        options: &ProofOptions,
        tell: &dyn Fn(Progress),
    ) -> Result<Coverage> {
        let is_green =
            |exam: &PlannedExam, case: &Case| tally(exam, case).outcome == Some(Outcome::Pass);
        let plan = self.plan(ledger, |exam, case| is_green(exam, case).into());
        let warn = |message: &str| tell(Progress::Warning(message));
        let runner = &MutantRunner::open(self.project, env, &plan, options, &warn).await?;
        let proofs = self.surveys.iter().zip(&plan.exams);
        let proofs: Vec<_> = proofs
            .map(|(survey, exam)| SubjectProof::new(survey, exam, just_played, runner, tell))
            .collect();
        let searches = join_all(proofs.iter().map(SubjectProof::search));
        let (findings, interrupted) = process::supervise(runner.cancel(), searches).await?;

        let ((agent_runs, usage), by) = (runner.spent(), self.agent.to_owned());
        let (method, interrupted) = (Method::Mutation, interrupted || options.is_interrupted);
        let mut coverage =
            Coverage { method, by, agent_runs, usage, interrupted, ..Coverage::default() };
        let redactor = runner::redactor(&self.project.config, env);
        for (proof, findings) in proofs.iter().zip(findings) {
            proof.report(&findings, &redactor, &mut coverage);
        }
        Ok(coverage)
    }

    /// With an exam for each survey, which has the cases that are given any trials.
    fn plan(&self, ledger: &Ledger, trials: impl Fn(&PlannedExam, &Case) -> usize) -> RunPlan {
        let mut plan = RunPlan::default();
        for survey in self.surveys {
            let records = ledger.of(survey.subject());
            let mut exam = PlannedExam {
                history: self.project.policy().history(&survey.snapshot().requirements(), records),
                candidate: survey.candidate.clone(),
                agent: self.agent.to_owned(),
                cases: Vec::new(),
            };
            let planned = survey.cases().map(|(index, case)| PlannedCase {
                index,
                trials: trials(&exam, case),
                ..PlannedCase::default()
            });
            exam.cases = planned.filter(|it| it.trials > 0 && survey.instructions() > 0).collect();
            plan.exams.push(exam);
        }
        plan.price(&self.project.config.estimator(), ledger);
        plan
    }
}

pub(super) fn tally(exam: &PlannedExam, case: &Case) -> Tally {
    exam.history.tally(&case.demand, Some(&exam.agent))
}

impl SubjectProof<'_> {
    fn report(&self, findings: &[Finding], redactor: &Redactor, coverage: &mut Coverage) {
        let id = |scenario: usize| self.exam.case(scenario).demand.id.clone();
        let is_green = |index: usize| self.exam.cases.iter().any(|it| it.index == index);
        let not_green = self.survey.cases().find(|(index, _)| !is_green(*index));
        let not_green = not_green
            .map(|(_, case)| format!("`{}` does not pass on the real text", case.demand.id));
        for (target, finding) in self.survey.targets.iter().zip(findings) {
            let doubt = finding.doubts.first().map(|(at, why)| format!("`{}`: {why}", id(*at)));
            let together = finding.only_with.iter().min_by_key(|(_, group)| group.len());
            let (state, note) = match doubt.or_else(|| not_green.clone()) {
                _ if !finding.caught_by.is_empty() => (State::Caught, None),
                Some(why) => (State::Unknown, Some(why)),
                None => (State::Missed, together.map(|(at, it)| self.repetition(&id(*at), it))),
            };
            let mut report = self.survey.report(target, state, redactor);
            for (scenario, criteria) in &finding.caught_by {
                let tester =
                    |it: &String| Tester { scenario: id(*scenario), criterion: it.clone() };
                report.by.extend(criteria.iter().map(tester));
            }
            report.note = note;
            coverage.instructions.push(report);
        }
        let has_a_part = |scenario: &usize| {
            findings.iter().any(|it| {
                it.caught_by.iter().any(|(at, _)| at == scenario)
                    || it.doubts.iter().any(|(at, _)| at == scenario)
                    || it.only_with.iter().any(|(at, _)| at == scenario)
            })
        };
        let idle = (0..self.exam.cases.len()).filter(|scenario| !has_a_part(scenario));
        let subject = self.survey.subject();
        let idle = idle.map(|at| IdleScenario { subject: subject.to_owned(), scenario: id(at) });
        coverage.idle_scenarios.extend(idle);
        coverage.subjects.push(self.survey.listing(redactor));
    }

    fn repetition(&self, scenario: &str, group: &Group) -> String {
        let [first, last] = self.ends(group);
        let from = if first.file == last.file {
            format!("line {}", first.line)
        } else {
            first.to_string()
        };
        let to = if first.file == last.file { last.end_line.to_string() } else { last.to_string() };
        format!(
            "`{scenario}` fails without all of {from} to {to}, but without no one part of it, so \
             some of these instructions may repeat each other"
        )
    }
}
