//! The tensors that an ONNX graph holds.

use std::collections::HashMap;

use rten_onnx::onnx::{DataType, TensorProto};

use super::integers::Matrix;
use super::view::values_in;

pub struct Initializers<'a>(HashMap<&'a str, &'a TensorProto>);

impl<'a> Initializers<'a> {
    pub fn new(tensors: &'a [TensorProto]) -> Self {
        Self(tensors.iter().filter_map(|tensor| Some((tensor.name.as_deref()?, tensor))).collect())
    }

    /// A shape, and its values.
    pub fn floats(&self, name: &str) -> Result<(Vec<usize>, Vec<f32>), String> {
        self.read(name, DataType::FLOAT, f32::from_le_bytes, |tensor| tensor.float_data.clone())
    }

    /// Its values, if there is one of this shape.
    pub fn shaped(&self, name: &str, shape: &[usize]) -> Option<Vec<f32>> {
        self.floats(name).ok().filter(|found| found.0 == shape).map(|found| found.1)
    }

    /// Sizes, axes or indices.
    pub fn numbers(&self, name: &str) -> Result<Vec<i64>, String> {
        let listed = |tensor: &TensorProto| tensor.int64_data.clone();
        Ok(self.read(name, DataType::INT64, i64::from_le_bytes, listed)?.1)
    }

    pub fn bytes(&self, name: &str) -> Result<(Vec<usize>, Vec<u8>), String> {
        let listed = |tensor: &TensorProto| tensor.int32_data.iter().map(|&n| n as u8).collect();
        self.read(name, DataType::INT8, u8::from_le_bytes, listed)
    }

    pub fn matrix(&self, name: &str) -> Result<Matrix, String> {
        match self.bytes(name)? {
            (shape, weights) if shape.len() == 2 => Matrix::new(&weights, shape[1]),
            _ => Err(format!("{name:?} is not a matrix")),
        }
    }

    /// ONNX stores values either as raw bytes or in a list.
    fn read<T, const BYTES: usize>(
        &self,
        name: &str,
        kind: DataType,
        decode: impl Fn([u8; BYTES]) -> T,
        listed: impl Fn(&TensorProto) -> Vec<T>,
    ) -> Result<(Vec<usize>, Vec<T>), String> {
        let tensor = self.0.get(name).filter(|tensor| tensor.data_type == Some(kind));
        let tensor = tensor.ok_or_else(|| {
            format!("there is no {} value {name:?}", kind.name().unwrap_or_default())
        })?;
        let shape: Vec<_> = tensor.dims.iter().map(|&size| size.try_into().unwrap_or(0)).collect();
        let values: Vec<T> = match &tensor.raw_data {
            Some(raw) => raw.borrow().as_chunks().0.iter().map(|&bytes| decode(bytes)).collect(),
            None => listed(tensor),
        };
        let is_whole = values.len() == values_in(&shape)?;
        is_whole.then_some((shape, values)).ok_or_else(|| format!("{name:?} lacks values"))
    }
}
