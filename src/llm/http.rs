//! One request, with the retries that a passing fault deserves.

use std::cell::Cell;
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Response, Url};
use serde_json::Value;

use super::address::Address;
use super::rejection::{Asked, Cure};
use crate::error::{Error, Result};
use crate::model::transcript::Fault;
use crate::text::{self, MIB};

const RETRIES: u32 = 3;
const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_mins(2);
const REPLY_LIMIT: u64 = 16 * MIB;

pub struct Http {
    client: reqwest::Client,
    url: Url,
    was_reached: Cell<bool>,
}

struct Failure {
    fault: Fault,
    retry: bool,
    wait: Option<Duration>,
}

impl Http {
    pub fn new(
        address: &Address,
        headers: Vec<(&'static str, String)>,
        section: &str,
    ) -> Result<Self> {
        let url = address.url.clone();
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
            .user_agent(concat!("skillexam/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(10));
        if url.scheme() == "http" {
            builder = builder.tls_certs_only([]);
        }
        if address.is_local() {
            builder = builder.no_proxy();
        }
        let client = builder.build().map_err(|error| Error::outage(with_causes(&error)))?;
        Ok(Self { client, url, was_reached: Cell::new(false) })
    }

    pub async fn post(&self, request: &Value, asked: &Asked<'_>) -> Result<Value, Fault> {
        let mut attempt = 0;
        loop {
            let failure = match self.attempt(request, asked).await {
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

    async fn attempt(&self, request: &Value, asked: &Asked<'_>) -> Result<Value, Failure> {
        let unreachable = |error: reqwest::Error| {
            let is_not_there = error.is_connect() && !self.was_reached.get();
            let origin = self.url.origin().ascii_serialization();
            let message = format!("no answer from {origin}: {}", with_causes(&error.without_url()));
            let cure = format!("start the server, or check {}", asked.address_setting());
            let fault = cured(message, is_not_there.then_some(Cure::ForAll(cure)));
            Failure { fault, retry: true, wait: None }
        };
        let mut response =
            self.client.post(self.url.clone()).json(request).send().await.map_err(unreachable)?;
        self.was_reached.set(true);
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
        Err(classify(&response, &body, &raw, asked))
    }
}

fn classify(response: &Response, body: &Value, raw: &str, asked: &Asked) -> Failure {
    let body = body.get(0).unwrap_or(body);
    let error = body.get("error").unwrap_or(body);
    // Some gateways answer 200, and put the real status in the body.
    let inner = error["code"].as_u64().filter(|_| response.status().is_success());
    let status = inner.unwrap_or(response.status().as_u16().into());
    let header = |name: &str| response.headers().get(name).and_then(|value| value.to_str().ok());
    let wait = header("retry-after-ms")
        .and_then(|ms| Duration::try_from_secs_f64(ms.parse::<f64>().ok()? / 1000.0).ok())
        .or_else(|| retry_after(header("retry-after")?));

    let said = match error["message"].as_str().or(error.as_str()).unwrap_or(raw).trim() {
        "" => "an empty reply",
        said => said,
    };
    // A gateway has the words of the provider behind it in `metadata`.
    let parts = ["type", "code", "param", "details"].map(|part| &error[part]);
    let parts = parts.into_iter().chain([&error["metadata"]["raw"]]).filter(|it| !it.is_null());
    let words = parts.fold(said.to_owned(), |words, part| format!("{words}\n{part}"));
    let is_a_page = response.status().is_success() && !body.is_object();
    let will_clear = is_a_page || (status == 402 && wait.is_some());
    let cure = asked.cure(status, &words).filter(|_| !will_clear);
    let passing = matches!(status, 200..300 | 402 | 408 | 409 | 429 | 500..);
    let retry = cure.is_none() && header("x-should-retry").map_or(passing, |told| told == "true");
    let elsewhere = || format!("that is no API's answer: check {}", asked.address_setting());
    let later =
        |wait: Duration| format!("it asks for a wait of {} s: run again then", wait.as_secs());
    let advice = is_a_page.then(elsewhere).or(wait.filter(|it| *it > LONGEST_WAIT).map(later));
    let cure = cure.or(advice.map(Cure::ForThisRequest));
    Failure {
        retry,
        fault: cured(format!("HTTP {status}: {}", text::brief(said, 350)), cure),
        wait,
    }
}

fn cured(message: String, cure: Option<Cure>) -> Fault {
    match cure {
        Some(Cure::ForAll(cure)) => Fault::fatal(format!("{message} ({cure})")),
        Some(Cure::ForThisRequest(cure)) => Fault::new(format!("{message} ({cure})")),
        None => Fault::new(message),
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

fn with_causes(error: &dyn std::error::Error) -> String {
    let deepest = std::iter::successors(error.source(), |cause| cause.source()).last();
    deepest.map_or(error.to_string(), |cause| format!("{error}: {cause}"))
}
