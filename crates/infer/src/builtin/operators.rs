//! What each ONNX operator becomes.

use rten_onnx::onnx::DataType;

use super::floats::Arithmetic;
use super::integers::Matrix;
use super::node::Node;
use super::scope::Scope;
use super::view::{AXES, View};

impl<'a> Scope<'a> {
    /// Gives the node's outputs.
    pub fn operator(&mut self, node: Node<'a>) -> Result<Vec<View>, String> {
        let view = match node.kind() {
            "Cast" if node.number("to", 0) == i64::from(DataType::FLOAT.0) => {
                let name = node.input(0)?;
                self.integers(name).or_else(|_| self.floats(name))?
            }
            "MatMulInteger" => self.integer_product(node)?,
            _ => return self.float_operator(node),
        };
        Ok(vec![view])
    }

    fn float_operator(&mut self, node: Node<'a>) -> Result<Vec<View>, String> {
        let first = node.input(0).and_then(|name| self.floats(name));
        let view = match node.kind() {
            "Identity" => first?,
            "Add" => self.binary(Arithmetic::Add, first?, node.input(1)?)?,
            "Sub" => self.binary(Arithmetic::Subtract, first?, node.input(1)?)?,
            "Mul" => self.binary(Arithmetic::Multiply, first?, node.input(1)?)?,
            "Div" => self.binary(Arithmetic::Divide, first?, node.input(1)?)?,
            "Erf" => self.program.unary(Arithmetic::Erf, first?)?,
            "Sigmoid" => self.program.unary(Arithmetic::Sigmoid, first?)?,
            "Tanh" => self.program.unary(Arithmetic::Tanh, first?)?,
            "Relu" => self.program.unary(Arithmetic::Relu, first?)?,
            "Sqrt" => self.program.unary(Arithmetic::SquareRoot, first?)?,
            "Softmax" => {
                node.require_last_axis(first.clone()?, -1)?;
                self.program.unary(Arithmetic::Softmax, first?)?
            }
            "LayerNormalization" => self.layer_normalization(node, first?)?,
            "MatMul" => self.matrix_product(first?, node.input(1)?)?,
            "Conv" => self.convolution(node, first?)?,
            "GRU" | "LSTM" => return self.recurrent(node, first?),
            "ArgMax" => self.arg_max(node, first?)?,
            "Gather" => self.gather(node, first?)?,
            "DynamicQuantizeLinear" => return self.program.quantize(first?).map(Vec::from),
            "Concat" => self.concat(node, first?)?,
            "Split" => return self.split(node, first?),
            "Slice" => self.slice(node, first?)?,
            "Reshape" => self.reshape(node, first?)?,
            "Unsqueeze" => self.unsqueeze(node, first?)?,
            "Transpose" => {
                let view = first?;
                let reversed: Vec<_> = (0..view.rank as i64).rev().collect();
                view.permuted(node.attribute("perm").map_or(&reversed, |order| &order.ints))?
            }
            _ => return Err("the built-in back end does not have it".into()),
        };
        Ok(vec![view])
    }

    fn binary(&mut self, arithmetic: Arithmetic, a: View, b: &'a str) -> Result<View, String> {
        let b = self.floats(b)?;
        self.program.binary(arithmetic, a, b)
    }

    fn matrix_product(&mut self, a: View, b: &'a str) -> Result<View, String> {
        match self.initializers.floats(b) {
            Ok((shape, weights)) if shape.len() == 2 => {
                self.program.weighted(a, &weights, shape[1])
            }
            _ => self.floats(b).and_then(|b| self.program.matrix_product(a, b)),
        }
    }

    fn layer_normalization(&mut self, node: Node<'a>, view: View) -> Result<View, String> {
        node.require_last_axis(view, -1)?;
        let epsilon = node.attribute("epsilon").map_or(1e-5, |given| given.f.unwrap_or(0.0));
        let width = view.sizes[AXES - 1];
        let row = |index| self.initializers.shaped(node.optional(index)?, &[width]);
        let given = row(1).zip(row(2)).map(|(gains, biases)| [gains, biases]);
        let is_whole = given.is_some();
        let rows = given.unwrap_or_else(|| [1.0, 0.0].map(|value| vec![value; width]));
        let inputs = [view, self.program.constant(&[2, width], &rows.concat())?];
        let normal =
            self.program.shaped(Arithmetic::Normalize { epsilon }, inputs, view.shape())?;
        if is_whole {
            return Ok(normal);
        }
        let scaled = self.binary(Arithmetic::Multiply, normal, node.input(1)?)?;
        node.optional(2).map_or(Ok(scaled), |bias| self.binary(Arithmetic::Add, scaled, bias))
    }

