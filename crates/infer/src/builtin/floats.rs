//! The operations on floats, each for one step.

use std::f32::consts::SQRT_2;

use multiversion::multiversion;
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Erf, MinMax, Sigmoid, Softmax, Sum, SumSquareSub, Tanh};

use super::product;
use super::view::{AXES, Source, View, for_each_row};

const LAST: usize = AXES - 1;
/// The levels of a quantized row.
const HIGHEST_LEVEL: f32 = 255.0;

/// But for `Copy` and `MatrixProduct`, each writes a packed tensor.
#[derive(Clone, Copy)]
pub enum Arithmetic {
    Copy,
    Add,
    Subtract,
    Multiply,
    Divide,
    Erf,
    Sigmoid,
    Tanh,
    Relu,
    SquareRoot,
    Softmax,
    Gelu,
    /// The sum of the rows of two tensors' product.
    Filter,
    /// Adds a factor times a row to each row of the output.
    Accumulate,
    /// Each row to a mean of 0 and a variance of 1, and then by a row of gains and one of biases.
    Normalize {
        epsilon: f32,
    },
    /// A tensor's [`Fit`].
    Calibrate,
    /// A tensor's levels, by that fit.
    Quantize,
    MatrixProduct,
    /// The index of each row's first highest score, or NaN if the scores name none.
    ArgMax,
    /// A table's rows, by such indices. NaN gives a row of NaN.
    Gather,
}

impl Arithmetic {
    /// An operation of one input ignores `b`.
    pub fn run(self, a: Source, b: Source, view: &View, buffer: &mut [f32]) {
        run(self, a, b, view, buffer);
    }
}

// A copy for AVX-512 would add 29 kB to the smallest plugin.
#[multiversion(targets("x86_64+avx2"))]
fn run(arithmetic: Arithmetic, a: Source, b: Source, view: &View, buffer: &mut [f32]) {
    let width = view.sizes[LAST];
    match arithmetic {
        Arithmetic::Copy => combine(a, a, view, buffer, |a, _| a),
        Arithmetic::Add => combine(a, b, view, buffer, |a, b| a + b),
        Arithmetic::Subtract => combine(a, b, view, buffer, |a, b| a - b),
        Arithmetic::Multiply => combine(a, b, view, buffer, |a, b| a * b),
        Arithmetic::Divide => combine(a, b, view, buffer, |a, b| a / b),
        Arithmetic::SquareRoot => combine(a, a, view, buffer, |a, _| a.sqrt()),
        Arithmetic::Erf => Erf {}.map_mut(copied(a, buffer)),
        Arithmetic::Sigmoid => Sigmoid {}.map_mut(copied(a, buffer)),
        Arithmetic::Tanh => Tanh {}.map_mut(copied(a, buffer)),
        // `max` would turn NaN into 0.
        Arithmetic::Relu => combine(a, a, view, buffer, |a, _| if a < 0.0 { 0.0 } else { a }),
        Arithmetic::Softmax => {
            for row in copied(a, buffer).chunks_exact_mut(width) {
                Softmax::new_mut(row).dispatch();
            }
        }
        Arithmetic::Gelu => {
            let (values, gates) = (&a.1[a.0.span()], &mut buffer[..view.len()]);
            gates.iter_mut().zip(values).for_each(|(gate, value)| *gate = value / SQRT_2);
            Erf {}.map_mut(gates);
            gates.iter_mut().zip(values).for_each(|(gate, x)| *gate = x * (*gate + 1.0) * 0.5);
        }
        Arithmetic::Filter => {
            let sums = &mut buffer[..width];
            sums.fill(0.0);
            let [rows, weights] = [a, b].map(|(view, all)| all[view.span()].chunks_exact(width));
            for (row, weights) in rows.zip(weights) {
                sums.iter_mut().zip(row).zip(weights).for_each(|((sum, x), w)| *sum += x * w);
            }
        }
        Arithmetic::Accumulate => for_each_row(
            view,
            #[inline(always)]
            |index| {
                let (factor, row) = (a.1[a.0.row_start(index)], &b.1[b.0.row_start(index)..]);
                let sums = buffer[view.row_start(index)..][..width].iter_mut();
                sums.zip(row).for_each(|(sum, value)| *sum += factor * value);
            },
        ),
        Arithmetic::Normalize { epsilon } => {
            let (gains, biases) = b.1[b.0.span()].split_at(width);
            for (row, slots) in a.1[a.0.span()].chunks_exact(width).zip(buffer.chunks_mut(width)) {
                let mean = Sum::new(row).dispatch() / width as f32;
                let variance = SumSquareSub::new(row, mean).dispatch() / width as f32;
                let scale = (variance + epsilon).sqrt().recip();
                for ((slot, value), (gain, bias)) in
                    slots.iter_mut().zip(row).zip(gains.iter().zip(biases))
                {
                    *slot = (value - mean) * scale * gain + bias;
                }
            }
        }
        Arithmetic::Calibrate => {
            let Fit { scale, zero } = Fit::of(&a.1[a.0.span()]);
            buffer[..2].copy_from_slice(&[scale, zero]);
        }
        Arithmetic::Quantize => {
            let fit = Fit { scale: b.1[0], zero: b.1[1] };
            for (slot, &value) in buffer.iter_mut().zip(&a.1[a.0.span()]) {
                *slot = fit.level(value);
            }
        }
        Arithmetic::MatrixProduct => product::multiply(a, b, view, buffer),
        Arithmetic::ArgMax => {
            let rows = a.1[a.0.span()].chunks_exact(a.0.sizes[LAST]);
            for (slot, scores) in buffer.iter_mut().zip(rows) {
                *slot = arg_max(scores);
            }
        }
        Arithmetic::Gather => {
            let (table, len) = (&a.1[a.0.span()], view.len() / b.0.len());
            for (row, &index) in buffer.chunks_exact_mut(len).zip(&b.1[b.0.span()]) {
                if index.is_nan() {
                    row.fill(f32::NAN);
                } else {
                    row.copy_from_slice(&table[index as usize * len..][..len]);
                }
            }
        }
    }
}

