//! The runner: workspaces, agents, the judge, and what a run prints and exits with.

use serde_json::json;

use crate::project::{EXAM, EXAM_FILE, Project, SETTINGS, SKILL, SKILL_FILE};
use crate::support::model::{ModelServer, Reply, in_order};

const JUDGED: &str = "[[scenario]]\nid = 'a'\nprompt = 'Greet Ada.'\ncriteria = [{ id = 'warm', judge = 'The greeting is warm.' }]\n";

fn judge_at(api: &str, server: &ModelServer) -> String {
    format!(
        "\n[judge]\nuse = '{api}'\nmodel = 'scripted-judge'\nbase_url = '{}/v1'\n",
        server.url()
    )
}

#[test]
fn each_trial_has_a_new_workspace_outside_the_repository_without_the_exam() {
    let project = Project::with_skill();
    project
        .write(&format!("{SKILL}/scripts/tool.sh"), "")
        .write(&format!("{SKILL}/exam/app/main.rs"), "")
        .write("lib/shared.py", "");
    let scenario = "fixture = 'exam/app'\nfiles = { 'docs/a.md' = 'a' }\ncriteria";
    project.write(
        EXAM_FILE,
        format!("covers = ['lib/shared.py']\ntrials = 2\n{}", EXAM.replace("criteria", scenario)),
    );
    let log = project.outside.join("log");
    project.agent(&format!(
        "{{ pwd; cat; echo; find . -type f | sort; }} > {}.$$; touch litter; echo hello",
        log.display()
    ));
    project.skillexam(&["run"]).exits(0);

    let logs: Vec<_> =
        project.sh("ls ../log.*").stdout.lines().map(|log| project.read(log)).collect();
    let (workspaces, contents): (Vec<_>, Vec<_>) =
        logs.iter().map(|log| log.split_once('\n').unwrap()).unzip();
    let expected = "Greet Ada.\n./.agents/skills/greet/SKILL.md\n./.agents/skills/greet/scripts/tool.sh\n./docs/a.md\n./lib/shared.py\n./main.rs\n";
    assert_eq!(contents, [expected, expected]);
    assert_ne!(workspaces[0], workspaces[1]);
    for workspace in workspaces.into_iter().map(std::path::Path::new) {
        assert!(!workspace.starts_with(&project.dir) && !workspace.exists());
    }
}

#[test]
fn nothing_that_a_trial_leaves_around_its_workspace_reaches_the_next() {
    for litter in [
        "true",
        "touch $TMPDIR/x",
        "touch $TMPDIR/../x",
        "touch ../x",
        "chmod 500 $TMPDIR",
        "rm -r $TMPDIR",
    ] {
        let project = Project::with_skill();
        let temporary = project.outside.join("tmp");
        project.set_env("TMPDIR", temporary.to_str().unwrap()).sh("mkdir $TMPDIR").exits(0);
        let is_clean = r#"[ -d $TMPDIR ] && [ -z "$(find .. -name x -o -perm 500)" ]"#;
        project.agent(&format!("{is_clean} && echo hello; {litter}"));
        project.write(EXAM_FILE, format!("trials = 3\n{EXAM}"));
        project.skillexam(&["run", "--jobs", "1"]).exits(0);
        assert_eq!(temporary.read_dir().unwrap().count(), 0, "{litter}");
    }
}

#[test]
fn trials_run_side_by_side() {
    let project = Project::with_skill();
    let meeting = project.outside.join("here");
    project.agent(&format!(
        "touch {0}.$$; until [ $(ls {0}.* | wc -l) -ge 3 ]; do sleep 0.05; done; echo hello",
        meeting.display()
    ));
    project
        .write(EXAM_FILE, format!("trials = 3\n{EXAM}"))
        .append("skillexam.toml", "timeout = '30s'\n");
    project.skillexam(&["run"]).exits(0).says("3/3 passed");
}

#[test]
fn a_failure_shows_the_criterion_the_reason_the_evidence_and_the_transcript() {
    for api in ["openai", "anthropic"] {
        let verdict = json!({ "id": "warm", "reasoning": "It is curt.", "evidence": [{ "step": 3, "quote": "Ada. Next." }], "verdict": "fail" });
        let server = ModelServer::replying([Reply::structured(json!({ "verdicts": [verdict] }))]);
        let project = Project::with_skill();
        project
            .append("skillexam.toml", &judge_at(api, &server))
            .write(EXAM_FILE, JUDGED)
            .agent("echo 'Ada. Next.'");
        let run = project
            .skillexam(&["run"])
            .exits(1)
            .says("The greeting is warm.")
            .says("It is curt.")
            .says("\"Ada. Next.\"")
            .never_says("\x1b");
        let show = run.stdout.lines().find_map(|line| line.trim().strip_prefix("see ")).unwrap();
        project.sh(show).exits(0).says("It is curt.").says("| Ada. Next.");
        assert_eq!(server.requests()[0].criterion_ids(), ["c1"]);
    }
}

#[test]
fn plain_checks_make_no_request() {
    let server = ModelServer::replying([Reply::status(500)]);
    let project = Project::with_skill();
    project.append("skillexam.toml", &judge_at("openai", &server)).skillexam(&["run"]).exits(0);
    assert!(server.requests().is_empty());
}

