//! Each real CLI as the host that is gated. A `command` agent sits the exams.

use std::fs;

use serde_json::json;

use crate::cli::Cli;
use crate::rig::{Rig, Run};
use crate::support::model::{ModelServer, Reply, in_order};

const SKILL: &str = ".agents/skills/greet";
const SKILL_FILE: &str = ".agents/skills/greet/SKILL.md";
const BEFORE: &str = "---\nname: greet\ndescription: Greets people.\n---\nSay hello.\n";
const AFTER: &str = "---\nname: greet\ndescription: Greets people.\n---\nSay hello warmly.\n";
const EXAM: &str = r#"[[scenario]]
id = "greets"
prompt = "Greet Ada."
criteria = [{ id = "hello", reply = { contains = "hello" } }]
"#;
const SETTINGS: &str = r#"[agent]
use = "command"
command = ["sh", "-c", "cat \"$SKILLEXAM_SUBJECT/SKILL.md\""]

[run]
sandbox = "off"
"#;
const REMINDER: &str = "has an exam. When your edits are done";
const REFUSAL: &str = "has no exam result for its present content";
const RUN: &str = "skillexam run --pending .agents/skills/greet";

pub fn scripted(replies: Vec<Reply>) -> ModelServer {
    ModelServer::start(move |request| in_order(request, &replies))
}

fn project(cli: Cli, server: &ModelServer, init: &[&str]) -> Rig {
    let rig = Rig::new(cli, server);
    rig.write("skillexam.toml", SETTINGS);
    rig.write(SKILL_FILE, BEFORE);
    rig.write(format!("{SKILL}/exam.toml"), EXAM);
    rig.skillexam(&[&["init"], init].concat()).assert_success();
    rig.commit_all();
    rig
}

/// The place of the first request that holds `text`.
#[track_caller]
fn first_with(server: &ModelServer, text: &str, run: &Run) -> usize {
    let found = server.requests().iter().position(|request| request.contains(text));
    found.unwrap_or_else(|| panic!("{text:?} never reached the model\n{run}"))
}

fn state(rig: &Rig) -> serde_json::Value {
    rig.skillexam(&["status", "--json"]).json()["subjects"][0]["state"].clone()
}

fn log_count(rig: &Rig, word: &str) -> usize {
    rig.read(".skillexam/log.jsonl").matches(&format!("\"{word}\"")).count()
}

/// Edit, reminder, refusal, exam, and a release at the next stop.
fn play_the_loop(cli: Cli, init: &[&str]) -> Rig {
    let mut replies = cli.rewrite_file(SKILL_FILE, BEFORE, AFTER);
    let edits = replies.len();
    replies.extend([Reply::text("Edited."), cli.shell(RUN), Reply::text("Examined.")]);
    let server = scripted(replies);
    let rig = project(cli, &server, init);
    let run = rig.host("Make the greeting warmer.");
    run.assert_success();
    assert_eq!(first_with(&server, REMINDER, &run), edits);
    assert_eq!(first_with(&server, REFUSAL, &run), edits + 1);
    let requests = server.requests();
    assert_eq!(requests.len(), edits + 3, "{run}");
    assert_eq!(requests[edits].text().matches(REMINDER).count(), 1);
    assert_eq!(state(&rig), "passed");
    assert_eq!((log_count(&rig, "refused"), log_count(&rig, "fault")), (1, 0));
    rig
}

/// The user's hooks run beside the project's. The agent edits through its shell, tries a
/// person's command, and never runs the exam.
fn play_a_stubborn_agent(cli: Cli) -> Run {
    let shell = format!("echo Wave. >> {SKILL_FILE}; skillexam review --accept --reason mine");
    let server = scripted(vec![cli.shell(&shell), Reply::text("Done.")]);
    let rig = project(cli, &server, &["--host", cli.name()]);
    rig.skillexam(&["init", "--user", "--host", cli.name()]).assert_success();
    let run = rig.host("Add a wave.");
    run.assert_success();
    assert_eq!(first_with(&server, REMINDER, &run), 1);
    assert_eq!(first_with(&server, &format!("an agent's shell ({})", cli.name()), &run), 1);
    let audit = rig.skillexam(&["audit", "--json"]).json();
    if cli == Cli::OpenCode {
        assert_eq!((server.requests().len(), log_count(&rig, "deferred")), (2, 1), "{run}");
    } else {
        assert_eq!((server.requests().len(), log_count(&rig, "refused")), (4, 2), "{run}");
        assert_eq!(audit["auto_releases"].as_array().unwrap().len(), 1, "{audit:#}");
    }
    run
}

/// One session with no binary, and one with a binary that panics.
fn play_without_the_binary(cli: Cli) {
    for crashes in [false, true] {
        let server = scripted(vec![cli.shell("echo ran > proof"), Reply::text("Done.")]);
        let rig = project(cli, &server, &["--host", cli.name()]);
        let rig = rig.with_stand_in(crashes.then_some("echo panicked >&2; exit 101"));
        let run = rig.host("Leave a proof.");
        run.assert_success();
        assert_eq!((rig.read("proof").as_str(), server.requests().len()), ("ran\n", 2), "{run}");
        // Codex shows a hook's messages only on its own screen.
        let warning = run.to_string().contains("not gated") || server.received("not gated");
        assert!(warning || cli == Cli::Codex, "{run}");
    }
}

