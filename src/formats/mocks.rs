//! The MCP mocks of `claude plugin eval`: `mocks/SERVER/TOOL.md`, for a suite or for one case.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::find::names_in;
use super::frontmatter::{self, Frontmatter};
use super::{EXAM_LIMIT, mcp};
use crate::model::exam::{Check, Criterion, McpMocks, McpName, McpReply, McpTool, Name, Scenario};
use crate::root::{self, Root};
use crate::text;

pub const FOLDER: &str = "mocks";
/// A saved `tools/list` response, with the tools' descriptions and schemas.
const TOOL_LIST: &str = "_tools.json";
const INCLUDE: &str = "{{file:";
const FIELD: &str = "{input.";

#[derive(Default)]
pub struct Mocks {
    tools: McpMocks,
    /// What the mocks expect of their calls, and what cannot be mocked.
    criteria: Vec<Criterion>,
    /// Every path that was read or looked for, relative to the root.
    pub inputs: Vec<String>,
}

impl Mocks {
    /// Reads `mocks/` in each of `folders`. A later folder's file replaces an earlier one's.
    pub fn read(root: &Root, folders: &[&Path]) -> Self {
        let mut reader = MockReader { root, mocks: Self::default() };
        let mut files = BTreeMap::new();
        for dir in folders.iter().map(|folder| folder.join(FOLDER)) {
            for server in reader.list(&dir).into_iter().filter(|name| dir.join(name).is_dir()) {
                for name in reader.list(&dir.join(&server)) {
                    files.insert((server.clone(), name.clone()), dir.join(&server).join(name));
                }
            }
        }
        for ((server, name), file) in &files {
            let Some(tool) = name.strip_suffix(".md").filter(|stem| *stem != "README") else {
                continue;
            };
            let listing = files.get(&(server.clone(), TOOL_LIST.to_owned()));
            if let Err(why) = reader.add(server, tool, file, listing) {
                let check = Check::unsupported(format!("the mock {}: {why}", root.relative(file)));
                reader.mocks.criteria.push(check.into());
            }
        }
        reader.mocks
    }

    pub fn is_empty(&self) -> bool {
        self.tools.is_empty() && self.criteria.is_empty()
    }

    pub fn give_to(&self, scenario: &mut Scenario) {
        scenario.mcp.clone_from(&self.tools);
        // What a mock expects cannot stand in for a case's own criteria.
        let asks = scenario.asks_something();
        scenario.criteria.extend(self.criteria.iter().filter(|_| asks).cloned());
    }

    /// `server.tool` for Claude Code's name of a mocked tool.
    pub fn find(&self, called: &str) -> Option<String> {
        let (prefix, tool) = called.strip_prefix("mcp__")?.split_once("__")?;
        let is_meant = |server: &str| {
            prefix == server
                || (prefix.starts_with("plugin_") && prefix.ends_with(&format!("_{server}")))
        };
        let servers = self.tools.iter().filter(|(server, _)| is_meant(server));
        let (server, tools) = servers.max_by_key(|(server, _)| server.len())?;
        tools.keys().any(|name| **name == *tool).then(|| format!("{server}.{tool}"))
    }
}

struct MockReader<'a> {
    root: &'a Root,
    mocks: Mocks,
}

