use serde_json::{Value, json};

use crate::project::Project;

fn schema(of: &str) -> Value {
    Project::empty().skillexam(&["schema", of]).exits(0).json()
}

fn keys(table: &Value) -> Vec<&str> {
    table["properties"].as_object().unwrap().keys().map(String::as_str).collect()
}

#[test]
fn the_schemas_describe_what_is_written() {
    let (exam, settings) = (schema("exam"), schema("settings"));
    let scenario = &exam["definitions"]["Scenario"];
    assert_eq!(scenario["required"], json!(["id", "prompt"]));
    assert_eq!(scenario["additionalProperties"], false);
    assert_eq!(exam["definitions"]["Criterion"]["anyOf"][0], json!({ "type": "string" }));
    assert!(keys(&settings["definitions"]["AgentConfig"]).contains(&"use"));
    assert!(!keys(&settings).contains(&"source") && !settings.to_string().contains("null"));
    let both = Project::empty().skillexam(&["schema", "--json"]).exits(0).json();
    assert_eq!(both, json!({ "schema": 1, "exam": exam, "settings": settings }));
}

#[test]
fn every_key_of_an_exam_is_in_the_reference() {
    let exam = schema("exam");
    let docs = [
        include_str!("../../../docs/reference/writing-exams.md"),
        include_str!("../../../docs/reference/mocks.md"),
    ]
    .concat();
    let types = &exam["definitions"];
    let tables =
        ["Scenario", "Call", "FileCheck", "MockReply", "McpReply"].map(|name| &types[name]);
    for key in tables.into_iter().chain([&exam, &types["Criterion"]["anyOf"][1]]).flat_map(keys) {
        assert!(docs.contains(&format!("`{key}`")), "{key}");
    }
}
