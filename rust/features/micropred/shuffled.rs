//! z-scores of a sequence against its dinucleotide shuffles.

use super::column::{Measures, Needs};
use super::{measure, tree_distances};
use crate::Result;
use crate::fold::Structure;
use crate::parallel::Workers;
use crate::sequence::{Base, Batch, shuffle::Shuffler};

/// The most shuffles that one thread folds, and holds, at a time.
pub const BLOCK: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Statistic {
    Energy,
    Pairs,
    Entropy,
    Diversity,
    Connectivity,
    TreeDistance,
}

/// One score for each [`Statistic`].
pub type ZScores = [f64; Statistic::TreeDistance as usize + 1];

impl Statistic {
    pub fn needs(self) -> Needs {
        match self {
            Self::Energy => Needs::ENERGY,
            Self::Pairs | Self::TreeDistance => Needs::STRUCTURE,
            Self::Entropy | Self::Diversity => Needs::PROBABILITIES,
            Self::Connectivity => Needs::CONNECTIVITY,
        }
    }
}

/// The statistics that describe one sequence alone, in the order of [`Statistic`].
fn own_values(m: &Measures) -> [f64; Statistic::TreeDistance as usize] {
    [m.mfe, m.pairs, m.entropy, m.diversity, m.connectivity]
}

/// Sums of differences from the first value, which keep their digits when the spread is small.
#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    origin: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    /// A spread below this is the rounding of single-precision pair probabilities.
    const NOISE: f64 = 1e-6;

    fn add(&mut self, value: f64) {
        if self.count == 0.0 {
            self.origin = value;
        }
        self.count += 1.0;
        self.sum += value - self.origin;
        self.squares += (value - self.origin).powi(2);
    }

    fn mean(&self) -> f64 {
        self.origin + self.sum / self.count
    }

    /// 0 if the values do not vary.
    fn z_score(&self, value: f64) -> f64 {
        let deviation =
            ((self.squares - self.sum.powi(2) / self.count) / (self.count - 1.0)).sqrt();
        if deviation > Self::NOISE * self.mean().abs() {
            (value - self.mean()) / deviation
        } else {
            0.0
        }
    }
}

/// What has been seen of one sequence's shuffles.
#[derive(Default)]
struct Sample {
    own: [Moments; Statistic::TreeDistance as usize],
    /// The first shuffle's structure. Shuffles are independent, so it is one picked at random.
    reference: Option<Structure>,
    from_native: Moments,
    from_reference: Moments,
}

impl Sample {
    fn add(&mut self, shuffle: &Measures) {
        for (moments, value) in self.own.iter_mut().zip(own_values(shuffle)) {
            moments.add(value);
        }
    }

    fn add_distances(
        &mut self,
        native: &Structure,
        shuffles: &[Measures],
        workers: &Workers,
    ) -> Result<()> {
        let structures: Vec<_> = shuffles.iter().flat_map(|m| &m.structure).collect();
        for distance in tree_distances(native, &structures, workers)? {
            self.from_native.add(distance as f64);
        }
        let others = &structures[usize::from(self.reference.is_none())..];
        let reference = self.reference.get_or_insert_with(|| structures[0].clone());
        for distance in tree_distances(reference, others, workers)? {
            self.from_reference.add(distance as f64);
        }
        Ok(())
    }

    fn z_scores(&self, native: &Measures) -> ZScores {
        let mut scores = ZScores::default();
        for (index, value) in own_values(native).into_iter().enumerate() {
            scores[index] = self.own[index].z_score(value);
        }
        scores[Statistic::TreeDistance as usize] =
            self.from_reference.z_score(self.from_native.mean());
        scores
    }
}

/// How many shuffles of each sequence to draw, and from which seed.
#[derive(Clone, Copy)]
pub struct Shuffles {
    pub count: usize,
    pub seed: u64,
}

impl Shuffles {
    /// The z-scores of a few sequences of like length, whose shuffles share the folding lanes.
    pub(super) fn z_scores(
        self,
        natives: &[(&[Base], &Measures)],
        statistics: &[Statistic],
        workers: &Workers,
    ) -> Result<Vec<ZScores>> {
        let needs = statistics
            .iter()
            .fold(Needs::default(), |all, one| all.and(one.needs()));
        let mut shufflers: Vec<_> = natives
            .iter()
            .map(|(bases, _)| Shuffler::new(bases, self.seed))
            .collect();
        let mut samples: Vec<_> = natives.iter().map(|_| Sample::default()).collect();
        for done in (0..self.count).step_by(BLOCK) {
            let each = BLOCK.min(self.count - done);
            let mut batch = Batch::default();
            for shuffler in &mut shufflers {
                (0..each).for_each(|_| batch.push(shuffler.draw()));
            }
            let measured = measure(&batch.slices(), needs, workers)?;
            for ((sample, shuffles), (_, native)) in
                samples.iter_mut().zip(measured.chunks(each)).zip(natives)
            {
                shuffles.iter().for_each(|shuffle| sample.add(shuffle));
                if let Some(structure) = &native.structure
                    && statistics.contains(&Statistic::TreeDistance)
                {
                    sample.add_distances(structure, shuffles, workers)?;
                }
            }
        }
        let scores = samples.iter().zip(natives);
        Ok(scores
            .map(|(sample, (_, native))| sample.z_scores(native))
            .collect())
    }
}
