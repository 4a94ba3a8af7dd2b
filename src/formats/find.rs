//! Finds exam files by their names alone. Hooks come here, so no file is opened.

use std::path::Path;

use super::{BESIDE, EVALS, EXAM_FOLDERS, ExamFile, plugin_eval};
use crate::root::{self, Root};

/// How far below `evals/` a case may lie.
const MAX_DEPTH: usize = 4;
/// Folders under `evals/` that hold what cases read or write, and no cases.
const DATA_FOLDERS: &[&str] =
    &["files", "fixtures", "inputs", "mocks", "node_modules", "outputs", "results", "runs"];

#[derive(Default)]
pub struct FoundEvals {
    pub exams: Vec<ExamFile>,
    /// The folders that were listed, relative to the root.
    pub searched: Vec<String>,
}

/// The exams that lie in a skill's folder, given the names of what is in it.
pub fn beside(root: &Root, skill: &Path, names: &[String]) -> FoundEvals {
    let mut found = FoundEvals::default();
    for name in names.iter().filter(|name| name.eq_ignore_ascii_case(BESIDE)) {
        found.exams.push(ExamFile::own(root.relative(&skill.join(name))));
    }
    for name in names {
        if name.eq_ignore_ascii_case(EVALS) {
            found.search(root, &skill.join(name), 0);
        } else if is_eval_file(name) {
            found.add(root, &skill.join(name));
        }
    }
    found
}

/// The eval files at or in a path that is no skill's. There, a file may be named after its skill.
pub fn apart(root: &Root, dir: &Path, is_skill: impl Fn(&str) -> bool) -> FoundEvals {
    let mut found = FoundEvals::default();
    if dir.is_file() {
        found.add(root, dir);
        return found;
    }
    found.search(root, dir, 0);
    let is_named =
        |name: &String| name.strip_suffix(".json").is_some_and(&is_skill) && !suggests_cases(name);
    names_in(dir).into_iter().filter(is_named).for_each(|name| found.add(root, &dir.join(name)));
    found
}

/// Whether a search could take the file at this path for another tool's cases.
pub fn may_be_eval_file(path: &str) -> bool {
    let name = root::file_name(path);
    let in_evals = path.split('/').any(|folder| folder == EVALS);
    is_eval_file(name) || (in_evals && (plugin_eval::is_main(name) || json_stem(name).is_some()))
}

/// Whether the file at this path from the root may be an exam, or one of its fixtures.
pub fn may_be_in_an_exam(path: &str) -> bool {
    let is_of_exams = |name: &str| name == BESIDE || EXAM_FOLDERS.contains(&name);
    root::within(path, root::EXAMS) || path.split('/').any(is_of_exams) || may_be_eval_file(path)
}

/// Other tools' eval files at or under a path that somebody named.
pub fn under(root: &Root, path: &Path) -> Vec<ExamFile> {
    let mut found = FoundEvals::default();
    if !path.is_dir() {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if json_stem(&name).is_some() || plugin_eval::is_main(&name) {
            found.add(root, path);
        }
    } else if let Some(main) = plugin_eval::main_among(&names_in(path)) {
        found.add(root, &path.join(main));
    } else {
        found.search(root, path, 0);
    }
    found.exams
}

/// A name that means an eval file wherever in a skill it lies.
pub fn is_eval_file(name: &str) -> bool {
    const STEMS: &[&str] = &[
        "evals",
        "eval_set",
        "eval_queries",
        "trigger_eval",
        "trigger_evals",
        "trigger_eval_set",
        "trigger_cases",
    ];
    json_stem(name).is_some_and(|stem| STEMS.contains(&stem.as_str()))
}

/// At the top of `evals/`, any name that speaks of cases and not of their results.
fn suggests_cases(name: &str) -> bool {
    const CASES: &[&str] = &["eval", "trigger", "cases", "queries"];
    const OTHERS: &[&str] = &[
        "baseline",
        "benchmark",
        "config",
        "grading",
        "history",
        "metadata",
        "output",
        "report",
        "result",
        "schema",
        "score",
        "summary",
    ];
    json_stem(name).is_some_and(|stem| {
        let has = |words: &[&str]| words.iter().any(|word| stem.contains(word));
        has(CASES) && !has(OTHERS)
    })
}

fn json_stem(name: &str) -> Option<String> {
    let (stem, extension) = name.rsplit_once('.')?;
    (extension.eq_ignore_ascii_case("json") && !stem.starts_with('.'))
        .then(|| stem.to_lowercase().replace('-', "_"))
}

pub fn names_in(dir: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|it| it.file_name().into_string().ok()).collect();
    names.sort();
    names
}

impl FoundEvals {
    fn add(&mut self, root: &Root, file: &Path) {
        self.exams.push(ExamFile { path: root.relative(file), imported: true, share: None });
    }

    fn search(&mut self, root: &Root, dir: &Path, depth: usize) {
        self.searched.push(root.relative(dir));
        let names = names_in(dir);
        if let Some(main) = plugin_eval::main_among(&names).filter(|_| depth > 0) {
            return self.add(root, &dir.join(main));
        }
        // A skill or a plugin among the evals is something that a case works on, with all its files.
        let marks_a_specimen = |name: &String| {
            name.eq_ignore_ascii_case("SKILL.md")
                || (name.starts_with('.') && name.ends_with("-plugin"))
        };
        if depth > 0 && names.iter().any(marks_a_specimen) {
            return;
        }
        for name in names.iter().filter(|name| !name.starts_with('.')) {
            let path = dir.join(name);
            if is_eval_file(name) || (depth == 0 && suggests_cases(name)) {
                self.add(root, &path);
            } else if depth < MAX_DEPTH && !DATA_FOLDERS.contains(&name.as_str()) {
                // A link is not followed, so no case is found twice and no cycle is entered.
                if path.symlink_metadata().is_ok_and(|entry| entry.is_dir()) {
                    self.search(root, &path, depth + 1);
                }
            }
        }
    }
}
