//! The hook after a shell call, which may have written anywhere.

use std::path::{Path, PathBuf};

use super::Visit;
use crate::error::Result;
use crate::root::{self, Root};
use crate::track::{self, LockedSession, Trail};

const OPERATORS: [char; 9] = [';', '&', '|', '(', ')', '<', '>', '=', '\n'];
/// The rest of a longer command is the text of some file.
const MOST_WORDS: usize = 2000;
const LONGEST_PATH: usize = 1024;

/// Looks at the session's roots, and in passing at the other worktrees that the command names. A
/// host tells only of the folder that the call ended in.
pub fn look_after(visit: &mut Visit, trail: &mut Trail, command: &str) {
    let (home, roots) = (visit.env.home.as_deref(), trail.roots.clone());
    let twins_of = |root: &Root| {
        let starts = [visit.cwd.as_path(), &root.base].into_iter();
        track::twins_at(root, starts.flat_map(|start| paths_in(command, start, home)))
    };
    let mut newcomers: Vec<_> = roots.iter().flat_map(twins_of).collect();
    newcomers.retain(|twin| !trail.has_been_in(twin));
    newcomers.sort_by(|one, other| one.dir.cmp(&other.dir));
    newcomers.dedup();

    // These come first, since a commit is best understood in the worktree where it was made.
    let others = roots.iter().filter(|root| !newcomers.contains(root));
    for root in newcomers.iter().chain(others) {
        let looked = look(visit, trail, root, command);
        visit.or_report(root, looked);
    }
}

fn look(visit: &mut Visit, trail: &mut Trail, root: &Root, command: &str) -> Result<()> {
    let mut locked = LockedSession::open(root, &visit.session)?;
    locked.look_after_call(trail, command)?;
    // A session that has ended may be resumed.
    locked.session.has_ended = false;
    visit.go_on_with_turn(&mut locked);
    if !trail.roots.contains(root) && !locked.leave_if_idle() {
        trail.add(root.clone());
    }
    visit.close(locked)
}

/// Every word, read as a path from `start` and from where the last `cd` led. Most words are not
/// paths, and so lie in the worktree that they are read from.
fn paths_in<'a>(
    command: &'a str,
    start: &'a Path,
    home: Option<&'a Path>,
) -> impl Iterator<Item = PathBuf> + 'a {
    let words = command.split(OPERATORS).flat_map(shlex::Shlex::new).take(MOST_WORDS);
    let (start, mut follows_cd) = (root::real(start), false);
    let mut moved_to: Option<PathBuf> = None;
    words.filter(|word| word.len() <= LONGEST_PATH).flat_map(move |word| {
        let in_home = ["~/", "$HOME/"].iter().find_map(|prefix| word.strip_prefix(prefix));
        let from = |folder: &Path| match home.zip(in_home) {
            Some((home, rest)) => root::real(&home.join(rest)),
            None if word.contains('/') => root::real(&root::tidy(&folder.join(&word))),
            None => root::tidy(&folder.join(&word)),
        };
        let (path, after_moving) = (from(&start), moved_to.as_deref().map(from));
        if std::mem::replace(&mut follows_cd, word == "cd") {
            let folder = after_moving.as_ref().unwrap_or(&path);
            moved_to = folder.is_dir().then(|| folder.clone()).or(moved_to.take());
        }
        [Some(path), after_moving].into_iter().flatten()
    })
}
