//! Which instructions an edit has written, and what each said before.

use std::collections::HashSet;
use std::ops::Range;

use similar::{Algorithm, DiffTag, TextDiff};

use super::text::Target;
use crate::formats::instructions::{Document, Form};
use crate::text;

/// Past this many pairs in one place, a rewrite is taken for new text.
const MOST_PAIRS: usize = 2500;
/// The share of words that an instruction must keep to be known as an edit of another.
const LEAST_LIKENESS: f32 = 0.5;

/// One that was only moved, wrapped or numbered anew is not among them. `had` has the
/// [`meanings`] of all the old files.
pub fn edited(file: usize, old: &Document, new: &Document, had: &HashSet<String>) -> Vec<Target> {
    let [before, after] = [old, new].map(meanings);
    let has = after.iter().cloned().collect();
    let mut targets = Vec::new();
    for change in similar::capture_diff_slices(Algorithm::Patience, &before, &after) {
        let (tag, olds, news) = change.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        let only = |range: Range<usize>, own: &[String], other: &HashSet<String>| {
            Vec::from_iter(range.filter(|at| !other.contains(&own[*at])))
        };
        let (mut gone, written) = (only(olds, &before, &has), only(news, &after, had));
        let is_in_place = gone.len() == written.len();
        if !is_in_place && gone.len() * written.len() > MOST_PAIRS {
            gone.clear();
        }
        let likeness =
            |was: usize, is: usize| TextDiff::from_words(&before[was], &after[is]).ratio();
        let closest = |among: &[usize], likeness: &dyn Fn(usize) -> f32| {
            let scored = among.iter().map(|at| (*at, likeness(*at)));
            let best = scored.max_by(|one, other| one.1.total_cmp(&other.1));
            best.filter(|(_, likeness)| *likeness >= LEAST_LIKENESS).map(|(at, _)| at)
        };
        for (position, index) in written.iter().copied().enumerate() {
            let was = match is_in_place {
                true => Some(gone[position]),
                false => closest(&gone, &|was| likeness(was, index))
                    .filter(|was| closest(&written, &|is| likeness(*was, is)) == Some(index)),
            };
            let was = was.map(|was| &old.instructions[was]);
            let was = was.filter(|was| was.form == new.instructions[index].form);
            targets.push(Target { file, index, old_words: was.map(|it| old.words(it).to_owned()) });
        }
    }
    targets
}

pub fn meanings(document: &Document) -> Vec<String> {
    let meanings = document.instructions.iter().map(|it| match it.form {
        Form::Code => document.words(it).to_owned(),
        Form::Prose | Form::Row => text::squeeze(document.words(it)),
    });
    meanings.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edits(old: &str, new: &str) -> Vec<(usize, Option<String>)> {
        let [old, new] = [old, new].map(|text| Document::new(text.to_owned()));
        edited(0, &old, &new, &meanings(&old).into_iter().collect())
            .into_iter()
            .map(|it| (it.index, it.old_words))
            .collect()
    }

    #[test]
    fn moving_wrapping_and_numbering_are_no_edits() {
        assert_eq!(edits("1. Ask first.\n2. Go on.\n3. Stop.", "1. Go\n   on.\n2. Ask first."), []);
    }

    #[test]
    fn an_edit_beside_a_new_instruction_is_paired_with_its_old_words() {
        let found = edits("- Ask before you push.", "- Wave.\n- Ask twice before you push.");
        assert_eq!(found, [(0, None), (1, Some("Ask before you push.".to_owned()))]);
    }

    #[test]
    fn code_is_not_put_back_in_place_of_prose() {
        assert_eq!(edits("```\nls\n```", "Run ls."), [(0, None)]);
    }
}
