//! Drives a CLI that takes one user turn on stdin, prints JSON Lines, and can resume a session.

pub mod disarm;
pub mod home;
mod opening;
mod profiles;
mod reading;
pub mod shell;
mod stream;

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use serde_json::Value;

use self::home::{Home, HomeBuilder, HomeTemplate};
pub use self::opening::{ask_to_read, skill_name};
pub use self::reading::{CallOutcome, CliError, TurnReading};
pub use self::stream::StreamFormat;
use super::{Abilities, Agent, Dialogue, Imports, PreparedTrial, Setup, Staged, unread_call};
use crate::config::AgentConfig;
use crate::error::Result;
use crate::model::exam::{Invoke, Scenario};
use crate::model::record::Containment;
use crate::model::transcript::{Ending, Fault, Hindrance, Transcript};
use crate::process::sandbox::Sandbox;
use crate::process::{Deadline, Env, Job, Output, Variables};
use crate::subject::{Kind, Subject};

/// A login may be kept in the desktop's keyring.
const KEYRING: &[&str] = &["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"];

/// For the CLIs that work with any provider. Others are named in `[agent] env`.
pub const PROVIDERS: &[&str] = &[
    "ANTHROPIC_*",
    "OPENAI_*",
    "AZURE_OPENAI_*",
    "GEMINI_API_KEY",
    "GOOGLE_*",
    "CLOUDSDK_CONFIG",
    "AWS_PROFILE",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "AWS_CONFIG_FILE",
    "AWS_CA_BUNDLE",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AWS_EC2_METADATA_DISABLED",
    "DEEPSEEK_API_KEY",
    "GROQ_API_KEY",
    "MISTRAL_API_KEY",
    "OPENCODE_API_KEY",
    "OPENROUTER_API_KEY",
    "XAI_API_KEY",
];

/// All that differs from one CLI to the next. Only what is safe to leave out has a default.
pub trait HeadlessCli: Sized + 'static {
    const STREAM: StreamFormat;
    /// What it needs to log in, as for [`Env::for_child`].
    const VARIABLES: &[&[&str]];
    /// Variables that are set for it.
    const SWITCHES: &[(&str, &str)];
    /// Where in a project each kind of subject is staged for it.
    const SKILLS: &str;
    const COMMANDS: &str;
    const SUBAGENTS: &str;
    const RULE_FILE: &str;
    const IMPORTS: Imports;
    /// It takes a limit on its model's requests, or its output shows where each one ends.
    const LIMITS_TURNS: bool;
    /// Whether its [`Self::args`] load [`Turn::plugin`].
    const LOADS_PLUGINS: bool;
    /// What its model can choose by itself, in a way that its stream shows.
    const PICKS: &[Kind];
    /// Whether its output has the calls that its subagents make.
    const SHOWS_SUBAGENTS: bool;

    /// Carries the login and the provider, and nothing else of its own, into the stand-in home.
    fn prepare_home(home: &mut HomeBuilder) -> Result<Self>;

    /// As [`Agent::cannot_play`].
    fn cannot_play(_scenario: &Scenario) -> Option<String> {
        None
    }

    /// Before each turn, gives it what [`Self::args`] does not of the scenario's `mcp` and `env`,
    /// and keeps the workspace's own hooks and MCP servers from starting.
    fn prepare_turn(turn: &Turn, variables: &mut Variables) -> Result<()>;

    /// Everything after the program's name, with [`Turn::chosen`] in it.
    fn args(&self, turn: &Turn) -> Vec<String>;

    /// As [`Agent::shows_descriptions`], with these arguments from the settings.
    fn shows_descriptions(&self, args: &[String]) -> bool;

    /// The user's own choice of model, for a CLI whose output never names it.
    fn default_model(&self) -> Option<String> {
        None
    }

    /// Adds what only its files or its exit tell.
    fn after_turn(_turn: &Turn, _output: &Output, _reading: &mut TurnReading) {}

    fn open_with_skill(_sitting: &PreparedTrial, staged: &Staged, prompt: &str) -> String {
        opening::ask_for_skill(staged, prompt)
    }

    fn containment(_network: bool) -> Result<Containment, String> {
        Err(format!("{} has no sandbox that skillexam can turn on", Self::STREAM.host.title))
    }
}

pub struct Turn<'a> {
    pub trial: &'a PreparedTrial<'a>,
    pub home: &'a Path,
    /// The session to go on with.
    pub resume: Option<&'a str>,
    config: &'a AgentConfig,
}

