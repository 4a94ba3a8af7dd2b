//! `evals.json` and trigger sets, run as they are.

use serde_json::{Value, json};

use super::{EVALS, bare_skill, converted, in_skill, judge_with, listed, outcomes, with_evals};
use crate::project::{EXAM, EXAM_FILE, SETTINGS, SKILL, SKILL_FILE};
use crate::support::model::{ModelServer, Reply};

fn saying(id: &str, word: &str) -> Value {
    json!({ "id": id, "prompt": "Greet Ada.", "assertions": [{ "type": "contains", "value": word }] })
}

#[test]
fn every_shape_keeps_its_cases_and_criteria() {
    let case = json!({ "prompt": "Greet Ada.", "expectations": ["It greets.", "It is brief."] });
    let shapes = [
        (json!({ "skill_name": "greet", "evals": [case, case] }), 2, 4),
        (json!([case]), 1, 2),
        (json!({ "cases": [case] }), 1, 2),
        (json!({ "testCases": [case] }), 1, 2),
        (json!({ "suites": [{ "name": "a", "tests": [case, case] }] }), 2, 4),
        (json!({ "global_assertions": ["It is kind."], "evals": [case] }), 1, 3),
        (json!({ "forbidden_phrases": ["Bye"], "evals": [case] }), 1, 3),
        (case, 1, 2),
        (
            json!([{ "question": "Hi?", "ground_truth": "A greeting.", "expected_behavior": ["It greets."] }]),
            1,
            1,
        ),
        (
            json!([{ "id": 1, "task": "Hi.", "expected_output": "A greeting.", "assertions": [] }]),
            1,
            1,
        ),
        (
            json!([{ "query": "Hi.", "assertions": [{ "name": "a", "description": "It greets." }, { "id": "a", "text": "It ends." }] }]),
            1,
            2,
        ),
        (json!({ "queries": [{ "query": "Hi.", "should_trigger": true }] }), 1, 1),
        (
            json!({ "should_trigger": ["Hi."], "should_not_trigger": [{ "text": "Bye." }, "Add 2."] }),
            3,
            3,
        ),
        (json!([]), 0, 0),
    ];
    let project = bare_skill();
    for (shape, scenarios, criteria) in shapes {
        project.write(EVALS, shape.to_string());
        let found = listed(&project);
        let counts = json!([found["scenarios"], found["criteria"], found["warnings"]]);
        assert_eq!(counts, json!([scenarios, criteria, []]), "{shape}");
    }
}

#[test]
fn typed_assertions_become_plain_checks() {
    let pairs = [
        (json!({ "type": "file_exists", "path": "a.md" }), json!({ "file": { "path": "a.md" } })),
        (
            json!({ "type": "file-absent", "value": "a.md" }),
            json!({ "file": { "path": "a.md", "exists": false } }),
        ),
        (
            json!({ "type": "contains_phrase", "text": "Greets", "phrase": "hi" }),
            json!({ "reply": { "contains": ["hi"] } }),
        ),
        (json!({ "type": "not_contains", "value": "hi" }), json!({ "reply": { "lacks": ["hi"] } })),
        (
            json!({ "type": "contains", "value": "hi", "negated": true }),
            json!({ "reply": { "lacks": ["hi"] } }),
        ),
        (
            json!({ "type": "contains", "value": "a.b", "case_sensitive": false }),
            json!({ "reply": { "matches": r"(?i)a\.b" } }),
        ),
        (
            json!({ "type": "regex-match", "pattern": "^h", "target": { "file": "a.md" } }),
            json!({ "file": { "path": "a.md", "matches": "^h" } }),
        ),
        (json!({ "type": "llm_judge", "rubric": "It greets." }), json!("It greets.")),
    ];
    let (assertions, criteria): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    let project = with_evals(&json!([{ "prompt": "Hi.", "assertions": assertions }]));
    assert_eq!(converted(&project)[0]["criteria"], json!(criteria));
}

