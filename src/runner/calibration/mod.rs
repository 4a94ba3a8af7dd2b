//! Tests a judge on transcripts whose right verdicts are known.

pub mod cases;
mod counts;
pub mod dispute;

use std::collections::BTreeMap;
use std::pin::pin;

use futures_util::{StreamExt, stream};
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use self::cases::{Label, LabelledCriterion, LabelledTranscript};
pub use self::counts::{CaseOutcome, Counts, Fitness, Rate};
use crate::error::Result;
use crate::judge::{AskFailure, Judge, JudgedCriterion, Judgement, WithheldText};
use crate::model::transcript::Usage;
use crate::process;
use crate::redact::Redactor;
use crate::rules::estimate::Asking;

/// After this many transcripts in a row with no answer, the judge is taken to be down.
const OUTAGES_ENDURED: usize = 3;

pub struct Calibration<'a> {
    pub judge: &'a Judge,
    pub redactor: &'a Redactor,
    pub jobs: usize,
    pub fail_fast: bool,
}

#[derive(Debug, Serialize)]
pub struct CaseResult {
    pub id: String,
    pub kind: String,
    pub criterion: String,
    pub expect: Label,
    pub mark: CaseOutcome,
    /// The judge's explanation, or why there is none.
    pub reason: String,
    pub on_words_alone: bool,
    /// How many bytes of the transcript the judge was not shown.
    pub cut: usize,
}

#[derive(Debug, Default, Serialize)]
pub struct CalibrationReport {
    pub judge: String,
    /// As in a run. All but `ways` and `other_way` is of this way.
    pub asking: Asking,
    pub fitness: Fitness,
    #[serde(flatten)]
    pub total: Counts,
    pub kinds: BTreeMap<String, Counts>,
    pub results: Vec<CaseResult>,
    /// Of the transcripts with several criteria, since only there do the two ways differ.
    pub ways: BTreeMap<Asking, Counts>,
    pub other_way: Vec<CaseResult>,
    pub usage: Usage,
    /// Why it ended before the last case.
    pub stopped: Option<String>,
    pub interrupted: bool,
}

/// One transcript, judged in one way.
struct Round {
    results: Vec<CaseResult>,
    usage: Usage,
    fatal: bool,
}

impl Calibration<'_> {
    pub async fn run(
        &self,
        transcripts: &[LabelledTranscript],
        listener: impl Fn(&CaseResult),
    ) -> Result<CalibrationReport> {
        let mut report = CalibrationReport::new(self.judge, transcripts);
        let cancel = CancellationToken::new();
        let judge_all = async {
            let rounds = stream::iter(transcripts).map(|it| self.judge_both_ways(it));
            let mut rounds = pin!(rounds.buffered(self.jobs).take_until(cancel.cancelled()));
            let mut outages = 0;
            while let Some((round, other_way)) = rounds.next().await {
                round.results.iter().for_each(&listener);
                outages = if round.is_outage() { outages + 1 } else { 0 };
                let is_down = round.fatal || outages >= OUTAGES_ENDURED;
                report.add(round, other_way);
                if is_down {
                    return Some("the judge does not answer");
                } else if self.fail_fast && report.fitness == Fitness::Unfit {
                    return Some("the judge can no longer be fit, and --fail-fast was given");
                }
            }
            None
        };
        let (stopped, interrupted) = process::supervise(&cancel, judge_all).await?;
        let stopped = if interrupted { Some("it was interrupted") } else { stopped };
        let cases_remain = report.results.len() < report.total.cases;
        report.stopped = stopped.filter(|_| cases_remain).map(str::to_owned);
        Ok(CalibrationReport { interrupted, ..report })
    }

    async fn judge_both_ways(&self, labelled: &LabelledTranscript) -> (Round, Option<Round>) {
        let round = self.judge(labelled, self.judge.asking).await;
        if labelled.criteria.len() == 1 || round.is_outage() || round.fatal {
            return (round, None);
        }
        (round, Some(self.judge(labelled, self.judge.asking.other()).await))
    }

    /// It goes the way that a trial does: masked, cut to size, and with its quotes verified.
    async fn judge(&self, labelled: &LabelledTranscript, asking: Asking) -> Round {
        // A criterion with no label is there only to fill a batch.
        let is_asked = |it: &&LabelledCriterion| asking == Asking::Batch || it.expect.is_some();
        let asked: Vec<_> = labelled.criteria.iter().filter(is_asked).collect();
        let masked = |it: &&LabelledCriterion| JudgedCriterion {
            text: self.redactor.text(&it.question.text),
            ..it.question.clone()
        };
        let questions: Vec<_> = asked.iter().map(masked).collect();
        let transcript = self.redactor.transcript(&labelled.transcript);
        let (withheld, cancel) = (WithheldText::default(), CancellationToken::new());
        let scoring =
            self.judge.score_by(asking, &transcript, &questions, &withheld, &cancel).await;
        let result = |(criterion, judgement): (&LabelledCriterion, &Judgement)| {
            let expect = criterion.expect?;
            let (mark, reason) = outcome(judgement, expect);
            Some(CaseResult {
                id: criterion.name.clone(),
                kind: labelled.kind.clone(),
                criterion: self.redactor.text(&criterion.question.text),
                expect,
                mark,
                reason: self.redactor.text(&reason),
                on_words_alone: judgement.as_ref().is_ok_and(|report| report.on_words_alone),
                cut: scoring.cut,
            })
        };
        let results = asked.into_iter().zip(&scoring.verdicts).filter_map(result).collect();
        Round { results, usage: scoring.usage, fatal: scoring.fatal.is_some() }
    }
}

fn outcome(judgement: &Judgement, expect: Label) -> (CaseOutcome, String) {
    match judgement {
        Ok(report) => (CaseOutcome::of(report.verdict, expect), report.reason.clone()),
        Err(failure @ AskFailure::RejectedTwice(_)) => {
            (CaseOutcome::NoVerdict, failure.fault().message)
        }
        Err(AskFailure::Outage(fault)) => (CaseOutcome::Outage, fault.message.clone()),
    }
}

impl Round {
    fn is_outage(&self) -> bool {
        self.results.iter().all(|result| result.mark == CaseOutcome::Outage)
    }
}

impl CalibrationReport {
    fn new(judge: &Judge, transcripts: &[LabelledTranscript]) -> Self {
        let mut report = Self { judge: judge.title(), asking: judge.asking, ..Self::default() };
        for labelled in transcripts {
            let cases = labelled.labels().count();
            report.total.cases += cases;
            report.kinds.entry(labelled.kind.clone()).or_default().cases += cases;
        }
        report
    }

    fn add(&mut self, round: Round, other_way: Option<Round>) {
        if let Some(other) = other_way {
            for (asking, round) in [(self.asking, &round), (self.asking.other(), &other)] {
                let counts = self.ways.entry(asking).or_default();
                counts.cases += round.results.len();
                round.results.iter().for_each(|result| counts.add(result.mark, result.expect));
            }
            self.usage += other.usage;
            self.other_way.extend(other.results);
        }
        for CaseResult { kind, mark, expect, .. } in &round.results {
            self.total.add(*mark, *expect);
            self.kinds.entry(kind.clone()).or_default().add(*mark, *expect);
        }
        self.usage += round.usage;
        self.fitness = self.total.fitness();
        self.results.extend(round.results);
    }
}
