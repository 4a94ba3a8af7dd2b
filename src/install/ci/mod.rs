//! The GitHub workflows of `init --ci`. Their scripts are the ones that `action.yml` runs.

use std::collections::BTreeSet;

use askama::Template;

use super::Edit;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::root::Root;
use crate::{git, store};

const SOURCE_KEY: &str = "SKILLEXAM_SOURCE:";
const ANTHROPIC_KEY: &str = "ANTHROPIC_API_KEY";
const OPENAI_KEY: &str = "OPENAI_API_KEY";

/// For each agent or judge: the npm packages that provide it, and the variables that log it in.
const NEEDS: &[(&str, &[&str], &[&str])] = &[
    ("claude-code", &["@anthropic-ai/claude-code"], &[ANTHROPIC_KEY, "CLAUDE_CODE_OAUTH_TOKEN"]),
    ("codex", &["@openai/codex"], &["CODEX_API_KEY"]),
    ("gemini", &["@google/gemini-cli"], &["GEMINI_API_KEY"]),
    ("copilot", &["@github/copilot"], &["COPILOT_GITHUB_TOKEN"]),
    ("opencode", &["opencode-ai"], &[ANTHROPIC_KEY, OPENAI_KEY]),
    ("omp", &["bun", "@oh-my-pi/pi-coding-agent"], &[ANTHROPIC_KEY, OPENAI_KEY]),
    ("cursor", &[], &["CURSOR_API_KEY"]),
    ("anthropic", &[], &[ANTHROPIC_KEY]),
    ("openai", &[], &[OPENAI_KEY]),
];

#[derive(Template)]
#[template(path = "workflow.yml", config = "src/install/ci/askama.toml", escape = "none")]
struct Workflow<'a> {
    name: &'a str,
    weekly: bool,
    source: &'a str,
    folder: &'a str,
    packages: &'a [&'a str],
    keys: &'a [String],
    install: String,
    script: String,
}

pub struct Workflows {
    pub edits: Vec<Edit>,
    /// The repository secrets that they read.
    pub keys: Vec<String>,
}

impl Workflows {
    /// A workflow that exists is its owner's: only its source is ever changed.
    pub fn plan(root: &Root, config: &Config, source: Option<&str>) -> Result<Self> {
        let top = git::top_level(&root.dir).filter(|_| !root.is_personal()).ok_or_else(|| {
            Error::new("workflows belong in a git repository, and this is none")
                .hint("run this in your project's repository, without --user")
        })?;
        let folder = Root::project(top).relative(&root.dir);
        let suffix =
            if folder == "." { String::new() } else { format!("-{}", store::slug(&folder)) };
        let (packages, keys) = needs(config);
        let quoted_source = yaml_text(source.unwrap_or_default())?;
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
                install: indented(include_str!("install.sh")),
                script: indented(&[include_str!("prelude.sh"), script].join("\n")),
            };
            let file = top.join(format!(".github/workflows/{name}.yml"));
            let mut edit = super::existing(file, what.to_owned())?;
            edit.after = Some(match &edit.before {
                Some(text) if source.is_some() => with_source(text, &quoted_source),
                Some(text) => text.clone(),
                None => workflow.render().map_err(|error| Error::new(error.to_string()))?,
            });
            edits.push(edit);
        }
        Ok(Self { edits, keys })
    }

    pub fn lack_a_source(&self) -> bool {
        let unset = format!("{SOURCE_KEY} \"\"");
        self.edits.iter().flat_map(|edit| &edit.after).any(|text| text.contains(&unset))
    }
}

fn needs(config: &Config) -> (Vec<&'static str>, Vec<String>) {
    let (agent, judge) = (&config.agent, &config.judge);
    let mut names = agent.names.clone();
    if names.is_empty() && agent.command.is_none() && agent.api.is_none() {
        names.push("claude-code".to_owned());
    }
    names.extend(agent.api.filter(|_| agent.api_key_env.is_none()).map(|name| name.to_string()));
    names.extend(judge.name.filter(|_| judge.api_key_env.is_none()).map(|name| name.to_string()));
    let needed = || NEEDS.iter().filter(|(name, ..)| names.iter().any(|used| used == name));
    let named = agent.api_key_env.iter().chain(&judge.api_key_env);
    let passed = agent.env.iter().filter(|name| crate::redact::names_a_secret(name));
    let known = needed().flat_map(|(_, _, keys)| keys.iter().copied());
    let mut keys: BTreeSet<_> = known.chain(named.chain(passed).map(String::as_str)).collect();
    keys.retain(|key| is_variable(key));
    if keys.is_empty() {
        keys.extend([ANTHROPIC_KEY, OPENAI_KEY]);
    }
    let packages = needed().flat_map(|(_, packages, _)| packages.iter().copied());
    (packages.collect(), keys.into_iter().map(str::to_owned).collect())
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
