# The site, two Celery workers, Redis and PostgreSQL. docs/deployment.md says how to start them.
name: lookalike

x-lookalike: &lookalike
  build: .
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgresql://lookalike:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/lookalike
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    # Passed on from .env, where set.
    LOOKALIKE_CLOSER_LOOK:
    LOOKALIKE_EXCLUDE:
    LOOKALIKE_HOSTS:
    LOOKALIKE_MEGAPIXELS:
    LOOKALIKE_MODEL:
    LOOKALIKE_PROXY:
    LOOKALIKE_RATE:
    LOOKALIKE_ROOTS:
    LOOKALIKE_TABLE_MB:
    LOOKALIKE_THREADS:
    LOOKALIKE_UPLOAD_GB:
    LOOKALIKE_URL:
    LOOKALIKE_WATCH:
  volumes: ["data:/data", "cache:/cache"]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

x-checks: &checks
  interval: 10s
  timeout: 10s
  retries: 5
  start_period: 60s

services:
  web:
    <<: *lookalike
    command: [lookalike, serve, --host, 0.0.0.0, --no-browser]
    ports: ["${LOOKALIKE_LISTEN:-127.0.0.1:8000}:8000"]
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/healthz')"]

  worker:
    <<: *lookalike
    command: [lookalike, worker, --pulse, /tmp/pulse]
    deploy: {replicas: 2}
    stop_grace_period: 1m
    healthcheck:
      <<: *checks
      test: [CMD-SHELL, "find /tmp/pulse -mmin -1 | grep -q ."]

  # It keeps nothing on disk, because the jobs are in PostgreSQL.
  redis:
    image: redis:7-alpine
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      <<: *checks
      test: [CMD-SHELL, "redis-cli -p 6379 ping | grep -q PONG"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: lookalike
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      POSTGRES_INITDB_ARGS: --locale=C.UTF-8  # names then sort as they do in SQLite
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      <<: *checks
      test: [CMD, pg_isready, -q, -h, 127.0.0.1, -p, "5432", -U, lookalike]

volumes:
  cache:
  data:
  database:
