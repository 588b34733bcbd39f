//! Tealight against numbers that `make_fixtures.py` recorded from PyTorch and scikit-learn.
//!
//! `TEALIGHT_TEST_DEVICE=cuda` or `metal`, with that feature, runs them on a GPU.

mod device;
mod distributions;
mod exchange;
mod functions;
mod helper;
mod layers;
mod lbfgs;
mod pt_files;
mod training;
