//! Options whose values are another crate's, which knows nothing of clap.

use clap::builder::{PossibleValuesParser, TypedValueParser};

/// Takes one of the names, and lists them all in help and errors.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    named: impl IntoIterator<Item = (&'static str, T)>,
) -> impl TypedValueParser<Value = T> {
    let named: Vec<_> = named.into_iter().collect();
    PossibleValuesParser::new(named.iter().map(|one| one.0))
        .map(move |name| named.iter().find(|one| one.0 == name).expect("it was a possible value").1)
}
