use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::{Context, Exit};
use crate::error::{Error, Result};
use crate::model::record::{Body, Outcome, Record};
use crate::project::Entry;
use crate::report::terminal::tone;
use crate::report::{Line, Tone, advice, length_of_time, moment};
use crate::rules::audit::Debt;
use crate::rules::history;
use crate::rules::standing::State;
use crate::text::{self, count};

/// Show where each subject stands, or one subject's history
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillexam status\n  skillexam status save-state")]
pub struct Args {
    /// Show this subject, with when it went red and green
    target: Option<String>,
}

/// One record in a subject's history.
#[derive(Serialize)]
struct Happening {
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
    let mut entries = project.survey(&ledger, &project.policy(), &project.uncommitted()?.1);
    let audit = project.audit(&ledger, &entries, Timestamp::now())?;
    let mut errors = Vec::new();
    match &args.target {
        Some(target) => {
            let wanted = project.resolve(target, &context.env.cwd)?;
            entries.retain(|entry| wanted.iter().any(|subject| subject.path == entry.subject.path));
        }
        None => errors.extend(project.inventory.orphans.iter().map(|orphan| &orphan.error)),
    }

    let width = entries
        .iter()
        .map(|entry| entry.subject.path.width())
        .filter(|width| *width <= 70)
        .max()
        .unwrap_or_default();
    let mut subjects = Vec::new();
    let mut counts = BTreeMap::<State, usize>::new();
    for entry in &entries {
        let (path, state) = (&entry.subject.path, entry.state());
        let error =
            entry.requirements.as_ref().and_then(|requirements| requirements.as_ref().err());
        let debts: Vec<_> =
            audit.debts().filter(|debt| debt.open && debt.subject == *path).collect();
        let history = args.target.is_some().then(|| history(ledger.of(path)));
        ui.say(
            Line::headed(state_tone(state), &state.to_string())
                .column(Tone::Plain, path, width)
                .plain(remarks(entry, &debts).join("; ")),
        );
        ui.say_all(history.iter().flat_map(|history| history_lines(history)));
        *counts.entry(state).or_default() += 1;
        errors.extend(error);
        subjects.push(json!({
            "path": path, "state": state, "missing": entry.standing.missing, "debts": debts,
            "unplayable": entry.standing.unplayable, "unloaded": entry.standing.unloaded,
            "agents": entry.standing.agents, "stand_ins": entry.standing.stand_ins,
            "error": error.map(Error::one_line), "history": history,
        }));
    }
    errors.iter().for_each(|error| ui.error(error));
    project.unseen()?.iter().for_each(|problem| ui.warn(problem.error.one_line()));
    let loosenings = project.session_loosenings(&ledger)?;
    ui.object(&json!({ "subjects": subjects, "loosenings": loosenings }));

    let tally: Vec<_> = counts.iter().map(|(state, number)| format!("{number} {state}")).collect();
    ui.say(format!(
        "\n{}{}{}.",
        count(entries.len(), "subject"),
        if tally.is_empty() { "" } else { ": " },
        tally.join(", ")
    ));
    let commands = context.commands(&project.root);
    let targets = args.target.as_slice();
    for (applies, purpose, command) in [
        (
            entries.iter().any(|entry| !entry.standing.unplayable.is_empty()),
            "See what to replace",
            commands.on("lint", targets),
        ),
        (
            counts.contains_key(&State::Pending),
            "Run what is pending",
            commands.on("run --pending", targets),
        ),
        (
            counts.contains_key(&State::Failed) || counts.contains_key(&State::Flaky),
            "See why it is red",
            commands.on("run", targets),
        ),
        (
            counts.contains_key(&State::Unexamined),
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

fn state_tone(state: State) -> Tone {
    match state {
        State::Passed => Tone::Good,
        State::Failed => Tone::Bad,
        State::Flaky | State::Pending | State::Waived => Tone::Doubtful,
        State::Unexamined | State::NoExam => Tone::Faint,
    }
}

fn remarks(entry: &Entry, debts: &[&Debt]) -> Vec<String> {
    let mut remarks = Vec::new();
    if !entry.standing.agents.is_empty() {
        let agents = Vec::from_iter(entry.standing.agents.iter().map(String::as_str));
        remarks.push(format!("examined with {}", agents.join(" and ")));
    }
    match (&entry.requirements, entry.standing.missing.len()) {
        (Some(Err(_)), _) => remarks.push("its exam is broken".to_owned()),
        (Some(Ok(requirements)), _) if requirements.demands.is_empty() => {
            remarks.push("its exam has no scenario".to_owned())
        }
        (Some(Ok(requirements)), missing @ 1..) => remarks
            .push(format!("{missing} of {} to run", count(requirements.demands.len(), "scenario"))),
        _ => {}
    }
    if !entry.standing.covered {
        remarks.extend(entry.standing.stand_ins.iter().map(|agent| advice::stand_in(agent)));
    }
    if let stuck @ 1.. = entry.standing.unplayable.len() {
        remarks.push(format!("{stuck} cannot be played as written"));
    }
    if entry.standing.unloaded {
        remarks.push("no trial loaded it, so nothing examines its instructions".to_owned());
    }
    if entry.standing.red.is_some() && !matches!(entry.state(), State::Failed | State::Flaky) {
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

fn history(records: &[Record]) -> Vec<Happening> {
    let set_aside = history::set_aside(records);
    let mut last_run: Option<&Record> = None;
    let mut history = Vec::new();
    for record in records {
        let mut happening = Happening {
            at: record.at,
            what: String::new(),
            outcome: None,
            agent: record.receipt().map(|receipt| receipt.agent.clone()),
            edited: false,
            set_aside: set_aside.contains(&*record.id),
        };
        happening.what = match &record.body {
            Body::Receipt(receipt) => {
                let with =
                    |outcome| receipt.trials().filter(|trial| trial.outcome == outcome).count();
                let (passed, failed) = (with(Outcome::Pass), with(Outcome::Fail));
                happening.outcome = Some(if failed == 0 {
                    Outcome::Pass
                } else {
                    receipt.outcome.unwrap_or(Outcome::Fail)
                });
                happening.edited =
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
        history.push(happening);
    }
    history
}

fn history_lines(history: &[Happening]) -> Vec<Line> {
    let mut last = None;
    let line = |happening: &Happening| {
        let line = Line::of(Tone::Faint, format!("           {}  ", moment(happening.at)));
        let Some(outcome) = happening.outcome else {
            return line.plain(text::brief(&happening.what, 200));
        };
        let since = match (last.replace(outcome), happening.edited) {
            (None, _) => "first run",
            (_, true) => "after an edit",
            (Some(before), false) if before.is_red() && !outcome.is_red() => {
                "no edit since it was red, so nothing was fixed"
            }
            (_, false) => "no edit",
        };
        let aside = if happening.set_aside { "; set aside" } else { "" };
        line.column(tone(outcome), &outcome.to_string(), 5)
            .plain(format!("{} ({since}{aside})", happening.what))
    };
    history.iter().map(line).collect()
}
