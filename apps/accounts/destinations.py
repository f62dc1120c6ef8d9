"""Where to send someone after a detour. It is never another site."""

from urllib.parse import urlsplit

from django.http import HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme


def destination(request: HttpRequest, otherwise: str = "/") -> str:
    """The page that the address names in `next`."""
    wish = request.GET.get("next", "")
    return wish if wish.startswith("/") and url_has_allowed_host_and_scheme(wish, None) else otherwise


def previous_page(request: HttpRequest) -> str:
    """The page whose link led here. A search's address changes after it is rendered, so no link could say."""
    referrer = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(referrer, request.get_host()):
        return "/"
    return urlsplit(referrer)._replace(scheme="", netloc="").geturl()
