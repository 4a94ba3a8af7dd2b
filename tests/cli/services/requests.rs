//! Where requests go, and what the settings add to them.

use serde_json::json;

use super::{assert_diagnosis, at, judged_with, pass, played_with, verdict_for_doctor};
use crate::project::EXAM_FILE;
use crate::support::model::{ModelServer, Reply, Service, in_order};
use crate::verdicts::rig::{HELLO, scenario, shell};

#[test]
fn a_query_stays_at_the_end_and_azures_dated_api_gets_its_own_header() {
    for end in ["", "/", "/chat/completions"] {
        let server = ModelServer::posing_as(Service::Azure, pass);
        let address = at(&server, &format!("/openai/deployments/mine{end}?api-version=2024-10-21"));
        let project = judged_with(&format!("{address}\napi_key_env = 'AZURE_KEY'"));
        project.set_env("AZURE_KEY", "scripted-key").skillexam(&["run"]).exits(0);
        let path = "/openai/deployments/mine/chat/completions?api-version=2024-10-21";
        assert_eq!(server.requests()[0].path, path);
    }
    let server = ModelServer::start(pass);
    judged_with(&format!("use = 'anthropic'\n{}", at(&server, "/x?a=b")))
        .skillexam(&["run"])
        .exits(0);
    assert_eq!(server.requests()[0].path, "/x/v1/messages?a=b");
}

#[test]
fn a_table_in_params_is_merged_with_ours() {
    for (api, path, params, pointer, value) in [
        ("anthropic", "", "output_config.effort = 'low'", "/output_config/effort", json!("low")),
        ("openai", "/v1/responses", "text.verbosity = 'low'", "/text/verbosity", json!("low")),
        (
            "openai",
            "/v1",
            "response_format.json_schema.strict = false",
            "/response_format/json_schema/strict",
            json!(false),
        ),
    ] {
        let server = ModelServer::start(pass);
        let project =
            judged_with(&format!("use = '{api}'\n{}\nparams.{params}", at(&server, path)));
        project.skillexam(&["run"]).exits(0);
        let request = &server.requests()[0];
        assert_eq!(request.body.pointer(pointer), Some(&value));
        assert!(request.output_schema().is_some());
    }
}

#[test]
fn the_schema_can_be_left_out_in_every_api() {
    let verdict = Reply::structured(verdict_for_doctor());
    for (api, path) in [("anthropic", ""), ("openai", "/v1"), ("openai", "/v1/responses")] {
        let server = ModelServer::replying([verdict.clone()]);
        let project = judged_with(&format!("use = '{api}'\n{}\nschema = false", at(&server, path)));
        assert_diagnosis(&project, "judge", "ok", "answers");
        let request = &server.requests()[0];
        assert!(request.output_schema().is_none() && request.contains("\"verdicts\""));
    }
}

#[test]
fn a_gateways_key_goes_to_that_gateway() {
    for (key, address, header) in [
        ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "x-api-key"),
        ("OPENAI_API_KEY", "OPENAI_BASE_URL", "authorization"),
        ("OPENAI_API_KEY", "OPENAI_API_BASE", "authorization"),
    ] {
        let (gateway, other) = (ModelServer::start(pass), ModelServer::start(pass));
        let project = judged_with("");
        project.set_env(key, "gateways-key").set_env(address, &format!("{}/v1", gateway.url()));
        // This sends nothing, so a request that would go elsewhere is never made.
        let detour = format!("at {}, as `{address}` says", gateway.url());
        project.skillexam(&["doctor", "--offline"]).says(&detour);
        project.skillexam(&["run"]).exits(0);
        assert!(gateway.requests()[0].header(header).unwrap().ends_with("gateways-key"));

        project.append("skillexam.toml", &at(&other, "/v1"));
        assert_diagnosis(&project, "judge", "ok", "answers");
        assert_eq!(other.requests()[0].header("authorization"), None);

        project.write("skillexam.toml", project.read("skillexam.toml").replace("base_url", "#"));
        project
            .set_env(address, "gateway")
            .skillexam(&["doctor", "--offline"])
            .says(&format!("`{address}` is not a web address"));
    }
}

#[test]
fn a_model_that_reasons_calls_tools_through_responses_and_gets_its_reasoning_back() {
    let replies = [shell("echo PRINTED"), Reply::text("And you?"), Reply::text("hello")];
    let server = ModelServer::start(move |request| in_order(request, &replies));
    let project = played_with(&format!("model = 'gpt-6.2-sol'\n{}", at(&server, "/v1/responses")));
    project.write(EXAM_FILE, scenario("a", HELLO) + "follow_ups = ['Fine.']\n");
    let usage = project.skillexam(&["run", "--json"]).exits(0).json()["usage"].clone();
    assert!(usage["input_tokens"].as_u64() > Some(0), "{usage}");
    let last = server.requests().pop().unwrap();
    assert!(last.contains("PRINTED\n") && last.contains("And you?") && last.contains("sealed"));
    assert_eq!(last.body["store"], false);
}
