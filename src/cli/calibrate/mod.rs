mod add;

use std::path::PathBuf;

use unicode_width::UnicodeWidthStr;

use super::{Context, Exit, block_on};
use crate::config::Config;
use crate::error::Result;
use crate::judge::Judge;
use crate::report::advice::Commands;
use crate::report::terminal::{field, percent, spending};
use crate::report::{Line, Tone};
use crate::rules::estimate::Asking;
use crate::runner;
use crate::runner::calibration::cases::{self, Label, LabelledTranscript};
use crate::runner::calibration::{
    Calibration, CalibrationReport, CaseOutcome, CaseResult, Counts, Fitness, Rate,
};
use crate::text::{self, count};

/// Test the judge on transcripts whose right verdict is known
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillexam calibrate\n  skillexam calibrate --fail-fast\n  \
    skillexam calibrate judge-cases/ --with-shipped\n  \
    skillexam calibrate --add 4be1 --criterion plan-kept")]
pub struct Args {
    /// A TOML file of your own cases, or a folder of them. The default is the shipped cases. With
    /// --add, the folder for the new case, which is judge-cases by default
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Use the shipped cases as well as your own
    #[arg(long)]
    with_shipped: bool,
    /// Stop once the judge can no longer be fit
    #[arg(long)]
    fail_fast: bool,
    /// How many requests go to the judge at once
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=256))]
    jobs: Option<u32>,
    #[command(flatten)]
    adding: add::Args,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    if let Some(target) = &args.adding.add {
        return add::run(&args.adding, target, &args.paths, context);
    }
    let (ui, root) = (&context.ui, context.root()?);
    let mut config = Config::load(&root)?;
    config.run.jobs = args.jobs.unwrap_or(config.run.jobs);
    let transcripts = chosen(args, context)?;
    let judge = Judge::new(&config, &context.env)?;
    let calibration = Calibration {
        judge: &judge,
        redactor: &runner::redactor(&config, &context.env),
        jobs: config.run.jobs as usize,
        fail_fast: args.fail_fast,
    };
    let cases = transcripts.iter().flat_map(LabelledTranscript::labels).count();
    ui.progress(
        Line::headed(Tone::Good, "Starting")
            .plain(format!(
                "{} in {}",
                count(cases, "case"),
                count(transcripts.len(), "transcript")
            ))
            .and(Tone::Faint, format!(" (judge: {})", judge.title())),
    );
    let tell =
        |result: &CaseResult| case_lines(result).into_iter().for_each(|line| ui.progress(line));
    let report = block_on(calibration.run(&transcripts, tell))?;
    ui.say_all(table(&report));
    ui.say_all(rates(&report));
    ui.say_all(conclusion(&report, &args.again(), &context.commands(&root)));
    ui.object(&report);
    Ok(match report.fitness {
        _ if report.interrupted => Exit::Interrupted,
        Fitness::Fit => Exit::Success,
        Fitness::Unfit => Exit::Failure,
        Fitness::Unknown => Exit::Invalid,
    })
}

impl Args {
    /// The arguments that test the same cases again.
    fn again(&self) -> String {
        let paths = self.paths.iter().map(|path| text::shell_word(&path.to_string_lossy()));
        let shipped = self.with_shipped.then(|| "--with-shipped".to_owned());
        paths.chain(shipped).fold("calibrate".to_owned(), |line, word| format!("{line} {word}"))
    }
}

fn chosen(args: &Args, context: &Context) -> Result<Vec<LabelledTranscript>> {
    let mut chosen = Vec::new();
    for path in &args.paths {
        chosen.extend(cases::read(&context.env.cwd, path)?);
    }
    if args.paths.is_empty() || args.with_shipped {
        chosen.extend(cases::shipped()?);
    }
    if chosen.iter().flat_map(LabelledTranscript::labels).all(|label| label == Label::Pass) {
        context.ui.warn("no case expects `fail`, so a judge that passes everything would be fit");
    }
    Ok(chosen)
}

fn case_lines(result: &CaseResult) -> Vec<Line> {
    let (tone, heading) = match result.mark {
        CaseOutcome::Right => (Tone::Good, "RIGHT"),
        CaseOutcome::FalsePass => (Tone::Bad, "FALSE PASS"),
        CaseOutcome::FalseFail => (Tone::Bad, "FALSE FAIL"),
        CaseOutcome::NoVerdict => (Tone::Doubtful, "NO VERDICT"),
        CaseOutcome::Outage => (Tone::Doubtful, "OUTAGE"),
    };
    let head = Line::headed(tone, heading).plain(format!("{} ", result.kind));
    let is_worth_a_mark = result.on_words_alone && result.mark == CaseOutcome::FalsePass;
    let mark = if is_worth_a_mark { " (on words alone)" } else { "" };
    let mut lines = vec![head.and(Tone::Strong, &result.id).and(Tone::Faint, mark)];
    if !matches!(result.mark, CaseOutcome::Right | CaseOutcome::Outage) {
        let criterion = text::brief(&result.criterion, 400);
        lines.push(field("criterion", &format!("{criterion} (should {})", result.expect)));
    }
    if result.mark != CaseOutcome::Right {
        lines.push(field("reason", &text::brief(&result.reason, 600)));
    }
    if result.cut > 0 {
        lines.push(field("note", &format!("{} bytes were cut for the judge", result.cut)));
    }
    lines
}

