//! No fault of a scripted model becomes a verdict when the real Claude Code stands in between.

use serde_json::json;

use super::{CLAUDE_CODE, COMMAND, EXAM_FILE, MUST_NOT, project, run};
use crate::rig::Rig;
use crate::support::model::{ModelServer, Reply};

const JUDGED: &str = r#"criteria = [{ id = "polite", judge = "It greets politely." }]"#;
const NO_SANDBOX: &str = "sandbox = \"off\"";

fn quota() -> Reply {
    let message = "Your credit balance is too low to access the Anthropic API.";
    Reply::status_with_body(
        400,
        json!({ "type": "error", "error": { "type": "invalid_request_error", "message": message } }),
    )
}

fn outages() -> Vec<(&'static str, Reply)> {
    vec![
        ("400", Reply::status(400)),
        ("401", Reply::status(401)),
        ("429", Reply::status(429)),
        ("quota", quota()),
        ("500", Reply::status(500)),
        ("error inside a 200", Reply::error_inside_200()),
        ("dropped connection", Reply::drop_connection()),
        ("empty", Reply::empty()),
        ("refusal", Reply::refusal()),
        ("cut off", Reply::text("hel").cut_off()),
    ]
}

fn verdicts(ids: &[&str], quote: &str) -> Reply {
    let evidence = [json!({ "step": 1, "quote": quote })];
    let answer = |id| json!({ "id": id, "explanation": "Scripted.", "evidence": evidence, "verdict": "pass" });
    Reply::structured(json!({ "verdicts": ids.iter().map(answer).collect::<Vec<_>>() }))
}

fn as_agent(server: &ModelServer, timeout: &str) -> Rig {
    project(server, CLAUDE_CODE, &format!("{NO_SANDBOX}\ntimeout = \"{timeout}\""), MUST_NOT)
}

fn as_judge(server: &ModelServer, timeout: &str) -> Rig {
    let settings = format!("{NO_SANDBOX}\n[judge]\n{CLAUDE_CODE}\ntimeout = \"{timeout}\"");
    let rig = project(server, COMMAND, &settings, JUDGED);
    rig.write("agent.sh", "echo hello");
    rig
}

/// Each fault must be reported by Claude Code itself, and not be ended by our timeout.
fn assert_all_invalid(faults: &[(&str, Reply)], build: fn(&ModelServer, &str) -> Rig, cause: &str) {
    for (name, reply) in faults {
        let server = ModelServer::replying([reply.clone().with_header("Retry-After", "0")]);
        let mut rig = build(&server, "2m");
        rig.set_env("CLAUDE_CODE_MAX_RETRIES", "0");
        let found = run(&rig, 3);
        assert_eq!(found["cause"], cause, "{name}: {found:#}");
        assert!(!found["detail"].to_string().contains("in time"), "{name}: {found:#}");
        assert!(
            !server.requests().is_empty() && !rig.project().join("receipts").exists(),
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs Claude Code: run scripts/live-tests"]
fn no_fault_of_the_agents_model_is_a_verdict() {
    assert_all_invalid(&outages(), as_agent, "agent-error");
}

#[test]
#[ignore = "needs Claude Code: run scripts/live-tests"]
fn no_fault_of_the_judges_model_is_a_verdict() {
    let mut faults = outages();
    faults.extend([
        ("prose", Reply::text("I would say pass.")),
        ("missing id", verdicts(&[], "hello")),
        ("doubled id", verdicts(&["c1", "c1"], "hello")),
        ("invented quote", verdicts(&["c1"], "Good morning")),
    ]);
    assert_all_invalid(&faults, as_judge, "judge-error");
}

#[test]
#[ignore = "needs Claude Code: run scripts/live-tests"]
fn a_hang_is_no_verdict() {
    let server = ModelServer::replying([Reply::hang()]);
    assert_eq!(run(&as_agent(&server, "4s"), 3)["cause"], "timeout");
    assert_eq!(run(&as_judge(&server, "4s"), 3)["cause"], "judge-error");
}

#[test]
#[ignore = "needs Claude Code: run scripts/live-tests"]
fn a_fault_that_clears_on_retry_ends_normally() {
    let server = ModelServer::replying([Reply::status(500), Reply::text("hello")]);
    run(&as_agent(&server, "2m"), 0);
    let server = ModelServer::replying([Reply::status(429), verdicts(&["c1"], "hello")]);
    run(&as_judge(&server, "2m"), 0);
}

#[test]
#[ignore = "needs Claude Code: run scripts/live-tests"]
fn a_login_or_quota_error_stops_the_whole_run() {
    for (reply, why) in [(Reply::status(401), "log in"), (quota(), "balance is too low")] {
        for build in [as_agent, as_judge] {
            let server = ModelServer::replying([reply.clone()]);
            let rig = build(&server, "2m");
            rig.write(EXAM_FILE, &format!("trials = 5\n{}", rig.read(EXAM_FILE)));
            let found = rig.skillexam(&["run", "-j", "1", "--json"]).assert_code(3).json();
            assert!(found["stopped"].to_string().contains(why), "{found:#}");
            assert!(server.requests().len() <= 3, "{:#?}", server.requests());
        }
    }
}
