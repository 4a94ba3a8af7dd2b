//! From what a user asks for to the scenarios that will be played.

use std::collections::BTreeSet;
use std::path::Path;

use super::Shard;
use super::plan::{Baseline, OtherVersion, PlannedSubject, RunPlan};
use crate::agent;
use crate::error::{Error, Result};
use crate::judge::Judge;
use crate::past::Past;
use crate::process::Env;
use crate::project::Project;
use crate::rules::estimate::Estimator;
use crate::rules::standing::Policy;
use crate::store::ledger::Ledger;
use crate::subject::{Case, Snapshot, Subject};

/// Which scenarios to play, and with whom. An empty list narrows nothing.
pub struct Selection<'a> {
    pub targets: &'a [String],
    /// Only the subjects that have changed since this commit or branch.
    pub since: Option<&'a str>,
    /// Only these subjects, by path. They are what the gate would ask for.
    pub due: Option<BTreeSet<String>>,
    /// Only the trials that no receipt has.
    pub pending: bool,
    /// Only the scenarios that failed last time.
    pub failed: bool,
    /// For each scenario that is played, in place of the exam's number.
    pub trials: Option<usize>,
    pub scenarios: &'a [String],
    pub tags: &'a [String],
    pub shard: Option<Shard>,
    /// In place of those in the settings.
    pub agents: &'a [String],
    /// `none`, or the commit whose version of each subject is played too.
    pub against: Option<&'a str>,
    /// Plays that arm even where it is kept.
    pub fresh: bool,
}

pub struct Selected {
    pub plan: RunPlan,
    /// Why each broken exam was left out.
    pub broken: Vec<String>,
    /// Having none is an error only once a trial is to start.
    pub agents: Result<Vec<String>>,
}

