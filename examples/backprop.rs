//! Draws backpropagation through one neuron, and gradients that vanish in a deep network.
//!
//!     cargo run --example backprop [FOLDER]

use std::path::PathBuf;
use tealight::plot::{Figure, GradientSizes, Tape};
use tealight::{autograd::graph, mlp::Mlp, prelude::*};

fn main() -> Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).unwrap_or_default());

    let number = |value: f32| Tensor::new(value, &Device::Cpu);
    let (x, y) = (number(2.)?, number(1.)?);
    let (w, b) = (number(0.5)?.with_grad()?, number(-0.5)?.with_grad()?);
    let z = (&w * &x + &b)?;
    let a = z.tanh()?;
    let loss = (&a - &y)?.sqr()?;
    let named = [(&x, "x"), (&y, "y"), (&w, "w"), (&b, "b"), (&z, "z"), (&a, "a"), (&loss, "L")];
    let tape =
        named.into_iter().fold(graph(&loss), |tape, (tensor, name)| tape.label(tensor, name));
    Tape::new(&tape).save(folder.join("neuron.svg"))?;

    tealight::manual_seed(0);
    let (x, y) = (tealight::randn((64, 32))?, tealight::randn((64, 32))?);
    let mut sizes = GradientSizes::new("Twelve layers, before training");
    for (name, activation) in
        [("sigmoid", nn::Activation::Sigmoid), ("ReLU, Kaiming", nn::Activation::Relu)]
    {
        let net = Mlp::new(&[32; 13], activation)?;
        if activation == nn::Activation::Relu {
            net.layers()
                .iter()
                .try_for_each(|layer| nn::init::kaiming_normal(&layer.weight, 0.))?;
        }
        sizes = sizes.curve(name, &net, &F::mse_loss(&net.forward(&x)?, &y)?.backward()?)?;
    }
    Figure::new(1).panel(sizes).save(folder.join("vanishing.svg"))?;
    println!("wrote neuron.svg and vanishing.svg");
    Ok(())
}
