//! A transcript as the page shows it: the evidence marked, and what is far from it folded.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::anchor::Anchor;
use super::picture;
use super::quote::{self, Piece, PieceKind, Quote};
use crate::model::event::CriterionReport;
use crate::model::record::Verdict;
use crate::model::transcript::{ChangedFile, Step, Transcript};
use crate::report::steps::{Entry, entries};
use crate::root::Root;
use crate::store::kept::KeptFile;
use crate::text::{self, count};

/// A transcript of no more steps than this is not folded.
const SHORT: usize = 12;
/// This many steps are in the page from each end, and between them only those in view.
const STEPS_AT_EACH_END: usize = 100;
/// Of the files that nothing cites, pictures first.
const FILES_IN_VIEW: usize = 4;
/// In view at the start of a text, and on each side of a quote.
const LINES_OF_PROSE: usize = 12;
const LINES_OF_CODE: usize = 4;
/// About what the markup of a step takes.
const STEP_OVERHEAD: usize = 200;

#[derive(Default)]
pub struct ShownTranscript {
    pub passages: Vec<Passage>,
    /// Why there are none.
    pub note: Option<String>,
    /// Where each quote is, by its step and its text.
    places: BTreeMap<(usize, String), Anchor>,
}

/// Neighbouring steps that are shown in the same way.
pub struct Passage {
    pub view: View,
    /// "Steps 4 to 71".
    pub title: String,
    /// "40 × Read, 28 × Bash".
    pub contents: String,
    pub steps: Vec<ShownStep>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    Open,
    Folded,
    LeftOut,
}

pub struct ShownStep {
    pub number: usize,
    /// A call or a file, as against what was said.
    pub is_code: bool,
    pub heading: String,
    /// Set if it is cited.
    pub anchor: Option<Anchor>,
    pub cited_by: Vec<Citer>,
    pub parts: Vec<Vec<(Piece, Option<Anchor>)>>,
    /// A `data:` URL.
    pub picture: Option<String>,
    /// Where a file that the page cannot show is.
    pub note: Option<String>,
}

/// The way back from a quote to its criterion.
pub struct Citer {
    pub id: String,
    pub verdict: Verdict,
    pub text: String,
    pub anchor: Anchor,
}

/// One trial's transcript, with all that showing it takes.
pub struct TranscriptSource<'a> {
    pub root: &'a Root,
    pub transcript: &'a Transcript,
    pub kept: &'a [KeptFile],
    pub criteria: &'a [CriterionReport],
    pub anchor: &'a Anchor,
}

impl ShownTranscript {
    pub fn noted(note: String) -> Self {
        Self { note: Some(note), ..Self::default() }
    }

    pub fn place_of(&self, step: &usize, quote: &str) -> Option<&Anchor> {
        self.places.get(&(*step, quote.to_owned()))
    }

    /// About how many bytes it adds to the page, without its pictures.
    pub fn size(&self) -> usize {
        let steps = self.passages.iter().flat_map(|passage| &passage.steps);
        let texts = |step: &ShownStep| -> usize {
            step.parts.iter().flatten().map(|(piece, _)| piece.text.len()).sum()
        };
        steps.map(|step| STEP_OVERHEAD + texts(step)).sum()
    }
}

