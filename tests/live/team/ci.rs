use serde_json::{Map, Value, json};

use super::tool;
use crate::project::{Project, Run, SKILL_FILE};

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

fn actionlint(project: &Project) -> Run {
    Run::of(
        project
            .command(tool("actionlint").to_str().unwrap())
            .arg("-shellcheck")
            .arg(tool("shellcheck")),
    )
}

#[test]
#[ignore = "needs actionlint: run scripts/check-tools"]
fn actionlint_accepts_the_workflows_and_the_action() {
    let project = Project::in_git();
    project.write("sub folder/skillexam.toml", "[agent]\nuse = \"gemini\"\n");
    project.skillexam(&["init", "--ci"]).exits(0);
    project
        .skillexam(&[
            "init",
            "--ci",
            "--root",
            "sub folder",
            "--source",
            "https://example.invalid/a#b",
        ])
        .exits(0);
    // An action is checked only through a workflow that uses it.
    let user = "on: pull_request\njobs:\n  exams:\n    runs-on: ubuntu-latest\n    steps:\n      \
                - uses: ./action\n        with: { mode: weekly, run-exams: always }\n";
    project.write("action/action.yml", std::fs::read(format!("{REPOSITORY}/action.yml")).unwrap());
    project.write(".github/workflows/user.yml", user);
    let release = std::fs::read(format!("{REPOSITORY}/.github/workflows/release.yml")).unwrap();
    project.write(".github/workflows/release.yml", release);
    // actionlint does not read an action's steps, so they are also given to it as a workflow's.
    let action: Value = serde_saphyr::from_str(&project.read("action/action.yml")).unwrap();
    let names = action["inputs"].as_object().unwrap().keys();
    let inputs: Map<_, _> = names.map(|name| (name.clone(), json!({ "type": "string" }))).collect();
    let job = json!({ "runs-on": "ubuntu-latest", "steps": action["runs"]["steps"] });
    let steps =
        json!({ "on": { "workflow_call": { "inputs": inputs } }, "jobs": { "steps": job } });
    project.write(".github/workflows/steps.yml", format!("{steps:#}"));
    actionlint(&project).exits(0);

    project.write(".github/workflows/user.yml", user.replace("mode:", "mood:"));
    actionlint(&project).exits(1).says("mood");
}

#[test]
#[ignore = "needs pre-commit: run scripts/check-tools"]
fn pre_commit_refuses_an_edit_until_its_exam_has_passed() {
    let project = Project::in_git();
    let pre_commit = || project.command(tool("pre-commit").to_str().unwrap());
    let manifest = format!("{REPOSITORY}/.pre-commit-hooks.yaml");
    Run::of(pre_commit().args(["validate-manifest", &manifest])).exits(0);

    project.write("../hooks/.pre-commit-hooks.yaml", std::fs::read(manifest).unwrap());
    project
        .sh("cd ../hooks && git init -q && git add -A && git commit -qm hooks && git tag v1")
        .exits(0);
    let repo = project.outside.join("hooks");
    let config =
        format!("repos:\n- repo: {repo:?}\n  rev: v1\n  hooks: [{{ id: skillexam-system }}]\n");
    project.write(".pre-commit-config.yaml", config).commit();
    Run::of(pre_commit().arg("install")).exits(0);

    project.append(SKILL_FILE, "Be warm.\n");
    project
        .sh("git commit -am edit")
        .exits(1)
        .says("The gate is shut")
        .says("skillexam run --pending");
    project.skillexam(&["run", "--pending"]).exits(0);
    project.sh("git add -A").exits(0);
    project.append(SKILL_FILE, "This line is not staged.\n");
    project.sh("git commit -m edit").exits(0).says("Passed");
}
