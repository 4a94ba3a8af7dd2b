//! The agent CLIs: where each keeps its subjects, and how it talks to hooks.

mod claude_code;
mod codex;
mod copilot;
mod cursor;
mod extension;
mod file;
mod gemini;
mod omp;
mod opencode;
mod payload;
mod protocol;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::file::{HookEntry, HookFile, HookFormat, is_our_command};
pub use self::payload::read as read_payload;
pub use self::protocol::{
    Action, Answer, Background, Call, Event, Grant, Hooks, Inquiry, ListEntries, Passing,
    SandboxRule, Trust,
};
use crate::process::Env;

/// A new host is one file and one row here.
pub static HOSTS: &[&Host] = &[
    &claude_code::HOST,
    &codex::HOST,
    &gemini::HOST,
    &omp::HOST,
    &copilot::HOST,
    &opencode::HOST,
    &cursor::HOST,
];

pub struct Host {
    pub name: &'static str,
    pub title: &'static str,
    /// The folders and files that it loads subjects from, relative to the project.
    pub places: &'static [(&'static str, Kind)],
    /// The same, relative to the home folder.
    pub home_places: &'static [(&'static str, Kind)],
    /// Variables that it sets in its agent's shell.
    pub shell_marks: &'static [&'static str],
    /// The variable that holds the session's id in that shell.
    pub session_variable: Option<&'static str>,
    pub program: &'static str,
    /// Files and folders of its own, which show that a project uses it.
    pub signs: &'static [&'static str],
    /// Its folder in the home folder.
    pub home_folder: &'static str,
    /// Where our hooks go, relative to the project.
    pub files: &'static [HookFile],
    /// The same, relative to the home folder.
    pub home_files: &'static [HookFile],
    /// What the user must approve, and what the gate cannot do here.
    pub notes: &'static [&'static str],
    pub hooks: &'static dyn Hooks,
}

impl Host {
    pub fn hook_files(&self, personal: bool) -> &'static [HookFile] {
        if personal { self.home_files } else { self.files }
    }

    /// Takes our name for an event, or the host's.
    pub fn event(&self, name: &str) -> Option<Event> {
        let letters = |name: &str| name.replace(['-', '_', '.'], "").to_lowercase();
        let entries = self.files.iter().flat_map(|file| file.entries);
        let native = || entries.into_iter().find(|entry| letters(entry.native) == letters(name));
        Event::named(name).or_else(|| native().map(|entry| entry.event))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Skill,
    Command,
    Subagent,
    Rule,
    /// A whole plugin, for the cases that belong to none of its skills.
    Plugin,
}

impl Kind {
    /// Whether a subject of this kind is a folder, and not one file.
    pub fn is_folder(self) -> bool {
        matches!(self, Self::Skill | Self::Plugin)
    }
}

pub fn named(name: &str) -> Option<&'static Host> {
    HOSTS.iter().copied().find(|host| host.name == name)
}

/// The host whose agent's shell we are running in.
pub fn calling(env: &Env) -> Option<&'static Host> {
    let is_set = |name: &&str| env.get(name).is_some();
    let hosts = || HOSTS.iter().copied();
    // Last to first, because omp sets Claude Code's mark beside its own.
    let marked = || hosts().rfind(|host| host.shell_marks.iter().any(is_set));
    hosts().find(|host| host.session_variable.iter().any(is_set)).or_else(marked)
}

/// The host whose sandbox we are running in.
pub fn confining(env: &Env) -> Option<&'static Host> {
    calling(env).filter(|host| host.hooks.sandbox_rule().is_some_and(|rule| rule.confines(env)))
}

/// The host that is running another host's hook, and the project that it was started in.
pub fn borrower(
    owner: &Host,
    payload: &serde_json::Value,
    env: &Env,
) -> Option<(&'static Host, PathBuf)> {
    let mut others = HOSTS.iter().filter(|host| host.name != owner.name);
    others.find_map(|host| Some((*host, host.hooks.borrowed_call(payload, env)?)))
}

/// Every host's files that can hold our hooks.
pub fn hook_files(personal: bool) -> impl Iterator<Item = (&'static Host, &'static HookFile)> {
    HOSTS
        .iter()
        .flat_map(move |host| host.hook_files(personal).iter().map(move |file| (*host, file)))
}
