//! What all the trials at one content add up to.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use jiff::Timestamp;

use crate::model::event::Flakiness;
use crate::model::record::{Body, Outcome, READING, Record, ScenarioRecord, TrialRecord};

/// What an exam asks of one scenario.
#[derive(Debug, Clone, Default)]
pub struct Demand {
    pub id: String,
    /// Of the scenario, and of as much of the subject as can change its result.
    pub digest: String,
    /// Its digest with all of the subject, where that is not `digest`. Fingerprints have this one,
    /// and so do the receipts of release 0.1.
    pub whole_digest: Option<String>,
    /// Its digests under an earlier reading of the same files. They count in receipts of that time.
    pub former: Vec<String>,
    /// Why no run can give it a result, and what to change.
    pub obstacle: Option<String>,
    /// Why it is not played.
    pub skip: Option<String>,
    /// A trial is over before the agent can follow the subject.
    pub ends_at_the_pick: bool,
    pub judged_criteria: usize,
    pub trials: usize,
    pub pass_rate: f64,
    pub tags: Vec<String>,
    /// Where the subject is offered among its siblings.
    pub siblings: Option<Siblings>,
}

/// The digest of today's siblings, if there are any. They are read only when a result turns on them.
pub type Siblings = Rc<LazyCell<Option<String>, Box<dyn FnOnce() -> Option<String>>>>;

impl Demand {
    /// Every digest under which a receipt may hold its trials.
    pub fn digests(&self) -> impl Iterator<Item = &String> {
        self.former.iter().chain(&self.whole_digest).chain([&self.digest])
    }

    /// Whether its result stands after an edit to the subject's body.
    pub fn rests_on_the_offer(&self) -> bool {
        self.ends_at_the_pick && self.whole_digest.is_some()
    }

    /// The same, had the exam asked for this many trials.
    pub fn with_trials(&self, trials: usize) -> Self {
        Self { trials, ..self.clone() }
    }

