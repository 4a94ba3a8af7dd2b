use std::fs;

use serde_json::{Value, json};

use super::{HOSTS, JSON_FILES, init, logged, tree};
use crate::project::{Project, Run, SKILL_FILE};

const SETTINGS: &str = ".claude/settings.json";
const THEIRS: &str = r#"{
	// Keep this comment.
	"env": { "TOKEN": "private-value" },
	"hooks": {
		"Stop": [
			{ "hooks": [{ "type": "command", "command": "echo skillexam hook is not called" }] } /* mine */
		]
	},
	"zeta": 1.50
}"#;

fn picked(run: Run) -> Vec<String> {
    let report = run.exits(0).json();
    report["hosts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|host| host["name"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn keeps_every_key_hook_and_comment() {
    let project = Project::with_skill();
    project.write(SETTINGS, THEIRS);
    init(&project, &["claude-code"]).exits(0).says("Updated .claude/settings.json");
    let kept = [
        "// Keep this comment.",
        "/* mine */",
        r#"{ "TOKEN": "private-value" }"#,
        "is not called",
        "1.50",
    ];
    assert!(
        kept.iter().all(|text| project.read(SETTINGS).contains(text)),
        "{}",
        project.read(SETTINGS)
    );
    assert!(!project.read(".skillexam/installed.json").contains("private-value"));

    project
        .write(SETTINGS, project.read(SETTINGS).replace("\"zeta\"", "\"added\": true, \"zeta\""));
    project.skillexam(&["uninstall"]).exits(0);
    assert_eq!(project.read(SETTINGS), THEIRS.replace("\"zeta\"", "\"added\": true, \"zeta\""));
}

#[test]
fn keeps_a_byte_order_mark_and_line_ends() {
    for (host, file) in JSON_FILES {
        let project = Project::with_skill();
        let theirs = "\u{feff}{\r\n  \"a\": 1\r\n}\r\n";
        project.write(file, theirs).write(".gitignore", "target\r\n");
        init(&project, &[host]).exits(0);
        assert!(project.read(file).starts_with('\u{feff}'));
        for text in [project.read(file), project.read(".gitignore")] {
            assert_eq!(text.matches('\n').count(), text.matches("\r\n").count(), "{text:?}");
        }
        project.skillexam(&["uninstall"]).exits(0);
        assert_eq!(project.read(file), theirs);
    }
}

#[test]
fn a_second_call_changes_nothing_and_uninstall_leaves_nothing() {
    let project = Project::with_skill();
    project.write(".gitignore", ".skillexam/\n.claude/settings.local.json\n");
    project.write("../home/.config/skillexam/skillexam.toml", "");
    let before = tree(&project.outside);
    for scope in ["--dry-run", "--json", "--user"] {
        let hosts = HOSTS.iter().flat_map(|host| ["--host", host]);
        let args: Vec<_> = ["init", "--allow-run", scope].into_iter().chain(hosts).collect();
        project.skillexam(&args).exits(0);
        let installed = tree(&project.outside);
        assert_eq!(installed == before, scope == "--dry-run");
        project.skillexam(&args).exits(0).never_says("Updated");
        assert_eq!(tree(&project.outside), installed);
        project.skillexam(&["uninstall", scope]).exits(0);
        assert_eq!(tree(&project.outside), before);
    }
}

#[test]
fn refuses_a_file_that_it_cannot_use_and_changes_nothing() {
    let cases = [
        (SETTINGS, "{\n  \"a\": 1\n  \"b\": 2\n}", ".claude/settings.json:2"),
        (".gemini/settings.json", "{", "not valid JSON"),
        (".cursor/hooks.json", "[]", "not a JSON object"),
        (".codex/hooks.json", r#"{"hooks": {"Stop": {}}}"#, "`hooks.Stop` is not a list"),
        (SETTINGS, r#"{"hooks": {}, "hooks": {}}"#, "`hooks` is there twice"),
        (SETTINGS, r#"{"hooks": {"Stop": [], "Stop": []}}"#, "`hooks.Stop` is there twice"),
        (".codex", "", ".codex is a file, not a folder"),
        (".omp/extensions/skillexam.ts", "export default 1;", "not a file that skillexam wrote"),
    ];
    for (file, text, complaint) in cases {
        let project = Project::empty();
        project.write(file, text);
        let before = tree(&project.dir);
        init(&project, &HOSTS).exits(2).says(complaint).says("nothing was changed");
        project.skillexam(&["uninstall"]).exits(0);
        assert_eq!(tree(&project.dir), before);
    }
}

#[test]
fn writes_through_a_linked_settings_file() {
    let project = Project::with_skill();
    project
        .write("dotfiles.json", "{}\n")
        .sh("ln -s ../dotfiles.json .claude/settings.json")
        .exits(0);
    init(&project, &["claude-code"]).exits(0);
    assert!(project.read("dotfiles.json").contains("skillexam hook"));
    fs::remove_dir_all(project.path(".skillexam")).unwrap();
    project.skillexam(&["uninstall"]).exits(0);
    assert!(project.path(SETTINGS).is_symlink());
    assert_eq!(project.read("dotfiles.json"), "{}\n");
}

#[test]
fn keeps_a_link_whose_target_is_missing() {
    let project = Project::with_skill();
    project.sh("ln -s ../dotfiles.json .claude/settings.json").exits(0);
    init(&project, &["claude-code"]).exits(2).says("a link to nothing");
    assert!(project.path(SETTINGS).is_symlink() && !project.path(".gitignore").exists());
}

#[test]
fn a_local_file_that_links_to_the_shared_one_is_written_once() {
    let project = Project::with_skill();
    project.write(SETTINGS, "{}\n").sh("ln -s settings.json .claude/settings.local.json").exits(0);
    init(&project, &["claude-code"]).exits(0);
    init(&project, &["claude-code"]).exits(0).never_says("Updated");
    project.skillexam(&["doctor", "--offline"]).exits(0).never_says("not fired");
}

#[test]
fn does_not_take_the_home_folder_for_a_project_unasked() {
    let project = Project::empty();
    let before = tree(&project.home);
    project.sh("cd ../home && skillexam init").exits(2).says("skillexam init --user");
    assert_eq!(tree(&project.home), before);
    project.write("../home/skillexam.toml", "").sh("cd ../home && skillexam init").exits(0);
}

#[test]
fn a_bare_init_picks_the_hosts_in_use() {
    let project = Project::empty();
    let dry_run = || picked(project.skillexam(&["init", "--dry-run", "--json"]));
    project.write(".github/workflows/ci.yml", "").write("AGENTS.md", "Be brief.\n");
    assert_eq!(dry_run(), ["claude-code"]);
    project.write(".cursor/rules/a.mdc", "Be brief.\n").script("../bin/gemini", "true");
    project.set_env("OMPCODE", "1").set_env("CLAUDECODE", "1");
    assert_eq!(dry_run(), ["gemini", "omp", "cursor"]);
    let run = project.skillexam(&["init"]).exits(0);
    run.says("Gemini CLI (`gemini` is on the PATH)")
        .says("omp (this is its shell)")
        .says("Cursor (.cursor is here)");
    project.write("../home/.codex/config.toml", "");
    assert_eq!(
        picked(project.skillexam(&["init", "--user", "--json"])),
        ["codex", "gemini", "omp"]
    );
}

#[test]
fn says_what_to_approve_and_what_cannot_be_enforced() {
    let project = Project::with_skill();
    init(&project, &["codex"])
        .exits(0)
        .says("`/hooks`")
        .says("init --host codex --allow-run")
        .says("any program");
    assert!(!project.path(".codex/rules").exists() && !project.home.join(".codex").exists());
    for host in ["opencode", "cursor"] {
        init(&project, &[host])
            .exits(0)
            .says("cannot refuse a stop")
            .says("gate --staged")
            .says("gate --since");
    }
    init(&project, &["codx"]).exits(2).says("did you mean `codex`?");
    project.set_env("CODEX_HOME", "/elsewhere");
    project.skillexam(&["init", "--user", "--host", "codex"]).exits(0).says("CODEX_HOME is set");
}

/// The command lines in a settings file, by the host's name for each event.
fn lines(project: &Project, file: &str) -> Vec<(String, String)> {
    let settings: Value = serde_json::from_str(&project.read(file)).unwrap();
    let line = |list: &Value| {
        let handler = list[0].get("hooks").map_or(&list[0], |hooks| &hooks[0]);
        handler.get("bash").unwrap_or(&handler["command"]).as_str().unwrap().to_owned()
    };
    settings["hooks"]
        .as_object()
        .unwrap()
        .iter()
        .map(|(event, list)| (event.clone(), line(list)))
        .collect()
}

#[test]
fn counts_each_event_once_from_the_top_and_from_a_subfolder() {
    let (local, user) = (".claude/settings.local.json", "../home/.claude/settings.json");
    for (cwd, files) in
        [(".", &[SETTINGS, local, user][..]), ("sub", &[local, user]), ("sub", &[local])]
    {
        let project = Project::in_git();
        project.write("sub/file", "");
        init(&project, &["claude-code"]).exits(0);
        project.skillexam(&["init", "--user"]).exits(0);
        let fire = |event: &str| -> usize {
            let payload =
                json!({ "session_id": "s", "cwd": project.path(cwd), "hook_event_name": event });
            let lines = files
                .iter()
                .flat_map(|file| lines(&project, file))
                .filter(|(name, _)| name == event);
            let replies = lines.map(|(_, line)| {
                let mut shell = project.command("/bin/sh");
                shell.args(["-c", &line]).current_dir(project.path(cwd));
                Run::with_input(&mut shell, payload.to_string().as_bytes()).exits(0).stdout
            });
            replies
                .filter(|reply| reply.contains("\"block\"") || reply.contains("has an exam"))
                .count()
        };
        fire("UserPromptSubmit");
        project.append(SKILL_FILE, "Wave.\n");
        assert_eq!(["PostToolUse", "Stop", "Stop", "Stop"].map(fire), [1, 1, 1, 0], "{files:?}");
        assert_eq!(logged(&project, "refused"), 2);
    }
}

#[test]
fn every_line_ends_well_with_a_missing_or_crashed_binary() {
    let project = Project::with_skill();
    init(&project, &HOSTS).exits(0);
    fs::remove_file(project.path("../bin/skillexam")).unwrap();
    for crash in [None, Some("exit 101"), Some("kill -SEGV $$")] {
        crash.map(|crash| project.script("../bin/skillexam", crash));
        for (event, line) in JSON_FILES.iter().flat_map(|(_, file)| lines(&project, file)) {
            let run = project.sh(&line).exits(0);
            if event.eq_ignore_ascii_case("SessionStart") {
                assert!(run.json().to_string().contains("not gated"));
            } else {
                assert_eq!(run.stdout, "");
            }
        }
    }
}

#[test]
fn turning_any_hosts_hooks_off_is_a_loosening() {
    let project = Project::in_git();
    init(&project, &HOSTS).exits(0);
    project.commit().skillexam(&["gate", "--since", "HEAD"]).exits(0);
    let is_refused = |word: &str| {
        project.skillexam(&["gate", "--since", "HEAD"]).exits(1).says(word);
        project.sh("git checkout -q .").exits(0);
    };
    for (host, hook) in HOSTS.into_iter().zip([
        "Stop",
        "Stop",
        "AfterAgent",
        "session_stop",
        "agentStop",
        "session.idle",
        "stop",
    ]) {
        project.skillexam(&["uninstall", "--host", host]).exits(0);
        let review = project.skillexam(&["review"]);
        review.says(&format!("the {hook} hook"));
        is_refused("loosened");
    }
    let gemini = ".gemini/settings.json";
    project.write(
        gemini,
        project.read(gemini).replacen('{', r#"{"hooksConfig": {"enabled": false},"#, 1),
    );
    is_refused("hooksConfig.enabled");
    let omp = ".omp/extensions/skillexam.ts";
    project.write(
        omp,
        project.read(omp).replace("omp.on(\"session_stop\"", "// omp.on(\"session_stop\""),
    );
    is_refused("session_stop");
}

#[test]
fn cursor_reports_failed_commands_and_leaves_the_limit_of_refusals_to_us() {
    const FILE: &str = ".cursor/hooks.json";
    let project = Project::with_skill();
    let after_init = || {
        init(&project, &["cursor"]).exits(0);
        serde_json::from_str::<Value>(&project.read(FILE)).unwrap()
    };
    let mut settings = after_init();
    let failure = &settings["hooks"]["postToolUseFailure"][0];
    assert_eq!(failure["command"], settings["hooks"]["postToolUse"][0]["command"]);
    assert_eq!(failure["matcher"], "Shell");

    let stop = settings["hooks"]["stop"][0].as_object_mut().unwrap();
    assert_eq!(stop.remove("loop_limit"), Some(Value::Null));
    project.write(FILE, settings.to_string());
    assert_eq!(after_init()["hooks"]["stop"][0].get("loop_limit"), Some(&Value::Null));
    settings["hooks"]["stop"][0]["loop_limit"] = json!(9);
    project.write(FILE, settings.to_string());
    assert_eq!(after_init(), settings);
}

#[test]
fn init_counts_exams_as_list_does() {
    let project = Project::with_skill();
    let evals = json!({ "evals": [{ "id": 1, "prompt": "Wave.", "expectations": ["It waves."] }] });
    project.write("skills/wave/SKILL.md", "Wave.\n");
    project.write("skills/wave/evals/evals.json", evals.to_string());
    init(&project, &["codex"]).exits(0).says("2 subjects, 2 with an exam");
    project.skillexam(&["list"]).says("2 subjects, 2 with an exam");
}
