//! A trial's MCP mocks: the names of the real servers, and whether its checks on them mean anything.

use std::path::Path;

use regex::Regex;

use super::RunContext;
use crate::agent::mcp::Servers;
use crate::agent::{Agent, PreparedTrial};
use crate::checks::{self, Obstacle};
use crate::config::Config;
use crate::error::Result;
use crate::model::exam::{McpName, Scenario};
use crate::model::record::Cause;
use crate::model::transcript::Transcript;
use crate::redact::Redactor;
use crate::root::Root;
use crate::subject::plugin::{self, Plugin};
use crate::subject::{Files, Snapshot};
use crate::text::{self, MIB};

/// A model that keeps guessing must not bury the result.
const MOST_NOTES: usize = 5;

/// `staged` is all that the workspace starts with.
pub fn start<'a>(
    trial: &mut PreparedTrial,
    run: &RunContext<'a>,
    snapshot: &'a Snapshot,
    staged: &Files,
) -> Result<()> {
    let (root, mocks) = (run.root, &trial.scenario.mcp);
    if mocks.is_empty() {
        return Ok(());
    }
    let (plugin, around) = (snapshot.plugin.as_ref(), run.around(snapshot)?);
    let declared = plugin.map(|plugin| declared_servers(root, plugin)).transpose()?;
    let full_name = |server: &str| match (&plugin, &declared) {
        (Some(plugin), Some(declared))
            if declared.iter().any(|name| in_tool_name(name) == server) =>
        {
            format!("plugin_{}_{server}", in_tool_name(&plugin.name))
        }
        // The subject's own files count in the arm that plays without them, too.
        _ => named_in(&snapshot.files, server)
            .or_else(|| named_in(&around.files, server))
            .or_else(|| named_in(staged, server))
            .unwrap_or_else(|| server.to_owned()),
    };
    let folder = trial.scratch.with_file_name("mcp");
    trial.mcp = Servers::start(mocks, &folder, &run.env.exe, full_name)?;
    // The agent's shell is to have no way to the servers but through its CLI.
    trial.access.hidden.extend(trial.sandbox.map(|_| folder));
    Ok(())
}

/// The names of the servers in a plugin's manifest, and in the files that it has for them.
fn declared_servers(root: &Root, plugin: &Plugin) -> Result<Vec<String>> {
    let written = &plugin.manifest["mcpServers"];
    let mut tables = written.as_array().cloned().unwrap_or_else(|| vec![written.clone()]);
    for path in plugin.places(root, "mcpServers", ".mcp.json") {
        let file = root.path(&path);
        if file.is_file() && path.ends_with(".json") {
            let source = text::read(&file, MIB)?;
            tables.push(plugin::parse_json(&path, &source, "the plugin's list of MCP servers")?);
        }
    }
    let tables = tables.iter().filter_map(|it| it.get("mcpServers").unwrap_or(it).as_object());
    Ok(tables.flat_map(|servers| servers.keys().cloned()).collect())
}

/// The server as these files write it in a tool's full name, if it is a plugin's or a connector's.
fn named_in(files: &Files, server: &str) -> Option<String> {
    let server = regex::escape(server);
    let prefix = "plugin_[A-Za-z0-9-]+(?:_[A-Za-z0-9-]+)*|claude_ai";
    let full = Regex::new(&format!("mcp__((?:{prefix})_{server})__")).ok()?;
    let mut pages = files.0.iter().filter(|(path, _)| path.ends_with(".md"));
    pages.find_map(|(_, page)| {
        Some(full.captures(&String::from_utf8_lossy(&page.bytes))?[1].to_owned())
    })
}

fn in_tool_name(name: &str) -> String {
    name.replace(|c: char| !McpName::allows(c), "_")
}

/// What the criteria look for on servers that the scenario does not mock.
fn unmocked(scenario: &Scenario) -> impl Iterator<Item = &str> {
    let calls = scenario.criteria.iter().flat_map(|criterion| criterion.check.calls());
    let is_mocked = |name: &str| scenario.mcp.keys().any(|own| **own == *McpName::of(name).server);
    calls.filter_map(|call| call.mcp.as_deref()).filter(move |name| !is_mocked(name))
}

/// Whether the settings give any agent a server of this name.
pub fn is_in_agent_args(config: &Config, server: &str) -> bool {
    let own = config.agents.values().flat_map(|agent| agent.args.iter().flatten());
    config.agent.args.iter().chain(own).any(|arg| gives(arg, server))
}

/// An argument may be a file of settings, as in `--mcp-config=FILE` or `@FILE`.
fn gives(arg: &str, server: &str) -> bool {
    let file = Path::new(arg.rsplit(['=', '@']).next().unwrap_or(arg));
    arg.contains(server) || text::read(file, MIB).is_ok_and(|text| text.contains(server))
}

/// Refuses a check on a server that the agent cannot have.
pub fn check_supply(
    scenario: &Scenario,
    agent: &dyn Agent,
    config: &Config,
    agent_name: &str,
) -> Result<(), Obstacle> {
    let may_have = |server: &str| {
        let settings = config.agent_named(agent_name);
        match agent.own_program() {
            Some(_) => settings.format == crate::config::Format::Jsonl,
            None => settings.args.iter().any(|arg| gives(arg, server)),
        }
    };
    let Some(name) = unmocked(scenario).find(|name| !may_have(McpName::of(name).server)) else {
        return Ok(());
    };
    let McpName { server, tool } = McpName::of(name);
    let fix = match crate::error::closest(server, scenario.mcp.keys().map(|name| &**name)) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!(r#"add `mcp.{server}.{} = [{{ reply = "..." }}]`"#, tool.unwrap_or("TOOL")),
    };
    let why = format!("a criterion checks `{name}`, but the agent has no MCP server `{server}`");
    Err((Cause::Unsupported, format!("{why}; {fix}")))
}

/// Completes the transcript. Returns notes on the calls that no reply fitted, and on the checks
/// that may have had nothing to find.
pub fn settle(
    trial: &PreparedTrial,
    transcript: &mut Transcript,
    redactor: &Redactor,
) -> Vec<String> {
    trial.mcp.settle(transcript);
    let is_unseen = |name: &&str| !transcript.calls().any(|call| checks::is_mcp_call(call, name));
    let unseen = unmocked(trial.scenario).filter(is_unseen).map(|name| {
        format!("`{name}` is not mocked and was never called, so nothing shows that the agent had it; mock it under `mcp` to be sure")
    });
    // Masked before it is cut short, or a part of a secret would be left.
    let unanswered = trial.mcp.unanswered().into_iter().take(MOST_NOTES).map(|call| {
        let why = if call.used_up { "is left for" } else { "fits" };
        let (tool, input) = (call.tool, text::brief(&redactor.text(&call.input), 200));
        format!("no reply of `mcp.{tool}` {why} the call {input}, so the agent got an error; add one if the call is right")
    });
    unanswered.chain(unseen).collect()
}

/// An agent that never had the tools could neither use them nor leave them alone.
pub fn check_started(servers: &Servers, agent: &dyn Agent) -> Result<(), Obstacle> {
    let Some(server) = servers.never_started() else { return Ok(()) };
    let fix = match agent.own_program() {
        Some(_) => "have it start the servers in SKILLEXAM_MCP_CONFIG and list their tools",
        None => {
            "see that neither [agent] `args` nor an administrator's settings turn MCP servers off"
        }
    };
    Err((
        Cause::AgentError,
        format!("the agent never started the mock MCP server `{server}`; {fix}"),
    ))
}
