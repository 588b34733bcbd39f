use crate::{fails, tensor};
use tealight_core::Result;
use tealight_perceptron::{Hyperplane, McCullochPitts as Neuron, Perceptron, Synapse};

#[test]
fn neurons_are_their_gates() -> Result<()> {
    for bits in 0..16 {
        let inputs = [1, 2, 4, 8].map(|bit| bits & bit != 0);
        let active = inputs.iter().filter(|&&input| input).count();
        assert_eq!(Neuron::and(4).fire(&inputs)?, active == 4);
        assert_eq!(Neuron::or(4).fire(&inputs)?, active > 0);
        assert_eq!(Neuron::nand(4).fire(&inputs)?, active < 4);
        assert_eq!(Neuron::majority(4).fire(&inputs)?, active > 2);
        assert_eq!(Neuron::not().fire(&inputs[..1])?, !inputs[0]);
    }
    let vetoed = Neuron::new(&[Synapse::Veto], 9., 0.)?;
    assert!(vetoed.fire(&[false])? && !vetoed.fire(&[true])?);
    assert!(!Neuron::new(&[Synapse::Excitatory], 1., 2.)?.fire(&[true])?, "strictly above");
    fails(vetoed.fire(&[]), &["1 inputs", "got 0"]);
    Ok(())
}

#[test]
fn a_hyperplanes_measures_follow_from_the_three_four_five_triangle() -> Result<()> {
    let plane = Hyperplane::new(&[3., -4.], 10.)?;
    assert_eq!((plane.unit_normal(), plane.distance_from_origin()), (vec![0.6, -0.8], 2.));
    assert_eq!(plane.signed_distance(&[0., 5.])?, -2.);
    let x = tensor(&[[0f32, 0.], [-5., 0.]]);
    assert_eq!(plane.margin(&x, &tensor(&[1u8, 0]))?, 1.);
    assert_eq!(plane.margin(&x, &tensor(&[-1i64, 1]))?, -2.);
    fails(Perceptron::zeros(2)?.hyperplane(), &["no hyperplane"]);
    Ok(())
}

#[test]
fn equations_print_as_people_write_them() -> Result<()> {
    let perceptron = Perceptron::zeros(2)?;
    perceptron.weights.set(&tensor(&[[0.5f32], [-0.24]]))?;
    perceptron.bias.set(&tensor(&[0.31f32]))?;
    assert_eq!(perceptron.hyperplane()?.to_string(), "0.5x - 0.24y + 0.31 = 0");
    assert_eq!(Hyperplane::new(&[0., -1., 2e-7, 1.], 0.)?.to_string(), "-x2 + 2e-7x3 + x4 = 0");
    Ok(())
}
