//! The scanner's model, and the views of its stages that training needs.

use std::ops::Range;

use ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3};
use pyo3::prelude::*;

use super::sequence::PyBatch;
use super::trees::PyTrees;
use super::{Matrix, Vector, run};
use crate::model::network::{self, BLOCK};
use crate::precursor::{Arm, DUPLEX};
use crate::scan::cascade::{
    self, Axes, Calibration, Candidate, Clusters, Cutters, Finder, InvalidScanner, Network,
    Outline, Proposal, Readings, SLOTS, SYMBOLS, Scanner, Sieve, Stages,
};
use crate::{Error, Refusal, Result, simd};

#[derive(Debug, thiserror::Error)]
#[error("no such {0}")]
struct Missing(&'static str);

impl Refusal for Missing {}

fn missing(what: &'static str) -> Error {
    Missing(what).into()
}

/// A proposal for each sequence, from the 5' ends of its arms; those below 0 are not proposed.
/// With `either`, a lone 5p arm may be the 3p arm.
fn proposals(
    batch: &PyBatch,
    ends: [PyReadonlyArray1<i64>; 2],
    either: bool,
) -> Result<Vec<Proposal>> {
    let [five, three] = ends.each_ref().map(|ends| ends.as_array());
    let proposal = |index| {
        let ends = [*five.get(index)?, *three.get(index)?];
        match ends.map(|at| usize::try_from(at).ok()) {
            [Some(five), Some(three)] => Some(Proposal::Both(five, three)),
            [Some(at), None] if either => Some(Proposal::Either(at..at + DUPLEX)),
            [Some(at), None] => Some(Proposal::FivePrime(at)),
            [None, at] => at.map(Proposal::ThreePrime),
        }
    };
    let all: Option<_> = (0..batch.0.len()).map(proposal).collect();
    all.ok_or_else(|| missing("arm: each sequence needs one"))
}

/// A quick search for duplexes.
#[pyclass(frozen, name = "Sieve", module = "mirsift._core.cascade")]
pub struct PySieve(Sieve);

#[pymethods]
impl PySieve {
    #[new]
    fn new(
        steps: PyReadonlyArray2<i8>,
        bulges: [u8; 2],
        bases_per_point: u16,
        min_score: u8,
    ) -> PyResult<Self> {
        let steps = steps.as_array();
        if steps.dim() != (16, 16) {
            return Err(Error::from(InvalidScanner::Sieve).into());
        }
        Ok(Self(Sieve {
            steps: std::array::from_fn(|x| std::array::from_fn(|y| steps[[x, y]])),
            bulges,
            bases_per_point,
            min_score,
        }))
    }

    /// Rows of sequence index, axis and score, for the best duplexes of up to `span` bases.
    fn peaks<'py>(
        &self,
        py: Python<'py>,
        batch: &PyBatch,
        span: usize,
    ) -> PyResult<Matrix<'py, i64>> {
        // For its checks of the settings.
        Finder::new(span, 8, [0; 4], 0, Some(self.0.clone()))?;
        let rows = run(py, 1, |workers| {
            let (level, mut axes, mut rows) = (simd::level()?, Axes::default(), Vec::new());
            for (record, bases) in batch.0.slices().into_iter().enumerate() {
                workers.check()?;
                self.0.search(level, bases, span, &mut axes);
                let peaks = axes.peaks(0..2 * bases.len());
                rows.extend(peaks.map(|(axis, score)| [record as i64, axis as i64, score.into()]));
            }
            Ok(rows)
        })?;
        Ok(Array2::from(rows).into_pyarray(py))
    }
}

/// The first stage: stem-loops that are locally best and stable for their composition.
#[pyclass(frozen, name = "Finder", module = "mirsift._core.cascade")]
pub struct PyFinder(Finder);

#[pymethods]
impl PyFinder {
    #[new]
    #[pyo3(signature = (span, max_loop, tolls, min_merit, sieve=None))]
    fn new(
        span: usize,
        max_loop: usize,
        tolls: [i16; 4],
        min_merit: i16,
        sieve: Option<&PySieve>,
    ) -> PyResult<Self> {
        let sieve = sieve.map(|sieve| sieve.0.clone());
        Ok(Self(Finder::new(span, max_loop, tolls, min_merit, sieve)?))
    }

    /// The stem-loops that the judge would weigh for each sequence's proposed arms.
    fn holding(
        &self,
        py: Python<'_>,
        batch: &PyBatch,
        arm_5p: PyReadonlyArray1<i64>,
        arm_3p: PyReadonlyArray1<i64>,
    ) -> PyResult<PyCandidates> {
        let proposals = proposals(batch, [arm_5p, arm_3p], false)?;
        run(py, 1, |workers| {
            let (mut scratch, mut found) = (self.0.scratch(), Vec::new());
            for (record, proposal) in proposals.iter().enumerate() {
                workers.check()?;
                self.0.holding(
                    batch.0.get(record),
                    proposal,
                    DUPLEX,
                    &mut scratch,
                    |held| {
                        found.push(Found {
                            record,
                            candidate: held.candidate.clone(),
                            proposed: held.cuts,
                        });
                    },
                );
            }
            Ok(PyCandidates(found))
        })
    }