#[test]
fn a_dead_agent_a_dead_judge_and_an_empty_exam_exit_3_and_leave_the_gate_shut() {
    let server = ModelServer::replying([Reply::status(400)]);
    for (agent, exam, cause, why) in [
        ("echo hello; echo 'not logged in' >&2; exit 1", EXAM, "agent-error", "not logged in"),
        ("true", EXAM, "agent-error", "output was empty"),
        ("echo hello", JUDGED, "judge-error", "HTTP 400"),
        ("echo hello", "", "nothing-ran", "not wired up"),
        (
            "echo hello",
            "[[scenario]]\nid = 'a'\nprompt = 'Go.'\n",
            "nothing-ran",
            "has no criteria",
        ),
    ] {
        let project = Project::with_skill();
        project
            .append("skillexam.toml", &judge_at("openai", &server))
            .agent(agent)
            .write(EXAM_FILE, exam);
        let session = project.session("a");
        session.append(SKILL_FILE, "More.\n");
        let run = project
            .skillexam(&["run", "--pending", "--json"])
            .exits(3)
            .says(cause)
            .says(why)
            .json();
        assert_eq!(
            (&run["outcome"], &run["exams"][0]["receipt"]),
            (&json!("invalid"), &json!(null))
        );
        session.is_refused();
        project.skillexam(&["gate"]).exits(1);
        assert_eq!(project.state_of(SKILL), "pending");
    }
}

#[test]
fn a_transcript_is_saved_before_it_is_judged() {
    let server = ModelServer::replying([Reply::status(400)]);
    let project = Project::with_skill();
    project
        .append("skillexam.toml", &judge_at("openai", &server))
        .write(EXAM_FILE, JUDGED)
        .agent("echo 'Dear Ada'");
    let run = project.skillexam(&["run", "--json"]).exits(3).json();
    assert!(
        project
            .read(run["exams"][0]["scenarios"][0]["transcript"].as_str().unwrap())
            .contains("Dear Ada")
    );
}

#[test]
fn with_no_agent_installed_a_run_says_how_to_get_one() {
    let project = Project::with_skill();
    project.write("skillexam.toml", "");
    project
        .skillexam(&["run"])
        .exits(3)
        .says("npm install -g @anthropic-ai/claude-code")
        .says("use = \"builtin\"");
    project.write("skillexam.toml", "[agent]\nuse = 'claude-code'");
    project.skillexam(&["run"]).exits(3).says("`claude` is not on the PATH").says("builtin");
}

#[test]
fn the_builtin_agent_uses_its_tools_and_its_file_tools_stay_in_the_workspace() {
    for api in ["openai", "anthropic"] {
        let project = Project::with_skill();
        project.write("secret.txt", "OUTSIDE-TEXT");
        let (secret, planted) = (project.path("secret.txt"), project.path("planted.txt"));
        let links = format!(
            "ln -s {} link; ln -s {} dangling; ln -s {} up",
            secret.display(),
            planted.display(),
            project.dir.display()
        );
        let turns = [
            Reply::tool_call("skill", json!({ "name": "greet" })),
            Reply::tool_call("shell", json!({ "command": links })),
            Reply::tool_call("read", json!({ "path": secret })),
            Reply::tool_call("read", json!({ "path": "link" })),
            Reply::tool_call("write", json!({ "path": "dangling", "content": "x" })),
            Reply::tool_call("write", json!({ "path": "up/planted.txt", "content": "x" })),
            Reply::tool_call(
                "write",
                json!({ "path": format!("new/../../../../..{}", planted.display()), "content": "x" }),
            ),
            Reply::tool_call("write", json!({ "path": "out/GREETING.md", "content": "Dear Ada" })),
            Reply::tool_call("read", json!({ "path": "out/GREETING.md" })),
            Reply::text("hello"),
        ];
        let server = ModelServer::start(move |request| in_order(request, &turns));
        let agent = format!(
            "use = 'builtin'\napi = '{api}'\nmodel = 'scripted'\nbase_url = '{}/v1'",
            server.url()
        );
        project.write(
            "skillexam.toml",
            SETTINGS.replace("use = \"command\"\ncommand = [\"./agent.sh\"]", &agent),
        );
        project.write(
            EXAM_FILE,
            EXAM.replace(
                "}]",
                "}, { file = { path = 'out/GREETING.md', contains = 'Dear Ada' } }]",
            ),
        );
        project.skillexam(&["run"]).exits(0);
        assert!(server.requests()[0].contains("Say hello."));
        assert_eq!(
            server.requests().last().unwrap().text().matches("is outside the workspace").count(),
            5
        );
        assert!(!server.received("OUTSIDE-TEXT") && !planted.exists());
    }
}

#[test]
fn an_examined_agent_sets_off_no_hook() {
    let project = Project::with_skill();
    project.session("a").append(SKILL_FILE, "More.\n");
    let payload = json!({ "session_id": "a", "cwd": project.dir });
    project.agent(&format!("echo '{payload}' | skillexam hook claude-code stop; echo hello"));
    project.write(EXAM_FILE, EXAM.replace("contains = \"hello\"", "matches = '^hello$'"));
    project.skillexam(&["run"]).exits(0);
}
