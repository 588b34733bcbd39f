use crate::{fails, nudge, numbers, weights};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use std::collections::HashMap;
use std::fs;
use tealight::checkpoint::{self, Resume};
use tealight::{Buffer, mlp::Mlp, prelude::*, randn};
use tempfile::NamedTempFile;

fn net() -> Result<Mlp> {
    Mlp::new(&[3, 4, 2], nn::Activation::Relu)
}

/// A file without metadata, as PyTorch writes.
fn plain(tensors: impl IntoIterator<Item = (String, Tensor)>) -> Result<NamedTempFile> {
    let file = NamedTempFile::new()?;
    fs::write(&file, rewritten(&checkpoint::tensors_to_bytes(tensors)?, |_| None)?)?;
    Ok(file)
}

/// The file as another tool writes it out again, with tealight's metadata edited or dropped.
fn rewritten(file: &[u8], edit: impl Fn(&str) -> Option<String>) -> Result<Vec<u8>> {
    let (_, header) = SafeTensors::read_metadata(file)?;
    let text = edit(&header.metadata().as_ref().unwrap()["tealight"]);
    let entries = |text| [("tealight".into(), text), ("format".into(), "pt".into())];
    let metadata = text.map(entries).map(HashMap::from);
    Ok(safetensors::serialize(SafeTensors::deserialize(file)?.iter(), metadata)?)
}

#[test]
fn a_round_trip_keeps_the_bits_and_the_bytes() -> Result<()> {
    let (saved, loaded, folder) = (net()?, net()?, tempfile::tempdir()?);
    let [first, second] = ["a", "b"].map(|name| folder.path().join(name));
    saved.save(&first)?;
    loaded.load(&first)?;
    loaded.save(&second)?;
    assert_eq!(weights(&loaded), weights(&saved));
    assert_eq!([fs::read(first)?, fs::read(second)?], [saved.to_bytes()?, saved.to_bytes()?]);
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
#[cfg(unix)]
fn saving_through_dangling_links_creates_their_target() -> Result<()> {
    use std::os::unix::fs::symlink;
    let (folder, net) = (tempfile::tempdir()?, net()?);
    let at = |name| folder.path().join(name);
    fs::create_dir(at("runs"))?;
    for (link, target) in
        [("latest", "runs/best"), ("runs/best", "7"), ("loop", "loop"), ("lost", "nowhere/7")]
    {
        symlink(target, at(link))?;
    }
    net.save(at("latest"))?;
    assert_eq!(fs::read(at("runs/7"))?, net.to_bytes()?);
    fails(net.save(at("loop")), &["symbolic links"]);
    fails(net.save(at("lost")), &["folder exists"]);
    assert!(["latest", "runs/best", "loop", "lost"].iter().all(|link| at(link).is_symlink()));
    Ok(())
}

#[test]
fn a_save_clears_what_killed_saves_left_but_not_what_is_being_written() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let temporary = [0, 1, 5].map(|number| folder.path().join(format!(".tealight-{number}.tmp")));
    temporary.iter().try_for_each(|path| fs::write(path, "half a file"))?;
    let in_use = fs::File::open(&temporary[0])?;
    in_use.lock()?;
    net()?.save(folder.path().join("model"))?;
    assert_eq!(temporary.map(|path| path.exists()), [true, false, false]);
    assert_eq!((fs::read_dir(&folder)?.count(), in_use.metadata()?.len()), (2, 11));
    Ok(())
}

#[test]
fn saves_into_one_folder_at_once_do_not_disturb_each_other() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let save_often = |name: &str| {
        let (net, path) = (net().unwrap(), folder.path().join(name));
        for _ in 0..25 {
            net.save(&path).unwrap();
            assert_eq!(fs::read(&path).unwrap(), net.to_bytes().unwrap());
        }
    };
    std::thread::scope(|scope| {
        for name in ["a", "b", "c", "d"] {
            scope.spawn(move || save_often(name));
        }
    });
    assert_eq!(fs::read_dir(&folder)?.count(), 4);
    Ok(())
}

/// `reload` loads a file and saves what it got.
fn each_flipped_bit_is_refused_or_harmless(
    whole: Vec<u8>,
    mut reload: impl FnMut(&[u8]) -> Result<Vec<u8>>,
) {
    assert_eq!(reload(&whole).unwrap(), whole);
    for bit in 0..whole.len() * 8 {
        let mut flipped = whole.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        assert!(reload(&flipped).ok().is_none_or(|saved| saved == whole), "bit {bit} got through");
    }
}

