//! One scenario with one agent: its trials, beside those of the other arm if there is one.

use std::cmp::Reverse;

use super::anchor::Anchor;
use super::cost::Cost;
use super::loader::{Share, TranscriptLoader};
use super::transcript::ShownTranscript;
use crate::model::event::{
    Comparison, CriterionReport, CriterionShift, ScenarioReport, Shift, TrialReport,
};
use crate::model::record::{Cause, Outcome, Verdict};
use crate::report::advice::Commands;
use crate::report::comparison::Finding;
use crate::report::results;
use crate::text::{self, count, shell_word};

/// Beside a miss, more passed criteria than this are folded.
const MOST_PASSES_IN_VIEW: usize = 3;

pub struct Card<'a> {
    pub anchor: Anchor,
    pub result: &'a ScenarioReport,
    /// The other arm comes first.
    pub arms: Vec<Arm<'a>>,
    /// The criteria that differ from the other arm, with what most needs a look first.
    pub shifts: Vec<&'a CriterionShift>,
    pub is_open: bool,
}

pub struct Arm<'a> {
    /// `None` where nothing is compared.
    pub title: Option<String>,
    pub cost: Cost,
    /// The one that best explains the arm comes first, and then the worst.
    pub trials: Vec<ShownTrial<'a>>,
}

/// It is spelt as in a trial's anchor.
#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
enum Side {
    #[strum(to_string = "trial")]
    Own,
    #[strum(to_string = "other")]
    Other,
}

pub struct ShownTrial<'a> {
    pub anchor: Anchor,
    pub number: usize,
    pub report: &'a TrialReport,
    /// Those that differ from the other arm come first, and then those that were missed.
    pub criteria: Vec<&'a CriterionReport>,
    pub folded_criteria: Vec<&'a CriterionReport>,
    pub transcript: ShownTranscript,
}

pub fn anchor_of(subject: &str, scenario: &str, agent: &str) -> Anchor {
    Anchor::of_subject(subject).child(scenario).child(agent)
}

impl<'a> Card<'a> {
    pub fn new(
        result: &'a ScenarioReport,
        comparison: Option<&'a Comparison>,
        loader: &mut TranscriptLoader,
    ) -> Self {
        let mut shifts: Vec<_> = comparison.iter().flat_map(|it| &it.criteria).collect();
        shifts.retain(|shift| shift.scenario == result.id && shift.finding().is_a_difference());
        shifts.sort_by_key(|shift| shift.finding());
        let anchor = anchor_of(&result.subject, &result.id, &result.agent);
        let mut card = Self { anchor, result, arms: Vec::new(), shifts, is_open: false };
        let mut own = card.arm(Side::Own, &result.trials, loader);
        if let Some(comparison) = comparison {
            let [other_title, own_title] = comparison.titles();
            let trials = comparison.baseline_trials.get(&result.id).map_or(&[][..], Vec::as_slice);
            let other = card.arm(Side::Other, trials, loader);
            card.arms.push(Arm { title: Some(other_title), ..other });
            own.title = Some(own_title);
        }
        card.arms.push(own);
        card
    }

    /// Whether a trial shows the chief difference between the arms, or with none, the outcome.
    fn is_telling(&self, side: Side, trial: &TrialReport) -> bool {
        let Some(shift) = self.shifts.first() else {
            let outcome = self.result.outcome;
            return trial.outcome == if outcome.is_red() { Outcome::Fail } else { outcome };
        };
        let is_ahead = (shift.shift == Shift::Better) == (side == Side::Own);
        let verdict = if is_ahead { Verdict::Pass } else { Verdict::Fail };
        trial.criteria.iter().any(|it| it.id == shift.id && it.verdict == verdict)
    }

