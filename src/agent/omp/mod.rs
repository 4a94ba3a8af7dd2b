//! omp as the agent.

use serde_json::{Value, json};

use super::headless::home::HomeBuilder;
use super::headless::{
    self, CallOutcome, HeadlessCli, PROVIDERS, StreamFormat, Turn, TurnReading, shell,
};
use super::mcp::Server;
use super::{CliPackage, Imports, Launcher, content_text};
use crate::error::Result;
use crate::formats::settings;
use crate::host::omp::{HOME, HOST};
use crate::model::transcript::Role;
use crate::process::Variables;
use crate::subject::Kind;

pub static LAUNCHER: Launcher =
    Launcher { name: HOST.name, cli: Some(&PACKAGE), build: headless::build::<Omp> };

static PACKAGE: CliPackage = CliPackage {
    host: &HOST,
    install: "bun install -g @oh-my-pi/pi-coding-agent",
    npm: &["bun", "@oh-my-pi/pi-coding-agent"],
    login_keys: &["ANTHROPIC_API_KEY", "OPENAI_API_KEY"],
};

const KEPT: &[&str] = &[
    "modelRoles",
    "modelProviderOrder",
    "enabledModels",
    "disabledProviders",
    "providers",
    "auth",
    "defaultThinkingLevel",
];

/// Settings in the stand-in home that outrank a project's.
const OVERLAY: &str = ".omp/agent/trial.yml";
const AWAIT_MCP: &str = ".omp/agent/await-mcp.js";

struct Omp;

impl HeadlessCli for Omp {
    const STREAM: StreamFormat = StreamFormat {
        host: &HOST,
        log_in: "run `omp` and use /login, or name your key's variable in [agent] `env`",
        read,
        read_log: None,
    };
    const VARIABLES: &[&[&str]] = &[PROVIDERS, &["OMP_AUTH_*", "PI_PACKAGE_DIR"]];
    const SWITCHES: &[(&str, &str)] = &[];
    const SKILLS: &str = ".agents/skills";
    const COMMANDS: &str = ".omp/commands";
    const SUBAGENTS: &str = ".omp/agents";
    const RULE_FILE: &str = "AGENTS.md";
    const IMPORTS: Imports = Imports::Ignored;
    const LIMITS_TURNS: bool = true;
    const LOADS_PLUGINS: bool = true;
    const PICKS: &[Kind] = &[Kind::Skill, Kind::Subagent];
    const SHOWS_SUBAGENTS: bool = false;

    fn prepare_home(home: &mut HomeBuilder) -> Result<Self> {
        let own = home.own_folder(HOME);
        home.link(&own, ".omp/agent", &["agent.db", "models.db", ".env"]);
        home.link(&home.real(".omp"), ".omp", &["natives", ".env"]);
        let mut models = settings::read(&own.join("models.json"))?;
        settings::merge(&mut models, settings::read(&own.join("models.yml"))?);
        if models != json!({}) {
            home.write_json(".omp/agent/models.yml", &models);
        }
        let mut kept = settings::keep(&settings::read(&own.join("config.yml"))?, KEPT);
        let ours = json!({
            // Work in the background would be lost when the turn's process ends.
            "async": { "enabled": false },
            "dev": { "autoqa": false },
            "marketplace": { "autoUpdate": "off" },
            "startup": { "checkUpdate": false },
            "retry": { "maxRetries": 1, "modelFallback": false },
        });
        settings::merge(&mut kept, ours);
        home.write_json(".omp/agent/config.yml", &kept);
        home.write_json(OVERLAY, &json!({ "mcp": { "enableProjectConfig": false } }));
        Ok(Self)
    }

    fn prepare_turn(turn: &Turn, variables: &mut Variables) -> Result<()> {
        let servers = turn.trial.mcp.config_by(Server::name_after_plugin);
        turn.write(".omp/agent/mcp.json", &servers.to_string())?;
        let tools: usize = turn.trial.scenario.mcp.values().map(|tools| tools.len()).sum();
        let extension = include_str!("await-mcp.js").replace("__TOOLS__", &tools.to_string());
        turn.write(AWAIT_MCP, &extension)?;
        variables.extend(shell::prefix(turn)?.map(|prefix| ("PI_SHELL_PREFIX".into(), prefix)));
        Ok(())
    }

