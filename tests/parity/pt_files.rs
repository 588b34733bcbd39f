//! The files that `make_pt_files.py` saved with `torch.save`.

use crate::helper::{fails, numbers};
use std::io::{Cursor, Read, Write};
use std::path::PathBuf;
use tealight::checkpoint::{inspect, load_tensors, tensors_from_bytes};
use tealight::{StateDict, prelude::*};

fn file(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/parity/pt", name].iter().collect()
}

fn net() -> Result<nn::Sequential> {
    Ok(nn::Sequential::new().add(nn::Linear::new(2, 3)?).add(nn::BatchNorm1d::new(3)?))
}

fn assert_same(own: &StateDict, expected: &str) -> Result<()> {
    let contents = |all: &StateDict| -> Vec<_> {
        all.iter()
            .map(|(key, it)| (key.clone(), it.dtype(), it.dims().to_vec(), numbers(it)))
            .collect()
    };
    assert_eq!(contents(own), contents(&load_tensors(file(expected))?));
    Ok(())
}

#[test]
fn a_state_dict_loads_alone_or_from_within_a_checkpoint() -> Result<()> {
    for name in ["state_dict.pt", "checkpoint.pt"] {
        let nets = [net()?, net()?, net()?];
        nets[0].load(file(name))?;
        nets[1].load_bytes(&std::fs::read(file(name))?)?;
        assert_eq!(nets[2].load_partial(file(name))?, Default::default());
        nets.iter()
            .try_for_each(|net| assert_same(&net.state_dict()?, "state_dict.safetensors"))?;
    }
    let all = load_tensors(file("checkpoint.pt"))?;
    assert_eq!((all.len(), numbers(&all["loss"])), (7 + 4 + 1, vec![0.5]));
    assert_eq!(all["optimizer.state.0.momentum_buffer"].dims(), [3, 2]);
    assert!(inspect(file("checkpoint.pt"))?.contains("model.1.running_var"));
    Ok(())
}

#[test]
fn the_state_dict_that_fits_loads_whatever_lies_beside_it() -> Result<()> {
    let cluttered = (2..6).map(|protocol| format!("cluttered_{protocol}"));
    for name in cluttered.chain(["beside_sparse", "with_metrics", "wrapped"].map(String::from)) {
        let (path, nets) = (file(&format!("{name}.pt")), [net()?, net()?]);
        nets[0].load(&path)?;
        assert_eq!(nets[1].load_partial(&path)?, Default::default());
        nets.iter()
            .try_for_each(|net| assert_same(&net.state_dict()?, "state_dict.safetensors"))?;
    }
    let (path, critic) = (file("cluttered_3.pt"), nn::Linear::new(1, 1)?);
    let all = load_tensors(&path)?;
    assert_eq!((all.len(), numbers(&all["recent.1"])), (7 + 2 + 2 + 1, vec![0.25]));
    critic.load(&path)?;
    assert_eq!(numbers(&critic.weight), numbers(&all["critic.weight"]));
    assert!(inspect(&path)?.contains("warning: \"optimizer\" is a whole pickled model or other"));
    fails([[critic]].load_partial(&path), &["\"0.0.weight\"", "7 such as \"0.bias\""]);

    // Two that fit are told apart as the error says, and a module of both takes both.
    let (path, one) = (file("two_models.pt"), || nn::Linear::new(1, 1));
    fails(one()?.load(&path), &["load_mapped", "strip_prefix(\"generator.\")"]);
    one()?.load_mapped(&path, |key| Some(key.strip_prefix("generator.")?.into()))?;
    let both = [("average".to_owned(), one()?), ("generator".to_owned(), one()?)];
    std::collections::BTreeMap::from(both).load(&path)
}

#[test]
fn every_dtype_and_layout_loads_whole() -> Result<()> {
    assert_same(&load_tensors(file("kinds.pt"))?, "kinds.safetensors")?;
    assert_eq!(numbers(&load_tensors(file("lone_tensor.pt"))?["tensor"]), [-4., -3., -2., -1.]);
    // The file holds one dictionary under two keys.
    let both = load_tensors(file("two_models.pt"))?;
    assert_eq!(numbers(&both["average.weight"]), numbers(&both["generator.weight"]));
    Ok(())
}

#[test]
fn what_cannot_load_is_named() -> Result<()> {
    let load = |name: &str| nn::Linear::new(1, 1)?.load(file(&format!("{name}.pt")));
    fails(
        load("whole_model"),
        &["whole_model.pt", "whole pickled model", "Linear", "state_dict()"],
    );
    fails(load("model_in_dict"), &["\"net\" is a whole pickled model"]);
    fails(load("two_models"), &["several state dicts", "\"average\", \"generator\""]);
    fails(load("model_in_model"), &["several state dicts", "\"the outermost\", \"average\""]);
    fails(load("meta"), &["\"weight\" is", "meta"]);
    fails(load("sparse"), &["\"weight\" is a sparse", "to_dense"]);
    fails(load("complex"), &["\"weight\" is ComplexFloat"]);
    fails(load("legacy"), &["before 1.6"]);
    fails(load_tensors(file("beside_sparse.pt")), &["\"1\" is a sparse"]);
    Ok(())
}

#[test]
fn a_file_that_is_cut_short_or_changed_is_refused() -> Result<()> {
    let whole = std::fs::read(file("lone_tensor.pt"))?;
    for len in 0..whole.len() {
        fails(tensors_from_bytes(&whole[..len]), &["cut short"]);
    }
    for at in 0..whole.len() {
        let mut changed = whole.clone();
        changed[at] ^= 0x41;
        if let Ok(tensors) = tensors_from_bytes(&changed) {
            assert_eq!(numbers(&tensors["tensor"]), [-4., -3., -2., -1.], "byte {at}");
        }
    }
    Ok(())
}

/// Reads an archive of this pickle and one storage, whose checksums are right.
fn with_pickle(pickle: &[u8]) -> Result<StateDict> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in [("net/data.pkl", pickle), ("net/data/0", &[0; 96])] {
        let options = zip::write::SimpleFileOptions::default();
        zip.start_file(name, options.compression_method(zip::CompressionMethod::Stored))?;
        zip.write_all(bytes)?;
    }
    tensors_from_bytes(zip.finish()?.get_ref())
}

#[test]
fn no_pickle_causes_a_panic_or_fills_the_memory() -> Result<()> {
    let mut pickle = Vec::new();
    let mut zip = zip::ZipArchive::new(std::fs::File::open(file("lone_tensor.pt"))?)?;
    zip.by_name("lone_tensor/data.pkl")?.read_to_end(&mut pickle)?;
    assert_eq!(with_pickle(&pickle)?["tensor"].dims(), [4]);
    let mut refused = 0;
    for (at, byte) in (0..pickle.len()).flat_map(|at| b"\0\xff\x8a)(tRXJh".map(|byte| (at, byte))) {
        refused += usize::from(
            with_pickle(&[&pickle[..at], &[byte], &pickle[at + 1..]].concat()).is_err(),
        );
    }
    assert!(refused > 5 * pickle.len());

    fails(with_pickle(b"ctorch._utils\n_rebuild_tensor_v2\n)R."), &["tensor has no layout"]);
    fails(with_pickle(b"X\xff\xff\xff\xff."), &["runs past the end"]);
    fails(with_pickle(&[&b"N"[..], &[0x85; 100_000], b"."].concat()), &["200 deep"]);
    // Each round pairs the object with a copy of itself.
    fails(with_pickle(&[&b"N"[..], &b"q\0h\0\x86".repeat(64), b"."].concat()), &["too many"]);
    Ok(())
}
