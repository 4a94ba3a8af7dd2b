//! What each service would refuse, by its documentation, its SDK's types and the errors that its
//! users quote. No hosted service was asked. Only skillexam's own requests are held to this, since
//! the agent CLIs use features that are in no documentation.

mod anthropic;
mod openai;
mod schema;

use serde_json::Value;

use super::request::Request;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Service {
    Anthropic,
    OpenAi,
    Azure,
    OpenRouter,
    DeepSeek,
    Ollama,
    LlamaCpp,
}

/// The error is the message of a 400.
type Checked = Result<(), String>;

/// A server that poses as no service takes any path and no key, and holds the body to the rules
/// of the protocol's owner.
pub fn check(request: &Request, posing_as: Option<Service>) -> Result<(), (u16, String)> {
    if !request.header("user-agent").is_some_and(|agent| agent.starts_with("skillexam/")) {
        return Ok(());
    }
    posing_as.map_or(Ok(()), |service| service.admit(request))?;
    let is_routed = request.model().contains('/');
    let owner = if is_routed { Service::OpenRouter } else { Service::OpenAi };
    let checked = match request.route().rsplit('/').next() {
        _ if request.header("content-type") != Some("application/json") => Err("not JSON".into()),
        _ if request.model().is_empty() => Err("you must provide a model parameter".into()),
        Some("messages") => anthropic::check(request),
        Some("responses") => openai::check_responses(request),
        _ => openai::check_chat(request, posing_as.unwrap_or(owner)),
    };
    checked.map_err(|message| (400, message))
}

impl Service {
    /// Checks the path and the key.
    fn admit(self, request: &Request) -> Result<(), (u16, String)> {
        let route = request.route();
        let has_bearer =
            request.header("authorization").is_some_and(|it| it.starts_with("Bearer "));
        let has = |header| request.header(header).is_some();
        let under =
            |base| matches!(route.strip_prefix(base), Some("/chat/completions" | "/responses"));
        let (is_served, has_key) = match self {
            Self::Anthropic => (route == "/v1/messages", has("x-api-key")),
            Self::OpenAi => (under("/v1"), has_bearer),
            Self::Azure if route.starts_with("/openai/deployments/") => {
                let is_dated = request.path.contains("/chat/completions?api-version=");
                (is_dated, has("api-key"))
            }
            Self::Azure => (under("/openai/v1"), has_bearer || has("api-key")),
            Self::OpenRouter => (under("/api/v1"), has_bearer),
            Self::DeepSeek => (under("") || under("/v1"), has_bearer),
            Self::Ollama | Self::LlamaCpp => (under("/v1"), true),
        };
        require(is_served, "Resource not found").map_err(|message| (404, message))?;
        require(has_key, "No API key was provided").map_err(|message| (401, message))
    }
}

fn require(holds: bool, message: &str) -> Checked {
    if holds { Ok(()) } else { Err(message.to_owned()) }
}

/// `known` is a list of words.
fn only_fields(object: &Value, known: &str) -> Checked {
    let mut names = object.as_object().into_iter().flat_map(|fields| fields.keys());
    let unknown = names.find(|name| !known.split_whitespace().any(|known| known == *name));
    unknown.map_or(Ok(()), |name| Err(format!("Unknown parameter: '{name}'.")))
}

fn matches(pattern: &str, text: &str) -> bool {
    regex::Regex::new(pattern).unwrap().is_match(text)
}

fn check_name(name: &Value) -> Checked {
    let fits = matches("^[a-zA-Z0-9_-]{1,64}$", name.as_str().unwrap_or_default());
    require(fits, "Invalid 'name': it does not match the pattern")
}

fn check_answered<'a>(
    calls: impl Iterator<Item = &'a Value>,
    results: impl Iterator<Item = &'a Value>,
) -> Checked {
    require(calls.eq(results), "each tool call must be followed by its result")
}
