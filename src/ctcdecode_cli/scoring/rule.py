"""The former name of `Metric`."""

from .metric import Metric as Rule

__all__ = ["Rule"]
