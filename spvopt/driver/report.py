"""--report"""

from __future__ import annotations

import time

from spvopt.driver.files import write_file
from spvopt.driver.observer import Watcher
from spvopt.ir.module import Module
from spvopt.listing.history import History


class ReportObserver(Watcher):
    def start(self) -> None:
        self.history = History(self.context.module, len(self.original))
        self.started = 0.0

    def before(self, name: str, module: Module) -> None:
        self.started = time.process_time()

    def after(self, name: str, module: Module, changed: bool) -> None:
        milliseconds = (time.process_time() - self.started) * 1000
        if changed:
            size = len(self.binary())
            self.history.add_change(name, milliseconds, module, size)
        else:
            self.history.add_step(name, milliseconds)

    def finish(self, output: bytes) -> None:
        write_file(self.value, self.history.page().encode())