impl MockReader<'_> {
    fn list(&mut self, dir: &Path) -> Vec<String> {
        self.mocks.inputs.push(self.root.relative(dir));
        names_in(dir).into_iter().filter(|name| !name.starts_with('.')).collect()
    }

    fn text(&mut self, file: &Path) -> Result<String, String> {
        self.mocks.inputs.push(self.root.relative(file));
        if !root::real(file).starts_with(&self.root.base) {
            return Err(format!("{} leads outside the repository", self.root.relative(file)));
        }
        text::read(file, EXAM_LIMIT).map_err(|error| error.one_line())
    }

    fn add(
        &mut self,
        server: &str,
        tool: &str,
        file: &Path,
        listing: Option<&PathBuf>,
    ) -> Result<(), String> {
        let source = self.text(file)?;
        let Frontmatter { fields, invalid, present } = Frontmatter::of(&source);
        if !present && source.starts_with("---\r") {
            return Err("it has CR-only line ends: save it with LF or CRLF".to_owned());
        }
        if let Some(why) = invalid {
            return Err(format!("its frontmatter is not strict YAML ({why})"));
        }
        if tool == "_server" || fields.get("type").is_some_and(|kind| kind != "fixed") {
            return Err("a model would play the server: write the reply out".to_owned());
        }
        let mut fails = false;
        for (key, value) in &fields {
            match (key.as_str(), value) {
                ("type", _) | (_, Value::Null) => {}
                ("error", Value::Bool(error)) => fails = *error,
                ("expect", Value::Object(wanted)) if wanted.is_empty() => {}
                ("expect", Value::Object(wanted)) => {
                    self.mocks.criteria.push(expectation(server, tool, wanted));
                }
                _ => return Err(format!("`{key}: {value}` is not understood")),
            }
        }
        let mut replies = self.replies(frontmatter::body(&source).trim(), file)?;
        if fails {
            replies.iter_mut().for_each(|reply| reply.error = reply.reply.take());
        }
        let listed = listing.map(|file| self.listed(file, tool)).transpose()?.unwrap_or_default();
        let mock = McpTool {
            description: listed["description"].as_str().map(str::to_owned),
            schema: without_nulls(&listed["inputSchema"]).as_object().cloned(),
            replies,
        };
        // The server goes by the name that it has in its tools' names.
        let server = Name::try_from(server.replace(|c| !McpName::allows(c), "_"))?;
        let tools = BTreeMap::from([(Name::try_from(tool.to_owned())?, mock)]);
        let alone = McpMocks::from([(server.clone(), tools.clone())]);
        mcp::check_mocks(&alone).map_err(|error| format!("it {}", error.one_line()))?;
        self.mocks.tools.entry(server).or_default().extend(tools);
        Ok(())
    }

    /// The tool's entry in a saved list of tools.
    fn listed(&mut self, file: &Path, tool: &str) -> Result<Value, String> {
        let saved: Value = serde_json::from_str(&self.text(file)?)
            .map_err(|error| format!("{TOOL_LIST} is not valid JSON: {error}"))?;
        let lists = [&saved, &saved["tools"], &saved["result"]["tools"]];
        let mut entries = lists.into_iter().filter_map(Value::as_array).flatten();
        Ok(entries.find(|entry| entry["name"] == tool).cloned().unwrap_or_default())
    }

    /// One reply, or one for each file where a field of the input picks the file to include.
    fn replies(&mut self, body: &str, mock: &Path) -> Result<Vec<McpReply>, String> {
        let dir = mock.parent().unwrap_or(mock);
        let picked = includes(body).find_map(|(_, name)| {
            let (before, rest) = name.split_once(FIELD)?;
            Some((before, rest.split_once('}')?))
        });
        let Some((before, (field, after))) = picked else {
            let reply = Some(self.filled(body, dir, None)?);
            return Ok(vec![McpReply { reply, ..McpReply::default() }]);
        };
        let (folder, start) = before.rsplit_once('/').unwrap_or((".", before));
        let (end, key) = (after.split('/').next().unwrap_or(after), field.rsplit('.').next());
        let mut replies = Vec::new();
        for name in self.list(&inside(dir, folder)?) {
            let Some(value) = name.strip_prefix(start).and_then(|it| it.strip_suffix(end)) else {
                continue;
            };
            let [key, text] = [key.unwrap_or(field), value].map(regex::escape);
            replies.push(McpReply {
                input: Some(format!(r#""{key}":\s*"?{text}"?\s*[,}}]"#).try_into()?),
                reply: Some(self.filled(body, dir, Some((field, value)))?),
                ..McpReply::default()
            });
        }
        if replies.is_empty() {
            return Err(format!("there is no file `{before}*{after}` beside it"));
        }
        Ok(replies)
    }

    /// `body` with the files that it includes, for one value of one field.
    fn filled(
        &mut self,
        body: &str,
        dir: &Path,
        pick: Option<(&str, &str)>,
    ) -> Result<String, String> {
        let (mut filled, mut done) = (String::new(), 0);
        for (at, written) in includes(body) {
            let name = match pick {
                Some((field, value)) => written.replace(&format!("{FIELD}{field}}}"), value),
                None => written.to_owned(),
            };
            if name.contains(FIELD) {
                return Err("two fields of the input pick its files, and only one can".to_owned());
            }
            filled.extend([&body[done..at], &self.text(&inside(dir, name.trim())?)?]);
            done = at + INCLUDE.len() + written.len() + "}}".len();
        }
        Ok(filled + &body[done..])
    }
}

/// TOML has no null, and `import` must be able to write what was read.
fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().filter(|it| !it.is_null()).map(without_nulls).collect(),
        Value::Object(fields) => {
            let given = fields.iter().filter(|(_, it)| !it.is_null());
            given.map(|(key, it)| (key.clone(), without_nulls(it))).collect()
        }
        other => other.clone(),
    }
}

/// Where each `{{file:NAME}}` starts, and its name, which may end in a `{input.FIELD}`.
fn includes(body: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = done + body[done..].find(INCLUDE)?;
        let rest = &body[at + INCLUDE.len()..];
        let end = rest.find("}}")?;
        let end = end + usize::from(rest[end..].starts_with("}}}") && rest[..end].contains(FIELD));
        done = at + INCLUDE.len() + end + "}}".len();
        Some((at, &rest[..end]))
    })
}

/// The file may be a stranger's, so it includes nothing from outside its server's folder.
fn inside(dir: &Path, name: &str) -> Result<PathBuf, String> {
    let path = root::tidy(&dir.join(name));
    let stays = root::real(&path).starts_with(root::real(dir));
    stays.then_some(path).ok_or_else(|| format!("`{name}` lies outside its folder"))
}

/// No plain check can say "every call", so the judge is asked.
fn expectation(server: &str, tool: &str, wanted: &serde_json::Map<String, Value>) -> Criterion {
    let clause = |(field, value): (&String, &Value)| match (value, value.as_str()) {
        (_, Some(kind @ ("string" | "number" | "boolean" | "array" | "object"))) => {
            format!("`{field}` is a JSON {kind}")
        }
        (_, Some(text)) if text.starts_with('/') && text[1..].contains('/') => {
            format!("`{field}` matches the regular expression {text}")
        }
        (Value::Array(_), _) => format!("`{field}` is one of {value}"),
        _ => format!("`{field}` is {value}"),
    };
    let clauses: Vec<_> = wanted.iter().map(clause).collect();
    let check = Check::judged(format!(
        "Either the tool `{tool}` of the MCP server `{server}` is never called, \
         or in the input of every call to it: {}.",
        clauses.join("; ")
    ));
    Criterion { id: format!("expect-{server}-{tool}").try_into().ok(), ..check.into() }
}
