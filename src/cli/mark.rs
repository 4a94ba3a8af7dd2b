use serde::Serialize;

use super::{Context, Exit};
use crate::authoring::marking::mark;
use crate::error::Result;
use crate::report::{Line, Tone};

/// Put one line in each subject that has an exam, naming the command that runs it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillexam mark\n  skillexam mark --check")]
pub struct Args {
    /// Subjects to mark. The default is all that have an exam
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Change nothing, and exit with 1 if a marker is missing
    #[arg(long)]
    check: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum MarkJson<'a> {
    Missing(&'a [&'a str]),
    Marked(&'a [&'a str]),
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let (project, ui) = (context.project()?, &context.ui);
    let subjects = match args.targets.as_slice() {
        [] => project.inventory.examined().collect(),
        targets => project.resolve_examined(targets, &context.env.cwd)?,
    };
    let (mut unmarked, mut unreadable) = (Vec::new(), false);
    for subject in subjects {
        match mark(&project.root, subject, args.check) {
            Ok(false) => {}
            Ok(true) => {
                let head = if args.check {
                    Line::headed(Tone::Bad, "Unmarked")
                } else {
                    Line::headed(Tone::Good, "Marked")
                };
                ui.say(head.plain(&subject.main));
                unmarked.push(subject.path.as_str());
            }
            Err(error) => {
                ui.error(&error);
                unreadable = true;
            }
        }
    }
    if unmarked.is_empty() && !unreadable {
        ui.say("Every subject that has an exam has its marker.");
    } else if args.check && !unmarked.is_empty() {
        ui.next("Add the markers", context.commands(&project.root).line("mark"));
    }
    ui.object(&if args.check { MarkJson::Missing(&unmarked) } else { MarkJson::Marked(&unmarked) });
    Ok(if unreadable { Exit::Usage } else { Exit::failure_if(args.check && !unmarked.is_empty()) })
}
