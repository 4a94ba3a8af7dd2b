//! Exams for agent skills, and a gate that makes agents sit them.
//!
//! Modules are grouped in layers, top first. Each imports only from its own group and those below.

mod cli;

mod authoring;
mod guard;
mod hook;
mod incident;
mod install;
mod lint;
mod loading;
mod report;

mod coverage;
mod gate;

mod project;
mod runner;

mod past;
mod track;

mod agent;
mod checks;
mod judge;

mod config;
mod documents;
mod formats;
mod installed;
mod llm;
mod protected;
mod store;
mod subject;

mod git;
mod host;
mod process;

mod redact;
mod rules;

mod model;

mod defaults;
mod digest;
mod error;
mod json;
mod root;
mod text;

fn main() -> std::process::ExitCode {
    cli::main()
}
