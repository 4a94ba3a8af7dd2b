//! The agents that can sit an exam.

mod builtin;
pub mod claude_code;
pub mod codex;
mod command;
mod copilot;
mod cursor;
mod dialogue;
mod gemini;
pub mod headless;
pub mod mcp;
mod omp;
mod opencode;
mod plugin_copy;
mod staged;
mod unread_call;

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use serde_json::Value;

pub use self::dialogue::{Dialogue, Move, SimulatedUser};
pub use self::staged::{Loadable, Staged, StagedPlugin};
use crate::config::{AgentConfig, Config, SandboxMode};
use crate::error::{Error, Result};
use crate::host::{self, Host};
use crate::model::exam::{Invoke, Scenario};
use crate::model::record::Containment;
use crate::model::transcript::{Ending, Fault, Step, Transcript};
use crate::process::sandbox::{Access, Sandbox};
use crate::process::{Deadline, End, Env, Job, Output, Variables};
use crate::root::Root;
use crate::subject::plugin::ROOT_VARIABLE;
use crate::subject::{Kind, Subject};
use crate::text::{either, shell_word};

/// A new agent is one file and one row here. With no setting, the first one installed is used.
pub static AGENTS: &[&Launcher] = &[
    &claude_code::LAUNCHER,
    &codex::LAUNCHER,
    &gemini::LAUNCHER,
    &omp::LAUNCHER,
    &copilot::LAUNCHER,
    &opencode::LAUNCHER,
    &cursor::LAUNCHER,
    &builtin::LAUNCHER,
    &command::LAUNCHER,
];

/// In the scratch folder: the number of the user turn, once it is past the first.
pub const TURN_FILE: &str = "turn";
/// In the scratch folder: the mock programs.
pub const MOCK_FOLDER: &str = "bin";

pub struct Launcher {
    pub name: &'static str,
    /// `None` for an agent that needs no CLI on the PATH.
    pub cli: Option<&'static CliPackage>,
    build: fn(&Setup) -> Result<Box<dyn Agent>>,
}

/// How a host's CLI is installed and logged in.
pub struct CliPackage {
    pub host: &'static Host,
    /// The command to give a user who lacks it.
    pub install: &'static str,
    /// What the workflows of `init --ci` install.
    pub npm: &'static [&'static str],
    /// The secrets that those workflows pass to it.
    pub login_keys: &'static [&'static str],
}

impl CliPackage {
    pub fn is_installed(&self, env: &Env) -> bool {
        env.which(self.host.program).is_some()
    }

    /// The error for a CLI that is not installed. `role` is "agent" or "judge".
    pub fn missing(&self, role: &str) -> Error {
        let Host { name, program, .. } = self.host;
        Error::outage(format!("the {role} is {name}, but `{program}` is not on the PATH"))
    }
}

pub struct Setup<'a> {
    pub config: AgentConfig,
    pub root: &'a Root,
    pub env: &'a Env,
    pub sandbox: SandboxMode,
}

/// What of real use an agent can be given in a trial. `run` names the rest.
#[derive(Debug, Clone, Copy)]
pub struct Abilities {
    pub loads_plugins: bool,
    /// It is told the plugin's folder, for the variable that stands for that.
    pub knows_plugin_root: bool,
    /// It can run the subject's own hooks and no others.
    pub runs_hooks: bool,
    pub has_question_tool: bool,
    /// Its tool calls reach the transcript, and not only its replies.
    pub shows_calls: bool,
    /// With the right programs installed, it runs in a sandbox.
    pub can_be_contained: bool,
    /// It obeys a scenario's `tools`.
    pub limits_tools: bool,
    /// It can be held to `max_turns`.
    pub limits_turns: bool,
    pub imports: Imports,
}

/// What an agent makes of the `@path` imports in a rule file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Imports {
    Followed,
    Ignored,
    /// It stands in for an agent that follows them, and needs their text in the file.
    Inlined,
}

#[async_trait(?Send)]
pub trait Agent {
    /// The whole environment of its processes.
    fn variables(&self) -> Variables;

    /// Where it loads the subject from, in the workspace: a skill's folder, or another kind's file.
    /// `text` is the subject's main file.
    fn place(&self, subject: &Subject, _text: &str) -> String {
        match subject.kind {
            Kind::Skill => format!(".agents/skills/{}", subject.name),
            Kind::Plugin => ".agents".to_owned(),
            Kind::Command => format!(".agents/commands/{}", subject.file_name()),
            Kind::Subagent => format!(".agents/agents/{}", subject.file_name()),
            Kind::Rule => subject.file_name().to_owned(),
        }
    }

    /// What it enforces on a machine with this sandbox, or why it can enforce nothing.
    fn containment(&self, sandbox: &Sandbox, network: bool) -> Result<Containment, String> {
        Ok(Containment { by: Some(sandbox.name().to_owned()), network_blocked: !network })
    }

