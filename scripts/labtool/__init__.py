"""The code behind scripts/lab. It runs builds and handles files, and decides no check."""

import sys

from .moved import MovedModules

sys.meta_path.append(MovedModules())
