//! Where requests go, in which format, and with which key.

use reqwest::Url;

use super::anthropic::Anthropic;
use super::openai_chat::OpenAiChat;
use super::openai_responses::OpenAiResponses;
use super::{ApiFormat, Endpoint};
use crate::config::Api;
use crate::error::{Error, Result};
use crate::process::Env;

struct Vendor {
    base_url: &'static str,
    key_variable: &'static str,
    /// These say which server the key in `key_variable` belongs to.
    url_variables: &'static [&'static str],
}

const ANTHROPIC: Vendor = Vendor {
    base_url: "https://api.anthropic.com",
    key_variable: "ANTHROPIC_API_KEY",
    url_variables: &["ANTHROPIC_BASE_URL"],
};
const OPENAI: Vendor = Vendor {
    base_url: "https://api.openai.com/v1",
    key_variable: "OPENAI_API_KEY",
    url_variables: &["OPENAI_BASE_URL", "OPENAI_API_BASE"],
};

/// Settings with one of these in `params` were written for Chat Completions, and stay with it.
const ONLY_IN_CHAT: &[&str] = &[
    "frequency_penalty",
    "logit_bias",
    "logprobs",
    "max_completion_tokens",
    "max_tokens",
    "n",
    "prediction",
    "presence_penalty",
    "reasoning_effort",
    "response_format",
    "seed",
    "stop",
    "verbosity",
];

pub struct Address {
    pub url: Url,
    pub format: &'static dyn ApiFormat,
    pub key_variable: Option<String>,
    /// The variable that the address came from.
    pub url_variable: Option<&'static str>,
    pub is_vendors: bool,
}

impl Address {
    pub fn of(endpoint: &Endpoint, env: &Env) -> Result<Self> {
        let vendor = if endpoint.api == Api::Anthropic { ANTHROPIC } else { OPENAI };
        // A vendor's key goes to a `base_url` only when the settings name its variable.
        let vendors_key = endpoint.base_url.is_none().then_some(vendor.key_variable);
        let key_variable = endpoint.api_key_env.or(vendors_key);
        let moved = vendor.url_variables.iter().find_map(|name| Some((*name, env.get(name)?)));
        let (url_variable, moved) = moved.filter(|_| key_variable == vendors_key).unzip();
        let url_variable = url_variable.filter(|_| endpoint.base_url.is_none());

        let base = Url::parse(endpoint.base_url.or(moved).unwrap_or(vendor.base_url).trim());
        let mut url = base.ok().filter(|it| it.scheme().starts_with("http")).ok_or_else(|| {
            Error::new(format!("{} is not a web address", source(endpoint.section, url_variable)))
                .hint("write it in full, as in \"http://127.0.0.1:8080/v1\"")
        })?;
        let is_vendors = Url::parse(vendor.base_url).is_ok_and(|own| own.host() == url.host());
        let path = url.path().trim_end_matches('/');
        let is_for_chat = path.ends_with("/chat/completions")
            || ONLY_IN_CHAT.iter().any(|field| endpoint.params.contains_key(*field));
        let format: &dyn ApiFormat = match endpoint.api {
            Api::Anthropic => &Anthropic,
            _ if path.ends_with("/responses") || (is_vendors && !is_for_chat) => &OpenAiResponses,
            Api::Openai => &OpenAiChat,
        };
        url.set_path(&format.path(path));
        let key_variable = key_variable.map(str::to_owned);
        Ok(Self { url, format, key_variable, url_variable, is_vendors })
    }

    pub fn is_local(&self) -> bool {
        matches!(self.url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
    }
}

/// What a user changes to move the address.
pub fn source(section: &str, url_variable: Option<&str>) -> String {
    url_variable.map_or(format!("[{section}] `base_url`"), |name| format!("`{name}`"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The binary's tests never send anything to a vendor.
    #[test]
    fn openai_itself_is_asked_through_responses_unless_the_settings_are_for_chat() {
        for (base_url, params, path) in [
            (None, json!({}), "/v1/responses"),
            (None, json!({ "reasoning": { "effort": "low" } }), "/v1/responses"),
            (Some("https://api.openai.com/v1/"), json!({}), "/v1/responses"),
            (None, json!({ "reasoning_effort": "none" }), "/v1/chat/completions"),
            (Some("https://api.openai.com/v1/chat/completions"), json!({}), "/v1/chat/completions"),
        ] {
            let url = address(base_url, None, &params, &Env::default()).url;
            assert_eq!(url.as_str(), format!("https://api.openai.com{path}"));
        }
    }

    #[test]
    fn a_variable_moves_only_the_key_that_it_is_paired_with() {
        let variables = [("OPENAI_BASE_URL".into(), "http://127.0.0.1:1/v1".into())].into();
        let env = Env { variables, ..Env::default() };
        for (key, is_vendors) in [(None, false), (Some("OPENAI_API_KEY"), false), (Some("K"), true)]
        {
            assert_eq!(address(None, key, &json!({}), &env).is_vendors, is_vendors, "{key:?}");
        }
    }

    fn address(
        base_url: Option<&str>,
        api_key_env: Option<&str>,
        params: &serde_json::Value,
        env: &Env,
    ) -> Address {
        let (api, params) = (Api::Openai, params.as_object().unwrap());
        let endpoint =
            Endpoint { section: "agent", api, model: None, base_url, api_key_env, params };
        Address::of(&endpoint, env).unwrap()
    }
}
