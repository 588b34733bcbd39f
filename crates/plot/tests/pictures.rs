//! What the SVG holds, read back by an XML parser.

use roxmltree::Document;
use tealight_core::{Device, Result, Tensor, data::toy};
use tealight_perceptron::{Perceptron, Separability, separability};
use tealight_plot::{Curves, Figure, ImageGrid, Panel, Scatter};

fn svg(panel: impl Into<Panel>) -> Result<String> {
    Figure::new(1).panel(panel).svg()
}

fn texts(svg: &str) -> Vec<String> {
    let document = Document::parse(svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.map(|node| node.text().unwrap_or("").trim().to_owned()).collect()
}

#[test]
fn the_legend_names_the_classes_the_line_and_its_margin() -> Result<()> {
    let (x, and) = toy::gate(|a, b| a && b)?;
    let Separability::Separable { hyperplane, .. } = separability(&x, &and)? else { panic!() };
    let shown =
        texts(&svg(Scatter::new("AND", &x, &and)?.axes("a", "b").hyperplane(&hyperplane)?)?);
    let equation = "0.707x + 0.707y - 1.06 = 0";
    for text in ["AND", "a", "b", "class 0", "class 1", "normal", "margin 0.354", equation] {
        assert!(shown.contains(&text.to_owned()), "{text} is not in {shown:?}");
    }
    Ok(())
}

#[test]
fn a_region_covers_the_side_where_the_model_fires() -> Result<()> {
    let ((x, y), model) = (toy::gate(|a, _| a)?, Perceptron::zeros(2)?);
    model.weights.set(&Tensor::new(&[[1f32], [0.]], &Device::Cpu)?)?;
    model.bias.set(&Tensor::new(&[-0.5f32], &Device::Cpu)?)?;
    let svg = svg(Scatter::new("", &x, &y)?.regions(&model)?)?;
    let document = Document::parse(&svg).unwrap();
    let number =
        |node: roxmltree::Node, name| node.attribute(name).unwrap().parse::<i32>().unwrap();
    let boxes = document.descendants().filter(|node| node.has_tag_name("rect"));
    let spans: Vec<_> = boxes.map(|node| (number(node, "x"), number(node, "width"))).collect();
    // The page, the whole plane in the first class's tint, and then strips in the second's.
    let (left, width) = spans[1];
    let right_half = |(x, w): &&(i32, i32)| x + w == left + width && (2 * w - width).abs() < 6;
    assert!(spans.iter().filter(right_half).count() > 100, "{spans:?}");
    Ok(())
}

#[test]
fn users_text_stays_text() -> Result<()> {
    let hostile = "</text><script>a&b</script>";
    let curves = Curves::new(hostile, hostile, "bell\u{7}").curve(hostile, [3., f64::NAN, 1., 2.]);
    let svg = svg(curves)?;
    assert_eq!(texts(&svg).iter().filter(|text| *text == hostile).count(), 3);
    assert!(!svg.contains("<script") && !svg.contains('\u{7}'));
    Ok(())
}

#[test]
fn a_curve_through_points_has_an_axis_that_spans_them() -> Result<()> {
    let points = [(-300., 1.), (f64::NAN, 1.), (-200., 2.), (-100., 3.)];
    let labels = texts(&svg(Curves::new("t", "x", "y").curve_through("c", points))?);
    assert!(labels.contains(&"-200".into()) && !labels.contains(&"0".into()), "{labels:?}");
    Ok(())
}

#[test]
fn flat_and_extreme_curves_draw_and_bad_points_are_refused() -> Result<()> {
    for values in [vec![], vec![0.], vec![5.; 3], vec![f32::MAX, f32::MIN], vec![1e-44, 0.]] {
        assert!(texts(&svg(Curves::new("t", "x", "y").curve("c", values))?).contains(&"t".into()));
    }
    let y = Tensor::new(&[0u8], &Device::Cpu)?;
    let refusal = |row: &[f32]| {
        let x = Tensor::from_slice(row, (1, row.len()), &Device::Cpu).unwrap();
        Scatter::new("", &x, &y).unwrap_err().to_string()
    };
    assert!(refusal(&[0., f32::NAN]).contains("row 0, column 1"));
    assert!(refusal(&[0.; 3]).contains("[1, 3]"));
    Ok(())
}

#[test]
fn a_grid_holds_each_image_as_a_png_and_its_captions_as_text() -> Result<()> {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let drawn = |grid: ImageGrid| -> Result<Vec<Vec<u8>>> {
        let svg = grid.captions(["<b>\nsecond", "&"]).svg()?;
        assert_eq!(texts(&svg), ["t", "<b>", "second", "&"]);
        let document = Document::parse(&svg).unwrap();
        let links =
            document.descendants().filter_map(|node| node.attribute("href")?.split(',').nth(1));
        let pixels = |link| {
            let file = std::io::Cursor::new(BASE64_STANDARD.decode(link).unwrap());
            let mut pixels = vec![0; 6];
            png::Decoder::new(file).read_info().unwrap().next_frame(&mut pixels).unwrap();
            pixels
        };
        Ok(links.map(pixels).collect())
    };
    let grey = Tensor::new(&[[[-3f32, 7.]], [[f32::NAN, -1.]]], &Device::Cpu)?;
    assert_eq!(
        drawn(ImageGrid::new("t", &grey)?)?,
        [[0, 0, 0, 255, 255, 255], [255, 0, 0, 51, 51, 51]]
    );
    let colour = Tensor::arange(0u8, 12, &Device::Cpu)?.reshape((2, 3, 1, 2))?;
    assert_eq!(drawn(ImageGrid::new("t", &colour)?)?, [[0, 2, 4, 1, 3, 5], [6, 8, 10, 7, 9, 11]]);
    Ok(())
}

#[test]
fn a_band_is_one_polygon_and_dots_are_not_joined() -> Result<()> {
    let (low, high) = ([(0., 0.), (1., f64::NAN), (2., 1.)], [(0., 3.), (2., 4.)]);
    let svg = svg(Curves::new("t", "x", "y").band("", low, high).dots("", low))?;
    let document = Document::parse(&svg).unwrap();
    let all = |tag| Vec::from_iter(document.descendants().filter(|node| node.has_tag_name(tag)));
    let corners =
        |node: &roxmltree::Node| node.attribute("points").unwrap().split_whitespace().count();
    assert_eq!(Vec::from_iter(all("polygon").iter().map(corners)), [4]);
    assert_eq!(all("circle").len(), 2);
    Ok(())
}
