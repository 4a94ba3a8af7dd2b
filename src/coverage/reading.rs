//! Coverage in the judge's opinion: which criteria claim each instruction, and which instructions
//! contradict each other. No agent runs.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use futures_util::future::{join, join_all};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::Survey;
use super::questions::{self, Claims, Conflicts, Part};
use super::text::Target;
use crate::digest;
use crate::error::Result;
use crate::judge::{AskFailure, Judge, JudgeReply, JudgeRequest};
use crate::model::coverage::{Conflict, Coverage, IdleScenario, InstructionReport, Quote, State};
use crate::model::transcript::Usage;
use crate::process::{self, Env};
use crate::project::Project;
use crate::redact::Redactor;
use crate::runner;
use crate::store::opinions;

/// A request for claims has at most this many instructions, and bytes of them.
const PART: (usize, usize) = (50, 24_000);
/// What an instruction's label and indents add to its size, roughly.
const OVERHEAD: usize = 40;

pub struct Reading<'a> {
    project: &'a Project,
    judge: Judge,
    redactor: Redactor,
    /// Also looks for contradictions.
    pub with_conflicts: bool,
    /// Asks again what an earlier reading has kept.
    pub fresh: bool,
    pub max_cost: Option<f64>,
    cancel: CancellationToken,
    seats: Semaphore,
    requests: Cell<usize>,
    usage: Cell<Usage>,
    /// Why the judge is asked no more.
    given_up: RefCell<Option<String>>,
}

impl<'a> Reading<'a> {
    pub fn new(project: &'a Project, judge: Judge, env: &Env) -> Self {
        Self {
            project,
            judge,
            redactor: runner::redactor(&project.config, env),
            with_conflicts: true,
            fresh: false,
            max_cost: None,
            cancel: CancellationToken::new(),
            seats: Semaphore::new(project.config.run.jobs as usize),
            requests: Cell::default(),
            usage: Cell::default(),
            given_up: RefCell::default(),
        }
    }

    /// How many requests it takes, beyond the answers that are kept.
    pub fn requests_for(&self, surveys: &[Survey]) -> usize {
        let requests = surveys.iter().flat_map(|survey| {
            let all = survey.text.all();
            let claims = self.claim_parts(survey).into_iter().map(|it| it.ask_for_claims());
            let conflicts = self.conflict_parts(survey, &all).into_iter();
            Vec::from_iter(claims.chain(conflicts.map(|it| it.ask_for_conflicts())))
        });
        requests.filter(|request| self.kept::<serde_json::Value>(request).is_none()).count()
    }

    pub async fn run(&self, surveys: &[Survey]) -> Result<Coverage> {
        let readings = surveys.iter().map(|it| join(self.claims(it), self.conflicts(it)));
        let (read, interrupted) = process::supervise(&self.cancel, join_all(readings)).await?;
        opinions::forget_unused(&self.project.root);
        let mut coverage = Coverage {
            by: self.judge.title(),
            judge_requests: self.requests.get(),
            usage: self.usage.get(),
            interrupted,
            ..Coverage::default()
        };
        for (survey, (instructions, conflicts)) in surveys.iter().zip(read) {
            coverage.idle_scenarios.extend(idle_scenarios(survey, &instructions));
            coverage.instructions.extend(instructions);
            for found in conflicts {
                match found {
                    Ok(found) => coverage.conflicts.extend(found),
                    Err(why) => coverage.gaps.push(format!(
                        "{} was not read for contradictions: {why}",
                        survey.subject()
                    )),
                }
            }
            coverage.subjects.push(survey.listing(&self.redactor));
        }
        coverage.gaps.dedup();
        Ok(coverage)
    }

    async fn claims(&self, survey: &Survey) -> Vec<InstructionReport> {
        let unclaimed = |it| survey.report(it, State::Unclaimed, &self.redactor);
        let mut reports: Vec<_> = survey.targets.iter().map(unclaimed).collect();
        let testers: Vec<_> = survey.criteria().map(|(tester, _)| tester).collect();
        let parts = self.claim_parts(survey);
        let ask = |it| self.ask(Part::ask_for_claims(it), move |claims| it.check_claims(claims));
        let answers: Vec<Result<Claims, _>> = join_all(parts.iter().map(ask)).await;
        let mut rest = &mut reports[..];
        for (part, answer) in parts.iter().zip(answers) {
            let own = rest.split_off_mut(..part.targets.len()).unwrap_or_default();
            match answer {
                Ok(claims) => claims.instructions.into_iter().for_each(|claim| {
                    let named =
                        claim.criteria.iter().filter_map(|it| questions::criterion_index(it));
                    let report = &mut own[claim.number - 1];
                    report
                        .by
                        .extend(BTreeSet::from_iter(named).iter().map(|at| testers[*at].clone()));
                    report.state =
                        if report.by.is_empty() { State::Unclaimed } else { State::Claimed };
                }),
                Err(why) => own
                    .iter_mut()
                    .for_each(|it| (it.state, it.note) = (State::Unknown, Some(why.clone()))),
            }
        }
        reports
    }

