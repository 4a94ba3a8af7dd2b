//! Pure decisions: nothing here reads a file, and the clock is an argument.

pub mod audit;
pub mod estimate;
pub mod history;
pub mod ratchet;
pub mod standing;
pub mod stats;
