//! Each feature's name, what it needs and its formula.

use super::shuffled::Statistic;
use super::topology::Topology;
use crate::fold::{Ensemble, RT, Structure};
use crate::sequence::{A, Base, C, G, LETTERS, U};

const KELVIN: f64 = 273.15;
const TEMPERATURE: f64 = KELVIN + 37.0;

/// A set of the things that have to be computed about a sequence.
#[derive(Clone, Copy, Default)]
pub struct Needs(u8);

impl Needs {
    const BASES: Self = Self(0);
    pub const ENERGY: Self = Self(1);
    pub const STRUCTURE: Self = Self(1 << 1).and(Self::ENERGY);
    pub const TOPOLOGY: Self = Self(1 << 2).and(Self::STRUCTURE);
    pub const CONNECTIVITY: Self = Self(1 << 3).and(Self::TOPOLOGY);
    pub const ENTHALPY: Self = Self(1 << 4).and(Self::STRUCTURE);
    pub const ENSEMBLE: Self = Self(1 << 5).and(Self::ENERGY);
    pub const PROBABILITIES: Self = Self(1 << 6).and(Self::ENSEMBLE);

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

/// What is known of one sequence. Fields that nothing needs stay 0. Energies are in kcal/mol.
#[derive(Default)]
pub struct Measures {
    length: f64,
    pub mfe: f64,
    pub enthalpy: f64,
    pub structure: Option<Structure>,
    pub pairs: f64,
    au: f64,
    gc: f64,
    gu: f64,
    stems: f64,
    pub connectivity: f64,
    efe: f64,
    pub entropy: f64,
    /// The sum of `p (1 - p)`, which is half the mean distance between structures.
    pub diversity: f64,
}

impl Measures {
    pub fn new(bases: &[Base]) -> Self {
        Self {
            length: bases.len() as f64,
            ..Self::default()
        }
    }

    pub fn set_structure(&mut self, bases: &[Base], structure: Structure, needs: Needs) {
        // Every pair has a G, a U or both.
        let (mut pairs, mut with_g, mut with_u) = (0, 0, 0);
        for (i, j) in structure.pairs() {
            pairs += 1;
            with_g += u32::from((bases[i] == G) | (bases[j] == G));
            with_u += u32::from((bases[i] == U) | (bases[j] == U));
        }
        self.pairs = f64::from(pairs);
        self.au = f64::from(pairs - with_g);
        self.gc = f64::from(pairs - with_u);
        self.gu = f64::from(with_g + with_u - pairs);
        if needs.has(Needs::TOPOLOGY) {
            let topology = Topology::new(&structure);
            self.stems = topology.stems() as f64;
            if needs.has(Needs::CONNECTIVITY) {
                self.connectivity = topology.connectivity();
            }
        }
        self.structure = Some(structure);
    }

    pub fn set_ensemble(&mut self, ensemble: &Ensemble) {
        self.efe = ensemble.energy;
        self.entropy = ensemble.entropy;
        self.diversity = ensemble.diversity / 2.0;
    }

    fn dg(&self) -> f64 {
        ratio(self.mfe, self.length)
    }

    /// In cal/(mol K).
    fn ds(&self) -> f64 {
        1000.0 * (self.enthalpy - self.mfe) / TEMPERATURE
    }

    /// In degrees Celsius.
    fn tm(&self) -> f64 {
        match self.ds() {
            0.0 => 0.0,
            ds => 1000.0 * self.enthalpy / ds - KELVIN,
        }
    }