    /// The candidates on the given strand of each sequence that have a reading.
    fn candidates(&self, py: Python<'_>, batch: &PyBatch) -> PyResult<PyCandidates> {
        run(py, 1, |workers| {
            let (mut scratch, mut readings) = (self.0.scratch(), Readings::default());
            let mut found = Vec::new();
            for (record, bases) in batch.0.slices().into_iter().enumerate() {
                self.0.each(bases, &mut scratch, workers, |candidate| {
                    readings.read(candidate);
                    if !readings.cuts.is_empty() {
                        found.push(Found {
                            record,
                            candidate: candidate.clone(),
                            proposed: 0..0,
                        });
                    }
                })?;
            }
            Ok(PyCandidates(found))
        })
    }
}

#[derive(Clone)]
struct Found {
    record: usize,
    candidate: Candidate,
    /// Cuts that are read even if the scan would pass over them.
    proposed: Range<usize>,
}

impl Found {
    fn read(&self, readings: &mut Readings) {
        readings.read(&self.candidate);
        if !self.proposed.is_empty() {
            let mut cuts = Vec::from_iter(self.proposed.clone().chain(readings.cuts.drain(..)));
            cuts.sort_unstable();
            cuts.dedup();
            readings.read_at(&self.candidate, cuts);
        }
    }

    /// Reads the candidate, and checks that `chosen` numbers one of its readings.
    fn choose(&self, readings: &mut Readings, chosen: Option<&i64>) -> Result<usize> {
        self.read(readings);
        let index = chosen.and_then(|&index| index.try_into().ok());
        let index = index.filter(|&index| index < readings.cuts.len());
        index.ok_or_else(|| missing("reading"))
    }
}

/// Candidates, each with the index of the sequence that it came from.
#[pyclass(frozen, name = "Candidates", module = "mirsift._core.cascade")]
pub struct PyCandidates(Vec<Found>);

#[pymethods]
impl PyCandidates {
    /// Rows of sequence index, start, end and merit.
    fn places<'py>(&self, py: Python<'py>) -> Matrix<'py, i64> {
        let place = |Found {
                         record, candidate, ..
                     }: &Found| {
            let (start, length) = (candidate.start as i64, candidate.hairpin().len() as i64);
            [
                *record as i64,
                start,
                start + length,
                candidate.merit.into(),
            ]
        };
        Array2::from(Vec::from_iter(self.0.iter().map(place))).into_pyarray(py)
    }

    fn joined(&self, other: &Self) -> Self {
        Self([&self.0[..], &other.0].concat())
    }

    fn take(&self, indices: PyReadonlyArray1<i64>) -> PyResult<Self> {
        let pick = |&index: &i64| self.0.get(usize::try_from(index).ok()?).cloned();
        let taken: Option<_> = indices.as_array().iter().map(pick).collect();
        Ok(Self(taken.ok_or_else(|| missing("candidate"))?))
    }

    /// For every reading, a row of its candidate's index and its precursor's start, 3p arm's start
    /// and end; and a row of symbols.
    fn readings<'py>(&self, py: Python<'py>) -> PyResult<(Matrix<'py, i64>, Matrix<'py, u8>)> {
        let (places, symbols) = run(py, 1, |workers| {
            let (mut readings, mut places, mut symbols) = (Readings::default(), vec![], vec![]);
            for (index, found) in self.0.iter().enumerate() {
                workers.check()?;
                let candidate = &found.candidate;
                found.read(&mut readings);
                symbols.extend_from_slice(&readings.symbols);
                places.extend(readings.cuts.iter().map(|&cut| {
                    let Range { start, end } = candidate.stem.precursor(cut);
                    let at = [start, candidate.stem.arm_3p(cut), end];
                    let [start, arm, end] = at.map(|at| candidate.position(at) as i64);
                    [index as i64, start, arm, end]
                }));
            }
            Ok((Array2::from(places), Array2::from(symbols)))
        })?;
        Ok((places.into_pyarray(py), symbols.into_pyarray(py)))
    }

    /// What the trees see of each candidate, at the one of its readings that `chosen` numbers.
    fn evidence<'py>(
        &self,
        py: Python<'py>,
        chosen: PyReadonlyArray1<i64>,
    ) -> PyResult<Matrix<'py, f32>> {
        let chosen = chosen.as_array();
        let rows = run(py, 1, |workers| {
            let candidates = self.0.iter().enumerate();
            workers.map(candidates, Readings::default, |readings, (at, found)| {
                let index = found.choose(readings, chosen.get(at))?;
                Ok(cascade::evidence(&found.candidate, readings, index))
            })
        })?;
        Ok(Array2::from(rows).into_pyarray(py))
    }

    /// For each place where a 3p arm may begin, after the cut that `chosen` numbers: a row of its
    /// candidate's index and that place, and a row of symbols.
    fn readings_3p<'py>(
        &self,
        py: Python<'py>,
        chosen: PyReadonlyArray1<i64>,
    ) -> PyResult<(Matrix<'py, i64>, Matrix<'py, u8>)> {
        let chosen = chosen.as_array();
        let (places, symbols) = run(py, 1, |workers| {
            let (mut readings, mut own) = (Readings::default(), Vec::new());
            let (mut places, mut symbols) = (Vec::new(), Vec::new());
            for (at, found) in self.0.iter().enumerate() {
                workers.check()?;
                let index = found.choose(&mut readings, chosen.get(at))?;
                let starts =
                    readings.read_3p(&found.candidate.stem, readings.cuts[index], &mut own);
                places.extend(
                    starts.map(|start| [at as i64, found.candidate.position(start) as i64]),
                );
                symbols.extend_from_slice(&own);
            }
            Ok((Array2::from(places), Array2::from(symbols)))
        })?;
        Ok((places.into_pyarray(py), symbols.into_pyarray(py)))
    }
}

