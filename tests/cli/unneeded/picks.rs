//! A scenario that only asks for the pick depends only on what decides it.

use super::*;
use crate::project::{SKILL, SKILL_FILE, printed_command};

const UNEXAMINED: &str = "nothing examines its instructions";

fn one_query() -> String {
    query("a", "Greets", "auto")
}

#[test]
fn an_edit_to_the_body_replays_3_scenarios_and_none_of_20_queries() {
    let queries = (0..10).map(|n| {
        query(&format!("yes-{n}"), "Greets", "auto") + &query(&format!("no-{n}"), "Bake", "never")
    });
    let project = counting(&(three_scenarios() + &queries.collect::<String>()));
    project.costs(23, "run").exits(0);
    let session = project.commit().session("s");
    session.append(SKILL_FILE, "Be warm.\n");
    session.shell(printed_command(&session.is_refused())).exits(0).never_says(UNEXAMINED);
    assert_eq!(project.prompts().len(), 3);
    session.may_stop();

    // The receipt that holds the queries is of content that is now nowhere.
    project.commit().skillexam(&["prune"]).says("Removed 0");
    project.sh("skillexam gate --all && skillexam gate --since HEAD~").exits(0);
    project.replace(SKILL_FILE, "people.", "people warmly.").costs(23, "run --pending").exits(0);
    project.commit().skillexam(&["prune"]).says("Removed 2");
}

#[test]
fn what_may_decide_the_pick_makes_it_pending() {
    const LINE: &str = "# More.\n";
    const NAMED: &str = "---\nname: greet\n---\nSay hello.\n";
    const LENIENT: &str = "---\ndescription: Greets: people\n---\nSay hello.\n";
    let never = query("a", "Bake", "never");
    let [policy, notes, inner] =
        ["agents/openai.yaml", "notes.md", "inner/SKILL.md"].map(|name| format!("{SKILL}/{name}"));
    let covering = format!("covers = [\"AGENTS.md\"]\n{never}");
    let set_up = format!("{never}setup = [\"ls\", \"{{exam}}\"]");
    let judged = format!("{never}criteria = [{{ reply = {{ lacks = \"cake\" }} }}]");
    for (exam, text, edited, state) in [
        (&never, None, SKILL_FILE, "passed"),
        (&never, None, &notes, "passed"),
        (&never, Some(NAMED), &notes, "passed"),
        (&never, Some(NAMED), SKILL_FILE, "pending"),
        (&never, Some(LENIENT), SKILL_FILE, "pending"),
        (&never, None, &policy, "pending"),
        (&never, None, &inner, "pending"),
        (&covering, None, "AGENTS.md", "pending"),
        (&set_up, None, &notes, "pending"),
        (&judged, None, SKILL_FILE, "pending"),
    ] {
        let project = counting("");
        project.write(EXAM_FILE, exam).write("AGENTS.md", LINE);
        text.map(|text| project.write(SKILL_FILE, text));
        project.costs(1, "run").exits(0);
        let before = std::fs::read_to_string(project.path(edited)).unwrap_or_default();
        project.write(edited, before + LINE);
        assert_eq!(project.state_of(SKILL), state, "{edited} with {text:?} and {exam}");
    }
}

#[test]
fn a_plugins_hook_may_show_the_body_so_that_counts_too() {
    const TEXT: &str = "kit/skills/greet/SKILL.md";
    for (has_hooks, runs) in [(false, 0), (true, 1)] {
        let project = counting(&one_query());
        project.sh(&format!("mkdir -p kit/skills && mv {SKILL} kit/skills")).exits(0);
        project
            .replace("skillexam.toml", "[agent]", "roots = [\"kit\"]\n[agent]")
            .write("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
        if has_hooks {
            project.write("kit/hooks/hooks.json", r#"{"hooks": {}}"#);
        }
        project.costs(1, "run").exits(0);
        project.append(TEXT, "Be warm.\n").costs(runs, "run --pending").exits(0);
    }
}

#[test]
fn an_exam_of_queries_alone_stands_and_all_say_that_the_body_is_unexamined() {
    let project = counting(&one_query());
    project.costs(1, "run").exits(0).says(UNEXAMINED);
    let session = project.session("s");
    session.append(SKILL_FILE, "Be warm.\n");
    assert!(session.may_stop().contains(UNEXAMINED));
    project.skillexam(&["status"]).says("1 passed").says(UNEXAMINED);
    project.skillexam(&["gate", "--all"]).exits(0).says(UNEXAMINED);

    session.start_turn();
    session.write(SKILL_FILE, &project.read(SKILL_FILE).replace("people", "all"));
    session.is_refused();
}

#[test]
fn an_edit_to_the_body_does_not_wipe_out_a_wrong_pick() {
    let project = counting(&(needs("hello") + &one_query()));
    let agent = project.read("agent.sh");
    project.agent(r#"echo '{"type":"message","text":"no"}'"#);
    project.skillexam(&["run", "--scenario", "a"]).exits(1);

    project.write("agent.sh", agent).append(SKILL_FILE, "Be warm.\n");
    project.costs(1, "run --pending").exits(1).says("edit the description");
    project.skillexam(&["gate", "--all"]).exits(1).says("failed its exam");
    project.costs(1, "run --scenario a").exits(1).says("FLAKY");
    project.skillexam(&["review", "--set-aside", "greet", "--reason", "an outage"]).exits(0);
    assert_eq!(project.state_of(SKILL), "passed");
}

#[test]
fn shards_share_out_only_what_is_pending() {
    let project = counting(&(needs("Say") + &one_query() + &needs("hello")));
    project.costs(3, "run").exits(0);
    project.append(SKILL_FILE, "Be warm.\n");
    project.costs(2, "run --pending --shard 1/2").exits(0);
    project.costs(0, "run --pending --shard 2/2").exits(0);
    project.skillexam(&["gate", "--since", "HEAD"]).exits(0);
}