    /// Of a MatMulInteger.
    pub fn matrix(&self, node: Node) -> Result<Matrix, String> {
        if let Some(zero) = node.optional(3)
            && self.initializers.bytes(zero)?.1.iter().any(|&zero| zero != 0)
        {
            return Err("the weights' zero point is not 0".into());
        }
        self.initializers.matrix(node.input(1)?)
    }

    fn integer_product(&mut self, node: Node<'a>) -> Result<View, String> {
        let matrix = self.matrix(node)?;
        let (levels, zero) = (self.levels(node.input(0)?)?, self.levels(node.input(2)?)?);
        self.program.integer_product(levels, Some(zero), matrix)
    }

    fn concat(&mut self, node: Node<'a>, first: View) -> Result<View, String> {
        let parts = node.0.input.iter().map(|name| self.floats(name));
        let parts = parts.collect::<Result<Vec<_>, _>>()?;
        let axis = first.axis(node.number("axis", 0))?;
        match (self.window_ending_in(node, first, axis), &parts[..]) {
            (Some(state), &[_, newest])
                if first.sizes[axis] + newest.sizes[axis] == state.sizes[axis] =>
            {
                self.program.shift_in(state, axis, newest)
            }
            _ => self.program.concatenate(&parts, axis),
        }
    }

    fn split(&self, node: Node, view: View) -> Result<Vec<View>, String> {
        let (axis, count) = (view.axis(node.number("axis", 0))?, node.0.output.len().max(1));
        let sizes = match node.optional(1) {
            Some(name) => self.initializers.numbers(name)?,
            None => vec![(view.sizes[axis] / count) as i64; count],
        };
        let mut end = 0usize;
        let parts = sizes.into_iter().map(|size| {
            let start = end;
            end = start.saturating_add(size.try_into().unwrap_or(0));
            view.slice(axis, start..end)
        });
        parts.collect()
    }

    fn slice(&self, node: Node, mut view: View) -> Result<View, String> {
        let numbers = |index| node.optional(index).map(|name| self.initializers.numbers(name));
        if numbers(4).transpose()?.is_some_and(|steps| steps.iter().any(|&step| step != 1)) {
            return Err("its steps are not 1".into());
        }
        let starts = self.initializers.numbers(node.input(1)?)?;
        let ends = self.initializers.numbers(node.input(2)?)?;
        let axes = numbers(3).transpose()?.unwrap_or_else(|| (0..starts.len() as i64).collect());
        for ((start, end), axis) in starts.into_iter().zip(ends).zip(axes) {
            let axis = view.axis(axis)?;
            let size = view.sizes[axis] as i64;
            let index = |at: i64| (if at < 0 { at + size } else { at }).clamp(0, size) as usize;
            view = view.slice(axis, index(start)..index(end))?;
        }
        Ok(view)
    }

    fn reshape(&mut self, node: Node, view: View) -> Result<View, String> {
        let asked = self.initializers.numbers(node.input(1)?)?;
        let size = |(axis, &size): (usize, &i64)| match size {
            0 => view.shape().get(axis).copied().unwrap_or(0),
            -1 => 1,
            size => size.try_into().unwrap_or(0),
        };
        let mut shape: Vec<_> = asked.iter().enumerate().map(size).collect();
        if let Some(open) = asked.iter().position(|&size| size == -1) {
            shape[open] = view.len() / super::view::values_in(&shape)?;
        }
        self.program.packed(view)?.reshaped(&shape)
    }

    fn unsqueeze(&mut self, node: Node, view: View) -> Result<View, String> {
        let added = self.initializers.numbers(node.input(1)?)?;
        let mut whole = View::new(view.place, &vec![1; view.rank + added.len()])?;
        let added =
            added.into_iter().map(|axis| whole.axis(axis)).collect::<Result<Vec<_>, _>>()?;
        let kept = (AXES - whole.rank..AXES).filter(|axis| !added.contains(axis));
        kept.zip(view.shape()).for_each(|(axis, &size)| whole.sizes[axis] = size);
        self.program.packed(view)?.reshaped(whole.shape())
    }
}
