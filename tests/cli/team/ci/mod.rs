//! The scripts of the workflows and of the action, run as a GitHub runner would run them.

mod sources;

use std::collections::HashMap;

use serde_json::Value;

use crate::project::{Project, Run, SKILL_FILE};

const PULL_REQUEST: &str = ".github/workflows/skillexam.yml";
const WEEKLY: &str = ".github/workflows/skillexam-weekly.yml";
const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");
/// A valid branch name, and a command if it is ever pasted into a script.
const BASE: &str = "a$(touch${IFS}pasted)`touch${IFS}pasted`\"';b";
const KEY: (&str, &str) = ("secrets.ANTHROPIC_API_KEY", "scripted-key");

/// A clone that is on a branch of its own, with one commit that rewrites the skill.
fn pull_request(clone_flags: &str) -> Project {
    let project = Project::in_git();
    project.allow_tool("tee").unwrap();
    project.skillexam(&["init", "--ci"]).exits(0);
    project.skillexam(&["run"]).exits(0);
    project.commit().set_env("BASE_BRANCH", BASE);
    project.sh(r#"git branch "$BASE_BRANCH" && git checkout -q -b change"#).exits(0);
    project
        .write(SKILL_FILE, project.read(SKILL_FILE).replace("Say hello.", "Say hello twice."))
        .commit();
    let clone = format!(r#"git clone -q {clone_flags} "file://$PWD/origin" project"#);
    project.sh(&format!("cd .. && mv project origin && {clone}")).exits(0);
    project
}

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

fn expand(text: &str, context: &HashMap<String, String>) -> String {
    let expression = regex::Regex::new(r"\$\{\{ (.*?) \}\}").unwrap();
    let value = |found: &regex::Captures| context.get(&found[1]).cloned().unwrap_or_default();
    expression.replace_all(text, value).into_owned()
}

/// Whether a step's `if` holds. It knows only the forms that our steps use.
fn holds(condition: &str, context: &HashMap<String, String>) -> bool {
    condition.split(" && ").all(|term| match term.split_once(" != ") {
        Some((name, value)) => context.get(name).is_none_or(|it| it != value.trim_matches('\'')),
        None => context.contains_key(term),
    })
}

/// Stands in for `actions/cache`, with a folder for each key. Returns the step's outputs.
fn cache(project: &Project, step: &Value, context: &HashMap<String, String>) -> String {
    let input = |name| expand(step["with"][name].as_str().unwrap(), context);
    let copy = |from: &str, to: &str| {
        project.sh(&format!("test -d '{from}' && mkdir -p '{to}' && cp '{from}'/* '{to}'")).code
    };
    let kept = || format!("../cache/{}", input("key"));
    match step["uses"].as_str().unwrap().split('@').next() {
        Some("actions/cache/restore") => {
            return format!("cache-hit={}", copy(&kept(), &input("path")) == Some(0));
        }
        Some("actions/cache/save") => assert_eq!(copy(&input("path"), &kept()), Some(0)),
        _ => {}
    }
    String::new()
}

/// Runs the steps until one fails, on a fresh runner.
fn play(project: &Project, env: &Value, steps: &Value, context: &[(&str, &str)]) -> Run {
    let temp = project.outside.join("temp");
    let runner = [("github.base_ref", BASE), ("runner.temp", temp.to_str().unwrap())];
    let mut context: HashMap<_, _> = context
        .iter()
        .chain(&runner)
        .map(|(name, value)| (name.to_string(), value.to_string()))
        .collect();
    project.sh("rm -rf ../temp").exits(0);
    project.write("../temp/summary.md", "").write("../temp/path", "");
    let mut last = None;
    for step in steps.as_array().unwrap() {
        if step["if"].as_str().is_some_and(|condition| !holds(condition, &context)) {
            continue;
        }
        let outputs = if step["run"].is_null() {
            cache(project, step, &context)
        } else if last.insert(run_step(project, env, step, &context)).code == Some(0) {
            project.read("../temp/output")
        } else {
            break;
        };
        for (name, value) in outputs.lines().filter_map(|line| line.split_once('=')) {
            let id = step["id"].as_str().unwrap();
            context.insert(format!("steps.{id}.outputs.{name}"), value.to_owned());
        }
    }
    project.sh("find .. -name pasted").never_says("pasted");
    last.unwrap()
}

fn run_step(
    project: &Project,
    env: &Value,
    step: &Value,
    context: &HashMap<String, String>,
) -> Run {
    let script = step["run"].as_str().unwrap();
    assert!(!script.contains("${{"), "an expression is pasted into:\n{script}");
    let temp = project.write("../temp/output", "").outside.join("temp");
    let added = project.read("../temp/path").replace('\n', ":");
    let mut command = project.command("bash");
    command
        .args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script])
        .envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64"), ("GITHUB_BASE_REF", BASE)])
        .env("PATH", format!("{added}{}/bin", project.outside.display()))
        .env("RUNNER_TEMP", &temp)
        .env("GITHUB_ACTION_PATH", REPOSITORY)
        .env("GITHUB_WORKSPACE", &project.dir)
        .env("GITHUB_OUTPUT", temp.join("output"))
        .env("GITHUB_PATH", temp.join("path"))
        .env("GITHUB_STEP_SUMMARY", temp.join("summary.md"));
    for (name, value) in [env, &step["env"]].into_iter().filter_map(Value::as_object).flatten() {
        command.env(name, expand(value.as_str().unwrap(), context));
    }
    let folder = expand(step["working-directory"].as_str().unwrap_or("."), context);
    Run::of(command.current_dir(project.path(&folder)))
}

