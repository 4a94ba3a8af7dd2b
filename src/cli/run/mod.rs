mod dry_run;
pub(super) mod play;
mod unclaimed;
mod warnings;

use std::path::PathBuf;

use jiff::Timestamp;

use super::report::{Reports, Request};
use super::{Context, Exit};
use crate::error::{Error, Result};
use crate::model::record::Outcome;
use crate::project::Project;
use crate::report::json::RunSummary;
use crate::runner::{Options, RunPlan, Selected, Selection, Shard};
use crate::{config, gate, lint};

/// Have an agent sit exams, and write a receipt for each
#[derive(clap::Args, Default)]
#[command(
    after_help = "Examples:\n  skillexam run --pending\n  skillexam run save-state --scenario keeps-the-plan\n  \
    skillexam run --failed --trials 1\n  \
    skillexam run save-state --against HEAD\n  \
    skillexam run --since origin/main --shard 1/4 --report junit=exams.xml --report html"
)]
pub struct Args {
    /// A subject's name, or any path in it or its exam. The default is every exam
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Run only what has no result for its present content
    #[arg(long)]
    pending: bool,
    /// Run only the scenarios that failed last time
    #[arg(long)]
    failed: bool,
    /// Run the exams of what has changed since this commit or branch
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Run only this scenario; may be repeated
    #[arg(long, value_name = "ID")]
    scenario: Vec<String>,
    /// Run only scenarios with this tag; may be repeated
    #[arg(long)]
    tag: Vec<String>,
    /// Run only the Kth of N even parts of the scenarios. K counts from 1
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Use this agent instead of the settings'; may be repeated
    #[arg(long, value_name = "AGENT")]
    agent: Vec<String>,
    /// Have the agent use this model instead of the settings'
    #[arg(long, value_name = "MODEL", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    model: Option<String>,
    /// Play each scenario this often. Fewer trials than its exam asks for do not cover it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    trials: Option<u32>,
    /// Also run without the subject (`none`), or with its version at a commit, and compare
    #[arg(long, value_name = "none|REF", conflicts_with = "pending")]
    against: Option<String>,
    /// Play the other arm of --against again, even if an earlier run's is kept
    #[arg(long, requires = "against")]
    fresh: bool,
    /// How many trials run at once
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=256))]
    jobs: Option<u32>,
    /// Start no more trials once this many US dollars are spent
    #[arg(long, value_name = "USD", value_parser = dollars)]
    max_cost: Option<f64>,
    /// Start no more trials once a scenario has failed
    #[arg(long)]
    fail_fast: bool,
    /// Show what would run, and run nothing
    #[arg(long)]
    dry_run: bool,
    /// Write receipts to this folder, and count only those in it
    #[arg(long, value_name = "DIR")]
    receipts: Option<PathBuf>,
    /// Also write a report: html, markdown, junit or json; may be repeated
    #[arg(long, value_name = "FORMAT[=PATH]")]
    report: Vec<Request>,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let started = Timestamp::now();
    let mut project = context.project()?;
    project.runs_apart = args.receipts.as_ref().map(|dir| context.env.cwd.join(dir));
    project.config.run.jobs = args.jobs.unwrap_or(project.config.run.jobs);
    project.config.chosen_model.clone_from(&args.model);
    args.agent.iter().try_for_each(|name| config::check_agent_name(name))?;
    if args.report.iter().any(Request::is_for_stdout) {
        return Err(Error::new("`run` prints its progress on stdout, so a report cannot go there")
            .hint("name a file, or afterwards run `skillexam report --format markdown=-`"));
    }
    let (plan, broken_exams) = plan(args, context, &project)?;
    let broken = !broken_exams.is_empty();
    if args.dry_run {
        dry_run::show(context, &plan);
        return Ok(if broken { Exit::Usage } else { Exit::Success });
    }

    let reports = Reports::prepare(&args.report, "report", context, &project.root)?;
    let mut summary = RunSummary::default();
    let mut exit = if plan.exams.is_empty() {
        summary.outcome = Outcome::Pass;
        (summary.agent_runs, summary.estimate) = (Some(0), Some(plan.work.estimate()));
        plan.warnings.iter().for_each(|warning| context.ui.warn(warning));
        (summary.warnings, summary.skipped) = (plan.warnings.clone(), plan.skips.clone());
        if !broken {
            say_nothing_ran(args, context, &project);
        }
        Exit::Success
    } else {
        let options = Options { started, max_cost: args.max_cost, fail_fast: args.fail_fast };
        let wanted = context.ui.json || !args.report.is_empty() || args.max_cost.is_some();
        let summary = wanted.then_some(&mut summary);
        play::play(context, &project, &plan, &options, &broken_exams, summary)?
    };
    let rest = if args.failed || args.trials.is_some() { plan.left_pending() } else { Vec::new() };
    if exit == Exit::Success && !rest.is_empty() {
        let command = context.commands(&project.root).on("run --pending", &rest);
        context.ui.next("That was not the whole exam. To play the rest", command);
    }
    if project.config.run.coverage && exit != Exit::Interrupted {
        let budget = args.max_cost.map(|limit| limit - summary.usage.cost_usd.unwrap_or_default());
        if budget.is_none_or(|left| left > 0.0) {
            summary.unclaimed =
                unclaimed::name(context, &project, &plan, started, args.since.as_deref(), budget);
        }
    }
    summary.note_broken(broken_exams);
    if let Err(error) = reports.write(context, &project, &mut summary) {
        context.ui.error(&error);
        exit = if exit == Exit::Success { Exit::Invalid } else { exit };
    }
    context.ui.object(&summary);
    Ok(if broken && exit != Exit::Interrupted { Exit::Usage } else { exit })
}

