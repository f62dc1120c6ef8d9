from django import template

from lookalike.colour import paint_named
from lookalike.imaging.cropping import Box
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
def path_around(box: Box | None) -> str:
    """For an SVG path in a picture that is 100 wide and 100 high."""
    return "M{0:g} {1:g}H{2:g}V{3:g}H{0:g}z".format(*(100 * side for side in box)) if box else ""


@register.filter
def fill(paint: str | None) -> str:
    """For an SVG shape, which can take any colour without the inline style that the policy forbids."""
    return f"#{bytes(paint_named(paint)).hex()}" if paint else "none"
