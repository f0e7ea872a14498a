from contextvars import ContextVar
from threading import Event

TARGETS: tuple[str, ...]
stop_events: ContextVar[tuple[Event, ...]]

def use_target(name: str) -> None: ...
def target_name() -> str: ...
