//! Tests through the built binary. They need no key and no agent CLI.

mod project;
#[path = "../support/mod.rs"]
mod support;

mod agents;
mod authoring;
mod coverage;
mod criteria;
mod demo;
mod docs;
mod exam_errors;
mod faithful;
mod gate;
mod guard;
mod hosts;
mod layers;
mod messages;
mod receipts;
mod runs;
mod services;
mod show;
mod stored_formats;
mod subjects;
mod team;
mod unneeded;
mod verdicts;