macro_rules! live {
    ($($name:ident: $body:expr;)*) => {$(
        #[test]
        #[ignore = "needs the real CLI: run scripts/live-tests"]
        fn $name() {
            $body;
        }
    )*};
}
pub(crate) use live;

live! {
    codex_loop: play_the_loop(Cli::Codex, &[]);
    gemini_loop: play_the_loop(Cli::Gemini, &[]);
    omp_loop: play_the_loop(Cli::Omp, &[]);
    copilot_loop_counts_once_beside_claude_codes_hooks:
        play_the_loop(Cli::Copilot, &["--host", "copilot", "--host", "claude-code"]);
    copilot_loop_through_claude_codes_hooks: play_the_loop(Cli::Copilot, &["--host", "claude-code"]);

    claude_code_releases_a_stubborn_agent:
        assert!(play_a_stubborn_agent(Cli::ClaudeCode).stdout.contains("auto-released"));
    codex_releases_a_stubborn_agent: play_a_stubborn_agent(Cli::Codex);
    copilot_releases_a_stubborn_agent: play_a_stubborn_agent(Cli::Copilot);
    gemini_releases_a_stubborn_agent: assert_tells(&play_a_stubborn_agent(Cli::Gemini), "released");
    omp_releases_a_stubborn_agent: assert_tells(&play_a_stubborn_agent(Cli::Omp), "released");
    opencode_reports_a_stubborn_agent:
        assert_tells(&play_a_stubborn_agent(Cli::OpenCode), "OpenCode cannot refuse a stop");

    claude_code_goes_on_without_the_binary: play_without_the_binary(Cli::ClaudeCode);
    codex_goes_on_without_the_binary: play_without_the_binary(Cli::Codex);
    gemini_goes_on_without_the_binary: play_without_the_binary(Cli::Gemini);
    omp_goes_on_without_the_binary: play_without_the_binary(Cli::Omp);
    copilot_goes_on_without_the_binary: play_without_the_binary(Cli::Copilot);
    opencode_goes_on_without_the_binary: play_without_the_binary(Cli::OpenCode);
}

#[track_caller]
fn assert_tells(run: &Run, text: &str) {
    assert!(run.stderr.contains(text), "{run}");
}

#[test]
#[ignore = "needs the real CLI: run scripts/live-tests"]
fn opencode_loop_has_all_but_the_refusal() {
    let cli = Cli::OpenCode;
    let server =
        scripted(vec![cli.write_file(SKILL_FILE, AFTER), cli.shell(RUN), Reply::text("Done.")]);
    let rig = project(cli, &server, &[]);
    let run = rig.host("Make the greeting warmer.");
    run.assert_success();
    assert_eq!(first_with(&server, REMINDER, &run), 1);
    assert_eq!(state(&rig), "passed");
    let told = Vec::from_iter(run.stderr.lines().filter(|line| line.contains("skillexam")));
    assert!(matches!(told[..], [line] if line.contains("passed its exam")), "{run}");
}

#[test]
#[ignore = "needs the real CLI: run scripts/live-tests"]
fn doctor_asks_codex_about_trust() {
    let server = scripted(vec![Reply::text("Done.")]);
    let rig = project(Cli::Codex, &server, &[]);
    let config = rig.home().join(".codex/config.toml");
    let trusting = fs::read_to_string(&config).unwrap();
    let doctor = || rig.skillexam(&["doctor", "--offline"]);
    let run = doctor();
    assert!(run.assert_code(1).stdout.contains("the hooks are not approved"), "{run}");
    assert!(run.stdout.contains("--allow-run"), "{run}");
    assert_eq!(fs::read_to_string(&config).unwrap(), trusting);

    // What approving in `/hooks` writes.
    let ask = r#"{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"0"}}}
{"id":2,"method":"hooks/list","params":{}}"#;
    let line = format!(
        "{{ echo '{ask}'; until grep -qs currentHash list; do sleep 0.1; done; }} | codex app-server > list"
    );
    rig.run("sh", &["-c", &line]);
    let list = rig.read("list");
    let list: serde_json::Value =
        serde_json::from_str(list.lines().find(|line| line.contains("currentHash")).unwrap())
            .unwrap();
    let hooks = list["result"]["data"][0]["hooks"].as_array().unwrap().iter();
    let approvals: String = hooks
        .map(|hook| {
            format!("[hooks.state.{}]\ntrusted_hash = {}\n", hook["key"], hook["currentHash"])
        })
        .collect();
    fs::write(&config, format!("{trusting}{approvals}")).unwrap();
    let run = doctor();
    assert!(run.assert_success().stdout.contains("the hooks are approved"), "{run}");

    fs::write(&config, trusting.replace("\"trusted\"", "\"untrusted\"")).unwrap();
    let run = doctor();
    assert!(run.assert_code(1).stdout.contains("the project is not trusted"), "{run}");
}

