//! The roots that a hook call concerns.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::session::SESSIONS;
use crate::error::Error;
use crate::process::{Env, platform};
use crate::root::Root;
use crate::store::state::State;

/// The roots that a session has touched. It is kept in the user's state folder, since a hook is
/// told only of the folder that the session is in now.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Itinerary {
    roots: Vec<PathBuf>,
    turn_started: Option<Timestamp>,
}

/// The root that the session is in, those that it has touched before, and the personal one.
pub struct Trail {
    /// Sorted, so that two hooks take their locks in the same order.
    pub roots: Vec<Root>,
    pub turn_started: Option<Timestamp>,
    stored: Itinerary,
    memory: Option<State>,
    file: String,
}

impl Trail {
    pub fn recall(env: &Env, session: &str, here: Option<Root>) -> Self {
        let memory = env.state_dir.as_ref().map(|dir| State::at(dir.join("skillexam")));
        let file = format!("{SESSIONS}/{session}.json");
        let stored: Itinerary =
            memory.as_ref().and_then(|memory| memory.read(&file)).unwrap_or_default();
        let before = stored.roots.iter().map(|dir| Root::project(dir)).filter(is_gated);
        let personal = env.personal_root().filter(|root| !crate::root::is_absent(&root.settings()));
        let roots: Vec<_> = before.chain(here).chain(personal).collect();
        let mut trail =
            Self { roots: Vec::new(), turn_started: stored.turn_started, stored, memory, file };
        roots.into_iter().for_each(|root| trail.add(root));
        trail
    }

    pub fn add(&mut self, root: Root) {
        if let Err(at) = self.roots.binary_search_by(|known| known.dir.cmp(&root.dir)) {
            self.roots.insert(at, root);
        }
    }

    /// Before this call.
    pub fn has_been_in(&self, root: &Root) -> bool {
        self.stored.roots.contains(&root.dir)
    }

    pub fn start_turn(&mut self) {
        self.turn_started = Some(platform::file_clock());
    }

    pub fn tidy(&self) {
        self.memory.iter().for_each(|memory| memory.forget(SESSIONS, |_| false));
    }

    /// Returns what went wrong. `here` is the root that the session is in.
    pub fn save(self, here: Option<Root>) -> Vec<Error> {
        if self.roots.is_empty() {
            return Vec::new();
        }
        let damage = self.memory.iter().flat_map(|memory| memory.damage.take());
        let mut errors: Vec<_> = damage
            .map(|it| Error::new(format!("{it}, so an edit in another project may be missed")))
            .collect();
        let projects = self.roots.iter().filter(|root| !root.is_personal());
        let now = Itinerary {
            roots: projects.map(|root| root.dir.clone()).collect(),
            turn_started: self.turn_started,
        };
        if now == self.stored {
            return errors;
        }
        let memory = self
            .memory
            .as_ref()
            .ok_or_else(|| Error::new("there is no home folder to keep the session's roots in"));
        let saved = memory.and_then(|memory| memory.write(&self.file, &now));
        // The root that the session is in will be found again without it.
        let here = here.map(|root| root.dir);
        let has_others = now.roots.iter().any(|dir| Some(dir) != here.as_ref());
        errors.extend(saved.err().filter(|_| has_others));
        errors
    }
}

/// A root whose settings were deleted is still one while its state is there.
pub(super) fn is_gated(root: &Root) -> bool {
    !crate::root::is_absent(&root.settings()) || root.state().exists()
}
