//! What the HTML report holds. `tests/live/team/page.rs` has a browser look at it.

use serde_json::json;

use super::reports::in_order;
use crate::project::{EXAM, EXAM_FILE, Project, SETTINGS, SKILL_FILE};

const CARD: &str = "exam:.claude/skills/greet:greets:command";

/// The page of a new run, without its head.
#[track_caller]
fn page(project: &Project, flags: &[&str], code: i32) -> String {
    project.skillexam(&[&["run", "--report", "html=r.html"], flags].concat()).exits(code);
    project.read("r.html").split_once("<body>").unwrap().1.to_owned()
}

fn speak_jsonl(project: &Project) {
    let settings = SETTINGS.replace("[run]", "format = \"jsonl\"\n[run]\nconfirm = 0");
    project.write("skillexam.toml", settings);
}

#[test]
fn a_picture_is_in_the_page_and_an_agents_markup_is_not() {
    let project = Project::with_skill();
    project.agent(
        r#"printf 'GIF89a\377\0' > chart.GIF; printf '\377\0\0\1' > data.bin; echo hello
        echo '<svg onload="go()"/>' > plan.svg; echo '<iframe src=x>' > index.html"#,
    );
    let page = page(&project, &[], 0);
    in_order(
        &page,
        &[
            r#"<img src="data:image/gif;base64,R0lGODlh/wA=""#,
            "Not shown here (4 bytes). It is in .skillexam/runs/",
            "iframe src=x",
            r#"<img src="data:image/svg+xml;base64,"#,
        ],
    );
    assert!(!page.contains("<svg") && !page.contains("<iframe") && !page.contains("[binary"));
}

#[test]
fn a_picture_that_is_too_large_is_named() {
    let project = Project::with_skill();
    let page = page(project.agent("head -c 4000000 /dev/zero > big.png; echo hello"), &[], 0);
    assert!(page.contains("Not shown here (4000000 bytes)") && page.len() < 100_000);
}

#[test]
fn both_arms_are_shown_with_their_transcripts_and_costs() {
    let project = Project::in_git();
    speak_jsonl(&project);
    project.agent(
        r#"echo '{"type":"skill","name":"greet"}'; echo '{"type":"usage","cost_usd":0.25}'
        echo "{\"type\":\"message\",\"text\":\"I $(tail -n 1 "$SKILLEXAM_SUBJECT/SKILL.md")\"}""#,
    );
    project.write(EXAM_FILE, format!("trials = 4\n{EXAM}"));
    project.write(SKILL_FILE, project.read(SKILL_FILE).replace("hello", "goodbye"));
    let page = page(&project, &["--against", "HEAD"], 1);
    let arms = ["at HEAD", "4 trials", "$1.00", "I Say hello.", ">now<", "$1.00", "I Say goodbye."];
    in_order(
        &page,
        &[&["badge worse", "p = 0.029"], &arms[..], &[">at HEAD</span>", "$1.00", "$2.00"]]
            .concat(),
    );
}

#[test]
fn an_arm_that_was_kept_is_shown_whole_and_is_not_charged_again() {
    let project = Project::in_git();
    speak_jsonl(&project);
    project.agent(
        r#"echo '{"type":"skill","name":"greet"}'; echo '{"type":"usage","cost_usd":0.25}'
        printf 'GIF89a\377\0' > chart.gif
        echo "{\"type\":\"message\",\"text\":\"I $(tail -n 1 "$SKILLEXAM_SUBJECT/SKILL.md")\"}""#,
    );
    project.write(SKILL_FILE, project.read(SKILL_FILE).replace("hello", "goodbye"));
    assert!(!page(&project, &["--against", "HEAD"], 1).contains("earlier run"));
    let arm = ["at HEAD", "1 trial kept from an earlier run", "I Say hello.", "<img", ">now<"];
    let costs = ["paid for by an earlier run", "$0.25", "Spent in this run", "$0.25"];
    in_order(&page(&project, &["--against", "HEAD"], 1), &[&arm[..], &costs].concat());
    let one_more = page(&project, &["--against", "HEAD", "--trials", "2"], 1);
    in_order(&one_more, &["2 trials (1 kept from", "(kept)", "Spent in this run", "$0.75"]);
}

