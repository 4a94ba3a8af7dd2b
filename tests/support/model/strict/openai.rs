//! OpenAI's two APIs, and how the servers that copy the first one differ.

use serde_json::Value;

use super::super::protocol::items;
use super::{
    Checked, Request, Service, check_answered, check_name, matches, only_fields, require, schema,
};

const EVERYWHERE: &str = "model messages tools tool_choice response_format temperature top_p \
    max_tokens stop stream stream_options frequency_penalty presence_penalty reasoning_effort";
const CHAT: &str = "max_completion_tokens metadata n logit_bias logprobs top_logprobs seed store \
    user verbosity parallel_tool_calls prediction prompt_cache_key prompt_cache_options service_tier";
const OPENROUTER: &str = "provider models plugins reasoning cache_control top_k min_p session_id";
const RESPONSES: &str = "model input instructions tools tool_choice text reasoning include store \
    max_output_tokens metadata parallel_tool_calls prompt_cache_key prompt_cache_options \
    service_tier stream temperature top_p truncation user";

const REASONS: &str = r"^(o\d|gpt-[5-9])";
/// These reason unless told not to, and take breakpoints for the cache.
const CURRENT: &str = r"^gpt-(5\.[6-9]|[6-9])";

pub fn check_chat(request: &Request, service: Service) -> Checked {
    let body = &request.body;
    let is_openai = matches!(service, Service::OpenAi | Service::Azure);
    // The last three pass over what they do not know, which would hide that a field does nothing.
    let (more_fields, more_in_parts) = match service {
        Service::OpenAi | Service::Azure => (CHAT.to_owned(), "prompt_cache_breakpoint"),
        Service::OpenRouter => (format!("{CHAT} {OPENROUTER}"), "cache_control"),
        Service::DeepSeek => ("thinking logprobs top_logprobs".to_owned(), ""),
        Service::Ollama => ("seed".to_owned(), ""),
        _ => ("seed max_completion_tokens chat_template_kwargs".to_owned(), ""),
    };
    only_fields(body, &format!("{EVERYWHERE} {more_fields}"))?;
    let messages = || items(&body["messages"]);
    for message in messages() {
        let fields = match message["role"].as_str().unwrap_or_default() {
            "system" | "developer" | "user" => "name",
            "assistant" => "name tool_calls refusal annotations reasoning_content",
            "tool" => "tool_call_id",
            other => return Err(format!("Invalid value for 'role': '{other}'.")),
        };
        only_fields(message, &format!("role content {fields}"))?;
        check_parts(request, &message["content"], "^text$", more_in_parts)?;
    }
    let calls = messages().flat_map(|it| items(&it["tool_calls"])).map(|call| &call["id"]);
    check_answered(calls, messages().filter_map(|it| it.get("tool_call_id")))?;
    for tool in items(&body["tools"]) {
        only_fields(tool, "type function")?;
        only_fields(&tool["function"], "name description parameters strict")?;
        check_function(&tool["function"], tool["function"]["strict"] == true)?;
    }
    check_chat_format(request, service)?;
    if is_openai { check_reasoning_in_chat(request) } else { Ok(()) }
}

fn check_chat_format(request: &Request, service: Service) -> Checked {
    let format = &request.body["response_format"];
    if format["type"] != "json_schema" {
        return check_plain_format(request, format);
    }
    require(service != Service::DeepSeek, "This response_format type is unavailable now")?;
    only_fields(format, "type json_schema")?;
    only_fields(&format["json_schema"], "name description strict schema")?;
    check_schema(&format["json_schema"])
}

fn check_reasoning_in_chat(request: &Request) -> Checked {
    let (body, model) = (&request.body, request.model());
    require(
        body.get("max_tokens").is_none() || !matches(REASONS, model),
        "Unsupported parameter: 'max_tokens' is not supported with this model. Use \
         'max_completion_tokens' instead.",
    )?;
    let effort = body["reasoning_effort"].as_str();
    let reasons = effort.map_or(matches(CURRENT, model), |effort| effort != "none");
    let complaint = format!(
        "Function tools with reasoning_effort are not supported for {model} in \
         /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort \
         to 'none'."
    );
    require(!reasons || body.get("tools").is_none(), &complaint)?;
    check_sampling(request, effort)
}

