use std::collections::BTreeSet;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use super::{Context, Exit, ui};
use crate::error::Result;
use crate::gate::audit;
use crate::report;
use crate::rules::audit::LOOSENED;
use crate::subject::Subject;

/// Account for every refusal, waiver and release. Exit 1 while a debt is open
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillexam audit\n  skillexam audit --since 30d --markdown\n  skillexam audit --record"
)]
pub struct Args {
    /// How far back to look, such as 7d, 2w or 2026-03-01. Open debts are shown however old
    #[arg(long, default_value = "7d", value_name = "WHEN", value_parser = start)]
    since: Timestamp,
    /// Print Markdown
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Note that a person has read it
    #[arg(long)]
    record: bool,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let (project, ui) = (context.project()?, &context.ui);
    let commands = context.commands(&project.root);
    if args.record && !context.require_person(&commands.line("audit --record")) {
        return Ok(Exit::Failure);
    }
    let audit = audit::since(&project, &context.ledger(&project), args.since)?;
    if args.markdown {
        ui::raw(&report::audit::markdown(&audit));
    } else {
        ui.say_all(report::audit::text(&audit));
        let (mut to_run, mut to_review) = (BTreeSet::new(), false);
        for debt in audit.debts().filter(|debt| debt.open) {
            let has_exam = project.inventory.get(&debt.subject).is_some_and(Subject::has_exam);
            to_run.extend(has_exam.then_some(&debt.subject));
            to_review |= debt.reason.contains(LOOSENED);
        }
        if !to_run.is_empty() {
            let skips = if audit.skips.iter().any(|it| it.open) { ", with no `skip`" } else { "" };
            ui.next(
                &format!("\nA debt closes when its exam passes{skips}"),
                commands.on("run", &Vec::from_iter(to_run)),
            );
        }
        if to_review {
            ui.next("A loosening awaits a person", commands.line("review"));
        }
    }
    if args.record {
        let file = audit::record_as_read(&project, context.signature(&project, "")?)?;
        ui.aside(format!("Recorded as read, in {}.", project.root.relative(&file)));
    }
    ui.object(&audit);
    Ok(Exit::failure_if(audit.open_debts > 0))
}

fn start(text: &str) -> Result<Timestamp, &'static str> {
    let text = text.trim();
    let ago = || {
        Timestamp::now()
            .to_zoned_datetime(TimeZone::UTC)
            .checked_sub(text.to_lowercase().parse::<Span>().ok()?.abs())
            .ok()
    };
    let day = || text.replace('/', "-").parse::<Date>().ok()?.to_zoned_datetime(TimeZone::UTC).ok();
    let start = text.parse().ok().or_else(|| ago().or_else(day).map(|start| start.timestamp()));
    start.ok_or("write a length of time such as 7d or 2w, or a date such as 2026-03-01")
}
