title: Twitch EventSub
docs: https://dev.twitch.tv/docs/eventsub/handling-webhook-events
signature:
  algorithm: hmac-sha256
  content: "{id}{timestamp}{body}"
  encoding: hex
  header: Twitch-Eventsub-Message-Signature
  version: sha256
  timestamp: {header: Twitch-Eventsub-Message-Timestamp, unit: rfc3339}
  tolerance: 10m
  id_header: Twitch-Eventsub-Message-Id
delivery:
  ack_within: 5s
  ack_assumed: true
  retries: true
  headers:
    - {name: Twitch-Eventsub-Message-Type, value: notification}
    - {name: Twitch-Eventsub-Subscription-Type, value: channel.follow}
    - {name: Twitch-Eventsub-Subscription-Version, value: "2"}
  attempt_headers:
    - {name: Twitch-Eventsub-Message-Retry, value: "{retry}"}
demands: [reject-whitespace-change, accept-any-json]
event:
  sample: '{"subscription":{"id":"f1c2a387-161a-49f9-a165-0f21d7a4e1c4","status":"enabled","type":"channel.follow","version":"2","condition":{"broadcaster_user_id":"1001"},"transport":{"method":"webhook","callback":"https://example.com/webhooks"},"created_at":"2026-01-01T00:00:00.000Z","cost":0},"event":{"user_id":"${HOOKGAUGE_OBJECT_ID}","user_login":"${HOOKGAUGE_EVENT_ID}","user_name":"sample","broadcaster_user_id":"1001","followed_at":"2026-01-01T00:00:00.000Z"}}'
  id: {header: Twitch-Eventsub-Message-Id, shape: "{uuid}"}
  object_id: {path: event.user_id, shape: "{int}"}
  type: {header: Twitch-Eventsub-Subscription-Type, path: subscription.type}
  time: {path: event.followed_at, unit: rfc3339}
  text: {path: event.user_name}
handshakes:
  - name: webhook_callback_verification
    signed: true
    headers:
      - {name: Twitch-Eventsub-Message-Type, value: webhook_callback_verification}
    body: '{"challenge":"{challenge}","subscription":{"id":"f1c2a387-161a-49f9-a165-0f21d7a4e1c4","status":"webhook_callback_verification_pending","type":"channel.follow","version":"2","condition":{"broadcaster_user_id":"1001"},"transport":{"method":"webhook","callback":"https://example.com/webhooks"},"created_at":"2026-01-01T00:00:00.000Z","cost":0}}'
    when: [{header: Twitch-Eventsub-Message-Type, is: webhook_callback_verification}, {path: challenge}]
    challenge: {path: challenge}
    answers: [{status: 200, body: "{challenge}"}]
