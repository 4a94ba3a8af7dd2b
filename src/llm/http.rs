//! One request, with the retries that a passing fault deserves.

use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Response, Url};
use serde_json::Value;

use crate::error::{Error, Result};
use crate::model::transcript::Fault;
use crate::text::{self, MIB};

const RETRIES: u32 = 3;
const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_mins(2);
const REPLY_LIMIT: u64 = 16 * MIB;

/// A 429 with one of these will not clear by waiting.
const OUT_OF_CREDIT: &[&str] =
    &["insufficient_quota", "credit_balance", "credit balance", "spend_limit", "usage_limit"];

pub struct Http {
    client: reqwest::Client,
    url: Url,
}

struct Failure {
    fault: Fault,
    retry: bool,
    wait: Option<Duration>,
}

impl Http {
    pub fn new(url: &str, headers: Vec<(&'static str, String)>, section: &str) -> Result<Self> {
        let url = Url::parse(url).ok().filter(|url| url.scheme().starts_with("http")).ok_or_else(
            || {
                Error::new(format!("[{section}] `base_url` is not a web address"))
                    .hint("write it in full, as in \"http://127.0.0.1:8080/v1\"")
            },
        )?;
        let mut sent = HeaderMap::new();
        for (name, value) in headers {
            let mut value = HeaderValue::from_str(&value).map_err(|_| {
                Error::new(format!(
                    "the {section}'s API key holds a line break or a control character"
                ))
            })?;
            value.set_sensitive(true);
            sent.insert(name, value);
        }
        // A redirect could carry the key to another server.
        let mut builder = reqwest::Client::builder()
            .default_headers(sent)
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(10));
        if url.scheme() == "http" {
            builder = builder.tls_certs_only([]);
        }
        if is_local(&url) {
            builder = builder.no_proxy();
        }
        let client = builder.build().map_err(|error| Error::outage(with_causes(&error)))?;
        Ok(Self { client, url })
    }

    pub fn is_local(&self) -> bool {
        is_local(&self.url)
    }

    pub async fn post(&self, request: &Value) -> Result<Value, Fault> {
        let mut attempt = 0;
        loop {
            let failure = match self.attempt(request).await {
                Ok(body) => return Ok(body),
                Err(failure) => failure,
            };
            let back_off = (FIRST_WAIT * (1 << attempt)).mul_f64(1.0 - fastrand::f64() / 4.0);
            let wait = failure.wait.unwrap_or(back_off);
            if !failure.retry || attempt == RETRIES || wait > LONGEST_WAIT {
                return Err(failure.fault);
            }
            tokio::time::sleep(wait).await;
            attempt += 1;
        }
    }

    async fn attempt(&self, request: &Value) -> Result<Value, Failure> {
        let unreachable = |error: reqwest::Error| Failure {
            fault: Fault::new(format!(
                "no answer from {}: {}",
                self.url.origin().ascii_serialization(),
                with_causes(&error.without_url())
            )),
            retry: true,
            wait: None,
        };
        let mut response =
            self.client.post(self.url.clone()).json(request).send().await.map_err(unreachable)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() as u64 > REPLY_LIMIT {
                let fault =
                    Fault::new(format!("the reply is over the limit of {} MiB", REPLY_LIMIT / MIB));
                return Err(Failure { fault, retry: false, wait: None });
            }
        }
        let raw = String::from_utf8_lossy(&bytes);
        let body: Value = crate::json::parse(&raw).unwrap_or_default();
        if response.status().is_success() && body.is_object() && body["error"].is_null() {
            return Ok(body);
        }
        Err(classify(&response, &body, &raw))
    }
}

fn classify(response: &Response, body: &Value, raw: &str) -> Failure {
    let error = &body.get(0).unwrap_or(body)["error"];
    // Some gateways answer 200, and put the real status in the body.
    let inner = error["code"].as_u64().filter(|_| response.status().is_success());
    let status = inner.unwrap_or(response.status().as_u16().into());
    let header = |name: &str| response.headers().get(name).and_then(|value| value.to_str().ok());
    let wait = header("retry-after-ms")
        .and_then(|ms| Duration::try_from_secs_f64(ms.parse::<f64>().ok()? / 1000.0).ok())
        .or_else(|| retry_after(header("retry-after")?));

    let out_of_credit =
        OUT_OF_CREDIT.iter().any(|sign| raw.contains(sign)) || (status == 402 && wait.is_none());
    let advice = match status {
        _ if out_of_credit => Some("the account is out of quota or credit"),
        401 => Some("the API key was not accepted; check `api_key_env`"),
        403 if !raw.contains("moderation") => Some("this key may not use this model"),
        _ => None,
    };
    let passing = matches!(status, 200..300 | 402 | 408 | 409 | 429 | 500..);
    let said = match error["message"].as_str().or(error.as_str()).unwrap_or(raw).trim() {
        "" => "an empty reply".to_owned(),
        said => text::brief(said, 600),
    };
    let message = format!("HTTP {status}: {said}");
    Failure {
        retry: advice.is_none() && header("x-should-retry").map_or(passing, |told| told == "true"),
        fault: match advice {
            Some(advice) => Fault::fatal(format!("{message} ({advice})")),
            None => Fault::new(message),
        },
        wait,
    }
}

/// Seconds, or a date.
fn retry_after(value: &str) -> Option<Duration> {
    if let Ok(seconds) = value.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
    Some(date.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
}

fn is_local(url: &Url) -> bool {
    matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

fn with_causes(error: &dyn std::error::Error) -> String {
    let deepest = std::iter::successors(error.source(), |cause| cause.source()).last();
    deepest.map_or(error.to_string(), |cause| format!("{error}: {cause}"))
}
