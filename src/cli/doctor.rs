use serde_json::json;

use super::{Context, Exit, block_on};
use crate::config::SandboxMode;
use crate::error::{Error, Result};
use crate::guard::screen::{self, Screen};
use crate::install::doctor::{self, Diagnosis, Health};
use crate::project::Project;
use crate::report::{Line, Tone, moment};
use crate::root::{Root, SETTINGS};
use crate::rules::audit::Logged;
use crate::runner;
use crate::store::log;
use crate::subject::Problem;

/// Fire each installed hook as its host would, and check the agent and the judge
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillexam doctor\n  skillexam doctor --offline")]
pub struct Args {
    /// Do not send the agent and the judge a short test request
    #[arg(long)]
    offline: bool,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let (root, env) = (context.root()?, &context.env);
    let init = context.commands(&root).line("init");
    let mut findings = vec![match env.which("skillexam") {
        Some(path) => Diagnosis::ok("binary", format!("on the PATH, at {}", path.display())),
        None => Diagnosis::problem(
            "binary",
            "skillexam is not on the PATH, so hosts cannot call it",
            "add its folder to the PATH that your agent starts with",
        ),
    }];
    let project = Project::open(root.clone());
    findings.push(match &project {
        Ok(project) if project.config.source.is_some() => {
            Diagnosis::ok("settings", root.settings().to_string_lossy())
        }
        Ok(_) => Diagnosis::problem(
            "settings",
            format!("there is no {SETTINGS}, so hooks do nothing"),
            format!("run `{init}`"),
        ),
        Err(error) => problem("settings", error),
    });
    findings.extend(project.iter().flat_map(check_sight));
    block_on(async {
        findings.extend(doctor::check_hooks(&root, env, &init).await);
        if let Ok(project) = &project {
            findings.extend(check_models(project, context, args.offline).await);
        }
        Ok(())
    })?;
    findings.push(check_guard(&root, &context.commands(&root).line("guard pin")));
    let faults = log::read(&root).unwrap_or_default().into_iter().rev();
    findings.extend(
        faults
            .filter(|entry| {
                entry.at > jiff::Timestamp::now() - jiff::SignedDuration::from_hours(7 * 24)
            })
            .find_map(|entry| match entry.what {
                Logged::Fault { message } => Some(Diagnosis::warning(
                    "last fault",
                    format!("{}: {message}", moment(entry.at)),
                    "`skillexam audit` lists them all",
                )),
                _ => None,
            }),
    );

    for finding in &findings {
        let (tone, word) = match finding.health {
            Health::Ok => (Tone::Good, "ok"),
            Health::Note => (Tone::Faint, "note"),
            Health::Warning => (Tone::Doubtful, "warning"),
            Health::Problem => (Tone::Bad, "problem"),
        };
        context.ui.say(
            Line::headed(tone, word)
                .and(Tone::Strong, &finding.check)
                .plain(format!(": {}", finding.detail)),
        );
        let fix = finding.fix.iter().flat_map(|fix| fix.lines());
        let heads = std::iter::once("fix").chain(std::iter::repeat(""));
        context.ui.say_all(
            heads.zip(fix).map(|(head, line)| Line::headed(Tone::Command, head).plain(line)),
        );
    }
    let healthy = findings.iter().all(|finding| finding.health != Health::Problem);
    context.ui.object(&json!({ "healthy": healthy, "checks": findings }));
    Ok(Exit::failure_if(!healthy))
}

/// What keeps the gate, or a clone, from seeing the whole project.
fn check_sight(project: &Project) -> Vec<Diagnosis> {
    match project.git().and_then(|_| crate::gate::unseen::all(project)) {
        Err(error) => vec![problem("git", &error)],
        Ok(unseen) => {
            let warning = |it: Problem| {
                Diagnosis::warning("gate", it.error.message, it.error.hints.join("\n"))
            };
            unseen.into_iter().map(warning).chain(doctor::kept_from_clones(project)).collect()
        }
    }
}

fn check_guard(root: &Root, pin: &str) -> Diagnosis {
    match screen::self_test().and_then(|()| Screen::open(root)) {
        Err(error) => problem("guard", &error),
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

async fn check_models(project: &Project, context: &Context, offline: bool) -> Vec<Diagnosis> {
    let (config, env) = (&project.config, &context.env);
    let mut findings = Vec::new();
    match crate::agent::choose(&[], config, env) {
        Err(error) => findings.push(problem("agent", &error)),
        Ok(names) => {
            for name in names {
                let checked = runner::probe::agent(project, env, &name, offline).await;
                findings.push(checked.map_or_else(
                    |error| problem("agent", &error),
                    |detail| Diagnosis::ok("agent", detail),
                ));
                let confined = context.commands(&project.root).leave_sandbox(env);
                findings.extend(runner::probe::containment(project, env, &name).map(|contained| {
                    match contained {
                        Ok(by) => Diagnosis::ok("sandbox", format!("{name} is contained by {by}")),
                        Err(why) if confined.is_some() => {
                            Diagnosis::warning("sandbox", why, confined.unwrap_or_default())
                        }
                        Err(why) if config.run.sandbox == SandboxMode::Required => {
                            Diagnosis::problem("sandbox", why, "install what is missing")
                        }
                        Err(why) => Diagnosis::warning(
                            "sandbox",
                            why,
                            "install what is missing, or exams run uncontained",
                        ),
                    }
                }));
            }
        }
    }
    let exams = project
        .inventory
        .examined()
        .flat_map(|subject| &subject.exams)
        .filter_map(|exam| exam.load(&project.root).ok());
    let needed = config.judge.name.is_some()
        || exams.flat_map(|loaded| loaded.exam.scenarios).any(|scenario| scenario.needs_judge());
    findings.push(match runner::probe::judge(project, env, offline).await {
        Ok(detail) => Diagnosis::ok("judge", detail),
        Err(error) if needed => problem("judge", &error),
        Err(error) => Diagnosis { health: Health::Warning, ..problem("judge", &error) },
    });
    findings
}

fn problem(check: &str, error: &Error) -> Diagnosis {
    let detail = Error { hints: Vec::new(), ..error.clone() }.one_line();
    Diagnosis {
        fix: Some(error.hints.join("\n")).filter(|fix| !fix.is_empty()),
        ..Diagnosis::problem(check, detail, "")
    }
}
