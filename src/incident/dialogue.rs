//! What the user said in a session, sorted into what they asked for and what they answered.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{Mask, escape};
use crate::model::exam::Answer;
use crate::model::transcript::{Role, Step, ToolCall, Transcript};
use crate::subject::Subject;
use crate::text;

/// How many of a question's words its pattern looks for.
const KEY_WORDS: usize = 2;
/// Words that any question may have, and those of a mask.
const COMMON: &str = "about after also been before could does each first from have here into just \
    like masked more need only other please prefer secret shall should some than that their them \
    then there these they this those want what when where whether which will with would your";

/// The last question in a paragraph.
static QUESTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:^|[.!:。]\s|[?？\n])\s*((?:[^.!?？。\n]|\.\S)+[?？])(?:[\s*_)]|$)")
});
/// A question with which an agent ends its work, and which users mostly pass over.
static OFFER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:anything else|what else|what(?:'s)? next|(?:want|like) me to|^\W*(?:shall|should) I)\b",
    )
});
static YES_OR_NO: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:y|n|yes|yeah|yep|no|nope|not yet|ok|okay|sure|please do|do it|go ahead|don['’]t)\b",
    )
});

/// Masked.
pub struct RecordedDialogue {
    /// The prompt and the follow-ups.
    pub turns: Vec<String>,
    pub answers: Vec<Answer>,
}

impl RecordedDialogue {
    pub fn of(transcript: &Transcript, subject: &Subject, mask: &Mask) -> Self {
        let steps = &transcript.steps;
        let (mut turns, mut answered, by_tool) = (Vec::new(), Vec::new(), tool_answers(steps));
        for (at, step) in steps.iter().enumerate() {
            let Step::User { text, .. } = step else { continue };
            let said = mask.text(text.trim());
            match (by_tool.get(&at), steps[..at].last()) {
                (Some(call), _) => answered.extend(pair(call, &mask.text(text))),
                (None, Some(Step::Message { text })) if !turns.is_empty() => {
                    match asked_in_words(text, &said) {
                        Some(question) => answered.push((question, said)),
                        None => turns.push(said),
                    }
                }
                _ => turns.push(said),
            }
        }
        if let Some(first) = turns.first_mut() {
            *first = without_command(first, subject).to_owned();
        }
        let questions: Vec<_> = answered.iter().map(|(question, _)| mask.text(question)).collect();
        let answers = answered.into_iter().zip(&questions).map(|((_, reply), question)| Answer {
            question: key_words(question, &questions).try_into().ok(),
            reply,
        });
        Self { turns, answers: answers.collect() }
    }
}

/// The user's steps that answer the question tool, by their places, each with the call.
pub fn tool_answers(steps: &[Step]) -> BTreeMap<usize, &ToolCall> {
    let (mut answers, mut waiting) = (BTreeMap::new(), VecDeque::new());
    for (at, step) in steps.iter().enumerate() {
        match step {
            Step::Tool(call) if call.role == Role::Question && !call.failed => {
                waiting.push_back(call)
            }
            Step::User { .. } => answers.extend(waiting.pop_front().map(|call| (at, call))),
            // The agent has gone on without an answer.
            Step::Message { .. } => waiting.clear(),
            _ => {}
        }
    }
    answers
}

/// Adds the user's step that answers the question tool's call at `step`, or else marks that call
/// as failed. `reply_to` is given each question in the call's input.
pub fn add_answer(transcript: &mut Transcript, step: usize, reply_to: impl Fn(&Value) -> String) {
    let Some(Step::Tool(call)) = transcript.steps.get_mut(step) else { return };
    let mut replies: Vec<_> = questions_in(call).iter().map(reply_to).collect();
    if replies.len() > 1 {
        replies.iter_mut().for_each(|reply| *reply = text::squeeze(reply));
    }
    call.failed |= replies.iter().all(|reply| reply.trim().is_empty());
    if !call.failed {
        transcript.hear(&replies.join("\n"));
    }
}

fn questions_in(call: &ToolCall) -> &[Value] {
    call.input["questions"].as_array().map_or(std::slice::from_ref(&call.input), Vec::as_slice)
}

