//! An outage is never a verdict, for the builtin agent or the judge, over either API.

use std::thread;

use serde_json::json;

use super::rig::{APIS, JUDGED, answer, judged_by, played_by, scenario, verdicts};
use crate::project::{EXAM_FILE, Project, SKILL_FILE};
use crate::support::model::{ModelServer, Reply};

/// With the first attempt.
const ATTEMPTS: usize = 4;
const MUST_NOT: &str = r#"{ reply = { lacks = "goodbye" } }"#;

struct Fault {
    name: &'static str,
    reply: Reply,
    requests: usize,
}

fn fault(name: &'static str, reply: Reply, requests: usize) -> Fault {
    Fault { name, reply: reply.with_header("Retry-After", "0"), requests }
}

fn quota() -> Reply {
    Reply::status_with_body(
        429,
        json!({ "error": { "type": "insufficient_quota", "message": "No." } }),
    )
}

fn outages() -> Vec<Fault> {
    let spend_limit =
        json!({ "error": { "details": { "error_code": "enforced_spend_limit_reached" } } });
    vec![
        fault("400", Reply::status(400), 1),
        fault("401", Reply::status(401), 1),
        fault("429", Reply::status(429), ATTEMPTS),
        fault("quota", quota(), 1),
        fault("spend limit", Reply::status_with_body(429, spend_limit), 1),
        fault("500", Reply::status(500), ATTEMPTS),
        fault(
            "500, not to be retried",
            Reply::status(500).with_header("x-should-retry", "false"),
            1,
        ),
        fault("error inside a 200", Reply::error_inside_200(), ATTEMPTS),
        fault(
            "a page inside a 200",
            Reply::status_with_body(200, "<html>Sign in</html>"),
            ATTEMPTS,
        ),
        fault("dropped connection", Reply::drop_connection(), ATTEMPTS),
        fault("refusal", Reply::refusal(), 1),
    ]
}

/// Each fault of the table gets a project and a thread of its own, for each API.
fn for_each(faults: &[Fault], check: impl Fn(&str, &Fault, &ModelServer) + Sync) {
    thread::scope(|scope| {
        for (api, fault) in APIS.iter().flat_map(|api| faults.iter().map(move |fault| (api, fault)))
        {
            let check = &check;
            let play = move || {
                let server = ModelServer::replying([fault.reply.clone()]);
                check(api, fault, &server);
                assert_eq!(server.requests().len(), fault.requests);
            };
            let named = thread::Builder::new().name(format!("{api}: {}", fault.name));
            named.spawn_scoped(scope, play).unwrap();
        }
    });
}

fn assert_gate_stays_shut(project: &Project, cause: &str) {
    let session = project.session("editor");
    session.append(SKILL_FILE, "Be warm.\n");
    project.skillexam(&["run", "--json"]).ends_invalid(cause);
    assert_eq!(project.receipt_count(), 0);
    session.is_refused();
}

#[test]
fn no_fault_of_the_agents_model_is_a_verdict() {
    let mut faults = outages();
    faults.extend([
        fault("empty", Reply::empty(), 1),
        fault("cut off", Reply::text("hello").cut_off(), 1),
    ]);
    for_each(&faults, |api, _, server| {
        let project = played_by(api, server);
        project.write(EXAM_FILE, scenario("greets", MUST_NOT));
        assert_gate_stays_shut(&project, "agent-error");
    });
}

#[test]
fn no_fault_of_the_judge_is_a_verdict() {
    let pass = answer("polite", "pass", &[]);
    let mut faults = outages();
    faults.extend([
        fault("empty", Reply::empty(), 2),
        fault("cut off", verdicts(std::slice::from_ref(&pass)).cut_off(), 1),
        fault("prose", Reply::text("No downgrade: I would say pass. GRADE: C"), 2),
        fault("missing id", verdicts(&[]), 2),
        fault("doubled id", verdicts(&[pass.clone(), pass.clone()]), 2),
        fault("stray id", verdicts(&[pass, answer("other", "pass", &[])]), 2),
        fault("unknown verdict", verdicts(&[answer("polite", "passable", &[])]), 2),
        fault("invented quote", verdicts(&[answer("polite", "pass", &["Good morning"])]), 2),
        fault("invented quote for a fail", verdicts(&[answer("polite", "fail", &["Go away"])]), 2),
    ]);
    for_each(&faults, |api, _, server| {
        assert_gate_stays_shut(&judged_by(api, server), "judge-error")
    });
}

