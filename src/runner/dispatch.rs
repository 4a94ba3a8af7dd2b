//! The one loop that starts trials, collects them, and puts events in order.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Instant;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use super::results::{ExamResults, Purpose};
use super::trial::{Trial, TrialResult};
use super::{Options, REPORTS_NO_COST, RunContext, RunPlan, arm, over_budget};
use crate::error::Result;
use crate::model::event::{Event, ExamReport, RunEnd, TrialReport};
use crate::model::record::{Cause, Outcome};
use crate::model::transcript::Usage;
use crate::process;
use crate::store::{arms, runs};

/// A judge that fails on this many scenarios in a row is given up, whatever its errors say.
const UNJUDGED_ENDURED: usize = 3;

#[derive(Debug, Clone, Copy)]
struct QueuedTrial {
    exam: usize,
    slot: usize,
    number: usize,
    purpose: Purpose,
}

struct Dispatcher<'a> {
    run: &'a RunContext<'a>,
    plan: &'a RunPlan,
    options: &'a Options,
    emit: &'a mut dyn FnMut(Event),
    queue: VecDeque<QueuedTrial>,
    /// For each exam, how many trials are queued or running, in each slot that has any.
    outstanding: Vec<BTreeMap<usize, usize>>,
    /// An exam's are taken out when it is finished.
    results: Vec<Option<ExamResults<'a>>>,
    /// Why no further trial starts.
    stopped: Option<(Cause, String)>,
    aborted: bool,
    /// The agents whose login, quota or model gave out while others go on, and why.
    locked_out: BTreeMap<&'a str, (Cause, String)>,
    /// The exam and slot of each scenario that the judge has failed on since its last verdict.
    unjudged: BTreeSet<(usize, usize)>,
    outcome: Outcome,
    usage: Usage,
    agent_runs: usize,
    warned: BTreeSet<String>,
    unfinished: BTreeSet<&'a str>,
}

pub async fn run<'a>(
    run: &'a RunContext<'a>,
    plan: &'a RunPlan,
    options: &'a Options,
    emit: &'a mut dyn FnMut(Event),
) -> Result<RunEnd> {
    let clock = Instant::now();
    let mut dispatcher = Dispatcher::new(run, plan, options, emit)?;
    let (played, interrupted) = process::supervise(&run.cancel, dispatcher.play_all()).await?;
    played?;
    let cut_short = dispatcher.results.iter().any(Option::is_some) || run.cancel.is_cancelled();
    for exam in 0..plan.exams.len() {
        dispatcher.finish_exam(exam)?;
    }
    runs::update_unfinished(run.root, |unfinished| {
        let done = plan
            .exams
            .iter()
            .map(|exam| exam.subject())
            .filter(|subject| !dispatcher.unfinished.contains(subject));
        for subject in done {
            unfinished.remove(subject);
        }
    })?;
    // What was left undone might have failed.
    let at_best = if cut_short { Outcome::Invalid } else { Outcome::Pass };
    let end = RunEnd {
        outcome: dispatcher.outcome.max(at_best),
        seconds: clock.elapsed().as_secs_f64(),
        usage: dispatcher.usage,
        agent_runs: Some(dispatcher.agent_runs),
        stopped: dispatcher.stopped.take().filter(|_| cut_short).map(|(_, why)| why),
        interrupted,
    };
    (dispatcher.emit)(Event::RunFinished(end.clone()));
    Ok(end)
}

impl<'a> Dispatcher<'a> {
    fn new(
        run: &'a RunContext<'a>,
        plan: &'a RunPlan,
        options: &'a Options,
        emit: &'a mut dyn FnMut(Event),
    ) -> Result<Self> {
        let mut dispatcher = Self {
            run,
            plan,
            options,
            emit,
            queue: VecDeque::new(),
            outstanding: vec![BTreeMap::new(); plan.exams.len()],
            results: plan.exams.iter().map(|exam| Some(ExamResults::new(exam))).collect(),
            stopped: None,
            aborted: false,
            locked_out: BTreeMap::new(),
            unjudged: BTreeSet::new(),
            outcome: Outcome::Pass,
            usage: Usage::default(),
            agent_runs: 0,
            warned: BTreeSet::new(),
            unfinished: BTreeSet::new(),
        };
        dispatcher.reuse_other_arms()?;
        let mut trials = Vec::new();
        for (exam, planned) in plan.exams.iter().enumerate() {
            for (slot, case) in planned.cases.iter().enumerate() {
                for number in 1..=case.trials {
                    let own = QueuedTrial { exam, slot, number, purpose: Purpose::Counted };
                    let other = QueuedTrial { purpose: Purpose::Baseline, ..own };
                    trials.push(own);
                    trials.extend(case.baseline_numbers().contains(&number).then_some(other));
                }
            }
        }
        trials.sort_by_key(|trial| !plan.exams[trial.exam].cases[trial.slot].failed_last);
        trials.into_iter().rev().for_each(|trial| dispatcher.put_first(trial));
        for exam in 0..plan.exams.len() {
            if dispatcher.outstanding[exam].is_empty() {
                dispatcher.finish_exam(exam)?;
            }
        }
        Ok(dispatcher)
    }

