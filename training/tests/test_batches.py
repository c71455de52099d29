import numpy as np
import pytest
import torch

from speech_training.config import Corpus, LiveStage
from speech_training.data import voice_frames
from speech_training.data.augmentation import Surroundings
from speech_training.data.shards import Description, StoredClip
from speech_training.live.batches import Batches
from speech_training.live.corruption import Corruption
from speech_training.live.labels import Labels
from speech_training.live.store import Store

CPU, STEPS, LAG = torch.device("cpu"), 400, 4
STAGE = LiveStage(name="", steps=1, losses={"voice": 1}, crops=48, heard_crops=48, crop_steps=150)


@pytest.fixture(scope="module")
def batch():
    """Of bursts of noise. Their labels are 1 in a burst, but for English's frames, which are 2."""
    random = np.random.default_rng(1)
    is_loud = np.repeat(random.random(STEPS // 2) < 0.4, 4)
    # Frame `n` is centred on sample `160 n + 120`.
    samples = 3000 * random.normal(size=320 * STEPS) * np.roll(np.repeat(is_loud, 160), 40)
    arrays = {"samples": samples.astype(np.int16)}
    clips = [StoredClip(Description(one, "bursts", one), arrays) for one in ("en", "de")]
    loud = torch.from_numpy(is_loud).repeat(2).half()
    frames = torch.stack([loud, 2 * loud])[..., None, None].expand(-1, -1, 2, voice_frames.SIZE)
    labels = Labels(loud[::2, None], loud[::2, None].to(torch.uint8), frames)
    corruption = Corruption(Surroundings([], []), 4, 1, CPU)
    torch.manual_seed(1)
    return Batches(Store(clips, CPU), labels, corruption, [Corpus("bursts")]).draw(STAGE, LAG)


def best_shift(levels, wanted):
    """How many rows later `levels` rise where `wanted` do."""
    rises, own = levels.diff(dim=1).clamp(-1, 1), wanted.diff(dim=1)[:, 5:-5]
    fits = [(rises[:, at:][:, : own.shape[1]] * own).sum() for at in range(11)]
    return int(np.argmax(fits)) - 5


def test_targets_keep_time_with_the_sound_at_any_tempo(batch):
    wanted = batch.frames[..., 0]
    assert best_shift(10 ** batch.clean_levels.mean(dim=2) * 50, wanted) == 0
    assert best_shift(batch.rows[..., 0].float(), wanted[:, ::2]) == 0
    assert torch.equal(batch.features * batch.is_taught, batch.rows.float())
    # The input's frame `n` is centred a quarter of a frame before the target's.
    assert best_shift(10 ** (4 * batch.mels.mean(dim=2)) / 1e3, wanted) == 0


def test_only_english_takes_the_phonemes_teacher_and_noise_is_answered_with_silence(batch):
    flags = batch.is_speech, batch.is_english, batch.takes_phonemes, batch.is_guessing
    is_speech, is_english, takes_phonemes, is_guessing = (flag.flatten() for flag in flags)
    loudest = batch.frames[..., 0].amax(dim=1)
    torch.testing.assert_close(loudest, is_speech * (1.0 + takes_phonemes))
    assert not is_speech.all() and takes_phonemes.any() and not takes_phonemes[~is_english].any()
    assert takes_phonemes[is_english & is_guessing].all() and not takes_phonemes[is_english].all()
    assert batch.mels.isfinite().all()
