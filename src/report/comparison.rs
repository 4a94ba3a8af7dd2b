//! What `--against` found, in words that claim no more than an exact test supports.

use std::collections::BTreeSet;

use super::advice::Commands;
use super::terminal::INDENT;
use super::{Line, Tone};
use crate::model::event::{Comparison, CriterionShift, ExactTest, Shift};
use crate::rules::stats;
use crate::text::shell_word;

/// With more scenarios than this, a command names none.
const MOST_NAMED: usize = 5;

/// Ordered by how much a reader needs to see it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Finding {
    #[strum(to_string = "worse")]
    Worse,
    #[strum(to_string = "leans down")]
    LeansDown,
    #[strum(to_string = "better")]
    Better,
    #[strum(to_string = "leans up")]
    LeansUp,
    #[strum(to_string = "unknown")]
    Unknown,
    #[strum(to_string = "fails either way")]
    FailsEitherWay,
    #[strum(to_string = "passes either way")]
    PassesEitherWay,
}

impl Finding {
    pub fn is_a_lean(self) -> bool {
        matches!(self, Self::LeansUp | Self::LeansDown)
    }

    pub fn is_a_difference(self) -> bool {
        self.is_a_lean() || matches!(self, Self::Better | Self::Worse)
    }

    fn tone(self) -> Tone {
        match self {
            Self::Better => Tone::Good,
            Self::Worse => Tone::Bad,
            Self::LeansUp | Self::LeansDown => Tone::Plain,
            Self::PassesEitherWay | Self::FailsEitherWay => Tone::Doubtful,
            Self::Unknown => Tone::Faint,
        }
    }
}

impl CriterionShift {
    /// A run that an earlier release saved has only the counts.
    fn tested(&self) -> Option<ExactTest> {
        self.test.or_else(|| stats::exact_test(self.baseline, self.current))
    }

    pub fn finding(&self) -> Finding {
        match (self.shift, self.tested().is_some_and(|test| test.significant)) {
            (Shift::Better, true) => Finding::Better,
            (Shift::Better, false) => Finding::LeansUp,
            (Shift::Worse, true) => Finding::Worse,
            (Shift::Worse, false) => Finding::LeansDown,
            (Shift::PassesEitherWay, _) => Finding::PassesEitherWay,
            (Shift::FailsEitherWay, _) => Finding::FailsEitherWay,
            (Shift::Unknown, _) => Finding::Unknown,
        }
    }

    /// How sure a difference is, or what would make it sure.
    pub fn support(&self) -> Option<String> {
        let test = self.tested().filter(|test| test.significant || self.finding().is_a_lean())?;
        Some(match test.trials_needed {
            Some(trials) => format!("{trials} trials would tell"),
            None if !test.significant => format!("{} trials would not tell", stats::MOST_TRIALS),
            None if test.p_value < 0.001 => "p < 0.001".to_owned(),
            None => format!("p = {:.3}", test.p_value),
        })
    }
}

impl Comparison {
    fn is_against_nothing(&self) -> bool {
        self.against == "none"
    }

    /// What the subject was compared with.
    pub fn other(&self) -> &str {
        if self.is_against_nothing() { "no subject" } else { &self.against }
    }

    /// A word for the other arm, and one for the subject's own.
    pub fn arms(&self) -> [&'static str; 2] {
        if self.is_against_nothing() { ["without", "with"] } else { ["then", "now"] }
    }

    /// The same, as headings.
    pub fn titles(&self) -> [String; 2] {
        if self.is_against_nothing() {
            ["without the subject", "with the subject"].map(str::to_owned)
        } else {
            [format!("at {}", self.against), "now".to_owned()]
        }
    }

    /// "0/1 then, 1/1 now; 4 trials would tell".
    fn figures(&self, criterion: &CriterionShift) -> String {
        let ([other, own], before, now) = (self.arms(), criterion.baseline, criterion.current);
        let support = criterion.support().map(|support| format!("; {support}")).unwrap_or_default();
        format!("{}/{} {other}, {}/{} {own}{support}", before.0, before.1, now.0, now.1)
    }

    /// What the criteria say when taken together.
    pub fn note(&self) -> Option<&'static str> {
        let leans = self.criteria.iter().any(|criterion| criterion.finding().is_a_lean());
        Some(match (self.covered, self.subject_changed) {
            (None, _) => "Some trials were invalid, so this comparison is incomplete.",
            (Some(false), true) if self.is_against_nothing() => {
                "No criterion tells the subject from no subject, so it is not covered. Add one that fails without it."
            }
            (Some(false), true) => {
                "The change is not covered: no criterion tells the two versions apart. Add one that does."
            }
            (_, false) => "The subject is the same in both versions.",
            (Some(true), true) if leans => "With so few trials, a lean may be chance.",
            (Some(true), true) => return None,
        })
    }

    /// The flags of the cheapest `run` that could tell a lean from chance.
    fn next_flags(&self, several_agents: bool) -> Option<String> {
        let needed = |criterion: &CriterionShift| criterion.tested()?.trials_needed;
        let trials =
            self.criteria.iter().filter_map(needed).min().filter(|_| self.subject_changed)?;
        let mut flags = format!("--against {} --trials {trials}", shell_word(&self.against));
        let told = self.criteria.iter().filter(|criterion| needed(criterion) == Some(trials));
        let told: BTreeSet<_> = told.map(|criterion| &criterion.scenario).collect();
        if told.len() <= MOST_NAMED {
            flags.extend(told.iter().map(|id| format!(" --scenario {}", shell_word(id))));
        }
        if several_agents {
            flags += &format!(" --agent {}", shell_word(&self.agent));
        }
        Some(flags)
    }

    /// That command, for a report that is read away from the checkout.
    pub fn next_command(&self, several_agents: bool) -> Option<String> {
        let flags = self.next_flags(several_agents)?;
        Some(format!("{} {flags}", Commands::anywhere().on("run", &[&self.subject])))
    }

    /// Those that most need a reader's eye come first.
    pub fn ranked(&self) -> Vec<&CriterionShift> {
        let mut criteria: Vec<_> = self.criteria.iter().collect();
        criteria.sort_by_cached_key(|criterion| criterion.finding());
        criteria
    }

    /// For the terminal.
    pub fn lines(&self, commands: &Commands, several_agents: bool) -> Vec<Line> {
        let agent = if several_agents { format!(" ({})", self.agent) } else { String::new() };
        let title = format!("{}: {}{agent}", self.other(), self.subject);
        let mut lines = vec![Line::headed(Tone::Strong, "Against").plain(title)];
        lines.extend(self.criteria.iter().map(|criterion| {
            let finding = criterion.finding();
            Line::from(INDENT)
                .column(finding.tone(), &finding.to_string(), 17)
                .plain(format!("{} {}", criterion.scenario, criterion.id))
                .and(Tone::Faint, format!(" ({})", self.figures(criterion)))
        }));
        lines.extend(self.note().map(|note| Line::headed(Tone::Doubtful, "Note").plain(note)));
        lines.extend(self.next_flags(several_agents).map(|flags| {
            let command = format!("{} {flags}", commands.on("run", &[&self.subject]));
            Line::headed(Tone::Strong, "Next").plain("To tell: ").and(Tone::Command, command)
        }));
        lines
    }
}
