"""Helpers for checks, written with the standard library only.

A check file imports them by name, and the exported script holds a copy of just those it uses.
"""

# ruff: noqa: F403
from autopyverifier.toolkit import (
    _answers,
    _arithmetic,
    _calls,
    _chat,
    _choices,
    _code,
    _collections,
    _equivalence,
    _expressions,
    _facts,
    _marks,
    _matching,
    _messages,
    _missing,
    _notation,
    _numbers,
    _overlap,
    _paths,
    _plain,
    _references,
    _reply,
    _requirements,
    _schemas,
    _structures,
    _style,
    _text,
)
from autopyverifier.toolkit._answers import *
from autopyverifier.toolkit._arithmetic import *
from autopyverifier.toolkit._calls import *
from autopyverifier.toolkit._chat import *
from autopyverifier.toolkit._choices import *
from autopyverifier.toolkit._code import *
from autopyverifier.toolkit._collections import *
from autopyverifier.toolkit._equivalence import *
from autopyverifier.toolkit._expressions import *
from autopyverifier.toolkit._facts import *
from autopyverifier.toolkit._marks import *
from autopyverifier.toolkit._matching import *
from autopyverifier.toolkit._messages import *
from autopyverifier.toolkit._missing import *
from autopyverifier.toolkit._notation import *
from autopyverifier.toolkit._numbers import *
from autopyverifier.toolkit._overlap import *
from autopyverifier.toolkit._paths import *
from autopyverifier.toolkit._plain import *
from autopyverifier.toolkit._references import *
from autopyverifier.toolkit._reply import *
from autopyverifier.toolkit._requirements import *
from autopyverifier.toolkit._schemas import *
from autopyverifier.toolkit._structures import *
from autopyverifier.toolkit._style import *
from autopyverifier.toolkit._text import *

__all__: list[str] = []
__all__ += _answers.__all__
__all__ += _arithmetic.__all__
__all__ += _calls.__all__
__all__ += _chat.__all__
__all__ += _choices.__all__
__all__ += _code.__all__
__all__ += _collections.__all__
__all__ += _equivalence.__all__
__all__ += _expressions.__all__
__all__ += _facts.__all__
__all__ += _marks.__all__
__all__ += _matching.__all__
__all__ += _messages.__all__
__all__ += _missing.__all__
__all__ += _notation.__all__
__all__ += _numbers.__all__
__all__ += _overlap.__all__
__all__ += _paths.__all__
__all__ += _plain.__all__
__all__ += _references.__all__
__all__ += _reply.__all__
__all__ += _requirements.__all__
__all__ += _schemas.__all__
__all__ += _structures.__all__
__all__ += _style.__all__
__all__ += _text.__all__
