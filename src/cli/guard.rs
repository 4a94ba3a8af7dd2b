mod check;
mod pin;
mod probe;
mod scan;
mod show;

use super::{Context, Exit};
use crate::error::Result;
use crate::guard::drift;
use crate::guard::find::FoundImports;
use crate::guard::lock::Lock;
use crate::project::Project;

/// Pin, check and scan the skills that come from someone else
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillexam guard scan\n  skillexam guard pin\n  skillexam guard check"
)]
pub struct Args {
    #[command(subcommand)]
    command: GuardCommand,
}

#[derive(clap::Subcommand)]
enum GuardCommand {
    Scan(scan::Args),
    Pin(pin::Args),
    Check(check::Args),
    Probe(probe::Args),
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    match &args.command {
        GuardCommand::Scan(args) => scan::run(args, context),
        GuardCommand::Probe(args) => probe::run(args, context),
        GuardCommand::Pin(args) => pin::run(args, context),
        GuardCommand::Check(args) => check::run(args, context),
    }
}

/// What the lock answers for, with a warning for each place that could not be searched.
fn pinnable(context: &Context, project: &Project, lock: &Lock) -> Result<FoundImports> {
    let mut found = FoundImports::everywhere(&project.root, &project.config)?;
    drift::narrow(&project.root, &project.config, lock, &mut found)?;
    for (path, why) in &found.unreadable {
        context.ui.warn(format!("{path} was not searched: {why}"));
    }
    Ok(found)
}
