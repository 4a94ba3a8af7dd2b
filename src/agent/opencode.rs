//! OpenCode as the agent.

use serde_json::{Value, json};

use super::headless::home::HomeBuilder;
use super::headless::{
    self, CallOutcome, HeadlessCli, PROVIDERS, StreamFormat, Turn, TurnReading, shell, would_run,
};
use super::mcp::Server;
use super::{CliPackage, Imports, Launcher, content_text};
use crate::error::Result;
use crate::formats::settings;
use crate::host::opencode::HOST;
use crate::model::transcript::Role;
use crate::process::Variables;
use crate::store::ledger::names_in;
use crate::subject::Kind;

pub static LAUNCHER: Launcher =
    Launcher { name: HOST.name, cli: Some(&PACKAGE), build: headless::build::<OpenCode> };

static PACKAGE: CliPackage = CliPackage {
    host: &HOST,
    install: "npm install -g opencode-ai",
    npm: &["opencode-ai"],
    login_keys: &["ANTHROPIC_API_KEY", "OPENAI_API_KEY"],
};

const CONFIG: &str = ".config/opencode";
const DATA: &str = ".local/share/opencode";
const KEPT: &[&str] =
    &["provider", "model", "small_model", "enabled_providers", "disabled_providers"];

const PROJECT_SETTINGS: &[&str] =
    &["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"];
const PROJECT_PLUGINS: &[&str] = &[".opencode/plugin", ".opencode/plugins"];

struct OpenCode {
    model: Option<String>,
}

