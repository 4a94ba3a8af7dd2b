use super::{Context, Exit, context};
use crate::error::{Error, Result};
use crate::gate::deferral::{self, Deferral};
use crate::host;

/// Let the agent stop with an exam pending: once, to ask the user something, or until a commit
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillexam later --reason \"asking which tone the skill should take\"
  skillexam later --until commit --reason \"we are still drafting the steps\"")]
pub struct Args {
    /// Why the agent is stopping. It is shown to the user and logged
    #[arg(long, value_parser = context::reason)]
    reason: String,
    /// For the rest of this session, ask for an exam only once the edit is committed
    #[arg(long, value_name = "WHEN")]
    until: Option<Until>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Until {
    Commit,
}

#[derive(serde::Serialize)]
struct LaterJson {
    pending: Vec<String>,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let (root, env, ui) = (context.root()?, &context.env, &context.ui);
    let session = host::calling(env).and_then(|host| env.get(host.session_variable?));
    let until_commit = args.until.is_some();
    let Deferral { drafts, due, is_drafting } =
        deferral::defer(env, &root, session, &args.reason, until_commit)?;
    let commands = context.commands(&root);
    let run = commands.line("run --pending");
    if is_drafting {
        ui.say("In this session, an edit's exam now waits until the edit is committed.");
        if due.is_empty() {
            ui.next("Before you commit, run", run);
        } else {
            ui.say(format!(
                "This cannot wait, and is asked for at the next stop: {}.",
                due.join(", ")
            ));
            ui.next("See what it needs with", commands.line("status"));
        }
    } else if until_commit {
        return Err(Error::new("`--until commit` needs an agent's session in a git repository")
            .hint(format!(
                "to let one stop pass, run `{}`",
                commands.line("later --reason \"...\"")
            )));
    } else if !due.is_empty() {
        ui.say(format!(
            "The next stop will pass, if nothing is edited first. Still pending: {}.",
            due.join(", ")
        ));
        ui.next("Before the work is done, run", run);
    } else if drafts.is_empty() {
        ui.say("Nothing is pending for this session, so it may stop.");
    } else {
        ui.say(format!(
            "This session may stop, since a commit is awaited for {}.",
            drafts.join(", ")
        ));
        ui.next("Before you commit, run", run);
    }
    ui.object(&LaterJson { pending: [due, drafts].concat() });
    Ok(Exit::Success)
}
