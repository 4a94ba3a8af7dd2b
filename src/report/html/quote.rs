//! Finds quotes in a step's text, as loosely as they were checked when the judge gave them, and
//! folds the text round them.

use std::ops::Range;

use crate::judge::quote::bare_chars;
use crate::text;

/// The most text that is in the page before, between or after quotes.
const LONGEST_STRETCH: usize = 4000;
/// A longer line counts as several.
const LINE_WIDTH: usize = 100;
/// Folding fewer lines than this would save no room.
const FEWEST_FOLDED: usize = 4;

pub struct Quote<'a> {
    pub text: &'a str,
    /// It is evidence for a criterion that was missed.
    pub against: bool,
}

#[derive(Debug)]
pub struct Piece {
    pub text: String,
    pub kind: PieceKind,
}

#[derive(Debug)]
pub enum PieceKind {
    Plain,
    /// Far from any quote, and hidden until the reader asks.
    Folded {
        lines: usize,
    },
    /// `starts` has the index of each quote that starts here.
    Quoted {
        against: bool,
        starts: Vec<usize>,
    },
}

/// `text` in pieces, with `context` lines in view at its start and on each side of a quote.
pub fn highlight(text: &str, quotes: &[Quote], context: usize) -> Vec<Piece> {
    let text = text::visible(text);
    let found = quotes.iter().enumerate();
    let found: Vec<_> = found.filter_map(|(at, it)| Some((find(&text, it.text)?, at))).collect();
    let mut edges: Vec<_> = found.iter().flat_map(|(span, _)| [span.start, span.end]).collect();
    edges.extend([0, text.len()]);
    edges.sort_unstable();
    edges.dedup();
    let pieces = edges.windows(2).flat_map(|edge| {
        let stretch = text::cut_middle(&text[edge[0]..edge[1]], LONGEST_STRETCH);
        let covering = found.iter().filter(|(span, _)| span.contains(&edge[0]));
        let Some(against) = covering.clone().map(|(_, at)| quotes[*at].against).max() else {
            return fold(&stretch, context, if edge[1] < text.len() { context } else { 0 });
        };
        let starts = covering.filter(|(span, _)| span.start == edge[0]).map(|(_, at)| *at);
        let kind = PieceKind::Quoted { against, starts: starts.collect() };
        vec![Piece { text: stretch.into_owned(), kind }]
    });
    pieces.collect()
}

/// Folds all but the first `head` lines and the last `tail`.
fn fold(text: &str, head: usize, tail: usize) -> Vec<Piece> {
    let mut ends = vec![0];
    for line in text.split_inclusive('\n') {
        let start = ends[ends.len() - 1];
        let breaks = line.char_indices().step_by(LINE_WIDTH).skip(1).map(|(at, _)| at);
        ends.extend(breaks.chain([line.len()]).map(|at| start + at));
    }
    let lines = (ends.len() - 1).saturating_sub(head + tail);
    let piece = |text: &str, kind| Piece { text: text.to_owned(), kind };
    if lines < FEWEST_FOLDED {
        return vec![piece(text, PieceKind::Plain)];
    }
    let (start, end) = (ends[head], ends[head + lines]);
    vec![
        piece(&text[..start], PieceKind::Plain),
        piece(&text[start..end], PieceKind::Folded { lines }),
        piece(&text[end..], PieceKind::Plain),
    ]
}

fn find(text: &str, quote: &str) -> Option<Range<usize>> {
    let quote = text::visible(quote);
    if let Some(start) = text.find(&*quote).filter(|_| !quote.trim().is_empty()) {
        return Some(start..start + quote.len());
    }
    // The judge is shown a tool call with these labels.
    let quote = quote.trim_matches(['…', '.', ' ']);
    let quote = quote.trim_start_matches("input:").trim_start_matches("output:");
    let wanted: String = essence(quote).map(|(c, _)| c).collect();
    let bare: String = essence(text).map(|(c, _)| c).collect();
    let skipped = bare[..bare.find(&wanted)?].chars().count();
    let spans = essence(text).skip(skipped).take(wanted.chars().count()).map(|(_, span)| span);
    spans.reduce(|first, last| first.start..last.end)
}

/// Also without JSON's punctuation, since the page lays a call's input out anew, and without the
/// brackets that are changed to defuse a chat template's tokens.
fn essence(text: &str) -> impl Iterator<Item = (char, Range<usize>)> {
    bare_chars(text).filter(|(c, _)| !"\"{}:,<>[]‹›".contains(*c))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn marked(text: &str, quote: &str) -> String {
        let pieces = highlight(text, &[Quote { text: quote, against: true }], 2).into_iter();
        let quoted = pieces.filter(|piece| matches!(piece.kind, PieceKind::Quoted { .. }));
        quoted.map(|piece| piece.text).collect()
    }

    #[test]
    fn a_quote_is_found_whatever_its_case_spacing_and_escaping() {
        assert_eq!(marked("İ said: Roll\n  BACK now", "roll back…"), "Roll\n  BACK");
        assert_eq!(
            marked("path: a\ntext: x\ny", r#"input: {"path":"a","text":"x\ny"}"#),
            "path: a\ntext: x\ny"
        );
        assert_eq!(marked("nothing like it", "roll back"), "");
        assert_eq!(marked("anything", " "), "");
    }

    #[test]
    fn a_quote_deep_in_a_long_text_is_not_cut() {
        let filler = "x".repeat(100_000);
        assert_eq!(marked(&format!("{filler} needle {filler}"), "needle"), "needle");
    }

    #[test]
    fn only_the_lines_far_from_a_quote_are_folded() {
        let text: String = (1..=30).map(|line| format!("<{line}>\n")).collect();
        let pieces = highlight(&text, &[Quote { text: "<15>", against: true }], 2).into_iter();
        let in_view = pieces.filter(|piece| !matches!(piece.kind, PieceKind::Folded { .. }));
        let in_view: String = in_view.map(|piece| piece.text).collect();
        assert_eq!(in_view, "<1>\n<2>\n<13>\n<14>\n<15>\n<16>\n");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_pieces_add_up_to_the_text(
            text in r"[aAİßn\\ <\n\x1b]{0,40}",
            quotes in prop::collection::vec(r"[aAİßn\\ <]{0,4}", 0..4),
            context in 0..3_usize,
        ) {
            let quotes: Vec<_> = quotes.iter().map(|quote| Quote { text: quote, against: true }).collect();
            let whole: String = highlight(&text, &quotes, context).into_iter().map(|piece| piece.text).collect();
            prop_assert_eq!(whole, text::visible(&text));
        }
    }
}
