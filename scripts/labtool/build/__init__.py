"""Building labs and running them."""

from .cmake import Build, build_root, shared_sources

__all__ = ["Build", "build_root", "shared_sources"]
