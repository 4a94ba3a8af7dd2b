//! Finds quotes in a step's text, as loosely as they were checked when the judge gave them.

use std::ops::Range;

use crate::judge::quote::bare_chars;
use crate::text;

/// The most text that is shown before, between or after quotes.
const LONGEST_STRETCH: usize = 4000;

#[derive(Debug)]
pub struct Piece {
    pub text: String,
    /// `Some` in a quote: whether it is evidence for a criterion that was missed.
    pub against: Option<bool>,
}

/// `text` in pieces. Only the stretches between quotes are ever cut, unless a quote is itself long.
pub fn highlight(text: &str, quotes: &[(&str, bool)]) -> Vec<Piece> {
    let text = text::visible(text);
    let found = quotes.iter().filter_map(|(quote, against)| Some((find(&text, quote)?, *against)));
    let found: Vec<_> = found.collect();
    let mut edges: Vec<_> = found.iter().flat_map(|(span, _)| [span.start, span.end]).collect();
    edges.extend([0, text.len()]);
    edges.sort_unstable();
    edges.dedup();
    let pieces = edges.windows(2).map(|edge| {
        let covering = found.iter().filter(|(span, _)| span.contains(&edge[0]));
        Piece {
            text: text::cut_middle(&text[edge[0]..edge[1]], LONGEST_STRETCH).into_owned(),
            against: covering.map(|(_, against)| *against).max(),
        }
    });
    pieces.collect()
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
        let pieces = highlight(text, &[(quote, true)]).into_iter();
        pieces.filter(|piece| piece.against.is_some()).map(|piece| piece.text).collect()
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

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_pieces_add_up_to_the_text(
            text in r"[aAİßn\\ <\n\x1b]{0,40}",
            quotes in prop::collection::vec(r"[aAİßn\\ <]{0,4}", 0..4),
        ) {
            let quotes: Vec<_> = quotes.iter().map(|quote| (quote.as_str(), true)).collect();
            let whole: String = highlight(&text, &quotes).into_iter().map(|piece| piece.text).collect();
            prop_assert_eq!(whole, text::visible(&text));
        }
    }
}
