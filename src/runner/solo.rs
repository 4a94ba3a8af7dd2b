//! Plays a prompt in a workspace of its own, with no exam, judge or receipt.

use std::collections::BTreeMap;

use tokio_util::sync::CancellationToken;

use super::workspace::Site;
use crate::agent::{self, Agent, PreparedTrial, Staged};
use crate::error::Result;
use crate::model::exam::Scenario;
use crate::model::transcript::Transcript;
use crate::process::sandbox::{Access, Sandbox};
use crate::process::{Deadline, Env};
use crate::project::Project;
use crate::subject::Files;

pub struct Solo<'a> {
    project: &'a Project,
    env: &'a Env,
    name: &'a str,
    agents: BTreeMap<String, Box<dyn Agent>>,
    sandbox: Option<Sandbox>,
    site: Site,
    pub warnings: Vec<String>,
    pub cancel: CancellationToken,
}

impl<'a> Solo<'a> {
    pub fn new(project: &'a Project, env: &'a Env, name: &'a str) -> Result<Self> {
        let (root, config) = (&project.root, &project.config);
        let agents = BTreeMap::from([(name.to_owned(), agent::build(name, config, root, env)?)]);
        let (sandbox, warnings) = super::sandbox_for(&agents, config.run.sandbox, env)?;
        let sandbox = sandbox.filter(|sandbox| agents[name].containment(sandbox, false).is_ok());
        let (site, cancel) = (Site::new(root, env), CancellationToken::new());
        Ok(Self { project, env, name, agents, sandbox, site, warnings, cancel })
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
        let workspace = self.site.workspace()?;
        files.write_into(&workspace.dir)?;
        let mut variables = self.agent().variables();
        let mut rules = Access::default();
        if self.sandbox.is_some() {
            rules.writable = vec![workspace.dir.clone(), workspace.scratch.clone()];
            rules.needed = self.agent().needs();
            rules.needed.extend([self.project.root.dir.clone(), self.env.exe.clone()]);
            rules.needed.extend(variables.values().flat_map(std::env::split_paths));
        }
        variables.insert("TMPDIR".into(), workspace.temporary.to_string_lossy().into_owned());
        let mut transcript = Transcript { staged: staged.place.clone(), ..Transcript::default() };
        let run = &self.project.config.run;
        let trial = PreparedTrial {
            scenario,
            staged: Some(staged),
            user: None,
            workspace: &workspace.dir,
            scratch: &workspace.scratch,
            variables,
            tool_variables: super::caches::variables(&workspace.scratch, self.env),
            sandbox: self.sandbox.as_ref(),
            rules,
            deadline: Deadline::new(run.timeout.0, &self.cancel),
            max_turns: run.max_turns,
            mcp: Default::default(),
        };
        let before = workspace.list();
        transcript.ending = self.agent().play(&trial, &mut transcript).await;
        transcript.files = workspace.changes_since(&before);
        Ok(transcript)
    }
}
