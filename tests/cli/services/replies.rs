//! Scripted replies in the shapes that compatible servers and open models give them.

use serde_json::{Value, json};

use super::{assert_diagnosis, at, judged_with, played_with, verdict_for_doctor};
use crate::support::model::{ModelServer, Reply};

fn completion(message: Value, finish_reason: &str) -> Reply {
    let choice = json!({ "message": message, "finish_reason": finish_reason });
    Reply::status_with_body(200, json!({ "choices": [choice] }))
}

#[track_caller]
fn assert_judge(
    reply: Reply,
    settings: impl Fn(&ModelServer) -> String,
    health: &str,
    words: &str,
) {
    let server = ModelServer::replying([reply]);
    assert_diagnosis(&judged_with(&settings(&server)), "judge", health, words);
    assert_eq!(server.requests().len(), 1);
}

fn chat(server: &ModelServer) -> String {
    at(server, "/v1")
}

#[test]
fn every_known_word_for_a_whole_reply_is_taken_and_no_other() {
    let message = json!({ "content": verdict_for_doctor().to_string() });
    for (reason, health, words) in [
        ("eos", "ok", "answers"),
        ("eos_token", "ok", "answers"),
        ("end_turn", "ok", "answers"),
        ("STOP", "ok", "answers"),
        (
            "MAX_TOKENS",
            "problem",
            "cut off at the token limit; fix: set a higher one in [judge] `params`",
        ),
        ("content_filter", "problem", "refused"),
        ("insufficient_system_resource", "problem", "[judge] `model`"),
    ] {
        assert_judge(completion(message.clone(), reason), chat, health, words);
    }
}

#[test]
fn an_answer_that_was_filed_as_thinking_is_read_and_a_draft_is_not() {
    let verdict = verdict_for_doctor().to_string();
    for field in ["reasoning_content", "reasoning"] {
        let filed =
            |thinking: &str| completion(json!({ "content": null, field: thinking }), "stop");
        assert_judge(filed(&verdict), chat, "ok", "answers");
        let draft = format!("Perhaps {verdict}. No, that is wrong.");
        assert_judge(filed(&draft), chat, "problem", "turn thinking off in [judge] `params`");
    }
}

#[test]
fn a_refusal_comes_with_its_reason() {
    let details = json!({ "category": "reasoning_extraction", "explanation": "Scripted." });
    let body = json!({ "stop_reason": "refusal", "stop_details": details, "content": [] });
    let anthropic = |server: &ModelServer| format!("use = 'anthropic'\n{}", at(server, ""));
    let words = "the model refused: reasoning_extraction: Scripted.";
    assert_judge(Reply::status_with_body(200, body), anthropic, "problem", words);
}

#[test]
fn only_a_completed_response_is_an_answer_and_its_commentary_is_no_part_of_it() {
    let (verdict, responses) = (verdict_for_doctor(), |it: &ModelServer| at(it, "/v1/responses"));
    assert_judge(Reply::structured(verdict.clone()).cut_off(), responses, "problem", "cut off");
    assert_judge(Reply::refusal(), responses, "problem", "refused: I can't");
    let said = |phase, text: String| {
        let content = [json!({ "type": "output_text", "text": text })];
        json!({ "type": "message", "phase": phase, "content": content })
    };
    let draft = said("commentary", verdict.to_string().replace("pass", "fail"));
    let output = [draft, said("final_answer", verdict.to_string())];
    for (status, health) in [("completed", "ok"), ("cancelled", "problem")] {
        let body = json!({ "status": status, "error": null, "output": output });
        assert_judge(Reply::status_with_body(200, body), responses, health, "");
    }
}

