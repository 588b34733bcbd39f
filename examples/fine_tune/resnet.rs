//! ResNet-18 (He, Zhang, Ren and Sun, 2015), with the keys that timm and torchvision give it.

use tealight::prelude::*;

fn conv(inputs: usize, outputs: usize, size: usize, stride: usize) -> Result<nn::Conv2d> {
    Ok(nn::Conv2d::new(inputs, outputs, size)?.stride(stride).padding(size / 2).without_bias())
}

#[derive(Module)]
struct Block {
    conv1: nn::Conv2d,
    bn1: nn::BatchNorm2d,
    conv2: nn::Conv2d,
    bn2: nn::BatchNorm2d,
    /// Empty, unless the block changes the size.
    downsample: nn::Sequential,
}

impl Block {
    fn new(inputs: usize, outputs: usize, stride: usize) -> Result<Self> {
        let (norm, mut downsample) = (|| nn::BatchNorm2d::new(outputs), nn::Sequential::new());
        if stride > 1 {
            downsample = downsample.add(conv(inputs, outputs, 1, stride)?).add(norm()?);
        }
        let (conv1, conv2) = (conv(inputs, outputs, 3, stride)?, conv(outputs, outputs, 3, 1)?);
        Ok(Self { conv1, bn1: norm()?, conv2, bn2: norm()?, downsample })
    }
}

impl Forward for Block {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let y = x.apply(&self.conv1)?.apply(&self.bn1)?.relu()?;
        (y.apply(&self.conv2)?.apply(&self.bn2)? + x.apply(&self.downsample)?)?.relu()
    }
}

#[derive(Module)]
pub struct ResNet18 {
    conv1: nn::Conv2d,
    bn1: nn::BatchNorm2d,
    layer1: nn::Sequential,
    layer2: nn::Sequential,
    layer3: nn::Sequential,
    layer4: nn::Sequential,
    pub fc: nn::Linear,
}

impl ResNet18 {
    pub fn new(classes: usize) -> Result<Self> {
        let layer = |inputs, outputs, stride| -> Result<_> {
            let first = Block::new(inputs, outputs, stride)?;
            Ok(nn::Sequential::new().add(first).add(Block::new(outputs, outputs, 1)?))
        };
        Ok(Self {
            conv1: conv(3, 64, 7, 2)?,
            bn1: nn::BatchNorm2d::new(64)?,
            layer1: layer(64, 64, 1)?,
            layer2: layer(64, 128, 2)?,
            layer3: layer(128, 256, 2)?,
            layer4: layer(256, 512, 2)?,
            fc: nn::Linear::new(512, classes)?,
        })
    }
}

impl Forward for ResNet18 {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let x = F::max_pool2d(&x.apply(&self.conv1)?.apply(&self.bn1)?.relu()?, 3, 2, 1)?;
        let x =
            x.apply(&self.layer1)?.apply(&self.layer2)?.apply(&self.layer3)?.apply(&self.layer4)?;
        F::adaptive_avg_pool2d(&x, 1)?.flatten_from(1)?.apply(&self.fc)
    }
}
