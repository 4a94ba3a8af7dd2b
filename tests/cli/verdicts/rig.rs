//! Projects whose agent or judge is a scripted model, and ways to read a run.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::project::{EXAM_FILE, Project, Run, SETTINGS};
use crate::support::model::{ModelServer, Reply, Request};

pub const APIS: [&str; 2] = ["openai", "anthropic"];
pub const JUDGED: &str = r#"{ id = "polite", judge = "It greets politely." }"#;
pub const HELLO: &str = r#"{ id = "hello", reply = { contains = "hello" } }"#;

pub fn scenario(id: &str, criteria: &str) -> String {
    format!("[[scenario]]\nid = \"{id}\"\nprompt = \"Greet Ada.\"\ncriteria = [{criteria}]\n")
}

/// Ends in the `[judge]` table, so that more of its keys can be appended.
pub fn judge_table(api: &str, server: &ModelServer) -> String {
    format!(
        "\n[judge]\nuse = \"{api}\"\nmodel = \"scripted-judge\"\nbase_url = \"{}/v1\"\n",
        server.url()
    )
}

/// The parrot agent and one judged criterion. No failure is confirmed.
pub fn judged_by(api: &str, server: &ModelServer) -> Project {
    let project = Project::with_skill();
    project.write(EXAM_FILE, scenario("greets", JUDGED));
    use_judge(&project, api, server);
    project
}

pub fn use_judge(project: &Project, api: &str, server: &ModelServer) {
    project.write("skillexam.toml", format!("{SETTINGS}confirm = 0\n{}", judge_table(api, server)));
}

/// The builtin agent. The settings end in the `[run]` table.
pub fn played_by(api: &str, server: &ModelServer) -> Project {
    let project = Project::with_skill();
    let settings = format!(
        "[agent]\nuse = \"builtin\"\napi = \"{api}\"\nmodel = \"scripted\"\nbase_url = \"{}/v1\"\n\n\
         [run]\nsandbox = \"off\"\nconfirm = 0\n",
        server.url()
    );
    project.write("skillexam.toml", settings);
    project
}

pub fn judge_saying(verdict: &'static str) -> ModelServer {
    ModelServer::start(move |request| Reply::verdict_on_all(request, verdict))
}

/// The builtin agent's model, playing these replies in every trial.
pub fn model_playing(replies: Vec<Reply>) -> ModelServer {
    ModelServer::start(move |request| crate::support::model::in_order(request, &replies))
}

pub fn shell(command: &str) -> Reply {
    Reply::tool_call("shell", json!({ "command": command }))
}

pub fn answer(id: &str, verdict: &str, quotes: &[&str]) -> Value {
    let evidence: Vec<_> =
        quotes.iter().map(|quote| json!({ "step": 1, "quote": quote })).collect();
    json!({ "id": id, "reasoning": "Scripted.", "evidence": evidence, "verdict": verdict })
}

pub fn verdicts(answers: &[Value]) -> Reply {
    Reply::structured(json!({ "verdicts": answers }))
}

/// The record and the criteria, as the judge got them.
pub fn shown(request: &Request) -> String {
    let messages = request.body["messages"].as_array().unwrap();
    let content = &messages.last().unwrap()["content"];
    let parts = content.as_array().into_iter().flatten().map(|part| &part["text"]);
    parts.chain([content]).filter_map(Value::as_str).collect()
}

impl Project {
    /// Makes the agent print these steps as JSON Lines, after it has loaded the skill.
    pub fn agent_printing(&self, steps: &[Value]) -> &Self {
        let lines: String = steps.iter().map(|step| format!("{step}\n")).collect();
        let settings =
            self.read("skillexam.toml").replace("[agent]\n", "[agent]\nformat = \"jsonl\"\n");
        self.write("steps.jsonl", format!("{{\"type\":\"skill\",\"name\":\"greet\"}}\n{lines}"))
            .write("skillexam.toml", settings)
            .agent(&format!("cat '{}'", self.path("steps.jsonl").display()))
    }

    /// Makes the agent run the nth line on its nth start. The last one repeats.
    pub fn agent_in_turn(&self, lines: &[&str]) -> &Self {
        let starts = self.outside.join("starts");
        let arms = (1..).zip(lines).map(|(start, line)| {
            let start = if start == lines.len() { "*".to_owned() } else { start.to_string() };
            format!("{start}) {line};;\n")
        });
        let (starts, arms) = (starts.display(), arms.collect::<String>());
        self.agent(&format!("echo >> '{starts}'\ncase $(($(wc -l < '{starts}'))) in\n{arms}esac"))
    }

    pub fn agent_starts(&self) -> usize {
        std::fs::read_to_string(self.outside.join("starts")).unwrap_or_default().lines().count()
    }

    pub fn receipt_count(&self) -> usize {
        self.records().len()
    }
}

impl Run {
    #[track_caller]
    pub fn first_scenario(&self) -> Value {
        self.json()["exams"][0]["scenarios"][0].clone()
    }

    #[track_caller]
    pub fn ends_invalid(self, cause: &str) -> Self {
        let scenario = self.first_scenario();
        assert!(scenario["outcome"] == "invalid" && scenario["cause"] == cause, "{}", self.all());
        self.exits(3)
    }
}

pub fn message(text: &str) -> Value {
    json!({ "type": "message", "text": text })
}

pub fn tool(role: &str, input: &str, output: &str) -> Value {
    json!({ "type": "tool", "role": role, "name": role, "input": input, "output": output })
}

pub fn wait_until(has_happened: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(50);
    while !has_happened() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}