    fn reuse_other_arms(&mut self) -> Result<()> {
        for results in self.results.iter_mut().flatten() {
            for (slot, case) in results.exam.cases.iter().enumerate() {
                let Some(kept) = &case.other_arm else { continue };
                for trial in kept.bring_into(self.run, case.trials)? {
                    results.add(slot, Purpose::Baseline, trial);
                }
            }
        }
        arms::forget_unused(self.run.root);
        Ok(())
    }

    fn put_first(&mut self, trial: QueuedTrial) {
        *self.outstanding[trial.exam].entry(trial.slot).or_default() += 1;
        self.queue.push_front(trial);
    }

    async fn play_all(&mut self) -> Result<()> {
        let mut running = FuturesUnordered::new();
        loop {
            while running.len() < self.run.config.run.jobs as usize && self.stopped.is_none() {
                let Some(queued) = self.queue.pop_front() else { break };
                let trial = self.start(queued);
                running.push(async move { (queued, Box::pin(trial.run()).await) });
            }
            let finished = running.next().await;
            if self.run.cancel.is_cancelled() {
                // Unless this loop cancelled the run itself, the user did.
                self.abort(Cause::NotRun, "it was interrupted".to_owned());
            }
            let Some((queued, played)) = finished else { return Ok(()) };
            self.collect(queued, played)?;
        }
    }

