"""Helpers for checks, written with the standard library only.

A check file imports them by name, and the exported script holds a copy of just those it uses.
"""

# ruff: noqa: F403
from autopyverifier.toolkit._answers import *
from autopyverifier.toolkit._arithmetic import *
from autopyverifier.toolkit._calls import *
from autopyverifier.toolkit._chat import *
from autopyverifier.toolkit._choices import *
from autopyverifier.toolkit._code import *
from autopyverifier.toolkit._collections import *
from autopyverifier.toolkit._expressions import *
from autopyverifier.toolkit._facts import *
from autopyverifier.toolkit._marks import *
from autopyverifier.toolkit._matching import *
from autopyverifier.toolkit._measurements import *
from autopyverifier.toolkit._messages import *
from autopyverifier.toolkit._notation import *
from autopyverifier.toolkit._numbers import *
from autopyverifier.toolkit._overlap import *
from autopyverifier.toolkit._paths import *
from autopyverifier.toolkit._plain import *
from autopyverifier.toolkit._references import *
from autopyverifier.toolkit._reply import *
from autopyverifier.toolkit._requirements import *
from autopyverifier.toolkit._rubrics import *
from autopyverifier.toolkit._schemas import *
from autopyverifier.toolkit._structures import *
from autopyverifier.toolkit._style import *
from autopyverifier.toolkit._text import *
from autopyverifier.toolkit._values import *

__all__ = [name for name in dir() if not name.startswith("_")]
