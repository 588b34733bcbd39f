//! Seeded randomness. Candle cannot seed its CPU generator, so tealight keeps its own.

use crate::candle::FloatDType;
use crate::engine::mode::scoped;
use crate::internal::{check, ensure, numbers};
use crate::trace::{self, Effect};
use crate::{DType, Device, Result, Shape, Tensor, candle::WithDType};
use rand::distr::{Distribution, StandardUniform, weighted::WeightedIndex};
use rand::{Rng, SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Exp1, StandardNormal};
use std::cell::{Cell, RefCell};

/// ChaCha by name, because `StdRng` may become another generator in any release of `rand`.
pub(crate) type Generator = ChaCha8Rng;

thread_local! {
    static GENERATOR: RefCell<Generator> = RefCell::new(Generator::from_os_rng());
    /// The generator as it was before the running operation first drew from it.
    static BEFORE_DRAWS: Cell<Option<Box<Generator>>> = const { Cell::new(None) };
    static IS_NOTING: Cell<bool> = const { Cell::new(false) };
}

/// Seeds the calling thread's generator, which every random choice in tealight draws from.
///
/// ```
/// # use tealight_autograd::{manual_seed, randn};
/// manual_seed(7);
/// let first = randn(3)?.to_vec1::<f32>()?;
/// manual_seed(7);
/// assert_eq!(randn(3)?.to_vec1::<f32>()?, first);
/// # Ok::<(), tealight_autograd::Error>(())
/// ```
pub fn manual_seed(seed: u64) {
    GENERATOR.set(ChaCha8Rng::seed_from_u64(seed));
}

/// `f32` numbers on the CPU, uniform in [0, 1).
#[track_caller]
pub fn rand(shape: impl Into<Shape>) -> Result<Tensor> {
    sample::<f32>(shape.into(), |rng| rng.sample(StandardUniform))
}

/// `f32` numbers on the CPU from N(0, 1).
///
/// ```
/// # use tealight_autograd::randn;
/// assert_eq!(randn((2, 3))?.dims(), [2, 3]);
/// # Ok::<(), tealight_autograd::Error>(())
/// ```
#[track_caller]
pub fn randn(shape: impl Into<Shape>) -> Result<Tensor> {
    sample::<f32>(shape.into(), |rng| rng.sample(StandardNormal))
}

/// `i64` numbers on the CPU, uniform from `low` up to but not including `high`.
#[track_caller]
pub fn randint(low: i64, high: i64, shape: impl Into<Shape>) -> Result<Tensor> {
    ensure!(low < high, "randint got the empty range from {low} to {high}; raise its end");
    sample(shape.into(), |rng| rng.random_range(low..high))
}

/// The `u32` numbers below `len`, in a random order.
#[track_caller]
pub fn randperm(len: usize) -> Result<Tensor> {
    check::size(&[len])?;
    Tensor::from_vec(with_rng(|rng| permutation(len, rng)), len, &Device::Cpu)
}

#[track_caller]
fn sample<T: WithDType>(
    shape: Shape,
    mut draw: impl FnMut(&mut ChaCha8Rng) -> T,
) -> Result<Tensor> {
    let count = check::room(shape.dims(), T::DTYPE, &Device::Cpu)?;
    let values = with_rng(|rng| Vec::from_iter((0..count).map(|_| draw(rng))));
    Tensor::from_vec(values, shape, &Device::Cpu)
}

/// `offset + scale * draw`, with all the digits that `dtype` has.
#[track_caller]
fn scaled<D: Distribution<f32> + Distribution<f64>>(
    (name, distribution): (&str, D),
    (offset, scale): (f64, f64),
    (shape, dtype, device): (Shape, DType, &Device),
) -> Result<Tensor> {
    ensure!(
        dtype.is_float(),
        "{name} makes floating-point numbers, and not {dtype:?}; use randint"
    );
    ensure!(
        offset.is_finite() && scale.is_finite() && scale >= 0.,
        "{name} cannot spread numbers by {scale} from {offset}; both must be finite, and the spread not negative"
    );
    let draws = match dtype {
        DType::F64 => sample::<f64>(shape, |rng| rng.sample(&distribution))?,
        _ => sample::<f32>(shape, |rng| rng.sample(&distribution))?,
    };
    draws.affine(scale, offset)?.to_dtype(dtype)?.to_device(device)
}

impl Tensor {
    /// Numbers that are uniform from `lo` to `up`.
    #[track_caller]
    pub fn rand<S: Into<Shape>, T: FloatDType>(
        lo: T,
        up: T,
        shape: S,
        device: &Device,
    ) -> Result<Self> {
        let range = (lo.to_f64(), up.to_f64() - lo.to_f64());
        scaled(("rand", StandardUniform), range, (shape.into(), T::DTYPE, device))
    }

    /// Normal numbers with this mean and standard deviation.
    #[track_caller]
    pub fn randn<S: Into<Shape>, T: FloatDType>(
        mean: T,
        std: T,
        shape: S,
        device: &Device,
    ) -> Result<Self> {
        scaled(
            ("randn", StandardNormal),
            (mean.to_f64(), std.to_f64()),
            (shape.into(), T::DTYPE, device),
        )
    }

