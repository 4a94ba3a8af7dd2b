//! `evals.json` and trigger sets. They have no specification, so they are read by shape: a case is
//! whatever has a prompt, and a key is known by any of the names that people give it.

mod assertion;
mod attachments;
mod case;
mod scaffold;

use serde_json::Value;

use self::attachments::Folders;
use super::ids::{self, Ids};
use super::mocks::Mocks;
use super::suite::{Owner, Suite};
use super::{Fields, Loaded, limits};
use crate::error::{Error, Result};
use crate::model::exam::{Criterion, Exam, Invoke};
use crate::root::Root;

/// Keys of lists whose every entry is a case.
const CASE_LISTS: &[&str] =
    &["evals", "cases", "test_cases", "tests", "queries", "scenarios", "evaluations", "prompts"];

/// Keys that name the skill that a file or a case is for.
const SKILL_NAMES: &[&str] = &["skill_name", "skill", "expected_skill"];
const SCAFFOLD: &str = "scaffold";

/// A case, with what the lists around it say of it.
struct CaseEntry {
    fields: Fields,
    group: CaseDefaults,
}

/// What holds for every case in a list.
#[derive(Clone, Default)]
struct CaseDefaults {
    invoke: Option<Invoke>,
    criteria: Vec<Criterion>,
    /// Limits and a scaffold, for the cases that have none of their own.
    defaults: Fields,
    skill: Option<String>,
}

