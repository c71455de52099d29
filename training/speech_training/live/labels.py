"""A live model's targets, for each place of the store."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..config import LabelSettings
from ..models import whisper
from ..models.teacher import Teacher
from .blends import each_donors_frames
from .fitting import in_pieces
from .listening import listener_features, teacher_answers
from .phoneme_speaker import train_phoneme_speaker
from .store import Store
from .transcription import transcribe


@dataclass
class Labels:
    features: Tensor
    rows: Tensor  # Of phonemes, which mean nothing outside English.
    # The many-language teacher's and then English's, by frame, donor and value.
    frames: Tensor


def label(store: Store, teacher: Teacher, settings: LabelSettings) -> Labels:
    features = listener_features(store, whisper.whisper(settings.listener, store.device).encoder)
    early, sounds = teacher_answers(store, teacher)
    rows = transcribe(store, early, features, settings)
    # An average of several accents would be blurred.
    scripted = {n: c.about.corpus for n, c in enumerate(store.clips) if "script" in c.arrays}
    places = store.places_of([n for n, own in scripted.items() if own == scripted[min(scripted)]])
    speaker = train_phoneme_speaker(rows[places], sounds[places], settings)
    english = in_pieces(lambda piece: each_donors_frames(speaker, speaker.trunk(piece)), rows)
    return Labels(features, rows, torch.stack([sounds, english]).flatten(1, 2))
