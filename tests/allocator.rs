//! Tealight leaves the process's allocator as it found it. One test, since it reads the whole process's memory.

#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::hint::black_box;
use tealight::{prelude::*, randn};

fn resident_mib() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim().trim_end_matches(" kB").parse::<usize>().unwrap() / 1024
}

#[test]
fn what_the_host_frees_goes_back_to_the_system_and_so_does_what_tealight_is_done_with() -> Result<()>
{
    randn((512, 512))?.relu()?;
    let before = resident_mib();
    let blocks = black_box(Vec::from_iter((0..8).map(|_| vec![1u8; 40 << 20])));
    assert!(resident_mib() >= before + 300);
    drop(blocks);
    assert!(resident_mib() < before + 16, "{before} MiB became {}", resident_mib());

    // The gates of all the steps take 200 MiB.
    let (lstm, x) = (nn::Lstm::new(1, 16)?, randn((1, 1, 1))?.broadcast_as((2048, 256, 1))?);
    lstm.forward(&x)?.sum_all()?.backward()?;
    assert!(resident_mib() < before + 128, "{before} MiB became {}", resident_mib());
    Ok(())
}
