# A sample deployment, written by signoff demo.
agent:
  id: spiffe://example.org/agent/release-bot
  issuer: spiffe://example.org/ci
  system-prompt: prompt.md
  model: {provider: example, id: sample-model}
  tools: tools.json
  control: {file: agent-control.yaml, mode: enforce}
image:
  name: registry.example.org/release-bot # the demo pushes to a registry of its own instead
  base: scratch
  files: [{from: app, to: /app}]
  lock-files: [app/package-lock.json]
  user: "1000"
approval:
  valid-for: 30d
sandbox:
  policy: policy.yaml
  command: [node, /app/index.js]
