//! A model's verdicts on a transcript. Whatever is not a sound verdict is an error, never a guess.

mod api;
mod choice;
mod claude_code;
mod codex;
mod prompt;
pub mod quote;
mod reply;

use std::fmt::Display;
use std::time::Duration;

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use self::prompt::JudgePrompt;
pub use self::prompt::{WithheldText, defuse};
use crate::agent;
use crate::config::Config;
use crate::error::Result;
use crate::model::event::CriterionReport;
use crate::model::exam::{Check, Needs, Scenario};
use crate::model::record::Verdict;
use crate::model::transcript::{Ending, Fault, Transcript, Usage};
use crate::process::{Deadline, End, Env};

/// About 100,000 tokens.
const DEFAULT_MAX_INPUT: usize = 400_000;

pub struct Judge {
    pub name: String,
    pub model: String,
    backend: Box<dyn Backend>,
    votes: u32,
    max_input: usize,
    timeout: Duration,
}

#[async_trait(?Send)]
trait Backend {
    fn detour(&self) -> Option<String> {
        None
    }

    async fn ask(&self, request: &JudgeRequest, deadline: &Deadline) -> Result<JudgeReply, Fault>;
}

/// One question to the judge model, answered in JSON.
#[derive(Debug, Clone)]
pub struct JudgeRequest {
    pub system: String,
    pub user: String,
    pub schema: serde_json::Value,
    /// How many bytes at the start of `user` other requests repeat, so that they are worth caching.
    pub shared: usize,
}

pub struct JudgeReply {
    pub text: String,
    pub model: Option<String>,
    pub usage: Usage,
}

impl JudgeReply {
    /// A CLI's last message.
    fn last_in(transcript: Transcript, ending: Ending) -> Result<Self, Fault> {
        match ending {
            Ending::Completed => {
                let text = transcript.messages().last().unwrap_or_default().to_owned();
                Ok(Self { text, model: transcript.model, usage: transcript.usage })
            }
            Ending::Error(fault) => Err(fault),
            Ending::Interrupted => Err(gave_up(End::Cancelled)),
            _ => Err(gave_up(End::TimedOut)),
        }
    }

    /// The last object of this shape in it, since a model that thinks aloud may write others first.
    pub fn json<T: serde::de::DeserializeOwned>(&self) -> Option<T> {
        self.text.rmatch_indices('{').take(1000).find_map(|(at, _)| {
            serde_json::Deserializer::from_str(&self.text[at..]).into_iter().next()?.ok()
        })
    }
}

pub enum AskFailure {
    Outage(Fault),
    /// With what was wrong with the second reply.
    RejectedTwice(String),
}

#[derive(Debug, Clone)]
pub struct JudgedCriterion {
    pub id: String,
    pub text: String,
    pub needs: Needs,
}

#[derive(Debug)]
pub struct Scoring {
    /// In the order of the questions.
    pub verdicts: Result<Vec<CriterionReport>, Fault>,
    pub model: Option<String>,
    pub usage: Usage,
    /// How many bytes of the transcript the judge was not shown.
    pub cut: usize,
    /// The replies that could not be used, as they came.
    pub rejected: Vec<String>,
    /// There are no verdicts because of what the judge said, and not because of an outage.
    pub rejected_twice: bool,
}

impl JudgedCriterion {
    pub fn all_of(scenario: &Scenario) -> Vec<Self> {
        let judged =
            scenario.numbered_criteria().filter_map(|(id, criterion)| match &criterion.check {
                Check::Judge { text, needs } => {
                    Some(Self { id, text: text.clone(), needs: *needs })
                }
                _ => None,
            });
        judged.collect()
    }
}

impl Judge {
    pub fn new(config: &Config, env: &Env) -> Result<Self> {
        Self::beside(&agent::choose(&[], config, env).unwrap_or_default(), config, env)
    }

