//! The part of the user's settings and environment that tells Claude Code how to reach the model.
//! `--setting-sources project` drops it with their skills and hooks, so it is passed on by hand.

use std::time::Duration;

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::error::Error;
use crate::formats::settings;
use crate::host::claude_code::{HOME, HOST};
use crate::process::{self, Deadline, Env, Job, Variables, reaper};

const KEY: &str = "ANTHROPIC_API_KEY";

const KEPT: &[&str] = &[
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "proxyAuthHelper",
    "customHeadersHelper",
    "forceLogin*",
    "model",
    "modelOverrides",
];

const VARIABLES: &[&str] = &[
    "ANTHROPIC_*",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_USE_*",
    "CLAUDE_CODE_SKIP_*",
    "CLAUDE_CODE_CLIENT_*",
    "CLAUDE_CODE_CERT_STORE",
    "CLAUDE_CODE_PROXY_*",
    "CLAUDE_CODE_ENABLE_PROXY_AUTH_HELPER",
    "CLAUDE_CODE_API_KEY_HELPER_TTL_MS",
    "CLAUDE_CODE_DISABLE_*",
    "CLAUDE_CODE_MAX_*",
    "DISABLE_*",
    "API_TIMEOUT_MS",
];

/// The endings of the `CLAUDE_CODE_USE_` switches that choose a cloud, and what its login reads.
const CLOUDS: &[(&[&str], &[&str])] = &[
    (&["BEDROCK", "MANTLE", "ANTHROPIC_AWS"], &["AWS_*"]),
    (&["FOUNDRY"], &["AZURE_*", "IDENTITY_ENDPOINT", "IDENTITY_HEADER", "MSI_*"]),
    (
        &["VERTEX", "ANTHROPIC_GOOGLE_CLOUD"],
        &[
            "GOOGLE_*",
            "CLOUDSDK_*",
            "GCLOUD_PROJECT",
            "GCE_METADATA_*",
            "CLOUD_ML_REGION",
            "VERTEX_*",
        ],
    ),
];

/// What Claude Code needs to log in, and the variables in `extra`.
pub fn variables(env: &Env, extra: &[String]) -> Variables {
    let env = &environment(env);
    let is_on = |switch: &&str| env.get(&format!("CLAUDE_CODE_USE_{switch}")).is_some();
    let clouds = CLOUDS.iter().filter(|(switches, _)| switches.iter().any(is_on));
    let mut names = [VARIABLES, &[HOME.name]].concat();
    names.extend(clouds.flat_map(|(_, names)| names.iter()));
    names.extend(extra.iter().map(String::as_str));
    let mut variables = env.for_child(names);
    // Its own default of ten retries takes three minutes.
    variables.entry("CLAUDE_CODE_MAX_RETRIES".into()).or_insert("3".into());
    variables
}

/// The model that the user has chosen for it, if any.
pub fn usual_model(env: &Env) -> Option<String> {
    let in_settings = || users(env)["model"].as_str().map(str::to_owned);
    environment(env).get("ANTHROPIC_MODEL").map(str::to_owned).or_else(in_settings)
}

/// In a terminal Claude Code asks before it prefers a key to a subscription. Here it does not ask.
pub async fn key_over_subscription(env: &Env) -> Option<Error> {
    env.get(KEY)?;
    let mut without_key = variables(env, &[]);
    without_key.remove(KEY);
    let empty = reaper::temporary_folder().ok()?;
    let job = Job {
        argv: [HOST.program, "auth", "status", "--json"].map(String::from).into(),
        cwd: empty.path().to_owned(),
        env: without_key,
        stdin: String::new(),
    };
    let deadline = Deadline::new(Duration::from_secs(10), &CancellationToken::new());
    let output = process::run(job, &deadline).await.ok()?;
    let status: Value = crate::json::parse(&output.stdout).ok()?;
    matches!(status["authMethod"].as_str(), Some("claude.ai" | "oauth_token")).then(|| {
        Error::new(format!("Claude Code bills the key in `{KEY}`, and not your subscription"))
            .hint(format!("to use the subscription, run `unset {KEY}` first"))
    })
}

pub fn settings(env: &Env) -> Value {
    settings::keep(&users(env), KEPT)
}

/// `env` with the settings' `env` block over it, as Claude Code itself has it.
pub fn environment(env: &Env) -> Env {
    let mut env = env.clone();
    for (name, value) in users(&env)["env"].as_object().into_iter().flatten() {
        env.variables.insert(name.clone(), crate::agent::content_text(value));
    }
    env
}

/// Claude Code ignores a file that it cannot read.
fn users(env: &Env) -> Value {
    HOME.folder(env)
        .and_then(|folder| settings::read(&folder.join("settings.json")).ok())
        .unwrap_or(json!({}))
}