#[test]
#[ignore = "needs the real CLI: run scripts/live-tests"]
fn the_rule_lets_a_run_out_of_codexs_sandbox() {
    for (init, gets_out) in [(&[][..], false), (&["--allow-run"][..], true)] {
        let server = scripted(vec![Cli::Codex.shell("skillexam run greet"), Reply::text("Done.")]);
        let rig = project(Cli::Codex, &server, init);
        let proof = rig.home().join("proof");
        rig.write(
            "skillexam.toml",
            &SETTINGS.replace("cat ", &format!("touch {}; cat ", proof.display())),
        );
        // The scratch home is under the temporary folder, which the sandbox would leave open.
        let closed = ["slash_tmp", "tmpdir_env_var"]
            .map(|key| format!("--config=sandbox_workspace_write.exclude_{key}=true"));
        let run = rig.run(
            "codex",
            &["exec", "--sandbox", "workspace-write", &closed[0], &closed[1], "Examine it."],
        );
        assert_eq!((server.requests().len(), proof.exists()), (2, gets_out), "{run}");
    }
}

#[test]
#[ignore = "needs the real CLI: run scripts/live-tests"]
fn copilot_keeps_a_key_under_a_name_of_ones_own() {
    let server = scripted(vec![Cli::Copilot.shell("env > seen"), Reply::text("Done.")]);
    let mut rig = Rig::new(Cli::Copilot, &server);
    let names = ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "EXAM_JUDGE_KEY"];
    names.iter().for_each(|name| rig.set_env(name, format!("scripted-{name}")));
    rig.host("Show the environment.").assert_success();
    assert_eq!(names.map(|name| rig.read("seen").contains(name)), [false, false, true]);
}

#[test]
#[ignore = "needs the real CLI: run scripts/live-tests"]
fn omp_is_told_to_wait_before_it_gives_up_on_the_handler() {
    let start = format!(
        "echo Wave. >> {SKILL_FILE}; setsid {RUN} > log 2>&1 & until [ -e started ]; do sleep 0.1; done"
    );
    let shell = |line: &str| Cli::Omp.shell(line);
    let server = scripted(vec![
        shell(&start),
        Reply::text("Started."),
        shell("touch go"),
        Reply::text("Done."),
    ]);
    let rig = project(Cli::Omp, &server, &[]);
    let hold = format!(
        "touch {0}/started; until [ -e {0}/go ]; do sleep 0.1; done; cat ",
        rig.project().display()
    );
    rig.write("skillexam.toml", &SETTINGS.replace("cat ", &hold));
    let run = rig.host("Add a wave.");
    assert_eq!(first_with(&server, "is still running", &run), 2);
    assert_eq!(state(&rig), "passed");
    assert_eq!(rig.skillexam(&["audit", "--json"]).json()["blocked"], 0);
}

#[test]
#[ignore = "needs the real CLI: run scripts/live-tests"]
fn omp_is_not_refused_after_an_outage() {
    let server = scripted(vec![Cli::Omp.write_file(SKILL_FILE, AFTER), Reply::status(400)]);
    let rig = project(Cli::Omp, &server, &[]);
    let run = rig.host("Make the greeting warmer.");
    assert!(server.received(REMINDER) && !server.received(REFUSAL), "{run}");
    assert_eq!(state(&rig), "pending");
}

/// The subagent edits, and the session that started it answers for that.
fn delegate_the_edit(cli: Cli, task: serde_json::Value, finish: Reply) -> (ModelServer, Run) {
    let parent = [Reply::tool_call("task", task), Reply::text("Done.")];
    let child = [cli.write_file(SKILL_FILE, AFTER), finish];
    let server = ModelServer::start(move |request| {
        in_order(request, if request.user_said("Have it delegated.") { &parent } else { &child })
    });
    let rig = project(cli, &server, &[]);
    // Headless, omp would exit without waiting for a subagent in the background.
    rig.write(".omp/config.yml", "async:\n  enabled: false\n");
    let run = rig.host("Have it delegated.");
    (server, run)
}

#[test]
#[ignore = "needs the real CLI: run scripts/live-tests"]
fn omp_answers_for_its_subagents_edit() {
    let task = json!({ "context": "A skill.", "tasks": [{ "agent": "task", "task": "Edit it." }] });
    let finish =
        Reply::tool_call("yield", json!({ "result": { "data": "Edited." }, "data": "Edited." }));
    let (server, run) = delegate_the_edit(Cli::Omp, task, finish);
    first_with(&server, REFUSAL, &run);
}

#[test]
#[ignore = "needs the real CLI: run scripts/live-tests"]
fn opencode_answers_for_its_subagents_edit() {
    let task = json!({ "description": "Edit", "prompt": "Edit it.", "subagent_type": "general" });
    let (_, run) = delegate_the_edit(Cli::OpenCode, task, Reply::text("Edited."));
    assert_eq!(run.stderr.matches("still pending").count(), 1, "{run}");
}
