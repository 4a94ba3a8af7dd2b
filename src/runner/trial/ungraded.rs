//! Plays a prompt in a workspace of its own, with no exam, judge or receipt.

use std::collections::BTreeMap;

use tokio_util::sync::CancellationToken;

use super::prepare::TrialSetup;
use crate::agent::{self, Agent, Staged};
use crate::error::Result;
use crate::model::exam::Scenario;
use crate::model::transcript::Transcript;
use crate::process::sandbox::Sandbox;
use crate::process::{Deadline, Env};
use crate::project::Project;
use crate::runner::sandbox_for;
use crate::runner::workspace::Workspace;
use crate::subject::Files;

pub struct UngradedTrials<'a> {
    project: &'a Project,
    env: &'a Env,
    name: &'a str,
    agents: BTreeMap<String, Box<dyn Agent>>,
    sandbox: Option<Sandbox>,
    pub warnings: Vec<String>,
    pub cancel: CancellationToken,
}

impl<'a> UngradedTrials<'a> {
    pub fn new(project: &'a Project, env: &'a Env, name: &'a str) -> Result<Self> {
        let (root, config) = (&project.root, &project.config);
        let agents = BTreeMap::from([(name.to_owned(), agent::build(name, config, root, env)?)]);
        let (sandbox, warnings) = sandbox_for(&agents, config.run.sandbox, env)?;
        Ok(Self { project, env, name, agents, sandbox, warnings, cancel: CancellationToken::new() })
    }

    pub fn agent(&self) -> &dyn Agent {
        &*self.agents[self.name]
    }

    /// `files` include the staged subject's.
    pub async fn play(
        &self,
        scenario: &Scenario,
        files: &Files,
        staged: Staged<'_>,
    ) -> Result<Transcript> {
        let workspace = Workspace::create(&self.project.root, self.env)?;
        files.write_into(&workspace.dir)?;
        let mut transcript = Transcript { staged: staged.place.clone(), ..Transcript::default() };
        let run = &self.project.config.run;
        let setup = TrialSetup {
            root: &self.project.root,
            env: self.env,
            agent: self.agent(),
            scenario,
            staged: Some(staged),
            sandbox: self.sandbox.as_ref(),
            hidden: Vec::new(),
            deadline: Deadline::new(run.timeout.0, &self.cancel),
            max_turns: run.max_turns,
        };
        let (trial, _) = setup.prepare(&workspace)?;
        let before = workspace.list();
        transcript.ending = self.agent().play(&trial, &mut transcript).await;
        transcript.files = workspace.changes_since(&before);
        Ok(transcript)
    }
}