    /// [`rand`](Self::rand) with this tensor's shape, dtype and device.
    #[track_caller]
    pub fn rand_like(&self, lo: f64, up: f64) -> Result<Self> {
        scaled(
            ("rand_like", StandardUniform),
            (lo, up - lo),
            (self.shape().clone(), self.dtype(), self.device()),
        )
    }

    /// [`randn`](Self::randn) with this tensor's shape, dtype and device.
    #[track_caller]
    pub fn randn_like(&self, mean: f64, std: f64) -> Result<Self> {
        scaled(
            ("randn_like", StandardNormal),
            (mean, std),
            (self.shape().clone(), self.dtype(), self.device()),
        )
    }

    /// 1 with each of these probabilities, and otherwise 0, in the same dtype.
    #[track_caller]
    pub fn bernoulli(&self) -> Result<Self> {
        check::floating("bernoulli", self)?;
        let chances = numbers::<f64>(self)?;
        if let Some(at) = chances.iter().position(|p| !(0.0..=1.0).contains(p)) {
            check::fraction(&format!("bernoulli's probability at position {at}"), chances[at])?;
        }
        let draws =
            with_rng(|rng| Vec::from_iter(chances.iter().map(|&p| u8::from(rng.random_bool(p)))));
        Self::from_vec(draws, self.shape(), self.device())?.to_dtype(self.dtype())
    }

    /// Draws `count` positions (`u32`) from each row of weights, which need not add up to 1.
    ///
    /// ```
    /// # use tealight_autograd::{Device, Tensor};
    /// let weights = Tensor::new(&[0f32, 3., 0.], &Device::Cpu)?;
    /// assert_eq!(weights.multinomial(2, true)?.to_vec1::<u32>()?, [1, 1]);
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[track_caller]
    pub fn multinomial(&self, count: usize, replacement: bool) -> Result<Self> {
        check::floating("multinomial", self)?;
        let (&width, leading) = self.dims().split_last().unwrap_or((&0, &[]));
        ensure!(width > 0, "multinomial got the shape {:?}; give a row of weights", self.dims());
        let dims = [leading, &[count]].concat();
        let mut draws = Vec::with_capacity(check::size(&dims)?);
        for (row, weights) in numbers::<f64>(self)?.chunks(width).enumerate() {
            let usable =
                weights.iter().sum::<f64>().is_finite().then(|| WeightedIndex::new(weights));
            let Some(Ok(choice)) = usable else {
                let odd =
                    weights.iter().find(|w| !(w.is_finite() && **w >= 0.)).unwrap_or(&weights[0]);
                crate::internal::bail!(
                    "multinomial got the weight {odd} in row {row}; weights must be finite, not negative and not all zero"
                )
            };
            match replacement {
                true => {
                    with_rng(|rng| draws.extend((0..count).map(|_| rng.sample(&choice) as u32)))
                }
                false => draws.extend(without_replacement(weights, count, row)?),
            }
        }
        Self::from_vec(draws, dims, self.device())
    }
}

/// Each position waits for an exponential time at the rate of its weight, and the first to come win.
fn without_replacement(
    weights: &[f64],
    count: usize,
    row: usize,
) -> Result<impl Iterator<Item = u32>> {
    let possible = (0..).zip(weights).filter(|&(_, &weight)| weight > 0.);
    let mut times = with_rng(|rng| {
        Vec::from_iter(possible.map(|(at, weight)| (rng.sample::<f64, _>(Exp1) / weight, at)))
    });
    ensure!(
        count <= times.len(),
        "multinomial cannot draw {count} different positions from the {} with a weight in row {row}; draw fewer, or with replacement",
        times.len()
    );
    times.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(times.into_iter().take(count).map(|(_, at)| at))
}

/// Lends out the calling thread's generator.
#[track_caller]
pub fn with_rng<T>(draw: impl FnOnce(&mut ChaCha8Rng) -> T) -> T {
    _ = trace::effect(Effect::Draw);
    GENERATOR.with_borrow_mut(|generator| {
        if IS_NOTING.get() {
            BEFORE_DRAWS.set(BEFORE_DRAWS.take().or_else(|| Some(Box::new(generator.clone()))));
        }
        draw(generator)
    })
}

/// Runs `body`. If that draws, it also gives the generator that would draw the same again.
#[inline]
pub(crate) fn noting_draws<T>(body: impl FnOnce() -> T) -> (T, Option<Box<Generator>>) {
    let outer = IS_NOTING.get().then(|| BEFORE_DRAWS.take());
    let (result, own) = (scoped(&IS_NOTING, true, body), BEFORE_DRAWS.take());
    if let Some(outer) = outer {
        BEFORE_DRAWS.set(outer.or_else(|| own.clone()));
    }
    (result, own)
}

/// Runs `body` on a copy of `generator`, and leaves the thread's own as it was.
pub(crate) fn redrawing<T>(generator: &Generator, body: impl FnOnce() -> T) -> T {
    let own = GENERATOR.replace(generator.clone());
    let result = scoped(&IS_NOTING, false, body);
    GENERATOR.set(own);
    result
}

/// The numbers below `len` in a random order.
pub fn permutation(len: usize, rng: &mut ChaCha8Rng) -> Vec<u32> {
    let mut order: Vec<u32> = (0..len as u32).collect();
    order.shuffle(rng);
    order
}
