//! How a trial's criteria are shared out among requests to a scripted judge.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use super::rig::{APIS, answer, judge_saying, judged_by, scenario, shown, verdicts};
use crate::project::{EXAM_FILE, Project};
use crate::support::model::{ModelServer, Reply, Request};

const CRITERIA: [&str; 5] = ["It bows.", "It waves.", "It smiles.", "It nods.", "It sings."];

fn with_five_criteria(api: &str, server: &ModelServer) -> Project {
    let project = judged_by(api, server);
    project.write(EXAM_FILE, scenario("greets", &CRITERIA.map(|it| format!("{it:?}")).join(", ")));
    project
}

fn verdicts_in(scenario: &Value) -> Vec<&str> {
    let criteria = scenario["criteria"].as_array().unwrap().iter();
    criteria.map(|criterion| criterion["verdict"].as_str().unwrap()).collect()
}

#[test]
fn each_criterion_has_a_request_and_nothing_else_differs() {
    for api in APIS {
        let judge = ModelServer::start(|request| {
            let verdict = if request.contains("It nods.") { "fail" } else { "pass" };
            Reply::verdict_on_all(request, verdict).with_prompt_tokens(10_000)
        });
        let run = with_five_criteria(api, &judge).skillexam(&["run", "--json"]).exits(1);
        assert_eq!(verdicts_in(&run.first_scenario()), ["pass", "pass", "pass", "fail", "pass"]);
        assert_eq!(run.json()["usage"]["input_tokens"], 50_000);
        assert_eq!(run.json()["estimate"]["judge_requests"], 5);
        let without_its_criterion = |request: Request| {
            let own: Vec<_> = CRITERIA.iter().filter(|it| request.contains(it)).collect();
            assert!(own.len() == 1 && shown(&request).trim_end().ends_with(own[0]));
            request.body.to_string().replace(own[0], "")
        };
        let mut bodies: Vec<_> = judge.requests().into_iter().map(without_its_criterion).collect();
        assert_eq!(bodies.len(), 5);
        bodies.dedup();
        assert!(bodies.len() == 1 && !bodies[0].contains("reasoning"), "{bodies:#?}");
    }
}

#[test]
fn the_record_is_marked_for_the_cache_only_if_another_request_will_read_it() {
    let judge = judge_saying("pass");
    with_five_criteria("anthropic", &judge).skillexam(&["run"]).exits(0);
    let content = judge.requests()[0].body["messages"][0]["content"].take();
    assert_eq!(content[0]["cache_control"], json!({ "type": "ephemeral" }));
    assert!(content[0]["text"].as_str().unwrap().contains("</RECORD-"));
    assert_eq!(content[1], json!({ "type": "text", "text": "Criteria:\n- id \"c1\": It bows.\n" }));

    let judge = judge_saying("pass");
    judged_by("anthropic", &judge).skillexam(&["run"]).exits(0);
    with_five_criteria("openai", &judge).skillexam(&["run"]).exits(0);
    assert!(judge.requests().iter().all(|request| !request.body.to_string().contains("cache")));
}

#[test]
fn the_first_request_goes_alone_and_the_others_side_by_side_within_jobs() {
    // How many requests have come, how many are open, and how many were open as each came.
    let state = Arc::new((Mutex::new((0_usize, 0, Vec::new())), Condvar::new()));
    let seen = Arc::clone(&state);
    let judge = ModelServer::start(move |request| {
        let mut counts = seen.0.lock().unwrap();
        let (come, open, log) = &mut *counts;
        (*come, *open) = (*come + 1, *open + 1);
        log.push(*open);
        seen.1.notify_all();
        // The second waits for the third, and the fourth for the fifth.
        let awaited = *come | 1;
        let patience = Duration::from_secs(20);
        seen.1.wait_timeout_while(counts, patience, |it| it.0 < awaited).unwrap().0.1 -= 1;
        Reply::verdict_on_all(request, "pass")
    });
    with_five_criteria("openai", &judge).skillexam(&["run", "-j", "2"]).exits(0);
    let log = state.0.lock().unwrap().2.clone();
    assert!(log[..3] == [1, 1, 2] && log.iter().all(|open| *open <= 2), "{log:?}");
}

#[test]
fn a_batch_is_one_request() {
    let judge = judge_saying("pass");
    let project = with_five_criteria("openai", &judge);
    let run = project.append("skillexam.toml", "batch = true\n").skillexam(&["run", "--json"]);
    assert_eq!(run.exits(0).json()["estimate"]["judge_requests"], 1);
    let asked: Vec<_> = judge.requests().iter().map(Request::criterion_ids).collect();
    assert_eq!(asked, [["c1", "c2", "c3", "c4", "c5"]]);
    // The receipt does not depend on the way of asking.
    project.write("skillexam.toml", project.read("skillexam.toml").replace("batch = true", ""));
    project.skillexam(&["gate", "--all"]).exits(0);
}

#[test]
fn a_fault_on_one_criterion_hides_no_failure_and_allows_no_pass() {
    for fault in [Reply::refusal(), Reply::text("Looks fine.")] {
        for (last, code) in [("fail", 1), ("pass", 3)] {
            let fault = fault.clone();
            let judge = ModelServer::start(move |request| match request.contains("It bows.") {
                true => fault.clone(),
                false if request.contains("It sings.") => Reply::verdict_on_all(request, last),
                false => Reply::verdict_on_all(request, "pass"),
            });
            let run = with_five_criteria("openai", &judge).skillexam(&["run", "--json"]);
            let found = run.exits(code).first_scenario();
            assert_eq!(verdicts_in(&found), ["unclear", "pass", "pass", "pass", last]);
            assert!(found["detail"].is_string(), "{found:#}");
        }
    }
}

#[test]
fn in_a_batch_a_bad_quote_hides_no_failure() {
    let mut answers = ["c2", "c3", "c4", "c5"].map(|id| answer(id, "fail", &[])).to_vec();
    answers.push(answer("c1", "pass", &["an invented quote"]));
    let judge = ModelServer::replying([verdicts(&answers)]);
    let project = with_five_criteria("openai", &judge);
    let run = project.append("skillexam.toml", "batch = true\n").skillexam(&["run", "--json"]);
    let found = run.exits(1).first_scenario();
    assert_eq!(verdicts_in(&found), ["unclear", "fail", "fail", "fail", "fail"]);
}

#[test]
fn a_lasting_fault_costs_one_request_and_stops_the_run_behind_any_other_fault() {
    let locked_out = Reply::status(401);
    for (replies, requests) in
        [(vec![locked_out.clone()], 1), (vec![Reply::refusal(), locked_out], 2)]
    {
        let judge = ModelServer::replying(replies);
        let run = with_five_criteria("openai", &judge)
            .skillexam(&["run", "-j", "1", "--trials", "3", "--json"])
            .ends_invalid("judge-error");
        assert!(run.json()["stopped"].to_string().contains("401"), "{}", run.all());
        assert_eq!(judge.requests().len(), requests);
    }
}

#[test]
fn a_missing_vote_matters_only_if_it_could_have_decided() {
    for (votes, code) in [(["fail", "fail"], 1), (["pass", "pass"], 0), (["pass", "fail"], 3)] {
        let cast = votes.map(|vote| verdicts(&[answer("c1", vote, &[])]));
        let judge = ModelServer::replying([&[Reply::refusal()], &cast[..]].concat());
        let project = judged_by("openai", &judge);
        project.append("skillexam.toml", "votes = 3\n").skillexam(&["run"]).exits(code);
    }
}
