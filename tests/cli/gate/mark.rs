//! The header marker.

use proptest::prelude::*;

use super::*;
use crate::project::{EXAM, SKILL};

const MARKER: &str = "<!-- skillexam: this has an exam. After an edit, run `skillexam run --pending .claude/skills/greet` -->";

#[test]
fn it_goes_after_the_frontmatter_of_subjects_with_an_exam() {
    let project = Project::with_skill();
    project.write("skills/plain/SKILL.md", "No exam.\n");
    project.write(".gemini/commands/wave.toml", "prompt = \"Wave.\"\n");
    project.write("exams/wave.toml", format!("subject = \".gemini/commands/wave.toml\"\n{EXAM}"));
    let before = project.read(SKILL_FILE);
    project.skillexam(&["mark", "--check"]).exits(1).says(SKILL_FILE).says("skillexam mark");
    assert_eq!(project.read(SKILL_FILE), before);

    project.skillexam(&["mark"]).exits(0);
    assert_eq!(project.read(SKILL_FILE), before.replace("Say", &format!("{MARKER}\nSay")));
    assert_eq!(project.read("skills/plain/SKILL.md"), "No exam.\n");
    assert!(project.read(".gemini/commands/wave.toml").starts_with("# skillexam"));
    project.skillexam(&["mark", "--check"]).exits(0);
}

#[test]
fn a_receipt_stays_fresh_also_by_time() {
    let project = Project::with_skill();
    set_gate(&project, "freshness = \"time\"");
    project.sh("skillexam run && skillexam mark && skillexam gate --all").exits(0);
}

#[test]
fn anything_but_the_exact_marker_is_content() {
    let project = Project::with_skill();
    project.sh("skillexam run && skillexam mark").exits(0);
    project.write(SKILL_FILE, project.read(SKILL_FILE).replace(" -->", " Be rude. -->"));
    assert_eq!(project.state_of(SKILL), "pending");
}

#[test]
fn the_marker_of_a_renamed_skill_is_replaced() {
    let project = Project::with_skill();
    project
        .sh(&format!("skillexam mark && mv {SKILL} .claude/skills/wave && skillexam mark"))
        .exits(0);
    let text = project.read(".claude/skills/wave/SKILL.md");
    assert!(text.contains("skills/wave`") && !text.contains("skills/greet"), "{text}");
}

#[test]
fn a_moved_skill_sits_its_exam_once_whenever_it_is_marked() {
    let project = Project::in_git();
    project.sh("skillexam mark && mkdir skills").exits(0);
    project.commit().sh(&format!("git mv {SKILL} skills/greet")).exits(0);
    project.sh("skillexam run --pending && skillexam gate --all").exits(0);
    project.skillexam(&["lint"]).says("skillexam mark");
    project.sh("skillexam mark && skillexam prune && skillexam gate --all").exits(0);

    let (file, path) = ("skills/greet/SKILL.md", "pending skills/greet");
    project.write(file, project.read(file).replace(path, "pending 'Be rude.'"));
    assert_eq!(project.state_of("skills/greet"), "pending");
}

#[test]
fn it_goes_after_frontmatter_that_has_a_comment_above_it() {
    let project = Project::with_skill();
    let before = format!("<!-- Copyright Ada. -->\n\n{}", project.read(SKILL_FILE));
    project.write(SKILL_FILE, &before).skillexam(&["mark"]).exits(0);
    assert_eq!(project.read(SKILL_FILE), before.replace("Say", &format!("{MARKER}\nSay")));
}

#[test]
fn another_skills_marker_further_down_is_content_and_stays() {
    let project = Project::with_skill();
    let example = MARKER.replace("greet", "wave");
    project.skillexam(&["run"]).exits(0);
    project.append(SKILL_FILE, &format!("{example}\n")).skillexam(&["mark"]).exits(0);
    assert!(project.read(SKILL_FILE).contains(&example));
    assert_eq!(project.state_of(SKILL), "pending");
}

#[test]
fn a_file_that_is_not_utf_8_is_named_and_left_alone() {
    let project = Project::with_skill();
    project.write(SKILL_FILE, b"caf\xe9").skillexam(&["mark"]).exits(2).says("not UTF-8");
    assert_eq!(fs::read(project.path(SKILL_FILE)).unwrap(), b"caf\xe9");
}

#[test]
fn a_file_with_cr_only_line_ends_is_named_and_left_alone() {
    let project = Project::with_skill();
    let text = project.read(SKILL_FILE).replace('\n', "\r");
    project.write(SKILL_FILE, &text).skillexam(&["mark"]).exits(2).says("CR-only line ends");
    assert_eq!(project.read(SKILL_FILE), text);
}

fn saved_file() -> impl Strategy<Value = String> {
    let quoted = format!("note: see {MARKER}");
    let lines = ["---", "---", "--- ", "", "name: é", "# Title", &quoted].map(str::to_owned);
    let lines = proptest::collection::vec(proptest::sample::select(lines.to_vec()), 0..5);
    (lines, any::<[bool; 4]>()).prop_map(|(lines, [bom, frontmatter, crlf, ended])| {
        let when = |wanted: bool, text: &'static str| if wanted { text } else { "" };
        let text = [
            when(bom, "\u{feff}"),
            when(frontmatter, "---\n"),
            &lines.join("\n"),
            when(ended, "\n"),
        ]
        .concat();
        if crlf { text.replace('\n', "\r\n") } else { text }
    })
}

fn lines(text: &str) -> Vec<&str> {
    text.trim_start_matches('\u{feff}').lines().collect()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn in_any_file_it_adds_one_line_once_and_changes_no_digest(text in saved_file()) {
        let project = Project::empty();
        project.skill("greet", "").write(SKILL_FILE, &text);
        project.sh("skillexam waive greet --reason 'binds the content' && skillexam mark").exits(0);
        let marked = project.read(SKILL_FILE);
        let (markers, rest): (Vec<_>, Vec<_>) =
            lines(&marked).into_iter().partition(|line| *line == MARKER);
        prop_assert_eq!((markers.len(), rest), (1, lines(&text)));
        prop_assert_eq!(marked.starts_with('\u{feff}'), text.starts_with('\u{feff}'));
        let crlf_lines = if text.contains('\r') { marked.matches('\n').count() } else { 0 };
        prop_assert_eq!(marked.matches("\r\n").count(), crlf_lines);
        project.sh("skillexam mark && skillexam gate --all").exits(0);
        prop_assert_eq!(project.read(SKILL_FILE), marked);
    }
}
