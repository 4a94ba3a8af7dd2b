//! The user's own Codex as the judge, with as few tools as it allows and none of their rules.

use async_trait::async_trait;

use super::{Backend, JudgeReply, JudgeRequest};
use crate::agent::codex::{self, Codex};
use crate::agent::headless::{IsolatedCli, TurnReading, words};
use crate::llm;
use crate::model::transcript::{Fault, Transcript};
use crate::process::{Deadline, Job, reaper};

/// `apply_patch` cannot be taken away, so the sandbox is read-only.
const FLAGS: &str = "exec --json --skip-git-repo-check --ignore-rules --sandbox read-only \
    -c web_search=disabled -c skills.include_instructions=false -c project_doc_max_bytes=0 \
    -c agents.enabled=false";
const TOOLS: &str =
    "shell_tool unified_exec view_image multi_agent goals sleep_tool image_generation";

pub struct CodexJudge {
    /// `None` leaves the choice to Codex.
    pub model: Option<String>,
    pub sends_schema: bool,
    pub codex: IsolatedCli<Codex>,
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
        argv.extend(self.model.iter().map(|model| format!("--model={model}")));
        argv.extend(self.sends_schema.then(|| format!("--output-schema={}", schema.display())));
        argv.push("-".to_owned());
        let job =
            Job { argv, cwd: empty, env: self.codex.variables(), stdin: request.user.clone() };

        let mut transcript = Transcript::default();
        let mut reading = TurnReading::of_a_judge(&mut transcript);
        let ending = self.codex.run(job, &home, deadline, &mut reading, |_, reading| {
            codex::session_record(home.path(), reading);
        });
        let ending = ending.await;
        // A provider of the user's own may refuse it.
        JudgeReply::last_in(transcript, ending).map_err(|fault| {
            match llm::cure_for_schema(&fault.message).filter(|_| self.sends_schema) {
                Some(cure) => Fault::fatal(format!("{} ({cure})", fault.message)),
                None => fault,
            }
        })
    }
}
