//! Plugins, hooks, questions, permission prompts and siblings, with the real CLIs.

mod coverage;
mod hooks;
mod permissions;
mod plugins;
mod questions;
mod triggers;

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::cli::Cli;
use crate::rig::{Rig, Run};
use crate::support::model::{ModelServer, Reply, Request, in_order};

const CLAUDE: Cli = Cli::ClaudeCode;
const SAVE: &str = "kit/skills/save";
const MANIFEST: &str = "kit/.claude-plugin/plugin.json";
const DONE: &str = r#"criteria = [{ reply = { contains = "Done" } }]"#;

type Script = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

/// A project, and a model whose script can be changed between runs.
struct Trial {
    rig: Rig,
    server: ModelServer,
    script: Arc<Mutex<Script>>,
}

impl Trial {
    /// `run` is more of the `[run]` table.
    fn new(cli: Cli, run: &str) -> Self {
        let script = Arc::new(Mutex::<Script>::new(Arc::new(|_| done())));
        let current = Arc::clone(&script);
        let server = ModelServer::start(move |request| {
            let script = Arc::clone(&current.lock().unwrap());
            script(request)
        });
        let rig = crate::agents::project(cli, &server, "");
        rig.run("rm", &["-r", "skills"]).assert_success();
        let settings = rig.read("skillexam.toml");
        rig.write("skillexam.toml", &format!("roots = [\"kit\", \"skills\"]\n{settings}{run}\n"));
        Self { rig, server, script }
    }

    /// Claude Code in its sandbox, and the plugin `kit`.
    fn with_kit() -> Self {
        let trial = Self::new(CLAUDE, r#"sandbox = "required""#);
        trial.rig.write(MANIFEST, r#"{"name": "kit"}"#);
        trial
    }

    /// A skill with one scenario. `fields` are more of its frontmatter.
    fn skill(&self, folder: &str, fields: &str, body: &str, scenario: &str) -> &Self {
        self.rig.write(
            format!("{folder}/SKILL.md"),
            &page(folder.rsplit('/').next().unwrap(), fields, body),
        );
        self.exam(folder, scenario)
    }

    fn exam(&self, folder: &str, scenario: &str) -> &Self {
        let prompt = if scenario.contains("prompt =") { "" } else { "prompt = \"Save it.\"\n" };
        self.rig.write(
            format!("{folder}/exam.toml"),
            &format!("[[scenario]]\nid = \"a\"\n{prompt}{scenario}\n"),
        );
        self
    }

    /// Runs with no earlier receipt, while the model makes these replies and then says "Done."
    fn play(&self, replies: &[Reply]) -> Run {
        let replies = [replies, &[done()]].concat();
        self.play_by(move |request| in_order(request, &replies))
    }

    fn play_by(&self, script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Run {
        *self.script.lock().unwrap() = Arc::new(script);
        self.rig.run("rm", &["-rf", "receipts"]).assert_success();
        self.rig.skillexam(&["run", "--json"])
    }
}

impl Run {
    fn scenario(&self) -> Value {
        self.json()["exams"][0]["scenarios"][0].clone()
    }

    #[track_caller]
    fn assert_invalid(&self, cause: &str, words: &str) {
        assert_eq!(self.assert_code(3).scenario()["cause"], cause, "{self}");
        self.assert_says(words);
    }

    #[track_caller]
    fn assert_says(&self, words: &str) -> &Self {
        assert!(self.stdout.contains(words), "no {words:?} in\n{self}");
        self
    }
}

fn page(name: &str, fields: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: The {name} one.\n{fields}\n---\n{body}\n")
}

fn done() -> Reply {
    Reply::text("Done.")
}

fn delegate(agent: &str, prompt: &str) -> Reply {
    Reply::tool_call(
        "Agent",
        json!({ "subagent_type": agent, "description": "Check", "prompt": prompt }),
    )
}

/// The folder of the skill that Claude Code has loaded.
fn skill_folder(request: &Request) -> String {
    let text = request.text();
    let (_, rest) = text.split_once("Base directory for this skill: ").expect("a loaded skill");
    rest.lines().next().unwrap().to_owned()
}
