//! `init --ci`.

use serde::Serialize;

use super::{FileChange, carry_out};
use crate::cli::{Context, Exit};
use crate::config::Config;
use crate::error::Result;
use crate::install::ci::Workflows;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Write two GitHub workflows instead: one for pull requests, and a weekly one
    #[arg(long, conflicts_with_all = ["host", "allow_run"])]
    pub ci: bool,
    /// The git URL that the workflows install skillexam from, with #TAG or #COMMIT to pin it
    #[arg(long, value_name = "URL", requires = "ci", value_parser = git_url)]
    source: Option<String>,
}

#[derive(Serialize)]
struct CiOutput<'a> {
    dry_run: bool,
    files: Vec<FileChange>,
    secrets: Vec<&'a str>,
}

pub fn run(args: &Args, dry_run: bool, context: &Context) -> Result<Exit> {
    let (root, ui) = (context.root()?, &context.ui);
    let workflows = Workflows::plan(&root, &Config::load(&root)?, args.source.as_deref())?;
    let files = carry_out(context, &root, &workflows.edits, dry_run)?;
    let secrets = workflows.keys.iter().map(String::as_str).chain(workflows.judge_keys.clone());
    ui.object(&CiOutput { dry_run, files, secrets: secrets.collect() });
    if workflows.lack_a_source() {
        ui.warn(format!(
            "the workflows will fail until they know where to install skillexam from. Run `{}`.",
            context.commands(&root).line("init --ci --source GIT_URL")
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

fn git_url(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    let (_, rest) = (text.split_once("://").filter(|_| !text.contains(char::is_whitespace)))
        .ok_or("write a URL that cargo can install from, such as https://HOST/OWNER/skillexam")?;
    let login = rest.split('/').next().and_then(|host| host.rsplit_once('@'));
    if login.is_some_and(|(login, _)| login.contains(':')) {
        return Err("leave the password out, since the workflows are committed");
    }
    Ok(text.to_owned())
}
