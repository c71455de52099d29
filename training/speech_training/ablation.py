"""What each part of an adversarial pack adds: probes of its code, and packs without a part."""

import argparse
import copy
import functools
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from speech_eval import metrics
from speech_eval.accent_archive import split_archive
from speech_eval.attackers import probes
from speech_eval.attackers.verification import retrained_rate
from speech_eval.audio import Sound
from speech_eval.corpus import read_corpus
from speech_eval.errors import EvaluationError
from speech_eval.measures.attributes import hits
from speech_eval.metrics import Estimate
from speech_eval.plan import QUICK, Fold, Plan, make_plan
from speech_eval.sampling import Clip

from .config import Rendering, from_table
from .data.classes import ATTRIBUTES
from .data.features import log_mels, power_spectra
from .errors import TrainingError
from .export.live_pack import read_student, write_live_pack
from .export.manifest import manifest_of
from .models.gan import GanStudent, silence
from .timing import STEP

NO_ADVERSARY = "none"


def without_a_part(student: GanStudent) -> dict[str, GanStudent]:
    """Both stages add a residual, so a silent last layer takes one out."""
    no_adversaries, no_generator = copy.deepcopy(student), copy.deepcopy(student)
    silence(*(eraser.narrow for eraser in no_adversaries.erasers.values()))
    silence(no_generator.generator.exit)
    return {"no-adversaries": no_adversaries, "no-generator": no_generator}


class CodeStatistics:
    """The content code's mean and spread over each clip's speech, behind each adversary."""

    def __init__(self, student: GanStudent) -> None:
        self.student = student.eval()
        self.known: dict[Sound, dict[str, np.ndarray]] = {}

    def behind(self, adversary: str, sounds: Sequence[Sound]) -> np.ndarray:
        self.known |= {sound: self._find(sound) for sound in sounds if sound not in self.known}
        return np.stack([self.known[sound][adversary] for sound in sounds])

    @torch.no_grad()
    def _find(self, sound: Sound) -> dict[str, np.ndarray]:
        samples = torch.from_numpy(sound.samples()).float()
        mels = log_mels(power_spectra(samples[: len(samples) // STEP * STEP]))
        student, statistics = self.student, {}
        choices = torch.eye(len(ATTRIBUTES) + 1)[:, 1:]
        encoding = student.encode(mels.expand(len(choices), -1, -1), choices)
        shares = encoding.speech[0] / encoding.speech[0].sum()
        for name, code in zip((NO_ADVERSARY, *ATTRIBUTES), student.english(encoding), strict=True):
            mean = (code * shares).sum(dim=0)
            spread = ((code - mean).square() * shares).sum(dim=0).sqrt()
            statistics[name] = torch.cat([mean, spread]).numpy()
        return statistics


def _accuracy(
    features: probes.Features, folds: Sequence[Fold], tuning: Sequence[Clip] = ()
) -> Estimate:
    tested = [clip for fold in folds for clip in fold.test]
    guesses = [one for f in folds for one in probes.guess(features, f.train, f.test, tuning)]
    return metrics.balanced_accuracy(tested, hits(tested, guesses))


def probe(student: GanStudent, plan: Plan) -> Iterator[tuple[str, str, Estimate]]:
    """Each adversary, a label, and how well an attacker reads that label from the code."""
    plan.check_identification()
    statistics = CodeStatistics(student)
    accents = split_archive(plan.accent_recordings) if plan.accent_recordings else None
    for adversary in (NO_ADVERSARY, *ATTRIBUTES):
        features = functools.partial(statistics.behind, adversary)
        yield adversary, "speaker, EER", retrained_rate(plan.folds(), features)
        yield adversary, "sex, accuracy", _accuracy(features, plan.folds())
        if accents:
            folds = [Fold(accents.train, accents.test)]
            yield adversary, "accent, accuracy", _accuracy(features, folds, accents.tuning)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pack", type=Path, help="a pack of the kind gan")
    parser.add_argument("--corpus", type=Path, required=True, help="speech for the probes")
    parser.add_argument("--accent-corpus", type=Path, help="the Speech Accent Archive")
    parser.add_argument("--out", type=Path, required=True, help="a folder for the lesser packs")
    options = parser.parse_args(arguments)
    try:
        student = read_student(options.pack)
        if not isinstance(student, GanStudent):
            raise TrainingError(f"{options.pack} has no adversaries: give a pack of the kind gan")
        with manifest_of(options.pack) as manifest:
            rendering, sources = from_table(Rendering, manifest["rendering"]), manifest["credits"]
        for name, lesser in without_a_part(student).items():
            write_live_pack(lesser, rendering, options.out / name, sources, {})
        corpus = read_corpus(options.corpus)
        plan = make_plan(corpus, None, QUICK, accent_archive=options.accent_corpus)
        for adversary, label, estimate in probe(student, plan):
            low, high = estimate.interval or (np.nan, np.nan)
            print(f"{adversary}\t{label}\t{estimate.value:.3f} ({low:.3f} to {high:.3f})")
    except (TrainingError, EvaluationError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
