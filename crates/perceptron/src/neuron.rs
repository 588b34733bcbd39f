use tealight_core::{Module, Result, internal::ensure};

/// What an active input does to a [`McCullochPitts`] neuron.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Module)]
#[non_exhaustive]
pub enum Synapse {
    /// Adds 1 to the sum.
    Excitatory,
    /// Takes 1 from the sum.
    Inhibitory,
    /// Keeps the neuron from firing, whatever the sum. This is the inhibition of the 1943 paper.
    Veto,
}

/// The neuron of 1943. It fires when its inputs and bias add up to strictly more than its
/// threshold. It has no weights and does not learn.
///
/// ```
/// # use tealight_perceptron::McCullochPitts as Neuron;
/// let xor = |inputs: &[bool]| {
///     Neuron::and(2).fire(&[Neuron::or(2).fire(inputs)?, Neuron::nand(2).fire(inputs)?])
/// };
/// assert!(xor(&[true, false])? && !xor(&[true, true])?);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Module)]
pub struct McCullochPitts {
    synapses: Vec<Synapse>,
    bias: f64,
    threshold: f64,
}

impl McCullochPitts {
    /// A neuron with one input for each of `synapses`.
    pub fn new(synapses: &[Synapse], bias: f64, threshold: f64) -> Result<Self> {
        ensure!(
            bias.is_finite() && threshold.is_finite(),
            "the bias is {bias} and the threshold {threshold}; both must be finite"
        );
        Ok(Self { synapses: synapses.to_vec(), bias, threshold })
    }

    /// Fires when all of its inputs do.
    pub fn and(inputs: usize) -> Self {
        Self::above(inputs as f64 - 1., inputs)
    }

    /// Fires when any of its inputs does.
    pub fn or(inputs: usize) -> Self {
        Self::above(0., inputs)
    }

    /// Fires when more than half of its inputs do.
    pub fn majority(inputs: usize) -> Self {
        Self::above(inputs as f64 / 2., inputs)
    }

    /// Fires unless all of its inputs do.
    pub fn nand(inputs: usize) -> Self {
        Self { synapses: vec![Synapse::Inhibitory; inputs], bias: inputs as f64, threshold: 0. }
    }

    /// Fires unless its one input does.
    pub fn not() -> Self {
        Self::nand(1)
    }

    fn above(threshold: f64, inputs: usize) -> Self {
        Self { synapses: vec![Synapse::Excitatory; inputs], bias: 0., threshold }
    }

    /// Whether it fires on these inputs.
    pub fn fire(&self, inputs: &[bool]) -> Result<bool> {
        let (own, given) = (self.synapses.len(), inputs.len());
        ensure!(own == given, "the neuron has {own} inputs, but got {given}; give one for each");
        let mut sum = 0.;
        for (synapse, _) in self.synapses.iter().zip(inputs).filter(|(_, active)| **active) {
            match synapse {
                Synapse::Excitatory => sum += 1.,
                Synapse::Inhibitory => sum -= 1.,
                Synapse::Veto => return Ok(false),
            }
        }
        Ok(sum + self.bias > self.threshold)
    }
}
