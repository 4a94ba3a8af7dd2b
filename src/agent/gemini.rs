//! Gemini CLI as the agent.

use std::path::Path;

use serde_json::{Value, json};

use super::headless::home::HomeBuilder;
use super::headless::{
    self, CallOutcome, HeadlessCli, StreamFormat, Turn, TurnReading, disarm, shell, would_run,
};
use super::mcp::Server;
use super::{CliPackage, Imports, Launcher, content_text};
use crate::error::Result;
use crate::formats::settings;
use crate::host::gemini::{HOME, HOST};
use crate::model::transcript::{Role, Step};
use crate::process::{self, End, Output, Variables};
use crate::subject::Kind;
use crate::text::{self, MIB};

pub static LAUNCHER: Launcher =
    Launcher { name: HOST.name, cli: Some(&PACKAGE), build: headless::build::<Gemini> };

static PACKAGE: CliPackage = CliPackage {
    host: &HOST,
    install: "npm install -g @google/gemini-cli",
    npm: &["@google/gemini-cli"],
    login_keys: &["GEMINI_API_KEY"],
};

const LOGIN_FILES: &[&str] =
    &["oauth_creds.json", "gemini-credentials.json", "google_accounts.json", ".env"];
const KEPT: &[&str] =
    &["security.auth", "model.name", "modelConfigs", "privacy", "telemetry.enabled", "billing"];

/// In the home folder, and in a project.
const SETTINGS: &str = ".gemini/settings.json";

/// The kinds of error that come before a tool is called.
const REFUSALS: &[&str] =
    &["tool_not_registered", "invalid_tool_params", "policy_violation", "path_not_in_workspace"];

struct Gemini;

impl HeadlessCli for Gemini {
    const STREAM: StreamFormat = StreamFormat {
        host: &HOST,
        log_in: "run `gemini` and log in, or set GEMINI_API_KEY",
        read,
        read_log: None,
    };
    const VARIABLES: &[&[&str]] = &[&[
        "GOOGLE_*",
        "CLOUDSDK_CONFIG",
        "GEMINI_API_KEY*",
        "GEMINI_MODEL",
        "GEMINI_CLI_CUSTOM_HEADERS",
        "GEMINI_CLI_NO_RELAUNCH",
        "GEMINI_CLI_USE_COMPUTE_ADC",
        "GEMINI_FORCE_*",
    ]];
    // The workspace is new, so nobody has trusted it.
    const SWITCHES: &[(&str, &str)] = &[("GEMINI_CLI_TRUST_WORKSPACE", "true")];
    const SKILLS: &str = ".agents/skills";
    const COMMANDS: &str = ".gemini/commands";
    const SUBAGENTS: &str = ".gemini/agents";
    const RULE_FILE: &str = "GEMINI.md";
    const IMPORTS: Imports = Imports::Followed;
    const LIMITS_TURNS: bool = true;
    const LOADS_PLUGINS: bool = false;
    const PICKS: &[Kind] = &[Kind::Skill, Kind::Subagent];
    const SHOWS_SUBAGENTS: bool = false;

    fn prepare_home(home: &mut HomeBuilder) -> Result<Self> {
        let own = home.own_folder(HOME).join(".gemini");
        home.link(&own, ".gemini", LOGIN_FILES);
        let mut kept = settings::keep(&settings::read(&own.join("settings.json"))?, KEPT);
        let ours = json!({
            "general": {
                "enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 3,
            },
            "hooksConfig": { "enabled": false },
        });
        settings::merge(&mut kept, ours);
        home.write_json(SETTINGS, &kept);
        Ok(Self)
    }

    /// A project's settings outrank the user's, and only an administrator's outrank those.
    fn prepare_turn(turn: &Turn, variables: &mut Variables) -> Result<()> {
        let (project, servers) = (turn.workspace_settings(SETTINGS)?, &turn.trial.mcp);
        let enabled = &project["hooksConfig"]["enabled"];
        if !enabled.is_null() && *enabled != false && project["hooks"].is_object() {
            return Err(would_run::<Self>("the hooks", SETTINGS));
        }
        let has_namesake = |server: &&Server| project["mcpServers"].get(&server.name).is_some();
        if let Some(server) = servers.all.iter().find(has_namesake) {
            return Err(would_run::<Self>(&format!("the real server `{}`", server.name), SETTINGS));
        }
        // It loads a project's subagents only after a dialogue, which a headless run never shows.
        let staged = turn.trial.workspace.join(Self::SUBAGENTS);
        disarm::subagents(&staged, &turn.home.join(Self::SUBAGENTS), true)?;
        let mut users = settings::read(&turn.home.join(SETTINGS))?;
        settings::merge(&mut users, servers.config());
        settings::merge(
            &mut users,
            json!({ "model": { "maxSessionTurns": turn.trial.max_turns } }),
        );
        turn.write(SETTINGS, &users.to_string())?;
        Ok(shell::set_through_bash(turn, variables)?)
    }

