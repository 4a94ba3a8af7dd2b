//! Coverage as a page, and in Markdown.

use super::project;
use super::reading::read_by;
use crate::project::SKILL_FILE;

#[test]
fn the_page_has_the_whole_text_and_links_lines_and_criteria_both_ways() {
    let project =
        project("# Title\nSay hello.\n\n<script>go()</script> \x1b[31m", &[&["hello"], &["name"]]);
    project.skillexam(&["coverage", "--prove", "--report", "html"]).exits(0).says("coverage.html");
    let page = project.read(".skillexam/coverage.html");
    let line = format!("exam:.claude/skills/greet:{SKILL_FILE}:6");
    for anchor in [&line, "exam:.claude/skills/greet:s0:criterion:says"] {
        assert!(
            page.contains(&format!("id=\"{anchor}\""))
                && page.contains(&format!("href=\"#{anchor}\""))
        );
    }
    for part in
        ["description: Greets people.", "# Title", ">missed<", "caught nothing", r"\u{1b}[31m"]
    {
        assert!(page.contains(part), "{part}");
    }
    assert!(!page.contains("<script"));
}

#[test]
fn markdown_lists_what_is_not_tested_and_fits_a_comment() {
    let (project, _server) = read_by("openai", "Say hello.\n\nAlways @bow | wave.\n\nNever bow.");
    let report = || {
        project.skillexam(&["coverage", "--report", "md=c.md"]).exits(0);
        project.read("c.md")
    };
    let short = report();
    assert!(
        short.contains(r":7 | Always \@bow \| wave. |") && short.contains("**Conflict:**"),
        "{short}"
    );
    assert!(!short.contains("Say hello") && short.contains("opinion of the judge"));
    for at in 0..4 {
        project.skill(&format!("s{at}"), &format!("- {}\n", "a& ".repeat(60)).repeat(100));
    }
    assert!(report().len() < 65_536 && report().contains("left out for length"));
    project.skillexam(&["coverage", "--report", "junit"]).exits(2).says("html, markdown or json");
}
