//! Tells a service where the start that several requests share ends, so that it is read once.

use regex::Regex;
use serde_json::{Value, json};

use super::Params;
use crate::config::Api;
use crate::digest;

/// These cache a message only whole, or up to a breakpoint. Older ones refuse the field, and find
/// a shared start by themselves.
const NEED_BREAKPOINTS: &str = r"^gpt-(5\.([6-9]|\d\d)|[6-9])";

#[derive(Debug, Clone, Copy)]
pub enum CacheMark {
    /// Anthropic's, which gateways pass on to its models.
    Control,
    /// OpenAI's, which many gateways refuse.
    Breakpoint,
}

impl CacheMark {
    /// `None` where a mark is not known to be taken.
    pub fn of(api: Api, model: &str, is_vendors: bool) -> Option<Self> {
        if api == Api::Anthropic || model.starts_with("anthropic/") {
            return Some(Self::Control);
        }
        let needs_one = Regex::new(NEED_BREAKPOINTS).is_ok_and(|models| models.is_match(model));
        (needs_one && is_vendors).then_some(Self::Breakpoint)
    }

    /// Splits the first user message of `request` after `shared` bytes, and marks the first part.
    pub fn put(self, request: &mut Value, shared: usize) -> Option<()> {
        let (list, kind) = if request["input"].is_array() {
            ("input", "input_text")
        } else {
            ("messages", "text")
        };
        let message = request[list].as_array_mut()?.iter_mut().find(|it| it["role"] == "user")?;
        let (start, rest) = message["content"].as_str()?.split_at_checked(shared)?;
        let [mut start, rest] = [start, rest].map(|text| json!({ "type": kind, "text": text }));
        let key = digest::of_json(&start);
        match self {
            Self::Control => start["cache_control"] = json!({ "type": "ephemeral" }),
            Self::Breakpoint => start["prompt_cache_breakpoint"] = json!({ "mode": "explicit" }),
        }
        message["content"] = json!([start, rest]);
        if matches!(self, Self::Breakpoint) {
            // It brings the requests to the same machine.
            request["prompt_cache_key"] = key.into();
        }
        Some(())
    }
}

/// Whether `params` turn the marks off. No API takes that value, so it is not sent.
pub fn take_opt_out(params: &mut Params) -> bool {
    params.get("cache_control") == Some(&Value::Bool(false))
        && params.remove("cache_control").is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The binary's tests cannot reach this case, since they all set a `base_url`.
    #[test]
    fn only_openais_own_newer_models_get_a_breakpoint() {
        for (model, is_vendors, is_marked) in [
            ("gpt-5.6-terra", true, true),
            ("gpt-6.1-terra", true, true),
            ("gpt-5.5", true, false),
            ("gpt-6.1-terra", false, false),
        ] {
            let mut request = json!({ "messages": [{ "role": "user", "content": "record, one" }] });
            CacheMark::of(Api::Openai, model, is_vendors)
                .and_then(|mark| mark.put(&mut request, 7));
            let marked = json!([
                { "type": "text", "text": "record,", "prompt_cache_breakpoint": { "mode": "explicit" } },
                { "type": "text", "text": " one" },
            ]);
            assert_eq!(request["messages"][0]["content"] == marked, is_marked, "{model:?}");
            assert_eq!(request["prompt_cache_key"].is_string(), is_marked);
        }
    }
}
