//! One assertion, as a criterion. What is not wholly understood is unsupported, never guessed at.

use serde_json::Value;

use super::{Fields, first_text, items, normal, snake_case, text_of};
use crate::model::exam::{Check, Criterion, FileCheck, Pattern, TextCheck};

const SENTENCES: &[&str] = &[
    "text",
    "rubric",
    "assertion",
    "criterion",
    "criteria",
    "expectation",
    "check",
    "statement",
    "prompt",
    "question",
    "description",
];
const OPERANDS: &[&str] = &[
    "value",
    "values",
    "phrase",
    "phrases",
    "pattern",
    "regex",
    "substring",
    "needle",
    "expected",
    "keywords",
    "text",
];
/// Keys that label an assertion, and do not change what it asks.
const LABELS: &[&str] = &[
    "id",
    "name",
    "type",
    "kind",
    "weight",
    "points",
    "severity",
    "priority",
    "critical",
    "required",
    "category",
    "tags",
    "trap",
    "note",
    "notes",
    "reason",
    "rationale",
    "why",
    "message",
    "passed",
    "evidence",
];
const MODIFIERS: &[&str] =
    &["path", "file", "target", "flags", "case_sensitive", "ignore_case", "negated", "negate"];
/// Words in the types of assertions that are a sentence for a model or a person to weigh.
const JUDGED: &[&str] = &[
    "llm",
    "judge",
    "model",
    "rubric",
    "semantic",
    "qualitative",
    "quality",
    "subjective",
    "behavior",
    "behaviour",
    "behavioral",
    "content",
    "structure",
    "structural",
    "format",
    "process",
    "correctness",
    "completeness",
    "accuracy",
    "style",
    "tone",
    "safety",
    "output",
    "text",
    "boolean",
    "positive",
];

#[derive(Clone, Copy, PartialEq)]
enum AssertionKind {
    Judged,
    FileExists,
    Contains,
    ContainsAny,
    Regex,
}

pub fn read(assertion: &Value) -> Criterion {
    let fields = assertion.as_object().map(normal).unwrap_or_default();
    let check = match assertion {
        Value::String(sentence) => Some(Check::judged(sentence.clone())),
        _ => check(&fields),
    };
    let id = first_text(&fields, &["id", "name"]).and_then(|id| id.try_into().ok());
    let check = check.filter(|check| check.validate().is_ok());
    Criterion {
        id,
        check: check.unwrap_or_else(|| Check::unsupported(assertion.to_string())),
        turn: None,
    }
}

/// A file that must exist somewhere in the workspace. `<name>` stands for any name.
pub fn artifact(path: &str) -> Option<Check> {
    let parts: Vec<_> = path.split(['<', '>']).step_by(2).collect();
    let path = format!("**/{}", parts.join("*")).try_into().ok()?;
    Some(Check::File(FileCheck { path, ..FileCheck::default() }))
}

fn check(fields: &Fields) -> Option<Check> {
    let (kind, negated, own_key) = kind_of(fields)?;
    let operand_key = own_key.or_else(|| {
        OPERANDS
            .iter()
            .copied()
            .find(|key| fields.contains_key(*key) && kind != AssertionKind::Judged)
    });
    let understood = |key: &str| {
        LABELS.contains(&key)
            || SENTENCES.contains(&key)
            || Some(key) == operand_key
            || (kind == AssertionKind::Judged && key == "value")
            || (kind != AssertionKind::Judged && MODIFIERS.contains(&key))
    };
    if !fields.keys().all(|key| understood(key)) {
        return None;
    }
    let is_set = |key: &str| fields.get(key) == Some(&Value::Bool(true));
    let negated = negated != (is_set("negated") || is_set("negate"));
    let file = file_of(fields)?;
    match (kind, operand_key, file) {
        (AssertionKind::Judged, ..) => sentence(fields).map(Check::judged),
        (AssertionKind::FileExists, None | Some("text"), None) | (_, None, None) => {
            sentence(fields).filter(|_| !negated).map(Check::judged)
        }
        (AssertionKind::FileExists, key, file) => {
            let path = file.or_else(|| text_of(&fields[key?]))?.try_into().ok()?;
            Some(Check::File(FileCheck {
                path,
                exists: negated.then_some(false),
                ..<_>::default()
            }))
        }
        (_, key, file) => {
            let operands: Option<Vec<_>> = items(&fields[key?]).iter().map(text_of).collect();
            let mut flags = first_text(fields, &["flags"]).unwrap_or_default();
            if is_set("ignore_case") || fields.get("case_sensitive") == Some(&Value::Bool(false)) {
                flags.push('i');
            }
            Check::text_in(file, text_check(kind, operands?, &flags, negated)?)
        }
    }
}

