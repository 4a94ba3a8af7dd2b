use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::{Context, Exit};
use crate::error::{Error, Result};
use crate::gate::status::{self, ProjectStatus, SubjectStatus};
use crate::gate::unseen;
use crate::model::record::{Body, Change, Outcome, Record};
use crate::report::folded::Folded;
use crate::report::terminal::tone;
use crate::report::{Line, Tone, advice, length_of_time, moment};
use crate::rules::audit::Debt;
use crate::rules::history;
use crate::rules::standing::SubjectState;
use crate::text::{self, count};

/// Show where each subject stands, or one subject's history
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillexam status\n  skillexam status save-state")]
pub struct Args {
    /// Show this subject, with when it went red and green
    target: Option<String>,
    /// Give each subject with no exam a line of its own
    #[arg(long)]
    all: bool,
}

#[derive(Serialize)]
struct StatusJson<'a> {
    subjects: Vec<SubjectJson<'a>>,
    loosenings: &'a [Change],
}

#[derive(Serialize)]
struct SubjectJson<'a> {
    path: &'a str,
    state: SubjectState,
    missing: &'a [String],
    debts: Vec<&'a Debt>,
    unplayable: &'a [String],
    unloaded: bool,
    agents: &'a BTreeSet<String>,
    stand_ins: &'a BTreeSet<String>,
    error: Option<String>,
    /// Only with a target.
    history: Option<Vec<HistoryItem>>,
}

/// One record in a subject's history.
#[derive(Serialize)]
struct HistoryItem {
    at: Timestamp,
    what: String,
    /// Of that run's own trials.
    outcome: Option<Outcome>,
    agent: Option<String>,
    /// Whether the subject or its exam had changed since the run before.
    edited: bool,
    set_aside: bool,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let (project, ui) = (context.project()?, &context.ui);
    let ledger = context.ledger(&project);
    let ProjectStatus { subjects: mut statuses, audit, loosenings } =
        status::of_project(&project, &ledger)?;
    let mut errors = Vec::new();
    match &args.target {
        Some(target) => {
            let wanted = project.resolve(target, &context.env.cwd)?;
            statuses
                .retain(|status| wanted.iter().any(|subject| subject.path == status.subject.path));
        }
        None => errors.extend(project.inventory.orphans.iter().map(|orphan| &orphan.error)),
    }

    let debts_of = |path: &str| -> Vec<_> {
        audit.debts().filter(|debt| debt.open && debt.subject == path).collect()
    };
    let without_exam = statuses.iter().filter(|status| status.state == SubjectState::NoExam);
    let plain = without_exam.map(|it| &*it.subject.path).filter(|path| debts_of(path).is_empty());
    let ungated =
        project.inventory.subjects.iter().filter(|it| !it.has_exam() && !it.ungated.is_empty());
    let ungated: BTreeSet<_> = ungated.map(|subject| subject.path.as_str()).collect();
    let plain = plain.filter(|path| !ungated.contains(path));
    let folded = Folded::of(plain, args.all || args.target.is_some());
    let width = statuses
        .iter()
        .filter(|status| !folded.has(&status.subject.path))
        .map(|status| status.subject.path.width())
        .filter(|width| *width <= 70)
        .max()
        .unwrap_or_default();
    let mut subjects = Vec::new();
    let mut counts = BTreeMap::<SubjectState, usize>::new();
    for status in &statuses {
        let SubjectStatus { subject, standing, state } = status;
        let (path, state, error) = (&subject.path, *state, subject.error());
        let debts = debts_of(path);
        let history = args.target.is_some().then(|| history(ledger.of(path)));
        if !folded.has(path) {
            let line = Line::headed(state_tone(state), &state.to_string());
            let mut remarks = remarks(status, &debts);
            if ungated.contains(path.as_str()) {
                remarks.push("its evals gate only with `imported = true` under [gate]".to_owned());
            }
            ui.say(line.column(Tone::Plain, path, width).plain(remarks.join("; ")));
        }
        ui.say_all(history.iter().flat_map(|history| history_lines(history)));
        *counts.entry(state).or_default() += 1;
        errors.extend(error);
        subjects.push(SubjectJson {
            path,
            state,
            missing: &standing.missing,
            debts,
            unplayable: &standing.unplayable,
            unloaded: standing.unloaded,
            agents: &standing.agents,
            stand_ins: &standing.stand_ins,
            error: error.map(Error::one_line),
            history,
        });
    }
    ui.say_all(folded.line(Line::headed(Tone::Faint, &SubjectState::NoExam.to_string())));
    errors.iter().for_each(|error| ui.error(error));
    unseen::all(&project)?.iter().for_each(|problem| ui.warn(problem.error.one_line()));
    ui.object(&StatusJson { subjects, loosenings: &loosenings });

