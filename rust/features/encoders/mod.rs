//! Sequence and structure encoders.
