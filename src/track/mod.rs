//! Whose edit it is.

mod arrival;
mod charges;
pub mod locked;
mod look;
pub mod rework;
pub mod state;
pub mod sweep;
pub mod trail;
mod watch;