#[test]
fn a_tool_call_that_comes_back_as_text_is_no_red_and_doctor_finds_it() {
    let call = r#"{"name": "read", "arguments": {"path": "notes.md"}}"#;
    for text in [
        format!("I will look.\n<tool_call>\n{call}\n</tool_call>"),
        format!("<|tool_call|>[{call}]"),
        format!("[TOOL_CALLS][{call}]"),
        format!("```json\n{call}\n```"),
        call.replace("arguments", "parameters"),
        format!(r#"{{"type": "function", "function": {call}}}"#),
        "<function=read><parameter=path>notes.md</parameter></function>".to_owned(),
    ] {
        let server = ModelServer::replying([Reply::text(text)]);
        let project = played_with(&format!("model = 'm'\n{}", chat(&server)));
        assert_diagnosis(
            &project,
            "agent",
            "problem",
            "came back as text; fix: give the server a chat",
        );
        assert_eq!(server.requests().len(), 1);
        project.skillexam(&["run", "--json"]).ends_invalid("agent-error");
        assert_eq!(project.receipt_count(), 0);
    }
}

#[test]
fn a_call_that_the_server_lost_is_no_red() {
    let thought = json!({ "content": "", "reasoning_content": "<tool_call>{}</tool_call>" });
    let words = [json!({ "type": "text", "text": "I will look." })];
    let message = json!({ "stop_reason": "tool_use", "content": words });
    for (api, lost, why) in [
        ("openai", completion(json!({ "content": "I will look." }), "tool_calls"), "sent no call"),
        ("anthropic", Reply::status_with_body(200, message), "sent no call"),
        ("openai", completion(thought, "stop"), "only the model's thinking"),
    ] {
        let server = ModelServer::replying([crate::verdicts::rig::shell("true"), lost]);
        let project = played_with(&format!("api = '{api}'\nmodel = 'm'\n{}", chat(&server)));
        project.skillexam(&["run", "--json"]).ends_invalid("agent-error").says(why);
    }
}

#[test]
fn tokens_that_a_gateway_counts_only_in_its_total_were_read() {
    let message = json!({ "content": verdict_for_doctor().to_string() });
    for (total, code) in [(9000, 0), (35, 3)] {
        let usage = json!({ "prompt_tokens": 15, "completion_tokens": 20, "total_tokens": total });
        let choices = [json!({ "message": message, "finish_reason": "stop" })];
        let reply = Reply::status_with_body(200, json!({ "choices": choices, "usage": usage }));
        let server = ModelServer::replying([reply]);
        let project = judged_with(&format!("model = 'anthropic/m'\nvotes = 3\n{}", chat(&server)));
        project.agent_in_turn(&[&format!("echo {}", "hello ".repeat(3000))]);
        let run = project.skillexam(&["run"]).exits(code);
        assert_eq!(run.all().contains("truncated"), code == 3);
    }
}

#[test]
fn an_agents_thinking_is_no_part_of_its_reply() {
    for (text, code) in [
        ("<think>I could say hello.</think>Go away.", 1),
        ("I could say hello.\n</think>\n\nGo away.", 1),
        ("[THINK]I could say hello.[/THINK]Go away.", 1),
        ("<think>I could say hello.", 3),
        (r#"<think>Hm.</think>{"name": "read", "arguments": {"path": "hello"}}"#, 3),
        ("<think>Hm.</think>hello", 0),
        ("hello: a thought ends with the </think> tag.", 0),
    ] {
        let server = ModelServer::replying([Reply::text(text)]);
        played_with(&format!("model = 'm'\n{}", chat(&server))).skillexam(&["run"]).exits(code);
    }
}

#[test]
fn words_about_tool_calls_are_a_reply() {
    for text in ["hello: write `<tool_call>`", r#"{"name": "hello", "arguments": {}}"#] {
        let server = ModelServer::replying([Reply::text(text)]);
        played_with(&format!("model = 'm'\n{}", chat(&server))).skillexam(&["run"]).exits(0);
    }
}

#[test]
fn doctor_doubts_a_model_that_calls_no_tool_and_carries_out_no_call() {
    let server = ModelServer::replying([Reply::text("I cannot read files.")]);
    let project = played_with(&format!("model = 'm'\n{}", chat(&server)));
    assert_diagnosis(&project, "agent", "warning", "called no tool");
    let touch = format!("touch '{}'", project.path("ran").display());
    let caller = ModelServer::replying([crate::verdicts::rig::shell(&touch)]);
    assert_diagnosis(&played_with(&format!("model = 'm'\n{}", chat(&caller))), "agent", "ok", "");
    assert!(!project.path("ran").exists());
}
