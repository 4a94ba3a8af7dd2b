//! OpenAI's Responses API, the only one in which its current models both reason and call tools.

use reqwest::Url;
use serde_json::{Value, json};

use super::openai_chat::{OpenAiChat, arguments};
use super::{ApiFormat, Chat, ChatReply, Params, ToolRequest, Unfinished, items, string, tokens};
use crate::model::transcript::Usage;

pub struct OpenAiResponses;

impl ApiFormat for OpenAiResponses {
    fn path(&self, base: &str) -> String {
        format!("{}/responses", base.trim_end_matches("/responses"))
    }

    fn headers(
        &self,
        url: &Url,
        key: Option<&str>,
        params: &Params,
    ) -> Vec<(&'static str, String)> {
        OpenAiChat.headers(url, key, params)
    }

    fn request(&self, model: &str, chat: &Chat) -> Value {
        // The service would otherwise keep each transcript.
        let mut request = json!({
            "model": model, "store": false, "instructions": chat.system, "input": chat.messages
        });
        if !chat.tools.is_empty() {
            // Tools are strict unless they say otherwise, and a mock's schema may be any schema.
            let tools = chat.tools.iter().map(|tool| {
                json!({
                    "type": "function", "name": tool.name, "description": tool.description,
                    "parameters": tool.parameters, "strict": false,
                })
            });
            request["tools"] = tools.collect();
        }
        if let Some(schema) = &chat.schema {
            request["text"]["format"] =
                json!({ "type": "json_schema", "name": "reply", "strict": true, "schema": schema });
        }
        request
    }

    fn reply(&self, body: Value, chat: &Chat, _params: &Params) -> Result<ChatReply, Unfinished> {
        let of_kind = |kind| items(&body["output"]).filter(move |item| item["type"] == kind);
        let mut parts = of_kind("message").flat_map(|message| items(&message["content"]));
        if let Some(refusal) = parts.find(|part| part["type"] == "refusal") {
            return Err(Unfinished::Refused(string(&refusal["refusal"])));
        }
        match body["incomplete_details"]["reason"].as_str().or(body["status"].as_str()) {
            Some("completed") => {}
            Some("max_output_tokens") => return Err(Unfinished::CutOff),
            reason => return Err(Unfinished::Ended(reason.map(str::to_owned))),
        }
        // An agent's user sees its remarks along the way. They are no part of an answer in JSON.
        let is_heard = |message: &&Value| chat.is_an_agents() || message["phase"] != "commentary";
        let words = |message: &Value| -> String {
            items(&message["content"]).filter_map(|part| part["text"].as_str()).collect()
        };
        let calls = of_kind("function_call").map(|call| ToolRequest {
            id: string(&call["call_id"]),
            name: string(&call["name"]),
            input: arguments(&call["arguments"]),
        });
        let usage = &body["usage"];
        Ok(ChatReply {
            text: of_kind("message").filter(is_heard).map(words).collect::<Vec<_>>().join("\n"),
            calls: calls.collect(),
            model: body["model"].as_str().map(str::to_owned),
            usage: Usage {
                input_tokens: tokens(&usage["input_tokens"]),
                output_tokens: tokens(&usage["output_tokens"]),
                cost_usd: usage["cost"].as_f64(),
            },
            awaits_tools: false,
            messages: items(&body["output"]).cloned().collect(),
        })
    }

    fn tool_results(&self, results: Vec<(String, String)>) -> Vec<Value> {
        let item = |(id, output)| json!({ "type": "function_call_output", "call_id": id, "output": output });
        results.into_iter().map(item).collect()
    }
}
