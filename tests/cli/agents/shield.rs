//! What an agent finds in its workspace and its home folder.

use super::{AGENTS, ANY_REPLY, EXAM_FILE, capture, fake, project, sit};
use crate::project::Project;

fn with_central_exam(subject: &str, text: &str, rest: &str) -> Project {
    let project = project("");
    std::fs::remove_file(project.path(EXAM_FILE)).unwrap();
    let exam =
        format!("subject = {subject:?}\n[[scenario]]\nid = \"one\"\nprompt = \"v2\"\n{rest}");
    project.write(subject, text).write("exams/one.toml", exam);
    project
}

/// What `command` prints when the agent runs it.
fn seen_by(project: &Project, agent: &str, command: &str) -> String {
    let then = format!("({command}) > {}/seen 2>&1; true", project.outside.display());
    fake(project, agent, &capture(agent, "skill-used"), &then);
    sit(project, agent).exits(0);
    project.read("../seen")
}

#[test]
fn each_kind_is_staged_where_the_agent_loads_it_and_put_in_play() {
    for (agent, subject, text, place, message) in [
        ("gemini", "CLAUDE.md", "Be brief.", "GEMINI.md", "\nv2"),
        ("codex", "CLAUDE.md", "Be brief.", "AGENTS.md", "\nv2"),
        (
            "opencode",
            ".claude/commands/ship.md",
            "Ship $ARGUMENTS.",
            ".opencode/commands/ship.md",
            "Ship v2.",
        ),
        (
            "gemini",
            ".gemini/commands/ship.toml",
            "prompt = 'Ship {{args}}.'",
            ".gemini/commands/ship.toml",
            "Ship v2.",
        ),
        (
            "copilot",
            ".claude/agents/critic.md",
            "---\nname: critic\n---\nCarp.",
            ".github/agents/critic.md",
            "Carp.\n\nv2",
        ),
    ] {
        let project = with_central_exam(subject, text, ANY_REPLY);
        assert_eq!(seen_by(&project, agent, &format!("cat {place}")), text);
        let log = project.read(&format!("../{agent}.log"));
        assert!(log.ends_with(message), "{log}");
    }
}

#[test]
fn the_model_gets_a_skills_path_only_where_it_has_no_other_way_to_load_it() {
    let project = project(ANY_REPLY);
    seen_by(&project, "omp", "true");
    assert!(!project.read("../omp.log").contains("SKILL.md"));
    project.write("skills/deploy-helper/SKILL.md", "---\ndisable-model-invocation: true\n---\nGo.");
    seen_by(&project, "omp", "true");
    assert!(project.read("../omp.log").contains("Read .agents/skills/deploy-helper/SKILL.md"));
}

#[test]
fn a_choice_that_the_agent_cannot_show_is_invalid_and_not_a_pass() {
    let project = with_central_exam(".claude/commands/ship.md", "Ship.", "invoke = \"never\"");
    fake(&project, "codex", &capture("codex", "skill-not-used"), "");
    sit(&project, "codex")
        .exits(3)
        .says("unsupported")
        .says("does not show its model choosing a command")
        .says("(0 agent runs)");
}

#[test]
fn the_home_has_the_users_tools_and_none_of_their_skills() {
    for agent in AGENTS {
        let project = project(ANY_REPLY);
        for folder in [
            ".agents",
            ".claude",
            ".codex",
            ".gemini",
            ".omp/agent",
            ".copilot",
            ".cursor",
            ".config/opencode",
        ] {
            project.write(&format!("../home/{folder}/skills/mine/SKILL.md"), "Mine.");
            project.write(&format!("../home/{folder}/AGENTS.md"), "Mine.");
        }
        project.write("../home/.config/tool/version", "1.2").set_env("UNRELATED_TOKEN", "hush");
        let seen = seen_by(&project, agent, "find -L $HOME -type f; env");
        assert!(seen.contains(".config/tool/version") && seen.contains(".gitconfig"), "{seen}");
        assert!(!seen.contains(".md") && !seen.contains("hush"), "{seen}");
        assert_eq!(project.read("../home/.config/tool/version"), "1.2");
    }
}

