//! Plays a plan, and tells of it as it goes.

use indicatif::{ProgressBar, ProgressStyle};

use crate::cli::{Context, Exit, block_on};
use crate::error::Result;
use crate::model::event::Event;
use crate::project::Project;
use crate::report::json::RunSummary;
use crate::report::terminal::RunPrinter;
use crate::runner::{self, Options, RunPlan};
use crate::store::copies::{self, Examined};
use crate::store::trim;
use crate::text;

/// Gathers the events in `summary`, if there is one: a large run's take much memory.
pub fn play(
    context: &Context,
    project: &Project,
    plan: &RunPlan,
    options: &Options,
    broken: &[String],
    mut summary: Option<&mut RunSummary>,
) -> Result<Exit> {
    let ui = &context.ui;
    let mut narrator = RunPrinter::new(context.commands(&project.root));
    let bar = progress_bar(plan.scenarios());
    let mut listener = |event: &Event| {
        match event {
            Event::RunStarted(start) => {
                let snapshots = plan.exams.iter().map(|exam| &exam.candidate.snapshot);
                let (receipts, broken) = (project.runs_apart.clone(), broken.to_vec());
                let examined = Examined { receipts, broken, ..Examined::default() };
                if let Err(error) = copies::keep(&project.root, &start.id, examined, snapshots) {
                    ui.warn(format!("reports of this run will show no diff: {}", error.message));
                }
            }
            Event::TrialStarted { scenario, .. } if !bar.is_hidden() => {
                bar.set_message(text::visible(scenario).into_owned())
            }
            Event::ScenarioFinished(_) => bar.inc(1),
            Event::RunFinished(_) => {
                bar.finish_and_clear();
                trim::old_runs(&project.root);
            }
            _ => {}
        }
        for line in narrator.tell(event) {
            bar.suspend(|| ui.progress(line));
        }
        if let Some(summary) = &mut summary {
            summary.add(event.clone());
        }
    };
    let end = block_on(runner::run(project, &context.env, plan, options, &mut listener));
    bar.finish_and_clear();
    let exit = end.map(|end| if end.interrupted { Exit::Interrupted } else { end.outcome.into() });
    if exit.as_ref().map_or_else(|error| error.outage, |exit| *exit == Exit::Invalid)
        && let Some(cure) = context.commands(&project.root).leave_sandbox(&context.env)
    {
        ui.warn(cure);
    }
    plan.exams.iter().for_each(|exam| project.update_tariff(exam.subject()));
    crate::track::note_results(&project.root);
    exit
}

/// It draws only on a terminal.
fn progress_bar(scenarios: usize) -> ProgressBar {
    let style =
        ProgressStyle::with_template("   Running [{elapsed:>7}] [{bar:24}] {pos}/{len} {wide_msg}");
    let bar = ProgressBar::new(scenarios as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> "));
    if !bar.is_hidden() {
        bar.enable_steady_tick(std::time::Duration::from_millis(250));
    }
    bar
}
