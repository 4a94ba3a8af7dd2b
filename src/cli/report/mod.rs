mod files;

use jiff::Timestamp;
use serde::Serialize;

pub use self::files::{ReportFormat, Reports, Request, json_file};
use super::{Context, Exit};
use crate::error::{Error, Result};
use crate::model::record::Outcome;
use crate::report::json::RunSummary;
use crate::report::{Line, terminal};
use crate::root::Root;
use crate::store::runs;

/// Write a report of a past run
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillexam report\n  skillexam report --list\n  \
    skillexam report --format junit=exams.xml --format markdown=-")]
pub struct Args {
    /// A run's id, or the start or the end of it. The default is the latest run
    run: Option<String>,
    /// html (the default), markdown, junit or json; may be repeated. The path `-` is stdout
    #[arg(long, alias = "report", value_name = "FORMAT[=PATH]")]
    format: Vec<Request>,
    /// List the runs made in this checkout
    #[arg(long, conflicts_with_all = ["run", "format"])]
    list: bool,
}

#[derive(Serialize)]
struct RunListJson {
    runs: Vec<ListedRunJson>,
}

#[derive(Serialize)]
struct ListedRunJson {
    id: String,
    started: Option<Timestamp>,
    outcome: Outcome,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let project = context.project()?;
    if args.list {
        list(context, &project.root);
        return Ok(Exit::Success);
    }
    if context.ui.json && args.format.iter().any(Request::is_for_stdout) {
        return Err(Error::new("--json and a report cannot both have stdout").hint("name a file"));
    }
    let id = find(args.run.as_deref(), context, &project.root)?;
    let mut summary = RunSummary::load(&project.root, &id);
    if summary.id.is_none() {
        return Err(Error::new(format!("the log of run {id} is missing or damaged"))
            .hint(format!("see `{}`", context.commands(&project.root).line("report --list"))));
    }
    let default = [Request::DEFAULT];
    let requests = if args.format.is_empty() { &default[..] } else { &args.format };
    Reports::prepare(requests, "report", context, &project.root)?.write(
        context,
        &project,
        &mut summary,
    )?;
    context.ui.object(&summary);
    Ok(Exit::Success)
}

fn find(asked: Option<&str>, context: &Context, root: &Root) -> Result<String> {
    let commands = context.commands(root);
    let mut ids = runs::ids(root);
    let Some(asked) = asked else {
        return ids.pop().ok_or_else(|| {
            Error::new("no run is saved in this checkout")
                .hint(format!("run `{}`", commands.line("run --report html")))
        });
    };
    ids.retain(|id| runs::is_called(id, asked));
    match ids.len() {
        1 => Ok(ids.remove(0)),
        matches => Err(Error::new(format!("`{asked}` matches {matches} runs"))
            .hint(format!("`{}` shows their ids", commands.line("report --list")))),
    }
}

fn list(context: &Context, root: &Root) {
    let mut listed = Vec::new();
    for id in runs::ids(root) {
        let run = RunSummary::load(root, &id);
        let line =
            Line::headed(terminal::tone(run.outcome), &run.outcome.to_string().to_uppercase());
        context.ui.say(line.plain(format!("{id}  {}", run.headline())));
        listed.push(ListedRunJson { id, started: run.started, outcome: run.outcome });
    }
    let (purpose, command) = match listed.is_empty() {
        true => ("No run has been made in this checkout. To make one", "run"),
        false => ("To read one", "report ID"),
    };
    context.ui.next(purpose, context.commands(root).line(command));
    context.ui.object(&RunListJson { runs: listed });
}