    fn percent_per_stem(&self, pairs: f64) -> f64 {
        ratio(100.0 * pairs, self.pairs * self.stems)
    }
}

/// A feature that would divide by zero is 0.
pub fn ratio(numerator: f64, denominator: f64) -> f64 {
    if denominator == 0.0 {
        0.0
    } else {
        numerator / denominator
    }
}

fn percent_gc(bases: &[Base]) -> f64 {
    let count = bases.iter().filter(|&&base| base == G || base == C).count();
    ratio(100.0 * count as f64, bases.len() as f64)
}

#[derive(Clone, Copy)]
pub enum Column {
    Dinucleotide(Base, Base),
    Formula(Needs, fn(&[Base], &Measures) -> f64),
    ZScore(Statistic),
}

use Column::{Dinucleotide, Formula, ZScore};

/// Every column but the dinucleotides, which follow the first. The last is not one of the 48.
#[rustfmt::skip]
const NAMED: [(&str, Column); 33] = [
    ("%G+C", Formula(Needs::BASES, |bases, _| percent_gc(bases))),
    ("MFEI1", Formula(Needs::ENERGY, |bases, m| ratio(m.dg(), percent_gc(bases)))),
    ("MFEI2", Formula(Needs::TOPOLOGY, |_, m| ratio(m.dg(), m.stems))),
    ("dG", Formula(Needs::ENERGY, |_, m| m.dg())),
    ("dP", Formula(Needs::STRUCTURE, |_, m| ratio(m.pairs, m.length))),
    ("dQ", Formula(Needs::PROBABILITIES, |_, m| ratio(m.entropy, m.length))),
    ("dD", Formula(Needs::PROBABILITIES, |_, m| ratio(m.diversity, m.length))),
    ("dF", Formula(Needs::CONNECTIVITY, |_, m| m.connectivity)),
    ("zG", ZScore(Statistic::Energy)),
    ("zP", ZScore(Statistic::Pairs)),
    ("zQ", ZScore(Statistic::Entropy)),
    ("zD", ZScore(Statistic::Diversity)),
    ("zF", ZScore(Statistic::TreeDistance)),
    ("MFEI3", Formula(Needs::TOPOLOGY, |_, m| m.dg() / (m.stems + 1.0))),
    ("MFEI4", Formula(Needs::STRUCTURE, |_, m| ratio(m.mfe, m.pairs))),
    ("NEFE", Formula(Needs::ENSEMBLE, |_, m| ratio(m.efe, m.length))),
    ("Freq", Formula(Needs::ENSEMBLE, |_, m| ((m.efe - m.mfe) / RT).exp())),
    ("Diversity", Formula(Needs::PROBABILITIES, |_, m| m.diversity)),
    ("Diff", Formula(Needs::ENSEMBLE, |_, m| ratio(m.mfe - m.efe, m.length))),
    ("dH", Formula(Needs::ENTHALPY, |_, m| m.enthalpy)),
    ("dH/L", Formula(Needs::ENTHALPY, |_, m| ratio(m.enthalpy, m.length))),
    ("dS", Formula(Needs::ENTHALPY, |_, m| m.ds())),
    ("dS/L", Formula(Needs::ENTHALPY, |_, m| ratio(m.ds(), m.length))),
    ("Tm", Formula(Needs::ENTHALPY, |_, m| m.tm())),
    ("Tm/L", Formula(Needs::ENTHALPY, |_, m| ratio(m.tm(), m.length))),
    ("|A-U|/L", Formula(Needs::STRUCTURE, |_, m| ratio(m.au, m.length))),
    ("|G-C|/L", Formula(Needs::STRUCTURE, |_, m| ratio(m.gc, m.length))),
    ("|G-U|/L", Formula(Needs::STRUCTURE, |_, m| ratio(m.gu, m.length))),
    ("Avg_BP_Stem", Formula(Needs::TOPOLOGY, |_, m| ratio(m.pairs, m.stems))),
    ("%(A-U)/n_stems", Formula(Needs::TOPOLOGY, |_, m| m.percent_per_stem(m.au))),
    ("%(G-C)/n_stems", Formula(Needs::TOPOLOGY, |_, m| m.percent_per_stem(m.gc))),
    ("%(G-U)/n_stems", Formula(Needs::TOPOLOGY, |_, m| m.percent_per_stem(m.gu))),
    ("zdF", ZScore(Statistic::Connectivity)),
];

impl Column {
    /// The 48 columns in microPred's order, and then `zdF`.
    pub fn all() -> Vec<(String, Self)> {
        let mut columns: Vec<_> = NAMED.map(|(name, column)| (name.into(), column)).into();
        let letter = |base: Base| LETTERS[base as usize] as char;
        let dinucleotides = (A..=U)
            .flat_map(|a| (A..=U).map(move |b| (a, b)))
            .map(|(a, b)| (format!("%{}{}", letter(a), letter(b)), Dinucleotide(a, b)));
        columns.splice(1..1, dinucleotides);
        columns
    }

    /// What must be known of the sequence itself.
    pub fn needs(self) -> Needs {
        match self {
            Dinucleotide(..) => Needs::BASES,
            Formula(needs, _) => needs,
            ZScore(statistic) => statistic.needs(),
        }
    }

    pub fn value(self, bases: &[Base], measures: &Measures, z_scores: &[f64]) -> f64 {
        match self {
            Dinucleotide(a, b) => {
                let steps = bases.iter().zip(bases.iter().skip(1));
                let total = steps.len() as f64;
                let count: u32 = steps.map(|(&x, &y)| u32::from((x == a) & (y == b))).sum();
                ratio(100.0 * f64::from(count), total)
            }
            Formula(_, formula) => formula(bases, measures),
            ZScore(statistic) => z_scores[statistic as usize],
        }
    }
}
