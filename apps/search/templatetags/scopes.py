from django import template

from apps.search.query.scope import Scope

register = template.Library()


@register.simple_tag(takes_context=True)
def scoped(context: template.Context, view: str, *arguments: object) -> str:
    """Like `url`, for a page that stays within the search's collection, or within all of them."""
    scope: Scope = context["scope"]
    return scope.url(view, *arguments)