/// The symbols of rows that have `slots` of them, one after another.
fn flat<'a>(symbols: &'a PyReadonlyArray2<u8>, slots: usize) -> Result<&'a [u8]> {
    let rows = symbols.as_array();
    let valid = |flat: &&[u8]| usize::from(flat.iter().copied().fold(0, u8::max)) < SYMBOLS;
    let flat = rows
        .to_slice()
        .filter(|_| slots > 0 && rows.ncols() == slots);
    flat.filter(valid).ok_or_else(|| missing("reading"))
}

/// Rows of as many numbers as a block of hidden units.
fn blocks<'a>(rows: &'a PyReadonlyArray2<f32>) -> Result<&'a [[f32; BLOCK]]> {
    let rows = rows.as_array();
    let flat = rows.to_slice().filter(|_| rows.ncols() == BLOCK);
    Ok(flat.ok_or_else(|| missing("block of units"))?.as_chunks().0)
}

/// For fitting a network: each row of symbols' sum of the `weights` that it selects.
#[pyfunction]
fn sum_rows<'py>(
    py: Python<'py>,
    weights: PyReadonlyArray2<f32>,
    symbols: PyReadonlyArray2<u8>,
) -> PyResult<Matrix<'py, f32>> {
    let weights = blocks(&weights)?;
    let inputs = flat(&symbols, weights.len() / SYMBOLS)?;
    let sums = network::sum_rows(simd::level()?, weights, SYMBOLS, inputs);
    Ok(Array2::from(sums).into_pyarray(py))
}

/// The transpose of `sum_rows`: for each weight, the sum of the `values` of the rows that select it.
#[pyfunction]
fn spread_rows<'py>(
    py: Python<'py>,
    values: PyReadonlyArray2<f32>,
    symbols: PyReadonlyArray2<u8>,
) -> PyResult<Matrix<'py, f32>> {
    let slots = symbols.as_array().ncols();
    let (inputs, mut rows) = (flat(&symbols, slots)?, vec![[0.0; BLOCK]; slots * SYMBOLS]);
    network::spread_rows(simd::level()?, &mut rows, SYMBOLS, inputs, blocks(&values)?);
    Ok(Array2::from(rows).into_pyarray(py))
}

/// A network over readings.
#[pyclass(frozen, name = "Network", module = "mirsift._core.cascade")]
pub struct PyNetwork(Network);

#[pymethods]
impl PyNetwork {
    #[new]
    fn new(
        hidden: PyReadonlyArray3<i16>,
        output: PyReadonlyArray1<i16>,
        scale: f64,
        bias: f64,
    ) -> PyResult<Self> {
        let output = output.as_array().to_vec();
        Ok(Self(Network::new(hidden.as_array(), &output, scale, bias)?))
    }

    /// The output for each row of symbols.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        symbols: PyReadonlyArray2<u8>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let flat = flat(&symbols, SLOTS)?;
        let outputs = run(py, 1, |workers| {
            let (level, blocks) = (simd::level()?, flat.as_chunks().0.chunks(1024));
            workers.map(blocks, Vec::new, |outputs, block| {
                self.0.predict(level, block, outputs);
                Ok(outputs.clone())
            })
        })?;
        Ok(outputs.concat().into_pyarray(py))
    }
}

/// A whole scanning model.
#[pyclass(frozen, name = "Scanner", module = "mirsift._core.cascade")]
pub struct PyScanner(pub Scanner);

