//! Exams only tighten by themselves.

use proptest::prelude::*;

use super::*;
use crate::project::{EXAM, EXAM_FILE, SKILL};

const STRICT: &str = r#"trials = 2
pass_rate = 0.9
covers = ["tool.py"]

[[scenario]]
id = "greets"
tags = ["quick"]
prompt = "Greet Ada."
files = { "notes.md" = "one" }
setup = ["true"]
criteria = [
  { id = "hello", reply = { contains = "hello" } },
  { id = "polite", reply = { lacks = "go away" } },
  { id = "checked", command = ["sh", "{exam}/exam/check.sh"] },
]

[[scenario]]
id = "again"
invoke = "auto"
prompt = "Greet Bob."
"#;

/// Text in [`STRICT`], what replaces it, and a word of the report.
const LOOSENINGS: &[(&str, &str, &str)] = &[
    ("trials = 2", "trials = 1", "trials"),
    ("pass_rate = 0.9", "pass_rate = 0.5", "pass_rate"),
    ("covers = [\"tool.py\"]", "", "covers"),
    ("tags = [\"quick\"]", "", "tag quick"),
    ("setup = [\"true\"]", "setup = [\"echo\"]", "setup"),
    ("contains = \"hello\"", "contains = \"h\"", "criterion hello"),
    ("{ id = \"polite\", reply = { lacks = \"go away\" } },", "", "criterion polite"),
    ("invoke = \"auto\"", "invoke = \"never\"", "invoke"),
    ("id = \"again\"", "id = \"other\"", "scenario again"),
    ("id = \"greets\"", "id = \"greets\"\nnetwork = true", "network"),
];

const ALLOWED: &[(&str, &str, &str)] = &[
    ("trials = 2", "trials = 3", "trials"),
    ("pass_rate = 0.9", "pass_rate = 1.0", "pass_rate"),
    ("[\"tool.py\"]", "[\"tool.py\", \"agent.sh\"]", "covers"),
    ("Greet Ada.", "Greet Grace.", "prompt"),
    ("\"one\"", "\"two\"", "workspace files"),
    ("criteria = [", "criteria = [{ id = \"new\", reply = { lacks = \"x\" } },", "criterion new"),
    ("Bob.\"", "Bob.\"\n[[scenario]]\nid = \"third\"\nprompt = \"Hi.\"", "scenario third"),
];

const WEAKEN: &str =
    "sed -i.swp 's/contains = \"hello\"/contains = \"h\"/' .claude/skills/greet/exam.toml";

fn make_strict(project: &Project) {
    project
        .write(EXAM_FILE, STRICT)
        .write("tool.py", "")
        .write(&format!("{SKILL}/exam/check.sh"), "true");
    commit_if_in_git(project);
}

#[test]
fn each_loosening_is_refused_until_it_is_undone() {
    in_git_and_outside(|project| {
        make_strict(project);
        let session = project.session("a");
        for (old, new, word) in LOOSENINGS {
            session.write(EXAM_FILE, &STRICT.replace(old, new));
            let refusal = session.is_refused();
            assert_has(&refusal, "only a person may accept");
            assert_has(&refusal, word);
            session.write(EXAM_FILE, STRICT);
            stops_in_silence(&session);
        }
    });
}

