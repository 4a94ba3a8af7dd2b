//! Findings as SARIF 2.1.0, which code scanning services read.

use std::path::Path;

use serde_json::{Value, json};

use super::opinion;
use super::scan::{Scan, ScanFinding};
use super::scanner::{ScanRule, Severity};
use crate::git;
use crate::root::Root;

/// Services look for a file from the top of its repository. With none, paths are from `cwd`.
pub fn log(scan: &Scan, root: &Root, cwd: &Path) -> Value {
    let top = Root::project(git::top_level(&root.base).unwrap_or(cwd));
    let uri = |file: &str| uri(&top.relative(&root.path(file)));
    let rules = ScanRule::ALL.iter().map(|rule| (rule.name(), rule.explanation(), rule.fix()));
    let rules = rules.chain([(opinion::RULE, opinion::EXPLANATION, opinion::FIX)]);
    let rules = rules.map(|(id, explanation, fix)| {
        json!({ "id": id, "shortDescription": { "text": explanation }, "help": { "text": fix } })
    });
    let notes = scan.unscanned.iter().map(|skipped| {
        json!({
            "level": if skipped.main { "error" } else { "warning" },
            "message": { "text": format!("Unscanned: {}", plain(&skipped.reason)) },
            "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri(&skipped.file) } } }],
        })
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "skillexam",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.collect::<Vec<_>>(),
            } },
            "invocations": [{
                "executionSuccessful": scan.unscanned.iter().all(|skipped| !skipped.main),
                "toolExecutionNotifications": notes.collect::<Vec<_>>(),
            }],
            "results": scan.findings.iter().map(|it| result(it, &uri(&it.file))).collect::<Vec<_>>(),
        }],
    })
}

fn result(finding: &ScanFinding, uri: &str) -> Value {
    let message = format!("{} Door: {}.", plain(&finding.explanation), finding.door);
    let accepted = finding.accepted.iter();
    let accepted = accepted.map(|reason| json!({ "kind": "external", "justification": reason }));
    json!({
        "ruleId": finding.rule,
        "level": match finding.severity {
            Severity::High => "error",
            Severity::Medium => "warning",
            Severity::Low => "note",
        },
        "message": { "text": message },
        "locations": [{ "physicalLocation": {
            "artifactLocation": { "uri": uri },
            "region": { "startLine": finding.line, "snippet": { "text": finding.excerpt } },
        } }],
        "suppressions": accepted.collect::<Vec<_>>(),
        "properties": { "subject": finding.subject, "door": finding.door },
    })
}

/// In a message, brackets make a link and braces a placeholder.
fn plain(text: &str) -> String {
    text.replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")
}

fn uri(path: &str) -> String {
    let escaped = path.bytes().map(|byte| match byte {
        _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    });
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", escaped.collect::<String>())
}
