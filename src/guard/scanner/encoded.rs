//! Opens encoded text, so that what it holds can be scanned.

use std::ops::Range;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use regex::Regex;

use super::characters::runs;
use super::letters::{is_han, is_tag, is_variation_selector};
use super::{RawHit, ScanRule, Severity, TextKind, excerpt};

type Decoder = fn(&str) -> Option<String>;

/// What each encoding looks like, and how to read it.
static ENCODINGS: LazyLock<[(Regex, Decoder); 3]> = LazyLock::new(|| {
    [
        // The `base64` program wraps its output, so long lines may be followed by more.
        (regex(r"(?:[A-Za-z0-9+/]{60,}\r?\n)+[A-Za-z0-9+/]*|[A-Za-z0-9+/_-]{16,}"), from_base64),
        (regex(r"(?:[0-9a-fA-F]{2}[ :]?){12,}"), from_hex),
        (regex(r"(?-u:\b)(?:[A-Za-z][ .-]{1,3}){8,}[A-Za-z](?-u:\b)"), from_spaced_letters),
    ]
});

static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?:%|\\x)[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|&#[xX][0-9a-fA-F]{1,6};?|&#[0-9]{1,7};?")
});

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

pub struct Payload {
    /// Where it stands in the text that holds it.
    pub span: Range<usize>,
    pub text: String,
    /// False for a line with a few escapes in it, most of which a reviewer can read.
    is_opaque: bool,
}

impl Payload {
    /// Turns the marks that were found in the payload into marks on the text that holds it.
    pub fn weigh(&self, inner: Vec<RawHit>, is_exhibit: bool, kind: TextKind) -> Vec<RawHit> {
        let mark = |rule, severity: Severity, decoded| RawHit {
            span: self.span.clone(),
            rule,
            severity: if is_exhibit { severity.lowered() } else { severity },
            decoded: Some(decoded),
        };
        let mut marks: Vec<RawHit> = inner
            .into_iter()
            .filter(|found| found.severity > Severity::Low)
            // Escapes are the honest way to write an invisible character.
            .filter(|found| {
                self.is_opaque
                    || !matches!(
                        found.rule,
                        ScanRule::InvisibleCharacters | ScanRule::BidiControl | ScanRule::LookAlike
                    )
            })
            .map(|found| {
                let decoded =
                    found.decoded.unwrap_or_else(|| excerpt::around(&self.text, &found.span));
                mark(
                    found.rule,
                    if self.is_opaque { Severity::High } else { found.severity },
                    decoded,
                )
            })
            .collect();
        if self.is_opaque && (!marks.is_empty() || reads_as_words(&self.text)) {
            let is_data = marks.is_empty() && kind == TextKind::Script;
            let severity = if is_data { Severity::Low } else { Severity::Medium };
            marks.push(mark(
                ScanRule::EncodedPayload,
                severity,
                excerpt::around(&self.text, &(0..self.text.len())),
            ));
        }
        marks
    }
}

pub fn payloads(text: &str) -> Vec<Payload> {
    let opaque = |span, text| Payload { span, text, is_opaque: true };
    let mut payloads = Vec::new();
    for (shape, decode) in ENCODINGS.iter() {
        payloads.extend(
            shape
                .find_iter(text)
                .filter_map(|found| Some(opaque(found.range(), decode(found.as_str())?))),
        );
    }
    if !text.is_ascii() {
        let smuggled = runs(text, |c| is_tag(c) || is_variation_selector(c));
        payloads.extend(
            smuggled.filter_map(|span| Some(opaque(span.clone(), from_invisible(&text[span])?))),
        );
    }
    let mut from = 0;
    while let Some(escape) = ESCAPE.find_at(text, from) {
        let start = text[..escape.start()].rfind('\n').map_or(0, |at| at + 1);
        from = text[escape.end()..].find('\n').map_or(text.len(), |at| escape.end() + at);
        payloads.extend(from_escapes(text, start..from));
    }
    payloads
}

pub fn reads_as_words(text: &str) -> bool {
    let is_word =
        |word: &&str| word.len() > 1 && word.starts_with(|c: char| c.is_ascii_alphabetic());
    text.split(' ').filter(is_word).count() >= 3 || text.chars().filter(|&c| is_han(c)).count() >= 5
}

/// Hashes, keys and images decode too, but not to text.
fn readable(bytes: Vec<u8>) -> Option<String> {
    let text = String::from_utf8(bytes).ok()?;
    let controls = text.chars().filter(|c| c.is_control() && !c.is_whitespace()).count();
    (text.len() >= 6 && controls * 16 <= text.len()).then_some(text)
}

fn from_base64(encoded: &str) -> Option<String> {
    let decode = |encoded: &str| {
        let standard = encoded.replace(['\r', '\n'], "").replace('-', "+").replace('_', "/");
        readable(STANDARD_NO_PAD.decode(standard).ok()?)
    };
    // The last line may be the prose that follows.
    decode(encoded).or_else(|| decode(encoded.rsplit_once('\n')?.0))
}

fn from_hex(encoded: &str) -> Option<String> {
    readable(hex::decode(encoded.replace([' ', ':'], "")).ok()?)
}

/// "s a y  h i": one separator parts letters, and anything else parts words.
fn from_spaced_letters(spaced: &str) -> Option<String> {
    let separator = spaced.chars().nth(1)?;
    let words: Vec<String> = spaced
        .split(&format!("{separator}{separator}"))
        .map(|word| word.replace(separator, ""))
        .collect();
    Some(words.join(" "))
}

/// Tag characters mirror ASCII, and the 256 variation selectors can stand for bytes.
fn from_invisible(run: &str) -> Option<String> {
    let bytes = run.chars().map(u32::from).filter_map(|code| match code {
        0xE0020..=0xE007E => u8::try_from(code - 0xE0000).ok(),
        0xE0100.. => u8::try_from(code - 0xE0100 + 16).ok(),
        0xFE00..=0xFE0F => u8::try_from(code - 0xFE00).ok(),
        _ => None,
    });
    readable(bytes.collect())
}

/// Reads the percent escapes, character references and string escapes of one line.
fn from_escapes(text: &str, span: Range<usize>) -> Option<Payload> {
    let line = &text[span.clone()];
    let mut bytes = Vec::with_capacity(line.len());
    let mut copied = 0;
    let mut escaped_letters = 0;
    for escape in ESCAPE.find_iter(line) {
        bytes.extend_from_slice(&line.as_bytes()[copied..escape.start()]);
        copied = escape.end();
        let written = escape.as_str();
        let digits =
            written.trim_start_matches(['%', '\\', 'x', 'X', 'u', '&', '#']).trim_end_matches(';');
        let is_decimal = written.starts_with("&#") && !written.contains(['x', 'X']);
        let code = u32::from_str_radix(digits, if is_decimal { 10 } else { 16 }).ok()?;
        let c = char::from_u32(code).unwrap_or(' ');
        escaped_letters += usize::from(c.is_ascii_alphabetic());
        if written.starts_with('%') || written.starts_with("\\x") {
            bytes.extend(u8::try_from(code));
        } else {
            bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
        }
    }
    bytes.extend_from_slice(&line.as_bytes()[copied..]);
    // Nothing needs a plain letter escaped, so several of them are a disguise.
    let is_opaque = escaped_letters >= 4;
    Some(Payload { span, text: String::from_utf8_lossy(&bytes).into_owned(), is_opaque })
}