impl TranscriptSource<'_> {
    pub fn show(&self, room_for_pictures: &mut usize) -> ShownTranscript {
        let mut shown = ShownTranscript::default();
        let (mut entries, mut first) = (entries(self.transcript), 1);
        for views in self.views().chunk_by(|a, b| a == b) {
            let (view, numbers) = (views[0], first..first + views.len());
            first = numbers.end;
            let mut passage = Passage {
                view,
                title: format!("Steps {} to {}", numbers.start, numbers.end - 1),
                contents: self.contents(numbers.clone()),
                steps: Vec::new(),
            };
            for (number, entry) in numbers.zip(&mut entries).filter(|_| view != View::LeftOut) {
                let mut step = self.step(number, entry, &mut shown.places);
                if let Some(file) = self.file_at(number) {
                    self.add_file(file, &mut step, room_for_pictures);
                }
                passage.steps.push(step);
            }
            shown.passages.push(passage);
        }
        shown
    }

    /// How each step, and then each file, is shown.
    fn views(&self) -> Vec<View> {
        let total = self.transcript.steps.len() + self.transcript.files.len();
        let in_view = self.in_view();
        let view = |number: usize| match number {
            _ if total <= SHORT || in_view.contains(&number) => View::Open,
            _ if number.min(total + 1 - number) <= STEPS_AT_EACH_END => View::Folded,
            _ => View::LeftOut,
        };
        let mut views: Vec<_> = (1..=total).map(view).collect();
        // A line that stands for one step saves nothing.
        views
            .chunk_by_mut(|a, b| a == b)
            .filter(|it| it.len() == 1)
            .for_each(|it| it[0] = View::Open);
        views
    }

    /// The numbers of what the user said, the last reply, some files, and the evidence. Evidence of
    /// a miss has its neighbours too.
    fn in_view(&self) -> BTreeSet<usize> {
        let Transcript { steps, files, .. } = self.transcript;
        let users = (1..).zip(steps).filter(|(_, step)| step.is_users()).map(|(number, _)| number);
        let mut files: Vec<_> = (steps.len() + 1..).zip(files).collect();
        files.sort_by_key(|(_, file)| picture::media_type(&file.path).is_none());
        let files = files.iter().take(FILES_IN_VIEW).map(|(number, _)| *number);
        let evidence = self.criteria.iter().flat_map(|criterion| {
            let reach = usize::from(criterion.verdict != Verdict::Pass);
            let around = move |step: usize| step.saturating_sub(reach)..=step.saturating_add(reach);
            criterion.evidence.iter().flat_map(move |found| around(found.step))
        });
        let ends = [self.transcript.final_steps().end, steps.len()];
        users.chain(files).chain(evidence).chain(ends).collect()
    }

    /// The commonest kinds of step among these.
    fn contents(&self, numbers: impl Iterator<Item = usize>) -> String {
        let mut counts = BTreeMap::<&str, usize>::new();
        for number in numbers {
            let kind = match self.transcript.steps.get(number - 1) {
                Some(Step::Tool(call)) => &call.name,
                Some(Step::Message { .. } | Step::User { .. }) => "message",
                Some(Step::Skill { .. }) => "load",
                None => "file",
            };
            *counts.entry(kind).or_default() += 1;
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|(_, times)| Reverse(*times));
        let named = counts
            .iter()
            .take(4)
            .map(|(kind, n)| format!("{n}\u{a0}×\u{a0}{}", text::brief(kind, 30)));
        let others: usize = counts.iter().skip(4).map(|(_, times)| times).sum();
        named.chain((others > 0).then(|| count(others, "other"))).collect::<Vec<_>>().join(", ")
    }

    fn step(
        &self,
        number: usize,
        Entry { heading, texts }: Entry,
        places: &mut BTreeMap<(usize, String), Anchor>,
    ) -> ShownStep {
        let (mut quotes, mut cited_by) = (Vec::new(), Vec::new());
        for CriterionReport { id, text, verdict, evidence, .. } in self.criteria {
            let (before, against) = (quotes.len(), *verdict != Verdict::Pass);
            let here = evidence.iter().filter(|found| found.step == number);
            quotes.extend(here.map(|found| Quote { text: &found.quote, against }));
            if quotes.len() > before {
                let anchor = self.anchor.criterion(id);
                let text = text::brief(text, 200);
                cited_by.push(Citer { id: id.clone(), verdict: *verdict, text, anchor });
            }
        }
        let anchor = self.anchor.child(&format!("step-{number}"));
        let is_code = matches!(self.transcript.steps.get(number - 1), Some(Step::Tool(_)) | None);
        let context = if is_code { LINES_OF_CODE } else { LINES_OF_PROSE };
        let key = |quote: &Quote| (number, quote.text.to_owned());
        let mut marks = 0;
        let mut with_anchor = |piece: Piece| {
            let starts = match &piece.kind {
                PieceKind::Quoted { starts, .. } if !starts.is_empty() => starts,
                _ => return (piece, None),
            };
            marks += 1;
            let mark = anchor.child(&format!("quote-{marks}"));
            for at in starts {
                places.entry(key(&quotes[*at])).or_insert_with(|| mark.clone());
            }
            (piece, Some(mark))
        };
        let texts = texts.iter().map(|text| text.trim_end()).filter(|text| !text.is_empty());
        let pieces = texts.map(|text| quote::highlight(text, &quotes, context));
        let parts = pieces.map(|it| it.into_iter().map(&mut with_anchor).collect()).collect();
        // A quote that cannot be found leads to its step.
        for quote in &quotes {
            places.entry(key(quote)).or_insert_with(|| anchor.clone());
        }
        let anchor = (!quotes.is_empty()).then_some(anchor);
        ShownStep { number, is_code, heading, anchor, cited_by, parts, picture: None, note: None }
    }

    fn file_at(&self, number: usize) -> Option<&ChangedFile> {
        self.transcript.files.get(number.checked_sub(self.transcript.steps.len() + 1)?)
    }

    fn add_file(&self, file: &ChangedFile, step: &mut ShownStep, room: &mut usize) {
        let kept = self.kept.iter().find(|kept| kept.path == file.path);
        step.picture = kept.and_then(|kept| picture::embed(kept, room));
        if file.text.as_deref() != Some(ChangedFile::NOT_SHOWN) {
            return;
        }
        if step.anchor.is_none() {
            step.parts.clear();
        }
        step.note = step.picture.is_none().then(|| match kept {
            Some(KeptFile { file, size, .. }) => {
                let size = count(*size as usize, "byte");
                format!("Not shown here ({size}). It is in {}", self.root.relative(file))
            }
            None => "It is binary or too large, and was not kept.".to_owned(),
        });
    }
}
