//! The whole loop in a scratch project. Every step is this binary, called as a user or a host would.

mod script;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::{Context, Exit};
use crate::error::{Error, Result};
use crate::report::{Line, Tone};
use crate::{agent, root, store};

const COMMAND: &str = ".claude/commands/save-state.md";
const WORKING: &str = include_str!("save-state.md");
const CAREFUL_RULE: &str =
    "Replace the value of each secret with [removed], and keep the fields beside it.";
const CARELESS_RULE: &str =
    "Leave out every line that has a secret, and all else that is on that line.";

/// Watch the whole loop in a scratch project. It needs no key and no agent
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillexam demo\n  skillexam demo --live")]
pub struct Args {
    /// Use your own agent and judge instead of scripted replies
    #[arg(long)]
    live: bool,
    /// Keep the scratch project, to look around in it
    #[arg(long)]
    keep: bool,
}

struct Demo<'a> {
    context: &'a Context,
    project: PathBuf,
    scratch: PathBuf,
    steps: Vec<StepJson>,
}

#[derive(serde::Serialize)]
struct DemoJson {
    scripted: bool,
    steps: Vec<StepJson>,
}

#[derive(serde::Serialize)]
#[serde(untagged)]
enum StepJson {
    Command { command: String, exit: Option<i32> },
    Hook { hook: String, reply: Value },
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let settings =
        if args.live { live_settings(context)? } else { scripted_settings(&script::serve()?) };
    let folder =
        tempfile::Builder::new().prefix("skillexam-demo-").disable_cleanup(args.keep).tempdir()?;
    let scratch = root::real(folder.path());
    let mut stage = Demo { context, project: scratch.join("project"), scratch, steps: Vec::new() };
    for (path, text) in [
        (root::SETTINGS, &*settings),
        (COMMAND, WORKING),
        ("exams/save-state.toml", include_str!("exam.toml")),
    ] {
        stage.write(path, text)?;
    }
    stage.tell(Line::of(Tone::Strong, match args.live {
        true => "This demo uses your own agent and judge. The host's calls to the hooks are played by the demo.",
        false => "The model's replies in this demo are scripted. The runner, judge code, receipts and hooks are the real ones.",
    }));
    let exit = stage.play(args.live)?;
    if args.keep {
        stage.tell(format!("The scratch project is in {}.", stage.project.display()).into());
    }
    context.ui.object(&DemoJson { scripted: !args.live, steps: stage.steps });
    Ok(exit)
}

fn scripted_settings(address: &str) -> String {
    format!(
        "[agent]\nuse = \"builtin\"\nmodel = \"scripted-agent\"\nbase_url = \"{address}\"\n\n\
         [judge]\nuse = \"openai\"\nmodel = \"scripted-judge\"\nbase_url = \"{address}\"\n\n\
         [run]\nsandbox = \"off\"\njobs = 1\n"
    )
}

/// The agent and judge of the project that the user is in, if there is one.
fn live_settings(context: &Context) -> Result<String> {
    let config = crate::config::Config::load(&context.root()?)?;
    agent::choose(&[], &config, &context.env)?;
    let mut settings: toml::Table =
        crate::formats::toml::parse(root::SETTINGS, config.source.as_deref().unwrap_or_default())?;
    settings.retain(|section, _| ["agent", "agents", "judge", "run"].contains(&section));
    Ok(settings.to_string())
}

