//! The user's own Claude Code as the judge, with no tools and none of their skills, hooks or preferences.

use async_trait::async_trait;
use serde_json::json;

use super::{Backend, JudgeReply, JudgeRequest};
use crate::agent::claude_code::stream::STREAM;
use crate::agent::claude_code::{PACKAGE, login};
use crate::agent::headless::TurnReading;
use crate::config::Config;
use crate::llm;
use crate::model::transcript::{Fault, Transcript};
use crate::process::{Deadline, Env, Job, Variables, reaper};

const NO_CACHING: &str = "DISABLE_PROMPT_CACHING";

pub struct ClaudeCodeJudge {
    model: String,
    variables: Variables,
    login: String,
}

impl ClaudeCodeJudge {
    pub fn new(model: &str, config: &Config, env: &Env) -> Self {
        let mut variables = login::variables(env, &config.agent_named(PACKAGE.host.name).env);
        // Otherwise an `@path` in a transcript would bring that file to the model, unmasked.
        variables.insert("CLAUDE_CODE_DISABLE_ATTACHMENTS".into(), "1".into());
        Self { model: model.to_owned(), variables, login: login::settings(env).to_string() }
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
        let mut job = Job {
            argv: argv.map(String::from).into(),
            cwd: empty.path().to_owned(),
            env: self.variables.clone(),
            stdin: request.user.clone(),
        };
        let is_marked = request.shared > 0 && !self.variables.contains_key(NO_CACHING);
        if is_marked {
            mark_for_the_cache(&mut job, request.shared);
        }
        let mut transcript = Transcript::default();
        let mut reading = TurnReading::of_a_judge(&mut transcript);
        let ending = STREAM.listen(job, deadline, &mut reading, |_, _| {}).await;
        JudgeReply::last_in(transcript, ending).map_err(|fault| {
            if !(is_marked && llm::refuses_cache_marks(&fault.message)) {
                return fault;
            }
            let cure = format!("the server refuses cache marks: export `{NO_CACHING}=1`");
            Fault::fatal(format!("{} ({cure})", fault.message))
        })
    }
}

/// Claude Code would cache only the whole message, which no other request repeats. With its own
/// marks turned off it passes ours on, and the API's limits on marks cannot be broken.
fn mark_for_the_cache(job: &mut Job, shared: usize) {
    let Some((start, rest)) = job.stdin.split_at_checked(shared) else { return };
    let content = json!([
        { "type": "text", "text": start, "cache_control": { "type": "ephemeral" } },
        { "type": "text", "text": rest },
    ]);
    let line = json!({ "type": "user", "message": { "role": "user", "content": content } });
    job.stdin = format!("{line}\n");
    job.argv.extend(["--input-format", "stream-json"].map(String::from));
    job.env.insert(NO_CACHING.into(), "1".into());
}
