//! A fault that no retry can clear is found by `doctor` with one request, and stops a run at its
//! first trial. The errors are scripted, in the words that each service's users quote.

use serde_json::json;

use super::{assert_diagnosis, at, judged_with, pass, played_with};
use crate::project::{EXAM_FILE, Project};
use crate::support::model::{ModelServer, Reply, Service};
use crate::verdicts::rig::{HELLO, scenario};

fn error(status: u16, message: &str) -> Reply {
    Reply::status_with_body(status, json!({ "error": { "message": message } }))
}

#[track_caller]
fn assert_judge_can_never_work(project: &Project, server: &ModelServer, cure: &str) {
    assert_diagnosis(project, "judge", "problem", cure);
    assert_eq!((server.requests().len(), project.agent_starts()), (1, 0), "{cure}");
    let run = project.skillexam(&["run"]).exits(3);
    let stopped = run.all().lines().find(|line| line.contains("Stopped")).map(str::to_owned);
    assert!(stopped.is_some_and(|line| line.contains(cure)), "no {cure:?} in {}", run.all());
    assert_eq!((project.agent_starts(), project.receipt_count()), (1, 0), "{cure}");
}

#[test]
fn a_judge_that_is_locked_out() {
    let (model, quota) = ("set [judge] `model`", "out of quota or credit");
    let spent =
        "You have reached your specified API usage limits. You will regain access on the 1st.";
    for (reply, cure) in [
        (error(404, "The model `x` does not exist or you do not have access to it."), model),
        (error(404, "model \"x\" not found, try pulling it first"), model),
        (error(400, "Model Not Exist"), model),
        (error(400, "x is not a valid model ID"), model),
        (error(404, "model: x"), model),
        (Reply::status_with_body(404, "404 page not found"), "`model` and [judge] `base_url`"),
        (Reply::status(308), "`base_url`"),
        (error(400, spent), quota),
        (error(402, "Insufficient Balance"), quota),
        (error(429, "You exceeded your current quota."), quota),
        (error(400, "API key not valid. Please pass a valid API key."), "`api_key_env`"),
        (Reply::status(401), "no key was sent; name its variable in [judge] `api_key_env`"),
        (error(400, "max_tokens: 16000 > 8192, which is the maximum"), "`max_tokens` in [judge]"),
        (error(400, "output_config: Extra inputs are not permitted"), "`schema = false`"),
    ] {
        let server = ModelServer::replying([reply]);
        assert_judge_can_never_work(&judged_with(&at(&server, "/v1")), &server, cure);
    }
}

#[test]
fn a_judge_whose_request_is_refused() {
    use Service::{Anthropic, DeepSeek, OpenAi};
    for (service, path, settings, cure) in [
        (DeepSeek, "", "", "set [judge] `schema = false`"),
        (OpenAi, "", "", "`base_url`"),
        (OpenAi, "/v1", "params.temperature = 0", "remove `temperature` in [judge] `params`"),
        (OpenAi, "/v1", "params.max_tokens = 900", "remove `max_tokens`"),
        (OpenAi, "/v1/responses", "params.seed = 1", "remove `seed`"),
        (Anthropic, "", "use = 'anthropic'\nparams.output_config.effort = 'tiny'", "`effort`"),
        (
            Anthropic,
            "",
            "use = 'anthropic'\nmodel = 'claude-opus-5-6'\nparams.top_k = 1",
            "`top_k`",
        ),
    ] {
        let server = ModelServer::posing_as(service, pass);
        let project = judged_with(&format!("{}\napi_key_env = 'K'\n{settings}", at(&server, path)));
        assert_judge_can_never_work(project.set_env("K", "scripted-key"), &server, cure);
    }
}

#[test]
fn a_gateway_that_refuses_cache_marks() {
    const CURE: &str = "params.cache_control = false";
    let bedrock = "You invoked an unsupported model or your request did not allow prompt caching.";
    for (refusal, starts) in [
        (error(400, "messages.0.content.0.cache_control: Extra inputs are not permitted"), 1),
        (error(403, bedrock), 1),
        (error(422, "messages[1].content: invalid type: sequence, expected a string"), 3),
    ] {
        for judge in ["use = 'anthropic'", "model = 'anthropic/m'\nbatch = true\nvotes = 3"] {
            let refusal = refusal.clone();
            let server = ModelServer::start(move |request| {
                let is_marked = request.body.to_string().contains("cache_control");
                if is_marked { refusal.clone() } else { pass(request) }
            });
            let project = judged_with(&format!("{judge}\n{}", at(&server, "/v1")));
            let two = |id| scenario(id, "'It bows.', 'It waves.'");
            project.write(EXAM_FILE, ["a", "b", "c", "d"].map(two).concat());
            assert_diagnosis(&project, "judge", "problem", CURE);
            assert_eq!(server.requests().len(), 1);
            project.skillexam(&["run"]).exits(3).says(CURE);
            assert_eq!((project.agent_starts(), project.receipt_count()), (starts, 0));
            assert_diagnosis(project.append("skillexam.toml", CURE), "judge", "ok", "answers");
            project.skillexam(&["run"]).exits(0);
        }
    }
}