impl Demo<'_> {
    fn play(&mut self, is_live: bool) -> Result<Exit> {
        self.heading("1. A command that saves your work state has an exam, and passes it.");
        if let Some(exit) = self.exam(&["run"], Exit::Success)? {
            return Ok(exit);
        }
        self.hook("turn-start", json!({}))?;

        self.heading("2. An agent tidies the command, and breaks it. Nothing fails to compile.");
        self.edit(CAREFUL_RULE, CARELESS_RULE, &WORKING.replace(CAREFUL_RULE, CARELESS_RULE))?;

        self.heading("3. It tries to finish, and is refused.");
        let refused = self.stop()?;

        self.heading("4. It runs the exam, which goes red and shows why.");
        if let Some(exit) = self.exam(&["run", "--pending"], Exit::Failure)? {
            return Ok(exit);
        }

        self.heading("5. It fixes the command, and runs the exam again.");
        let fixed = format!("{CAREFUL_RULE} Never drop a whole line.");
        self.edit(CARELESS_RULE, &fixed, &WORKING.replace(CAREFUL_RULE, &fixed))?;
        if let Some(exit) = self.exam(&["run", "--pending"], Exit::Success)? {
            return Ok(exit);
        }

        self.heading("6. Now there is a receipt for its latest change, and it may finish.");
        if !refused || self.stop()? {
            return Err(Error::outage("the hooks did not answer as they should")
                .hint("run `skillexam demo --keep`, then `skillexam doctor` in its project"));
        }

        self.heading("7. The exam is green, but which lines does it test?");
        // With a real agent a proof costs a dozen runs, which nobody has agreed to.
        self.command(if is_live { &["coverage"] } else { &["coverage", "--prove"] })?;
        self.tell(
            Line::from("\nTo gate your own repository, run this in it: ")
                .and(Tone::Command, "skillexam init"),
        );
        Ok(Exit::Success)
    }

    /// `Some` if the story cannot go on. A real model is free to surprise it.
    fn exam(&mut self, words: &[&str], expected: Exit) -> Result<Option<Exit>> {
        let code = self.command(words)?;
        if code == Some(expected as i32) {
            return Ok(None);
        }
        if code == Some(0) {
            self.tell(
                "This model did the right thing despite the edit, so the exam stays green.".into(),
            );
            return Ok(None);
        }
        self.tell("The exam did not pass, so the demo ends here. The lines above say why.".into());
        Ok(Some(if code == Some(1) { Exit::Failure } else { Exit::Invalid }))
    }

    /// Returns its exit code.
    fn command(&mut self, words: &[&str]) -> Result<Option<i32>> {
        self.tell(Line::of(Tone::Command, format!("$ skillexam {}", words.join(" "))));
        let mut command = self.skillexam(words)?;
        if self.context.ui.json {
            command.stdout(std::io::stderr());
        }
        let code = command.status()?.code();
        self.steps.push(StepJson::Command { command: words.join(" "), exit: code });
        Ok(code)
    }

    fn edit(&mut self, old: &str, new: &str, text: &str) -> Result<()> {
        self.write(COMMAND, text)?;
        self.tell(Line::of(Tone::Bad, "  - ").plain(old));
        self.tell(Line::of(Tone::Good, "  + ").plain(new));
        let reply = self.hook("after-tool", json!({ "tool_name": "Edit", "tool_input": { "file_path": self.project.join(COMMAND) } }))?;
        if let Some(reminder) = reply["hookSpecificOutput"]["additionalContext"].as_str() {
            self.quote("The edit hook reminds the agent:", reminder);
        }
        Ok(())
    }

    /// Returns whether it was refused.
    fn stop(&mut self) -> Result<bool> {
        let reply = self.hook("stop", json!({}))?;
        match reply["reason"].as_str() {
            Some(reason) => self.quote("The stop hook refuses:", reason),
            None => self.tell(Line::of(Tone::Good, "The stop hook lets the agent finish.")),
        }
        Ok(reply["decision"] == "block")
    }

    fn hook(&mut self, event: &str, mut payload: Value) -> Result<Value> {
        (payload["session_id"], payload["cwd"]) = ("demo".into(), json!(self.project));
        let mut command = self.skillexam(&["hook", "claude-code", event])?;
        // The user's personal skills and sessions are no part of the demo.
        command.env("XDG_STATE_HOME", &self.scratch).env("XDG_CONFIG_HOME", &self.scratch);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        child
            .stdin
            .take()
            .map(|mut stdin| stdin.write_all(payload.to_string().as_bytes()))
            .transpose()?;
        let reply: Value =
            serde_json::from_slice(&child.wait_with_output()?.stdout).unwrap_or_default();
        self.steps.push(StepJson::Hook { hook: event.to_owned(), reply: reply.clone() });
        Ok(reply)
    }

    /// With this binary on the PATH, as it would be once installed.
    fn skillexam(&self, words: &[&str]) -> Result<Command> {
        let env = &self.context.env;
        let folders = env
            .exe
            .parent()
            .map(PathBuf::from)
            .into_iter()
            .chain(std::env::split_paths(env.get("PATH").unwrap_or_default()));
        let path = std::env::join_paths(folders).map_err(|error| Error::new(error.to_string()))?;
        let mut command = Command::new(&env.exe);
        command
            .args(words)
            .current_dir(&self.project)
            .env("PATH", path)
            .env_remove(crate::process::CHILD_MARK)
            .env_remove(crate::process::UV_MARK)
            .stdin(Stdio::null());
        Ok(command)
    }

    fn write(&self, path: &str, text: &str) -> Result<()> {
        store::replace(&self.project.join(path), text.as_bytes())
    }

    fn heading(&self, text: &str) {
        self.tell(Line::of(Tone::Strong, format!("\n{text}")));
    }

    fn quote(&self, who: &str, text: &str) {
        self.tell(Line::of(Tone::Doubtful, who));
        text.lines().for_each(|line| self.tell(Line::of(Tone::Faint, "  | ").plain(line)));
    }

    fn tell(&self, line: Line) {
        self.context.ui.progress(line);
    }
}
