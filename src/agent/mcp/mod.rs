//! A trial's mock MCP servers.
//!
//! They live in this process, and what a CLI starts only relays its stdio to a socket. So their
//! replies are in no file that the agent could read, and `times` holds however often and however
//! many of them the CLI starts.

mod merge;
mod server;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Map, Value, json};
use tokio::task::JoinSet;

pub use self::server::{RELAY_COMMAND, relay};
use crate::checks;
use crate::model::exam::{McpMocks, McpReply, McpTool};
use crate::model::transcript::{Role, ToolCall, Transcript};

/// Dropping it ends them.
#[derive(Default)]
pub struct Servers {
    pub all: Vec<Server>,
    /// Holds the sockets.
    pub folder: Option<PathBuf>,
    responder: Responder,
    listeners: JoinSet<()>,
}

pub struct Server {
    /// As the exam writes it.
    pub name: String,
    /// With the prefix that Claude Code gives the real one, such as `plugin_PLUGIN_`.
    pub full_name: String,
    /// The program that a CLI starts, and its arguments.
    pub command: String,
    pub args: [String; 2],
}

/// Answers the calls to all of the servers, and keeps the record.
#[derive(Clone, Default)]
struct Responder {
    mocks: Arc<McpMocks>,
    record: Arc<Mutex<CallLog>>,
}

#[derive(Default)]
struct CallLog {
    /// The servers whose tools the agent has asked for.
    offered: BTreeSet<String>,
    /// Those that it went without in an earlier turn.
    missed: BTreeSet<String>,
    /// By tool and position in its list.
    uses: BTreeMap<(String, usize), u32>,
    /// The calls that are not in the transcript yet.
    calls: Vec<ToolCall>,
    /// How many steps the transcript had when it was last brought up to date.
    settled: usize,
    unanswered: BTreeSet<Unanswered>,
}

/// A call that got an error for want of a reply.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unanswered {
    pub tool: String,
    pub input: String,
    /// A reply fitted it, but had no `times` left.
    pub used_up: bool,
}

impl Servers {
    /// `folder` must not exist yet. `full_name` gives [`Server::full_name`].
    pub fn start(
        mocks: &McpMocks,
        folder: &Path,
        exe: &Path,
        full_name: impl Fn(&str) -> String,
    ) -> io::Result<Self> {
        let mut servers = Self::default();
        if mocks.is_empty() {
            return Ok(servers);
        }
        fs_err::create_dir(folder)?;
        crate::process::platform::make_private(folder)?;
        servers.folder = Some(folder.to_owned());
        servers.responder.mocks = Arc::new(mocks.clone());
        for (number, name) in mocks.keys().enumerate() {
            // A socket's path may have only about a hundred bytes.
            let socket = folder.join(number.to_string());
            servers.listeners.spawn(server::listen(&socket, name, &servers.responder)?);
            servers.all.push(Server {
                name: name.to_string(),
                full_name: full_name(name),
                command: exe.to_string_lossy().into_owned(),
                args: [RELAY_COMMAND.to_owned(), socket.to_string_lossy().into_owned()],
            });
        }
        Ok(servers)
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The servers in the `mcp.json` format that most CLIs read.
    pub fn config(&self) -> Value {
        self.config_by(|server| &server.name)
    }

    /// The same, with each server under another of its names.
    pub fn config_by(&self, name: fn(&Server) -> &str) -> Value {
        let entries = self.all.iter().map(|server| (name(server), server.entry()));
        json!({ "mcpServers": entries.collect::<Value>() })
    }

    /// For an agent in this process, which needs no socket.
    pub fn tools(&self, server: &str) -> Vec<Offer> {
        self.responder.tools(server)
    }

    /// The reply, or the tool's error.
    pub fn call(&self, server: &str, tool: &str, input: Value) -> Result<String, String> {
        self.responder.call(server, tool, input)
    }

    /// Brings the transcript up to date with the calls that the servers have answered. After each
    /// turn, this puts a call that the agent's own output leaves out into the right one.
    pub fn settle(&self, transcript: &mut Transcript) {
        let mut record = self.responder.record();
        let calls = std::mem::take(&mut record.calls);
        merge::merge(self, calls, &mut transcript.steps, record.settled);
        record.settled = transcript.steps.len();
    }

    /// A server whose tools the agent went without, in any turn.
    pub fn never_started(&self) -> Option<&str> {
        let record = self.responder.record();
        let was_missed =
            |name: &&str| !record.offered.contains(*name) || record.missed.contains(*name);
        self.all.iter().map(|server| &*server.name).find(was_missed)
    }

    /// For a CLI that is started anew for a turn, and so must start the servers again.
    pub fn expect_restart(&self) {
        let mut record = self.responder.record();
        let offered = std::mem::take(&mut record.offered);
        let missing = self.all.iter().filter(|server| !offered.contains(&server.name));
        record.missed.extend(missing.map(|server| server.name.clone()));
    }

    pub fn unanswered(&self) -> BTreeSet<Unanswered> {
        self.responder.record().unanswered.clone()
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        let _ = self.folder.as_ref().map(std::fs::remove_dir_all);
    }
}

impl Server {
    /// `PLUGIN_SERVER` for a plugin's, as omp has it.
    pub fn name_after_plugin(&self) -> &str {
        self.full_name.strip_prefix("plugin_").unwrap_or(&self.name)
    }

