id: anthropic-native
display_name: Anthropic
description: Models hosted by Anthropic, through the Messages API
category: inference
inference_capable: true
credentials:
  - name: api_key
    env_vars: [ANTHROPIC_API_KEY]
    required: true
    auth_style: header
    header_name: x-api-key
discovery:
  credentials: [api_key]
endpoints:
  - host: api.anthropic.com
    port: 443
    protocol: rest
    enforcement: enforce
    rules:
      - allow: {method: GET, path: /v1/models}
      - allow: {method: POST, path: /v1/messages}
      - allow: {method: POST, path: /v1/messages/count_tokens}
# The programs that may call it, by their real paths in the image. Their child processes may too.
binaries: [/usr/local/bin/node, /usr/bin/node, "/usr/local/bin/python3*", "/usr/bin/python3*"]
