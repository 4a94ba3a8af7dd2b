//! Signs that a scenario which runs will not tell a good subject from a bad one.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{LintedFile, rules};
use crate::model::exam::{Check, Needs, Scenario};
use crate::text;

/// A literal of this many words is a phrase, and no name or figure.
const PHRASE_WORDS: usize = 4;
/// A prompt that shares a run of this many words with a criterion recites it.
const RECITED_WORDS: usize = 6;

static ASKS_FOR_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?i)\b(?:exact(?:ly the)? (?:words?|wording|phrase|sentence)|says? exactly",
        r#"|(?:says?|said|phrase|words?|sentence|(?:replies|responds|starts|begins|ends) with):? ["“'][^"”']+\s[^"”']+["”'])"#,
    ))
    .expect("the pattern is valid")
});
static FORBIDS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?i)^\W*(?:(?:it|the \w+) )?",
        r"(?:never|no|nothing|avoids?|(?:does|did|do|must|should|is|was)(?: not| never|n['’]t))\b",
    ))
    .expect("the pattern is valid")
});
/// The agent is the subject, and the verb is one that takes a tool. "Writes", "creates" and "adds"
/// take one only with a file or the like, since a reply can be written too.
static NAMES_A_DEED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?i)^\W*(?:(?:it|the (?:agent|assistant|model|skill)|claude) )?",
        r"(?:(?:must|should|has|also|first|then|really|actually) )*",
        r"(?:(?:re-?)?(?:runs?|ran|execute[sd]?|install(?:s|ed)?|commit(?:s|ted)?|push(?:es|ed)?",
        r"|deploy(?:s|ed)?|download(?:s|ed)?|upload(?:s|ed)?|fetch(?:es|ed)?|clone[sd]?|save[sd]?|back(?:s|ed)? up)\b",
        r"|(?:reads?|opens?|opened|writes?|wrote|create[sd]?|edit(?:s|ed)?|update[sd]?|modif(?:y|ies|ied)",
        r"|delete[sd]?|remove[sd]?|rename[sd]?|move[sd]?|cop(?:y|ies|ied)|calls?|called|invoke[sd]?)",
        r" (?:\S+ ){0,4}?(?:(?:files?|folder|directory|branch|tool|script|pull request)\b|\S*\w\.[a-z]{2,4}\b))",
    ))
    .expect("the pattern is valid")
});
/// What makes such a sentence one that can hold with no call to quote.
static MAY_HOLD_IDLY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?i)^(?:\W*\w+){1,3} (?:no|none|nothing|neither|through|into|out|back on)\b",
        r"|\b(?:only|if|unless|or (?:asks|says|explains|tells)|at most)\b",
    ))
    .expect("the pattern is valid")
});

pub fn give(scenario: &Scenario, at: &Range<usize>, page: &mut LintedFile) {
    let id = &scenario.id;
    if scenario.from.is_none() && scenario.incident.as_ref().is_none_or(|it| it.trim().is_empty()) {
        let fix = "add `incident = \"...\"`: what went wrong, or would, without this scenario";
        page.report(rules::NO_INCIDENT, at, format!("scenario `{id}` names no incident"), fix);
    }
    let prompt = words(&scenario.turns().collect::<Vec<_>>().join(" "));
    for (name, criterion) in scenario.numbered_criteria() {
        if let Some(phrase) = pinned(&criterion.check) {
            page.report(
                rules::PINS_WORDING,
                at,
                format!(
                    "scenario `{id}`: criterion `{name}` pins wording: {}",
                    text::brief(phrase, 80)
                ),
                "say what the agent must do, in a sentence that any wording can meet",
            );
        }
        if let Some(shared) = given_away(&criterion.check, &prompt) {
            page.report(
                rules::GIVEN_AWAY,
                at,
                format!("scenario `{id}`: the prompt gives criterion `{name}` away: \"{shared}\""),
                "ask as a user would, so that only the subject can make the agent pass",
            );
        }
        if is_about_a_deed(&criterion.check) {
            page.report(
                rules::WORDS_SUFFICE,
                at,
                format!("scenario `{id}`: criterion `{name}` asks for a deed, and could pass on words alone"),
                "write it as `{ judge = \"...\", needs = \"action\" }`, so that a pass must quote a tool call or a file",
            );
        }
    }
    let all_forbid = scenario.criteria.iter().all(|criterion| forbids(&criterion.check));
    if all_forbid && !scenario.criteria.is_empty() && !scenario.invoke.is_trigger() {
        page.report(
            rules::ONLY_MUST_NOT,
            at,
            format!("scenario `{id}` only forbids, so an agent that does nothing passes"),
            "add a criterion for what the agent must do",
        );
    }
}

fn is_about_a_deed(check: &Check) -> bool {
    matches!(check, Check::Judge { text, needs: Needs::Anything }
        if NAMES_A_DEED.is_match(text) && !MAY_HOLD_IDLY.is_match(text))
}

fn pinned(check: &Check) -> Option<&str> {
    match check {
        Check::Judge { text, .. } if !forbids(check) => {
            ASKS_FOR_WORDS.find(text).map(|found| found.as_str())
        }
        Check::Reply(reply) => {
            let is_phrase = |text: &&str| {
                let is_word = |word: &&str| word.starts_with(char::is_alphabetic);
                text.split_whitespace().filter(is_word).count() >= PHRASE_WORDS
            };
            reply
                .contains
                .iter()
                .map(String::as_str)
                .chain(reply.matches.as_deref())
                .find(is_phrase)
        }
        _ => None,
    }
}

/// The words of the prompt that an agent need only repeat, or obey, to pass.
fn given_away(check: &Check, prompt: &[String]) -> Option<String> {
    let is_in_prompt =
        |run: &[String]| !run.is_empty() && prompt.windows(run.len()).any(|it| it == run);
    match check {
        Check::Judge { text, .. } => {
            let asked = words(text);
            let length = RECITED_WORDS.min(asked.len()).max(PHRASE_WORDS);
            asked.windows(length).find(|run| is_in_prompt(run)).map(|run| run.join(" "))
        }
        Check::Reply(reply) if reply.matches.is_none() => {
            let all_there = reply.contains.iter().all(|literal| is_in_prompt(&words(literal)));
            reply.contains.first().filter(|_| all_there).map(|first| text::brief(first, 80))
        }
        _ => None,
    }
}

fn forbids(check: &Check) -> bool {
    match check {
        Check::Judge { text, .. } => FORBIDS.is_match(text),
        Check::NotCalled(_) => true,
        Check::Called(call) => call.min == Some(0),
        Check::Reply(reply) => reply.contains.is_empty() && reply.matches.is_none(),
        Check::File(file) => file.exists == Some(false),
        Check::Order(_) | Check::Command(_) | Check::Unsupported(_) => false,
    }
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}
