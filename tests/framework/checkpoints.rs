use crate::{fails, numbers, weights};
use std::collections::HashMap;
use std::fs;
use tealight::{candle, mlp::Mlp, prelude::*, randn};
use tempfile::NamedTempFile;

fn net() -> Result<Mlp> {
    Mlp::new(&[3, 4, 2], nn::Activation::Relu)
}

/// A file without metadata, as PyTorch writes.
fn plain(tensors: impl IntoIterator<Item = (String, Tensor)>) -> Result<NamedTempFile> {
    let file = NamedTempFile::new()?;
    candle::safetensors::save(&HashMap::from_iter(tensors), &file).map(|()| file)
}

#[test]
fn a_round_trip_keeps_the_bits_and_the_bytes() -> Result<()> {
    let (saved, loaded, folder) = (net()?, net()?, tempfile::tempdir()?);
    let [first, second] = ["a", "b"].map(|name| folder.path().join(name));
    saved.save(&first)?;
    loaded.load(&first)?;
    loaded.save(&second)?;
    assert_eq!(weights(&loaded), weights(&saved));
    assert_eq!(fs::read(first)?, fs::read(second)?);
    assert_eq!(fs::read_dir(folder.path())?.count(), 2);
    Ok(())
}

#[test]
#[cfg(unix)]
fn saving_gives_ordinary_permissions_and_keeps_links() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [ordinary, saved, link] = ["a", "b", "c"].map(|name| folder.path().join(name));
    fs::write(&ordinary, "")?;
    net()?.save(&saved)?;
    assert_eq!(fs::metadata(&saved)?.permissions(), fs::metadata(&ordinary)?.permissions());
    std::os::unix::fs::symlink(&ordinary, &link)?;
    net()?.save(&link)?;
    assert!(link.is_symlink());
    net()?.load(ordinary)
}

#[test]
fn one_error_lists_every_fault_and_a_partial_load_returns_them() -> Result<()> {
    let (net, mut state) = (net()?, net()?.state_dict()?);
    let (before, good) = (weights(&net), numbers(&state["0.weight"]));
    state.remove("0.bias");
    state.insert("2.weight".into(), randn((4, 2))?);
    state.insert("extra".into(), randn(1)?);
    let file = plain(state)?;
    fails(net.load(&file), &["missing keys [\"0.bias\"]", "[\"extra\"]", "[4, 2]", "[2, 4]"]);
    assert_eq!(weights(&net), before);

    let skipped = net.load_partial(&file)?;
    let found = [skipped.missing, skipped.unexpected, skipped.mismatched];
    assert_eq!(found, [["0.bias"], ["extra"], ["2.weight"]]);
    assert_eq!(numbers(&net.layers()[0].weight), good);
    Ok(())
}

#[test]
fn other_float_types_load_into_f32() -> Result<()> {
    for dtype in [DType::F16, DType::BF16, DType::F64] {
        let (theirs, own) = (net()?, net()?);
        theirs.to_dtype(dtype)?;
        own.load(plain(theirs.state_dict()?)?)?;
        assert_eq!((own.layers()[0].weight.dtype(), weights(&own)), (DType::F32, weights(&theirs)));
    }
    Ok(())
}

#[test]
fn a_tied_weight_loads_from_either_name_but_not_from_two_values() -> Result<()> {
    let weight = Parameter::new(randn(2)?)?;
    let tied = [weight.clone(), weight];
    for name in ["0", "1"] {
        let value = randn(2)?;
        tied.load(plain([(name.into(), value.clone())])?)?;
        assert_eq!(weights(&tied), numbers(&value).repeat(2));
    }
    fails(tied.load(plain([("0".into(), randn(2)?), ("1".into(), randn(2)?)])?), &["tied"]);
    Ok(())
}

#[test]
fn damaged_foreign_and_future_files_are_refused() -> Result<()> {
    let (net, file) = (net()?, NamedTempFile::new()?);
    self::net()?.save(&file)?;
    let (before, whole) = (weights(&net), fs::read(&file)?);
    let load = |bytes: &[u8]| fs::write(&file, bytes).map(|()| net.load(&file)).unwrap();
    for len in 0..whole.len() {
        fails(load(&whole[..len]), &["cut short", file.path().to_str().unwrap()]);
    }
    fails(load(b"PK\x03\x04 a zip file, as torch.save writes"), &["safetensors"]);
    let digit = whole.windows(9).position(|w| w == br#"version\""#).unwrap() + 10;
    fails(load(&[&whole[..digit], b"9", &whole[digit + 1..]].concat()), &["version 9", "upgrade"]);

    let header =
        br#"{"w":{"dtype":"F32","shape":[1099511627776],"data_offsets":[0,4398046511104]}}"#;
    fails(load(&[&(header.len() as u64).to_le_bytes()[..], header].concat()), &["damaged"]);
    assert_eq!(weights(&net), before);
    fails(net.save(file.path().join("inside")), &["inside", "folder"]);
    Ok(())
}
