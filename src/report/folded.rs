//! The subjects with no exam, which `list` and `status` put on one line.

use std::collections::BTreeSet;

use super::{Line, Tone};
use crate::text::count;

const MOST_NAMED: usize = 3;

pub struct Folded<'a>(BTreeSet<&'a str>);

impl<'a> Folded<'a> {
    /// Nothing is folded where the user has `asked` to see them, or there is only one.
    pub fn of(paths: impl Iterator<Item = &'a str>, asked: bool) -> Self {
        let paths: BTreeSet<_> = paths.collect();
        Self(if asked || paths.len() == 1 { BTreeSet::new() } else { paths })
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.contains(path)
    }

    pub fn line(&self, head: Line) -> Option<Line> {
        let names = self.0.iter().take(MOST_NAMED).map(|path| crate::root::file_name(path));
        let more = if self.0.len() > MOST_NAMED { ", …" } else { "" };
        let names = format!(": {}{more} (--all lists them)", names.collect::<Vec<_>>().join(", "));
        (!self.0.is_empty())
            .then(|| head.plain(count(self.0.len(), "subject")).and(Tone::Faint, names))
    }
}
