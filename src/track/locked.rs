//! One session's business with one root, done under that root's lock: looking for changes, and
//! deciding whose they are.

use jiff::{SignedDuration, Timestamp};

use super::arrival;
use super::charges::Charges;
use super::watch::{self, TICK};
use crate::digest;
use crate::error::Result;
use crate::protected;
use crate::root::Root;
use crate::rules::ratchet;
use crate::rules::standing::Freshness;
use crate::store::state::{MEMORY, State};
use crate::track::state::{Author, Delivery, Index, Pending, Seen, Session};
use crate::track::sweep::{self, Sweep};

/// How far apart two settings files' hooks may deliver one event.
const SAME_EVENT: SignedDuration = SignedDuration::from_secs(30);

/// Tells one event, delivered by the hooks of several settings files, from several events.
pub struct Delivered<'a> {
    pub origin: &'a str,
    pub payload: &'a [u8],
}

pub struct LockedSession {
    pub root: Root,
    pub state: State,
    pub key: String,
    pub session: Session,
    /// Empty until [`Self::look`].
    pub index: Index,
    stored: Session,
}

/// Whose the changes are that nobody has claimed.
#[derive(Debug, Clone, Copy)]
pub enum Findings {
    Nobodys,
    /// Those since the session's last look. If it has had none, those since its turn started.
    Ours {
        turn_started: Option<Timestamp>,
    },
}

impl LockedSession {
    pub fn open(root: &Root, key: &str) -> Result<Self> {
        let state = State::lock(root)?;
        let session = state.session(key);
        Ok(Self {
            root: root.clone(),
            key: key.to_owned(),
            stored: session.clone(),
            session,
            index: Index::default(),
            state,
        })
    }

    pub fn look(&mut self, findings: Findings) -> Result<()> {
        let first = sweep::sweep(&self.root, &self.state)?;
        let settings_only = first.settings_only;
        self.attribute(first, findings)?;
        if settings_only {
            self.attribute(sweep::sweep(&self.root, &self.state)?, findings)?;
        }
        Ok(())
    }

    fn attribute(&mut self, sweep: Sweep, findings: Findings) -> Result<()> {
        let (root, state) = (&self.root, &self.state);
        let ours = self.own_changes(&sweep, findings);
        let Sweep { mut index, changed, is_news, settings_only } = sweep;
        let mut claims = state.claims();
        claims.retain(|claim| !settings_only || claim.subject == protected::settings_path(root));

        let charged = ours.iter().chain(claims.iter().map(|claim| &claim.subject));
        let first_seen: Vec<_> = charged
            .filter_map(|path| index.seen.get_key_value(path))
            .filter(|(_, seen)| seen.before.is_none() && !seen.now.fingerprint.is_empty())
            .collect();
        let at_head = arrival::at_head(root, state, &first_seen, findings.turn_started())?;
        let mut charges = Charges::new(root, state, at_head);
        charges.session(&self.key).clone_from(&self.session);
        let by_time = !claims.is_empty()
            && sweep::settings(root, state, &index).gate.freshness == Freshness::Time;
        for claim in &claims {
            charges.settle(&mut index, claim, &claims, by_time);
        }
        for path in &ours {
            // A claim may have shown that it is another session's.
            if !matches!(&index.seen[path].author, Author::Session(other) if *other != self.key) {
                charges.charge(&mut index, path, &self.key, false);
            }
        }
        for path in &changed {
            charges.note_restored(path, &index.seen[path]);
        }

        // The lists are saved before the index, so that a crash between them only repeats a look.
        self.session = charges.save_all_but(&self.key)?;
        self.session.last_look = Some(index.sequence);
        self.index = index;
        if !settings_only {
            self.strike_undone();
        }
        self.save()?;
        if is_news || !ours.is_empty() || !claims.is_empty() {
            self.state.save_index(&self.index)?;
        }
        if !claims.is_empty() && !settings_only {
            self.state.clear_claims()?;
            // No look could settle a claim to what is out of sight.
            let mut hidden = claims.iter().filter(|claim| self.index.cannot_see(&claim.subject));
            hidden.try_for_each(|claim| self.state.add_claim(claim))?;
        }
        Ok(())
    }

