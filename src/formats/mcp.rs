//! What a scenario's MCP mocks, and its checks on them, must be like.

use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::model::exam::{Call, McpMocks, McpName, McpTool, Scenario};

/// The protocol's limit.
const LONGEST_NAME: usize = 128;

pub fn check(scenario: &Scenario) -> Result<()> {
    let mut calls = scenario.criteria.iter().flat_map(|criterion| criterion.check.calls());
    let checked =
        check_mocks(&scenario.mcp).and(calls.try_for_each(|call| check_call(scenario, call)));
    checked.map_err(|mut error| {
        error.message = format!("scenario `{}` {}", scenario.id, error.message);
        error
    })
}

pub fn check_mocks(mocks: &McpMocks) -> Result<()> {
    for (server, tools) in mocks {
        check_name(&McpName { server, tool: None })?;
        if tools.is_empty() {
            return Err(Error::new(format!("mocks no tool of the MCP server `{server}`"))
                .hint(format!(r#"add `mcp.{server}.TOOL = [{{ reply = "..." }}]`"#)));
        }
        for (tool, mock) in tools {
            check_name(&McpName { server, tool: Some(tool) })?;
            check_tool(&format!("mcp.{server}.{tool}"), mock)?;
        }
    }
    Ok(())
}

fn check_name(McpName { server, tool }: &McpName) -> Result<()> {
    let is_usable = |name: &str| {
        name.len() <= LONGEST_NAME
            && name.contains(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| McpName::allows(c) || c == '.')
    };
    if !is_usable(server) || server.contains('.') || server.contains("__") {
        return Err(Error::new(format!("names the MCP server `{server}`")).hint(
            "a server's name has letters, digits, `-` and single `_`; for the tool `mcp__tracker__get_issue`, write `tracker.get_issue`",
        ));
    }
    match tool.filter(|tool| !is_usable(tool)) {
        Some(tool) => Err(Error::new(format!("names the MCP tool `{tool}`")).hint(format!(
            "a tool's name has up to {LONGEST_NAME} letters, digits, `-`, `_` and `.`"
        ))),
        None => Ok(()),
    }
}

fn check_tool(key: &str, tool: &McpTool) -> Result<()> {
    if let Some(at) = tool.replies.iter().position(|it| it.reply.is_some() == it.error.is_some()) {
        let has = if tool.replies[at].reply.is_some() {
            "both `reply` and"
        } else {
            "neither `reply` nor"
        };
        return Err(Error::new(format!("has {has} `error` in reply {} of `{key}`", at + 1))
            .hint("give each reply exactly one of the two"));
    }
    if tool.schema.as_ref().is_some_and(|schema| !describes_an_object(schema)) {
        return Err(Error::new(format!("has a `schema` for `{key}` that is not an object's")).hint(
            r#"write it as { type = "object", properties = { id = { type = "string" } }, required = ["id"] }"#,
        ));
    }
    Ok(())
}

/// A client drops all of a server's tools if one of them has another kind of schema.
fn describes_an_object(schema: &Map<String, Value>) -> bool {
    let are_schemas =
        |it: &Value| it.as_object().is_some_and(|all| all.values().all(Value::is_object));
    let are_names = |it: &Value| it.as_array().is_some_and(|all| all.iter().all(Value::is_string));
    schema.get("type").map_or(schema.contains_key("properties"), |kind| kind == "object")
        && schema.get("properties").is_none_or(are_schemas)
        && schema.get("required").is_none_or(are_names)
}

/// A server that is not mocked may come from the agent's settings, which only a run knows.
fn check_call(scenario: &Scenario, call: &Call) -> Result<()> {
    let Some(written) = &call.mcp else { return Ok(()) };
    let name = McpName::of(written);
    check_name(&name)?;
    if call.mock.is_some()
        || call.role.is_some_and(|role| role != crate::model::transcript::Role::Mcp)
    {
        return Err(Error::new(format!("checks a call to `{written}` that no call can match"))
            .hint("remove the `mock` or `role` beside `mcp`"));
    }
    let tools = scenario.mcp.iter().find(|(server, _)| ***server == *name.server);
    let (Some((server, tools)), Some(tool)) = (tools, name.tool) else { return Ok(()) };
    let tools: Vec<_> = tools.keys().map(|tool| &**tool).collect();
    if tools.contains(&tool) {
        return Ok(());
    }
    Err(Error::new(format!("checks calls to `{written}`, which it does not mock"))
        .suggest(tool, &tools)
        .hint(format!(r#"or add `mcp.{server}.{tool} = [{{ reply = "..." }}]`"#)))
}
