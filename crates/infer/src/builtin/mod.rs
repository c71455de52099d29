//! The built-in back end for graphs that run in steps.
//!
//! A step is hundreds of tiny operations around a few large products, so a general runtime spends
//! most of its time between them. Here all shapes and buffers are settled once, at loading:
//!
//! ```text
//! ONNX → compiler (fusion, operators, builder) → program → machine (pool, memory) → floats, product, integers
//! ```

mod buffer;
mod builder;
mod codebook;
mod compiler;
mod convolution;
mod floats;
mod fusion;
mod initializers;
mod integers;
mod machine;
mod memory;
mod node;
mod operators;
mod pool;
mod product;
mod program;
mod recurrent;
mod scope;
mod view;

use std::sync::Arc;

use rten_onnx::onnx::ModelProto;

use self::floats::Fit;
use self::integers::Rows;
use self::machine::Machine;
pub use self::program::Program;
use self::program::Work;
use crate::framing;
use crate::graph::{BackendError, Graph, Runner, Signature, failed};

pub fn load(onnx: &[u8], signature: &Signature) -> Result<Program, BackendError> {
    framing::check(onnx)?;
    let graph = ModelProto::parse_buf(onnx).map_err(failed)?.graph;
    compiler::compile(&graph.ok_or_else(|| failed("it has no graph"))?, signature).map_err(failed)
}

impl Graph for Program {
    fn runner(self: Arc<Self>) -> Result<Box<dyn Runner>, BackendError> {
        Ok(Box::new(Machine::new(self)))
    }

    fn run_products(&self, steps: usize, times: usize) -> Result<(), BackendError> {
        let mut products = Vec::new();
        for instruction in &self.instructions {
            if let Work::Integers(matrix) = &instruction.work {
                let (mut rows, levels) = (Rows::default(), vec![1.0; matrix.depth]);
                let count = steps * instruction.inputs[0].len() / matrix.depth;
                (0..count).for_each(|_| rows.push(&levels, Fit::LEVELS, 0.0));
                products.push((matrix, rows));
            }
        }
        for _ in 0..times {
            products.iter_mut().for_each(|(matrix, rows)| rows.multiply(matrix));
        }
        Ok(())
    }
}