    let tally: Vec<_> = counts.iter().map(|(state, number)| format!("{number} {state}")).collect();
    ui.say(format!(
        "\n{}{}{}.",
        count(statuses.len(), "subject"),
        if tally.is_empty() { "" } else { ": " },
        tally.join(", ")
    ));
    let commands = context.commands(&project.root);
    let targets = args.target.as_slice();
    let red: Vec<_> = statuses.iter().filter(|status| status.standing.red.is_some()).collect();
    let all_red = match red.as_slice() {
        [one] => &one.subject.path,
        _ => args.target.as_deref().unwrap_or("."),
    };
    for (applies, purpose, command) in [
        (
            statuses.iter().any(|status| !status.standing.unplayable.is_empty()),
            "See what to replace",
            commands.on("lint", targets),
        ),
        (
            statuses
                .iter()
                .any(|it| it.state == SubjectState::Pending && !it.standing.only_awaits_review()),
            "Run what is pending",
            commands.on("run --pending", targets),
        ),
        (!red.is_empty(), "See why it is red", commands.on("show", &[all_red])),
        (
            counts.contains_key(&SubjectState::Unexamined),
            "Run the unexamined too",
            commands.on("run", targets),
        ),
        (!loosenings.is_empty(), "A loosening awaits a person", commands.line("review")),
        (audit.open_debts > 0, "See the open debts", commands.line("audit")),
    ] {
        if applies {
            ui.next(purpose, command);
        }
    }
    Ok(if errors.is_empty() { Exit::Success } else { Exit::Usage })
}

fn state_tone(state: SubjectState) -> Tone {
    match state {
        SubjectState::Passed => Tone::Good,
        SubjectState::Failed => Tone::Bad,
        SubjectState::Flaky | SubjectState::Pending | SubjectState::Waived => Tone::Doubtful,
        SubjectState::Unexamined | SubjectState::NoExam => Tone::Faint,
    }
}

fn remarks(
    SubjectStatus { subject, standing, state }: &SubjectStatus,
    debts: &[&Debt],
) -> Vec<String> {
    let mut remarks = Vec::new();
    if !standing.agents.is_empty() {
        let agents = Vec::from_iter(standing.agents.iter().map(String::as_str));
        remarks.push(format!("examined with {}", agents.join(" and ")));
    }
    match (&subject.requirements, standing.missing.len()) {
        (Some(Err(_)), _) => remarks.push("its exam is broken".to_owned()),
        (Some(Ok(requirements)), _) if requirements.demands.is_empty() => {
            remarks.push("its exam has no scenario".to_owned())
        }
        (Some(Ok(requirements)), missing @ 1..) => remarks
            .push(format!("{missing} of {} to run", count(requirements.demands.len(), "scenario"))),
        _ => {}
    }
    if !standing.covered {
        remarks.extend(standing.stand_ins.iter().map(|agent| advice::stand_in(agent)));
    }
    if let stuck @ 1.. = standing.unplayable.len() {
        remarks.push(format!("{stuck} cannot be played as written"));
    }
    let unaccepted = standing.skips.iter().filter(|skip| !skip.is_accepted);
    remarks
        .extend(unaccepted.map(|it| format!("nobody has accepted the skip of `{}`", it.scenario)));
    if standing.unloaded {
        remarks.push(
            "no trial got as far as using it, so nothing examines its instructions".to_owned(),
        );
    }
    if standing.red.is_some() && !matches!(state, SubjectState::Failed | SubjectState::Flaky) {
        remarks.push("a red result stands".to_owned());
    }
    remarks.extend(debts.iter().map(|debt| {
        format!(
            "{} {} ago ({})",
            debt.kind,
            length_of_time(debt.open_seconds),
            text::brief(&debt.reason, 60)
        )
    }));
    remarks
}

fn history(records: &[Record]) -> Vec<HistoryItem> {
    let set_aside = history::set_aside(records);
    let mut last_run: Option<&Record> = None;
    let mut history = Vec::new();
    for record in records {
        let mut item = HistoryItem {
            at: record.at,
            what: String::new(),
            outcome: None,
            agent: record.receipt().map(|receipt| receipt.agent.clone()),
            edited: false,
            set_aside: set_aside.contains(&*record.id),
        };
        item.what = match &record.body {
            Body::Receipt(receipt) => {
                let with =
                    |outcome| receipt.trials().filter(|trial| trial.outcome == outcome).count();
                let (passed, failed) = (with(Outcome::Pass), with(Outcome::Fail));
                item.outcome = Some(if failed == 0 {
                    Outcome::Pass
                } else {
                    receipt.outcome.unwrap_or(Outcome::Fail)
                });
                item.edited =
                    last_run.replace(record).is_some_and(|last| last.about != record.about);
                format!(
                    "{passed} of {} passed, with {}",
                    count(passed + failed, "trial"),
                    receipt.agent
                )
            }
            Body::Waiver(signature) => format!("waived by {}: {}", signature.by, signature.reason),
            Body::AutoRelease { cause, .. } => format!("auto-released: {cause}"),
            Body::RedRelease { .. } => "released on red".to_owned(),
            Body::Acceptance { signature, .. } => {
                format!("reviewed and accepted by {}", signature.by)
            }
            Body::SetAside { signature, .. } => {
                format!("red runs set aside by {}: {}", signature.by, signature.reason)
            }
            Body::AuditRead(_) => continue,
        };
        history.push(item);
    }
    history
}

fn history_lines(history: &[HistoryItem]) -> Vec<Line> {
    let mut last = None;
    let line = |item: &HistoryItem| {
        let line = Line::of(Tone::Faint, format!("           {}  ", moment(item.at)));
        let Some(outcome) = item.outcome else {
            return line.plain(text::brief(&item.what, 200));
        };
        let since = match (last.replace(outcome), item.edited) {
            (None, _) => "first run",
            (_, true) => "after an edit",
            (Some(before), false) if before.is_red() && !outcome.is_red() => {
                "no edit since it was red, so nothing was fixed"
            }
            (_, false) => "no edit",
        };
        let aside = if item.set_aside { "; set aside" } else { "" };
        line.column(tone(outcome), &outcome.to_string(), 5)
            .plain(format!("{} ({since}{aside})", item.what))
    };
    history.iter().map(line).collect()
}
