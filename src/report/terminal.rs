//! A run, as a person reads it while it goes.

use std::collections::{BTreeMap, BTreeSet};

use super::advice::{self, Commands};
use super::matrix::Matrix;
use super::{Line, Tone, price, results};
use crate::model::event::{
    CriterionReport, Event, ExamReport, Flakiness, RunEnd, RunStart, ScenarioReport, TrialReport,
    Triggers,
};
use crate::model::record::{Cause, Outcome, Verdict};
use crate::model::transcript::Usage;
use crate::text::{self, count};

pub(super) const INDENT: &str = "           ";

pub struct RunPrinter {
    commands: Commands,
    several_agents: bool,
    matrix: Matrix,
    outcomes: BTreeMap<Outcome, usize>,
    causes: BTreeSet<Cause>,
    flakiness: BTreeSet<Flakiness>,
    /// The subjects that did not pass, by outcome.
    troubled: BTreeMap<Outcome, Vec<String>>,
    /// The last reason for an invalid scenario, which an outage repeats for every other.
    last_detail: Option<String>,
}

impl RunPrinter {
    pub fn new(commands: Commands) -> Self {
        let (outcomes, causes, flakiness, troubled) = Default::default();
        Self {
            commands,
            several_agents: false,
            matrix: Matrix::default(),
            outcomes,
            causes,
            flakiness,
            troubled,
            last_detail: None,
        }
    }

    pub fn tell(&mut self, event: &Event) -> Vec<Line> {
        match event {
            Event::RunStarted(start) => {
                [self.start(start)].into_iter().chain(kept(start)).chain(estimate(start)).collect()
            }
            Event::Warning { message } => {
                vec![Line::headed(Tone::Doubtful, "Warning").plain(message)]
            }
            Event::TrialStarted { .. } => Vec::new(),
            Event::ScenarioFinished(scenario) => self.scenario(scenario),
            Event::ExamFinished(exam) => self.exam(exam),
            Event::Compared(comparison) => comparison.lines(&self.commands, self.several_agents),
            Event::RunFinished(end) => self.end(end),
        }
    }

    fn start(&mut self, start: &RunStart) -> Line {
        self.several_agents = start.agents.len() > 1;
        let over = if self.several_agents { ", counted once for each agent" } else { "" };
        let line = Line::headed(Tone::Good, "Starting").plain(format!(
            "{} of {} in {}{over}",
            count(start.trials, "trial"),
            count(start.scenarios, "scenario"),
            count(start.exams, "exam")
        ));
        let judge =
            start.judge.as_ref().map(|judge| format!(", judge: {judge}")).unwrap_or_default();
        if start.trials == 0 {
            line
        } else {
            line.and(Tone::Faint, format!(" (agent: {}{judge})", start.agents.join(", ")))
        }
    }