impl HeadlessCli for OpenCode {
    const STREAM: StreamFormat = StreamFormat {
        host: &HOST,
        log_in: "run `opencode auth login`, or name your key's variable in [agent] `env`",
        read,
        read_log: Some(read_log),
    };
    const VARIABLES: &[&[&str]] = &[
        PROVIDERS,
        &[
            "OPENCODE_AUTH_CONTENT",
            "OPENCODE_MODELS_*",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS",
            "OPENCODE_DISABLE_MODELS_FETCH",
            "npm_config_offline",
        ],
    ];
    const SWITCHES: &[(&str, &str)] =
        &[("OPENCODE_DISABLE_AUTOUPDATE", "1"), ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1")];
    const SKILLS: &str = ".agents/skills";
    const COMMANDS: &str = ".opencode/commands";
    const SUBAGENTS: &str = ".opencode/agents";
    const RULE_FILE: &str = "AGENTS.md";
    const IMPORTS: Imports = Imports::Ignored;
    const LIMITS_TURNS: bool = true;
    const LOADS_PLUGINS: bool = false;
    const PICKS: &[Kind] = &[Kind::Skill, Kind::Subagent];
    const SHOWS_SUBAGENTS: bool = false;

    fn prepare_home(home: &mut HomeBuilder) -> Result<Self> {
        home.link(&home.real(DATA), DATA, &["auth.json", "bin"]);
        let own = home.real(CONFIG);
        let files = ["config.json", "opencode.json", "opencode.jsonc"].map(|name| own.join(name));
        let named = home.env.get("OPENCODE_CONFIG").map(|path| home.env.cwd.join(path));
        let mut users = json!({});
        for file in files.into_iter().chain(named) {
            settings::merge(&mut users, settings::read(&file)?);
        }
        let inline = home.env.get("OPENCODE_CONFIG_CONTENT").map(serde_json::from_str);
        settings::merge(&mut users, inline.and_then(Result::ok).unwrap_or(json!({})));
        let mut kept = settings::keep(&users, KEPT);
        let ours =
            json!({ "share": "disabled", "snapshot": false, "formatter": false, "lsp": false });
        settings::merge(&mut kept, ours);
        // A key may lie in a file beside the user's settings.
        let text = kept.to_string().replace("{file:./", &format!("{{file:{}/", own.display()));
        home.write(&format!("{CONFIG}/opencode.json"), text);
        Ok(Self { model: users["model"].as_str().map(str::to_owned) })
    }

    fn prepare_turn(turn: &Turn, variables: &mut Variables) -> Result<()> {
        // `--pure` leaves a plugin's hooks out, but its file is still imported, and so runs.
        for folder in PROJECT_PLUGINS {
            let mut names = names_in(&turn.trial.workspace.join(folder));
            if names.any(|name| name.ends_with(".js") || name.ends_with(".ts")) {
                return Err(would_run::<Self>("the plugins", folder));
            }
        }
        let mut ours = json!({ "mcp": {} });
        for path in PROJECT_SETTINGS {
            let project = turn.workspace_settings(path)?;
            if ["plugin", "plugins"].iter().any(|key| project[key].get(0).is_some()) {
                return Err(would_run::<Self>("the plugins", path));
            }
            for (name, _) in project["mcp"].as_object().into_iter().flatten() {
                ours["mcp"][name] = json!({ "enabled": false });
            }
        }
        for Server { name, command, args: [verb, socket], .. } in &turn.trial.mcp.all {
            ours["mcp"][name] =
                json!({ "type": "local", "command": [command, verb, socket], "enabled": true });
        }
        if !turn.trial.scenario.env.is_empty() {
            ours["shell"] = "bash".into();
        }
        // These settings outrank the project's.
        variables.insert("OPENCODE_CONFIG_CONTENT".into(), ours.to_string());
        Ok(shell::set_through_bash(turn, variables)?)
    }

    fn args(&self, turn: &Turn) -> Vec<String> {
        // A given title spares the request that would write one.
        let mut args = turn
            .chosen("run --format json --title exam --auto --pure --print-logs --log-level ERROR");
        args.extend(turn.resuming("--session"));
        args
    }

    fn shows_descriptions(&self, _args: &[String]) -> bool {
        true
    }

    fn default_model(&self) -> Option<String> {
        self.model.clone()
    }
}

fn read(line: &Value, reading: &mut TurnReading) -> bool {
    let part = &line["part"];
    match line["type"].as_str().unwrap_or_default() {
        "step_start" => reading.finished = false,
        "text" => reading.say(&part["text"]),
        "tool_use" => tool_use(part, reading),
        "step_finish" => {
            let (tokens, cache) = (&part["tokens"], &part["tokens"]["cache"]);
            let input = [&tokens["input"], &cache["read"], &cache["write"]];
            reading.spend(&input, &[&tokens["output"], &tokens["reasoning"]], &part["cost"]);
            reading.replied();
            reading.finished = part["reason"] != "tool-calls";
            if let Some(why @ ("length" | "content-filter")) = part["reason"].as_str() {
                reading
                    .fail(&format!("the model's reply was cut off ({why})").into(), &Value::Null);
            }
        }
        "error" if line["error"].is_object() => {
            let data = &line["error"]["data"];
            let message = data.get("message").unwrap_or(&line["error"]["name"]);
            reading.fail(message, &data["statusCode"]);
        }
        _ => return false,
    }
    reading.note_session(&line["sessionID"]);
    true
}

fn read_log(line: &str, reading: &mut TurnReading) -> bool {
    if line.contains(r#"message="stream error""#) && line.contains(" mode=primary ") {
        let error = line.split_once("error.error=").map(|(_, error)| error.trim_matches('"'));
        reading.fail(&error.into(), &Value::Null);
        reading.retrying();
    }
    line.contains("level=ERROR ")
}

fn tool_use(part: &Value, reading: &mut TurnReading) {
    let (state, mut name) = (&part["state"], part["tool"].as_str().unwrap_or_default());
    let output = content_text(state.get("error").unwrap_or(&state["output"]));
    let mut input = state["input"].clone();
    let outcome = if name == "invalid" {
        // It stands in for a tool that is unknown or turned off. The call's own input is lost.
        (name, input) = (state["input"]["tool"].as_str().unwrap_or(name), Value::Null);
        CallOutcome::Refused
    } else if state["status"] == "completed" {
        CallOutcome::of_exit(state["metadata"].get("exit").is_none_or(|code| *code == 0))
    } else {
        let misused = format!("The {name} tool was called with invalid arguments");
        CallOutcome::of_error(
            &output,
            &["The user has specified a rule", "The user rejected", &misused],
        )
    };
    reading.start_call(&part["callID"], role(name), name, input);
    reading.end_call(&part["callID"], output, outcome);
}

fn role(tool: &str) -> Role {
    match tool {
        "read" => Role::Read,
        "write" | "edit" | "multiedit" | "patch" | "apply_patch" => Role::Write,
        "bash" => Role::Shell,
        "grep" | "glob" | "list" => Role::Search,
        "webfetch" | "websearch" | "codesearch" => Role::Web,
        "task" => Role::Subagent,
        "skill" => Role::Skill,
        _ => Role::Other,
    }
}
