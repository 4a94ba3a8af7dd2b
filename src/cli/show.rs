use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Context, Exit};
use crate::error::{self, Error, Result};
use crate::model::record::Outcome;
use crate::model::transcript::Step;
use crate::project::Project;
use crate::report::advice::Commands;
use crate::report::json::RunSummary;
use crate::report::saved::{self, SavedResult, SavedSubject, Source};
use crate::report::{Line, Tone, show};
use crate::root::Root;
use crate::store::{kept, runs};

/// With more results than this to explain, transcripts are printed only for `--scenario`.
const MOST_TRANSCRIPTS: usize = 3;
/// More passes than this would bury the failures beside them, so they are only counted.
const MOST_PASSES: usize = 12;

/// Print a saved result: criteria, reasons, transcript and files. It runs nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillexam show\n  skillexam show save-state\n  \
    skillexam show save-state --scenario keeps-the-plan --run 4be1")]
pub struct Args {
    /// A subject's name, or any path in it or its exam. The default is the latest run's subjects
    target: Option<String>,
    /// Show only this scenario, and in full
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    scenario: Option<String>,
    /// A run's id, or the start or the end of it. The default is each scenario's latest result
    #[arg(long, value_name = "RUN")]
    run: Option<String>,
}

#[derive(Serialize)]
struct ShowJson<'a> {
    results: Vec<ResultJson<'a>>,
}

#[derive(Serialize)]
struct ResultJson<'a> {
    #[serde(flatten)]
    result: &'a SavedResult,
    /// Those of `transcript`. `None` if it is not on this machine.
    steps: Option<Vec<Step>>,
    files: Vec<FileJson>,
}

#[derive(Serialize)]
struct FileJson {
    path: String,
    kept: String,
    size: u64,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let (project, ui) = (context.project()?, &context.ui);
    let (root, commands) = (&project.root, context.commands(&project.root));
    let wanted = args.subjects(&project, context)?;
    let subjects = saved::subjects(&project, &context.ledger(&project), wanted.as_ref());
    let results = args.choose(&subjects, &commands)?;
    if ui.json {
        let results = results.iter().map(|result| ResultJson::of(root, result)).collect();
        ui.object(&ShowJson { results });
        return Ok(Exit::Success);
    }

    let has_passed = |result: &&SavedResult| result.scenario.outcome == Outcome::Pass;
    let (mut listed, mut explained): (Vec<_>, Vec<_>) =
        results.iter().copied().partition(has_passed);
    if args.scenario.is_some() || (explained.is_empty() && listed.len() <= MOST_TRANSCRIPTS) {
        (listed, explained) = (Vec::new(), results.clone());
    }
    let in_full = args.scenario.is_some() || explained.len() <= MOST_TRANSCRIPTS;
    if listed.len() > MOST_PASSES && !explained.is_empty() {
        ui.say(Line::headed(Tone::Good, "PASS").plain(format!("{} results", listed.len())));
    } else {
        ui.say_all(listed.iter().map(|result| show::heading(result)));
    }
    for (index, result) in explained.iter().enumerate() {
        ui.say_all((index + listed.len() > 0).then(Line::default));
        ui.say(show::heading(result));
        ui.say_all(show::verdicts(result));
        if in_full {
            ui.say_all(show::transcript(root, &result.scenario));
        }
    }

