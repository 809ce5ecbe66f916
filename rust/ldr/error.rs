//! Why a discriminant cannot be fitted or applied.

use super::MAX_WIDTH;
use crate::Refusal;

#[derive(Debug, thiserror::Error)]
pub enum Unfit {
    #[error("X has no columns")]
    NoColumns,
    #[error("Input X contains {what}, at row {row}, column {column}")]
    NotFinite {
        what: &'static str,
        row: usize,
        column: usize,
    },
    #[error("the values of column {0} are too large")]
    TooLarge(usize),
    #[error("X has values too far from the training data to be scored")]
    TooFar,
    #[error("{0} columns, after mapping, are too many to fit: the limit is {MAX_WIDTH}")]
    TooWide(usize),
    #[error("X has {found} features, but the model takes {wanted}")]
    OtherWidth { found: usize, wanted: usize },
    #[error("X has {rows} rows, but y has {labels}")]
    OtherLength { rows: usize, labels: usize },
    #[error("a fold names row {0}, which X does not have")]
    NoSuchRow(usize),
    #[error("a subset is empty, or names a column that X does not have")]
    NoSuchColumn,
    #[error("a set of rows holds only one class, and both are needed")]
    OneClass,
    #[error("FDA gives one component; use n_components=1, or HDA or CDA")]
    OneComponent,
    #[error("n_components is {wanted}, but must be from 1 to {width}, the number of columns")]
    Components { wanted: usize, width: usize },
    #[error(
        "a covariance matrix is singular: columns are collinear or rows too few; raise `ridge`"
    )]
    Singular,
    #[error("the rows of the projection are not independent")]
    DependentRows,
    #[error("the model's arrays do not fit together")]
    Mismatched,
}

impl Refusal for Unfit {}
