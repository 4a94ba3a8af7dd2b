//! What a case says of its time, its turns, its variables and its tools, in any format.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::model::exam::{Name, Scenario};

pub const KEYS: &[&str] = &["timeout_seconds", "timeout_sec", "max_turns", "env", "allowed_tools"];

/// `claude plugin eval` gives these to every case, whatever it lists.
const ALWAYS: &[&str] = &["Agent", "Read", "Skill", "TaskStop", "ToolSearch"];
/// It gives these unasked where there is no shell to search with.
const SEARCH: &[&str] = &["Glob", "Grep"];
const TASKS: &[&str] = &["TaskCreate", "TaskGet", "TaskList", "TaskUpdate"];
const WEB: &[&str] = &["WebFetch", "WebSearch"];

/// Takes one of [`KEYS`]. The error says what keeps the case from being played.
pub fn apply(key: &str, value: &Value, scenario: &mut Scenario) -> Result<(), String> {
    let number = || value.as_u64().or_else(|| value.as_str()?.trim().parse().ok());
    let number = || number().and_then(|it| u32::try_from(it).ok()).ok_or("write a whole number");
    let applied = match key {
        "max_turns" => number()
            .and_then(TryInto::try_into)
            .map(|turns| scenario.max_turns = Some(turns))
            .map_err(str::to_owned),
        "env" => set_variables(value, scenario),
        "allowed_tools" => set_tools(value, scenario),
        _ => number()
            .and_then(|seconds| format!("{seconds}s").try_into())
            .map(|span| scenario.timeout = Some(span))
            .map_err(str::to_owned),
    };
    applied.map_err(|why| format!("`{key}: {value}`: {why}"))
}

fn set_variables(table: &Value, scenario: &mut Scenario) -> Result<(), String> {
    for (name, value) in table.as_object().ok_or("write a table of names and values")? {
        let text = match value {
            Value::String(text) => text.clone(),
            Value::Number(_) | Value::Bool(_) => value.to_string(),
            _ => return Err(format!("give `{name}` a text")),
        };
        scenario.env.insert(name.clone().try_into()?, text);
    }
    Ok(())
}

fn set_tools(list: &Value, scenario: &mut Scenario) -> Result<(), String> {
    let entries: Option<Vec<_>> = match list {
        Value::String(line) => Some(line.split(',').collect()),
        _ => list.as_array().and_then(|items| items.iter().map(Value::as_str).collect()),
    };
    // `Bash(npm test *)` gives the whole tool, since the sandbox is what holds it.
    let names = entries.ok_or("write a list of tools")?.into_iter();
    let names = names.filter_map(|entry| entry.split('(').next()).map(str::trim);
    // Mocks need no grant, and nobody is there to answer a question.
    let is_own =
        |name: &&str| !name.starts_with("mcp__") && !["", "AskUserQuestion"].contains(name);
    let renamed = |name| if name == "Task" { "Agent" } else { name };
    let mut tools: BTreeSet<_> = names.filter(is_own).map(renamed).collect();
    let implied = [
        (true, ALWAYS),
        (!tools.contains("Bash"), SEARCH),
        (tools.contains("Write"), &["Edit", "NotebookEdit"]),
        (tools.contains("TodoWrite") || TASKS.iter().any(|tool| tools.contains(tool)), TASKS),
    ];
    tools.extend(implied.into_iter().filter(|(holds, _)| *holds).flat_map(|(_, tools)| tools));
    let names = tools.iter().map(|tool| Name::try_from((*tool).to_owned()));
    scenario.tools = Some(names.collect::<Result<_, _>>()?);
    // As in Claude Code, an eval file cannot open the network by itself.
    match WEB.iter().find(|tool| tools.contains(*tool)) {
        Some(tool) => Err(format!(
            "{tool} needs the network: `import` the case, and put `network = true` in place of this"
        )),
        None => Ok(()),
    }
}
