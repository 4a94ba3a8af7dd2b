//! The user's own Claude Code as the agent. Flags shield it from their other skills and hooks,
//! because a scratch home folder would lose their login.

mod conversation;
mod hooks;
pub mod login;
mod permissions;
mod shell;
pub mod stream;

use async_trait::async_trait;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use self::stream::QUESTION_TOOL;
use super::plugin_copy::PluginCopy;
use super::{
    Abilities, Agent, CliPackage, Imports, Launcher, PreparedTrial, Setup, Staged, unread_call,
};
use crate::config::{AgentConfig, SandboxMode};
use crate::error::Result;
use crate::formats::frontmatter::Frontmatter;
use crate::host::claude_code::HOST;
use crate::model::record::Containment;
use crate::model::transcript::{Ending, Fault, Transcript};
use crate::process::sandbox::{Access, Sandbox};
use crate::process::{Job, Variables};
use crate::subject::{Kind, Subject};

pub static LAUNCHER: Launcher = Launcher { name: HOST.name, cli: Some(&PACKAGE), build };

pub static PACKAGE: CliPackage = CliPackage {
    host: &HOST,
    install: "npm install -g @anthropic-ai/claude-code",
    npm: &["@anthropic-ai/claude-code"],
    login_keys: &["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"],
};

struct ClaudeCode {
    config: AgentConfig,
    variables: Variables,
    login: Value,
    has_socat: bool,
    sandbox_mode: SandboxMode,
    keeps_hooks_apart: OnceCell<bool>,
}

/// What a trial has made ready beside the workspace.
#[derive(Default)]
struct Prepared {
    plugins: Vec<std::path::PathBuf>,
    runs_hooks: bool,
}

fn build(Setup { config, env, sandbox, .. }: &Setup) -> Result<Box<dyn Agent>> {
    let has_socat = env.which("socat").is_some();
    Ok(Box::new(ClaudeCode {
        variables: login::variables(env, &config.env),
        config: config.clone(),
        login: login::settings(env),
        has_socat,
        sandbox_mode: *sandbox,
        keeps_hooks_apart: OnceCell::new(),
    }))
}

#[async_trait(?Send)]
impl Agent for ClaudeCode {
    fn variables(&self) -> Variables {
        self.variables.clone()
    }

    fn place(&self, subject: &Subject, text: &str) -> String {
        let name = &subject.name;
        match subject.kind {
            Kind::Skill => format!(".claude/skills/{name}"),
            Kind::Plugin => ".claude".to_owned(),
            Kind::Command => format!(".claude/commands/{name}.md"),
            Kind::Subagent => format!(".claude/agents/{name}.md"),
            Kind::Rule if subject.file_name() == "CLAUDE.md" => "CLAUDE.md".to_owned(),
            // A rule with `paths` would wait for a matching file to be read.
            Kind::Rule if Frontmatter::of(text).fields.contains_key("paths") => {
                ".claude/CLAUDE.md".to_owned()
            }
            Kind::Rule => format!(".claude/rules/{}.md", name.trim_start_matches('.')),
        }
    }

    fn containment(&self, sandbox: &Sandbox, network: bool) -> Result<Containment, String> {
        if matches!(sandbox, Sandbox::Bubblewrap(_)) && !self.has_socat {
            return Err("Claude Code's sandbox needs `socat`, which is not installed".to_owned());
        }
        Ok(Containment { by: Some(HOST.name.to_owned()), network_blocked: !network })
    }

    fn abilities(&self) -> Abilities {
        Abilities {
            shows_calls: true,
            can_be_contained: true,
            loads_plugins: true,
            knows_plugin_root: true,
            runs_hooks: true,
            has_question_tool: true,
            limits_tools: true,
            limits_turns: true,
            imports: Imports::Followed,
        }
    }

