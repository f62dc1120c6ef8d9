"""Checking passwords, with a throttle that every process shares through the database."""

from datetime import timedelta

from django.contrib.auth import authenticate
from django.contrib.auth.models import User
from django.utils import timezone

from apps.accounts.models import PasswordGuess
from lookalike.errors import UserError

WINDOW = timedelta(minutes=15)
PER_ACCOUNT = 10
PER_ADDRESS = 30


class ThrottledError(UserError):
    pass


def password_owner(username: str, password: str, address: str) -> User | None:
    """The active user with this name and password. Unknown names are throttled too, so none is given away."""
    guesses = PasswordGuess.objects
    guesses.filter(created__lt=timezone.now() - WINDOW).delete()
    guess = guesses.create(username=username.lower()[:150], address=address)  # first: rivals must count it
    at_account = guesses.filter(username=guess.username)
    if at_account.count() > PER_ACCOUNT or guesses.filter(address=address).count() > PER_ADDRESS:
        guess.delete()
        minutes = WINDOW.seconds // 60
        raise ThrottledError(f"Too many wrong passwords. Wait {minutes} minutes, or ask an admin for a link.")
    known = User.objects.filter(username__iexact=username).first()
    if user := authenticate(username=known.username if known else username, password=password):
        at_account.filter(address=address).delete()
    return user
