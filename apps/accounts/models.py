from django.conf import settings
from django.db import models


class Credential(models.Model):
    """A secret that stands for a user. Only its hash is stored."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True


class SignInLink(Credential):
    def __str__(self) -> str:
        return f"Sign-in link for {self.user}"


class ApiToken(Credential):
    name = models.CharField(max_length=100)

    def __str__(self) -> str:
        return self.name


class PasswordGuess(models.Model):
    """A recent try at a password that was wrong, or is still being checked."""

    username = models.CharField(max_length=150)
    address = models.CharField(max_length=50)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Guess at {self.username} from {self.address}"
