//! The hook after a file tool: claims the file, and reminds the agent once.

use std::path::{Path, PathBuf};

use super::Visit;
use crate::error::Result;
use crate::formats;
use crate::root::{self, Root};
use crate::track::{self, Trail};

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
    let Some((locked, subjects)) = track::claim(root, &visit.session, trail, path)? else {
        return Ok(());
    };
    // What an edit to an exam leaves to be played is not known until that is read.
    let is_priced = !formats::may_be_in_an_exam(&root.key(path));
    visit.remind(&locked, subjects, |it| is_priced.then_some([it.after_an_edit, it.at_most]));
    visit.close(locked)
}
