use super::{Context, Exit, context};
use crate::error::Result;
use crate::gate::close_out;
use crate::host;

/// Let the agent's next stop pass, so that it can ask the user something. The pending list stays
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  skillexam later --reason \"asking which tone the skill should take\""
)]
pub struct Args {
    /// Why the agent is stopping. It is shown to the user and logged
    #[arg(long, value_parser = context::reason)]
    reason: String,
}

#[derive(serde::Serialize)]
struct LaterJson {
    pending: Vec<String>,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let (root, env, ui) = (context.root()?, &context.env, &context.ui);
    let session = host::calling(env).and_then(|host| env.get(host.session_variable?));
    let subjects = close_out::defer(env, &root, session, &args.reason)?;
    if subjects.is_empty() {
        ui.say("Nothing is pending for this session, so it may stop.");
    } else {
        ui.say(format!(
            "The next stop will pass, if nothing is edited first. Still pending: {}.",
            subjects.join(", ")
        ));
        ui.next("Before the work is done, run", context.commands(&root).line("run --pending"));
    }
    ui.object(&LaterJson { pending: subjects });
    Ok(Exit::Success)
}
