"""Typed settings: the only reader of the configuration file and of VOICED_ variables."""

from voiced.config.settings import Settings, load

__all__ = ["Settings", "load"]
