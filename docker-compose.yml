# Temporal on PostgreSQL, its web UI, two Slipway workers and the simulated clouds.
#
#   make up
#   export TEMPORAL_ADDRESS=127.0.0.1:7233 SLIPWAY_UI_URL=http://127.0.0.1:8233 SLIPWAY_SIM_URL=http://127.0.0.1:8600
#   bin/slipway apply -f examples --yes
#
# Nothing here asks who is calling, so ports are published on loopback alone.
# Read docs/operations.md before you give the workers real credentials.
name: slipway

x-password: &password ${POSTGRES_PASSWORD:-temporal}

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 12
  start_period: 30s

x-slipway: &slipway
  build:
    context: .
    args:
      VERSION: ${SLIPWAY_VERSION:-dev}
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-worker: &worker
  <<: *slipway
  command: [worker, --workers, "2", --metrics-listen, ":9090"]
  environment:
    TEMPORAL_ADDRESS: temporal:7233
    SLIPWAY_SIM_URL: http://sim:8600
  # Writes in flight get 20 s to finish.
  stop_grace_period: 30s
  depends_on:
    namespace: {condition: service_completed_successfully}
    sim: {condition: service_healthy}
  healthcheck:
    <<: *health
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/healthz"]

services:
  postgres:
    image: postgres:16.10-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: *password
    # Each of Temporal's four services keeps pools of its own.
    command: [postgres, -c, max_connections=200]
    volumes:
      - postgres:/var/lib/postgresql/data
    networks: [database]
    healthcheck:
      <<: *health
      # Over TCP, which stays closed while the image sets up a new database.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, temporal]

  schema:
    image: temporalio/admin-tools:1.32.1
    command: [sh, /deploy/schema.sh]
    environment:
      SQL_HOST: postgres
      SQL_PORT: "5432"
      SQL_USER: temporal
      PGPASSWORD: *password
    volumes:
      - ./deploy:/deploy:ro
    networks: [database]
    depends_on:
      postgres: {condition: service_healthy}

  temporal:
    image: temporalio/server:1.32.1
    restart: unless-stopped
    environment:
      DB: postgres12
      POSTGRES_SEEDS: postgres
      DB_PORT: "5432"
      POSTGRES_USER: temporal
      # The driver reads this as it is. POSTGRES_PWD is pasted into YAML and then a URL, which a quote or a space breaks.
      PGPASSWORD: *password
      # Fixed at the first start.
      NUM_HISTORY_SHARDS: "16"
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /deploy/dynamicconfig.yaml
      TEMPORAL_ALLOW_NO_AUTH: "true"
      TEMPORAL_VERSION_CHECK_DISABLED: "1"
      LOG_LEVEL: warn
    volumes:
      - ./deploy:/deploy:ro
    networks: [default, database]
    ports: ["127.0.0.1:7233:7233"]
    depends_on:
      schema: {condition: service_completed_successfully}
    healthcheck:
      <<: *health
      test: [CMD, nc, -z, 127.0.0.1, "7233"]

  namespace:
    image: temporalio/admin-tools:1.32.1
    command: [sh, /deploy/namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    volumes:
      - ./deploy:/deploy:ro
    depends_on:
      temporal: {condition: service_healthy}

  ui:
    image: temporalio/ui:2.54.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DISABLE_WRITE_ACTIONS: "true"
      TEMPORAL_DISABLE_NEWS_FETCH: "true"
      TEMPORAL_NOTIFY_ON_NEW_VERSION: "false"
    ports: ["127.0.0.1:8233:8080"]
    depends_on:
      namespace: {condition: service_completed_successfully}
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/healthz"]

  sim:
    <<: *slipway
    command: [sim, --listen, "0.0.0.0:8600", --dir, /home/slipway/sim]
    volumes:
      - sim:/home/slipway
    ports: ["127.0.0.1:8600:8600"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8600/_sim/faults"]

  worker-1:
    <<: *worker
    ports: ["127.0.0.1:9091:9090"]

  worker-2:
    <<: *worker
    ports: ["127.0.0.1:9092:9090"]

networks:
  database:
    internal: true

volumes:
  postgres:
  sim:
