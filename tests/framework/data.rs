use crate::{fails, numbers};
use tealight::data::{Dataset, Loader, pad_sequence, split, split_stratified, toy};
use tealight::{manual_seed, prelude::*};

fn counting(rows: u32) -> Result<Tensor> {
    Tensor::arange(0, rows, &Device::Cpu)
}

fn sorted(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_by(f64::total_cmp);
    values
}

#[test]
fn each_epoch_has_every_row_once_in_a_new_seeded_order() -> Result<()> {
    let rows = counting(23)?;
    let epochs = |seed| {
        manual_seed(seed);
        let mut loader = Loader::new(&rows, &rows, 5).unwrap().shuffle();
        [(); 2].map(|()| {
            let batches = loader.batches().map(Result::unwrap);
            let paired = batches.inspect(|(x, y)| assert_eq!(numbers(x), numbers(y)));
            paired.flat_map(|(x, _)| numbers(&x)).collect::<Vec<_>>()
        })
    };
    let [first, second] = epochs(0);
    assert_ne!(first, second);
    assert_eq!(epochs(0)[1], second);
    assert_ne!(epochs(1)[0], first);
    assert_eq!([sorted(first), sorted(second)], [numbers(&rows), numbers(&rows)]);
    assert_eq!(Loader::new(&rows, &rows, 5)?.drop_last().batches().count(), 4);
    fails(Loader::new(&rows, &rows, 0), &["batch size"]);
    Ok(())
}

#[test]
fn the_epoch_after_an_abandoned_one_is_whole() -> Result<()> {
    let rows = counting(100)?;
    let new = || {
        manual_seed(0);
        Loader::new(&rows, &rows, 32).map(Loader::shuffle)
    };
    let epoch = |loader: &mut Loader| -> Vec<_> {
        loader.batches().flat_map(|batch| numbers(&batch.unwrap().0)).collect()
    };
    let mut unbroken = new()?;
    let [first, second] = [(); 2].map(|()| epoch(&mut unbroken));
    assert_eq!(sorted(second.clone()), numbers(&rows));
    // All four batches, taken without asking for a fifth, must not cost another epoch.
    for taken in 1..=4 {
        let mut loader = new()?;
        assert_eq!(loader.batches().take(taken).count(), taken);
        assert_eq!(loader.epoch(), 1);
        assert_eq!(numbers(&loader.clone().next_batch()?.0), second[..32]);
        assert_eq!((epoch(&mut loader), loader.epoch()), (second.clone(), 2));
    }
    let mut loader = new()?;
    loader.next_batch()?;
    drop(loader.batches());
    assert_eq!(epoch(&mut loader), first[32..]);
    Ok(())
}

#[test]
fn a_stratified_split_holds_out_a_share_of_each_class() -> Result<()> {
    manual_seed(0);
    let labels = [vec![0u32; 80], vec![1; 20], vec![2]].concat();
    let (x, y) = (counting(101)?, Tensor::new(labels, &Device::Cpu)?);
    let parts = split_stratified(&x, &y, 0.25)?;
    assert_eq!(sorted(numbers(&parts.validation.1)), [vec![0.; 20], vec![1.; 5]].concat());
    let both = [numbers(&parts.train.0), numbers(&parts.validation.0)].concat();
    assert_eq!(sorted(both), numbers(&x));
    fails(split(&x, &y, 1.), &["between 0 and 1"]);
    Ok(())
}

#[test]
fn toy_points_lie_where_their_labels_say() -> Result<()> {
    type Rule = fn(f64, f64, f64) -> bool;
    fn near(a: f64, b: f64) -> bool {
        (a - b).abs() < 1e-5
    }
    manual_seed(0);
    let sets: [(_, Rule); 5] = [
        (toy::blobs(50, &[[1., 2.], [3., 4.]], 0.)?, |x, _, label| x == 1. + 2. * label),
        (toy::circles(50, 0.)?, |x, y, label| near(x.hypot(y), 1. - label / 2.)),
        (toy::moons(50, 0.)?, |x, y, label| near((x - label).hypot(y - label / 2.), 1.)),
        (toy::checkerboard(50, 2)?, |x, y, label| (x * y < 0.) == (label == 1.)),
        (toy::spirals(50, 0.)?, |x, y, label| {
            let turns = (x.hypot(y) - 0.1) / 0.3 + label;
            near((y.atan2(x) - std::f64::consts::PI * turns).cos(), 1.)
        }),
    ];
    for (index, ((x, y), rule)) in sets.into_iter().enumerate() {
        let (x, y) = (numbers(&x), numbers(&y));
        assert!(x.chunks(2).zip(y).all(|(p, label)| rule(p[0], p[1], label)), "set {index}");
    }
    Ok(())
}

