//! What the real CLIs make of a made-up subscription, the user's preferences and a retired model.

use serde_json::json;

use super::{CLAUDE_CODE, COMMAND, EXAM_FILE, MUST_NOT, project};
use crate::cli::Cli;
use crate::rig::Rig;
use crate::support::model::{ModelServer, Reply};

const JUDGED: &str = r#"criteria = [{ id = "polite", judge = "It greets politely." }]"#;

fn judged_by(judge: &str, server: &ModelServer) -> Rig {
    let rig = project(server, COMMAND, &format!("sandbox = 'off'\n[judge]\n{judge}"), JUDGED);
    rig.write("agent.sh", "echo hello");
    rig
}

fn subscribe(rig: &Rig) {
    let login = json!({
        "accessToken": "made-up", "refreshToken": "made-up", "expiresAt": 4_102_444_800_000_u64,
        "scopes": ["user:inference"], "subscriptionType": "max",
    });
    let file = rig.home().join(".claude/.credentials.json");
    rig.write(file, &json!({ "claudeAiOauth": login }).to_string());
}

#[test]
#[ignore = "needs Claude Code: run scripts/live-tests"]
fn a_used_up_plan_stops_the_run_and_a_busy_server_does_not() {
    let busy = Reply::status(429);
    let used_up = busy
        .clone()
        .with_header("anthropic-ratelimit-unified-status", "rejected")
        .with_header("anthropic-ratelimit-unified-representative-claim", "five_hour");
    for (reply, words, stops) in [(used_up, "5-hour limit", true), (busy, "not your usage", false)]
    {
        let server = ModelServer::replying([reply]);
        let mut rig = project(&server, CLAUDE_CODE, "sandbox = 'off'", MUST_NOT);
        subscribe(&rig);
        rig.set_env("ANTHROPIC_API_KEY", "");
        rig.set_env("CLAUDE_CODE_MAX_RETRIES", "0");
        rig.write(EXAM_FILE, &format!("trials = 2\n{}", rig.read(EXAM_FILE)));
        let run = rig.skillexam(&["run", "-j", "1", "--json"]);
        assert!(run.stdout.contains(words), "{run}");
        assert_eq!(run.assert_code(3).json()["stopped"].is_string(), stops, "{run}");
    }
}

#[test]
#[ignore = "needs Claude Code: run scripts/live-tests"]
fn the_judge_gets_the_users_login_and_none_of_their_preferences() {
    let server = ModelServer::start(|request| Reply::verdict_on_all(request, "pass"));
    let mut rig = judged_by(CLAUDE_CODE, &server);
    rig.set_env("ANTHROPIC_API_KEY", "");
    let settings = json!({ "language": "Klingon", "apiKeyHelper": "echo helpers-key" });
    rig.write(rig.home().join(".claude/settings.json"), &settings.to_string());
    rig.skillexam(&["run"]).assert_success();
    let asked = server.requests().pop().unwrap();
    assert_eq!(asked.header("x-api-key"), Some("helpers-key"));
    assert!(asked.model().contains("sonnet") && !server.received("Klingon"));
}

#[test]
#[ignore = "needs Claude Code: run scripts/live-tests"]
fn a_key_beside_a_subscription_is_billed_and_named() {
    let server = ModelServer::start(|request| Reply::verdict_on_all(request, "pass"));
    let rig = judged_by(CLAUDE_CODE, &server);
    let is_named = || rig.skillexam(&["doctor"]).stdout.contains("not your subscription");
    assert!(!is_named());
    subscribe(&rig);
    assert!(is_named());
    assert!(server.requests().pop().unwrap().header("x-api-key").is_some());
}

#[test]
#[ignore = "needs Codex: run scripts/live-tests"]
fn codex_judges_with_a_model_of_its_catalogue_and_doctor_finds_a_retired_one() {
    let server = ModelServer::start(|request| match request.model() {
        "gpt-5.4-mini" => {
            let words = "The 'gpt-5.4-mini' model is not supported when using Codex with a ChatGPT account.";
            Reply::status_with_body(400, json!({ "detail": words }))
        }
        _ => Reply::verdict_on_all(request, "pass"),
    });
    let retired = judged_by("use = 'codex'\nmodel = 'gpt-5.4-mini'", &server).with_cli(Cli::Codex);
    let doctor = retired.skillexam(&["doctor"]);
    assert!(doctor.stdout.contains("set [judge] `model`"), "{doctor}");
    assert_eq!(server.requests().len(), 1);
    judged_by("use = 'codex'", &server).with_cli(Cli::Codex).skillexam(&["run"]).assert_success();
    assert!(server.requests()[1].model().ends_with("-sol"));
}
