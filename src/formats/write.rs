//! Scenarios as TOML that a person would have written.

use serde::Serialize;
use toml_edit::ser::ValueSerializer;
use toml_edit::{InlineTable, Key, Value};

use super::toml;
use crate::error::Result;
use crate::model::exam::{Check, Criterion, Needs, Scenario};

/// `source` with the scenarios after it, and its own bytes untouched.
pub fn append(file: &str, source: &str, scenarios: &[Scenario]) -> Result<String> {
    let mut added = String::new();
    if !source.is_empty() && !source.ends_with('\n') {
        added.push('\n');
    }
    for scenario in scenarios {
        if !(source.is_empty() && added.is_empty()) {
            added.push('\n');
        }
        added += &table(scenario);
    }
    let whole = match source.contains("\r\n") {
        true => source.to_owned() + &added.replace('\n', "\r\n"),
        false => source.to_owned() + &added,
    };
    toml::parse_exam(file, &crate::text::decode(whole.as_bytes()).unwrap_or_default())?;
    Ok(whole)
}

pub fn value(value: &impl Serialize) -> String {
    value.serialize(ValueSerializer::new()).map(|value| value.to_string()).unwrap_or_default()
}

fn table(scenario: &Scenario) -> String {
    let mut lines = vec!["[[scenario]]".to_owned()];
    let Ok(Value::InlineTable(fields)) = scenario.serialize(ValueSerializer::new()) else {
        return String::new();
    };
    for (key, value) in fields.into_iter().filter(|(key, _)| key != "criteria") {
        match value {
            Value::InlineTable(servers) if key == "mcp" => {
                for (server, tools) in &servers {
                    let tools = tools.as_inline_table().into_iter().flat_map(InlineTable::iter);
                    lines.extend(tools.map(|(tool, mock)| {
                        format!("{key}.{}.{} = {}", Key::new(server), Key::new(tool), spread(mock))
                    }));
                }
            }
            Value::InlineTable(entries) => {
                lines.extend(entries.into_iter().map(|(name, value)| {
                    format!("{key}.{} = {}", Key::new(name), value.decorated("", ""))
                }))
            }
            value => lines.push(format!("{key} = {}", spread(&value))),
        }
    }
    if !scenario.criteria.is_empty() || !scenario.asks_something() {
        lines.push("criteria = [".to_owned());
        lines.extend(scenario.criteria.iter().map(|each| format!("  {},", criterion(each))));
        lines.push("]".to_owned());
    }
    lines.join("\n") + "\n"
}

/// With a line for each table, where it is a list of several.
fn spread(value: &Value) -> String {
    let bare = |value: &Value| value.clone().decorated("", "").to_string();
    match value.as_array().filter(|list| list.len() > 1 && list.iter().all(Value::is_inline_table))
    {
        Some(list) => format!(
            "[\n{}]",
            list.iter().map(|it| format!("  {},\n", bare(it))).collect::<String>()
        ),
        None => bare(value),
    }
}

fn criterion(criterion: &Criterion) -> String {
    match criterion {
        Criterion { id: None, check: Check::Judge { text, needs: Needs::Anything }, .. } => {
            value(text)
        }
        _ => value(criterion),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::formats::seeded())]

        #[test]
        fn any_text_is_read_back_as_written(text in "x[a-z\"'\\\\\r\n\t\0#\\]é中 ]{0,30}", crlf: bool) {
            let scenario = Scenario {
                id: "one".to_owned().try_into().unwrap(),
                prompt: text.clone(),
                files: [("a b/c.md".to_owned().try_into().unwrap(), text.clone())].into(),
                criteria: vec![Check::judged(text.clone()).into(), Check::Unsupported(text).into()],
                ..Scenario::default()
            };
            let head = if crlf { "# kept\r\n" } else { "# kept" };
            let written = append("exam.toml", head, std::slice::from_ref(&scenario)).unwrap();
            prop_assert!(written.starts_with(head));
            let source = crate::text::decode(written.as_bytes()).unwrap();
            let read = toml::parse_exam("exam.toml", &source).unwrap().scenarios.remove(0);
            prop_assert_eq!(value(&read), value(&scenario));
        }
    }
}
