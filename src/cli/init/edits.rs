//! Makes and shows the changes that `init`, `init --ci` and `uninstall` have planned.

use serde::Serialize;

use crate::cli::Context;
use crate::error::Result;
use crate::install::{self, Edit};
use crate::report::{Line, Tone};
use crate::root::Root;

#[derive(Serialize)]
pub struct FileChange {
    path: String,
    /// `create`, `update`, `remove` or `keep`.
    action: &'static str,
}

/// Makes the edits, or shows them as a diff, and says what became of each file.
pub fn carry_out(
    context: &Context,
    root: &Root,
    edits: &[Edit],
    dry_run: bool,
) -> Result<Vec<FileChange>> {
    if !dry_run {
        install::apply(root, edits)?;
    }
    let mut files = Vec::new();
    for edit in edits.iter().filter(|edit| edit.before.is_some() || edit.after.is_some()) {
        let path = root.relative(&edit.path);
        let (action, done) = match (&edit.before, &edit.after) {
            _ if !edit.changes_something() => ("keep", "Unchanged"),
            (None, _) => ("create", "Created"),
            (_, None) => ("remove", "Removed"),
            _ => ("update", "Updated"),
        };
        let tone = if edit.changes_something() { Tone::Good } else { Tone::Faint };
        let head = if dry_run {
            Line::of(tone, format!("Would {action} "))
        } else {
            Line::headed(tone, done)
        };
        let home = if root.is_personal() && !path.starts_with('/') { "~/" } else { "" };
        context
            .ui
            .say(head.plain(format!("{home}{path}")).and(Tone::Faint, format!(" ({})", edit.what)));
        if dry_run {
            context.ui.say_all(diff(edit));
        }
        files.push(FileChange { path, action });
    }
    Ok(files)
}

fn diff(edit: &Edit) -> Vec<Line> {
    let [before, after] =
        [&edit.before, &edit.after].map(|text| text.as_deref().unwrap_or_default());
    let diff = similar::TextDiff::from_lines(before, after);
    let changes = diff.iter_all_changes().filter_map(|change| match change.tag() {
        similar::ChangeTag::Insert => {
            Some(Line::of(Tone::Good, "  + ").plain(change.value().trim_end()))
        }
        similar::ChangeTag::Delete => {
            Some(Line::of(Tone::Bad, "  - ").plain(change.value().trim_end()))
        }
        similar::ChangeTag::Equal => None,
    });
    changes.collect()
}
