//! `calibrate --add`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::cli::{Context, Exit};
use crate::error::{Error, Result};
use crate::formats;
use crate::project::Project;
use crate::report::advice::Commands;
use crate::report::terminal::field;
use crate::report::{Line, Tone};
use crate::runner;
use crate::runner::calibration::cases::Label;
use crate::runner::calibration::dispute::SavedVerdict;
use crate::runner::rejudge::RejudgePlan;
use crate::store::runs;
use crate::text::{self, count, shell_word};

const FOLDER: &str = "judge-cases";
const MOST_CHOICES: usize = 12;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Make a case of a verdict that you disagree with: in a run, a transcript or a subject's latest run
    #[arg(long, value_name = "RUN-OR-TRANSCRIPT", conflicts_with_all = ["with_shipped", "fail_fast", "jobs"])]
    pub add: Option<String>,
    /// With --add: the verdict's scenario, where there are several
    #[arg(long, value_name = "ID", requires = "add", allow_hyphen_values = true)]
    scenario: Option<String>,
    /// With --add: the verdict's criterion, where there are several
    #[arg(long, value_name = "ID", requires = "add", allow_hyphen_values = true)]
    criterion: Option<String>,
    /// With --add: the right verdict. The default is the opposite of the judge's
    #[arg(long, value_name = "VERDICT", requires = "add", value_parser = label)]
    expect: Option<Label>,
}

#[derive(Serialize)]
struct AddedJson<'a> {
    file: &'a str,
    transcript: &'a str,
    criterion: &'a str,
    expect: Label,
}

fn label(written: &str) -> Result<Label, &'static str> {
    serde_json::from_value(written.into()).map_err(|_| "write `pass` or `fail`")
}

pub fn run(args: &Args, target: &str, paths: &[PathBuf], context: &Context) -> Result<Exit> {
    let (project, ui, cwd) = (context.project()?, &context.ui, &context.env.cwd);
    let (root, commands) = (&project.root, context.commands(&project.root));
    let folder = match paths {
        [] => root.dir.join(FOLDER),
        [folder] if !cwd.join(folder).is_file() => cwd.join(folder),
        _ => {
            return Err(Error::new("with --add, PATH is the one folder that gets the case")
                .hint(format!("name a folder, or leave it out for {FOLDER}/")));
        }
    };
    let plan = plan(&project, target, cwd, &commands)?;
    let redactor = runner::redactor(&project.config, &context.env);
    let all = plan.jobs.iter().flat_map(|job| SavedVerdict::all_of(job, &redactor));
    let again = |saved: &SavedVerdict| {
        let mut words = commands.on("calibrate --add", &[root.relative(&saved.job.saved.path)]);
        words += &format!(" --criterion {}", shell_word(&saved.criterion.id));
        words.extend(paths.iter().map(|it| format!(" {}", shell_word(&it.to_string_lossy()))));
        words.extend(args.expect.map(|label| format!(" --expect {label}")));
        words
    };
    let saved = args.choose(all.collect(), target, again)?;
    let expect = args.expect.or(saved.opposite()).ok_or_else(|| {
        let id = &saved.criterion.id;
        Error::new(format!("`{id}` has no saved pass or fail to disagree with"))
            .hint("say what is right, with `--expect pass` or `--expect fail`")
    })?;

    let added = saved.add_to(&folder, expect, &redactor)?;
    let [file, transcript] = [&added.file, &added.transcript].map(|it| root.relative(it));
    ui.say_all([&file, &transcript].map(|it| Line::headed(Tone::Good, "Created").plain(it)));
    let criterion = &saved.criterion.text;
    ui.say(field("criterion", &format!("{} (should {expect})", text::brief(criterion, 400))));
    ui.say("\nNo result or receipt has changed. Read the transcript before you commit it.");
    let folder = shell_word(&formats::route(cwd, &folder));
    ui.next("Test a judge on your cases", commands.line(&format!("calibrate {folder}")));
    ui.object(&AddedJson { file: &file, transcript: &transcript, criterion, expect });
    Ok(Exit::Success)
}

/// As in `show`, the start or the end of a run's id is enough.
fn plan(project: &Project, target: &str, cwd: &Path, commands: &Commands) -> Result<RejudgePlan> {
    let cure = format!("`{}` has the agent make one", commands.line("run"));
    let plan_of = |target: &str| RejudgePlan::of(project, &[target.to_owned()], cwd, &cure);
    let plan = plan_of(target).or_else(|error| {
        let mut ids = runs::ids(&project.root);
        ids.retain(|id| runs::is_called(id, target));
        match ids.as_slice() {
            [id] => plan_of(id),
            _ => {
                Err(error.hint(format!("`{}` shows the runs' ids", commands.line("report --list"))))
            }
        }
    })?;
    match plan.gone.first().filter(|_| plan.jobs.is_empty()) {
        Some((subject, scenario)) => {
            Err(Error::new(format!("there is no scenario `{scenario}` of `{subject}` here now"))
                .hint(
                    "write a [[case]] by hand, with `id`, `criterion`, `expect` and `transcript`",
                ))
        }
        None => Ok(plan),
    }
}

impl Args {
    /// The one verdict that the flags leave. `command` gives the line that picks a verdict.
    fn choose<'a>(
        &self,
        mut all: Vec<SavedVerdict<'a>>,
        target: &str,
        command: impl Fn(&SavedVerdict) -> String,
    ) -> Result<SavedVerdict<'a>> {
        if all.is_empty() {
            return Err(Error::new(format!("no criterion in `{target}` is decided by the judge"))
                .hint("where a plain check is wrong, correct it in the exam"));
        }
        narrow(&mut all, "scenario", self.scenario.as_deref(), |it| &it.job.saved.scenario)?;
        narrow(&mut all, "judged criterion", self.criterion.as_deref(), |it| &it.criterion.id)?;
        if all.len() == 1 {
            return Ok(all.remove(0));
        }
        let verdicts = count(all.len(), "verdict");
        let mut error =
            Error::new(format!("`{target}` has {verdicts}: name the one that is wrong"));
        for saved in all.iter().take(MOST_CHOICES) {
            let verdict = saved.verdict.map_or("no verdict".to_owned(), |it| it.to_string());
            let criterion = text::brief(&saved.criterion.text, 100);
            error = error.hint(format!("{verdict} on \"{criterion}\": `{}`", command(saved)));
        }
        if all.len() > MOST_CHOICES {
            error = error.hint("add --scenario or --criterion to see the others");
        }
        Err(error)
    }
}

fn narrow<T>(
    all: &mut Vec<T>,
    noun: &str,
    wanted: Option<&str>,
    id: impl Fn(&T) -> &String,
) -> Result<()> {
    let Some(wanted) = wanted else { return Ok(()) };
    let ids: BTreeSet<_> = all.iter().map(|it| id(it).as_str()).collect();
    if !ids.contains(wanted) {
        let error = Error::new(format!("there is no {noun} `{wanted}` among these verdicts"));
        return Err(error.suggest(wanted, &Vec::from_iter(ids)));
    }
    all.retain(|it| id(it) == wanted);
    Ok(())
}
