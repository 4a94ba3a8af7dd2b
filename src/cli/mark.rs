use super::{Context, Exit};
use crate::error::{Error, Result};
use crate::project::Project;
use crate::report::{Line, Tone};
use crate::store;
use crate::subject::{Kind, Subject, marker};
use crate::text::{self, MIB};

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

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let (project, ui) = (context.project()?, &context.ui);
    let subjects = match args.targets.as_slice() {
        [] => project.inventory.examined().collect(),
        targets => project.resolve_examined(targets, &context.env.cwd)?,
    };
    let (mut unmarked, mut unreadable) = (Vec::new(), false);
    for subject in subjects {
        match mark(&project, subject, args.check) {
            Ok(false) => {}
            Ok(true) => {
                let head = if args.check {
                    Line::headed(Tone::Bad, "Unmarked")
                } else {
                    Line::headed(Tone::Good, "Marked")
                };
                ui.say(head.plain(&subject.main));
                unmarked.push(&subject.path);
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
    ui.object(&serde_json::json!({ if args.check { "missing" } else { "marked" }: unmarked }));
    Ok(if unreadable { Exit::Usage } else { Exit::failure_if(args.check && !unmarked.is_empty()) })
}

/// Returns whether the marker was missing.
pub fn mark(project: &Project, subject: &Subject, only_check: bool) -> Result<bool> {
    // A manifest is JSON, which has no comments.
    if subject.kind == Kind::Plugin {
        return Ok(false);
    }
    let file = project.root.path(&subject.main);
    let text = String::from_utf8(text::read_bytes(&file, 8 * MIB)?).map_err(|_| {
        Error::new(format!("{} is not UTF-8 text", subject.main)).hint("save it as UTF-8")
    })?;
    if text.lines().next().is_some_and(|first| first.contains('\r')) {
        return Err(Error::new(format!("{} has CR-only line ends", subject.main))
            .hint("save it with LF or CRLF line ends, then run `skillexam mark`"));
    }
    let line = marker::line(&subject.path, subject.file_name(), project.root.is_personal());
    if marker::is_in(&text, &line) {
        return Ok(false);
    }
    if !only_check {
        // With `freshness = "time"`, a new modification time would make the receipts stale.
        let modified = filetime::FileTime::from_last_modification_time(&fs_err::metadata(&file)?);
        store::save(&file, marker::insert(&text, &line).as_bytes())?;
        filetime::set_file_mtime(&file, modified)?;
    }
    Ok(true)
}