    pub fn entry(&self) -> Value {
        json!({ "command": self.command, "args": self.args })
    }
}

/// What a model is told about a tool.
pub struct Offer {
    pub name: String,
    pub description: String,
    pub schema: Map<String, Value>,
}

impl Responder {
    fn record(&self) -> MutexGuard<'_, CallLog> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn mocked(&self, server: &str) -> impl Iterator<Item = (&str, &McpTool)> {
        let tools = self.mocks.iter().find(|(name, _)| ***name == *server);
        tools.into_iter().flat_map(|(_, tools)| tools).map(|(name, tool)| (&**name, tool))
    }

    fn tools(&self, server: &str) -> Vec<Offer> {
        self.record().offered.insert(server.to_owned());
        let offer = |(name, tool): (&str, &McpTool)| {
            let mut schema = tool.schema.clone().unwrap_or_default();
            // Some clients refuse a schema without these two.
            schema.entry("type").or_insert("object".into());
            if !schema.contains_key("properties") {
                schema.insert("properties".into(), json!({}));
                schema.entry("additionalProperties").or_insert(true.into());
            }
            let plain = || format!("The `{name}` tool of {server}.");
            let description = tool.description.clone().unwrap_or_else(plain);
            Offer { name: name.to_owned(), description, schema }
        };
        self.mocked(server).map(offer).collect()
    }

    fn call(&self, server: &str, tool: &str, input: Value) -> Result<String, String> {
        let name = format!("{server}.{tool}");
        let mut call = ToolCall {
            role: Role::Mcp,
            name: format!("mcp__{server}__{tool}"),
            input,
            mcp: Some(name.clone()),
            ..ToolCall::default()
        };
        let mocked = self.mocked(server).find(|(own, _)| *own == tool);
        let replies = mocked.iter().flat_map(|(_, tool)| tool.replies.iter().enumerate());
        let fits = |reply: &McpReply| {
            let fits = |pattern| checks::input_matches(&call, &pattern);
            reply.input.as_ref().is_none_or(|pattern| pattern.compile().is_ok_and(fits))
        };
        let fitting: Vec<_> = replies.filter(|(_, reply)| fits(reply)).collect();

        let mut record = self.record();
        record.offered.insert(server.to_owned());
        let left = fitting.iter().find(|(position, reply)| {
            let uses = record.uses.get(&(name.clone(), *position)).copied().unwrap_or(0);
            reply.times.is_none_or(|times| uses < times.get())
        });
        let answer = match left {
            Some((position, reply)) => {
                *record.uses.entry((name, *position)).or_default() += 1;
                reply.to(&call.input)
            }
            None => {
                let used_up = !fitting.is_empty();
                record.unanswered.insert(Unanswered {
                    tool: name,
                    input: call.input_text(),
                    used_up,
                });
                // The model is not told that it is in an exam.
                Err(format!("{tool} has no result for this input."))
            }
        };
        call.failed = answer.is_err();
        call.output = answer.clone().unwrap_or_else(|error| error);
        record.calls.push(call);
        answer
    }
}
