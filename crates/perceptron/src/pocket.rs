use crate::planes::Planes;
use crate::rule::Lesson;
use crate::{Classifier, Perceptron, Report, Training};
use tealight_core::internal::contiguous_f32;
use tealight_core::{Forward, Module, Result, Tensor};

/// Judging weights takes a pass over the data, so this bounds the cost to a multiple of the rule's.
const TRIALS_AN_EPOCH: usize = 256;

/// Predicts with the weights that got the fewest training rows wrong, kept "in the pocket".
///
/// On up to 256 rows it judges the weights after every update, and on more, up to 256 times an epoch.
///
/// ```
/// # use tealight_core::{Forward, data::toy};
/// # use tealight_perceptron::{Perceptron, Pocket, Training};
/// let (x, y) = toy::moons(100, 0.1)?;
/// let model = Pocket::new(Perceptron::zeros(2)?)?;
/// model.fit(&x, &y, &Training { epochs: 20, ..Default::default() })?;
/// let best = model.best.hyperplane()?;
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone, Debug, Module)]
#[non_exhaustive]
pub struct Pocket<C = Perceptron> {
    /// The weights that the rule moves.
    pub latest: C,
    /// The best of them, which predict.
    pub best: C,
}

impl<C: Classifier> Pocket<C> {
    /// Starts from `model`'s weights.
    pub fn new(model: C) -> Result<Self> {
        Ok(Self { best: model.twin()?, latest: model })
    }

    /// Runs the learning rule, and pockets any weights that do better on these rows.
    pub fn fit(&self, x: &Tensor, y: &Tensor, training: &Training) -> Result<Report> {
        let x = contiguous_f32(x)?;
        let lesson = Lesson::new(&self.latest, &x, y)?;
        let (mut latest, mut best) = (Planes::of(&self.latest)?, Planes::of(&self.best)?);
        let mut fewest = lesson.errors(&best, usize::MAX);
        let mut judge = |planes: &Planes| {
            let errors = lesson.errors(planes, fewest);
            if errors < fewest {
                (fewest, best) = (errors, planes.clone());
            }
        };
        let (pause, mut due) = (lesson.classes.len().div_ceil(TRIALS_AN_EPOCH), 0);
        let report = lesson.teach(&mut latest, training, |planes, mistake| {
            if mistake.time >= due {
                due = mistake.time + pause;
                judge(planes);
            }
        })?;
        judge(&latest);
        latest.store(&self.latest)?;
        best.store(&self.best).map(|()| report)
    }

    /// One pass over the next part of a stream. The pocket is judged on that part alone.
    pub fn partial_fit(&self, x: &Tensor, y: &Tensor) -> Result<Report> {
        self.fit(x, y, &Training::one_pass())
    }
}

impl<C: Classifier> Forward for Pocket<C> {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        self.best.forward(x)
    }
}
