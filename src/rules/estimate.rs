//! What trials will cost, going by what the same scenarios cost before.

use std::collections::HashMap;
use std::iter::Sum;
use std::ops::Add;

use serde::{Deserialize, Serialize};

use super::history::{Demand, History};
use super::standing::{self, Freshness, Policy, Requirements};
use crate::model::event::Estimate;
use crate::model::record::{Outcome, Record, TrialRecord};

/// Trials that are still to be played. A cost or a time is known only if it is for each of them.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Work {
    pub agent_runs: usize,
    judge_requests: usize,
    cost_usd: Option<f64>,
    /// One after another.
    seconds: Option<f64>,
    /// How many of them run at once.
    jobs: usize,
}

/// What `run --pending` has to play for one subject.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tariff {
    pub now: Work,
    /// After an edit that leaves alone what decides whether the subject is picked.
    pub after_an_edit: Work,
    /// After any other.
    pub at_most: Work,
}

/// How a trial's criteria are put to the judge.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Asking {
    #[default]
    Separately,
    Batch,
}

impl Asking {
    pub fn other(self) -> Self {
        if self == Self::Batch { Self::Separately } else { Self::Batch }
    }

    /// How many of a trial's criteria one request carries. Never 0.
    pub fn per_request(self, criteria: usize) -> usize {
        match self {
            Self::Separately => 1,
            Self::Batch => criteria.max(1),
        }
    }
}

/// The settings that bear on a price.
pub struct Estimator {
    pub policy: Policy,
    /// Those that play. With none, any agent's results count.
    pub agents: Vec<String>,
    /// Only trials of a model with this in its name are a guide.
    pub model: Option<String>,
    pub asking: Asking,
    pub votes: usize,
    pub jobs: usize,
}

impl Estimator {
    /// For `trials` of some of an exam's `demands`. `records` are the subject's, oldest first.
    pub fn work<'d>(
        &self,
        trials: impl IntoIterator<Item = (&'d Demand, usize)>,
        demands: impl IntoIterator<Item = &'d Demand>,
        records: &[Record],
        agent: &str,
    ) -> Work {
        let latest = self.latest_trials(records, agent);
        let of = |demand: &Demand| latest.get(&*demand.id).into_iter().flatten().copied();
        // A new scenario goes by the others of its kind. One that ends at the pick is far cheaper.
        let (picks, others): (Vec<_>, Vec<_>) =
            demands.into_iter().partition(|demand| demand.ends_at_the_pick);
        let [pick, other] = [picks, others].map(|kind| mean(kind.into_iter().flat_map(of)));
        let price = |(demand, trials): (&Demand, usize)| {
            let usual = if demand.ends_at_the_pick { pick } else { other };
            let own = mean(of(demand));
            let [cost_usd, seconds] = [0, 1].map(|it| Some(own[it].or(usual[it])? * trials as f64));
            Work {
                agent_runs: trials,
                judge_requests: trials * self.judge_requests(demand.judged_criteria),
                cost_usd,
                seconds,
                jobs: self.jobs,
            }
        };
        trials.into_iter().filter(|(_, trials)| *trials > 0).map(price).sum()
    }

    /// For one trial, if no reply is rejected.
    pub fn judge_requests(&self, criteria: usize) -> usize {
        criteria.div_ceil(self.asking.per_request(criteria)) * self.votes
    }

    /// For `run --pending` with these tags.
    pub fn pending(&self, exam: &Requirements, records: &[Record], tags: &[String]) -> Work {
        let history = self.policy.history(exam, records);
        self.due(exam, records, |demand| standing::is_asked_for(demand, tags).then_some(&history))
    }

    pub fn tariff(&self, exam: &Requirements, records: &[Record]) -> Tariff {
        let (history, blank) = (self.policy.history(exam, records), History::default());
        let outlives_it = |demand: &Demand| {
            demand.rests_on_the_offer() && self.policy.freshness == Freshness::Content
        };
        Tariff {
            now: self.due(exam, records, |_| Some(&history)),
            after_an_edit: self
                .due(exam, records, |it| Some(if outlives_it(it) { &history } else { &blank })),
            at_most: self.due(exam, records, |_| Some(&blank)),
        }
    }

