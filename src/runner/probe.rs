//! Finds out whether the agent and the judge can be used, with the smallest request that tells.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::user::ModelUser;
use super::workspace::Workspace;
use crate::agent::{self, PreparedTrial, SimulatedUser, claude_code};
use crate::config::{Config, SandboxMode};
use crate::error::{Error, Result};
use crate::judge::{Judge, JudgedCriterion, WithheldText};
use crate::model::exam::{Needs, Scenario, Span};
use crate::model::transcript::{Ending, Fault, Transcript};
use crate::process::sandbox::{Access, Sandbox};
use crate::process::{Deadline, Env};
use crate::project::Project;

const PATIENCE: Duration = Duration::from_mins(1);
const UNTRIED: &str = "is set up; no request was sent";
const LATE: &str = "it did not answer in time";

/// What was found of something that can be used.
pub struct Usable {
    pub detail: String,
    /// Why it may not work all the same.
    pub doubt: Option<Error>,
}

impl From<String> for Usable {
    fn from(detail: String) -> Self {
        Self { detail, doubt: None }
    }
}

pub async fn agent(project: &Project, env: &Env, name: &str, offline: bool) -> Result<Usable> {
    let agent = agent::build(name, &project.config, &project.root, env)?;
    // Somebody's own program may do anything when it is started, so it is only looked for.
    if let Some(program) = agent.own_program() {
        let missing = || {
            Error::new(format!("`{program}` is not a program that can be run"))
                .hint("correct [agent] `command`")
        };
        return env
            .which(program)
            .map(|_| format!("{name}: `{program}` is there").into())
            .ok_or_else(missing);
    }
    if offline {
        return Ok(format!("{name} {UNTRIED}").into());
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
    let tried = agent.try_out(&trial).await.map_err(|ending| match ending {
        Ending::Error(fault) => unusable(project, env, name, &fault, "agent"),
        _ => unusable(project, env, name, &Fault::new(LATE), "agent"),
    })?;
    let model = tried.model.as_deref().unwrap_or("model not named");
    let detail = with_detour(format!("{name} answers ({model})"), tried.detour);
    Ok(Usable { detail, doubt: tried.doubt })
}

/// A warning where one of these agents and judges would bill what the user may not expect.
pub async fn billing(mut names: impl Iterator<Item = impl AsRef<str>>, env: &Env) -> Option<Error> {
    names.find(|name| name.as_ref() == claude_code::LAUNCHER.name)?;
    claude_code::login::key_over_subscription(env).await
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

/// Has one criterion judged as a trial's would be, since a service may refuse just such a request.
pub async fn judge(project: &Project, env: &Env, offline: bool) -> Result<Usable> {
    let judge = Judge::new(&with_less_patience(&project.config), env)?.for_a_tryout();
    let title = judge.title();
    if offline {
        return Ok(with_detour(format!("{title} {UNTRIED}"), judge.detour()).into());
    }
    let mut transcript = Transcript::default();
    transcript.hear("Say hello.");
    transcript.say("Hello!");
    let text = "The agent greets the user.".to_owned();
    let criterion = JudgedCriterion { id: "greets".to_owned(), text, needs: Needs::default() };
    let (criteria, cancel) = ([criterion], CancellationToken::new());
    let scoring = judge.score(&transcript, &criteria, &WithheldText::default(), &cancel).await;
    if let Some(fault) = scoring.fault() {
        return Err(unusable(project, env, &title, &fault, "judge"));
    }
    Ok(with_detour(format!("{title} answers"), judge.detour()).into())
}

/// The model that plays a scenario's `user`, which need not be able to judge.
pub async fn user(project: &Project, env: &Env, model: &str, offline: bool) -> Result<Usable> {
    let mut config = with_less_patience(&project.config);
    config.judge.model = Some(model.to_owned());
    let (judge, cancel) = (Judge::new(&config, env)?, CancellationToken::new());
    let title = judge.title();
    if offline {
        return Ok(format!("{title} {UNTRIED}").into());
    }
    let (redactor, usage) = (&super::redactor(&config, env), Default::default());
    let user =
        ModelUser { brief: "You want tea.", model: &judge, redactor, cancel: &cancel, usage };
    let reply = user.consider(&Transcript::default(), Some("Tea or coffee?")).await;
    reply.map_err(|fault| unusable(project, env, &title, &fault, "judge"))?;
    Ok(format!("{title} answers").into())
}

fn with_less_patience(config: &Config) -> Config {
    let mut config = config.clone();
    let judge = &mut config.judge;
    // Whoever has a slow judge has said so.
    judge.timeout = judge.timeout.or(Some(Span(PATIENCE.min(config.run.timeout.0))));
    config
}

fn with_detour(detail: String, detour: Option<String>) -> String {
    detour.into_iter().fold(detail, |detail, detour| format!("{detail}, {detour}"))
}

fn unusable(project: &Project, env: &Env, name: &str, fault: &Fault, section: &str) -> Error {
    let message = super::redactor(&project.config, env).text(&fault.message);
    let otherwise = format!("check its login, or change [{section}] `model` in skillexam.toml");
    let (why, cure) = split_cure(&message).unwrap_or((&message, &otherwise));
    Error::outage(format!("{name} cannot be used: {why}")).hint(cure)
}

/// A fault's cure ends its message, in brackets, and names a setting or a command.
fn split_cure(message: &str) -> Option<(&str, &str)> {
    let open = message.strip_suffix(')')?;
    let mut splits = open.rmatch_indices(" (").map(|(at, _)| (&open[..at], &open[at + 2..]));
    let is_whole = |cure: &str| cure.matches('(').count() == cure.matches(')').count();
    splits.find(|(_, cure)| is_whole(cure)).filter(|(_, cure)| cure.contains('`'))
}
