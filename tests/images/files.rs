//! IDX files, image folders, flips and shifts, and the grid.

use crate::device::numbers;
use crate::fails;
use std::{fs, io::Write, path::Path};
use tealight::data::{Dataset, ImageFolder, random_flip, random_shift, read_idx, read_image};
use tealight::prelude::*;

const SHAPES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/images/shapes");

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

#[test]
fn idx_files_of_each_type_are_read_whole_or_not_at_all() -> Result<()> {
    let path = &tempfile::NamedTempFile::new()?.into_temp_path();
    let read =
        |bytes: &[u8]| fs::write(path, bytes).map_err(Into::into).and_then(|()| read_idx(path));
    for (kind, last, expected) in [
        (8, &[200][..], 200.),
        (9, &[200], -56.),
        (11, &(-300i16).to_be_bytes(), -300.),
        (12, &(-70_000i32).to_be_bytes(), -70_000.),
        (13, &1.5f32.to_be_bytes(), 1.5),
        (14, &0.1f64.to_be_bytes(), 0.1),
    ] {
        let plain =
            [&[0, 0, kind, 2, 0, 0, 0, 1, 0, 0, 0, 2], &vec![0; last.len()][..], last].concat();
        for bytes in [gzipped(&plain), plain.clone()] {
            let tensor = read(&bytes)?;
            assert_eq!((tensor.dims(), numbers(&tensor)), (&[1, 2][..], vec![0., expected]));
            (0..bytes.len()).for_each(|len| fails(read(&bytes[..len]), &[&format!("{path:?}")]));
        }
        fails(read(&plain[..plain.len() - 1]), &["cut short", "[1, 2]", "fetch it again"]);
        fails(read(&[&plain[..], &[0]].concat()), &["goes on past"]);
    }
    fails(read(b"<!doctype html>"), &["IDX"]);
    fails(read(&[0, 0, 8, 2, 255, 255, 255, 255, 255, 255, 255, 255]), &["limit"]);
    fails(read_idx("no such file"), &["no such file", "check the path"]);
    Ok(())
}

#[test]
fn every_way_to_store_a_picture_gives_that_picture() -> Result<()> {
    let colour = ImageFolder::open(SHAPES, (16, 24))?;
    assert_eq!(colour.classes(), ["bottom right", "top left"]);
    let (train, held_out) = colour.split(0.2)?;
    assert_eq!((train.len(), numbers(&held_out.load()?.1).iter().sum()), (8, 1.));
    assert!(
        held_out.len() == 2 && held_out.paths().iter().all(|path| !train.paths().contains(path))
    );
    for (folder, channels) in [(colour.clone(), 3), (colour.grey(), 1)] {
        let (images, labels) = folder.load()?;
        assert_eq!(
            (images.dims(), numbers(&labels)),
            (&[10, channels, 16, 24][..], [[0.; 5], [1.; 5]].concat())
        );
        for (index, path) in folder.paths().iter().enumerate() {
            let quarters = numbers(&images.narrow(0, index, 1)?.avg_pool2d((8, 12))?);
            let expected = if index < 5 { [1., 1., 1., 0.] } else { [0., 1., 1., 1.] };
            let near =
                quarters.iter().zip(expected.iter().cycle()).all(|(a, b)| (a - b).abs() < 0.04);
            assert!(near, "{path:?} has quarters of {quarters:?}");
        }
    }
    Ok(())
}

#[test]
fn colours_keep_their_order_and_the_middle_is_kept() -> Result<()> {
    let root = tempfile::tempdir()?;
    let path = root.path().join("class/strip.png");
    fs::create_dir(root.path().join("class"))?;
    let stripes = image::RgbImage::from_fn(6, 2, |x, _| {
        image::Rgb(if x / 2 == 1 { [255, 51, 0] } else { [0; 3] })
    });
    stripes.save(&path).unwrap();
    assert_eq!(
        read_image(&path, 2)?.flatten_all()?.to_vec1::<f32>()?,
        [[1.; 4], [0.2; 4], [0.; 4]].concat()
    );
    // Pillow makes 106 of that colour.
    let (grey, _) = ImageFolder::open(&root, 1)?.grey().load()?;
    assert_eq!(grey.flatten_all()?.to_vec1::<f32>()?, [106. / 255.]);
    Ok(())
}

