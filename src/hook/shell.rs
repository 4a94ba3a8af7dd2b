//! The hook after a shell call, which may have written anywhere.

use std::path::{Path, PathBuf};

use super::Visit;
use crate::error::Result;
use crate::root::{self, Root};
use crate::track::{LockedSession, Trail};

const OPERATORS: [char; 9] = [';', '&', '|', '(', ')', '<', '>', '=', '\n'];

/// Looks at the session's roots, and in passing at the other worktrees that the command names. A
/// host tells only of the folder that the call ended in.
pub fn look_after(visit: &mut Visit, trail: &mut Trail, command: &str) {
    let (cwd, home) = (root::real(&visit.cwd), visit.env.home.clone());
    let mut twins = Vec::new();
    for root in trail.roots.clone() {
        let looked = look(visit, trail, &root).and_then(|locked| {
            twins.extend(locked.twins_at(paths_in(command, &cwd, home.as_deref())));
            visit.close(locked)
        });
        visit.or_report(&root, looked);
    }
    for twin in twins {
        if trail.roots.contains(&twin) {
            continue;
        }
        let looked = look(visit, trail, &twin).and_then(|mut locked| {
            if !locked.leave_if_idle() {
                trail.add(twin.clone());
            }
            visit.close(locked)
        });
        visit.or_report(&twin, looked);
    }
}

fn look(visit: &mut Visit, trail: &Trail, root: &Root) -> Result<LockedSession> {
    let mut locked = LockedSession::open(root, &visit.session)?;
    locked.look_after_call(trail)?;
    // A session that has ended may be resumed.
    locked.session.has_ended = false;
    visit.go_on_with_turn(&mut locked);
    Ok(locked)
}

/// Every word, read as a path from `cwd`. Most are not paths, and so lead to nothing but `cwd`.
fn paths_in<'a>(
    command: &'a str,
    cwd: &'a Path,
    home: Option<&'a Path>,
) -> impl Iterator<Item = PathBuf> + 'a {
    command.split(OPERATORS).flat_map(shlex::Shlex::new).map(move |word| {
        let in_home = ["~/", "$HOME/"].iter().find_map(|start| word.strip_prefix(start));
        match home.zip(in_home) {
            Some((home, rest)) => root::tidy(&home.join(rest)),
            None => root::tidy(&cwd.join(word)),
        }
    })
}
