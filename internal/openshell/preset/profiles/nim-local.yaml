id: nim-local
display_name: Local NIM
description: A NIM on the gateway's own machine that asks for no key
category: inference
inference_capable: true
credentials: []
endpoints:
  - host: host.openshell.internal
    port: 8000
    protocol: rest
    enforcement: enforce
    rules:
      - allow: {method: GET, path: /v1/models}
      - allow: {method: POST, path: /v1/chat/completions}
      - allow: {method: POST, path: /v1/responses}
      - allow: {method: POST, path: /v1/embeddings}
# The programs that may call it, by their real paths in the image. Their child processes may too.
binaries: [/usr/local/bin/node, /usr/bin/node, "/usr/local/bin/python3*", "/usr/bin/python3*"]
