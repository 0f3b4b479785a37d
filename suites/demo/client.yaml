# The reference client, a fresh process for each operation, with waits short enough for a demonstration.
client:
  policy:
    timeout: 1s
    retry: {attempts: 3, first: 100ms, factor: 2, jitter: true, on_4xx: false}
    retry_writes: true
    keys_from_event: true
    max_connections: 6
    rate: 25/500ms
    cache: true
  controls:
    read:
      command: >-
        exec "$HOOKGAUGE_SELF" reference client read "$HOOKGAUGE_ENDPOINT_URL"
        --timeout 1s --retry-first 100ms --cache "$HOOKGAUGE_DATA_DIR/cache"
    write:
      command: >-
        exec "$HOOKGAUGE_SELF" reference client write "$HOOKGAUGE_ENDPOINT_URL" '{"amount": 100}'
        --timeout 1s --retry-first 100ms --cache "$HOOKGAUGE_DATA_DIR/cache" --key "$HOOKGAUGE_EVENT_ID"
    fan_out:
      command: >-
        exec "$HOOKGAUGE_SELF" reference client fan-out "$HOOKGAUGE_ENDPOINT_URL" "$HOOKGAUGE_COUNT"
        --timeout 1s --retry-first 100ms --rate 50 --token-url "$HOOKGAUGE_DOWNSTREAM_URL/token" --client-id demo
