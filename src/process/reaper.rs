//! A second process that tidies up if this one dies without doing so, as after `kill -9`.
//!
//! It is told of each process group and folder through a pipe, and acts when that pipe closes.

use std::collections::BTreeSet;
use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use super::platform;

/// What makes this binary the reaper. It is no command for people.
pub const COMMAND: &str = "reap";

static REAPER: Mutex<Option<Child>> = Mutex::new(None);

#[derive(Serialize, Deserialize)]
pub(super) enum ReaperMessage {
    Started(i32),
    Ended(i32),
    /// Its name is random, so it is no harm to look for one that has gone.
    Folder(PathBuf),
}

/// Dropping it dismisses the reaper, since whoever drops it has tidied up.
pub struct Reaper(());

impl Reaper {
    /// Without one, only an orderly end tidies up. That is no reason not to work.
    pub fn start(exe: &Path) -> Self {
        let mut command = Command::new(exe);
        command.arg(COMMAND).env_clear().current_dir("/");
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // Ctrl-C must not reach it.
        platform::lead_own_group(&mut command);
        *reaper() = command.spawn().ok();
        Self(())
    }
}

impl Drop for Reaper {
    fn drop(&mut self) {
        if let Some(mut child) = reaper().take() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

/// Has a scratch folder removed, and what was started for it ended, should this process die.
pub fn watch_folder(folder: &Path) {
    tell(&ReaperMessage::Folder(folder.to_owned()));
}

/// A temporary folder that does not outlive this process, however that ends.
pub fn temporary_folder() -> io::Result<tempfile::TempDir> {
    let folder = tempfile::Builder::new().prefix("skillexam-").tempdir();
    folder.inspect(|folder| watch_folder(folder.path()))
}

pub(super) fn tell(message: &ReaperMessage) {
    if let Some((pipe, line)) =
        reaper().as_mut().and_then(|it| it.stdin.as_mut()).zip(serde_json::to_string(message).ok())
    {
        let _ = pipe.write_all((line + "\n").as_bytes());
    }
}

pub(super) fn id() -> Option<i32> {
    reaper().as_ref().map(|child| child.id() as i32)
}

/// The reaper's own work.
pub fn serve(pipe: impl BufRead) {
    let (mut groups, mut folders) = (BTreeSet::new(), Vec::new());
    for line in pipe.lines().map_while(Result::ok) {
        match serde_json::from_str(&line) {
            Ok(ReaperMessage::Started(group)) => drop(groups.insert(group)),
            Ok(ReaperMessage::Ended(group)) => drop(groups.remove(&group)),
            Ok(ReaperMessage::Folder(folder)) => folders.push(folder),
            Err(_) => {}
        }
    }
    folders.retain(|folder| folder.exists());
    platform::end_abandoned(&groups, &folders);
    // What was just killed may still be finishing a write.
    std::thread::sleep(std::time::Duration::from_millis(50));
    folders.iter().for_each(|folder| platform::remove_folder(folder));
}

fn reaper() -> MutexGuard<'static, Option<Child>> {
    REAPER.lock().unwrap_or_else(PoisonError::into_inner)
}
