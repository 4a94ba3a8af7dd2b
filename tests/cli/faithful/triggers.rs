//! Picking the subject among its siblings.

use serde_json::{Value, json};

use super::{SAVE, SAVE_EXAM, kit, page};
use crate::project::{EXAM_FILE, Project, SKILL};
use crate::support::model::{ModelServer, Reply, Request};
use crate::verdicts::rig::{message, model_playing, played_by, shell, tool};

const WAVE: &str = ".claude/skills/wave/SKILL.md";

fn query(id: &str, invoke: &str) -> String {
    format!("[[scenario]]\nid = \"{id}\"\nprompt = \"{id}\"\ninvoke = \"{invoke}\"\n")
}

fn pick(name: &str) -> Reply {
    Reply::tool_call("skill", json!({ "name": name }))
}

/// Picks `wave` while that claims every greeting, and `greet` otherwise.
fn chooser(request: &Request) -> Reply {
    match request.assistant_turns() {
        0 if request.contains("every greeting") => pick("wave"),
        0 => pick("greet"),
        _ => Reply::text("Done."),
    }
}

fn wave(description: &str) -> String {
    format!("---\nname: wave\ndescription: {description}\n---\nWave.\n")
}

#[test]
fn the_summary_gives_missed_picks_false_picks_and_who_won_instead() {
    let server = ModelServer::start(|request| match request.assistant_turns() {
        0 if request.user_said("rival") => pick("wave"),
        0 if request.user_said("ours") => pick("greet"),
        _ => Reply::text("Done."),
    });
    let project = played_by("openai", &server);
    let queries = [
        ("ours", "auto"),
        ("rival-1", "auto"),
        ("rival-2", "auto"),
        ("idle", "auto"),
        ("ours-2", "never"),
        ("rival-3", "never"),
    ];
    project
        .write(WAVE, wave("Waves."))
        .write(EXAM_FILE, queries.map(|(id, it)| query(id, it)).concat());
    project
        .skillexam(&["run"])
        .exits(1)
        .says("it did not pick it, and picked `wave` instead")
        .says("3 missed picks (lost 2 to `wave`, 1 to no skill), 1 false pick");
    let triggers = project.skillexam(&["run", "--json"]).json()["exams"][0]["triggers"].clone();
    assert_eq!(triggers["picked_instead"], json!({ "wave": 2 }));
}

#[test]
fn siblings_are_offered_in_trigger_scenarios_unless_turned_off() {
    let named = "[[scenario]]\nid = \"a\"\nprompt = \"a\"\ncriteria = [{ reply = { contains = \"Done\" } }]";
    for (exam, offered) in [
        (query("a", "never"), true),
        (query("a", "never") + "siblings = false", false),
        (format!("siblings = false\n{}", query("a", "never")), false),
        (named.to_owned(), false),
    ] {
        let server = model_playing(vec![Reply::text("Done.")]);
        let project = played_by("openai", &server);
        project
            .write(WAVE, wave("Waves a hand."))
            .write(EXAM_FILE, &exam)
            .skillexam(&["run"])
            .exits(0);
        assert_eq!(server.received("Waves a hand."), offered, "{exam}");
    }
    for (key, seen) in [("", "helper\nsave\n"), ("siblings = false", "save\n")] {
        let project = kit("");
        let log = project.outside.join("seen");
        project.agent_printing(&[]).agent(&format!(
            "ls .agents/skills > '{}'; echo '{}'",
            log.display(),
            message("no")
        ));
        project.write(SAVE_EXAM, query("a", "never") + key).skillexam(&["run", SAVE]).exits(0);
        assert_eq!(project.read("../seen"), seen);
    }
}

