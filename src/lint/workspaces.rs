//! Where a scenario's starting workspace is not what its criteria take it for.

use std::collections::HashSet;
use std::path::Path;

use super::LintFinding;
use super::rules;
use crate::error::Error;
use crate::model::transcript::Transcript;
use crate::subject::{Case, Snapshot, is_litter};
use crate::{checks, formats, root};

const MOST_NAMED: usize = 3;

/// One finding for each fixture or attached folder that has files which no trial gets.
pub fn unstaged<'a>(cases: impl Iterator<Item = &'a Case>) -> Vec<LintFinding> {
    let mut seen = HashSet::new();
    let mut findings = Vec::new();
    for case in cases {
        for name in case.scenario.fixture.iter().chain(case.scenario.attach.values()) {
            let folder = root::tidy(&case.exam.folder.join(name.replace('\\', "/")));
            let left_out = if seen.insert(folder.clone()) { left_out(&folder) } else { continue };
            if left_out.is_empty() {
                continue;
            }
            let error =
                Error::new(format!("in `{name}`, the agent is not given {}", left_out.join(", ")))
                    .at(
                        &case.exam.path,
                        &case.exam.text,
                        formats::toml::span_of(&case.exam.text, name),
                    )
                    .hint(
                        "if the scenario needs it, make it with `files` or `setup`; else delete it",
                    );
            findings.push(LintFinding::of_error(rules::UNSTAGED_FILE, &case.exam.path, &error));
        }
    }
    findings
}

/// Litter, empty folders, links that lead nowhere, pipes and sockets.
fn left_out(folder: &Path) -> Vec<String> {
    let mut found = Vec::new();
    let mut walk = walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    while let Some(Ok(entry)) = walk.next().filter(|_| found.len() < MOST_NAMED) {
        let path = entry.path();
        let is_empty = || path.read_dir().is_ok_and(|mut inside| inside.next().is_none());
        if is_litter(&entry.file_name().to_string_lossy())
            || !(path.is_file() || path.is_dir())
            || is_empty()
        {
            found.push(format!("`{}`", path.strip_prefix(folder).unwrap_or(path).display()));
            if entry.file_type().is_dir() {
                walk.skip_current_dir();
            }
        }
    }
    found
}

/// The `file` criteria that an idle agent meets. A run finds those that hold after `setup` too.
pub fn holding_already(snapshot: &Snapshot) -> Vec<LintFinding> {
    let tried = |case: &Case| {
        let mut files = case.workspace();
        files.add_under(".", &snapshot.covered);
        if files.0.is_empty() || case.scenario.setup.is_some() {
            return None;
        }
        checks::wanted_files(&case.scenario).next()?;
        let folder = tempfile::tempdir().ok()?;
        files.write_into(folder.path()).ok()?;
        let held = checks::holding_already(
            &case.scenario,
            &root::real(folder.path()),
            &Transcript::default(),
        );
        let at = formats::toml::span_of(&case.exam.text, &format!("\"{}\"", case.scenario.id));
        let found =
            held.into_iter().map(|error| error.at(&case.exam.path, &case.exam.text, at.clone()));
        Some(
            found
                .map(|it| LintFinding::of_error(rules::HOLDS_ALREADY, &case.exam.path, &it))
                .collect::<Vec<_>>(),
        )
    };
    snapshot.cases.iter().filter_map(tried).flatten().collect()
}
