//! What the sessions' state says to commands, which take no lock and no look.

use std::collections::HashMap;

use super::session::session_key;
use super::shared::SharedFile;
use crate::root::Root;
use crate::store::state::State;

/// The subjects that sessions may have edited.
pub struct Listed {
    /// By subject, the fingerprints in which it would be as a session found it, where they are known.
    found: HashMap<String, Vec<Option<String>>>,
    /// The state files that could not be read.
    pub damage: Vec<String>,
}

impl Listed {
    pub fn read(root: &Root) -> Self {
        let state = State::peek(root);
        let index = state.index().unwrap_or_default();
        let file = SharedFile::peek(root, &state, index.git(root).as_ref());
        let mut found = HashMap::<_, Vec<_>>::new();
        let mut list = |path: &str, was| found.entry(path.to_owned()).or_default().push(was);
        for draft in &file.shared.drafts {
            let versions =
                file.shared.names(&draft.subject).into_iter().filter_map(|it| index.version(&it));
            for version in versions.filter(|version| draft.is_in(&file.worktree, version)) {
                list(&version.subject, draft.found.clone());
            }
        }
        let sessions: Vec<_> = state.session_keys().iter().map(|key| state.session(key)).collect();
        // One shell call may edit a subject and ask about it, before any hook has looked.
        let (is_in_turn, claims) = (sessions.iter().any(|it| it.turn_open), state.claims());
        for (path, seen) in &index.seen {
            if is_in_turn || claims.iter().any(|claim| seen.holds(&claim.path)) {
                list(path, seen.version(path).map(|version| version.fingerprint));
            }
        }
        for (path, pending) in sessions.into_iter().flat_map(|session| session.former.pending) {
            list(&path, pending.found);
        }
        Self { found, damage: state.damage.take() }
    }

    /// `fingerprint` is `None` for a subject that cannot be read.
    pub fn has(&self, path: &str, fingerprint: Option<&String>) -> bool {
        let differs =
            |found: &Option<String>| fingerprint.is_none() || found.as_ref() != fingerprint;
        self.found.get(path).is_some_and(|found| found.iter().any(differs))
    }
}

/// The key of the session with this id. Where the id is not known, that of the session that was
/// active last, among those that owe something if any do.
pub fn session_that_owes(root: &Root, id: Option<&str>) -> Option<String> {
    let state = State::peek(root);
    let known = state.session_keys();
    let git = state.index().and_then(|index| index.git(root));
    let drafts = SharedFile::peek(root, &state, git.as_ref()).shared.drafts;
    let debtors: Vec<_> = (state.claims().into_iter().map(|claim| claim.session))
        .chain(state.reworks().into_iter().map(|rework| rework.session))
        .chain(drafts.into_iter().map(|draft| draft.session))
        .collect();
    let owes =
        |key: &&String| debtors.contains(key) || !state.session(key).former.pending.is_empty();
    let named = id.map(session_key).filter(|key| known.contains(key));
    named.or_else(|| known.iter().find(owes).or(known.first()).cloned())
}
