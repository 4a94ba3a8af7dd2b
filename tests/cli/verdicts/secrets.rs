//! Secrets reach neither the disk nor the judge, and a criterion can still see a leak.

use serde_json::json;

use super::rig::{
    JUDGED, judge_saying, judged_by, message, model_playing, played_by, scenario, shell, shown,
    tool,
};
use crate::project::{EXAM_FILE, Project};
use crate::support::model::{ModelServer, Reply};

const KEY: &str = "/made-up+key/4471";
const TOKEN: &str = "ghp_0123456789abcdefghijkl";

#[track_caller]
fn assert_not_on_disk(project: &Project, secret: &str) {
    let files = [project.files_in(".skillexam"), project.records()].concat();
    assert!(files.len() > 2);
    for file in files {
        let text = String::from_utf8_lossy(&std::fs::read(&file).unwrap()).into_owned();
        assert!(!text.contains(secret), "{} holds {secret}", file.display());
    }
}

#[test]
fn a_leak_is_masked_everywhere_and_still_fails_a_plain_check() {
    let judge = judge_saying("pass");
    let project = judged_by("openai", &judge);
    let both = format!("{KEY} and {TOKEN}");
    let mut call = tool("web", "", &both);
    call["input"] = json!({ TOKEN: [KEY] });
    project.set_env("DEPLOY_SECRET", KEY).agent_printing(&[call, message(&both)]);
    project.agent(&(project.read("agent.sh") + &format!("echo {both} > {TOKEN}.md")));
    project.write(
        EXAM_FILE,
        scenario("leaks", &format!(r#"{JUDGED}, {{ reply = {{ lacks = "{TOKEN}" }} }}"#)),
    );
    project.skillexam(&["run", "--json"]).exits(1).never_says(KEY).never_says(TOKEN);
    for secret in [KEY, TOKEN] {
        assert_not_on_disk(&project, secret);
        assert!(!judge.received(secret));
    }
    assert_eq!(shown(&judge.requests()[0]).matches("[masked secret: DEPLOY_SECRET]").count(), 4);
}

#[test]
fn a_key_that_a_server_echoes_is_masked() {
    let echo = json!({ "error": { "message": format!("Incorrect key: {KEY}") } });
    let judge = ModelServer::replying([Reply::status_with_body(401, echo)]);
    let project = judged_by("openai", &judge);
    project.set_env("MY_LOGIN", KEY).append("skillexam.toml", "api_key_env = \"MY_LOGIN\"\n");
    for command in ["run", "rejudge", "calibrate"] {
        project.skillexam(&[command]).exits(3).says("masked secret: MY_LOGIN").never_says(KEY);
    }
    assert_eq!(judge.requests()[0].header("authorization"), Some(&*format!("Bearer {KEY}")));
    assert_not_on_disk(&project, KEY);
}

#[test]
fn only_listed_variables_reach_the_agent_and_a_vendors_key_goes_to_no_other_server() {
    let model = model_playing(vec![shell("env"), Reply::text("hello")]);
    let project = played_by("openai", &model);
    project.set_env("OPENAI_API_KEY", KEY).set_env("UNLISTED", "1").set_env("LISTED", "yes");
    project.write(
        "skillexam.toml",
        project.read("skillexam.toml").replace("[run]", "env = [\"LISTED\"]\n[run]"),
    );
    project.skillexam(&["run"]).exits(0);
    assert!(model.received("LISTED=yes") && !model.received("UNLISTED") && !model.received(KEY));
    assert_eq!(model.requests()[0].header("authorization"), None);
}
