//! An agent's tools can cache and commit inside the sandbox, and its CLI keeps the cache that it had.

use serde_json::json;

use super::{builtin, project, run};
use crate::cli::Cli;
use crate::support::model::{ModelServer, Reply, in_order};

/// The folder is not there at first, so neither skillexam nor the CLI has used it.
const CACHE: &str = r#"test ! -e "$XDG_CACHE_HOME" && npm cache verify --no-update-notifier &&
    git init -q own && git -C own commit -q --allow-empty -m own &&
    mkdir -p "$XDG_CACHE_HOME/tool" && ls "$XDG_CACHE_HOME" > cached"#;
const SCENARIO: &str = r#"criteria = [{ file = { path = "cached", contains = ["npm", "tool"] } }]"#;

/// With no `cli`, the agent is the builtin one.
fn caches_in_the_sandbox(cli: Option<Cli>) {
    let own = Reply::tool_call("shell", json!({ "command": CACHE }));
    let steps = [cli.map_or(own, |cli| cli.shell(CACHE)), Reply::text("hello")];
    let server = ModelServer::start(move |request| in_order(request, &steps));
    let agent = cli.map_or(builtin(&server), |cli| format!("use = {:?}", cli.name()));
    let mut rig = project(&server, &agent, "sandbox = \"required\"", SCENARIO);
    if cli == Some(Cli::Codex) {
        rig = rig.with_cli(Cli::Codex);
    }
    std::fs::remove_file(rig.home().join(".gitconfig")).unwrap();
    run(&rig, 0);
    assert!(!rig.home().join(".npm").exists());
}

#[test]
#[ignore = "needs bubblewrap and npm: run scripts/live-tests"]
fn the_builtin_agent_caches_in_the_sandbox() {
    caches_in_the_sandbox(None);
}

#[test]
#[ignore = "needs the real Claude Code: run scripts/live-tests"]
fn claude_code_caches_in_the_sandbox() {
    caches_in_the_sandbox(Some(Cli::ClaudeCode));
}

#[test]
#[ignore = "needs the real Codex: run scripts/live-tests"]
fn codex_caches_in_the_sandbox() {
    caches_in_the_sandbox(Some(Cli::Codex));
}
