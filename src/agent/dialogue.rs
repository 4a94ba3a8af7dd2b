//! The user's side of a trial: `answers`, then the simulated `user`, then `follow_ups`.

use async_trait::async_trait;

use super::PreparedTrial;
use crate::model::exam::Answer;
use crate::model::transcript::{Ending, Fault, Hindrance, Step, Transcript};
use crate::process::End;

/// How many turns a simulated user takes in one trial.
const MOST_SIMULATED_TURNS: usize = 8;

/// A model that plays the user.
#[async_trait(?Send)]
pub trait SimulatedUser {
    /// `question` was asked through a tool, and is not among the transcript's messages.
    async fn consider(
        &self,
        transcript: &Transcript,
        question: Option<&str>,
    ) -> Result<Move, Fault>;
}

pub enum Move {
    Reply(String),
    /// The agent waits for nothing more.
    End,
    /// The brief does not say what the agent wants to know.
    Unsettled,
}

pub struct Dialogue<'a> {
    trial: &'a PreparedTrial<'a>,
    unused: Vec<&'a Answer>,
    follow_ups: std::slice::Iter<'a, String>,
    simulated_turns: usize,
}

/// What the user says to the questions of one tool call.
pub struct Answered {
    /// One for each question.
    pub replies: Vec<String>,
    simulated: bool,
}

impl Answered {
    /// The turn that these replies start.
    pub fn step(&self) -> Step {
        Step::User { text: self.replies.join("\n"), simulated: self.simulated }
    }
}

impl<'a> Dialogue<'a> {
    pub fn new(trial: &'a PreparedTrial<'a>) -> Self {
        let scenario = trial.scenario;
        Self {
            trial,
            unused: scenario.answers.iter().collect(),
            follow_ups: scenario.follow_ups.iter(),
            simulated_turns: 0,
        }
    }

    /// What the user says now that the agent's turn has ended. It is added to the transcript.
    pub async fn next_turn(
        &mut self,
        transcript: &mut Transcript,
    ) -> Result<Option<String>, Ending> {
        let answer = self.answer_in_words(transcript).await?;
        let follow_up = || Some((self.follow_ups.next()?.clone(), false));
        let Some((text, simulated)) = answer.or_else(follow_up) else { return Ok(None) };
        self.trial.start_turn(transcript, Step::User { text: text.clone(), simulated })?;
        Ok(Some(text))
    }

    /// The reply to the agent's last words, and whether a model wrote it.
    async fn answer_in_words(
        &mut self,
        transcript: &mut Transcript,
    ) -> Result<Option<(String, bool)>, Ending> {
        let words = transcript.final_reply();
        if words.is_empty() {
            return Ok(None);
        }
        if let Some(reply) = self.scripted(&words, words.contains(['?', '？'])) {
            return Ok(Some((reply, false)));
        }
        match self.simulated(transcript, None).await? {
            Move::Reply(reply) => {
                self.simulated_turns += 1;
                return Ok(Some((reply, true)));
            }
            Move::Unsettled => transcript.hindrances.push(Hindrance::unanswered(&words)),
            Move::End => {}
        }
        Ok(None)
    }

    /// Answers what the agent asks through its question tool. With no answer the trial ends.
    pub async fn answer(
        &mut self,
        questions: &[String],
        transcript: &Transcript,
    ) -> Result<Answered, Ending> {
        let mut answered = Answered { replies: Vec::new(), simulated: false };
        for question in questions {
            if let Some(reply) = self.scripted(question, true) {
                answered.replies.push(reply);
                continue;
            }
            let Move::Reply(reply) = self.simulated(transcript, Some(question)).await? else {
                return Err(Ending::Hindered(Hindrance::unanswered(question)));
            };
            answered.replies.push(reply);
            answered.simulated = true;
        }
        self.simulated_turns += usize::from(answered.simulated);
        Ok(answered)
    }

    /// An answer without a pattern fits only what is plainly a question.
    fn scripted(&mut self, asked: &str, is_question: bool) -> Option<String> {
        let fits = |answer: &&Answer| match &answer.question {
            Some(pattern) => pattern.compile().is_ok_and(|pattern| pattern.is_match(asked)),
            None => is_question,
        };
        let position = self.unused.iter().position(fits)?;
        Some(self.unused.remove(position).reply.clone())
    }

    async fn simulated(
        &self,
        transcript: &Transcript,
        question: Option<&str>,
    ) -> Result<Move, Ending> {
        let Some(user) = self.trial.user else { return Ok(Move::End) };
        let down = |fault| Ending::Hindered(Hindrance::UserDown(fault));
        match self.trial.deadline.limit(user.consider(transcript, question)).await {
            Ok(Ok(Move::Reply(_))) if self.simulated_turns >= MOST_SIMULATED_TURNS => {
                Ok(Move::Unsettled)
            }
            Ok(considered) => considered.map_err(down),
            Err(End::Cancelled) => Err(Ending::Interrupted),
            Err(_) => Err(down(Fault::new("it did not answer in time"))),
        }
    }
}
