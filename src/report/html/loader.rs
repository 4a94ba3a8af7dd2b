//! Reads transcripts and pictures until the page is full.

use super::anchor::Anchor;
use super::transcript::{ShownTranscript, TranscriptSource};
use crate::model::event::TrialReport;
use crate::root::Root;
use crate::store::{kept, runs};
use crate::text::MIB;

/// Each kind of trial has a share of its own, so that passes never crowd out a failure.
#[derive(Clone, Copy)]
pub enum Share {
    /// The trial that explains a result that did not pass, or that differs from the other arm.
    Trouble,
    MoreTrouble,
    Pass,
    MorePasses,
}

/// In MiB, for each share. Text has that much, and pictures as much again.
const ROOM: [u64; 4] = [8, 4, 4, 2];

pub struct TranscriptLoader<'a> {
    root: &'a Root,
    room_for_text: [usize; 4],
    room_for_pictures: [usize; 4],
}

impl<'a> TranscriptLoader<'a> {
    pub fn new(root: &'a Root) -> Self {
        let room = ROOM.map(|size| (size * MIB) as usize);
        Self { root, room_for_text: room, room_for_pictures: room }
    }

    pub fn has_room(&self, share: Share) -> bool {
        self.room_for_text[share as usize] > 0
    }

    pub fn show(&mut self, trial: &TrialReport, anchor: &Anchor, share: Share) -> ShownTranscript {
        let Some(path) = &trial.transcript else { return ShownTranscript::default() };
        if !self.has_room(share) {
            return ShownTranscript::noted(format!("Left out for length. It is in {path}"));
        }
        let (root, file) = (self.root, self.root.path(path));
        let Ok(transcript) = &runs::read_transcript(&file) else {
            return ShownTranscript::noted(format!("The transcript {path} is missing or damaged."));
        };
        let (kept, criteria) = (&kept::list(&file), &trial.criteria);
        let source = TranscriptSource { root, transcript, kept, criteria, anchor };
        let shown = source.show(&mut self.room_for_pictures[share as usize]);
        let verdicts: usize = criteria.iter().map(|it| it.text.len() + it.reason.len()).sum();
        let room = &mut self.room_for_text[share as usize];
        *room = room.saturating_sub(shown.size() + verdicts);
        shown
    }
}
