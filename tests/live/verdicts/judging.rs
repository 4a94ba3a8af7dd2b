//! What the real Claude Code sends to a scripted model when it is the judge.

use serde_json::{Value, json};

use super::{CLAUDE_CODE, COMMAND, project, run};
use crate::rig::Rig;
use crate::support::model::{ModelServer, Reply};

fn judged_on(criteria: &str, server: &ModelServer) -> Rig {
    let settings = format!("sandbox = 'off'\n[judge]\n{CLAUDE_CODE}");
    project(server, COMMAND, &settings, &format!("criteria = [{criteria}]"))
}

#[test]
#[ignore = "needs Claude Code: run scripts/live-tests"]
fn all_of_a_trials_requests_are_the_same_up_to_their_one_cache_mark() {
    let server = ModelServer::start(|request| {
        Reply::verdict_on_all(request, if request.contains("It bows.") { "fail" } else { "pass" })
    });
    let rig = judged_on("'It greets.', 'It bows.', 'It is brief.'", &server);
    rig.write("agent.sh", "echo hello");
    let found = run(&rig, 1);
    let verdicts = found["criteria"].as_array().unwrap().iter().map(|it| it["verdict"].clone());
    assert_eq!(verdicts.collect::<Value>(), json!(["pass", "fail", "pass"]));

    let mut starts = Vec::new();
    for request in server.requests() {
        let (body, record) = (&request.body, &request.body["messages"][0]["content"][0]);
        assert_eq!(body.to_string().matches("cache_control").count(), 1);
        assert!(record["cache_control"].is_object() && record.to_string().contains("</RECORD-"));
        starts.push(json!([body["tools"], body["system"], record]));
    }
    starts.dedup();
    assert_eq!(starts.len(), 1, "{starts:#?}");
}

#[test]
#[ignore = "needs Claude Code: run scripts/live-tests"]
fn a_file_that_a_transcript_mentions_is_not_attached() {
    let server = ModelServer::start(|request| Reply::verdict_on_all(request, "pass"));
    let rig = judged_on("'It greets.'", &server);
    let diary = rig.home().join("diary.txt");
    rig.write(&diary, "ONLY-IN-THE-DIARY");
    rig.write("agent.sh", &format!("echo 'See @{} too.'", diary.display()));
    run(&rig, 0);
    assert!(server.received("diary.txt") && !server.received("ONLY-IN-THE-DIARY"));
}
