//! Tells from file status alone that nothing in a set of paths was written.

use std::hash::{DefaultHasher, Hash, Hasher};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::process::platform::Folder;

const SECOND: i64 = 1_000_000_000;
/// File times come from a clock that lags by up to a scheduler tick.
const TICK: i64 = SECOND / 50;
/// No path has this in it.
const END: &str = "//";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Watch {
    /// Each followed by [`END`]. Every hook reads thousands, and one string is quicker than a list.
    paths: String,
    stamp: u64,
    /// False where status proves nothing, so that the paths are read again.
    trusted: bool,
}

impl Watch {
    /// Watches `paths`, which were read no earlier than `read_at`.
    pub fn new<'a>(
        base: &Folder,
        paths: impl IntoIterator<Item = &'a String>,
        read_at: Timestamp,
    ) -> Self {
        let paths: String = paths.into_iter().flat_map(|path| [path, END]).collect();
        let (stamp, newest) = stamp(base, paths.split_terminator(END));
        // A second write within the same tick would leave the status as it is.
        Self { paths, stamp, trusted: is_surely_before(newest, read_at) }
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.paths.split_terminator(END)
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    pub fn distrust(&mut self) {
        self.trusted = false;
    }

    pub fn is_unchanged(&self, base: &Folder) -> bool {
        self.trusted && self.has_same_status(base)
    }

    pub fn has_same_status(&self, base: &Folder) -> bool {
        self.stamp == stamp(base, self.paths()).0
    }
}

/// When the last of `paths` changed, on the clock of [`nanoseconds`].
pub fn newest_change(base: &Folder, paths: &[String]) -> i64 {
    stamp(base, paths.iter().map(String::as_str)).1
}

pub fn nanoseconds(time: Timestamp) -> i64 {
    time.as_nanosecond() as i64
}

fn stamp<'a>(base: &Folder, paths: impl Iterator<Item = &'a str>) -> (u64, i64) {
    let mut hasher = DefaultHasher::new();
    let mut newest = 0;
    for path in paths {
        let stamp = base.stamp(path);
        stamp.hash(&mut hasher);
        newest = newest.max(stamp.map_or(0, |stamp| stamp.changed));
    }
    (hasher.finish(), newest)
}

/// Whether a file's time is earlier than `moment`, by more than its clock can lag.
pub fn is_surely_before(file_time: i64, moment: Timestamp) -> bool {
    let margin = if file_time % SECOND == 0 { 2 * SECOND } else { TICK };
    file_time < nanoseconds(moment) - margin
}