#[test]
fn a_judge_whose_address_is_that_of_a_web_page() {
    let page = Reply::status_with_body(200, "<html>Chat</html>").with_header("Retry-After", "0");
    let server = ModelServer::replying([page]);
    assert_diagnosis(&judged_with(&at(&server, "/v1")), "judge", "problem", "[judge] `base_url`");
}

#[test]
fn a_judge_whose_server_is_not_running() {
    // Bound, so that no other test takes the port, and not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let project = judged_with(&format!("base_url = 'http://{}/v1'", socket.local_addr().unwrap()));
    project.skillexam(&["run"]).exits(3).says("start the server, or check [judge] `base_url`");
    assert_eq!(project.agent_starts(), 1);
}

#[test]
fn a_judge_that_fails_for_no_known_reason_is_given_up_after_three_scenarios() {
    for reply in [error(400, "No."), Reply::refusal(), Reply::text("Fine.")] {
        let server = ModelServer::replying([reply]);
        let project = judged_with(&at(&server, "/v1"));
        assert_diagnosis(&project, "judge", "problem", "");
        project.skillexam(&["run"]).exits(3).says("the judge failed on 3 scenarios in a row");
        assert_eq!((project.agent_starts(), project.receipt_count()), (3, 0));
    }
}

#[test]
fn a_fault_of_one_request_does_not_stop_the_run() {
    let throttled = "Your call exceeded the token rate limit. Please retry after 6 seconds. \
        Visit https://example.invalid/quotaincrease.";
    for (reply, words) in [
        (
            error(400, "This model's maximum context length is 4096; lower max_tokens."),
            "`max_input`",
        ),
        (error(403, "Your input was flagged by moderation."), "flagged"),
        (error(429, throttled).with_header("Retry-After", "0"), "retry after"),
    ] {
        let server = ModelServer::start(move |request| match request.contains("at length") {
            true => reply.clone(),
            false => pass(request),
        });
        let project = judged_with(&at(&server, "/v1"));
        let (odd, plain) = ("echo hello at length", "echo hello");
        project.agent_in_turn(&[odd, odd, plain, odd, plain]);
        project.skillexam(&["run"]).exits(3).says(words).never_says("Stopped");
        assert_eq!(project.agent_starts(), 5);
    }
}

#[test]
fn an_error_that_openrouter_passes_on_is_not_blamed_on_params() {
    let server =
        ModelServer::posing_as(Service::OpenRouter, |_| error(400, "Provider returned error"));
    let settings = "api_key_env = 'K'\nparams.provider.require_parameters = true";
    let project = judged_with(&format!("{}\n{settings}", at(&server, "/api/v1")));
    let run = project.set_env("K", "scripted-key").skillexam(&["run"]).exits(3);
    run.says("Provider returned error").never_says("`params`");
}

#[test]
fn a_builtin_agent_that_can_never_work() {
    for (model, reply, cure) in [
        ("gpt-5.6-terra", Reply::text("hello"), "the address that ends in /v1/responses"),
        ("gpt-6-luna", Reply::text("hello"), "the address that ends in /v1/responses"),
        ("m", error(400, "library/m:latest does not support tools"), "[agent] `model`"),
        ("m", error(500, "tools param requires --jinja flag"), "turn on the server's tool calls"),
        ("m", error(404, "The model `m` does not exist."), "set [agent] `model`"),
    ] {
        let server = ModelServer::replying([reply]);
        let project = played_with(&format!("model = '{model}'\n{}", at(&server, "/v1")));
        project.write(EXAM_FILE, ["a", "b"].map(|id| scenario(id, HELLO)).concat());
        assert_diagnosis(&project, "agent", "problem", cure);
        assert_eq!(server.requests().len(), 1);
        project.skillexam(&["run"]).exits(3).says("Stopped").says(cure);
        assert_eq!((server.requests().len(), project.receipt_count()), (2, 0));
    }
}

#[test]
fn doctor_asks_once_whatever_the_votes_and_tries_the_users_model_too() {
    let server = ModelServer::start(|request| match request.model() {
        "gone" => error(404, "The model `gone` does not exist."),
        _ => pass(request),
    });
    let project = judged_with(&format!("{}\nvotes = 3\nuser_model = 'gone'", at(&server, "/v1")));
    assert_diagnosis(&project, "user_model", "problem", "set [judge] `user_model`");
    assert_eq!(server.requests().len(), 2);
}
