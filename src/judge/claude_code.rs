//! The user's own Claude Code as the judge, with no tools and none of their skills or hooks.

use async_trait::async_trait;

use super::{Backend, JudgeReply, JudgeRequest, require};
use crate::agent::claude_code::stream::STREAM;
use crate::agent::claude_code::{self, PACKAGE};
use crate::agent::headless::TurnReading;
use crate::config::Config;
use crate::error::Result;
use crate::model::transcript::{Fault, Transcript};
use crate::process::{Deadline, Env, Job, Variables, reaper};

pub struct ClaudeCodeJudge {
    model: String,
    variables: Variables,
}

impl ClaudeCodeJudge {
    pub fn new(model: &str, config: &Config, env: &Env) -> Result<Self> {
        require(&PACKAGE, env)?;
        Ok(Self {
            model: model.to_owned(),
            variables: claude_code::variables(env, &config.agent.env),
        })
    }
}

#[async_trait(?Send)]
impl Backend for ClaudeCodeJudge {
    async fn ask(&self, request: &JudgeRequest, deadline: &Deadline) -> Result<JudgeReply, Fault> {
        let empty = reaper::temporary_folder().map_err(|error| Fault::new(error.to_string()))?;
        let argv = [
            PACKAGE.host.program,
            "-p",
            "--output-format",
            "stream-json",
            "--verbose",
            "--tools",
            "",
            "--safe-mode",
            "--strict-mcp-config",
            "--no-session-persistence",
            "--model",
            &self.model,
            "--system-prompt",
            &request.system,
            "--json-schema",
            &request.schema.to_string(),
        ];
        let job = Job {
            argv: argv.map(String::from).into(),
            cwd: empty.path().to_owned(),
            env: self.variables.clone(),
            stdin: request.user.clone(),
        };
        let mut transcript = Transcript::default();
        let mut reading = TurnReading::new(&mut transcript, u32::MAX);
        let ending = STREAM.listen(job, deadline, &mut reading, |_, _| {}).await;
        JudgeReply::last_in(transcript, ending)
    }
}
