//! The model APIs. Their job here is to tell an answer from an outage.

mod address;
mod anthropic;
mod cache;
mod http;
mod openai_chat;
mod openai_responses;
mod rejection;
pub mod thinking;

use reqwest::Url;
use serde_json::{Map, Value};

use self::address::Address;
pub use self::anthropic::usage as anthropic_usage;
use self::cache::CacheMark;
use self::http::Http;
use self::rejection::Asked;
pub use self::rejection::{Lockout, cure_for_schema, refuses_cache_marks};
use crate::config::Api;
use crate::error::{Error, Result};
use crate::model::transcript::{Fault, Usage};
use crate::process::Env;
use crate::text;

/// Fields that are added to each request.
type Params = Map<String, Value>;

/// The settings of `[agent]` or `[judge]` that say which model to ask.
pub struct Endpoint<'a> {
    pub section: &'static str,
    pub api: Api,
    pub model: Option<&'a str>,
    pub base_url: Option<&'a str>,
    pub api_key_env: Option<&'a str>,
    pub params: &'a Params,
}

pub struct Client {
    section: &'static str,
    address: Address,
    http: Http,
    pub model: String,
    params: Params,
    cache_mark: Option<CacheMark>,
}

#[derive(Default)]
pub struct Chat {
    pub system: String,
    /// In the API's own format, so that what the model sent goes back untouched.
    pub messages: Vec<Value>,
    pub tools: Vec<ToolSpec>,
    /// The JSON Schema that the reply must follow.
    pub schema: Option<Value>,
    /// How many bytes at the start of the first message other requests repeat.
    pub shared: usize,
}

pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}

#[derive(Debug, Default)]
pub struct ChatReply {
    pub text: String,
    pub calls: Vec<ToolRequest>,
    pub model: Option<String>,
    pub usage: Usage,
    /// The server says that the model stopped to call a tool.
    awaits_tools: bool,
    /// As they came, to be sent back in the next request.
    messages: Vec<Value>,
}

#[derive(Debug)]
pub struct ToolRequest {
    pub id: String,
    pub name: String,
    pub input: Value,
}

/// Why a reply is not the model's whole answer.
enum Unfinished {
    CutOff,
    /// With the reason, where the service gives one.
    Refused(String),
    OnlyThinking,
    /// It ends for the sake of a tool call, and has none.
    LostCall,
    /// With the service's word for how.
    Ended(Option<String>),
}

trait ApiFormat {
    /// `base` has no slash at its end.
    fn path(&self, base: &str) -> String;
    /// What to ask of a model so that all that it says to the user comes back.
    fn params_to_hear(&self, _model: &str) -> Params {
        Params::new()
    }
    fn headers(&self, url: &Url, key: Option<&str>, params: &Params)
    -> Vec<(&'static str, String)>;
    fn request(&self, model: &str, chat: &Chat) -> Value;
    fn reply(&self, body: Value, chat: &Chat, params: &Params) -> Result<ChatReply, Unfinished>;
    fn tool_results(&self, results: Vec<(String, String)>) -> Vec<Value>;
}

impl Client {
    pub fn new(endpoint: &Endpoint, env: &Env) -> Result<Self> {
        let section = endpoint.section;
        let model = endpoint.model.ok_or_else(|| {
            Error::new(format!("[{section}] names no model"))
                .hint(format!("add `model = \"...\"` under [{section}] in skillexam.toml"))
        })?;
        let address = Address::of(endpoint, env)?;
        let (format, variable) = (address.format, address.key_variable.as_deref());
        let key = variable.and_then(|name| env.get(name)).map(str::trim);
        let mut params =
            if section == "agent" { format.params_to_hear(model) } else { Params::new() };
        params.extend(endpoint.params.clone());
        let http = Http::new(&address, format.headers(&address.url, key, &params), section)?;
        if let Some(variable) = variable.filter(|_| key.is_none() && !address.is_local()) {
            return Err(Error::outage(format!(
                "the {section} needs a key, and `{variable}` is not set"
            ))
            .hint(format!("export it, or name another variable in [{section}] `api_key_env`")));
        }
        let is_marking = !cache::take_opt_out(&mut params);
        let cache_mark =
            CacheMark::of(endpoint.api, model, address.is_vendors).filter(|_| is_marking);
        Ok(Self { section, address, http, model: model.to_owned(), params, cache_mark })
    }

    /// Where its requests go, if a variable and not the settings chose that.
    pub fn detour(&self) -> Option<String> {
        let (origin, variable) = (self.address.url.origin(), self.address.url_variable?);
        Some(format!("at {}, as `{variable}` says", origin.ascii_serialization()))
    }

