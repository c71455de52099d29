//! Replaces STREAM_START, whose id is a hash of the source's URI and whose stream carries tags.

use gst::glib;

#[derive(Default)]
pub struct StreamAlias {
    original: Option<String>,
    alias: String,
}

impl StreamAlias {
    /// A stream that is announced again keeps its alias, so that it is not taken for a new one.
    pub fn rebuild(
        &mut self,
        start: &gst::event::StreamStart,
        kind: gst::StreamType,
    ) -> gst::Event {
        if self.original.as_deref() != Some(start.stream_id()) {
            self.original = Some(start.stream_id().to_owned());
            self.alias = glib::uuid_string_random().into();
        }
        let flags = start.stream_flags();
        let stream = start.stream().map(|_| gst::Stream::new(Some(&self.alias), None, kind, flags));
        gst::event::StreamStart::builder(&self.alias)
            .seqnum(start.seqnum())
            .flags(flags)
            .group_id_if_some(start.group_id())
            .stream_if_some(stream)
            .build()
    }
}
