//! The names of the things that the ratchet holds.
//!
//! Acceptances and sessions store a key as text, such as `scenario greets > trials`. That text is
//! the key's identity and its order, so it never changes, and any text reads back as it was written.

use std::cmp::Ordering;
use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

/// Between a whole and its part.
const IN: &str = " > ";

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Key {
    Exam,
    /// Stands for an exam whose earlier version cannot be read.
    EarlierExam,
    /// A threshold of every scenario at once.
    Threshold(Threshold),
    Covers(String),
    /// By its id.
    Scenario(String),
    InScenario(String, ScenarioPart),
    /// A folder from which an exam's commands may read.
    Folder(String),
    InFolder(String, String),
    Setting(Setting),
    InList(List, String),
    /// By the host's name for the event.
    Hook(String),
    /// A record that must stay, by its path.
    Record(String),
    /// A host's switch for all its hooks, or a key of a later release.
    Other(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ScenarioPart {
    /// By the digest of what it asks.
    Criterion(String),
    Threshold(Threshold),
    /// Whether `[gate] tags` lets the stop hook ask for the scenario.
    AtTheStop,
    Skip,
    /// Any other, such as `prompt` or `tag smoke`.
    Field(String),
}

/// An exam file sets these for all its scenarios, and a subject may have several exam files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Threshold {
    Trials,
    PassRate,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
pub enum Setting {
    #[strum(serialize = "the settings file")]
    File,
    #[strum(serialize = "gate.when")]
    When,
    #[strum(serialize = "gate.require")]
    Require,
    #[strum(serialize = "gate.freshness")]
    Freshness,
    #[strum(serialize = "gate.max_blocks")]
    MaxBlocks,
    #[strum(serialize = "gate.imported")]
    Imported,
    /// That the list has any entry.
    #[strum(serialize = "gate.tags")]
    Tags,
    #[strum(serialize = "run.trials")]
    Trials,
    #[strum(serialize = "guard.mode")]
    GuardMode,
}

/// A setting with a term for each of its entries.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
pub enum List {
    #[strum(serialize = "gate.tags")]
    Tags,
    #[strum(serialize = "roots")]
    Roots,
    #[strum(serialize = "exclude")]
    Exclude,
    #[strum(serialize = "guard.own")]
    GuardOwn,
}

impl Threshold {
    pub const ALL: [Self; 2] = [Self::Trials, Self::PassRate];
}

impl Key {
    pub fn scenario(id: &str) -> Self {
        Self::Scenario(escape(id))
    }

    pub fn in_scenario(id: &str, part: ScenarioPart) -> Self {
        Self::InScenario(escape(id), part)
    }

    pub fn criterion(scenario: &str, digest: &str) -> Self {
        Self::in_scenario(scenario, ScenarioPart::Criterion(digest.to_owned()))
    }

    pub fn folder(path: &str) -> Self {
        Self::Folder(escape(path))
    }

    pub fn in_folder(path: &str, file: &str) -> Self {
        Self::InFolder(escape(path), file.to_owned())
    }

    /// The key of the term that this one comes and goes with.
    pub fn whole(&self) -> Option<Self> {
        match self {
            Self::Threshold(_) | Self::Covers(_) => Some(Self::Exam),
            Self::InScenario(id, _) => Some(Self::Scenario(id.clone())),
            Self::InFolder(folder, _) => Some(Self::Folder(folder.clone())),
            Self::InList(List::Tags, _) => Some(Self::Setting(Setting::Tags)),
            _ => None,
        }
    }

    /// For one scenario's threshold, the key of that threshold in every scenario.
    pub fn for_every_scenario(&self) -> Option<Self> {
        match self {
            Self::InScenario(_, ScenarioPart::Threshold(threshold)) => {
                Some(Self::Threshold(*threshold))
            }
            _ => None,
        }
    }

    /// The text, in pieces, so that comparing two keys allocates nothing.
    fn text(&self) -> impl Iterator<Item = &str> {
        let (whole, part) = match self {
            Self::Exam => (["exam", "", ""], None),
            Self::EarlierExam => (["earlier exam", "", ""], None),
            Self::Threshold(threshold) => (["exam", "", ""], Some([threshold.into(), ""])),
            Self::Covers(path) => (["exam", "", ""], Some(["covers ", path])),
            Self::Scenario(id) => (["scenario ", id, ""], None),
            Self::InScenario(id, part) => (["scenario ", id, ""], Some(part.text())),
            Self::Folder(folder) => (["files in ", folder, ""], None),
            Self::InFolder(folder, file) => (["files in ", folder, ""], Some([file, ""])),
            Self::Setting(setting) => ([setting.into(), "", ""], None),
            Self::InList(list, entry) => ([list.into(), "", ""], Some([entry, ""])),
            Self::Hook(event) => (["the ", event, " hook"], None),
            Self::Record(text) | Self::Other(text) => ([text.as_str(), "", ""], None),
        };
        whole.into_iter().chain(part.into_iter().flat_map(|[start, rest]| [IN, start, rest]))
    }

    fn known(text: &str) -> Option<Self> {
        let (whole, part) = text.split_once(IN).map_or((text, None), |(a, b)| (a, Some(b)));
        if let Some(id) = whole.strip_prefix("scenario ") {
            return Some(match part {
                Some(part) => Self::InScenario(id.into(), ScenarioPart::read(part)),
                None => Self::Scenario(id.into()),
            });
        }
        if let Some(folder) = whole.strip_prefix("files in ") {
            return Some(match part {
                Some(file) => Self::InFolder(folder.into(), file.into()),
                None => Self::Folder(folder.into()),
            });
        }
        let hook = || Some(Self::Hook(text.strip_prefix("the ")?.strip_suffix(" hook")?.into()));
        match (whole, part) {
            ("exam", None) => Some(Self::Exam),
            ("earlier exam", None) => Some(Self::EarlierExam),
            ("exam", Some(part)) => match part.strip_prefix("covers ") {
                Some(path) => Some(Self::Covers(path.into())),
                None => part.parse().ok().map(Self::Threshold),
            },
            (list, Some(entry)) => list.parse().ok().map(|list| Self::InList(list, entry.into())),
            (setting, None) => setting.parse().ok().map(Self::Setting).or_else(hook),
        }
    }
}

impl ScenarioPart {
    fn text(&self) -> [&str; 2] {
        match self {
            Self::Criterion(digest) => ["criterion ", digest],
            Self::Threshold(threshold) => [threshold.into(), ""],
            Self::AtTheStop => ["at the stop", ""],
            Self::Skip => ["skip", ""],
            Self::Field(name) => [name, ""],
        }
    }

    fn read(text: &str) -> Self {
        match text.strip_prefix("criterion ") {
            Some(digest) => Self::Criterion(digest.into()),
            None if text == "at the stop" => Self::AtTheStop,
            None if text == "skip" => Self::Skip,
            None => text.parse().map_or_else(|_| Self::Field(text.into()), Self::Threshold),
        }
    }
}

/// Keeps the name of a whole from being read as a whole and a part.
fn escape(name: &str) -> String {
    name.replace(IN, ">")
}

impl From<String> for Key {
    fn from(text: String) -> Self {
        match Self::known(&text) {
            Some(key) => key,
            None if text.ends_with(".json") => Self::Record(text),
            None => Self::Other(text),
        }
    }
}

impl FromStr for Key {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(text.to_owned().into())
    }
}

impl From<Key> for String {
    fn from(key: Key) -> Self {
        key.to_string()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().try_for_each(|piece| f.write_str(piece))
    }
}

impl fmt::Display for ScenarioPart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text().concat())
    }
}

impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        self.text().flat_map(str::bytes).cmp(other.text().flat_map(str::bytes))
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Key {}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Every kind of key, with the text that released versions have stored for it.
    fn stored() -> Vec<(Key, &'static str)> {
        let part = |part| Key::in_scenario("a > b", part);
        vec![
            (Key::Exam, "exam"),
            (Key::EarlierExam, "earlier exam"),
            (Key::Threshold(Threshold::Trials), "exam > trials"),
            (Key::Threshold(Threshold::PassRate), "exam > pass_rate"),
            (Key::Covers("a > b.json".into()), "exam > covers a > b.json"),
            (Key::scenario("a > b"), "scenario a>b"),
            (Key::criterion("a", "0f"), "scenario a > criterion 0f"),
            (part(ScenarioPart::Threshold(Threshold::PassRate)), "scenario a>b > pass_rate"),
            (part(ScenarioPart::AtTheStop), "scenario a>b > at the stop"),
            (part(ScenarioPart::Skip), "scenario a>b > skip"),
            (part(ScenarioPart::Field("tag trials".into())), "scenario a>b > tag trials"),
            (Key::folder("a > b"), "files in a>b"),
            (Key::in_folder("a > b", "c > d.json"), "files in a>b > c > d.json"),
            (Key::Setting(Setting::File), "the settings file"),
            (Key::Setting(Setting::When), "gate.when"),
            (Key::Setting(Setting::Require), "gate.require"),
            (Key::Setting(Setting::Freshness), "gate.freshness"),
            (Key::Setting(Setting::MaxBlocks), "gate.max_blocks"),
            (Key::Setting(Setting::Imported), "gate.imported"),
            (Key::Setting(Setting::Tags), "gate.tags"),
            (Key::Setting(Setting::Trials), "run.trials"),
            (Key::Setting(Setting::GuardMode), "guard.mode"),
            (Key::InList(List::Tags, "smoke".into()), "gate.tags > smoke"),
            (Key::InList(List::Roots, "skills".into()), "roots > skills"),
            (Key::InList(List::Exclude, "*.json".into()), "exclude > *.json"),
            (Key::InList(List::GuardOwn, "a > b".into()), "guard.own > a > b"),
            (Key::Hook("Stop".into()), "the Stop hook"),
            (Key::Record("receipts/failed/a.json".into()), "receipts/failed/a.json"),
            (Key::Other("disableAllHooks".into()), "disableAllHooks"),
            (Key::Other("exam > votes".into()), "exam > votes"),
        ]
    }

    #[test]
    fn each_kind_keeps_its_stored_text() {
        for (key, text) in stored() {
            assert_eq!(key.to_string(), text);
            // Equality goes by the text, so it would not tell one kind from another.
            assert_eq!(format!("{:?}", Key::from(text.to_owned())), format!("{key:?}"));
        }
    }

    /// Noise, and the words of real keys in any order.
    fn texts() -> impl Strategy<Value = String> {
        let words = stored().into_iter().flat_map(|(_, text)| text.split_inclusive(' '));
        let words = words.flat_map(|word| [word, word.trim_end(), IN]).map(str::to_owned);
        let piece = prop_oneof![6 => prop::sample::select(Vec::from_iter(words)), 1 => ".{0,3}"];
        prop::collection::vec(piece, 0..6).prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_text_reads_back_as_it_was_written(text in texts()) {
            let key: Key = serde_json::from_value(text.as_str().into()).unwrap();
            prop_assert_eq!(serde_json::to_value(&key).unwrap(), text.as_str());
            prop_assert_eq!(text.parse::<Key>().unwrap().to_string(), text);
        }

        #[test]
        fn keys_sort_as_their_texts_do(a in texts(), b in texts(), start in texts()) {
            let (a, b) = (format!("{start}{a}"), format!("{start}{b}"));
            prop_assert_eq!(Key::from(a.clone()).cmp(&Key::from(b.clone())), a.cmp(&b));
        }
    }
}
