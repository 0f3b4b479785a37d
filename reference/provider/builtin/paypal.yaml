title: PayPal
docs: https://developer.paypal.com/api/rest/webhooks/rest/
notes: The webhook's id is signed. It is `WEBHOOK_ID` until `signature.endpoint_id` gives yours. The body is covered only by its CRC32.
signature:
  algorithm: rsa-v1_5-sha256
  content: "{header:PAYPAL-TRANSMISSION-ID}|{timestamp}|{endpoint_id}|{body_crc32}"
  encoding: base64
  endpoint_id: WEBHOOK_ID
  key: {encoding: certificate, subject: messageverificationcerts.sandbox.paypal.com}
  key_id: hookgauge
  key_url: {header: PAYPAL-CERT-URL, is: "https://api.sandbox.paypal.com/v1/notifications/certs/CERT-{key_id}"}
  header: PAYPAL-TRANSMISSION-SIG
  timestamp: {header: PAYPAL-TRANSMISSION-TIME, unit: rfc3339}
  tolerance: 15m
key_service:
  hosts: [api.sandbox.paypal.com, api-m.sandbox.paypal.com, api.paypal.com, api-m.paypal.com]
  routes:
    - {path: "/v1/notifications/certs/CERT-{key_id}", body: "{certificate}"}
    - {path: /v1/oauth2/token, body: '{"access_token":"unused","token_type":"Bearer","expires_in":32400}'}
    - path: /v1/notifications/verify-webhook-signature
      body: '{"verification_status":"SUCCESS"}'
      verifies:
        headers: {PAYPAL-TRANSMISSION-ID: transmission_id, PAYPAL-TRANSMISSION-TIME: transmission_time, PAYPAL-TRANSMISSION-SIG: transmission_sig}
        body: webhook_event
        refusal: '{"verification_status":"FAILURE"}'
stories:
  payments: [PAYMENT.CAPTURE.COMPLETED, PAYMENT.SALE.COMPLETED]
  payment_ids: [resource.id]
delivery:
  ack_within: 10s
  ack_assumed: true
  retries: true
  retries_for: 72h
  headers:
    - {name: PAYPAL-AUTH-ALGO, value: SHA256withRSA}
  attempt_headers:
    - {name: PAYPAL-TRANSMISSION-ID, value: "{uuid}"}
event:
  sample: '{"id":"${HOOKGAUGE_EVENT_ID}","event_version":"1.0","create_time":"2026-01-01T00:00:00.000Z","resource_type":"capture","resource_version":"2.0","event_type":"PAYMENT.CAPTURE.COMPLETED","summary":"sample","resource":{"id":"${HOOKGAUGE_OBJECT_ID}","status":"COMPLETED","amount":{"currency_code":"USD","value":"20.00"},"final_capture":true,"create_time":"2026-01-01T00:00:00Z","update_time":"2026-01-01T00:00:00Z","links":[]},"links":[]}'
  id: {path: id, shape: "WH-{upper:17}-{upper:17}"}
  object_id: {path: resource.id, shape: "{upper:17}"}
  type: {path: event_type}
  once: ["*.COMPLETED", "*.CREATED", "*.DENIED"]
  time: {path: create_time, unit: rfc3339}
  text: {path: summary}
