//! Adds instructions to a program, and works out the shapes of what they give.

use super::floats::Arithmetic;
use super::integers::Matrix;
use super::program::{Instruction, Program, Work};
use super::view::{AXES, Place, View};

type Built = Result<View, String>;

impl Program {
    pub fn temporary(&mut self, shape: &[usize]) -> Built {
        let view = View::new(Place::Temporary(self.temporaries.len()), shape)?;
        self.temporaries.push(view.len());
        Ok(view)
    }

    pub fn constant(&mut self, shape: &[usize], values: &[f32]) -> Built {
        let view = View::new(Place::Constant(self.constants.len()), shape)?;
        self.constants.push(values.into());
        Ok(view)
    }

    pub fn state(&mut self, shape: &[usize]) -> Built {
        let view = View::new(Place::State(self.states.len()), shape)?;
        self.states.push((view.len(), 0));
        Ok(view)
    }

    fn add(&mut self, work: Work, inputs: [View; 2], output: View) -> View {
        self.instructions.push(Instruction { work, inputs, output });
        output
    }

    /// For work that is done a value at a time, on views of one size.
    fn add_each(&mut self, arithmetic: Arithmetic, inputs: [View; 2], output: View) {
        let work = Work::Floats(arithmetic);
        match [inputs[0], inputs[1], output].map(View::flattened) {
            [Some(a), Some(b), Some(flat)] => self.add(work, [a, b], flat),
            _ => self.add(work, inputs, output),
        };
    }

    pub fn copy(&mut self, from: View, to: View) -> Result<(), String> {
        if from.shape() != to.shape() {
            return Err(format!("{:?} is not {:?}", from.shape(), to.shape()));
        }
        let from = if from.place == to.place { self.duplicate(from)? } else { from };
        self.add_each(Arithmetic::Copy, [from; 2], to);
        Ok(())
    }

    pub fn duplicate(&mut self, view: View) -> Built {
        let copy = self.temporary(view.shape())?;
        self.copy(view, copy).map(|()| copy)
    }

    pub fn packed(&mut self, view: View) -> Built {
        if view.is_packed() { Ok(view) } else { self.duplicate(view) }
    }

    pub fn unary(&mut self, arithmetic: Arithmetic, view: View) -> Built {
        self.shaped(arithmetic, [view; 2], view.shape())
    }

    /// For work that reads packed tensors, and gives one of this shape.
    pub fn shaped(&mut self, arithmetic: Arithmetic, [a, b]: [View; 2], shape: &[usize]) -> Built {
        let packed = self.packed(a)?;
        let inputs = [packed, if b == a { packed } else { self.packed(b)? }];
        let output = self.temporary(shape)?;
        Ok(self.add(Work::Floats(arithmetic), inputs, output))
    }

    pub fn binary(&mut self, arithmetic: Arithmetic, a: View, b: View) -> Built {
        let sizes = std::array::from_fn(|axis| a.sizes[axis].max(b.sizes[axis]));
        let inputs = [a.broadcast(sizes)?, b.broadcast(sizes)?];
        let output = self.temporary(&sizes[AXES - a.rank.max(b.rank)..])?;
        self.add_each(arithmetic, inputs, output);
        Ok(output)
    }

    pub fn matrix_product(&mut self, a: View, b: View) -> Built {
        let ([.., rows, depth], [.., b_depth, columns]) = (a.sizes, b.sizes);
        if a.rank < 2 || b.rank < 2 || depth != b_depth {
            return Err(format!("{:?} cannot be multiplied by {:?}", a.shape(), b.shape()));
        }
        let a = if a.strides[AXES - 1] == 1 { a } else { self.packed(a)? };
        let b = if b.strides[AXES - 2..].contains(&1) { b } else { self.packed(b)? };
        let [outer, middle] = [0, 1].map(|axis| a.sizes[axis].max(b.sizes[axis]));
        let output =
            self.temporary(&[outer, middle, rows, columns][AXES - a.rank.max(b.rank)..])?;
        let inputs = [
            a.broadcast([outer, middle, rows, depth])?,
            b.broadcast([outer, middle, depth, columns])?,
        ];
        Ok(self.add(Work::Floats(Arithmetic::MatrixProduct), inputs, output))
    }

    /// As [`matrix_product`](Self::matrix_product), with `weights` laid out in the order of reading.
    pub fn weighted(&mut self, a: View, weights: &[f32], columns: usize) -> Built {
        let depth = weights.len() / columns;
        let width = [64, 48, 32].into_iter().find(|&width| columns.is_multiple_of(width));
        let (Some(width), &[rows, _]) = (width, a.shape()) else {
            let b = self.constant(&[depth, columns], weights)?;
            return self.matrix_product(a, b);
        };
        let panel = |first| weights.chunks(columns).flat_map(move |row| &row[first..][..width]);
        let panels: Vec<_> = (0..columns).step_by(width).flat_map(panel).copied().collect();
        let b = self.constant(&[columns / width, depth, width], &panels)?;
        let by_panel = self.matrix_product(a, b)?;
        self.packed(by_panel.permuted(&[1, 0, 2])?)?.reshaped(&[rows, columns])
    }

    /// Gives the levels, their scale and their zero point.
    pub fn quantize(&mut self, view: View) -> Result<[View; 3], String> {
        let view = self.packed(view)?;
        let (fit, levels) = (self.temporary(&[2])?, self.temporary(view.shape())?);
        self.add(Work::Floats(Arithmetic::Calibrate), [view; 2], fit);
        self.add(Work::Floats(Arithmetic::Quantize), [view, fit], levels);
        let part = |at| fit.slice(AXES - 1, at..at + 1)?.reshaped(&[]);
        Ok([levels, part(0)?, part(1)?])
    }

    /// Only a matrix that takes floats needs no `zero`.
    pub fn integer_product(&mut self, rows: View, zero: Option<View>, matrix: Matrix) -> Built {
        let levels = self.packed(rows)?;
        let mut shape = levels.shape().to_vec();
        if shape.pop() != Some(matrix.depth) || zero.is_some_and(|zero| zero.len() != 1) {
            return Err(format!("{:?} does not fit {} rows", levels.shape(), matrix.depth));
        }
        shape.push(matrix.columns);
        let output = self.temporary(&shape)?;
        Ok(self.add(Work::Integers(matrix), [levels, zero.unwrap_or(levels)], output))
    }

    pub fn accumulate(&mut self, factors: [View; 2], state: View) -> View {
        self.add(Work::Floats(Arithmetic::Accumulate), factors, state)
    }

    pub fn concatenate(&mut self, parts: &[View], axis: usize) -> Built {
        let mut sizes = parts[0].sizes;
        sizes[axis] = parts.iter().map(|part| part.sizes[axis]).sum();
        let (whole, mut start) = (self.temporary(&sizes[AXES - parts[0].rank..])?, 0);
        for &part in parts {
            self.copy(part, whole.slice(axis, start..start + part.sizes[axis])?)?;
            start += part.sizes[axis];
        }
        Ok(whole)
    }

    /// Drops the oldest of `state` along `axis`, to make room for `newest`.
    pub fn shift_in(&mut self, state: View, axis: usize, newest: View) -> Built {
        let (size, count) = (state.sizes[axis], newest.sizes[axis]);
        let (Place::State(number), distance) = (state.place, count * state.strides[axis]) else {
            return Err("only a state can be shifted".into());
        };
        self.states[number].1 = distance;
        self.add(Work::Shift(distance), [state; 2], state);
        self.copy(newest, state.slice(axis, size - count..size)?).map(|()| state)
    }
}
