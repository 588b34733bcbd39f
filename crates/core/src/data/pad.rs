use crate::internal::{bail, check, ensure, numbers};
use crate::{DType, Device, Result, Tensor};
use std::borrow::Borrow;

/// Stacks sequences of `[length, ..]`, each filled up to the longest with `padding_value`. The result is
/// `[batch, longest, ..]` if `batch_first`, and otherwise `[longest, batch, ..]`.
///
/// `u32` sequences with a negative padding give `i64`, as labels need whose padding the loss ignores.
///
/// ```
/// # use tealight_core::{Device, Tensor, data::pad_sequence};
/// let labels = [Tensor::new(&[4u32, 2], &Device::Cpu)?, Tensor::new(&[7u32], &Device::Cpu)?];
/// assert_eq!(pad_sequence(&labels, true, -100.)?.to_vec2::<i64>()?, [[4, 2], [7, -100]]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
pub fn pad_sequence(
    sequences: &[impl Borrow<Tensor>],
    batch_first: bool,
    padding_value: f64,
) -> Result<Tensor> {
    let sequences = Vec::from_iter(sequences.iter().map(Borrow::<Tensor>::borrow));
    let Some(first) = sequences.first() else {
        bail!("pad_sequence got no sequences; give at least one")
    };
    for (place, sequence) in sequences.iter().enumerate() {
        let (own, firsts) = (sequence.dims(), first.dims());
        ensure!(!own.is_empty(), "sequence {place} is a single number; give it a length");
        ensure!(
            own[1..] == firsts[1..],
            "sequence {place} has shape {own:?}, but sequence 0 has {firsts:?}; they may differ only in their first size"
        );
        check::alike((&format!("sequence {place}"), sequence), ("sequence 0", first))?;
    }
    let dtype = match first.dtype() {
        DType::U32 if padding_value < 0. => DType::I64,
        dtype => dtype,
    };
    let filler = Tensor::new(padding_value, &Device::Cpu)?.to_dtype(dtype).ok();
    let fits = |it: &Tensor| {
        dtype.is_float() || numbers(it).is_ok_and(|it: Vec<f64>| it == [padding_value])
    };
    let Some(filler) = filler.filter(fits) else {
        bail!(
            "the padding {padding_value} is no {dtype:?}; choose another, or convert the sequences with to_dtype"
        )
    };
    let longest = sequences.iter().map(|it| it.dims()[0]).max().unwrap_or(0);
    let filler = filler.to_device(first.device())?;
    let padded = |sequence: &&Tensor| {
        let (sequence, mut rest) = (sequence.to_dtype(dtype)?, sequence.dims().to_vec());
        rest[0] = longest - rest[0];
        if rest[0] == 0 {
            Ok(sequence)
        } else {
            Tensor::cat(&[sequence, filler.broadcast_as(rest)?], 0)
        }
    };
    let padded = sequences.iter().map(padded).collect::<Result<Vec<_>>>()?;
    Tensor::stack(&padded, usize::from(!batch_first))
}
