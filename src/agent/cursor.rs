//! Cursor's CLI as the agent. This follows its documented formats, and has not been run against it.

use serde_json::Value;

use super::headless::home::HomeBuilder;
use super::headless::{self, CallOutcome, HeadlessCli, StreamFormat, Turn, TurnReading, would_run};
use super::{CliPackage, Imports, Launcher, PreparedTrial, Staged, content_text};
use crate::error::Result;
use crate::formats::settings;
use crate::host::HomeVariable;
use crate::host::cursor::HOST;
use crate::model::exam::Scenario;
use crate::model::transcript::Role;
use crate::process::Variables;
use crate::subject::Kind;

pub static LAUNCHER: Launcher =
    Launcher { name: HOST.name, cli: Some(&PACKAGE), build: headless::build::<Cursor> };

static PACKAGE: CliPackage = CliPackage {
    host: &HOST,
    install: "curl https://cursor.com/install -fsS | bash",
    npm: &[],
    login_keys: &["CURSOR_API_KEY"],
};

const HOME: HomeVariable = HomeVariable { name: "CURSOR_CONFIG_DIR", default: ".cursor" };
/// In the home folder, and in a project.
const SERVERS: &str = ".cursor/mcp.json";
const PROJECT_HOOKS: &[&str] =
    &[".cursor/hooks.json", ".claude/settings.json", ".claude/settings.local.json"];

struct Cursor;

impl HeadlessCli for Cursor {
    const STREAM: StreamFormat = StreamFormat {
        host: &HOST,
        log_in: "run `cursor-agent login`, or set CURSOR_API_KEY",
        read,
        read_log: None,
    };
    const VARIABLES: &[&[&str]] = &[&["CURSOR_API_KEY", "CURSOR_AUTH_TOKEN"]];
    const SWITCHES: &[(&str, &str)] = &[];
    const SKILLS: &str = ".agents/skills";
    const COMMANDS: &str = ".cursor/commands";
    const SUBAGENTS: &str = ".cursor/agents";
    const RULE_FILE: &str = "AGENTS.md";
    const IMPORTS: Imports = Imports::Ignored;
    const LIMITS_TURNS: bool = false;
    const LOADS_PLUGINS: bool = false;
    const PICKS: &[Kind] = &[Kind::Skill];
    const SHOWS_SUBAGENTS: bool = false;

    fn prepare_home(home: &mut HomeBuilder) -> Result<Self> {
        let own = home.own_folder(HOME);
        home.link(&own, ".cursor", &["auth.json"]);
        if own.join("cli-config.json").exists() {
            let users = settings::read(&own.join("cli-config.json"))?;
            let kept = settings::keep(&users, &["version", "authInfo", "model", "network"]);
            home.write_json(".cursor/cli-config.json", &kept);
        }
        Ok(Self)
    }

    fn cannot_play(scenario: &Scenario) -> Option<String> {
        let why = "Cursor documents no way to give `env` to its tools alone; use another agent, or write the values to a file with `files`";
        (!scenario.env.is_empty()).then(|| why.to_owned())
    }

    fn prepare_turn(turn: &Turn, _variables: &mut Variables) -> Result<()> {
        let hooks = PROJECT_HOOKS.iter().map(|path| (*path, "hooks", "the hooks"));
        for (path, key, what) in hooks.chain([(SERVERS, "mcpServers", "the real MCP servers")]) {
            if turn.workspace_settings(path)?[key].as_object().is_some_and(|all| !all.is_empty()) {
                return Err(would_run::<Self>(what, path));
            }
        }
        turn.write(SERVERS, &turn.trial.mcp.config().to_string())?;
        Ok(())
    }

    fn args(&self, turn: &Turn) -> Vec<String> {
        let mut args = turn.chosen("--print --output-format stream-json --force --trust");
        args.extend((!turn.trial.mcp.is_empty()).then(|| "--approve-mcps".to_owned()));
        args.extend(turn.resuming("--resume"));
        args
    }

    fn shows_descriptions(&self, _args: &[String]) -> bool {
        true
    }

    /// `/name` would load it too, but nothing in the stream would show that.
    fn open_with_skill(_sitting: &PreparedTrial, staged: &Staged, prompt: &str) -> String {
        headless::ask_to_read(staged, prompt)
    }
}

fn read(line: &Value, reading: &mut TurnReading) -> bool {
    match line["type"].as_str().unwrap_or_default() {
        "system" => reading.note_model(&line["model"]),
        "assistant" => reading.transcript.say(&content_text(&line["message"]["content"])),
        "tool_call" => tool_call(line, reading),
        "result" => {
            let usage = &line["usage"];
            reading.spend(&[&usage["inputTokens"]], &[&usage["outputTokens"]], &Value::Null);
            reading.finished = true;
            if line["is_error"] == true {
                reading.fail(&line["result"], &Value::Null);
            }
        }
        _ => return false,
    }
    reading.note_session(&line["session_id"]);
    true
}

/// The tool's name is a key, such as `readToolCall`, or else lies in `function`.
fn tool_call(line: &Value, reading: &mut TurnReading) {
    let mut fields = line["tool_call"].as_object().into_iter().flatten();
    let keyed = fields.find_map(|(key, call)| Some((key.strip_suffix("ToolCall")?, call)));
    let function = &line["tool_call"]["function"];
    let (name, call) = keyed.unwrap_or((function["name"].as_str().unwrap_or_default(), function));
    let id = &line["call_id"];
    if !reading.awaits(id) {
        let input = call.get("args").unwrap_or(&call["arguments"]);
        match [&input["providerIdentifier"], &input["toolName"]].map(Value::as_str) {
            [Some(server), Some(tool)] if name == "mcp" => {
                let name = format!("mcp__{server}__{tool}");
                reading.start_call(id, Role::Mcp, &name, input["args"].clone());
            }
            _ => reading.start_call(id, role(name), name, input.clone()),
        }
    }
    if line["subtype"] == "completed" {
        let success = call["result"].get("success");
        let told = success.unwrap_or(&call["result"]);
        let output = told.get("content").or(told.get("stdout")).unwrap_or(told);
        let is = |kinds: &[&str]| kinds.iter().any(|kind| call["result"].get(kind).is_some());
        let outcome = if is(&["rejected", "permissionDenied", "spawnError", "toolNotFound"]) {
            CallOutcome::Refused
        } else if is(&["failure", "timeout"]) {
            CallOutcome::Failed
        } else if success.is_some() || keyed.is_none() {
            CallOutcome::Done
        } else {
            CallOutcome::Error
        };
        reading.end_call(id, content_text(output), outcome);
    }
}

fn role(tool: &str) -> Role {
    match tool {
        "read" => Role::Read,
        "write" | "edit" | "delete" => Role::Write,
        "shell" => Role::Shell,
        "grep" | "glob" | "ls" | "semSearch" => Role::Search,
        "webFetch" | "webSearch" => Role::Web,
        "task" => Role::Subagent,
        "mcp" => Role::Mcp,
        _ => Role::Other,
    }
}
