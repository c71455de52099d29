from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
from conftest import SHIPPED, SHIPPED_GAN, SHIPPED_STUDIO, mels_of
from speech_eval.audio import rms

from speech_training.data import features
from speech_training.data.augmentation import beeps
from speech_training.data.music import Music
from speech_training.errors import TrainingError

# The shipped packs learnt from another SoundFont.
SOUNDFONT = Path("/usr/share/sounds/sf2/TimGM6mb.sf2")


@pytest.fixture(scope="module")
def tunes():
    music, random = Music([], SOUNDFONT), np.random.default_rng(3)
    return np.concatenate([0.3 * music.draw(100, random) for _ in range(10)]).astype("f")


def sounding_share(samples):
    return np.mean(samples.reshape(-1, 320).std(axis=1) > 0.005)


def test_a_recording_is_played_in_other_keys(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.sin(np.arange(16_000) * np.pi / 8) / 2, 16_000)
    music, random = Music([path], None), np.random.default_rng(0)
    drawn = [music.draw(50, random) for _ in range(20)]
    hertz = [np.abs(np.fft.rfft(one)).argmax() for one in drawn]
    assert {len(one) for one in drawn} == {16_000}
    assert 750 < min(hertz) < 900 and 1100 < max(hertz) < 1330


def test_a_file_that_is_no_soundfont_is_named(tmp_path):
    (path := tmp_path / "piano.sf2").write_text("not a SoundFont")
    for wrong in (path, tmp_path / "missing.sf2"):
        with pytest.raises(TrainingError, match=wrong.name):
            Music([], wrong)


def test_mixed_mels_are_those_of_the_mixed_sound(speech, tunes):
    def peak(samples):
        return features.levels(features.power_spectra(torch.from_numpy(samples))).max()

    speech, tune = speech[:32_000], tunes[:32_000]
    tune = tune * float(10 ** ((peak(speech) - peak(tune)) / 2))
    wanted, parts = mels_of(speech + 0.1 * tune), (mels_of(speech), mels_of(tune))
    errors = [(features.mixed(*parts, db) - wanted).abs().mean() for db in (10, 20, 30)]
    # Powers only add on average, so some error is left.
    assert errors[1] < 0.7 * min(errors[0], errors[2])


@pytest.mark.parametrize("pack", [SHIPPED, SHIPPED_GAN, SHIPPED_STUDIO], ids=lambda path: path.name)
def test_a_shipped_pack_says_no_music_and_still_the_speech_over_it(pack, element, speech, tunes):
    def said(samples):
        name = "gananonymize" if pack == SHIPPED_GAN else "vaeanonymize"
        return sounding_share(element(samples.astype("f"), name, f"model={pack}"))

    speech, signals = speech[:96_000], 0.05 * beeps(96_000, np.random.default_rng(3))
    assert sounding_share(tunes) > 0.8 and said(tunes) < 0.05 and said(signals) < 0.02
    behind = tunes[: len(speech)] * rms(speech) / rms(tunes[: len(speech)])
    assert said(speech + 0.3 * behind) > 0.9 * said(speech) > 0.6
