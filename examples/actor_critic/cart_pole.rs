//! Barto, Sutton and Anderson's pole on a cart, with the constants of Gymnasium's CartPole-v1.

use tealight::{Device, Result, Tensor};

const GRAVITY: f32 = 9.8;
const CART_MASS: f32 = 1.;
const POLE_MASS: f32 = 0.1;
const HALF_LENGTH: f32 = 0.5;
const FORCE: f32 = 10.;
const SECONDS: f32 = 0.02;

/// The cart's position and speed, then the pole's angle and angular speed.
#[derive(Clone, Copy)]
pub struct CartPole(pub [f32; 4]);

impl CartPole {
    /// Nearly upright, and nearly at rest.
    pub fn new() -> Result<Self> {
        let state = Tensor::rand(-0.05f32, 0.05, 4, &Device::Cpu)?.to_vec1()?;
        Ok(Self(std::array::from_fn(|i| state[i])))
    }

    /// The state after a push to the left (0) or to the right (1).
    pub fn pushed(self, side: u32) -> Self {
        let Self([_, speed, angle, spin]) = self;
        let (mass, (sin, cos)) = (CART_MASS + POLE_MASS, angle.sin_cos());
        let force = if side == 1 { FORCE } else { -FORCE };
        let push = (force + POLE_MASS * HALF_LENGTH * spin * spin * sin) / mass;
        let inertia = HALF_LENGTH * (4. / 3. - POLE_MASS * cos * cos / mass);
        let turn = (GRAVITY * sin - cos * push) / inertia;
        let rates = [speed, push - POLE_MASS * HALF_LENGTH * turn * cos / mass, spin, turn];
        Self(std::array::from_fn(|i| self.0[i] + SECONDS * rates[i]))
    }

    /// The pole leans by more than 12°, or the cart has left the track.
    pub fn has_failed(self) -> bool {
        self.0[2].abs() > 12f32.to_radians() || self.0[0].abs() > 2.4
    }
}
