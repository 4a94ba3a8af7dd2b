//! The logins and limits of Claude Code and Codex, played by programs that replay their output.

use serde_json::json;

use super::{assert_diagnosis, judged_with};
use crate::agents::capture;
use crate::project::Project;

const RETIRED: &str =
    "The 'gpt-5.4-mini' model is not supported when using Codex with a ChatGPT account.";

/// Installs a CLI that prints `stream`, and notes its starts, arguments and environment.
fn install(project: &Project, program: &str, stream: &str) {
    let outside = project.outside.display();
    project.write("../stream", stream).script(
        &format!("../bin/{program}"),
        &format!(
            "[ \"$1\" = auth ] && exec cat {outside}/login$ANTHROPIC_API_KEY\n\
             echo >> {outside}/asked; echo \"$@\" > {outside}/args; env > {outside}/env\n\
             cat {outside}/stream"
        ),
    );
}

fn times_asked(project: &Project) -> usize {
    project.read("../asked").lines().count()
}

fn codex_failing(message: &str) -> String {
    format!("{}\n", json!({ "type": "turn.failed", "error": { "message": message } }))
}

#[test]
fn a_used_up_plan_or_a_missing_model_stops_the_run_and_a_busy_server_does_not() {
    let claude = |name| ("claude-code", "claude", capture("claude-code", name));
    let codex = |message| ("codex", "codex", codex_failing(message));
    for ((name, program, stream), cure) in [
        (claude("api-usage-limit"), Some("out of quota")),
        (claude("api-spend-limit"), Some("out of quota")),
        (claude("api-no-such-model"), Some("set [judge] `model`")),
        (claude("api-throttled"), None),
        (codex(RETIRED), Some("set [judge] `model`")),
        (codex("You've hit your weekly limit."), Some("out of quota")),
        (codex("You hit your spend cap set in your workspace."), Some("out of quota")),
    ] {
        let project = judged_with(&format!("use = '{name}'\nmodel = 'm'"));
        install(&project, program, &stream);
        assert_diagnosis(&project, "judge", "problem", cure.unwrap_or("temporarily"));
        assert_eq!(times_asked(&project), 1);
        project.skillexam(&["run"]).exits(3);
        assert_eq!(project.agent_starts(), if cure.is_some() { 1 } else { 3 }, "{stream}");

        let run = project.write("../asked", "").skillexam(&["run", "--agent", name]).exits(3);
        run.says(&cure.unwrap_or("temporarily").replace("judge", "agent"));
        assert_eq!(times_asked(&project), if cure.is_some() { 1 } else { 5 }, "{stream}");
        assert_eq!(project.receipt_count(), 0);
    }
}

#[test]
fn codex_is_told_to_leave_out_a_schema_that_its_provider_refuses() {
    let project = judged_with("use = 'codex'\nmodel = 'm'");
    install(&project, "codex", &codex_failing("Unsupported type in text.format: json_schema"));
    project.skillexam(&["run"]).exits(3).says("set [judge] `schema = false`");
    assert!(project.agent_starts() == 1 && project.read("../args").contains("--output-schema"));
    project.append("skillexam.toml", "schema = false").skillexam(&["doctor"]);
    assert!(!project.read("../args").contains("--output-schema"));
}

#[test]
fn claude_code_is_told_to_leave_out_a_cache_mark_that_its_gateway_refuses() {
    let refusal = "API Error: 400 cache_control: Extra inputs are not permitted";
    let result = json!({ "type": "result", "is_error": true, "result": refusal });
    let project = judged_with("use = 'claude-code'");
    install(&project, "claude", &format!("{result}\n"));
    assert_diagnosis(&project, "judge", "problem", "export `DISABLE_PROMPT_CACHING=1`");
    assert!(times_asked(&project) == 1 && project.read("../args").contains("--input-format"));
    project.set_env("DISABLE_PROMPT_CACHING", "1").skillexam(&["doctor"]);
    assert!(!project.read("../args").contains("--input-format"));
}

#[test]
fn a_tool_call_that_a_cli_takes_for_words_is_no_red() {
    let text = r#"<tool_call>{"name": "shell", "arguments": {}}</tool_call>"#;
    let said =
        json!({ "type": "item.completed", "item": { "type": "agent_message", "text": text } });
    for (name, program, stream) in [
        ("codex", "codex", format!("{said}\n{}\n", json!({ "type": "turn.completed" }))),
        ("claude-code", "claude", format!("{}\n", json!({ "type": "result", "result": text }))),
    ] {
        let project = Project::with_skill();
        install(&project, program, &stream);
        let run = project.skillexam(&["run", "--json", "--agent", name]);
        run.ends_invalid("agent-error").says("came back as text");
    }
}

#[test]
fn claude_code_gets_the_login_of_the_cloud_that_is_chosen_and_of_no_other() {
    let logins = ["AWS_PROFILE", "AZURE_CLIENT_ID", "CLOUDSDK_CONFIG"];
    let always = ["CLAUDE_CODE_CERT_STORE", "ALL_PROXY", "all_proxy"];
    for (switch, login) in [
        ("BEDROCK", logins[0]),
        ("MANTLE", logins[0]),
        ("ANTHROPIC_AWS", logins[0]),
        ("FOUNDRY", logins[1]),
        ("VERTEX", logins[2]),
        ("ANTHROPIC_GOOGLE_CLOUD", logins[2]),
    ] {
        let project = judged_with("use = 'claude-code'");
        install(&project, "claude", &capture("claude-code", "api-usage-limit"));
        project.set_env(&format!("CLAUDE_CODE_USE_{switch}"), "1");
        logins.iter().chain(&always).for_each(|name| _ = project.set_env(name, "made-up"));
        for agent in ["command", "claude-code"] {
            project.write("../env", "").skillexam(&["run", "--agent", agent]).exits(3);
            let given = project.read("../env");
            for name in logins.iter().chain(&always) {
                let is_due = *name == login || always.contains(name);
                assert_eq!(given.contains(&format!("{name}=")), is_due, "{switch}: {name}");
            }
        }
    }
}

#[test]
fn a_key_that_is_billed_in_place_of_a_subscription_is_named() {
    for (key, login, is_named) in
        [("k", "claude.ai", true), ("k", "none", false), ("", "claude.ai", false)]
    {
        let project = judged_with("use = 'claude-code'");
        install(&project, "claude", &capture("claude-code", "api-usage-limit"));
        project.write("../login", json!({ "authMethod": login }).to_string());
        project.set_env("ANTHROPIC_API_KEY", key);
        for args in [&["doctor", "--offline"][..], &["run"]] {
            let said = project.skillexam(args).all();
            assert_eq!(said.contains("run `unset ANTHROPIC_API_KEY`"), is_named, "{said}");
        }
    }
}
