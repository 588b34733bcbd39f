//! Files whose keys are not quite the module's, and files that are large.

use crate::{fails, numbers, weights};
use std::collections::BTreeMap;
use tealight::{checkpoint, mlp::Mlp, prelude::*, randn};
use tempfile::NamedTempFile;

fn net() -> Result<Mlp> {
    Mlp::new(&[3, 4, 2], nn::Activation::Relu)
}

fn saved(net: &impl Module, rename: impl Fn(&str) -> String) -> Result<NamedTempFile> {
    let (file, state) = (NamedTempFile::new()?, net.state_dict()?);
    checkpoint::save_tensors(state.iter().map(|(key, it)| (rename(key), it)), &file).map(|()| file)
}

#[test]
fn what_pytorchs_wrappers_add_to_keys_is_passed_by() -> Result<()> {
    let theirs = net()?;
    for prefix in
        ["module.", "_orig_mod.", "_orig_mod.module.", "module._orig_mod.", "module.module."]
    {
        let (file, nets) =
            (saved(&theirs, |key| format!("{prefix}{key}"))?, [net()?, net()?, net()?]);
        nets[0].load(&file)?;
        assert_eq!(nets[1].load_partial(&file)?, Default::default());
        nets[2].load_state_dict(&checkpoint::load_tensors(&file)?)?;
        assert_eq!(weights(&nets), weights(&theirs).repeat(3), "{prefix}");
    }
    net()?.load(saved(&theirs, |key| key.replace("2.", "2._orig_mod."))?)?;

    // A field may have that name itself.
    let build = || Result::<_>::Ok(BTreeMap::from([("module".to_owned(), net()?)]));
    for prefix in ["", "module."] {
        let (theirs, own) = (build()?, build()?);
        own.load(saved(&theirs, |key| format!("{prefix}{key}"))?)?;
        assert_eq!(weights(&own), weights(&theirs));
    }
    Ok(())
}

#[test]
fn to_load_nothing_is_an_error_and_a_mapping_mends_it() -> Result<()> {
    let (theirs, own) = (net()?, net()?);
    let (file, before) = (saved(&theirs, |key| format!("body.{key}"))?, weights(&own));
    let phrases = ["nothing was loaded", "\"0.weight\"", "\"body.0.bias\"", "load_mapped"];
    fails(own.load_partial(&file), &phrases);
    fails(own.load(&file), &phrases);
    let wider = saved(&Mlp::new(&[5, 6, 7], nn::Activation::Relu)?, str::to_owned)?;
    fails(own.load_partial(&wider), &["none were loaded", "[6, 5]", "[4, 3]"]);
    fails(own.load_mapped(&file, |_| None), &["the weights have none"]);
    fails(
        own.load_mapped(&file, |key| Some(key[5..].replace('2', "0"))),
        &["2 keys become \"0.bias\""],
    );
    assert_eq!(weights(&own), before);
    own.load_mapped(&file, |key| Some(key.strip_prefix("body.")?.into()))?;
    assert_eq!(weights(&own), weights(&theirs));
    Ok(())
}

#[test]
fn a_load_takes_little_memory_and_checks_the_last_byte_before_it_writes_the_first() -> Result<()> {
    const BYTES: u64 = 8 << 20;
    // Not a whole number of pieces, and under two names, as a language model's table is.
    let values = randn(1021)?.repeat(2053)?;
    for dtype in [DType::F32, DType::BF16] {
        let (file, theirs) = (NamedTempFile::new()?, values.to_dtype(dtype)?);
        checkpoint::save_tensors([("0", &theirs), ("1", &theirs)], &file)?;
        let own = Parameter::new(values.zeros_like()?)?;
        let tied = [own.clone(), own];

        let mut damaged = std::fs::read(&file)?;
        *damaged.last_mut().unwrap() ^= 1;
        fails(tied.load_bytes(&damaged), &["checksum"]);
        assert_eq!(numbers(&tied[0].abs()?.max_all()?), [0.]);

        let peak = allocation_counter::measure(|| tied.load(&file).unwrap()).bytes_max;
        assert!(peak < BYTES / 4, "{peak} bytes for {dtype:?}");
        assert_eq!(numbers(&(&tied[0] - theirs.to_dtype(DType::F32))?.abs()?.max_all()?), [0.]);
        let loose = allocation_counter::measure(|| drop(checkpoint::load_tensors(&file).unwrap()));
        assert!(loose.bytes_max < damaged.len() as u64 + BYTES / 4, "{loose:?}");
    }
    Ok(())
}

#[test]
fn two_of_a_modules_own_tensors_can_trade_places() -> Result<()> {
    let pair = [Parameter::new(randn(3)?)?, Parameter::new(randn(3)?)?];
    let expected = [numbers(&pair[1]), numbers(&pair[0])].concat();
    let traded = [("0".to_owned(), Tensor::clone(&pair[1])), ("1".to_owned(), pair[0].detach())];
    pair.load_state_dict(&BTreeMap::from(traded))?;
    assert_eq!(weights(&pair), expected);
    Ok(())
}
