//! What a run will do, worked out before anything is spent.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::rc::Rc;

use super::Selection;
use super::arm::{Arm, KeptTrials};
use crate::judge::WithheldText;
use crate::model::event::SkippedScenario;
use crate::model::exam::Scenario;
use crate::model::record::Outcome;
use crate::project::Project;
use crate::rules::estimate::{Estimator, Work};
use crate::rules::history::{self, History};
use crate::rules::standing::Policy;
use crate::rules::standing::skips::Skip;
use crate::store::ledger::Ledger;
use crate::subject::{Case, Files, Named, Snapshot, plugin};

/// What the subject is compared with.
pub enum Baseline {
    Nothing,
    Other(OtherVersion),
}

/// The subject as a commit has it, or a mutant.
pub struct OtherVersion {
    pub files: Files,
    pub named: Named,
}

/// The subject that one arm of a run plays with.
#[derive(Clone, Copy)]
pub struct SubjectVersion<'a> {
    pub files: &'a Files,
    pub named: &'a Named,
}

impl Baseline {
    pub fn version(&self) -> Option<SubjectVersion<'_>> {
        match self {
            Self::Nothing => None,
            Self::Other(OtherVersion { files, named }) => Some(SubjectVersion { files, named }),
        }
    }
}

impl OtherVersion {
    pub fn of(snapshot: &Snapshot) -> Self {
        Self { files: snapshot.files.clone(), named: snapshot.named.clone() }
    }
}

impl<'a> SubjectVersion<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        Self { files: &snapshot.files, named: &snapshot.named }
    }

    pub fn is_the_same_as(self, other: Self) -> bool {
        self.digests() == other.digests()
    }

    pub fn digests(self) -> [String; 2] {
        [self.files, &self.named.files].map(|files| plugin::without_labels(files).digest())
    }

    /// Its instructions, shared ones included.
    pub fn withheld(self, main: &str) -> WithheldText {
        let mut all = self.named.files.clone();
        all.0.extend(self.files.0.clone());
        WithheldText::new(&all, main)
    }
}

/// A subject to examine.
pub struct PlannedSubject {
    pub snapshot: Snapshot,
    /// With its name, for a run `--against` something.
    pub baseline: Option<(String, Baseline)>,
    withheld: OnceCell<WithheldText>,
}

/// One exam, for one agent.
pub struct PlannedExam {
    pub candidate: Rc<PlannedSubject>,
    pub agent: String,
    pub history: History,
    /// Those that were chosen.
    pub cases: Vec<PlannedCase>,
}

#[derive(Default)]
pub struct PlannedCase {
    /// Among the snapshot's cases.
    pub index: usize,
    /// 0 where receipts stand for it, or it cannot be played.
    pub trials: usize,
    /// It is red, or has no result and was red when it last had one.
    pub failed_last: bool,
    /// In a run `--against` something.
    pub other_arm: Option<KeptTrials>,
}

#[derive(Default)]
pub struct RunPlan {
    pub exams: Vec<PlannedExam>,
    /// Any agent's receipts stand for this one's, since nobody named an agent.
    pub any_agent: bool,
    /// The user has said how many trials to play, in place of the exams.
    pub has_own_count: bool,
    /// The scenarios that were chosen, and are left out for their `skip`.
    pub skips: Vec<SkippedScenario>,
    pub work: Work,
    /// To be said before the trials.
    pub warnings: Vec<String>,
}

impl PlannedSubject {
    pub fn new(snapshot: Snapshot, baseline: Option<(String, Baseline)>) -> Self {
        Self { snapshot, baseline, withheld: OnceCell::new() }
    }

    pub fn withheld(&self) -> &WithheldText {
        self.withheld.get_or_init(|| {
            SubjectVersion::of(&self.snapshot).withheld(self.snapshot.subject.file_name())
        })
    }
}

impl RunPlan {
    pub(super) fn add(
        &mut self,
        candidate: PlannedSubject,
        agents: &[String],
        selection: &Selection,
        ledger: &Ledger,
        policy: &Policy,
    ) {
        let candidate = Rc::new(candidate);
        let snapshot = &candidate.snapshot;
        let (path, records) = (&snapshot.subject.path, ledger.of(&snapshot.subject.path));
        let history = policy.history(&snapshot.requirements(), records);
        let chosen = || snapshot.cases.iter().enumerate().filter(|(_, case)| selection.takes(case));
        let skips = chosen().filter_map(|(_, case)| Skip::of(path, &case.demand, records));
        self.skips.extend(skips.map(|skip| skip.report()));
        for agent in agents {
            let whose = (!self.any_agent).then_some(agent.as_str());
            let last_failures = history::last_failures(records, whose);
            let plan = |(index, case): (usize, &Case)| {
                let demand = &case.demand;
                let outcome = history.tally(demand, whose).outcome;
                let trials = match demand.obstacle {
                    _ if selection.pending => history.trials_due(demand, agent, self.any_agent),
                    Some(_) => 0,
                    None => demand.trials,
                };
                PlannedCase {
                    index,
                    trials: selection.trials.filter(|_| trials > 0).unwrap_or(trials),
                    failed_last: outcome
                        .map_or(last_failures.contains(&*demand.id), Outcome::is_red),
                    other_arm: None,
                }
            };
            let played = chosen().filter(|(_, case)| case.demand.skip.is_none());
            let cases: Vec<_> = played.map(plan).collect();
            // An exam with no scenario stays in, to be reported as not wired up.
            if !cases.is_empty() || (snapshot.cases.is_empty() && !selection.narrows()) {
                let (candidate, agent, history) =
                    (candidate.clone(), agent.clone(), history.clone());
                self.exams.push(PlannedExam { candidate, agent, history, cases });
            }
        }
    }

