//! The models that Codex offers today. A name that is written here would be retired one day.

use std::process::{Command, Stdio};

use serde_json::Value;

use super::Codex;
use crate::agent::headless::IsolatedCli;
use crate::formats::settings;
use crate::host::codex::HOST;
use crate::process::reaper;

/// In Codex's own order, which starts with its default. Empty where it does not say.
pub fn models(codex: &IsolatedCli<Codex>) -> Vec<String> {
    let catalogue = read(codex).unwrap_or_default();
    let is_current = |model: &&Value| model["visibility"] == "list" && model["upgrade"].is_null();
    let mut models: Vec<_> =
        catalogue["models"].as_array().into_iter().flatten().filter(is_current).collect();
    models.sort_by_key(|model| model["priority"].as_i64().unwrap_or(i64::MAX));
    models.into_iter().filter_map(|model| model["slug"].as_str()).map(str::to_owned).collect()
}

/// The list that it last fetched for the account, else the one that it came with. Neither needs
/// the network.
fn read(codex: &IsolatedCli<Codex>) -> Option<Value> {
    let folder = reaper::temporary_folder().ok()?;
    let home = codex.home_in(folder.path()).ok()?;
    let fetched = settings::read(&home.path().join(".codex/models_cache.json")).ok();
    fetched.filter(|fetched| fetched["models"].is_array()).or_else(|| {
        let mut variables = codex.variables();
        home.enter(&mut variables);
        let mut command = Command::new(HOST.program);
        command.args(["debug", "models", "--bundled"]).current_dir(folder.path());
        let output = command.env_clear().envs(variables).stdin(Stdio::null()).output().ok()?;
        serde_json::from_slice(&output.stdout).ok()
    })
}
