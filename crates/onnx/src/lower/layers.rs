//! Layers, as the operators that runtimes have fast code for.

use super::elementwise::activated;
use super::{Call, Lower, Lowered, NO_FORM, one};
use crate::graph::Attribute::{self, Float, Int, Ints, Text, Texts};
use crate::graph::{ABSENT, Definition, Kind, signed};
use tealight_core::internal::ops::*;
use tealight_core::nn::Interpolation;
use tealight_core::{Device, Tensor};
use tealight_kernels::image::{Blend, Convolution, Sweep};
use tealight_kernels::recurrent::Cell;

fn table<T: tealight_core::candle::WithDType>(
    call: &Call,
    numbers: Vec<T>,
    dims: &[usize],
) -> Result<usize, &'static str> {
    Ok(call.g.table(
        Tensor::from_vec(numbers, dims, &Device::Cpu).map_err(|_| "its table is too large")?,
    ))
}

impl Lower for Matmul {
    fn lower(&self, call: &Call) -> Lowered {
        one(call.g.op("MatMul", [call.x(0), call.x(1)]))
    }
}

impl Lower for Softmax {
    fn lower(&self, call: &Call) -> Lowered {
        one(call.g.with(
            if self.log { "LogSoftmax" } else { "Softmax" },
            &call.all(),
            [("axis", Int(-1))],
        ))
    }
}

impl Lower for Dense {
    fn lower(&self, call: &Call) -> Lowered {
        let (g, x) = (call.g, call.all());
        let z = match call.dims(0).len() {
            2 => g.with("Gemm", &x, [("transB", Int(1))]),
            _ => {
                let product = g.op("MatMul", [x[0], g.permute(x[1], [1, 0])]);
                x.get(2).map_or(product, |&bias| g.op("Add", [product, bias]))
            }
        };
        self.activation.map_or(one(z), |function| activated(g, function, z))
    }
}

impl Lower for LookUp {
    fn lower(&self, call: &Call) -> Lowered {
        one(call.g.along("Gather", &call.all(), 0))
    }
}

impl Lower for LayerNorm {
    fn lower(&self, call: &Call) -> Lowered {
        let settings = [("axis", Int(-1)), ("epsilon", Float(self.eps as f32))];
        Ok(self.centred.then(|| vec![call.g.with("LayerNormalization", &call.all(), settings)]))
    }
}

impl Lower for Attention {
    fn lower(&self, call: &Call) -> Lowered {
        let (g, x, never) = (call.g, call.all(), f64::NEG_INFINITY);
        let scores = g.op("MatMul", [x[0], g.permute(x[1], [0, 1, 3, 2])]);
        let mut scores = g.op("Div", [scores, g.float((call.dims(0)[3] as f64).sqrt())]);
        if let Some(&mask) = x.get(3) {
            scores = g.op("Add", [scores, mask]);
        }
        if self.causal {
            let queries = g.op("Unsqueeze", [g.range(call.dims(0)[2], 1), g.ints([1])]);
            let is_later = g.op("Less", [queries, g.range(call.dims(1)[2], 1)]);
            scores = g.op("Where", [is_later, g.float(never), scores]);
        }
        let mut weights = g.with("Softmax", &[scores], [("axis", Int(-1))]);
        if x.len() > 3 {
            let is_blind =
                g.op("Equal", [g.op("ReduceMax", [scores, g.ints([-1])]), g.float(never)]);
            weights = g.op("Where", [is_blind, g.float(0.), weights]);
        }
        one(g.op("MatMul", [weights, x[2]]))
    }
}

impl Lower for Recurrence {
    fn lower(&self, call: &Call) -> Lowered {
        let (g, x, hidden) = (call.g, call.all(), call.dims(STATE)[1]);
        // Where ONNX has its gates, in PyTorch's order.
        let (operator, gates, own): (_, &[usize], (_, Attribute)) = match self.cell {
            Cell::Tanh => ("RNN", &[0], ("activations", Texts(vec!["Tanh"]))),
            Cell::Relu => ("RNN", &[0], ("activations", Texts(vec!["Relu"]))),
            Cell::Gru => ("GRU", &[1, 0, 2], ("linear_before_reset", Int(1))),
            Cell::Lstm => ("LSTM", &[0, 3, 1, 2], ("input_forget", Int(0))),
        };
        let rows = signed(gates.iter().flat_map(|gate| gate * hidden..(gate + 1) * hidden));
        let rows = table(call, rows, &[gates.len() * hidden])?;
        let (reordered, stacked) =
            (|x| g.along("Gather", &[x, rows], 0), |x| g.op("Unsqueeze", [x, g.ints([0])]));
        let bias = match x[self.biases()..] {
            [first, second] => {
                stacked(g.along("Concat", &[reordered(first), reordered(second)], 0))
            }
            _ => ABSENT,
        };
        let lengths = match self.lengths.len() {
            0 => ABSENT,
            count => g.cast_to(
                table(call, signed(self.lengths.iter().copied()), &[count])?,
                6,
                Kind::Int,
            ),
        };
        let mut inputs =
            vec![x[0], stacked(reordered(x[1])), stacked(reordered(x[2])), bias, lengths];
        inputs.extend(x[STATE..self.biases()].iter().map(|&part| stacked(part)));
        let direction = ("direction", Text(if self.reverse { "reverse" } else { "forward" }));
        let y = g.with(operator, &inputs, [("hidden_size", Int(hidden as i64)), direction, own]);
        let last = Vec::from_iter(
            (STATE..self.biases()).map(|_| g.add(Definition::Further(y), Kind::Float)),
        );
        let squeezed = |(x, dim)| g.op("Squeeze", [x, g.ints([dim])]);
        Ok(Some(
            [(y, 1)]
                .into_iter()
                .chain(last.into_iter().map(|part| (part, 0)))
                .map(squeezed)
                .collect(),
        ))
    }
}

