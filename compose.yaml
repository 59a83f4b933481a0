# A server, two workers and PostgreSQL. See docs/cluster.md.

x-node: &node
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    database: { condition: service_healthy }
  environment:
    MUSTER_DATABASE_URL: postgres://muster:${POSTGRES_PASSWORD:?choose one of letters and digits}@database/muster
    REPOSITORY: ${REPOSITORY:?give the git URL of the project}
    ANTHROPIC_API_KEY:
    OPENAI_API_KEY:
    GEMINI_API_KEY:
  configs:
    - { source: settings, target: /data/home/config.yaml }
  # Each node has a clone and a home of its own, in its own volume.
  entrypoint:
    - tini
    - --
    - sh
    - -c
    - '{ test -d project/.git || git clone -- "$$REPOSITORY" project; } && exec muster "$$@" --dir project'
    - sh

services:
  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: muster
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, muster]
      interval: 2s
      retries: 30

  server:
    <<: *node
    hostname: server
    command: [serve, --host, 0.0.0.0]
    ports: ["127.0.0.1:7420:7420"]
    volumes: [server:/data]

  worker-1:
    <<: *node
    hostname: worker-1
    command: [worker]
    volumes: [worker-1:/data]

  worker-2:
    <<: *node
    hostname: worker-2
    command: [worker]
    volumes: [worker-2:/data]

configs:
  settings:
    content: |
      isolation: worktree
      worktree: { remote: origin }

volumes:
  database:
  server:
  worker-1:
  worker-2:
