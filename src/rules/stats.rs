//! How much a handful of trials can say.

use crate::model::event::ExactTest;

/// Passes and valid trials.
pub type Score = (usize, usize);

/// The most trials that a comparison ever asks for.
pub const MOST_TRIALS: usize = 100;
const LEVEL: f64 = 0.05;
/// Keeps rounding from parting two chances that are equal.
const SLACK: f64 = 1.0 + 1e-9;

/// The 95% Wilson score interval for a pass rate. `None` with no trials.
pub fn wilson(passed: usize, trials: usize) -> Option<(f64, f64)> {
    const Z: f64 = 1.959_964;
    let rate = ratio(passed, trials)?;
    let n = trials as f64;
    let centre = rate + Z * Z / (2.0 * n);
    let spread = Z * (rate * (1.0 - rate) / n + Z * Z / (4.0 * n * n)).sqrt();
    let scale = 1.0 + Z * Z / n;
    Some((((centre - spread) / scale).max(0.0), ((centre + spread) / scale).min(1.0)))
}

pub fn ratio(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// Whether two scores differ by more than chance. `None` if either has no trial.
///
/// It holds only where the number of trials was fixed before their outcomes were known.
pub fn exact_test(a: Score, b: Score) -> Option<ExactTest> {
    let (low, high) = if ratio(a.0, a.1)? < ratio(b.0, b.1)? { (a, b) } else { (b, a) };
    let is_significant = |p_value: f64| p_value <= LEVEL * SLACK;
    // The shares are rounded toward each other, so that rounding never promises too much.
    let would_tell = |&n: &usize| {
        let (fewer, more) = ((low.0 * n).div_ceil(low.1), high.0 * n / high.1);
        fewer < more && is_significant(fisher((fewer, n), (more, n)))
    };
    let p_value = fisher(a, b);
    let significant = is_significant(p_value);
    let trials_needed = (a.1.min(b.1) + 1..=MOST_TRIALS).filter(|_| !significant).find(would_tell);
    Some(ExactTest { p_value, significant, trials_needed })
}

/// Fisher's exact test, two-sided: the chance that the passes are shared out in a way no likelier
/// than this one.
fn fisher(a: Score, b: Score) -> f64 {
    let passes = a.0 + b.0;
    let (fewest, most) = (passes.saturating_sub(b.1), passes.min(a.1));
    // The logarithm of the weight of each count of passes in `a`, each from the one before.
    let mut logs = vec![0.0];
    for k in fewest..most {
        let step = ((a.1 - k) * (passes - k)) as f64 / ((k + 1) * (b.1 + k + 1 - passes)) as f64;
        logs.push(logs[k - fewest] + step.ln());
    }
    let peak = logs.iter().copied().fold(0.0, f64::max);
    let weights: Vec<_> = logs.iter().map(|log| (log - peak).exp()).collect();
    let no_likelier = weights.iter().filter(|weight| **weight <= weights[a.0 - fewest] * SLACK);
    no_likelier.sum::<f64>() / weights.iter().sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::exact_test;

    /// The values are those of `scipy.stats.fisher_exact`.
    #[test]
    fn the_exact_test_matches_known_values() {
        for (a, b, p_value, significant, trials_needed) in [
            ((0, 1), (1, 1), 1.0, false, Some(4)),
            ((0, 3), (3, 3), 0.1, false, Some(4)),
            ((0, 4), (4, 4), 0.028_571_428_571, true, None),
            ((1, 5), (5, 5), 0.047_619_047_619, true, None),
            ((3, 10), (9, 10), 0.019_766_611_098, true, None),
            ((5, 10), (9, 10), 0.140_866_873_065, false, Some(18)),
            ((0, 19), (1, 1), 0.05, true, None),
            ((7, 12), (1, 9), 0.066_873_065_015, false, Some(14)),
            ((1, 3), (2, 3), 1.0, false, Some(24)),
            ((4, 5), (5, 5), 1.0, false, Some(30)),
            ((2, 4), (2, 4), 1.0, false, None),
            ((9, 20), (10, 20), 1.0, false, None),
            ((450, 1000), (500, 1000), 0.028_203_568_904, true, None),
        ] {
            for test in [exact_test(a, b).unwrap(), exact_test(b, a).unwrap()] {
                assert!((test.p_value - p_value).abs() < 1e-9, "{a:?} {b:?}: {test:?}");
                assert_eq!((test.significant, test.trials_needed), (significant, trials_needed));
            }
        }
        assert!(exact_test((0, 0), (1, 1)).is_none());
    }

    /// SciPy again, on all 8,100 pairs of scores.
    #[test]
    fn the_exact_test_adds_up_over_every_score_of_up_to_twelve_trials() {
        let scores =
            || (1..=12).flat_map(|trials| (0..=trials).map(move |passed| (passed, trials)));
        let pairs = scores().flat_map(|a| scores().map(move |b| (a, b)));
        let tests: Vec<_> = pairs.filter_map(|(a, b)| exact_test(a, b)).collect();
        let sum: f64 = tests.iter().map(|test| test.p_value).sum();
        assert!((sum - 3_464.060_204_408).abs() < 1e-6, "{sum}");
        assert_eq!(tests.iter().filter(|test| test.significant).count(), 2010);
    }

    #[test]
    fn wilson_matches_known_values() {
        for (passed, trials, low, high) in
            [(8, 10, 0.4902, 0.9433), (0, 3, 0.0, 0.5615), (1, 1, 0.2065, 1.0)]
        {
            let interval = super::wilson(passed, trials).unwrap();
            assert!((interval.0 - low).abs() < 1e-4 && (interval.1 - high).abs() < 1e-4);
        }
        assert_eq!(super::wilson(0, 0), None);
    }
}
