//! The requests that judge one transcript, and the verdicts that their replies add up to.

use std::cell::{OnceCell, RefCell};

use futures_util::future::join_all;
use tokio_util::sync::CancellationToken;

use super::prompt::{self, Question};
use super::record::{JudgeRecord, WithheldText};
use super::reply::{self, Objection, Reading};
use super::{AskFailure, Judge, JudgeRequest, JudgedCriterion};
use crate::model::event::CriterionReport;
use crate::model::record::Verdict;
use crate::model::transcript::{Fault, Transcript, Usage};
use crate::rules::estimate::Asking;

/// One criterion's verdict, or why it has none.
pub type Judgement = Result<CriterionReport, AskFailure>;

#[derive(Debug, Default)]
pub struct Scoring {
    /// In the order of the criteria.
    pub verdicts: Vec<Judgement>,
    /// The fault that every later request would meet too, if there was one.
    pub fatal: Option<Fault>,
    pub model: Option<String>,
    pub usage: Usage,
    /// How many bytes of the transcript the judge was not shown.
    pub cut: usize,
    /// The replies that could not be used, as they came.
    pub rejected: Vec<String>,
}

/// What the requests about one transcript share.
struct Sitting<'a> {
    judge: &'a Judge,
    record: JudgeRecord,
    /// A cache costs extra to write, so it is asked for only if another request will read it.
    is_cached: bool,
    cancel: &'a CancellationToken,
    fatal: OnceCell<Fault>,
    scoring: RefCell<Scoring>,
}

impl Judge {
    /// `transcript` and `criteria` have had their secrets masked.
    pub async fn score(
        &self,
        transcript: &Transcript,
        criteria: &[JudgedCriterion],
        withheld: &WithheldText,
        cancel: &CancellationToken,
    ) -> Scoring {
        self.score_by(self.asking, transcript, criteria, withheld, cancel).await
    }

    pub async fn score_by(
        &self,
        asking: Asking,
        transcript: &Transcript,
        criteria: &[JudgedCriterion],
        withheld: &WithheldText,
        cancel: &CancellationToken,
    ) -> Scoring {
        let record = match JudgeRecord::new(transcript, withheld, self.max_input) {
            Ok(record) => record,
            Err(fault) => {
                let verdicts = vec![Err(AskFailure::Outage(fault)); criteria.len()];
                return Scoring { verdicts, ..Scoring::default() };
            }
        };
        let groups: Vec<_> = criteria.chunks(asking.per_request(criteria.len())).collect();
        let requests: Vec<_> = groups.repeat(self.votes as usize);
        let sitting = Sitting {
            judge: self,
            is_cached: requests.len() > 1 || self.always_marks,
            cancel,
            fatal: OnceCell::new(),
            scoring: RefCell::new(Scoring { cut: record.cut, ..Scoring::default() }),
            record,
        };
        // The first goes ahead: a cache can be read only once the request that writes it is answered.
        let (first, others) = requests.split_at(requests.len().min(1));
        let mut ballots = Vec::new();
        for wave in [first, others] {
            ballots.extend(join_all(wave.iter().map(|group| sitting.vote(group))).await.concat());
        }
        let votes_on = |index| ballots.iter().skip(index).step_by(criteria.len()).collect();
        let verdicts = (0..criteria.len()).map(|index| majority(votes_on(index))).collect();
        Scoring { verdicts, fatal: sitting.fatal.into_inner(), ..sitting.scoring.into_inner() }
    }
}

impl Scoring {
    /// The gravest reason for a missing verdict.
    pub fn fault(&self) -> Option<Fault> {
        let first = || self.verdicts.iter().find_map(|it| it.as_ref().err()).map(AskFailure::fault);
        self.fatal.clone().or_else(first)
    }
}

impl Sitting<'_> {
    /// One request, and a second for the verdicts that could not be used.
    async fn vote(&self, criteria: &[JudgedCriterion]) -> Vec<Judgement> {
        let questions = Question::all(criteria);
        let mut request = prompt::request(&self.record, &questions);
        if !self.is_cached {
            request.shared = 0;
        }
        let first = match self.ask(&request).await {
            Ok(reply) => self.read(reply, &questions),
            Err(fault) => return vec![Err(AskFailure::Outage(fault)); criteria.len()],
        };
        let objections = questions.iter().zip(&first);
        let mut corrections: Vec<_> = objections
            .filter_map(|(question, it)| Some(prompt::correction(question, it.as_ref().err()?)))
            .collect();
        corrections.dedup();
        if corrections.is_empty() {
            return first.into_iter().flatten().map(Ok).collect();
        }
        request.user += &format!("\n{}", corrections.join("\n\n"));
        let second = self.ask(&request).await.and_then(|reply| match reply.trim() {
            "" => Err(Fault::new("the judge's reply was rejected twice: it is empty")),
            _ => Ok(self.read(reply, &questions)),
        });
        let settle = |index: usize, objection: Objection| {
            let second = second.as_ref().map_err(|fault| AskFailure::Outage(fault.clone()))?;
            objection.settle(second[index].clone()).map_err(AskFailure::RejectedTwice)
        };
        let readings = first.into_iter().enumerate();
        readings.map(|(index, it)| it.or_else(|objection| settle(index, objection))).collect()
    }

    async fn ask(&self, request: &JudgeRequest) -> Result<String, Fault> {
        let _seat = self.judge.seats.acquire().await;
        if let Some(fault) = self.fatal.get() {
            return Err(fault.clone());
        }
        let said = self.judge.ask(request, self.cancel).await.inspect_err(|fault| {
            if fault.fatal {
                self.fatal.get_or_init(|| fault.clone());
            }
        })?;
        let mut scoring = self.scoring.borrow_mut();
        scoring.usage += said.usage;
        scoring.model = said.model.or_else(|| Some(self.judge.model.clone()));
        Ok(said.text)
    }

    fn read(&self, reply: String, questions: &[Question]) -> Vec<Reading> {
        let readings = reply::read(&reply, questions, &self.record.steps);
        if readings.iter().any(Result::is_err) {
            self.scoring.borrow_mut().rejected.push(reply);
        }
        readings
    }
}

/// More than half of all the votes decide, so one that is missing matters only if it could have.
fn majority(votes: Vec<&Judgement>) -> Judgement {
    let cast = || votes.iter().filter_map(|vote| vote.as_ref().ok());
    let support = |verdict: Verdict| cast().filter(|vote| vote.verdict == verdict).count();
    if let Some(winner) = cast().find(|vote| support(vote.verdict) * 2 > votes.len()) {
        return Ok(winner.clone());
    }
    let all: Vec<_> = votes.iter().copied().cloned().collect::<Result<_, _>>()?;
    let (passes, fails) = (support(Verdict::Pass), support(Verdict::Fail));
    let reason = format!("the votes were split: {passes} pass, {fails} fail");
    Ok(CriterionReport::new(all[0].id.clone(), all[0].text.clone(), Verdict::Unclear, reason))
}
