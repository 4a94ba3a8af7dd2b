//! A run as JUnit XML: a suite for each exam and agent, and a case for each scenario. A red
//! scenario is a failure. An invalid one is an error, since it says nothing about the subject.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::json::{ExamSummary, RunSummary};
use super::results;
use crate::error::{Error, Result};
use crate::model::event::{ScenarioReport, SkippedScenario};
use crate::model::record::{Cause, Outcome};
use crate::text;

pub fn document(run: &RunSummary) -> Result<String> {
    let several_agents = run.agents().len() > 1;
    let mut report = Report::new("skillexam");
    report.set_time(duration(run.seconds));
    report.add_test_suites(run.exams.iter().map(|exam| suite(exam, several_agents)));

    // Without these, a run that left something out would look green.
    let broken = run.broken.iter().map(|error| ("broken-exam".to_owned(), error));
    let stopped = run.stopped.iter().map(|why| (Cause::NotRun.to_string(), why));
    let faults = broken.chain(stopped).map(|(kind, why)| fault("run", &kind, why));
    let left_out: Vec<_> = faults.chain(run.skipped.iter().map(skipped)).collect();
    if !left_out.is_empty() {
        let mut suite = TestSuite::new("run");
        suite.add_test_cases(left_out);
        report.add_test_suite(suite);
    }
    report.to_string().map_err(|error| Error::new(error.to_string()))
}

fn suite(exam: &ExamSummary, several_agents: bool) -> TestSuite {
    let (subject, agent) = (&exam.exam.subject, &exam.exam.agent);
    let name = xml(&if several_agents { format!("{subject} ({agent})") } else { subject.clone() });
    let mut suite = TestSuite::new(&name);
    suite.add_property(("agent", xml(agent).as_str()));
    suite.set_time(duration(exam.scenarios.iter().map(results::seconds).sum()));
    suite.add_test_cases(exam.scenarios.iter().map(|scenario| case(&name, scenario)));
    let empty =
        exam.exam.cause.map(|cause| fault(&name, &cause.to_string(), "the exam has no scenario"));
    suite.add_test_cases(empty);
    suite
}

fn case(class: &str, scenario: &ScenarioReport) -> TestCase {
    let status = match scenario.outcome {
        Outcome::Pass => TestCaseStatus::success(),
        Outcome::Invalid => explained(NonSuccessKind::Error, scenario),
        Outcome::Fail | Outcome::Flaky => explained(NonSuccessKind::Failure, scenario),
    };
    let mut case = TestCase::new(xml(&scenario.id), status);
    case.set_classname(class).set_time(duration(results::seconds(scenario)));
    if let Some(words) = results::on_words_alone(scenario) {
        case.set_system_out(xml(&words));
    }
    case
}

fn explained(kind: NonSuccessKind, scenario: &ScenarioReport) -> TestCaseStatus {
    let label = scenario.cause.map_or_else(|| scenario.outcome.to_string(), |it| it.to_string());
    let mut lines = results::remarks(scenario);
    for criterion in results::missed(scenario) {
        lines.push(format!("{}: {}", criterion.id, criterion.text));
        lines.push(format!("  {}", text::brief(&criterion.reason, 2000)));
        lines.extend(
            criterion.evidence.iter().map(|found| {
                format!("  step {}: \"{}\"", found.step, text::brief(&found.quote, 600))
            }),
        );
    }
    let message = text::brief(lines.first().unwrap_or(&label), 300);
    lines.extend(results::show_command(scenario).map(|command| format!("see: {command}")));
    let mut status = TestCaseStatus::non_success(kind);
    status.set_type(label).set_message(xml(&message)).set_description(xml(&lines.join("\n")));
    status
}

fn skipped(scenario: &SkippedScenario) -> TestCase {
    let mut status = TestCaseStatus::skipped();
    status.set_message(xml(&text::brief(&scenario.reason, 600)));
    let mut case = TestCase::new(xml(&scenario.id), status);
    case.set_classname(xml(&scenario.subject));
    case
}

fn fault(class: &str, kind: &str, why: &str) -> TestCase {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_type(kind).set_message(xml(&text::brief(why, 600)));
    let mut case = TestCase::new(kind, status);
    case.set_classname(class);
    case
}

/// XML cannot hold control characters, or these two, even when they are escaped.
fn xml(text: &str) -> String {
    text::visible(text).replace('\u{fffe}', "\\u{fffe}").replace('\u{ffff}', "\\u{ffff}")
}

fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}
