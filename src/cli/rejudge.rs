use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Context, Exit, block_on};
use crate::error::{Error, Result};
use crate::model::record::{Cause, Outcome, Verdict};
use crate::report::advice::Commands;
use crate::report::terminal::{field, missed, outcome_counts, see, spending, tone};
use crate::report::{Line, Tone};
use crate::runner::rejudge::{self, Recording, RejudgePlan, RejudgeReport, RejudgedTrial};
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
    let cure = format!("`{}` has the agent make some", commands.line("run"));
    let RejudgePlan { jobs, gone } =
        RejudgePlan::of(&project, &args.targets, &context.env.cwd, &cure)?;
    for (subject, scenario) in gone {
        ui.warn(format!("{subject} has no scenario `{scenario}` now, so that is left out"));
    }
    if jobs.is_empty() {
        return Err(Error::new("there is no saved transcript to judge").hint(cure));
    }
    ui.progress(
        Line::headed(Tone::Good, "Starting")
            .plain(count(jobs.len(), "saved transcript"))
            .and(Tone::Faint, " (no agent runs)"),
    );
    let tell = |trial: &RejudgedTrial| {
        trial_lines(trial, &commands).into_iter().for_each(|line| ui.progress(line))
    };
    let mut ledger = context.ledger(&project);
    let summary = block_on(rejudge::run(&project, &context.env, &mut ledger, &jobs, tell))?;
    ui.say_all(conclusion(&summary, &commands));
    ui.object(&summary);
    Ok(if summary.interrupted { Exit::Interrupted } else { summary.outcome.into() })
}

fn trial_lines(trial: &RejudgedTrial, commands: &Commands) -> Vec<Line> {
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
    if let Some(run) = trial.run.as_ref().filter(|_| report.outcome != Outcome::Pass) {
        let show = commands.show(&trial.subject, &trial.scenario);
        lines.push(see(format!("{show} --run {}", text::shell_word(run))));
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
