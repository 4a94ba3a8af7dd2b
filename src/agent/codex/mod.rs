//! Codex as the agent.

mod blocked;
pub mod catalogue;
mod script;

use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::headless::home::HomeBuilder;
use super::headless::{
    self, CallOutcome, HeadlessCli, StreamFormat, Turn, TurnReading, skill_name, words,
};
use super::{CliPackage, Imports, Launcher, PreparedTrial, Staged, content_text};
use crate::error::{Error, Result};
use crate::formats::settings;
use crate::host::codex::{HOME, HOST};
use crate::model::record::Containment;
use crate::model::transcript::{Role, Step, Usage};
use crate::process::{self, Env, Output, Variables};
use crate::subject::{Kind, SKILL_FILE};
use crate::text::{self, MIB};

pub static LAUNCHER: Launcher =
    Launcher { name: HOST.name, cli: Some(&PACKAGE), build: headless::build::<Codex> };

pub static PACKAGE: CliPackage = CliPackage {
    host: &HOST,
    install: "npm install -g @openai/codex",
    npm: &["@openai/codex"],
    login_keys: &["CODEX_API_KEY"],
};

const NOT_STARTED: &str = "Failed to create unified exec process";
const OMIT_DESCRIPTIONS: &str = "omit_skill_descriptions";
const KEPT: &[&str] = &[
    "model",
    "model_provider*",
    "model_reasoning*",
    "model_context_window",
    "model_catalog_json",
    "model_verbosity",
    "openai_base_url",
    "chatgpt_base_url",
    "oss_provider",
    "service_tier",
    "forced_*",
    "analytics",
    "features.omit_skill_descriptions",
];

pub struct Codex {
    /// The user's model, where their own provider may have no other.
    pub custom_model: Option<String>,
    shows_descriptions: bool,
}

impl HeadlessCli for Codex {
    const STREAM: StreamFormat = StreamFormat {
        host: &HOST,
        log_in: "run `codex login`, or set CODEX_API_KEY",
        read,
        read_log: None,
    };
    const VARIABLES: &[&[&str]] =
        &[&["OPENAI_*", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "CODEX_CA_CERTIFICATE"]];
    const SWITCHES: &[(&str, &str)] = &[];
    const SKILLS: &str = ".agents/skills";
    const COMMANDS: &str = ".codex/prompts";
    const SUBAGENTS: &str = ".codex/agents";
    const RULE_FILE: &str = "AGENTS.md";
    const IMPORTS: Imports = Imports::Ignored;
    const LIMITS_TURNS: bool = false;
    const LOADS_PLUGINS: bool = false;
    const PICKS: &[Kind] = &[Kind::Skill];
    const SHOWS_SUBAGENTS: bool = false;

