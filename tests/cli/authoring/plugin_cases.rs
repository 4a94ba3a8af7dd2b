//! Cases of `claude plugin eval`.

use serde_json::json;

use super::{SAYS_HELLO, bare_skill, converted, in_skill, listed, outcomes, plugin_case};
use crate::project::{Project, SETTINGS, SKILL};

fn case(project: &Project, name: &str, graders: &[(&str, &str)]) {
    project.write(
        &in_skill(&format!("evals/{name}/prompt.md")),
        "---\ntags: [smoke]\nmax_turns: 5\n---\n\nGreet Ada.\n",
    );
    for (grader, text) in graders {
        project.write(
            &in_skill(&format!("evals/{name}/graders/{grader}.md")),
            format!("---\n{text}\n"),
        );
    }
}

#[test]
fn each_grader_becomes_a_criterion() {
    let project = bare_skill();
    case(
        &project,
        "polite",
        &[
            ("a", "type: llm\nweight: 2\n---\nIt greets."),
            ("b", "type: regex\nflags: gi\nmatch: not_contains\n---\nbye"),
            ("c", "type: regex\ntarget: {source: file, path: a.md}\npattern: hi\n---"),
            ("d", "type: file_exists\npath: '*.tmp'\nexists: false\n---"),
            ("e", "type: tool_used\ntool: Bash\ninput_match: rm\nmin: 0\nmax: 0\n---"),
            ("f", "type: tool_used\ntool: Skill\n---"),
        ],
    );
    let scenario = converted(&project).remove(0);
    assert_eq!(
        json!([scenario["id"], scenario["prompt"], scenario["invoke"], scenario["tags"]]),
        json!(["polite", "Greet Ada.", "auto", ["smoke"]])
    );
    assert_eq!(
        scenario["criteria"],
        json!([
            { "id": "a", "judge": "It greets." },
            { "id": "b", "reply": { "not_matches": "(?i)bye" } },
            { "id": "c", "file": { "path": "a.md", "matches": "hi" } },
            { "id": "d", "file": { "path": "*.tmp", "exists": false } },
            { "id": "e", "not_called": { "role": "shell", "input": "rm" } },
        ])
    );
    assert_eq!(listed(&project)["criteria"], 6);
}

#[test]
fn a_yaml_case_runs_its_scaffold_before_and_after_import() {
    let project = bare_skill();
    let yaml = "schema_version: '1.1'\nname: built\nruns: 2\ncontext:\n  scaffold_script: make.sh\n\
                execution:\n  prompt: Greet Ada.\ngraders:\n  - {name: made, type: file_exists, path: made.txt}\n";
    project
        .write(&in_skill("evals/group/built/case.yaml"), yaml)
        .write(&in_skill("evals/group/built/make.sh"), "touch made.txt\n");
    assert_eq!(outcomes(&project.skillexam(&["run", "--json"]).exits(0).json()), ["built pass"]);
    project.skillexam(&["import", &in_skill("evals/group/built")]).exits(0);
    assert!(project.read(&in_skill("exam.toml")).starts_with("trials = 2\n"));
    assert_eq!(outcomes(&project.skillexam(&["run", "--json"]).exits(0).json()), ["built pass"]);
}

#[test]
fn a_baseline_grader_or_a_blank_case_is_never_green() {
    let project = bare_skill();
    case(
        &project,
        "compared",
        &[("old", "type: baseline\nbaseline_file: old.jsonl\n---\nAs good.")],
    );
    case(
        &project,
        "blank",
        &[("criteria", "type: llm\n---\nTODO: describe what a successful response looks like")],
    );
    let run = project.skillexam(&["run", "--json"]).exits(3).says("baseline").json();
    assert_eq!(outcomes(&run), ["blank nothing-ran", "compared nothing-ran"]);
}

#[test]
fn tool_order_goes_by_the_first_call_of_each_tool() {
    let project = bare_skill();
    case(
        &project,
        "ordered",
        &[("order", "type: tool_order\nbefore: Read\nafter: {tool: Bash}\n---")],
    );
    project.write("skillexam.toml", SETTINGS.replace("[run]", "format = \"jsonl\"\n[run]"));
    for (roles, code) in [("read shell", 0), ("shell read shell", 1)] {
        project.append(&in_skill("SKILL.md"), "Edited.\n").agent(&format!(
            r#"echo '{{"type":"skill","name":"greet"}}'
            for role in {roles}; do echo '{{"type":"tool","role":"'$role'","name":"t","input":"x","output":""}}'; done
            echo '{{"type":"message","text":"Done."}}'"#
        ));
        project.skillexam(&["run"]).exits(code);
    }
}

#[test]
fn an_edit_to_a_grader_makes_a_gated_case_pending() {
    let project = bare_skill();
    case(&project, "polite", &[("says", "type: regex\n---\nhello")]);
    project.append("skillexam.toml", "[gate]\nimported = true\n").skillexam(&["run"]).exits(0);
    let session = project.session("one");
    session.write(&in_skill("evals/polite/graders/more.md"), "---\ntype: regex\n---\nSay\n");
    assert!(session.is_refused().contains(SKILL));
}

