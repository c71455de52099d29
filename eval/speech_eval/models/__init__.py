"""Pretrained networks and signal features, each cached by the audio that it heard."""
