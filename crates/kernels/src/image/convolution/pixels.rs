//! A 1 × 1 convolution is a dense layer, with a row for each pixel.

use super::Convolution;
use crate::image::Size;
use crate::matmul::{Epilogue, Matrix, new_product};

pub(super) fn suits(shape: &Convolution) -> bool {
    let Convolution { input, output, sweeps, groups } = *shape;
    let is_point = sweeps.iter().all(|it| (it.size, it.stride, it.padding) == (1, 1, 0));
    is_point && groups == 1 && (input.height, input.width) == (output.height, output.width)
}

fn rows(numbers: &[f32], size: Size) -> Matrix<'_> {
    Matrix::new(numbers, size.pixels(), size.channels)
}

fn filters<'a>(shape: &Convolution, weights: &'a [f32]) -> Matrix<'a> {
    Matrix::new(weights, shape.output.channels, shape.input.channels)
}

pub(super) fn forward(shape: &Convolution, x: &[f32], weights: &[f32], bias: &[f32]) -> Vec<f32> {
    let epilogue = Epilogue { bias, ..Epilogue::default() };
    new_product(rows(x, shape.input), filters(shape, weights).t(), epilogue)
}

pub(super) fn to_input(
    shape: &Convolution,
    grad: &[f32],
    weights: &[f32],
    bias: &[f32],
) -> Vec<f32> {
    let epilogue = Epilogue { bias, ..Epilogue::default() };
    new_product(rows(grad, shape.output), filters(shape, weights), epilogue)
}

pub(super) fn to_weights(shape: &Convolution, x: &[f32], grad: &[f32]) -> Vec<f32> {
    new_product(rows(grad, shape.output).t(), rows(x, shape.input), Epilogue::default())
}
