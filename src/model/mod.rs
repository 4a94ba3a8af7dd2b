//! The types that every layer shares. Those that are stored carry a schema number.

pub mod coverage;
pub mod event;
pub mod exam;
pub mod key;
pub mod record;
pub mod transcript;
