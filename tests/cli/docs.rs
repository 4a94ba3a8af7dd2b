//! The manual's examples, run.

use std::path::{Path, PathBuf};

use crate::project::{EXAM, EXAM_FILE, Project};
use crate::support::guide::{self, Action};

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = walkdir::WalkDir::new(root.join("docs")).sort_by_file_name();
    let docs = docs.into_iter().map(|entry| entry.unwrap().into_path());
    let pages = docs.chain([root.join("README.md"), root.join("skills/skillexam/SKILL.md")]);
    let pages = pages.filter(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.map(|page| (page.clone(), std::fs::read_to_string(page).unwrap())).collect()
}

/// The code blocks that open with this mark.
fn blocks<'a>(page: &'a str, mark: &str) -> Vec<&'a str> {
    let opening = format!("```{mark}\n");
    let starts = page.match_indices(&opening).map(|(at, _)| &page[at + opening.len()..]);
    starts.map(|rest| rest.split_once("```").unwrap().0).collect()
}

fn every_block(mark: &str) -> Vec<String> {
    let found: Vec<_> =
        pages().iter().flat_map(|(_, page)| blocks(page, mark)).map(str::to_owned).collect();
    assert!(!found.is_empty(), "no block is marked `{mark}`");
    found
}

#[test]
fn every_example_exam_and_settings_file_loads() {
    let project = Project::with_skill();
    for exam in every_block("toml exam") {
        let list = project.write(EXAM_FILE, &exam).skillexam(&["list", "--json"]).exits(0).json();
        assert_ne!(list["subjects"][0]["criteria"], 0, "{exam}");
    }
    project.write(EXAM_FILE, EXAM);
    for settings in every_block("toml settings") {
        project.write("skillexam.toml", settings).skillexam(&["status"]).exits(0);
    }
}

/// A live test plays the rest.
#[test]
fn the_guides_first_exam_goes_as_written() {
    let project = Project::empty();
    project.sh("git init -q").exits(0);
    for step in guide::without_an_agent() {
        let Action::Type { script, code } = &step.action else { panic!("there is no agent") };
        let run = project.sh(script).exits(*code);
        step.assert_printed(&(run.stdout + &run.stderr));
    }
}

#[test]
fn every_command_in_the_manual_exists_with_its_flags() {
    let project = Project::empty();
    let command =
        regex::Regex::new(r"(?m)(?:^|`)skillexam ((?:guard )?[a-z]+)([^`#|&;\n]*)").unwrap();
    let mut helps = std::collections::HashMap::new();
    for (path, page) in pages() {
        let code = blocks(&page, "sh").join("\n");
        let inline = command.captures_iter(&page).filter(|found| found[0].starts_with('`'));
        for found in inline.chain(command.captures_iter(&code)) {
            let words = format!("skillexam {} --help", &found[1]);
            let help =
                helps.entry(words.clone()).or_insert_with(|| project.sh(&words).exits(0).stdout);
            for flag in found[2].split([' ', '=']).filter(|word| word.starts_with("--")) {
                assert!(help.contains(flag), "{}: `{}` has no {flag}", path.display(), &found[1]);
            }
        }
    }
}

#[test]
fn every_link_leads_somewhere() {
    let link = regex::Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    for (path, page) in pages() {
        let prose: String =
            page.split("```").step_by(2).flat_map(|part| part.split('`').step_by(2)).collect();
        for found in link.captures_iter(&prose) {
            let target =
                if found[1].is_empty() { path.clone() } else { path.with_file_name(&found[1]) };
            assert!(target.exists(), "{}: {}", path.display(), &found[0]);
            let Some(anchor) = found.get(2) else { continue };
            let slug = |line: &str| {
                let words = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
                words.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
            };
            let text = std::fs::read_to_string(&target).unwrap();
            let mut headings = text.lines().filter(|line| line.starts_with('#'));
            assert!(
                headings.any(|line| slug(line) == anchor.as_str()),
                "{}: {}",
                path.display(),
                &found[0]
            );
        }
    }
}
