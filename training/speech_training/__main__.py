"""`scripts/train`."""

import sys

import torch
from speech_eval.errors import EvaluationError

from .errors import TrainingError
from .gan.recipe import GanRecipe
from .options import STAGES, parse_options
from .precision import allowing_bfloat16
from .recipe import Recipe
from .studio.recipe import StudioRecipe


def main(arguments: list[str] | None = None) -> None:
    options = parse_options(arguments)
    torch.set_num_threads(options.jobs)
    torch.set_flush_denormal(True)
    try:
        recipe = {"vae": Recipe, "gan": GanRecipe, "studio": StudioRecipe}[options.kind](options)
        for stage in STAGES:
            if stage in options.only:
                with allowing_bfloat16():
                    getattr(recipe, stage)()
    except (TrainingError, EvaluationError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command resumes.")


if __name__ == "__main__":
    main()