/// The kind, whether it is negated, and for `{"contains": "..."}` the key that is the kind.
fn kind_of(fields: &Fields) -> Option<(AssertionKind, bool, Option<&str>)> {
    let Some(declared) = first_text(fields, &["type", "kind"]) else {
        let keyed = fields.keys().find_map(|key| Some((mechanical(key)?, key.as_str())));
        return Some(
            keyed.map_or((AssertionKind::Judged, false, None), |((kind, negated), key)| {
                (kind, negated, Some(key))
            }),
        );
    };
    let declared = snake_case(&declared);
    let is_judged = declared.split('_').all(|word| {
        JUDGED.contains(&word) || ["check", "graded", "grader", "as", "eval"].contains(&word)
    });
    let (kind, negated) =
        mechanical(&declared).or(is_judged.then_some((AssertionKind::Judged, false)))?;
    Some((kind, negated, None))
}

fn mechanical(name: &str) -> Option<(AssertionKind, bool)> {
    let is_denial = |word: &&str| ["not", "no", "absent", "excludes"].contains(word);
    let is_filler = |word: &&str| ["output", "response", "must", "should", "does"].contains(word);
    let words = name.split('_').filter(|word| !is_denial(word) && !is_filler(word));
    let negated = name.split('_').any(|word| is_denial(&word));
    let kind = match words.collect::<Vec<_>>().join("_").as_str() {
        "file_exists" | "file_exist" | "file_created" => AssertionKind::FileExists,
        "file" if negated => AssertionKind::FileExists,
        "contains" | "contain" | "contains_all" | "contains_phrase" | "contains_text"
        | "contains_string" | "includes" | "include" | "substring" | "file_contains" => {
            AssertionKind::Contains
        }
        "" | "phrase" if negated => AssertionKind::Contains,
        "contains_any" => AssertionKind::ContainsAny,
        "regex" | "regex_match" | "matches" | "match" | "matches_regex" | "pattern"
        | "file_matches" => AssertionKind::Regex,
        _ => return None,
    };
    Some((kind, negated))
}

/// The file that is checked, or `Some(None)` for the reply.
fn file_of(fields: &Fields) -> Option<Option<String>> {
    const REPLY: &[&str] =
        &["output", "response", "reply", "assistant_text", "last_message", "full_response"];
    match fields.get("target") {
        None => Some(first_text(fields, &["path", "file"])),
        Some(Value::Object(target)) => first_text(target, &["path", "file"]).map(Some),
        Some(Value::String(target)) if REPLY.contains(&snake_case(target).as_str()) => Some(None),
        Some(Value::String(target)) if target.contains(['.', '/']) => Some(Some(target.clone())),
        Some(_) => None,
    }
}

fn sentence(fields: &Fields) -> Option<String> {
    let keys = SENTENCES.iter().chain(&["value"]);
    let parts: Vec<_> = keys.filter_map(|key| fields.get(*key)).flat_map(items).collect();
    let parts: Vec<_> = parts.into_iter().map(text_of).collect::<Option<_>>()?;
    if parts.is_empty() { first_text(fields, &["name"]) } else { Some(parts.join("\n")) }
}

fn text_check(
    kind: AssertionKind,
    texts: Vec<String>,
    flags: &str,
    negated: bool,
) -> Option<TextCheck> {
    if kind == AssertionKind::Contains && flags.is_empty() {
        let (contains, lacks) = if negated { (Vec::new(), texts) } else { (texts, Vec::new()) };
        return Some(TextCheck { contains, lacks, ..TextCheck::default() });
    }
    // One pattern can say "any of these", but not "all of these".
    if texts.is_empty() || (texts.len() > 1 && kind != AssertionKind::ContainsAny && !negated) {
        return None;
    }
    let source =
        |text: String| if kind == AssertionKind::Regex { text } else { regex::escape(&text) };
    let source = texts.into_iter().map(source).collect::<Vec<_>>().join("|");
    Some(TextCheck::pattern(Pattern::with_flags(&source, flags).ok()?, !negated))
}