    pub fn todays_siblings(&self) -> Option<&str> {
        self.siblings.as_ref()?.as_deref()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tally {
    /// `None` until there are enough valid trials to say.
    pub outcome: Option<Outcome>,
    pub flakiness: Option<Flakiness>,
    pub passed: usize,
    pub counted: usize,
}

/// The valid trials of one subject, by scenario digest.
#[derive(Debug, Clone, Default)]
pub struct History {
    samples: HashMap<String, Vec<Sample>>,
    /// From each [`Demand::whole_digest`] to the digest that its trials are filed under.
    aliases: HashMap<String, String>,
    /// Each run in which two scenarios or more ran and every trial failed: their digests, and the
    /// first trial of each.
    wipeouts: Vec<Vec<(String, Sample)>>,
    /// Digests of a wipeout that later passed in full, with no edit.
    suspect: HashSet<String>,
    /// The runs that were made under an earlier reading.
    dated: HashSet<usize>,
    runs: usize,
}

#[derive(Debug, Clone)]
struct Sample {
    run: usize,
    agent: String,
    model: Option<String>,
    passed: bool,
    confirm: bool,
    siblings: Option<String>,
    unloaded: bool,
}

impl History {
    /// Takes `records` oldest first, without the runs that were set aside, started before
    /// `not_before`, or played by one of `stand_ins`.
    pub fn new(
        demands: &[Demand],
        records: &[Record],
        not_before: Option<Timestamp>,
        stand_ins: &[String],
    ) -> Self {
        let set_aside = set_aside(records);
        let alias = |it: &Demand| Some((it.whole_digest.clone()?, it.digest.clone()));
        let mut history =
            Self { aliases: demands.iter().filter_map(alias).collect(), ..Self::default() };
        for record in records.iter().filter(|record| !set_aside.contains(&*record.id)) {
            let receipt = record.receipt().filter(|receipt| !stand_ins.contains(&receipt.agent));
            let Some(receipt) = receipt else { continue };
            // A `touch` asks for a new run, but it does not wipe out a failure.
            let stale = not_before.is_some_and(|time| receipt.started < time);
            if !stale || receipt.has_failure() {
                let run = history.begin_run();
                history.dated.extend((receipt.reading < READING).then_some(run));
                for scenario in &receipt.scenarios {
                    let trials = scenario.trials.iter();
                    let trials = trials.filter(|trial| !stale || trial.outcome == Outcome::Fail);
                    history.add(run, &receipt.agent, &scenario.digest, trials);
                }
                history.note_wipeout(run, &receipt.scenarios);
            }
        }
        history.find_suspects();
        history
    }

    pub fn has_wipeout(&self) -> bool {
        !self.wipeouts.is_empty()
    }

    pub fn begin_run(&mut self) -> usize {
        self.runs += 1;
        self.runs
    }

    pub fn add<'a>(
        &mut self,
        run: usize,
        agent: &str,
        digest: &str,
        trials: impl IntoIterator<Item = &'a TrialRecord>,
    ) {
        let valid = trials.into_iter().filter(|trial| trial.outcome != Outcome::Invalid);
        let samples = self.samples.entry(self.key(digest).to_owned());
        samples.or_insert_with(|| Vec::with_capacity(1)).extend(valid.map(|trial| Sample {
            run,
            agent: agent.to_owned(),
            model: trial.model.clone(),
            passed: trial.outcome == Outcome::Pass,
            confirm: trial.confirm,
            siblings: trial.siblings.clone(),
            unloaded: trial.unloaded,
        }));
    }

    fn key<'a>(&'a self, digest: &'a str) -> &'a str {
        self.aliases.get(digest).map_or(digest, String::as_str)
    }

    pub fn end_run(&mut self, run: usize, scenarios: &[ScenarioRecord]) {
        self.note_wipeout(run, scenarios);
        self.find_suspects();
    }

    fn note_wipeout(&mut self, run: usize, scenarios: &[ScenarioRecord]) {
        let all_failed = |scenario: &ScenarioRecord| {
            let outcomes = || scenario.trials.iter().map(|trial| trial.outcome);
            outcomes().any(Outcome::is_red) && !outcomes().any(|outcome| outcome == Outcome::Pass)
        };
        let first_trial = |scenario: &ScenarioRecord| {
            let key = self.key(&scenario.digest);
            let latest = self.samples.get(key)?.iter().rev();
            Some((key.to_owned(), latest.take_while(|it| it.run == run).last()?.clone()))
        };
        if scenarios.len() >= 2 && scenarios.iter().all(all_failed) {
            let wipeout: Option<_> = scenarios.iter().map(first_trial).collect();
            self.wipeouts.extend(wipeout);
        }
    }

    fn find_suspects(&mut self) {
        if !self.has_wipeout() {
            return;
        }
        let mut last_passes = HashMap::new();
        for (digest, samples) in &self.samples {
            let passes = samples.iter().filter(|sample| sample.passed);
            last_passes.extend(passes.map(|it| ((digest, it.player(), &it.siblings), it.run)));
        }
        let recovered = |(digest, failed): &(String, Sample)| {
            let last_pass = last_passes.get(&(digest, failed.player(), &failed.siblings));
            last_pass.is_some_and(|run| *run > failed.run)
        };
        let suspect = self.wipeouts.iter().filter(|wipeout| wipeout.iter().all(recovered));
        self.suspect = suspect.flatten().map(|(digest, _)| digest.clone()).collect();
    }

    /// Those that have a valid trial of a scenario.
    pub fn agents(&self, demand: &Demand) -> HashSet<&str> {
        self.samples_for(demand).into_iter().map(|sample| sample.agent.as_str()).collect()
    }

    /// The models that an agent has played a scenario with, where it named them.
    pub fn models(&self, demand: &Demand, agent: &str) -> BTreeSet<&str> {
        let own = self.samples_for(demand).into_iter().filter(|sample| sample.agent == agent);
        own.filter_map(|sample| sample.model.as_deref()).collect()
    }

    /// The standing of a scenario with one agent, or with any. The worst outcome wins.
    pub fn tally(&self, demand: &Demand, agent: Option<&str>) -> Tally {
        let mut by_player = BTreeMap::<_, Vec<&Sample>>::new();
        let mut by_agent = BTreeMap::<&str, usize>::new();
        let mut tally = Tally::default();
        let samples = among_one_set(self.samples_for(demand), demand).into_iter();
        for sample in samples.filter(|sample| agent.is_none_or(|agent| sample.agent == agent)) {
            by_player.entry(sample.player()).or_default().push(sample);
            if !sample.confirm {
                *by_agent.entry(&sample.agent).or_default() += 1;
                tally.counted += 1;
                tally.passed += usize::from(sample.passed);
            }
        }
        let red = by_player.iter().filter_map(|((agent, _), samples)| {
            let played = by_agent.get(agent).copied().unwrap_or_default();
            shortfall(demand, samples, demand.trials.saturating_sub(played))
        });
        (tally.outcome, tally.flakiness) = match red.max() {
            Some((Outcome::Fail, _)) => (Some(Outcome::Fail), None),
            _ if tally.counted > 0 && self.suspect.contains(&demand.digest) => {
                (Some(Outcome::Flaky), Some(Flakiness::Environment))
            }
            Some((outcome, flakiness)) => (Some(outcome), flakiness),
            None => {
                let enough = by_agent.values().any(|played| *played >= demand.trials);
                (enough.then_some(Outcome::Pass), None)
            }
        };
        tally
    }

    /// How many trials of a scenario `run --pending` gives this agent. With `any_agent`, another's
    /// result will do.
    pub fn trials_due(&self, demand: &Demand, agent: &str, any_agent: bool) -> usize {
        let whose = (!any_agent).then_some(agent);
        match self.tally(demand, whose).outcome {
            _ if demand.skip.is_some() || demand.obstacle.is_some() => 0,
            // The cure for a miss may have been an edit to a sibling.
            Some(red) if red.is_red() && self.was_among_others(demand, whose) => demand.trials,
            Some(_) => 0,
            None => self.lacking(demand, agent).max(1),
        }
    }

    /// How many more trials the exam asks of this agent.
    pub fn lacking(&self, demand: &Demand, agent: &str) -> usize {
        demand.trials.saturating_sub(self.tally(demand, Some(agent)).counted)
    }

    /// Whether a scenario stays red with this agent even if `to_come` more trials all pass.
    pub fn is_out_of_reach(&self, demand: &Demand, agent: &str, to_come: usize) -> bool {
        let in_all = self.tally(demand, Some(agent)).counted + to_come;
        let at_best = self.tally(&demand.with_trials(demand.trials.max(in_all)), Some(agent));
        at_best.outcome.is_some_and(Outcome::is_red)
    }

    /// Whether all of a scenario's trials were among other siblings than today's.
    fn was_among_others(&self, demand: &Demand, agent: Option<&str>) -> bool {
        let mut samples = self.samples_for(demand).into_iter();
        !samples.any(|sample| {
            agent.is_none_or(|agent| sample.agent == agent)
                && sample.siblings.as_deref() == demand.todays_siblings()
        })
    }

    /// Whether each scenario that is not skipped has been played, and no trial went on with the
    /// subject's body loaded.
    pub fn never_loaded<'a>(&self, demands: impl IntoIterator<Item = &'a Demand>) -> bool {
        let mut played = demands.into_iter().filter(|demand| demand.skip.is_none()).peekable();
        played.peek().is_some()
            && played.all(|demand| {
                let samples = self.samples_for(demand);
                !samples.is_empty()
                    && (demand.ends_at_the_pick || samples.iter().all(|it| it.unloaded))
            })
    }

