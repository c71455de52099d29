"""The failures that a user is told about in a sentence."""


class EvaluationError(Exception):
    """Bad input, or a system that failed. It ends the run."""


class NotMeasurable(Exception):
    """The corpus cannot support one measure. The report says why, and the run goes on."""
