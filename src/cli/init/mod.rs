mod ci;
mod edits;

use serde::Serialize;

pub use self::edits::{FileChange, carry_out};
use super::{Context, Exit};
use crate::error::Result;
use crate::host::{self, Host};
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
    ci: ci::Args,
}

#[derive(Serialize)]
struct InitOutput {
    dry_run: bool,
    files: Vec<FileChange>,
    hosts: Vec<HostNotes>,
}

#[derive(Serialize)]
struct HostNotes {
    name: &'static str,
    notes: Vec<String>,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    if args.ci.ci {
        return ci::run(&args.ci, args.dry_run, context);
    }
    let (root, ui) = (context.root()?, &context.ui);
    let hosts = if args.host.is_empty() {
        pick_hosts(context, &root)
    } else {
        host::all_named(&args.host)?
    };
    let edits = install::plan_install(&root, &hosts, args.allow_run, &context.env)?;
    let files = carry_out(context, &root, &edits, args.dry_run)?;
    let mut reports = Vec::new();
    for host in hosts {
        for finding in install::doctor::obstacles(&root, host, &context.env) {
            ui.warn(finding.one_line());
        }
        let mut notes = install::notes(&root, host, &context.env);
        let commands = context.commands(&root);
        notes.extend(allow_run::note(&root, host, &context.env, args.allow_run, &commands));
        if !notes.is_empty() {
            ui.say(Line::from("\n").and(Tone::Strong, host.title));
            ui.say_all(notes.iter().map(|note| Line::from(format!("  {note}"))));
        }
        reports.push(HostNotes { name: host.name, notes });
    }
    ui.object(&InitOutput { dry_run: args.dry_run, files, hosts: reports });
    if args.dry_run {
        return Ok(Exit::Success);
    }
    let binary = install::binary::check(&context.env);
    if let Some(fix) = binary.fix {
        ui.warn(format!("{}. To mend that, {fix}.", binary.detail));
    }
    let project = Project::open(root)?;
    for finding in install::doctor::kept_from_clones(&project) {
        ui.warn(finding.one_line());
    }
    let subjects = &project.inventory.subjects;
    let examined = subjects.iter().filter(|subject| subject.can_be_run()).count();
    let commands = context.commands(&project.root);
    ui.say(format!("\nFound {}, {examined} with an exam.", count(subjects.len(), "subject")));
    super::import::tell_of_evals(context, &project);
    ui.next("See them", commands.line("list --all"));
    if examined == 0 && !subjects.is_empty() {
        ui.next("Give one an exam", commands.line("new PATH"));
    }
    ui.next("Check that the hooks fire", commands.line("doctor"));
    Ok(Exit::Success)
}

/// Says which, and why.
fn pick_hosts(context: &Context, root: &Root) -> Vec<&'static Host> {
    let picked = install::default_hosts(root, &context.env);
    context.ui.say_all(picked.iter().map(|(host, why)| {
        Line::headed(Tone::Good, "Picked").plain(host.title).and(Tone::Faint, format!(" ({why})"))
    }));
    picked.into_iter().map(|(host, _)| host).collect()
}

fn host_help() -> String {
    format!("{}; may be repeated [default: those in use]", either(host::names()))
}

fn allow_run_help() -> String {
    let hosts = either(allow_run::hosts().map(|host| host.title));
    format!(
        "Also let `skillexam run`, and whatever it starts, out of the sandbox of {hosts} without asking"
    )
}
