//! The agent CLIs: where each keeps its subjects, and how it talks to hooks.
//!
//! Each has one [`Host`] record with no defaults, so the compiler asks for every fact. Code
//! elsewhere asks the record, and never matches on a host's name.

pub mod claude_code;
pub mod codex;
pub mod copilot;
pub mod cursor;
mod extension;
mod file;
pub mod gemini;
pub mod loading;
pub mod omp;
pub mod opencode;
mod payload;
mod protocol;
pub mod switches;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::file::{HookEntry, HookFile, HookFormat, is_our_command};
use self::loading::LoadRules;
pub use self::payload::read as read_payload;
pub use self::protocol::{
    Action, Answer, Background, Call, Event, Grant, Hooks, Inquiry, ListEntries, Passing,
    SandboxRule, Trust,
};
use crate::error::{Error, Result};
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
    /// What it calls the tool with which its agent asks the user something.
    pub question_tool: &'static str,
    /// Files and folders of its own, which show that a project uses it.
    pub signs: &'static [&'static str],
    /// Its folder in the home folder.
    pub home_folder: &'static str,
    pub home_variable: Option<HomeVariable>,
    /// What else in the home folder brings it the user's skills, rules or hooks. Like
    /// `home_folder`, these are kept from every agent in a trial.
    pub other_home_paths: &'static [&'static str],
    pub memory: Option<Memory>,
    /// The folder of a project in which it checks out other branches. Those are not searched.
    pub worktrees: Option<&'static str>,
    /// Where our hooks go, relative to the project.
    pub files: &'static [HookFile],
    /// The same, relative to the home folder.
    pub home_files: &'static [HookFile],
    /// What the user must approve, and what the gate cannot do here.
    pub notes: &'static [&'static str],
    /// `None` if its shell has no sandbox.
    pub sandbox_rule: Option<SandboxRule>,
    /// `None` if it cannot be asked whether the user has approved our hooks.
    pub trust_inquiry: Option<fn(&Path) -> Inquiry>,
    pub hooks: Hooks,
    pub loading: LoadRules,
}

/// A variable that moves the user's own settings.
#[derive(Clone, Copy)]
pub struct HomeVariable {
    pub name: &'static str,
    /// Where in the home folder it points when it is unset.
    pub default: &'static str,
}

/// Where a host's agent keeps notes that are loaded with the trust of a rule file.
pub struct Memory {
    /// Relative to the project.
    pub folders: &'static [&'static str],
    pub home_folders: &'static [&'static str],
    /// In the home folder: it holds `PROJECT/memory`, with dashes for the punctuation in the path.
    pub by_project: Option<&'static str>,
}

impl HomeVariable {
    /// Where it points here.
    pub fn folder(self, env: &Env) -> Option<PathBuf> {
        env.get(self.name)
            .map(PathBuf::from)
            .or_else(|| Some(env.home.as_ref()?.join(self.default)))
    }
}

impl Host {
    /// Whether it calls us at this event.
    pub fn has_hook(&self, event: Event) -> bool {
        self.files.iter().flat_map(|file| file.entries).any(|entry| entry.event == event)
    }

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

/// The hosts that a user named: each once, in the order of the table.
pub fn all_named(names: &[String]) -> Result<Vec<&'static Host>> {
    if let Some(name) = names.iter().find(|name| named(name).is_none()) {
        let error = Error::new(format!("there is no host called `{name}`"));
        return Err(error.suggest(name, &self::names()));
    }
    Ok(HOSTS.iter().copied().filter(|host| names.iter().any(|name| name == host.name)).collect())
}

pub fn names() -> Vec<&'static str> {
    HOSTS.iter().map(|host| host.name).collect()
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
    calling(env).filter(|host| host.sandbox_rule.as_ref().is_some_and(|rule| rule.confines(env)))
}

/// The host that is running another host's hook, and the project that it was started in.
pub fn borrower(
    owner: &Host,
    payload: &serde_json::Value,
    env: &Env,
) -> Option<(&'static Host, PathBuf)> {
    let mut others = HOSTS.iter().filter(|host| host.name != owner.name);
    others.find_map(|host| Some((*host, (host.hooks.borrowed_call)(payload, env)?)))
}

/// Every host's files that can hold our hooks.
pub fn hook_files(personal: bool) -> impl Iterator<Item = (&'static Host, &'static HookFile)> {
    HOSTS
        .iter()
        .flat_map(move |host| host.hook_files(personal).iter().map(move |file| (*host, file)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_folder_that_a_host_loads_skills_from_is_searched() {
        for host in super::HOSTS {
            for root in host.loading.roots {
                let (places, folder) = match root.strip_prefix("~/") {
                    Some(folder) => (host.home_places, folder),
                    None => (host.places, *root),
                };
                assert!(places.iter().any(|(place, _)| *place == folder), "{}: {root}", host.name);
            }
        }
    }
}
