//! One case, as a scenario. Every key ends up somewhere: in what is played, in a criterion, or in
//! the note.

use serde_json::Value;

use super::attachments::Folders;
use super::{
    CaseEntry, Fields, SCAFFOLD, assertion, first_text, holds_cases, is_inherited, items, text_of,
    trigger_list,
};
use crate::formats::{ids, limits};
use crate::model::exam::{Call, Check, Criterion, Invoke, Scenario};

const PROMPTS: &[&str] = &[
    "prompt",
    "query",
    "question",
    "task",
    "user_prompt",
    "user_message",
    "user_input",
    "input",
    "request",
    "text",
];
const CRITERIA_LISTS: &[&str] = &[
    "assertions",
    "assert",
    "expectations",
    "expected_behavior",
    "expected_behaviors",
    "expected_behaviour",
    "expected_behaviours",
    "criteria",
    "success_criteria",
    "checks",
    "graders",
    "graded_dimensions",
    "rubric",
];
/// Descriptions of a good answer. They are judged where a case has no list of criteria.
const MODEL_ANSWERS: &[&str] = &[
    "expected_output",
    "ground_truth",
    "expected",
    "expected_outcome",
    "expected_result",
    "expected_answer",
    "expected_response",
];
const FILES: &[&str] =
    &["files", "input_files", "attachments", "fixture", "fixtures", "state_fixture"];
/// They change what the agent starts from, in a way that no scenario can.
const SETTINGS: &[&str] =
    &["setup", "setup_script", "context", "history", "messages", "conversation", "system_prompt"];
/// A key with one of these words asks something of the agent.
const DEMANDS: &[&str] = &[
    "allowed",
    "anti",
    "assert",
    "assertion",
    "assertions",
    "checks",
    "criteria",
    "expect",
    "expectation",
    "expectations",
    "expected",
    "expects",
    "forbidden",
    "maximum",
    "minimum",
    "must",
    "required",
    "rubric",
    "should",
    "validation",
    "validator",
    "validators",
    "verify",
];

pub fn prompt_key(fields: &Fields) -> Option<&'static str> {
    let holds_text = |key: &&str| {
        fields.get(*key).and_then(|value| items(value).first()).is_some_and(Value::is_string)
    };
    PROMPTS.iter().copied().chain(["turns"]).find(holds_text)
}

pub fn is_criteria_list(key: &str) -> bool {
    let prefixes = ["global_", "shared_", "common_", "default_"];
    let bare = prefixes.iter().find_map(|prefix| key.strip_prefix(prefix));
    CRITERIA_LISTS.contains(&bare.unwrap_or(key))
}

/// Whether a key beside the cases is read, or else keeps them from being played.
pub fn is_known_to_groups(key: &str) -> bool {
    is_inherited(key) || is_criteria_list(key) || FILES.contains(&key) || SETTINGS.contains(&key)
}

/// What a group of cases asks of each of them.
pub fn shared_criteria(group: &Fields) -> Vec<Criterion> {
    let defaults = group.get("defaults").and_then(Value::as_object).into_iter().flatten();
    let mut criteria = Vec::new();
    for (key, value) in group.iter().chain(defaults).filter(|(_, it)| !is_blank(it)) {
        // Beside the cases, a `context` in words only describes the file.
        let describes = key == "context" && !value.is_array();
        let sets_up = !describes && [FILES, SETTINGS].concat().contains(&key.as_str());
        if sets_up && !holds_cases(value) {
            criteria.push(Check::unsupported(format!("`{key}` for all cases: {value}")).into());
        } else if value.is_array() && is_criteria_list(key) {
            criteria.extend(items(value).iter().map(assertion::read));
        } else if value.is_array() && trigger_list(key).is_none() && !holds_cases(value) {
            criteria.extend(demand(key, value).into_iter().flatten().map(Criterion::from));
        }
    }
    criteria
}

