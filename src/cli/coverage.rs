use std::time::Instant;

use indicatif::ProgressBar;
use jiff::Timestamp;
use serde::Serialize;

use super::report::{ReportFormat, Reports, Request, json_file};
use super::run::{dollars, play};
use super::{Context, Exit, block_on};
use crate::coverage::proof::{Progress, Proof};
use crate::coverage::reading::Reading;
use crate::coverage::{self, Survey};
use crate::error::{Error, Result};
use crate::judge::Judge;
use crate::model::coverage::{Coverage, Method};
use crate::model::event::Estimate;
use crate::project::Project;
use crate::report::coverage::{html, markdown, terminal};
use crate::report::json::RunSummary;
use crate::report::{Line, Tone};
use crate::runner::{Options, ProofOptions};
use crate::text::{count, shell_word};
use crate::{agent, config, store};

/// Find out which instructions of a subject its exam tests
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillexam coverage deploy\n  \
    skillexam coverage --since origin/main --report markdown=coverage.md\n  \
    skillexam coverage deploy --prove --max-cost 5 --report html")]
pub struct Args {
    /// A subject's name, or any path in it or its exam. The default is every exam
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Only the instructions that have changed since this commit or branch. Exits with 1 if one is
    /// not tested
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Take instructions out and play the exam, instead of asking the judge's opinion
    #[arg(long)]
    prove: bool,
    /// Prove it with this agent instead of the settings' first
    #[arg(long, value_name = "AGENT", requires = "prove")]
    agent: Option<String>,
    /// How many trials or requests run at once
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=256))]
    jobs: Option<u32>,
    /// Start no more once this many US dollars are spent. The same command goes on from there
    #[arg(long, value_name = "USD", value_parser = dollars)]
    max_cost: Option<f64>,
    /// Use no result that an earlier call has kept
    #[arg(long)]
    fresh: bool,
    /// Give the price, and run nothing
    #[arg(long, conflicts_with = "report")]
    dry_run: bool,
    /// Also write a report: html, markdown or json; may be repeated
    #[arg(long, value_name = "FORMAT[=PATH]")]
    report: Vec<Request>,
}

#[derive(Serialize)]
struct DryRunJson {
    dry_run: bool,
    instructions: usize,
    /// For a proof, if nothing is caught.
    estimate: Estimate,
    estimate_for_a_catch: Option<Estimate>,
}

fn no_such_report() -> Error {
    Error::new("coverage is reported as html, markdown or json, and in a file")
        .hint("write, for example, `--report markdown=coverage.md`")
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let (clock, started, ui) = (Instant::now(), Timestamp::now(), &context.ui);
    if args.report.iter().any(|it| it.is_for_stdout() || matches!(it.format, ReportFormat::Junit)) {
        return Err(no_such_report());
    }
    let mut project = context.project()?;
    project.config.run.jobs = args.jobs.unwrap_or(project.config.run.jobs);
    let surveys =
        coverage::survey(&project, &args.targets, &context.env.cwd, args.since.as_deref())?;
    let reports = Reports::prepare(&args.report, "coverage", context, &project.root)?;
    let job = Job { args, context, project: &project, surveys: &surveys };
    let found = match args.prove {
        _ if surveys.is_empty() => Some(job.nothing()),
        true => job.prove(started)?,
        false => job.read()?,
    };
    let Some(found) = found else { return Ok(Exit::Success) };
    let mut coverage = Coverage { since: args.since.clone(), ..found };
    // Most scenarios have nothing to do with one edit.
    coverage.idle_scenarios.retain(|_| args.since.is_none());

    let commands = context.commands(&project.root);
    if !surveys.is_empty() {
        ui.say_all(terminal::lines(&coverage, &commands, clock.elapsed().as_secs_f64()));
        ui.say_all(job.next_steps(&coverage));
    }
    let written =
        reports.write_with(context, &project.root, &mut Vec::new(), |format, _| match format {
            ReportFormat::Html => html::page(&coverage),
            ReportFormat::Markdown => Ok(markdown::page(&coverage)),
            ReportFormat::Json => json_file(&coverage),
            ReportFormat::Junit => Err(no_such_report()),
        });
    ui.object(&coverage);
    written?;
    Ok(match &coverage {
        it if it.interrupted => Exit::Interrupted,
        it if it.since.is_some() && it.has_untested() => Exit::Failure,
        it if it.is_incomplete() => Exit::Invalid,
        _ => Exit::Success,
    })
}

struct Job<'a> {
    args: &'a Args,
    context: &'a Context,
    project: &'a Project,
    surveys: &'a [Survey],
}