    fn scenario(&mut self, scenario: &ScenarioReport) -> Vec<Line> {
        *self.outcomes.entry(scenario.outcome).or_default() += 1;
        if self.several_agents {
            self.matrix.add(scenario);
        }
        self.causes.extend(scenario.cause);
        self.flakiness.extend(scenario.flakiness);
        let seconds: f64 = scenario.trials.iter().map(|trial| trial.seconds).sum();
        let time = match (scenario.trials.is_empty(), scenario.outcome) {
            (true, Outcome::Invalid) => "[       ] ".to_owned(),
            (true, _) => "[receipt] ".to_owned(),
            (false, _) => format!("[{seconds:>6.1}s] "),
        };
        let agent =
            if self.several_agents { format!(" ({})", scenario.agent) } else { String::new() };
        let head =
            Line::headed(tone(scenario.outcome), &scenario.outcome.to_string().to_uppercase())
                .plain(time)
                .plain(format!("{} ", scenario.subject))
                .and(Tone::Strong, &scenario.id)
                .plain(agent)
                .and(Tone::Faint, figures(scenario));
        let mut lines = vec![head];
        let detail = scenario.detail.as_ref().map(|detail| text::brief(detail, 600));
        match (scenario.cause, detail) {
            (Some(cause), detail) if detail.is_none() || detail == self.last_detail => {
                lines[0] = lines[0].clone().plain(format!(" {cause}"))
            }
            (Some(cause), detail) => {
                lines.push(field(&cause.to_string(), detail.as_deref().unwrap_or_default()));
                self.last_detail = detail;
            }
            (None, detail) => lines.extend(detail.map(|detail| field("why", &detail))),
        }
        if let Some(cut) =
            scenario.trials.iter().map(|trial| trial.cut).max().filter(|cut| *cut > 0)
        {
            lines.push(field(
                "note",
                &format!("the transcript was long, so {cut} bytes of it were cut for the judge"),
            ));
        }
        let notes: BTreeSet<_> = scenario.trials.iter().flat_map(|trial| &trial.notes).collect();
        lines.extend(notes.into_iter().map(|note| field("note", &text::brief(note, 600))));
        let words = results::on_words_alone(scenario);
        lines.extend(
            words.map(|it| field("note", &format!("passed {it} (no tool call or file quoted)"))),
        );
        if scenario.outcome != Outcome::Pass {
            lines.extend(
                scenario
                    .criteria
                    .iter()
                    .filter(|criterion| criterion.verdict == Verdict::Fail)
                    .flat_map(missed),
            );
            let has_passed = |trial: &TrialReport| trial.outcome == Outcome::Pass;
            if scenario.outcome == Outcome::Fail
                && scenario.passed > 0
                && scenario.trials.iter().all(has_passed)
            {
                lines.push(field(
                    "why",
                    "an earlier run of this same content failed, and that still counts",
                ));
            }
            if results::has_more_to_show(scenario) {
                lines.push(see(self.commands.show(&scenario.subject, &scenario.id)));
            }
        }
        lines
    }

    fn exam(&mut self, exam: &ExamReport) -> Vec<Line> {
        let mut lines = Vec::new();
        let troubled = self.troubled.entry(exam.outcome).or_default();
        if exam.outcome != Outcome::Pass && troubled.last() != Some(&exam.subject) {
            troubled.push(exam.subject.clone());
        }
        if let Some(cause) = exam.cause {
            self.causes.insert(cause);
            lines.push(
                Line::headed(Tone::Doubtful, "INVALID")
                    .plain(format!("{}: {}: the exam has no scenario", exam.subject, cause)),
            );
        }
        if let Some(triggers) = &exam.triggers {
            let share = |share: Option<f64>| share.map_or("n/a".to_owned(), percent);
            lines.push(Line::headed(Tone::Strong, "Triggers").plain(format!(
                "{}: precision {} ({} of {} picks were right), recall {} ({} of {} chances were taken)",
                exam.subject,
                share(triggers.precision),
                triggers.picked_rightly,
                triggers.picked_rightly + triggers.picked_wrongly,
                share(triggers.recall),
                triggers.picked_rightly,
                triggers.picked_rightly + triggers.missed,
            )));
            lines.push(Line::from(INDENT).plain(wrong_picks(triggers)));
        }
        if exam.unloaded {
            lines.push(Line::headed(Tone::Doubtful, "Note").plain(advice::unloaded(&exam.subject)));
        }
        lines.extend(
            exam.receipt
                .as_ref()
                .map(|path| Line::headed(Tone::Faint, "Receipt").and(Tone::Faint, path)),
        );
        lines
    }

