//! `init --ci`.

use serde::Serialize;

use super::{FileChange, carry_out};
use crate::cli::{Context, Exit};
use crate::config::Config;
use crate::error::Result;
use crate::install::ci::{Source, Workflows};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Write two GitHub workflows instead: one for pull requests, and a weekly one
    #[arg(long, conflicts_with_all = ["host", "allow_run"])]
    pub ci: bool,
    /// Where the workflows get skillexam: the URL or path of a .whl or .tgz package, GIT_URL#TAG,
    /// npm:SPEC or pypi:SPEC
    #[arg(long, requires = "ci")]
    source: Option<Source>,
}

#[derive(Serialize)]
struct CiOutput<'a> {
    dry_run: bool,
    files: Vec<FileChange>,
    secrets: Vec<&'a str>,
}

pub fn run(args: &Args, dry_run: bool, context: &Context) -> Result<Exit> {
    let (root, ui) = (context.root()?, &context.ui);
    let workflows = Workflows::plan(&root, &Config::load(&root)?, args.source.as_ref())?;
    let files = carry_out(context, &root, &workflows.edits, dry_run)?;
    let secrets = workflows.keys.iter().map(String::as_str).chain(workflows.judge_keys.clone());
    ui.object(&CiOutput { dry_run, files, secrets: secrets.collect() });
    if workflows.lack_a_source() {
        ui.warn(format!(
            "the workflows will fail until they know where to install skillexam from. Run `{}`, with the URL or path of a Linux package, or with a git URL.",
            context.commands(&root).line("init --ci --source SOURCE")
        ));
    }
    ui.say(format!("\nThey read these repository secrets: {}.", workflows.keys.join(", ")));
    ui.say("Without one they run no exam, and gate on the committed receipts.");
    if !workflows.judge_keys.is_empty() {
        let keys = workflows.judge_keys.join(" or ");
        ui.say(format!("Criteria that need a judge also need {keys}."));
    }
    if let Some(key) = workflows.keys.first() {
        ui.next("To add one", format!("gh secret set {key}"));
    }
    Ok(Exit::Success)
}
