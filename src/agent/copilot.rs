//! GitHub Copilot CLI as the agent.

use serde_json::{Value, json};

use super::headless::home::HomeBuilder;
use super::headless::{
    self, CallOutcome, HeadlessCli, StreamFormat, Turn, TurnReading, disarm, shell,
};
use super::{CliPackage, Imports, Launcher, content_text};
use crate::error::Result;
use crate::formats::settings;
use crate::host::copilot::{HOME, HOST};
use crate::model::transcript::{Role, Usage};
use crate::process::{Output, Variables};
use crate::subject::Kind;

pub static LAUNCHER: Launcher =
    Launcher { name: HOST.name, cli: Some(&PACKAGE), build: headless::build::<Copilot> };

static PACKAGE: CliPackage = CliPackage {
    host: &HOST,
    install: "npm install -g @github/copilot",
    npm: &["@github/copilot"],
    login_keys: &["COPILOT_GITHUB_TOKEN"],
};

/// Its stream has no token counts.
const USAGE_FILE: &str = ".copilot/usage.json";
const LOGIN: &[&str] = &[
    "loggedInUsers",
    "lastLoggedInUser",
    "copilotTokens",
    "authTokens",
    "logged_in_users",
    "last_logged_in_user",
    "copilot_tokens",
];
const KEPT: &[&str] = &["model", "effortLevel", "contextTier", "storeTokenPlaintext", "proxy*"];

struct Copilot;

impl HeadlessCli for Copilot {
    const STREAM: StreamFormat = StreamFormat {
        host: &HOST,
        log_in: "run `copilot login`, or set COPILOT_GITHUB_TOKEN",
        read,
        read_log: None,
    };
    const VARIABLES: &[&[&str]] = &[&[
        "COPILOT_PROVIDER_*",
        "COPILOT_MODEL",
        "COPILOT_OFFLINE",
        "COPILOT_GITHUB_TOKEN",
        "COPILOT_GH_HOST",
        "GH_TOKEN",
        "GH_HOST",
        "GITHUB_TOKEN",
    ]];
    const SWITCHES: &[(&str, &str)] = &[("COPILOT_AUTO_UPDATE", "false")];
    const SKILLS: &str = ".agents/skills";
    const COMMANDS: &str = ".claude/commands";
    const SUBAGENTS: &str = ".github/agents";
    const RULE_FILE: &str = "AGENTS.md";
    const IMPORTS: Imports = Imports::Ignored;
    const LIMITS_TURNS: bool = true;
    const LOADS_PLUGINS: bool = true;
    const PICKS: &[Kind] = &[Kind::Skill, Kind::Command, Kind::Subagent];
    const SHOWS_SUBAGENTS: bool = true;

    fn prepare_home(home: &mut HomeBuilder) -> Result<Self> {
        let own = home.own_folder(HOME);
        let state = settings::read(&own.join("config.json"))?;
        home.write_json(".copilot/config.json", &settings::keep(&state, LOGIN));
        let mut kept = settings::keep(&state, KEPT);
        settings::merge(
            &mut kept,
            settings::keep(&settings::read(&own.join("settings.json"))?, KEPT),
        );
        settings::merge(&mut kept, json!({ "disableAllHooks": true }));
        home.write_json(".copilot/settings.json", &kept);
        Ok(Self)
    }

    fn prepare_turn(turn: &Turn, variables: &mut Variables) -> Result<()> {
        turn.write(".copilot/mcp-config.json", &turn.trial.mcp.config().to_string())?;
        // It starts a subagent's own servers even in a folder that it does not trust.
        for folder in [".claude/agents", Self::SUBAGENTS] {
            let staged = turn.trial.workspace.join(folder);
            disarm::subagents(&staged, &turn.home.join(".copilot/agents"), false)?;
        }
        Ok(shell::set_through_bash(turn, variables)?)
    }

    fn args(&self, turn: &Turn) -> Vec<String> {
        let mut args = turn.chosen(
            "--output-format json --stream off --disable-builtin-mcps --allow-all-tools --no-ask-user",
        );
        args.push(format!("--usage-output-file={}", turn.home.join(USAGE_FILE).display()));
        args.extend(turn.trial.access.network.then(|| "--allow-all-urls".to_owned()));
        args.extend((!turn.trial.tool_variables.is_empty()).then(|| "--bash-env=on".to_owned()));
        if let Some(plugin) = turn.plugin() {
            // Without the second, it would ask before a command that names one of the plugin's files.
            let flags = ["--plugin-dir", "--add-dir"];
            args.extend(flags.map(|flag| format!("{flag}={}", plugin.display())));
        }
        args.extend(turn.resuming("--resume"));
        args
    }

    fn shows_descriptions(&self, _args: &[String]) -> bool {
        true
    }

    fn after_turn(turn: &Turn, _output: &Output, reading: &mut TurnReading) {
        let Ok(report) = settings::read(&turn.home.join(USAGE_FILE)) else { return };
        // It covers the whole session.
        reading.transcript.usage = Usage::default();
        for model in report["modelMetrics"].as_object().into_iter().flat_map(|all| all.values()) {
            let usage = &model["usage"];
            reading.spend(&[&usage["inputTokens"]], &[&usage["outputTokens"]], &Value::Null);
        }
    }
}

fn read(line: &Value, reading: &mut TurnReading) -> bool {
    let data = &line["data"];
    let main_thread = data["parentToolCallId"].is_null() && line["agentId"].is_null();
    match line["type"].as_str().unwrap_or_default() {
        "assistant.message" if main_thread => {
            reading.replied();
            reading.note_model(&data["model"]);
            reading.say(&data["content"]);
        }
        "tool.execution_start" => {
            let name = data["toolName"].as_str().unwrap_or_default();
            let role = if data["mcpServerName"].is_string() { Role::Mcp } else { role(name) };
            reading.start_call(&data["toolCallId"], role, name, data["arguments"].clone());
        }
        "tool.execution_complete" => {
            let output = data["error"].get("message").unwrap_or(&data["result"]["content"]);
            let exit = data["shellExecution"]["exitCode"].as_i64().unwrap_or(0);
            let output = content_text(output);
            let outcome = match data["error"]["code"].as_str() {
                _ if data["success"] == true || exit != 0 => CallOutcome::of_exit(exit == 0),
                Some("denied" | "rejected") => CallOutcome::Refused,
                _ => CallOutcome::of_error(&output, &["Tool '"]),
            };
            reading.end_call(&data["toolCallId"], output, outcome);
        }
        "model.call_failure" if main_thread && data["source"] == "top_level" => {
            reading.fail(&data["errorMessage"], &data["statusCode"]);
            reading.retrying();
        }
        "session.error" => reading.fail(&data["message"], &data["statusCode"]),
        "result" => {
            reading.note_session(&line["sessionId"]);
            reading.finished = true;
        }
        "user.message" => {}
        _ => return false,
    }
    true
}

fn role(tool: &str) -> Role {
    match tool {
        "view" => Role::Read,
        "create" | "edit" | "apply_patch" | "str_replace_editor" => Role::Write,
        "bash" | "write_bash" | "powershell" => Role::Shell,
        "grep" | "rg" | "glob" => Role::Search,
        "web_fetch" | "web_search" => Role::Web,
        "task" => Role::Subagent,
        "skill" => Role::Skill,
        _ => Role::Other,
    }
}
