//! Where a run will do less than it seems to.

use super::Args;
use crate::model::event::SkippedScenario;
use crate::report::advice::{self, Commands};
use crate::rules::standing::Policy;
use crate::runner::RunPlan;
use crate::text::{self, count};

pub fn of(
    args: &Args,
    plan: &RunPlan,
    agents: &[String],
    policy: &Policy,
    commands: &Commands,
) -> Vec<String> {
    let stand_ins = policy.stand_ins.iter().filter(|name| agents.contains(name)).map(|name| {
        let why = advice::stand_in(name);
        format!("This run will not open the gate: {why}. Name it in `use`, under [agent].")
    });
    let mut warnings: Vec<_> = stand_ins.collect();
    warnings.extend(plan.skips.iter().map(|skip| skipped(skip, commands)));
    if let Some(trials) = args.trials.map(|trials| trials as usize) {
        let mut cases = plan.exams.iter().flat_map(|exam| exam.to_play());
        warnings.extend(cases.any(|(case, _)| case.demand.trials > trials).then(|| {
            format!(
                "An exam asks for more than {}, so a pass here does not cover it by itself.",
                count(trials, "trial")
            )
        }));
    }
    if args.model.is_some() && agents == ["command"] {
        let why = "A `command` agent is not told the model, so --model only labels its trials.";
        warnings.push(why.to_owned());
    }
    warnings
}

fn skipped(
    SkippedScenario { subject, id, reason, accepted }: &SkippedScenario,
    commands: &Commands,
) -> String {
    let then = match accepted {
        true => format!("That is a debt in `{}`.", commands.line("audit")),
        false => {
            format!("The gate is shut until a person runs `{}`.", commands.review(" --accept"))
        }
    };
    format!("{subject}: scenario `{id}` is skipped (\"{}\"). {then}", text::brief(reason, 200))
}
