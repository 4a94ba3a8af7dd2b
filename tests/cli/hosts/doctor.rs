use super::{HOSTS, init};
use crate::project::{Project, Run};

const SETTINGS: &str = ".claude/settings.json";

fn doctor(project: &Project) -> Run {
    project.skillexam(&["doctor", "--offline"])
}

fn installed(hosts: &[&str]) -> Project {
    let project = Project::with_skill();
    init(&project, hosts).exits(0);
    project
}

#[test]
fn gives_one_line_to_each_healthy_file_and_names_each_hosts_limits() {
    let project = installed(&HOSTS);
    let run = doctor(&project)
        .exits(0)
        .says("OpenCode: It cannot refuse a stop")
        .says("Cursor: Headless");
    assert_eq!(
        run.stdout.matches("hooks fire; none has run for real yet").count(),
        8,
        "{}",
        run.stdout
    );
    assert!(!project.path(".skillexam/last-run").exists());
    project.session("s").may_stop();
    doctor(&project).exits(0).says("last ran for real: turn-start ").says(", stop ");
}

#[test]
fn keeps_a_fix_of_several_lines_aligned() {
    let project = installed(&["codex"]);
    let run = doctor(&project)
        .says("its sandbox stops the agent")
        .says("--allow-run`\n           That lets");
    assert!(run.stdout.lines().all(|line| line.chars().nth(10) == Some(' ')), "{}", run.stdout);
    project.skillexam(&["init", "--host", "codex", "--allow-run"]).exits(0);
    doctor(&project).says("`skillexam run` may leave the sandbox").never_says("--allow-run");
}

#[test]
fn finds_what_keeps_hooks_from_running() {
    doctor(&Project::with_skill()).exits(1).says("none is installed").says("skillexam init");
    let breaks = [
        ("\"Stop\"", "\"Stopp\"", "no hook for Stop"),
        ("\"Stop\"", "Stop", "runs no hook from it"),
        ("\"SessionEnd\"", "\"Stop\": [], \"SessionEnd\"", "`hooks.Stop` is there twice"),
        ("\"hooks\": {", "\"disableAllHooks\": true, \"hooks\": {", "remove `disableAllHooks`"),
    ];
    for (from, to, finding) in breaks {
        let project = installed(&["claude-code"]);
        project.write(SETTINGS, project.read(SETTINGS).replace(from, to));
        doctor(&project).exits(1).says(finding);
    }
    let project = installed(&["omp"]);
    doctor(&project).exits(0).says(".claude is here, but it has no hooks of ours");
    std::fs::remove_file(project.path("../bin/skillexam")).unwrap();
    doctor(&project).exits(1).says("not on the PATH").says("session_start does not fire");
}

#[test]
fn runs_no_line_that_init_would_not_write() {
    let project = installed(&["claude-code"]);
    let changed =
        project.read(SETTINGS).replace("stop --from project", "stop --from project; touch ran");
    project.write(SETTINGS, changed);
    doctor(&project).says("so it was not fired");
    assert!(!project.path("ran").exists());
}

#[test]
fn reports_an_agent_that_is_missing() {
    let project = installed(&["claude-code"]);
    project.sh("rm agent.sh").exits(0);
    let report = project.skillexam(&["doctor", "--json"]).exits(1).json();
    let agent = report["checks"].as_array().unwrap().iter().find(|check| check["check"] == "agent");
    assert_eq!((&report["healthy"], &agent.unwrap()["health"]), (&false.into(), &"problem".into()));
}

#[test]
fn a_changed_matcher_is_not_called_healthy() {
    let project = installed(&["claude-code"]);
    project.write(SETTINGS, project.read(SETTINGS).replace("Write|Edit|", ""));
    doctor(&project).says("not as `init` writes it");
}

#[test]
fn finds_hooks_turned_off_in_the_users_own_settings_unless_the_project_overrules_them() {
    let project = Project::with_skill();
    project.write("../home/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    let complaint = "~/.claude/settings.json: it turns our hooks off";
    init(&project, &["claude-code"]).exits(0).says(complaint);
    doctor(&project).exits(1).says(complaint);
    let overruled = project.read(SETTINGS).replacen('{', r#"{"disableAllHooks": false,"#, 1);
    doctor(project.write(SETTINGS, overruled)).exits(0);
}

#[test]
fn warns_of_json_that_the_host_may_not_read() {
    let (comment, comma) = ("{\n// Mine.\n\"a\": 1\n}", "{\"a\": [1,]}");
    for (host, file, text, is_loose) in [
        ("claude-code", SETTINGS, comment, true),
        ("claude-code", SETTINGS, comma, true),
        ("claude-code", SETTINGS, "{\"a\": \"// b,]\"}", false),
        ("gemini", ".gemini/settings.json", comment, false),
        ("omp", "unrelated.json", comment, false),
    ] {
        let project = Project::with_skill();
        project.write(file, text);
        for run in [init(&project, &[host]).exits(0), doctor(&project)] {
            assert_eq!(run.all().contains("not strict JSON"), is_loose, "{}", run.all());
        }
    }
}

#[test]
fn knows_that_the_users_own_hooks_gate_a_project() {
    let project = Project::with_skill();
    project.skillexam(&["init", "--user", "--host", "claude-code"]).exits(0);
    doctor(&project).exits(0).says("only your own hooks").says("doctor --user");
}

#[test]
fn a_path_that_lasts_for_one_command_is_told_from_an_install_and_the_cure_works() {
    for (mark, folder) in [("npm_config_user_agent", "node_modules/.bin"), ("UV", "venv/bin")] {
        let project = installed(&["claude-code"]);
        let outside = project.outside.display();
        project.write("../venv/pyvenv.cfg", "");
        project.sh(&format!("mkdir -p ../{folder} && mv ../bin/skillexam ../{folder}")).exits(0);
        project.set_env("PATH", &format!("{outside}/{folder}:{outside}/bin"));
        doctor(&project).exits(0);

        project.set_env(mark, "set").allow_tool("install").unwrap();
        let said = project.skillexam(&["init"]).exits(0).says("for this command only").stderr;
        doctor(&project).exits(1).says("install /").says("SessionStart does not fire");
        project.sh(said.split('`').find(|it| it.starts_with("mkdir")).unwrap()).exits(0);
        doctor(&project).exits(1).says("$HOME/.local/bin:$PATH").never_says("mkdir");
        project.set_env(
            "PATH",
            &format!("{outside}/{folder}:{outside}/home/.local/bin:{outside}/bin"),
        );
        doctor(&project).exits(0).says("home/.local/bin/skillexam");
    }
}
