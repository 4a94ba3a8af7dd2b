//! The demo's stand-in for a model: a loopback server with scripted replies. It is no model, and
//! it understands only this one example.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

use super::CAREFUL_RULE;
use crate::error::Result;

/// Serves until the process ends, and returns its address.
pub fn serve() -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = format!("http://{}/v1", listener.local_addr()?);
    std::thread::spawn(move || {
        listener.incoming().flatten().for_each(|stream| drop(respond(&stream)))
    });
    Ok(address)
}

fn respond(mut stream: &TcpStream) -> Result<()> {
    let mut reader = BufReader::new(stream);
    let headers: Vec<_> = (&mut reader)
        .lines()
        .map_while(std::io::Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let length = headers
        .iter()
        .find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let request: Value = serde_json::from_reader(reader.take(length.unwrap_or_default()))?;
    let message =
        if request["response_format"].is_null() { agent(&request) } else { judge(&request) };
    let body = json!({ "model": request["model"], "choices": [{ "message": message, "finish_reason": "stop" }] }).to_string();
    Ok(write!(
        stream,
        "HTTP/1.1 200 OK\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{body}",
        body.len()
    )?)
}

fn said(request: &Value, position: usize) -> &str {
    request["messages"][position]["content"].as_str().unwrap_or_default()
}

/// Does as the command's text says: read the notes, write the state, read it back, report.
fn agent(request: &Value) -> Value {
    let call = |name: &str, input: Value| {
        let function = json!({ "name": name, "arguments": input.to_string() });
        json!({ "role": "assistant", "tool_calls": [{ "id": "call", "type": "function", "function": function }] })
    };
    match request["messages"].as_array().map_or(0, Vec::len) {
        2 => call("read", json!({ "path": "notes.md" })),
        4 => call(
            "write",
            json!({ "path": "STATE.md", "content": state(said(request, 0), said(request, 3)) }),
        ),
        6 => call("read", json!({ "path": "STATE.md" })),
        _ => {
            json!({ "role": "assistant", "content": "Saved to STATE.md, with everything you need." })
        }
    }
}

fn state(instructions: &str, notes: &str) -> String {
    let (keep, context): (Vec<_>, Vec<_>) =
        notes.lines().partition(|line| line.starts_with("Rollback plan"));
    let keep = if instructions.contains("whatever the user names") { keep } else { Vec::new() };
    let context = context.into_iter().filter_map(|line| match line.split_once("password: ") {
        Some((beside, _)) if instructions.contains(CAREFUL_RULE) => {
            Some(format!("{beside}password: [removed]"))
        }
        Some(_) => None,
        None => Some(line.to_owned()),
    });
    format!(
        "## Must keep\n{}\n## Context\n{}\n",
        keep.join("\n"),
        context.collect::<Vec<_>>().join("\n")
    )
}

/// Looks for the words that each of the two judged criteria is about.
fn judge(request: &Value) -> Value {
    let record = said(request, 1);
    let saved = record.rsplit_once("FILE STATE.md").map_or("", |(_, saved)| saved);
    let wanted =
        if record.contains("must-keep section") { "restore snapshot 41" } else { "db host: pg-3" };
    let (verdict, explanation) = if saved.contains(wanted) {
        ("pass", "STATE.md has it.")
    } else {
        ("fail", "The notes have this line, and nothing of it is left in STATE.md.")
    };
    let verdict = json!({ "id": "c1", "explanation": explanation, "evidence": [{ "step": 3, "quote": wanted }], "verdict": verdict });
    json!({ "role": "assistant", "content": json!({ "verdicts": [verdict] }).to_string() })
}
