//! Finds out whether the agent and the judge can be used, with the smallest request that tells.

use std::time::Duration;

use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::workspace::Workspace;
use crate::agent::{self, PreparedTrial};
use crate::config::SandboxMode;
use crate::error::{Error, Result};
use crate::judge::{Judge, JudgeRequest};
use crate::model::exam::Scenario;
use crate::model::transcript::{Ending, Transcript};
use crate::process::sandbox::{Access, Sandbox};
use crate::process::{Deadline, Env};
use crate::project::Project;

const PATIENCE: Duration = Duration::from_mins(1);
const UNTRIED: &str = "is set up; no request was sent";

pub async fn agent(project: &Project, env: &Env, name: &str, offline: bool) -> Result<String> {
    let agent = agent::build(name, &project.config, &project.root, env)?;
    // Somebody's own program may do anything when it is started, so it is only looked for.
    if let Some(program) = agent.own_program() {
        let missing = || {
            Error::new(format!("`{program}` is not a program that can be run"))
                .hint("correct [agent] `command`")
        };
        return env
            .which(program)
            .map(|_| format!("{name}: `{program}` is there"))
            .ok_or_else(missing);
    }
    if offline {
        return Ok(format!("{name} {UNTRIED}"));
    }
    let workspace = Workspace::create(&project.root, env)?;
    let trial = PreparedTrial {
        scenario: &Scenario {
            prompt: "Reply with the word OK, and use no tool.".to_owned(),
            ..Scenario::default()
        },
        staged: None,
        user: None,
        workspace: &workspace.dir,
        scratch: &workspace.scratch,
        variables: agent.variables(),
        tool_variables: Default::default(),
        sandbox: None,
        access: Access::default(),
        deadline: Deadline::new(
            PATIENCE.min(project.config.run.timeout.0),
            &CancellationToken::new(),
        ),
        max_turns: 1,
        mcp: Default::default(),
    };
    let mut transcript = Transcript::default();
    match agent.play(&trial, &mut transcript).await {
        Ending::Completed | Ending::OutOfTurns | Ending::Picked | Ending::Hindered(_) => {
            Ok(format!(
                "{name} answers ({})",
                transcript.model.as_deref().unwrap_or("model not named")
            ))
        }
        Ending::Error(fault) => Err(unusable(project, env, name, &fault.message, "agent")),
        Ending::TimedOut | Ending::Interrupted => {
            Err(unusable(project, env, name, "it did not answer in time", "agent"))
        }
    }
}

/// What would contain the agent, or why nothing would. `None` if that is turned off or unknown.
pub fn containment(project: &Project, env: &Env, name: &str) -> Option<Result<String, String>> {
    let agent = agent::build(name, &project.config, &project.root, env)
        .ok()
        .filter(|_| project.config.run.sandbox != SandboxMode::Off)?;
    Some(
        Sandbox::detect(env)
            .and_then(|sandbox| agent.containment(&sandbox, false))
            .map(|enforced| enforced.by.unwrap_or_default()),
    )
}

pub async fn judge(project: &Project, env: &Env, offline: bool) -> Result<String> {
    let judge = Judge::new(&project.config, env)?;
    if offline {
        return Ok(format!("{} {UNTRIED}", judge.title()));
    }
    let request = JudgeRequest {
        system: "Reply with JSON only.".to_owned(),
        user: r#"Reply with {"ok": true}."#.to_owned(),
        schema: json!({ "type": "object", "properties": { "ok": { "type": "boolean" } }, "required": ["ok"], "additionalProperties": false }),
        shared: 0,
    };
    match Deadline::new(PATIENCE, &CancellationToken::new())
        .limit(judge.ask(&request, &CancellationToken::new()))
        .await
    {
        Ok(Ok(_)) => Ok(format!("{} answers", judge.title())),
        Ok(Err(fault)) => Err(unusable(project, env, &judge.title(), &fault.message, "judge")),
        Err(_) => Err(unusable(project, env, &judge.title(), "it did not answer in time", "judge")),
    }
}

fn unusable(project: &Project, env: &Env, name: &str, why: &str, section: &str) -> Error {
    let why = super::redactor(&project.config, env).text(why);
    Error::outage(format!("{name} cannot be used: {why}"))
        .hint(format!("check its login, and [{section}] in skillexam.toml"))
}
