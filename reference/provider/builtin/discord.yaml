title: Discord
docs: https://discord.com/developers/docs/interactions/overview
notes: The sample is an interaction. The private key is the 32-byte seed in hex.
signature:
  algorithm: ed25519
  content: "{timestamp}{body}"
  encoding: hex
  key: {encoding: hex}
  header: X-Signature-Ed25519
  timestamp: {header: X-Signature-Timestamp, unit: s}
  tolerance: 15m
delivery:
  ack_within: 3s
  reject_status: 401
demands: [reject-whitespace-change, accept-any-json]
event:
  sample: '{"id":"${HOOKGAUGE_EVENT_ID}","application_id":"120000000000001001","type":2,"token":"unused","version":1,"channel_id":"${HOOKGAUGE_OBJECT_ID}","data":{"id":"130000000000001001","name":"echo","type":1,"options":[{"name":"text","type":3,"value":"sample"}]}}'
  id: {path: id, shape: "{digits:18}"}
  object_id: {path: channel_id, shape: "{digits:18}"}
  type: {path: data.name}
  text: {path: data.options.0.value}
handshakes:
  - name: interaction ping
    signed: true
    body: '{"id":"{challenge}","application_id":"120000000000001001","type":1,"token":"unused","version":1}'
    when: [{path: type, is: "1"}, {path: event, absent: true}]
    answers:
      - {status: 200, body: '{"type":1}'}
      - {status: 204} # on an endpoint for webhook events, type 1 is an event
  - name: webhook event ping
    optional: true
    signed: true
    body: '{"version":1,"application_id":"120000000000001001","type":0}'
    when: [{path: type, is: "0"}]
    answers: [{status: 204}, {}]
