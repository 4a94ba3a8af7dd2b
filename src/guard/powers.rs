//! Lists a subject's scripts, hooks, granted tools and MCP servers.

use std::collections::BTreeSet;

use serde_json::Value;

use super::contents::{self, Contents};
use super::lock::Powers;
use crate::redact::Redactor;
use crate::root;
use crate::text;

const SCRIPT_EXTENSIONS: &[&str] = &[
    "sh", "bash", "zsh", "fish", "py", "js", "mjs", "cjs", "ts", "mts", "rb", "pl", "php", "lua",
    "ps1", "bat", "cmd", "exe",
];
const TOOL_KEYS: &[&str] = &["allowed-tools", "allowed_tools", "allowedTools", "tools"];
const SERVER_KEYS: &[&str] = &["mcpServers", "mcp-servers", "mcp_servers", "mcp"];

pub fn of(contents: &Contents) -> Powers {
    let mut scripts = inline_commands(&contents.text);
    let mut settings = vec![Value::Object(contents.frontmatter.fields.clone())];
    for (name, file) in &contents.files {
        if file.outside || contents::package_folder(name).is_some() {
            continue;
        }
        if file.executable || is_script(name, &file.bytes) {
            scripts.push(name.clone());
        }
        let base = root::file_name(name);
        if ["hooks.json", "plugin.json", ".mcp.json", "mcp.json"].contains(&base) {
            let text = contents::decode_lossy(&file.bytes);
            let json: Value =
                jsonc_parser::parse_to_serde_value(&text, &Default::default()).unwrap_or_default();
            let is_bare = base.ends_with("mcp.json") && json.get("mcpServers").is_none();
            settings.push(if is_bare { serde_json::json!({ "mcpServers": json }) } else { json });
        }
    }
    let under = |keys: &[&str], read: fn(&Value) -> Vec<String>| {
        let values = settings.iter().flat_map(|all| keys.iter().filter_map(|key| all.get(key)));
        tidy(values.flat_map(read))
    };
    Powers {
        scripts: tidy(scripts),
        hooks: under(&["hooks"], named_commands),
        tools: under(TOOL_KEYS, tools),
        mcp_servers: under(SERVER_KEYS, named_commands),
    }
}

pub fn is_script(name: &str, bytes: &[u8]) -> bool {
    bytes.starts_with(b"#!") || SCRIPT_EXTENSIONS.contains(&&*contents::extension(name))
}

/// Sorted, each once, and fit to be committed.
fn tidy(entries: impl IntoIterator<Item = String>) -> Vec<String> {
    let fit = |entry: String| text::brief(&text::visible(&Redactor::default().text(&entry)), 300);
    let entries: BTreeSet<_> = entries.into_iter().map(fit).collect();
    entries.into_iter().filter(|entry| !entry.is_empty()).collect()
}

/// Claude Code runs these while it loads the text.
fn inline_commands(text: &str) -> Vec<String> {
    let starts = text.match_indices("!`").map(|(at, _)| at);
    let starts =
        starts.filter(|at| text[..*at].chars().next_back().is_none_or(char::is_whitespace));
    starts.filter_map(|at| Some(format!("!`{}`", text[at + 2..].split_once('`')?.0))).collect()
}

fn tools(value: &Value) -> Vec<String> {
    match value {
        Value::String(list) => {
            let mut depth = 0_usize;
            let parts = list.split(|c: char| {
                depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
                depth == 0 && (c == ',' || c.is_whitespace())
            });
            parts.map(str::to_owned).collect()
        }
        Value::Array(items) => items.iter().flat_map(tools).collect(),
        Value::Object(switches) => {
            switches.iter().filter(|(_, on)| **on != false).map(|(name, _)| name.clone()).collect()
        }
        _ => Vec::new(),
    }
}

/// "name: command" for each hook event or server.
fn named_commands(value: &Value) -> Vec<String> {
    match value {
        Value::String(name) => vec![name.clone()],
        Value::Array(items) => items.iter().flat_map(named_commands).collect(),
        Value::Object(entries) => entries
            .iter()
            .map(|(name, entry)| match commands(entry).join("; ") {
                run if run.is_empty() => name.clone(),
                run => format!("{name}: {run}"),
            })
            .collect(),
        _ => Vec::new(),
    }
}

fn commands(value: &Value) -> Vec<String> {
    let own = ["command", "url", "prompt"].iter().find_map(|key| value.get(key)?.as_str());
    match (own, value) {
        (Some(own), _) => {
            let args = value["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
            vec![std::iter::once(own).chain(args).collect::<Vec<_>>().join(" ")]
        }
        (None, Value::Array(items)) => items.iter().flat_map(commands).collect(),
        (None, Value::Object(fields)) => fields.values().flat_map(commands).collect(),
        _ => Vec::new(),
    }
}