    /// The judge of a run of these agents.
    pub fn beside<'a>(
        agents: impl IntoIterator<Item = &'a String>,
        config: &Config,
        env: &Env,
    ) -> Result<Self> {
        let judge = &config.judge;
        let agents: Vec<_> = agents.into_iter().collect();
        let choice::Chosen { name, model, backend } = choice::choose(&agents, config, env)?;
        Ok(Self {
            name: name.to_string(),
            model,
            backend,
            votes: judge.votes.unwrap_or(1),
            max_input: judge.max_input.unwrap_or(DEFAULT_MAX_INPUT),
            timeout: judge.timeout.unwrap_or(config.run.timeout).0,
        })
    }

    /// Where its requests go, if a variable and not the settings chose that.
    pub fn detour(&self) -> Option<String> {
        self.backend.detour()
    }

    /// "claude-code (sonnet)".
    pub fn title(&self) -> String {
        format!("{} ({})", self.name, self.model)
    }

    pub async fn ask(
        &self,
        request: &JudgeRequest,
        cancel: &CancellationToken,
    ) -> Result<JudgeReply, Fault> {
        self.backend.ask(request, &Deadline::new(self.timeout, cancel)).await
    }

    /// What `read` makes of the reply. If it rejects one, the model is told why and asked once more.
    pub async fn ask_for<T, Problem: Display>(
        &self,
        mut request: JudgeRequest,
        cancel: &CancellationToken,
        mut read: impl FnMut(JudgeReply) -> Result<T, Problem>,
    ) -> Result<T, AskFailure> {
        let problem = match read(self.ask(&request, cancel).await.map_err(AskFailure::Outage)?) {
            Ok(value) => return Ok(value),
            Err(problem) => problem,
        };
        request.user += &format!("\n\nYour last answer was rejected: {problem}. Answer again.");
        read(self.ask(&request, cancel).await.map_err(AskFailure::Outage)?)
            .map_err(|problem| AskFailure::RejectedTwice(problem.to_string()))
    }

    /// `transcript` and `questions` have had their secrets masked.
    pub async fn score(
        &self,
        transcript: &Transcript,
        questions: &[JudgedCriterion],
        withheld: &WithheldText,
        cancel: &CancellationToken,
    ) -> Scoring {
        let mut scoring = Scoring {
            verdicts: Ok(Vec::new()),
            model: None,
            usage: Usage::default(),
            cut: 0,
            rejected: Vec::new(),
            rejected_twice: false,
        };
        scoring.verdicts = async {
            let prompt = JudgePrompt::new(transcript, questions, withheld, self.max_input)?;
            scoring.cut = prompt.cut;
            let mut ballots = Vec::new();
            for _ in 0..self.votes {
                ballots.push(self.vote(&prompt, questions, &mut scoring, cancel).await?);
            }
            Ok((0..questions.len()).map(|index| majority(&ballots, index)).collect())
        }
        .await;
        scoring
    }

    async fn vote(
        &self,
        prompt: &JudgePrompt,
        questions: &[JudgedCriterion],
        scoring: &mut Scoring,
        cancel: &CancellationToken,
    ) -> Result<Vec<CriterionReport>, Fault> {
        let read = |said: JudgeReply| {
            scoring.usage += said.usage;
            scoring.model = said.model.or_else(|| Some(self.model.clone()));
            reply::read(&said.text, questions, prompt)
                .inspect_err(|_| scoring.rejected.push(said.text.clone()))
        };
        self.ask_for(prompt.request.clone(), cancel, read).await.map_err(|failure| match failure {
            AskFailure::Outage(fault) => fault,
            AskFailure::RejectedTwice(problem) => {
                scoring.rejected_twice = true;
                Fault::new(format!("the judge's reply was rejected twice: {problem}"))
            }
        })
    }
}

fn majority(ballots: &[Vec<CriterionReport>], index: usize) -> CriterionReport {
    let votes = || ballots.iter().map(|ballot| &ballot[index]);
    let support = |verdict: Verdict| votes().filter(|vote| vote.verdict == verdict).count();
    votes().find(|vote| support(vote.verdict) * 2 > ballots.len()).cloned().unwrap_or_else(|| {
        CriterionReport {
            verdict: Verdict::Unclear,
            reason: format!(
                "the votes were split: {} pass, {} fail",
                support(Verdict::Pass),
                support(Verdict::Fail)
            ),
            evidence: Vec::new(),
            ..ballots[0][index].clone()
        }
    })
}

fn gave_up(end: End) -> Fault {
    Fault::new(if end == End::Cancelled {
        "the judge was stopped"
    } else {
        "the judge did not answer in time"
    })
}
