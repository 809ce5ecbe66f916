//! Scores, and the false calls per megabase that they stand for.

use super::InvalidScanner;
use crate::Result;

/// A falling curve, straight between its knots in log-odds against the logarithm of the rate.
#[derive(Clone, Debug)]
pub struct Calibration {
    log_odds: Vec<f64>,
    /// Negated, so that both columns ascend.
    log_rates: Vec<f64>,
}

impl Calibration {
    pub fn new(log_odds: &[f64], false_per_mb: &[f64]) -> Result<Self> {
        let log_rates: Vec<_> = false_per_mb.iter().map(|rate| -rate.ln()).collect();
        let ascends = |values: &[f64]| {
            values.iter().all(|value| value.abs() < 1e3) && values.is_sorted_by(|a, b| a < b)
        };
        let matched = log_odds.len() >= 2 && log_odds.len() == log_rates.len();
        if !(matched && ascends(log_odds) && ascends(&log_rates)) {
            return Err(InvalidScanner::Calibration.into());
        }
        Ok(Self {
            log_odds: log_odds.to_vec(),
            log_rates,
        })
    }

    /// The expected false calls per Mb, over both strands, that score at least `score`.
    pub fn false_per_mb(&self, score: f64) -> f64 {
        let log_odds = (score / (1.0 - score)).ln();
        (-interpolate(&self.log_odds, &self.log_rates, log_odds)).exp()
    }

    /// The lowest score whose expected rate is at most `false_per_mb`.
    pub fn score_at(&self, false_per_mb: f64) -> f64 {
        match -false_per_mb.ln() {
            rate if rate <= self.log_rates[0] => 0.0,
            rate if rate > self.log_rates[self.log_rates.len() - 1] => 1.0,
            rate => logistic(interpolate(&self.log_rates, &self.log_odds, rate)),
        }
    }
}

pub fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// Level beyond the first and last knots.
fn interpolate(xs: &[f64], ys: &[f64], x: f64) -> f64 {
    let right = xs.partition_point(|&knot| knot < x).clamp(1, xs.len() - 1);
    let along = (x - xs[right - 1]) / (xs[right] - xs[right - 1]);
    ys[right - 1] + along.clamp(0.0, 1.0) * (ys[right] - ys[right - 1])
}