fn workflow(project: &Project, file: &str, context: &[(&str, &str)]) -> Run {
    let workflow = yaml(&project.read(file));
    play(project, &workflow["env"], &workflow["jobs"]["exams"]["steps"], context)
}

fn action(project: &Project, inputs: &[(&str, &str)]) -> Run {
    let action = yaml(&std::fs::read_to_string(format!("{REPOSITORY}/action.yml")).unwrap());
    let defaults = action["inputs"].as_object().unwrap().iter();
    let defaults: Vec<_> =
        defaults.map(|(name, input)| (format!("inputs.{name}"), &input["default"])).collect();
    let defaults = defaults.iter().map(|(name, value)| (name.as_str(), value.as_str().unwrap()));
    let base = format!("origin/{BASE}");
    let context: Vec<_> =
        defaults.chain([("inputs.base", &*base)]).chain(inputs.to_vec()).collect();
    play(project, &Value::Null, &action["runs"]["steps"], &context)
}

#[track_caller]
fn summary_has(project: &Project, text: &str) {
    let summary = project.read("../temp/summary.md");
    assert!(summary.contains(text), "no {text:?} in:\n{summary}");
}

#[test]
fn with_a_key_the_exams_are_run_and_committed_receipts_do_not_count() {
    let project = pull_request("");
    workflow(&project, PULL_REQUEST, &[KEY]).exits(0);
    summary_has(&project, "skillexam: 1 passed");
    summary_has(&project, "The gate is open");
    assert!(project.path("../temp/skillexam/report.html").exists());

    project.skillexam(&["run"]).exits(0);
    project.agent("echo goodbye").commit();
    workflow(&project, PULL_REQUEST, &[KEY]).exits(1);
    summary_has(&project, "skillexam: 1 failed");
}

#[test]
fn with_no_key_the_committed_receipts_decide_and_the_summary_says_so() {
    let project = pull_request("");
    workflow(&project, PULL_REQUEST, &[]).exits(1);
    summary_has(&project, "No exam was run");
    project.skillexam(&["run"]).exits(0);
    project.commit();
    workflow(&project, PULL_REQUEST, &[]).exits(0);
    summary_has(&project, "committed receipts");
}

#[test]
fn an_outage_shuts_the_gate_and_is_not_called_a_failure() {
    let project = pull_request("");
    project.agent("exit 1");
    workflow(&project, PULL_REQUEST, &[KEY]).exits(1);
    summary_has(&project, "skillexam: 1 invalid");
    summary_has(&project, "no verdict on the subjects");
}

#[test]
fn a_shallow_clone_is_told_how_to_fetch_more() {
    let project = pull_request("--depth 1");
    for context in [&[KEY][..], &[]] {
        workflow(&project, PULL_REQUEST, context).exits(2);
        summary_has(&project, "fetch-depth: 0");
    }
}

#[test]
fn the_guard_is_checked_where_there_is_a_lock() {
    let project = pull_request("");
    workflow(&project, PULL_REQUEST, &[KEY]).exits(0);
    assert!(!project.read("../temp/summary.md").contains("skillexam guard"));
    project.write(".claude/skills/imported/SKILL.md", "---\ndescription: d\n---\nText.\n");
    project.skillexam(&["guard", "pin"]).exits(0);
    workflow(&project, PULL_REQUEST, &[KEY]).exits(0);
    project.append(".claude/skills/imported/SKILL.md", "Changed.\n");
    workflow(&project, PULL_REQUEST, &[KEY]).exits(1);
    summary_has(&project, "skills/imported");
}

#[test]
fn the_weekly_run_catches_a_changed_agent_and_an_open_debt() {
    let project = pull_request("");
    project.skillexam(&["waive", "greet", "--reason", "no time"]).exits(0);
    workflow(&project, WEEKLY, &[]).exits(1);
    summary_has(&project, "1 open debt");
    project.skillexam(&["run"]).exits(0);
    workflow(&project, WEEKLY, &[KEY]).exits(0);
    project.agent("echo goodbye");
    workflow(&project, WEEKLY, &[KEY]).exits(1);
    summary_has(&project, "skillexam: 1 failed");
}

