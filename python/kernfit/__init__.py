"""Learn a function from measurements and from what you already know, and say how far to trust it.

The work is done by the kernfit command, which this package carries and runs as a child process.
"""

from ._child import ChildDiedError, KernfitWarning
from ._command import Report, design
from ._estimators import KernfitClassifier, KernfitRegressor, load

__all__ = ["ChildDiedError", "KernfitClassifier", "KernfitRegressor", "KernfitWarning", "Report", "design", "load"]
