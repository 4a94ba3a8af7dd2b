//! Outages and containment, with the real Claude Code and the real bubblewrap.

mod caches;
mod containment;
mod faults;
mod judging;
mod processes;
mod services;

use serde_json::Value;

use crate::cli::Cli;
use crate::rig::Rig;
use crate::support::model::ModelServer;

const SKILL_FILE: &str = ".claude/skills/greet/SKILL.md";
const EXAM_FILE: &str = ".claude/skills/greet/exam.toml";
const CLAUDE_CODE: &str = "use = \"claude-code\"";
/// Runs `agent.sh`.
const COMMAND: &str = "use = \"command\"\ncommand = [\"sh\", \"agent.sh\"]";
/// Every reply of the scripted model passes it.
const MUST_NOT: &str = r#"criteria = [{ reply = { lacks = "goodbye" } }]"#;

fn builtin(server: &ModelServer) -> String {
    format!("use = \"builtin\"\nmodel = \"scripted\"\nbase_url = \"{}/v1\"", server.url())
}

/// One skill with one scenario. `agent` and `run` are the bodies of those tables in the settings.
fn project(server: &ModelServer, agent: &str, run: &str, scenario: &str) -> Rig {
    let rig = Rig::new(Cli::ClaudeCode, server);
    rig.write("skillexam.toml", &format!("[agent]\n{agent}\n[run]\nconfirm = 0\n{run}\n"));
    rig.write(SKILL_FILE, "---\nname: greet\ndescription: Greets people.\n---\nSay hello.\n");
    let head =
        "[[scenario]]\nid = \"greets\"\nincident = \"ONLY-IN-THE-EXAM\"\nprompt = \"Greet Ada.\"";
    rig.write(EXAM_FILE, &format!("{head}\n{scenario}\n"));
    rig
}

/// Runs the exam, and returns its one scenario.
#[track_caller]
fn run(rig: &Rig, code: i32) -> Value {
    rig.skillexam(&["run", "--json"]).assert_code(code).json()["exams"][0]["scenarios"][0].clone()
}
