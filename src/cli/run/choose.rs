//! From the command line to the scenarios that will be played.

use std::collections::BTreeSet;

use super::Args;
use crate::agent;
use crate::cli::Context;
use crate::error::{Error, Result};
use crate::gate::status;
use crate::past::Past;
use crate::project::Project;
use crate::runner::{Baseline, Candidate, Plan, Selection};
use crate::store::ledger::Ledger;
use crate::subject::{Snapshot, Subject};

/// The plan, and the broken exams that were reported and left out of it.
pub fn plan(args: &Args, context: &Context, project: &Project) -> Result<(Plan, Vec<String>)> {
    let ledger = context.ledger(project);
    let mut subjects = subjects(args, context, project)?;
    let due = due(args, project, &ledger)?;
    let is_due = |path: &str| due.as_ref().is_none_or(|due| due.contains(path));
    // Shards are dealt from every subject, so that the deal does not depend on the receipts.
    subjects.retain(|subject| args.shard.is_some() || is_due(&subject.path));
    let mut errors = Vec::new();
    if args.targets.is_empty() {
        errors.extend(project.inventory.orphans.iter().map(|orphan| orphan.error.clone()));
    }
    // With nothing to run, it is no error that there is no agent.
    let agents = agent::choose(&args.agent, &project.config, &context.env);
    let names = agents.clone().unwrap_or_else(|_| vec!["none".to_owned()]);
    let old = args.against.as_deref().filter(|against| *against != "none").map(|name| {
        let git = project.require_git("--against")?;
        Past::open(git, Some(&git.require_commit(name)?), None)
    });
    let old = old.transpose()?;
    let selection = Selection {
        scenarios: args.scenario.clone(),
        tags: args.tag.clone(),
        only_missing: args.pending,
    };
    let mut plan = Plan {
        any_agent: args.agent.is_empty() && project.config.agent.names.is_empty(),
        ..Plan::default()
    };
    let mut offered = Offered::default();
    for subject in subjects {
        // The gate's own command must not start a hundred cases that the gate does not ask for.
        let only_gated = (args.pending || args.since.is_some()) && subject.has_exam();
        let mut all = || subject.with_readable_exams(&project.root, &mut errors);
        let subject = &if only_gated { subject.clone() } else { all() };
        match project.snapshot(subject) {
            Ok(snapshot) => {
                offered.add(&snapshot);
                let baseline = args
                    .against
                    .clone()
                    .map(|name| Ok::<_, Error>((name, baseline(old.as_ref(), subject)?)));
                plan.add(
                    Candidate::new(snapshot, baseline.transpose()?),
                    &names,
                    &selection,
                    &ledger,
                    &project.policy(),
                );
            }
            Err(error) => errors.extend(is_due(&subject.path).then_some(error)),
        }
    }
    if plan.exams.is_empty()
        && let Some(last) = errors.pop()
    {
        errors.iter().for_each(|error| context.ui.error(error));
        return Err(last);
    }
    errors.iter().for_each(|error| context.ui.error(error));
    if !(args.targets.is_empty() && (args.pending || args.since.is_some())) {
        offered.check(&selection, &plan)?;
    }
    if let Some(shard) = args.shard {
        shard.narrow(&mut plan, &project.inventory);
        plan.exams.retain(|exam| is_due(exam.subject()));
    }
    plan.warnings = crate::lint::before_run(project, &plan);
    let stand_ins = project.config.stand_ins().into_iter().filter(|name| names.contains(name));
    plan.warnings.extend(stand_ins.map(|name| {
        let why = crate::report::advice::stand_in(&name);
        format!("This run will not open the gate: {why}. Name it in `use`, under [agent].")
    }));
    if plan.trials() > 0 && !args.dry_run {
        agents?;
    }
    Ok((plan, errors.iter().map(Error::one_line).collect()))
}

fn subjects<'a>(args: &Args, context: &Context, project: &'a Project) -> Result<Vec<&'a Subject>> {
    let mut subjects = if !args.targets.is_empty() {
        // The gate's command for a plugin asks for the plugin's own cases, and not its skills'.
        let narrowed = args.targets.iter().map(|target| {
            let plugin = project.plugin_at(target, &context.env.cwd).filter(|_| args.pending);
            plugin.map_or(target, |plugin| &plugin.main).clone()
        });
        context.examined(project, &narrowed.collect::<Vec<_>>())?
    } else {
        project.inventory.subjects.iter().filter(|subject| subject.can_be_run()).collect()
    };
    if let Some(name) = &args.since {
        let (_, differences) = project.differences_since(name)?;
        let changed: BTreeSet<_> = differences.iter().map(|difference| &difference.path).collect();
        subjects.retain(|subject| changed.contains(&subject.path));
    } else if subjects.is_empty() && !args.pending && project.inventory.orphans.is_empty() {
        return Err(Error::new("there is no exam to run")
            .hint("`skillexam new PATH` starts one; `skillexam list` shows the subjects"));
    }
    Ok(subjects)
}

/// The subjects that a bare `--pending` means. `None` where the command line names them itself.
fn due(args: &Args, project: &Project, ledger: &Ledger) -> Result<Option<BTreeSet<String>>> {
    if !args.pending || !args.targets.is_empty() || args.since.is_some() {
        return Ok(None);
    }
    status::due(project, ledger, &args.agent).map(Some)
}

/// A subject that did not exist yet is compared with nothing.
fn baseline(old: Option<&Past>, subject: &Subject) -> Result<Baseline> {
    let Some(old) = old.filter(|old| old.tree.contains_key(&subject.main)) else {
        return Ok(Baseline::Nothing);
    };
    Ok(Baseline::Old(Box::new(old.snapshot(&Subject { exams: Vec::new(), ..subject.clone() })?)))
}

/// The scenario ids and tags that the chosen exams have, to catch a misspelt one.
#[derive(Default)]
struct Offered {
    ids: BTreeSet<String>,
    tags: BTreeSet<String>,
}

impl Offered {
    fn add(&mut self, snapshot: &Snapshot) {
        self.ids.extend(snapshot.cases.iter().map(|case| case.demand.id.clone()));
        self.tags.extend(snapshot.cases.iter().flat_map(|case| case.demand.tags.clone()));
    }

    fn check(&self, selection: &Selection, plan: &Plan) -> Result<()> {
        for (what, asked, known) in
            [("id", &selection.scenarios, &self.ids), ("tag", &selection.tags, &self.tags)]
        {
            if let Some(unknown) = asked.iter().find(|asked| !known.contains(*asked)) {
                let error = Error::new(format!("no scenario has the {what} `{unknown}`"));
                let meant = crate::error::closest(unknown, known.iter().map(String::as_str));
                return Err(error.hint(meant.map_or(
                    "`skillexam run --dry-run` lists the scenarios".to_owned(),
                    |meant| format!("did you mean `{meant}`?"),
                )));
            }
        }
        if selection.narrows() && plan.exams.is_empty() {
            return Err(Error::new("no scenario has both that id and that tag")
                .hint("leave out --scenario or --tag"));
        }
        Ok(())
    }
}
