//! A whole run as one value, gathered from its events.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::model::coverage::InstructionReport;
use crate::model::event::{
    Comparison, Estimate, Event, ExamReport, RunEnd, RunStart, ScenarioReport, SkippedScenario,
};
use crate::model::record::Outcome;
use crate::model::transcript::Usage;
use crate::root::Root;
use crate::store::{copies, runs};

#[derive(Debug, Default, Serialize)]
pub struct RunSummary {
    pub outcome: Outcome,
    pub exams: Vec<ExamSummary>,
    pub id: Option<String>,
    pub started: Option<Timestamp>,
    pub judge: Option<String>,
    pub seconds: f64,
    pub usage: Usage,
    pub agent_runs: Option<usize>,
    /// As it was made before the run.
    pub estimate: Option<Estimate>,
    pub stopped: Option<String>,
    pub warnings: Vec<String>,
    /// The exams that could not be read, and so were left out.
    pub broken: Vec<String>,
    pub skipped: Vec<SkippedScenario>,
    /// With `[run] coverage`, the edited instructions that no criterion claims.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unclaimed: Vec<InstructionReport>,
    /// The report files that were written.
    pub reports: Vec<String>,
    /// By subject and agent, until their exam is finished.
    #[serde(skip)]
    open: HashMap<(String, String), Vec<ScenarioReport>>,
}

#[derive(Debug, Serialize)]
pub struct ExamSummary {
    #[serde(flatten)]
    pub exam: ExamReport,
    pub scenarios: Vec<ScenarioReport>,
    pub comparison: Option<Comparison>,
}

impl RunSummary {
    /// A past run, from what was saved with it.
    pub fn load(root: &Root, id: &str) -> Self {
        let mut run = Self::replay(runs::events(root, id));
        run.note_broken(copies::examined(root, id).broken);
        run
    }

    /// A run that was killed, or is still going, is never a pass.
    pub fn replay(events: Vec<Event>) -> Self {
        let finished = events.iter().any(|event| matches!(event, Event::RunFinished(_)));
        let mut summary = Self::default();
        events.into_iter().for_each(|event| summary.add(event));
        if !finished {
            summary.close_unfinished();
        }
        summary
    }

    fn close_unfinished(&mut self) {
        for ((subject, agent), scenarios) in std::mem::take(&mut self.open) {
            let outcomes = scenarios.iter().map(|scenario| scenario.outcome);
            let outcome = outcomes.fold(Outcome::Invalid, Outcome::max);
            let exam = ExamReport {
                subject,
                agent,
                outcome,
                cause: None,
                receipt: None,
                triggers: None,
                unloaded: false,
            };
            self.exams.push(ExamSummary { exam, scenarios, comparison: None });
        }
        let outcomes = self.exams.iter().map(|exam| exam.exam.outcome);
        self.outcome = outcomes.fold(Outcome::Invalid, Outcome::max);
        for trial in self.exams.iter().flat_map(|exam| &exam.scenarios).flat_map(|s| &s.trials) {
            self.usage += trial.usage;
        }
        self.stopped = Some("it was killed, or is still running".to_owned());
    }

    /// A run that left an exam out is not a pass.
    pub fn note_broken(&mut self, errors: Vec<String>) {
        if !errors.is_empty() {
            self.outcome = self.outcome.max(Outcome::Invalid);
        }
        self.broken = errors;
    }

    pub fn add(&mut self, event: Event) {
        match event {
            Event::RunStarted(RunStart { id, at, judge, skipped, estimate, .. }) => {
                (self.skipped, self.estimate) = (skipped, estimate);
                (self.id, self.started, self.judge) = (Some(id), Some(at), judge)
            }
            Event::Warning { message } => self.warnings.push(message),
            Event::TrialStarted { .. } => {}
            Event::ScenarioFinished(scenario) => {
                self.open
                    .entry((scenario.subject.clone(), scenario.agent.clone()))
                    .or_default()
                    .push(scenario);
            }
            Event::ExamFinished(exam) => {
                let mut scenarios = self
                    .open
                    .remove(&(exam.subject.clone(), exam.agent.clone()))
                    .unwrap_or_default();
                scenarios.sort_by_key(|scenario| scenario.position);
                self.exams.push(ExamSummary { exam, scenarios, comparison: None });
            }
            Event::Compared(comparison) => self
                .exams
                .last_mut()
                .into_iter()
                .for_each(|exam| exam.comparison = Some(comparison.clone())),
            Event::RunFinished(RunEnd { outcome, seconds, usage, agent_runs, stopped, .. }) => {
                self.agent_runs = agent_runs;
                (self.outcome, self.seconds, self.usage, self.stopped) =
                    (outcome, seconds, usage, stopped);
                self.exams.sort_by(|a, b| {
                    (&a.exam.subject, &a.exam.agent).cmp(&(&b.exam.subject, &b.exam.agent))
                });
            }
        }
    }
}
