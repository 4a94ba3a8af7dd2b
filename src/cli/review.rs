use std::collections::BTreeMap;

use serde_json::json;

use super::{Context, Exit, context};
use crate::error::{Error, Result};
use crate::model::record::{Body, Change, Record, Signature, Version};
use crate::project::{Entry, Project};
use crate::report::{Line, Tone, advice, moment};
use crate::rules::history;
use crate::rules::standing;
use crate::store::ledger::Ledger;
use crate::text::count;

/// Show each loosening and each agent's waiver that awaits a person
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillexam review\n  skillexam review --accept --reason \"the old criterion pinned wording\"\n  \
    skillexam review --set-aside save-state --reason \"the proxy was down\""
)]
pub struct Args {
    /// Accept all that is shown. It declines to run in an agent's shell
    #[arg(long)]
    accept: bool,
    /// Take this subject's red runs, at its present content, out of its history
    #[arg(long, value_name = "TARGET", conflicts_with_all = ["accept", "since"], requires = "reason")]
    set_aside: Option<String>,
    /// Why. It is recorded and audited
    #[arg(long, value_parser = context::reason)]
    reason: Option<String>,
    /// Compare with this commit or branch instead of HEAD
    #[arg(long, value_name = "REF")]
    since: Option<String>,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let (project, ui) = (context.project()?, &context.ui);
    let commands = context.commands(&project.root);
    let ledger = context.ledger(&project);
    let signature = context.signature(&project, args.reason.as_deref().unwrap_or_default())?;
    if let Some(target) = &args.set_aside {
        return set_aside(context, &project, &ledger, target, signature);
    }
    let accept = commands.since(args.since.as_deref()).review(" --accept");
    if args.accept && !context.require_person(&accept) {
        return Ok(Exit::Failure);
    }
    let (past, differences) = match &args.since {
        Some(name) => project
            .require_git("--since")
            .and_then(|git| project.differences(git, Some(&git.fork_point(name)?)))?,
        None => project.uncommitted()?,
    };
    let changes = project.outstanding_changes(past.as_ref(), &differences, &ledger)?;
    let (loosenings, allowed): (Vec<_>, Vec<_>) =
        changes.into_iter().partition(|change| change.loosens);
    let entries = project.survey(&ledger, &project.policy(), &differences);
    let waivers: Vec<_> =
        entries.iter().flat_map(|entry| unconfirmed_waivers(entry, &ledger)).collect();

    ui.say_all(loosenings.iter().flat_map(before_and_after));
    for (record, waiver) in &waivers {
        let line = Line::headed(Tone::Doubtful, "Waived").and(Tone::Strong, &record.about.subject);
        ui.say(line.plain(format!(" by an agent on {}: {}", moment(record.at), waiver.reason)));
    }
    ui.say_all(
        allowed
            .iter()
            .map(|change| Line::headed(Tone::Faint, "Allowed").plain(advice::summary(change))),
    );
    let waiting = loosenings.len() + waivers.len();
    let totals = [(loosenings.len(), "loosening"), (waivers.len(), "waiver")].into_iter();
    let totals = totals.filter(|(number, _)| *number > 0).map(|(number, noun)| count(number, noun));
    let totals = Vec::from_iter(totals).join(" and ");
    if waiting == 0 {
        ui.say("Nothing awaits a person.");
    } else if args.accept {
        record_acceptance(&project, &signature, &loosenings, &waivers)?;
        ui.say(
            Line::of(Tone::Good, "\nAccepted ")
                .plain(format!("{totals}. Commit receipts/ with the change.")),
        );
    } else {
        ui.next(&format!("\nTo accept {totals}, a person runs"), accept);
    }
    let describe = |(record, waiver): &(&Record, &Signature)| json!({ "subject": record.about.subject, "at": record.at, "reason": waiver.reason });
    ui.object(&json!({
        "loosenings": loosenings,
        "waivers": Vec::from_iter(waivers.iter().map(describe)),
        "allowed": allowed,
        "accepted": args.accept && waiting > 0,
    }));
    Ok(Exit::failure_if(waiting > 0 && !args.accept))
}

fn unconfirmed_waivers<'a>(entry: &Entry, ledger: &'a Ledger) -> Vec<(&'a Record, &'a Signature)> {
    let Some(Ok(requirements)) =
        entry.requirements.as_ref().filter(|_| entry.state() == standing::State::Waived)
    else {
        return Vec::new();
    };
    let records = ledger.of(&entry.subject.path);
    let current = records.iter().filter(|record| {
        record.about == requirements.version && !standing::is_confirmed(record, records)
    });
    current
        .filter_map(|record| {
            Some((record, record.waiver().filter(|waiver| waiver.agent_shell.is_some())?))
        })
        .collect()
}

fn before_and_after(change: &Change) -> [Line; 3] {
    let side = |name, tone, value: &Option<String>| {
        Line::headed(tone, name)
            .plain(value.as_deref().unwrap_or("(none)").replace('\n', "\n           "))
    };
    [
        Line::headed(Tone::Bad, "Loosened")
            .and(Tone::Strong, &change.subject)
            .plain(format!(": {}", change.what)),
        side("before", Tone::Faint, &change.before),
        side("after", Tone::Faint, &change.after),
    ]
}

fn record_acceptance(
    project: &Project,
    signature: &Signature,
    loosenings: &[Change],
    waivers: &[(&Record, &Signature)],
) -> Result<()> {
    let mut by_subject = BTreeMap::<&str, (Vec<Change>, Vec<String>)>::new();
    for change in loosenings {
        by_subject.entry(&change.subject).or_default().0.push(change.clone());
    }
    for (record, _) in waivers {
        by_subject.entry(&record.about.subject).or_default().1.push(record.id.clone());
    }
    for (subject, (loosenings, waivers)) in by_subject {
        let about = Version { subject: subject.to_owned(), ..Version::default() };
        project.record_now(
            about,
            Body::Acceptance { signature: signature.clone(), loosenings, waivers },
        )?;
    }
    Ok(())
}

fn set_aside(
    context: &Context,
    project: &Project,
    ledger: &Ledger,
    target: &str,
    signature: Signature,
) -> Result<Exit> {
    let commands = context.commands(&project.root);
    let subject = project.resolve_one(target, &context.env.cwd)?;
    if !context.require_person(
        &(commands.on("review --set-aside", &[&subject.path]) + " --reason \"...\""),
    ) {
        return Ok(Exit::Failure);
    }
    let version = project.snapshot(subject)?.requirements().version;
    let records = ledger.of(&subject.path);
    let already = history::set_aside(records);
    let red = records.iter().filter(|record| {
        record.about.content == version.content
            && !already.contains(&*record.id)
            && record.receipt().is_some_and(|receipt| receipt.has_failure())
    });
    let receipts: Vec<_> = red.map(|record| record.id.clone()).collect();
    if receipts.is_empty() {
        return Err(Error::new(format!("{} has no red run at its present content", subject.path))
            .hint(format!("see its history with `{}`", commands.on("status", &[&subject.path]))));
    }
    context.ui.object(&json!({ "subject": subject.path, "set_aside": receipts }));
    let done = format!(
        "Set aside {} of {}. See where it stands",
        count(receipts.len(), "red run"),
        subject.path
    );
    project.record_now(version, Body::SetAside { signature, receipts })?;
    context.ui.next(&done, commands.on("status", &[&subject.path]));
    Ok(Exit::Success)
}
