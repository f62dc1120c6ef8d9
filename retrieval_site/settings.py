"""Settings. docs/settings.md describes those that come from the environment."""

import hashlib
import os
from pathlib import Path

import platformdirs

from lookalike import DEFAULT_MEGAPIXELS, DEFAULT_MODEL
from retrieval_site import environment

DATA_FOLDER = environment.folder("LOOKALIKE_DATA", platformdirs.user_data_path("lookalike"))
MODEL_CACHE = environment.folder("LOOKALIKE_CACHE", platformdirs.user_cache_path("lookalike"))
MODEL = os.environ.get("LOOKALIKE_MODEL") or DEFAULT_MODEL
THREADS = environment.whole_number("LOOKALIKE_THREADS", environment.usable_cores(), least=1)
TABLE_BUDGET = environment.whole_number("LOOKALIKE_TABLE_MB", 512, least=0) * 10**6
LEARNING_DELAY = 10  # seconds without an edit, after which models are fitted again
ROOTS = [
    Path(root).expanduser().resolve()
    for root in os.environ.get("LOOKALIKE_ROOTS", "").split(os.pathsep)
    if root
]
EXCLUDE = environment.patterns("LOOKALIKE_EXCLUDE")
WATCH = bool(environment.whole_number("LOOKALIKE_WATCH", 1, least=0))  # folders that are indexed in place
CLOSER_LOOK = bool(environment.whole_number("LOOKALIKE_CLOSER_LOOK", 1, least=0))
MAX_UPLOAD = environment.whole_number("LOOKALIKE_UPLOAD_GB", 500, least=1) * 10**9  # one file, sent in chunks
environment.whole_number("LOOKALIKE_MEGAPIXELS", DEFAULT_MEGAPIXELS, least=1)  # lookalike.imaging reads it
MAX_REQUEST = 100 * 10**6
MAX_EXAMPLE = 60 * 10**6
ANONYMOUS_RATE = environment.whole_number("LOOKALIKE_RATE", 6000, least=0)  # requests a minute, per address
PROXIES = environment.networks("LOOKALIKE_PROXY")

REDIS_URL = environment.redis()

# BLAS and OpenMP read this when they load, which is after the settings.
os.environ.setdefault("OMP_NUM_THREADS", str(THREADS))

DATA_FOLDER.mkdir(mode=0o700, parents=True, exist_ok=True)
SCRATCH_FOLDER = DATA_FOLDER / "scratch"
SCRATCH_FOLDER.mkdir(exist_ok=True)

SECRET_KEY = environment.stored_secret(DATA_FOLDER / "secret.key")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *environment.words("LOOKALIKE_HOSTS")]

SITE_URL = ""
if _site := environment.url("LOOKALIKE_URL", ("http", "https"), "/?", "https://HOST, with no path"):
    _host = _site.netloc.lower().removesuffix(":443" if _site.scheme == "https" else ":80")
    SITE_URL = f"{_site.scheme}://{_host}"
    ALLOWED_HOSTS.append(_host.removesuffix(f":{_site.port}"))
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
    if _site.scheme == "https":
        SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
        SECURE_SSL_HOST = _host
        SECURE_HSTS_SECONDS = 365 * 24 * 3600
        # HSTS for subdomains, and preloading, would bind sites that are not ours.
        SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "ninja",  # for the API's docs page
    "apps.accounts",
    "apps.jobs",
    "apps.library",
    "apps.indexing",
    "apps.search",
    "apps.evaluation",
    "apps.upkeep",
    "retrieval_site",
]
MIDDLEWARE = [
    "retrieval_site.errors.api_errors_as_json",
    "retrieval_site.proxy.forwarded",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "retrieval_site.headers.page_policy",
    "retrieval_site.headers.refuse_nul",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "apps.accounts.rate.limit_anonymous",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "retrieval_site.urls"

DATABASES = {
    "default": environment.postgresql()
    or {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_FOLDER / "lookalike.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # A deferred transaction that later writes fails at once instead of waiting its turn.
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            "init_command": f"PRAGMA journal_mode={environment.sqlite_journal()}",
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# The wheel holds templates and static files inside this package; a checkout holds them beside it.
_package = Path(__file__).resolve().parent
_assets = _package if (_package / "templates").is_dir() else _package.parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True

LOGIN_URL = "sign_in"
_validation = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_validation}.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": f"{_validation}.UserAttributeSimilarityValidator"},
    {"NAME": f"{_validation}.CommonPasswordValidator"},
    {"NAME": f"{_validation}.NumericPasswordValidator"},
]
SESSION_COOKIE_AGE = 90 * 24 * 3600
# Browsers share cookies between ports, so each data folder names its own.
SESSION_COOKIE_NAME = f"lookalike-{hashlib.sha256(SECRET_KEY.encode()).hexdigest()[:8]}"

FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.TemporaryFileUploadHandler"]
FILE_UPLOAD_TEMP_DIR = SCRATCH_FOLDER
DATA_UPLOAD_MAX_MEMORY_SIZE = MAX_REQUEST  # a query may hold pictures, in base64
DATA_UPLOAD_MAX_NUMBER_FIELDS = 2000

TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler", "level": "ERROR"}},
    "root": {"handlers": ["console"]},
    "loggers": {"django.security.DisallowedHost": {"level": "CRITICAL"}},
}