#[test]
fn the_action_does_the_same() {
    let project = pull_request("");
    action(&project, &[]).exits(1).says("No exam was run");
    action(&project, &[("inputs.run-exams", "always")]).exits(0).says("1 passed");
    action(&project, &[("inputs.mode", "weekly"), ("inputs.run-exams", "always")])
        .says("audit")
        .says("1 passed");
    action(&project, &[("inputs.mode", "../x")]).exits(2).says("pull-request or weekly");
    action(&project, &[("inputs.run-exams", "yes")]).exits(2).says("auto, always or never");
    action(&project, &[("inputs.keys", "a[$(touch${IFS}pasted)]")]).exits(1);
    project.set_env("OPENAI_API_KEY", "scripted-key");
    action(&project, &[]).exits(0).says("1 passed");
    action(&project, &[("inputs.run-exams", "never")]).exits(1).says("No exam was run");
}

#[test]
fn the_workflows_follow_the_settings_and_give_secrets_to_one_step() {
    let project = Project::in_git();
    let settings =
        "[agent]\nuse = \"codex\"\n[judge]\nuse = \"openai\"\napi_key_env = \"JUDGE_KEY\"\n";
    project.write("tools/skillexam.toml", settings);
    project
        .skillexam(&["init", "--ci", "--root", "tools"])
        .exits(0)
        .says("CODEX_API_KEY, JUDGE_KEY");
    let files = project.files_in(".github/workflows");
    assert_eq!(files.len(), 2);
    for file in files {
        let text = std::fs::read_to_string(file).unwrap();
        assert!(text.contains("@openai/codex") && !text.contains("pull_request_target"));
        let workflow = yaml(&text);
        let steps = workflow["jobs"]["exams"]["steps"].as_array().unwrap().iter();
        let trusted: Vec<_> = steps.filter(|step| step.to_string().contains("secrets.")).collect();
        assert_eq!(trusted.len(), 1);
        assert_eq!(trusted[0]["working-directory"], "tools");
    }
}

#[test]
fn json_lists_the_workflows_and_their_secrets() {
    let report = Project::in_git().skillexam(&["init", "--ci", "--json"]).exits(0).json();
    assert_eq!(report["files"][0]["path"], PULL_REQUEST);
    assert_eq!(report["secrets"][0], "ANTHROPIC_API_KEY");
}

#[test]
fn an_agent_that_cannot_judge_gets_a_judges_key_which_alone_runs_no_exam() {
    for (agent, lacks_a_judge) in
        [("gemini", true), ("copilot", true), ("cursor", true), ("codex", false)]
    {
        let project = Project::in_git();
        project.write("skillexam.toml", format!("[agent]\nuse = \"{agent}\"\n"));
        let said = project.skillexam(&["init", "--ci"]).exits(0).stdout;
        assert_eq!(said.contains("need ANTHROPIC_API_KEY or OPENAI_API_KEY"), lacks_a_judge);
        let workflow = yaml(&project.read(PULL_REQUEST));
        let steps = workflow["jobs"]["exams"]["steps"].as_array().unwrap();
        let env = &steps.iter().find(|step| step["env"]["KEYS"].is_string()).unwrap()["env"];
        assert_eq!(env["ANTHROPIC_API_KEY"].is_string(), lacks_a_judge, "{agent}");
        assert!(!env["KEYS"].as_str().unwrap().contains("ANTHROPIC"));
    }
}

#[test]
fn submodules_are_fetched_and_only_githubs_own_runner_is_given_a_sandbox() {
    let project = Project::in_git();
    project.write("skillexam.toml", "").skillexam(&["init", "--ci"]).exits(0);
    let workflow = yaml(&project.read(WEEKLY));
    let steps = workflow["jobs"]["exams"]["steps"].as_array().unwrap();
    assert_eq!(steps[0]["with"]["submodules"], "recursive");
    let step = steps.iter().filter(|step| step["name"] == "Set up the sandbox").cloned().collect();
    let on = |runner| {
        let env = serde_json::json!({ "RUNNER_OS": "Linux", "RUNNER_ENVIRONMENT": runner });
        play(&project, &env, &step, &[]).exits(0)
    };
    project.script("../bin/sudo", r#"echo "as root: $*""#);
    on("github-hosted").says("bubblewrap socat").says("userns=0").never_says("::warning::");
    on("self-hosted").never_says("as root");
    project.script("../bin/sudo", "exit 1");
    on("github-hosted").says("::warning::");
}
