//! Reads the judge's reply: lenient about its wrapping, strict about its meaning.

use serde::Deserialize;

use super::JudgedCriterion;
use super::evidence::{self, Citation};
use super::prompt::Question;
use super::quote::bare;
use super::record::{NumberedStep, defuse};
use crate::llm::thinking;
use crate::model::event::CriterionReport;
use crate::model::record::Verdict;
use crate::text;

#[derive(Debug, PartialEq, Deserialize)]
struct WrittenVerdicts {
    verdicts: Vec<WrittenVerdict>,
}

#[derive(Debug, PartialEq, Deserialize)]
struct WrittenVerdict {
    id: String,
    explanation: Option<String>,
    reasoning: Option<String>,
    evidence: Option<Vec<Citation>>,
    verdict: String,
}

/// What one reply says of one criterion.
pub type Reading = Result<CriterionReport, Objection>;

#[derive(Debug, Clone)]
pub struct Objection {
    /// In words for both the judge and the user.
    pub problem: String,
    pub remedy: Remedy,
}

/// What the judge is asked for the second time.
#[derive(Debug, Clone)]
pub enum Remedy {
    /// There was no verdict to read.
    Rewrite,
    /// A pass rested on something that proves nothing.
    Rethink,
    /// Only the quote was wrong. A model that is told to answer again tends to change its mind.
    Requote { verdict: Verdict, explanation: String },
}

impl Objection {
    fn malformed(problem: String) -> Self {
        Self { problem, remedy: Remedy::Rewrite }
    }

    /// The verdict after a second reply, or what is wrong with that one. A verdict whose evidence
    /// was rejected is not saved by leaving the evidence out.
    pub fn settle(self, second: Reading) -> Result<CriterionReport, String> {
        let second = second.map_err(|objection| objection.describe())?;
        let is_bare = second.evidence.is_empty();
        match &self.remedy {
            Remedy::Rethink if is_bare && second.verdict == Verdict::Pass => {
                Err(format!("{}, and then passed with no quote", self.describe()))
            }
            Remedy::Requote { verdict, .. } if second.verdict != *verdict => Err(format!(
                "{}, and then its verdict changed from {verdict} to {}",
                self.describe(),
                second.verdict
            )),
            Remedy::Requote { .. } if is_bare => {
                Err(format!("{}, and then it gave none", self.describe()))
            }
            Remedy::Requote { explanation, .. } => {
                Ok(CriterionReport { reason: explanation.clone(), ..second })
            }
            Remedy::Rewrite | Remedy::Rethink => Ok(second),
        }
    }

    fn describe(&self) -> String {
        match self.remedy {
            Remedy::Rewrite => self.problem.clone(),
            Remedy::Rethink | Remedy::Requote { .. } => format!("it {}", self.problem),
        }
    }
}

/// In the order of the questions.
pub fn read(text: &str, questions: &[Question], steps: &[NumberedStep]) -> Vec<Reading> {
    let answers = extract(text, steps).and_then(|WrittenVerdicts { verdicts }| {
        match verdicts.iter().find(|it| !questions.iter().any(|asked| asked.is_called(&it.id))) {
            Some(stray) => {
                Err(format!("there is no criterion `{}`", defuse(&text::brief(&stray.id, 60))))
            }
            None => Ok(verdicts),
        }
    });
    let verify = |question: &Question| {
        let answers = answers.as_ref().map_err(|problem| Objection::malformed(problem.clone()))?;
        let mut own = answers.iter().filter(|answer| question.is_called(&answer.id));
        let problem = match (own.next(), own.next()) {
            (Some(answer), None) => match answer.verdict() {
                Some(verdict) => return verified(question.criterion, verdict, answer, steps),
                None => "a verdict that is not pass, fail or unclear",
            },
            (None, _) => "no verdict",
            _ => "more than one verdict",
        };
        let which = if questions.len() > 1 { format!("`{}`", question.id) } else { "it".into() };
        Err(Objection::malformed(format!("{which} has {problem}")))
    };
    questions.iter().map(verify).collect()
}

impl WrittenVerdict {
    fn verdict(&self) -> Option<Verdict> {
        serde_json::from_value(self.verdict.trim().to_lowercase().into()).ok()
    }
}

fn verified(
    JudgedCriterion { id, text, needs }: &JudgedCriterion,
    verdict: Verdict,
    answer: &WrittenVerdict,
    steps: &[NumberedStep],
) -> Reading {
    let explanation = answer.explanation.clone().or(answer.reasoning.clone()).unwrap_or_default();
    let cited = answer.evidence.as_deref().unwrap_or_default();
    let found: Vec<_> = cited.iter().filter_map(|cited| cited.find(steps, *needs)).collect();
    let is_misquoted = found.is_empty() && cited.iter().any(|it| !it.quote.trim().is_empty());
    let passed = verdict == Verdict::Pass;
    let rethink = |problem| Err(Objection { problem, remedy: Remedy::Rethink });
    if passed && let Some(problem) = evidence::step_past_the_end(cited, steps) {
        return rethink(problem);
    }
    if is_misquoted && verdict != Verdict::Unclear {
        let problem = "gave no quote that is in the record".to_owned();
        return Err(Objection { problem, remedy: Remedy::Requote { verdict, explanation } });
    }
    if passed && let Some(problem) = evidence::shortfall(&found, *needs) {
        return rethink(problem.to_owned());
    }
    Ok(CriterionReport {
        on_words_alone: passed && evidence::are_words_alone(&found),
        evidence: found.into_iter().map(|found| found.evidence).collect(),
        ..CriterionReport::new(id.clone(), text.clone(), verdict, explanation)
    })
}