/// Returns the case's own name too, which may not be unique.
pub fn read(
    CaseEntry { mut fields, group }: CaseEntry,
    folders: &mut Folders,
) -> (String, Scenario) {
    let mut scenario = Scenario { invoke: group.invoke.unwrap_or_default(), ..Scenario::default() };
    for (key, value) in group.defaults {
        let own = fields.entry(key).or_insert(value.clone());
        if let (Value::Object(own), Value::Object(shared)) = (own, value) {
            *own = shared.into_iter().chain(own.clone()).collect();
        }
    }
    let prompt_key = prompt_key(&fields);
    add_turns(&mut scenario, prompt_key.map_or(&Value::Null, |key| &fields[key]));
    if scenario.prompt.is_empty() {
        scenario.prompt = "(missing)".to_owned();
        scenario.criteria.push(Check::unsupported("the case has no prompt").into());
    }
    let has_list = fields.iter().any(|(key, value)| is_criteria_list(key) && !is_blank(value));
    let mut notes = Vec::new();
    for (key, value) in fields.iter().filter(|(key, _)| Some(key.as_str()) != prompt_key) {
        let key = key.as_str();
        match key {
            "expected_skill" if value.is_null() => scenario.invoke = Invoke::Never,
            _ if is_blank(value) => {}
            "id" => {}
            "tags" | "category" | "split" => {
                scenario.tags.extend(items(value).iter().filter_map(text_of));
            }
            "follow_ups" | "followups" | "follow_up" | "turns" => add_turns(&mut scenario, value),
            "incident" | "failure_mode" | "trap" if scenario.incident.is_none() => {
                scenario.incident = Some(shown(value));
            }
            "should_trigger" | "should_activate" | "expected_trigger" | "trigger"
                if let Some(wanted) = truth(value) =>
            {
                scenario.invoke = if wanted { Invoke::Auto } else { Invoke::Never };
            }
            "should_not_trigger" if let Some(unwanted) = truth(value) => {
                scenario.invoke = if unwanted { Invoke::Never } else { Invoke::Auto };
            }
            SCAFFOLD if value != false => match folders.scaffold(&shown(value)) {
                Ok(folder) => scenario.fixture = Some(folder),
                Err(why) => scenario.criteria.push(Check::unsupported(why).into()),
            },
            _ if limits::KEYS.contains(&key) => {}
            _ if FILES.contains(&key) => folders.stage(value, &mut scenario),
            _ if is_criteria_list(key) => {
                scenario.criteria.extend(items(value).iter().map(assertion::read));
            }
            _ if MODEL_ANSWERS.contains(&key) && !value.is_object() && !value.is_boolean() => {
                if has_list {
                    notes.push(format!("{key}: {}", shown(value)));
                } else {
                    scenario.criteria.push(model_answer(value).into());
                }
            }
            _ => match demand(key, value) {
                Some(checks) => scenario.criteria.extend(checks.into_iter().map(Criterion::from)),
                None => {
                    folders.note_unread(key, value);
                    notes.push(format!("{key}: {}", shown(value)));
                }
            },
        }
    }
    scenario.criteria.extend(group.criteria);
    ids::tell_apart(&mut scenario.criteria);
    scenario.note = Some(notes.join("\n")).filter(|note| !note.is_empty());
    scenario.former = as_first_read(&scenario, &fields).map(Box::new);
    folders.follow_the_prompt(&mut scenario);
    let given = fields.iter().filter(|(key, it)| limits::KEYS.contains(&&***key) && !is_blank(it));
    for (key, value) in given {
        let refused = limits::apply(key, value, &mut scenario).err();
        scenario.criteria.extend(refused.map(|why| Check::unsupported(why).into()));
    }
    // A position would change whenever a case was added above.
    let name = first_text(&fields, &["id", "eval_id", "name", "eval_name"]);
    (name.unwrap_or_else(|| ids::slug(&scenario.prompt)), scenario)
}

/// Release 0.1 read no limits, and did not follow the prompt. It did not hash a scaffold, so its
/// receipt for such a case says nothing.
fn as_first_read(scenario: &Scenario, fields: &Fields) -> Option<Scenario> {
    let has = |key: &&str| fields.get(*key).is_some_and(|value| !is_blank(value));
    let may_differ = !scenario.attach.is_empty() || limits::KEYS.iter().any(has);
    (may_differ && ![SCAFFOLD, "env"].iter().any(has)).then(|| scenario.clone())
}

fn add_turns(scenario: &mut Scenario, turns: &Value) {
    for turn in items(turns) {
        match text_of(turn) {
            Some(text) if scenario.prompt.is_empty() => scenario.prompt = text,
            Some(text) => scenario.follow_ups.push(text),
            None if turn.is_string() => {}
            None => scenario.criteria.push(Check::unsupported(format!("the turn {turn}")).into()),
        }
    }
}

fn model_answer(answer: &Value) -> Check {
    Check::judged(format!("The outcome agrees in substance with this: {}", shown(answer)))
}

/// The checks for a key of a case's own invention. `None` if it only describes the case.
fn demand(key: &str, value: &Value) -> Option<Vec<Check>> {
    let cannot = || vec![Check::unsupported(format!("`{key}`: {value}"))];
    if SETTINGS.contains(&key) {
        return Some(cannot());
    }
    if ["expected_skill", "allowed_tools"].contains(&key)
        || !key.split('_').any(|word| DEMANDS.contains(&word))
    {
        return None;
    }
    let texts: Option<Vec<_>> = items(value).iter().map(Value::as_str).collect();
    let Some(texts) = texts else { return Some(cannot()) };
    let each = |check: &dyn Fn(&str) -> Option<Check>| {
        texts.iter().map(|text| check(text)).collect::<Option<_>>().unwrap_or_else(cannot)
    };
    Some(match key {
        "required_artifacts" | "required_files" | "expected_files" => each(&assertion::artifact),
        "expected_script" => each(&|script| {
            let input = Some(regex::escape(script).try_into().ok()?);
            Some(Check::Called(Call { input, ..Call::default() }))
        }),
        _ if ["forbidden", "must_not", "should_not", "anti"].iter().any(|no| key.contains(no)) => {
            let label = key.replace('_', " ");
            each(&|text| Some(Check::judged(format!("This is absent ({label}): {text}"))))
        }
        _ => vec![Check::judged(format!(
            "The outcome meets this ({}): {}",
            key.replace('_', " "),
            texts.join("; ")
        ))],
    })
}

fn truth(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| value.as_str()?.trim().to_lowercase().parse().ok())
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        _ => false,
    }
}

fn shown(value: &Value) -> String {
    let parts = items(value).iter().map(|item| text_of(item).unwrap_or_else(|| item.to_string()));
    parts.collect::<Vec<_>>().join("; ")
}
