//! What a service's error means for the run, and which setting cures it.
//!
//! Services agree on few codes, so their words count too. Words that are not known here are taken
//! for a fault of that one request.

use regex::Regex;
use serde_json::Value;

use super::address::{self, Address};
use super::{Chat, Params};

const TOO_LONG: &str = r"context.(length|size|window)|too long|too many tokens";
const QUOTA_CODES: &str = r"insufficient_quota|credit_balance|spend_limit|usage_limit|per.day";
const QUOTA: &str = r"quota|credit|(usage|spend|spending) (limit|cap)|(hit|reached) your .{0,40}limit|out of extra usage|insufficient balance|budget.{0,20}exceeded";
/// A limit on requests a minute is worded like a quota, and passes by itself.
const THROTTLE: &str = r"not your usage limit|rate limit|per.?minute|retry (in|after)";
const LOGIN: &str = r"status 40[13]|unauthori[sz]ed|unauthenticated|authentication|auth method|api.key|\blog(ged)? ?in|sign in|missing environment variable";
const NO_SUCH_MODEL: &str = r"model_?not_?found|deploymentnotfound|(unknown|invalid|unsupported|no such|not a valid|issue with the selected) model|supported api model names|model\b.{0,80}(not found|not exist|not supported when|retired|decommissioned|requires a newer version)";
const NEEDS_RESPONSES: &str = r"v1/responses";
const NO_TOOLS: &str =
    r"not support tool|support tool use|tool.choice.{0,2} requires|requires --jinja";
const NO_SCHEMA: &str = r"response.format|json.schema|output_config|text\.format|structured.output";
const NO_MARKS: &str = r"cache.?control|prompt.cach|cache.?point";
const WITHOUT_MARKS: &str = "set `params.cache_control = false` under [judge]";

/// A fault that every request to the service would meet, whoever sends it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lockout {
    Login,
    Quota,
    Model,
}

impl Lockout {
    /// Some CLIs give no `status`.
    pub fn of(status: Option<u64>, words: &str) -> Option<Self> {
        let says = |pattern| says(words, pattern);
        let is_quota = || says(QUOTA_CODES) || (says(QUOTA) && !says(THROTTLE));
        match status {
            Some(402) => Some(Self::Quota),
            Some(500..) => None,
            _ if is_quota() => Some(Self::Quota),
            Some(401) => Some(Self::Login),
            _ if says(NO_SUCH_MODEL) => Some(Self::Model),
            Some(404) if says(r"^model:") => Some(Self::Model),
            Some(403) if !says("moderation") => Some(Self::Login),
            None | Some(400) if says(LOGIN) => Some(Self::Login),
            _ => None,
        }
    }

    /// `log_in` is the cure for a refused login.
    pub fn cure(self, section: &str, log_in: &str) -> String {
        match self {
            Self::Login => log_in.to_owned(),
            Self::Quota => format!(
                "the account is out of quota or credit; wait, add more, or change [{section}] `use`"
            ),
            Self::Model => format!("set [{section}] `model` to one that this account has"),
        }
    }
}

/// What was asked of an API.
pub struct Asked<'a> {
    pub section: &'a str,
    pub address: &'a Address,
    pub params: &'a Params,
    pub chat: &'a Chat,
    /// For the cache.
    pub is_marked: bool,
}

pub enum Cure {
    /// No other request can succeed until this is done.
    ForAll(String),
    ForThisRequest(String),
}

impl Asked<'_> {
    pub fn cure(&self, status: u64, words: &str) -> Option<Cure> {
        let (section, says) = (self.section, |pattern| says(words, pattern));
        let has_tools = !self.chat.tools.is_empty();
        if status == 413 || (status != 429 && says(TOO_LONG)) {
            return Some(Cure::ForThisRequest(self.cure_for_size()));
        }
        // Bedrock's words for this would pass for an unknown model.
        if self.is_marked && matches!(status, 400 | 403 | 422 | 500) && refuses_cache_marks(words) {
            return Some(Cure::ForAll(format!("the server refuses cache marks: {WITHOUT_MARKS}")));
        }
        if let Some(lockout) = Lockout::of(Some(status), words) {
            return Some(Cure::ForAll(lockout.cure(section, &self.cure_for_login())));
        }
        // The last of these is llama.cpp's status for a server that was started without tools.
        if !matches!(status, 300..=400 | 404 | 405 | 422 | 500) {
            return None;
        }
        let cure = if has_tools && says(NO_TOOLS) {
            format!("turn on the server's tool calls, or set [{section}] `model` to one with tools")
        } else if status == 500 {
            return None;
        } else if says(NEEDS_RESPONSES) && !self.address.url.path().ends_with("/responses") {
            format!(
                "this model needs the Responses API: set [{section}] `base_url` to the address that \
                 ends in /v1/responses, and write `params` for that API"
            )
        } else if let Some(name) = named_in(words, self.params) {
            format!("change or remove `{name}` in [{section}] `params`")
        } else if let Some(cure) = self.chat.schema.as_ref().and(cure_for_schema(words)) {
            cure.to_owned()
        } else if says(r"\bmax_tokens\b") {
            format!("set a lower `max_tokens` in [{section}] `params`")
        } else if matches!(status, 400 | 422) {
            // A mark also makes the message a list, which is all that some servers complain of.
            let guess = format!("if the server refuses cache marks, {WITHOUT_MARKS}");
            return (self.is_marked && !self.address.is_vendors)
                .then_some(Cure::ForThisRequest(guess));
        } else {
            format!("check [{section}] `model` and {}", self.address_setting())
        };
        Some(Cure::ForAll(cure))
    }

    pub fn address_setting(&self) -> String {
        address::source(self.section, self.address.url_variable)
    }

    pub fn cure_for_size(&self) -> String {
        let or_less = if self.section == "judge" { ", or lower [judge] `max_input`" } else { "" };
        format!("give the model a larger context{or_less}")
    }

    fn cure_for_login(&self) -> String {
        let setting = format!("[{}] `api_key_env`", self.section);
        match &self.address.key_variable {
            Some(name) => format!("check the key in `{name}`, or name another in {setting}"),
            None => format!("no key was sent; name its variable in {setting}"),
        }
    }
}

/// For an error that answers a request with a schema.
pub fn cure_for_schema(words: &str) -> Option<&'static str> {
    let cure = "the server does not take a JSON schema: set [judge] `schema = false`";
    says(words, NO_SCHEMA).then_some(cure)
}

pub fn refuses_cache_marks(words: &str) -> bool {
    says(words, NO_MARKS)
}

/// The field of `params` that an error names. Of a table, the field inside counts.
fn named_in<'a>(words: &str, params: &'a Params) -> Option<&'a str> {
    params.iter().find_map(|(name, value)| {
        // Case counts, since OpenRouter starts the errors that it passes on with "Provider".
        let is_named = says(words, &format!(r"(?-i)\b{}\b", regex::escape(name)));
        match value {
            // The rest of these tables is ours, so a complaint may be about the schema.
            Value::Object(inner) if ["output_config", "text"].contains(&&**name) => {
                named_in(words, inner)
            }
            _ => is_named.then_some(name),
        }
    })
}

fn says(words: &str, pattern: &str) -> bool {
    Regex::new(&format!("(?i){pattern}")).is_ok_and(|signs| signs.is_match(words))
}
