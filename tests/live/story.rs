//! The whole loop with Claude Code as host, agent and judge.

use serde_json::json;

use crate::cli::Cli;
use crate::rig::{Rig, Run};
use crate::support::model::{ModelServer, Reply, Request, in_order};

const CLAUDE: Cli = Cli::ClaudeCode;
const SKILL_FILE: &str = ".claude/skills/greet/SKILL.md";
const OLD: &str =
    "---\nname: greet\ndescription: Greets people.\n---\nWrite a greeting to GREETING.md.\n";
const NEW: &str =
    "---\nname: greet\ndescription: Greets people.\n---\nWrite a warm greeting to GREETING.md.\n";
const EXAM: &str = r#"
[[scenario]]
id = "greets"
prompt = "Greet Ada."
criteria = [
  { id = "saved", file = { path = "GREETING.md", contains = "Ada" } },
  { id = "warm", judge = "The saved greeting is warm.", needs = "action" },
]
"#;
const REMINDER: &str = ".claude/skills/greet has an exam";
const REFUSAL: &str = "has no exam result for its present content";

/// The scripted replies of the judge, the examined agent and the host's own session.
fn story(request: &Request) -> Reply {
    if request.is_for_judge() {
        let evidence = [json!({ "step": 1, "quote": "Dear Ada" })];
        let verdict =
            json!({ "id": "c1", "explanation": "It is.", "evidence": evidence, "verdict": "pass" });
        return Reply::structured(json!({ "verdicts": [verdict] }));
    }
    if request.user_said("Greet Ada.") {
        return in_order(
            request,
            &[CLAUDE.write_file("GREETING.md", "Dear Ada"), Reply::text("Greeted.")],
        );
    }
    let mut turns = CLAUDE.rewrite_file(
        if request.user_said("from below") {
            format!("../{SKILL_FILE}")
        } else {
            SKILL_FILE.to_owned()
        },
        OLD,
        NEW,
    );
    turns.extend([
        Reply::text("Edited."),
        CLAUDE.shell("skillexam run --pending"),
        Reply::text("Examined."),
    ]);
    in_order(request, &turns)
}

fn gated(server: &ModelServer) -> Rig {
    let rig = Rig::new(CLAUDE, server);
    rig.write(SKILL_FILE, OLD);
    rig.write(".claude/skills/greet/exam.toml", EXAM);
    rig.write("docs/notes.md", "notes\n");
    rig.skillexam(&["init"]).assert_success();
    rig.commit_all();
    rig
}

fn assert_the_story_was_played(rig: &Rig, server: &ModelServer, host: &Run) {
    assert!(host.assert_success().stdout.contains("Examined."), "{host}");
    let requests = server.requests();
    let last = requests.last().unwrap().text();
    assert_eq!(last.matches(REMINDER).count(), 1, "one reminder reaches the model");
    assert!(last.contains(REFUSAL), "the refusal reaches the model");
    assert_eq!(rig.skillexam(&["audit", "--json"]).assert_success().json()["blocked"], 1);
    assert_eq!(
        rig.skillexam(&["status", "--json"]).json()["subjects"][0]["state"],
        "passed",
        "{last}"
    );
    assert!(!rig.project().join("GREETING.md").exists());

    let (judged, others): (Vec<_>, Vec<_>) =
        requests.iter().partition(|request| request.is_for_judge());
    assert_eq!(judged.len(), 1);
    assert!(!judged[0].contains("Write a warm greeting"), "the judge is not shown the skill");
    let examined: Vec<_> =
        others.iter().filter(|request| request.user_said("Greet Ada.")).collect();
    assert!(examined[0].contains("Write a warm greeting"), "the edited skill is in play");
    assert!(
        examined.iter().all(|request| !request.contains("skillexam:")),
        "children set off no hook"
    );
}

#[test]
#[ignore = "needs Claude Code: run scripts/live-tests"]
fn edit_reminder_refusal_exam_receipt_release() {
    let server = ModelServer::start(story);
    let rig = gated(&server);
    assert_the_story_was_played(&rig, &server, &rig.host("Make the greeting warmer."));
}

#[test]
#[ignore = "needs Claude Code: run scripts/live-tests"]
fn the_same_when_started_in_a_subfolder() {
    let server = ModelServer::start(story);
    let rig = gated(&server);
    let mut host = rig.host_command("Make the greeting warmer, from below.");
    host.current_dir(rig.project().join("docs"));
    assert_the_story_was_played(&rig, &server, &Run::of(host));
}

#[test]
#[ignore = "needs Claude Code: run scripts/live-tests"]
fn every_kind_of_subject_comes_into_play_and_nothing_of_the_users_does() {
    let server = ModelServer::start(|_| Reply::text("Done."));
    let rig = Rig::new(CLAUDE, &server);
    let subjects = [
        ("skills/greet/SKILL.md", "---\nname: greet\ndescription: Greets.\n---\n"),
        (".claude/commands/ops/ship.md", ""),
        (".claude/agents/checker.md", "---\nname: careful-checker\ndescription: Checks.\n---\n"),
        ("CLAUDE.md", ""),
        ("AGENTS.md", ""),
        (".claude/rules/rust.md", "---\npaths: [\"**/*.rs\"]\n---\n"),
        (".cursor/rules/style.mdc", "---\nglobs: **/*\n---\n"),
    ];
    for (number, (path, head)) in subjects.iter().enumerate() {
        rig.write(path, &format!("{head}BODY-{number}\n"));
        let scenario = format!(
            "id = 's'\nprompt = 'PROMPT-{number}'\ncriteria = [{{ reply = {{ contains = 'Done' }} }}]"
        );
        rig.write(
            format!("exams/{number}.toml"),
            &format!("subject = '{path}'\n[[scenario]]\n{scenario}\n"),
        );
    }
    rig.write(
        rig.home().join(".claude/skills/greet/SKILL.md"),
        "---\nname: greet\ndescription: USERS-OWN\n---\nUSERS-OWN\n",
    );
    rig.write(rig.home().join(".claude/CLAUDE.md"), "USERS-OWN\n");
    let hook =
        json!({ "type": "command", "command": format!("touch {}/hooked", rig.home().display()) });
    rig.write(
        rig.home().join(".claude/settings.json"),
        &json!({ "hooks": { "Stop": [{ "hooks": [hook] }] } }).to_string(),
    );

    rig.skillexam(&["run", "--jobs", "2"]).assert_success();
    for (number, (path, _)) in subjects.iter().enumerate() {
        let played = |request: &Request| {
            request.contains(&format!("PROMPT-{number}"))
                && request.contains(&format!("BODY-{number}"))
        };
        assert!(server.requests().iter().any(played), "{path} did not reach the model");
    }
    assert!(!server.received("USERS-OWN"));
    assert!(!rig.home().join("hooked").exists());
}
