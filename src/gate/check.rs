//! The gate's answer for a whole project.

use jiff::Timestamp;
use serde::Serialize;

use super::status::{self, Current};
use super::{Assessment, Scope, assess, baseline, staged, unseen};
use crate::error::Result;
use crate::formats::BESIDE;
use crate::model::record::Change;
use crate::past::Past;
use crate::project::{Difference, Project};
use crate::rules::standing::{Freshness, Objection, Requirements, SubjectState};
use crate::store::ledger::Ledger;
use crate::subject::{Problem, is_in_a_hosts_folder};

#[derive(Default)]
pub struct GateAnswer {
    /// Those that were asked about.
    pub subjects: Vec<CheckedSubject>,
    /// The gate is open if there are none.
    pub objections: Vec<Objection>,
    /// Why the command in a refusal will not be enough.
    pub notes: Vec<String>,
    /// Skills with exams that are not gated, and that nothing suggests should be.
    pub ungated: Vec<Problem>,
}

#[derive(Serialize)]
pub struct CheckedSubject {
    pub path: String,
    pub state: SubjectState,
    /// No trial loaded its body, so a pass says nothing of that.
    pub unloaded: bool,
}

/// What a scope takes in. Scopes differ in this and in their policy, and in nothing else.
#[derive(Default)]
struct Inputs {
    subjects: Vec<Current>,
    /// Exams without a subject.
    orphans: Vec<Problem>,
    /// For the ratchet.
    changes: Vec<Change>,
    /// What the answer depends on, and cannot be read.
    unseen: Vec<Problem>,
    ungated: Vec<Problem>,
    notes: Vec<String>,
}

/// No one session is known here, so [`Scope::Session`] asks about the lists of them all.
pub fn check(project: &Project, ledger: &Ledger, scope: &Scope) -> Result<GateAnswer> {
    let Project { root, config, .. } = project;
    let Inputs { subjects, orphans, changes, unseen, ungated, notes } = match scope {
        Scope::Session | Scope::Pending | Scope::All => in_working_tree(project, ledger, scope)?,
        Scope::Staged => in_index(project, ledger)?,
        Scope::Since(name) => since(project, ledger, name)?,
    };
    let mut answer = GateAnswer { notes, ungated, ..GateAnswer::default() };
    // These shut the gate even where no subject is asked about, and each is named once.
    let hidden = unseen::hidden_failures(root, ledger);
    for Current { path, requirements, changed } in &subjects {
        let Some(requirements) = requirements else { continue };
        let Assessment { standing, objections } =
            assess(scope, root, config, path, requirements.as_ref(), ledger)?;
        let is_new = |objection: &Objection| {
            !hidden.contains(objection) && !changes.iter().any(|it| objection.is_about(it))
        };
        answer.objections.extend(objections.into_iter().filter(is_new));
        answer.subjects.push(CheckedSubject {
            path: path.clone(),
            state: standing.state(*changed),
            unloaded: standing.unloaded,
        });
    }
    let objections = &mut answer.objections;
    objections.extend(orphans.iter().map(|it| Objection::broken(&it.path, &it.error)));
    objections.extend(unseen.iter().map(|it| Objection::unseen(&it.path, &it.error)));
    objections.extend(hidden);
    objections.extend(changes.into_iter().filter(|change| change.loosens).map(Objection::Loosened));
    if !answer.is_open() && scope.policy(config).freshness == Freshness::Time {
        answer.notes.extend(subjects.iter().filter_map(|it| ahead_of_the_clock(it.readable()?)));
    }
    Ok(answer)
}

impl GateAnswer {
    pub fn is_open(&self) -> bool {
        self.objections.is_empty()
    }

    /// Whether something could not be read, so that no run or waiver would open the gate.
    pub fn needs_repair(&self) -> bool {
        let is_fault = |it: &_| matches!(it, &Objection::Broken { .. } | &Objection::Unseen { .. });
        self.objections.iter().any(is_fault)
    }
}

