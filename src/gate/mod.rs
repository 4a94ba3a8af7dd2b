//! The gate: what it is asked, what it answers, and the ways that a person has round it.
//!
//! This gathers the inputs from the disk and from git, and [`crate::rules`] decides.

mod assess;
pub mod audit;
mod baseline;
mod check;
pub mod close_out;
pub mod deferral;
pub mod prune;
pub mod review;
mod scope;
mod session;
mod staged;
pub mod status;
pub mod unseen;

use self::assess::{Assessment, assess};
pub use self::check::{CheckedSubject, GateAnswer, check};
pub use self::scope::Scope;
pub use self::session::SessionCheck;