impl Selection<'_> {
    /// `policy` says which receipts count. `report` is given each error that planning goes on after.
    pub fn plan(
        &self,
        project: &Project,
        env: &Env,
        ledger: &Ledger,
        policy: &Policy,
        report: impl Fn(&Error),
    ) -> Result<Selected> {
        let mut subjects = self.subjects(project, &env.cwd)?;
        // Shards are cut from every subject, so that they do not depend on the receipts.
        subjects.retain(|subject| self.shard.is_some() || self.is_due(&subject.path));
        let mut errors = Vec::new();
        if self.targets.is_empty() {
            errors.extend(project.inventory.orphans.iter().map(|orphan| orphan.error.clone()));
        }
        let agents = agent::choose(self.agents, &project.config, env);
        let names = agents.clone().unwrap_or_else(|_| vec!["none".to_owned()]);
        let old = self.old_commit(project)?;
        let any_agent = self.agents.is_empty() && project.config.agent.names.is_empty();
        let has_own_count = self.trials.is_some();
        let mut plan = RunPlan { any_agent, has_own_count, ..RunPlan::default() };
        let mut offered = Offered::default();
        for subject in subjects {
            // The gate's own command must not start a hundred cases that the gate does not ask for.
            let subject = match self.is_for_the_gate() && subject.has_exam() {
                true => subject.clone(),
                false => subject.with_readable_exams(&project.root, &mut errors),
            };
            match project.snapshot(&subject) {
                Ok(snapshot) => {
                    offered.add(&snapshot);
                    let baseline = match self.against {
                        Some(name) => Some((name.to_owned(), baseline(old.as_ref(), &subject)?)),
                        None => None,
                    };
                    plan.add(PlannedSubject::new(snapshot, baseline), &names, self, ledger, policy);
                }
                Err(error) => errors.extend(self.is_due(&subject.path).then_some(error)),
            }
        }
        let fatal = if plan.exams.is_empty() { errors.pop() } else { None };
        errors.iter().for_each(report);
        fatal.map_or(Ok(()), Err)?;
        if !(self.targets.is_empty() && self.is_for_the_gate()) {
            offered.check(self, &plan)?;
        }
        if let Some(shard) = self.shard {
            shard.narrow(&mut plan, &project.inventory);
            plan.exams.retain(|exam| self.is_due(exam.subject()));
        }
        if self.failed {
            plan.exams.iter_mut().for_each(|exam| exam.cases.retain(|case| case.failed_last));
            plan.exams.retain(|exam| !exam.cases.is_empty());
        }
        if self.against.is_some() {
            let is_asked = plan.needs_judge() || plan.needs_user();
            // The run itself reports a judge that is missing.
            let judge = is_asked.then(|| Judge::beside(&names, &project.config, env).ok());
            plan.add_other_arms(
                project,
                judge.flatten().map(|it| it.title()).as_deref(),
                self.fresh,
            );
        }
        let model = project.config.chosen_model.clone();
        plan.price(&Estimator { model, ..project.config.estimator() }, ledger);
        Ok(Selected { plan, broken: errors.iter().map(Error::one_line).collect(), agents })
    }

    pub(super) fn takes(&self, case: &Case) -> bool {
        (self.scenarios.is_empty() || self.scenarios.contains(&case.demand.id))
            && (self.tags.is_empty() || self.tags.iter().any(|tag| case.demand.tags.contains(tag)))
    }

    pub(super) fn narrows(&self) -> bool {
        !self.scenarios.is_empty() || !self.tags.is_empty()
    }

    fn is_for_the_gate(&self) -> bool {
        self.pending || self.since.is_some()
    }

    fn is_due(&self, path: &str) -> bool {
        self.due.as_ref().is_none_or(|due| due.contains(path))
    }

    fn subjects<'p>(&self, project: &'p Project, cwd: &Path) -> Result<Vec<&'p Subject>> {
        let mut subjects = if self.targets.is_empty() {
            project.inventory.subjects.iter().filter(|subject| subject.can_be_run()).collect()
        } else {
            // The gate's command for a plugin asks for the plugin's own cases, and not its skills'.
            let narrowed = self.targets.iter().map(|target| {
                let plugin = project.plugin_at(target, cwd).filter(|_| self.pending);
                plugin.map_or(target, |plugin| &plugin.main).clone()
            });
            project.resolve_examined(&narrowed.collect::<Vec<_>>(), cwd)?
        };
        if let Some(name) = self.since {
            let (_, differences) = project.differences_since(name)?;
            let changed: BTreeSet<_> = differences.iter().map(|it| &it.path).collect();
            subjects.retain(|subject| changed.contains(&subject.path));
        } else if subjects.is_empty() && !self.pending && project.inventory.orphans.is_empty() {
            return Err(Error::new("there is no exam to run").hint(
                "`skillexam new PATH` starts one; `skillexam list --all` shows the subjects",
            ));
        }
        Ok(subjects)
    }

    fn old_commit(&self, project: &Project) -> Result<Option<Past>> {
        let Some(name) = self.against.filter(|against| *against != "none") else { return Ok(None) };
        let git = project.require_git("--against")?;
        Past::checked_out(git, &git.require_commit(name)?).map(Some)
    }
}

/// A subject that did not exist yet is compared with nothing.
fn baseline(old: Option<&Past>, subject: &Subject) -> Result<Baseline> {
    let old = old.map(|old| old.without_exams(subject)).transpose()?.flatten();
    Ok(old.map_or(Baseline::Nothing, |old| Baseline::Other(OtherVersion::of(&old))))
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

    fn check(&self, selection: &Selection, plan: &RunPlan) -> Result<()> {
        for (what, asked, known) in
            [("id", selection.scenarios, &self.ids), ("tag", selection.tags, &self.tags)]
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
        if selection.narrows() && plan.exams.is_empty() && plan.skips.is_empty() {
            return Err(Error::new("no scenario has both that id and that tag")
                .hint("leave out --scenario or --tag"));
        }
        Ok(())
    }
}
