use tealight::nn::{Loss, Mask};
use tealight::{prelude::*, randn};

#[track_caller]
fn fails<T>(result: Result<T>, phrases: &[&str]) {
    let message = result.err().expect("an error").to_string();
    assert!(
        phrases.iter().all(|phrase| message.contains(phrase)),
        "{message:?} lacks some of {phrases:?}"
    );
}

#[test]
fn recurrent_layers_name_the_shapes() -> Result<()> {
    let (lstm, x) = (nn::Lstm::new(3, 4)?.layers(2)?.batch_first(), randn((5, 7, 3))?);
    let state = |dims: &[usize]| randn((2, 5, 4)).and_then(|h| Ok(Some((h, randn(dims)?))));
    fails(lstm.run(&x, state(&[5, 2, 4])?), &["[5, 2, 4]", "must be [2, 5, 4]"]);
    fails(lstm.run(&x.get(0)?, state(&[2, 5, 4])?), &["[2, 5, 4]", "must be [2, 4]"]);
    fails(lstm.step(&randn((6, 3))?, state(&[2, 5, 4])?), &["must be [2, 6, 4]"]);
    fails(lstm.forward(&randn((5, 7, 2))?), &["3 features", "[5, 7, 2]"]);
    fails(
        lstm.forward(&randn((5, 0, 3))?),
        &["[batch, time, 3]", "at least one step", "[5, 0, 3]"],
    );
    fails(lstm.forward(&x.to_dtype(DType::F64)?), &["F32", "F64"]);
    fails(lstm.run_padded(&x, &[7, 0, 7, 7, 7], None), &["length 0", "position 1", "from 1 to 7"]);
    fails(lstm.run_padded(&x, &[7, 7, 8, 7, 7], None), &["length 8", "position 2", "from 1 to 7"]);
    fails(lstm.run_padded(&x, &[], None), &["0 lengths", "5 sequences"]);
    fails(lstm.step(&x, None), &["[batch, 3]", "use run"]);
    fails(nn::Gru::new(3, 4)?.bidirectional()?.step(&randn((5, 3))?, None), &["whole sequence"]);
    fails(nn::Rnn::new(3, 0), &["at least 1"]);
    fails(nn::Lstm::new(3, usize::MAX), &["limit"]);
    fails(nn::Gru::new(3, 4)?.layers(0), &["0 layers"]);
    fails(nn::Gru::new(3, 4)?.layers(usize::MAX), &["from 1 to"]);
    fails(nn::Gru::new(3, 4)?.dropout(1.5), &["1.5"]);
    Ok(())
}

#[test]
fn attention_names_the_shapes() -> Result<()> {
    let (q, k) = (randn((2, 3, 5, 4))?, randn((2, 3, 7, 4))?);
    let (attend, masked) = (F::scaled_dot_product_attention, |mask: Mask| {
        F::scaled_dot_product_attention(&q, &k, &k, mask)
    });
    let truths = |dims: &[usize]| Tensor::ones(dims, DType::U8, &Device::Cpu);
    fails(masked(Mask::Allow(&truths(&[7, 5])?)), &["[7, 5]", "[5, 7]", "[2, 3, 5, 7]"]);
    fails(masked(Mask::Hide(&truths(&[2, 5, 7])?)), &["[2, 5, 7]", "[2, 3, 5, 7]"]);
    fails(masked(Mask::Add(&randn((1, 2, 3, 5, 7))?)), &["[1, 2, 3, 5, 7]"]);
    fails(masked(Mask::Add(&truths(&[5, 7])?)), &["U8", "Mask::Allow"]);
    fails(masked(Mask::Allow(&randn((5, 7))?)), &["F32", "Mask::Add"]);
    fails(masked(Mask::Padding(&truths(&[2, 5])?)), &["[2, 5]", "[2, 7]"]);
    fails(masked(Mask::Lengths(&[7, 0])), &["length 0", "from 1 to 7"]);
    fails(masked(Mask::All(&[Mask::Causal, Mask::Lengths(&[8, 1])])), &["length 8"]);
    fails(attend(&q, &k, &q, Mask::None), &["[2, 3, 7, 4]", "a value for each key"]);
    fails(attend(&q, &randn((2, 3, 7, 6))?, &k, Mask::None), &["[2, 3, 7, 6]", "as wide as"]);
    fails(attend(&q, &k.narrow(1, 0, 2)?, &k, Mask::None), &["[2, 2, 7, 4]", "heads"]);
    fails(attend(&q, &k.narrow(2, 0, 0)?, &k, Mask::None), &["a value for each key"]);
    fails(attend(&q.narrow(3, 0, 0)?, &k, &k, Mask::None), &["[2, 3, 5, 0]", "at least 1"]);
    fails(attend(&q, &k.to_dtype(DType::F64)?, &k, Mask::None), &["F32", "F64"]);

    fails(nn::MultiheadAttention::new(10, 3), &["3 heads", "10", "multiple"]);
    fails(nn::TransformerEncoderLayer::new(10, 0, 8), &["0 heads"]);
    let (layer, x, other) =
        (nn::MultiheadAttention::new(4, 2)?, randn((5, 2, 4))?, randn((5, 3, 4))?);
    fails(
        layer.attend(&x, &other, &other, Mask::None),
        &["[5, 2, 4]", "[5, 3, 4]", "[time, batch, 4]"],
    );
    fails(layer.forward(&randn((5, 2, 6))?), &["4 features", "[5, 2, 6]"]);

    // There are two samples and two heads.
    let (each, advice) = (truths(&[2, 5, 5])?, ["[2, 5, 5]", "starting with 4", "unsqueeze(1)"]);
    fails(layer.attend(&x, &x, &x, Mask::Allow(&each)), &advice);
    let both = Mask::All(&[Mask::Causal, Mask::Hide(&each)]);
    fails(nn::TransformerEncoderLayer::new(4, 2, 8)?.masked(&x, both), &advice);
    layer.attend(&x, &x, &x, Mask::Allow(&each.unsqueeze(1)?))?;
    Ok(())
}

#[test]
fn so_do_norms_embeddings_and_losses() -> Result<()> {
    let (x, labels) = (
        randn((2, 5, 3))?,
        Tensor::new(&[[0i64, -100, 2, 1, 1], [0, 1, -100, 5, 1]], &Device::Cpu)?,
    );
    fails(nn::LayerNorm::new((3, 5))?.forward(&x), &["[3, 5]", "[2, 5, 3]"]);
    fails(nn::RmsNorm::new(5)?.forward(&x), &["5 features", "[2, 5, 3]"]);
    fails(F::layer_norm(&x, 3, None, Some(&randn(5)?), 1e-5), &["bias", "[5]"]);
    fails(nn::LayerNorm::without_bias(3)?.bias.set(&randn(3)?), &["[0]"]);
    fails(nn::Embedding::new(4, 2)?.padding_idx(4), &["padding_idx is 4", "4 rows"]);
    fails(F::one_hot(&labels.get(0)?, 3), &["-100", "0 to 2"]);
    fails(F::dropout(&x, -0.1, false), &["-0.1"]);
    fails(F::cross_entropy(&x, &labels), &["[2, 5, 3]", "[2, 3]", "[2, 5]", "flatten"]);
    fails(F::cross_entropy(&x.t()?, &labels), &["label 5", "position 8"]);
    fails(Loss::CrossEntropy.with().ignore_index(5).forward(&x.t()?, &labels), &["label -100"]);
    fails(
        Loss::CrossEntropy.with().ignore_index(1).forward(&x, &x.softmax(1)?),
        &["probabilities"],
    );
    fails(Loss::Mse.with().ignore_index(1).forward(&x, &x), &["no option ignore_index"]);
    Ok(())
}
