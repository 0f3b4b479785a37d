# Two replicas of the reference sender on one SQLite file, with waits short enough for a demonstration.
# The controls and the policy come from its API.
sender:
  url: "http://127.0.0.1:${HOOKGAUGE_PORT}"
  start:
    replicas: 2
    command: >-
      exec "$HOOKGAUGE_SELF" reference sender
      --listen "127.0.0.1:$HOOKGAUGE_PORT" --db "$HOOKGAUGE_DATA_DIR/deliveries.db"
      --allow-private --timeout 1s --lease 1s
      --retry-attempts 4 --retry-first 100ms --retry-factor 2 --retry-max 400ms
