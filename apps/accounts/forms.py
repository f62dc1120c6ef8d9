from typing import Any

from django import forms
from django.contrib.auth.forms import SetPasswordForm, UsernameField
from django.contrib.auth.models import User

from apps.accounts.passwords import ThrottledError, password_owner


def _password_field(label: str) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "current-password"})
    return forms.CharField(label=label, strip=False, widget=widget)


class SignInForm(forms.Form):
    username = UsernameField(label="Name", max_length=150, widget=forms.TextInput({"autofocus": True}))
    password = _password_field("Password")

    def __init__(self, data: Any, address: str) -> None:
        super().__init__(data)
        self.address = address

    def clean(self) -> None:
        if self.errors:
            return
        try:
            self.user = password_owner(**self.cleaned_data, address=self.address)
        except ThrottledError as error:
            raise forms.ValidationError(str(error), "throttled") from error
        if not self.user:
            raise forms.ValidationError("The name or the password is wrong.")


class PasswordForm(SetPasswordForm):
    current = _password_field("Current password")
    field_order = ["current"]

    def __init__(self, user: User, data: Any, address: str, *, by_link: bool) -> None:
        super().__init__(user, data)
        self.address = address
        self.fields["new_password1"].help_text = "At least 10 characters, and not a common one."
        self.fields["new_password2"].label, self.fields["new_password2"].help_text = "Once more", ""
        if by_link or not user.has_usable_password():  # a link is how a forgotten password is replaced
            del self.fields["current"]

    def clean_current(self) -> None:
        try:
            if not password_owner(self.user.username, self.cleaned_data["current"], self.address):
                raise forms.ValidationError("That is not your current password.")
        except ThrottledError as error:
            raise forms.ValidationError(str(error)) from error


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, label="What is it for?")


class NewUserForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["username", "is_staff"]
        field_classes = {"username": UsernameField}
        labels = {
            "username": "Name",
            "is_staff": "Admin: sees every collection, and manages them and the users",
        }
        help_texts = {"username": "Letters, digits and @ . + - _", "is_staff": ""}

    def clean_username(self) -> str:
        name = self.cleaned_data["username"]
        if User.objects.filter(username__iexact=name).exists():
            raise forms.ValidationError("That name is taken.")
        return name

    def save(self, commit: bool = True) -> User:
        self.instance.set_unusable_password()
        return super().save(commit)
