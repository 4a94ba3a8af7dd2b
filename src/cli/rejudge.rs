use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;

use super::{Context, Exit, block_on};
use crate::error::{Error, Result};
use crate::model::record::{Cause, Outcome, Verdict};
use crate::project::Project;
use crate::report::advice::Commands;
use crate::report::terminal::{field, missed, outcome_counts, spending, tone};
use crate::report::{Line, Tone};
use crate::root;
use crate::runner::Candidate;
use crate::runner::rejudge::{
    self, Recording, RejudgeJob, RejudgeReport, RejudgedTrial, SavedTranscript,
};
use crate::store::runs;
use crate::text::{self, count};

/// Score saved transcripts again with the present judge and criteria, and run no agent
#[derive(clap::Args)]
#[command(after_help = "A trial gets a receipt only if the judge alone left it invalid, and only \
    once.\n\nExamples:\n  skillexam rejudge\n  skillexam rejudge save-state\n  \
    skillexam rejudge 20260301T140500.123Z-4be1")]
pub struct Args {
    /// A subject, a run's id or a transcript's path. The default is each scenario's latest run
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Write receipts to this folder, and count only those in it
    #[arg(long, value_name = "DIR")]
    receipts: Option<PathBuf>,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let ui = &context.ui;
    let mut project = context.project()?;
    project.runs_apart = args.receipts.as_ref().map(|dir| context.env.cwd.join(dir));
    let commands = context.commands(&project.root);
    let jobs = jobs(context, &project, chosen(args, context, &project)?)?;
    if jobs.is_empty() {
        return Err(Error::new("there is no saved transcript to judge")
            .hint(format!("`{}` has the agent make some", commands.line("run"))));
    }
    ui.progress(
        Line::headed(Tone::Good, "Starting")
            .plain(count(jobs.len(), "saved transcript"))
            .and(Tone::Faint, " (no agent runs)"),
    );
    let tell =
        |trial: &RejudgedTrial| trial_lines(trial).into_iter().for_each(|line| ui.progress(line));
    let mut ledger = context.ledger(&project);
    let summary = block_on(rejudge::run(&project, &context.env, &mut ledger, &jobs, tell))?;
    ui.say_all(conclusion(&summary, &commands));
    ui.object(&summary);
    Ok(if summary.interrupted { Exit::Interrupted } else { summary.outcome.into() })
}

fn chosen(args: &Args, context: &Context, project: &Project) -> Result<Vec<SavedTranscript>> {
    let all = SavedTranscript::all(&project.root);
    let mut chosen = Vec::new();
    if args.targets.is_empty() {
        chosen.extend(SavedTranscript::latest(&all).into_iter().cloned());
    }
    for target in &args.targets {
        let found = named(target, context, project, &all)?;
        if found.is_empty() {
            let run = context.commands(&project.root).line("run");
            return Err(Error::new(format!("`{target}` has no saved transcript to judge"))
                .hint(format!("`{run}` has the agent make some")));
        }
        chosen.extend(found);
    }
    let mut seen = BTreeSet::new();
    chosen.retain(|saved| seen.insert(saved.path.clone()));
    Ok(chosen)
}

fn named(
    target: &str,
    context: &Context,
    project: &Project,
    all: &[SavedTranscript],
) -> Result<Vec<SavedTranscript>> {
    let root = &project.root;
    let paths = [context.env.cwd.join(target), root.path(target)];
    let path = paths.iter().find(|path| path.exists()).map(|path| root::real(path));
    let mut ids = runs::ids(root).into_iter();
    if let Some(run) =
        ids.find(|id| id == target || path.as_ref().is_some_and(|path| path.ends_with(id)))
    {
        let of_run = all.iter().filter(|saved| saved.run() == Some(&run) && saved.was_graded());
        return Ok(of_run.cloned().collect());
    }
    let subjects = context.examined(project, &[target.to_owned()]);
    if let Some(path) = path.filter(|path| path.extension().is_some_and(|ending| ending == "json"))
    {
        match runs::read_transcript(&path) {
            Ok(transcript) => {
                let reported = all.iter().find(|saved| root::real(&saved.path) == path).cloned();
                return Ok(vec![
                    reported.unwrap_or_else(|| SavedTranscript::stray(path, transcript)),
                ]);
            }
            Err(error) if subjects.is_err() => return Err(error),
            Err(_) => {}
        }
    }
    let subjects: BTreeSet<_> = subjects?.into_iter().map(|subject| &subject.path).collect();
    let latest = SavedTranscript::latest(all).into_iter();
    Ok(latest.filter(|saved| subjects.contains(&saved.subject)).cloned().collect())
}

