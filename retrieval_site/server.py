"""The web server: waitress, made to outlast clients that idle or stall.

Its one loop receives requests and sends files, which takes no thread. Any other download has a thread that
stands aside while its client is behind. Whatever clients can pile up has a limit, beyond which the quietest
are dropped, so that a newcomer always gets in.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import waitress
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.server import BaseWSGIServer
from waitress.task import ErrorTask

from apps.waiting import Turns, standing_aside
from lookalike.errors import UserError
from retrieval_site.errors import is_api

TURNS = 8
QUIET_SECONDS = 300
MOST_CONNECTIONS = 1000
MOST_STREAMS = 200  # downloads that are made as they go, at a thread and a few megabytes each
MOST_ARRIVING_BYTES = 5 * 10**9  # of requests, which wait on disk until they are whole


class Server:
    def __init__(self, host: str, port: int) -> None:
        if not 0 <= port <= 65535:
            raise UserError("--port must be between 0 and 65535.")
        # waitress spools uploads to the temporary folder, which on many systems is held in memory.
        tempfile.tempdir = os.fspath(settings.SCRATCH_FOLDER)
        self._sockets: dict[int, Any] = {}
        self._most_connections = _room_for_connections()
        try:
            server = waitress.create_server(
                WSGIHandler(),
                map=self._sockets,
                host=host,
                port=port,
                threads=TURNS,
                connection_limit=sys.maxsize,  # at which it would stop listening
                channel_timeout=sys.maxsize,  # which misses stalled downloads
                outbuf_high_watermark=2**18,
                outbuf_overflow=2**23,  # so a stalled download's last piece stays off the disk
                max_request_body_size=settings.MAX_REQUEST + 1,  # the first size that is refused
                clear_untrusted_proxy_headers=False,  # retrieval_site.proxy decides whom to believe
            )
        except (OSError, ValueError) as error:
            raise UserError(
                f"Cannot listen on {host}:{port} ({error}). Try another --port or --host."
            ) from error
        self._threads = server.task_dispatcher
        turns = Turns(TURNS, self._threads.set_thread_count)
        self._listeners = [each for each in self._sockets.values() if isinstance(each, BaseWSGIServer)]
        for listener in self._listeners:
            listener.channel_class, listener.turns = _Connection, turns
        self.port = self._listeners[0].effective_port

    def run(self) -> None:
        """Serve until Ctrl+C."""
        due = 0.0
        with suppress(KeyboardInterrupt):
            while True:
                wasyncore.loop(timeout=1, use_poll=True, map=self._sockets, count=1)
                if time.monotonic() > due or len(self._sockets) > self._most_connections:
                    self._drop_quiet_connections()
                    due = time.monotonic() + 1
        for each in self._waiting_for_clients():
            each.handle_close()
        self._threads.shutdown()

    def _drop_quiet_connections(self) -> None:
        for each in self._waiting_for_clients():
            if each.last_activity < time.time() - QUIET_SECONDS:
                each.handle_close()
        self._shed(len(self._sockets) - self._most_connections, lambda each: 1)
        self._limit(MOST_STREAMS, lambda each: bool(each.requests))
        self._limit(MOST_ARRIVING_BYTES, lambda each: each.request.body_bytes_received if each.request else 0)

    def _limit(self, most: int, weight: Callable[["_Connection"], int]) -> None:
        self._shed(sum(map(weight, self._waiting_for_clients())) - most, weight)

    def _shed(self, excess: int, weight: Callable[["_Connection"], int]) -> None:
        if excess > 0:
            for each in sorted(self._waiting_for_clients(), key=lambda each: each.last_activity):
                if excess > 0 and (freed := weight(each)):
                    excess -= freed
                    each.handle_close()

    def _waiting_for_clients(self) -> list["_Connection"]:
        connections = (each for listener in self._listeners for each in listener.active_channels.values())
        return [each for each in connections if each.total_outbufs_len or not each.requests]


class _Refusal(ErrorTask):
    """What waitress answers by itself, such as 413."""

    def execute(self) -> None:
        error = self.request.error
        if not is_api(getattr(self.request, "path", "")):
            return super().execute()
        too_large = f"A request may be up to {settings.MAX_REQUEST // 10**6} MB."
        body = json.dumps({"detail": too_large if error.code == 413 else f"{error.reason}."}).encode()
        self.status, self.content_length = f"{error.code} {error.reason}", len(body)
        self.response_headers.append(("Content-Type", "application/json"))
        self.set_close_on_finish()
        return self.write(body)


class _Connection(HTTPChannel):
    error_task_class = _Refusal

    def service(self) -> None:
        with self.server.turns.taken():
            super().service()

    def send_continue(self) -> None:
        if not self.request.error:  # or the client would be asked for a body that is refused already
            super().send_continue()

    def write_soon(self, data: Any) -> int:
        # Its own wait would take the turn back while it holds a lock that the loop needs.
        self._flush_outbufs_below_high_watermark()
        return super().write_soon(data)

    def _flush_outbufs_below_high_watermark(self) -> None:
        if self.total_outbufs_len > self.adj.outbuf_high_watermark:
            with standing_aside(), self.outbuf_lock:
                while self.connected and self.total_outbufs_len > self.adj.outbuf_high_watermark:
                    self.server.pull_trigger()
                    self.outbuf_lock.wait()

    def handle_close(self) -> None:
        super().handle_close()
        if self.request:
            self.request.close()  # which deletes what has arrived of it


def _room_for_connections() -> int:
    """How many connections fit under the limit on open files: each may have a file open too."""
    if sys.platform == "win32":
        return 500  # select() takes 512
    import resource

    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return MOST_CONNECTIONS if soft == resource.RLIM_INFINITY else min(MOST_CONNECTIONS, soft // 3)
