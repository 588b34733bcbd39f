//! The `--device` option.

use tealight::Device;

pub const HELP: &str = "Where to compute: cpu, cuda or metal, perhaps with a number, as in cuda:1";

pub fn parse(name: &str) -> Result<Device, String> {
    let (kind, number) = name.split_once(':').unwrap_or((name, "0"));
    let device = match (kind, number.parse()) {
        ("cpu", Ok(0)) => return Ok(Device::Cpu),
        ("cuda", Ok(number)) => Device::new_cuda(number),
        ("metal", Ok(number)) => Device::new_metal(number),
        _ => return Err("give cpu, cuda or metal, perhaps with a number, as in cuda:1".into()),
    };
    device.map_err(|cause| format!("{cause}; it takes such a GPU, and `--features {kind}`"))
}
