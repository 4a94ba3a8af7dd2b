//! Anthropic Messages, at version 2023-06-01.

use serde_json::Value;

use super::super::protocol::{items, texts};
use super::{Checked, Request, check_answered, check_name, matches, only_fields, require, schema};

const FIELDS: &str = "model messages max_tokens system tools tool_choice thinking output_config \
    cache_control container diagnostics inference_geo metadata service_tier speed stop_sequences \
    stream temperature top_p top_k";
const WITHOUT_SAMPLING: &str = r"^claude-(opus-4-[7-9]|(opus|fable|mythos)-[5-9])";
const WITHOUT_FORCED_TOOLS: &str = r"^claude-((opus|sonnet)-5-[5-9]|fable-5-)";

pub fn check(request: &Request) -> Checked {
    let body = &request.body;
    let version = request.header("anthropic-version");
    require(version == Some("2023-06-01"), "anthropic-version: header is required")?;
    only_fields(body, FIELDS)?;
    require(body["max_tokens"].as_u64() > Some(0), "max_tokens: Field required")?;
    for name in ["temperature", "top_p", "top_k"] {
        let is_refused = body.get(name).is_some() && matches(WITHOUT_SAMPLING, request.model());
        require(!is_refused, &format!("`{name}` is deprecated for this model."))?;
    }
    let is_forced = matches!(body["tool_choice"]["type"].as_str(), Some("tool" | "any"));
    let is_refused = is_forced && matches(WITHOUT_FORCED_TOOLS, request.model());
    require(!is_refused, "tool_choice: forced tool use is not supported")?;
    let has_beta =
        request.header("anthropic-beta").is_some_and(|it| it.contains("display-updates"));
    require(
        body["thinking"]["display"] != "updates" || has_beta,
        "thinking.display: unknown value",
    )?;
    for tool in items(&body["tools"]) {
        only_fields(tool, "name description input_schema strict cache_control type")?;
        check_name(&tool["name"])?;
        require(tool["input_schema"]["type"] == "object", "input_schema.type: should be 'object'")?;
    }
    check_output(&body["output_config"]).map_err(|why| format!("output_config: {why}"))?;
    check_messages(body)?;
    check_cache_marks(body)
}

fn check_output(config: &Value) -> Checked {
    only_fields(config, "effort format")?;
    let effort = config["effort"].as_str().unwrap_or("high");
    require(matches("^(low|medium|high|xhigh|max)$", effort), "effort: unknown value")?;
    let Some(format) = config.get("format") else { return Ok(()) };
    only_fields(format, "type schema")?;
    require(format["type"] == "json_schema", "format.type: should be 'json_schema'")?;
    schema::check_for_anthropic(&format["schema"])
}

fn check_messages(body: &Value) -> Checked {
    let last = items(&body["messages"]).last();
    require(last.is_some_and(|it| it["role"] == "user"), "the last message must be the user's")?;
    for message in items(&body["messages"]) {
        only_fields(message, "role content")?;
        require(message["role"] == "user" || message["role"] == "assistant", "unexpected role")?;
        let content = &message["content"];
        let is_blank = texts(content).any(|text| text.trim().is_empty());
        let is_empty = !content.is_string() && items(content).next().is_none();
        require(!is_blank && !is_empty, "text content blocks must be non-empty")?;
    }
    for block in blocks(body) {
        let fields = match block["type"].as_str().unwrap_or_default() {
            "text" => "text citations cache_control",
            "tool_use" => "id name input caller cache_control",
            "tool_result" => "tool_use_id content is_error cache_control",
            "thinking" => "thinking signature",
            other => return Err(format!("unknown type of block: '{other}'")),
        };
        only_fields(block, &format!("type {fields}"))?;
    }
    let ids = |kind, id| blocks(body).filter(move |it| it["type"] == kind).map(move |it| &it[id]);
    check_answered(ids("tool_use", "id"), ids("tool_result", "tool_use_id"))
}

fn check_cache_marks(body: &Value) -> Checked {
    let holders = blocks(body).chain(items(&body["tools"])).chain([body]);
    let marks: Vec<_> = holders.filter_map(|holder| holder.get("cache_control")).collect();
    require(marks.len() <= 4, "A maximum of 4 blocks with cache_control may be provided.")?;
    marks.into_iter().try_for_each(|mark| {
        only_fields(mark, "type ttl")?;
        require(mark["type"] == "ephemeral", "cache_control.type: should be 'ephemeral'")
    })
}

fn blocks(body: &Value) -> impl Iterator<Item = &Value> {
    items(&body["system"]).chain(items(&body["messages"]).flat_map(|it| items(&it["content"])))
}
