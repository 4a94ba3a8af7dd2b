use super::{Context, Exit, block_on};
use crate::error::Result;
use crate::install::doctor::{self, Diagnosis, Health};
use crate::report::{Line, Tone};

/// Fire each installed hook as its host would, and check the agent and the judge
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillexam doctor\n  skillexam doctor --offline")]
pub struct Args {
    /// Do not send the agent and the judge a short test request
    #[arg(long)]
    offline: bool,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let root = context.root()?;
    let commands = context.commands(&root);
    let report =
        block_on(async { Ok(doctor::check(&root, &context.env, &commands, args.offline).await) })?;
    context.ui.say_all(report.checks.iter().flat_map(lines));
    context.ui.object(&report);
    Ok(Exit::failure_if(!report.healthy))
}

fn lines(diagnosis: &Diagnosis) -> impl Iterator<Item = Line> {
    let (tone, word) = match diagnosis.health {
        Health::Ok => (Tone::Good, "ok"),
        Health::Note => (Tone::Faint, "note"),
        Health::Warning => (Tone::Doubtful, "warning"),
        Health::Problem => (Tone::Bad, "problem"),
    };
    let head = Line::headed(tone, word)
        .and(Tone::Strong, &diagnosis.check)
        .plain(format!(": {}", diagnosis.detail));
    let fix = diagnosis.fix.iter().flat_map(|fix| fix.lines());
    let labels = std::iter::once("fix").chain(std::iter::repeat(""));
    let fix = labels.zip(fix).map(|(label, line)| Line::headed(Tone::Command, label).plain(line));
    std::iter::once(head).chain(fix)
}
