//! What changed in a subject since its last pass.

use std::collections::BTreeSet;

use similar::{ChangeTag, TextDiff};

use crate::model::record::Record;
use crate::past::Past;
use crate::project::Project;
use crate::redact::Redactor;
use crate::report::moment;
use crate::store::copies::{self, Texts};
use crate::text;

/// How far back git is searched, in commits that touched the subject.
const MOST_COMMITS: usize = 20;
const MOST_LINES: usize = 600;
/// A longer diff is folded at first.
const SHORT: usize = 30;
const LONGEST_LINE: usize = 2000;

pub struct Changes {
    pub note: String,
    pub files: Vec<FileDiff>,
}

pub struct FileDiff {
    pub path: String,
    pub lines: Vec<DiffLine>,
}

pub struct DiffLine {
    /// "added", "removed", "kept", or "gap" for a remark of ours.
    pub class: &'static str,
    pub text: String,
}

impl Changes {
    pub fn is_short(&self) -> bool {
        self.files.iter().map(|file| file.lines.len()).sum::<usize>() <= SHORT
    }

    /// `content` is the digest of what the run examined, where that is known.
    pub fn since(
        last_pass: Option<&Record>,
        content: Option<&String>,
        project: &Project,
        redactor: &Redactor,
    ) -> Self {
        let noted = |note: String| Self { note, files: Vec::new() };
        let Some(pass) = last_pass else {
            return noted("There is no earlier pass to compare with.".to_owned());
        };
        let when = moment(pass.at);
        if content == Some(&pass.about.content) {
            return noted(format!("Unchanged since its last pass, on {when}."));
        }
        let find = |content: &String| {
            copies::texts(&project.root, content)
                .or_else(|| in_history(project, &pass.about.subject, content))
        };
        let Some((new, old)) = content.and_then(find).zip(find(&pass.about.content)) else {
            return noted(format!(
                "It last passed on {when}. There is no diff, because one of the two versions is \
                 neither in this checkout's copies nor in its recent commits."
            ));
        };
        let files = differences(&old, &new, redactor);
        let what = if files.is_empty() { "Only a file's mode changed" } else { "Changed" };
        Self { note: format!("{what} since its last pass, on {when}."), files }
    }
}

fn in_history(project: &Project, subject: &str, content: &str) -> Option<Texts> {
    let git = project.git().ok()??;
    let now = project.inventory.get(subject).and_then(|subject| project.snapshot(subject).ok());
    let mut paths = now.map(|snapshot| snapshot.covers).unwrap_or_default();
    paths.push(subject.to_owned());
    git.commits_touching(&paths, MOST_COMMITS).ok()?.iter().find_map(|commit| {
        let past = Past::open(git, Some(commit), Some(&paths)).ok()?;
        let then = past.snapshot(past.inventory.get(subject)?).ok()?;
        (then.content == content).then(|| copies::texts_of(&then))
    })
}

fn differences(old: &Texts, new: &Texts, redactor: &Redactor) -> Vec<FileDiff> {
    let paths: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let mut room = MOST_LINES;
    let changed = paths.into_iter().filter(|path| old.get(*path) != new.get(*path));
    let diffs = changed.map(|path| {
        let sides = [old, new].map(|texts| texts.get(path));
        let [before, after] = sides.map(|text| redactor.text(text.map_or("", String::as_str)));
        let mut lines = lines(&before, &after);
        if lines.len() > room {
            let left = text::count(lines.split_off(room).len(), "more line");
            lines.push(DiffLine { class: "gap", text: format!("{left} left out") });
        }
        room = room.saturating_sub(lines.len());
        let fate = match sides {
            [None, _] => " (new)",
            [_, None] => " (deleted)",
            _ => "",
        };
        FileDiff { path: format!("{path}{fate}"), lines }
    });
    diffs.collect()
}

fn lines(before: &str, after: &str) -> Vec<DiffLine> {
    let patience = std::time::Duration::from_secs(1);
    let diff = TextDiff::configure().timeout(patience).diff_lines(before, after);
    let mut lines = Vec::new();
    for hunk in diff.grouped_ops(3) {
        let start = hunk.first().map_or(0, |op| op.new_range().start);
        if start > 0 {
            lines.push(DiffLine { class: "gap", text: format!("from line {}", start + 1) });
        }
        lines.extend(hunk.iter().flat_map(|op| diff.iter_changes(op)).map(|change| DiffLine {
            class: match change.tag() {
                ChangeTag::Insert => "added",
                ChangeTag::Delete => "removed",
                ChangeTag::Equal => "kept",
            },
            text:
                text::cut_middle(change.value().trim_end_matches('\n'), LONGEST_LINE).into_owned(),
        }));
    }
    lines
}