#[test]
fn a_grader_on_a_tool_of_claude_code_is_invalid_with_another_agent() {
    let project = bare_skill();
    for (name, limit) in [
        ("Bash", "min: 0\nmax: 0"),
        ("Edit", "min: 0\nmax: 0"),
        ("Grep", "min: 0\nmax: 2"),
        ("Read", "min: 0\nmax: 0"),
        ("Write", "min: 1"),
    ] {
        case(&project, name, &[("g", &format!("type: tool_used\ntool: {name}\n{limit}\n---"))]);
    }
    project.write("skillexam.toml", SETTINGS.replace("[run]", "format = \"jsonl\"\n[run]")).agent(
        r#"echo '{"type":"skill","name":"greet"}'
        echo '{"type":"tool","role":"write","name":"apply_patch","input":"x"}'
        echo '{"type":"message","text":"Done."}'"#,
    );
    let expected = [
        "Bash pass",
        "Edit nothing-ran",
        "Grep nothing-ran",
        "Read nothing-ran",
        "Write nothing-ran",
    ];
    let run = || project.skillexam(&["run", "--json"]).exits(3).says("--agent claude-code").json();
    assert_eq!(outcomes(&run()), expected);
    project.skillexam(&["import", SKILL]).exits(0);
    assert_eq!(outcomes(&run()), expected);

    let exam = in_skill("exam.toml");
    project.write(&exam, project.read(&exam).replace("claude-code", "command"));
    let run = project.skillexam(&["run", "--json"]).exits(1).json();
    assert_eq!(outcomes(&run), ["Bash pass", "Edit pass", "Grep pass", "Read pass", "Write fail"]);
}

#[test]
fn a_grader_that_would_be_misread_is_unsupported() {
    let project = bare_skill();
    for (grader, why) in [
        ("type: regex\nmatch: not_contains\npattern: \"\\d+\"", "not strict YAML"),
        ("type: tool_used\ntool: Read\nmin: '3'", "`min: "),
        ("type: tool_used\ntool: Skill\ninput_matches: other", "`input_matches: "),
        ("type: tool_order\nbefore: Read\nafter: {tool: Bash, input: x}", "`after: "),
        ("type: file_exists\npath: a.md\nexists: 0", "`exists: "),
        ("type: file_exists\npath: '[a*'\nexists: false", "not a valid glob"),
    ] {
        case(&project, "one", &[("g", &format!("{grader}\n---"))]);
        project.skillexam(&["run"]).exits(3).says(why);
    }
}

#[test]
fn a_glob_is_not_met_by_the_staged_skill() {
    let project = bare_skill();
    case(&project, "wrote", &[("g", "type: file_exists\npath: '**/*.md'\n---")]);
    project.skillexam(&["run"]).exits(1).says("does not exist");
    project.append(&in_skill("SKILL.md"), "Edited.\n").agent("touch notes.md; echo Done.");
    project.skillexam(&["run"]).exits(0);
}

#[test]
fn limits_variables_and_tools_become_the_scenarios_own() {
    let project = bare_skill();
    let head = "timeout_seconds: 90\nmax_turns: 7\nenv: {EVAL_STAGE: test}\n\
                allowed_tools: ['Bash(npm *)', Write, Task, AskUserQuestion, mcp__x__y]";
    let prompt = format!("\u{feff}---\n{head}\n---\nGreet Ada.\n").replace('\n', "\r\n");
    plugin_case(&project, &in_skill("evals/one"), &prompt, &[SAYS_HELLO]);
    let read = converted(&project).remove(0);
    assert_eq!(
        json!([read["timeout"], read["max_turns"], read["env"], read["invoke"], read["network"]]),
        json!(["1m 30s", 7, { "EVAL_STAGE": "test" }, "free", null])
    );
    assert_eq!(
        read["tools"],
        json!([
            "Agent",
            "Bash",
            "Edit",
            "NotebookEdit",
            "Read",
            "Skill",
            "TaskStop",
            "ToolSearch",
            "Write"
        ])
    );
}

#[test]
fn a_limit_that_cannot_be_kept_stops_its_case() {
    let project = bare_skill();
    for (head, why) in [
        ("max_turns: 0", "from 1 to 1000"),
        ("timeout_seconds: soon", "a whole number"),
        ("env: {PATH: /bin}", "may not set PATH"),
        ("allowed_tools: [WebFetch]", "`network = true`"),
        ("plugins: [.., ../other]", "only one plugin"),
    ] {
        plugin_case(
            &project,
            &in_skill("evals/one"),
            &format!("---\n{head}\n---\nHi."),
            &[SAYS_HELLO],
        );
        project.skillexam(&["run"]).exits(3).says(why);
    }
}

#[test]
fn a_limit_that_is_added_after_a_pass_makes_the_case_pending() {
    let (project, folder) = (bare_skill(), in_skill("evals/one"));
    plugin_case(&project, &folder, "/greet Ada", &[SAYS_HELLO]);
    project.append("skillexam.toml", "[gate]\nimported = true\n").skillexam(&["run"]).exits(0);
    plugin_case(&project, &folder, "---\nmax_turns: 2\n---\n/greet Ada", &[]);
    assert_eq!(project.state_of(SKILL), "pending");
}

#[test]
fn a_scaffold_and_the_agent_can_commit_where_git_has_no_identity() {
    let (project, folder) = (bare_skill(), in_skill("evals/one"));
    plugin_case(&project, &folder, "Hi.", &["type: regex\npattern: skillexam\\s+Ada"]);
    let commit = "git commit -q --allow-empty -m x";
    let script = format!("set -e; git init -q; {commit}; git config user.name Ada; {commit}");
    project
        .write(&format!("{folder}/case.yaml"), "context: {scaffold_script: make.sh}")
        .write(&format!("{folder}/make.sh"), script)
        .agent("git init -q own && git -C own commit -q --allow-empty -m x && git log --reverse --format=%an");
    project.sh("rm ~/.gitconfig; skillexam run").exits(0);
}
