//! `skillexam.lock`: the content that was reviewed.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::root::Root;
use crate::subject::Kind;
use crate::text::{self, MIB};
use crate::{formats, store};

pub const LOCK: &str = "skillexam.lock";
const SCHEMA: u32 = 1;
const HEADER: &str = "# Written by `skillexam guard pin`. Commit it, and review its changes.\n";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Lock {
    schema: u32,
    /// By path.
    #[serde(default, rename = "subject")]
    pub pins: BTreeMap<String, Pin>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pin {
    pub kind: Kind,
    pub source: Option<String>,
    pub commit: Option<String>,
    pub reviewed_by: String,
    pub reviewed_at: Timestamp,
    /// The host whose shell made the pin, until a person has confirmed it.
    pub agent_shell: Option<String>,
    pub reason: Option<String>,
    #[serde(flatten)]
    pub powers: Powers,
    /// The files that git ignores, or `.` for the whole subject. A clone may lack them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<String>,
    /// The high findings that a person accepted in this content.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted: Vec<AcceptedFinding>,
    #[serde(flatten)]
    pub hashes: Hashes,
}

/// What a subject can do beyond giving advice.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Powers {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scripts: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hooks: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mcp_servers: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AcceptedFinding {
    /// From the root.
    pub file: String,
    pub rule: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Hashes {
    pub description: String,
    pub body: String,
    /// By path from the subject's folder.
    pub files: BTreeMap<String, String>,
}

impl Default for Lock {
    fn default() -> Self {
        Self { schema: SCHEMA, pins: BTreeMap::new() }
    }
}

impl Lock {
    pub fn path(root: &Root) -> PathBuf {
        root.dir.join(LOCK)
    }

    /// `None`, at the cost of one `stat`, only where there is no such file.
    pub fn load(root: &Root) -> Result<Option<Self>> {
        let path = Self::path(root);
        if path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            return Ok(None);
        }
        let lock = text::read(&path, 64 * MIB).and_then(|source| Self::parse(&source));
        lock.map(Some).map_err(|error| Error {
            message: format!("{LOCK} cannot be read: {}", error.message),
            hints: vec![
                "restore it from git, or delete it and review everything with `skillexam guard pin`"
                    .to_owned(),
            ],
            ..error
        })
    }

    fn parse(source: &str) -> Result<Self> {
        let lock: Self = formats::toml::parse(LOCK, source)?;
        if lock.schema != SCHEMA {
            return Err(Error::new(format!("its schema {} needs a newer skillexam", lock.schema)));
        }
        Ok(lock)
    }

    pub fn save(&self, root: &Root) -> Result<()> {
        let body = toml::to_string_pretty(self).map_err(|error| Error::new(error.to_string()))?;
        store::save(&Self::path(root), format!("{HEADER}{body}").as_bytes())
    }

    /// The subjects whose pins no person has seen.
    pub fn pinned_by_agents(&self) -> Vec<&str> {
        let pins = self.pins.iter().filter(|(_, pin)| pin.agent_shell.is_some());
        pins.map(|(path, _)| path.as_str()).collect()
    }
}

impl Powers {
    /// Each with the word for its sort.
    pub fn all(&self) -> Vec<(&'static str, &str)> {
        let sorts = [
            ("script", &self.scripts),
            ("hook", &self.hooks),
            ("tool", &self.tools),
            ("MCP server", &self.mcp_servers),
        ];
        let each =
            sorts.into_iter().flat_map(|(sort, all)| all.iter().map(move |one| (sort, &**one)));
        each.collect()
    }
}