    fn args(&self, turn: &Turn) -> Vec<String> {
        // No milder mode offers the tool that loads a skill.
        let mut args = turn.chosen("--output-format stream-json --approval-mode yolo");
        // An empty list would allow every server, and no mock can have this name.
        let servers = turn.trial.mcp.all.iter().map(|server| &*server.name).chain(["no.other"]);
        args.extend(servers.map(|name| format!("--allowed-mcp-server-names={name}")));
        args.extend(turn.resuming("--resume"));
        args
    }

    fn shows_descriptions(&self, _args: &[String]) -> bool {
        true
    }

    fn after_turn(turn: &Turn, output: &Output, reading: &mut TurnReading) {
        mark_failed_commands(turn.home, reading);
        // An HTTP status is its exit code, modulo 256.
        match output.end {
            End::Exited(Some(53)) => reading.out_of_turns = true,
            End::Exited(Some(41 | 145 | 147)) => {
                let said = reading.trouble.take().map(|trouble| trouble.message);
                reading.fail(&said.unwrap_or_else(|| output.complaint()).into(), &401.into());
            }
            _ => {}
        }
    }
}

fn read(line: &Value, reading: &mut TurnReading) -> bool {
    match line["type"].as_str().unwrap_or_default() {
        "init" => {
            reading.note_session(&line["session_id"]);
            reading.note_model(&line["model"]);
        }
        "message" if line["role"] == "assistant" => {
            let more = line["content"].as_str().unwrap_or_default();
            match reading.transcript.steps.last_mut() {
                Some(Step::Message { text }) if line["delta"] == true => text.push_str(more),
                _ => reading.transcript.say(more),
            }
        }
        "tool_use" => {
            let name = line["tool_name"].as_str().unwrap_or_default();
            reading.start_call(&line["tool_id"], role(name), name, line["parameters"].clone());
        }
        "tool_result" => {
            let output = content_text(line["error"].get("message").unwrap_or(&line["output"]));
            let outcome = match line["error"]["type"].as_str() {
                Some(kind) if REFUSALS.contains(&kind) => CallOutcome::Refused,
                _ if line["status"] != "success" => CallOutcome::Error,
                _ => CallOutcome::of_exit(!output.starts_with("Command exited with code: ")),
            };
            reading.end_call(&line["tool_id"], output, outcome);
        }
        "error" if line["severity"] == "error" => reading.fail(&line["message"], &Value::Null),
        "result" => result(line, reading),
        "message" | "error" => {}
        _ => return false,
    }
    true
}

/// A command that printed something is a "success" whatever its exit code. Only the session's file
/// has that.
fn mark_failed_commands(home: &Path, reading: &mut TurnReading) {
    let files = walkdir::WalkDir::new(home.join(".gemini/tmp")).into_iter().flatten();
    let sessions = files.filter(|file| file.file_name().to_string_lossy().starts_with("session-"));
    for session in sessions.filter_map(|file| text::read(file.path(), 64 * MIB).ok()) {
        for line in process::json_lines(&session) {
            for saved in line["toolCalls"].as_array().into_iter().flatten() {
                let told =
                    content_text(&saved["result"][0]["functionResponse"]["response"]["output"]);
                let mut last_lines = told.lines().rev().take(4);
                if last_lines.any(|line| line.starts_with("Exit Code: ") && line != "Exit Code: 0")
                    && let Some(call) = reading.call(&saved["id"])
                {
                    call.failed |= call.role == Role::Shell;
                }
            }
        }
    }
}

fn result(line: &Value, reading: &mut TurnReading) {
    let stats = &line["stats"];
    reading.spend(&[&stats["input_tokens"]], &[&stats["output_tokens"]], &Value::Null);
    // With the model "auto", a small one routes and another does the work.
    let models = stats["models"].as_object().into_iter().flatten();
    if let Some((model, _)) = models.max_by_key(|(_, used)| used["total_tokens"].as_u64()) {
        reading.transcript.model = Some(model.clone());
    }
    reading.finished = true;
    if line["status"] != "success" && (reading.trouble.is_none() || line["error"].is_object()) {
        reading.fail(&line["error"]["message"], &Value::Null);
    }
}

fn role(tool: &str) -> Role {
    match tool {
        "read_file" | "read_many_files" => Role::Read,
        "write_file" | "replace" => Role::Write,
        "run_shell_command" => Role::Shell,
        "glob" | "grep_search" | "search_file_content" | "list_directory" => Role::Search,
        "web_fetch" | "google_web_search" => Role::Web,
        "invoke_agent" | "delegate_to_agent" => Role::Subagent,
        "activate_skill" => Role::Skill,
        _ if tool.starts_with("mcp_") => Role::Mcp,
        _ => Role::Other,
    }
}
