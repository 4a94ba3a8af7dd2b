//! `skillexam.toml`.

use std::collections::BTreeMap;
use std::time::Duration;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::formats::toml;
use crate::host::HOSTS;
use crate::model::exam::{Argv, InnerPath, OneOrMany, Span, Trials, one_or_many};
use crate::model::key::{Key, List, Setting};
use crate::model::record::Change;
use crate::root::{Root, SETTINGS};
use crate::rules::estimate::{Asking, Estimator};
use crate::rules::ratchet::{Rule, Term, Terms};
use crate::rules::standing::{Freshness, Policy, Require};
use crate::text::{self, MIB};

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Config {
    /// Folders searched as well as every host's standard ones. The default is `skills`.
    pub roots: Option<Vec<InnerPath>>,
    /// Paths or globs that are left out.
    pub exclude: Vec<String>,
    pub agent: AgentConfig,
    /// Settings for one agent among several, by its name.
    pub agents: BTreeMap<String, AgentTuning>,
    pub judge: JudgeConfig,
    pub run: RunConfig,
    pub gate: GateConfig,
    pub guard: GuardConfig,
    pub lint: LintConfig,
    /// The file's text; `None` where there is no file.
    #[serde(skip)]
    pub source: Option<String>,
    /// From the command line, for whichever agent plays.
    #[serde(skip)]
    pub chosen_model: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct AgentConfig {
    /// One agent, or a list. The default is the calling host, else the first one installed.
    #[serde(rename = "use", deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany")]
    pub names: Vec<String>,
    pub model: Option<String>,
    /// Passed on to the agent's CLI.
    pub args: Vec<String>,
    /// Names of variables to pass, beyond those that the agent needs to start and log in.
    pub env: Vec<String>,
    /// The program of a `command` agent.
    pub command: Option<Argv>,
    pub format: Format,
    /// The API of the `builtin` agent.
    pub api: Option<Api>,
    pub base_url: Option<String>,
    pub api_key_env: Option<String>,
    /// Added to each request of the `builtin` agent.
    pub params: Map<String, Value>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct AgentTuning {
    pub model: Option<String>,
    pub args: Option<Vec<String>>,
    pub env: Vec<String>,
}

/// What a `command` agent prints.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Text,
    Jsonl,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Api {
    Openai,
    Anthropic,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct JudgeConfig {
    /// The default is the agent's own CLI.
    #[serde(rename = "use")]
    pub name: Option<JudgeName>,
    pub model: Option<String>,
    pub base_url: Option<String>,
    pub api_key_env: Option<String>,
    /// Added to each request.
    pub params: Map<String, Value>,
    /// `false` for a server that refuses a JSON schema. The prompt then asks for the shape alone.
    pub schema: Option<bool>,
    /// The model that plays a scenario's `user`, through the same service. The default is `model`.
    pub user_model: Option<String>,
    /// Asks about all of a trial's criteria in one request: cheaper, and less accurate.
    pub batch: bool,
    /// How often each criterion is judged. The majority decides.
    pub votes: Option<u32>,
    /// How many bytes of a transcript the judge is shown.
    pub max_input: Option<usize>,
    /// For one request. The default is `[run] timeout`.
    pub timeout: Option<Span>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum JudgeName {
    Openai,
    Anthropic,
    ClaudeCode,
    Codex,
}

impl JudgeConfig {
    pub fn asking(&self) -> Asking {
        if self.batch { Asking::Batch } else { Asking::Separately }
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct RunConfig {
    pub trials: Trials,
    /// Further trials after a failure, to tell failed from flaky.
    pub confirm: u32,
    /// How many trials run at once.
    pub jobs: u32,
    /// For one trial.
    pub timeout: Span,
    /// How many model requests an agent gets for one user turn.
    pub max_turns: u32,
    pub sandbox: SandboxMode,
    /// After a pass, have the judge name the edited instructions that no criterion claims.
    pub coverage: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SandboxMode {
    #[default]
    Auto,
    Required,
    Off,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct GateConfig {
    pub when: When,
    pub require: Require,
    pub freshness: Freshness,
    /// After this many refusals in a row, the next close-out is released and recorded.
    pub max_blocks: u32,
    /// The stop hook asks only for scenarios with these tags, in exams that have any.
    pub tags: Vec<String>,
    /// How long, in all, the stop hook waits for an exam that is running.
    pub wait: Span,
    /// Other tools' eval files gate too. They can always be run.
    pub imported: bool,
}

/// When an edited subject's exam falls due.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum When {
    /// At the end of the turn.
    #[default]
    Stop,
    /// At the first end of a turn after the edit was committed.
    Commit,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct GuardConfig {
    pub mode: GuardMode,
    /// Paths or globs of the subjects that this project writes itself. They are not pinned.
    pub own: Vec<String>,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum GuardMode {
    /// Tell the user of unpinned and changed subjects.
    #[default]
    Warn,
    /// Also keep their text from the model, wherever the host allows.
    Block,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct LintConfig {
    /// Rules that are not reported anywhere.
    pub allow: Vec<String>,
    /// Rules that are not reported at or under a path or glob.
    pub allow_in: BTreeMap<String, Vec<String>>,
}

impl JudgeConfig {
    pub fn sends_schema(&self) -> bool {
        self.schema != Some(false)
    }
}

impl Default for RunConfig {
    fn default() -> Self {
        Self {
            trials: Trials::ONE,
            confirm: 2,
            jobs: 4,
            timeout: Span(Duration::from_mins(5)),
            max_turns: 30,
            sandbox: SandboxMode::Auto,
            coverage: false,
        }
    }
}

impl Default for GateConfig {
    fn default() -> Self {
        Self {
            when: When::Stop,
            require: Require::Run,
            freshness: Freshness::Content,
            max_blocks: 2,
            tags: Vec::new(),
            imported: false,
            wait: Span(Duration::from_mins(15)),
        }
    }
}

impl Config {
    pub fn load(root: &Root) -> Result<Self> {
        if crate::root::is_absent(&root.settings()) {
            return Ok(Self::default());
        }
        Self::parse(text::read(&root.settings(), MIB)?)
    }

    pub fn parse(source: String) -> Result<Self> {
        let config: Self = toml::parse(SETTINGS, &source)?;
        config
            .check()
            .map_err(|(error, near)| error.at(SETTINGS, &source, toml::span_of(&source, near)))?;
        Ok(Self { source: Some(source), ..config })
    }

    /// An error comes with the text to point at.
    fn check(&self) -> Result<(), (Error, &str)> {
        for name in self.agent.names.iter().chain(self.agents.keys()) {
            check_agent_name(name).map_err(|error| (error, name.as_str()))?;
        }
        for (key, value, least, most) in [
            ("jobs", self.run.jobs, 1, 256),
            ("confirm", self.run.confirm, 0, 100),
            ("max_turns", self.run.max_turns, 1, 1000),
            ("max_blocks", self.gate.max_blocks, 0, 100),
            ("votes", self.judge.votes.unwrap_or(1), 1, 9),
        ] {
            if !(least..=most).contains(&value) {
                return Err((Error::new(format!("`{key}` is from {least} to {most}")), key));
            }
        }
        self.exclusions().map(drop).map_err(|error| (error, "exclude"))
    }

    pub fn roots(&self) -> Vec<&str> {
        let named = self.roots.as_ref().map(|roots| roots.iter().map(|root| &**root).collect());
        named.unwrap_or_else(|| vec!["skills"])
    }

    pub fn add_root(&mut self, folder: &str) {
        let roots = self.roots().into_iter().chain([folder]);
        self.roots = Some(roots.filter_map(|root| root.to_owned().try_into().ok()).collect());
    }

    /// Matches each excluded path, and everything in it.
    pub fn exclusions(&self) -> Result<GlobSet> {
        path_set(&self.exclude)
    }

    /// `[agent]`, with that agent's own table laid over it.
    pub fn agent_named(&self, name: &str) -> AgentConfig {
        let mut agent = self.agent.clone();
        // A model or a flag that was chosen for one agent means nothing to another.
        if !agent.names.is_empty()
            && !agent.names.iter().any(|named| named == name)
            && name != "builtin"
        {
            (agent.model, agent.args) = (None, Vec::new());
        }
        if let Some(own) = self.agents.get(name).cloned() {
            agent.model = own.model.or(agent.model);
            agent.args = own.args.unwrap_or(agent.args);
            agent.env.extend(own.env);
        }
        agent.model = self.chosen_model.clone().or(agent.model);
        agent
    }

    /// Asks for every scenario, from any agent whose results count.
    pub fn policy(&self) -> Policy {
        Policy { freshness: self.gate.freshness, stand_ins: self.stand_ins(), ..Policy::default() }
    }

    pub fn estimator(&self) -> Estimator {
        Estimator {
            policy: self.policy(),
            agents: self.agent.names.clone(),
            model: None,
            asking: self.judge.asking(),
            votes: self.judge.votes.unwrap_or(1) as usize,
            jobs: self.run.jobs as usize,
        }
    }

    /// The agents that are whatever the settings make of them, and that these settings do not set up.
    pub fn stand_ins(&self) -> Vec<String> {
        let AgentConfig { names, command, api, base_url, api_key_env, params, .. } = &self.agent;
        let has_an_api =
            api.is_some() || base_url.is_some() || api_key_env.is_some() || !params.is_empty();
        let is_named = |name: &str| names.iter().chain(self.agents.keys()).any(|it| it == name);
        let agents = [("builtin", has_an_api), ("command", command.is_some())].into_iter();
        let unknown = agents.filter(|(name, has_keys)| !has_keys && !is_named(name));
        unknown.map(|(name, _)| name.to_owned()).collect()
    }

    /// The settings that decide how strict the gate is.
    pub fn terms(&self) -> Terms {
        let mut terms = Terms::new();
        let mut add = |setting: Setting, value: String, rule| {
            terms.insert(Key::Setting(setting), Term::new(<&str>::from(setting), value, rule));
        };
        let level = |level: u32| Rule::AtLeast(level.into());
        let gate = &self.gate;
        if self.source.is_some() {
            add(Setting::File, "present".into(), Rule::Keep);
        }
        add(Setting::Require, gate.require.to_string(), level(gate.require as u32));
        add(Setting::Freshness, gate.freshness.to_string(), level(gate.freshness as u32));
        add(Setting::MaxBlocks, gate.max_blocks.to_string(), level(gate.max_blocks));
        add(Setting::Imported, gate.imported.to_string(), level(gate.imported.into()));
        let trials = self.run.trials.get();
        add(Setting::Trials, trials.to_string(), level(trials as u32));
        if gate.when == When::Commit {
            add(Setting::When, gate.when.to_string(), Rule::Exemption);
        }
        if !gate.tags.is_empty() {
            add(Setting::Tags, "only tagged scenarios are asked for".into(), Rule::Exemption);
        }
        if self.guard.mode == GuardMode::Block {
            add(Setting::GuardMode, self.guard.mode.to_string(), Rule::Keep);
        }
        let roots: Vec<_> = self.roots().into_iter().map(str::to_owned).collect();
        for (list, entries, rule) in [
            // A further tag narrows each exam that has it and none of the others.
            (List::Tags, &gate.tags, Rule::Fixed),
            (List::Roots, &roots, Rule::Keep),
            (List::Exclude, &self.exclude, Rule::Exemption),
            (List::GuardOwn, &self.guard.own, Rule::Exemption),
        ] {
            terms.extend(entries.iter().map(|entry| {
                (Key::InList(list, entry.clone()), Term::new(<&str>::from(list), entry, rule))
            }));
        }
        terms
    }

    /// Takes back a loosening of [`Self::terms`] that nobody has accepted.
    pub fn hold(&mut self, loosening: &Change) {
        let before = loosening.before.as_ref().and_then(|before| before.parse::<u32>().ok());
        let number = before.unwrap_or_default();
        match &loosening.key {
            Key::InList(list, entry) => match list {
                List::Tags => {
                    self.gate.tags.retain(|tag| Some(tag) != loosening.after.as_ref());
                    self.gate.tags.extend(loosening.before.clone());
                }
                List::Roots => self.add_root(entry),
                List::Exclude => self.exclude.retain(|pattern| pattern != entry),
                List::GuardOwn => self.guard.own.retain(|pattern| pattern != entry),
            },
            Key::Setting(setting) => match setting {
                Setting::When => self.gate.when = When::Stop,
                Setting::Require => self.gate.require = Require::Pass,
                Setting::Freshness => self.gate.freshness = Freshness::Time,
                Setting::MaxBlocks => self.gate.max_blocks = self.gate.max_blocks.max(number),
                Setting::Imported => self.gate.imported = true,
                Setting::Tags => self.gate.tags.clear(),
                Setting::GuardMode => self.guard.mode = GuardMode::Block,
                Setting::Trials => self.run.trials = number.try_into().unwrap_or(self.run.trials),
                Setting::File => {}
            },
            _ => {}
        }
    }
}

/// Matches each path or glob, and everything in it.
pub fn path_set(patterns: &[String]) -> Result<GlobSet> {
    let invalid = |error: globset::Error| Error::new(error.to_string());
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
        for glob in [pattern.to_owned(), format!("{pattern}/**")] {
            set.add(GlobBuilder::new(&glob).literal_separator(true).build().map_err(invalid)?);
        }
    }
    set.build().map_err(invalid)
}

pub fn check_agent_name(name: &str) -> Result<()> {
    let known: Vec<_> = HOSTS.iter().map(|host| host.name).chain(["builtin", "command"]).collect();
    if known.contains(&name) {
        return Ok(());
    }
    Err(Error::new(format!("unknown agent `{name}`")).suggest(name, &known))
}
