//! A subject as it lies in a workspace, and how a transcript shows that it came into play.

use crate::formats::frontmatter::{self, Frontmatter};
use crate::model::transcript::{Role, Step, ToolCall, Transcript};
use crate::subject::{Kind, SKILL_FILE, Subject};

/// An output that holds this many of the first lines of a body has shown it to the model.
const OPENING_LINES: usize = 3;
/// Tools cut long lines.
const LINE_START: usize = 200;

pub struct Staged<'a> {
    pub subject: &'a Subject,
    /// A skill's folder or another kind's file, relative to the workspace.
    pub place: String,
    pub text: String,
    pub plugin: Option<StagedPlugin>,
    /// Its siblings, and its plugin's other parts.
    pub others: Vec<Loadable>,
    /// Whether its own hooks are to run.
    pub with_hooks: bool,
}

pub struct StagedPlugin {
    pub name: String,
    /// Its folder, relative to the workspace. It lies outside for an agent that loads it.
    pub place: String,
    /// What such an agent calls the subject, such as `kit:save`.
    pub subjects_name: String,
}

/// Instructions that an agent can load, and the signs that it has.
#[derive(Debug, Clone)]
pub struct Loadable {
    /// Relative to the root.
    pub path: String,
    kind: Kind,
    names: Vec<String>,
    plugin: Option<String>,
    /// The end of its main file's path in a trial.
    main: String,
    opening: Vec<String>,
}

impl<'a> Staged<'a> {
    /// With nothing around it, and its hooks off.
    pub fn alone(subject: &'a Subject, place: String, text: String) -> Self {
        Self { subject, place, text, plugin: None, others: Vec::new(), with_hooks: false }
    }

    /// The name in its frontmatter, which some hosts go by.
    pub fn declared_name(&self) -> String {
        Frontmatter::of(&self.text).text("name").unwrap_or_else(|| self.subject.name.clone())
    }

    /// What follows the slash when a user calls it, outside a plugin.
    pub fn slash_name(&self) -> String {
        self.subject.name.replace('/', ":")
    }

    /// A prompt without the subject's own slash name in front, however that is spelt.
    pub fn arguments<'p>(&self, prompt: &'p str) -> &'p str {
        let trimmed = prompt.trim_start();
        let (first, rest) = trimmed.split_once(char::is_whitespace).unwrap_or((trimmed, ""));
        let is_call = first.strip_prefix('/').is_some_and(|name| self.loadable().is_called(name));
        if is_call { rest.trim_start() } else { prompt }
    }

    pub fn loadable(&self) -> Loadable {
        let Subject { kind, path, name, .. } = self.subject;
        let plugin = self.plugin.as_ref().map(|plugin| plugin.name.as_str());
        Loadable::new(*kind, path, name, &self.place, &self.text, plugin)
    }

    /// A whole plugin is picked when any part of it is.
    pub fn is_picked_in(&self, transcript: &Transcript) -> bool {
        match self.subject.kind {
            Kind::Plugin => self.others.iter().any(|part| part.loaded_at(transcript).is_some()),
            _ => self.loadable().loaded_at(transcript).is_some(),
        }
    }

    /// The paths of the others that came into play, earliest first.
    pub fn others_in(&self, transcript: &Transcript) -> Vec<String> {
        let loaded = |other: &Loadable| Some((other.loaded_at(transcript)?, other.path.clone()));
        let mut loaded: Vec<_> = self.others.iter().filter_map(loaded).collect();
        loaded.sort();
        loaded.into_iter().map(|(_, path)| path).collect()
    }
}

impl Loadable {
    pub fn new(
        kind: Kind,
        path: &str,
        name: &str,
        place: &str,
        text: &str,
        plugin: Option<&str>,
    ) -> Self {
        let names = [name.replace('/', ":")].into_iter().chain(Frontmatter::of(text).text("name"));
        let place = place.trim_start_matches("../");
        let lines = frontmatter::body(text).lines().map(str::trim).filter(|line| !line.is_empty());
        let opening = lines.take(OPENING_LINES);
        Self {
            path: path.to_owned(),
            kind,
            names: names.collect(),
            plugin: plugin.map(|plugin| format!("{plugin}:")),
            main: if kind == Kind::Skill { format!("{place}/{SKILL_FILE}") } else { place.into() },
            opening: opening
                .map(|line| line[..line.floor_char_boundary(LINE_START)].into())
                .collect(),
        }
    }

    pub fn is_called(&self, name: &str) -> bool {
        let name = name.trim_start_matches('/').replace('/', ":");
        // In a plugin, the names of folders may stand between its prefix and its own name.
        let in_plugin = self.plugin.as_ref().and_then(|prefix| name.strip_prefix(prefix));
        let ends_with = |own: &str| in_plugin.is_some_and(|rest| format!(":{rest}").ends_with(own));
        self.names.iter().any(|own| *own == name || ends_with(&format!(":{own}")))
    }

    /// The first step that shows it in play: by the agent's own account, or because it was read.
    pub fn loaded_at(&self, transcript: &Transcript) -> Option<usize> {
        // A skill and a subagent may share a name, and starting the one does not load the other.
        let other_role = if self.kind == Kind::Subagent { Role::Skill } else { Role::Subagent };
        let mut namesakes = 0_usize;
        transcript.steps.iter().position(|step| match step {
            Step::Skill { name } if self.is_called(name) => {
                namesakes.checked_sub(1).map(|fewer| namesakes = fewer).is_none()
            }
            Step::Tool(call) if call.role == other_role => {
                namesakes += usize::from(!call.failed && self.is_named_by(call));
                false
            }
            Step::Tool(call) => self.is_loaded_by(call, transcript),
            _ => false,
        })
    }

    fn is_loaded_by(&self, call: &ToolCall, transcript: &Transcript) -> bool {
        let names_its_file = || !call.failed && call.input_text().contains(&self.main);
        match call.role {
            Role::Skill => !call.failed && self.is_named_by(call),
            Role::Read => names_its_file() || self.is_shown_by(call),
            // Somebody's own program need not report what its tools printed.
            Role::Shell if transcript.agent == "command" && call.output.is_empty() => {
                names_its_file()
            }
            Role::Shell => self.is_shown_by(call),
            _ => false,
        }
    }

    fn is_named_by(&self, call: &ToolCall) -> bool {
        call.brings_in().iter().any(|name| self.is_called(name))
    }

    /// Siblings may start with the same lines, so the call must also tell which one it showed.
    fn is_shown_by(&self, call: &ToolCall) -> bool {
        let (input, output) = (call.input_text(), &call.output);
        let tells_which = |name: &String| {
            let name = name.rsplit(':').next().unwrap_or(name);
            let is_in_path = input.split(['/', ' ', '\'', '"', '.', ';']).any(|word| word == name);
            is_in_path || output.lines().any(|line| line.trim().ends_with(&format!("name: {name}")))
        };
        // A body of some length is its own proof, as after `cat */SKILL.md`.
        let is_distinctive = self.opening.iter().map(String::len).sum::<usize>() >= 80;
        !self.opening.is_empty()
            && self.opening.iter().all(|line| output.contains(line))
            && (self.names.iter().any(tells_which) || (is_distinctive && !output.contains("name:")))
    }
}