    /// An agent's trials of a former reading stand until it plays the present one. They are not
    /// mixed, since a difference between the two is no flakiness.
    fn samples_for(&self, demand: &Demand) -> Vec<&Sample> {
        let at = |digest: &String| self.samples.get(digest).into_iter().flatten();
        let present: HashSet<_> = at(&demand.digest).map(|sample| &sample.agent).collect();
        let stands = |old: &&Sample| self.dated.contains(&old.run) && !present.contains(&old.agent);
        demand.former.iter().flat_map(at).filter(stands).chain(at(&demand.digest)).collect()
    }
}

impl Sample {
    fn player(&self) -> (&str, Option<&str>) {
        (&self.agent, self.model.as_deref())
    }
}

/// Other siblings are another contest, so a failure is weighed only with an agent's trials among the
/// same ones: today's, or with no such trial, the latest.
fn among_one_set<'s>(samples: Vec<&'s Sample>, demand: &Demand) -> Vec<&'s Sample> {
    let is_mixed = samples.windows(2).any(|pair| pair[0].siblings != pair[1].siblings);
    if !is_mixed || samples.iter().all(|sample| sample.passed) {
        return samples;
    }
    let today = demand.todays_siblings();
    let mut sets = HashMap::new();
    for sample in &samples {
        let set = sets.entry(&sample.agent).or_insert(sample.siblings.as_deref());
        if *set != today {
            *set = sample.siblings.as_deref();
        }
    }
    samples.iter().copied().filter(|it| sets[&it.agent] == it.siblings.as_deref()).collect()
}

/// How one agent and model fall short of the pass rate, even if the trials `to_come` all pass.
fn shortfall(
    demand: &Demand,
    samples: &[&Sample],
    to_come: usize,
) -> Option<(Outcome, Option<Flakiness>)> {
    let counted = || samples.iter().filter(|sample| !sample.confirm);
    let at_best = counted().filter(|sample| sample.passed).count() + to_come;
    // Lets `pass_rate = 0.67` mean two of three, as its author did.
    let rounding = if (0.01..0.99).contains(&demand.pass_rate) { 0.005 } else { 0.0 };
    if at_best as f64 >= (demand.pass_rate - rounding) * (counted().count() + to_come) as f64 {
        return None;
    }
    let Some(last_pass) = samples.iter().rfind(|sample| sample.passed) else {
        return Some((Outcome::Fail, None));
    };
    let one_run = samples.iter().all(|sample| sample.run == last_pass.run);
    Some((Outcome::Flaky, Some(if one_run { Flakiness::WithinRun } else { Flakiness::AcrossRuns })))
}

