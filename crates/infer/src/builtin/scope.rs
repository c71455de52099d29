//! What each name in a graph stands for, while the graph is compiled.

use std::collections::HashMap;

use super::initializers::Initializers;
use super::node::Node;
use super::program::Program;
use super::view::View;

/// Every value is kept as floats, and its kind says what may read it.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Floats,
    /// From 0 to 255.
    Levels,
    Sums,
    /// Each is below this number, or is NaN.
    Indices(usize),
}

pub struct Scope<'a> {
    pub program: Program,
    pub initializers: Initializers<'a>,
    pub values: HashMap<&'a str, (View, Kind)>,
    /// States that nothing has read yet, by their input's name.
    pub unread: HashMap<&'a str, View>,
    /// States that are read only by a Slice for the Concat that gives their next value, by its name.
    pub windows: HashMap<&'a str, View>,
    /// States that are read where they lie, by the names of their input and output.
    pub in_place: HashMap<[&'a str; 2], View>,
}

impl<'a> Scope<'a> {
    pub fn floats(&mut self, name: &'a str) -> Result<View, String> {
        if !self.values.contains_key(name) {
            let view = match self.unread.remove(name) {
                Some(state) => self.program.duplicate(state)?,
                None => {
                    let (shape, values) = self.initializers.floats(name)?;
                    self.program.constant(&shape, &values)?
                }
            };
            self.values.insert(name, (view, Kind::Floats));
        }
        self.value(name, Kind::Floats).ok_or_else(|| format!("{name:?} is not floats"))
    }

    pub fn floats_shaped(&mut self, name: &'a str, shape: &[usize]) -> Result<View, String> {
        let view = self.floats(name)?;
        let fault = || format!("{name:?} is {:?}, and should be {shape:?}", view.shape());
        (view.shape() == shape).then_some(view).ok_or_else(fault)
    }

    /// Also gives the number of scores that each was chosen from.
    pub fn indices(&self, name: &str) -> Result<(View, usize), String> {
        match self.values.get(name) {
            Some(&(view, Kind::Indices(choices))) => Ok((view, choices)),
            _ => Err(format!("{name:?} is not from ArgMax")),
        }
    }

    pub fn levels(&self, name: &str) -> Result<View, String> {
        let view = self.value(name, Kind::Levels);
        view.ok_or_else(|| format!("{name:?} is not from DynamicQuantizeLinear"))
    }

    pub fn integers(&self, name: &str) -> Result<View, String> {
        self.value(name, Kind::Sums).map_or_else(|| self.levels(name), Ok)
    }

    fn value(&self, name: &str, kind: Kind) -> Option<View> {
        self.values.get(name).filter(|found| found.1 == kind).map(|found| found.0)
    }

    /// The state that `node` may change in place, if `part` is its end along `axis`.
    pub fn window_ending_in(&self, node: Node, part: View, axis: usize) -> Option<View> {
        let state = *self.windows.get(node.0.output.first()?.as_str())?;
        let size = state.sizes[axis];
        (state.slice(axis, size.checked_sub(part.sizes[axis])?..size) == Ok(part)).then_some(state)
    }
}
