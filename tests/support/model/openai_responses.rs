//! OpenAI Responses, plain and streamed.

use serde_json::{Value, json};

use super::http::HttpResponse;
use super::openai_chat::OpenAiChat;
use super::protocol::{Completion, Conversation, Ending, Output, Protocol, items, name_of, texts};
use super::request::Request;

/// Codex gives its newer models one JavaScript tool, through which they reach the others.
const SCRIPT_TOOL: &str = "exec";

pub struct OpenAiResponses;

impl Protocol for OpenAiResponses {
    fn conversation(&self, body: &Value) -> Conversation {
        let input = || items(&body["input"]);
        let from = |role| input().filter(move |item| item["role"] == role);
        let tool_calls = input()
            .filter(|item| item["type"] == "function_call" || item["type"] == "custom_tool_call")
            .count();
        Conversation {
            user_texts: from("user").flat_map(|item| texts(&item["content"])).collect(),
            // The history does not mark turns, but each scripted reply is one item.
            assistant_turns: from("assistant").count() + tool_calls,
            tool_calls,
            // Tools may also be declared by an item of the input.
            tool_names: input().chain([body]).flat_map(tool_names).collect(),
            output_schema: body.pointer("/text/format/schema").cloned(),
        }
    }

    fn completion(&self, request: &Request, completion: &Completion) -> HttpResponse {
        let id = format!("resp_{}", completion.id);
        let item = output_item(request, completion);
        let (status, details) = match completion.ending {
            Ending::CutOff => ("incomplete", json!({"reason": "max_output_tokens"})),
            _ => ("completed", Value::Null),
        };
        let mut response = json!({
            "id": id,
            "model": request.body["model"],
            "status": status,
            "incomplete_details": details,
            "output": item.as_slice(),
            "usage": {
                "input_tokens": completion.prompt_tokens,
                "output_tokens": completion.output_tokens,
                "total_tokens": completion.prompt_tokens + completion.output_tokens,
            },
        });
        if !request.is_streaming() {
            response["output"] = with_reasoning(item, completion.id);
            return HttpResponse::json(200, response);
        }
        let mut events = vec![json!({"type": "response.created", "response": {"id": id}})];
        events.extend(item.map(|item| json!({"type": "response.output_item.done", "item": item})));
        events.push(json!({"type": format!("response.{status}"), "response": response}));
        HttpResponse::events(events)
    }

    fn error_body(&self, status: u16, message: &str) -> Value {
        OpenAiChat.error_body(status, message)
    }

    fn error_event(&self, message: &str) -> Value {
        let error = json!({"code": "server_error", "message": message});
        json!({"type": "response.failed", "response": {"status": "failed", "error": error}})
    }
}

/// A client that stores nothing at the service must send both back.
fn with_reasoning(item: Option<Value>, id: usize) -> Value {
    let Some(mut item) = item else { return json!([]) };
    item["id"] = json!(format!("item_{id}"));
    let reasoning = json!({
        "type": "reasoning", "id": format!("rs_{id}"), "summary": [], "encrypted_content": "sealed"
    });
    json!([reasoning, item])
}

fn tool_names(holder: &Value) -> Vec<String> {
    let names = |tool: &Value| match tool["type"].as_str() {
        Some("namespace") => tool_names(tool),
        _ => name_of(tool).into_iter().collect(),
    };
    items(&holder["tools"]).flat_map(names).collect()
}

fn output_item(request: &Request, completion: &Completion) -> Option<Value> {
    let part = match &completion.output {
        Output::Nothing => return None,
        Output::ToolCall { name, input } => {
            let mut call = tool_call(request, name, input);
            call["call_id"] = json!(format!("call_{}", completion.id));
            return Some(call);
        }
        Output::Text(text) if completion.ending == Ending::Refused => {
            json!({"type": "refusal", "refusal": text})
        }
        Output::Text(text) => json!({"type": "output_text", "text": text}),
    };
    let id = format!("msg_{}", completion.id);
    Some(json!({"type": "message", "id": id, "role": "assistant", "content": [part]}))
}

/// Goes through the JavaScript tool where it must, so that one script serves every model.
fn tool_call(request: &Request, name: &str, input: &Value) -> Value {
    if request.offers_tool(SCRIPT_TOOL) && !request.offers_tool(name) {
        let script = format!("text(await tools.{name}({input}))");
        json!({"type": "custom_tool_call", "name": SCRIPT_TOOL, "input": script})
    } else if input.is_string() {
        json!({"type": "custom_tool_call", "name": name, "input": input})
    } else {
        json!({"type": "function_call", "name": name, "arguments": input.to_string()})
    }
}
