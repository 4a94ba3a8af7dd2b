//! The one loop that starts trials, collects them, and puts events in order.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Instant;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use super::results::ExamResults;
use super::trial::{Trial, TrialResult};
use super::{Options, RunContext, RunPlan};
use crate::error::Result;
use crate::model::event::{Event, ExamReport, RunEnd};
use crate::model::record::{Cause, Outcome};
use crate::model::transcript::Usage;
use crate::process;
use crate::store::runs;

#[derive(Debug, Clone, Copy)]
struct QueuedTrial {
    exam: usize,
    slot: usize,
    number: usize,
    in_baseline: bool,
}

struct Dispatcher<'a> {
    run: &'a RunContext<'a>,
    plan: &'a RunPlan,
    options: &'a Options,
    emit: &'a mut dyn FnMut(Event),
    queue: VecDeque<QueuedTrial>,
    /// An exam's are taken out when it is finished.
    results: Vec<Option<ExamResults<'a>>>,
    /// Why no further trial starts.
    stopped: Option<(Cause, String)>,
    aborted: bool,
    /// The agents whose login or quota gave out while others go on, and why.
    locked_out: BTreeMap<&'a str, (Cause, String)>,
    outcome: Outcome,
    usage: Usage,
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
            results: Vec::new(),
            stopped: None,
            aborted: false,
            locked_out: BTreeMap::new(),
            outcome: Outcome::Pass,
            usage: Usage::default(),
            warned: BTreeSet::new(),
            unfinished: BTreeSet::new(),
        };
        for (exam, planned) in plan.exams.iter().enumerate() {
            let mut results = ExamResults::new(planned);
            let arms =
                if planned.candidate.baseline.is_some() { &[false, true][..] } else { &[false] };
            for (slot, (_, trials)) in planned.cases.iter().enumerate() {
                for (number, in_baseline) in
                    (1..=*trials).flat_map(|number| arms.iter().map(move |arm| (number, *arm)))
                {
                    dispatcher.queue.push_back(QueuedTrial { exam, slot, number, in_baseline });
                    results.outstanding += 1;
                }
            }
            let idle = results.outstanding == 0;
            dispatcher.results.push(Some(results));
            if idle {
                dispatcher.finish_exam(exam)?;
            }
        }
        Ok(dispatcher)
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

    fn start(&mut self, QueuedTrial { exam, slot, number, in_baseline }: QueuedTrial) -> Trial<'a> {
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
            label: if in_baseline { format!("baseline-{number}") } else { number.to_string() },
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
        self.account_for(&played);
        let exam = &self.plan.exams[queued.exam];
        for warning in &played.warnings {
            // What an agent cannot do is said once, and not for each subject.
            let is_about_the_agent = warning.starts_with(&format!("{} ", exam.agent));
            let subject =
                if is_about_the_agent { String::new() } else { format!("{}: ", exam.subject()) };
            self.warn_once(subject + warning);
        }
        let Some(results) = &mut self.results[queued.exam] else { return Ok(()) };
        results.outstanding -= 1;
        results.add(queued.slot, queued.in_baseline, played.report);
        let so_far = results.played(queued.slot);
        if !queued.in_baseline && so_far >= results.exam.cases[queued.slot].1 {
            if self.stopped.is_none()
                && results.wants_confirming(queued.slot, self.run.config.run.confirm as usize)
            {
                results.outstanding += 1;
                self.queue.push_front(QueuedTrial { number: so_far + 1, ..queued });
            } else if !results.must_wait() {
                let report =
                    results.report(queued.slot, self.plan.any_agent, self.stopped.as_ref());
                (self.emit)(Event::ScenarioFinished(report));
            }
        }
        let (failed, done) = (results.outcome.is_red(), results.outstanding == 0);
        if done {
            self.finish_exam(queued.exam)?;
        }
        if self.options.fail_fast && (failed || self.outcome.is_red()) && self.stopped.is_none() {
            self.stopped =
                Some((Cause::NotRun, "a scenario failed, and --fail-fast was given".to_owned()));
        }
        Ok(())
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
        let Some(limit) = self.options.max_cost else { return };
        match self.usage.cost_usd {
            Some(spent) if spent >= limit && self.stopped.is_none() => {
                self.stopped = Some((
                    Cause::NotRun,
                    format!("${spent:.4} was spent, and --max-cost is ${limit}"),
                ));
            }
            None if report.outcome != Outcome::Invalid => {
                self.warn_once(
                    "this agent reports no cost, so --max-cost cannot stop it".to_owned(),
                );
            }
            _ => {}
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
            let report = results.report(slot, self.plan.any_agent, stopped);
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