/// The ids of the scenarios that failed in the last run to give them a verdict, at any content.
pub fn last_failures<'a>(records: &'a [Record], agent: Option<&str>) -> HashSet<&'a str> {
    let set_aside = set_aside(records);
    let standing = records.iter().filter(|record| !set_aside.contains(&*record.id));
    let receipts = standing.filter_map(Record::receipt);
    let mut failures = HashSet::new();
    for receipt in receipts.filter(|it| agent.is_none_or(|agent| it.agent == agent)) {
        for scenario in &receipt.scenarios {
            let any = |outcome| scenario.trials.iter().any(|trial| trial.outcome == outcome);
            // A `pass_rate` may have allowed for the failure.
            if any(Outcome::Fail) && receipt.outcome != Some(Outcome::Pass) {
                failures.insert(&*scenario.id);
            } else if any(Outcome::Pass) {
                failures.remove(&*scenario.id);
            }
        }
    }
    failures
}

/// The ids of the receipts that a person has set aside.
pub fn set_aside(records: &[Record]) -> HashSet<&str> {
    let lists = records.iter().filter_map(|record| match &record.body {
        Body::SetAside { receipts, .. } => Some(receipts),
        _ => None,
    });
    lists.flatten().map(String::as_str).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn trials() -> impl Strategy<Value = Vec<TrialRecord>> {
        let outcome = prop::sample::select(&[Outcome::Pass, Outcome::Fail, Outcome::Invalid][..]);
        let trial = (outcome, prop::bool::weighted(0.2)).prop_map(|(outcome, confirm)| {
            TrialRecord { outcome, confirm, ..TrialRecord::default() }
        });
        prop::collection::vec(trial, 0..12)
    }

    fn rates() -> impl Strategy<Value = f64> {
        prop_oneof![Just(1.0), Just(0.001), 0.001..1.0]
    }

    /// Each trial is a run of its own.
    fn tally(records: &[TrialRecord], trials: usize, pass_rate: f64) -> Tally {
        let mut history = History::default();
        for record in records {
            let run = history.begin_run();
            history.add(run, "agent", "digest", [record]);
        }
        let (id, digest) = ("id".to_owned(), "digest".to_owned());
        history.tally(&Demand { id, digest, trials, pass_rate, ..Demand::default() }, None)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn green_takes_enough_passing_trials(records in trials(), asked in 1..5_usize, rate in rates()) {
            let Tally { outcome, passed, counted, .. } = tally(&records, asked, rate);
            let enough = counted >= asked && passed > 0;
            let share = passed as f64 / counted as f64;
            prop_assert!(outcome != Some(Outcome::Pass) || (enough && share >= rate - 0.005));
            prop_assert!(outcome == Some(Outcome::Pass) || !(enough && share >= rate));
        }

        #[test]
        fn red_takes_a_failure_and_flaky_a_pass_too(records in trials(), asked in 1..5_usize, rate in rates()) {
            let any = |outcome| records.iter().any(|record| record.outcome == outcome);
            if let Some(red) = tally(&records, asked, rate).outcome.filter(|outcome| outcome.is_red()) {
                prop_assert!(any(Outcome::Fail));
                prop_assert_eq!(red == Outcome::Flaky, any(Outcome::Pass));
            }
        }

        #[test]
        fn order_and_invalid_trials_change_nothing(records in trials(), asked in 1..5_usize, rate in rates()) {
            let valid = records.iter().rev().filter(|record| record.outcome != Outcome::Invalid);
            let valid: Vec<_> = valid.cloned().collect();
            prop_assert_eq!(tally(&records, asked, rate), tally(&valid, asked, rate));
        }

        #[test]
        fn no_trial_that_is_left_out_could_have_made_it_green(
            played in trials(), rest in trials(), asked in 1..9_usize, rate in rates(),
        ) {
            let mut history = History::default();
            history.add(1, "agent", "", &played);
            let demand = Demand { trials: asked, pass_rate: rate, ..Demand::default() };
            if history.is_out_of_reach(&demand, "agent", rest.len()) {
                prop_assert!(tally(&played, asked, rate).outcome.is_some_and(Outcome::is_red));
                prop_assert!(tally(&[played, rest].concat(), asked, rate).outcome.is_some_and(Outcome::is_red));
            }
        }

        #[test]
        fn no_rerun_undoes_a_failure_at_the_full_rate(mut records in trials(), asked in 1..5_usize) {
            records.insert(0, TrialRecord { outcome: Outcome::Fail, ..TrialRecord::default() });
            prop_assert!(tally(&records, asked, 1.0).outcome.is_some_and(Outcome::is_red));
        }
    }
}
