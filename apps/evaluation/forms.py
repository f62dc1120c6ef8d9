from django import forms

from apps.evaluation.models import Representation, Study
from apps.library.typed_text import TypedField


class EvaluationForm(forms.Form):
    representation = forms.ChoiceField(
        required=False,
        label="Describe pictures by",
        choices=[("", "What search uses"), *Representation.choices],
    )
    fusions = forms.BooleanField(
        required=False, label="Also compare the six ways to join shape and colour (takes minutes)"
    )
    searcher = forms.FileField(
        required=False,
        label="The simulated searcher's eyes",
        help_text="A .npz of “paths” and “vectors” from another model, by which it judges likeness. "
        "Without it the searcher sees as ranking does, and figures are optimistic.",
        widget=forms.FileInput({"accept": ".npz"}),
    )


class StudyForm(forms.Form):
    kind = forms.ChoiceField(label="Study", choices=Study.Kind.choices)
    rounds = forms.IntegerField(
        label="Rounds to find a picture in",
        help_text="As in the paper, the visual-only system gets twice as many.",
        initial=5,
        min_value=1,
        max_value=50,
    )


class RoundForm(forms.Form):
    text = TypedField(label="Words", required=False, max_length=200)
    weight = forms.FloatField(label="The slider", required=False, min_value=0, max_value=1)
