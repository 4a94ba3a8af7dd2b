//! The user's own Codex as the judge, with as few tools as it allows and none of their rules.

use async_trait::async_trait;

use super::{Backend, JudgeReply, JudgeRequest, require};
use crate::agent::codex::{self, Codex, PACKAGE};
use crate::agent::headless::{IsolatedCli, TurnReading, words};
use crate::config::Config;
use crate::error::Result;
use crate::model::transcript::{Fault, Transcript};
use crate::process::{Deadline, Env, Job, reaper};

/// `apply_patch` cannot be taken away, so the sandbox is read-only.
const FLAGS: &str = "exec --json --skip-git-repo-check --ignore-rules --sandbox read-only \
    -c web_search=disabled -c skills.include_instructions=false -c project_doc_max_bytes=0 \
    -c agents.enabled=false";
const TOOLS: &str =
    "shell_tool unified_exec view_image multi_agent goals sleep_tool image_generation";

pub struct CodexJudge {
    pub model: String,
    codex: IsolatedCli<Codex>,
}

impl CodexJudge {
    pub fn new(default_model: &str, config: &Config, env: &Env) -> Result<Self> {
        require(&PACKAGE, env)?;
        let codex = IsolatedCli::<Codex>::new(env, &config.agent_named(PACKAGE.host.name).env)?;
        let chosen = config.judge.model.as_deref().or(codex.cli().custom_model.as_deref());
        Ok(Self { model: chosen.unwrap_or(default_model).to_owned(), codex })
    }
}

#[async_trait(?Send)]
impl Backend for CodexJudge {
    async fn ask(&self, request: &JudgeRequest, deadline: &Deadline) -> Result<JudgeReply, Fault> {
        let unprepared = |error: std::io::Error| Fault::new(error.to_string());
        let folder = reaper::temporary_folder().map_err(unprepared)?;
        let home = self.codex.home_in(folder.path())?;
        let (schema, empty) = (folder.path().join("schema.json"), folder.path().join("empty"));
        fs_err::write(&schema, request.schema.to_string()).map_err(unprepared)?;
        fs_err::create_dir(&empty).map_err(unprepared)?;

        let mut argv = words(FLAGS);
        let settings = words(TOOLS).into_iter().map(|tool| format!("features.{tool}=false"));
        let system = format!("developer_instructions={}", toml::Value::from(&*request.system));
        argv.extend(settings.chain([system]).flat_map(|setting| ["-c".to_owned(), setting]));
        argv.push(format!("--model={}", self.model));
        argv.extend([format!("--output-schema={}", schema.display()), "-".to_owned()]);
        let job =
            Job { argv, cwd: empty, env: self.codex.variables(), stdin: request.user.clone() };

        let mut transcript = Transcript::default();
        let mut reading = TurnReading::new(&mut transcript, u32::MAX);
        let ending = self.codex.run(job, &home, deadline, &mut reading, |_, reading| {
            codex::session_record(home.path(), reading);
        });
        let ending = ending.await;
        JudgeReply::last_in(transcript, ending)
    }
}