#[inline(always)]
fn arg_max(scores: &[f32]) -> f32 {
    let (_, highest) = MinMax::new(scores).dispatch();
    // A minimum is vectorized, where a search that stops early is not.
    let first = scores.iter().enumerate().fold(i32::MAX, |first, (at, &score)| {
        let at = if score == highest { at as i32 } else { i32::MAX };
        first.min(if score.is_nan() { -1 } else { at })
    });
    if first >= 0 && highest.is_finite() { first as f32 } else { f32::NAN }
}

/// The scale and the zero point that fit a tensor into a byte.
#[derive(Clone, Copy)]
pub struct Fit {
    /// A byte cannot hold NaN, so this passes it on.
    pub scale: f32,
    pub zero: f32,
}

impl Fit {
    /// For values that are levels already.
    pub const LEVELS: Self = Self { scale: 1.0, zero: 0.0 };

    pub fn of(values: &[f32]) -> Self {
        let (lowest, highest) = MinMax::new(values).dispatch();
        let range = highest.max(0.0) - lowest.min(0.0);
        let scale = if range > 0.0 { range / HIGHEST_LEVEL } else { 1.0 };
        let scale = if Sum::new(values).dispatch().is_nan() { f32::NAN } else { scale };
        Self { scale, zero: Self { scale, zero: 0.0 }.level(-lowest.min(0.0)) }
    }

    /// Rounds halves to even, as ONNX does. The library's function is a call on baseline x86-64.
    #[inline(always)]
    pub fn level(self, value: f32) -> f32 {
        const NO_FRACTION: f32 = 1.5 * (1 << 23) as f32;
        ((value / self.scale + NO_FRACTION) - NO_FRACTION + self.zero).clamp(0.0, HIGHEST_LEVEL)
    }
}

#[inline(always)]
fn copied<'a>((view, values): Source, buffer: &'a mut [f32]) -> &'a mut [f32] {
    let copy = &mut buffer[..view.len()];
    copy.copy_from_slice(&values[view.span()]);
    copy
}

#[inline(always)]
fn combine(a: Source, b: Source, view: &View, buffer: &mut [f32], join: impl Fn(f32, f32) -> f32) {
    let strides = (a.0.strides[LAST], b.0.strides[LAST]);
    for_each_row(
        view,
        #[inline(always)]
        |index| {
            let row = buffer[view.row_start(index)..][..view.sizes[LAST]].iter_mut();
            let (a, b) = (&a.1[a.0.row_start(index)..], &b.1[b.0.row_start(index)..]);
            // The usual strides are spelled out, so that they are vectorized.
            match strides {
                (1, 1) => row.zip(a).zip(b).for_each(|((slot, &a), &b)| *slot = join(a, b)),
                (1, 0) => row.zip(a).for_each(|(slot, &a)| *slot = join(a, b[0])),
                (0, 1) => row.zip(b).for_each(|(slot, &b)| *slot = join(a[0], b)),
                (i, j) => row.enumerate().for_each(|(n, slot)| *slot = join(a[n * i], b[n * j])),
            }
        },
    );
}
