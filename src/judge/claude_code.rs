//! The user's own Claude Code as the judge, with no tools and none of their skills, hooks or preferences.

use async_trait::async_trait;

use super::{Backend, JudgeReply, JudgeRequest};
use crate::agent::claude_code::stream::STREAM;
use crate::agent::claude_code::{PACKAGE, login};
use crate::agent::headless::TurnReading;
use crate::config::Config;
use crate::model::transcript::{Fault, Transcript};
use crate::process::{Deadline, Env, Job, Variables, reaper};

pub struct ClaudeCodeJudge {
    model: String,
    variables: Variables,
    login: String,
}

impl ClaudeCodeJudge {
    pub fn new(model: &str, config: &Config, env: &Env) -> Self {
        Self {
            model: model.to_owned(),
            variables: login::variables(env, &config.agent_named(PACKAGE.host.name).env),
            login: login::settings(env).to_string(),
        }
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
            // Safe mode keeps the user's settings, and some of those, such as `language`, are prompts.
            "--setting-sources",
            "project",
            "--settings",
            &self.login,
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
        let mut reading = TurnReading::of_a_judge(&mut transcript);
        let ending = STREAM.listen(job, deadline, &mut reading, |_, _| {}).await;
        JudgeReply::last_in(transcript, ending)
    }
}
