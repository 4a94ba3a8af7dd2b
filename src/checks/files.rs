//! A `file` criterion.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};

use super::{Checked, Finding, forbidden, missing};
use crate::documents::{self, Document};
use crate::error::Error;
use crate::model::exam::{Check, FileCheck, Scenario};
use crate::model::record::{Cause, Verdict};
use crate::model::transcript::Transcript;
use crate::text::MIB;
use crate::{installed, root};

const FILE_LIMIT: u64 = 64 * MIB;

pub fn file(check: &FileCheck, workspace: &Path, transcript: &Transcript) -> Checked {
    let paths = matching(workspace, check, transcript);
    let (name, wanted) = (&check.path, check.exists != Some(false));
    if paths.is_empty() || !wanted {
        let reason = if paths.is_empty() { "does not exist" } else { "exists" };
        return Ok(Finding::new(paths.is_empty() != wanted, format!("{name} {reason}")));
    }
    let text_check = check.text();
    let (mut shortfall, mut unread, mut has_all) = (None, None, false);
    for path in paths {
        let shown = path.strip_prefix(workspace).unwrap_or(&path).to_string_lossy().into_owned();
        if !root::real(&path).starts_with(workspace) {
            return Ok(Finding::new(false, format!("{shown} is a link that leaves the workspace")));
        }
        let has_text = path.is_file() && !text_check.is_empty();
        let content = match has_text.then(|| documents::read(&path, FILE_LIMIT)).transpose() {
            Ok(document) => document.map(Document::into_text).unwrap_or_default(),
            Err(why) => {
                unread.get_or_insert(format!("{shown} {why}"));
                continue;
            }
        };
        let step = transcript
            .files
            .iter()
            .position(|file| file.path == shown)
            .map(|at| transcript.steps.len() + at);
        if let Some((problem, line)) = forbidden(&text_check, &content)? {
            return Ok(Finding::new(false, format!("{shown} {problem}")).citing(step, line));
        }
        match missing(&text_check, &content)? {
            Some(problem) => {
                shortfall =
                    Some(Finding::new(false, format!("{shown} {problem}")).citing(step, &content))
            }
            None => has_all = true,
        }
    }
    // A file that was not read may hold what is forbidden, or what no other has.
    let forbids = !text_check.lacks.is_empty() || text_check.not_matches.is_some();
    if let Some(why) = unread.filter(|_| forbids || !has_all) {
        let fix = if check.is_glob() { "narrow `path`, or " } else { "" };
        let why = format!("{why}, so its text cannot be checked; {fix}check it with a `command`");
        return Err((Cause::CheckError, why));
    }
    Ok(shortfall
        .filter(|_| !has_all)
        .unwrap_or_else(|| Finding::new(true, format!("{name} is as asked"))))
}

/// The `file` criteria that ask for something which the agent is to make, with their ids.
pub fn wanted_files(scenario: &Scenario) -> impl Iterator<Item = (String, &FileCheck)> {
    scenario.numbered_criteria().filter_map(|(id, criterion)| match &criterion.check {
        Check::File(check) if check.asks_for_something() && !check.kept => Some((id, check)),
        _ => None,
    })
}

/// A complaint for each of those that a workspace meets before any agent has been in it.
pub fn holding_already(scenario: &Scenario, workspace: &Path, fresh: &Transcript) -> Vec<Error> {
    let holds = |check| file(check, workspace, fresh).is_ok_and(|it| it.verdict == Verdict::Pass);
    let complaint = |(id, check): (String, &FileCheck)| {
        let (scenario, path) = (&scenario.id, &check.path);
        Error::new(format!(
            "scenario `{scenario}`, criterion `{id}`: `{path}` is as asked before the agent starts, so an idle agent passes"
        ))
        .hint("ask for what only the agent's work shows, or add `kept = true` beside `path` if it must only stay so")
    };
    wanted_files(scenario).filter(|(_, check)| holds(check)).map(complaint).collect()
}

/// The path itself if it exists, or else what it matches as a glob. A folder's text is its files'.
fn matching(workspace: &Path, check: &FileCheck, transcript: &Transcript) -> Vec<PathBuf> {
    let path: &str = &check.path;
    let literal = workspace.join(path);
    let reads_text = !check.text().is_empty();
    if reads_text && literal.is_dir() {
        let inside = if path == "." { "**".to_owned() } else { globset::escape(path) + "/**" };
        return [found_by(&[inside], workspace, check, transcript), vec![literal]].concat();
    }
    if literal.symlink_metadata().is_ok() {
        return vec![literal];
    }
    if !check.is_glob() && !path.contains('[') {
        return Vec::new();
    }
    // Brackets may be a choice of letters, or part of a name such as `app/[id]`.
    let as_written = path.replace('[', r"\[").replace(']', r"\]");
    let mut found = found_by(&[path.to_owned(), as_written.clone()], workspace, check, transcript);
    if reads_text && found.iter().any(|path| path.is_dir()) {
        let inside = [format!("{path}/**"), as_written + "/**"];
        found.extend(found_by(&inside, workspace, check, transcript));
    }
    found
}

fn found_by(
    globs: &[String],
    workspace: &Path,
    check: &FileCheck,
    transcript: &Transcript,
) -> Vec<PathBuf> {
    let path: &str = &check.path;
    let globs =
        globs.iter().filter_map(|it| GlobBuilder::new(it).literal_separator(true).build().ok());
    let glob = GlobSet::new(globs).unwrap_or_default();
    // The text of installed packages says nothing about the agent, unless the glob names them.
    let names: Vec<_> = path.split(['/', '{', '}', ',']).collect();
    let is_named = |dir: &Path| {
        names.iter().any(|name| !name.is_empty() && dir.ends_with(name))
            && installed::is_folder_of_packages(&workspace.join(dir))
    };
    let takes_all = check.text().is_empty();
    installed::all_but(workspace, |inside| takes_all || inside.ancestors().any(is_named))
        .into_iter()
        .map(walkdir::DirEntry::into_path)
        .filter(|file| {
            file.strip_prefix(workspace).is_ok_and(|inside| {
                glob.is_match(inside) && !is_only_staged(&inside.to_string_lossy(), transcript)
            })
        })
        .collect()
}

/// Whether a path is there only because the subject was put in the workspace.
fn is_only_staged(path: &str, transcript: &Transcript) -> bool {
    let Transcript { staged, staged_with, files, .. } = transcript;
    let mut places = staged_with.iter().chain([staged]).filter(|place| !place.is_empty());
    places.any(|place| root::within(path, place) || root::within(place, path))
        && !files.iter().any(|changed| root::within(&changed.path, path))
}
