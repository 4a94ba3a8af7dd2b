//! The model services: what is sent to each, and what becomes of their refusals.

mod clis;
mod defaults;
mod examples;
mod lasting;
mod replies;
mod requests;

use crate::project::{EXAM_FILE, Project, SETTINGS};
use crate::support::model::{ModelServer, Reply, Request};
use crate::verdicts::rig::{JUDGED, scenario};

/// Five judged scenarios, played one at a time by an agent that counts its starts. `judge` is the
/// body of that table.
fn judged_with(judge: &str) -> Project {
    let project = Project::with_skill();
    project.write("skillexam.toml", format!("{SETTINGS}confirm = 0\njobs = 1\n[judge]\n{judge}\n"));
    project.write(EXAM_FILE, ["a", "b", "c", "d", "e"].map(|id| scenario(id, JUDGED)).concat());
    project.agent_in_turn(&["echo hello"]);
    project
}

/// The builtin agent, with `agent` as the rest of its table.
fn played_with(agent: &str) -> Project {
    let project = Project::with_skill();
    let run = "[run]\nsandbox = 'off'\nconfirm = 0\njobs = 1";
    project.write("skillexam.toml", format!("{run}\n[agent]\nuse = 'builtin'\n{agent}\n"));
    project
}

fn at(server: &ModelServer, path: &str) -> String {
    format!("base_url = '{}{path}'", server.url())
}

fn pass(request: &Request) -> Reply {
    Reply::verdict_on_all(request, "pass")
}

/// `doctor`'s line on this check, as "HEALTH: DETAIL; fix: FIX".
#[track_caller]
fn diagnosis(project: &Project, check: &str) -> String {
    let report = project.skillexam(&["doctor", "--json"]).json();
    let found = report["checks"].as_array().unwrap().iter().find(|it| it["check"] == check);
    let found = found.unwrap_or_else(|| panic!("no {check} in {report:#}"));
    let [health, detail, fix] =
        ["health", "detail", "fix"].map(|key| found[key].as_str().unwrap_or_default());
    format!("{health}: {detail}; fix: {fix}")
}

#[track_caller]
fn assert_diagnosis(project: &Project, check: &str, health: &str, words: &str) {
    let found = diagnosis(project, check);
    assert!(found.starts_with(health) && found.contains(words), "no {health} {words:?} in {found}");
}

/// A scripted pass for `doctor`'s request, to be given where a request shows no schema.
fn verdict_for_doctor() -> serde_json::Value {
    let server = ModelServer::start(pass);
    diagnosis(&judged_with(&at(&server, "/v1")), "judge");
    let id = server.requests()[0].criterion_ids().remove(0);
    serde_json::json!({ "verdicts": [crate::verdicts::rig::answer(&id, "pass", &[])] })
}
