//! The part of the user's Claude Code settings that says how to reach the model.
//! `--setting-sources project` drops it with their skills and hooks, so it is passed on by hand.

use serde_json::{Value, json};

use crate::formats::settings;
use crate::host;
use crate::process::Env;

const KEPT: &[&str] = &[
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "forceLogin*",
    "model",
    "modelOverrides",
];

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
    host::claude_code::HOME
        .folder(env)
        .and_then(|folder| settings::read(&folder.join("settings.json")).ok())
        .unwrap_or(json!({}))
}