fn table(report: &CalibrationReport) -> Vec<Line> {
    const HEADINGS: [&str; 6] =
        ["cases", "judged", "right", "false passes", "false fails", "no verdict"];
    if report.total.judged == 0 {
        return Vec::new();
    }
    let width = report.kinds.keys().map(|kind| kind.width()).fold("kind".len(), usize::max);
    let start = |tone, name: &str| Line::headed(Tone::Plain, "").column(tone, name, width);
    let row = |tone, name: &str, counts: &Counts| {
        let Counts { cases, judged, right, false_passes, false_fails, no_verdict, .. } = counts;
        let cells = [cases, judged, right, false_passes, false_fails, no_verdict].into_iter();
        cells.zip(HEADINGS).fold(start(tone, name), |line, (number, heading)| {
            line.and(tone, format!("{number:>0$}  ", heading.len()))
        })
    };
    let mut lines =
        vec![Line::default(), start(Tone::Faint, "kind").and(Tone::Faint, HEADINGS.join("  "))];
    lines.extend(report.kinds.iter().map(|(kind, counts)| row(Tone::Plain, kind, counts)));
    lines.extend([row(Tone::Strong, "all", &report.total), Line::default()]);
    lines
}

/// Of all cases, and then of those that were asked about in both ways.
fn rates(report: &CalibrationReport) -> Vec<Line> {
    let both = |counts: &Counts| {
        [
            ("false pass", counts.false_pass_rate, "fail"),
            ("false fail", counts.false_fail_rate, "pass"),
        ]
        .into_iter()
        .filter_map(|(name, Rate { wrong, of, interval }, label)| {
            let (low, high) = interval?;
            let interval = format!("95% interval {} to {}", percent(low), percent(high));
            Some(field(name, &format!("{wrong} of {of} that should {label} ({interval})")))
        })
    };
    let mut lines = Vec::new();
    if report.total.judged > 0 {
        lines.push(Line::headed(Tone::Strong, "Rates").plain("over all cases"));
        lines.extend(both(&report.total));
    }
    for (asking, counts) in &report.ways {
        let (name, how) = match asking {
            Asking::Separately => ("Separately", "one request for each"),
            Asking::Batch => ("Batch", "one request for all"),
        };
        let setting = if *asking == report.asking { ", as in your runs" } else { "" };
        let Counts { cases, judged, right, .. } = counts;
        let unanswered = (judged < cases).then(|| format!(", {} unanswered", cases - judged));
        lines.push(Line::headed(Tone::Strong, name).plain(format!(
            "where a transcript has several criteria, {how}{setting}: {right} of {judged} right{}",
            unanswered.unwrap_or_default()
        )));
        lines.extend(both(counts));
    }
    lines.extend(lines.first().map(|_| Line::default()));
    lines
}

fn conclusion(report: &CalibrationReport, again: &str, commands: &Commands) -> Vec<Line> {
    let total = &report.total;
    let (tone, standing, next, command) = match report.fitness {
        Fitness::Fit => (Tone::Good, "is fit", "Have it judge your exams", "run"),
        Fitness::Unfit if does_better_separately(report) => (
            Tone::Bad,
            "is not fit",
            "Take `batch = true` out of [judge] in skillexam.toml, then",
            again,
        ),
        Fitness::Unfit => (
            Tone::Bad,
            "is not fit",
            "Set a stronger [judge] `model` in skillexam.toml, then",
            again,
        ),
        Fitness::Unknown => (
            Tone::Doubtful,
            "was not fully tested",
            "That is neither fit nor unfit. Check the judge with",
            "doctor",
        ),
    };
    let summary = format!(
        "{} {standing}: {} of {} judged, {} right",
        report.judge,
        total.judged,
        count(total.cases, "case"),
        total.right
    );
    let mut lines =
        vec![Line::headed(tone, "Summary").plain(summary).and(Tone::Faint, spending(report.usage))];
    let stopped = report.stopped.as_ref();
    lines.extend(stopped.map(|why| Line::headed(Tone::Doubtful, "Stopped").plain(why)));
    if report.fitness == Fitness::Unfit {
        lines.push(Line::headed(Tone::Doubtful, "Note").plain(format!(
            "A fit judge has no false pass, and at most {} false fails and missing verdicts together.",
            total.slips_allowed()
        )));
    }
    let next = Line::headed(Tone::Strong, "Next").plain(format!("{next}: "));
    lines.push(next.and(Tone::Command, commands.line(command)));
    lines
}

fn does_better_separately(report: &CalibrationReport) -> bool {
    let right = |asking| report.ways.get(&asking).map(|counts| counts.right);
    right(Asking::Separately) > right(report.asking)
}
