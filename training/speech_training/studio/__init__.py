"""The studio pack: wav2vec2 hears, a small network translates, and a donor's own vocoder speaks."""
