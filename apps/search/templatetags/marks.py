from django import template

from lookalike.ranking.query import Mark

register = template.Library()

ROLES = {
    Mark.LIKE: "Like it",
    Mark.CONTENT: "Like its content",
    Mark.COLOUR: "Like its colours",
    Mark.UNLIKE: "Not this",
}


@register.filter
def role(mark: Mark) -> str:
    return ROLES[mark]
