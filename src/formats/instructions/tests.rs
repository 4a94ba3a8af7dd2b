use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const SKILL: &str = "---\nname: a\n---\n# Title\n\nSteps:\n1. First,\n   and more.\n   - Nested.\n\
    2. Second.\n\n## Table\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n<rules>\n- 不要推送。\n</rules>\n\
    <!-- a note -->\n```sh\n# no heading\n\nls\n```\n";

fn sources(document: &Document) -> Vec<&str> {
    document.instructions.iter().map(|it| document.source(it)).collect()
}

fn without(document: &Document, gone: Range<usize>) -> String {
    document.with(&gone.map(|index| (index, None)).collect())
}

/// What is wrong with a mutant: it must parse into the very instructions that were left in it.
fn fault(document: &Document, gone: Range<usize>) -> Option<String> {
    let mutant = Document::new(without(document, gone.clone()));
    let lines = |document: &Document, gone: Range<usize>| -> Vec<String> {
        let left = document.instructions.iter().enumerate().filter(|(at, _)| !gone.contains(at));
        let left = left.filter(|(_, it)| document.words(it) != PLACEHOLDER.trim());
        let lines = left.flat_map(|(_, it)| document.source(it).lines());
        lines.filter(|line| !line.trim().is_empty()).map(str::to_owned).collect()
    };
    let head = |it: &Document| frontmatter::split(&it.text).map(|(yaml, _)| yaml.to_owned());
    let fences = |it: &Document, gone: Range<usize>| {
        let left = it.instructions.iter().enumerate().filter(|(at, _)| !gone.contains(at));
        left.filter(|(_, own)| own.form == Form::Code && it.words(own).starts_with("```")).count()
    };
    let is_sound = head(&mutant) == head(document)
        && lines(&mutant, 0..0) == lines(document, gone.clone())
        && fences(&mutant, 0..0) == fences(document, gone.clone());
    (!is_sound).then(|| format!("without {gone:?}:\n{}", mutant.text))
}

/// The lines with words that are in no instruction, and are nothing that may lie between them.
fn lost(document: &Document) -> Vec<String> {
    let mut rest = document.text.clone().into_bytes();
    let spans = document.instructions.iter().map(|it| it.span.clone());
    let head = 0..document.text.len() - frontmatter::body(&document.text).len();
    for span in spans.chain(document.captions.iter().map(|it| it.span.clone())).chain([head]) {
        rest[span].fill(b'\n');
    }
    let between = regex::Regex::new(r"(?m)<!--(?s:.*?)-->|^ *<[^<>]*> *$|^ *\d+\.");
    let rest = between.unwrap().replace_all(str::from_utf8(&rest).unwrap(), "").into_owned();
    rest.lines().filter(|line| line.contains(char::is_alphanumeric)).map(str::to_owned).collect()
}

#[test]
fn paragraphs_items_rows_and_code_are_instructions() {
    let document = Document::new(SKILL.to_owned());
    let code = "```sh\n# no heading\n\nls\n```";
    let items = ["1. First,\n   and more.", "   - Nested.", "2. Second."];
    assert_eq!(
        sources(&document),
        [&["Steps:"], &items[..], &["| 1 | 2 |", "- 不要推送。", code]].concat()
    );
    let lines = document.instructions.iter().map(|it| (it.line, it.end_line));
    assert!(lines.eq([(6, 6), (7, 8), (9, 9), (10, 10), (16, 16), (19, 19), (22, 26)]));
    assert_eq!(&*document.instructions[4].section, "Title > Table");
}

#[test]
fn words_in_brackets_or_between_comments_are_instructions() {
    let lines = ["<NEVER on a Friday>", "<!-- a --> Wave. <!-- b -->", "[Step]: Ask"];
    assert_eq!(sources(&Document::new(lines.join("\n\n") + "\n\n<a id=\"b\">")), lines);
}

#[test]
fn an_item_leaves_its_marker_for_what_hangs_from_it() {
    let document = Document::new(SKILL.to_owned());
    assert!(without(&document, 1..2).contains("Steps:\n1. ...\n   - Nested.\n2. Second."));
    assert!(without(&document, 1..3).contains("Steps:\n\n\n2. Second."));
}

#[test]
fn a_heading_goes_with_the_last_instruction_under_it() {
    let document = Document::new(SKILL.to_owned());
    let [row, section] = [4..5, 4..7].map(|gone| without(&document, gone));
    assert!(row.contains("## Table") && !row.contains("| a |"));
    assert!(section.contains("# Title") && !section.contains("## Table"));
    let short = Document::new("---\nname: a\n---\n# Title\nGo.".to_owned());
    assert_eq!(without(&short, 0..1), "---\nname: a\n---\n\n\n...\n");
}

#[test]
#[ignore = "needs a folder of skills in SKILLEXAM_CORPUS"]
fn a_corpus_loses_no_text_and_has_sound_mutants() {
    let files = walkdir::WalkDir::new(std::env::var("SKILLEXAM_CORPUS").unwrap()).into_iter();
    let files = files.flatten().filter(|it| it.path().extension().is_some_and(|end| end == "md"));
    let (mut faults, mut mutants) = (Vec::new(), 0);
    for file in files.filter(|it| it.path().is_file()) {
        let document = Document::new(crate::text::read(file.path(), u64::MAX).unwrap());
        let all = document.instructions.len();
        let groups = (0..all).map(|at| at..at + 1).chain([0..all / 2, all / 2..all, 0..all]);
        let found = groups.inspect(|_| mutants += 1).filter_map(|gone| fault(&document, gone));
        let found = found.map(|it| it.lines().take(1).collect()).chain(lost(&document));
        faults.extend(found.map(|fault| format!("{}: {fault}", file.path().display())));
    }
    assert!(mutants > 0 && faults.is_empty(), "of {mutants} mutants:\n{}", faults.join("\n"));
}

fn markdown() -> impl Strategy<Value = String> {
    let blocks = [
        "Text.\n",
        "\nMore\ntext.\n",
        "\n# One\n",
        "\n## Two\n",
        "- Item.\n",
        "- Item.\n  - Nested.\n",
        "\n1. First.\n   ```\n   - code\n   ```\n2. Second.\n",
        "\n> Quoted.\n>\n> - In a list.\n",
        "\n| a |\n|---|\n| 1 |\n| 2 |\n\n",
        "```\n# code\n```\n",
        "\n---\n",
        "<rules>\n",
        "\n[Step]: Ask\n",
    ];
    let blocks = prop::collection::vec(prop::sample::select(blocks.to_vec()), 1..9);
    blocks.prop_map(|blocks| format!("---\nname: a\n---\n{}", blocks.concat()))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_mutant_has_exactly_the_other_instructions(text in markdown(), from in 0..9_usize, length in 1..5_usize) {
        let document = Document::new(text);
        let all = document.instructions.len();
        prop_assert_eq!(lost(&document), Vec::<String>::new());
        prop_assert_eq!(fault(&document, from.min(all)..(from + length).min(all)), None);
    }

    #[test]
    fn any_text_splits_into_lines_that_do_not_overlap(text in r"([-#>|`*\\<\[\]: \t\n\r]|1\.|---|é|<a>){0,40}") {
        let document = Document::new(text.clone());
        let all = document.instructions.len();
        prop_assert!(document.instructions.is_sorted_by(|a, b| a.span.end <= b.span.start));
        prop_assert_eq!(without(&document, 0..0), text);
        without(&document, 0..all);
    }
}
