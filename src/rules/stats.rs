//! How much a handful of trials can say.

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

#[cfg(test)]
mod tests {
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