#[pymethods]
impl PyScanner {
    /// `networks` are the gate and the judge, and then those for Drosha's and Dicer's cuts, if it has
    /// them; `settings` are the gate's margin and the judge's weight;
    /// `outline` is the arm's length and the least and most
    /// flank; `clusters` is a reach and a gain; `curve` is log-odds and the false calls per Mb at each.
    #[new]
    fn new(
        finder: &PyFinder,
        networks: (
            PyRef<PyNetwork>,
            PyRef<PyNetwork>,
            Option<[PyRef<PyNetwork>; 2]>,
        ),
        settings: (f64, f64),
        trees: &PyTrees,
        clusters: (usize, f64),
        outline: [usize; 3],
        curve: (Vec<f64>, Vec<f64>),
    ) -> PyResult<Self> {
        let stages = Stages {
            finder: finder.0.clone(),
            gate: networks.0.0.clone(),
            judge: networks.1.0.clone(),
            gate_margin: settings.0,
            judge_weight: settings.1,
            trees: trees.0.clone(),
            cutters: networks.2.map(|[drosha, dicer]| Cutters {
                drosha: drosha.0.clone(),
                dicer: dicer.0.clone(),
            }),
            clusters: Clusters {
                reach: clusters.0,
                gain: clusters.1,
            },
        };
        let [arm_length, min_flank, max_flank] = outline;
        let outline = Outline {
            arm_length,
            min_flank,
            max_flank,
        };
        let calibration = Calibration::new(&curve.0, &curve.1)?;
        Ok(Self(Scanner::new(stages, outline, calibration)?))
    }

    /// Judges one proposal in each sequence: the 5' ends of its arms, -1 for one that is not known.
    /// With `either`, a lone `arm_5p` may be the 3p arm. Returns the log-odds, and rows of the arm
    /// that was proposed (0 for 5p, 1 for 3p) and the start and end of the 5p arm, the 3p arm and
    /// the outline. Where there is no stem they are minus infinity, and -1.
    #[pyo3(signature = (batch, arm_5p, arm_3p, either=false, threads=1))]
    fn judge<'py>(
        &self,
        py: Python<'py>,
        batch: &PyBatch,
        arm_5p: PyReadonlyArray1<i64>,
        arm_3p: PyReadonlyArray1<i64>,
        either: bool,
        threads: usize,
    ) -> PyResult<(Vector<'py>, Matrix<'py, i64>)> {
        let proposals = proposals(batch, [arm_5p, arm_3p], either)?;
        let rows = run(py, threads, |workers| {
            let jobs = proposals.iter().enumerate();
            workers.map(
                jobs,
                || self.0.scratch(),
                |scratch, (record, proposal)| {
                    let Some(verdict) = self.0.judge(batch.0.get(record), proposal, scratch) else {
                        return Ok((f64::NEG_INFINITY, [-1; 7]));
                    };
                    let (five, three) = (verdict.precursor.arm_5p, verdict.precursor.arm_3p);
                    let (arm, outline) =
                        (usize::from(verdict.arm == Arm::ThreePrime), verdict.outline);
                    let row = [
                        arm,
                        five.start,
                        five.end,
                        three.start,
                        three.end,
                        outline.start,
                        outline.end,
                    ];
                    Ok((verdict.log_odds, row.map(|at| at as i64)))
                },
            )
        })?;
        let (log_odds, places): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        Ok((
            log_odds.into_pyarray(py),
            Array2::from(places).into_pyarray(py),
        ))
    }

    /// A call depends on no base farther than this from its start.
    #[getter]
    fn context(&self) -> usize {
        self.0.context()
    }

    /// The expected false calls per Mb that score at least `score`.
    fn false_per_mb(&self, score: f64) -> f64 {
        self.0.false_per_mb(score)
    }

    /// The lowest score whose expected false calls per Mb are at most `false_per_mb`.
    fn score_at(&self, false_per_mb: f64) -> f64 {
        self.0.score_at(false_per_mb)
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("DICER_RUNS", cascade::DICER_RUNS)?;
    module.add("DICER_TOTALS", cascade::DICER_TOTALS)?;
    module.add("RUNGS", cascade::RUNGS)?;
    module.add("TOTALS", cascade::TOTALS)?;
    module.add_function(wrap_pyfunction!(sum_rows, module)?)?;
    module.add_function(wrap_pyfunction!(spread_rows, module)?)?;
    module.add_class::<PySieve>()?;
    module.add("RUNS", cascade::RUNS)?;
    module.add("SLOTS", cascade::SLOTS)?;
    module.add("SYMBOLS", cascade::SYMBOLS)?;
    module.add_class::<PyCandidates>()?;
    module.add_class::<PyFinder>()?;
    module.add_class::<PyNetwork>()?;
    module.add_class::<PyScanner>()
}
