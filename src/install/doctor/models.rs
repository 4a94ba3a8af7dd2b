//! Whether the agents and the judge can be used, and what would contain each agent.

use super::{Diagnosis, Health};
use crate::agent;
use crate::config::SandboxMode;
use crate::error::Result;
use crate::judge::Judge;
use crate::process::Env;
use crate::project::Project;
use crate::report::advice::Commands;
use crate::runner::probe::{self, Usable};

pub async fn check_agents(
    project: &Project,
    env: &Env,
    commands: &Commands,
    offline: bool,
) -> Vec<Diagnosis> {
    let names = match agent::choose(&[], &project.config, env) {
        Ok(names) => names,
        Err(error) => return vec![Diagnosis::of_error("agent", &error)],
    };
    let mut checks = Vec::new();
    for name in names {
        checks.push(diagnose("agent", probe::agent(project, env, &name, offline).await));
        checks.extend(check_sandbox(project, env, commands, &name));
    }
    checks
}

fn check_sandbox(
    project: &Project,
    env: &Env,
    commands: &Commands,
    agent: &str,
) -> Option<Diagnosis> {
    Some(match (probe::containment(project, env, agent)?, commands.leave_sandbox(env)) {
        (Ok(by), _) => Diagnosis::ok("sandbox", format!("{agent} is contained by {by}")),
        (Err(why), Some(way_out)) => Diagnosis::warning("sandbox", why, way_out),
        (Err(why), None) if project.config.run.sandbox == SandboxMode::Required => {
            Diagnosis::problem(
                "sandbox",
                why,
                "install what is missing, or use an agent that has a sandbox",
            )
        }
        (Err(why), None) => Diagnosis::warning(
            "sandbox",
            why,
            "install what is missing or use an agent that has a sandbox, or exams run uncontained",
        ),
    })
}

/// A judge that cannot be used is a problem only where the settings or an exam ask for one.
pub async fn check_judge(project: &Project, env: &Env, offline: bool) -> Vec<Diagnosis> {
    let settings = &project.config.judge;
    let exams = project.inventory.examined().flat_map(|subject| &subject.exams);
    let exams = exams.filter_map(|exam| exam.load(&project.root).ok());
    let mut scenarios = exams.flat_map(|loaded| loaded.exam.scenarios);
    let is_needed = settings.name.is_some()
        || scenarios.any(|scenario| scenario.needs_judge() || scenario.user.is_some());
    let mut judge = diagnose("judge", probe::judge(project, env, offline).await);
    if judge.health == Health::Problem && !is_needed {
        judge.health = Health::Warning;
    }
    let mut checks = vec![judge];
    if let Some(model) = settings.user_model.as_deref() {
        checks.push(diagnose("user_model", probe::user(project, env, model, offline).await));
    }
    checks
}

pub async fn check_billing(project: &Project, env: &Env) -> Option<Diagnosis> {
    let agents = agent::choose(&[], &project.config, env).unwrap_or_default();
    let judge = Judge::new(&project.config, env).ok().map(|judge| judge.name);
    let warning = probe::billing(agents.into_iter().chain(judge), env).await?;
    Some(Diagnosis { health: Health::Warning, ..Diagnosis::of_error("billing", &warning) })
}

fn diagnose(check: &str, found: Result<Usable>) -> Diagnosis {
    match found {
        Ok(Usable { detail, doubt: None }) => Diagnosis::ok(check, detail),
        Ok(Usable { detail, doubt: Some(doubt) }) => Diagnosis::warning(
            check,
            format!("{detail}, but {}", doubt.message),
            doubt.hints.join("\n"),
        ),
        Err(error) => Diagnosis::of_error(check, &error),
    }
}
