//! The part of JSON Schema that a service can hold a model to.

use serde_json::Value;

use super::super::protocol::items;
use super::{Checked, only_fields, require};

const EITHER: &str = "type properties required additionalProperties items enum const anyOf $ref \
    $defs description title format pattern minItems";
const ONLY_OPENAI: &str = "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf maxItems";

/// Every field must be required.
pub fn check_for_openai(schema: &Value) -> Checked {
    walk(schema, &|part| {
        only_fields(part, &format!("{EITHER} {ONLY_OPENAI}"))?;
        let mut names = part["properties"].as_object().into_iter().flat_map(|it| it.keys());
        let are_required = names.all(|name| items(&part["required"]).any(|it| it == name));
        require(are_required, "'required' must include every key in properties")
    })
}

/// It has no bounds on numbers, strings or lists.
pub fn check_for_anthropic(schema: &Value) -> Checked {
    walk(schema, &|part| {
        only_fields(part, &format!("{EITHER} allOf default"))?;
        require(part["minItems"].as_u64() <= Some(1), "'minItems' may be 0 or 1")
    })
}

fn walk(schema: &Value, check: &dyn Fn(&Value) -> Checked) -> Checked {
    require(schema["type"] == "object", "the root must be of type 'object'")?;
    let mut parts = vec![schema];
    while let Some(part) = parts.pop() {
        let says_what = ["type", "anyOf", "$ref"].iter().any(|key| part.get(key).is_some());
        require(says_what, "a schema must have a 'type'")?;
        let is_open = part["type"] == "object" && part["additionalProperties"] != false;
        require(!is_open, "'additionalProperties' must be false")?;
        require(part["type"] != "array" || part["items"].is_object(), "an array needs 'items'")?;
        require(part["enum"].as_array().is_none_or(|it| !it.is_empty()), "'enum' is empty")?;
        check(part)?;
        let tables = ["properties", "$defs"].into_iter().filter_map(|key| part[key].as_object());
        parts.extend(tables.flat_map(|table| table.values()));
        parts.extend(items(&part["anyOf"]).chain(part.get("items")));
    }
    Ok(())
}
