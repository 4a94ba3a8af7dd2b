//! The judge's model where the settings name none. No request is sent.

use serde_json::{Value, json};

use crate::project::Project;

#[track_caller]
fn assert_judge(project: &Project, settings: &str, title: &str) {
    let run = project.write("skillexam.toml", settings).skillexam(&["doctor", "--offline"]);
    run.says(&format!("judge: {title} is set up"));
}

#[test]
fn it_is_mid_sized_and_not_of_the_agents_line() {
    let project = Project::with_skill();
    project.script("../bin/claude", "exit 1");
    project.set_env("ANTHROPIC_API_KEY", "unused").set_env("OPENAI_API_KEY", "unused");
    for (judge, agents_model, model) in [
        ("claude-code", "haiku", "sonnet"),
        ("claude-code", "claude-opus-5-6", "sonnet"),
        ("claude-code", "sonnet[1m]", "opus"),
        ("anthropic", "haiku", "claude-sonnet-5-6"),
        ("anthropic", "us.anthropic.claude-sonnet-5-5", "claude-opus-5-6"),
        ("openai", "solar-pro", "gpt-6.2-sol"),
        ("openai", "gpt-6-sol", "gpt-6.1-terra"),
    ] {
        let settings =
            format!("judge.use = '{judge}'\nagents.claude-code.model = '{agents_model}'");
        assert_judge(&project, &settings, &format!("{judge} ({model})"));
    }
    assert_judge(&project, "", "claude-code (sonnet)");
    assert_judge(&project, "agent.args = ['--model', 'sonnet']", "claude-code (opus)");
    project.write("../home/.claude/settings.json", r#"{"model": "sonnet"}"#);
    assert_judge(&project, "", "claude-code (opus)");
}

/// Made-up models, in Codex's order.
fn catalogue(slugs: &[&str]) -> Value {
    let models = slugs.iter().enumerate().rev().map(|(priority, slug)| {
        let upgrade = slug.contains("old").then(|| json!({ "model": "other" }));
        let visibility = if slug.contains("hidden") { "hide" } else { "list" };
        json!({ "slug": slug, "priority": priority, "visibility": visibility, "upgrade": upgrade })
    });
    json!({ "models": models.collect::<Value>() })
}

#[test]
fn codex_judges_with_a_current_model_of_its_own_catalogue() {
    let project = Project::with_skill();
    project.script("../bin/codex", "exit 2");
    assert_judge(&project, "", "codex (its default model)");

    let bundled = ["9-astra", "old-sol", "hidden-sol", "9-luna", "9-terra", "9-sol", "8-sol"];
    project
        .script("../bin/codex", &format!("[ \"$1\" = debug ] && echo '{}'", catalogue(&bundled)));
    assert_judge(&project, "", "codex (9-sol)");
    assert_judge(&project, "agent.model = '9-sol'", "codex (9-terra)");

    // The agent has the first one, which is this account's default.
    let fetched = catalogue(&["10-sol", "10-luna", "10-terra"]).to_string();
    project.write("../home/.codex/models_cache.json", fetched);
    assert_judge(&project, "", "codex (10-terra)");
    project.write("../home/.codex/config.toml", "model = '10-terra'");
    assert_judge(&project, "", "codex (10-sol)");
    project.write("../home/.codex/config.toml", "model = 'own'\nmodel_provider = 'mine'");
    assert_judge(&project, "", "codex (own)");
}
