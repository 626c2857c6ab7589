"""A `provoke serve` for each test, and the environment that points a client at it."""

import fcntl
import json
import os
import socket
import struct
import subprocess
import time
import unittest
import urllib.request
from collections.abc import Callable
from typing import Any
from unittest import mock

SIOCSIFFLAGS = 0x8914
IFF_UP = 1
MOST_POLLS = 20


def has_only_loopback() -> bool:
    """Raises the loopback interface, which is down in a new network namespace."""
    with open("/proc/net/route") as routes, open("/proc/net/ipv6_route") as routes6:
        if routes.readlines()[1:] or any(line.split()[-1] != "lo" for line in routes6):
            return False
    with socket.socket() as probe:
        try:
            fcntl.ioctl(probe, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        except PermissionError:
            pass  # A container without a network has it up already.
    return True


class Served(unittest.TestCase):
    """`by_proxy` says which of the two sets of variables is in the environment."""

    flags: tuple[str, ...] = ()

    def setUp(self) -> None:
        self.by_proxy = has_only_loopback() and os.environ.get("PROVOKE_ROUTE") != "endpoints"
        command = [os.environ.get("PROVOKE_BIN", "provoke"), "serve", "--json", *self.flags]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(server.communicate)
        self.addCleanup(server.terminate)
        assert server.stdout and server.stderr
        line = server.stdout.readline()
        if not line:
            self.fail(server.stderr.read().decode())
        announced = json.loads(line)
        self.url: str = announced["url"]
        variables = announced["proxy" if self.by_proxy else "endpoints"]
        environment = mock.patch.dict(os.environ, {**variables, "HOME": "/nonexistent"}, clear=True)
        environment.start()
        self.addCleanup(environment.stop)

    def tearDown(self) -> None:
        self.assertEqual([it["url"] for it in self.journal() if it["served_by"] == "nobody"], [])

    def control(self, method: str, name: str, body: str = "") -> Any:
        request = urllib.request.Request(f"{self.url}/_provoke/{name}", body.encode() or None, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.load(reply)

    def fault(self, operation: str, *attributes: str) -> None:
        self.control("PUT", "faults", "\n".join(["fault {", f'operation = "{operation}"', *attributes, "}"]))

    def journal(self) -> list[dict[str, Any]]:
        return list(self.control("GET", "journal")["exchanges"])

    def statuses(self, operation: str) -> list[int | None]:
        return [it["status"] for it in self.journal() if it["operation"] == operation]

    def poll(self, is_done: Callable[[], bool]) -> None:
        """Waits for something that must not be done at the first look, as nothing is in a real cloud."""
        self.assertFalse(is_done())
        for _ in range(MOST_POLLS):
            time.sleep(0.01)
            if is_done():
                return
        self.fail(f"not done after {MOST_POLLS} polls")
