//! Graphs whose inputs are of any length.

use std::ffi::CString;

use ort::AsPointer;
use ort::session::Session;
use ort::value::{Tensor, TensorRef, TensorRefMut};

use super::library::OnnxRuntime;
use super::session::{builder, run};
use crate::graph::{BackendError, FlexibleGraph, Input, Values, failed};

pub fn load_flexible(library: OnnxRuntime, onnx: &[u8]) -> Result<Session, BackendError> {
    // It would keep a plan of memory for each length that it meets.
    let load = || builder(library)?.with_memory_pattern(false)?.commit_from_memory(onnx);
    load().map_err(failed)
}

impl FlexibleGraph for Session {
    fn run_unchecked(
        &self,
        inputs: &[Input],
        output: &str,
        shape: &[usize],
    ) -> Result<Vec<f32>, BackendError> {
        let (mut views, mut levels, mut tensors) = (Vec::new(), Vec::new(), Vec::new());
        let (mut names, mut pointers) = (Vec::new(), Vec::new());
        for &Input { name, shape, values } in inputs {
            names.push(CString::new(name).map_err(failed)?);
            pointers.push(match values {
                Values::Floats(values) => {
                    views.push(
                        TensorRef::from_array_view((shape.to_vec(), values)).map_err(failed)?,
                    );
                    views[views.len() - 1].ptr()
                }
                Values::Levels(values) => {
                    levels.push(
                        TensorRef::from_array_view((shape.to_vec(), values)).map_err(failed)?,
                    );
                    levels[levels.len() - 1].ptr()
                }
                Values::Integers(values) => {
                    let wide: Vec<_> = values.iter().copied().map(i64::from).collect();
                    tensors.push(Tensor::from_array((shape.to_vec(), wide)).map_err(failed)?);
                    tensors[tensors.len() - 1].ptr()
                }
            });
        }
        let mut values = vec![0.0f32; shape.iter().product()];
        let result = TensorRefMut::from_array_view_mut((shape.to_vec(), values.as_mut_slice()));
        let (result, output) = (result.map_err(failed)?, [CString::new(output).map_err(failed)?]);
        // SAFETY: `views`, `levels`, `tensors` and `result` own what the pointers point to.
        unsafe { run(self, &names, &pointers, &output, &mut [result.ptr().cast_mut()])? };
        drop(result);
        Ok(values)
    }
}
