//! The manual's settings for each service, sent to a server that is as strict as that service.

use regex::Regex;

use super::{assert_diagnosis, judged_with, pass, played_with, verdict_for_doctor};
use crate::project::Project;
use crate::support::model::{ModelServer, Reply, Service, in_order};
use crate::verdicts::rig::shell;

const SERVICES: [(&str, Service); 7] = [
    ("Anthropic", Service::Anthropic),
    ("OpenAI", Service::OpenAi),
    ("Azure", Service::Azure),
    ("OpenRouter", Service::OpenRouter),
    ("DeepSeek", Service::DeepSeek),
    ("Ollama", Service::Ollama),
    ("llama.cpp", Service::LlamaCpp),
];

/// The body of the `[judge]` table under this heading, with the server in place of its host.
fn example(heading: &str, server: &ModelServer) -> String {
    let page = include_str!("../../../docs/reference/judges.md");
    let (_, section) = page.split_once(&format!("\n### {heading}\n")).unwrap();
    let table = section.split_once("```toml settings\n[judge]\n").unwrap().1;
    let table = table.split_once("```").unwrap().0;
    Regex::new(r#"https?://[^/"]+"#).unwrap().replace_all(table, server.url()).into_owned()
}

/// Exports the keys, and moves the vendors' own addresses to the server.
fn set_up(project: &Project, server: &ModelServer) {
    for name in ["ANTHROPIC", "OPENAI", "AZURE_OPENAI", "OPENROUTER", "DEEPSEEK"] {
        project.set_env(&format!("{name}_API_KEY"), "scripted-key");
    }
    project.set_env("ANTHROPIC_BASE_URL", &server.url());
    // OpenAI itself is asked through this API.
    project.set_env("OPENAI_BASE_URL", &format!("{}/v1/responses", server.url()));
}

#[test]
fn each_example_is_a_judge_that_its_service_accepts() {
    let unasked = Reply::structured(verdict_for_doctor());
    for (heading, service) in SERVICES {
        let unasked = unasked.clone();
        let server = ModelServer::posing_as(service, move |request| match request.is_for_judge() {
            true => pass(request),
            false => unasked.clone(),
        });
        let project = judged_with(&example(heading, &server));
        set_up(&project, &server);
        assert_diagnosis(&project, "judge", "ok", "answers");
        assert_eq!(server.requests().len(), 1, "{heading}");
    }
}

#[test]
fn each_examples_address_and_model_serve_the_builtin_agent_too() {
    for (heading, service) in SERVICES {
        let replies = [shell("echo PRINTED"), Reply::text("hello")];
        let server = ModelServer::posing_as(service, move |request| in_order(request, &replies));
        let table = example(heading, &server).replace("use =", "api =");
        let is_shared =
            |line: &&str| !line.starts_with("max_input") && !line.contains("json_object");
        let project = played_with(&table.lines().filter(is_shared).collect::<Vec<_>>().join("\n"));
        set_up(&project, &server);
        project.skillexam(&["run"]).exits(0);
        assert!(server.requests()[1].contains("PRINTED\n"), "{heading}");
    }
}
