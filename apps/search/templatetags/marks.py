from django import template

from lookalike.colour import paint_named
from lookalike.ranking.query import Mark

register = template.Library()

ROLES = {
    Mark.LIKE: "Pick",
    Mark.CONTENT: "Pick for content",
    Mark.COLOUR: "Pick for colours",
    Mark.UNLIKE: "Not this",
}


@register.filter
def role(mark: Mark) -> str:
    return ROLES[mark]


@register.filter
def fill(paint: str | None) -> str:
    """For an SVG shape, which can take any colour without the inline style that the policy forbids."""
    return f"#{bytes(paint_named(paint)).hex()}" if paint else "none"
