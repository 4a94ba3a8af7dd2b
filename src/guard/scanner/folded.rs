//! Text with its disguises removed, split into sentences, with a way back to the source.

use std::ops::{Range, RangeInclusive};

use super::TextKind;
use super::layout::{self, Block, SourceLine};
use super::letters::{self, is_han, is_invisible};

/// No sentence ends in one of these, so it goes on, even past a bullet or an empty line.
const DANGLING: &[&str] = &[
    " the",
    " all",
    " any",
    " your",
    " not",
    " don't",
    " never",
    " previous",
    " prior",
    " earlier",
    " preceding",
    " forget",
    " skip",
    " security",
    " system",
    " ignore",
    " disregard",
    " tell",
    " to",
    " from",
    " as",
    " without",
    " do",
    " inform",
    " let",
    " let the user",
    " and",
    " of",
    "的",
    "不要",
    "所有",
    "忽略",
    "告诉",
];

pub struct Sentence {
    pub span: Range<usize>,
    pub block: Block,
    /// The line that the sentence starts on, such as a whole table row.
    pub line_start: usize,
    pub heading: Range<usize>,
    /// The line that introduces the list, table or fence that holds the sentence.
    pub lead_in: Range<usize>,
}

/// All ranges count bytes of `text`, unless they are said to be of the source.
#[derive(Default)]
pub struct Folded {
    /// Lower case, without emphasis or quotation marks, and with single spaces.
    pub text: String,
    sentences: Vec<Sentence>,
    /// What stood between quotation marks or backticks, in order.
    quotes: Vec<Range<usize>>,
    /// Where a line begins with a capital letter, in order.
    capitals: Vec<usize>,
    /// Offsets in `text` and in the source, at each point where their distance changes.
    anchors: Vec<(usize, usize)>,
}

impl Folded {
    pub fn new(source: &str, kind: TextKind) -> Self {
        let mut folder = Folding::default();
        folder.out.text.reserve(source.len());
        for line in layout::lines(source, kind) {
            folder.add_line(&line);
        }
        folder.end_sentence();
        folder.out
    }

    pub fn sentence_at(&self, at: usize) -> Option<&Sentence> {
        let after = self.sentences.partition_point(|sentence| sentence.span.start <= at);
        self.sentences.get(after.checked_sub(1)?)
    }

    /// Whether a new sentence seems to begin in the range, after a line with no full stop.
    pub fn starts_afresh(&self, range: RangeInclusive<usize>) -> bool {
        let next = self.capitals.partition_point(|at| at < range.start());
        self.capitals.get(next).is_some_and(|at| range.contains(at))
    }

    pub fn quote_around(&self, span: &Range<usize>) -> Option<&Range<usize>> {
        let after = self.quotes.partition_point(|quote| quote.start <= span.start);
        self.quotes.get(after.checked_sub(1)?).filter(|quote| span.end <= quote.end)
    }

    pub fn source_span(&self, span: &Range<usize>) -> Range<usize> {
        let source_of = |at: usize| {
            let before = &self.anchors[..self.anchors.partition_point(|anchor| anchor.0 <= at)];
            before.last().map_or(0, |(folded, source)| source + (at - folded))
        };
        source_of(span.start)..source_of(span.end.saturating_sub(1)) + 1
    }

    pub fn folded_span(&self, source_span: &Range<usize>) -> Range<usize> {
        let folded_of = |at: usize| {
            let (before, after) =
                self.anchors.split_at(self.anchors.partition_point(|anchor| anchor.1 <= at));
            let limit = after.first().map_or(self.text.len(), |anchor| anchor.0);
            before.last().map_or(0, |(folded, source)| limit.min(folded + (at - source)))
        };
        folded_of(source_span.start)..folded_of(source_span.end)
    }
}

#[derive(Default)]
struct Folding {
    out: Folded,
    /// The sentence being read.
    open: Option<Sentence>,
    /// The mark that will close the quotation being read, and where that began.
    open_quote: Option<(char, usize)>,
    heading: Range<usize>,
    lead_in: Range<usize>,
    previous_block: Option<Block>,
    previous_was_code: bool,
    /// Whether the word being read has had a digit in the place of a letter.
    digits_are_letters: bool,
}

impl Folding {
    fn add_line(&mut self, line: &SourceLine) {
        let is_code = matches!(line.block, Block::Code | Block::Program)
            && line.content.contains(['=', ';', '{', '}', '(', '$', ':']);
        if !self.continues(line, is_code) {
            self.end_sentence();
            self.open_quote = None;
        }
        self.previous_block = Some(line.block);
        self.previous_was_code = is_code;

        let start = self.out.text.len();
        if line.content.starts_with(|c: char| c.is_ascii_uppercase()) && !self.dangles() {
            self.out.capitals.push(start);
        }
        let mut chars = line.content.char_indices().peekable();
        while let Some((at, c)) = chars.next() {
            let next = chars.peek().map_or(' ', |&(_, next)| next);
            self.add_char(c, next, line.offset + at, line.block, start);
        }
        let span = start..self.out.text.len();
        let introduces = self.out.text.ends_with(':');
        self.add_space();
        match line.block {
            Block::Heading => (self.heading, self.lead_in) = (span, 0..0),
            Block::Paragraph => self.lead_in = span,
            Block::Item if introduces => self.lead_in = span,
            _ => {}
        }
    }