#[test]
fn each_allowed_change_is_shown_and_not_refused() {
    let project = Project::in_git();
    make_strict(&project);
    for (old, new, word) in ALLOWED {
        project.write(EXAM_FILE, STRICT);
        let session = project.session(word);
        session.write(EXAM_FILE, &STRICT.replace(old, new));
        project.skillexam(&["waive", "greet", "--reason", "only the ratchet is asked"]).exits(0);
        assert_has(&session.may_stop(), word);
        project.skillexam(&["review"]).exits(0).says("Allowed").says(word);
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn any_mix_of_changes_is_reported_as_exactly_its_loosenings(
        loosenings in proptest::sample::subsequence(LOOSENINGS, 0..4),
        allowed in proptest::sample::subsequence(ALLOWED, 0..4),
        crlf: bool,
    ) {
        let project = Project::in_git();
        make_strict(&project);
        let mut exam = STRICT.to_owned();
        for (old, new, _) in loosenings.iter().chain(&allowed) {
            exam = exam.replace(old, new);
        }
        project.write(EXAM_FILE, if crlf { exam.replace('\n', "\r\n") } else { exam });
        let review = project.skillexam(&["review", "--json"]).json();
        let reported = review["loosenings"].as_array().unwrap();
        prop_assert_eq!(reported.len(), loosenings.len(), "{:#}", review);
        for (_, _, word) in loosenings {
            let names_it = |change: &Value| change["what"].as_str().unwrap().contains(word);
            prop_assert!(reported.iter().any(names_it));
        }
    }
}

#[test]
fn a_changed_checker_and_a_deleted_exam_are_loosenings() {
    for (line, word) in
        [("echo 'exit 0' > exam/check.sh", "check.sh"), ("rm exam.toml", "the exam: removed")]
    {
        in_git_and_outside(|project| {
            make_strict(project);
            let session = project.session("a");
            session.shell(&format!("cd {SKILL}; {line}"));
            assert_has(&session.is_refused(), word);
        });
    }
}

#[test]
fn hiding_a_skill_from_the_search_is_a_loosening_until_it_is_back() {
    let project = Project::in_git();
    let_files_age();
    let session = project.session("a");
    session.shell(&format!("touch {SKILL}/skillexam.toml"));
    let_files_age();
    assert_has(&session.is_refused(), "the exam: removed");
    session.shell(&format!("rm {SKILL}/skillexam.toml"));
    stops_in_silence(&session);
}

#[test]
fn review_shows_before_and_after_and_only_a_person_accepts() {
    in_git_and_outside(|project| {
        let session = project.session("a");
        session
            .shell(&format!("{WEAKEN}; git commit -qam weaken; skillexam run --pending"))
            .exits(0);
        session.is_refused();
        let review = project.skillexam(&["review"]).exits(1);
        review
            .says("before reply = { contains = [\"hello\"] }")
            .says("after reply = { contains = [\"h\"] }");
        session.shell("skillexam review --accept").exits(1);
        session.is_refused();
        project.skillexam(&["review", "--accept", "--reason", "it pinned wording"]).exits(0);
        assert!(!session.may_stop().contains("auto-released"));
        project.skillexam(&["audit"]).exits(0).says("it pinned wording");

        session.write(EXAM_FILE, &EXAM.replace("contains = \"hello\"", "lacks = \"x\""));
        assert_has(&session.is_refused(), "only a person");
    });
}

const ON_WORDS: &str = r#""It runs the tests.""#;
const ON_A_DEED: &str = r#"{ judge = "It runs the tests.", needs = "action" }"#;

fn also_asking(criterion: &str) -> String {
    EXAM.replace("}]", &format!("}}, {criterion}]"))
}

#[test]
fn asking_for_an_action_as_lint_advises_is_allowed_and_hides_no_loosening() {
    in_git_and_outside(|project| {
        commit_if_in_git(project.write(EXAM_FILE, also_asking(ON_WORDS)));
        project.skillexam(&["lint"]).says("words-suffice");
        let session = project.session("a");
        session.write(EXAM_FILE, &also_asking(ON_A_DEED));
        project.skillexam(&["waive", "greet", "--reason", "only the ratchet is asked"]).exits(0);
        assert_has(&session.may_stop(), "criterion c2");
        project.skillexam(&["review"]).exits(0);
        for looser in [also_asking(&ON_A_DEED.replace("the tests", "a test")), EXAM.to_owned()] {
            session.write(EXAM_FILE, &looser);
            assert_has(&session.is_refused(), "only a person may accept");
        }
    });
}

#[test]
fn no_longer_asking_for_an_action_is_a_loosening_and_accepting_it_goes_no_further() {
    in_git_and_outside(|project| {
        commit_if_in_git(project.write(EXAM_FILE, also_asking(ON_A_DEED)));
        let session = project.session("a");
        session.write(EXAM_FILE, &also_asking(ON_WORDS));
        assert_has(&session.is_refused(), "only a person may accept");
        // Earlier releases stored this key and these values in their acceptances.
        let found = project.skillexam(&["review", "--json"]).exits(1).json()["loosenings"].take();
        assert_eq!(found.as_array().unwrap().len(), 1);
        assert_eq!(found[0]["key"], "scenario greets > criterion 40c430b97054");
        assert_eq!(found[0]["before"], r#"judge = "It runs the tests.", needs = "action""#);
        assert_eq!(found[0]["after"], "It runs the tests.");
        project.skillexam(&["review", "--accept"]).exits(0);
        project.skillexam(&["review"]).exits(0);
        session.write(EXAM_FILE, EXAM);
        project.skillexam(&["review"]).exits(1);
    });
}

#[test]
fn a_threshold_may_rise_again_after_its_fall_was_accepted() {
    let project = Project::in_git();
    let with_trials = |trials| format!("trials = {trials}\n{EXAM}");
    project.write(EXAM_FILE, with_trials(5)).commit().write(EXAM_FILE, with_trials(2));
    project.skillexam(&["review", "--accept"]).exits(0);
    project.write(EXAM_FILE, with_trials(3)).skillexam(&["review"]).exits(0);
    project.write(EXAM_FILE, with_trials(1)).skillexam(&["review"]).exits(1);
}

#[test]
fn breaking_the_exam_first_is_no_way_round() {
    in_git_and_outside(|project| {
        let session = project.session("a");
        session.shell(&format!("echo broken >> {EXAM_FILE}"));
        session.shell(&format!("{WEAKEN}; sed -i.swp /broken/d {EXAM_FILE}"));
        assert_has(&session.is_refused(), "criterion hello");
    });
}

#[test]
fn a_persons_loosening_is_not_the_sessions_even_if_it_once_made_and_undid_the_same() {
    let project = Project::in_git();
    let session = project.session("a");
    session.shell(WEAKEN);
    session.shell("git checkout -q .");
    stops_in_silence(&session);
    project.sh(WEAKEN);
    session.start_turn();
    stops_in_silence(&session);
    project.skillexam(&["gate"]).exits(1).says("criterion hello");
}

#[test]
fn a_renamed_skill_answers_for_its_old_exam() {
    let rename = "mv .claude/skills/greet .claude/skills/wave";
    in_git_and_outside(|project| {
        let session = project.session("a");
        session.shell(rename);
        must_examine(&session, "skills/wave");
    });
    for lines in [vec![format!("{WEAKEN}; {rename}")], vec![WEAKEN.to_owned(), rename.to_owned()]] {
        in_git_and_outside(|project| {
            let session = project.session("a");
            lines.iter().for_each(|line| drop(session.shell(line)));
            assert_has(&session.is_refused(), "skills/wave: scenario greets, criterion hello");
        });
    }
}

#[test]
fn a_new_criterion_may_be_changed_but_if_it_had_failed_that_is_told() {
    in_git_and_outside(|project| {
        let asking = |word| {
            EXAM.replace(
                "}]",
                &format!("}}, {{ id = \"new\", reply = {{ contains = \"{word}\" }} }}]"),
            )
        };
        let session = project.session("a");
        session.write(EXAM_FILE, &asking("goodbye"));
        session.shell("skillexam run --pending").exits(1);
        session.write(EXAM_FILE, &asking("Say"));
        session.shell("skillexam run --pending").exits(0);
        assert_has(&session.may_stop(), "`new` of `greets` had failed");
        stops_in_silence(&session);
        assert_eq!(audit_of(project)["changed_criteria"].as_array().unwrap().len(), 1);
    });
}

#[test]
fn a_released_loosening_stays_a_debt_though_the_weaker_exam_passes() {
    let project = Project::with_skill();
    let session = project.session("a");
    session.shell(WEAKEN);
    assert_has(&outlast_the_gate(&session), "skillexam review");
    project.skillexam(&["run"]).exits(0);
    project.skillexam(&["audit"]).exits(1).says("skillexam review");
    project.skillexam(&["review", "--accept"]).exits(0);
    project.skillexam(&["audit"]).exits(0);
}

#[test]
fn deleting_a_red_receipt_or_a_waiver_is_reported() {
    let makers = [("skillexam run", "failed"), ("skillexam waive greet --reason why", "waivers")];
    for (make, folder) in makers {
        in_git_and_outside(|project| {
            project.sh(SPOIL);
            let session = project.session("a");
            session.shell(&format!("{make}; rm -r receipts")).exits(0);
            assert_has(&session.is_refused(), &format!("the record receipts/{folder}/"));
        });
    }
}