    async fn play(&self, trial: &PreparedTrial<'_>, transcript: &mut Transcript) -> Ending {
        transcript.hear(&trial.scenario.prompt);
        let prepared = match self.prepare(trial, &mut transcript.lacked).await {
            Ok(prepared) => prepared,
            Err(error) => return Ending::Error(Fault::new(error.one_line())),
        };
        let opening = conversation::user_line(&opening(trial));
        let job = job(trial, self.argv(trial, &prepared), &opening);
        let ending = conversation::hold(job, trial, transcript).await;
        transcript.hindrances.extend(permissions::denied_writes(trial, transcript));
        unread_call::check_turn(ending, transcript)
    }
}

impl ClaudeCode {
    async fn prepare(
        &self,
        trial: &PreparedTrial<'_>,
        lacked: &mut Vec<String>,
    ) -> Result<Prepared> {
        shell::write_script(trial)?;
        let mut prepared = Prepared::default();
        let mut plugin = PluginCopy::open(trial)?;
        if let Some(staged) = trial.staged.as_ref().filter(|staged| staged.with_hooks) {
            match self.why_hooks_stay_off(trial).await? {
                Some(why) => lacked.push(format!("its hooks stay off, since {why}")),
                None => {
                    let mut wrapper = hooks::Wrapper::new(trial, lacked)?;
                    match &mut plugin {
                        Some(plugin) => wrapper.wrap_plugin(plugin)?,
                        None => prepared.plugins.push(wrapper.carry(staged)?),
                    }
                    prepared.runs_hooks = true;
                }
            }
        }
        if let Some(mut plugin) = plugin {
            plugin.disarm(lacked);
            plugin.save()?;
            prepared.plugins.push(plugin.dir);
        }
        Ok(prepared)
    }