/// Pairs each transcript with its scenario as that is now.
fn jobs(
    context: &Context,
    project: &Project,
    chosen: Vec<SavedTranscript>,
) -> Result<Vec<RejudgeJob>> {
    let mut candidates = BTreeMap::new();
    let subjects: BTreeSet<_> = chosen.iter().map(|saved| &saved.subject).collect();
    for subject in subjects.into_iter().filter_map(|path| project.inventory.get(path)) {
        let snapshot = project.snapshot(&subject.with_all_exams())?;
        candidates.insert(&subject.path, Rc::new(Candidate::new(snapshot, None)));
    }
    let (mut jobs, mut gone) = (Vec::new(), BTreeSet::new());
    for saved in chosen {
        let found = candidates.get(&saved.subject).and_then(|candidate| {
            let mut cases = candidate.snapshot.cases.iter();
            Some((candidate.clone(), cases.position(|case| case.demand.id == saved.scenario)?))
        });
        match found {
            Some((candidate, index)) => jobs.push(RejudgeJob { saved, candidate, index }),
            None => drop(gone.insert((saved.subject, saved.scenario))),
        }
    }
    for (subject, scenario) in gone {
        context.ui.warn(format!("{subject} has no scenario `{scenario}` now, so that is left out"));
    }
    Ok(jobs)
}

fn trial_lines(trial: &RejudgedTrial) -> Vec<Line> {
    let report = &trial.report;
    let was = trial.was.map(|was| format!(" (was {was})")).unwrap_or_default();
    let mut lines = vec![
        Line::headed(tone(report.outcome), &report.outcome.to_string().to_uppercase())
            .plain(format!("{} ", trial.subject))
            .and(Tone::Strong, &trial.scenario)
            .and(Tone::Faint, was),
    ];
    let label = report.cause.map_or("why".to_owned(), |cause| cause.to_string());
    lines.extend(report.detail.as_ref().map(|detail| field(&label, &text::brief(detail, 600))));
    if report.cut > 0 {
        lines.push(field("note", &format!("{} bytes were cut for the judge", report.cut)));
    }
    let failed = report.criteria.iter().filter(|criterion| criterion.verdict == Verdict::Fail);
    lines.extend(failed.flat_map(missed));
    if report.outcome != Outcome::Pass {
        lines.extend(report.transcript.as_ref().map(|path| field("transcript", path)));
    }
    let why_not = match trial.recording {
        Recording::Recorded | Recording::StillInvalid => None,
        Recording::HadItsVerdict => Some("this trial has had its verdict, and that stands"),
        Recording::OtherContent => Some("the subject or its exam has changed since this trial"),
        Recording::NotCounted => Some("this is not a counted trial as a run here saved it"),
        Recording::RedStands => Some("a red result stands at this content"),
    };
    lines.extend(why_not.map(|why| field("no receipt", why)));
    lines.extend(trial.receipt.as_ref().map(|path| field("receipt", path)));
    lines
}

fn conclusion(summary: &RejudgeReport, commands: &Commands) -> Vec<Line> {
    let mut outcomes = BTreeMap::new();
    for trial in &summary.trials {
        *outcomes.entry(trial.report.outcome).or_default() += 1;
    }
    let receipts = summary.trials.iter().filter(|trial| trial.receipt.is_some()).count();
    let counts = format!("{}; {} written", outcome_counts(&outcomes), count(receipts, "receipt"));
    let mut lines = vec![
        Line::headed(tone(summary.outcome), "Summary")
            .plain(counts)
            .and(Tone::Faint, spending(summary.usage)),
    ];
    let stopped = summary.stopped.as_ref();
    lines.extend(stopped.map(|why| Line::headed(Tone::Doubtful, "Stopped").plain(why)));
    let any = |holds: fn(&RejudgedTrial) -> bool| summary.trials.iter().any(holds);
    let (purpose, command) = if any(|trial| trial.standing.is_some_and(Outcome::is_red)) {
        (
            "A red result stands, and judging again cannot undo it. Fix the subject, then",
            "run --pending",
        )
    } else if any(|trial| trial.report.cause == Some(Cause::JudgeError)) {
        ("The judge gave no usable verdict. Check it with", "doctor")
    } else if any(|trial| trial.standing.is_none()) {
        ("For a result that counts at the present content", "run --pending")
    } else {
        ("To see where every subject stands", "status")
    };
    let next = Line::headed(Tone::Strong, "Next").plain(format!("{purpose}: "));
    lines.push(next.and(Tone::Command, commands.line(command)));
    lines
}