#[test]
fn a_hang_is_no_verdict() {
    for api in APIS {
        let server = ModelServer::replying([Reply::hang()]);
        let (agent, judge) = (played_by(api, &server), judged_by(api, &server));
        for (project, cause) in [(agent, "timeout"), (judge, "judge-error")] {
            project.append("skillexam.toml", "timeout = \"300ms\"\n");
            assert_gate_stays_shut(&project, cause);
        }
    }
}

#[test]
fn a_fault_that_clears_on_retry_ends_normally() {
    let now = |reply: Reply| reply.with_header("Retry-After", "0");
    let dated = Reply::status(429).with_header("Retry-After", "Wed, 21 Oct 2015 07:28:00 GMT");
    for (api, faults) in [
        ("openai", [now(Reply::status(529)), Reply::drop_connection()]),
        ("anthropic", [dated, now(Reply::error_inside_200())]),
    ] {
        let agent = ModelServer::replying([&faults[..], &[Reply::text("hello")]].concat());
        played_by(api, &agent).skillexam(&["run"]).exits(0);
        let then = [Reply::text("Looks fine."), verdicts(&[answer("polite", "pass", &[])])];
        let judge = ModelServer::replying([faults, then].concat());
        judged_by(api, &judge).skillexam(&["run"]).exits(0);
        assert!(judge.requests()[3].contains("Your last answer was rejected"));
    }
}

#[test]
fn a_long_retry_after_is_not_sat_through() {
    let server = ModelServer::replying([Reply::status(429).with_header("Retry-After", "3600")]);
    let run = played_by("openai", &server).skillexam(&["run", "--json"]);
    run.ends_invalid("agent-error").says("a wait of 3600 s");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_login_or_quota_error_stops_the_whole_run() {
    for reply in [Reply::status(401), quota()] {
        for build in [played_by, judged_by] {
            let server = ModelServer::replying([reply.clone()]);
            let project = build("openai", &server);
            let exam = ["a", "b", "c"].map(|id| scenario(id, JUDGED)).concat();
            if !project.read("skillexam.toml").contains("[judge]") {
                project.append("skillexam.toml", &super::rig::judge_table("openai", &server));
            }
            project.write(EXAM_FILE, exam);
            project.skillexam(&["run", "-j", "1"]).exits(3).says("3 invalid").says("Stopped");
            assert_eq!(server.requests().len(), 1);
        }
    }
}

#[test]
fn a_request_that_was_truncated_in_silence_ends_invalid() {
    for api in APIS {
        let pass = verdicts(&[answer("polite", "pass", &[])]);
        let server = ModelServer::replying([pass.with_prompt_tokens(2048)]);
        let project = judged_by(api, &server);
        project.agent("yes 'hello there Ada' | head -n 4000");
        project.skillexam(&["run", "--json"]).ends_invalid("judge-error").says("truncated");
    }
}

#[test]
fn a_command_agent_that_crashes_or_is_silent_passes_no_must_not() {
    for script in ["echo hello; exit 1", "true", "echo hello; kill -9 $$"] {
        let project = Project::with_skill();
        project.agent(script).write(EXAM_FILE, scenario("greets", MUST_NOT));
        assert_gate_stays_shut(&project, "agent-error");
    }
}

#[test]
fn a_failed_plain_check_is_a_fail_although_the_judge_is_down() {
    let server = ModelServer::replying([Reply::status(400)]);
    let project = judged_by("openai", &server);
    let criteria = format!(r#"{JUDGED}, {{ reply = {{ contains = "goodbye" }} }}"#);
    project.write(EXAM_FILE, scenario("greets", &criteria));
    project.skillexam(&["run"]).exits(1).says("the judge failed: HTTP 400");
}
