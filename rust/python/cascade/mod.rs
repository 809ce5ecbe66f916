//! A whole scanning model, from its stages.

mod candidates;
mod network;

use ndarray::Array2;
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use self::candidates::{PyCandidates, PyFinder, PySieve};
use self::network::PyNetwork;
use super::sequence::PyBatch;
use super::trees::PyTrees;
use super::{Matrix, Vector, run};
use crate::precursor::{Arm, DUPLEX};
use crate::scan::cascade::{
    self, Calibration, Clusters, Cutters, Outline, Proposal, Scanner, Stages,
};
use crate::{Error, Refusal, Result};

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
    module.add_function(wrap_pyfunction!(network::sum_rows, module)?)?;
    module.add_function(wrap_pyfunction!(network::spread_rows, module)?)?;
    module.add_class::<PySieve>()?;
    module.add("RUNS", cascade::RUNS)?;
    module.add("SLOTS", cascade::SLOTS)?;
    module.add("SYMBOLS", cascade::SYMBOLS)?;
    module.add_class::<PyCandidates>()?;
    module.add_class::<PyFinder>()?;
    module.add_class::<PyNetwork>()?;
    module.add_class::<PyScanner>()
}
