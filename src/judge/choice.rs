//! Which service and which model judge, where the settings leave that open.

use super::Backend;
use super::api::ApiJudge;
use super::claude_code::ClaudeCodeJudge;
use super::codex::CodexJudge;
use crate::agent::codex::{Codex, catalogue};
use crate::agent::headless::IsolatedCli;
use crate::agent::{CliPackage, claude_code, codex};
use crate::config::{AgentConfig, Api, Config, JudgeConfig, JudgeName};
use crate::error::{Error, Result};
use crate::process::Env;

/// The vendors' lines of models, in the order in which we want them as judges. A false pass costs
/// more than a judge's tokens, so the small ones are not here.
const LINES: &[&str] = &["sonnet", "opus", "sol", "terra", "astra"];

/// Claude Code's aliases follow its newest models. The APIs have no such names.
const CLAUDE_CODE: &[&str] = &["sonnet", "opus"];
const ANTHROPIC: &[&str] = &["claude-sonnet-5-6", "claude-opus-5-6"];
const OPENAI: &[&str] = &["gpt-6.2-sol", "gpt-6.1-terra"];

pub struct Chosen {
    pub name: JudgeName,
    pub model: String,
    pub backend: Box<dyn Backend>,
}

pub fn choose(agents: &[&String], config: &Config, env: &Env) -> Result<Chosen> {
    let judge = &config.judge;
    let name = judge.name.or_else(|| available(agents, judge, env)).ok_or_else(|| {
        let (claude, codex) = (claude_code::PACKAGE.install, codex::PACKAGE.install);
        Error::outage("there is no judge for criteria that need one")
            .hint(format!("install Claude Code with `{claude}`, or Codex with `{codex}`"))
            .hint(
                "or set ANTHROPIC_API_KEY or OPENAI_API_KEY, or fill in [judge] in skillexam.toml",
            )
    })?;
    let taken = agents_models(agents, config, env, None);
    let one_of =
        |offered| judge.model.clone().or_else(|| best(offered, &taken)).unwrap_or_default();
    let through = |api, model: String| -> Result<Chosen> {
        Ok(Chosen { name, backend: Box::new(ApiJudge::new(api, &model, judge, env)?), model })
    };
    match name {
        JudgeName::Openai => through(Api::Openai, one_of(OPENAI)),
        JudgeName::Anthropic => through(Api::Anthropic, one_of(ANTHROPIC)),
        JudgeName::ClaudeCode => {
            require(&claude_code::PACKAGE, env)?;
            let model = one_of(CLAUDE_CODE);
            Ok(Chosen { name, backend: Box::new(ClaudeCodeJudge::new(&model, config, env)), model })
        }
        JudgeName::Codex => {
            require(&codex::PACKAGE, env)?;
            let extra = config.agent_named(codex::PACKAGE.host.name).env;
            let codex = IsolatedCli::<Codex>::new(env, &extra)?;
            let named = judge.model.clone().or(codex.cli().custom_model.clone());
            let model = named.or_else(|| {
                let offered = catalogue::models(&codex);
                best(&offered, &agents_models(agents, config, env, offered.first()))
            });
            let shown = model.clone().unwrap_or_else(|| "its default model".to_owned());
            let backend = CodexJudge { model, sends_schema: judge.sends_schema(), codex };
            Ok(Chosen { name, model: shown, backend: Box::new(backend) })
        }
    }
}

/// The judge that needs no settings: the agent's own CLI, another one, or a key that is set.
fn available(agents: &[&String], judge: &JudgeConfig, env: &Env) -> Option<JudgeName> {
    let (claude, codex) = (&claude_code::PACKAGE, &codex::PACKAGE);
    let (has_claude, has_codex) = (claude.is_installed(env), codex.is_installed(env));
    let is_agent = |cli: &CliPackage| agents.iter().any(|agent| *agent == cli.host.name);
    let candidates = [
        (JudgeName::Openai, judge.base_url.is_some()),
        (JudgeName::ClaudeCode, has_claude && is_agent(claude)),
        (JudgeName::Codex, has_codex && is_agent(codex)),
        (JudgeName::ClaudeCode, has_claude),
        (JudgeName::Codex, has_codex),
        (JudgeName::Anthropic, env.get("ANTHROPIC_API_KEY").is_some()),
        (JudgeName::Openai, env.get("OPENAI_API_KEY").is_some()),
    ];
    candidates.into_iter().find_map(|(name, usable)| usable.then_some(name))
}

fn require(cli: &CliPackage, env: &Env) -> Result<()> {
    if cli.is_installed(env) {
        return Ok(());
    }
    let hint = format!("install it with `{}`, or change [judge] in skillexam.toml", cli.install);
    Err(cli.missing("judge").hint(hint))
}

/// The models that the agents are known to use: from our settings, or else from their own.
fn agents_models(
    agents: &[&String],
    config: &Config,
    env: &Env,
    codex_default: Option<&String>,
) -> Vec<String> {
    let own_choice = |agent: &str| match agent {
        _ if agent == claude_code::LAUNCHER.name => claude_code::login::usual_model(env),
        _ if agent == codex::LAUNCHER.name => codex::usual_model(env).or(codex_default.cloned()),
        _ => None,
    };
    let model_of = |agent: &&String| {
        let AgentConfig { model, args, .. } = config.agent_named(agent);
        let mut words = args.iter().flat_map(|arg| arg.splitn(2, '='));
        let in_args =
            words.find(|word| ["--model", "-m"].contains(word)).and_then(|_| words.next());
        in_args.map(str::to_owned).or(model).or_else(|| own_choice(agent))
    };
    agents.iter().filter_map(model_of).collect()
}

/// The first of the best line that no agent uses. `None` if all are of other lines.
fn best(offered: &[impl AsRef<str>], taken: &[String]) -> Option<String> {
    let rank = |model: &str| {
        let line = line_of(model)?;
        Some((taken.iter().any(|agents| line_of(agents) == Some(line)), line))
    };
    let ranked = offered.iter().filter_map(|model| Some((rank(model.as_ref())?, model.as_ref())));
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, model)| model.to_owned())
}

fn line_of(model: &str) -> Option<usize> {
    let mut words = model.split(|c: char| !c.is_ascii_alphabetic());
    words.find_map(|word| LINES.iter().position(|line| line.eq_ignore_ascii_case(word)))
}