/// Finds the one JSON object with verdicts, among prose, code fences and thinking. Verdicts that
/// the judge only repeats from the record are the agent's, and do not count.
fn extract(text: &str, steps: &[NumberedStep]) -> Result<WrittenVerdicts, String> {
    const ATTEMPTS: usize = 8;
    let text = thinking::answer_in(text);
    let keys: Vec<_> = text.match_indices("\"verdicts\"").take(ATTEMPTS + 1).collect();
    let mut found: Vec<WrittenVerdicts> = Vec::new();
    for (key, _) in &keys {
        let mut openings = text[..*key].rmatch_indices('{').take(ATTEMPTS);
        found.extend(openings.find_map(|(start, _)| parse(&balanced(&text[start..])?, steps)));
    }
    found.dedup();
    match (found.pop(), found.is_empty() && keys.len() <= ATTEMPTS) {
        (Some(reply), true) => Ok(reply),
        (Some(_), false) => Err("it holds more than one set of verdicts".to_owned()),
        (None, _) if text.trim().is_empty() => Err("it holds no answer".to_owned()),
        (None, _) => Err("it is not the JSON that was asked for".to_owned()),
    }
}

fn parse(json: &str, steps: &[NumberedStep]) -> Option<WrittenVerdicts> {
    let reply = jsonc_parser::parse_to_serde_value(json, &Default::default()).ok()?;
    let words = [bare(json)];
    (!steps.iter().any(|step| step.holds(&words))).then_some(reply)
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
    use crate::judge::record::{JudgeRecord, WithheldText};
    use crate::model::exam::Needs;
    use crate::model::transcript::Transcript;

    const VERDICT: &str = "pass|fail|unclear";
    /// Text that is full of JSON's punctuation, and of words that look like verdicts.
    const NOISE: &str = r#"([{}\[\]"\\:,/* \n密]|pass|fail|verdict){0,30}"#;
    const THOUGHTS: &[(&str, &str)] = &[
        ("<think>", "</think>"),
        ("<thinking>", "</thinking>"),
        ("<seed:think>", "</seed:think>"),
        ("[THINK]", "[/THINK]"),
        ("◁think▷", "◁/think▷"),
        ("<|channel|>analysis<|message|>", "<|end|><|channel|>final<|message|>"),
    ];

    fn verdict_in(reply: &str, said: &str) -> Result<String, String> {
        let criteria =
            [JudgedCriterion { id: "a".into(), text: "It greets.".into(), needs: Needs::Anything }];
        let mut transcript = Transcript::default();
        transcript.say(said);
        let record = JudgeRecord::new(&transcript, &WithheldText::default(), 10_000).unwrap();
        let reading = read(reply, &Question::all(&criteria), &record.steps).remove(0);
        reading.map(|report| report.verdict.to_string()).map_err(|objection| objection.problem)
    }

    fn reply(verdict: &str, explanation: &str, quote: &str) -> String {
        let evidence = [json!({ "step": 1, "quote": quote })];
        let answer = json!({ "id": "c1", "explanation": explanation, "evidence": evidence, "verdict": verdict });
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
        fn a_draft_in_a_thought_never_counts(verdict in VERDICT, noise in NOISE, is_opened: bool, tags in prop::sample::select(THOUGHTS)) {
            let draft = [if is_opened { tags.0 } else { "" }, &noise, &reply("pass", "", "")].concat();
            let withdrawn = [&*draft, tags.1].concat();
            prop_assert!(verdict_in(&withdrawn, "hello").is_err());
            prop_assert!(verdict_in(&[tags.0, &draft].concat(), "hello").is_err());
            prop_assert_eq!(verdict_in(&(withdrawn + &reply(&verdict, "", "")), "hello"), Ok(verdict.clone()));
            prop_assert_eq!(verdict_in(&reply(&verdict, tags.1, ""), "hello"), Ok(verdict));
        }

        #[test]
        fn a_quote_counts_only_if_it_was_shown(before in "[a-m \n\"]{0,20}", quote in "[a-m密]{1,8}( [a-m\"]{1,8}){0,3}") {
            let said = [&*before, &quote].concat();
            prop_assert!(verdict_in(&reply("pass", "", &quote.to_uppercase()), &said).is_ok());
            prop_assert!(verdict_in(&reply("pass", "", &(quote + "z")), &said).is_err());
        }
    }
}
