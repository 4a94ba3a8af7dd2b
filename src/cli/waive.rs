use serde::Serialize;

use super::{Context, Exit, context};
use crate::error::Result;
use crate::gate::review;
use crate::report::{Line, Tone};

/// Let a subject through the gate without a pass, for its present content only
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillexam waive save-state --reason \"the model API is down\"")]
pub struct Args {
    /// A subject's name, or any path in it or its exam
    target: String,
    /// Why the exam is not being passed. It is recorded and audited
    #[arg(long, value_parser = context::reason)]
    reason: String,
}

#[derive(Serialize)]
struct WaiveJson<'a> {
    subject: &'a str,
    /// `None` where there is nothing to waive.
    record: Option<&'a str>,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let (project, ui) = (context.project()?, &context.ui);
    let subject = project.resolve_one(&args.target, &context.env.cwd)?;
    if !subject.has_exam() {
        return Err(crate::project::no_exam(subject));
    }
    let signature = context.signature(&project, &args.reason)?;
    let by_agent = signature.agent_shell.is_some();
    let file = review::waive(&project, &context.ledger(&project), subject, signature)?;
    let record = file.map(|file| project.root.relative(&file));
    ui.object(&WaiveJson { subject: &subject.path, record: record.as_deref() });
    let Some(record) = record else {
        ui.say(format!("{} passes its exam as it is, so there is nothing to waive.", subject.path));
        return Ok(Exit::Success);
    };
    let commands = context.commands(&project.root);
    ui.say(
        Line::of(Tone::Doubtful, "Waived ")
            .plain(format!("{}, until its next edit. Recorded in {record}.", subject.path)),
    );
    if by_agent {
        ui.next(
            "Tell the user. CI takes an agent's waiver only once a person has run",
            commands.line("review --accept"),
        );
    }
    ui.next("It stays in the audit until it passes", commands.on("run", &[&subject.path]));
    Ok(Exit::Success)
}
