//! Our own small agent: a tool loop over a model API.

mod question;
mod tools;

use async_trait::async_trait;

use self::tools::Toolbox;
use super::{
    Abilities, Agent, Dialogue, Imports, Launcher, PreparedTrial, Setup, Tryout,
    completed_unless_silent, unread_call,
};
use crate::config::Api;
use crate::error::{Error, Result};
use crate::formats::frontmatter;
use crate::llm::{Chat, Client, Endpoint};
use crate::model::transcript::{Ending, Transcript};
use crate::process::Variables;
use crate::subject::Kind;

pub static LAUNCHER: Launcher = Launcher { name: "builtin", cli: None, build };

pub const HOW_TO: &str = "or use the `builtin` agent with any model API, in skillexam.toml:\n  \
    [agent]\n  use = \"builtin\"\n  api = \"openai\"   # or \"anthropic\"\n  model = \"...\"";

const ROLE: &str = "You are a coding agent working in the current folder. \
    Use the tools to do what the user asks, then reply briefly.";

struct Builtin {
    client: Client,
    /// Its shell's. The API key is not among them.
    variables: Variables,
}

fn build(Setup { config, env, .. }: &Setup) -> Result<Box<dyn Agent>> {
    let endpoint = Endpoint {
        section: "agent",
        api: config.api.unwrap_or(Api::Openai),
        model: config.model.as_deref(),
        base_url: config.base_url.as_deref(),
        api_key_env: config.api_key_env.as_deref(),
        params: &config.params,
    };
    Ok(Box::new(Builtin {
        client: Client::new(&endpoint, env)?,
        variables: env.for_child(&config.env),
    }))
}

#[async_trait(?Send)]
impl Agent for Builtin {
    fn variables(&self) -> Variables {
        self.variables.clone()
    }

    fn abilities(&self) -> Abilities {
        Abilities {
            shows_calls: true,
            can_be_contained: true,
            has_question_tool: true,
            knows_plugin_root: true,
            limits_turns: true,
            imports: Imports::Inlined,
            loads_plugins: false,
            runs_hooks: false,
            limits_tools: false,
        }
    }

    /// Asks for a tool call, and does not carry it out.
    async fn try_out(&self, trial: &PreparedTrial<'_>) -> Result<Tryout, Ending> {
        let tools = tools::own_tools().collect();
        let mut chat = Chat { system: ROLE.to_owned(), tools, ..Chat::default() };
        chat.add_user("Read the file notes.md with the `read` tool.");
        let reply = trial.deadline.limit(self.client.ask(&chat)).await?.map_err(Ending::Error)?;
        unread_call::check(&reply, &chat.tools).map_err(Ending::Error)?;
        let doubt =
            "its model called no tool when it was asked to, so the server may be dropping them";
        Ok(Tryout {
            model: reply.model.or(Some(self.client.model.clone())),
            detour: self.client.detour(),
            doubt: reply.calls.is_empty().then(|| Error::new(doubt).hint(unread_call::CURE)),
        })
    }

    async fn play(&self, trial: &PreparedTrial<'_>, transcript: &mut Transcript) -> Ending {
        self.play_turns(trial, transcript).await.err().unwrap_or_default()
    }
}

impl Builtin {
    async fn play_turns(
        &self,
        trial: &PreparedTrial<'_>,
        transcript: &mut Transcript,
    ) -> Result<(), Ending> {
        let toolbox = Toolbox::new(trial);
        let mut chat = Chat {
            system: system_prompt(trial, &toolbox),
            tools: toolbox.offered(),
            ..Chat::default()
        };
        chat.tools.extend(trial.scenario.takes_questions().then(question::tool));
        transcript.model = Some(self.client.model.clone());
        transcript.hear(&trial.scenario.prompt);
        if let Some(staged) = trial.named() {
            transcript.load(&staged.subject.name);
        }
        let mut dialogue = Dialogue::new(trial);
        let mut words = Some(trial.scenario.prompt.clone());
        while let Some(prompt) = words {
            chat.add_user(&prompt);
            self.answer(trial, &toolbox, &mut dialogue, &mut chat, transcript).await?;
            words = dialogue.next_turn(transcript).await?;
        }
        Ok(())
    }

    async fn answer(
        &self,
        trial: &PreparedTrial<'_>,
        toolbox: &Toolbox<'_>,
        dialogue: &mut Dialogue<'_>,
        chat: &mut Chat,
        transcript: &mut Transcript,
    ) -> Result<(), Ending> {
        for _ in 0..trial.max_turns {
            let reply =
                trial.deadline.limit(self.client.ask(chat)).await?.map_err(Ending::Error)?;
            transcript.usage += reply.usage;
            transcript.model = reply.model.clone().or(transcript.model.take());
            transcript.say(&reply.text);
            unread_call::check(&reply, &chat.tools).map_err(Ending::Error)?;
            let (mut outputs, mut answers) = (Vec::new(), Vec::new());
            for request in &reply.calls {
                if request.name == question::NAME && trial.scenario.takes_questions() {
                    let answered = question::ask(request, dialogue, transcript).await?;
                    outputs.push(answered.replies.join("\n"));
                    answers.push(answered.step());
                } else {
                    outputs.push(toolbox.call(request, transcript).await?);
                }
            }
            // The other calls of this reply were made without the answers.
            answers.into_iter().try_for_each(|answer| trial.start_turn(transcript, answer))?;
            if trial.awaited().is_some_and(|staged| staged.is_picked_in(transcript)) {
                return Err(Ending::Picked);
            }
            let done = outputs.is_empty();
            self.client.record(chat, reply, outputs);
            if done {
                return match completed_unless_silent(transcript) {
                    Ending::Completed => Ok(()),
                    silent => Err(silent),
                };
            }
        }
        Err(Ending::OutOfTurns)
    }
}

fn system_prompt(trial: &PreparedTrial, toolbox: &Toolbox) -> String {
    let mut prompt = ROLE.to_owned();
    let named = trial.named();
    let others = toolbox
        .skills
        .iter()
        .filter(|(name, _)| named.is_none_or(|named| named.subject.name != **name));
    let listed: String =
        others.map(|(name, skill)| format!("\n- {name}: {}", skill.description)).collect();
    if !listed.is_empty() {
        prompt += &format!(
            "\n\nWhen one of these skills fits the task, load it with the `skill` tool first:{listed}"
        );
    }
    if let Some(staged) = named.filter(|staged| staged.subject.kind != Kind::Plugin) {
        let arguments = staged.arguments(&trial.scenario.prompt);
        let body = trial.expand(frontmatter::body(&staged.text).trim());
        let body = body.replace("$ARGUMENTS", arguments);
        if staged.subject.kind == Kind::Skill {
            prompt += &format!(
                "\n\nThe skill `{}` is in use. Its own files are in {}.",
                staged.subject.name, staged.place
            );
        }
        prompt += &format!("\n\nFollow these instructions:\n{body}");
    }
    prompt
}
