use serde::Serialize;

use super::{pinnable, show};
use crate::cli::{Context, Exit};
use crate::error::{Error, Result};
use crate::guard::drift::{self, Drift, DriftFinding};
use crate::guard::lock::{LOCK, Lock};
use crate::report::{Line, Tone};
use crate::text::count;

/// Fail if anything that a host would load is new, changed or gone since it was pinned
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillexam guard check")]
pub struct Args {}

#[derive(Serialize)]
struct CheckJson<'a> {
    checked: usize,
    changes: &'a [Drift],
    findings: Vec<DriftFinding<'a>>,
    pinned_by_agents: Vec<&'a str>,
}

pub fn run(_args: &Args, context: &Context) -> Result<Exit> {
    let (project, ui) = (context.project()?, &context.ui);
    let root = &project.root;
    let pin = context.commands(root).line("guard pin");
    let lock = Lock::load(root)?.ok_or_else(|| {
        Error::new(format!("there is no {LOCK}, so nothing was checked"))
            .hint(format!("to start, run `{pin}` and commit the file that it writes"))
    })?;
    let found = pinnable(context, &project, &lock)?;
    let by_agents = lock.pinned_by_agents();
    for path in &by_agents {
        ui.warn(format!("{path} was pinned by an agent; a person can confirm it with `{pin}`"));
    }
    let drifts = drift::all(root, &lock, &found);
    ui.say_all(drifts.iter().flat_map(show::drift));
    if drifts.is_empty() {
        let checked = count(found.imports.len(), "subject");
        ui.say(Line::of(Tone::Good, "As pinned: ").plain(format!("{checked}.")));
    } else {
        ui.say(format!("\nNot as in {LOCK}: {}.", count(drifts.len(), "subject")));
        ui.next("To review and pin", pin);
    }
    ui.object(&CheckJson {
        checked: found.imports.len(),
        changes: &drifts,
        findings: drifts.iter().flat_map(|drift| drift.findings(&found)).collect(),
        pinned_by_agents: by_agents,
    });
    Ok(Exit::failure_if(!drifts.is_empty()))
}
