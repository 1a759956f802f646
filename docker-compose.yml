# PostgreSQL, Temporal and its UI, `serve`, and as many workers as you like. See docs/guide/deployment.md.
name: agent-control

x-control: &control
  build: .
  user: node
  # Reaps what a killed sandbox leaves behind.
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  # Control gives itself 60 seconds to checkpoint its sessions.
  stop_grace_period: 70s
  volumes:
    - control-data:/data
    - ./deploy/control.yaml:/etc/control/control.yaml:ro

x-temporal-job: &temporal-job
  image: temporalio/admin-tools:1.31.0
  restart: on-failure:5
  entrypoint: [/bin/sh]
  volumes: [./deploy/temporal:/deploy:ro]

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 6
  start_period: 2m

services:
  postgres:
    image: postgres:16.10-alpine
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: &database-password ${POSTGRES_PASSWORD:-temporal}
    volumes: [postgres-data:/var/lib/postgresql/data]
    healthcheck:
      <<: *health
      # Over TCP, because the server that initialises the database answers on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal]

  temporal-schema:
    <<: *temporal-job
    command: [/deploy/schema.sh]
    environment:
      SQL_PASSWORD: *database-password
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *database-password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: config/dynamicconfig/control.yaml
    volumes: [./deploy/temporal/dynamic-config.yaml:/etc/temporal/config/dynamicconfig/control.yaml:ro]
    # Whoever reaches Temporal or its UI is an operator.
    ports: ["127.0.0.1:7233:7233"]
    healthcheck:
      <<: *health
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
    depends_on:
      temporal-schema: { condition: service_completed_successfully }

  temporal-namespace:
    <<: *temporal-job
    command: [/deploy/namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: control
    depends_on:
      temporal: { condition: service_healthy }

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: control
    ports: ["127.0.0.1:8233:8080"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/"]
    depends_on:
      temporal: { condition: service_healthy }

  serve:
    <<: *control
    command: [serve, --config, /etc/control/control.yaml]
    # Variables without a value come from your shell or from .env.
    environment: [GITHUB_TOKEN, GITHUB_WEBHOOK_SECRET, CONTROL_API_TOKEN]
    security_opt: ["no-new-privileges:true"]
    ports: ["7410:7410", "127.0.0.1:7411:7411"]
    healthcheck:
      <<: *health
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:7411/readyz"]
    depends_on:
      temporal-namespace: { condition: service_completed_successfully }

  worker:
    <<: *control
    command: [worker, --config, /etc/control/control.yaml]
    scale: 2
    # The webhook secret and the API token are here so that a worker can keep them out of what it publishes.
    environment: [GITHUB_TOKEN, GITHUB_WEBHOOK_SECRET, CONTROL_API_TOKEN, OPENAI_API_KEY, ANTHROPIC_API_KEY]
    # Bubblewrap must create user namespaces and mount /proc, which Docker's default profiles forbid.
    security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined, "no-new-privileges:true"]
    healthcheck:
      <<: *health
      test: [CMD, /app/deploy/worker-health, /data]
    depends_on:
      # It prepares the shared volume and the namespace's search attributes.
      serve: { condition: service_healthy }

volumes:
  control-data:
  postgres-data:
