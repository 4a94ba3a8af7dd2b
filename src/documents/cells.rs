//! A worksheet as a grid: a line for each row, with tabs between its cells.

use std::collections::HashMap;
use std::sync::LazyLock;

use jiff::civil::{self, DateTime, Time};
use regex::{Captures, Regex};

use super::xml::{Attributes, Node, XmlPart};
use super::{Read, damaged, within_limit};

const MOST_ROWS: usize = 1 << 20;
const MOST_COLUMNS: usize = 1 << 14;

/// How Excel writes a character that XML cannot hold.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern("_x([0-9A-Fa-f]{4})_"));
/// The parts of a number format that are no placeholders: literals, colours and locales.
static DECORATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#""[^"]*"|[\\_*].|\[[^\]]*\]|(?i:general)"#));
/// The codes in a header or footer: its three sections, fonts, sizes, colours and fields.
static MARGIN_CODE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"&(?:"[^"]*"|\d+|K[0-9A-Fa-f+-]{6}|.)"#));

/// What all the sheets of a workbook share.
#[derive(Default)]
pub struct Workbook {
    strings: Vec<String>,
    /// For each cell style, whether it shows a number as a date or a time.
    date_styles: Vec<bool>,
    pub counts_from_1904: bool,
}

#[derive(Default)]
struct Cell {
    kind: String,
    style: usize,
    value: String,
    formula: String,
}

impl Workbook {
    pub fn read_strings(&mut self, part: &XmlPart) -> Read<()> {
        let mut string = String::new();
        part.walk(|node| {
            match node {
                Node::Text("t", piece) => string += piece,
                Node::Close("si") => self.strings.push(unescape(&std::mem::take(&mut string))),
                _ => {}
            }
            Ok(())
        })
    }

    pub fn read_styles(&mut self, part: &XmlPart) -> Read<()> {
        let (mut own_formats, mut in_cell_styles) = (HashMap::new(), false);
        part.walk(|node| {
            match node {
                Node::Open("numFmt", format) => {
                    let code = format.get("formatCode");
                    let placeholders = DECORATION.replace_all(&code, "").to_lowercase();
                    let is_date = placeholders.contains(['y', 'm', 'd', 'h', 's']);
                    own_formats.insert(format.get("numFmtId"), is_date);
                }
                Node::Open("cellXfs", _) => in_cell_styles = true,
                Node::Close("cellXfs") => in_cell_styles = false,
                Node::Open("xf", style) if in_cell_styles => {
                    let id = style.get("numFmtId");
                    let is_built_in_date = matches!(id.parse(), Ok(14..=22 | 45 | 47));
                    self.date_styles.push(*own_formats.get(&id).unwrap_or(&is_built_in_date));
                }
                _ => {}
            }
            Ok(())
        })
    }

    /// The grid, and below it the sheet's headers and footers.
    pub fn text_of(&self, sheet: &XmlPart) -> Read<String> {
        let (mut text, mut margins) = (String::new(), String::new());
        let (mut cell, mut row, mut column) = (Cell::default(), 0, 0);
        // Gaps are filled only when something follows them: a sheet may format a million empty cells.
        let (mut last_row, mut last_column) = (1, 1);
        let is_margin = |name: &str| name.ends_with("Header") || name.ends_with("Footer");
        sheet.walk(|node| {
            match node {
                Node::Open("row", it) => {
                    (row, column) = (it.get("r").parse().unwrap_or(row + 1), 0)
                }
                Node::Open("c", it) => {
                    column = column_of(&it).unwrap_or(column + 1);
                    let style = it.get("s").parse().unwrap_or(0);
                    cell = Cell { kind: it.get("t"), style, ..Cell::default() };
                }
                Node::Text("v" | "t", piece) => cell.value += piece,
                Node::Text("f", piece) => cell.formula += piece,
                Node::Close("c") if !(cell.value.is_empty() && cell.formula.is_empty()) => {
                    if row > last_row {
                        text += &"\n".repeat(row - last_row);
                        (last_row, last_column) = (row, 1);
                    } else if column <= last_column && !text.is_empty() {
                        // Out of order, but it must not run into the cell before it.
                        text.push('\t');
                    }
                    text += &"\t".repeat(column.saturating_sub(last_column));
                    last_column = column;
                    text += &self
                        .show(&cell)
                        .map_err(|why| damaged(format!("{}: {why}", sheet.name)))?;
                    within_limit(text.len())?;
                }
                Node::Text(name, piece) if is_margin(name) => margins += piece,
                Node::Close(name) if is_margin(name) => margins.push('\n'),
                _ => {}
            }
            if row > MOST_ROWS || column > MOST_COLUMNS {
                return Err(damaged(format!("{}: a cell lies outside the sheet", sheet.name)));
            }
            Ok(())
        })?;
        let margins = MARGIN_CODE.replace_all(&margins, |code: &Captures| match &code[0] {
            "&&" => "&",
            "&L" | "&C" | "&R" => "\n",
            _ => "",
        });
        text.extend(margins.lines().filter(|it| !it.trim().is_empty()).flat_map(|it| ["\n", it]));
        Ok(text)
    }

    /// Its value, and then its formula. A file that no spreadsheet has opened has only the latter.
    fn show(&self, Cell { kind, style, value, formula }: &Cell) -> Result<String, &'static str> {
        let value = match (kind.as_str(), value.trim().parse::<f64>()) {
            _ if value.is_empty() => String::new(),
            ("s", _) => {
                let shared = value.trim().parse().ok().and_then(|at: usize| self.strings.get(at));
                shared.ok_or("a cell refers to a text that is not there")?.clone()
            }
            ("b", Ok(number)) => if number == 0.0 { "FALSE" } else { "TRUE" }.to_owned(),
            ("" | "n", Ok(number)) => {
                let is_date = self.date_styles.get(*style) == Some(&true);
                is_date.then(|| self.date(number)).flatten().unwrap_or_else(|| rounded(number))
            }
            _ => unescape(value),
        };
        let shown = match (value.is_empty(), formula.is_empty()) {
            (_, true) => value,
            (true, false) => format!("={formula}"),
            (false, false) => format!("{value} ={formula}"),
        };
        Ok(shown.replace("\r\n", " ").replace(['\n', '\r', '\t'], " "))
    }

    fn date(&self, days: f64) -> Option<String> {
        let start = match days {
            _ if self.counts_from_1904 => civil::date(1904, 1, 1),
            // Excel counts a 29 February 1900.
            ..60.0 => civil::date(1899, 12, 31),
            _ => civil::date(1899, 12, 30),
        };
        let since = jiff::SignedDuration::from_secs((days * 86_400.0).round() as i64);
        let moment = DateTime::from(start).checked_add(since).ok().filter(|_| days >= 0.0)?;
        Some(match moment.time() {
            time if days < 1.0 => time.to_string(),
            time if time == Time::midnight() => moment.date().to_string(),
            time => format!("{} {time}", moment.date()),
        })
    }
}

/// To the 15 digits that a spreadsheet shows, so that 0.1 is not 0.10000000000000001.
fn rounded(number: f64) -> String {
    format!("{number:.14e}").parse().unwrap_or(number).to_string()
}

/// 28 for a cell at `AB7`.
fn column_of(cell: &Attributes) -> Option<usize> {
    let place = cell.get("r");
    let letters = place.bytes().take_while(u8::is_ascii_uppercase).take(4);
    letters.map(|letter| usize::from(letter - b'A') + 1).reduce(|column, next| column * 26 + next)
}

fn unescape(text: &str) -> String {
    let meant = |code: &Captures| {
        let meant = u32::from_str_radix(&code[1], 16).ok().and_then(char::from_u32);
        meant.map_or_else(|| code[0].to_owned(), String::from)
    };
    ESCAPE.replace_all(text, meant).into_owned()
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}
