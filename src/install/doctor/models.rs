//! Whether the agents and the judge can be used, and what would contain each agent.

use super::{Diagnosis, Health};
use crate::agent;
use crate::config::SandboxMode;
use crate::process::Env;
use crate::project::Project;
use crate::report::advice::Commands;
use crate::runner::probe;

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
        checks.push(match probe::agent(project, env, &name, offline).await {
            Ok(detail) => Diagnosis::ok("agent", detail),
            Err(error) => Diagnosis::of_error("agent", &error),
        });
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
            Diagnosis::problem("sandbox", why, "install what is missing")
        }
        (Err(why), None) => {
            Diagnosis::warning("sandbox", why, "install what is missing, or exams run uncontained")
        }
    })
}

/// A judge that cannot be used is a problem only where the settings or an exam ask for one.
pub async fn check_judge(project: &Project, env: &Env, offline: bool) -> Diagnosis {
    let exams = project.inventory.examined().flat_map(|subject| &subject.exams);
    let exams = exams.filter_map(|exam| exam.load(&project.root).ok());
    let needed = project.config.judge.name.is_some()
        || exams.flat_map(|loaded| loaded.exam.scenarios).any(|scenario| scenario.needs_judge());
    match probe::judge(project, env, offline).await {
        Ok(detail) => Diagnosis::ok("judge", detail),
        Err(error) if needed => Diagnosis::of_error("judge", &error),
        Err(error) => Diagnosis { health: Health::Warning, ..Diagnosis::of_error("judge", &error) },
    }
}
