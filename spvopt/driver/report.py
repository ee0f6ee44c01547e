"""--report"""

from __future__ import annotations

import os
import time

from spvopt.driver.files import write_file
from spvopt.driver.observer import Watcher
from spvopt.ir.module import Module
from spvopt.listing.history import History


class ReportObserver(Watcher):
    def start(self) -> None:
        self.history = History(self.context.module, len(self.original))
        self.started = 0.0
        self.is_stripped = False

    def before(self, name: str, module: Module) -> None:
        self.started = time.process_time()

    def after(self, name: str, module: Module, changed: bool) -> None:
        milliseconds = (time.process_time() - self.started) * 1000
        self.is_stripped |= name == "--strip-debug"
        if changed:
            size = len(self.binary())
            self.history.add_change(name, milliseconds, module, size)
        else:
            self.history.add_step(name, milliseconds)

    def finish(self, output: bytes) -> None:
        page = self.history.page(os.path.basename(self.context.name), not self.is_stripped)
        write_file(self.value, page.encode())
