//! What one turn's stream has told so far.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::agent::{PreparedTrial, Staged};
use crate::llm::Lockout;
use crate::model::transcript::{Role, Step, ToolCall, Transcript, Usage};
use crate::process::sandbox::Sandbox;

/// Failed requests in a row. Some CLIs would go on for ever.
const MOST_FAILURES: u32 = 3;

pub struct TurnReading<'a> {
    pub transcript: &'a mut Transcript,
    /// The part of the settings that chose this CLI.
    pub section: &'static str,
    /// What the next turn resumes.
    pub session: Option<String>,
    /// The stream has marked the turn's end.
    pub finished: bool,
    /// The error that stands, unless a reply follows it.
    pub trouble: Option<CliError>,
    pub out_of_turns: bool,
    /// One of its lines was known.
    pub recognised: bool,
    /// Why the turn cannot be graded, however it goes on.
    pub spoilt: Option<String>,
    /// The subject, where its pick is all that the trial waits for.
    awaited: Option<&'a Staged<'a>>,
    /// The step of each tool call, by its id.
    calls: HashMap<String, usize>,
    /// The calls that await their results.
    open: HashSet<String>,
    replies_left: u32,
    failures: u32,
}

/// What became of a tool call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CallOutcome {
    Done,
    /// It took place and went wrong, as a command does that exits with 1.
    Failed,
    /// An error with no exit code. A shell command then never started, and another tool may have.
    Error,
    /// There is no such tool, or the CLI would not call it.
    Refused,
}

#[derive(Debug, Clone)]
pub struct CliError {
    pub message: String,
    pub status: Option<u64>,
}

impl<'a> TurnReading<'a> {
    pub fn new(transcript: &'a mut Transcript, max_turns: u32) -> Self {
        Self {
            transcript,
            section: "agent",
            session: None,
            finished: false,
            trouble: None,
            out_of_turns: false,
            recognised: false,
            spoilt: None,
            awaited: None,
            calls: HashMap::new(),
            open: HashSet::new(),
            replies_left: max_turns,
            failures: 0,
        }
    }

    pub fn of_a_judge(transcript: &'a mut Transcript) -> Self {
        Self { section: "judge", ..Self::new(transcript, u32::MAX) }
    }

    pub fn until_picked(self, trial: &'a PreparedTrial<'a>) -> Self {
        Self { awaited: trial.awaited(), ..self }
    }

    pub fn is_settled(&self) -> bool {
        self.awaited.is_some_and(|staged| staged.is_picked_in(self.transcript))
    }

    pub fn note_session(&mut self, id: &Value) {
        if let Some(id) = id.as_str() {
            self.session.get_or_insert_with(|| id.to_owned());
        }
    }

    pub fn note_model(&mut self, model: &Value) {
        if let Some(model) = model.as_str().filter(|model| !model.is_empty()) {
            self.transcript.model = Some(model.to_owned());
        }
    }

    pub fn say(&mut self, text: &Value) {
        self.transcript.say(text.as_str().unwrap_or_default());
    }

    /// Each list holds the parts of one count.
    pub fn spend(&mut self, input: &[&Value], output: &[&Value], cost: &Value) {
        let sum = |parts: &[&Value]| {
            parts.iter().filter_map(|part| part.as_u64()).fold(0, u64::saturating_add)
        };
        // A CLI that does not know a model's price says 0.
        let cost_usd = cost.as_f64().filter(|cost| *cost > 0.0);
        self.transcript.usage +=
            Usage { input_tokens: sum(input), output_tokens: sum(output), cost_usd };
    }

    /// The model has answered one request.
    pub fn replied(&mut self) {
        (self.trouble, self.failures) = (None, 0);
        self.out_of_turns |= self.replies_left == 0;
        self.replies_left = self.replies_left.saturating_sub(1);
    }

