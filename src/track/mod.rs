//! Whose edit it is.
//!
//! A session owns the changes that are first found after its calls, apart from what git brought
//! from others. It is asked about a subject while one of its changes is present there. A receipt, a
//! waiver or a release of a version that holds a change settles it for good.
//!
//! A [`look`] applies that rule: [`sweep`] finds the subjects that differ, [`activity`] what git
//! did, [`origin`] what was done by hand, and [`edit`] keeps the changes until they are settled.

mod activity;
mod claim;
mod commits;
mod comparison;
mod concerned;
mod copying;
mod drafts;
mod edit;
mod findings;
mod index;
mod listed;
mod locked;
mod look;
mod origin;
mod outline;
mod owners;
mod read;
mod repositories;
mod repository;
pub mod rework;
mod session;
mod shared;
mod sources;
mod step;
mod sweep;
mod terms;
mod trail;
mod twins;
mod upgrade;
mod view;
mod watch;

pub use self::claim::claim;
pub use self::listed::{Listed, session_that_owes};
pub use self::locked::{LockedSession, Owed};
pub use self::look::note_results;
pub use self::session::{Delivered, Later, session_key};
pub use self::sweep::note_record;
pub use self::trail::Trail;
pub use self::twins::twins_at;
