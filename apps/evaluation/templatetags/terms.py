from django import template

from apps.evaluation.glossary import MEANINGS

register = template.Library()


@register.filter
def meaning(term: str) -> str:
    return MEANINGS.get(term, "")


@register.inclusion_tag("evaluation/_terms.html")
def terms(*names: str) -> dict[str, object]:
    return {"terms": [(name, MEANINGS[name]) for name in names]}
