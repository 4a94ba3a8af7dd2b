use serde::Serialize;

use super::{Context, Exit, init};
use crate::error::Result;
use crate::host::{self, HOSTS};
use crate::install;

/// Remove our hooks, and nothing else. Settings, exams and receipts stay
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillexam uninstall\n  skillexam uninstall --user")]
pub struct Args {
    /// Remove only this host's hooks; may be repeated
    #[arg(long, value_name = "HOST")]
    host: Vec<String>,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
}

#[derive(Serialize)]
struct UninstallOutput {
    dry_run: bool,
    files: Vec<init::FileChange>,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let root = context.root()?;
    let hosts = if args.host.is_empty() { HOSTS.to_vec() } else { host::all_named(&args.host)? };
    let mut edits = install::plan_uninstall(&root, &hosts)?;
    edits.retain(install::Edit::changes_something);
    let files = init::carry_out(context, &root, &edits, args.dry_run)?;
    context.ui.object(&UninstallOutput { dry_run: args.dry_run, files });
    if args.dry_run && !edits.is_empty() {
        return Ok(Exit::Success);
    }
    let purpose = if edits.is_empty() {
        "No hooks of ours are installed. To install them"
    } else {
        "To install them again"
    };
    context.ui.next(purpose, context.commands(&root).line("init"));
    Ok(Exit::Success)
}
