//! A studio pack on a back end.

use std::borrow::Cow;
use std::sync::Arc;

use speech_privacy_infer::Backend;

use super::content_encoder::ContentEncoder;
use super::manifest::Manifest;
use super::multilingual::MultilingualModel;
use super::vocoder::Vocoder;
use crate::ModelError;

pub struct Graphs {
    pub content_encoder: Cow<'static, [u8]>,
    pub vocoder: Cow<'static, [u8]>,
    pub multilingual: Option<Cow<'static, [u8]>>,
}

pub struct StudioModel {
    pub manifest: Arc<Manifest>,
    pub(super) content_encoder: ContentEncoder,
    pub(super) vocoder: Vocoder,
    pub(super) multilingual: Option<MultilingualModel>,
}

impl StudioModel {
    pub fn load(
        manifest: Arc<Manifest>,
        graphs: &Graphs,
        backend: Backend,
    ) -> Result<Self, ModelError> {
        let content_encoder =
            ContentEncoder::load(&manifest, graphs.content_encoder.to_vec(), backend)?;
        let vocoder = Vocoder::load(&manifest, graphs.vocoder.to_vec(), backend)?;
        let parts = manifest.multilingual.as_ref().zip(graphs.multilingual.as_ref());
        let multilingual = parts
            .map(|(own, graph)| {
                MultilingualModel::load(own, manifest.donors.len(), graph.to_vec(), backend)
            })
            .transpose()?;
        Ok(Self { manifest, content_encoder, vocoder, multilingual })
    }
}
