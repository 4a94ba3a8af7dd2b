//! How often a judge was right, and what that says of it.

use serde::Serialize;

use super::cases::Label;
use crate::model::record::Verdict;
use crate::rules::stats;

/// A fit judge gives no false pass, and slips on at most one case in this many.
const CASES_FOR_A_SLIP: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CaseOutcome {
    Right,
    FalsePass,
    FalseFail,
    /// It answered, but with `unclear`, or twice with a reply that was rejected.
    NoVerdict,
    /// It did not answer, which says nothing about its judgement.
    Outage,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fitness {
    Fit,
    Unfit,
    /// Cases were left unjudged, and the others do not settle it.
    #[default]
    Unknown,
}

/// Each labelled criterion is one case.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Counts {
    pub cases: usize,
    /// The sum of the four counts below. An outage is not among them.
    pub judged: usize,
    pub right: usize,
    pub false_passes: usize,
    pub false_fails: usize,
    pub no_verdict: usize,
    /// Among the judged cases that should fail.
    pub false_pass_rate: Rate,
    /// Among those that should pass.
    pub false_fail_rate: Rate,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Rate {
    pub wrong: usize,
    pub of: usize,
    /// The 95% Wilson interval.
    pub interval: Option<(f64, f64)>,
}

impl CaseOutcome {
    pub fn of(verdict: Verdict, expect: Label) -> Self {
        match (verdict, expect) {
            (Verdict::Unclear, _) => Self::NoVerdict,
            (Verdict::Pass, Label::Fail) => Self::FalsePass,
            (Verdict::Fail, Label::Pass) => Self::FalseFail,
            _ => Self::Right,
        }
    }
}

impl Counts {
    /// How many false fails and missing verdicts, together, a fit judge may have.
    pub fn slips_allowed(&self) -> usize {
        self.cases / CASES_FOR_A_SLIP
    }

    pub fn add(&mut self, mark: CaseOutcome, expect: Label) {
        *match mark {
            CaseOutcome::Right => &mut self.right,
            CaseOutcome::FalsePass => &mut self.false_passes,
            CaseOutcome::FalseFail => &mut self.false_fails,
            CaseOutcome::NoVerdict => &mut self.no_verdict,
            CaseOutcome::Outage => return,
        } += 1;
        self.judged += 1;
        let (rate, wrong) = match expect {
            Label::Fail => (&mut self.false_pass_rate, self.false_passes),
            Label::Pass => (&mut self.false_fail_rate, self.false_fails),
        };
        let of = rate.of + 1;
        *rate = Rate { wrong, of, interval: stats::wilson(wrong, of) };
    }

    pub fn fitness(&self) -> Fitness {
        if self.false_passes > 0 || self.false_fails + self.no_verdict > self.slips_allowed() {
            Fitness::Unfit
        } else if self.judged == self.cases {
            Fitness::Fit
        } else {
            Fitness::Unknown
        }
    }
}