    /// The changes that are this session's unless another claims them.
    fn own_changes(&self, sweep: &Sweep, findings: Findings) -> Vec<String> {
        let Findings::Ours { turn_started } = findings else { return Vec::new() };
        let last_look = self.session.last_look.filter(|last| *last >= sweep.index.first_sequence);
        let is_ours =
            |(path, seen): &(&String, &Seen)| match (&seen.author, last_look, turn_started) {
                (Author::Git, ..) => self.session.undone.get(*path) == Some(&seen.now.fingerprint),
                (Author::Settings, ..) => false,
                (Author::Session(other), ..) if *other != self.key => false,
                (author, Some(last), _) => {
                    matches!(author, Author::Unclaimed(found) if *found > last)
                }
                (_, None, Some(start)) => seen.changed_at >= watch::nanoseconds(start) - TICK,
                (_, None, None) => sweep.changed.contains(path),
            };
        sweep.index.seen.iter().filter(is_ours).map(|(path, _)| path.clone()).collect()
    }

    /// An edit that was undone is off the list at once. It is remembered, since leaving a branch
    /// undoes it too, and a merge or a checkout may bring it back.
    fn strike_undone(&mut self) {
        let now = |path: &String| self.index.seen.get(path).map(|seen| &seen.now);
        let Session { pending, undone, .. } = &mut self.session;
        pending.retain(|path, pending| {
            let is_undone = now(path).is_some_and(|now| {
                now.broken.is_none() && pending.found.as_ref() == Some(&now.fingerprint)
            });
            if is_undone && !pending.left.is_empty() {
                undone.insert(path.clone(), pending.left.clone());
            }
            !is_undone
        });
        undone.retain(|path, left| now(path).is_some_and(|now| now.fingerprint != *left));
    }

    /// The subjects that the session has edited, and that are not as it found them.
    pub fn edited(&self) -> impl Iterator<Item = String> {
        let differs = |(path, pending): &(&String, &Pending)| {
            let now = self.index.seen.get(*path).map(|seen| &seen.now.fingerprint);
            now.is_some_and(|now| !now.is_empty() && Some(now) != pending.found.as_ref())
        };
        self.session.pending.iter().filter(differs).map(|(path, _)| path.clone())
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
        if let Some(last) = self.session.last_event.as_mut().filter(same) {
            last.origins.push(origin);
            return true;
        }
        self.session.last_event = Some(Delivery { payload, at: now, origins: vec![origin] });
        false
    }

    /// Forgets old sessions that owe nothing, old changes that loosened nothing, and terms that
    /// nothing refers to.
    pub fn tidy(&self) -> Result<()> {
        self.state.forget("sessions", |key| {
            key == self.key || !self.state.session(key).pending.is_empty()
        });
        let sightings =
            self.index.seen.values().flat_map(|seen| seen.before.iter().chain([&seen.now]));
        let in_use: std::collections::HashSet<_> =
            sightings.map(|sighting| sighting.terms.as_str()).collect();
        self.state.forget("terms", |name| in_use.contains(name));
        let (kept, old): (Vec<_>, Vec<_>) = self.state.reworks().into_iter().partition(|rework| {
            let mut terms = rework.terms.values();
            Timestamp::now().duration_since(rework.since).unsigned_abs() < MEMORY
                || terms.any(|(found, left)| ratchet::loosens(found.as_ref(), left.as_ref()))
        });
        if old.is_empty() { Ok(()) } else { self.state.save_reworks(&kept) }
    }

    pub fn save(&mut self) -> Result<()> {
        if self.session != self.stored {
            self.state.save_session(&self.key, &self.session)?;
            self.stored = self.session.clone();
        }
        Ok(())
    }
}

impl Findings {
    fn turn_started(self) -> Option<Timestamp> {
        match self {
            Self::Ours { turn_started } => turn_started,
            Self::Nobodys => None,
        }
    }
}