    async fn why_hooks_stay_off(&self, trial: &PreparedTrial<'_>) -> Result<Option<&'static str>> {
        if trial.sandbox.is_none() && self.sandbox_mode != SandboxMode::Off {
            return Ok(Some(
                r#"there is no sandbox for them: install one, or set [run] `sandbox = "off"`"#,
            ));
        }
        let apart = self.keeps_hooks_apart.get_or_try_init(|| hooks::can_be_kept_apart(trial));
        Ok((!apart.await?).then_some(
            "this Claude Code would run other hooks with them: it is too old, or an \
             administrator's settings take the place of ours",
        ))
    }

    fn argv(&self, trial: &PreparedTrial, prepared: &Prepared) -> Vec<String> {
        let scenario = trial.scenario;
        let web = if trial.access.network { ",WebFetch,WebSearch" } else { "" };
        let question = scenario.takes_questions().then_some(QUESTION_TOOL);
        // Nobody is there to approve a plan.
        let withheld = ["EnterPlanMode", "ExitPlanMode", QUESTION_TOOL];
        let withheld: Vec<_> =
            withheld.into_iter().filter(|tool| Some(*tool) != question).collect();
        let mut argv: Vec<String> = [
            HOST.program,
            "-p",
            "--input-format",
            "stream-json",
            "--output-format",
            "stream-json",
            "--verbose",
            // The only way to see that a slash command was expanded.
            "--replay-user-messages",
            "--setting-sources",
            "project",
            "--strict-mcp-config",
            "--no-session-persistence",
            "--permission-mode",
            "acceptEdits",
            "--permission-prompt-tool",
            "stdio",
            "--allowedTools",
            &format!("Bash,Skill{web}"),
            "--disallowedTools",
            &withheld.join(","),
            "--settings",
            &settings(trial, &self.login, prepared).to_string(),
            "--max-turns",
            &trial.max_turns.to_string(),
        ]
        .map(String::from)
        .into();
        if let Some(tools) = &scenario.tools {
            let tools: Vec<_> = tools.iter().map(|tool| &**tool).chain(question).collect();
            argv.push(format!("--tools={}", tools.join(",")));
        }
        argv.extend(prepared.plugins.iter().map(|dir| format!("--plugin-dir={}", dir.display())));
        if prepared.runs_hooks {
            argv.extend([hooks::ONLY_FROM_PLUGINS, "--include-hook-events"].map(String::from));
        }
        if let Some(staged) = trial.named().filter(|staged| staged.subject.kind == Kind::Subagent) {
            argv.push(format!("--agent={}", name_of(staged)));
        }
        argv.extend(
            self.config.model.iter().flat_map(|model| ["--model".to_owned(), model.clone()]),
        );
        if !trial.mcp.is_empty() {
            argv.push(format!("--mcp-config={}", trial.mcp.config_by(|server| &server.full_name)));
        }
        argv.extend(self.config.args.iter().cloned());
        argv
    }
}

fn job(trial: &PreparedTrial, argv: Vec<String>, stdin: &str) -> Job {
    let mut job = trial.job(argv, stdin);
    let shown = |path: std::path::PathBuf| path.to_string_lossy().into_owned();
    job.env.insert(shell::VARIABLE.into(), shown(shell::script_path(trial)));
    if trial.staged.as_ref().is_some_and(|staged| staged.plugin.is_some() || staged.with_hooks) {
        // A plugin keeps its data there, which would otherwise be in the user's home folder.
        job.env.insert("CLAUDE_CODE_PLUGIN_CACHE_DIR".into(), shown(trial.scratch.join("plugins")));
    }
    // A result alone does not tell whether a subagent is still at work.
    job.env.insert("CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS".into(), "1".into());
    job
}

fn settings(trial: &PreparedTrial, login: &Value, prepared: &Prepared) -> Value {
    let mut settings = json!({ "disableAllHooks": !prepared.runs_hooks, "autoMemoryEnabled": false, "disableBundledSkills": true });
    crate::formats::settings::merge(&mut settings, login.clone());
    if trial.sandbox.is_some() {
        let access = &trial.access;
        // The sandbox holds only the shell, and a subject's `allowed-tools` would free the rest.
        settings["permissions"] =
            json!({ "blockWritesOutsideWorkingDirectories": true, "deny": denied_tools(access) });
        let domains = if access.network { "allowedDomains" } else { "deniedDomains" };
        settings["sandbox"] = json!({
            "enabled": true,
            "failIfUnavailable": true,
            "allowUnsandboxedCommands": false,
            "filesystem": { "denyRead": access.hidden, "allowWrite": access.writable },
            "network": { domains: ["*"] },
        });
    }
    settings
}

fn denied_tools(access: &Access) -> Vec<String> {
    let reads = access.hidden.iter().map(|path| {
        // A rule's path is a pattern, and two slashes start an absolute one.
        let pattern = path.to_string_lossy().replace(['[', ']', '(', ')', '*', '\\'], "?");
        format!("Read(/{pattern}{})", if path.is_dir() { "/**" } else { "" })
    });
    let web = ["WebFetch", "WebSearch"].into_iter().filter(|_| !access.network);
    reads.chain(web.map(String::from)).collect()
}

/// The first message, made to put a named subject in play.
fn opening(trial: &PreparedTrial) -> String {
    let prompt = &trial.scenario.prompt;
    let by_slash = |staged: &&Staged| matches!(staged.subject.kind, Kind::Skill | Kind::Command);
    let Some(staged) = trial.named().filter(by_slash) else { return prompt.clone() };
    let (name, arguments) = (name_of(staged), staged.arguments(prompt));
    match Frontmatter::of(&staged.text).text("user-invocable").as_deref() {
        Some("false") => format!("Use the {name} skill. {arguments}"),
        _ => format!("/{name} {arguments}").trim_end().to_owned(),
    }
}

/// Claude Code's name for the subject. A subagent goes by the one in its frontmatter.
fn name_of(staged: &Staged) -> String {
    match (&staged.plugin, staged.subject.kind) {
        (Some(plugin), _) => plugin.subjects_name.clone(),
        (None, Kind::Subagent) => staged.declared_name(),
        (None, _) => staged.slash_name(),
    }
}