#[test]
fn a_sample_that_cannot_be_read_costs_only_its_own_batch() -> Result<()> {
    struct Damaged;

    impl Dataset for Damaged {
        fn len(&self) -> usize {
            100
        }

        fn get(&self, index: usize) -> Result<(Tensor, Tensor)> {
            let x = Tensor::new(index as u32, &Device::Cpu)?;
            if index == 35 { Err(tealight::Error::msg("no")) } else { Ok((x.clone(), x)) }
        }
    }

    let mut loader = Loader::from_dataset(Damaged, 10)?;
    let expected = Vec::from_iter((0..30).chain(40..100).map(f64::from));
    let read = |batch: Result<(Tensor, Tensor)>| batch.map_or(Vec::new(), |it| numbers(&it.0));
    assert_eq!(Vec::from_iter(loader.batches().flat_map(read)), expected);
    assert_eq!(Vec::from_iter((0..10).flat_map(|_| read(loader.next_batch()))), expected);
    assert_eq!((loader.epoch(), loader.shuffle().batches().flatten().count()), (2, 9));
    Ok(())
}

#[test]
fn a_closure_gets_the_rows_that_any_loader_would_take() -> Result<()> {
    let (rows, mut seen) = (counting(23)?, Vec::new());
    manual_seed(0);
    let mut pairs = Loader::new(&rows, &rows, 5)?.shuffle().drop_last();
    manual_seed(0);
    let note = |rows: &[usize]| {
        seen.extend(rows.iter().map(|&row| row as f64));
        Ok(rows.len())
    };
    let mut any = Loader::from_fn(23, 5, note)?.shuffle().drop_last();
    assert!((0..9).all(|_| any.next_batch().unwrap() == 5));
    assert_eq!(seen, Vec::from_iter((0..9).flat_map(|_| numbers(&pairs.next_batch().unwrap().0))));
    fails(Loader::from_fn(0, 5, |_| Ok(())), &["number of samples"]);
    Ok(())
}

#[test]
fn sequences_are_padded_as_pytorch_pads_them() -> Result<()> {
    let sequences = [counting(2)?, counting(0)?, counting(3)?];
    let padded = pad_sequence(&sequences, true, -100.)?;
    assert_eq!(padded.to_vec2::<i64>()?, [[0, 1, -100], [-100; 3], [0, 1, 2]]);
    assert_eq!(
        pad_sequence(&sequences, false, 9.)?.to_vec2::<u32>()?,
        [[0, 9, 0], [1, 9, 1], [9, 9, 2]]
    );
    fails(pad_sequence(&sequences, true, 0.5), &["0.5", "U32"]);
    fails(pad_sequence(&sequences[..0], true, 0.), &["no sequences"]);

    let (short, long) = (tealight::randn((1, 2))?.with_grad()?, tealight::randn((3, 2))?);
    let padded = pad_sequence(&[&short, &long], true, 0.)?;
    assert_eq!(numbers(&padded), [numbers(&short), vec![0.; 4], numbers(&long)].concat());
    assert_eq!(numbers(padded.sum_all()?.backward()?.get(&short).unwrap()), [1., 1.]);
    fails(pad_sequence(&[&long, &long.t()?], true, 0.), &["sequence 1", "[2, 3]", "[3, 2]"]);
    fails(pad_sequence(&[&long, &long.to_dtype(DType::F64)?], true, 0.), &["sequence 1 is F64"]);

    struct Ragged;

    impl Dataset for Ragged {
        fn len(&self) -> usize {
            2
        }

        fn get(&self, index: usize) -> Result<(Tensor, Tensor)> {
            Ok((counting(index as u32 + 1)?, counting(1)?))
        }
    }

    fails(Loader::from_dataset(Ragged, 2)?.next_batch(), &["Loader::from_fn", "pad_sequence"]);
    Ok(())
}
