//! What keeps an exam from running.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::tools::Tools;
use super::{LintFinding, LintedFile, TOP, advice, patterns, rules, workspaces};
use crate::formats::{self, Loaded};
use crate::model::exam::{BLANK_PROMPT, Check, Scenario};
use crate::project::Project;
use crate::root::{self, Root};
use crate::subject::Subject;

pub fn check(project: &Project, subject: &Subject, tools: &Tools, findings: &mut Vec<LintFinding>) {
    let (root, subject) = (&project.root, subject.with_all_exams());
    let (imported, own): (Vec<_>, Vec<_>) = subject.exams.iter().partition(|exam| exam.imported);
    let mut converted = HashMap::new();
    let mut explained = false;
    for file in own.into_iter().chain(imported) {
        let loaded = match file.load(root) {
            Ok(loaded) => loaded,
            Err(error) => {
                findings.push(LintFinding::of_error(rules::BROKEN_EXAM, &file.path, &error));
                explained = true;
                continue;
            }
        };
        let mut page = LintedFile::new(&loaded.path, &loaded.text, findings);
        if loaded.exam.scenarios.is_empty() {
            page.report(
                rules::NO_SCENARIOS,
                TOP,
                "it has no scenarios",
                "add one, or delete the file",
            );
        }
        let is_played = |case: &Scenario| !converted.contains_key(&subject.origin(file, &case.id));
        for key in loaded.unread.iter().filter(|_| loaded.exam.scenarios.iter().any(is_played)) {
            let at = formats::toml::span_of(&loaded.text, &key.path);
            page.report(rules::UNREAD_KEY, &at, key.message(), formats::Unread::FIX);
        }
        for (scenario, at) in loaded.exam.scenarios.iter().zip(&loaded.spans()) {
            if let Some(copy) = converted.get(&subject.origin(file, &scenario.id)) {
                compare(scenario, copy, at, &mut page);
                continue;
            }
            check_criteria(scenario, at, &mut page);
            explained |= !check_fixtures(root, &loaded, scenario, at, &mut page);
            if !file.imported {
                advice::give(scenario, at, &mut page);
                converted.extend(scenario.from.clone().map(|from| (from, scenario.clone())));
            }
        }
    }
    let Some(first) = subject.exams.first().filter(|_| !explained) else { return };
    match project.snapshot(&subject) {
        Ok(snapshot) => {
            findings.extend(tools.check(&snapshot));
            findings.extend(workspaces::unstaged(snapshot.cases.iter()));
            findings.extend(workspaces::holding_already(&snapshot));
        }
        // Whatever else a run would refuse.
        Err(error) => findings.push(LintFinding::of_error(rules::BROKEN_EXAM, &first.path, &error)),
    }
}

fn check_criteria(scenario: &Scenario, at: &Range<usize>, page: &mut LintedFile) {
    let id = &scenario.id;
    if !scenario.asks_something() {
        let fix = "add a criterion that says what the agent must do";
        page.report(rules::NO_CRITERIA, at, format!("scenario `{id}` has no criteria"), fix);
    }
    if scenario.prompt.trim() == BLANK_PROMPT {
        let message = format!("the prompt of scenario `{id}` has not been filled in");
        page.report(rules::BLANK_PROMPT, at, message, "write what the user would say");
    }
    for flaw in patterns::flaws(scenario) {
        page.report(flaw.rule, at, flaw.message, flaw.fix);
    }
    for (name, criterion) in scenario.numbered_criteria() {
        if let Check::Unsupported(what) = &criterion.check {
            page.report(
                rules::UNSUPPORTED_CRITERION,
                at,
                format!("scenario `{id}`: criterion `{name}` cannot be run: {what}"),
                "say it in a sentence for the judge, or in an exam.toml as a `command`",
            );
        }
    }
}

/// Returns whether the scenario's fixture folder, if it has one, is there.
fn check_fixtures(
    root: &Root,
    loaded: &Loaded,
    scenario: &Scenario,
    at: &Range<usize>,
    page: &mut LintedFile,
) -> bool {
    let is_there =
        |name: &&String| root::tidy(&loaded.folder(root).join(name.replace('\\', "/"))).is_dir();
    let folder = scenario.fixture.as_ref().filter(|name| !is_there(name));
    let files = loaded.missing(root, scenario).into_iter().map(|file| formats::missing_file(file));
    for problem in files.chain(folder.map(|name| format!("there is no fixture folder `{name}`"))) {
        page.report(
            rules::MISSING_FIXTURE,
            at,
            format!("scenario `{}`: {problem}", scenario.id),
            "add it, or correct its path, which starts at this file's folder",
        );
    }
    folder.is_none()
}

/// Only the copy is run, so a later edit to the case would go unnoticed.
fn compare(case: &Scenario, copy: &Scenario, at: &Range<usize>, page: &mut LintedFile) {
    let kept: HashSet<_> = copy.criteria.iter().map(|criterion| criterion.digest()).collect();
    let mut runnable = case.criteria.iter().filter(|it| !matches!(it.check, Check::Unsupported(_)));
    let mut readings = [case].into_iter().chain(case.former.as_deref());
    let same_play = case.turns().eq(copy.turns()) && readings.any(|it| it.invoke == copy.invoke);
    if !same_play || runnable.any(|criterion| !kept.contains(&criterion.digest())) {
        page.report(
            rules::CHANGED_SINCE_IMPORT,
            at,
            format!(
                "case `{}` differs from scenario `{}`, which runs in its place",
                case.id, copy.id
            ),
            "make the two agree, or delete the case",
        );
    }
}
