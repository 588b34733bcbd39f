//! Gradients against the differences of a formula, and tensors in any order in memory.

use super::*;
use kernels::tensor::{Packed, Strided};

pub type Inputs = [Vec<f64>];

fn wide(numbers: &[f32]) -> Vec<f64> {
    numbers.iter().map(|&x| x.into()).collect()
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// What a kernel must give: the outputs of `formula`, and for each input the slope of their product with
/// `grad` along a random direction.
pub struct Expected {
    outputs: Vec<f64>,
    slopes: Vec<(Vec<f64>, f64)>,
}

impl Expected {
    pub fn of(inputs: &[&[f32]], grad: &[f32], formula: impl Fn(&Inputs) -> Vec<f64>) -> Self {
        const STEP: f64 = 1e-7;
        let inputs = Vec::from_iter(inputs.iter().map(|x| wide(x)));
        let outputs = formula(&inputs);
        let slope = |which: usize| {
            let (direction, mut moved) = (wide(&random(inputs[which].len(), 77)), inputs.clone());
            moved[which].iter_mut().zip(&direction).for_each(|(x, along)| *x += STEP * along);
            let rises = Vec::from_iter(formula(&moved).iter().zip(&outputs).map(|(a, b)| a - b));
            (direction, dot(&rises, &wide(grad)) / STEP)
        };
        Self { slopes: (0..inputs.len()).map(slope).collect(), outputs }
    }

    #[track_caller]
    pub fn check(&self, outputs: &[f32], gradients: &[&[f32]]) {
        assert_close(outputs, self.outputs.iter().copied(), 2e-5);
        assert_eq!(gradients.len(), self.slopes.len());
        for (which, (gradient, (direction, slope))) in
            gradients.iter().zip(&self.slopes).enumerate()
        {
            let gradient = wide(gradient);
            let (own, size) = (dot(&gradient, direction), dot(&gradient, &gradient).sqrt());
            assert!(
                (own - slope).abs() <= 1e-4 * (1. + size),
                "input {which}: {own} is not {slope}"
            );
        }
    }
}

/// A tensor whose dimensions lie in memory in some `order`, with NaN in the gaps between its rows.
pub struct View {
    data: Vec<f32>,
    pub dims: Vec<usize>,
    strides: Vec<usize>,
}

impl View {
    pub fn new(numbers: &[f32], dims: &[usize], order: &[usize], gap: usize) -> Self {
        let (mut strides, mut len) = (vec![0; dims.len()], 1);
        for &dim in order.iter().rev() {
            strides[dim] = len;
            len = len * dims[dim] + gap;
        }
        let mut view = Self { data: vec![f32::NAN; len], dims: dims.to_vec(), strides };
        view.places().into_iter().zip(numbers).for_each(|(place, &x)| view.data[place] = x);
        view
    }

    fn places(&self) -> Vec<usize> {
        let spread = |starts: Vec<usize>, (&len, &stride): (&usize, &usize)| {
            starts.iter().flat_map(|start| (0..len).map(move |at| start + at * stride)).collect()
        };
        self.dims.iter().zip(&self.strides).fold(vec![0], spread)
    }

    pub fn strided(&self) -> Strided<'_> {
        Strided { data: &self.data, dims: &self.dims, strides: &self.strides }
    }
}

/// A kernel's result, row after row.
pub fn unpacked(Packed { values, order }: Packed, dims: &[usize]) -> Vec<f32> {
    let order = if order.is_empty() { Vec::from_iter(0..dims.len()) } else { order };
    View::new(&[], dims, &order, 0).places().into_iter().map(|place| values[place]).collect()
}