fn in_working_tree(project: &Project, ledger: &Ledger, scope: &Scope) -> Result<Inputs> {
    let all = *scope == Scope::All;
    let (head, differences) = project.uncommitted()?;
    let mut subjects = status::current(project, ledger, &differences);
    // Whether one that cannot be read has changed, nobody can tell.
    subjects.retain(|it| all || it.changed || matches!(it.requirements, Some(Err(_))));
    let mut inputs = Inputs {
        subjects,
        orphans: project.inventory.orphans.clone(),
        changes: baseline::outstanding_changes(project, head.as_ref(), &differences, ledger)?,
        unseen: project.inventory.blind_spots.clone(),
        ..Inputs::default()
    };
    inputs.unseen.extend(status::damaged_state(project, !all));
    if all {
        inputs.unseen.extend(unseen::not_checked_out(project, project.config.gate.imported)?);
    }
    inputs.add_beyond_the_roots(unseen::beyond_the_roots(project)?, head.as_ref(), &differences);
    Ok(inputs)
}

fn since(project: &Project, ledger: &Ledger, name: &str) -> Result<Inputs> {
    let (past, differences) = project.differences_since(name)?;
    let mut inputs = Inputs { orphans: project.inventory.orphans.clone(), ..Inputs::default() };
    if let Some(past) = &past {
        inputs.changes = baseline::changes_since(project, past, &differences, None, ledger)?;
    }
    inputs.unseen = unseen::not_checked_out(project, project.config.gate.imported)?;
    inputs.unseen.extend(project.inventory.blind_spots.iter().cloned());
    inputs.add_beyond_the_roots(unseen::beyond_the_roots(project)?, past.as_ref(), &differences);
    inputs.subjects = still_examined(differences);
    Ok(inputs)
}

fn in_index(project: &Project, ledger: &Ledger) -> Result<Inputs> {
    let git = project.require_git("--staged")?;
    let index = project.past(git, None)?;
    let head = git.head()?.map(|head| project.past(git, Some(&head))).transpose()?;
    let differences = index.staged_differences(head.as_ref())?;
    let mut inputs = Inputs { orphans: index.inventory.orphans.clone(), ..Inputs::default() };
    if let Some(head) = &head {
        inputs.changes =
            baseline::changes_since(project, head, &differences, Some(&index), ledger)?;
    }
    inputs.unseen = unseen::in_index(project, &index, head.as_ref())?;
    let beyond = index.inventory.passed_over(&index.root, &index.config, index.tree.keys())?;
    inputs.add_beyond_the_roots(beyond, head.as_ref(), &differences);
    inputs.subjects = still_examined(differences);
    for subject in &mut inputs.subjects {
        inputs.notes.extend(staged::reconcile(project, ledger, &index, subject)?);
    }
    Ok(inputs)
}

impl Inputs {
    /// A skill outside the roots shuts the gate if hosts load it, or if a gated one may have moved there.
    fn add_beyond_the_roots(
        &mut self,
        skills: Vec<Problem>,
        past: Option<&Past>,
        differences: &[Difference],
    ) {
        let one_left = differences.iter().any(|difference| difference.now.is_none());
        let is_new = |path: &str| {
            past.is_some_and(|past| !past.tree.contains_key(&format!("{path}/{BESIDE}")))
        };
        for skill in skills {
            let shuts = is_in_a_hosts_folder(&skill.path) || (one_left && is_new(&skill.path));
            if shuts { &mut self.unseen } else { &mut self.ungated }.push(skill);
        }
    }
}

fn still_examined(differences: Vec<Difference>) -> Vec<Current> {
    let subject = |Difference { path, now, .. }| {
        Some(Current { path, requirements: Some(now?.map(|it| it.requirements)), changed: true })
    };
    differences.into_iter().filter_map(subject).collect()
}

/// As on a network drive whose server's clock is fast.
fn ahead_of_the_clock(Requirements { version, modified, .. }: &Requirements) -> Option<String> {
    (*modified > Timestamp::now()).then(|| {
        format!(
            "A file of {} is dated {modified:.0}, and no run before then counts. \
             Set the clocks right, and `touch` it.",
            version.subject
        )
    })
}
