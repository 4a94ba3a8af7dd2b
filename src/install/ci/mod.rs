//! The GitHub workflows of `init --ci`. Their scripts are the ones that `action.yml` runs.

mod source;

use std::collections::BTreeSet;

use askama::Template;

pub use self::source::Source;
use super::Edit;
use crate::agent::{AGENTS, claude_code, codex};
use crate::config::{Config, SandboxMode};
use crate::error::{Error, Result};
use crate::root::Root;
use crate::{git, store};

const SOURCE_KEY: &str = "SKILLEXAM_SOURCE:";
const SOURCE_COMMENT: &str =
    "# SET THIS: the URL or path of a .whl or .tgz package, GIT_URL#TAG, npm:SPEC or pypi:SPEC.";

/// What earlier versions wrote. That step builds from git every time, and takes no package.
const FORMER_STEP: &str = include_str!("former-install.yml");
const FORMER_COMMENT: &str =
    "# SET THIS: the git URL that skillexam is installed from. Add #TAG or #COMMIT to pin it.";
/// What is likely to be left of it after its owner's edits.
const FORMER_TRACE: &str = "--git=${SKILLEXAM_SOURCE";

/// The variable that holds the key of each model API.
const API_KEYS: [(&str, &str); 2] =
    [("anthropic", "ANTHROPIC_API_KEY"), ("openai", "OPENAI_API_KEY")];

#[derive(Template)]
#[template(path = "workflow.yml", config = "src/install/ci/askama.toml", escape = "none")]
struct Workflow<'a> {
    name: &'a str,
    weekly: bool,
    source: &'a str,
    folder: &'a str,
    packages: &'a [&'a str],
    keys: &'a [String],
    judge_keys: &'a [&'a str],
    install: &'a str,
    sandbox: Option<String>,
    script: String,
}

#[derive(Template)]
#[template(path = "install.yml", config = "src/install/ci/askama.toml", escape = "none")]
struct InstallSteps {
    cache_key: String,
    install: String,
}

pub struct Workflows {
    pub edits: Vec<Edit>,
    /// The repository secrets with which they run exams.
    pub keys: Vec<String>,
    /// Where none of those gives a judge: the secrets that would. Alone, they run no exam.
    pub judge_keys: Vec<&'static str>,
}

impl Workflows {
    /// A workflow that exists is its owner's: only its source is changed, and an install step
    /// that is still as an earlier version wrote it.
    pub fn plan(root: &Root, config: &Config, source: Option<&Source>) -> Result<Self> {
        let top = git::top_level(&root.dir).filter(|_| !root.is_personal()).ok_or_else(|| {
            Error::new("workflows belong in a git repository, and this is none")
                .hint("run this in your project's repository, without --user")
        })?;
        let folder = Root::project(top).relative(&root.dir);
        let suffix =
            if folder == "." { String::new() } else { format!("-{}", store::slug(&folder)) };
        let (packages, keys) = needs(config);
        let judge_keys = judge_keys(config, &packages, &keys);
        let quoted_source = yaml_text(source.map_or("", |source| &source.text))?;
        let install = render(&InstallSteps {
            cache_key: indented(include_str!("cache-key.sh")),
            install: indented(include_str!("install.sh")),
        })?;
        let mut edits = Vec::new();
        for (stem, weekly, what, script) in [
            ("skillexam", false, "gates pull requests", include_str!("pull-request.sh")),
            ("skillexam-weekly", true, "the audit and a full run", include_str!("weekly.sh")),
        ] {
            let name = format!("{stem}{suffix}");
            let workflow = Workflow {
                name: &name,
                weekly,
                source: &quoted_source,
                folder: &yaml_text(&folder)?,
                packages: &packages,
                keys: &keys,
                judge_keys: &judge_keys,
                install: &install,
                sandbox: (config.run.sandbox != SandboxMode::Off)
                    .then(|| indented(include_str!("sandbox.sh"))),
                script: indented(&[include_str!("prelude.sh"), script].join("\n")),
            };
            let file = top.join(format!(".github/workflows/{name}.yml"));
            let mut edit = super::existing(file, what.to_owned())?;
            let text = match edit.before.as_ref().map(|text| with_steps(text, &install)) {
                Some(text) if source.is_some() => with_source(&text, &quoted_source),
                Some(text) => text,
                None => render(&workflow)?,
            };
            if source.is_some_and(|source| !source.is_git) && text.contains(FORMER_TRACE) {
                return Err(Error::new(format!(
                    "{name}.yml has an edited install step, which takes only a git URL"
                ))
                .hint(format!("move .github/workflows/{name}.yml away, run this again, and copy your edits back")));
            }
            edit.after = Some(text);
            edits.push(edit);
        }
        Ok(Self { edits, keys, judge_keys })
    }

