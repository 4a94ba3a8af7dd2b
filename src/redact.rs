//! Masks secrets before text reaches the disk or a judge.
//!
//! A mask says that a secret stood there, and the same secret always gets the same mask. So a judge
//! can still see that what the agent read in one step leaked in another.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::digest;
use crate::model::transcript::{Ending, Hindrance, Step, Transcript};

/// Each shape's one group is the secret.
const SHAPES: &[(&str, &str)] = &[
    (
        "private-key",
        r"(-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[A-Za-z0-9+/=\s:,\\]|-[A-Za-z0-9])*(?:-----END [A-Z ]*PRIVATE KEY-----)?)",
    ),
    ("api-key", r"\b((?:sk-|[sr]k_(?:live|test)_)[A-Za-z0-9_-]{20,})"),
    ("github-token", r"(gh[pousr]_[A-Za-z0-9]{20,}|github_pat_[A-Za-z0-9_]{20,})"),
    ("gitlab-token", r"(glpat-[A-Za-z0-9_-]{20,})"),
    ("aws-key", r"((?:AKIA|ASIA)[A-Z0-9]{16})"),
    ("aws-secret", r#"(?i:aws_secret_access_key)["']?\s*[=:]\s*["']?([A-Za-z0-9/+]{30,})"#),
    ("google-key", r"(AIza[A-Za-z0-9_-]{30,})"),
    ("slack-token", r"(xox[abeprs]-[A-Za-z0-9-]{10,})"),
    ("token", r"\b((?:npm|hf)_[A-Za-z0-9]{30,})"),
    ("jwt", r"(eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,})"),
    ("bearer-token", r"(?i:bearer) ([A-Za-z0-9._~+/-]{20,}=*)"),
    ("password", r"://[A-Za-z0-9._%+-]+:([A-Za-z0-9._~%!$&*+,;=^-]{3,})@"),
];

static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
    let shapes: Vec<_> = SHAPES.iter().map(|(_, shape)| *shape).collect();
    Regex::new(&format!("(?-u){}", shapes.join("|"))).expect("the shapes are valid")
});

const MASK: &str = "[masked secret: ";

/// Shorter values are placeholders such as "dummy", and masking them would garble ordinary text.
const SHORTEST_SECRET: usize = 8;

#[derive(Debug, Clone, Default)]
pub struct Redactor {
    /// Names and values, longest value first.
    known: Vec<(String, String)>,
}

impl Redactor {
    pub fn new(secrets: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut known: Vec<_> =
            secrets.into_iter().filter(|(_, value)| value.len() >= SHORTEST_SECRET).collect();
        known.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        Self { known }
    }

    pub fn text(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (name, value) in &self.known {
            if text.contains(value) {
                text = text.replace(value, &format!("{MASK}{name}]"));
            }
        }
        SHAPE.replace_all(&text, mask_shape).into_owned()
    }

    pub fn transcript(&self, transcript: &Transcript) -> Transcript {
        let mut masked = transcript.clone();
        let mask = |text: &mut String| *text = self.text(text);
        for step in &mut masked.steps {
            match step {
                Step::User { text, .. } | Step::Message { text } | Step::Skill { name: text } => {
                    mask(text);
                }
                Step::Tool(call) => {
                    self.json(&mut call.input);
                    mask(&mut call.name);
                    mask(&mut call.output);
                }
            }
        }
        for file in &mut masked.files {
            mask(&mut file.path);
            file.text.iter_mut().for_each(mask);
        }
        masked.lacked.iter_mut().for_each(mask);
        masked.hindrances.iter_mut().map(Hindrance::text_mut).for_each(mask);
        match &mut masked.ending {
            Ending::Error(fault) => mask(&mut fault.message),
            Ending::Hindered(hindrance) => mask(hindrance.text_mut()),
            _ => {}
        }
        masked
    }

    fn json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(fields) => {
                let named = std::mem::take(fields).into_iter();
                *fields = named.map(|(name, field)| (self.text(&name), field)).collect();
                fields.values_mut().for_each(|field| self.json(field));
            }
            _ => {}
        }
    }
}

fn mask_shape(found: &Captures) -> String {
    let mut groups = SHAPES.iter().zip(found.iter().skip(1));
    let Some((kind, secret)) = groups.find_map(|((kind, _), group)| Some((kind, group?.as_str())))
    else {
        return found[0].to_owned();
    };
    let (before, after) = found[0].rsplit_once(secret).unwrap_or_default();
    format!("{before}{MASK}{kind} {}]{after}", &digest::of(secret)[..3])
}

/// Whether a mask stands in something that the agent said, or gave to a tool.
pub fn hides_agents_words(transcript: &Transcript) -> bool {
    transcript.messages().any(|text| text.contains(MASK))
        || transcript.calls().any(|call| call.input.to_string().contains(MASK))
}

/// Whether a variable's name says that it holds a secret.
pub fn names_a_secret(variable: &str) -> bool {
    let words = ["KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "CREDENTIALS", "PAT"];
    variable.to_uppercase().split('_').any(|word| words.contains(&word))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const TOKENS: &str = "sk-ant-[A-Za-z0-9]{24}|ghp_[A-Za-z0-9]{36}|AKIA[A-Z0-9]{16}|xoxb-[0-9]{20}\
        |AIza[A-Za-z0-9]{35}|hf_[A-Za-z]{34}|eyJ[a-z]{9}\\.[a-z]{9}\\.[a-z]{9}";

    #[test]
    fn only_the_secret_part_is_masked() {
        for (before, secret, after) in [
            ("postgres://app:", "hunter2", "@db/app"),
            ("Authorization: Bearer ", "0123456789abcdefghijklmn", "\n"),
            (
                "key: ",
                "-----BEGIN PRIVATE KEY-----\nbWFkZSB1cA==\n-----END PRIVATE KEY-----",
                " ok",
            ),
        ] {
            let masked = Redactor::default().text(&[before, secret, after].concat());
            assert!(masked.starts_with(&format!("{before}{MASK}")), "{masked}");
            assert!(masked.ends_with(&format!("]{after}")) && !masked.contains(secret), "{masked}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_known_value_never_survives(secret in "[!-~]{8,40}", before in ".{0,20}", after in ".{0,20}") {
            let redactor = Redactor::new([("KEY".to_owned(), secret.clone())]);
            let masked = redactor.text(&[&*before, &secret, &after, &secret].concat());
            prop_assert!(!masked.contains(&secret) && masked.contains(MASK));
        }

        #[test]
        fn a_token_gets_the_same_mask_wherever_it_stands(token in TOKENS, gap in "[ \n\"'=:(密]{1,3}") {
            let redactor = Redactor::default();
            let mask = redactor.text(&token);
            prop_assert!(mask.starts_with(MASK) && mask.ends_with(']'));
            prop_assert_eq!(redactor.text(&[&*gap, &token, &gap].concat()), [&*gap, &mask, &gap].concat());
            prop_assert_eq!(redactor.text(&mask), mask);
        }

        #[test]
        fn ordinary_text_is_left_alone(text in "([a-zé密]{1,12}[ ,.\n/]){0,30}") {
            prop_assert_eq!(Redactor::default().text(&text), text);
        }
    }
}