/// The attributes that say how a window moves.
fn moves([down, across]: [Sweep; 2]) -> [(&'static str, Attribute); 3] {
    [
        ("kernel_shape", Ints(signed([down.size, across.size]))),
        ("strides", Ints(signed([down.stride, across.stride]))),
        ("pads", Ints(signed([down.padding, across.padding, down.padding, across.padding]))),
    ]
}

impl Lower for Convolve {
    fn lower(&self, call: &Call) -> Lowered {
        let Convolution { input, output, sweeps, groups } = self.shape;
        let ([kernel, strides, pads], group) = (moves(sweeps), ("group", Int(groups as i64)));
        let dilations = ("dilations", Ints(signed(sweeps.map(|sweep| sweep.dilation))));
        let left_over =
            |Sweep { size, stride, padding, dilation }: Sweep, whole: usize, windows: usize| {
                whole + 2 * padding - (windows - 1) * stride - dilation * (size - 1) - 1
            };
        one(match self.gives {
            Role::Output => {
                call.g.with("Conv", &call.all(), [kernel, strides, pads, group, dilations])
            }
            Role::Input => {
                let extra = [
                    left_over(sweeps[0], input.height, output.height),
                    left_over(sweeps[1], input.width, output.width),
                ];
                let extra = ("output_padding", Ints(signed(extra)));
                call.g.with(
                    "ConvTranspose",
                    &call.all(),
                    [kernel, strides, pads, group, dilations, extra],
                )
            }
            Role::Weights => return Err(NO_FORM),
        })
    }
}

impl Lower for ChannelNorm {
    fn lower(&self, call: &Call) -> Lowered {
        let (g, x, dims, eps) =
            (call.g, call.all(), call.dims(0), [("epsilon", Float(self.eps as f32))]);
        match self.over {
            Statistics::Batch => Ok(None),
            Statistics::Given => one(g.with("BatchNormalization", &x, eps)),
            Statistics::Groups(groups) => {
                let grouped = g.op("Reshape", [x[0], g.ints([0, groups as i64, -1])]);
                let [ones, zeros] = [1., 0.].map(|number| g.expand(g.float(number), &[groups]));
                let normal = g.with("InstanceNormalization", &[grouped, ones, zeros], eps);
                let normal = g.op("Reshape", [normal, g.op("Shape", [x[0]])]);
                let column = |x| g.reshape(x, &[&dims[1..2], &vec![1; dims.len() - 2]].concat());
                one(g.op("Add", [g.op("Mul", [normal, column(x[1])]), column(x[2])]))
            }
        }
    }
}

impl Lower for MaxPool {
    fn lower(&self, call: &Call) -> Lowered {
        one(call.g.with("MaxPool", &call.all(), moves(self.sweeps)))
    }
}

impl Lower for Resample {
    fn lower(&self, call: &Call) -> Lowered {
        let (g, x, [down, across]) = (call.g, call.x(0), &self.blends);
        let resize = |inputs: &[usize], mode| {
            let (mode, places) = match mode {
                Interpolation::Nearest => ("nearest", "asymmetric"),
                Interpolation::BilinearAligned => ("linear", "align_corners"),
                _ => ("linear", "half_pixel"),
            };
            g.with(
                "Resize",
                inputs,
                [
                    ("mode", Text(mode)),
                    ("coordinate_transformation_mode", Text(places)),
                    ("nearest_mode", Text("floor")),
                ],
            )
        };
        one(match self.how {
            Resampling::Pooled(sweeps) => {
                let [kernel, strides, pads] = moves(sweeps);
                g.with("AveragePool", &[x], [kernel, strides, pads, ("count_include_pad", Int(1))])
            }
            Resampling::Adaptive if [down.to, across.to] == [1, 1] => {
                g.op("GlobalAveragePool", [x])
            }
            Resampling::Resized(mode, Some([high, wide]))
                if high.fract() == 0. && wide.fract() == 0. =>
            {
                resize(
                    &[x, ABSENT, table(call, vec![1., 1., high as f32, wide as f32], &[4])?],
                    mode,
                )
            }
            // Runtimes round the places of nearest pixels in their own ways, so those are spelled out.
            Resampling::Resized(Interpolation::Nearest, None) => {
                (2..).zip(&self.blends).fold(x, |x, (dim, blend)| {
                    let [from, to] =
                        [blend.from, blend.to].map(|len| g.cast(g.int(len as i64), Kind::Float));
                    let places = g.op(
                        "Mul",
                        [g.cast(g.range(blend.to, 1), Kind::Float), g.op("Div", [from, to])],
                    );
                    g.along(
                        "Gather",
                        &[
                            x,
                            g.op("Min", [g.cast(places, Kind::Int), g.int(blend.from as i64 - 1)]),
                        ],
                        dim,
                    )
                })
            }
            Resampling::Resized(mode, None) => resize(
                &[
                    x,
                    ABSENT,
                    ABSENT,
                    g.sizes(&[call.dims(0)[0], call.dims(0)[1], down.to, across.to]),
                ],
                mode,
            ),
            // Any blend is a matrix on each side, though only for this height and width.
            _ => {
                let matrix = |Blend { from, to, shares }: &Blend| {
                    let mut weights = vec![0f32; from * to];
                    shares.iter().for_each(|share| {
                        weights[share.to * from + share.from] += share.weight as f32
                    });
                    table(call, weights, &[*to, *from])
                };
                g.op(
                    "MatMul",
                    [g.op("MatMul", [matrix(down)?, x]), g.permute(matrix(across)?, [1, 0])],
                )
            }
        })
    }
}
