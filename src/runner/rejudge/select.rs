//! From what a user names to the saved transcripts that are judged again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;

use super::{RejudgeJob, SavedTranscript};
use crate::error::{Error, Result};
use crate::project::Project;
use crate::root;
use crate::runner::PlannedSubject;
use crate::store::runs;

#[derive(Default)]
pub struct RejudgePlan {
    pub jobs: Vec<RejudgeJob>,
    /// The subject and id of each scenario that has a transcript and no longer exists.
    pub gone: BTreeSet<(String, String)>,
}

impl RejudgePlan {
    /// With no target, each scenario's latest run. `cure` is the hint for a target that has none.
    pub fn of(project: &Project, targets: &[String], cwd: &Path, cure: &str) -> Result<Self> {
        let all = SavedTranscript::all(&project.root);
        let mut chosen = Vec::new();
        if targets.is_empty() {
            chosen.extend(SavedTranscript::latest(&all).into_iter().cloned());
        }
        for target in targets {
            let found = named(target, cwd, project, &all)?;
            if found.is_empty() {
                return Err(
                    Error::new(format!("`{target}` has no saved transcript to judge")).hint(cure)
                );
            }
            chosen.extend(found);
        }
        let mut seen = BTreeSet::new();
        chosen.retain(|saved| seen.insert(saved.path.clone()));
        Self::paired(project, chosen)
    }

    /// Pairs each transcript with its scenario as that is now.
    fn paired(project: &Project, chosen: Vec<SavedTranscript>) -> Result<Self> {
        let mut candidates = BTreeMap::new();
        let subjects: BTreeSet<_> = chosen.iter().map(|saved| &saved.subject).collect();
        for subject in subjects.into_iter().filter_map(|path| project.inventory.get(path)) {
            let snapshot = project.snapshot(&subject.with_all_exams())?;
            candidates.insert(&subject.path, Rc::new(PlannedSubject::new(snapshot, None)));
        }
        let mut plan = Self::default();
        for saved in chosen {
            let found = candidates.get(&saved.subject).and_then(|candidate| {
                let mut cases = candidate.snapshot.cases.iter();
                Some((candidate.clone(), cases.position(|case| case.demand.id == saved.scenario)?))
            });
            match found {
                Some((candidate, index)) => plan.jobs.push(RejudgeJob { saved, candidate, index }),
                None => drop(plan.gone.insert((saved.subject, saved.scenario))),
            }
        }
        Ok(plan)
    }
}

fn named(
    target: &str,
    cwd: &Path,
    project: &Project,
    all: &[SavedTranscript],
) -> Result<Vec<SavedTranscript>> {
    let root = &project.root;
    let paths = [cwd.join(target), root.path(target)];
    let path = paths.iter().find(|path| path.exists()).map(|path| root::real(path));
    let mut ids = runs::ids(root).into_iter();
    if let Some(run) =
        ids.find(|id| id == target || path.as_ref().is_some_and(|path| path.ends_with(id)))
    {
        let of_run = all.iter().filter(|saved| saved.run() == Some(&run) && saved.was_graded());
        return Ok(of_run.cloned().collect());
    }
    let subjects = project.resolve_examined(&[target.to_owned()], cwd);
    if let Some(path) = path.filter(|path| path.extension().is_some_and(|ending| ending == "json"))
    {
        match runs::read_transcript(&path) {
            Ok(transcript) => {
                let reported = all.iter().find(|saved| root::real(&saved.path) == path).cloned();
                return Ok(vec![
                    reported.unwrap_or_else(|| SavedTranscript::stray(path, transcript)),
                ]);
            }
            Err(error) if subjects.is_err() => return Err(error),
            Err(_) => {}
        }
    }
    let subjects: BTreeSet<_> = subjects?.into_iter().map(|subject| &subject.path).collect();
    let latest = SavedTranscript::latest(all).into_iter();
    Ok(latest.filter(|saved| subjects.contains(&saved.subject)).cloned().collect())
}
