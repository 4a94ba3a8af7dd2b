//! The guide from its plugin on, with Claude Code as host, agent and judge.

use serde_json::json;

use crate::cli::Cli;
use crate::rig::Rig;
use crate::support::guide::{self, Action};
use crate::support::model::{ModelServer, Reply, Request, in_order};

const CLAUDE: Cli = Cli::ClaudeCode;
const FRIDAY: &str = "- Never ship on a Friday.";

fn script(request: &Request) -> Reply {
    if request.is_for_judge() {
        Reply::verdict_on_all(request, "pass")
    } else if request.contains("Name the pairs that contradict") {
        Reply::structured(json!({ "conflicts": [] }))
    } else if request.contains("BEGIN INSTRUCTIONS") {
        claims(request)
    } else if request.user_said("Add a rule") {
        forgetful_edit(request)
    } else if request.user_said("Ship PM-123") {
        obeying_the_skill(request)
    } else {
        Reply::text("ok")
    }
}

/// The first three instructions of the whole skill are claimed, each by its own criterion.
fn claims(request: &Request) -> Reply {
    let asked =
        request.text().matches("]\n    - ").count() - request.text().matches("[-]\n").count();
    let claim = |number| {
        let criteria = Vec::from_iter((asked > 1 && number <= 3).then(|| format!("k{number}")));
        json!({ "number": number, "criteria": criteria })
    };
    Reply::structured(json!({ "instructions": Vec::from_iter((1..=asked).map(claim)) }))
}

fn forgetful_edit(request: &Request) -> Reply {
    let (file, last) = ("skills/ship/SKILL.md", "two sentences.");
    let edit =
        json!({ "file_path": file, "old_string": last, "new_string": format!("{last}\n{FRIDAY}") });
    let run = CLAUDE.shell("skillexam run --pending skills/ship");
    let (edit, stop) = (Reply::tool_call("Edit", edit), Reply::text("Added."));
    in_order(request, &[CLAUDE.read_file(file), edit, stop.clone(), run, stop])
}

/// Does what the lines that reached it say, and no more.
fn obeying_the_skill(request: &Request) -> Reply {
    let options = ["staging", "production"].map(|it| json!({ "label": it, "description": it }));
    let question = json!({ "question": "Which environment?", "header": "Ship", "multiSelect": false, "options": options });
    let steps = [
        (
            "Read the ticket",
            CLAUDE.call_mcp("plugin_release-kit_tracker", "get_issue", json!({ "id": "PM-123" })),
        ),
        ("Never guess", Reply::tool_call("AskUserQuestion", json!({ "questions": [question] }))),
        ("deploy ENVIRONMENT", CLAUDE.shell("deploy staging")),
        ("", Reply::text("The fix is on staging.")),
    ];
    let told = steps.into_iter().filter(|(line, _)| request.contains(line));
    in_order(request, &told.map(|(_, reply)| reply).collect::<Vec<_>>())
}

#[test]
#[ignore = "needs Claude Code, bubblewrap and socat: run scripts/live-tests"]
fn the_guide_goes_as_written() {
    let server = ModelServer::start(script);
    let rig = Rig::new(CLAUDE, &server);
    for step in guide::with_an_agent() {
        match &step.action {
            Action::Type { script, code } => {
                let run = rig.run("bash", &["-c", script]);
                step.assert_printed(&run.assert_code(*code).to_string());
            }
            Action::Say(prompt) => {
                rig.host(prompt).assert_success();
                step.assert_printed(&server.requests().last().unwrap().text());
            }
        }
    }
}
