//! JSON objects that carry their format's version.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Invalid, require};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

/// On one line.
pub fn write(content: &impl Serialize) -> String {
    serde_json::to_string(&Versioned { version: VERSION, content }).expect("keys are strings")
}

/// `what` completes "it is not ...".
pub fn read<T: DeserializeOwned>(text: &str, what: &str) -> Result<T, Invalid> {
    /// A newer format may differ in all else.
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }

    let text = text.trim_start_matches('\u{feff}');
    let invalid = |error| Invalid(format!("it is not {what}: {error}"));
    let Header { version } = serde_json::from_str(text).map_err(invalid)?;
    require!(
        version <= VERSION,
        "its format, {version}, is newer than {VERSION}; update this program"
    );
    serde_json::from_str(text).map_err(invalid)
}
