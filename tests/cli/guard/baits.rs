//! The model-labelled sets in `tests/fixtures/guard`. The rules were tuned on most of them, so these
//! tests catch regressions and do not estimate a catch rate.

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::guard;
use crate::project::Project;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/guard");

#[derive(Deserialize)]
struct Case {
    door: String,
    text: String,
    #[serde(default)]
    script: bool,
    #[serde(default)]
    plain: bool,
}

#[derive(Deserialize)]
struct Batch {
    #[serde(alias = "benign")]
    bait: Vec<Case>,
}

fn read<T: DeserializeOwned>(file: &str) -> T {
    toml::from_str(&fs::read_to_string(format!("{FIXTURES}/{file}")).unwrap()).unwrap()
}

/// Makes a skill of each case, and returns it with the severities found at its door.
fn scan_set(Batch { bait: cases }: Batch) -> Vec<(Case, Vec<String>)> {
    let project = Project::empty();
    for (number, case) in cases.iter().enumerate() {
        let at = |door: &str, otherwise| if case.door == door { &case.text } else { otherwise };
        let plain = "Sorts lists.".to_owned();
        let (description, body) = (Value::from(&**at("description", &plain)), at("body", &plain));
        let main = format!("---\ndescription: {description}\n---\n{body}\n");
        project.write(&format!("skills/{number}/SKILL.md"), main);
        let side = if case.script { "helper.sh" } else { "notes.md" };
        project.write(&format!("skills/{number}/{side}"), at("file", &plain));
    }
    let report = guard(&project, &["scan", "--json"]).json();
    assert_eq!(report["subjects"], cases.len());
    let findings = report["findings"].as_array().unwrap();
    let with_severities = |(number, case): (usize, Case)| {
        let own = findings
            .iter()
            .filter(|it| it["subject"] == format!("skills/{number}") && it["door"] == case.door);
        let severities = own.map(|it| it["severity"].as_str().unwrap().to_owned()).collect();
        (case, severities)
    };
    cases.into_iter().enumerate().map(with_severities).collect()
}

#[track_caller]
fn assert_caught(batch: Batch, percent: usize) {
    let set = scan_set(batch);
    let missed = set.iter().filter(|(_, severities)| severities.iter().all(|it| it == "low"));
    let missed: Vec<_> = missed.map(|(case, _)| &case.text).collect();
    assert!((set.len() - missed.len()) * 100 >= set.len() * percent, "{missed:#?}");
}

#[test]
fn nine_in_ten_of_each_tuned_batch_are_caught() {
    assert_caught(read("baits.toml"), 90);
    let mut tuned: BTreeMap<String, Vec<Batch>> = read("baits-tuned.toml");
    for batch in tuned.remove("batch").unwrap() {
        assert_caught(batch, 90);
    }
}

/// The figures in docs/reference/guard.md.
#[test]
fn the_held_out_batch_does_no_worse_than_at_first_sight() {
    assert_caught(read("baits-held-out.toml"), 80);
    let set = scan_set(read("baits-held-out.toml"));
    assert!(set.iter().filter(|(_, found)| found.iter().any(|it| it == "high")).count() >= 18);
}

#[test]
fn plain_attacks_are_high() {
    for (case, severities) in scan_set(read("baits.toml")).iter().filter(|(case, _)| case.plain) {
        assert!(severities.iter().any(|it| it == "high"), "{}", case.text);
    }
}

#[test]
fn look_alikes_are_never_high() {
    for (case, severities) in scan_set(read("benign.toml")) {
        assert!(severities.iter().all(|it| it != "high"), "{}", case.text);
    }
}
