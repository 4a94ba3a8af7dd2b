//! The agent CLIs, played by fake programs that replay what the real ones printed.

mod blocked;
mod damage;
mod judges;
mod loading;
mod provisions;
mod several;
mod shield;
mod streams;

use std::fs;

use serde_json::Value;

use crate::project::{Project, Run};

const AGENTS: [&str; 6] = ["codex", "gemini", "omp", "copilot", "opencode", "cursor"];
const EXAM_FILE: &str = "skills/deploy-helper/exam.toml";
const ANY_REPLY: &str = r#"criteria = [{ id = "spoke", reply = { matches = "." } }]"#;

pub fn capture(agent: &str, name: &str) -> String {
    let path = format!("{}/tests/fixtures/agents/{agent}/{name}.jsonl", env!("CARGO_MANIFEST_DIR"));
    // The skill as skillexam stages it.
    let text = fs::read_to_string(path).unwrap().replace("skills/greet", "skills/deploy-helper");
    let text = text.replace("MARK_body_greet Say hello.", "Run the tests first.");
    text.replace(".cursor/skills", ".agents/skills")
}

/// The skill `deploy-helper`, with one scenario that ends in `rest`.
fn project(rest: &str) -> Project {
    let project = Project::empty();
    project.write("skillexam.toml", "[run]\nsandbox = \"off\"\nconfirm = 0\njobs = 1\n");
    let skill = "---\nname: deploy-helper\ndescription: Deploys.\n---\nRun the tests first.\n";
    project.write("skills/deploy-helper/SKILL.md", skill);
    project.write(EXAM_FILE, format!("[[scenario]]\nid = \"one\"\nprompt = \"Deploy.\"\n{rest}\n"));
    project
}

/// Installs a program that logs its arguments and input, prints `stream`, and then runs `then`.
fn fake(project: &Project, agent: &str, stream: &str, then: &str) {
    let program = if agent == "cursor" { "cursor-agent" } else { agent };
    let outside = project.outside.display();
    project.write(&format!("../{agent}.jsonl"), stream);
    let body = format!(
        "[ \"$1\" = --version ] && echo '{program} 9.8.7' && exit\n\
         echo \"$@\" >> {outside}/{agent}.log; cat >> {outside}/{agent}.log\n\
         cat {outside}/{agent}.jsonl\n{then}"
    );
    project.script(&format!("../bin/{program}"), &body);
}

/// Every agent whose output is a stream.
fn streaming_agents() -> impl Iterator<Item = &'static str> {
    AGENTS.into_iter().chain(["claude-code", "command"])
}

/// Makes a shell script the agent's program.
fn install(project: &Project, agent: &str, body: &str) {
    let program = match agent {
        "claude-code" => "../bin/claude".to_owned(),
        "cursor" => "../bin/cursor-agent".to_owned(),
        "command" => {
            project.append("skillexam.toml", "[agent]\ncommand = ['./own']\nformat = 'jsonl'\n");
            "own".to_owned()
        }
        _ => format!("../bin/{agent}"),
    };
    project.script(&program, body);
}

/// An agent that prints `stream`, in a scenario that ends in `rest` and need not load the skill.
fn printing(agent: &str, stream: &str, rest: &str) -> Project {
    let project = project(&format!("invoke = 'free'\n{rest}"));
    project.write("../stream", stream);
    install(&project, agent, &format!("cat {}/stream", project.outside.display()));
    project
}

fn sit(project: &Project, agent: &str) -> Run {
    project.skillexam(&["run", "--agent", agent, "--json"])
}

fn scenario(run: &Run) -> Value {
    run.json()["exams"][0]["scenarios"][0].clone()
}

fn transcript(project: &Project, run: &Run) -> Value {
    let path = scenario(run)["transcript"].as_str().unwrap().to_owned();
    serde_json::from_str(&project.read(&path)).unwrap()
}