    fn arm(
        &self,
        side: Side,
        reports: &'a [TrialReport],
        loader: &mut TranscriptLoader,
    ) -> Arm<'a> {
        let mut numbered: Vec<_> = (1..).zip(reports).collect();
        numbered.sort_by_key(|(_, trial)| Reverse(trial.outcome));
        let first = numbered.iter().position(|(_, trial)| self.is_telling(side, trial));
        first.into_iter().for_each(|first| numbered[..=first].rotate_right(1));
        let rank = |it: &CriterionReport| self.shifts.iter().position(|shift| shift.id == it.id);
        let trials = numbered.into_iter().enumerate().map(|(place, (number, report))| {
            let share = match (self.needs_a_look(), place) {
                (true, 0) => Share::Trouble,
                (true, _) => Share::MoreTrouble,
                (false, 0) => Share::Pass,
                (false, _) => Share::MorePasses,
            };
            let anchor = self.anchor.child(&format!("{side}-{number}"));
            let has_verdicts = place == 0 || loader.has_room(share);
            let (mut criteria, mut passed): (Vec<_>, Vec<_>) = (report.criteria.iter())
                .filter(|_| has_verdicts)
                .partition(|it| it.verdict != Verdict::Pass || rank(it).is_some());
            criteria.sort_by_key(|it| rank(it).unwrap_or(usize::MAX));
            if criteria.is_empty() || passed.len() <= MOST_PASSES_IN_VIEW {
                criteria.append(&mut passed);
            }
            let transcript = loader.show(report, &anchor, share);
            ShownTrial { anchor, number, report, criteria, folded_criteria: passed, transcript }
        });
        Arm { title: None, trials: trials.collect(), cost: Cost::of(reports) }
    }

    pub fn needs_a_look(&self) -> bool {
        self.result.outcome != Outcome::Pass || !self.shifts.is_empty()
    }

    /// The filter's choices that keep it.
    pub fn kinds(&self) -> String {
        let differs = if self.shifts.is_empty() { "" } else { " differs" };
        format!("{}{differs}", self.result.outcome)
    }

    /// The words that the filter's search goes through.
    pub fn words(&self) -> String {
        let ScenarioReport { subject, id, agent, .. } = self.result;
        format!("{subject} {id} {agent} {}", self.why())
    }

    /// Each finding once.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings: Vec<_> = self.shifts.iter().map(|shift| shift.finding()).collect();
        findings.dedup();
        findings
    }

    pub fn why(&self) -> String {
        why(self.result.cause, &self.result.criteria)
    }

    pub fn remarks(&self) -> Vec<String> {
        let words = results::on_words_alone(self.result).map(|it| format!("It passed {it}."));
        results::remarks(self.result).into_iter().chain(words).collect()
    }

    /// In a comparison, the title of the arm that the outcome and the remarks are about.
    pub fn own_title(&self) -> Option<&str> {
        self.arms.last()?.title.as_deref()
    }

    /// "2 trials, 1.4 s".
    pub fn effort(&self) -> Option<String> {
        let trials = Some(self.result.trials.len()).filter(|trials| *trials > 0)?;
        Some(format!("{}, {:.1} s", count(trials, "trial"), results::seconds(self.result)))
    }

    pub fn show_command(&self, run: &str) -> String {
        let show = Commands::anywhere().show(&self.result.subject, &self.result.id);
        format!("{show} --run {}", shell_word(run))
    }
}

impl<'a> Arm<'a> {
    pub fn in_order(&self) -> Vec<&ShownTrial<'a>> {
        let mut trials: Vec<_> = self.trials.iter().collect();
        trials.sort_by_key(|trial| trial.number);
        trials
    }
}

impl ShownTrial<'_> {
    pub fn why(&self) -> String {
        why(self.report.cause, &self.report.criteria)
    }

    /// Without what the card says already.
    pub fn remarks(&self, card: &Card) -> Vec<&String> {
        let detail = self.report.detail.iter().filter(|it| card.result.detail.as_ref() != Some(it));
        detail.chain(&self.report.notes).collect()
    }
}

/// The few words that stand beside an outcome: "timeout", or "missed plan-kept".
fn why(cause: Option<Cause>, criteria: &[CriterionReport]) -> String {
    let missed = criteria.iter().filter(|criterion| criterion.verdict == Verdict::Fail);
    let missed: Vec<_> = missed.map(|criterion| criterion.id.as_str()).collect();
    match cause {
        Some(cause) => cause.to_string(),
        None if missed.is_empty() => String::new(),
        None => text::brief(&format!("missed {}", missed.join(", ")), 80),
    }
}
