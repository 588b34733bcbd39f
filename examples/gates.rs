//! Logic from McCulloch-Pitts neurons. One is enough for each gate but XOR, which takes three.

use tealight::perceptron::McCullochPitts as Neuron;

fn main() -> anyhow::Result<()> {
    println!("a  b  NOT a  AND  OR  NAND  XOR");
    for [a, b] in [[false, false], [false, true], [true, false], [true, true]] {
        let not = Neuron::not().fire(&[a])?;
        let and = Neuron::and(2).fire(&[a, b])?;
        let or = Neuron::or(2).fire(&[a, b])?;
        let nand = Neuron::nand(2).fire(&[a, b])?;
        let xor = Neuron::and(2).fire(&[or, nand])?;
        let [a, b, not, and, or, nand, xor] = [a, b, not, and, or, nand, xor].map(u8::from);
        println!("{a}  {b}  {not:5}  {and:3}  {or:2}  {nand:4}  {xor:3}");
    }

    println!("\na  b  c  majority");
    for bits in 0..8 {
        let votes = [4, 2, 1].map(|bit| bits & bit != 0);
        let [a, b, c] = votes.map(u8::from);
        println!("{a}  {b}  {c}  {:8}", u8::from(Neuron::majority(3).fire(&votes)?));
    }
    Ok(())
}