#[test]
fn the_login_and_the_provider_are_kept_and_hooks_are_not() {
    for (agent, variable, moved_to, login, file, settings) in [
        (
            "codex",
            "CODEX_HOME",
            "own",
            "auth.json",
            "config.toml",
            "\u{feff}notify = ['HOOK']\r\n[model_providers.mine]\r\nenv_key = 'MY_KEY'\r\n",
        ),
        (
            "gemini",
            "GEMINI_CLI_HOME",
            "own/.gemini",
            "oauth_creds.json",
            "settings.json",
            "// Mine.\n{\"hooks\": \"HOOK\", \"security\": {\"auth\": {\"selectedType\": \"$MY_KEY\"}}}",
        ),
        (
            "omp",
            "PI_CODING_AGENT_DIR",
            "own",
            "agent.db",
            "config.yml",
            "extensions: [HOOK]\nproviders:\n  key: MY_KEY\n",
        ),
    ] {
        let project = project(ANY_REPLY);
        project
            .set_env(variable, project.outside.join("own").to_str().unwrap())
            .set_env("MY_KEY", "k-1");
        project.write(&format!("../{moved_to}/{file}"), settings);
        project.write(&format!("../{moved_to}/{login}"), "old");
        let script =
            format!("cat $(find $HOME -name {file}); env; echo new > $(find $HOME -name {login})");
        let seen = seen_by(&project, agent, &script);
        assert!(
            seen.contains("MY_KEY=k-1") && !seen.contains("HOOK") && !seen.contains(variable),
            "{seen}"
        );
        assert_eq!(project.read(&format!("../{moved_to}/{login}")), "new\n");
    }
}

#[test]
fn opencode_keeps_its_login_and_provider_in_moved_folders() {
    let project = project(ANY_REPLY);
    for (variable, folder) in [("XDG_CONFIG_HOME", "config"), ("XDG_DATA_HOME", "data")] {
        project.set_env(variable, project.outside.join(folder).to_str().unwrap());
    }
    project.write(
        "../config/opencode/opencode.jsonc",
        r#"{"model": "my/model", "plugin": ["HOOK"],}"#,
    );
    project.write("../data/opencode/auth.json", "my-login");
    let seen =
        seen_by(&project, "opencode", "cat $XDG_CONFIG_HOME/opencode/* $XDG_DATA_HOME/opencode/*");
    assert!(
        seen.contains("my/model") && seen.contains("my-login") && !seen.contains("HOOK"),
        "{seen}"
    );
}

#[test]
fn unusable_settings_stop_the_run_before_it_starts() {
    let project = project(ANY_REPLY);
    fake(&project, "codex", "", "");
    project.write("../home/.codex/config.toml", "model = \n");
    sit(&project, "codex").exits(2).says("config.toml cannot be read").says("line 1");
    project.write("../home/.codex/config.toml", "cli_auth_credentials_store = 'keyring'");
    sit(&project, "codex").exits(3).says("cli_auth_credentials_store=file");
    assert!(!project.path("../codex.log").exists());
}

#[test]
fn an_agent_with_no_sandbox_does_not_meet_a_required_one() {
    let project = project(ANY_REPLY);
    project
        .write("skillexam.toml", "[run]\nsandbox = \"required\"\n")
        .script("../bin/bwrap", "true");
    fake(&project, "omp", &capture("omp", "skill-used"), "");
    sit(&project, "omp").exits(3).says("omp has no sandbox");
}

#[test]
fn claude_code_gets_the_login_from_the_users_settings_and_the_key_stays_masked() {
    let project = project(ANY_REPLY);
    let settings = r#"{"apiKeyHelper": "my-helper", "hooks": "HOOK", "env": {"ANTHROPIC_AUTH_TOKEN": "gateway-secret-1234"}}"#;
    project.write("../home/.claude/settings.json", settings);
    let log = project.outside.join("claude.log");
    let body = format!(
        "echo \"$@\" $ANTHROPIC_AUTH_TOKEN >> {}\necho $ANTHROPIC_AUTH_TOKEN >&2; exit 1",
        log.display()
    );
    project.script("../bin/claude", &body);
    sit(&project, "claude-code").exits(3).says("exited with 1").never_says("gateway-secret");
    let log = project.read("../claude.log");
    assert!(
        log.contains("my-helper") && log.contains("gateway-secret") && !log.contains("HOOK"),
        "{log}"
    );
}