    pub fn lack_a_source(&self) -> bool {
        let unset = format!("{SOURCE_KEY} \"\"");
        self.edits.iter().flat_map(|edit| &edit.after).any(|text| text.contains(&unset))
    }
}

/// The npm packages and the secrets that the agents and the judge need.
fn needs(config: &Config) -> (Vec<&'static str>, Vec<String>) {
    let (agent, judge) = (&config.agent, &config.judge);
    let mut names = agent.names.clone();
    if names.is_empty() && agent.command.is_none() && agent.api.is_none() {
        names.push(AGENTS[0].name.to_owned());
    }
    names.extend(agent.api.filter(|_| agent.api_key_env.is_none()).map(|name| name.to_string()));
    names.extend(judge.name.filter(|_| judge.api_key_env.is_none()).map(|name| name.to_string()));
    let is_used = |name: &str| names.iter().any(|used| used == name);
    let clis = || AGENTS.iter().filter(|agent| is_used(agent.name)).filter_map(|agent| agent.cli);
    let api_keys = API_KEYS.into_iter().filter(|(api, _)| is_used(api)).map(|(_, key)| key);
    let named = agent.api_key_env.iter().chain(&judge.api_key_env);
    let passed = agent.env.iter().filter(|name| crate::redact::names_a_secret(name));
    let known = clis().flat_map(|cli| cli.login_keys).copied().chain(api_keys);
    let mut keys: BTreeSet<_> = known.chain(named.chain(passed).map(String::as_str)).collect();
    keys.retain(|key| is_variable(key));
    if keys.is_empty() {
        keys.extend(API_KEYS.map(|(_, key)| key));
    }
    let packages = clis().flat_map(|cli| cli.npm).copied();
    (packages.collect(), keys.into_iter().map(str::to_owned).collect())
}

/// With no judge in the settings, a run takes a CLI that can judge, or else an API whose key is set.
fn judge_keys(config: &Config, packages: &[&str], keys: &[String]) -> Vec<&'static str> {
    let api_keys = API_KEYS.map(|(_, key)| key);
    let mut judges = [&claude_code::PACKAGE, &codex::PACKAGE].into_iter().flat_map(|cli| cli.npm);
    let has_one = config.judge.name.is_some()
        || config.judge.base_url.is_some()
        || judges.any(|package| packages.contains(package))
        || keys.iter().any(|key| api_keys.contains(&key.as_str()));
    if has_one { Vec::new() } else { api_keys.to_vec() }
}

fn is_variable(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// A JSON string is a YAML string too, but GitHub evaluates `${{` even inside one.
fn yaml_text(text: &str) -> Result<String> {
    if text.contains("${{") {
        return Err(Error::new(format!("GitHub would read `{text}` as an expression"))
            .hint("use a name without `${{`"));
    }
    Ok(serde_json::to_string(text)?)
}

fn render(template: &impl Template) -> Result<String> {
    template.render().map_err(|error| Error::new(error.to_string()))
}

fn with_steps(workflow: &str, install: &str) -> String {
    let end = if workflow.contains("\r\n") { "\r\n" } else { "\n" };
    let [former, steps] = [FORMER_STEP, &format!("{install}\n")].map(|it| it.replace('\n', end));
    // With no empty line after it, the step goes on with lines of its owner's.
    match workflow.split_once(&format!("{former}{end}")) {
        Some((before, after)) => {
            format!("{}{steps}{end}{after}", before.replace(FORMER_COMMENT, SOURCE_COMMENT))
        }
        None => workflow.to_owned(),
    }
}

fn with_source(workflow: &str, source: &str) -> String {
    let lines = workflow.split_inclusive('\n').map(|line| match line.split_once(SOURCE_KEY) {
        Some((indent, _)) if indent.trim().is_empty() => {
            format!("{indent}{SOURCE_KEY} {source}{}", &line[line.trim_end().len()..])
        }
        _ => line.to_owned(),
    });
    lines.collect()
}

fn indented(script: &str) -> String {
    let lines = script.lines().map(|line| format!("{:10}{line}", "").trim_end().to_owned());
    lines.collect::<Vec<_>>().join("\n")
}
