//! How a model's quote is compared with what it was shown: without white space, case, escaping or
//! colons, which a model adds and drops where the record has labels.

use std::ops::Range;

/// The form in which a text and a quote from it are compared.
pub fn bare(text: &str) -> String {
    bare_chars(text).map(|(c, _)| c).collect()
}

/// Each character of [`bare`], with its place in `text`.
pub fn bare_chars(text: &str) -> impl Iterator<Item = (char, Range<usize>)> {
    let matters = move |(at, c): &(usize, char)| {
        let escaped = matches!(c, 'n' | 't' | 'r') && text[..*at].ends_with('\\');
        !(escaped || c.is_whitespace() || matches!(c, '\\' | ':'))
    };
    (text.char_indices().filter(matters))
        .flat_map(|(at, c)| c.to_lowercase().map(move |lower| (lower, at..at + c.len_utf8())))
}
