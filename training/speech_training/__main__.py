"""`scripts/train`."""

import argparse
import os
import sys
from pathlib import Path

import torch
from speech_eval.errors import EvaluationError

from .config import LiveConfig, read_config
from .errors import TrainingError
from .export.multilingual_pack import read_english, write_multilingual_pack
from .live.recipe import LiveRecipe
from .material import Material
from .precision import allowing_bfloat16
from .recipe import Places
from .studio_recipe import StudioRecipe


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "scripts/train", description="Trains a model pack. Run it again to resume."
    )
    add = parser.add_argument
    add("config", type=Path, help="the pack's settings, such as training/configs/vae.toml")
    add("--data", type=Path, required=True, help="the folder that holds the config's corpora")
    add("--work", type=Path, default=Path("runs"), help="for labels, checkpoints and packs (runs)")
    add("--from-pack", type=Path, help="a pack of this config, to go on from where it stopped")
    add("--teacher", type=Path, help="the config's teacher, if it has been trained before")
    add("--set", action="append", default=[], metavar="SETTING=VALUE", help="changes a setting")
    add("--only", choices=("label", "teacher", "pack"), help="does this alone")
    add("--device", default="auto", help="cpu, cuda, or auto")
    add("--jobs", type=int, default=os.cpu_count(), help="cores to use (all)")
    return parser


def _device(name: str) -> torch.device:
    has_gpu = torch.cuda.is_available()
    if name not in ("auto", "cpu") and not (name.startswith("cuda") and has_gpu):
        raise TrainingError(f"this PyTorch has no device {name!r}")
    return torch.device({"auto": "cuda" if has_gpu else "cpu"}.get(name, name))


def _run(options: argparse.Namespace) -> None:
    if options.jobs < 1:
        raise TrainingError("--jobs must be 1 or more")
    torch.set_num_threads(options.jobs)
    torch.set_flush_denormal(True)
    config, device = read_config(options.config, options.set), _device(options.device)
    places = Places(
        options.data, options.work, options.work / options.config.stem, options.from_pack
    )
    if isinstance(config, LiveConfig):
        live = LiveRecipe(config, places, device, options.teacher)
        if options.only == "teacher":
            raise TrainingError("a live model's teacher is made by studio.toml")
        if options.only == "label":
            live.label()
        else:
            live.run(is_pack_only=options.only == "pack")
        return
    material = Material(
        config, options.data, options.work, options.from_pack, device, options.jobs, options.teacher
    )
    if options.only == "label":
        material.label(config.data.hours)
    elif options.only == "teacher":
        print(f"Its teacher, of {material.teacher.settings.steps} steps: {material.teacher_path}")
    elif config.kind == "multilingual":
        english = read_english(options.from_pack or places.pack_of(config.start))
        write_multilingual_pack(english, material.teacher_with_units(), config, places.pack)
        print(f"Wrote {places.pack}")
    else:
        StudioRecipe(config, places, material).run(is_pack_only=options.only == "pack")


def main(arguments: list[str] | None = None) -> None:
    try:
        with allowing_bfloat16():
            _run(_parser().parse_args(arguments))
    except (TrainingError, EvaluationError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command resumes.")


if __name__ == "__main__":
    main()