    /// `history_of` gives the trials that count for a scenario, or `None` to leave it out.
    fn due<'h>(
        &self,
        Requirements { demands, .. }: &Requirements,
        records: &[Record],
        history_of: impl Fn(&Demand) -> Option<&'h History>,
    ) -> Work {
        let any_agent = self.agents.is_empty();
        let work_of = |agent: &str| {
            let due = |it| Some((it, history_of(it)?.trials_due(it, agent, any_agent)));
            self.work(demands.iter().filter_map(due), demands, records, agent)
        };
        if any_agent {
            let last = records.iter().rev().find_map(|record| self.policy.receipt(record));
            work_of(last.map_or("", |receipt| &receipt.agent))
        } else {
            self.agents.iter().map(|agent| work_of(agent)).sum()
        }
    }

    /// By scenario, the valid trials of the last run to have any, at whatever content.
    fn latest_trials<'r>(
        &self,
        records: &'r [Record],
        agent: &str,
    ) -> HashMap<&'r str, Vec<&'r TrialRecord>> {
        let is_a_guide = |trial: &&TrialRecord| {
            let has = |model: &String| trial.model.as_ref().is_some_and(|it| it.contains(model));
            trial.outcome != Outcome::Invalid && self.model.as_ref().is_none_or(has)
        };
        let receipts = records.iter().filter_map(Record::receipt).filter(|it| it.agent == agent);
        let scenarios = receipts.flat_map(|receipt| &receipt.scenarios);
        let guides = scenarios.map(|it| (&*it.id, it.trials.iter().filter(is_a_guide).collect()));
        guides.filter(|(_, trials): &(_, Vec<_>)| !trials.is_empty()).collect()
    }
}

/// The cost and the seconds of one trial. An agent that is stopped at the pick may give no cost.
fn mean<'r>(trials: impl Iterator<Item = &'r TrialRecord>) -> [Option<f64>; 2] {
    let (mut costs, mut seconds) = (Vec::new(), Vec::new());
    for trial in trials {
        costs.extend(trial.usage.cost_usd);
        seconds.push(trial.seconds);
    }
    [costs, seconds]
        .map(|all| (!all.is_empty()).then(|| all.iter().sum::<f64>() / all.len() as f64))
}

impl Work {
    /// So many trials like the usual one of these, one after another.
    pub fn in_turn(self, trials: usize) -> Self {
        let scale = trials as f64 / self.agent_runs.max(1) as f64;
        Self {
            agent_runs: trials * usize::from(self.agent_runs > 0),
            judge_requests: (self.judge_requests as f64 * scale).round() as usize,
            cost_usd: self.cost_usd.map(|cost| cost * scale),
            seconds: self.seconds.map(|seconds| seconds * scale),
            jobs: 1,
        }
    }

    pub fn estimate(self) -> Estimate {
        let Self { agent_runs, judge_requests, cost_usd, seconds, jobs } = self;
        let rounds = agent_runs.div_ceil(jobs.max(1)) as f64;
        let seconds = seconds.map(|sum| sum / agent_runs.max(1) as f64 * rounds);
        Estimate { agent_runs, judge_requests, cost_usd, seconds }
    }
}

impl Default for Work {
    fn default() -> Self {
        Self { agent_runs: 0, judge_requests: 0, cost_usd: Some(0.0), seconds: Some(0.0), jobs: 1 }
    }
}

impl Add for Work {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let both = |one: Option<f64>, other: Option<f64>| Some(one? + other?);
        Self {
            agent_runs: self.agent_runs.saturating_add(other.agent_runs),
            judge_requests: self.judge_requests.saturating_add(other.judge_requests),
            cost_usd: both(self.cost_usd, other.cost_usd),
            seconds: both(self.seconds, other.seconds),
            jobs: self.jobs.max(other.jobs),
        }
    }
}

impl Sum for Work {
    fn sum<I: Iterator<Item = Self>>(works: I) -> Self {
        works.fold(Self::default(), Add::add)
    }
}
