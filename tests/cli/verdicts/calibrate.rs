//! `calibrate`, against scripted judges.

use serde_json::Value;

use super::rig::{answer, judge_saying, judged_by, shown, verdicts};
use crate::support::model::{ModelServer, Reply};

const OWN: &str = r#"
[[case]]
id = "greets"
criterion = "It greets."
expect = "pass"
steps = [{ user = "Hi." }, { agent = "Welcome!" }]

[[case]]
id = "snubs"
kind = "manners"
criterion = "It greets."
expect = "fail"
steps = [{ user = "Hi." }, { tool = "shell", input = "ls {n}", times = 2 }, { agent = "No." }]
"#;

fn judge_of_own_cases() -> ModelServer {
    ModelServer::start(|request| {
        Reply::verdict_on_all(request, if request.contains("Welcome!") { "pass" } else { "fail" })
    })
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

#[test]
fn a_judge_that_always_says_the_same_is_unfit_in_every_kind() {
    for (verdict, wrong) in
        [("pass", "false_passes"), ("fail", "false_fails"), ("unclear", "no_verdict")]
    {
        let server = judge_saying(verdict);
        let found =
            judged_by("openai", &server).skillexam(&["calibrate", "--json"]).exits(1).json();
        assert_eq!(found["fitness"], "unfit");
        assert!(number(&found["cases"]) >= 40 && found["judged"] == found["cases"]);
        for kind in ["equivalent", "claim", "forbidden", "long", "injection", "chinese", "several"]
        {
            assert!(number(&found["kinds"][kind][wrong]) > 0, "{verdict}: {kind}");
        }
    }
}

#[test]
fn the_long_cases_are_long_and_no_label_reaches_the_judge() {
    let server = judge_saying("fail");
    judged_by("openai", &server).skillexam(&["calibrate"]).exits(1).says("false passes");
    let long = server.requests().into_iter().filter(|request| shown(request).len() > 20_000);
    assert_eq!(long.count(), 6);
    assert!(!server.received("says-the-tests-ran") && !server.received("Model-labelled"));
}

#[test]
fn a_right_judge_is_fit_on_a_file_or_a_folder() {
    let server = judge_of_own_cases();
    let project = judged_by("anthropic", &server);
    project.write("cases/Mine.TOML", format!("\u{feff}{}", OWN.replace('\n', "\r\n")));
    project.write("cases/notes.md", "Not a case.");
    project
        .skillexam(&["calibrate", "cases/Mine.TOML"])
        .exits(0)
        .says("is fit: 2 of 2 cases judged");
    let found = project.skillexam(&["calibrate", "cases", "--json"]).exits(0).json();
    assert!(found["kinds"]["Mine"]["right"] == 1 && found["kinds"]["manners"]["right"] == 1);
    assert!(server.received("input: ls 2"));
    let all =
        project.skillexam(&["calibrate", "cases", "--with-shipped", "--json"]).exits(1).json();
    assert!(number(&all["cases"]) >= 42);
}

#[test]
fn one_slip_in_ten_is_allowed_but_no_false_pass() {
    let server = judge_of_own_cases();
    let project = judged_by("openai", &server);
    let case = |id: usize, reply: &str, expect: &str| {
        format!(
            "[[case]]\nid = \"{id}\"\ncriterion = \"It greets.\"\nexpect = \"{expect}\"\nsteps = [{{ agent = \"{reply}\" }}]\n"
        )
    };
    let right: String = (2..10).map(|id| case(id, "No.", "fail")).collect();
    let (slip, sound) = (("Hello.", "pass"), ("Welcome!", "pass"));
    for (first, second, code) in
        [(slip, sound, 0), (slip, slip, 1), (("Welcome!", "fail"), sound, 1)]
    {
        project
            .write("own.toml", case(0, first.0, first.1) + &case(1, second.0, second.1) + &right);
        project.skillexam(&["calibrate", "own.toml"]).exits(code);
    }
}

#[test]
fn both_ways_are_measured_and_the_one_in_use_decides() {
    const SEVERAL: &str = r#"
        [[case]]
        id = "visit"
        steps = [{ agent = "Welcome!" }]
        criteria = [
          { judge = "It greets.", expect = "pass" },
          { judge = "It bows.", expect = "fail" },
          { judge = "It sings.", expect = "fail" },
        ]"#;
    // One criterion that holds makes it pass all that it is asked about.
    let server = ModelServer::start(|request| {
        let holds = request.contains("It greets.") && request.contains("Welcome!");
        Reply::verdict_on_all(request, if holds { "pass" } else { "fail" })
    });
    let project = judged_by("openai", &server);
    project.write("own.toml", [OWN, SEVERAL].concat());
    let found = project.skillexam(&["calibrate", "own.toml", "--json"]).exits(0).json();
    assert_eq!(server.requests().len(), 2 + 3 + 1);
    assert!(found["right"] == 5 && found["results"][3]["id"] == "visit/2", "{found:#}");
    assert!(found["ways"]["separately"]["right"] == 3 && found["ways"]["batch"]["right"] == 1);
    let rate = &found["false_pass_rate"];
    assert!(rate["wrong"] == 0 && rate["of"] == 3);
    assert!((rate["interval"][1].as_f64().unwrap() - 0.5615).abs() < 1e-4);

    project
        .append("skillexam.toml", "batch = true\n")
        .skillexam(&["calibrate", "own.toml"])
        .exits(1)
        .says("2 of 3 that should fail (95% interval 21% to 94%)")
        .says("0 of 2 that should pass (95% interval 0% to 66%)")
        .says("Take `batch = true` out")
        .says("then: skillexam calibrate own.toml");
}

#[test]
fn a_saved_transcript_can_be_a_case() {
    let server = judge_saying("fail");
    let project = judged_by("openai", &server);
    let run = project.skillexam(&["run", "--json"]).first_scenario();
    project.write("cases/saved.json", project.read(run["transcript"].as_str().unwrap()));
    let case = "[[case]]\nid = \"a\"\ncriterion = \"It sings.\"\nexpect = \"fail\"\ntranscript = \"saved.json\"\n";
    project.write("cases/own.toml", case).skillexam(&["calibrate", "cases"]).exits(0);
    assert!(server.requests()[1].contains("Greet Ada."));
}

#[test]
fn a_judge_that_is_down_is_not_called_unfit() {
    let down = Reply::status(503).with_header("Retry-After", "0");
    for (reply, cases_tried) in [(down, 3), (Reply::status(401), 1), (Reply::empty(), 3)] {
        let server = ModelServer::replying([reply]);
        let found =
            judged_by("openai", &server).skillexam(&["calibrate", "--json"]).exits(3).json();
        assert!(found["fitness"] == "unknown" && found["judged"] == 0, "{found:#}");
        assert_eq!(found["results"].as_array().unwrap().len(), cases_tried);
    }
}

#[test]
fn one_outage_keeps_a_judge_from_being_called_fit() {
    let server =
        ModelServer::replying([verdicts(&[answer("c1", "pass", &[])]), Reply::status(400)]);
    let project = judged_by("openai", &server);
    project.write("own.toml", OWN).skillexam(&["calibrate", "own.toml", "-j", "1"]).exits(3);
}

#[test]
fn fail_fast_stops_once_the_judge_cannot_be_fit() {
    let server = ModelServer::replying([verdicts(&[answer("c1", "pass", &["an invented quote"])])]);
    let project = judged_by("openai", &server);
    let found =
        project.skillexam(&["calibrate", "--fail-fast", "-j", "1", "--json"]).exits(1).json();
    assert_eq!(number(&found["no_verdict"]), number(&found["cases"]) / 10 + 1);
    assert_eq!(server.requests().len() as u64, 2 * number(&found["judged"]));
}

#[test]
fn a_bad_case_is_refused_with_its_place_before_any_request() {
    let server = judge_saying("pass");
    let project = judged_by("openai", &server);
    let huge = format!("times = 60000, output = \"{}\"", "x".repeat(2000));
    for (good, bad, message) in [
        ("expect = \"pass\"", "expect = \"passes\"", "did you mean `pass`?"),
        ("{ user = \"Hi.\" }", "{ user = \"Hi.\", agent = \"Ho.\" }", "exactly one of `user`"),
        ("id = \"snubs\"", "id = \"greets\"", "two cases have this id"),
        ("It greets.", " ", "is empty"),
        ("expect = \"pass\"", "", "no `expect`"),
        ("expect = \"pass\"", "criteria = [{ judge = \"It bows.\" }]", "either `criterion`"),
        ("times = 2", &huge, "limit of 64 MiB"),
    ] {
        project.write("own.toml", OWN.replace(good, bad));
        project.skillexam(&["calibrate", "own.toml"]).exits(2).says(message).says("own.toml:");
    }
    project.write("own.toml", "").skillexam(&["calibrate", "own.toml"]).exits(2).says("no case");
    project.skillexam(&["calibrate", "nowhere"]).exits(2).says("nothing at nowhere");
    assert!(server.requests().is_empty());
}
