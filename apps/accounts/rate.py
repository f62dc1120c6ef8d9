"""The limit on anonymous requests. Counts are kept in memory, so that a refusal costs next to nothing."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable
from ipaddress import IPv6Address, ip_address, ip_network

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse

from apps.accounts.credentials import token_owner

WINDOW_SECONDS = 60


class Tally:
    """Requests by address in the present minute."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counts: Counter[str] = Counter()
        self._ends = -math.inf

    def wait(self, address: str, now: float) -> int:
        """Count a request. Returns 0 if it may go ahead, or else the seconds until one may."""
        with self._lock:
            if now >= self._ends:
                self._counts.clear()
                self._ends = now + WINDOW_SECONDS
            self._counts[address] += 1
            return math.ceil(self._ends - now) if self._counts[address] > settings.ANONYMOUS_RATE else 0


def limit_anonymous(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    tally = Tally()

    def middleware(request: HttpRequest) -> HttpResponse:
        if _is_limited(request) and (wait := tally.wait(client_address(request), time.monotonic())):
            detail = f"More than {settings.ANONYMOUS_RATE:,} requests a minute. Try again in {wait} s."
            headers = {"Retry-After": str(wait)}
            if request.path.startswith("/api/"):
                return JsonResponse({"detail": detail}, status=429, headers=headers)
            return HttpResponse(detail, "text/plain; charset=utf-8", status=429, headers=headers)
        return get_response(request)

    return middleware


def client_address(request: HttpRequest) -> str:
    """Who is asking. An IPv6 client has a whole /64 to choose from, so that counts as one."""
    try:
        address = ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return "unknown"
    if isinstance(address, IPv6Address) and not address.is_loopback:
        return str(address.ipv4_mapped or ip_network((int(address), 64), strict=False))
    return str(address)


def _is_limited(request: HttpRequest) -> bool:
    if not settings.ANONYMOUS_RATE or request.path == "/healthz":
        return False
    # Behind a proxy, everybody may seem to come from this machine.
    direct = not (settings.PROXIES or settings.SITE_URL)
    if direct and client_address(request).startswith(("127.", "::1")):
        return False
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    return not (request.user.is_authenticated or (scheme.lower() == "bearer" and token_owner(secret.strip())))