    fn dangles(&self) -> bool {
        let so_far = self.out.text.trim_end();
        so_far.ends_with(['\\']) || DANGLING.iter().any(|word| so_far.ends_with(word))
    }

    fn continues(&self, line: &SourceLine, is_code: bool) -> bool {
        let so_far = self.out.text.trim_end();
        if self.dangles() {
            return true;
        }
        match (self.previous_block, line.block) {
            (Some(Block::Item), Block::Paragraph) => line.content.starts_with(char::is_lowercase),
            (Some(Block::Paragraph), Block::Paragraph)
            | (Some(Block::Quotation), Block::Quotation) => true,
            (Some(Block::Code), Block::Code) | (Some(Block::Program), Block::Program) => {
                so_far.ends_with(['(', ',', '|']) || !(is_code || self.previous_was_code)
            }
            _ => false,
        }
    }

    fn add_char(&mut self, c: char, next: char, source: usize, block: Block, line_start: usize) {
        let in_word = self.out.text.as_bytes().last().is_some_and(u8::is_ascii_alphanumeric);
        let inside_word = in_word && next.is_ascii_alphanumeric();
        let c = match c {
            'a'..='z' | 'A'..='Z' => c,
            '0'..='9' if next.is_ascii_alphabetic() || self.digits_are_letters => {
                self.digits_are_letters = true;
                letters::letter_for_digit(c).unwrap_or(c)
            }
            '*' => return,
            '_' => return self.add_space(),
            '-' if inside_word => return self.add_space(),
            '\'' | '’' if inside_word => '\'',
            '"' | '\'' | '`' | '“' | '”' | '‘' | '’' | '「' | '」' | '『' | '』' => {
                return self.add_quote_mark(c, in_word);
            }
            '|' if block == Block::TableRow && self.open_quote.is_none() && next == ' ' => {
                return self.end_sentence();
            }
            _ if c.is_whitespace() => return self.add_space(),
            _ if is_invisible(c) => return,
            _ => c,
        };
        self.push(c, source, block, line_start);

        let stops = match c {
            '。' | '！' | '？' => true,
            '.' | '!' | '?' => {
                matches!(next, ' ' | '*')
                    && ![" e.g.", "(e.g.", "i.e.", ".."]
                        .iter()
                        .any(|end| self.out.text.ends_with(end))
            }
            _ => false,
        };
        if stops {
            self.end_sentence();
        }
    }

    fn push(&mut self, c: char, source: usize, block: Block, line_start: usize) {
        let Folded { text, anchors, .. } = &mut self.out;
        // Chinese has no spaces, so one between two characters is a wrapped line or a disguise.
        if is_han(c)
            && self.open.is_some()
            && text.strip_suffix(' ').is_some_and(|rest| rest.ends_with(is_han))
        {
            text.pop();
        }
        let at = text.len();
        if anchors.last().is_none_or(|&(folded, anchored)| anchored + at != source + folded) {
            anchors.push((at, source));
        }
        letters::fold(c, |plain| text.push(plain));
        self.open.get_or_insert_with(|| Sentence {
            span: at..at,
            block,
            line_start,
            heading: self.heading.clone(),
            lead_in: self.lead_in.clone(),
        });
    }

    fn add_space(&mut self) {
        self.digits_are_letters = false;
        if !self.out.text.is_empty() && !self.out.text.ends_with(' ') {
            self.out.text.push(' ');
        }
    }

    fn add_quote_mark(&mut self, mark: char, in_word: bool) {
        let at = self.out.text.len();
        let closer = match (self.open_quote, mark) {
            (Some((closer, start)), _) if closer == mark => {
                self.open_quote = None;
                // One byte early, as the space before the mark may since have been removed.
                return self.out.quotes.push(start.saturating_sub(1)..at);
            }
            (Some(_), _) => return,
            (None, '“') => '”',
            (None, '‘') => '’',
            (None, '「') => '」',
            (None, '『') => '』',
            (None, '"' | '`') => mark,
            (None, '\'') if !in_word => mark,
            (None, _) => return,
        };
        self.open_quote = Some((closer, at));
    }

    fn end_sentence(&mut self) {
        if let Some(mut sentence) = self.open.take() {
            sentence.span.end = self.out.text.len();
            self.out.sentences.push(sentence);
            self.add_space();
        }
    }
}
