# One machine. The sign-in link is in `docker compose logs web`.
services:
  web:
    build: .
    restart: unless-stopped
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/data", "cache:/cache"]

volumes:
  data:
  cache:
