use crate::fails;
use tealight::{data, plot::ImageGrid, prelude::*, randn};

#[test]
fn shapes_that_do_not_fit_are_named_with_the_remedy() -> Result<()> {
    let (x, conv) = (randn((2, 3, 5, 4))?, || nn::Conv2d::new(3, 4, 3));
    fails(conv()?.forward(&x.get(0)?), &["Conv2d", "[3, 5, 4]", "unsqueeze"]);
    fails(conv()?.forward(&x.transpose(1, 3)?), &["takes 3 channels", "[2, 4, 5, 3]"]);
    fails(conv()?.forward(&x.to_dtype(DType::F64)?), &["F64", "to_dtype"]);
    fails(conv()?.forward(&x.narrow(2, 0, 0)?), &["[2, 3, 0, 4]", "at least 1"]);
    fails(conv()?.dilation(2).forward(&x), &["spans 5", "only 4", "[2, 3, 5, 4]", "more padding"]);
    fails(nn::Conv1d::new(3, 4, 3)?.forward(&x), &["Conv1d", "[batch, channels, length]"]);
    fails(F::conv2d(&x, &conv()?.weight, Some(&randn(3)?), 1, 0, 1, 1), &["bias", "[3]", "[4]"]);
    fails(nn::MaxPool2d::new(5)?.forward(&x), &["MaxPool2d", "spans 5", "[2, 3, 5, 4]"]);
    fails(nn::BatchNorm2d::new(4)?.forward(&x), &["[batch, 4, height, width]", "[2, 3, 5, 4]"]);
    fails(nn::BatchNorm2d::new(3)?.forward(&randn((1, 3, 1, 1))?), &["no variance", "eval()"]);
    fails(nn::GroupNorm::new(2, 4)?.forward(&x), &["GroupNorm", "[4]", "[2, 3, 5, 4]"]);
    fails(nn::Dropout2d::new(0.5)?.forward(&randn((2, 3))?), &["Dropout2d", "[2, 3]"]);
    fails(data::random_shift(&x, 4), &["shift of 4", "5 by 4"]);
    fails(ImageGrid::new("", &randn((2, 4, 5, 5))?), &["[2, 4, 5, 5]", "narrow"]);
    fails(ImageGrid::new("", &x)?.captions(["one"]).svg(), &["1 captions for 2 images"]);
    Ok(())
}

#[test]
fn settings_that_make_no_sense_are_refused() -> Result<()> {
    let (x, conv) = (randn((2, 3, 5, 4))?, || nn::Conv2d::new(3, 4, 3));
    let transposed = || nn::ConvTranspose2d::new(3, 4, 3);
    fails(nn::Conv2d::grouped(6, 4, 3, 3), &["6 input and 4 output", "3 groups", "divide both"]);
    fails(nn::Conv2d::grouped(6, 4, 3, 0), &["0 groups"]);
    fails(nn::Conv2d::new(3, 4, (3, 0)), &["[4, 3, 3, 0]", "at least 1"]);
    fails(nn::GroupNorm::new(4, 6), &["6 channels", "4 groups"]);
    fails(nn::GroupNorm::new(0, 6), &["0 groups"]);
    fails(nn::AvgPool2d::new(0), &["AvgPool2d", "at least 1"]);
    fails(nn::Upsample::new(f64::NAN), &["NaN", "above 0"]);
    fails(conv()?.stride((1, 0)).forward(&x), &["stride of Conv2d is 0"]);
    fails(nn::MaxPool2d::new(2)?.stride(0).forward(&x), &["stride of MaxPool2d is 0"]);
    fails(nn::MaxPool2d::new(3)?.padding(2).forward(&x), &["[2, 2]", "half of the kernel"]);
    fails(transposed()?.output_padding(1).forward(&x), &["output padding", "below the stride"]);
    fails(transposed()?.padding(3).forward(&x), &["leaves nothing", "pad less"]);
    fails(nn::Upsample::new(0.1)?.forward(&x), &["[0, 0]", "at least 1"]);
    for huge in [100_000, usize::MAX] {
        fails(conv()?.padding(huge).forward(&x), &["limit"]);
        fails(transposed()?.stride(huge).forward(&x), &["limit"]);
        fails(nn::Upsample::new(huge as f64)?.forward(&x), &["limit"]);
        fails(F::adaptive_avg_pool2d(&x, huge), &["limit"]);
    }
    Ok(())
}
