//! Patterns and names that can never match, or that match whatever happens.

use regex_syntax::hir::{Hir, HirKind, Look};

use super::rules::{self, LintRule};
use crate::model::exam::{Call, Check, Pattern, Scenario, TextCheck};
use crate::model::transcript::Role;
use crate::text;

pub struct Flaw {
    pub rule: LintRule,
    pub message: String,
    pub fix: &'static str,
}

pub fn flaws(scenario: &Scenario) -> Vec<Flaw> {
    let mut flaws = Vec::new();
    let mut add = |place: &str, found: Vec<Flaw>| {
        let placed = |flaw: Flaw| format!("scenario `{}`, {place}: {}", scenario.id, flaw.message);
        flaws.extend(found.into_iter().map(|flaw| Flaw {
            rule: flaw.rule,
            fix: flaw.fix,
            message: placed(flaw),
        }));
    };
    for (id, criterion) in scenario.numbered_criteria() {
        let found = match &criterion.check {
            Check::Reply(check) => in_text(check),
            Check::File(check) => in_text(&check.text()),
            other => other.calls().iter().flat_map(in_call).collect(),
        };
        add(&format!("criterion `{id}`"), found);
    }
    // A reply may be meant to fit every call.
    for (name, replies) in &scenario.mocks {
        let patterns = replies.iter().filter_map(|reply| reply.args.as_ref());
        let found = patterns
            .filter_map(|it| never("args", it).or_else(|| names_the_mock("args", it, name)));
        add(&format!("mock `{name}`"), found.collect());
    }
    let replies = scenario.mcp.values().flat_map(|tools| tools.values()).flat_map(|it| &it.replies);
    add("`mcp`", replies.filter_map(|reply| never("input", reply.input.as_ref()?)).collect());
    let questions = scenario.answers.iter().filter_map(|answer| answer.question.as_ref());
    add("`answers`", questions.filter_map(|pattern| never("question", pattern)).collect());
    flaws
}

fn in_text(check: &TextCheck) -> Vec<Flaw> {
    let literals = [("contains", &check.contains), ("lacks", &check.lacks)];
    let literals = literals
        .into_iter()
        .flat_map(|(key, all)| all.iter().filter_map(move |it| escaped(key, it)));
    let patterns = [("matches", &check.matches), ("not_matches", &check.not_matches)];
    literals
        .chain(patterns.into_iter().filter_map(|(key, it)| in_pattern(key, it.as_ref()?)))
        .collect()
}

fn in_call(call: &Call) -> Vec<Flaw> {
    let dead = |message: String, fix| Flaw { rule: rules::NEVER_MATCHES, message, fix };
    let is_no_name =
        |name: &&String| name.is_empty() || name.contains(|c| "()[]|*?,^$\\ ".contains(c));
    let name = call.name.as_ref().filter(is_no_name).map(|name| {
        dead(
            format!("`name` is one tool's exact name, and no tool is called `{name}`"),
            "use `role` with `input`, `mcp` for a server's tools, or a criterion for each name",
        )
    });
    let mock = call.mock.as_deref();
    let is_other = |mock: &&str| {
        call.role.is_some_and(|role| role != Role::Shell)
            || call.name.as_ref().is_some_and(|name| !name.eq_ignore_ascii_case(mock))
    };
    let mixed = mock.filter(is_other).map(|mock| {
        dead(
            format!("no call of the mock `{mock}` has that `role` or `name`"),
            "keep only `mock` and `input`",
        )
    });
    let input = call.input.as_ref().and_then(|pattern| {
        in_pattern("input", pattern).or_else(|| names_the_mock("input", pattern, mock?))
    });
    [name, mixed, input].into_iter().flatten().collect()
}

fn in_pattern(key: &str, pattern: &Pattern) -> Option<Flaw> {
    never(key, pattern).or_else(|| {
        let hir = regex_syntax::parse(pattern).ok()?;
        let at = |side: [Look; 2]| matches_nothing_at(&hir, side);
        (at([Look::Start, Look::StartLF]) || at([Look::End, Look::EndLF])).then(|| Flaw {
            rule: rules::ALWAYS_MATCHES,
            message: format!("{} matches every text", shown(key, pattern)),
            fix: "take out the empty alternative, or make one part of it required",
        })
    })
}

fn never(key: &str, pattern: &Pattern) -> Option<Flaw> {
    escaped(key, pattern).or_else(|| {
        has_dead_end(&regex_syntax::parse(pattern).ok()?).then(|| Flaw {
            rule: rules::NEVER_MATCHES,
            message: format!("{}, or a part of it, can never match", shown(key, pattern)),
            fix: r"`^` and `$` are the text's start and end: write `\$` for a dollar sign, or `(?m)` for lines",
        })
    })
}

/// In double quotes, TOML and JSON read `\b` and `\f` as characters that no text has.
fn escaped(key: &str, written: &str) -> Option<Flaw> {
    written.contains(['\u{8}', '\u{c}']).then(|| Flaw {
        rule: rules::NEVER_MATCHES,
        message: format!(
            r"{} holds a control character, as `\b` or `\f` in double quotes is",
            shown(key, written)
        ),
        fix: r"write it in single quotes, or double the backslash",
    })
}

fn names_the_mock(key: &str, pattern: &Pattern, mock: &str) -> Option<Flaw> {
    let start =
        ["(?i)", "^", r"\b"].iter().fold(&**pattern, |rest, mark| rest.trim_start_matches(mark));
    let rest = start.strip_prefix(mock)?;
    (rest.is_empty() || [" ", r"\s", r"\b", ".*", ".+"].iter().any(|gap| rest.starts_with(gap)))
        .then(|| Flaw {
            rule: rules::NEVER_MATCHES,
            message: format!(
                "{} starts with `{mock}`, and is looked for in its arguments alone",
                shown(key, pattern)
            ),
            fix: "leave the program's name out",
        })
}

fn shown(key: &str, written: &str) -> String {
    format!(
        "`{key} = '{}'`",
        text::brief(&written.replace('\u{8}', r"\b").replace('\u{c}', r"\f"), 80)
    )
}

/// Whether it can match no characters at the start of any text, or at its end: `side` says which.
fn matches_nothing_at(hir: &Hir, side: [Look; 2]) -> bool {
    match hir.kind() {
        HirKind::Empty => true,
        HirKind::Literal(_) | HirKind::Class(_) => false,
        HirKind::Look(look) => side.contains(look),
        HirKind::Repetition(repeated) => {
            repeated.min == 0 || matches_nothing_at(&repeated.sub, side)
        }
        HirKind::Capture(group) => matches_nothing_at(&group.sub, side),
        HirKind::Concat(parts) => parts.iter().all(|part| matches_nothing_at(part, side)),
        HirKind::Alternation(parts) => parts.iter().any(|part| matches_nothing_at(part, side)),
    }
}

/// Whether a part of it asks for text before the start or after the end, or for no character at all.
fn has_dead_end(hir: &Hir) -> bool {
    let has_text = |part: &Hir| part.properties().minimum_len() != Some(0);
    match hir.kind() {
        HirKind::Class(class) => class.is_empty(),
        HirKind::Concat(parts) => {
            let ends =
                parts.iter().position(|it| it.properties().look_set_suffix().contains(Look::End));
            let starts = parts
                .iter()
                .rposition(|it| it.properties().look_set_prefix().contains(Look::Start));
            ends.is_some_and(|at| parts[at + 1..].iter().any(has_text))
                || starts.is_some_and(|at| parts[..at].iter().any(has_text))
                || parts.iter().any(has_dead_end)
        }
        other => other.subs().iter().any(has_dead_end),
    }
}
