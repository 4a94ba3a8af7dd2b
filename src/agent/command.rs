//! Any program as the agent: the prompt on stdin, and text or JSON Lines on stdout.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use serde::Deserialize;

use super::{
    Abilities, Agent, Dialogue, Imports, Launcher, PreparedTrial, Setup, Staged, ending_of,
};
use crate::config::Format;
use crate::error::{Error, Result};
use crate::model::record::Containment;
use crate::model::transcript::{self, Ending, Fault, Role, Step, ToolCall, Transcript, Usage};
use crate::process::sandbox::{Access, Sandbox};
use crate::process::{self, Next, Variables};
use crate::subject::Kind;
use crate::subject::plugin::ROOT_VARIABLE;
use crate::{json, text};

pub static LAUNCHER: Launcher = Launcher { name: "command", cli: None, build };

struct CommandAgent {
    argv: Vec<String>,
    format: Format,
    model: Option<String>,
    variables: Variables,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum OutputLine {
    Message {
        text: String,
    },
    Skill {
        name: String,
    },
    Tool {
        role: Role,
        #[serde(default)]
        name: String,
        #[serde(default)]
        input: serde_json::Value,
        #[serde(default)]
        output: serde_json::Value,
        #[serde(default)]
        failed: bool,
        #[serde(default)]
        refused: bool,
    },
    Usage(Usage),
    #[serde(other)]
    Unknown,
}

fn build(setup: &Setup) -> Result<Box<dyn Agent>> {
    let Setup { config, root, env, .. } = setup;
    let argv = config.command.as_ref().ok_or_else(|| {
        Error::new("the agent is `command`, but the settings name no program")
            .hint(r#"add `command = ["./my-agent"]` under [agent] in skillexam.toml"#)
    })?;
    let mut argv: Vec<_> = argv.iter().chain(&config.args).cloned().collect();
    // It starts in the workspace, so a program, or the script given to one, is found from the root.
    for (position, word) in argv.iter_mut().enumerate().take(2) {
        let in_root = crate::root::tidy(&root.dir.join(&*word));
        let is_path = position == 0 && word.contains('/');
        if is_path || (in_root.is_file() && (position == 1 || env.which(word).is_none())) {
            *word = in_root.to_string_lossy().into_owned();
        }
    }
    let variables = env.for_child(&config.env);
    Ok(Box::new(CommandAgent {
        argv,
        format: config.format,
        model: config.model.clone(),
        variables,
    }))
}

#[async_trait(?Send)]
impl Agent for CommandAgent {
    fn variables(&self) -> Variables {
        self.variables.clone()
    }

    /// It keeps the network, to reach its model.
    fn containment(&self, sandbox: &Sandbox, _network: bool) -> Result<Containment, String> {
        Ok(Containment { by: Some(sandbox.name().to_owned()), network_blocked: false })
    }

    fn own_program(&self) -> Option<&str> {
        self.argv.first().map(String::as_str)
    }

    fn needs(&self) -> Vec<PathBuf> {
        self.argv
            .iter()
            .map(Path::new)
            .filter(|path| path.is_absolute())
            .map(Path::to_owned)
            .collect()
    }

    fn abilities(&self) -> Abilities {
        let shows_calls = self.format == Format::Jsonl;
        Abilities {
            shows_calls,
            has_question_tool: shows_calls,
            can_be_contained: true,
            knows_plugin_root: true,
            imports: Imports::Followed,
            loads_plugins: false,
            runs_hooks: false,
            limits_tools: false,
            limits_turns: false,
        }
    }

    async fn play(&self, trial: &PreparedTrial<'_>, transcript: &mut Transcript) -> Ending {
        self.play_turns(trial, transcript).await.err().unwrap_or_default()
    }
}

impl CommandAgent {
    async fn play_turns(
        &self,
        trial: &PreparedTrial<'_>,
        transcript: &mut Transcript,
    ) -> Result<(), Ending> {
        transcript.model.clone_from(&self.model);
        transcript.replies_only = self.format == Format::Text;
        let mut prompt = trial.scenario.prompt.clone();
        transcript.hear(&prompt);
        let is_assumed = |staged: &&Staged| match staged.subject.kind {
            Kind::Rule | Kind::Plugin if trial.named().is_some() => true,
            _ => transcript.replies_only,
        };
        if let Some(staged) = trial.staged.as_ref().filter(is_assumed) {
            transcript.load(&staged.subject.name);
        }
        let mut dialogue = Dialogue::new(trial);
        for turn in 1.. {
            self.play_turn(trial, turn, &prompt, transcript).await?;
            if trial.awaited().is_some_and(|staged| staged.is_picked_in(transcript)) {
                return Err(Ending::Picked);
            }
            prompt = match transcript.steps.last() {
                // It cannot wait for an answer, so it asks by ending its turn.
                Some(Step::Tool(call)) if call.role == Role::Question && call.output.is_empty() => {
                    let questions = transcript::questions_in(&call.input);
                    let answered = dialogue.answer(&questions, transcript).await?;
                    trial.start_turn(transcript, answered.step())?;
                    answered.replies.join("\n")
                }
                _ => match dialogue.next_turn(transcript).await? {
                    Some(words) => words,
                    None => break,
                },
            };
        }
        Ok(())
    }

    async fn play_turn(
        &self,
        trial: &PreparedTrial<'_>,
        turn: usize,
        prompt: &str,
        transcript: &mut Transcript,
    ) -> Result<(), Ending> {
        let mut access = Access { network: true, ..trial.access.clone() };
        access.writable.extend(trial.mcp.folder.clone());
        let mut job = trial.contained(self.argv.clone(), prompt, &access);
        let staged = trial.staged.as_ref();
        let shown = |place: &str| trial.path(place).to_string_lossy().into_owned();
        let subject = staged.map(|staged| shown(&staged.place)).unwrap_or_default();
        job.env.insert("SKILLEXAM_SUBJECT".into(), subject);
        job.env.insert("SKILLEXAM_TURN".into(), turn.to_string());
        job.env.insert("SKILLEXAM_MCP_CONFIG".into(), trial.mcp.config().to_string());
        if let Some(plugin) = staged.and_then(|staged| staged.plugin.as_ref()) {
            job.env.insert(ROOT_VARIABLE.into(), shown(&plugin.place));
        }
        let output = process::listen(job, &trial.deadline, |line| {
            // Only a look ahead: the whole output is read below, with its line numbers.
            let mut heard = Transcript { agent: transcript.agent.clone(), ..Transcript::default() };
            let is_pick = |staged: &&Staged| {
                self.read(line, &mut heard).is_ok() && staged.is_picked_in(&heard)
            };
            trial.awaited().filter(is_pick).map_or(Next::Listen, |_| Next::Abort)
        });
        let output = output.await;
        let output = output.map_err(|error| Ending::Error(Fault::fatal(error.to_string())))?;
        let read = match output.end {
            process::End::TooMuchOutput => Ok(()),
            _ => self.read(&output.stdout, transcript),
        };
        trial.mcp.settle(transcript);
        if !output.succeeded() {
            return Err(match trial.awaited() {
                Some(staged) if !transcript.replies_only && staged.is_picked_in(transcript) => {
                    Ending::Picked
                }
                _ => ending_of("the agent", &output),
            });
        }
        read.map_err(|problem| Ending::Error(Fault::new(problem)))
    }

    fn read(&self, stdout: &str, transcript: &mut Transcript) -> Result<(), String> {
        if stdout.trim().is_empty() {
            return Err("the agent's output was empty".to_owned());
        }
        if self.format == Format::Text {
            transcript.say(stdout.trim_end());
            return Ok(());
        }
        let before = transcript.steps.len();
        let lines = stdout.trim_start_matches('\u{feff}').lines().enumerate();
        for (index, line) in lines.filter(|(_, line)| !is_log(line)) {
            // A line that is skipped could be the very call that a criterion forbids.
            let line = json::parse(line).map_err(|error| {
                let why = text::brief(&error.to_string(), 200);
                format!(
                    "line {} of the agent's output cannot be read: {why}; \
                     print one whole object a line, and logs to stderr",
                    index + 1
                )
            })?;
            match line {
                OutputLine::Message { text } => transcript.say(&text),
                OutputLine::Skill { name } => transcript.load(&name),
                OutputLine::Tool { role, name, input, output, failed, refused } => {
                    let output = super::content_text(&output);
                    transcript.steps.push(Step::Tool(ToolCall {
                        role,
                        name,
                        input,
                        output,
                        failed: failed || refused,
                        refused,
                        ..ToolCall::default()
                    }));
                }
                OutputLine::Usage(usage) => transcript.usage += usage,
                OutputLine::Unknown => {}
            }
        }
        if transcript.steps.len() == before {
            return Err(r#"the agent printed no `message`, `skill` or `tool` line; for plain output set `format = "text"`"#.to_owned());
        }
        Ok(())
    }
}

/// Plain words, which may quote JSON. One of our own lines that words ran into is not a log.
fn is_log(line: &str) -> bool {
    let quoted = line.find('{').filter(|start| !line[..*start].trim().is_empty());
    let quoted = quoted.map(|start| &line[start..]).filter(|it| json::opens_what_it_closes(it));
    let is_ours = |text| json::parse(text).is_ok_and(|line| !matches!(line, OutputLine::Unknown));
    match quoted {
        Some(quoted) if !json::is_fragment(&line[..line.len() - quoted.len()]) => !is_ours(quoted),
        _ => !json::is_fragment(line),
    }
}
