//! `[run] coverage`: after a pass, the edited instructions that no criterion claims.

use jiff::Timestamp;

use crate::cli::{Context, block_on};
use crate::coverage::reading::Reading;
use crate::coverage::{self, Survey};
use crate::error::Result;
use crate::judge::Judge;
use crate::model::coverage::{InstructionReport, State};
use crate::model::record::Outcome;
use crate::project::Project;
use crate::report::coverage::terminal;
use crate::runner::{PlannedExam, RunPlan};

/// It is only advice, so it is silent where there is no judge, and a fault is a warning.
pub fn name(
    context: &Context,
    project: &Project,
    plan: &RunPlan,
    started: Timestamp,
    since: Option<&str>,
    budget: Option<f64>,
) -> Vec<InstructionReport> {
    let read = || {
        let surveys = edited_and_passed(project, plan, started, since)?;
        let agents = plan.exams.iter().map(|exam| &exam.agent);
        let judge =
            surveys.first().and_then(|_| Judge::beside(agents, &project.config, &context.env).ok());
        let Some(judge) = judge else { return Ok(None) };
        let mut reading = Reading::new(project, judge, &context.env);
        (reading.with_conflicts, reading.max_cost) = (false, budget);
        block_on(reading.run(&surveys)).map(Some)
    };
    let warn = |why: &str| context.ui.warn(format!("the edits' coverage is not known: {why}"));
    let found = read().inspect_err(|error| warn(&error.one_line()));
    let Ok(Some(coverage)) = found else { return Vec::new() };
    let unknown = coverage.instructions.iter().find(|it| it.state == State::Unknown);
    unknown.and_then(|it| it.note.as_deref()).into_iter().for_each(warn);
    let lines = terminal::hint(&coverage, &context.commands(&project.root));
    lines.into_iter().for_each(|line| context.ui.progress(line));
    coverage.instructions.into_iter().filter(|it| it.state.is_untested()).collect()
}

/// Those that this run played, and whose whole exam is now green.
fn edited_and_passed(
    project: &Project,
    plan: &RunPlan,
    started: Timestamp,
    since: Option<&str>,
) -> Result<Vec<Survey>> {
    let ledger = project.ledger();
    let has_passed = |exam: &&PlannedExam| {
        let (snapshot, records) = (&exam.candidate.snapshot, ledger.of(exam.subject()));
        let history = project.policy().history(&snapshot.requirements(), records);
        let mut demands = snapshot.cases.iter().map(|case| &case.demand);
        demands
            .all(|it| it.skip.is_some() || history.tally(it, None).outcome == Some(Outcome::Pass))
    };
    let mut exams: Vec<_> = plan.busy().filter(has_passed).collect();
    exams.dedup_by_key(|exam| exam.subject().to_owned());
    if since.is_some() && !exams.is_empty() {
        let paths: Vec<_> =
            exams.iter().map(|it| it.candidate.snapshot.subject.main.clone()).collect();
        return coverage::survey(project, &paths, &project.root.base, since);
    }
    let edits = exams.into_iter().map(|exam| {
        coverage::latest_edits(exam.candidate.clone(), project, ledger.of(exam.subject()), started)
    });
    edits.filter_map(Result::transpose).collect()
}