    fn start(&mut self, QueuedTrial { exam, slot, number, purpose }: QueuedTrial) -> Trial<'a> {
        let in_baseline = purpose == Purpose::Baseline;
        let exam = &self.plan.exams[exam];
        let case = exam.case(slot);
        (self.emit)(Event::TrialStarted {
            subject: exam.subject().to_owned(),
            scenario: case.demand.id.clone(),
        });
        Trial {
            run: self.run,
            agent_name: &exam.agent,
            candidate: &exam.candidate,
            case,
            baseline: exam
                .candidate
                .baseline
                .as_ref()
                .filter(|_| in_baseline)
                .map(|(_, baseline)| baseline),
            label: if in_baseline { arm::label(number) } else { number.to_string() },
        }
    }

    fn collect(&mut self, queued: QueuedTrial, mut played: TrialResult) -> Result<()> {
        if played.fatal && played.report.cause == Some(Cause::AgentError) {
            let (exams, why) = (&self.plan.exams, played.report.detail.clone().unwrap_or_default());
            let agent = &exams[queued.exam].agent;
            self.locked_out.insert(agent, (Cause::AgentError, why));
            self.queue.retain(|queued| exams[queued.exam].agent != *agent);
            played.fatal = self.locked_out.len() == self.run.agents.len();
        }
        self.agent_runs += usize::from(played.is_an_agent_run);
        self.account_for(&played);
        self.watch_the_judge(queued, &played.report);
        let exam = &self.plan.exams[queued.exam];
        if let Some(kept) = &exam.cases[queued.slot].other_arm {
            played.warnings.extend(kept.other_model_than(&played.report));
            if queued.purpose == Purpose::Baseline {
                let unkept = kept.add(self.run.root, &played.report).err();
                played.warnings.extend(unkept.map(|error| error.one_line()));
            }
        }
        for warning in &played.warnings {
            // What an agent cannot do is said once, and not for each subject.
            let is_about_the_agent = warning.starts_with(&format!("{} ", exam.agent));
            let subject =
                if is_about_the_agent { String::new() } else { format!("{}: ", exam.subject()) };
            self.warn_once(subject + warning);
        }
        let Some(results) = &mut self.results[queued.exam] else { return Ok(()) };
        results.add(queued.slot, queued.purpose, played.report);
        // Who names a number of trials, or compares two arms, wants the counts and not just the outcome.
        let plays_on = self.plan.has_own_count || exam.candidate.baseline.is_some();
        let stops = results.is_settled(queued.slot) && !plays_on;
        if self.strike_off(queued, stops) {
            self.confirm_or_report(queued);
        }
        let failed = self.results[queued.exam].as_ref().is_some_and(|it| it.outcome.is_red());
        if self.outstanding[queued.exam].is_empty() {
            self.finish_exam(queued.exam)?;
        }
        if self.options.fail_fast && (failed || self.outcome.is_red()) && self.stopped.is_none() {
            self.stopped =
                Some((Cause::NotRun, "a scenario failed, and --fail-fast was given".to_owned()));
        }
        Ok(())
    }

    /// Counts a trial as done and, `with_the_rest`, those of its scenario that have not started.
    /// Returns whether the scenario has none left.
    fn strike_off(&mut self, done: QueuedTrial, with_the_rest: bool) -> bool {
        let outstanding = &mut self.outstanding[done.exam];
        let mut left = outstanding.remove(&done.slot).unwrap_or(1) - 1;
        if with_the_rest && left > 0 {
            let before = self.queue.len();
            self.queue.retain(|trial| (trial.exam, trial.slot) != (done.exam, done.slot));
            left -= before - self.queue.len();
        }
        outstanding.extend((left > 0).then_some((done.slot, left)));
        left == 0
    }

    fn confirm_or_report(&mut self, last: QueuedTrial) {
        let Some(results) = &mut self.results[last.exam] else { return };
        let confirm = self.run.config.run.confirm as usize;
        if self.stopped.is_none() && results.wants_confirming(last.slot, confirm) {
            let number = results.played(last.slot) + 1;
            self.put_first(QueuedTrial { number, purpose: Purpose::Confirm, ..last });
        } else if !results.must_wait() {
            let report = results.report(last.slot, self.plan, self.stopped.as_ref());
            (self.emit)(Event::ScenarioFinished(report));
        }
    }

    fn account_for(&mut self, TrialResult { report, fatal, .. }: &TrialResult) {
        self.usage += report.usage;
        if *fatal {
            let why =
                report.detail.clone().unwrap_or_else(|| "the judge cannot be used".to_owned());
            self.abort(report.cause.unwrap_or(Cause::JudgeError), why);
        }
        if let Some(model) =
            report.model.as_ref().filter(|model| report.judge_model.as_ref() == Some(model))
        {
            self.warn_once(format!(
                "the judge is the same model as the agent ({model}), and may favour its own work; set another in [judge] `model`"
            ));
        }
        let Options { max_cost, .. } = *self.options;
        if let Some(why) = over_budget(self.usage, max_cost) {
            self.stopped.get_or_insert((Cause::NotRun, why));
        } else if max_cost.is_some()
            && self.usage.cost_usd.is_none()
            && report.outcome != Outcome::Invalid
        {
            self.warn_once(REPORTS_NO_COST.to_owned());
        }
    }

    /// Trials that are running go on, since `rejudge` can use their transcripts.
    fn watch_the_judge(&mut self, trial: QueuedTrial, report: &TrialReport) {
        if report.cause == Some(Cause::JudgeError) {
            self.unjudged.insert((trial.exam, trial.slot));
        } else if report.judge_model.is_some() {
            self.unjudged.clear();
        }
        if self.unjudged.len() >= UNJUDGED_ENDURED && self.stopped.is_none() {
            let last = report.detail.as_deref().unwrap_or_default();
            let why = format!("the judge failed on {UNJUDGED_ENDURED} scenarios in a row: {last}");
            self.stopped = Some((Cause::NotRun, why));
        }
    }

    fn warn_once(&mut self, message: String) {
        if self.warned.insert(message.clone()) {
            (self.emit)(Event::Warning { message });
        }
    }

    /// Ends the trials that are running too.
    fn abort(&mut self, cause: Cause, why: String) {
        if !std::mem::replace(&mut self.aborted, true) {
            self.stopped = Some((cause, why));
            self.run.cancel.cancel();
        }
    }

    fn finish_exam(&mut self, exam: usize) -> Result<()> {
        let Some(mut results) = self.results[exam].take() else { return Ok(()) };
        let run = self.run;
        let judge = run.judge.as_ref().map(|judge| judge.name.as_str());
        let around = run.around(&results.exam.candidate.snapshot).ok();
        let record = results.receipt(self.options.started, judge, around);
        let receipt = record.map(|record| run.project.record(&record)).transpose()?;
        for slot in results.unreported() {
            let stopped = self.locked_out.get(&*results.exam.agent).or(self.stopped.as_ref());
            let report = results.report(slot, self.plan, stopped);
            (self.emit)(Event::ScenarioFinished(report));
        }
        self.outcome = self.outcome.max(results.outcome);
        if results.outcome != Outcome::Pass {
            self.unfinished.insert(results.exam.subject());
        }
        (self.emit)(Event::ExamFinished(ExamReport {
            subject: results.exam.subject().to_owned(),
            agent: results.exam.agent.clone(),
            outcome: results.outcome,
            cause: results.exam.cases.is_empty().then_some(Cause::NothingRan),
            receipt: receipt.map(|path| run.root.relative(&path)),
            triggers: results.triggers(),
            unloaded: results.never_loaded(),
        }));
        if let Some(comparison) = results.comparison() {
            if comparison.covered.is_none() {
                self.outcome = self.outcome.max(Outcome::Invalid);
            }
            (self.emit)(Event::Compared(comparison));
        }
        Ok(())
    }
}
