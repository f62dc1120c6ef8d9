from django import forms

from apps.evaluation.models import Representation


class EvaluationForm(forms.Form):
    representation = forms.ChoiceField(
        required=False,
        label="Describe pictures by",
        label_suffix="",
        choices=[("", "What search uses"), *Representation.choices],
    )
    fusions = forms.BooleanField(
        required=False, label="Also compare the six ways to join shape and colour (takes minutes)"
    )
