//! What the hooks remember of one session in one root.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::upgrade::FormerLists;
use crate::config::When;
use crate::digest;
use crate::error::Result;
use crate::store::state::State;
use crate::store::{self, ledger};

pub(super) const SESSIONS: &str = "sessions";
/// How far apart two settings files' hooks may deliver one event.
const SAME_EVENT: SignedDuration = SignedDuration::from_secs(30);
/// A session that was killed never says that it has ended, and neither do those of some hosts.
const ABANDONED: Duration = Duration::from_hours(24);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub turn_open: bool,
    /// The index's sequence number at its last look.
    pub(super) last_look: Option<u64>,
    /// Refused close-outs in a row.
    pub refusals: u32,
    pub was_refused: bool,
    pub waited_seconds: u64,
    /// What it was released from, and is not refused for again.
    pub released: BTreeSet<String>,
    /// What the user has been told once already.
    pub told: BTreeSet<String>,
    pub later: Option<Later>,
    /// The reason that was given to `later --until commit`.
    pub until_commit: Option<String>,
    /// What the settings said at its last look. The hook after a file tool reads none.
    pub(super) when: When,
    /// The drafts that the user was told of at its last stop.
    pub drafts: BTreeSet<String>,
    pub has_ended: bool,
    last_event: Option<Delivery>,
    #[serde(flatten)]
    pub(super) former: FormerLists,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Later {
    pub reason: String,
    /// The digests of those that stood when it was asked for.
    #[serde(default)]
    pub objections: BTreeSet<String>,
}

/// An event, and the settings files whose hooks have delivered it so far.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Delivery {
    payload: String,
    at: Timestamp,
    origins: Vec<String>,
}

/// Tells one event, delivered by the hooks of several settings files, from several events.
pub struct Delivered<'a> {
    pub origin: &'a str,
    pub payload: &'a [u8],
}

impl Session {
    pub fn when(&self) -> When {
        if self.until_commit.is_some() { When::Commit } else { self.when }
    }

    /// Whether the user has yet to be told of it. From now on they count as told.
    pub fn is_news(&mut self, thing: &impl Serialize) -> bool {
        self.told.insert(digest::short(&digest::of_json(thing)).to_owned())
    }

    pub fn end(&mut self) {
        (self.has_ended, self.turn_open) = (true, false);
    }

    /// Whether another settings file's hook has just delivered this very event.
    pub fn is_repeat(&mut self, delivered: &Delivered) -> bool {
        let (payload, origin, now) =
            (digest::of(delivered.payload), delivered.origin.to_owned(), Timestamp::now());
        let same = |last: &&mut Delivery| {
            last.payload == payload
                && !last.origins.contains(&origin)
                && now.duration_since(last.at) < SAME_EVENT
        };
        if let Some(last) = self.last_event.as_mut().filter(same) {
            last.origins.push(origin);
            return true;
        }
        self.last_event = Some(Delivery { payload, at: now, origins: vec![origin] });
        false
    }
}

impl State {
    pub(super) fn session(&self, key: &str) -> Session {
        self.read(&format!("{SESSIONS}/{key}.json")).unwrap_or_default()
    }

    pub(super) fn save_session(&self, key: &str, session: &Session) -> Result<()> {
        self.write(&format!("{SESSIONS}/{key}.json"), session)
    }

    /// The keys of all sessions, the one that was active last first.
    pub(super) fn session_keys(&self) -> Vec<String> {
        let dir = self.dir.join(SESSIONS);
        let mut names: Vec<_> = ledger::names_in(&dir).collect();
        names.sort_by_cached_key(|name| {
            dir.join(name).metadata().and_then(|file| file.modified()).ok()
        });
        names
            .iter()
            .rev()
            .filter_map(|name| name.strip_suffix(".json"))
            .map(str::to_owned)
            .collect()
    }

    pub(super) fn is_abandoned(&self, key: &str) -> bool {
        let file = self.dir.join(format!("{SESSIONS}/{key}.json")).metadata();
        let idle = file.and_then(|file| file.modified()).ok().and_then(|at| at.elapsed().ok());
        idle.is_some_and(|idle| idle > ABANDONED)
    }

    pub(super) fn has_open_turn(&self) -> bool {
        self.session_keys().iter().any(|key| self.session(key).turn_open)
    }
}

/// A session's id as a file name. The empty id is a session like any other, and matches only itself.
pub fn session_key(id: &str) -> String {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    if (1..=64).contains(&id.len()) && id.chars().all(plain) {
        id.to_owned()
    } else {
        store::slug(id)
    }
}