    /// Gives each scenario that is compared its other arm. With `fresh`, nothing of that is kept.
    pub(super) fn add_other_arms(&mut self, project: &Project, judge: Option<&str>, fresh: bool) {
        for PlannedExam { candidate, agent, cases, .. } in &mut self.exams {
            let (snapshot, Some((_, baseline))) = (&candidate.snapshot, &candidate.baseline) else {
                continue;
            };
            let arm = Arm::new(project, snapshot, baseline.version(), agent, judge);
            for planned in cases.iter_mut().filter(|planned| planned.trials > 0) {
                let kept = planned.other_arm.insert(arm.kept(&snapshot.cases[planned.index]));
                kept.trials.retain(|_| !fresh);
            }
        }
    }

    /// Once nothing more is added or taken out.
    pub fn price(&mut self, estimator: &Estimator, ledger: &Ledger) {
        let work_of = |exam: &PlannedExam| {
            let trials = exam.agent_runs().map(|(case, runs)| (&case.demand, runs));
            let demands = exam.candidate.snapshot.cases.iter().map(|case| &case.demand);
            estimator.work(trials, demands, ledger.of(exam.subject()), &exam.agent)
        };
        self.work = self.exams.iter().map(work_of).sum();
    }

    /// The exams that have something to play.
    pub fn busy(&self) -> impl Iterator<Item = &PlannedExam> {
        self.exams.iter().filter(|exam| exam.to_play().next().is_some())
    }

    pub fn scenarios(&self) -> usize {
        self.exams.iter().map(|exam| exam.cases.len()).sum()
    }

    /// In both arms, and without the trials that confirm a failure.
    pub fn trials(&self) -> usize {
        self.work.agent_runs
    }

    pub fn kept_trials(&self) -> usize {
        self.exams.iter().flat_map(|exam| &exam.cases).map(PlannedCase::kept_trials).sum()
    }

    /// The subjects that will still lack a result if every trial passes.
    pub fn left_pending(&self) -> Vec<&str> {
        let short = self.exams.iter().filter(|exam| !exam.will_cover(self.any_agent));
        let mut subjects: Vec<_> = short.map(PlannedExam::subject).collect();
        subjects.dedup();
        subjects
    }

    pub fn needs_judge(&self) -> bool {
        self.any_scenario(Scenario::needs_judge)
    }

    pub fn needs_user(&self) -> bool {
        self.any_scenario(|scenario| scenario.user.is_some())
    }

    fn any_scenario(&self, is: impl Fn(&Scenario) -> bool) -> bool {
        self.exams.iter().flat_map(PlannedExam::to_play).any(|(case, _)| is(&case.scenario))
    }
}

impl PlannedExam {
    pub fn subject(&self) -> &str {
        &self.candidate.snapshot.subject.path
    }

    pub fn case(&self, slot: usize) -> &Case {
        &self.candidate.snapshot.cases[self.cases[slot].index]
    }

    /// Each case with its trials of the subject as it is.
    pub fn to_play(&self) -> impl Iterator<Item = (&Case, usize)> {
        let cases = self.cases.iter().filter(|planned| planned.trials > 0);
        cases.map(|planned| (&self.candidate.snapshot.cases[planned.index], planned.trials))
    }

    /// The same, with the trials of the other arm that must be played too.
    fn agent_runs(&self) -> impl Iterator<Item = (&Case, usize)> {
        let cases = self.cases.iter().filter(|planned| planned.trials > 0);
        cases.map(|planned| {
            let runs = planned.trials + planned.baseline_numbers().count();
            (&self.candidate.snapshot.cases[planned.index], runs)
        })
    }

    fn will_cover(&self, any_agent: bool) -> bool {
        let planned: HashMap<_, _> = self.cases.iter().map(|it| (it.index, it.trials)).collect();
        let whose = (!any_agent).then_some(self.agent.as_str());
        self.candidate.snapshot.cases.iter().enumerate().all(|(index, Case { demand, .. })| {
            let trials = planned.get(&index).copied().unwrap_or_default();
            demand.skip.is_some()
                || self.history.tally(demand, whose).outcome.is_some()
                || trials >= self.history.lacking(demand, &self.agent)
        })
    }
}

impl PlannedCase {
    /// Those of the other arm's trials that must be played.
    pub fn baseline_numbers(&self) -> RangeInclusive<usize> {
        self.kept_trials() + 1..=self.other_arm.as_ref().map_or(0, |_| self.trials)
    }

    fn kept_trials(&self) -> usize {
        self.other_arm.as_ref().map_or(0, |kept| kept.trials.len().min(self.trials))
    }
}
