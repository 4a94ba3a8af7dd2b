//! The one loop that starts trials, collects them, and puts events in order.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Instant;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use super::sheet::Sheet;
use super::trial::{Played, Trial};
use super::{Bench, Options, Plan};
use crate::error::Result;
use crate::model::event::{Event, ExamReport, RunEnd};
use crate::model::record::{Cause, Outcome};
use crate::model::transcript::Usage;
use crate::process::platform;
use crate::store::runs;

#[derive(Debug, Clone, Copy)]
struct Ticket {
    exam: usize,
    slot: usize,
    number: usize,
    in_baseline: bool,
}

struct Dispatcher<'a> {
    bench: &'a Bench<'a>,
    plan: &'a Plan,
    options: &'a Options,
    emit: &'a mut dyn FnMut(Event),
    queue: VecDeque<Ticket>,
    /// A sheet is taken out when its exam is finished.
    sheets: Vec<Option<Sheet<'a>>>,
    /// Why no further trial starts.
    stopped: Option<(Cause, String)>,
    /// The agents whose login or quota gave out while others go on, and why.
    locked_out: BTreeMap<&'a str, (Cause, String)>,
    outcome: Outcome,
    usage: Usage,
    warned: BTreeSet<String>,
    unfinished: BTreeSet<&'a str>,
}

