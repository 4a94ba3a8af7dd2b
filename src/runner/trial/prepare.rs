//! What an agent is given in a trial: its variables, its mock programs and what it may touch.

use std::path::PathBuf;

use crate::agent::{Agent, PreparedTrial, Staged};
use crate::error::Result;
use crate::model::exam::Scenario;
use crate::model::record::Containment;
use crate::process::sandbox::{Access, Sandbox};
use crate::process::{Deadline, Env};
use crate::root::Root;
use crate::runner::workspace::Workspace;
use crate::runner::{caches, mock};

const GIT_IDENTITY: &str = "[include]\npath = /etc/gitconfig\n\
                            [user]\nname = skillexam\nemail = skillexam@example.invalid\n";

pub struct TrialSetup<'a> {
    pub root: &'a Root,
    pub env: &'a Env,
    pub agent: &'a dyn Agent,
    pub scenario: &'a Scenario,
    pub staged: Option<Staged<'a>>,
    /// The machine's. It is not used for an agent that it cannot contain.
    pub sandbox: Option<&'a Sandbox>,
    /// What the sandbox keeps the agent from reading.
    pub hidden: Vec<PathBuf>,
    pub deadline: Deadline,
    pub max_turns: u32,
}

impl<'a> TrialSetup<'a> {
    /// The trial, with no simulated user or MCP server yet, and what will contain it.
    pub fn prepare(self, workspace: &'a Workspace) -> Result<(PreparedTrial<'a>, Containment)> {
        let Self { root, env, agent, scenario, staged, sandbox, hidden, deadline, max_turns } =
            self;
        let mut variables = agent.variables();
        variables.insert("TMPDIR".into(), workspace.temporary.to_string_lossy().into_owned());
        if let Some(mocks) = mock::install(scenario, &workspace.scratch, &env.exe)? {
            let path = variables.entry("PATH".into()).or_default();
            *path = format!("{}:{path}", mocks.display());
        }
        let enforced = sandbox.and_then(|it| agent.containment(it, scenario.network).ok());
        let sandbox = sandbox.filter(|_| enforced.is_some());
        let mut access = Access { network: scenario.network, ..Access::default() };
        if sandbox.is_some() {
            access.writable = vec![workspace.dir.clone(), workspace.scratch.clone()];
            access.hidden = hidden;
            access.needed = agent.needs();
            access.needed.extend([root.dir.clone(), env.exe.clone()]);
            let beside = staged.iter().filter(|staged| staged.place.starts_with("../"));
            access.needed.extend(beside.map(|staged| workspace.dir.join(&staged.place)));
            let named = variables.values().flat_map(std::env::split_paths);
            access.needed.extend(named.filter(|path| !path.starts_with(&workspace.scratch)));
        }
        let mut tool_variables = caches::variables(&workspace.scratch, env);
        // Agents and `setup` commit, and CI has no identity. Any other configuration outranks the system's.
        let identity = workspace.scratch.join("gitconfig");
        fs_err::write(&identity, GIT_IDENTITY)?;
        tool_variables.insert("GIT_CONFIG_SYSTEM".into(), identity.to_string_lossy().into_owned());
        tool_variables.extend(scenario.env.iter().map(|(name, to)| (name.to_string(), to.clone())));
        let trial = PreparedTrial {
            scenario,
            staged,
            user: None,
            workspace: &workspace.dir,
            scratch: &workspace.scratch,
            variables,
            tool_variables,
            sandbox,
            access,
            deadline,
            max_turns,
            mcp: Default::default(),
        };
        Ok((trial, enforced.unwrap_or_default()))
    }
}
