"""Seeing a request as the reverse proxy saw it."""

from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from retrieval_site.headers import Handler


def forwarded(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if settings.PROXIES:
            hops = request.headers.get("X-Forwarded-For", "").split(",")
            request.META["REMOTE_ADDR"] = _client(request.META["REMOTE_ADDR"], hops)
        if settings.SECURE_SSL_REDIRECT:
            # Assumed unless denied, so that a proxy that does not say causes no endless redirect.
            plain = request.headers.get("X-Forwarded-Proto") == "http"
            request.META["wsgi.url_scheme"] = "http" if plain else "https"
        return get_response(request)

    return middleware


def _client(peer: str, hops: list[str]) -> str:
    """The nearest address that is not a proxy of ours. Anything before it is the client's own claim."""
    for hop in reversed(hops):
        try:
            if not any(ip_address(peer) in network for network in settings.PROXIES):
                break
            peer = str(ip_address(hop.strip()))
        except ValueError:
            break
    return peer
