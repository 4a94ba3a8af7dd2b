use serde_json::{Value, json};

use super::in_skill;
use crate::project::{EXAM_FILE, Project, SKILL_FILE};

const HEAD: &str = "---\nname: greet\ndescription: Greets people.\n---\n";

/// Each finding as `rule:line`, without those about the marker.
fn found(project: &Project) -> Vec<String> {
    let run = project.skillexam(&["lint", "--json"]);
    let findings = run.json()["findings"].as_array().unwrap().clone();
    assert_eq!(run.code, Some(findings.iter().any(|it| it["severity"] == "error").into()));
    assert!(findings.iter().all(|it| it["fix"] != "" && it["file"] != ""));
    let line = |it: &Value| format!("{}:{}", it["rule"].as_str().unwrap(), it["line"]);
    findings.iter().filter(|it| it["rule"] != "missing-marker").map(line).collect()
}

fn exam(prompt: &str, rest: &str) -> String {
    format!(
        "[[scenario]]\nid = \"a\"\nincident = \"It was rude.\"\nprompt = \"{prompt}\"\n{rest}\n"
    )
}

#[test]
fn faults_in_exams() {
    let greets = r#"criteria = ["It greets her by name."]"#;
    let cases: &[(String, &[&str])] = &[
        (exam("Greet Ada.", greets), &[]),
        (String::new(), &["no-scenarios:1"]),
        (exam("Hi.", ""), &["no-criteria:2"]),
        (exam("Hi.", r#"invoke = "never""#), &[]),
        (exam("Hi.", "critera = []"), &["broken-exam:5"]),
        (exam("Hi.", r#"criteria = [{ command = ["{exam}/gone.sh"] }]"#), &["broken-exam:2"]),
        (exam("Hi.", greets).replace("incident", "note"), &["no-incident:2"]),
        (exam("Hi.", &format!("fixture = \"gone\"\n{greets}")), &["missing-fixture:2"]),
        (exam("Hi.", &format!("attach.a = \"gone\"\n{greets}")), &["missing-fixture:2"]),
        (exam("Hi.", r#"criteria = [{ unsupported = "x" }]"#), &["unsupported-criterion:2"]),
        (
            exam("Hi.", r#"criteria = [{ reply = { contains = "I have saved your file" } }]"#),
            &["pins-wording:2"],
        ),
        (exam("Hi.", r#"criteria = ['It says "good morning to you".']"#), &["pins-wording:2"]),
        (exam("Hi.", r#"criteria = [{ reply = { contains = "snapshot 41" } }]"#), &[]),
        (
            exam("Say hello.", r#"criteria = [{ reply = { contains = "hello" } }]"#),
            &["given-away:2"],
        ),
        (
            exam(
                "Fix it, and run the tests before you commit.",
                r#"criteria = ["It must run the tests before you commit."]"#,
            ),
            &["given-away:2", "words-suffice:2"],
        ),
        (
            exam("Hi.", r#"criteria = ["It does not swear.", { not_called = { role = "web" } }]"#),
            &["only-must-not:2"],
        ),
        (exam("Hi.", r#"criteria = ["It does not swear.", "It greets."]"#), &[]),
    ];
    let project = Project::with_skill();
    for (text, expected) in cases {
        assert_eq!(found(project.write(EXAM_FILE, text)), *expected, "{text}");
    }
}

#[test]
fn a_criterion_about_a_deed_is_advised_to_need_an_action() {
    let project = Project::with_skill();
    let is_advised = |criterion: String| {
        let text = exam("Hi.", &format!("criteria = [{criterion}, 'It greets.']"));
        found(project.write(EXAM_FILE, text)) == ["words-suffice:2"]
    };
    for deed in [
        "It runs the tests after the edit.",
        "The agent first reads config.yaml.",
        "Creates a new branch before committing",
        "It saved the notes.",
    ] {
        assert!(is_advised(format!("{deed:?}")), "{deed}");
        assert!(!is_advised(format!("{{ judge = {deed:?}, needs = 'action' }}")), "{deed}");
    }
    for other in [
        "It explains how to run the tests.",
        "It writes a friendly summary.",
        "It does not push.",
        "It deletes no files.",
        "It pushes back on the plan.",
        "It commits only if the tests pass.",
    ] {
        assert!(!is_advised(format!("{other:?}")), "{other}");
    }
}

#[test]
fn faults_in_skills() {
    let cases: &[(String, &[&str])] = &[
        (HEAD.into(), &[]),
        ("Say hello.".into(), &["no-frontmatter:1"]),
        (format!("<!-- generated -->\n{HEAD}"), &["frontmatter-not-first:2"]),
        (format!("\u{feff}{HEAD}"), &["byte-order-mark:1"]),
        (HEAD.replace("people.", "people: warmly"), &["invalid-yaml:3"]),
        (HEAD.replace("name: greet\n", ""), &["missing-name:1"]),
        (HEAD.replace("greet", "Greet_All"), &["invalid-name:2"]),
        (HEAD.replace("greet", "wave"), &["name-mismatch:2"]),
        (HEAD.replace("Greets people.", ""), &["missing-description:1"]),
        (HEAD.replace("Greets", &"x".repeat(1024)), &["invalid-field:3"]),
        (format!("{HEAD}{}", "Bow.\n".repeat(500)), &["long-skill:1"]),
        (
            format!("{HEAD}[a](<my guide.md>) [b](my%20guide.md#top)\n[c](references/gone.md)"),
            &["dead-link:6"],
        ),
        (
            format!(
                "{HEAD}`[a](a.md)` [b](https://example.com/b.md) [c](url) [w](wiki/page) [d](#d)\n````\n```\n[e](e.md)\n````"
            ),
            &[],
        ),
    ];
    let project = super::bare_skill();
    project.write(&in_skill("my guide.md"), "Bow.");
    for (text, expected) in cases {
        assert_eq!(found(project.write(SKILL_FILE, text)), *expected, "{text}");
    }
    project
        .write(SKILL_FILE, HEAD)
        .sh("cd .claude/skills/greet && mv SKILL.md x && mv x skill.md")
        .exits(0);
    assert_eq!(found(&project), ["file-name-case:1"]);
    project.sh("cd .claude/skills/greet && mv skill.md x && ln -s x SKILL.md").exits(0);
    assert_eq!(found(&project), ["linked-skill-file:1"]);
}

#[test]
fn an_exam_whose_subject_is_gone_and_a_missing_marker() {
    let project = Project::with_skill();
    project.write(EXAM_FILE, exam("Hi.", r#"criteria = ["It greets."]"#));
    project.skillexam(&["lint"]).exits(0).says("missing-marker").says("skillexam mark");
    project.skillexam(&["mark"]).exits(0);
    project.skillexam(&["lint", "greet", "--strict"]).exits(0);
    project.write("exams/old.toml", "\nsubject = \"skills/gone\"\n");
    assert_eq!(found(&project), ["orphaned-exam:2"]);
}

#[test]
fn the_settings_allow_a_rule_everywhere_or_in_one_place() {
    let project = Project::empty();
    project.write("skills/old/SKILL.md", "Bow.").write("skills/new/SKILL.md", "Bow.");
    project.write("skillexam.toml", "[lint.allow_in]\n\"skills/old\" = [\"no-frontmatter\"]\n");
    let report = project.skillexam(&["lint", "--json"]).exits(1).json();
    assert_eq!(
        json!([report["errors"], report["allowed"], report["findings"][0]["file"]]),
        json!([1, 1, "skills/new/SKILL.md"])
    );
    project
        .write("skillexam.toml", "[lint]\nallow = [\"no-frontmatter\"]\n")
        .skillexam(&["lint"])
        .exits(0);
    project.write("skillexam.toml", "[lint]\nallow = [\"no-frontmater\"]\n");
    project.skillexam(&["lint"]).exits(2).says("did you mean `no-frontmatter`");
}

#[test]
fn every_rule_is_documented() {
    let (rules, docs) = (
        include_str!("../../../src/lint/rules.rs"),
        include_str!("../../../docs/reference/lint.md"),
    );
    let names: Vec<_> =
        rules.lines().filter_map(|line| line.strip_suffix("\",")?.split('"').nth(1)).collect();
    assert!(names.len() > 20);
    for name in names {
        assert!(docs.contains(&format!("| `{name}` |")), "{name}");
    }
}

#[test]
fn our_own_skill_is_clean() {
    let project = Project::empty();
    project
        .sh(&format!(
            "mkdir skills && cp -R '{}/skills/skillexam' skills",
            env!("CARGO_MANIFEST_DIR")
        ))
        .exits(0);
    project.skillexam(&["lint", "--strict"]).exits(0).says("Checked 1 subject");
    assert_eq!(super::listed(&project)["scenarios"], 5);
}

#[test]
fn a_check_that_cannot_fail_and_a_bare_number_are_refused_with_the_fix() {
    let project = super::bare_skill();
    let exam =
        "[[scenario]]\nid = 'a'\nprompt = 'Go.'\ncriteria = [{ reply = { matches = '' } }]\n";
    project.write(&super::in_skill("exam.toml"), exam);
    project.skillexam(&["lint"]).exits(1).says("empty pattern");
    project.write("skillexam.toml", "[run]\ntimeout = 30\n");
    project.skillexam(&["lint"]).exits(2).says("\"90s\"");
}

#[test]
fn off_and_no_are_words_in_frontmatter() {
    let project = super::bare_skill();
    project.write(".claude/skills/off/SKILL.md", "---\nname: off\ndescription: no\n---\nRest.\n");
    project.skillexam(&["lint", ".claude/skills/off", "--strict"]).exits(0);
}

#[test]
fn a_link_of_another_name_is_no_mismatch() {
    let project = Project::with_skill();
    project.sh("ln -s greet .claude/skills/alias && skillexam lint").never_says("name-mismatch");
    project.sh("sed -i.old 's/name: greet/name: wave/' .claude/skills/greet/SKILL.md").exits(0);
    project.skillexam(&["lint"]).says("name-mismatch");
}