    pub async fn ask(&self, chat: &Chat) -> Result<ChatReply, Fault> {
        let Self { section, address, params, .. } = self;
        let mut request = address.format.request(&self.model, chat);
        let mark = self.cache_mark.filter(|_| chat.shared > 0);
        let is_marked = mark.and_then(|mark| mark.put(&mut request, chat.shared)).is_some();
        lay_over(&mut request, params);
        let asked = Asked { section, address, params, chat, is_marked };
        let body = self.http.post(&request, &asked).await?;
        // Some gateways count what was cached only in the total.
        let total = if is_marked { tokens(&body["usage"]["total_tokens"]) } else { 0 };
        let reply = address.format.reply(body, chat, params);
        let reply = if chat.is_an_agents() { reply.and_then(ChatReply::into_heard) } else { reply };
        let reply = reply.map_err(|why| why.fault(section))?;
        let read = reply.usage.input_tokens.max(total.saturating_sub(reply.usage.output_tokens));
        let least = fewest_tokens(chat);
        // Some servers drop the start of a long request and say nothing. None has a context so
        // small that a short request would meet this.
        if least > 1000 && (1..least).contains(&read) {
            return Err(Fault::new(format!(
                "the server truncated the request: it read {read} tokens of at least {least}; {}",
                asked.cure_for_size()
            )));
        }
        Ok(reply)
    }

    /// Adds the model's reply to the chat, and the output of each of its tool calls.
    pub fn record(&self, chat: &mut Chat, reply: ChatReply, outputs: Vec<String>) {
        // A model may end its turn with nothing, and then refuse to be sent that.
        if !reply.text.trim().is_empty() || !reply.calls.is_empty() {
            chat.messages.extend(reply.messages);
        }
        if !outputs.is_empty() {
            let results = reply.calls.into_iter().map(|call| call.id).zip(outputs);
            chat.messages.extend(self.address.format.tool_results(results.collect()));
        }
    }
}

impl ChatReply {
    /// What an agent's user is told, which its thinking is no part of.
    fn into_heard(self) -> Result<Self, Unfinished> {
        if self.awaits_tools && self.calls.is_empty() {
            return Err(Unfinished::LostCall);
        }
        let text = thinking::said_in(&self.text);
        if text != self.text && text.trim().is_empty() && self.calls.is_empty() {
            return Err(Unfinished::OnlyThinking);
        }
        Ok(Self { text, ..self })
    }
}

impl Chat {
    pub fn add_user(&mut self, text: &str) {
        self.messages.push(serde_json::json!({ "role": "user", "content": text }));
    }

    /// Whoever has no tools asks for an answer in JSON.
    fn is_an_agents(&self) -> bool {
        !self.tools.is_empty()
    }
}

impl Unfinished {
    fn fault(self, section: &str) -> Fault {
        let params = format!("[{section}] `params`");
        Fault::new(match self {
            Self::CutOff => {
                format!("the reply was cut off at the token limit (set a higher one in {params})")
            }
            Self::Refused(why) if why.is_empty() => "the model refused".to_owned(),
            Self::Refused(why) => format!("the model refused: {}", text::brief(&why, 300)),
            Self::OnlyThinking => format!(
                "the reply holds only the model's thinking (turn thinking off in {params}, or \
                 choose another `model`)"
            ),
            Self::LostCall => format!(
                "the server says that the model called a tool, and sent no call (give it a parser \
                 for this model's tool calls, or change [{section}] `model`)"
            ),
            Self::Ended(Some(how)) => format!(
                "the reply ended with `{}`, which is not known to mean that it is whole (if that \
                 recurs, change [{section}] `model` or `base_url`)",
                text::brief(&how, 60)
            ),
            Self::Ended(None) => format!(
                "the reply does not say that it is finished (see that [{section}] `base_url` serves \
                 this API)"
            ),
        })
    }
}

/// Merges tables, except that one of another `type` has other fields, and takes the place of ours.
fn lay_over(request: &mut Value, params: &Params) {
    for (name, value) in params {
        let ours = &mut request[name];
        let is_same_type = value.get("type").is_none_or(|kind| Some(kind) == ours.get("type"));
        match value {
            Value::Object(table) if ours.is_object() && is_same_type => lay_over(ours, table),
            _ => *ours = value.clone(),
        }
    }
}

/// A floor that no tokenizer goes below: most words are a token or more, and so are ten letters.
fn fewest_tokens(chat: &Chat) -> u64 {
    let contents = chat.messages.iter().filter_map(|message| message["content"].as_str());
    let (mut words, mut letters) = (0, 0);
    for word in contents.chain([&*chat.system]).flat_map(str::split_whitespace) {
        words += 1;
        letters += word.chars().filter(|c| c.is_alphanumeric()).map(char::len_utf8).sum::<usize>();
    }
    (words * 3 / 5).max(letters / 10) as u64
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn tokens(count: &Value) -> u64 {
    count.as_u64().unwrap_or_default()
}
