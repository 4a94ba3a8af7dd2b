//! What a host's own settings turn off.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{LoadReport, Places};
use crate::formats::settings;
use crate::root;

#[derive(Default)]
pub struct Switches {
    /// The last one that fits a skill decides.
    list: Vec<Switch>,
    pub omits_descriptions: bool,
}

pub struct Switch {
    target: SwitchTarget,
    pub effect: Effect,
    /// The key and the file.
    pub source: String,
}

enum SwitchTarget {
    /// A name, or a glob of names.
    Name(String),
    Path(PathBuf),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    On,
    NoDescription,
    NamedOnly,
    Off,
}

impl Switches {
    pub fn deciding(&self, name: &str, file: &Path) -> Option<&Switch> {
        self.list.iter().rfind(|switch| match &switch.target {
            SwitchTarget::Name(pattern) => {
                let fits = |glob: globset::Glob| glob.compile_matcher().is_match(name);
                pattern == name || globset::Glob::new(pattern).is_ok_and(fits)
            }
            SwitchTarget::Path(path) => root::real(path) == root::real(file),
        })
    }
}

/// One settings file, and the switches found so far.
struct SettingsFile<'a> {
    settings: Value,
    file: String,
    switches: &'a mut Switches,
}

impl SettingsFile<'_> {
    fn at(&self, key: &str) -> Value {
        key.split('.').fold(&self.settings, |value, part| &value[part]).clone()
    }

    fn add(&mut self, key: &str, target: SwitchTarget, effect: Effect) {
        let source = format!("`{key}` in {}", self.file);
        self.switches.list.push(Switch { target, effect, source });
    }

    fn set(&mut self, key: &str, name: &str, effect: Effect) {
        self.add(key, SwitchTarget::Name(name.to_owned()), effect);
    }

    fn set_listed(&mut self, key: &str, effect: Effect) {
        for name in self.at(key).as_array().into_iter().flatten().filter_map(Value::as_str) {
            self.set(key, name, effect);
        }
    }

    fn all_off_unless(&mut self, key: &str) {
        if self.at(key) == false {
            self.set(key, "*", Effect::Off);
        }
    }
}

/// Reads `files`, weakest first.
fn gather(
    places: &Places,
    report: &mut LoadReport,
    files: &[&str],
    read: fn(&mut SettingsFile),
) -> Switches {
    let mut switches = Switches::default();
    for path in files.iter().flat_map(|file| places.resolve(file).into_iter().rev()) {
        match settings::read(&path) {
            Ok(settings) => read(&mut SettingsFile {
                settings,
                file: places.shown(&path),
                switches: &mut switches,
            }),
            Err(error) => report.warnings.push(error.one_line()),
        }
    }
    switches
}

pub fn claude_code(places: &Places, report: &mut LoadReport) -> Switches {
    let files = ["~/.claude/settings.json", ".claude/settings.json", ".claude/settings.local.json"];
    gather(places, report, &files, |source| {
        for (name, value) in source.at("skillOverrides").as_object().into_iter().flatten() {
            let effect = match value.as_str() {
                Some("off") => Effect::Off,
                Some("user-invocable-only") => Effect::NamedOnly,
                Some("name-only") => Effect::NoDescription,
                _ => Effect::On,
            };
            source.set("skillOverrides", name, effect);
        }
    })
}

pub fn codex(places: &Places, report: &mut LoadReport) -> Switches {
    gather(places, report, &["~/.codex/config.toml"], |source| {
        source.switches.omits_descriptions = source.at("features.omit_skill_descriptions") != false;
        for entry in source.at("skills.config").as_array().into_iter().flatten() {
            let by_path = entry["path"].as_str().map(|path| SwitchTarget::Path(path.into()));
            let by_name = entry["name"].as_str().map(|name| SwitchTarget::Name(name.into()));
            let effect = if entry["enabled"] == false { Effect::Off } else { Effect::On };
            if let Some(target) = by_path.or(by_name) {
                source.add("skills.config", target, effect);
            }
        }
    })
}

pub fn gemini(places: &Places, report: &mut LoadReport) -> Switches {
    gather(places, report, &["~/.gemini/settings.json", ".gemini/settings.json"], |source| {
        source.set_listed("skills.disabled", Effect::Off);
        source.all_off_unless("skills.enabled");
    })
}

pub fn omp(places: &Places, report: &mut LoadReport) -> Switches {
    gather(places, report, &["~/.omp/agent/config.yml", ".omp/config.yml"], |source| {
        if !source.at("skills.includeSkills")[0].is_null() {
            source.set("skills.includeSkills", "*", Effect::Off);
            source.set_listed("skills.includeSkills", Effect::On);
        }
        source.set_listed("skills.ignoredSkills", Effect::Off);
        source.all_off_unless("skills.enabled");
    })
}

pub fn copilot(places: &Places, report: &mut LoadReport) -> Switches {
    gather(places, report, &["~/.copilot/settings.json"], |source| {
        source.set_listed("disabledSkills", Effect::Off);
    })
}

pub fn opencode(places: &Places, report: &mut LoadReport) -> Switches {
    let files = [
        "~/.config/opencode/opencode.json",
        "~/.config/opencode/opencode.jsonc",
        "opencode.json",
        "opencode.jsonc",
    ];
    gather(places, report, &files, |source| {
        const KEY: &str = "permission.skill";
        let permission = source.at(KEY);
        let for_all = permission.is_string().then_some(("*", &permission));
        let each = permission.as_object().into_iter().flatten();
        for (pattern, action) in each.map(|(name, action)| (name.as_str(), action)).chain(for_all) {
            source.set(KEY, pattern, if action == "deny" { Effect::Off } else { Effect::On });
        }
    })
}
