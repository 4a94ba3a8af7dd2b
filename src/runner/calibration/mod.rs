//! Tests a judge on transcripts whose right verdict is known.

pub mod cases;

use std::collections::BTreeMap;
use std::pin::pin;

use futures_util::{StreamExt, stream};
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use self::cases::{Label, LabelledCase};
use crate::error::Result;
use crate::judge::{Judge, JudgedCriterion, WithheldText};
use crate::model::record::Verdict;
use crate::model::transcript::Usage;
use crate::process;
use crate::redact::Redactor;

/// A fit judge gives no false pass, and slips on at most one case in this many.
const CASES_FOR_A_SLIP: usize = 10;
/// After this many outages in a row, the judge is taken to be down.
const OUTAGES_ENDURED: usize = 3;

pub struct Calibration<'a> {
    pub judge: &'a Judge,
    pub redactor: &'a Redactor,
    pub jobs: usize,
    pub fail_fast: bool,
}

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

#[derive(Debug, Serialize)]
pub struct CaseResult {
    pub id: String,
    pub kind: String,
    pub criterion: String,
    pub expect: Label,
    pub mark: CaseOutcome,
    /// The judge's reasoning, or why there is none.
    pub reason: String,
    /// How many bytes of the transcript the judge was not shown.
    pub cut: usize,
    #[serde(skip)]
    usage: Usage,
    #[serde(skip)]
    fatal: bool,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Counts {
    pub cases: usize,
    /// The sum of the four counts below. An outage is not among them.
    pub judged: usize,
    pub right: usize,
    pub false_passes: usize,
    pub false_fails: usize,
    pub no_verdict: usize,
}

#[derive(Debug, Default, Serialize)]
pub struct CalibrationReport {
    pub judge: String,
    pub fitness: Fitness,
    #[serde(flatten)]
    pub total: Counts,
    pub kinds: BTreeMap<String, Counts>,
    pub results: Vec<CaseResult>,
    pub usage: Usage,
    /// Why it ended before the last case.
    pub stopped: Option<String>,
    pub interrupted: bool,
}

impl Calibration<'_> {
    pub async fn run(
        &self,
        cases: &[LabelledCase],
        listener: impl Fn(&CaseResult),
    ) -> Result<CalibrationReport> {
        let mut report = CalibrationReport::new(self.judge, cases);
        let cancel = CancellationToken::new();
        let judge_all = async {
            let results = stream::iter(cases).map(|case| self.judge_case(case)).buffered(self.jobs);
            let mut results = pin!(results.take_until(cancel.cancelled()));
            while let Some(result) = results.next().await {
                listener(&result);
                report.add(result);
                if self.why_stop(&report).is_some() {
                    break;
                }
            }
        };
        ((), report.interrupted) = process::supervise(&cancel, judge_all).await?;
        let cases_remain = report.results.len() < cases.len();
        report.stopped = self.why_stop(&report).filter(|_| cases_remain).map(str::to_owned);
        Ok(report)
    }

    fn why_stop(&self, report: &CalibrationReport) -> Option<&'static str> {
        let latest = || report.results.iter().rev();
        let outages = latest().take_while(|result| result.mark == CaseOutcome::Outage).count();
        if report.interrupted {
            Some("it was interrupted")
        } else if outages >= OUTAGES_ENDURED || latest().next().is_some_and(|last| last.fatal) {
            Some("the judge does not answer")
        } else if self.fail_fast && report.fitness == Fitness::Unfit {
            Some("the judge can no longer be fit, and --fail-fast was given")
        } else {
            None
        }
    }

    /// The case goes the way that a trial does: masked, cut to size, and with its quotes verified.
    async fn judge_case(&self, case: &LabelledCase) -> CaseResult {
        let criterion = self.redactor.text(&case.question.text);
        let questions = [JudgedCriterion { text: criterion.clone(), ..case.question.clone() }];
        let masked = self.redactor.transcript(&case.transcript);
        let (withheld, cancel) = (WithheldText::default(), CancellationToken::new());
        let scoring = self.judge.score(&masked, &questions, &withheld, &cancel).await;
        let spoke = scoring.rejected.last().is_some_and(|reply| !reply.trim().is_empty());
        let (mark, reason) = match &scoring.verdicts {
            Ok(reports) => (CaseOutcome::of(reports[0].verdict, case.expect), &reports[0].reason),
            Err(fault) if scoring.rejected_twice && spoke => {
                (CaseOutcome::NoVerdict, &fault.message)
            }
            Err(fault) => (CaseOutcome::Outage, &fault.message),
        };
        CaseResult {
            id: case.id.clone(),
            kind: case.kind.clone(),
            criterion,
            expect: case.expect,
            mark,
            reason: self.redactor.text(reason),
            cut: scoring.cut,
            usage: scoring.usage,
            fatal: scoring.verdicts.is_err_and(|fault| fault.fatal),
        }
    }
}

impl CaseOutcome {
    fn of(verdict: Verdict, expect: Label) -> Self {
        match (verdict, expect) {
            (Verdict::Unclear, _) => Self::NoVerdict,
            (Verdict::Pass, Label::Fail) => Self::FalsePass,
            (Verdict::Fail, Label::Pass) => Self::FalseFail,
            _ => Self::Right,
        }
    }
}

impl CalibrationReport {
    fn new(judge: &Judge, cases: &[LabelledCase]) -> Self {
        let mut report = Self { judge: judge.title(), ..Self::default() };
        report.total.cases = cases.len();
        for case in cases {
            report.kinds.entry(case.kind.clone()).or_default().cases += 1;
        }
        report
    }

    fn add(&mut self, result: CaseResult) {
        self.total.add(result.mark);
        self.kinds.entry(result.kind.clone()).or_default().add(result.mark);
        self.usage += result.usage;
        self.fitness = self.total.fitness();
        self.results.push(result);
    }
}

impl Counts {
    /// How many false fails and missing verdicts, together, a fit judge may have.
    pub fn slips_allowed(&self) -> usize {
        self.cases / CASES_FOR_A_SLIP
    }

    fn add(&mut self, mark: CaseOutcome) {
        *match mark {
            CaseOutcome::Right => &mut self.right,
            CaseOutcome::FalsePass => &mut self.false_passes,
            CaseOutcome::FalseFail => &mut self.false_fails,
            CaseOutcome::NoVerdict => &mut self.no_verdict,
            CaseOutcome::Outage => return,
        } += 1;
        self.judged += 1;
    }

    fn fitness(&self) -> Fitness {
        if self.false_passes > 0 || self.false_fails + self.no_verdict > self.slips_allowed() {
            Fitness::Unfit
        } else if self.judged == self.cases {
            Fitness::Fit
        } else {
            Fitness::Unknown
        }
    }
}