    fn prepare_home(home: &mut HomeBuilder) -> Result<Self> {
        let own = home.own_folder(HOME);
        let users = settings::read(&own.join("config.toml"))?;
        let is_custom = users["model_provider"].as_str().is_some_and(|name| name != "openai");
        let has_login = own.join("auth.json").exists() || home.env.get("CODEX_API_KEY").is_some();
        let store = users["cli_auth_credentials_store"].as_str();
        if matches!(store, Some("keyring" | "auto")) && !has_login && !is_custom {
            return Err(Error::outage(
                "Codex's keyring login works only together with your own skills and AGENTS.md",
            )
            .hint("run `codex login -c cli_auth_credentials_store=file`, or set CODEX_API_KEY"));
        }
        home.link(&own, ".codex", &["auth.json", ".env", "models_cache.json"]);

        let mut config = settings::keep(&users, KEPT);
        let ours = json!({
            "approval_policy": "never",
            "check_for_update_on_startup": false,
            // A login shell would replace the PATH, and the mock programs with it.
            "allow_login_shell": false,
            "skills": { "bundled": { "enabled": false } },
            "features": {
                "hooks": false, "plugins": false, "apps": false, "memories": false,
                "shell_snapshot": false, "unbounded_connection_retries": false,
            },
        });
        settings::merge(&mut config, ours);
        home.write(".codex/config.toml", as_toml(&config)?);
        for entry in std::fs::read_dir(&own).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            // These are what `--profile` names. Codex itself reports one that is missing.
            if name.ends_with(".config.toml")
                && let Ok(profile) = settings::read(&entry.path())
            {
                home.write(&format!(".codex/{name}"), as_toml(&settings::keep(&profile, KEPT))?);
            }
        }
        Ok(Self {
            custom_model: users["model"].as_str().filter(|_| is_custom).map(str::to_owned),
            shows_descriptions: users["features"][OMIT_DESCRIPTIONS] == false,
        })
    }

    /// Its arguments and its stand-in home leave nothing to do.
    fn prepare_turn(_turn: &Turn, _variables: &mut Variables) -> Result<()> {
        Ok(())
    }

    fn args(&self, turn: &Turn) -> Vec<String> {
        let trial = turn.trial;
        let mut args = turn.chosen("exec --json --skip-git-repo-check --ignore-rules");
        let network = trial.access.network;
        if trial.sandbox.is_some() {
            args.extend(words(&format!(
                "--sandbox workspace-write -c sandbox_workspace_write.exclude_slash_tmp=true \
                 -c sandbox_workspace_write.network_access={network}"
            )));
            // It keeps these read-only, and an exam may ask for a commit or an edit to a skill.
            let guarded = [".git", ".agents"].map(|name| trial.workspace.join(name));
            let guarded = guarded.iter().filter(|folder| folder.is_dir() && !folder.is_symlink());
            let writable = guarded.chain(&trial.access.writable);
            args.extend(writable.map(|folder| format!("--add-dir={}", folder.display())));
        } else {
            args.extend(words("--sandbox danger-full-access"));
        }
        if !network {
            args.extend(words("-c web_search=disabled"));
        }
        args.extend(overrides(trial).flat_map(|setting| ["-c".to_owned(), setting]));
        args.extend(turn.resume.into_iter().flat_map(|thread| ["resume".into(), thread.into()]));
        args.push("-".into());
        args
    }

    fn after_turn(turn: &Turn, output: &Output, reading: &mut TurnReading) {
        let record = session_record(turn.home, reading);
        let lack = "Codex kept no session file, so the calls that it blocked cannot be seen; \
                    leave `--ephemeral` out of [agent] `args`";
        if record.is_empty() && reading.finished && turn.resume.is_none() {
            reading.transcript.lacked.push(lack.to_owned());
        }
        blocked::restore(&record, &output.stderr, turn.trial.workspace, reading);
        let staged = turn.trial.staged.as_ref().filter(|_| turn.resume.is_none());
        let Some(staged) = staged.filter(|staged| staged.subject.kind == Kind::Skill) else {
            return;
        };
        let path = format!("{}/{SKILL_FILE}</path>", staged.place);
        let injects = |line: &Value| {
            let text = content_text(&line["payload"]["content"]);
            line["payload"]["role"] == "user" && text.starts_with("<skill>") && text.contains(&path)
        };
        if record.iter().any(injects) {
            // It came with the prompt, which is the first step.
            reading.transcript.steps.insert(1, Step::Skill { name: staged.subject.name.clone() });
        }
    }

    /// A bare `$name` loads nothing where two skills have that name.
    fn open_with_skill(trial: &PreparedTrial, staged: &Staged, prompt: &str) -> String {
        let file = trial.workspace.join(&staged.place).join(SKILL_FILE);
        format!("[${}]({}) {prompt}", skill_name(staged), file.display())
    }

    fn containment(network: bool) -> Result<Containment, String> {
        Ok(Containment { by: Some(HOST.name.to_owned()), network_blocked: !network })
    }

    fn shows_descriptions(&self, args: &[String]) -> bool {
        self.shows_descriptions || args.iter().any(|arg| arg.contains(OMIT_DESCRIPTIONS))
    }
}

/// The model that the user has chosen for it, if any.
pub fn usual_model(env: &Env) -> Option<String> {
    let users = settings::read(&HOME.folder(env)?.join("config.toml")).ok()?;
    users["model"].as_str().map(str::to_owned)
}

fn read(line: &Value, reading: &mut TurnReading) -> bool {
    match line["type"].as_str().unwrap_or_default() {
        "thread.started" => reading.note_session(&line["thread_id"]),
        "turn.started" => {}
        "item.started" => item(&line["item"], false, reading),
        "item.completed" => item(&line["item"], true, reading),
        "turn.completed" => {
            // After a resume, it counts the earlier turns again.
            reading.transcript.usage = Usage::default();
            let usage = &line["usage"];
            reading.spend(&[&usage["input_tokens"]], &[&usage["output_tokens"]], &Value::Null);
            (reading.finished, reading.trouble) = (true, None);
        }
        "turn.failed" => reading.fail(&line["error"]["message"], &Value::Null),
        "error" => {
            reading.fail(&line["message"], &Value::Null);
            // Its other retries are few, and end in a change of transport that may work.
            let futile = |trouble: &headless::CliError| {
                trouble.lockout().is_some() || trouble.message.contains("waiting for network")
            };
            if reading.trouble.as_ref().is_some_and(futile) {
                reading.retrying();
            }
        }
        _ => return false,
    }
    true
}

