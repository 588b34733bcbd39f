//! A candle-nn `VarMap` as a module, so that tealight trains and saves models built on one.

use crate::{Buffer, Module, Parameter, Visitor};
use candle_core::TensorId;
use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

/// A `VarMap` has no room to note that a variable is frozen, so the flags are kept here.
static FROZEN: LazyLock<Mutex<HashMap<TensorId, Arc<AtomicBool>>>> = LazyLock::new(Mutex::default);

/// The variables are visited in the order of their names. `VarMap` has a `save` and a `load` of
/// its own, so write `Module::save(&vars, path)` for tealight's.
impl Module for candle_nn::VarMap {
    fn visit(&self, visitor: &mut Visitor) {
        let vars = self.data().lock().unwrap_or_else(PoisonError::into_inner);
        let mut flags = FROZEN.lock().unwrap_or_else(PoisonError::into_inner);
        flags.retain(|_, flag| Arc::strong_count(flag) > 1 || flag.load(SeqCst));
        for (name, var) in vars.iter().collect::<BTreeMap<_, _>>() {
            let flag = flags.entry(var.id()).or_default().clone();
            let parameter = Parameter::around(var.clone(), Some(flag));
            // candle-nn's batch norm keeps its statistics among the variables.
            match name.rsplit('.').next() {
                Some("running_mean" | "running_var") => visitor.child(name, &Buffer(parameter)),
                _ => visitor.child(name, &parameter),
            }
        }
    }
}
