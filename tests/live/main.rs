//! The real agent CLIs against a scripted model. `scripts/live-tests` installs and runs them.

#[allow(dead_code, reason = "it covers every CLI, whichever the tests use")]
mod cli;
#[allow(dead_code, reason = "these tests use only a part of it")]
#[path = "../cli/project.rs"]
mod project;
#[allow(dead_code, reason = "it covers every CLI, whichever the tests use")]
mod rig;
mod setup;
#[path = "../support/mod.rs"]
mod support;

mod agents;
mod allow_run;
mod blocked;
mod faithful;
mod gate;
mod guard;
mod guide;
mod hosts;
mod imports;
mod mcp;
mod plugin;
mod plugin_parts;
mod story;
mod team;
mod verdicts;
