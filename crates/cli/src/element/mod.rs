//! Choosing, setting and running one of the plugin's elements, as `anonymize`, `mic` and `doctor` do.

mod method;
mod property;
mod stage;

pub use self::method::Method;
pub use self::property::{Assignment, settings_of};
pub use self::stage::{Running, Stage};