/// Each question with its reply. One step answers all of a call's, with a line for each.
fn pair(call: &ToolCall, said: &str) -> Vec<(String, String)> {
    let (questions, lines) = (questions_in(call), said.split('\n').collect::<Vec<_>>());
    let pairs = questions.iter().enumerate().map(|(at, asked)| {
        let reply = if lines.len() == questions.len() { lines[at] } else { said };
        let question = asked["question"].as_str().or(asked.as_str()).unwrap_or_default();
        (question.to_owned(), reply.trim().to_owned())
    });
    pairs.filter(|(_, reply)| !reply.is_empty()).collect()
}

/// The question at the end of `message`, if `said` reads as the answer to it.
fn asked_in_words(message: &str, said: &str) -> Option<String> {
    let is_choices = |paragraph: &&str| {
        !paragraph.contains(['?', '？'])
            && paragraph.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '-' | '*'))
    };
    let last = message.trim().rsplit("\n\n").find(|paragraph| !is_choices(paragraph))?;
    let question = text::squeeze(&QUESTION.captures_iter(last).last()?[1]);
    let is_passed_over =
        OFFER.is_match(&question) && !question.contains(" or ") && !YES_OR_NO.is_match(said);
    (!is_passed_over && !said.starts_with(['/', '$'])).then_some(question)
}

/// A model never words a question twice alike. So this looks for its longest words, of those that
/// the session's other questions do not have.
fn key_words(question: &str, all: &[String]) -> String {
    let others: Vec<_> =
        all.iter().filter(|it| *it != question).map(|it| it.to_lowercase()).collect();
    let lower = question.to_lowercase();
    let mut words: Vec<_> = lower.split(|c: char| !c.is_alphanumeric()).collect();
    words.retain(|word| {
        word.chars().count() > 3
            && !COMMON.split(' ').any(|common| common == *word)
            && !others.iter().any(|other| other.contains(word))
    });
    words.sort_by_key(|word| (Reverse(word.len()), *word));
    words.dedup();
    words.truncate(KEY_WORDS);
    // With the question mark, a closing report that has the same words is not answered.
    let loose = [".*\\?", ""].map(|mark| format!("(?i)({}){mark}", words.join("|")));
    let fits = |source: &String| Regex::new(source).is_ok_and(|it| it.is_match(question));
    let whole =
        || format!("(?i){}", escape(&question.trim().chars().take(200).collect::<String>()));
    loose.into_iter().filter(|_| !words.is_empty()).find(fits).unwrap_or_else(whole)
}

/// Without the command that named the subject, which each agent spells in its own way.
fn without_command<'a>(prompt: &'a str, subject: &Subject) -> &'a str {
    let name = subject.name.replace('/', ":");
    let is_subject = |called: &str| {
        called == name || called.split_once(':').is_some_and(|(_plugin, part)| part == name)
    };
    match prompt.split_once(char::is_whitespace) {
        Some((command, rest)) if command.strip_prefix(['/', '$']).is_some_and(is_subject) => {
            rest.trim_start()
        }
        _ => prompt,
    }
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_a_reply_to_a_closing_question_is_an_answer() {
        for (message, said, question) in [
            ("I looked. Who owns v1.2?", "Dana", Some("Who owns v1.2?")),
            ("**Which one?**\n\n1. staging\n2. prod", "1", Some("**Which one?")),
            ("Which one? I need it to go on.", "prod", Some("Which one?")),
            ("Done. Want me to push it?", "Yes, to main.", Some("Want me to push it?")),
            ("Should I use tabs or spaces?", "tabs", Some("Should I use tabs or spaces?")),
            ("Done. Want me to push it?", "Now the docs.", None),
            ("Done. Anything else?", "Close it.", None),
            ("Why did it fail?\n\nThe key was wrong.", "Fix it.", None),
            ("See https://example.invalid/?q=1", "Thanks.", None),
            ("Which one?", "/review", None),
        ] {
            assert_eq!(asked_in_words(message, said).as_deref(), question, "{message}");
        }
    }

    proptest! {
        #![proptest_config(crate::formats::seeded())]

        #[test]
        fn a_question_meets_its_own_pattern(all in proptest::collection::vec("[abİßΣ中 (.*\\\\?\n]{0,12}", 1..4)) {
            for question in &all {
                prop_assert!(Regex::new(&key_words(question, &all)).unwrap().is_match(question));
            }
        }
    }
}