impl Turn<'_> {
    /// `flags`, then the model and the arguments from the settings.
    pub fn chosen(&self, flags: &str) -> Vec<String> {
        let model = self.config.model.iter().map(|model| format!("--model={model}"));
        words(flags).into_iter().chain(model).chain(self.config.args.iter().cloned()).collect()
    }

    pub fn resuming(&self, flag: &str) -> Option<String> {
        self.resume.map(|session| format!("{flag}={session}"))
    }

    /// The staged copy of the subject's plugin.
    pub fn plugin(&self) -> Option<PathBuf> {
        Some(self.trial.path(&self.trial.staged.as_ref()?.plugin.as_ref()?.place))
    }

    /// Writes a file in the stand-in home.
    pub fn write(&self, path: &str, text: &str) -> std::io::Result<PathBuf> {
        let path = self.home.join(path);
        path.parent().map_or(Ok(()), fs_err::create_dir_all)?;
        fs_err::write(&path, text).map(|()| path)
    }

    /// A settings file of the workspace. One that cannot be read may hold anything.
    pub fn workspace_settings(&self, path: &str) -> Result<Value> {
        crate::formats::settings::read(&self.trial.workspace.join(path))
    }
}

/// Why a turn is not played, where a CLI has no switch against something in the workspace.
pub fn would_run<C: HeadlessCli>(what: &str, path: &str) -> crate::error::Error {
    crate::error::Error::new(format!(
        "{} would run {what} in the workspace's {path}, and has no switch against that; take that out of the scenario, or use another agent",
        C::STREAM.host.title
    ))
}

pub fn words(flags: &str) -> Vec<String> {
    flags.split_whitespace().map(String::from).collect()
}

/// A CLI with the user's login, and without their skills, rules and hooks.
pub struct IsolatedCli<C> {
    cli: C,
    template: HomeTemplate,
    variables: Variables,
}

impl<C: HeadlessCli> IsolatedCli<C> {
    pub fn new(env: &Env, extra_variables: &[String]) -> Result<Self> {
        let mut builder = HomeBuilder::new(env);
        let cli = C::prepare_home(&mut builder)?;
        let template = builder.into_template();
        let known = C::VARIABLES.iter().copied().chain([KEYRING]).flatten().copied();
        let named = template.variables_named().chain(extra_variables.iter().map(String::as_str));
        let mut variables = env.for_child(named.chain(known.map(|name| name as &str)));
        variables.extend(C::SWITCHES.iter().map(|&(name, value)| (name.into(), value.into())));
        Ok(Self { cli, template, variables })
    }

    pub fn cli(&self) -> &C {
        &self.cli
    }

    pub fn variables(&self) -> Variables {
        self.variables.clone()
    }

    pub fn home_in(&self, parent: &Path) -> Result<Home, Fault> {
        let home = self.template.build_in(parent);
        home.map_err(|error| {
            Fault::new(format!("no home folder for {}: {error}", C::STREAM.host.title))
        })
    }

    /// Runs one turn. The job has its arguments, and gets its program and its home here.
    pub async fn run(
        &self,
        mut job: Job,
        home: &Home,
        deadline: &Deadline,
        reading: &mut TurnReading<'_>,
        after_turn: impl FnOnce(&Output, &mut TurnReading),
    ) -> Ending {
        job.argv.insert(0, C::STREAM.host.program.to_owned());
        home.enter(&mut job.env);
        C::STREAM.listen(job, deadline, reading, after_turn).await
    }
}

struct Headless<C> {
    isolated: IsolatedCli<C>,
    config: AgentConfig,
}

pub fn build<C: HeadlessCli>(setup: &Setup) -> Result<Box<dyn Agent>> {
    let isolated = IsolatedCli::<C>::new(setup.env, &setup.config.env)?;
    Ok(Box::new(Headless { isolated, config: setup.config.clone() }))
}

#[async_trait(?Send)]
impl<C: HeadlessCli> Agent for Headless<C> {
    fn variables(&self) -> Variables {
        self.isolated.variables()
    }

    fn place(&self, subject: &Subject, _text: &str) -> String {
        let name = &subject.name;
        let extension = if subject.main.ends_with(".toml") { "toml" } else { "md" };
        match subject.kind {
            Kind::Skill => format!("{}/{name}", C::SKILLS),
            // A plugin's own `skills` folder then lies where skills are loaded from.
            Kind::Plugin => C::SKILLS.trim_end_matches("/skills").to_owned(),
            Kind::Command => format!("{}/{name}.{extension}", C::COMMANDS),
            Kind::Subagent => format!("{}/{name}.{extension}", C::SUBAGENTS),
            Kind::Rule => C::RULE_FILE.to_owned(),
        }
    }

