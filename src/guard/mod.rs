//! Imported subjects: what they hold, whether that is what a person reviewed, and what to do if not.

pub mod contents;
pub mod drift;
pub mod find;
pub mod lock;
pub mod opinion;
mod origin;
pub mod pin;
pub mod pin_plan;
mod powers;
pub mod probe;
pub mod sarif;
pub mod scan;
pub mod scanner;
pub mod scope;
pub mod screen;
mod scrub;

use serde::{Deserialize, Serialize};

/// The way by which a piece of text reaches the agent.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Door {
    /// In the system prompt of every session.
    Description,
    /// When the subject is used.
    Body,
    /// When the agent reads or runs another of the subject's files.
    File,
}