    let mut next = Vec::new();
    if let Some(short) = explained.first().filter(|_| !in_full).or(listed.first()) {
        let run = args.run.as_ref().map(|run| format!(" --run {}", crate::text::shell_word(run)));
        let command = commands.show(&short.scenario.subject, &short.scenario.id);
        next.push(("To read one in full", command + &run.unwrap_or_default()));
    }
    let with_more_trials =
        explained.iter().filter(|it| it.source == Source::Run && it.scenario.trials.len() > 1);
    if let Some(run) = with_more_trials.filter_map(|result| result.run.as_ref()).next() {
        next.push(("For every trial, as a page", commands.on("report", &[run])));
    }
    if let [result] = explained.as_slice()
        && result.scenario.trials.iter().any(|trial| trial.judge_model.is_some())
        && let Some(transcript) = &result.scenario.transcript
    {
        next.push(("If the judge is wrong", commands.on("calibrate --add", &[transcript])));
    }
    if let Some(old) =
        results.iter().find(|result| result.current == Some(false) && args.run.is_none())
    {
        let command = commands.on("run --pending", &[&old.scenario.subject]);
        next.push(("For a result at the present content", command));
    }
    ui.say_all(next.first().map(|_| Line::default()));
    next.into_iter().for_each(|(purpose, command)| ui.next(purpose, command));
    Ok(Exit::Success)
}

impl Args {
    /// `None` for all.
    fn subjects(&self, project: &Project, context: &Context) -> Result<Option<BTreeSet<String>>> {
        if let Some(target) = &self.target {
            let found = project.resolve(target, &context.env.cwd)?;
            return Ok(Some(found.iter().map(|subject| subject.path.clone()).collect()));
        }
        if self.scenario.is_some() || self.run.is_some() {
            return Ok(None);
        }
        let runs = runs::ids(&project.root).into_iter().rev();
        let mut runs = runs.map(|id| RunSummary::load(&project.root, &id));
        let latest = runs.find(|run| run.scenarios().next().is_some());
        Ok(latest.map(|run| run.exams.into_iter().map(|exam| exam.exam.subject).collect()))
    }

    /// At least one.
    fn choose<'a>(
        &self,
        subjects: &'a BTreeMap<String, SavedSubject>,
        commands: &Commands,
    ) -> Result<Vec<&'a SavedResult>> {
        let of = self.target.as_ref().map(|target| format!(" of {target}")).unwrap_or_default();
        let results = match &self.run {
            None => subjects.values().flat_map(SavedSubject::latest).collect(),
            Some(asked) => from_run(subjects, asked).map_err(|matches| {
                Error::new(format!("`{asked}` matches {matches} saved runs{of}"))
                    .hint(format!("`{}` shows their ids", commands.line("report --list")))
            })?,
        };
        if results.is_empty() {
            let run = commands.on("run", self.target.as_slice());
            return Err(Error::new(format!("no result{of} is saved here, in a run or a receipt"))
                .hint(format!("`{run}` makes one")));
        }
        let Some(id) = &self.scenario else { return Ok(results) };
        let (chosen, others): (Vec<_>, Vec<_>) =
            results.into_iter().partition(|result| result.scenario.id == *id);
        if chosen.is_empty() {
            let hint = match error::closest(id, others.iter().map(|it| it.scenario.id.as_str())) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => "leave out --scenario to see those that have one".to_owned(),
            };
            return Err(Error::new(format!("no scenario `{id}`{of} has a saved result")).hint(hint));
        }
        Ok(chosen)
    }
}

/// Or how many runs `asked` matches, if that is not one.
fn from_run<'a>(
    subjects: &'a BTreeMap<String, SavedSubject>,
    asked: &str,
) -> Result<Vec<&'a SavedResult>, usize> {
    let all = subjects.values().flat_map(|subject| &subject.results);
    let results: Vec<_> = all.filter(|result| result.is_from(asked)).collect();
    match results.iter().map(|result| result.started).collect::<BTreeSet<_>>().len() {
        1 => Ok(results),
        matches => Err(matches),
    }
}

impl<'a> ResultJson<'a> {
    fn of(root: &Root, result: &'a SavedResult) -> Self {
        let transcript = result.scenario.transcript.as_ref().map(|path| root.path(path));
        let steps = transcript.as_ref().and_then(|path| runs::read_transcript(path).ok());
        let files = transcript.iter().flat_map(|path| kept::list(path));
        let files = files.map(|it| FileJson {
            kept: root.relative(&it.file),
            path: it.path,
            size: it.size,
        });
        Self { result, steps: steps.map(|transcript| transcript.steps), files: files.collect() }
    }
}