pub fn load(
    root: &Root,
    path: &str,
    text: String,
    suite: Option<&Suite>,
) -> Result<(Loaded, Vec<Owner>)> {
    let json: Value = serde_json::from_str(&text).map_err(|error| not_json(path, &text, &error))?;
    let mut entries = Vec::new();
    collect(&json, &CaseDefaults::default(), &mut entries);
    let is_empty_list = |value: &Value| value.as_array().is_some_and(Vec::is_empty);
    let meant_empty = entries.is_empty()
        && (is_empty_list(&json) || CASE_LISTS.iter().any(|key| is_empty_list(&json[key])));
    if !meant_empty && !entries.iter().any(|entry| case::prompt_key(&entry.fields).is_some()) {
        return Err(Error::new("no case in this file has a prompt")
            .at(path, &text, 0..0)
            .hint(r#"a case looks like {"prompt": "...", "expectations": ["..."]}"#));
    }

    let file = root.path(path);
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let prefix =
        if stem.eq_ignore_ascii_case("evals") { String::new() } else { format!("{stem}/") };
    let (mut folders, mut ids) = (Folders::around(root, &file, suite), Ids::default());
    let plugins = suite.and_then(Suite::plugin_evals).map(|folder| root.path(folder));
    let mocks = Mocks::read(root, plugins.as_deref().as_slice());
    let (mut scenarios, mut owners) = (Vec::new(), Vec::new());
    for entry in entries {
        let named = entry.group.skill.clone().or_else(|| first_text(&entry.fields, SKILL_NAMES));
        let owner = suite.and_then(|suite| suite.owner(path, named.as_deref()));
        folders.serve(suite.zip(owner).map(|(suite, at)| root.path(&suite.skills[at].path)));
        let (name, mut scenario) = case::read(entry, &mut folders);
        scenario.id = ids.claim(&format!("{prefix}{name}"));
        mocks.give_to(&mut scenario);
        ids::tell_apart(&mut scenario.criteria);
        scenarios.push(scenario);
        owners.push(owner);
    }
    // A file that is one case has had its keys read as a case's.
    let top = json.as_object().map(normal).filter(|top| case::prompt_key(top).is_none());
    for (key, value) in top.iter().flatten().filter(|(key, _)| !case::is_known_to_groups(key)) {
        folders.note_unread(key, value);
    }
    let tried = folders.tried.iter().map(|path| root.relative(path));
    let (inputs, unread) = (tried.chain(mocks.inputs).collect(), folders.unread);
    let exam = Exam { scenarios, ..Exam::default() };
    Ok((Loaded { path: path.to_owned(), text, exam, inputs, unread }, owners))
}

fn not_json(path: &str, text: &str, error: &serde_json::Error) -> Error {
    let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
    let at = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let why = error.to_string();
    let why = why.split(" at line ").next().unwrap_or_default();

    Error::new(format!("this is not valid JSON: {why}"))
        .at(path, text, at..at + 1)
        .hint("JSON has double quotes, no comments, and no comma before a closing bracket")
}

/// Finds the cases in a list, in a bare case, or in groups at any depth.
fn collect(value: &Value, group: &CaseDefaults, found: &mut Vec<CaseEntry>) {
    let entry = |fields| CaseEntry { fields, group: group.clone() };
    match value {
        Value::String(prompt) => {
            found.push(entry(Fields::from_iter([("prompt".into(), prompt.as_str().into())])));
        }
        Value::Array(items) => {
            for item in items {
                let before = found.len();
                collect(item, group, found);
                // An entry that cannot be read still counts, so that it is reported.
                if found.len() == before {
                    found.push(entry(item.as_object().map(normal).unwrap_or_default()));
                }
            }
        }
        Value::Object(fields) => {
            let fields = normal(fields);
            let is_group = fields.iter().any(|(key, value)| {
                (CASE_LISTS.contains(&key.as_str()) && holds_cases(value))
                    || (key == "should_trigger" && value.is_array())
            });
            if case::prompt_key(&fields).is_some() && !is_group {
                return found.push(entry(fields));
            }
            let inner = group.narrowed(&fields);
            for (key, value) in fields.iter().filter(|(_, value)| !value.is_string()) {
                let listed = trigger_list(key).filter(|_| value.is_array());
                let named = CASE_LISTS.contains(&key.as_str()) || listed.is_some();
                if !case::is_criteria_list(key) && (named || holds_cases(value)) {
                    collect(
                        value,
                        &CaseDefaults { invoke: listed.or(group.invoke), ..inner.clone() },
                        found,
                    );
                }
            }
        }
        _ => {}
    }
}

impl CaseDefaults {
    /// The group inside this one whose keys are `fields`.
    fn narrowed(&self, fields: &Fields) -> Self {
        let mut inner = self.clone();
        inner.criteria.extend(case::shared_criteria(fields));
        inner.skill = first_text(fields, SKILL_NAMES).or(inner.skill);
        let listed = fields.get("defaults").and_then(Value::as_object).map(normal);
        let all = fields.iter().chain(listed.iter().flatten());
        let inherited = all.filter(|(key, _)| is_inherited(key));
        inner.defaults.extend(inherited.map(|(key, value)| (key.clone(), value.clone())));
        inner
    }
}

fn is_inherited(key: &str) -> bool {
    key == SCAFFOLD || limits::KEYS.contains(&key)
}

fn holds_cases(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_cases),
        Value::Object(fields) => {
            // `text` and `input` are too common to make a case of what is in no list of cases.
            let is_prompt = |key: &str| ["prompt", "query", "question", "task"].contains(&key);
            fields.iter().any(|(key, value)| {
                let key = snake_case(key);
                (is_prompt(&key) && value.is_string())
                    || (trigger_list(&key).is_some() && value.is_array())
                    || holds_cases(value)
            })
        }
        _ => false,
    }
}

/// What a list of prompts under this key says about picking the skill.
fn trigger_list(key: &str) -> Option<Invoke> {
    match key.trim_end_matches("_queries").trim_end_matches("_cases").trim_end_matches("_prompts") {
        "should_trigger" | "positive" | "positives" => Some(Invoke::Auto),
        "should_not_trigger" | "shouldnt_trigger" | "negative" | "negatives" | "near_neighbor"
        | "near_miss" | "near_misses" => Some(Invoke::Never),
        _ => None,
    }
}

/// The same fields, with one spelling of each key.
fn normal(fields: &Fields) -> Fields {
    fields.iter().map(|(key, value)| (snake_case(key), value.clone())).collect()
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    let mut after_lower = false;
    for c in name.trim().chars() {
        if c.is_uppercase() && after_lower {
            snake.push('_');
        }
        after_lower = c.is_lowercase();
        snake.extend(if matches!(c, '-' | ' ') { '_' } else { c }.to_lowercase());
    }
    snake
}

/// The entries of a list, or else the one value.
fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

/// A text that is not blank, or a number as text.
fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn first_text(fields: &Fields, keys: &[&str]) -> Option<String> {
    keys.iter().find_map(|key| text_of(fields.get(*key)?))
}
