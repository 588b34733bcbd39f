use crate::planes::{self, Sealed};
use crate::{Report, Training, rule};
use std::collections::HashSet;
use tealight_core::internal::{check, ensure, list};
use tealight_core::{Buffer, DType, Device, Forward, Module, Parameter, Result, Tensor};

/// A perceptron for each class, of which the highest score wins.
///
/// A mistake adds the sample to the right class's weights and takes it from the guessed class's.
/// `forward` gives `[batch]` labels, as `i64`.
///
/// ```
/// # use tealight_core::data::toy;
/// # use tealight_perceptron::{Multiclass, Training};
/// let (x, y) = toy::blobs(90, &[[0., 3.], [-3., -2.], [3., -2.]], 0.3)?;
/// let model = Multiclass::new(2, &[0, 1, 2])?;
/// assert!(model.fit(&x, &y, &Training::default())?.converged);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone, Debug, Module)]
pub struct Multiclass {
    /// `[input_dim, classes]`
    pub weights: Parameter,
    /// `[classes]`
    pub bias: Parameter,
    classes: Buffer,
}

impl Multiclass {
    /// Starts from zero weights. `classes` declares every label that training may meet.
    pub fn new(input_dim: usize, classes: &[i64]) -> Result<Self> {
        ensure!(
            classes.len() > 1 && HashSet::<_>::from_iter(classes).len() == classes.len(),
            "the classes are [{}]; declare at least two, each once",
            list(classes)
        );
        check::layer_size("a Multiclass", &[input_dim, classes.len()])?;
        let zeros = |dims: &[usize]| Parameter::new(Tensor::zeros(dims, DType::F32, &Device::Cpu)?);
        Ok(Self {
            weights: zeros(&[input_dim, classes.len()])?,
            bias: zeros(&[classes.len()])?,
            classes: Buffer::new(Tensor::new(classes, &Device::Cpu)?)?,
        })
    }

    /// Learns until an epoch has no mistake. The labels `y` are `[n]` or `[n, 1]`.
    pub fn fit(&self, x: &Tensor, y: &Tensor, training: &Training) -> Result<Report> {
        rule::fit(self, x, y, training, |_, _| {})
    }

    /// One pass over the next part of a stream, in its order and at a learning rate of 1.
    pub fn partial_fit(&self, x: &Tensor, y: &Tensor) -> Result<Report> {
        self.fit(x, y, &Training::one_pass())
    }
}

impl Forward for Multiclass {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        self.classes.index_select(&planes::scores(x, &self.weights, &self.bias)?.argmax(1)?, 0)
    }
}

impl Sealed for Multiclass {
    fn weights_and_bias(&self) -> [&Parameter; 2] {
        [&self.weights, &self.bias]
    }

    fn labels(&self) -> Result<Vec<f64>> {
        self.classes.to_dtype(DType::F64)?.to_vec1()
    }

    fn with_parameters(&self, weights: Parameter, bias: Parameter) -> Self {
        Self { weights, bias, classes: self.classes.clone() }
    }
}
