//! Claude Code takes all of a trial's turns in one process, and asks us things as it goes.

use serde_json::{Value, json};

use super::stream::{QUESTION_TOOL, STREAM};
use super::{name_of, permissions};
use crate::agent::headless::TurnReading;
use crate::agent::{Dialogue, PreparedTrial, completed_unless_silent, content_text};
use crate::model::transcript::{self, Ending, Fault, Hindrance, Step, Transcript};
use crate::process::{self, Job, Next};
use crate::subject::Kind;
use crate::text;

/// How a skill fails to load when a command in its text does.
const SHELL_FAILURE: &str = "Shell command ";

struct Conversation<'a> {
    trial: &'a PreparedTrial<'a>,
    dialogue: Dialogue<'a>,
    reading: TurnReading<'a>,
    phase: Phase,
    /// It says when it is idle, which may be several results after a turn began.
    tells_when_idle: bool,
    /// An answer starts its turn with the model's next reply, since the rest of the reply that
    /// asked was written without it.
    answers: Vec<Step>,
    last_reply: Value,
}

enum Phase {
    Starting,
    Talking,
    /// The subject was picked, and only the cost is still wanted.
    Interrupting,
    /// The user has no more to say.
    Closed,
    Ended(Ending),
}

pub async fn hold(job: Job, trial: &PreparedTrial<'_>, transcript: &mut Transcript) -> Ending {
    let mut conversation = Conversation {
        trial,
        dialogue: Dialogue::new(trial),
        // It counts the model's requests itself.
        reading: TurnReading::new(transcript, u32::MAX).until_picked(trial),
        phase: Phase::Starting,
        tells_when_idle: false,
        answers: Vec::new(),
        last_reply: Value::Null,
    };
    let deadline = &trial.deadline;
    let output =
        process::converse(job.clone(), deadline, async |line| conversation.hear(line).await);
    let output = output.await;
    match conversation.phase {
        Phase::Ended(ending) => ending,
        _ => STREAM.conclude(job, deadline, output, &mut conversation.reading, |_, _| {}).await,
    }
}

pub fn user_line(text: &str) -> String {
    format!("{}\n", json!({ "type": "user", "message": { "role": "user", "content": text } }))
}

