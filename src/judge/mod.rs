//! A model's verdicts on a transcript. Whatever is not a sound verdict is an error, never a guess.

mod api;
mod choice;
mod claude_code;
mod codex;
mod evidence;
mod prompt;
pub mod quote;
mod record;
mod reply;
mod scoring;

use std::fmt::Display;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

pub use self::prompt::closed_object;
pub use self::record::{WithheldText, defuse};
pub use self::scoring::Judgement;
use crate::agent;
use crate::config::Config;
use crate::error::Result;
use crate::llm::thinking;
use crate::model::exam::{Check, Needs, Scenario};
use crate::model::transcript::{Ending, Fault, Transcript, Usage};
use crate::process::{Deadline, End, Env};
use crate::rules::estimate::Asking;

/// About 100,000 tokens.
const DEFAULT_MAX_INPUT: usize = 400_000;

pub struct Judge {
    pub name: String,
    pub model: String,
    pub asking: Asking,
    backend: Box<dyn Backend>,
    /// All trials together have no more requests going than `jobs` allows.
    seats: Semaphore,
    votes: u32,
    /// How many bytes of material one request may have.
    pub max_input: usize,
    /// A request that goes alone is marked for the cache all the same.
    always_marks: bool,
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

    /// The last object of this shape in its answer, since a model may write others first.
    pub fn json<T: serde::de::DeserializeOwned>(&self) -> Option<T> {
        let answer = thinking::answer_in(&self.text);
        answer.rmatch_indices('{').take(1000).find_map(|(at, _)| {
            serde_json::Deserializer::from_str(&answer[at..]).into_iter().next()?.ok()
        })
    }
}

#[derive(Debug, Clone)]
pub enum AskFailure {
    Outage(Fault),
    /// With what was wrong with the second reply.
    RejectedTwice(String),
}

impl AskFailure {
    pub fn fault(&self) -> Fault {
        match self {
            Self::Outage(fault) => fault.clone(),
            Self::RejectedTwice(problem) => {
                Fault::new(format!("the judge's reply was rejected twice: {problem}"))
            }
        }
    }
}

#[derive(Debug, Clone)]
pub struct JudgedCriterion {
    pub id: String,
    pub text: String,
    pub needs: Needs,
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
            asking: judge.asking(),
            backend,
            seats: Semaphore::new(config.run.jobs as usize),
            votes: judge.votes.unwrap_or(1),
            always_marks: false,
            max_input: judge.max_input.unwrap_or(DEFAULT_MAX_INPUT),
            timeout: judge.timeout.unwrap_or(config.run.timeout).0,
        })
    }

    /// Asks once, with the cache mark that the requests of a run may have.
    pub fn for_a_tryout(self) -> Self {
        let always_marks = self.asking == Asking::Separately || self.votes > 1;
        Self { votes: 1, always_marks, ..self }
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
}

fn gave_up(end: End) -> Fault {
    Fault::new(if end == End::Cancelled {
        "the judge was stopped"
    } else {
        "the judge did not answer in time"
    })
}
