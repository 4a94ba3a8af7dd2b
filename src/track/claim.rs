//! The hook after a file tool runs on every edit, so it reads no subject and no exam. It looks the
//! file up in a list, and leaves a claim for the next look.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::locked::LockedSession;
use super::outline::{FileOutline, TEXT_LIMIT};
use super::trail::Trail;
use crate::error::Result;
use crate::formats::{BESIDE, EXAM_FOLDERS};
use crate::process::platform;
use crate::root::{self, EXAMS, Root};
use crate::store;
use crate::store::state::State;
use crate::subject::{beyond_the_roots, is_litter};

const CLAIMS: &str = "claims.jsonl";

/// A session's file tool wrote a file.
#[derive(Debug, Serialize, Deserialize)]
pub struct Claim {
    pub session: String,
    /// From the root. Earlier releases named the whole subject.
    #[serde(alias = "subject")]
    pub path: String,
    pub changed_at: i64,
    /// As the tool left it, which tells two sessions' lines apart. `None` if it is large or gone.
    pub file: Option<FileOutline>,
}

/// Returns the session, and the subjects with exams that the file belongs to. `None` if it is
/// nothing to the gate.
pub fn claim(
    root: &Root,
    session: &str,
    trail: &Trail,
    file: &Path,
) -> Result<Option<(LockedSession, Vec<String>)>> {
    let path = root.key(file);
    if path.split('/').any(is_litter) {
        return Ok(None);
    }
    let list = State::peek(root).owners(&root.dir.join(EXAMS));
    let mut owners = list.as_deref().map(|list| owners_of(list, &path)).unwrap_or_default();
    let needs_a_look =
        list.is_none() || (owners.is_empty() && may_have_new_exam(root, &root::real(file)));
    if owners.is_empty() && !needs_a_look {
        return Ok(None);
    }
    let mut locked = LockedSession::open(root, session)?;
    // A new file changes its folder too.
    let changed = |path: &Path| path.metadata().map_or(0, |found| platform::changed_at(&found));
    let is_subject = owners.iter().any(|(subject, _)| *subject == path);
    locked.state.add_claim(&Claim {
        session: session.to_owned(),
        path: path.clone(),
        changed_at: changed(file).max(file.parent().filter(|_| !is_subject).map_or(0, changed)),
        file: FileOutline::read(file, TEXT_LIMIT),
    })?;
    if needs_a_look {
        locked.look_in_turn(trail)?;
        owners = owners_of(&locked.index.owners(), &path);
        if owners.is_empty() {
            note_if_beyond_the_roots(&mut locked, &path)?;
        }
    }
    let examined = owners.into_iter().filter_map(|(subject, has_exam)| has_exam.then_some(subject));
    Ok(Some((locked, examined.collect())))
}

impl State {
    pub(super) fn claims(&self) -> Vec<Claim> {
        let path = self.dir.join(CLAIMS);
        store::read_lines(&path).unwrap_or_else(|| {
            if !root::is_absent(&path) {
                self.note_damage(&path, "could not be read");
            }
            Vec::new()
        })
    }

    pub(super) fn add_claim(&self, claim: &Claim) -> Result<()> {
        store::append_line(&self.dir.join(CLAIMS), claim)
    }

    pub(super) fn clear_claims(&self) -> Result<()> {
        Ok(fs_err::remove_file(self.dir.join(CLAIMS))?)
    }
}

/// Leaves word for the stop of an edit to a skill whose exam no search finds.
fn note_if_beyond_the_roots(locked: &mut LockedSession, file: &str) -> Result<()> {
    let mut folders = file.rmatch_indices('/').map(|(at, _)| &file[..at]);
    let Some(skill) = folders.find(|folder| locked.root.path(folder).join(BESIDE).exists()) else {
        return Ok(());
    };
    let config = locked.settings();
    if locked.index.beyond_the_roots.iter().all(|known| known != skill)
        && beyond_the_roots(&locked.root, &config, skill)?.is_some()
    {
        locked.index.beyond_the_roots.push(skill.to_owned());
        locked.state.save_index(&locked.index)?;
    }
    Ok(())
}

/// Each subject that `path` belongs to, and whether it has an exam to be reminded of.
fn owners_of(owners: &str, path: &str) -> Vec<(String, bool)> {
    let mut fields = owners.split('\0');
    let rows = std::iter::from_fn(|| Some((fields.next()?, fields.next()?)));
    let is_ours = [root::RECEIPTS, root::SETTINGS].iter().any(|ours| root::within(path, ours));
    let holding =
        rows.filter(|(input, _)| root::within(path, input) && !(*input == "." && is_ours));
    let mut subjects: Vec<_> = holding
        .filter_map(|(_, row)| Some((row.get(1..)?.to_owned(), row.starts_with('+'))))
        .collect();
    subjects.dedup();
    subjects
}

/// Whether the list may be out of date about this file.
fn may_have_new_exam(root: &Root, path: &Path) -> bool {
    let mut folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(&root.base));
    path.starts_with(root.dir.join(EXAMS))
        || crate::formats::is_eval_file(&path.file_name().unwrap_or_default().to_string_lossy())
        || folders.any(|folder| {
            folder.join(BESIDE).exists() || EXAM_FOLDERS.iter().any(|name| folder.ends_with(name))
        })
}
