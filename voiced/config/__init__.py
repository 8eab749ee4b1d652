"""Typed settings: the only reader of the configuration file and of VOICED_ variables."""

from voiced.config.loading import load
from voiced.config.settings import Settings

__all__ = ["Settings", "load"]
