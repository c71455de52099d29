//! The mechanisms. Each states its epsilon from the very chances that it draws with.

mod bitwise;
mod priv_unit;
mod response;
#[cfg(test)]
mod tests;

pub use self::bitwise::Bitwise;
pub use self::priv_unit::PrivUnit;
pub use self::response::Response;
use crate::Epsilon;

pub enum Randomizer {
    Bitwise(Bitwise),
    PrivUnit(PrivUnit),
    Response(Response),
}

impl Randomizer {
    pub fn true_epsilon(&self) -> Epsilon {
        Epsilon::above(match self {
            Self::Bitwise(bitwise) => bitwise.worst_log_ratio(),
            Self::PrivUnit(priv_unit) => priv_unit.worst_log_ratio(),
            Self::Response(response) => response.worst_log_ratio(),
        })
    }
}