    fn abilities(&self) -> Abilities;

    /// What the scenario asks for that it cannot give, with the cure. Such a trial is not played.
    fn cannot_play(&self, _kind: Kind, _scenario: &Scenario) -> Option<String> {
        None
    }

    /// Whether its model is shown a skill's description when it chooses one.
    fn shows_descriptions(&self) -> bool {
        true
    }

    /// The program, where it is the user's own and not one that we know.
    fn own_program(&self) -> Option<&str> {
        None
    }

    /// Files outside the workspace that it must be able to read in a sandbox.
    fn needs(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Finds out with one request whether it works. `trial` asks for a word and no more.
    async fn try_out(&self, trial: &PreparedTrial<'_>) -> Result<Tryout, Ending> {
        let mut transcript = Transcript::default();
        match self.play(trial, &mut transcript).await {
            ending @ (Ending::Error(_) | Ending::TimedOut | Ending::Interrupted) => Err(ending),
            _ => Ok(Tryout { model: transcript.model, detour: None, doubt: None }),
        }
    }

    /// Plays every turn, and adds to `transcript` what was said and done. A subject that came into
    /// play must show as a [`Step::Skill`](crate::model::transcript::Step::Skill) with its name.
    async fn play(&self, trial: &PreparedTrial<'_>, transcript: &mut Transcript) -> Ending;
}

/// What an agent's answer to a test request shows.
pub struct Tryout {
    pub model: Option<String>,
    /// Where the request went, if a variable and not the settings chose that.
    pub detour: Option<String>,
    /// Why trials may go wrong all the same.
    pub doubt: Option<Error>,
}

/// One trial, ready to be played.
pub struct PreparedTrial<'a> {
    pub scenario: &'a Scenario,
    /// `None` in a run without the subject.
    pub staged: Option<Staged<'a>>,
    /// Where the scenario has a `user`.
    pub user: Option<&'a dyn SimulatedUser>,
    pub workspace: &'a Path,
    /// A folder of this trial's own, outside the workspace.
    pub scratch: &'a Path,
    /// [`Agent::variables`], with the mock programs on the PATH.
    pub variables: Variables,
    /// The trial's cache folders, git's identity and the scenario's `env`. They are for the agent's
    /// tools, and never for its CLI, which holds the login.
    pub tool_variables: Variables,
    pub sandbox: Option<&'a Sandbox>,
    pub access: Access,
    pub deadline: Deadline,
    pub max_turns: u32,
    pub mcp: mcp::Servers,
}

impl PreparedTrial<'_> {
    /// The subject, if it must be in play from the start. A rule file always is.
    pub fn named(&self) -> Option<&Staged<'_>> {
        let in_play = |staged: &&Staged| {
            self.scenario.invoke == Invoke::Named || staged.subject.kind == Kind::Rule
        };
        self.staged.as_ref().filter(in_play)
    }

    /// The subject, where the trial ends as soon as it is picked.
    pub fn awaited(&self) -> Option<&Staged<'_>> {
        let is_all = self.scenario.only_asks_for_the_pick() && self.named().is_none();
        self.staged.as_ref().filter(|_| is_all)
    }

    /// Starts a user turn after the first, and tells the mock programs, which record their calls.
    pub fn start_turn(&self, transcript: &mut Transcript, words: Step) -> Result<(), Ending> {
        transcript.steps.push(words);
        if self.scenario.mocks.is_empty() {
            return Ok(());
        }
        let turn = transcript.steps.iter().filter(|step| step.is_users()).count();
        fs_err::write(self.scratch.join(TURN_FILE), turn.to_string())
            .map_err(|error| Ending::Error(Fault::new(error.to_string())))
    }

    /// Shell commands that put the mock programs ahead of aliases, functions, builtins and the PATH.
    pub fn mocks_first(&self) -> Option<String> {
        let names: Vec<_> = self.scenario.mocks.keys().map(|name| shell_word(name)).collect();
        let folder = shell_word(&self.scratch.join(MOCK_FOLDER).to_string_lossy());
        let undo = |name: &String| {
            format!("unalias {name} || :; unset -f {name} || :; enable -n {name} || :\n")
        };
        let undone: String = names.iter().map(undo).collect();
        (!names.is_empty())
            .then(|| format!("{{\n{undone}}} 2>/dev/null\nexport PATH={folder}:\"$PATH\"\n"))
    }

    /// The whole path of a place, which may lie beside the workspace.
    pub fn path(&self, place: &str) -> PathBuf {
        crate::root::tidy(&self.workspace.join(place))
    }

    /// Instructions with the plugin's folder in place of its variable.
    pub fn expand(&self, text: &str) -> String {
        let plugin = self.staged.as_ref().and_then(|staged| staged.plugin.as_ref());
        let Some(plugin) = plugin else { return text.to_owned() };
        text.replace(&format!("${{{ROOT_VARIABLE}}}"), &self.path(&plugin.place).to_string_lossy())
    }

    pub fn job(&self, argv: Vec<String>, stdin: &str) -> Job {
        Job {
            argv,
            cwd: self.workspace.to_owned(),
            env: self.variables.clone(),
            stdin: stdin.to_owned(),
        }
    }

    /// A tool's job, inside our own sandbox where there is one.
    pub fn contained(&self, argv: Vec<String>, stdin: &str, access: &Access) -> Job {
        let (mut job, env) = (self.job(argv, stdin), self.tool_variables.clone());
        match self.sandbox {
            Some(sandbox) => sandbox.enclose(&mut job, access, env),
            None => job.env.extend(env),
        }
        job
    }
}

