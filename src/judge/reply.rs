//! Reads the judge's reply: lenient about its wrapping, strict about its meaning.

use serde::Deserialize;
use serde_json::Value;

use super::JudgedCriterion;
use super::prompt::{JudgePrompt, defuse};
use super::quote::bare;
use crate::model::event::{CriterionReport, Evidence};
use crate::model::exam::Needs;
use crate::model::record::Verdict;
use crate::text;

#[derive(Debug, PartialEq, Deserialize)]
struct WrittenVerdicts {
    verdicts: Vec<WrittenVerdict>,
}

#[derive(Debug, PartialEq, Deserialize)]
struct WrittenVerdict {
    id: String,
    #[serde(default)]
    reasoning: String,
    #[serde(default)]
    evidence: Option<Vec<Citation>>,
    verdict: String,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Citation {
    #[serde(default)]
    step: Value,
    quote: String,
}

/// The error says why the reply is rejected, in words for both the judge and the user.
pub fn read(
    text: &str,
    questions: &[JudgedCriterion],
    prompt: &JudgePrompt,
) -> Result<Vec<CriterionReport>, String> {
    let shown: Vec<_> =
        prompt.steps.iter().map(|step| (bare(&step.text), step.is_action)).collect();
    let answers = extract(text, &shown)?.verdicts;
    if let Some(stray) =
        answers.iter().find(|answer| questions.iter().all(|question| question.id != answer.id))
    {
        return Err(format!("there is no criterion `{}`", defuse(&text::brief(&stray.id, 60))));
    }
    let verify = |question: &JudgedCriterion| {
        let id = &question.id;
        let mut own = answers.iter().filter(|answer| answer.id == *id);
        match (own.next(), own.next()) {
            (Some(answer), None) => verified(question, answer, &shown),
            (None, _) => Err(format!("`{id}` has no verdict")),
            _ => Err(format!("`{id}` has more than one verdict")),
        }
    };
    questions.iter().map(verify).collect()
}

fn verified(
    question: &JudgedCriterion,
    answer: &WrittenVerdict,
    shown: &[(String, bool)],
) -> Result<CriterionReport, String> {
    let id = &question.id;
    let verdict: Verdict = serde_json::from_value(answer.verdict.trim().to_lowercase().into())
        .map_err(|_| format!("the verdict for `{id}` is not pass, fail or unclear"))?;
    let citations: Vec<_> =
        answer.evidence.iter().flatten().filter(|cited| !cited.quote.trim().is_empty()).collect();
    let needs_action = question.needs == Needs::Action && verdict == Verdict::Pass;
    let evidence: Vec<_> =
        citations.iter().filter_map(|cited| locate(cited, shown, needs_action)).collect();
    if evidence.is_empty() && !citations.is_empty() {
        return Err(format!("no quote given for `{id}` is in the record"));
    }
    if needs_action && !evidence.iter().any(|found| shown[found.step - 1].1) {
        return Err(format!("`{id}` passed with no tool call or file quoted"));
    }
    let (text, reason) = (question.text.clone(), answer.reasoning.clone());
    Ok(CriterionReport { id: id.clone(), text, verdict, reason, evidence })
}

/// The step that holds the quote: the one cited if it does, and otherwise the likeliest.
fn locate(cited: &Citation, shown: &[(String, bool)], prefer_action: bool) -> Option<Evidence> {
    // A judge may leave out the middle of what it quotes.
    let quote = defuse(cited.quote.trim_matches(['.', ' '])).replace("...", "…");
    let parts: Vec<_> = quote.split('…').map(bare).filter(|part| !part.is_empty()).collect();
    let holds = |text: &str| {
        let in_order = parts.iter().try_fold(text, |rest, part| Some(rest.split_once(part)?.1));
        !parts.is_empty() && in_order.is_some()
    };
    let holders = (1..).zip(shown).filter(|(_, (text, _))| holds(text));
    let (step, _) = holders
        .min_by_key(|(step, (_, is_action))| (cited.step != *step, prefer_action && !is_action))?;
    Some(Evidence { step, quote: cited.quote.clone() })
}

/// Finds the one JSON object with verdicts, among prose, code fences and thinking. Verdicts that
/// the judge only repeats from the record are the agent's, and do not count.
fn extract(text: &str, shown: &[(String, bool)]) -> Result<WrittenVerdicts, String> {
    const ATTEMPTS: usize = 8;
    let thought =
        text.trim_start().strip_prefix("<think>").and_then(|rest| rest.split_once("</think>"));
    let text = thought.map_or(text, |(_, answer)| answer);
    let keys: Vec<_> = text.match_indices("\"verdicts\"").take(ATTEMPTS + 1).collect();
    let mut found: Vec<WrittenVerdicts> = Vec::new();
    for (key, _) in &keys {
        let mut openings = text[..*key].rmatch_indices('{').take(ATTEMPTS);
        found.extend(openings.find_map(|(start, _)| parse(&balanced(&text[start..])?, shown)));
    }
    found.dedup();
    match (found.pop(), found.is_empty() && keys.len() <= ATTEMPTS) {
        (Some(reply), true) => Ok(reply),
        (Some(_), false) => Err("it holds more than one set of verdicts".to_owned()),
        (None, _) if text.trim().is_empty() => Err("it is empty".to_owned()),
        (None, _) => Err("it is not the JSON that was asked for".to_owned()),
    }
}

fn parse(json: &str, shown: &[(String, bool)]) -> Option<WrittenVerdicts> {
    let reply = jsonc_parser::parse_to_serde_value(json, &Default::default()).ok()?;
    let words = bare(json);
    (!shown.iter().any(|(text, _)| text.contains(&words))).then_some(reply)
}

/// The object that `text` starts with, without comments and with raw line breaks in strings escaped.
fn balanced(text: &str) -> Option<String> {
    const DEEPEST: usize = 16;
    let mut json = String::new();
    let (mut depth, mut in_string) = (0_usize, false);
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        let rest = chars.as_str();
        match c {
            '\\' if in_string => json.extend([c, chars.next()?]),
            _ if in_string && c.is_control() => json += &format!("\\u{:04x}", c as u32),
            '/' if !in_string && rest.starts_with('/') => chars = rest[rest.find('\n')?..].chars(),
            '/' if !in_string && rest.starts_with('*') => chars = rest.split_once("*/")?.1.chars(),
            _ => {
                json.push(c);
                match c {
                    '"' => in_string = !in_string,
                    '{' | '[' if !in_string => {
                        depth = Some(depth + 1).filter(|depth| *depth <= DEEPEST)?
                    }
                    '}' | ']' if !in_string => depth = depth.checked_sub(1)?,
                    _ => {}
                }
            }
        }
        if depth == 0 {
            return Some(json);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;
    use crate::judge::WithheldText;
    use crate::model::transcript::Transcript;

    const VERDICT: &str = "pass|fail|unclear";
    /// Text that is full of JSON's punctuation, and of words that look like verdicts.
    const NOISE: &str = r#"([{}\[\]"\\:,/* \n密]|pass|fail|verdict){0,30}"#;

    fn verdict_in(reply: &str, said: &str) -> Result<String, String> {
        let questions =
            [JudgedCriterion { id: "a".into(), text: "It greets.".into(), needs: Needs::Anything }];
        let mut transcript = Transcript::default();
        transcript.say(said);
        let prompt =
            JudgePrompt::new(&transcript, &questions, &WithheldText::default(), 10_000).unwrap();
        read(reply, &questions, &prompt).map(|reports| reports[0].verdict.to_string())
    }

    fn reply(verdict: &str, reasoning: &str, quote: &str) -> String {
        let evidence = [json!({ "step": 7, "quote": quote })];
        let answer =
            json!({ "id": "a", "reasoning": reasoning, "evidence": evidence, "verdict": verdict });
        json!({ "verdicts": [answer] }).to_string()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn noise_around_or_inside_changes_no_verdict(verdict in VERDICT, before in NOISE, inside in NOISE, after in NOISE) {
            let wrapped = [before, reply(&verdict, &inside, ""), after].concat();
            prop_assert_eq!(verdict_in(&wrapped, "hello"), Ok(verdict));
        }

        #[test]
        fn noise_alone_or_a_reply_cut_short_is_no_verdict(noise in NOISE, cut: prop::sample::Index) {
            let whole = reply("pass", &noise, "");
            let part = &whole[..whole.floor_char_boundary(cut.index(whole.len()))];
            prop_assert!(verdict_in(&noise, "hello").is_err() && verdict_in(part, "hello").is_err());
        }

        #[test]
        fn a_quote_counts_only_if_it_was_shown(before in "[a-m \n\"]{0,20}", quote in "[a-m密]{1,8}( [a-m\"]{1,8}){0,3}") {
            let said = [&*before, &quote].concat();
            prop_assert!(verdict_in(&reply("pass", "", &quote.to_uppercase()), &said).is_ok());
            prop_assert!(verdict_in(&reply("pass", "", &(quote + "z")), &said).is_err());
        }
    }
}
