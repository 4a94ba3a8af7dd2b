//! The transcripts that past runs have left, and what those runs made of them.

use std::collections::HashMap;
use std::path::PathBuf;

use jiff::Timestamp;

use crate::model::event::{Event, TrialReport};
use crate::model::record::Outcome;
use crate::model::transcript::Transcript;
use crate::root::Root;
use crate::store::runs;

#[derive(Debug, Clone)]
pub struct SavedTranscript {
    pub path: PathBuf,
    pub subject: String,
    pub scenario: String,
    pub agent: String,
    /// `None` for a transcript that no run of this project has reported.
    pub origin: Option<OriginalRun>,
}

#[derive(Debug, Clone)]
pub struct OriginalRun {
    pub run: String,
    pub started: Timestamp,
    /// The scenario's digest when it was played.
    pub digest: String,
    pub report: TrialReport,
}

impl SavedTranscript {
    /// Oldest first.
    pub fn all(root: &Root) -> Vec<Self> {
        runs::ids(root).iter().flat_map(|run| Self::of_run(root, run)).collect()
    }

    fn of_run(root: &Root, run: &str) -> Vec<Self> {
        let mut events = runs::events(root, run).into_iter();
        let Some(Event::RunStarted(start)) = events.next() else { return Vec::new() };
        let mut saved = Vec::new();
        for event in events {
            let Event::ScenarioFinished(scenario) = event else { continue };
            for report in scenario.trials {
                let path = report.transcript.as_deref().map(|path| root.path(path));
                let Some(path) = path.filter(|path| path.is_file()) else { continue };
                let digest = scenario.digest.clone();
                saved.push(Self {
                    path,
                    subject: scenario.subject.clone(),
                    scenario: scenario.id.clone(),
                    agent: scenario.agent.clone(),
                    origin: Some(OriginalRun {
                        run: run.to_owned(),
                        started: start.at,
                        digest,
                        report,
                    }),
                });
            }
        }
        saved
    }

    pub fn stray(path: PathBuf, Transcript { subject, scenario, agent, .. }: Transcript) -> Self {
        Self { path, subject, scenario, agent, origin: None }
    }

    pub fn run(&self) -> Option<&str> {
        self.origin.as_ref().map(|origin| origin.run.as_str())
    }

    /// Whether the agent did its part, so that there is something to judge.
    pub fn was_graded(&self) -> bool {
        self.origin.as_ref().is_none_or(|OriginalRun { report, .. }| {
            report.outcome != Outcome::Invalid || !report.criteria.is_empty()
        })
    }

    /// For each scenario and agent, the trials of the last run that left something to judge.
    pub fn latest(all: &[Self]) -> Vec<&Self> {
        let graded = || all.iter().filter(|saved| saved.was_graded());
        let last: HashMap<_, _> = graded().map(|saved| (saved.key(), saved.run())).collect();
        graded().filter(|saved| last[&saved.key()] == saved.run()).collect()
    }

    fn key(&self) -> [&str; 3] {
        [&self.subject, &self.scenario, &self.agent]
    }
}
