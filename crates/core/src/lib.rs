//! Modules, layers, losses, optimizers and checkpoints for tealight.
