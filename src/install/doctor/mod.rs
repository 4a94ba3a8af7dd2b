//! Checks everything that the gate and a run depend on.

mod clones;
mod diagnosis;
mod hooks;
mod models;
mod obstacles;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

pub use self::clones::kept_from_clones;
pub use self::diagnosis::{Diagnosis, Health};
pub use self::hooks::{ALIVE, PROBE_MARK};
pub use self::obstacles::obstacles;
use crate::guard::screen::{self, Screen};
use crate::process::Env;
use crate::project::Project;
use crate::report::advice::Commands;
use crate::report::moment;
use crate::root::{Root, SETTINGS};
use crate::rules::audit::Logged;
use crate::store::log;
use crate::subject::Problem;

/// An older fault of a hook is left to `audit`.
const RECENT: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Serialize)]
pub struct DoctorReport {
    pub healthy: bool,
    pub checks: Vec<Diagnosis>,
}

/// With `offline`, no request goes to the agent or the judge.
pub async fn check(root: &Root, env: &Env, commands: &Commands, offline: bool) -> DoctorReport {
    let (project, init) = (Project::open(root.clone()), commands.line("init"));
    let mut checks = vec![super::binary::check(env)];
    checks.push(match &project {
        Ok(project) if project.config.source.is_some() => {
            Diagnosis::ok("settings", root.settings().to_string_lossy())
        }
        Ok(_) => Diagnosis::problem(
            "settings",
            format!("there is no {SETTINGS}, so hooks do nothing"),
            format!("run `{init}`"),
        ),
        Err(error) => Diagnosis::of_error("settings", error),
    });
    checks.extend(project.iter().flat_map(check_sight));
    checks.extend(hooks::check_hooks(root, env, &init).await);
    if let Ok(project) = &project {
        checks.extend(models::check_agents(project, env, commands, offline).await);
        checks.extend(models::check_judge(project, env, offline).await);
        checks.extend(models::check_billing(project, env).await);
    }
    checks.push(check_guard(root, &commands.line("guard pin")));
    checks.extend(last_fault(root));
    DoctorReport { healthy: checks.iter().all(|check| check.health != Health::Problem), checks }
}

/// What keeps the gate, or a clone, from seeing the whole project.
fn check_sight(project: &Project) -> Vec<Diagnosis> {
    match project.git().and_then(|_| crate::gate::unseen::all(project)) {
        Err(error) => vec![Diagnosis::of_error("git", &error)],
        Ok(unseen) => {
            let warning = |it: Problem| {
                Diagnosis::warning("gate", it.error.message, it.error.hints.join("\n"))
            };
            unseen.into_iter().map(warning).chain(kept_from_clones(project)).collect()
        }
    }
}

fn check_guard(root: &Root, pin: &str) -> Diagnosis {
    match screen::self_test().and_then(|()| Screen::open(root)) {
        Err(error) => Diagnosis::of_error("guard", &error),
        Ok(screen) => {
            let mode = match screen {
                None => format!("it is off until `{pin}` writes a lock file"),
                Some(screen) if screen.blocks() => "it withholds what is not pinned".to_owned(),
                Some(_) => "it warns of what is not pinned".to_owned(),
            };
            Diagnosis::ok("guard", format!("the self-test passed; {mode}"))
        }
    }
}

fn last_fault(root: &Root) -> Option<Diagnosis> {
    let entries = log::read(root).unwrap_or_default().into_iter().rev();
    let mut recent = entries.filter(|entry| entry.at > Timestamp::now() - RECENT);
    recent.find_map(|entry| {
        let Logged::Fault { message } = entry.what else { return None };
        let detail = format!("{}: {message}", moment(entry.at));
        Some(Diagnosis::warning("last fault", detail, "`skillexam audit` lists them all"))
    })
}
