//! What the model answers, in the same terms for every protocol.

use serde_json::{Value, json};

use super::http::HttpResponse;
use super::protocol::{Completion, Ending, Output, Protocol};
use super::request::{Request, STRUCTURED_OUTPUT_TOOL};

pub(super) const BYTES_PER_TOKEN: usize = 4;

#[derive(Clone, Debug)]
pub struct Reply {
    kind: Kind,
    ending: Ending,
    headers: Vec<(String, String)>,
    prompt_tokens: Option<usize>,
}

#[derive(Clone, Debug)]
enum Kind {
    Output(Output),
    Structured(Value),
    Error(u16),
    Raw(u16, String),
    ErrorInside200,
    DropConnection,
    Hang,
}

pub(super) enum Delivery {
    Send(HttpResponse),
    DropConnection,
    Hang,
}

impl Reply {
    pub fn text(text: impl Into<String>) -> Self {
        Self::new(Kind::Output(Output::Text(text.into())))
    }

    /// For a free-form tool, such as Codex's `apply_patch`, `input` is a JSON string.
    pub fn tool_call(name: &str, input: Value) -> Self {
        Self::new(Kind::Output(Output::ToolCall { name: name.to_owned(), input }))
    }

    /// JSON as text, or as a call of the structured-output tool where that is offered.
    pub fn structured(value: Value) -> Self {
        Self::new(Kind::Structured(value))
    }

    /// The same verdict, with no evidence, on every criterion that `request` asks about.
    pub fn verdict_on_all(request: &Request, verdict: &str) -> Self {
        let judge =
            |id| json!({"id": id, "explanation": "Scripted.", "evidence": [], "verdict": verdict});
        let verdicts: Vec<_> = request.criterion_ids().into_iter().map(judge).collect();
        Self::structured(json!({"verdicts": verdicts}))
    }

    /// An HTTP error with the protocol's usual error body.
    pub fn status(status: u16) -> Self {
        Self::new(Kind::Error(status))
    }

    /// Exactly this status and body, whatever the protocol.
    pub fn status_with_body(status: u16, body: impl ToString) -> Self {
        Self::new(Kind::Raw(status, body.to_string()))
    }

    pub fn error_inside_200() -> Self {
        Self::new(Kind::ErrorInside200)
    }

    pub fn drop_connection() -> Self {
        Self::new(Kind::DropConnection)
    }

    /// No answer until the client gives up or the server is dropped.
    pub fn hang() -> Self {
        Self::new(Kind::Hang)
    }

    /// A well-formed, finished reply with nothing in it.
    pub fn empty() -> Self {
        Self::new(Kind::Output(Output::Nothing))
    }

    pub fn refusal() -> Self {
        Self { ending: Ending::Refused, ..Self::text("I can't help with that.") }
    }

    /// Says that the token limit ended this reply. The content is sent as it is.
    pub fn cut_off(self) -> Self {
        Self { ending: Ending::CutOff, ..self }
    }

    /// Understates the prompt, as a server does when it has truncated it in silence.
    pub fn with_prompt_tokens(self, tokens: usize) -> Self {
        Self { prompt_tokens: Some(tokens), ..self }
    }

    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    fn new(kind: Kind) -> Self {
        Self { kind, ending: Ending::Finished, headers: Vec::new(), prompt_tokens: None }
    }

    pub(super) fn encode(self, protocol: &dyn Protocol, request: &Request, id: usize) -> Delivery {
        let complete = |output: Output| {
            let prompt_tokens = request.body.to_string().len().div_ceil(BYTES_PER_TOKEN);
            let completion = Completion {
                id,
                ending: self.ending,
                prompt_tokens: self.prompt_tokens.unwrap_or(prompt_tokens),
                output_tokens: byte_length(&output).div_ceil(BYTES_PER_TOKEN),
                output,
            };
            protocol.completion(request, &completion)
        };
        let message = "scripted failure";
        let response = match self.kind {
            Kind::Output(output) => complete(output),
            Kind::Structured(input) if request.offers_tool(STRUCTURED_OUTPUT_TOOL) => {
                complete(Output::ToolCall { name: STRUCTURED_OUTPUT_TOOL.to_owned(), input })
            }
            Kind::Structured(value) => complete(Output::Text(value.to_string())),
            Kind::Error(status) => HttpResponse::json(status, protocol.error_body(status, message)),
            Kind::Raw(status, body) => HttpResponse::json(status, body),
            Kind::ErrorInside200 if request.is_streaming() => {
                HttpResponse::events([protocol.error_event(message)])
            }
            Kind::ErrorInside200 => HttpResponse::json(200, protocol.error_body(500, message)),
            Kind::DropConnection => return Delivery::DropConnection,
            Kind::Hang => return Delivery::Hang,
        };
        Delivery::Send(HttpResponse { headers: self.headers, ..response })
    }
}

fn byte_length(output: &Output) -> usize {
    match output {
        Output::Nothing => 0,
        Output::Text(text) => text.len(),
        Output::ToolCall { name, input } => name.len() + input.to_string().len(),
    }
}
