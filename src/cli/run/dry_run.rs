//! Shows a plan instead of playing it.

use serde::Serialize;

use crate::cli::Context;
use crate::model::event::Estimate;
use crate::report::{Line, Tone, price};
use crate::runner::RunPlan;
use crate::text::count;

#[derive(Serialize)]
struct DryRun<'a> {
    dry_run: bool,
    trials: usize,
    estimate: Estimate,
    exams: Vec<DryRunExam<'a>>,
    warnings: &'a [String],
}

#[derive(Serialize)]
struct DryRunExam<'a> {
    subject: &'a str,
    agent: &'a str,
    scenarios: Vec<DryRunScenario<'a>>,
}

#[derive(Serialize)]
struct DryRunScenario<'a> {
    id: &'a str,
    trials: usize,
    judged: bool,
    simulated_user: bool,
}

pub fn show(context: &Context, plan: &RunPlan) {
    let (ui, report) = (&context.ui, DryRun::of(plan));
    report.warnings.iter().for_each(|warning| ui.warn(warning));
    for exam in &report.exams {
        ui.say_all(exam.scenarios.iter().map(|scenario| line(exam, scenario)));
    }
    let next = match plan.trials() {
        0 => "There is nothing to play. Leave out --dry-run to see the results that stand.",
        _ => "Leave out --dry-run to start.",
    };
    let summary = format!("{}. {next}", price::of_estimate(report.estimate));
    ui.say(Line::headed(Tone::Strong, "Summary").plain(summary));
    ui.object(&report);
}

impl<'a> DryRun<'a> {
    fn of(plan: &'a RunPlan) -> Self {
        let exams = plan.exams.iter().map(|exam| {
            let scenarios = exam.to_play().map(|(case, trials)| DryRunScenario {
                id: &case.demand.id,
                trials,
                judged: case.scenario.needs_judge(),
                simulated_user: case.scenario.user.is_some(),
            });
            DryRunExam {
                subject: exam.subject(),
                agent: &exam.agent,
                scenarios: scenarios.collect(),
            }
        });
        Self {
            dry_run: true,
            trials: plan.trials(),
            estimate: plan.work.estimate(),
            exams: exams.collect(),
            warnings: &plan.warnings,
        }
    }
}

fn line(exam: &DryRunExam, scenario: &DryRunScenario) -> Line {
    let detail = format!(
        " ({}, {}{}{})",
        exam.agent,
        count(scenario.trials, "trial"),
        if scenario.judged { ", judged" } else { "" },
        if scenario.simulated_user { ", with a model as the user" } else { "" }
    );
    Line::headed(Tone::Good, "Would run")
        .plain(format!("{} ", exam.subject))
        .and(Tone::Strong, scenario.id)
        .and(Tone::Faint, detail)
}
