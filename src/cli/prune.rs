use serde::Serialize;

use super::{Context, Exit};
use crate::error::Result;
use crate::gate::prune::Obsolete;
use crate::text::count;

/// Remove passing receipts for content that is gone. Red receipts and other records stay
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillexam prune --dry-run")]
pub struct Args {
    /// Show what would be removed, and remove nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Serialize)]
struct PruneJson {
    dry_run: bool,
    removed: Vec<String>,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let (project, ui) = (context.project()?, &context.ui);
    let obsolete = Obsolete::find(&project, &context.ledger(&project))?;
    for problem in &obsolete.unseen {
        ui.warn(format!("{}. Receipts that may depend on it are kept.", problem.error.one_line()));
    }
    if !args.dry_run {
        obsolete.remove()?;
    }
    let mut removed: Vec<_> = obsolete.files.iter().map(|it| project.root.relative(it)).collect();
    removed.sort();
    removed.iter().for_each(|path| ui.say(format!("  {path}")));
    let verb = if args.dry_run { "Would remove" } else { "Removed" };
    ui.say(format!("{verb} {}.", count(removed.len(), "receipt")));
    ui.object(&PruneJson { dry_run: args.dry_run, removed });
    Ok(Exit::Success)
}