#[test]
fn the_trials_that_face_each_other_show_which_way_the_arms_differ() {
    let project = Project::in_git();
    project.append("skillexam.toml", "jobs = 1\n").append(SKILL_FILE, "Be warm.\n");
    // The arms take turns, so the new one passes twice and the old one once.
    project.agent_in_turn(&[
        "echo no",
        "echo hello",
        "echo hello",
        "echo no",
        "echo hello",
        "echo no",
    ]);
    let page = page(&project, &["--against", "HEAD", "--trials", "3"], 1);
    let open = r#"<details class="trial" open>"#;
    in_order(&page, &["badge leans-up", "<b>now:</b>", open, "Trial 2 failed", ">now<", open]);
    assert!(page.rsplit(open).next().unwrap().split("</b>").next().unwrap().ends_with("2 passed"));
}

#[test]
fn a_comparison_that_was_saved_without_a_test_is_still_only_a_lean() {
    let project = Project::in_git();
    project.write(SKILL_FILE, project.read(SKILL_FILE).replace("hello", "goodbye"));
    let run = project.skillexam(&["run", "--against", "HEAD", "--json"]).exits(1).json();
    let log = format!(".skillexam/runs/{}/events.jsonl", run["id"].as_str().unwrap());
    let events = project.read(&log).replace(r#""test":"#, r#""a":"#);
    project.write(&log, events.replace(r#""baseline_trials":"#, r#""b":"#));
    let report = project.skillexam(&["report", "--format", "html=-"]).exits(0);
    in_order(&report.stdout, &[">leans down<", "4 trials would tell", "No trial was saved"]);
}

#[test]
fn every_trial_can_be_read_and_the_page_says_which_are_counted() {
    let project = Project::with_skill();
    let count = project.path("count").display().to_string();
    project.agent(&format!("echo >> '{count}'; echo reply $(wc -l < '{count}')."));
    project.skillexam(&["run"]).exits(1);
    in_order(
        &page(&project, &[], 1),
        &[
            "0 of 2 counted trials passed",
            "including 1 from earlier runs",
            "Not counted: 2 confirming trials.",
            "Trial 1 failed",
            "reply 4.",
            "(confirming)",
            "reply 5.",
            "Trial 3 failed",
            "reply 6.",
        ],
    );
}

#[test]
fn a_scenario_that_stopped_early_says_so() {
    let project = Project::with_skill();
    project.agent("echo no").append("skillexam.toml", "jobs = 1\n");
    let page = page(project.write(EXAM_FILE, format!("trials = 8\n{EXAM}")), &[], 1);
    let stop = "It stopped after 3 of 8 trials, since the rest could not have made it pass.";
    in_order(&page, &["0 of 1 counted trial passed", "2 confirming trials", stop]);
}

#[test]
fn a_skipped_scenario_is_counted_and_keeps_its_link() {
    let project = Project::with_skill();
    let skip = "skip = \"the <tracker> is down\"\n";
    project.write(EXAM_FILE, EXAM.replace("greets", "again") + EXAM + skip);
    let row = [&format!(r#"id="{CARD}""#), "the &#60;tracker&#62; is down", "the gate is shut"];
    let counts =
        ["1 passed,</span> <span>1 skipped", "skipped <b>1</b>", r##""#skipped">1 skipped"##];
    in_order(&page(&project, &[], 0), &[&counts[..], &row].concat());

    project.write(EXAM_FILE, EXAM.to_owned() + skip);
    in_order(
        &page(&project, &[], 0),
        &[r#"class="skipped""#, "<h1><span>1 skipped<", "the gate is shut"],
    );
}

#[test]
fn a_large_run_lists_what_needs_a_look_and_folds_the_rest() {
    let project = Project::with_skill();
    let scenario = |number: usize| EXAM.replace("greets", &format!("s{number}"));
    let skipped = (14..18).map(|number| scenario(number) + "skip = \"later\"\n");
    let exam = (0..13).map(scenario).chain([scenario(13).replace("= \"hello\" }", "= \"bye\" }")]);
    let page = page(project.write(EXAM_FILE, exam.chain(skipped).collect::<String>()), &[], 1);
    let (overview, cards) = page.split_once("</table>").unwrap();
    in_order(
        overview,
        &["2 more notices", "1 failed, 13 passed, 4 skipped", ">s13<", "missed hello"],
    );
    assert!(!overview.contains(">s0<"));
    in_order(cards, &["<b>s13</b>", r#"class="passes""#, "13 passed", "<b>s0</b>"]);
}

#[test]
fn a_link_opens_the_same_scenario_in_the_next_report() {
    let project = Project::with_skill();
    let card = format!(r#"id="{CARD}""#);
    assert!(page(&project, &[], 0).contains(&card));
    project.skill("a:b c", "Say nothing.");
    let page = page(&project, &[], 1);
    let other = r#"id="exam:.claude/skills/a~3ab~20c:greets:command""#;
    in_order(&page, &[other, "<b>greets</b>", r#""subject">.claude/skills/greet<"#, &card]);
}

#[test]
fn an_invalid_scenario_has_its_cause_beside_it_and_leaves_no_green_mark() {
    let project = Project::with_skill();
    let crashes = EXAM.replace("greets", "crashes").replace("Greet", "Crash");
    project.append(EXAM_FILE, &crashes).agent("! grep -q Crash && echo hello");
    project.skillexam(&["run"]).exits(3);
    let page = page(&project, &["--report", "md=r.md"], 3);
    in_order(
        &page,
        &[r#">invalid</a> <span class="why">agent-error"#, "mark invalid", "mark invalid"],
    );
    assert!(!page.contains("mark pass") && page.contains("no earlier pass"));
    assert!(project.read("r.md").contains("invalid (agent-error) |"));
}

#[test]
fn a_run_of_part_of_an_exam_leaves_no_green_mark() {
    let project = Project::with_skill();
    project.append(EXAM_FILE, &EXAM.replace("greets", "again"));
    let page = page(&project, &["--scenario", "again"], 0);
    assert!(page.contains("mark partial") && !page.contains("mark pass"));
}

#[test]
fn a_long_transcript_is_folded_round_its_evidence_which_links_both_ways() {
    let project = Project::with_skill();
    speak_jsonl(&project);
    let call = |step: usize| {
        let command = if step == 150 { "rm -r build".to_owned() } else { format!("ls {step}.") };
        json!({ "type": "tool", "role": "shell", "name": "Bash", "input": { "command": command } })
    };
    let steps =
        [json!({ "type": "skill", "name": "greet" })].into_iter().chain((3..=300).map(call));
    project.write("steps.jsonl", steps.map(|step| format!("{step}\n")).collect::<String>());
    project.agent(&format!("cat '{}'", project.path("steps.jsonl").display()));
    let criterion = r#"not_called = { role = "shell", input = "rm" }"#;
    project.write(EXAM_FILE, EXAM.replace(r#"reply = { contains = "hello" }"#, criterion));
    let (criterion, quote) =
        (format!("{CARD}:trial-1:criterion:hello"), format!("{CARD}:trial-1:step-150:quote-1"));
    in_order(
        &page(&project, &[], 1),
        &[
            &format!(r#"id="{criterion}""#),
            &format!(r##"href="#{quote}""##),
            "<summary><b>Steps 2 to 100",
            "Steps 101 to 148</b> are left out",
            "ls 149.",
            &format!(r#"<mark id="{quote}" class="fail">rm -r build"#),
            &format!(r##"href="#{criterion}""##),
            "ls 151.",
            "<summary><b>Steps 201 to 299",
            "</details>",
            "ls 300.",
        ],
    );
}
