//! What a host's own settings turn off.

use std::path::{Path, PathBuf};

use serde_json::Value;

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

pub enum SwitchTarget {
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
pub struct SettingsFile<'a> {
    pub settings: Value,
    /// As it is shown.
    pub path: String,
    pub switches: &'a mut Switches,
}

impl SettingsFile<'_> {
    pub fn at(&self, key: &str) -> Value {
        key.split('.').fold(&self.settings, |value, part| &value[part]).clone()
    }

    pub fn add(&mut self, key: &str, target: SwitchTarget, effect: Effect) {
        let source = format!("`{key}` in {}", self.path);
        self.switches.list.push(Switch { target, effect, source });
    }

    pub fn set(&mut self, key: &str, name: &str, effect: Effect) {
        self.add(key, SwitchTarget::Name(name.to_owned()), effect);
    }

    pub fn set_listed(&mut self, key: &str, effect: Effect) {
        for name in self.at(key).as_array().into_iter().flatten().filter_map(Value::as_str) {
            self.set(key, name, effect);
        }
    }

    pub fn all_off_unless(&mut self, key: &str) {
        if self.at(key) == false {
            self.set(key, "*", Effect::Off);
        }
    }
}
