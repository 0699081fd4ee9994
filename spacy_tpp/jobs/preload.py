"""The imports that all workers share, which the fork server runs once.

`multiprocessing` can only give its fork server module names, so the parameter is an environment
variable. Nothing here may start a thread, because the server forks afterwards.
"""

import atexit
import os
import signal
from importlib import import_module

from ..memory import freeze_new_objects, keep_freed_memory

PRELOAD_VARIABLE = "SPACY_TPP_PRELOAD"


def _prepare_fork_server(module_names: list[str]) -> None:
    # Ctrl-C during the imports should end the server without a traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    keep_freed_memory()
    with freeze_new_objects():
        for module_name in module_names:
            import_module(module_name)
    # The server holds the command's stdout open, so a pipeline would wait for PyTorch to unload.
    atexit.register(os._exit, 0)


if PRELOAD_VARIABLE in os.environ:
    _prepare_fork_server(os.environ.pop(PRELOAD_VARIABLE).split())
