//! The hook after a file tool. It runs on every edit, so it reads no subject and no exam: it looks
//! the path up in a list, leaves a claim for the next look, and reminds the agent once.

use std::path::{Path, PathBuf};

use super::Visit;
use crate::error::Result;
use crate::formats::{BESIDE, EXAM_FOLDERS};
use crate::process::platform;
use crate::root::{self, EXAMS, Root};
use crate::store::state::State;
use crate::subject::{beyond_the_roots, is_litter};
use crate::track::locked::LockedSession;
use crate::track::state::Claim;
use crate::track::sweep;
use crate::track::trail::Trail;

/// Returns the roots that the paths lie in.
pub fn note(visit: &mut Visit, trail: &mut Trail, paths: &[PathBuf]) -> Vec<Root> {
    let mut touched = Vec::new();
    for path in paths {
        let path = root::tidy(&visit.cwd.join(path));
        let real = root::real(&path);
        let own = visit.root_above(&real).or_else(|| visit.root_above(&path));
        let personal = trail.roots.iter().find(|root| root.is_personal()).cloned();
        let linked = visit.root_above(&path).filter(|root| Some(root) != own.as_ref());
        for root in own.into_iter().chain(linked).chain(personal) {
            let noted = note_in(visit, trail, &root, &path);
            visit.or_report(&root, noted);
            trail.add(root.clone());
            touched.push(root);
        }
    }
    touched
}

fn note_in(visit: &mut Visit, trail: &Trail, root: &Root, path: &Path) -> Result<()> {
    let key = root.key(path);
    if key.split('/').any(is_litter) {
        return Ok(());
    }
    let owners = State::peek(root).owners(&root.dir.join(EXAMS));
    let mut subjects = owners.as_deref().map(|owners| owners_of(owners, &key)).unwrap_or_default();
    let needs_a_look =
        owners.is_none() || (subjects.is_empty() && may_have_new_exam(root, &root::real(path)));
    if subjects.is_empty() && !needs_a_look {
        return Ok(());
    }
    let mut desk = LockedSession::open(root, &visit.session)?;
    if needs_a_look {
        desk.look(trail.findings(&desk))?;
        subjects = owners_of(&crate::track::state::owners(&desk.index), &key);
        if subjects.is_empty() {
            note_if_beyond_the_roots(&mut desk, &key)?;
        }
    }
    // A new file changes its folder too.
    let changed = |path: &Path| path.metadata().map_or(0, |found| platform::changed_at(&found));
    let mut news = Vec::new();
    for (subject, has_exam) in subjects {
        let folder = path.parent().filter(|_| subject != key).map_or(0, changed);
        let claim = Claim {
            session: visit.session.clone(),
            subject: subject.clone(),
            changed_at: changed(path).max(folder),
        };
        desk.state.add_claim(&claim)?;
        if has_exam && desk.session.reminded.insert(subject.clone()) {
            news.push(subject);
        }
    }
    visit.remind(root, &news);
    visit.close(desk)
}

/// Leaves word for the stop of an edit to a skill whose exam no search finds.
fn note_if_beyond_the_roots(desk: &mut LockedSession, file: &str) -> Result<()> {
    let mut folders = file.rmatch_indices('/').map(|(at, _)| &file[..at]);
    let Some(skill) = folders.find(|folder| desk.root.path(folder).join(BESIDE).exists()) else {
        return Ok(());
    };
    let config = sweep::settings(&desk.root, &desk.state, &desk.index);
    if desk.index.beyond_the_roots.iter().all(|known| known != skill)
        && beyond_the_roots(&desk.root, &config, skill)?.is_some()
    {
        desk.index.beyond_the_roots.push(skill.to_owned());
        desk.state.save_index(&desk.index)?;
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