/// The mock servers and the tools' variables, as settings that outrank every file.
fn overrides(trial: &PreparedTrial) -> impl Iterator<Item = String> {
    let servers = trial.mcp.all.iter().map(|server| {
        let mut entry = server.entry();
        // It then waits for the server, and fails without it.
        entry["required"] = true.into();
        entry["default_tools_approval_mode"] = "approve".into();
        (format!("mcp_servers.{}", server.name), entry)
    });
    let variables = trial.tool_variables.iter().map(|(name, value)| {
        (format!("shell_environment_policy.set.{name}"), Value::from(value.as_str()))
    });
    servers.chain(variables).filter_map(|(key, value)| {
        Some(format!("{key}={}", value.serialize(toml_edit::ser::ValueSerializer::new()).ok()?))
    })
}

/// The session's own file, which alone shows the model, a skill that was put in the prompt, and
/// the calls that were blocked.
pub fn session_record(home: &Path, reading: &mut TurnReading) -> Vec<Value> {
    let Some(thread) = &reading.session else { return Vec::new() };
    let ending = format!("{thread}.jsonl");
    let mut files = walkdir::WalkDir::new(home.join(".codex/sessions")).into_iter().flatten();
    let file = files.find(|file| file.file_name().to_string_lossy().ends_with(&ending));
    let text = file.map(|file| text::read(file.path(), 64 * MIB)).transpose();
    let text =
        text.map_err(|error| reading.spoil(error.message)).ok().flatten().unwrap_or_default();
    let record: Vec<_> = process::json_lines(&text).collect();
    if record.len() < text.lines().count() {
        reading.spoil("a line of its session file is not whole JSON; run it again".into());
    }
    for context in record.iter().filter(|line| line["type"] == "turn_context") {
        reading.note_model(&context["payload"]["model"]);
    }
    record
}

fn item(item: &Value, completed: bool, reading: &mut TurnReading) {
    let kind = item["type"].as_str().unwrap_or_default();
    let only = |keys: &[&str]| settings::keep(item, keys);
    let (role, name, input, output) = match kind {
        "agent_message" if completed => return reading.say(&item["text"]),
        "command_execution" => {
            let command = unwrapped(item["command"].as_str().unwrap_or_default());
            (Role::Shell, "shell".into(), json!({ "command": command }), &item["aggregated_output"])
        }
        "file_change" => (Role::Write, "apply_patch".into(), only(&["changes"]), &Value::Null),
        "web_search" => (Role::Web, kind.into(), only(&["query", "action"]), &Value::Null),
        "mcp_tool_call" => {
            let name = [&item["server"], &item["tool"]].map(content_text).join("__");
            let output = item["error"].get("message").unwrap_or(&item["result"]["content"]);
            (Role::Mcp, format!("mcp__{name}"), item["arguments"].clone(), output)
        }
        "collab_tool_call" => {
            let role = if item["tool"] == "spawn_agent" { Role::Subagent } else { Role::Other };
            (role, content_text(&item["tool"]), only(&["prompt"]), &Value::Null)
        }
        // An `error` item is only a warning.
        _ => return,
    };
    reading.trouble = None;
    if !reading.awaits(&item["id"]) {
        reading.start_call(&item["id"], role, &name, input);
        // A command may still be running when the turn ends.
        if role == Role::Shell {
            reading.call_is_under_way(&item["id"]);
        }
    }
    if completed {
        let output = content_text(output);
        let outcome = match item["status"].as_str() {
            Some("declined") => CallOutcome::Refused,
            // An MCP server's own error is in `result`.
            Some("failed") if item["error"].is_object() => CallOutcome::Refused,
            Some("failed") if output.starts_with(NOT_STARTED) => CallOutcome::Refused,
            status => CallOutcome::of_exit(status != Some("failed")),
        };
        if role == Role::Shell && outcome != CallOutcome::Done {
            reading.notice_sandbox_failure(&output, &[]);
        }
        reading.end_call(&item["id"], output, outcome);
    }
}

/// The command as the model wrote it, so that one pattern fits every agent.
fn unwrapped(command: &str) -> String {
    match shlex::split(command).as_deref() {
        Some([_shell, flag, inner]) if flag == "-c" || flag == "-lc" => inner.clone(),
        _ => command.to_owned(),
    }
}

fn as_toml(config: &Value) -> Result<String> {
    toml::to_string(config).map_err(|error| Error::new(format!("Codex's settings: {error}")))
}
