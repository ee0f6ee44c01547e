"""Headless Chromium, driven over a pair of pipes with the DevTools protocol."""

import json
import os
import subprocess

from support.tools import require_tool


class Browser:
    def __init__(self, profile):
        # Chromium takes commands on descriptor 3 and answers on 4. Root may not use its sandbox.
        flags = ["--no-sandbox"] if os.geteuid() == 0 else []
        self.process = subprocess.Popen(
            [
                "sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh",
                require_tool("chromium"), "--headless", "--remote-debugging-pipe", "--disable-gpu",
                "--disable-background-networking", "--disable-component-update", "--no-first-run",
                "--disable-dev-shm-usage", f"--user-data-dir={profile}", *flags,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )  # fmt: skip
        self.session = {}
        self.unread = b""
        self.events = []
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")
        self.resize(1280, 800)

    def close(self):
        self.process.stdin.close()
        self.process.wait()
        self.process.stdout.close()

    def send(self, method, **parameters):
        command = {"id": 1, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (message := self._receive()):
            pass
        assert "error" not in message, message
        return message["result"]

    def _receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            assert more, "Chromium has ended"
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        self.events += [message] if "method" in message else []
        return message

    def seen(self, method):
        """The parameters of each such event since the page was opened."""
        return [event["params"] for event in self.events if event["method"] == method]

    def resize(self, width, height):
        self.send(
            "Emulation.setDeviceMetricsOverride",
            width=width, height=height, deviceScaleFactor=1, mobile=False,
        )  # fmt: skip

    def open(self, path):
        self.events.clear()
        self.send("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self._receive()

    def evaluate(self, script):
        answer = self.send(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{found}.map((each) => each.textContent)")

    def click(self, selector, text=""):
        """With the mouse, on the first match whose text starts like this."""
        x, y = self.evaluate(f"""{{
            const target = [...document.querySelectorAll({json.dumps(selector)})]
                .find((each) => each.textContent.startsWith({json.dumps(text)}));
            target.scrollIntoView({{ block: "nearest" }});
            const box = target.getBoundingClientRect();
            [box.x + Math.min(box.width / 2, 50), box.y + box.height / 2];
        }}""")
        for kind in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def press(self, key):
        self.send("Input.dispatchKeyEvent", type="keyDown", key=key)

    def complaints(self):
        """Exceptions, and whatever else reached the console."""
        return self.seen("Runtime.exceptionThrown") + self.seen("Log.entryAdded")