#[test]
fn what_is_not_wholly_understood_is_unsupported() {
    let assertions = json!([
        { "type": "negative", "text": "It mentions the price." },
        { "type": "screenshot_diff", "description": "It looks the same." },
        { "type": "regex", "pattern": "(?<=a)b" },
        { "type": "contains", "value": "a", "count": 3 },
        { "type": "contains", "value": "" },
        { "type": "file_exists", "path": "../outside" },
        { "text": "It validates.", "script": "check.py" },
        7,
    ]);
    let project =
        with_evals(&json!([{ "prompt": "Hi.", "assertions": assertions, "minimum_score": 0.5 }]));
    let criteria = converted(&project)[0]["criteria"].as_array().unwrap().clone();
    assert_eq!(criteria.len(), 9);
    assert!(criteria.iter().all(|it| it["unsupported"].is_string()), "{criteria:#?}");
}

#[test]
fn what_is_set_up_for_all_cases_at_once_is_named_and_never_green() {
    for (key, value) in [("files", json!(["a.md"])), ("system_prompt", json!("Be curt."))] {
        let project = with_evals(&json!({ key: value, "evals": [saying("a", "hello")] }));
        project.skillexam(&["run"]).exits(3).says(&format!("`{key}` for all cases"));
    }
}

#[test]
fn an_assertion_that_cannot_be_run_is_named_and_never_green() {
    let mut odd = saying("odd", "hello");
    odd["assertions"].as_array_mut().unwrap().push(json!({ "type": "screenshot_diff" }));
    let project = with_evals(&json!([saying("plain", "hello"), odd]));
    assert!(listed(&project)["warnings"][0].as_str().unwrap().contains("screenshot_diff"));
    project.skillexam(&["run"]).exits(3).says("screenshot_diff");
    let run = project.skillexam(&["run", "--json"]).exits(3).json();
    assert_eq!(outcomes(&run), ["odd nothing-ran", "plain pass"]);
}

#[test]
fn expected_output_alone_goes_to_the_judge() {
    let server = ModelServer::start(|request| Reply::verdict_on_all(request, "fail"));
    let project = with_evals(&json!([{ "id": 1, "prompt": "Hi.", "expected_output": "A bow." }]));
    judge_with(&project, &server);
    project.skillexam(&["run"]).exits(1);
    assert!(server.received("A bow."));
    assert_eq!(project.records().len(), 1);
}

#[test]
fn attached_files_are_staged_where_the_prompt_expects_them() {
    let case = |id: &str, prompt: &str, file: &str, place: &str| json!({ "id": id, "prompt": prompt, "files": [file], "assertions": [{ "type": "file_exists", "path": place }] });
    let project = with_evals(&json!([
        case("by-name", "Read a.csv.", "evals/files/a.csv", "a.csv"),
        case("by-path", "Read evals/files/a.csv.", "evals/files/a.csv", "evals/files/a.csv"),
        case("from-evals", "Read it.", "files/a.csv", "a.csv"),
        case("folder", "Fix it.", "evals/files/app", "src/b.js"),
        case("gone", "Read it.", "evals/files/gone.csv", "gone.csv"),
        case("outside", "Read it.", "../../../skillexam.toml", "skillexam.toml"),
    ]));
    project
        .write(&in_skill("evals/files/a.csv"), "a")
        .write(&in_skill("evals/files/app/src/b.js"), "b");
    let run = project.skillexam(&["run", "--json"]).exits(3).says("gone.csv").json();
    assert_eq!(
        outcomes(&run),
        [
            "by-name pass",
            "by-path pass",
            "folder pass",
            "from-evals pass",
            "gone nothing-ran",
            "outside nothing-ran"
        ]
    );
}

