//! MCP tools and the question tool that a subject names, and that no scenario gives the agent.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::{LintFinding, rules};
use crate::formats::frontmatter;
use crate::model::exam::{Invoke, McpName, Scenario};
use crate::project::Project;
use crate::runner;
use crate::subject::Snapshot;
use crate::subject::plugin::Plugin;
use crate::text::{self, MIB};

/// In a fix, for the part of a name that the subject does not give.
const SOME_SERVER: &str = "SERVER";
const SOME_TOOL: &str = "TOOL";
const MOST_LISTED: usize = 4;
/// Bounds the work on a file that is a catalogue of tools.
const MOST_NAMED: usize = 500;

static FULL_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\bmcp__[[:word:]-]*[[:alnum:]](?:__\*)?"));
/// "the `get_issue` MCP tool", "the MCP tool `get_issue`" and "the Tracker:get_issue tool".
static SHORT_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"`(?<before>[A-Za-z][[:word:]-]*)`\s+MCP\s+tool|\bMCP\s+tool\s+`(?<after>[A-Za-z][[:word:]-]*)`",
        r"|\b(?<server>[A-Za-z][A-Za-z0-9-]*):(?<tool>[a-z]+_[a-z_]+)`?\s+(?:MCP\s+)?tool\b",
    ))
});
/// A name of several words as code, or a word before "MCP". Either counts if the project knows it.
static KNOWN_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"`(?<tool>[a-z]+(?:[_A-Z-][A-Za-z0-9]*)+)[`(]|(?<server>[[:word:]-]+)`? MCP\b")
});
/// As any host calls it. A name that is a plain word counts only as code, before "tool".
static QUESTION_TOOL: LazyLock<Regex> = LazyLock::new(|| {
    let names = crate::host::HOSTS.iter().map(|host| host.question_tool);
    let (plain, distinct): (Vec<_>, Vec<_>) =
        names.partition(|it| it.chars().all(char::is_lowercase));
    pattern(&format!(r"\b({})\b|`({})` tool", distinct.join("|"), plain.join("|")))
});
/// How a line ends before the name of a tool that it forbids.
static FORBIDDEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:\bnever|\bnot|n['’]t|\bavoid)[[:^word:]]+(?:(?:use|using|call|calling|invoke)[[:^word:]]+)(?:the[[:^word:]]+)?$",
    )
});

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Tool {
    Question(String),
    /// One of the two may be unknown.
    Mcp {
        server: Option<String>,
        tool: Option<String>,
    },
}

/// The file and the line at which a tool is first named.
type FileLine = (String, usize);

pub struct Tools<'a> {
    project: &'a Project,
    /// The server of each tool that any subject names in full. Others often give only the tool.
    servers: OnceCell<BTreeMap<String, String>>,
}

/// Whether the subject's instructions come into it, and so its tools.
pub fn may_use_tools(scenario: &Scenario) -> bool {
    scenario.invoke != Invoke::Never && !scenario.only_asks_for_the_pick()
}