pub async fn run<'a>(
    bench: &'a Bench<'a>,
    plan: &'a Plan,
    options: &'a Options,
    emit: &'a mut dyn FnMut(Event),
) -> Result<RunEnd> {
    let clock = Instant::now();
    let mut interruption = std::pin::pin!(platform::interruption()?);
    let mut interrupted = false;
    let mut dispatcher = Dispatcher::new(bench, plan, options, emit)?;
    let mut running = FuturesUnordered::new();
    loop {
        while running.len() < bench.config.run.jobs as usize && dispatcher.stopped.is_none() {
            let Some(ticket) = dispatcher.queue.pop_front() else { break };
            let trial = dispatcher.start(ticket);
            running.push(async move { (ticket, Box::pin(trial.run()).await) });
        }
        tokio::select! {
            biased;
            () = &mut interruption, if !interrupted => {
                interrupted = true;
                dispatcher.abort(Cause::NotRun, "it was interrupted".to_owned());
            }
            finished = running.next() => match finished {
                Some((ticket, played)) => dispatcher.collect(ticket, played)?,
                None => break,
            },
        }
    }
    let cut_short = dispatcher.sheets.iter().any(Option::is_some) || bench.cancel.is_cancelled();
    for exam in 0..plan.exams.len() {
        dispatcher.finish_exam(exam)?;
    }
    runs::update_unfinished(bench.root, |unfinished| {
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
        bench: &'a Bench<'a>,
        plan: &'a Plan,
        options: &'a Options,
        emit: &'a mut dyn FnMut(Event),
    ) -> Result<Self> {
        let (queue, sheets, stopped, usage, warned, unfinished) = Default::default();
        let mut dispatcher = Self {
            bench,
            plan,
            options,
            emit,
            queue,
            sheets,
            stopped,
            locked_out: BTreeMap::new(),
            outcome: Outcome::Pass,
            usage,
            warned,
            unfinished,
        };
        for (exam, planned) in plan.exams.iter().enumerate() {
            let mut sheet = Sheet::new(planned);
            let arms =
                if planned.candidate.baseline.is_some() { &[false, true][..] } else { &[false] };
            for (slot, (_, trials)) in planned.cases.iter().enumerate() {
                for (number, in_baseline) in
                    (1..=*trials).flat_map(|number| arms.iter().map(move |arm| (number, *arm)))
                {
                    dispatcher.queue.push_back(Ticket { exam, slot, number, in_baseline });
                    sheet.outstanding += 1;
                }
            }
            let idle = sheet.outstanding == 0;
            dispatcher.sheets.push(Some(sheet));
            if idle {
                dispatcher.finish_exam(exam)?;
            }
        }
        Ok(dispatcher)
    }

    fn start(&mut self, Ticket { exam, slot, number, in_baseline }: Ticket) -> Trial<'a> {
        let exam = &self.plan.exams[exam];
        let case = exam.case(slot);
        (self.emit)(Event::TrialStarted {
            subject: exam.subject().to_owned(),
            scenario: case.demand.id.clone(),
        });
        Trial {
            bench: self.bench,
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

    fn collect(&mut self, ticket: Ticket, mut played: Played) -> Result<()> {
        if played.fatal && played.report.cause == Some(Cause::AgentError) {
            let (exams, why) = (&self.plan.exams, played.report.detail.clone().unwrap_or_default());
            let agent = &exams[ticket.exam].agent;
            self.locked_out.insert(agent, (Cause::AgentError, why));
            self.queue.retain(|ticket| exams[ticket.exam].agent != *agent);
            played.fatal = self.locked_out.len() == self.bench.agents.len();
        }
        self.account_for(&played);
        let exam = &self.plan.exams[ticket.exam];
        for warning in &played.warnings {
            // What an agent cannot do is said once, and not for each subject.
            let is_about_the_agent = warning.starts_with(&format!("{} ", exam.agent));
            let subject =
                if is_about_the_agent { String::new() } else { format!("{}: ", exam.subject()) };
            self.warn_once(subject + warning);
        }
        let Some(sheet) = &mut self.sheets[ticket.exam] else { return Ok(()) };
        sheet.outstanding -= 1;
        sheet.add(ticket.slot, ticket.in_baseline, played.report);
        let so_far = sheet.played(ticket.slot);
        if !ticket.in_baseline && so_far >= sheet.exam.cases[ticket.slot].1 {
            if self.stopped.is_none()
                && sheet.wants_confirming(ticket.slot, self.bench.config.run.confirm as usize)
            {
                sheet.outstanding += 1;
                self.queue.push_front(Ticket { number: so_far + 1, ..ticket });
            } else if !sheet.must_wait() {
                let report = sheet.report(ticket.slot, self.plan.any_agent, self.stopped.as_ref());
                (self.emit)(Event::ScenarioFinished(report));
            }
        }
        let (failed, done) = (sheet.outcome.is_red(), sheet.outstanding == 0);
        if done {
            self.finish_exam(ticket.exam)?;
        }
        if self.options.fail_fast && (failed || self.outcome.is_red()) && self.stopped.is_none() {
            self.stopped =
                Some((Cause::NotRun, "a scenario failed, and --fail-fast was given".to_owned()));
        }
        Ok(())
    }

    fn account_for(&mut self, Played { report, fatal, .. }: &Played) {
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
        if !self.bench.cancel.is_cancelled() {
            self.stopped = Some((cause, why));
            self.bench.cancel.cancel();
        }
    }

    fn finish_exam(&mut self, exam: usize) -> Result<()> {
        let Some(mut sheet) = self.sheets[exam].take() else { return Ok(()) };
        let bench = self.bench;
        let judge = bench.judge.as_ref().map(|judge| judge.name.as_str());
        let around = bench.around(&sheet.exam.candidate.snapshot).ok();
        let record = sheet.receipt(self.options.started, judge, around);
        let receipt = record.map(|record| bench.project.record(&record)).transpose()?;
        for slot in sheet.unreported() {
            let stopped = self.locked_out.get(&*sheet.exam.agent).or(self.stopped.as_ref());
            let report = sheet.report(slot, self.plan.any_agent, stopped);
            (self.emit)(Event::ScenarioFinished(report));
        }
        self.outcome = self.outcome.max(sheet.outcome);
        if sheet.outcome != Outcome::Pass {
            self.unfinished.insert(sheet.exam.subject());
        }
        (self.emit)(Event::ExamFinished(ExamReport {
            subject: sheet.exam.subject().to_owned(),
            agent: sheet.exam.agent.clone(),
            outcome: sheet.outcome,
            cause: sheet.exam.cases.is_empty().then_some(Cause::NothingRan),
            receipt: receipt.map(|path| bench.root.relative(&path)),
            triggers: sheet.triggers(),
            unloaded: sheet.never_loaded(),
        }));
        if let Some(comparison) = sheet.comparison() {
            if comparison.covered.is_none() {
                self.outcome = self.outcome.max(Outcome::Invalid);
            }
            (self.emit)(Event::Compared(comparison));
        }
        Ok(())
    }
}