    pub fn start_call(&mut self, id: &Value, role: Role, name: &str, input: Value) {
        self.calls.insert(id.to_string(), self.transcript.steps.len());
        self.open.insert(id.to_string());
        let mut call = ToolCall { role, name: name.to_owned(), input, ..ToolCall::default() };
        // Until more is heard of it, nothing shows that it took place.
        CallOutcome::Refused.mark(&mut call);
        self.transcript.steps.push(Step::Tool(call));
    }

    pub fn awaits(&self, id: &Value) -> bool {
        self.open.contains(&id.to_string())
    }

    pub fn call(&mut self, id: &Value) -> Option<&mut ToolCall> {
        match self.transcript.steps.get_mut(*self.calls.get(&id.to_string())?)? {
            Step::Tool(call) => Some(call),
            _ => None,
        }
    }

    /// A command, a skill's fork or a subagent has started, long before the call has its result.
    pub fn call_is_under_way(&mut self, id: &Value) {
        let is_open = self.awaits(id);
        let Some(call) = self.call(id).filter(|call| is_open && call.failed) else { return };
        call.refused = false;
        call.failed = !matches!(call.role, Role::Skill | Role::Subagent);
        call.brings_in().iter().for_each(|name| self.transcript.load(name));
    }

    pub fn end_call(&mut self, id: &Value, output: String, outcome: CallOutcome) {
        if self.call(id).is_none() {
            self.spoil(
                "its output has the result of a call, but not the call; run it again".into(),
            );
        }
        let was_open = self.open.remove(&id.to_string());
        let Some(call) = self.call(id).filter(|_| was_open) else { return };
        let is_news = call.failed && outcome == CallOutcome::Done;
        call.output = output;
        outcome.mark(call);
        if is_news {
            call.brings_in().iter().for_each(|name| self.transcript.load(name));
        }
    }

    pub fn spoil(&mut self, why: String) {
        self.spoilt.get_or_insert(why);
    }

    /// A CLI with a sandbox reports that it did not start as it would a command's own failure.
    pub fn notice_sandbox_failure(&mut self, output: &str, own_words: &[&str]) {
        if Sandbox::failed_to_start(output) || own_words.iter().any(|it| output.starts_with(it)) {
            self.spoil(format!(
                "its sandbox did not start ({}); see that bubblewrap and socat work here and that \
                 TMPDIR is a short path, or set [run] `sandbox = \"off\"`",
                crate::text::brief(output, 300)
            ));
        }
    }

    /// An error that ends the turn, or that the CLI will retry.
    pub fn fail(&mut self, message: &Value, status: &Value) {
        let message = message.as_str().unwrap_or("an error that it did not describe");
        self.trouble = Some(CliError { message: message.to_owned(), status: status.as_u64() });
    }

    /// Counts the last error as one more failed request.
    pub fn retrying(&mut self) {
        self.failures += 1;
    }

    /// One retry of a refused login is let through, since it may refresh a token.
    pub fn is_hopeless(&self) -> bool {
        let is_locked_out = self.trouble.as_ref().and_then(CliError::lockout).is_some();
        let most = if is_locked_out { 2 } else { MOST_FAILURES };
        self.out_of_turns || self.spoilt.is_some() || self.failures >= most
    }
}

impl CallOutcome {
    pub fn of_exit(is_success: bool) -> Self {
        if is_success { Self::Done } else { Self::Failed }
    }

    /// For a CLI that tells its refusals from a tool's errors only by how their words start.
    pub fn of_error(message: &str, refusals: &[&str]) -> Self {
        let is_refusal = refusals.iter().any(|start| message.starts_with(start));
        if is_refusal { Self::Refused } else { Self::Error }
    }

    pub fn mark(self, call: &mut ToolCall) {
        call.failed = self != Self::Done;
        call.refused = self == Self::Refused || (self == Self::Error && call.role == Role::Shell);
    }
}

impl CliError {
    pub fn lockout(&self) -> Option<Lockout> {
        Lockout::of(self.status, &self.message)
    }
}