#[test]
fn stray_files_are_left_out_and_an_epoch_has_each_image_once() -> Result<()> {
    let root = tempfile::tempdir()?;
    let names = [
        "a/1.png",
        "a/deep/2.PNG",
        "b/3.png",
        "a/._1.png",
        "a/notes.txt",
        "b/Thumbs.db",
        "cover.png",
        ".git/4.png",
        "__MACOSX/a/5.png",
    ];
    for (shade, path) in (0..).zip(names.map(|name| root.path().join(name))) {
        fs::create_dir_all(path.parent().unwrap())?;
        image::GrayImage::from_pixel(1, 1, [shade].into())
            .save_with_format(path, image::ImageFormat::Png)
            .unwrap();
    }
    let folder = ImageFolder::open(&root, 1)?.grey();
    assert_eq!(folder.skipped(), ["a/notes.txt", "cover.png"].map(|name| root.path().join(name)));
    let mut seen = Vec::new();
    for batch in folder.loader(2)?.shuffle().batches() {
        let (images, labels) = batch?;
        seen.extend(
            numbers(&images)
                .into_iter()
                .zip(numbers(&labels))
                .map(|(x, y)| ((x * 255.).round() as u8, y as u8)),
        );
    }
    seen.sort();
    assert_eq!(seen, [(0, 0), (1, 0), (2, 1)]);
    fails(folder.get(3), &["image 3", "out of range"]);
    fails(ImageFolder::open(root.path().join("b"), 1), &["no subfolders", "cat/1.jpg"]);
    fails(ImageFolder::open(root.path().join("c"), 1), &["check the path"]);
    fs::create_dir(root.path().join("empty"))?;
    fails(ImageFolder::open(&root, 1), &["empty", "no PNG or JPEG"]);
    Ok(())
}

#[test]
fn a_truncated_or_huge_image_is_named() -> Result<()> {
    let path = &tempfile::NamedTempFile::new()?.into_temp_path();
    let read = |bytes: &[u8]| {
        fs::write(path, bytes).map_err(Into::into).and_then(|()| read_image(path, 8))
    };
    let whole = |name| fs::read(Path::new(SHAPES).join(name));
    for name in ["top left/camera.JPG", "top left/grey.jpg", "bottom right/large.png"] {
        // A PNG's last bytes come after its pixels.
        let (bytes, spare) = (whole(name)?, if name.ends_with("png") { 24 } else { 0 });
        (0..bytes.len() - spare)
            .step_by(7)
            .for_each(|len| fails(read(&bytes[..len]), &[&format!("{path:?}"), "remove it"]));
    }
    let mut bytes = whole("top left/camera.JPG")?;
    let frame = bytes.windows(2).position(|pair| pair == [0xff, 0xc0]).unwrap();
    bytes[frame + 5..frame + 9].fill(0xf0);
    fails(read(&bytes), &["61680 by 61680", "scale it down"]);
    Ok(())
}

#[test]
fn flips_and_shifts_are_seeded_and_reach_every_outcome() -> Result<()> {
    let image = Tensor::new(&[[[[1f32, 2.], [3., 4.]]]], &Device::Cpu)?.repeat((200, 2, 1, 1))?;
    let outcomes = |change: &dyn Fn(&Tensor) -> Result<Tensor>| {
        let [first, again] = [(); 2].map(|()| {
            tealight::manual_seed(3);
            numbers(&change(&image).unwrap())
        });
        assert!(first == again && first.chunks(8).all(|channels| channels[..4] == channels[4..]));
        std::collections::BTreeSet::from_iter(
            first.chunks(4).map(|it| it.iter().fold(0, |code, &x| 10 * code + x as u32)),
        )
    };
    assert_eq!(outcomes(&random_flip), [1234, 2143].into());
    assert_eq!(
        outcomes(&|x| random_shift(x, 1)),
        [1, 12, 20, 103, 1234, 2040, 300, 3400, 4000].into()
    );
    Ok(())
}