/// The plan, and the broken exams that were reported and left out of it.
fn plan(args: &Args, context: &Context, project: &Project) -> Result<(RunPlan, Vec<String>)> {
    let ledger = context.ledger(project);
    let only_pending = args.pending && args.targets.is_empty() && args.since.is_none();
    let selection = Selection {
        targets: &args.targets,
        since: args.since.as_deref(),
        due: only_pending.then(|| gate::status::due(project, &ledger, &args.agent)).transpose()?,
        pending: args.pending,
        failed: args.failed,
        trials: args.trials.map(|trials| trials as usize),
        scenarios: &args.scenario,
        tags: &args.tag,
        shard: args.shard,
        agents: &args.agent,
        against: args.against.as_deref(),
        fresh: args.fresh,
    };
    let (policy, report) = (project.policy(), |error: &Error| context.ui.error(error));
    let Selected { mut plan, broken, agents } =
        selection.plan(project, &context.env, &ledger, &policy, report)?;
    let names = agents.as_deref().unwrap_or_default();
    if args.model.is_some() && names.len() > 1 {
        return Err(Error::new(format!(
            "--model is for one agent, and {} play",
            names.join(" and ")
        ))
        .hint(format!("choose one, as with `--agent {}`", names[0])));
    }
    plan.warnings = lint::before_run(project, &plan);
    plan.warnings.extend(warnings::of(
        args,
        &plan,
        names,
        &policy,
        &context.commands(&project.root),
    ));
    if plan.trials() > 0 && !args.dry_run {
        agents?;
    }
    Ok((plan, broken))
}

fn say_nothing_ran(args: &Args, context: &Context, project: &Project) {
    let commands = context.commands(&project.root);
    match args.shard {
        Some(shard) => context.ui.next(
            &format!("Shard {shard} has nothing to run. When every shard is done"),
            commands.line(&match &args.since {
                Some(since) => format!("gate --since {}", crate::text::shell_word(since)),
                None => "gate --all".to_owned(),
            }),
        ),
        None if args.failed => context.ui.next(
            "Nothing failed last time. To run what has no result",
            commands.on("run --pending", &args.targets),
        ),
        None => context
            .ui
            .next("Nothing to run. To see where every subject stands", commands.line("status")),
    }
}

pub(super) fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim_start_matches('$').parse::<f64>().ok();
    amount
        .filter(|amount| amount.is_finite() && *amount > 0.0)
        .ok_or("write an amount above 0, such as 2.50")
}
