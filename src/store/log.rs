//! The local log of what the hooks did, and when each last ran.

use std::path::PathBuf;

use jiff::Timestamp;

use crate::error::Result;
use crate::root::Root;
use crate::rules::audit::{LogEntry, Logged};

const SCHEMA: u32 = 1;
const LOG: &str = "log.jsonl";
const LAST_RUN: &str = "last-run";

pub fn append(root: &Root, session: &str, what: Logged) -> Result<()> {
    let entry =
        LogEntry { schema: SCHEMA, at: Timestamp::now(), session: session.to_owned(), what };
    super::append_line(&super::state_dir(root)?.join(LOG), &entry)
}

/// `None` where no hook has ever run.
pub fn read(root: &Root) -> Option<Vec<LogEntry>> {
    let state = root.state();
    super::read_lines(&state.join(LOG)).or_else(|| state.join(LAST_RUN).exists().then(Vec::new))
}

fn last_run_file(root: &Root, host: &str, event: &str) -> PathBuf {
    root.state().join(LAST_RUN).join(format!("{host}.{event}"))
}

pub fn note_hook_ran(root: &Root, host: &str, event: &str) -> Result<()> {
    let file = last_run_file(root, host, event);
    filetime::set_file_mtime(&file, filetime::FileTime::now())
        .or_else(|_| super::state_dir(root).and_then(|_| super::replace(&file, b"")))
}

pub fn hook_last_ran(root: &Root, host: &str, event: &str) -> Option<Timestamp> {
    last_run_file(root, host, event).metadata().ok()?.modified().ok()?.try_into().ok()
}
