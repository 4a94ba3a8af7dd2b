//! OpenAI's chat completions, and the servers that copy them.

use serde_json::{Value, json};

use super::{ApiFormat, Chat, ChatReply, Params, ToolRequest, tokens};
use crate::model::transcript::{Fault, Usage};

pub struct Openai;

impl ApiFormat for Openai {
    fn default_base_url(&self) -> &'static str {
        "https://api.openai.com/v1"
    }

    fn default_key_variable(&self) -> &'static str {
        "OPENAI_API_KEY"
    }

    fn url(&self, base_url: &str) -> String {
        format!("{}/chat/completions", base_url.trim_end_matches("/chat/completions"))
    }

    fn headers(&self, key: Option<&str>, _params: &Params) -> Vec<(&'static str, String)> {
        key.map(|key| ("authorization", format!("Bearer {key}"))).into_iter().collect()
    }

    /// No sampling settings and no token limit: each is refused by some current model.
    fn request(&self, model: &str, chat: &Chat) -> Value {
        let system = json!({ "role": "system", "content": chat.system });
        let messages: Vec<_> = std::iter::once(&system).chain(&chat.messages).collect();
        let mut request = json!({ "model": model, "messages": messages });
        if !chat.tools.is_empty() {
            let tools = chat.tools.iter().map(|tool| {
                let function = json!({
                    "name": tool.name, "description": tool.description, "parameters": tool.parameters
                });
                json!({ "type": "function", "function": function })
            });
            request["tools"] = tools.collect();
        }
        if let Some(schema) = &chat.schema {
            let format = json!({ "name": "reply", "strict": true, "schema": schema });
            request["response_format"] = json!({ "type": "json_schema", "json_schema": format });
        }
        request
    }

    fn reply(&self, body: Value, _params: &Params) -> Result<ChatReply, Fault> {
        let choice = &body["choices"][0];
        let message = &choice["message"];
        if let Some(refusal) = message["refusal"].as_str().filter(|refusal| !refusal.is_empty()) {
            return Err(Fault::new(format!("the model refused: {refusal}")));
        }
        match choice["finish_reason"].as_str() {
            Some("stop" | "tool_calls") => {}
            Some("length") => return Err(Fault::new("the reply was cut off at the token limit")),
            Some(other) => return Err(Fault::new(format!("the reply ended with `{other}`"))),
            None => return Err(Fault::new("the reply is not a finished chat completion")),
        }
        let calls = message["tool_calls"].as_array().into_iter().flatten().map(|call| {
            let arguments = &call["function"]["arguments"];
            let parsed = arguments.as_str().and_then(|json| crate::json::parse(json).ok());
            ToolRequest {
                id: call["id"].as_str().unwrap_or_default().to_owned(),
                name: call["function"]["name"].as_str().unwrap_or_default().to_owned(),
                input: parsed.unwrap_or_else(|| arguments.clone()),
            }
        });
        let usage = &body["usage"];
        Ok(ChatReply {
            text: text_of(&message["content"]),
            calls: calls.collect(),
            model: body["model"].as_str().map(str::to_owned),
            usage: Usage {
                input_tokens: tokens(&usage["prompt_tokens"]),
                output_tokens: tokens(&usage["completion_tokens"]),
                cost_usd: usage["cost"].as_f64(),
            },
            message: message.clone(),
        })
    }

    fn tool_results(&self, results: Vec<(String, String)>) -> Vec<Value> {
        let message =
            |(id, output)| json!({ "role": "tool", "tool_call_id": id, "content": output });
        results.into_iter().map(message).collect()
    }
}

/// Some servers send a list of parts, with the model's thinking among them.
fn text_of(content: &Value) -> String {
    let parts = content.as_array().into_iter().flatten().filter(|part| part["type"] == "text");
    content.as_str().into_iter().chain(parts.filter_map(|part| part["text"].as_str())).collect()
}