    fn end(&self, end: &RunEnd) -> Vec<Line> {
        let summary = Line::headed(tone(end.outcome), "Summary")
            .plain(format!("[{:>6.1}s] {}", end.seconds, outcome_counts(&self.outcomes)))
            .and(Tone::Faint, spending_on(end.agent_runs, end.usage));
        let mut lines = self.matrix.lines();
        lines.push(summary);
        lines.extend(
            end.stopped
                .as_ref()
                .map(|why| Line::headed(Tone::Doubtful, "Stopped").plain(text::brief(why, 600))),
        );
        let advice = self
            .flakiness
            .iter()
            .map(|kind| flaky_advice(*kind))
            .chain(self.causes.iter().filter_map(|cause| invalid_advice(*cause)));
        lines.extend(advice.map(|advice| Line::headed(Tone::Doubtful, "Note").plain(advice)));
        for (outcome, subjects) in
            self.troubled.iter().rev().filter(|(_, subjects)| !subjects.is_empty())
        {
            let few = if subjects.len() > 5 { &[] } else { &subjects[..] };
            let next = |words: &str, command: String| {
                Line::headed(Tone::Strong, "Next").plain(words).and(Tone::Command, command)
            };
            lines.push(match outcome {
                Outcome::Invalid => next(
                    "An invalid run is neither green nor red. Fix its cause, then: ",
                    self.commands.on("run --pending", few),
                ),
                _ => next(
                    "Fix the subject, not the exam, then: ",
                    self.commands.on("run --pending", few),
                ),
            });
            if *outcome == Outcome::Invalid && self.causes.contains(&Cause::JudgeError) {
                lines.push(next(
                    "To have the saved transcripts judged, without paying for the agent again: ",
                    self.commands.line("rejudge"),
                ));
            }
            if *outcome == Outcome::Flaky {
                let command =
                    self.commands.on("review --set-aside", &subjects[..1]) + " --reason \"...\"";
                lines.push(next(
                    "If the red run was not the subject's fault, a person can run: ",
                    command,
                ));
            }
        }
        lines
    }
}

fn kept(start: &RunStart) -> Option<Line> {
    let trials = count(start.kept, "trial");
    let words = format!("{trials} of the other arm from an earlier run; --fresh plays it again");
    (start.kept > 0).then(|| Line::headed(Tone::Good, "Reusing").plain(words))
}

/// Left out where it would only repeat the number of trials.
fn estimate(start: &RunStart) -> Option<Line> {
    let words = price::of_estimate(start.estimate?);
    (words != count(start.trials, "agent run"))
        .then(|| Line::headed(Tone::Good, "Estimate").plain(words))
}

/// "2 passed, 1 invalid".
pub fn outcome_counts(outcomes: &BTreeMap<Outcome, usize>) -> String {
    let names = [
        (Outcome::Pass, "passed"),
        (Outcome::Fail, "failed"),
        (Outcome::Flaky, "flaky"),
        (Outcome::Invalid, "invalid"),
    ];
    let counted =
        |(outcome, name): &(Outcome, &str)| Some(format!("{} {name}", outcomes.get(outcome)?));
    let counts: Vec<_> = names.iter().filter_map(counted).collect();
    if counts.is_empty() { "nothing ran".to_owned() } else { counts.join(", ") }
}

pub fn tone(outcome: Outcome) -> Tone {
    match outcome {
        Outcome::Pass => Tone::Good,
        Outcome::Fail => Tone::Bad,
        Outcome::Flaky | Outcome::Invalid => Tone::Doubtful,
    }
}

/// A criterion that was missed, with the reason and the evidence.
pub fn missed(criterion: &CriterionReport) -> Vec<Line> {
    let mut lines = vec![
        field("criterion", &format!("{}: {}", criterion.id, text::brief(&criterion.text, 400))),
        field("reason", &text::brief(&criterion.reason, 600)),
    ];
    lines.extend(criterion.evidence.iter().map(|found| {
        field("evidence", &format!("step {}: \"{}\"", found.step, text::brief(&found.quote, 300)))
    }));
    lines
}

pub fn see(command: String) -> Line {
    field("see", "").and(Tone::Command, command)
}

pub fn field(name: &str, value: &str) -> Line {
    Line::from(INDENT).column(Tone::Faint, name, 10).plain(value)
}

/// "3 missed picks (lost 2 to `deploy`, 1 to no skill), 1 false pick".
fn wrong_picks(triggers: &Triggers) -> String {
    let mut winners: Vec<_> = triggers.picked_instead.iter().collect();
    winners.sort_by_key(|(_, wins)| std::cmp::Reverse(**wins));
    let by_nobody = triggers.missed.saturating_sub(triggers.picked_instead.values().sum());
    let winners = winners.iter().map(|(name, wins)| format!("{wins} to `{name}`"));
    let lost: Vec<_> =
        winners.chain((by_nobody > 0).then(|| format!("{by_nobody} to no skill"))).collect();
    let lost = if lost.is_empty() { String::new() } else { format!(" (lost {})", lost.join(", ")) };
    let (missed, wrong) = (triggers.missed, triggers.picked_wrongly);
    format!("{}{lost}, {}", count(missed, "missed pick"), count(wrong, "false pick"))
}

