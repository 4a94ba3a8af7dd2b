use serde::Serialize;

use super::{Context, Exit, context};
use crate::error::{Error, Result};
use crate::gate::review::{self, ReviewItems};
use crate::model::record::{Change, Signature};
use crate::project::Project;
use crate::report::{Line, Tone, advice, moment};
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

#[derive(Serialize)]
struct ReviewJson {
    #[serde(flatten)]
    review: ReviewItems,
    accepted: bool,
}

#[derive(Serialize)]
struct SetAsideJson<'a> {
    subject: &'a str,
    set_aside: Vec<String>,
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
    let review = ReviewItems::gather(&project, &ledger, args.since.as_deref())?;
    let ReviewItems { loosenings, waivers, allowed } = &review;

    ui.say_all(loosenings.iter().flat_map(before_and_after));
    for waiver in waivers {
        let line = Line::headed(Tone::Doubtful, "Waived").and(Tone::Strong, &waiver.subject);
        ui.say(line.plain(format!(" by an agent on {}: {}", moment(waiver.at), waiver.reason)));
    }
    for change in allowed {
        ui.say(Line::headed(Tone::Faint, "Allowed").plain(advice::summary(change)));
    }
    let totals = [(loosenings.len(), "loosening"), (waivers.len(), "waiver")].into_iter();
    let totals = totals.filter(|(number, _)| *number > 0).map(|(number, noun)| count(number, noun));
    let totals = Vec::from_iter(totals).join(" and ");
    let waiting = review.awaits_a_person();
    if !waiting {
        ui.say("Nothing awaits a person.");
    } else if args.accept {
        review.accept(&project, &signature)?;
        ui.say(
            Line::of(Tone::Good, "\nAccepted ")
                .plain(format!("{totals}. Commit receipts/ with the change.")),
        );
    } else {
        ui.next(&format!("\nTo accept {totals}, a person runs"), accept);
    }
    ui.object(&ReviewJson { review, accepted: waiting && args.accept });
    Ok(Exit::failure_if(waiting && !args.accept))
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
    let receipts = review::set_aside(project, ledger, subject, signature)?;
    if receipts.is_empty() {
        return Err(Error::new(format!("{} has no red run at its present content", subject.path))
            .hint(format!("see its history with `{}`", commands.on("status", &[&subject.path]))));
    }
    let done = format!(
        "Set aside {} of {}. See where it stands",
        count(receipts.len(), "red run"),
        subject.path
    );
    context.ui.object(&SetAsideJson { subject: &subject.path, set_aside: receipts });
    context.ui.next(&done, commands.on("status", &[&subject.path]));
    Ok(Exit::Success)
}