impl<'a> Tools<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project, servers: OnceCell::new() }
    }

    /// One finding for the question tool, and one for each server.
    pub fn check(&self, snapshot: &Snapshot) -> Vec<LintFinding> {
        let scenarios = snapshot.cases.iter().map(|case| &case.scenario);
        let scenarios: Vec<_> = scenarios.filter(|it| may_use_tools(it)).collect();
        if scenarios.is_empty() {
            return Vec::new();
        }
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (tool, place) in self.named_by(snapshot) {
            if !self.is_provided(&tool, &scenarios) {
                let server = match &tool {
                    Tool::Question(_) => None,
                    Tool::Mcp { server, .. } => Some(server.clone()),
                };
                groups.entry(server).or_default().push((tool, place));
            }
        }
        let subject = &snapshot.subject;
        let add = match subject.exams.iter().all(|exam| exam.imported) {
            true => format!("run `skillexam import {}`, and add", text::shell_word(&subject.path)),
            false => "add".to_owned(),
        };
        groups.into_values().map(|group| finding(&group, &add)).collect()
    }

    fn is_provided(&self, tool: &Tool, scenarios: &[&Scenario]) -> bool {
        let Tool::Mcp { server, tool } = tool else {
            return scenarios.iter().any(|scenario| scenario.takes_questions());
        };
        // An exam may write a server with or without the prefix of its plugin or connector.
        let is_same = |own: &str, named: &str| {
            let [own, named] = [own, named].map(|it| format!("_{}", it.to_lowercase()));
            own.ends_with(&named) || named.ends_with(&own)
        };
        let mut mocked = scenarios.iter().flat_map(|scenario| &scenario.mcp);
        mocked.any(|(own, tools)| {
            server.as_ref().is_none_or(|named| is_same(own, named))
                && tool.as_ref().is_none_or(|named| tools.keys().any(|own| **own == **named))
        }) || server.as_ref().is_some_and(|it| runner::is_in_agent_args(&self.project.config, it))
    }

    /// In the order of their first mention, the main file first.
    fn named_by(&self, snapshot: &Snapshot) -> Vec<(Tool, FileLine)> {
        let (root, subject) = (&self.project.root, &snapshot.subject);
        let plugin = Plugin::of(root, subject).ok().flatten().map(|plugin| plugin.name);
        let is_for_people =
            |path: &str| ["README.md", "CHANGELOG.md"].iter().any(|it| path.ends_with(it));
        let pages = snapshot.files.0.keys().filter(|path| {
            subject.kind.is_folder() && path.ends_with(".md") && !is_for_people(path)
        });
        let pages = pages.map(|path| root.relative(&root.path(&subject.path).join(path)));
        let (mut named, mut seen) = (Vec::new(), BTreeSet::new());
        for file in [subject.main.clone()].into_iter().chain(pages.filter(|it| *it != subject.main))
        {
            // From the disk, since the snapshot's lines are those without the marker.
            let text = instructions(&text::read(&root.path(&file), 8 * MIB).unwrap_or_default());
            for (at, tool) in self.named_in(&text, plugin.as_deref()) {
                let before = &text[text.floor_char_boundary(at.saturating_sub(40))..at];
                if !seen.contains(&tool) && !FORBIDDEN.is_match(before) {
                    seen.insert(tool.clone());
                    named.push((tool, (file.clone(), text[..at].matches('\n').count() + 1)));
                }
            }
            if named.len() > MOST_NAMED {
                break;
            }
        }
        // Half a name says nothing new beside a whole one.
        let wholes: Vec<_> = seen.iter().filter_map(Tool::whole).collect();
        named.retain(|(named, _)| match named {
            Tool::Mcp { server: Some(server), tool: None } => {
                wholes.iter().all(|it| it.0 != server)
            }
            Tool::Mcp { server: None, tool: Some(tool) } => wholes.iter().all(|it| it.1 != tool),
            _ => true,
        });
        named
    }

    fn named_in(&self, text: &str, plugin: Option<&str>) -> Vec<(usize, Tool)> {
        let owned = |name: Option<&str>| name.map(str::to_owned);
        let mcp = |server, tool| Tool::Mcp { server: owned(server), tool: owned(tool) };
        let in_full: Vec<_> = full_names(text, plugin).collect();
        let server_of = |tool: &str| {
            let here = in_full.iter().find(|(_, name)| name.tool == Some(tool));
            here.map(|(_, name)| name.server).or_else(|| self.servers().get(tool).map(|it| &**it))
        };
        let mut named: Vec<_> =
            in_full.iter().map(|(at, it)| (*at, mcp(Some(it.server), it.tool))).collect();
        for found in SHORT_NAME.captures_iter(text).take(MOST_NAMED) {
            let tool = ["before", "after", "tool"].iter().find_map(|group| found.name(group));
            let Some(tool) = tool.filter(|it| !it.as_str().starts_with("mcp__")) else { continue };
            let server = found.name("server").map(|it| it.as_str()).or(server_of(tool.as_str()));
            named.push((found.get_match().start(), mcp(server, Some(tool.as_str()))));
        }
        for found in KNOWN_NAME.captures_iter(text) {
            let tool = found.name("tool").map(|tool| tool.as_str());
            let server = match tool {
                Some(tool) => server_of(tool),
                None => self
                    .servers()
                    .values()
                    .map(|it| &**it)
                    .find(|it| it.eq_ignore_ascii_case(&found["server"])),
            };
            named.extend(server.map(|_| (found.get_match().start(), mcp(server, tool))));
        }
        for found in QUESTION_TOOL.captures_iter(text) {
            let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
            named.push((found.get_match().start(), Tool::Question(name.to_owned())));
        }
        named.sort();
        named
    }

    fn servers(&self) -> &BTreeMap<String, String> {
        self.servers.get_or_init(|| {
            let mut servers = BTreeMap::new();
            for subject in &self.project.inventory.subjects {
                let text = subject.read(&self.project.root).unwrap_or_default();
                for (_, McpName { server, tool }) in full_names(&text, None) {
                    servers.extend(tool.map(|tool| (tool.to_owned(), server.to_owned())));
                }
            }
            servers
        })
    }
}

