id: nvidia-native
display_name: NVIDIA API Catalog
description: Models hosted by NVIDIA, through the OpenAI-style API
category: inference
inference_capable: true
credentials:
  - name: api_key
    env_vars: [NVIDIA_API_KEY]
    required: true
    auth_style: bearer
    header_name: authorization
discovery:
  credentials: [api_key]
endpoints:
  - host: integrate.api.nvidia.com
    port: 443
    protocol: rest
    enforcement: enforce
    rules:
      - allow: {method: GET, path: /v1/models}
      - allow: {method: POST, path: /v1/chat/completions}
      - allow: {method: POST, path: /v1/responses}
      - allow: {method: POST, path: /v1/embeddings}
# The programs that may call it, by their real paths in the image. Their child processes may too.
binaries: [/usr/local/bin/node, /usr/bin/node, "/usr/local/bin/python3*", "/usr/bin/python3*"]