impl Job<'_> {
    fn nothing(&self) -> Coverage {
        let since = self.args.since.as_deref().unwrap_or_default();
        let purpose = format!(
            "No instruction with an exam was edited since {since}. Headings, frontmatter and moves do \
             not count. To see them all"
        );
        let commands = self.context.commands(&self.project.root);
        self.context.ui.next(&purpose, commands.on("coverage", &self.args.targets));
        let method = if self.args.prove { Method::Mutation } else { Method::Reading };
        Coverage { method, ..Coverage::default() }
    }

    /// `None` in a dry run.
    fn read(&self) -> Result<Option<Coverage>> {
        let Self { args, context, project, surveys } = *self;
        let judge = Judge::new(&project.config, &context.env).map_err(|error| {
            error.hint(format!(
                "or run `{}`, which needs no judge of its own",
                self.again(" --prove")
            ))
        })?;
        let title = judge.title();
        let mut reading = Reading::new(project, judge, &context.env);
        (reading.fresh, reading.max_cost) = (args.fresh, args.max_cost);
        let judge_requests = reading.requests_for(surveys);
        let requests = count(judge_requests, "request");
        context
            .ui
            .progress(self.start("Reading").and(Tone::Faint, format!(" ({requests} to {title})")));
        if args.dry_run {
            let estimate =
                Estimate { agent_runs: 0, judge_requests, cost_usd: None, seconds: None };
            return Ok(self.stop_short(estimate, None));
        }
        let _spinner = spinner();
        block_on(reading.run(surveys)).map(Some)
    }

    fn prove(&self, started: Timestamp) -> Result<Option<Coverage>> {
        let Self { args, context, project, surveys } = *self;
        let ui = &context.ui;
        args.agent.as_deref().map(config::check_agent_name).transpose()?;
        let agent = match agent::choose(args.agent.as_slice(), &project.config, &context.env) {
            Err(_) if args.dry_run => "none".to_owned(),
            agents => agents?.remove(0),
        };
        let (proof, ledger) = (Proof { project, surveys, agent: &agent }, context.ledger(project));
        let price = proof.price(&ledger);
        ui.progress(self.start("Proving").and(Tone::Faint, format!(" (agent: {agent})")));
        terminal::price(&price).into_iter().for_each(|line| ui.progress(line));
        if args.dry_run {
            return Ok(self.stop_short(price.at_least, Some(price.for_a_catch)));
        }

        let options = Options { started, max_cost: args.max_cost, fail_fast: false };
        let (real_text, mut real) = (proof.real_text(&ledger), RunSummary::default());
        let is_interrupted = !real_text.exams.is_empty()
            && play::play(context, project, &real_text, &options, &[], Some(&mut real))?
                == Exit::Interrupted;
        let spinner = spinner();
        let tell = |it: Progress| spinner.suspend(|| ui.progress(terminal::progress(&it)));
        let (max_cost, fresh) = (args.max_cost, args.fresh);
        let options = ProofOptions { started, max_cost, spent: real.usage, fresh, is_interrupted };
        let mut coverage =
            block_on(proof.run(&context.env, &project.ledger(), &real_text, &options, &tell))?;
        coverage.agent_runs += real.agent_runs.unwrap_or_default();
        store::trim::old_runs(&project.root);
        Ok(Some(coverage))
    }

    fn start(&self, verb: &str) -> Line {
        let noun = if self.args.since.is_some() { "edited instruction" } else { "instruction" };
        let (instructions, subjects) =
            (count(self.instructions(), noun), count(self.surveys.len(), "subject"));
        Line::headed(Tone::Good, verb).plain(format!("{instructions} of {subjects}"))
    }

    fn instructions(&self) -> usize {
        self.surveys.iter().map(Survey::instructions).sum()
    }

    fn stop_short(&self, estimate: Estimate, for_a_catch: Option<Estimate>) -> Option<Coverage> {
        let ui = &self.context.ui;
        ui.say(Line::headed(Tone::Strong, "Next").plain("Leave out --dry-run to start."));
        let instructions = self.instructions();
        ui.object(&DryRunJson {
            dry_run: true,
            instructions,
            estimate,
            estimate_for_a_catch: for_a_catch,
        });
        None
    }

    fn next_steps(&self, coverage: &Coverage) -> Vec<Line> {
        let same = if self.args.prove { " --prove" } else { "" };
        let steps = [
            (
                coverage.is_incomplete(),
                "What is known is kept. Fix the cause, and go on",
                same.to_owned(),
            ),
            (
                terminal::is_cut(coverage) && self.args.report.is_empty(),
                "To see every line, at no cost",
                format!("{same} --report html"),
            ),
            (
                !self.args.prove && !coverage.is_incomplete(),
                "To see what it costs to prove it with an agent",
                " --prove --dry-run".to_owned(),
            ),
        ];
        let lines =
            steps.into_iter().filter(|(applies, ..)| *applies).map(|(_, purpose, flags)| {
                let head = Line::headed(Tone::Strong, "Next").plain(format!("{purpose}: "));
                head.and(Tone::Command, self.again(&flags))
            });
        lines.collect()
    }

    /// This command for the same instructions, with other flags.
    fn again(&self, flags: &str) -> String {
        let Args { targets, since, agent, .. } = self.args;
        let targets = targets.iter().map(|target| format!(" {}", shell_word(target)));
        let named = [("since", since), ("agent", agent)].into_iter();
        let named =
            named.filter_map(|(flag, it)| Some(format!(" --{flag} {}", shell_word(it.as_ref()?))));
        let words: String = targets.chain(named).collect();
        self.context.commands(&self.project.root).line(&format!("coverage{words}{flags}"))
    }
}

/// It draws only on a terminal, and is cleared when it is dropped.
fn spinner() -> ProgressBar {
    let style = indicatif::ProgressStyle::with_template("   Running [{elapsed:>7}] {spinner}");
    let bar = ProgressBar::new_spinner().with_finish(indicatif::ProgressFinish::AndClear);
    style.into_iter().for_each(|style| bar.set_style(style));
    if !bar.is_hidden() {
        bar.enable_steady_tick(std::time::Duration::from_millis(250));
    }
    bar
}
