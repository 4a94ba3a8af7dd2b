//! The files in which hosts keep hooks.

use jsonc_parser::ParseOptions;
use serde_json::Value;

use super::extension::BRIDGE;
use super::{Event, Host};
use crate::process::Env;

/// A host's settings file, and the hooks that we put in it.
pub struct HookFile {
    pub path: &'static str,
    /// Tells this file's calls from another's, where a host runs the hooks of both.
    pub origin: &'static str,
    /// Committed, and so read on other machines: it may name no path on this one.
    pub shared: bool,
    pub format: HookFormat,
    pub entries: &'static [HookEntry],
}

#[derive(Clone, Copy)]
pub enum HookFormat {
    /// `{"hooks": {EVENT: [{"matcher", "hooks": [HANDLER]}]}}`
    Grouped { ticks_per_second: u32 },
    /// `{"version": 1, "hooks": {EVENT: [HANDLER]}}`
    Flat { command_key: &'static str, timeout_key: &'static str },
    /// An extension that is ours alone. This is the part of its source that is the host's own.
    Script(&'static str),
}

pub struct HookEntry {
    /// The host's own name for the event.
    pub native: &'static str,
    pub matcher: Option<&'static str>,
    pub event: Event,
    /// The key by which the host limits how often the hook may refuse. It is set to null.
    pub limit_key: Option<&'static str>,
}

impl HookFile {
    pub const fn shared(
        path: &'static str,
        format: HookFormat,
        entries: &'static [HookEntry],
    ) -> Self {
        Self { path, origin: "project", shared: true, format, entries }
    }

    pub const fn local(
        path: &'static str,
        format: HookFormat,
        entries: &'static [HookEntry],
    ) -> Self {
        Self { path, origin: "local", shared: false, format, entries }
    }

    pub const fn personal(
        path: &'static str,
        format: HookFormat,
        entries: &'static [HookEntry],
    ) -> Self {
        Self { path, origin: "user", shared: false, format, entries }
    }

    /// How the file's hooks find this program.
    pub fn program(&self, env: &Env) -> String {
        // Under another name, its lines would not be recognised as ours.
        if self.shared || env.which("skillexam").is_some() || !env.exe.ends_with("skillexam") {
            return "skillexam".to_owned();
        }
        env.exe.to_string_lossy().into_owned()
    }

    /// The whole file, if it is an extension.
    pub fn script(&self, host: &Host, env: &Env) -> Option<String> {
        let HookFormat::Script(source) = self.format else { return None };
        let values =
            [("HOST", host.name), ("ORIGIN", self.origin), ("PROGRAM", &self.program(env))];
        let bridge = values.iter().fold(BRIDGE.to_owned(), |bridge, (name, value)| {
            bridge.replacen(&format!("\"{{{name}}}\""), &Value::from(*value).to_string(), 1)
        });
        Some(format!("{bridge}\n{source}"))
    }

    /// The host's names for the events at which `text` calls our hook.
    pub fn turns_on(&self, host: &Host, text: &str) -> Vec<&'static str> {
        let settings = self.settings(text);
        let is_on = |entry: &&HookEntry| {
            let event = entry.event.name();
            if matches!(self.format, HookFormat::Script(_)) {
                let code = || text.lines().filter(|line| !line.trim_start().starts_with("//"));
                return [entry.native, event]
                    .iter()
                    .all(|name| code().any(|line| line.contains(&format!("\"{name}\""))));
            }
            let elements = settings["hooks"][entry.native].as_array().into_iter().flatten();
            let handlers = elements.flat_map(|element| {
                element["hooks"].as_array().map_or(std::slice::from_ref(element), Vec::as_slice)
            });
            let mut commands =
                handlers.filter_map(|handler| handler[self.format.command_key()].as_str());
            let call = format!(" hook {} {event}", host.name);
            commands.any(|command| is_our_command(command) && command.contains(&call))
        };
        self.entries.iter().filter(is_on).map(|entry| entry.native).collect()
    }

    /// The key in `text` that keeps our hooks from running.
    pub fn off_switch(&self, host: &Host, text: &str) -> Option<&'static str> {
        (host.hooks.off_switch)(&self.settings(text))
    }

    /// Whether `text` gives a value to a key such as `a.b`.
    pub fn sets(&self, text: &str, key: &str) -> bool {
        self.settings(text).pointer(&format!("/{}", key.replace('.', "/"))).is_some()
    }

    /// Whether `text` is JSON only by liberties that we take and the host may not.
    pub fn is_loose_json(&self, host: &Host, text: &str) -> bool {
        let strict = ParseOptions {
            allow_comments: host.hooks.reads_comments,
            allow_trailing_commas: false,
            ..ParseOptions::default()
        };
        let json = text.trim_start_matches('\u{feff}');
        self.settings(text).is_object() && jsonc_parser::parse_to_value(json, &strict).is_err()
    }

    /// Null if it cannot be parsed: the host would run none of its hooks either.
    pub fn settings(&self, text: &str) -> Value {
        let json = text.trim_start_matches('\u{feff}');
        jsonc_parser::parse_to_serde_value(json, &Default::default()).unwrap_or_default()
    }
}

impl HookFormat {
    pub fn command_key(self) -> &'static str {
        match self {
            Self::Flat { command_key, .. } => command_key,
            _ => "command",
        }
    }

    /// The key of a handler's time limit, and how many of its units make a second.
    pub fn timeout(self) -> (&'static str, u32) {
        match self {
            Self::Grouped { ticks_per_second } => ("timeout", ticks_per_second),
            Self::Flat { timeout_key, .. } => (timeout_key, 1),
            Self::Script(_) => ("timeout", 1),
        }
    }

    pub fn is_our_script(text: &str) -> bool {
        BRIDGE.lines().next().is_some_and(|mark| text.contains(mark))
    }
}

impl HookEntry {
    pub const fn on(native: &'static str, event: Event) -> Self {
        Self { native, matcher: None, event, limit_key: None }
    }

    pub const fn only(self, tools: &'static str) -> Self {
        Self { matcher: Some(tools), ..self }
    }

    pub const fn without_limit(self, key: &'static str) -> Self {
        Self { limit_key: Some(key), ..self }
    }
}

/// Whether a command line is a call of our hook, and not something that merely mentions it.
pub fn is_our_command(command: &str) -> bool {
    let words = shlex::split(command).unwrap_or_default();
    matches!(words.as_slice(), [program, verb, ..] if verb == "hook" && program.rsplit('/').next() == Some("skillexam"))
}