pub fn check_responses(request: &Request) -> Checked {
    let body = &request.body;
    only_fields(body, RESPONSES)?;
    check_sampling(request, body["reasoning"]["effort"].as_str())?;
    let input: Vec<_> = items(&body["input"]).collect();
    for (at, item) in input.iter().enumerate() {
        let fields = match item["type"].as_str().unwrap_or("message") {
            "message" => "role content phase",
            "reasoning" => "summary content encrypted_content",
            "function_call" => "call_id name arguments",
            "function_call_output" => "call_id output",
            other => return Err(format!("Invalid value for 'type': '{other}'.")),
        };
        only_fields(item, &format!("type id status {fields}"))?;
        let kinds = if item["role"] == "assistant" { "^output_text$" } else { "^input_text$" };
        check_parts(request, &item["content"], kinds, "prompt_cache_breakpoint annotations")?;
        let is_lost = item["type"] == "reasoning" && item["encrypted_content"].is_null();
        require(!is_lost, "Items are not persisted when `store` is set to false.")?;
        let follows_reasoning = input[..at].last().is_some_and(|it| it["type"] == "reasoning");
        let is_alone =
            item["type"] == "function_call" && item["id"].is_string() && !follows_reasoning;
        require(
            !is_alone,
            "A 'function_call' was provided without its required 'reasoning' item.",
        )?;
    }
    let ids = |kind| input.iter().filter(move |it| it["type"] == kind).map(|it| &it["call_id"]);
    check_answered(ids("function_call"), ids("function_call_output"))?;
    for tool in items(&body["tools"]) {
        only_fields(tool, "type name description parameters strict")?;
        check_function(tool, tool["strict"] != false)?;
    }
    only_fields(&body["text"], "format verbosity")?;
    let format = &body["text"]["format"];
    if format["type"] != "json_schema" {
        return check_plain_format(request, format);
    }
    only_fields(format, "type name description strict schema")?;
    check_schema(format)
}

fn check_parts(request: &Request, content: &Value, kinds: &str, more_fields: &str) -> Checked {
    items(content).try_for_each(|part| {
        only_fields(part, &format!("type text {more_fields}"))?;
        let kind = part["type"].as_str().unwrap_or_default();
        require(matches(kinds, kind), &format!("Invalid value for 'type': '{kind}'."))?;
        let is_taken =
            part["prompt_cache_breakpoint"].is_null() || matches(CURRENT, request.model());
        require(is_taken, "prompt_cache_breakpoint is not supported on this model")
    })
}

fn check_sampling(request: &Request, effort: Option<&str>) -> Checked {
    let reasons = matches(REASONS, request.model()) && effort != Some("none");
    ["temperature", "top_p"].into_iter().try_for_each(|name| {
        let complaint =
            format!("Unsupported parameter: '{name}' is not supported with this model.");
        require(!reasons || request.body.get(name).is_none_or(|value| value == 1), &complaint)
    })
}

fn check_function(function: &Value, is_strict: bool) -> Checked {
    check_name(&function["name"])?;
    let parameters = &function["parameters"];
    require(parameters["type"] == "object", "Invalid schema for function: it must be an object")?;
    if is_strict { schema::check_for_openai(parameters) } else { Ok(()) }
}

fn check_plain_format(request: &Request, format: &Value) -> Checked {
    only_fields(format, "type")?;
    let mut said = request.body.clone();
    (said["response_format"], said["text"]) = (Value::Null, Value::Null);
    let names_json = matches("(?i)json", &said.to_string());
    require(
        format["type"] != "json_object" || names_json,
        "the prompt must contain the word 'json'",
    )
}

fn check_schema(format: &Value) -> Checked {
    check_name(&format["name"])?;
    let checked =
        schema::check_for_openai(&format["schema"]).or_else(|why| match format["strict"] {
            Value::Bool(true) => Err(why),
            _ => Ok(()),
        });
    checked.map_err(|why| format!("Invalid schema for response_format: {why}"))
}