#[test]
fn eval_files_and_attachments_stay_out_of_the_skill() {
    let project = bare_skill();
    let checks = json!([
        { "type": "contains", "value": "guide.md" },
        { "type": "not_contains", "values": ["evals.json", "input.csv"] },
    ]);
    let case = json!([{ "prompt": "Go.", "files": ["samples/input.csv", "guide.md"], "assertions": checks }]);
    project.write(&in_skill("evals.json"), case.to_string()).append(SKILL_FILE, "See guide.md.\n");
    project.write(&in_skill("samples/input.csv"), "a").write(&in_skill("guide.md"), "Bow.");
    project.agent(r#"find "$SKILLEXAM_SUBJECT" -type f"#).skillexam(&["run"]).exits(0);

    project
        .agent("echo hello")
        .write(EXAM_FILE, EXAM)
        .skillexam(&["run", "--pending", SKILL])
        .exits(0);
    project.append(&in_skill("evals.json"), "\n").write(&in_skill("samples/input.csv"), "b");
    assert_eq!(project.state_of(SKILL), "passed");
    project.write(&in_skill("guide.md"), "Wave.");
    assert_eq!(project.state_of(SKILL), "pending");
}

#[test]
fn ids_do_not_collide_within_or_between_files() {
    let project =
        with_evals(&json!([saying("greets", "hello"), saying("1", "hello"), saying("1", "hello")]));
    project
        .write(EXAM_FILE, EXAM)
        .write(&in_skill("evals/more-evals.json"), saying("1", "bye").to_string());
    project.write(&in_skill("evals/eval_results.json"), "not read");
    let run = project.skillexam(&["run", "--json"]).exits(1).json();
    assert_eq!(
        outcomes(&run),
        ["1 pass", "1-2 pass", "greets pass", "greets-2 pass", "more-evals/1 fail"]
    );
}

#[test]
fn a_trigger_set_tests_the_choice_of_the_skill() {
    let project = bare_skill();
    let set =
        json!({ "should_trigger": ["Greet Ada.", "Wave."], "should_not_trigger": ["Add 2."] });
    project.write(&in_skill("evals/trigger-evals.json"), set.to_string());
    project.write("skillexam.toml", SETTINGS.replace("[run]", "format = \"jsonl\"\n[run]"));
    project.agent(r#"grep -q Greet && echo '{"type":"skill","name":"greet"}'; echo '{"type":"message","text":"Done."}'"#);
    let run = project.skillexam(&["run", "--json"]).exits(1).json();
    assert_eq!(
        outcomes(&run),
        ["trigger-evals/add-2 pass", "trigger-evals/greet-ada pass", "trigger-evals/wave fail"]
    );
}

#[test]
fn a_file_that_cannot_be_read_is_refused_with_the_cause_and_the_rest_go_on() {
    let project = with_evals(&json!([saying("plain", "hello")]));
    let broken = in_skill("evals/trigger_eval.json");
    project.write(&broken, "[\n  {\"query\": \"Hi.\"},\n]");
    project.skillexam(&["list"]).exits(2).says("trigger_eval.json:3").says("not valid JSON");
    assert_eq!(outcomes(&project.skillexam(&["run", "--json"]).exits(2).json()), ["plain pass"]);
    project.write(&broken, r#"{"evals": [{"say": "Hi."}]}"#);
    project.skillexam(&["list"]).exits(2).says("no case in this file has a prompt");
}

#[test]
fn they_gate_and_ratchet_only_when_the_settings_say_so() {
    let project = with_evals(&json!([saying("a", "hello"), saying("b", "Say")]));
    project.sh("git init -q").exits(0);
    let session = project.commit().session("ungated");
    assert_eq!(session.append(SKILL_FILE, "Smile.\n"), None);
    session.may_stop();
    project.skillexam(&["status"]).exits(0).says("its evals gate only with `imported = true`");

    project.append("skillexam.toml", "[gate]\nimported = true\n");
    let session = project.commit().session("gated");
    session.append(SKILL_FILE, "Bow.\n").expect("a reminder");
    session.is_refused();
    project.skillexam(&["run", "--pending"]).exits(0);
    session.may_stop();
    session.write(EVALS, &json!([saying("a", "hello")]).to_string());
    assert!(session.is_refused().contains("scenario b"));
}

#[test]
fn a_gated_file_that_a_shell_adds_later_is_noticed() {
    let project = with_evals(&json!([saying("a", "hello")]));
    project.append("skillexam.toml", "[gate]\nimported = true\n").skillexam(&["run"]).exits(0);
    let session = project.session("one");
    session.may_stop();
    session.shell(&format!("cp {EVALS} {SKILL}/evals/more_evals.json")).exits(0);
    session.is_refused();
}

#[test]
fn init_says_what_it_found_and_what_a_run_takes() {
    let judged = json!({ "prompt": "Hi.", "expected_output": "A greeting." });
    let project = with_evals(&json!([judged, saying("a", "hello"), { "prompt": "Unchecked." }]));
    project
        .skillexam(&["init", "--host", "claude-code"])
        .exits(0)
        .says("3 cases in 1 eval file")
        .says("2 agent runs and 1 judge request")
        .says("1 cannot be run")
        .says("imported = true");
}