#[test]
fn no_flipped_bit_changes_a_number() -> Result<()> {
    let net = nn::Linear::new(2, 1)?;
    let mut opt = optim::Sgd::new(net.parameters(), 0.1)?.momentum(0.9);
    let mut schedule = optim::Scheduler::cosine(&mut opt, 10, 0.)?;
    let mut loader = tealight::data::Loader::new(&randn((4, 2))?, &randn(4)?, 2)?.shuffle();
    nudge(&net, &loader.next_batch()?.0, &mut opt)?;
    each_flipped_bit_is_refused_or_harmless(net.to_bytes()?, |file| {
        net.load_bytes(file).and_then(|()| net.to_bytes())
    });
    each_flipped_bit_is_refused_or_harmless(net.to_bytes()?, |file| {
        checkpoint::tensors_to_bytes(checkpoint::tensors_from_bytes(file)?)
    });
    each_flipped_bit_is_refused_or_harmless(opt.to_bytes()?, |file| {
        opt.load_bytes(file).and_then(|()| opt.to_bytes())
    });
    let whole = Resume::new(&net, &mut opt).scheduler(&mut schedule).loader(&mut loader).to_bytes();
    each_flipped_bit_is_refused_or_harmless(whole?, |file| {
        Resume::new(&net, &mut opt)
            .scheduler(&mut schedule)
            .loader(&mut loader)
            .load_bytes(file)?;
        Resume::new(&net, &mut opt).scheduler(&mut schedule).loader(&mut loader).to_bytes()
    });
    Ok(())
}

#[test]
fn an_edited_file_loads_once_its_checksum_is_deleted() -> Result<()> {
    let mut opt = optim::Sgd::new(net()?.parameters(), 0.125)?;
    let saved = opt.to_bytes()?;
    opt.load_bytes(&rewritten(&saved, |text| Some(text.into()))?)?;
    fails(opt.load_bytes(&rewritten(&saved, |_| None)?), &["keep the metadata"]);

    let edited = rewritten(&saved, |text| Some(text.replace("0.125", "0.5")))?;
    fails(opt.load_bytes(&edited), &["on purpose", "delete the \"checksum\" field"]);
    let file = NamedTempFile::new()?;
    fs::write(&file, &edited)?;
    assert!(checkpoint::inspect(&file)?.contains("does not match its checksum"));

    opt.load_bytes(&rewritten(&edited, |text| {
        let mut entry: serde_json::Value = serde_json::from_str(text).ok()?;
        entry.as_object_mut()?.remove("checksum").map(|_| entry.to_string())
    })?)?;
    assert_eq!(opt.lr(), 0.5);
    Ok(())
}

#[test]
fn every_dtype_that_saves_loads() -> Result<()> {
    use DType::*;
    for dtype in [U8, U32, I16, I32, I64, F8E4M3, F16, BF16, F32, F64] {
        let tensor = |values: [f32; 3]| Tensor::new(&values, &Device::Cpu)?.to_dtype(dtype);
        let [saved, loaded] =
            [Buffer::new(tensor([0., 3., 96.])?)?, Buffer::new(tensor([1.; 3])?)?];
        let bytes = [saved].to_bytes()?;
        let loose = &checkpoint::tensors_from_bytes(&bytes)?["0"];
        assert_eq!(loose.dtype(), dtype);
        let loaded = [loaded];
        loaded.load_bytes(&bytes)?;
        assert_eq!(loaded.to_bytes()?, bytes);
        assert_eq!(loaded[0].to_dtype(F32)?.to_vec1::<f32>()?, [0., 3., 96.]);
    }
    let packed = Tensor::from_raw_buffer(&[0], F4, &[2], &Device::Cpu)?;
    fails(checkpoint::tensors_to_bytes([("w", packed)]), &["\"w\" is F4"]);
    Ok(())
}

#[test]
fn loose_tensors_keep_their_names_shapes_and_numbers() -> Result<()> {
    let (file, x) = (NamedTempFile::new()?, randn((3, 4))?);
    let views = [("turned", x.t()?), ("part", x.narrow(1, 1, 2)?), ("none", x.narrow(0, 0, 0)?)];
    checkpoint::save_tensors(views.clone(), &file)?;
    let loaded = checkpoint::load_tensors(&file)?;
    assert_eq!(loaded.len(), 3);
    for (name, view) in views {
        assert_eq!((loaded[name].dims(), numbers(&loaded[name])), (view.dims(), numbers(&view)));
    }
    fails(checkpoint::save_tensors([("x", &x), ("x", &x)], &file), &["two tensors", "\"x\""]);
    fails(checkpoint::save_tensors([("__metadata__", &x)], &file), &["reserves"]);

    let (saved, loaded) = (net()?, net()?);
    checkpoint::save_tensors(&saved.state_dict()?, &file)?;
    loaded.load(&file)?;
    assert_eq!(weights(&loaded), weights(&saved));
    Ok(())
}

#[test]
fn pytorchs_narrow_integers_are_widened() -> Result<()> {
    let foreign = |dtype, bytes: &[u8]| {
        let file = safetensors::serialize([("w", TensorView::new(dtype, vec![2], bytes)?)], None)?;
        checkpoint::tensors_from_bytes(&file).map(|tensors| numbers(&tensors["w"]))
    };
    assert_eq!(foreign(Dtype::BOOL, &[1, 0])?, [1., 0.]);
    assert_eq!(foreign(Dtype::I8, &[0x80, 0x7f])?, [-128., 127.]);
    assert_eq!(foreign(Dtype::U16, &[0xff, 0xff, 0, 1])?, [65535., 256.]);
    fails(foreign(Dtype::C64, &[0; 16]), &["\"w\" is C64"]);
    Ok(())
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