impl Conversation<'_> {
    async fn hear(&mut self, text: &str) -> Next {
        let line = crate::json::parse(text).unwrap_or(Value::Null);
        let is_result = line["type"] == "result";
        if matches!(self.phase, Phase::Interrupting) && !is_result {
            return if line["type"] == "control_request" { Next::Abort } else { Next::Listen };
        }
        self.respond(text, &line).await.unwrap_or_else(|ending| {
            self.phase = Phase::Ended(ending);
            Next::Abort
        })
    }

    fn start_answered_turns(&mut self, line: &Value) -> Result<(), Ending> {
        let is_reply = line["type"] == "assistant" && line["parent_tool_use_id"].is_null();
        let reply = &line["message"]["id"];
        if line["type"] == "result" || (is_reply && (reply.is_null() || *reply != self.last_reply))
        {
            self.last_reply = reply.clone();
            for answer in self.answers.drain(..) {
                self.trial.start_turn(self.reading.transcript, answer)?;
            }
        }
        Ok(())
    }

    async fn respond(&mut self, text: &str, line: &Value) -> Result<Next, Ending> {
        self.start_answered_turns(line)?;
        STREAM.hear(text, &mut self.reading);
        self.notice_failed_load(line)?;
        let is_result = line["type"] == "result";
        let has_failed = is_result && self.reading.trouble.is_some();
        if self.reading.is_settled() && !is_result {
            self.phase = Phase::Interrupting;
            let request = json!({ "subtype": "interrupt" });
            let line =
                json!({ "type": "control_request", "request_id": "end", "request": request });
            return Ok(Next::Send(format!("{line}\n")));
        }
        if self.reading.is_settled() || self.reading.is_hopeless() || has_failed {
            return Ok(Next::Abort);
        }
        match (line["type"].as_str().unwrap_or_default(), line["subtype"].as_str()) {
            ("control_request", _) => return self.answer(line).await.map(Next::Send),
            ("result", _) if !self.tells_when_idle => return self.end_turn().await,
            ("system", Some("session_state_changed")) => {
                self.tells_when_idle = true;
                if line["state"] == "idle" && self.reading.finished {
                    return self.end_turn().await;
                }
            }
            ("system", Some("init")) if matches!(self.phase, Phase::Starting) => {
                self.start(line)?
            }
            ("system", Some("hook_response")) => self.notice_failed_hook(line),
            _ => {}
        }
        Ok(Next::Listen)
    }

    async fn end_turn(&mut self) -> Result<Next, Ending> {
        let transcript = &mut *self.reading.transcript;
        let goes_on = !matches!(self.phase, Phase::Closed)
            && completed_unless_silent(transcript) == Ending::Completed;
        if goes_on && let Some(words) = self.dialogue.next_turn(transcript).await? {
            self.reading.finished = false;
            return Ok(Next::Send(user_line(&words)));
        }
        self.phase = Phase::Closed;
        Ok(Next::CloseStdin)
    }

    async fn answer(&mut self, line: &Value) -> Result<String, Ending> {
        let (request, id) = (&line["request"], &line["request_id"]);
        let mut input = request["input"].clone();
        let response = if request["subtype"] != "can_use_tool" {
            json!({ "subtype": "error", "request_id": id, "error": "Nobody is here to ask." })
        } else {
            let verdict = if request["tool_name"] == QUESTION_TOOL && input.is_object() {
                input["answers"] = self.answer_questions(&input).await?;
                Ok(())
            } else {
                permissions::decide(self.trial, request)
            };
            let response = match verdict {
                Ok(()) => json!({ "behavior": "allow", "updatedInput": input }),
                Err(message) => json!({ "behavior": "deny", "message": message }),
            };
            json!({ "subtype": "success", "request_id": id, "response": response })
        };
        Ok(format!("{}\n", json!({ "type": "control_response", "response": response })))
    }

    async fn answer_questions(&mut self, input: &Value) -> Result<Value, Ending> {
        let questions = transcript::questions_in(input);
        let answered = self.dialogue.answer(&questions, self.reading.transcript).await?;
        self.answers.push(answered.step());
        let asked = input["questions"].as_array().into_iter().flatten();
        Ok(asked.map(|asked| content_text(&asked["question"])).zip(answered.replies).collect())
    }

    /// Its first line lists what it has loaded.
    fn start(&mut self, init: &Value) -> Result<(), Ending> {
        self.phase = Phase::Talking;
        let Some(staged) = &self.trial.staged else { return Ok(()) };
        let listed = |key: &str| init[key].as_array().into_iter().flatten();
        if let Some(plugin) = &staged.plugin {
            let errors = listed("plugin_errors").map(|error| content_text(&error["message"]));
            let errors = errors.collect::<Vec<_>>().join("; ");
            let message = format!("Claude Code could not load the plugin `{}`", plugin.name);
            if !listed("plugins").any(|loaded| loaded["name"] == *plugin.name) {
                return Err(Ending::Hindered(Hindrance::NotLoaded(Fault::new(format!(
                    "{message}: {errors} (check it with `claude plugin validate`)"
                )))));
            } else if !errors.is_empty() {
                self.reading.transcript.lacked.push(format!("{message} in full: {errors}"));
            }
        }
        let is_in_play = match staged.subject.kind {
            Kind::Subagent => listed("agents").any(|agent| *agent == *name_of(staged)),
            Kind::Rule | Kind::Plugin => true,
            Kind::Skill | Kind::Command => false,
        };
        if is_in_play && self.trial.named().is_some() {
            self.reading.transcript.load(&staged.subject.name);
        }
        Ok(())
    }

    /// A command in a skill's text runs as the skill loads, and the skill fails with it.
    fn notice_failed_load(&mut self, line: &Value) -> Result<(), Ending> {
        let Some(staged) = &self.trial.staged else { return Ok(()) };
        let (name, message) = if line["local_command_outcome"]["kind"] == "failed" {
            let name = content_text(&line["local_command_run"]["command"]);
            (name, content_text(&line["message"]["content"]))
        } else {
            let message = content_text(&line["message"]["content"][0]["content"]);
            let mut calls = self.reading.transcript.calls();
            let is_skill = |call: &&transcript::ToolCall| call.role == transcript::Role::Skill;
            let call = calls.rfind(|call| is_skill(call) && call.failed && call.output == message);
            match call.filter(|_| message.starts_with(SHELL_FAILURE)) {
                Some(call) => (content_text(&call.input["skill"]), message),
                None => return Ok(()),
            }
        };
        if self.trial.scenario.only_asks_for_the_pick() || !staged.loadable().is_called(&name) {
            // It was picked all the same.
            self.reading.transcript.load(&name);
            return Ok(());
        }
        Err(Ending::Hindered(Hindrance::NotLoaded(Fault::new(format!(
            "`{name}` did not load: {}",
            text::brief(&message, 400)
        )))))
    }

    /// Exit code 2 is a hook's way of saying no.
    fn notice_failed_hook(&mut self, response: &Value) {
        if response["outcome"] == "error" && response["exit_code"] != 2 {
            let (event, words) = (content_text(&response["hook_event"]), &response["output"]);
            let words = text::brief(&content_text(words), 300);
            self.reading.transcript.lacked.push(format!("its {event} hook failed (if it lacks a file of the project, name that in `covers`): {words}"));
        }
    }
}
