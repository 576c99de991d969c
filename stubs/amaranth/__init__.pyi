# Amaranth ships no types. These say just enough for strict mypy to let us subclass Component.
from typing import Any

def __getattr__(name: str) -> Any: ...
