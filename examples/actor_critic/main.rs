//! Actor-critic: one network learns to balance a pole, and another to judge how well that is going.
//!
//!     cargo run --release --example actor_critic

mod cart_pole;

use cart_pole::CartPole;
use clap::Parser;
use std::path::PathBuf;
use tealight::plot::{Curves, Figure};
use tealight::{distributions::Categorical, mlp::Mlp, no_grad, prelude::*};

const MAX_STEPS: usize = 500;
const DISCOUNT: f32 = 0.99;

#[derive(Parser)]
struct Options {
    /// How often to learn from eight new episodes
    #[arg(long, default_value_t = 120)]
    updates: usize,
    /// Where the picture goes
    #[arg(long, default_value = "actor_critic.svg")]
    picture: PathBuf,
}

fn main() -> anyhow::Result<()> {
    let Options { updates, picture } = Options::parse();
    tealight::manual_seed(0);
    let actor = Mlp::new(&[4, 64, 2], nn::Activation::Tanh)?;
    let critic = Mlp::new(&[4, 64, 1], nn::Activation::Tanh)?;
    let mut opt = optim::Adam::new([actor.parameters(), critic.parameters()].concat(), 0.02)?;
    let mut schedule = optim::Scheduler::cosine(&mut opt, updates, 0.)?;
    let value = |states: &[CartPole]| critic.forward(&observe(states)?)?.squeeze(1);

    let mut lengths = Vec::new();
    for _ in 0..updates {
        let (mut states, mut actions, mut returns) = (Vec::new(), Vec::new(), Vec::new());
        let episodes = play(&actor, 8)?;
        lengths.push(mean_length(&episodes));
        for Episode { steps, end } in episodes {
            // A pole that still stands when time is up would go on earning what the critic expects.
            let mut to_come =
                if end.has_failed() { 0. } else { value(&[end])?.i(0)?.to_scalar()? };
            for (state, action) in steps.into_iter().rev() {
                // This reward for each step makes standing for ever worth 1.
                to_come = (1. - DISCOUNT) + DISCOUNT * to_come;
                states.push(state);
                actions.push(action);
                returns.push(to_come);
            }
        }
        let (actions, returns) =
            (Tensor::new(actions, &Device::Cpu)?, Tensor::new(returns, &Device::Cpu)?);

        // An action becomes likelier if more came after it than the critic expected.
        let expected = value(&states)?;
        let advantage = (&returns - expected.detach())?;
        let gain = (policy(&actor, &states)?.log_prob(&actions)? * advantage)?.mean_all()?;
        opt.step(&(F::smooth_l1_loss(&expected, &returns)? - gain)?.backward()?)?;
        schedule.step(&mut opt)?;
    }

    let curve = Curves::new("Balancing a pole", "update", "steps upright").curve("", lengths);
    Figure::new(1).panel(curve).save(&picture)?;
    println!("drew {}", picture.display());
    println!("mean steps {:.1} in 100 new episodes", mean_length(&play(&actor, 100)?));
    Ok(())
}

struct Episode {
    /// Each state, and the action taken in it.
    steps: Vec<(CartPole, u32)>,
    end: CartPole,
}

/// Plays `count` episodes side by side, so that the actor sees a batch.
fn play(actor: &Mlp, count: usize) -> Result<Vec<Episode>> {
    let start = |_| Ok(Episode { steps: Vec::new(), end: CartPole::new()? });
    let mut episodes = (0..count).map(start).collect::<Result<Vec<_>>>()?;
    for _ in 0..MAX_STEPS {
        let running = Vec::from_iter(episodes.iter_mut().filter(|it| !it.end.has_failed()));
        if running.is_empty() {
            break;
        }
        let states = Vec::from_iter(running.iter().map(|it| it.end));
        let actions = no_grad(|| policy(actor, &states))?.sample()?.to_vec1()?;
        for (episode, action) in running.into_iter().zip(actions) {
            episode.steps.push((episode.end, action));
            episode.end = episode.end.pushed(action);
        }
    }
    Ok(episodes)
}

fn policy(actor: &Mlp, states: &[CartPole]) -> Result<Categorical> {
    Categorical::from_logits(&actor.forward(&observe(states)?)?)
}

fn observe(states: &[CartPole]) -> Result<Tensor> {
    Tensor::from_iter(states.iter().flat_map(|state| state.0), &Device::Cpu)?.reshape(((), 4))
}

fn mean_length(episodes: &[Episode]) -> f64 {
    episodes.iter().map(|it| it.steps.len()).sum::<usize>() as f64 / episodes.len() as f64
}
