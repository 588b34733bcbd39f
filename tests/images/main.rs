//! Image layers against PyTorch, and image files against Pillow.

mod bad_input;
#[path = "../parity/device.rs"]
mod device;
mod files;
mod layers;
mod resnet;

/// The error's text has each of the phrases.
#[track_caller]
fn fails<T>(result: tealight::Result<T>, phrases: &[&str]) {
    let message = result.err().expect("this should fail").to_string();
    for phrase in phrases {
        assert!(message.contains(phrase), "{phrase:?} is not in: {message}");
    }
}