    fn args(&self, turn: &Turn) -> Vec<String> {
        let mut args =
            turn.chosen("--print --mode json --no-title --no-lsp --no-extensions --auto-approve");
        args.push(format!("--session-dir={}", turn.home.join(".omp/agent/sessions").display()));
        args.push(format!("--config={}", turn.home.join(OVERLAY).display()));
        if !turn.trial.mcp.is_empty() {
            args.push(format!("--extension={}", turn.home.join(AWAIT_MCP).display()));
        }
        args.extend(turn.plugin().map(|plugin| format!("--plugin-dir={}", plugin.display())));
        args.extend(turn.resuming("--resume"));
        args
    }

    fn shows_descriptions(&self, _args: &[String]) -> bool {
        true
    }
}

fn read(line: &Value, reading: &mut TurnReading) -> bool {
    match line["type"].as_str().unwrap_or_default() {
        "session" => reading.note_session(&line["id"]),
        "message_end" if line["message"]["role"] == "assistant" => reply(&line["message"], reading),
        "tool_execution_start" => {
            let (name, args) = (line["toolName"].as_str().unwrap_or_default(), &line["args"]);
            let (name, args) = mcp_call(name, args).unwrap_or((name, args.clone()));
            reading.start_call(&line["toolCallId"], role(name, &args), name, args);
        }
        "tool_execution_end" => {
            let output = content_text(&line["result"]["content"]);
            let outcome = outcome(line, &output);
            reading.end_call(&line["toolCallId"], output, outcome);
        }
        "auto_retry_start" => reading.retrying(),
        "agent_end" => reading.finished = true,
        _ => return false,
    }
    true
}

fn outcome(end: &Value, output: &str) -> CallOutcome {
    let details = &end["result"]["details"];
    let last_line = output.lines().next_back().unwrap_or_default();
    if end["isError"] != true {
        CallOutcome::Done
    } else if details["exitCode"].is_number()
        || ["Command exited with", "Command timed out"].iter().any(|it| last_line.contains(it))
    {
        CallOutcome::Failed
    } else if details["isError"] == true && details["error"].is_string() {
        // The tool is unknown, or its arguments are wrong.
        CallOutcome::Refused
    } else {
        CallOutcome::of_error(output, &["Tool \"", "No such tool"])
    }
}

fn reply(message: &Value, reading: &mut TurnReading) {
    let usage = &message["usage"];
    let input = [&usage["input"], &usage["cacheRead"], &usage["cacheWrite"]];
    reading.spend(&input, &[&usage["output"]], &usage["cost"]["total"]);
    reading.note_model(&message["model"]);
    match message["stopReason"].as_str() {
        Some("error" | "aborted") => {
            reading.fail(&message["errorMessage"], &message["errorStatus"])
        }
        Some("length") => reading.fail(&"the model's reply was cut off".into(), &Value::Null),
        _ => {
            reading.replied();
            reading.transcript.say(&content_text(&message["content"]));
        }
    }
}

/// Its model calls an MCP tool by writing the input to the tool's address.
fn mcp_call<'a>(tool: &str, args: &'a Value) -> Option<(&'a str, Value)> {
    let device = args["path"].as_str()?.strip_prefix("xd://")?;
    let input = args["content"].as_str().and_then(|input| crate::json::parse(input).ok());
    let input = input.unwrap_or_else(|| args["content"].clone());
    (tool == "write" && device.starts_with("mcp_")).then_some((device, input))
}

/// Its `read` tool also loads skills and fetches pages.
fn role(tool: &str, args: &Value) -> Role {
    let address = args["path"].as_str().and_then(|path| path.split_once("://"));
    match (tool, address) {
        ("read", Some(("skill", name))) if !name.contains('/') => Role::Skill,
        ("read", Some(("skill", file))) if file.ends_with("/SKILL.md") => Role::Skill,
        ("read", Some(("http" | "https", _))) | ("web_search" | "browser" | "fetch", _) => {
            Role::Web
        }
        ("read", _) => Role::Read,
        ("write" | "edit" | "ast_edit" | "notebook", _) => Role::Write,
        ("bash" | "eval" | "python", _) => Role::Shell,
        ("grep" | "glob" | "find" | "ast_grep", _) => Role::Search,
        ("task", _) => Role::Subagent,
        _ if tool.starts_with("mcp_") => Role::Mcp,
        _ => Role::Other,
    }
}
