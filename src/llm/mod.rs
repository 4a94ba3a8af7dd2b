//! The two model APIs. Their job here is to tell an answer from an outage.

mod anthropic;
mod cache;
mod http;
mod openai;

use serde_json::{Map, Value};

pub use self::anthropic::usage as anthropic_usage;
use self::cache::CacheMark;
use self::http::Http;
use crate::config::Api;
use crate::error::{Error, Result};
use crate::model::transcript::{Fault, Usage};
use crate::process::Env;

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
    format: &'static dyn ApiFormat,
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
    message: Value,
}

#[derive(Debug)]
pub struct ToolRequest {
    pub id: String,
    pub name: String,
    pub input: Value,
}

trait ApiFormat {
    fn default_base_url(&self) -> &'static str;
    fn default_key_variable(&self) -> &'static str;
    fn url(&self, base_url: &str) -> String;
    /// What to ask of a model so that all that it says to the user comes back.
    fn params_to_hear(&self, _model: &str) -> Params {
        Params::new()
    }
    fn headers(&self, key: Option<&str>, params: &Params) -> Vec<(&'static str, String)>;
    fn request(&self, model: &str, chat: &Chat) -> Value;
    /// A reply that was cut off or refused is a fault.
    fn reply(&self, body: Value, params: &Params) -> Result<ChatReply, Fault>;
    fn tool_results(&self, results: Vec<(String, String)>) -> Vec<Value>;
}

impl Client {
    pub fn new(endpoint: &Endpoint, env: &Env) -> Result<Self> {
        let section = endpoint.section;
        let format: &dyn ApiFormat = match endpoint.api {
            Api::Openai => &openai::Openai,
            Api::Anthropic => &anthropic::Anthropic,
        };
        let model = endpoint.model.ok_or_else(|| {
            Error::new(format!("[{section}] names no model"))
                .hint(format!("add `model = \"...\"` under [{section}] in skillexam.toml"))
        })?;
        // A vendor's key goes to another server only when the settings name its variable.
        let vendor_key = endpoint.base_url.is_none().then(|| format.default_key_variable());
        let variable = endpoint.api_key_env.or(vendor_key);
        let key = variable.and_then(|name| env.get(name)).map(str::trim);
        let url = format
            .url(endpoint.base_url.unwrap_or(format.default_base_url()).trim_end_matches('/'));
        let mut params =
            if section == "agent" { format.params_to_hear(model) } else { Params::new() };
        params.extend(endpoint.params.clone());
        let http = Http::new(&url, format.headers(key, &params), section)?;
        if let Some(variable) = variable.filter(|_| key.is_none() && !http.is_local()) {
            return Err(Error::outage(format!(
                "the {section} needs a key, and `{variable}` is not set"
            ))
            .hint(format!("export it, or name another variable in [{section}] `api_key_env`")));
        }
        let cache_mark = CacheMark::of(endpoint);
        Ok(Self { format, http, model: model.to_owned(), params, cache_mark })
    }

    pub async fn ask(&self, chat: &Chat) -> Result<ChatReply, Fault> {
        let mut request = self.format.request(&self.model, chat);
        if let Some(mark) = self.cache_mark.filter(|_| chat.shared > 0) {
            mark.put(&mut request, chat.shared);
        }
        for (key, value) in &self.params {
            request[key] = value.clone();
        }
        let reply = self.format.reply(self.http.post(&request).await?, &self.params)?;
        let (read, least) = (reply.usage.input_tokens, fewest_tokens(chat));
        // Some servers drop the start of a long request and say nothing. None has a context so
        // small that a short request would meet this.
        if least > 1000 && (1..least).contains(&read) {
            return Err(Fault::new(format!(
                "the server truncated the request: it read {read} tokens of at least {least}; \
                 give the model a larger context"
            )));
        }
        Ok(reply)
    }

    /// Adds the model's reply to the chat, and the output of each of its tool calls.
    pub fn record(&self, chat: &mut Chat, reply: ChatReply, outputs: Vec<String>) {
        // A model may end its turn with nothing, and then refuse to be sent that.
        if !reply.text.trim().is_empty() || !reply.calls.is_empty() {
            chat.messages.push(reply.message);
        }
        if !outputs.is_empty() {
            let results = reply.calls.into_iter().map(|call| call.id).zip(outputs);
            chat.messages.extend(self.format.tool_results(results.collect()));
        }
    }
}

impl Chat {
    pub fn add_user(&mut self, text: &str) {
        self.messages.push(serde_json::json!({ "role": "user", "content": text }));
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

fn tokens(count: &Value) -> u64 {
    count.as_u64().unwrap_or_default()
}
