mod edits;

use serde_json::json;

pub use self::edits::carry_out;
use super::{Context, Exit};
use crate::error::{Error, Result};
use crate::host::{self, HOSTS, Host, SandboxRule};
use crate::install::{self, allow_run};
use crate::project::Project;
use crate::report::{Line, Tone};
use crate::root::Root;
use crate::text::{count, either};

/// Write the settings file, the ignore rule and the hooks
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillexam init\n  skillexam init --host codex --host gemini --dry-run\n  skillexam init --user"
)]
pub struct Args {
    #[arg(long, value_name = "HOST", help = host_help())]
    host: Vec<String>,
    #[arg(long, help = allow_run_help())]
    allow_run: bool,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    ci: super::init_ci::Args,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    if args.ci.ci {
        return super::init_ci::run(&args.ci, args.dry_run, context);
    }
    let (root, ui) = (context.root()?, &context.ui);
    let hosts = if args.host.is_empty() {
        pick_hosts(context, &root)
    } else {
        host::all_named(&args.host)?
    };
    if args.allow_run && hosts.iter().all(|host| host.sandbox_rule.is_none()) {
        let flags = either(with_a_sandbox().map(|host| format!("`--host {}`", host.name)));
        return Err(Error::new("none of these hosts has a sandbox rule to write")
            .hint(format!("add {flags}")));
    }
    let edits = install::plan_install(&root, &hosts, args.allow_run, &context.env)?;
    let files = carry_out(context, &root, &edits, args.dry_run)?;
    let mut reports = Vec::new();
    for host in hosts {
        for finding in install::doctor::obstacles(&root, host, &context.env) {
            let fix = finding.fix.unwrap_or_default();
            ui.warn(format!("{}: {}; {fix}.", finding.check, finding.detail));
        }
        let notes = notes(args, context, &root, host);
        if !notes.is_empty() {
            ui.say(Line::from("\n").and(Tone::Strong, host.title));
            ui.say_all(notes.iter().map(|note| Line::from(format!("  {note}"))));
        }
        reports.push(json!({ "name": host.name, "notes": notes }));
    }
    ui.object(&json!({ "dry_run": args.dry_run, "files": files, "hosts": reports }));
    if args.dry_run {
        return Ok(Exit::Success);
    }
    if context.env.which("skillexam").is_none() {
        ui.warn("skillexam is not on the PATH, where the committed hooks look for it. Install it with `cargo install`.");
    }
    let project = Project::open(root)?;
    for finding in install::doctor::kept_from_clones(&project) {
        let fix = finding.fix.unwrap_or_default();
        ui.warn(format!("{}: {}; {fix}.", finding.check, finding.detail));
    }
    let (subjects, examined) =
        (project.inventory.subjects.len(), project.inventory.examined().count());
    let commands = context.commands(&project.root);
    ui.say(format!("\nFound {}, {examined} with an exam.", count(subjects, "subject")));
    super::import::tell_of_evals(context, &project);
    ui.next("See them", commands.line("list"));
    ui.next("Check that the hooks fire", commands.line("doctor"));
    Ok(Exit::Success)
}

/// The hosts in use, or else the first in the table. Says which, and why.
fn pick_hosts(context: &Context, root: &Root) -> Vec<&'static Host> {
    let mut picked = install::hosts_in_use(root, &context.env);
    if picked.is_empty() {
        picked.push((HOSTS[0], "no agent was found; `--host` picks another".to_owned()));
    }
    context.ui.say_all(picked.iter().map(|(host, why)| {
        Line::headed(Tone::Good, "Picked").plain(host.title).and(Tone::Faint, format!(" ({why})"))
    }));
    picked.into_iter().map(|(host, _)| host).collect()
}

fn with_a_sandbox() -> impl Iterator<Item = &'static Host> {
    HOSTS.iter().copied().filter(|host| host.sandbox_rule.is_some())
}

fn host_help() -> String {
    format!("{}; may be repeated [default: those in use]", either(host::names()))
}

fn allow_run_help() -> String {
    let hosts = either(with_a_sandbox().map(|host| host.title));
    format!(
        "Also let `skillexam run`, and whatever it starts, out of the sandbox of {hosts} without asking"
    )
}

fn notes(args: &Args, context: &Context, root: &Root, host: &Host) -> Vec<String> {
    let mut notes = install::notes(root, host, &context.env);
    let (env, allows) = (&context.env, SandboxRule::ALLOWS);
    let written = allow_run::path(root, host).filter(|_| args.allow_run).map(str::to_owned);
    if let Some(file) = allow_run::in_force(root, host, env).or(written) {
        notes.push(format!("{file} {allows}."));
    } else if allow_run::is_needed(root, host, env) {
        let allow = context.commands(root).line(&format!("init --host {} --allow-run", host.name));
        notes.push(format!(
            "Its sandbox stops the agent that an exam starts. `{allow}` writes a rule that {allows}."
        ));
    }
    notes
}