    /// Those in which an instruction that is asked about has a part.
    async fn conflicts(&self, survey: &Survey) -> Vec<Result<Vec<Conflict>, String>> {
        let all = survey.text.all();
        let is_asked = |it: &Target| {
            survey.targets.iter().any(|own| (own.file, own.index) == (it.file, it.index))
        };
        let read = async |part: Part| {
            let check = |found: &Conflicts| part.check_conflicts(found);
            let found = self.ask(part.ask_for_conflicts(), check).await?.conflicts;
            let conflicts = found.iter().filter_map(|pair| {
                let [first, second] =
                    [&pair.first, &pair.second].map(|it| Some((part.cited(it)?, it)));
                let cited = [first?, second?];
                cited.iter().any(|(target, _)| is_asked(target)).then(|| Conflict {
                    subject: survey.subject().to_owned(),
                    explanation: self.redactor.text(&pair.explanation),
                    quotes: cited.map(|(target, it)| Quote {
                        text: it.quote.clone(),
                        ..survey.text.quote(target)
                    }),
                })
            });
            Ok(conflicts.collect())
        };
        join_all(self.conflict_parts(survey, &all).into_iter().map(read)).await
    }

    /// None where no criterion could claim anything.
    fn claim_parts<'s>(&'s self, survey: &'s Survey) -> Vec<Part<'s>> {
        let asked = survey.criteria().next().map_or(&[][..], |_| &survey.targets);
        self.parts(survey, asked, PART)
    }

    /// As few as the judge can take, since it sees no contradiction between two parts.
    fn conflict_parts<'s>(&'s self, survey: &'s Survey, all: &'s [Target]) -> Vec<Part<'s>> {
        let asked = if self.with_conflicts && all.len() > 1 { all } else { &[] };
        self.parts(survey, asked, (usize::MAX, self.judge.max_input))
    }

    fn parts<'s>(
        &'s self,
        survey: &'s Survey,
        mut rest: &'s [Target],
        (most, room): (usize, usize),
    ) -> Vec<Part<'s>> {
        let size =
            |it: &Target| survey.text.get(it).1.span.len().min(questions::LONGEST) + OVERHEAD;
        let next = || {
            let mut room = room.min(self.judge.max_input);
            let fits = |it: &&Target| room.checked_sub(size(it)).map(|left| room = left).is_some();
            let length = rest.iter().take(most).take_while(fits).count().max(1);
            Some(Part { survey, targets: rest.split_off(..length)?, redactor: &self.redactor })
        };
        std::iter::from_fn(next).collect()
    }

    /// An error says why there is no answer.
    async fn ask<T: Serialize + DeserializeOwned>(
        &self,
        request: JudgeRequest,
        check: impl Fn(&T) -> Result<(), String>,
    ) -> Result<T, String> {
        if let Some(kept) = self.kept(&request).filter(|kept| check(kept).is_ok()) {
            return Ok(kept);
        }
        let _seat = self.seats.acquire().await;
        let interrupted = self.cancel.is_cancelled().then(|| "it was interrupted".to_owned());
        let stopped = self.given_up.borrow().clone().or(interrupted);
        stopped.or(runner::over_budget(self.usage.get(), self.max_cost)).map_or(Ok(()), Err)?;
        let key = self.key(&request);
        let read = |reply: JudgeReply| {
            self.requests.update(|so_far| so_far + 1);
            self.usage.update(|mut usage| {
                usage += reply.usage;
                usage
            });
            let answer = reply.json().ok_or("it is not JSON of the shape that was asked for")?;
            check(&answer).map(|()| answer)
        };
        let answer = self.judge.ask_for(request, &self.cancel, read).await.map_err(|failure| {
            let why = self.redactor.text(&match &failure {
                AskFailure::Outage(fault) => format!("the judge failed: {}", fault.message),
                AskFailure::RejectedTwice(why) => {
                    format!("the judge's reply was rejected twice: {why}")
                }
            });
            // It has been tried again already, and the other parts would wait as long.
            if matches!(failure, AskFailure::Outage(_)) {
                self.given_up.replace(Some(why.clone()));
            }
            why
        })?;
        opinions::write(&self.project.root, &key, &answer);
        Ok(answer)
    }

    fn kept<T: DeserializeOwned>(&self, request: &JudgeRequest) -> Option<T> {
        opinions::read(&self.project.root, &self.key(request)).filter(|_| !self.fresh)
    }

    fn key(&self, JudgeRequest { system, user, .. }: &JudgeRequest) -> String {
        let settings = &self.project.config.judge;
        digest::of_json(&(self.judge.title(), &settings.base_url, &settings.params, system, user))
    }
}

fn idle_scenarios(survey: &Survey, instructions: &[InstructionReport]) -> Vec<IdleScenario> {
    if instructions.is_empty() || instructions.iter().any(|it| it.state == State::Unknown) {
        return Vec::new();
    }
    let busy: BTreeSet<_> =
        instructions.iter().flat_map(|it| &it.by).map(|it| &it.scenario).collect();
    let idle = survey.cases().map(|(_, case)| &case.demand.id).filter(|id| !busy.contains(id));
    idle.map(|id| IdleScenario { subject: survey.subject().to_owned(), scenario: id.clone() })
        .collect()
}
