//! Parts a model's answer from the thinking that some servers leave in it.

use std::sync::LazyLock;

use regex::Regex;

pub const OPENING: &str =
    r"<(?:\w+:)?think(?:ing)?>|<thought>|\[THINK\]|◁think▷|<\|channel\|?>(?:analysis|thought)";
pub const CLOSING: &str = concat!(
    r"</(?:\w+:)?think(?:ing)?>|</thought>|\[/THINK\]|◁/think▷",
    r"|<\|channel\|>final|<channel\|>",
);

static TAGS: LazyLock<[Regex; 2]> =
    LazyLock::new(|| [OPENING, CLOSING].map(|tag| Regex::new(tag).expect("the pattern is valid")));

/// What follows the last thought. A chat template may have written the opening tag, so the closing
/// one is enough. A thought that is never closed holds no answer.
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
