//! The models that this build can use, and that come from their publishers.

use speech_privacy_infer::published::Published;
use speech_privacy_redact::models;

pub const ALL: &[&Published] = &[
    &speech_privacy_neural::STUDIO,
    &models::WORDS,
    &models::NAMES,
    &models::SPEAKERS,
    #[cfg(feature = "text")]
    &speech_privacy_ldp::MINILM,
];