/// The agents that the command line or the settings name; else the calling host; else the first
/// one installed.
pub fn choose(asked: &[String], config: &Config, env: &Env) -> Result<Vec<String>> {
    let named = if asked.is_empty() { &config.agent.names } else { asked };
    if !named.is_empty() {
        let is_first = |(at, name): &(usize, &String)| !named[..*at].contains(name);
        return Ok(named
            .iter()
            .enumerate()
            .filter(is_first)
            .map(|(_, name)| name.clone())
            .collect());
    }
    let implied =
        [("command", config.agent.command.is_some()), ("builtin", config.agent.api.is_some())];
    let implied = implied.into_iter().find_map(|(name, is_set_up)| is_set_up.then_some(name));
    let installed =
        || AGENTS.iter().filter(|agent| agent.cli.is_some_and(|cli| cli.is_installed(env)));
    let calling =
        host::calling(env).and_then(|host| installed().find(|agent| agent.name == host.name));
    let found = implied.or(calling.or_else(|| installed().next()).map(|agent| agent.name));
    found.map(|name| vec![name.to_owned()]).ok_or_else(|| {
        let first = &claude_code::PACKAGE;
        let titles = AGENTS.iter().filter_map(|agent| Some(agent.cli?.host.title));
        let others = either(titles.filter(|title| *title != first.host.title));
        Error::outage("no agent is installed to sit the exam")
            .hint(format!("install {} with `{}`", first.host.title, first.install))
            .hint(format!("or install {others}"))
            .hint(builtin::HOW_TO)
    })
}

pub fn build(name: &str, config: &Config, root: &Root, env: &Env) -> Result<Box<dyn Agent>> {
    let names: Vec<_> = AGENTS.iter().map(|agent| agent.name).collect();
    let launcher = AGENTS.iter().find(|agent| agent.name == name).ok_or_else(|| {
        Error::new(format!("skillexam cannot launch `{name}`"))
            .hint(format!("choose from {}", names.join(", ")))
    })?;
    if let Some(cli) = launcher.cli.filter(|cli| !cli.is_installed(env)) {
        let install = format!("install it with `{}`", cli.install);
        return Err(cli.missing("agent").hint(install).hint(builtin::HOW_TO));
    }
    (launcher.build)(&Setup {
        config: config.agent_named(name),
        root,
        env,
        sandbox: config.run.sandbox,
    })
}

impl From<End> for Ending {
    fn from(end: End) -> Self {
        if end == End::Cancelled { Self::Interrupted } else { Self::TimedOut }
    }
}

/// How a trial ends when its process did not exit with 0.
fn ending_of(program: &str, output: &Output) -> Ending {
    match output.end {
        End::TimedOut | End::Cancelled => output.end.into(),
        _ => Ending::Error(Fault::new(format!("{program} {}", output.complaint()))),
    }
}

/// A model that neither spoke nor acted has shown nothing about the subject.
fn completed_unless_silent(transcript: &Transcript) -> Ending {
    let last_turn = transcript.steps.iter().rev().take_while(|step| !step.is_users());
    if last_turn.into_iter().any(|step| step.is_agents()) {
        return Ending::Completed;
    }
    Ending::Error(Fault::new("the agent's output was empty"))
}

/// The text of a tool's result, which may be a string, a list of blocks or any other JSON.
fn content_text(content: &Value) -> String {
    match content {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(blocks) if blocks.iter().all(|block| block["type"].is_string()) => {
            let texts: Vec<_> = blocks.iter().filter_map(|block| block["text"].as_str()).collect();
            texts.join("\n")
        }
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_settings_accept_the_name_of_every_agent() {
        for agent in AGENTS {
            let accepted = crate::config::check_agent_name(agent.name).is_ok();
            assert!(accepted, "the host of {} has no row in HOSTS", agent.name);
        }
    }
}
