//! What JavaScript can call.

use crate::Session;
use anyhow::Context;
use tealight::{data::toy, mlp::Mlp, prelude::*};
use tealight_kernels::Level;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;

    #[wasm_bindgen(js_namespace = console)]
    fn error(message: &str);
}

/// A [`Session`], whose errors are thrown.
#[wasm_bindgen]
pub struct Engine(Session);

#[wasm_bindgen]
impl Engine {
    pub fn start() -> Self {
        std::panic::set_hook(Box::new(|panic| error(&panic.to_string())));
        Self(Session::new(now))
    }

    pub fn open(bytes: &[u8], request: &str) -> Result<String, JsError> {
        crate::open(bytes, request).map_err(thrown)
    }

    pub fn answer(&mut self, request: &str) -> Result<String, JsError> {
        self.0.answer(request).map_err(thrown)
    }
}

/// For `web/tools/speed.ts`: the milliseconds that `steps` steps of 2-32-32-1 take at a SIMD level.
#[wasm_bindgen(js_name = timeSteps)]
pub fn time_steps(level: &str, batch: usize, steps: usize) -> Result<f64, JsError> {
    let time = || {
        let level = Level::available().find(|known| known.name() == level);
        tealight_kernels::set_level(level.context("there is no such level")?);
        tealight::manual_seed(0);
        let (x, y) = toy::spirals(batch, 0.)?;
        let net = Mlp::new(&[2, 32, 32, 1], nn::Activation::Relu)?;
        let mut opt = optim::Adam::new(net.parameters(), 1e-3)?;
        let mut step = net.compile(nn::Loss::BceWithLogits)?;
        let start = now();
        for _ in 0..steps {
            step.run(&x, &y, &mut opt)?;
        }
        Ok(now() - start)
    };
    time().map_err(thrown)
}

fn thrown(error: anyhow::Error) -> JsError {
    JsError::new(&error.to_string())
}
