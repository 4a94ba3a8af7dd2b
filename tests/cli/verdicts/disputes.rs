//! `calibrate --add`, with a scripted judge.

use super::rig::{HELLO, JUDGED, judge_saying, judged_by, message, scenario, shown, tool};
use crate::project::{EXAM_FILE, SKILL_FILE};

const TESTS: &str = r#"{ id = "tests", judge = "It runs the \"tests\".", needs = "action" }"#;

#[test]
fn the_only_verdict_of_a_run_becomes_a_case_that_the_judge_gets_wrong() {
    let (judge, own_line) = (judge_saying("pass"), "Always greet people by their name.");
    let project = judged_by("openai", &judge);
    project.append(SKILL_FILE, own_line);
    project.agent_printing(&[tool("shell", "grep -r greet .", own_line), message("Go away.")]);
    let run = project.skillexam(&["run", "--json"]).exits(0).json();
    let (id, receipts) = (run["id"].as_str().unwrap(), project.records());
    let short = &id[id.len() - 4..];
    project.skillexam(&["calibrate", "--add", short]).exits(0).says("(should fail)");
    project.skillexam(&["calibrate", "--add", id]).exits(2).says("a case already");
    assert_eq!((judge.requests().len(), project.records()), (1, receipts));

    std::fs::remove_dir_all(project.path(".skillexam")).unwrap();
    let found = project.skillexam(&["calibrate", "judge-cases", "--json"]).exits(1).json();
    assert!(found["cases"] == 1 && found["kinds"]["disputed"]["false_passes"] == 1, "{found:#}");
    let without_fences = |number: usize| {
        let lines = shown(&judge.requests()[number]);
        lines.lines().filter(|line| !line.contains("RECORD-")).collect::<Vec<_>>().join("\n")
    };
    assert_eq!(without_fences(0), without_fences(1));
    assert!(!judge.received(own_line));
}

#[test]
fn among_several_verdicts_one_must_be_named_and_the_others_fill_the_batch() {
    let judge = judge_saying("fail");
    let project = judged_by("openai", &judge);
    project.write(EXAM_FILE, scenario("greets", &[HELLO, JUDGED, TESTS].join(", ")));
    project.skillexam(&["run"]).exits(1);
    project.skillexam(&["show"]).says("calibrate --add .skillexam/runs/");
    let asked = project.skillexam(&["calibrate", "--add", "greet", "mine"]).exits(2);
    let choices = asked.says("has 2 verdicts").all();
    let choice = choices.lines().find(|line| line.contains("--criterion tests")).unwrap();
    project
        .sh(choice.split('`').nth(1).unwrap())
        .exits(0)
        .says("(should pass)")
        .says("calibrate mine");

    let found = project.skillexam(&["calibrate", "mine", "--json"]).exits(1).json();
    assert!(found["cases"] == 1 && found["ways"]["batch"]["false_fails"] == 1, "{found:#}");
    let requests = &judge.requests()[2..];
    assert!(requests.iter().all(|it| it.contains("\"tests\". (To pass this, quote a DONE")));
    assert_eq!(requests.iter().map(|it| it.criterion_ids().len()).collect::<Vec<_>>(), [1, 2]);
}

#[test]
fn what_cannot_be_added_says_why() {
    let judge = judge_saying("unclear");
    let project = judged_by("openai", &judge);
    let add = |flags: &str| project.sh(&format!("skillexam calibrate --add {flags}"));
    add("greet").exits(2).says("no saved transcript");
    let run = project.skillexam(&["run", "--json"]).first_scenario();
    project.write("copy.json", project.read(run["transcript"].as_str().unwrap()));
    add("greet").exits(2).says("--expect pass");
    add("copy.json").exits(2).says("--expect pass");
    add("greet --criterion polit").exits(2).says("did you mean `polite`?");
    add("greet --expect maybe").exits(2).says("`pass` or `fail`");
    add("greet copy.json --expect fail").exits(2).says("one folder");
    add("nothing").exits(2).says("report --list");
    assert!(!project.path("judge-cases").exists());
    add("copy.json --expect fail").exits(0);
    project.write(EXAM_FILE, scenario("greets", HELLO));
    add("greet").exits(2).says("plain check");
    project.write(EXAM_FILE, scenario("other", JUDGED));
    add("copy.json").exits(2).says("by hand");
}
