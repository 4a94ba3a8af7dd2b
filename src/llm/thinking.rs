//! Parts a model's answer from the thinking that some servers leave in it.

use std::sync::LazyLock;

use regex::{Match, Regex};

pub const OPENING: &str =
    r"<(?:\w+:)?think(?:ing)?>|<thought>|\[THINK\]|◁think▷|<\|channel\|?>(?:analysis|thought)";
pub const CLOSING: &str = concat!(
    r"</(?:\w+:)?think(?:ing)?>|</thought>|\[/THINK\]|◁/think▷",
    r"|<\|channel\|>final(?:<\|message\|>)?|<channel\|>",
);

/// What stands before and after a tag that is a word in a sentence.
const LEADS_IN: &str = r#"(?:[^\s.!?。！？][ \t]+|[`"'“‘(*/「\p{Han}])\z"#;
const GOES_ON: &str = r"\A(?:[ \t]*[^\s\p{Lu}]|\s*\z)";

static TAGS: LazyLock<[Regex; 2]> = LazyLock::new(|| [OPENING, CLOSING].map(pattern));
static SENTENCE: LazyLock<[Regex; 2]> = LazyLock::new(|| [LEADS_IN, GOES_ON].map(pattern));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Of a reply in JSON, what follows the last thought. A chat template may have written the opening
/// tag, so the closing one is enough. A thought that is never closed holds no answer.
pub fn answer_in(reply: &str) -> &str {
    // Inside the JSON, a tag is only mentioned.
    let unfenced = reply.trim().trim_start_matches("```json").trim_matches('`');
    if serde_json::from_str::<serde::de::IgnoredAny>(unfenced).is_ok() {
        return reply;
    }
    let [opening, closing] = &*TAGS;
    let rest = closing.split(reply).last().unwrap_or_default();
    opening.split(rest).next().unwrap_or_default()
}

/// A reply in prose, without its thoughts. Unlike JSON, prose may speak of the tags, so a thought
/// must start a line, or else the reply.
pub fn said_in(reply: &str) -> String {
    let [opening, closing] = &*TAGS;
    let opens = |text: &str| {
        let starts_a_line = |tag: &Match| line_before(text, tag).trim().is_empty();
        let mut tags = opening.find_iter(text);
        tags.find(|tag| starts_a_line(tag) && !is_code(text, tag)).map(|tag| tag.range())
    };
    let closes = |text: &str| {
        closing.find_iter(text).find(|tag| !is_mentioned(text, tag)).map(|tag| tag.end())
    };
    // The chat template may have opened the first.
    let unopened = closes(reply).filter(|end| opens(reply).is_none_or(|tag| *end <= tag.start));
    let mut rest = unopened.map_or(reply, |end| reply[end..].trim_start());
    let mut said = String::new();
    while let Some(tag) = opens(rest) {
        said += rest[..tag.start].trim_start();
        let thought = &rest[tag.end..];
        let end = closes(thought).or_else(|| Some(closing.find_iter(thought).last()?.end()));
        rest = end.map_or("", |end| thought[end..].trim_start());
    }
    said + rest
}

/// Whether a closing tag is code, a word in a sentence, or the end of an example in one.
fn is_mentioned(text: &str, tag: &Match) -> bool {
    let ([opening, _], [leads_in, goes_on]) = (&*TAGS, &*SENTENCE);
    let line = line_before(text, tag);
    let is_in_a_sentence = leads_in.is_match(line) || opening.is_match(line);
    is_code(text, tag) || (is_in_a_sentence && goes_on.is_match(&text[tag.end()..]))
}

fn is_code(text: &str, tag: &Match) -> bool {
    [&text[..tag.start()], &text[tag.end()..]].iter().all(|it| it.matches('`').count() % 2 == 1)
}

fn line_before<'a>(text: &'a str, tag: &Match) -> &'a str {
    text[..tag.start()].rsplit('\n').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thought_is_left_out() {
        for thought in [
            "<think>\nI could say hello.\n</think>\n\n",
            "\n<think>hello</think>",
            "<think>hello </think> ",
            "I could say hello.\n</think>\n\n",
            "I could say hello.</think>",
            "I could say hello </think> ",
            "I could say hello </think>\n",
            "I could say \"hello\"</think>",
            "你好。</think>",
            "[THINK]hello[/THINK]",
            "<think>Is `</think>` a tag? Say hello.</think>",
            "They ask about <think>, so hello.</think>",
            "A draft:\n```\nhello\n</think>\n",
            "<think>hello</think>\n<think>hello again</think>\n",
            "<|channel|>analysis<|message|>hello<|end|><|channel|>final<|message|>",
        ] {
            for said in ["Goodbye.", "Run:\n```\nls\n```", "Close it with `</think>`."] {
                assert_eq!(said_in(&[thought, said].concat()), said, "{thought:?}");
            }
        }
        assert_eq!(said_in("One.\n<think>hello</think>\nTwo."), "One.\nTwo.");
        assert_eq!(said_in("<think>hello </think> bye"), "bye");
        assert_eq!(said_in("<think>I could say hello"), "");
    }

    #[test]
    fn a_reply_that_speaks_of_the_tags_stays_whole() {
        for reply in [
            "Strip everything up to `</think>` first.",
            "The </think> tag ends a thought, and <think> starts one.",
            "It ends with </think>.",
            "It ends with </think>",
            "Split at \"</think>\", or at [/THINK].",
            "Qwen writes <think>its thoughts</think> first.",
            "Both **<think>** and **</think>** are tokens.",
            "For example:\n```xml\n<think>\nHmm.\n</think>\nHello\n```\nThat is all.\n",
            "用</think>标签结束。",
        ] {
            assert_eq!(said_in(reply), reply);
        }
    }
}
