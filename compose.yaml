# memtend for a team. This file has not been run with Docker: see docs/server.md.
name: memtend

x-memtend: &memtend
  build: .
  init: true
  restart: unless-stopped
  environment:
    MEMTEND_DB: postgresql://memtend@database/memtend
    PGPASSWORD: ${DATABASE_PASSWORD:?Put DATABASE_PASSWORD in .env}
  env_file:
    - path: memtend.env # further settings, such as MEMTEND_LLM_MODEL
      required: false
  volumes:
    - state:/data # backups, caches and the embedder
  depends_on:
    database:
      condition: service_healthy

services:
  database:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    shm_size: 1gb # for parallel index builds
    environment:
      POSTGRES_USER: memtend
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?Put DATABASE_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, memtend]
      interval: 2s
      retries: 30

  server:
    <<: *memtend
    command: [serve, --host, 0.0.0.0, --url, "${PUBLIC_URL:-http://localhost:8765}", --no-worker]
    ports:
      - 127.0.0.1:8765:8765 # for a TLS proxy on this machine
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8765/healthz')"]
      interval: 15s
      start_period: 30s

  worker:
    <<: *memtend
    command: [worker]
    stop_grace_period: 1m
    deploy:
      replicas: 2

volumes:
  database:
  state:
