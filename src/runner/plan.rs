//! What a run will do, worked out before anything is spent.

use std::cell::OnceCell;
use std::rc::Rc;

use super::Selection;
use crate::judge::WithheldText;
use crate::model::exam::Scenario;
use crate::rules::history::History;
use crate::rules::standing::Policy;
use crate::store::ledger::Ledger;
use crate::subject::{Case, Files, Named, Snapshot, plugin};

/// What the subject is compared with.
pub enum Baseline {
    Nothing,
    Old(Box<Snapshot>),
}

/// The subject that one arm of a run plays with.
#[derive(Clone, Copy)]
pub struct SubjectVersion<'a> {
    pub files: &'a Files,
    pub named: &'a Named,
}

impl<'a> SubjectVersion<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        Self { files: &snapshot.files, named: &snapshot.named }
    }

    pub fn is_the_same_as(self, other: Self) -> bool {
        let digests =
            |it: Self| [it.files, &it.named.files].map(|it| plugin::without_labels(it).digest());
        digests(self) == digests(other)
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
    /// The index of each chosen case, and how many trials it gets.
    pub cases: Vec<(usize, usize)>,
}

#[derive(Default)]
pub struct RunPlan {
    pub exams: Vec<PlannedExam>,
    /// Any agent's receipts stand for this one's, since nobody named an agent.
    pub any_agent: bool,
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
        let history = policy.history(&snapshot.requirements(), ledger.of(&snapshot.subject.path));
        for agent in agents {
            let trials = |case: &Case| {
                let whose = (!self.any_agent).then_some(agent.as_str());
                let tally = history.tally(&case.demand, whose);
                match tally.outcome {
                    _ if case.obstacle().is_some() => 0,
                    _ if !selection.pending => case.demand.trials,
                    // The cure for a miss may have been an edit to a sibling.
                    Some(red) if red.is_red() && history.was_among_others(&case.demand, whose) => {
                        case.demand.trials
                    }
                    Some(_) => 0,
                    None => case
                        .demand
                        .trials
                        .saturating_sub(history.tally(&case.demand, Some(agent)).counted)
                        .max(1),
                }
            };
            let chosen =
                snapshot.cases.iter().enumerate().filter(|(_, case)| selection.takes(case));
            let cases: Vec<_> = chosen.map(|(index, case)| (index, trials(case))).collect();
            // An exam with no scenario stays in, to be reported as not wired up.
            if !cases.is_empty() || (snapshot.cases.is_empty() && !selection.narrows()) {
                let (candidate, agent, history) =
                    (candidate.clone(), agent.clone(), history.clone());
                self.exams.push(PlannedExam { candidate, agent, history, cases });
            }
        }
    }

    pub fn scenarios(&self) -> usize {
        self.exams.iter().map(|exam| exam.cases.len()).sum()
    }

    /// Without the trials that confirm a failure.
    pub fn trials(&self) -> usize {
        let arms = |exam: &PlannedExam| 1 + usize::from(exam.candidate.baseline.is_some());
        self.exams
            .iter()
            .map(|exam| exam.to_play().map(|(_, trials)| trials).sum::<usize>() * arms(exam))
            .sum()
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
        &self.candidate.snapshot.cases[self.cases[slot].0]
    }

    pub fn to_play(&self) -> impl Iterator<Item = (&Case, usize)> {
        let cases = self.cases.iter().filter(|(_, trials)| *trials > 0);
        cases.map(|(index, trials)| (&self.candidate.snapshot.cases[*index], *trials))
    }
}
