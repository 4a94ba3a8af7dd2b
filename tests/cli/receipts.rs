//! What keeps a receipt fresh, and what makes it stale.

use filetime::{FileTime, set_file_mtime};

use crate::project::{EXAM, EXAM_FILE, Project, SKILL, SKILL_FILE};

/// A skill with one of everything that a digest covers, examined and committed.
fn examined() -> Project {
    let project = Project::in_git();
    project
        .write(&format!("{SKILL}/exam/app/main.rs"), "fn main() {}\n")
        .write(&format!("{SKILL}/exam/check.sh"), "true\n");
    project
        .write(&format!("{SKILL}/tool.sh"), "true\n")
        .write("lib/shared.py", "pass\n")
        .write(".gitignore", "*.log\n");
    let scenario =
        "fixture = 'exam/app'\ncriteria = [{ command = ['sh', '{exam}/exam/check.sh'] }, ";
    project.write(
        EXAM_FILE,
        format!("covers = ['lib/shared.py']\n{}", EXAM.replace("criteria = [", scenario)),
    );
    project.commit().skillexam(&["run"]).exits(0);
    project.commit();
    project
}

#[test]
fn these_leave_it_covered() {
    let project = examined();
    for change in [
        "touch $skill/SKILL.md lib/shared.py",
        "sed 's/$/\r/' $skill/SKILL.md > crlf && cp crlf $skill/SKILL.md",
        "sed 's/$/\r/' $skill/exam.toml > crlf && cp crlf $skill/exam.toml",
        "echo '# a comment' >> $skill/exam.toml",
        "skillexam mark",
        "mkdir -p $skill/__pycache__ $skill/node_modules $skill/evals && touch $skill/__pycache__/a.pyc $skill/node_modules/a $skill/evals/notes",
        "touch $skill/.DS_Store $skill/.SKILL.md.swp $skill/debug.log $skill/exam/run.log",
    ] {
        project.sh(&format!("skill={SKILL}; {change}")).exits(0);
        assert_eq!(project.state_of(SKILL), "passed", "{change}");
    }
}

#[test]
fn a_fresh_clone_is_covered() {
    examined()
        .sh("git clone -q . ../clone && cd ../clone && skillexam gate --all")
        .exits(0)
        .says("1 subject checked");
}

#[test]
fn these_make_it_stale_until_they_are_undone() {
    let project = examined();
    for change in [
        "echo >> $skill/SKILL.md",
        "touch $skill/new.md",
        "rm $skill/tool.sh",
        "mv $skill/tool.sh $skill/renamed.sh",
        "chmod +x $skill/tool.sh",
        "echo >> lib/shared.py",
        "echo >> $skill/exam/app/main.rs",
        "echo >> $skill/exam/check.sh",
        "touch $skill/exam/helper",
        "sed 's/Greet Ada/Greet Bo/' $skill/exam.toml > new && mv new $skill/exam.toml",
    ] {
        project.sh(&format!("skill={SKILL}; {change}")).exits(0);
        assert_eq!(project.state_of(SKILL), "pending", "{change}");
        project.sh("git checkout -q . && git clean -qfd").exits(0);
        assert_eq!(project.state_of(SKILL), "passed", "{change}");
    }
}

#[test]
fn one_byte_is_enough_even_with_the_old_modification_time() {
    let project = examined();
    let modified =
        FileTime::from_last_modification_time(&project.path(SKILL_FILE).metadata().unwrap());
    project.write(SKILL_FILE, project.read(SKILL_FILE).replace("hello.", "hello!"));
    set_file_mtime(project.path(SKILL_FILE), modified).unwrap();
    project.skillexam(&["gate"]).exits(1).says("skillexam run --pending");
}

#[test]
fn by_time_a_receipt_must_also_be_newer_than_the_last_modification() {
    let project = Project::with_skill();
    project.append("skillexam.toml", "[gate]\nfreshness = 'time'\n").skillexam(&["run"]).exits(0);
    assert_eq!(project.state_of(SKILL), "passed");
    set_file_mtime(project.path(SKILL_FILE), FileTime::now()).unwrap();
    assert_eq!(project.state_of(SKILL), "pending");
    project.skillexam(&["run", "--pending"]).exits(0).says("1 trial");
    assert_eq!(project.state_of(SKILL), "passed");
}

#[test]
fn adding_a_scenario_costs_one_scenario() {
    let project = examined();
    project.append(EXAM_FILE, &EXAM.replace("greets", "another"));
    project.skillexam(&["run", "--pending"]).exits(0).says("1 trial of 2 scenarios");
    assert_eq!(project.state_of(SKILL), "passed");
    project.skillexam(&["run", "--pending"]).exits(0).says("Nothing to run");
}

#[test]
fn a_receipt_holds_no_absolute_path_and_nothing_of_the_transcript() {
    let project = Project::with_skill();
    project.agent("echo \"TRANSCRIPT-WORDS in $PWD\"");
    let run = project.skillexam(&["run", "--json"]).exits(1).json();
    let receipt = project.read(run["exams"][0]["receipt"].as_str().unwrap());
    assert!(receipt.starts_with("{\n  \"schema\": 1,"), "{receipt}");
    assert!(!receipt.contains("TRANSCRIPT-WORDS") && !receipt.contains("\"/"), "{receipt}");
    assert_eq!(project.records().len(), 1);
}

#[test]
fn a_receipt_has_a_line_for_each_scenario_and_is_marked_as_generated() {
    let project = Project::in_git();
    let exam = ["a", "b"].map(|id| crate::project::EXAM.replace("greets", id)).concat();
    project.write(EXAM_FILE, format!("trials = 3\n{exam}")).commit();
    let session = project.session("a");
    session.shell("skillexam run").exits(0);
    let receipt = std::fs::read_to_string(&project.records()[0]).unwrap();
    let scenarios = receipt.lines().filter(|line| line.contains("\"trials\""));
    assert_eq!(scenarios.map(|line| line.matches("verdicts").count()).collect::<Vec<_>>(), [3, 3]);
    assert!(receipt.lines().count() < 25, "{receipt}");

    let attribute = |path: &str| project.sh(&format!("git check-attr linguist-generated {path}"));
    attribute("receipts/passed/*/*").says("linguist-generated: true");
    attribute("receipts/waivers/any.json").says("linguist-generated: unspecified");
    session.may_stop();
    for command in ["gate --all", "gate --since HEAD", "review", "prune", "status"] {
        project.sh(&format!("skillexam {command}")).exits(0).never_says("gitattributes");
    }
    project.write("receipts/.gitattributes", "").skillexam(&["run"]).exits(0);
    assert_eq!(project.read("receipts/.gitattributes"), "");
}
