use std::path::PathBuf;

use serde::Serialize;

use super::{Context, Exit};
use crate::error::Result;
use crate::gate::{self, CheckedSubject, GateAnswer, Scope};
use crate::report::{Line, Tone, advice};
use crate::rules::standing::{Objection, Require, SubjectState};
use crate::text::count;

/// Give the gate's answer to a shell or to CI: exit 0 if it is open, 1 if it is shut
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillexam gate\n  skillexam gate --since origin/main\n  skillexam gate --staged"
)]
pub struct Args {
    /// Require a pass or a waiver for every exam
    #[arg(long, group = "scope")]
    all: bool,
    /// Require one for what has changed since this commit or branch, and hold the ratchet from there
    #[arg(long, value_name = "REF", group = "scope")]
    since: Option<String>,
    /// Require one for what is staged, as it is staged
    #[arg(long, group = "scope")]
    staged: bool,
    /// Count only the runs whose receipts are in this folder
    #[arg(long, value_name = "DIR")]
    receipts: Option<PathBuf>,
}

#[derive(Serialize)]
struct GateJson<'a> {
    open: bool,
    subjects: &'a [CheckedSubject],
    objections: &'a [Objection],
    notes: &'a [String],
}

impl Args {
    fn scope(&self) -> Scope {
        match &self.since {
            Some(name) => Scope::Since(name.clone()),
            None if self.staged => Scope::Staged,
            None if self.all => Scope::All,
            None => Scope::Pending,
        }
    }
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let (mut project, ui, scope) = (context.project()?, &context.ui, args.scope());
    project.runs_apart = args.receipts.as_ref().map(|dir| context.env.cwd.join(dir));
    let answer = gate::check(&project, &context.ledger(&project), &scope)?;
    let GateAnswer { subjects, objections, notes, ungated } = &answer;

    let commands = context.commands(&project.root).since(args.since.as_deref());
    ungated.iter().for_each(|problem| ui.warn(problem.error.one_line()));
    for CheckedSubject { path, state, unloaded } in subjects {
        match (state, scope.require(&project.config)) {
            (SubjectState::Failed | SubjectState::Flaky, Require::Run) => ui.warn(format!(
                "{path} is red ({state}). The gate lets that through, as `require` is \"run\". See `{}`.",
                commands.on("show", &[path])
            )),
            (SubjectState::Waived, _) => {
                ui.warn(format!("{path} is waived, not passed. See `{}`.", commands.line("audit")));
            }
            _ if *unloaded => ui.warn(advice::unloaded(path)),
            _ => {}
        }
    }
    if answer.is_open() {
        let asked = match subjects.len() {
            0 => "nothing is pending.".to_owned(),
            checked => format!("{} checked.", count(checked, "subject")),
        };
        ui.say(Line::of(Tone::Good, "The gate is open: ").plain(asked));
    } else {
        ui.say(Line::of(Tone::Bad, "The gate is shut."));
        ui.say_all(commands.objections(objections, false).into_iter().map(Line::from));
        ui.say_all(notes.iter().cloned().map(Line::from));
    }
    ui.object(&GateJson { open: answer.is_open(), subjects, objections, notes });
    Ok(if answer.needs_repair() { Exit::Usage } else { Exit::failure_if(!answer.is_open()) })
}
