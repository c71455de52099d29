"""A pack lacks the parts that only training needs. Left random, they would undo what it knows."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional

from .lessons import Batch
from .objective import Objective
from .student import Student
from .teacher import Teacher

RIDGE = 0.01
LEAST_VARIANCE = 0.02


def fit_linear(layer: nn.Linear, inputs: Tensor, targets: Tensor) -> None:
    rows = functional.pad(inputs, (0, 1), value=1).double()
    ridge = RIDGE * len(rows) * torch.eye(rows.shape[1], device=rows.device)
    solution = torch.linalg.solve(rows.T @ rows + ridge, rows.T @ targets.double()).float()
    layer.weight.copy_(solution[:-1].T)
    layer.bias.copy_(solution[-1])


def fit_variance(log_variance: nn.Linear, means: Tensor) -> None:
    """Where the KL loss has settled, each value's noise and its mean's spread add up to one."""
    log_variance.bias.copy_((1 - means.square().mean(dim=0)).clamp(min=LEAST_VARIANCE).log())


@torch.no_grad()
def fit_objective(
    objective: Objective, student: Student, master: Teacher, batches: Iterable[Batch]
) -> None:
    rows = []
    for batch in (batch.to(student.donor_codes.device) for batch in batches):
        encoding = student.encode(batch.mels)
        code = student.donor_codes.mean(dim=0).expand(len(batch.mels), -1)
        decoded = student.decode(encoding.content, code, encoding.speech)
        contents = master.standardized(batch.content)
        parts = encoding.hidden, contents, decoded, batch.hidden, encoding.content
        rows.append([part[batch.is_taught] for part in parts])
    encoded, contents, decoded, hidden, means = map(torch.cat, zip(*rows, strict=True))
    fit_linear(objective.to_content, encoded, contents)
    fit_linear(objective.to_hidden, decoded, hidden)
    fit_variance(objective.log_variance, means)