fn figures(scenario: &ScenarioReport) -> String {
    let confirming: Vec<_> = scenario
        .trials
        .iter()
        .filter(|trial| trial.confirm && trial.outcome != Outcome::Invalid)
        .collect();
    let mut figures = Vec::new();
    if let Some((low, high)) =
        scenario.interval.filter(|_| scenario.counted > 1 && scenario.outcome != Outcome::Invalid)
    {
        figures.push(format!(
            "{}/{} passed, 95% interval {} to {}",
            scenario.passed,
            scenario.counted,
            percent(low),
            percent(high)
        ));
    }
    if let Some(last) = confirming.last() {
        let how = if last.outcome == Outcome::Pass {
            "then passed when run again".to_owned()
        } else {
            format!("confirmed by {}", count(confirming.len(), "more trial"))
        };
        figures.push(how);
    }
    if figures.is_empty() { String::new() } else { format!(" ({})", figures.join("; ")) }
}

fn flaky_advice(kind: Flakiness) -> &'static str {
    match kind {
        Flakiness::WithinRun => {
            "Flaky: the same content both passed and failed. Make the subject clearer."
        }
        Flakiness::AcrossRuns => {
            "Flaky: it was red and green with no edit in between, so nothing was fixed."
        }
        Flakiness::Environment => {
            "Every scenario failed and then every one passed, with no edit, so nothing was fixed. \
             That was probably the environment. It stays flaky until a person sets the red run aside."
        }
    }
}

fn invalid_advice(cause: Cause) -> Option<&'static str> {
    Some(match cause {
        Cause::AgentError => "The agent could not do its work. Check it with `skillexam doctor`.",
        Cause::JudgeError => "The judge gave no usable verdict. Check it with `skillexam doctor`.",
        Cause::Timeout => {
            "A trial ran out of time. If it needs more, raise the `timeout` that it names."
        }
        Cause::Unclear => {
            "The judge could not tell. Word the criterion as something that a transcript shows."
        }
        Cause::NothingRan => {
            "An exam or a scenario is not wired up. Each needs criteria that can be checked with this agent."
        }
        Cause::SubjectNotLoaded => {
            "The subject never came into play: the exam is stale. Fix the prompt, and leave the criteria alone."
        }
        Cause::SawExam => {
            "The agent read its own exam. Keep the exam's path out of the prompt, and turn the sandbox on."
        }
        Cause::SetupError => {
            "The workspace was not fit for the trial. Unless the line above says otherwise, check the scenario's `setup` and files."
        }
        Cause::CheckError => {
            "A check could not be carried out. Correct the command or the file that it names."
        }
        Cause::Unsupported => {
            "The agent cannot be given all that the scenario asks for. Change the scenario, or choose another agent with `--agent`."
        }
        Cause::Unanswered => {
            r#"The agent asked something that the scenario does not answer. Add it to `answers`, as { question = "...", reply = "..." }, or to the `user` brief."#
        }
        Cause::UserError => {
            "The simulated user gave no usable reply. It uses the judge's service, so check that with `skillexam doctor`."
        }
        Cause::Denied => {
            "A trial lets no agent change its own settings or the staged plugin, so this failure proves nothing. Have the scenario write to another folder."
        }
        Cause::NotRun => return None,
    })
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

pub fn spending(usage: Usage) -> String {
    spending_on(None, usage)
}

fn spending_on(agent_runs: Option<usize>, usage: Usage) -> String {
    let tokens = usage.input_tokens.saturating_add(usage.output_tokens);
    let parts = [
        agent_runs.map(|runs| count(runs, "agent run")),
        (tokens > 0).then(|| format!("{tokens} tokens")),
        usage.cost_usd.map(|cost| format!("${cost:.4}")),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) }
}