#[test]
fn a_scenario_with_no_other_criterion_ends_at_the_pick() {
    for (invoke, code) in [("auto", 0), ("never", 1)] {
        let server = model_playing(vec![pick("greet"), Reply::hang()]);
        let project = played_by("openai", &server);
        project.write(EXAM_FILE, query("a", invoke)).skillexam(&["run"]).exits(code);
        assert_eq!(server.requests().len(), 1);
    }
    let project = Project::with_skill();
    project.agent_printing(&[]).agent(r#"echo '{"type":"skill","name":"greet"}'; sleep 600"#);
    project.write(EXAM_FILE, query("a", "auto")).skillexam(&["run"]).exits(0);
}

#[test]
fn running_out_of_turns_before_the_pick_is_not_picking() {
    for (invoke, code) in [("auto", 1), ("never", 0)] {
        let server = model_playing(vec![shell("true")]);
        let project = played_by("openai", &server);
        project.write(EXAM_FILE, query("a", invoke) + "max_turns = 2");
        project.skillexam(&["run", "--json"]).exits(code).says("in the turns that it had");
    }
}

#[test]
fn a_shell_call_is_a_pick_only_if_it_shows_the_skills_text() {
    let text = "---\nname: greet\n---\nSay hello.\n";
    for (command, output, code) in [
        ("cd .agents/skills/greet && cat SKILL.md", text, 0),
        ("cat .agents/skills/*/SKILL.md", text, 0),
        ("ls -l .agents/skills/greet/SKILL.md", "-rw-r--r-- SKILL.md", 1),
        ("head -3 .agents/skills/greet/SKILL.md", "---\nname: greet\n---\n", 1),
        ("cat .agents/skills/twin/SKILL.md", "---\nname: twin\n---\nSay hello.\n", 1),
    ] {
        let project = Project::with_skill();
        project
            .agent_printing(&[])
            .write("steps.jsonl", format!("{}\n", tool("shell", command, output)));
        project.write(EXAM_FILE, query("a", "auto")).skillexam(&["run"]).exits(code);
    }
}

#[test]
fn a_change_to_a_sibling_makes_nothing_pending_and_can_cure_a_miss() {
    let server = ModelServer::start(chooser);
    let project = played_by("openai", &server);
    project.write(EXAM_FILE, query("a", "auto") + &query("b", "auto"));
    project.write(WAVE, wave("For every greeting.")).skillexam(&["run"]).exits(1);
    let receipt: Value =
        serde_json::from_slice(&std::fs::read(&project.records()[0]).unwrap()).unwrap();
    assert_eq!(receipt["siblings"], json!(["wave"]));
    project.skillexam(&["run", "--pending"]).exits(1).says("0 trials");

    let session = project.session("s");
    session.write(WAVE, &wave("For farewells."));
    assert_eq!((session.may_stop(), project.state_of(SKILL)), (String::new(), "failed".into()));
    project.skillexam(&["run", "--pending"]).exits(0).says("2 trials");
    assert_eq!(project.state_of(SKILL), "passed");
    project.write(".claude/skills/bow/SKILL.md", page("bow", "Bow."));
    assert_eq!(project.state_of(SKILL), "passed");

    // The failure was among these very siblings, so it is back with them.
    project.sh("rm -r .claude/skills/bow").exits(0);
    project.write(WAVE, wave("For every greeting."));
    assert_eq!(project.state_of(SKILL), "failed");
}

#[test]
fn a_free_scenario_passes_either_way_and_all_say_when_nothing_loaded_the_subject() {
    const NOTE: &str = "nothing examines its instructions";
    let exam = query("a", "free") + "criteria = [{ reply = { contains = \"Done\" } }]";
    for (script, unloaded) in
        [(vec![Reply::text("Done.")], true), (vec![pick("greet"), Reply::text("Done.")], false)]
    {
        let server = model_playing(script);
        let project = played_by("openai", &server);
        let session = project.write(EXAM_FILE, &exam).session("s");
        session.append(crate::project::SKILL_FILE, "More.\n");
        let run = project.skillexam(&["run"]).exits(0).never_says("Triggers");
        let told = [run.all(), project.skillexam(&["status"]).all(), session.may_stop()];
        assert_eq!(told.clone().map(|words| words.contains(NOTE)), [unloaded; 3], "{told:#?}");
    }
}
