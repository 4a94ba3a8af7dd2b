//! OpenAI's chat completions, and the servers that copy them.

use reqwest::Url;
use serde_json::{Value, json};

use super::{ApiFormat, Chat, ChatReply, Params, ToolRequest, Unfinished, items, string, tokens};
use crate::model::transcript::Usage;

/// Servers that pass on their engine's own word for a reply that is whole use one of these.
const FINISHED: &[&str] = &["stop", "eos", "eos_token", "end_turn", "stop_sequence", "complete"];
const CALLING: &[&str] = &["tool_calls", "function_call", "tool_use"];
const CUT_OFF: &[&str] = &["length", "max_tokens", "model_length"];

pub struct OpenAiChat;

impl ApiFormat for OpenAiChat {
    fn path(&self, base: &str) -> String {
        format!("{}/chat/completions", base.trim_end_matches("/chat/completions"))
    }

    fn headers(
        &self,
        url: &Url,
        key: Option<&str>,
        _params: &Params,
    ) -> Vec<(&'static str, String)> {
        // Azure's dated API takes only an Entra token as a bearer, and that is a JWT.
        let is_dated = url.query_pairs().any(|(name, _)| name == "api-version");
        let header = |key: &str| match is_dated && !key.starts_with("eyJ") {
            true => ("api-key", key.to_owned()),
            false => ("authorization", format!("Bearer {key}")),
        };
        key.map(header).into_iter().collect()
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

    fn reply(&self, body: Value, chat: &Chat, _params: &Params) -> Result<ChatReply, Unfinished> {
        let choice = &body["choices"][0];
        let message = &choice["message"];
        if let Some(refusal) = message["refusal"].as_str().filter(|refusal| !refusal.is_empty()) {
            return Err(Unfinished::Refused(refusal.to_owned()));
        }
        let awaits_tools = match choice["finish_reason"].as_str().map(str::to_lowercase) {
            Some(reason) if FINISHED.contains(&&*reason) => false,
            Some(reason) if CALLING.contains(&&*reason) => true,
            Some(reason) if CUT_OFF.contains(&&*reason) => return Err(Unfinished::CutOff),
            Some(reason) if reason == "content_filter" => return Err(Unfinished::Refused(reason)),
            reason => return Err(Unfinished::Ended(reason)),
        };
        let mut text = text_of(&message["content"]);
        if text.trim().is_empty() && items(&message["tool_calls"]).next().is_none() {
            text = misfiled_answer(message, chat)?;
        }
        let calls = items(&message["tool_calls"]).map(|call| ToolRequest {
            id: string(&call["id"]),
            name: string(&call["function"]["name"]),
            input: arguments(&call["function"]["arguments"]),
        });
        let usage = &body["usage"];
        Ok(ChatReply {
            text,
            calls: calls.collect(),
            model: body["model"].as_str().map(str::to_owned),
            usage: Usage {
                input_tokens: tokens(&usage["prompt_tokens"]),
                output_tokens: tokens(&usage["completion_tokens"]),
                cost_usd: usage["cost"].as_f64(),
            },
            awaits_tools,
            messages: vec![message.clone()],
        })
    }

    fn tool_results(&self, results: Vec<(String, String)>) -> Vec<Value> {
        let message =
            |(id, output)| json!({ "role": "tool", "tool_call_id": id, "content": output });
        results.into_iter().map(message).collect()
    }
}

/// They are JSON inside a string, unless the model or the server got that wrong.
pub fn arguments(sent: &Value) -> Value {
    let parsed = sent.as_str().and_then(|json| crate::json::parse(json).ok());
    parsed.unwrap_or_else(|| sent.clone())
}

/// A server that holds a thinking model to a schema may file all that it writes as thinking. JSON
/// among other thoughts is only a draft, and an agent's words or calls cannot be told from them.
fn misfiled_answer(message: &Value, chat: &Chat) -> Result<String, Unfinished> {
    let mut fields = ["reasoning_content", "reasoning"].into_iter().map(|it| string(&message[it]));
    match fields.find(|thinking| !thinking.trim().is_empty()) {
        Some(thinking)
            if chat.is_an_agents() || crate::json::parse::<Params>(&thinking).is_err() =>
        {
            Err(Unfinished::OnlyThinking)
        }
        answer => Ok(answer.unwrap_or_default()),
    }
}

/// Some servers send a list of parts, with the model's thinking among them.
fn text_of(content: &Value) -> String {
    let parts = items(content).filter(|part| part["type"] == "text");
    content.as_str().into_iter().chain(parts.filter_map(|part| part["text"].as_str())).collect()
}
