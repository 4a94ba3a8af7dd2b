//! Anthropic's Messages API.

use regex::Regex;
use reqwest::Url;
use serde_json::{Value, json};

use super::{ApiFormat, Chat, ChatReply, Params, ToolRequest, Unfinished, items, string, tokens};
use crate::model::transcript::Usage;

/// Thinking counts against this too.
const MAX_TOKENS: u32 = 16_000;

/// These models send their notes between tool calls as `thinking` blocks, empty unless asked for.
const NOTE_WRITERS: &str =
    r"claude-(fable|mythos-(5[-.][1-9]\b|[6-9])|(opus|sonnet)-(5[-.][5-9]\b|[6-9]))";
const NOTES_BETA: &str = "thinking-display-updates-2026-08-18";

pub struct Anthropic;

impl ApiFormat for Anthropic {
    fn path(&self, base: &str) -> String {
        format!("{}/v1/messages", base.trim_end_matches("/messages").trim_end_matches("/v1"))
    }

    fn params_to_hear(&self, model: &str) -> Params {
        let writes_notes = Regex::new(NOTE_WRITERS).is_ok_and(|models| models.is_match(model));
        let thinking = json!({ "type": "adaptive", "display": "updates" });
        writes_notes.then(|| ("thinking".to_owned(), thinking)).into_iter().collect()
    }

    fn headers(
        &self,
        _url: &Url,
        key: Option<&str>,
        params: &Params,
    ) -> Vec<(&'static str, String)> {
        let beta = thinks(params, "display", "updates");
        let beta = beta.then(|| ("anthropic-beta", NOTES_BETA.to_owned()));
        let key = key.map(|key| ("x-api-key", key.to_owned()));
        key.into_iter()
            .chain(beta)
            .chain([("anthropic-version", "2023-06-01".to_owned())])
            .collect()
    }

    fn request(&self, model: &str, chat: &Chat) -> Value {
        let mut request = json!({
            "model": model, "max_tokens": MAX_TOKENS, "system": chat.system, "messages": chat.messages
        });
        if !chat.tools.is_empty() {
            let tools = chat.tools.iter().map(|tool| {
                json!({ "name": tool.name, "description": tool.description, "input_schema": tool.parameters })
            });
            request["tools"] = tools.collect();
        }
        if let Some(schema) = &chat.schema {
            request["output_config"] =
                json!({ "format": { "type": "json_schema", "schema": schema } });
        }
        request
    }

    fn reply(&self, body: Value, _chat: &Chat, params: &Params) -> Result<ChatReply, Unfinished> {
        match body["stop_reason"].as_str() {
            Some("end_turn" | "tool_use" | "stop_sequence") => {}
            Some("max_tokens") => return Err(Unfinished::CutOff),
            Some("refusal") => {
                let details = ["category", "explanation"].map(|it| &body["stop_details"][it]);
                let details: Vec<_> = details.into_iter().filter_map(Value::as_str).collect();
                return Err(Unfinished::Refused(details.join(": ")));
            }
            reason => return Err(Unfinished::Ended(reason.map(str::to_owned))),
        }
        let blocks = || items(&body["content"]);
        // Under any other setting, a block's text may be reasoning, which no user is shown.
        let has_notes =
            thinks(params, "display", "updates") || thinks(params, "type", "between_tools");
        let mut text = String::new();
        for block in blocks() {
            match (block["text"].as_str(), block["thinking"].as_str()) {
                (Some(words), _) if block["type"] == "text" => text += words,
                (_, Some(note)) if has_notes && !note.is_empty() => {
                    text = format!("{}\n", format!("{text}\n{note}").trim_start());
                }
                _ => {}
            }
        }
        let calls = blocks().filter(|block| block["type"] == "tool_use").map(|block| ToolRequest {
            id: string(&block["id"]),
            name: string(&block["name"]),
            input: block["input"].clone(),
        });
        Ok(ChatReply {
            text,
            calls: calls.collect(),
            model: body["model"].as_str().map(str::to_owned),
            usage: usage(&body["usage"]),
            awaits_tools: body["stop_reason"] == "tool_use",
            messages: vec![json!({ "role": "assistant", "content": body["content"] })],
        })
    }

    fn tool_results(&self, results: Vec<(String, String)>) -> Vec<Value> {
        let block =
            |(id, output)| json!({ "type": "tool_result", "tool_use_id": id, "content": output });
        vec![
            json!({ "role": "user", "content": results.into_iter().map(block).collect::<Value>() }),
        ]
    }
}

fn thinks(params: &Params, key: &str, value: &str) -> bool {
    params.get("thinking").is_some_and(|thinking| thinking[key] == value)
}

/// `input_tokens` leaves out what was cached.
pub fn usage(usage: &Value) -> Usage {
    let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    Usage {
        input_tokens: inputs.iter().map(|key| tokens(&usage[key])).fold(0, u64::saturating_add),
        output_tokens: tokens(&usage["output_tokens"]),
        cost_usd: None,
    }
}
