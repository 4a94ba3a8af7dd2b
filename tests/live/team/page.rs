//! The HTML report in Chromium. With `SKILLEXAM_SCREENSHOTS=DIR`, pictures of it are kept there.

use serde_json::{Value, json};

use super::{hostile, showcase, tool};
use crate::project::{EXAM, EXAM_FILE, Project, Run, SETTINGS, SKILL, SKILL_FILE};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --hide-scrollbars \
    --allow-file-access-from-files";
const FAULTS: &str = "overflow cutOff scrollTraps active deadLinks unreachable repeatedIds";
const DARK: &str = "--blink-settings=preferredColorScheme=0";
const LIGHT: &str = "--blink-settings=preferredColorScheme=1";

fn chromium(project: &Project, page: &str, flags: &[&str]) -> Run {
    let mut command = project.command("/usr/bin/timeout");
    command.env("PATH", "/usr/bin:/bin").arg("120s").arg(tool("chromium"));
    // Chromium will not start as root with its sandbox.
    command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    command.arg(format!("--user-data-dir={}", project.home.join("chromium").display()));
    command.args(FLAGS.split_whitespace()).args(flags);
    Run::of(command.arg(format!("file://{}", project.path(page).display()))).exits(0)
}

/// What `probe.html` finds, after the checks that every report must pass.
fn probe(project: &Project, scheme: &str) -> Value {
    project.write("probe.html", include_str!("probe.html"));
    let dom = chromium(project, "probe.html", &[scheme, "--dump-dom"]).stdout;
    let found = dom.split_once(r#"<pre id="found">"#).unwrap().1.split('<').next().unwrap();
    let found: Value = serde_json::from_slice(&hex::decode(found).unwrap()).unwrap();
    for fault in FAULTS.split(' ') {
        assert_eq!(found[fault], 0, "{fault}");
    }
    assert_eq!(found["linkOpens"], true);
    assert_ne!(found["title"], "ran");
    found
}

fn keep_screenshots(project: &Project, name: &str) {
    let Ok(dir) = std::env::var("SKILLEXAM_SCREENSHOTS") else { return };
    // Chromium's window cannot be made as narrow as a phone.
    project.write("phone.html", "<iframe src=report.html width=360 height=1680></iframe>");
    for (view, page, scheme, size) in [
        ("light", "report.html", LIGHT, "1100,1280"),
        ("dark", "report.html", DARK, "1200,1900"),
        ("phone", "phone.html", LIGHT, "500,1700"),
    ] {
        let (size, file) =
            (format!("--window-size={size}"), format!("--screenshot={dir}/{name}-{view}.png"));
        chromium(project, page, &[scheme, &size, &file]);
    }
}

#[test]
#[ignore = "needs chromium: run scripts/check-tools"]
fn markup_and_escape_codes_are_shown_as_text() {
    let project = hostile::project();
    let svg = "<svg xmlns='http://www.w3.org/2000/svg' width='40' height='20'>\
        <script>parent.document.title = 'ran'</script></svg>";
    let (drawing, steps) = (project.path("drawing.svg"), project.path("steps.jsonl"));
    project.write("drawing.svg", svg);
    project.agent(&format!("cp '{}' .; cat '{}'", drawing.display(), steps.display()));
    project.skillexam(&["run", "--report", "html=report.html"]).exits(1);
    let found = probe(&project, LIGHT);
    keep_screenshots(&project, "hostile");
    assert_eq!(found["title"], "skillexam: 1 failed");
    assert_eq!(found["pictures"], json!([40]));
    let text = found["text"].as_str().unwrap();
    let markup = hostile::MARKUP.split('\u{1b}').next().unwrap();
    // In the diff, the prompt, the tool's name and input, the reply and the waiver.
    assert!(text.matches(markup).count() >= 6, "{text}");
    assert!(text.contains(hostile::SUBJECT) && text.contains(r"\u{1b}[31m"));
    assert!(found["marks"][0].as_str().unwrap().contains("<script>"));
}

#[test]
#[ignore = "needs chromium: run scripts/check-tools"]
fn the_judges_quote_is_marked_in_light_and_in_dark() {
    let project = showcase::project();
    project.skillexam(&["report", "--format", "html=report.html"]).exits(0);
    let [light, dark] = [LIGHT, DARK].map(|scheme| probe(&project, scheme));
    keep_screenshots(&project, "showcase");
    assert_eq!(light["marks"], json!(["Rollback: see earlier discussion."]));
    assert_eq!(light["filtered"], json!([1, 2, 1, 0, 4]));
    assert_ne!(light["background"], dark["background"]);
}

#[test]
#[ignore = "needs chromium: run scripts/check-tools"]
fn a_transcript_of_150_steps_takes_a_few_screens_of_a_phone() {
    let project = Project::with_skill();
    project.write("skillexam.toml", SETTINGS.replace("[run]", "format = \"jsonl\"\n[run]"));
    let call = |step: usize| {
        let input = json!({ "command": if step == 80 { "rm -r build" } else { "ls" } });
        json!({ "type": "tool", "role": "shell", "input": input, "output": "a file\n".repeat(50) })
    };
    let steps =
        [json!({ "type": "skill", "name": "greet" })].into_iter().chain((3..=150).map(call));
    project.write("steps.jsonl", steps.map(|step| format!("{step}\n")).collect::<String>());
    project.agent(&format!("cat '{}'", project.path("steps.jsonl").display()));
    let criterion = r#"not_called = { role = "shell", input = "rm" }"#;
    project.write(EXAM_FILE, EXAM.replace(r#"reply = { contains = "hello" }"#, criterion));
    project.skillexam(&["run", "--report", "html=report.html"]).exits(1);
    let found = probe(&project, LIGHT);
    keep_screenshots(&project, "long");
    let [height, tab_stops] = ["height", "tabStops"].map(|name| found[name].as_u64().unwrap());
    assert!(height < 3500 && tab_stops < 30, "{height} pixels and {tab_stops} tab stops");
}

#[test]
#[ignore = "needs chromium: run scripts/check-tools"]
fn a_comparison_a_skip_and_a_waivers_reason_fit_a_phone() {
    let project = Project::in_git();
    let reason = "The judge was down during the release, and the edit only fixed a spelling.";
    project.append(EXAM_FILE, &format!("{}skip = {reason:?}\n", EXAM.replace("greets", "later")));
    project.write(SKILL_FILE, project.read(SKILL_FILE).replace("hello", "goodbye"));
    project.skillexam(&["waive", SKILL, "--reason", reason]).exits(0);
    project.skillexam(&["run", "--against", "HEAD", "--report", "html=report.html"]).exits(1);
    let found = probe(&project, LIGHT);
    keep_screenshots(&project, "comparison");
    let text = found["text"].as_str().unwrap();
    assert!(text.contains("leans down") && text.split_once("Waivers").unwrap().1.contains(reason));
}
