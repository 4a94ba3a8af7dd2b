//! Keeps the trials of a version of the subject that is not the one under exam, so that they are
//! paid for once.

use super::RunContext;
use super::plan::SubjectVersion;
use crate::error::Result;
use crate::model::event::TrialReport;
use crate::model::record::{Outcome, Verdict};
use crate::project::Project;
use crate::root::{self, Root};
use crate::store::{arms, kept, runs};
use crate::subject::{Case, Snapshot, Surroundings, plugin};
use crate::{digest, text};

/// An exam, played by one agent with some version of its subject, or with none.
pub struct Arm<'a> {
    project: &'a Project,
    snapshot: &'a Snapshot,
    /// The digests of what every trial depends on, and of what only some do.
    common: String,
    surroundings: Option<String>,
    judge: String,
}

/// What is kept of one scenario in one arm.
pub struct KeptTrials {
    key: String,
    /// Oldest first.
    pub trials: Vec<TrialReport>,
}

impl<'a> Arm<'a> {
    /// `judge` is the title of the run's judge, if it has one.
    pub fn new(
        project: &'a Project,
        snapshot: &'a Snapshot,
        version: Option<SubjectVersion>,
        agent: &str,
        judge: Option<&str>,
    ) -> Self {
        let (config, path) = (&project.config, &snapshot.subject.path);
        let player = (agent, config.agent_named(agent), config.run.sandbox);
        let content = (path, version.map(SubjectVersion::digests), snapshot.covered.digest());
        // Where they cannot be read, no trial is valid, and so none is kept.
        let is_surrounded = version.is_some() && Surroundings::key(snapshot).is_some();
        let around = is_surrounded.then(|| project.surroundings(snapshot).ok()).flatten();
        let surroundings = around.map(|mut around| {
            around.files.0.retain(|file, _| !root::within(file, path));
            plugin::without_labels(&around.files).digest()
        });
        Self {
            project,
            snapshot,
            common: digest::of_json(&(env!("CARGO_PKG_VERSION"), player, content)),
            surroundings,
            judge: format!("{judge:?} {:?}", config.judge),
        }
    }

    pub fn kept(&self, case: &Case) -> KeptTrials {
        let scenario = &case.scenario;
        let is_surrounded = self.snapshot.plugin.is_some() || scenario.has_siblings();
        let key = digest::of_json(&(
            &self.common,
            self.snapshot.digest_for_any_version(case),
            case.max_turns(),
            self.surroundings.as_ref().filter(|_| is_surrounded),
            (scenario.needs_judge() || scenario.user.is_some()).then_some(&self.judge),
        ));
        KeptTrials { trials: arms::read(&self.project.root, &key), key }
    }
}

impl KeptTrials {
    /// Copies up to `wanted` trials into this run, so that it is whole when older runs are removed.
    /// From here on the arm has only `self.trials`, and what is added.
    pub(super) fn bring_into(&self, run: &RunContext, wanted: usize) -> Result<Vec<TrialReport>> {
        let mut trials = self.trials.clone();
        for (number, trial) in (1..=wanted).zip(&mut trials) {
            // Another run may just have removed the files. The verdicts hold without them.
            trial.transcript = copy(run, trial, number).ok().flatten();
            trial.kept = true;
        }
        arms::write(run.root, &self.key, &trials)?;
        trials.truncate(wanted);
        Ok(trials)
    }

    /// From here on the arm has only `self.trials`, and what is added.
    pub(super) fn save(&self, root: &Root) -> Result<()> {
        arms::write(root, &self.key, &self.trials)
    }

    /// One that leaves a criterion open is not kept, so that the next run tries again.
    pub(super) fn add(&self, root: &Root, trial: &TrialReport) -> Result<()> {
        let is_open = trial.outcome == Outcome::Invalid
            || trial.criteria.iter().any(|criterion| criterion.verdict == Verdict::Unclear);
        if is_open { Ok(()) } else { arms::add(root, &self.key, trial) }
    }

    /// An agent that is given no model may have changed its default since.
    pub(super) fn other_model_than(&self, trial: &TrialReport) -> Option<String> {
        let now = trial.model.as_ref()?;
        let then = self.trials.iter().filter_map(|it| it.model.as_ref()).find(|it| *it != now)?;
        let [then, now] = [then, now].map(|model| text::brief(model, 100));
        Some(format!(
            "the other arm was kept from a run with {then}, and this one has {now}; \
             add --fresh to compare like with like"
        ))
    }
}

/// Tells a transcript of the other arm from the scenario's others.
pub fn label(number: usize) -> String {
    format!("baseline-{number}")
}

/// Returns the path of the new transcript.
fn copy(run: &RunContext, trial: &TrialReport, number: usize) -> Result<Option<String>> {
    let Some(old) = trial.transcript.as_ref().map(|path| run.root.path(path)) else {
        return Ok(None);
    };
    let new = run.folder.save_transcript(&runs::read_transcript(&old)?, &label(number))?;
    for file in kept::list(&old) {
        kept::save(&new, &file.path, &file.read()?)?;
        run.folder.kept_bytes.update(|so_far| so_far + file.size);
    }
    Ok(Some(run.root.relative(&new)))
}