impl Tool {
    fn whole(&self) -> Option<(&String, &String)> {
        match self {
            Self::Mcp { server, tool } => server.as_ref().zip(tool.as_ref()),
            Self::Question(_) => None,
        }
    }
}

fn full_names<'t>(
    text: &'t str,
    plugin: Option<&str>,
) -> impl Iterator<Item = (usize, McpName<'t>)> {
    let names = FULL_NAME.find_iter(text).take(MOST_NAMED).filter_map(move |found| {
        let name = McpName::in_full(found.as_str(), plugin)?;
        // `mcp__tracker__get_*` stands for many tools.
        let is_one = name.tool != Some("*") && !text[found.end()..].starts_with("_*");
        Some((found.start(), McpName { tool: name.tool.filter(|_| is_one), ..name }))
    });
    let is_example = |server: &str| {
        ["server", "servername"].contains(&&*server.to_lowercase().replace(['-', '_'], ""))
    };
    names.filter(move |(_, name)| !is_example(name.server))
}

/// The text with its frontmatter blanked, apart from the tools that it allows. Lines keep their numbers.
fn instructions(text: &str) -> String {
    let (head, body) = text.split_at(text.len() - frontmatter::body(text).len());
    let mut allows = false;
    let kept = head.lines().flat_map(|line| {
        if !line.starts_with([' ', '\t', '-']) {
            allows = ["allowed-tools:", "tools:"].iter().any(|key| line.starts_with(key));
        }
        [if allows { line } else { "" }, "\n"]
    });
    kept.chain([body]).collect()
}

/// `group` is the question tool under any of its names, or some tools of one server.
fn finding(group: &[(Tool, FileLine)], add: &str) -> LintFinding {
    let (first, (file, line)) = group[0].clone();
    let (rule, message, fix) = match first {
        Tool::Question(name) => (
            rules::UNANSWERED_QUESTIONS,
            format!("it names the question tool `{name}`, and no scenario answers a question"),
            format!(
                r#"{add} `answers = [{{ question = "...", reply = "..." }}]` or `user = "..."` to a scenario"#
            ),
        ),
        Tool::Mcp { server, tool } => {
            let tools = group.iter().filter_map(|(named, _)| match named {
                Tool::Mcp { tool, .. } => tool.as_ref().map(|tool| format!("`{tool}`")),
                Tool::Question(_) => None,
            });
            let tools: Vec<_> = tools.collect();
            let mut listed = tools[..tools.len().min(MOST_LISTED)].join(", ");
            if tools.len() > MOST_LISTED {
                listed += &format!(" and {} more", tools.len() - MOST_LISTED);
            }
            let (plural, each) =
                if tools.len() > 1 { ("s", ", and the like for the others") } else { ("", "") };
            let what = match &server {
                Some(server) if tools.is_empty() => format!("the MCP server `{server}`"),
                Some(server) => format!("the tool{plural} {listed} of the MCP server `{server}`"),
                None => format!("the MCP tool{plural} {listed}"),
            };
            let (server, tool) =
                (server.as_deref().unwrap_or(SOME_SERVER), tool.as_deref().unwrap_or(SOME_TOOL));
            (
                rules::UNMOCKED_TOOL,
                format!("it names {what}, which no scenario mocks"),
                format!(
                    r#"{add} `mcp.{server}.{tool} = [{{ reply = "..." }}]` to a scenario{each}"#
                ),
            )
        }
    };
    LintFinding { rule: rule.name, severity: rule.severity, file, line, message, fix }
}

/// With ASCII's word boundaries. Unicode's make a search many times slower on any text with a dash.
fn pattern(source: &str) -> Regex {
    Regex::new(&source.replace(r"\b", r"(?-u:\b)")).expect("the pattern is valid")
}