    fn containment(&self, _sandbox: &Sandbox, network: bool) -> Result<Containment, String> {
        C::containment(network)
    }

    fn cannot_play(&self, kind: Kind, scenario: &Scenario) -> Option<String> {
        let is_chosen =
            scenario.invoke != Invoke::Named && !matches!(kind, Kind::Rule | Kind::Plugin);
        if is_chosen && !C::PICKS.contains(&kind) {
            return Some(format!(
                "{} does not show its model choosing a {kind}; use `invoke = \"named\"`, or another agent",
                C::STREAM.host.title
            ));
        }
        C::cannot_play(scenario)
    }

    fn abilities(&self) -> Abilities {
        Abilities {
            shows_calls: true,
            can_be_contained: C::containment(false).is_ok(),
            imports: C::IMPORTS,
            limits_turns: C::LIMITS_TURNS,
            loads_plugins: C::LOADS_PLUGINS,
            knows_plugin_root: false,
            runs_hooks: false,
            has_question_tool: false,
            limits_tools: false,
        }
    }

    fn shows_descriptions(&self) -> bool {
        self.isolated.cli().shows_descriptions(&self.config.args)
    }

    async fn play(&self, trial: &PreparedTrial<'_>, transcript: &mut Transcript) -> Ending {
        let ending = self.play_turns(trial, transcript).await.unwrap_or_else(Ending::Error);
        transcript.hides_subagents = !C::SHOWS_SUBAGENTS && transcript.used_a_subagent();
        ending
    }
}

impl<C: HeadlessCli> Headless<C> {
    async fn play_turns(
        &self,
        trial: &PreparedTrial<'_>,
        transcript: &mut Transcript,
    ) -> Result<Ending, Fault> {
        // Beside the scratch folder, which the agent's shell may write to.
        let home = self.isolated.home_in(trial.scratch.parent().unwrap_or(trial.scratch))?;
        profiles::keep_mocks_first(trial, home.path())
            .map_err(|error| Fault::new(error.to_string()))?;
        if C::LOADS_PLUGINS {
            let disarmed = disarm::plugin(trial, &mut transcript.lacked);
            disarmed.map_err(|error| Fault::new(error.one_line()))?;
        }
        transcript.model = self.config.model.clone().or(self.isolated.cli().default_model());
        transcript.hear(&trial.scenario.prompt);
        let mut message = Self::open(trial, transcript)?;
        let mut session: Option<String> = None;
        let mut dialogue = Dialogue::new(trial);
        loop {
            let resume = session.as_deref();
            let turn = Turn { trial, home: home.path(), resume, config: &self.config };
            let mut job = trial.job(self.isolated.cli().args(&turn), &message);
            if let Err(error) = C::prepare_turn(&turn, &mut job.env) {
                return Ok(Ending::Hindered(Hindrance::Unsupported { why: error.one_line() }));
            }
            if resume.is_some() {
                trial.mcp.expect_restart();
            }
            let mut reading = TurnReading::new(transcript, trial.max_turns).until_picked(trial);
            let after = |output: &Output, reading: &mut TurnReading| {
                C::after_turn(&turn, output, reading);
                trial.mcp.settle(reading.transcript);
            };
            let ending = self.isolated.run(job, &home, &trial.deadline, &mut reading, after).await;
            match unread_call::check_turn(ending, reading.transcript) {
                Ending::Completed => session = reading.session.or(session),
                ending => return Ok(ending),
            }
            message = match dialogue.next_turn(transcript).await {
                Ok(Some(message)) => message,
                Ok(None) => return Ok(Ending::Completed),
                Err(ending) => return Ok(ending),
            };
            if session.is_none() {
                let why = "named no session, so `follow_ups` and answers cannot be played";
                return Err(Fault::new(format!("{} {why}", C::STREAM.host.title)));
            }
        }
    }

    fn open(trial: &PreparedTrial, transcript: &mut Transcript) -> Result<String, Fault> {
        let prompt = &trial.scenario.prompt;
        let Some(staged) = &trial.staged else { return Ok(prompt.clone()) };
        let Subject { kind, name, path, .. } = staged.subject;
        let message = match (kind, trial.scenario.invoke == Invoke::Named) {
            (Kind::Rule, _) | (Kind::Plugin, true) => prompt.clone(),
            (_, false) => return Ok(prompt.clone()),
            (Kind::Skill, true) => return Ok(C::open_with_skill(trial, staged, prompt)),
            (_, true) => opening::inline(trial, staged)
                .ok_or_else(|| Fault::new(format!("{path} holds no instructions")))?,
        };
        transcript.load(name);
        Ok(message)
    }
}
