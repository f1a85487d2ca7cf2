filesystem_policy:
  include_workdir: true
  read_only:
    - /usr
    - /lib
    - /etc
    - /app
    - /var/log
    - /proc
    - /dev/urandom
  read_write:
    - /tmp
    - /dev/null
network_policies:
  _provider_models:
    binaries:
      - path: /usr/local/bin/node
      - path: /usr/bin/node
      - path: /usr/local/bin/python3*
      - path: /usr/bin/python3*
    endpoints:
      - enforcement: enforce
        host: integrate.api.nvidia.com
        port: 443
        protocol: rest
        rules:
          - allow:
              method: GET
              path: /v1/models
          - allow:
              method: POST
              path: /v1/chat/completions
          - allow:
              method: POST
              path: /v1/responses
          - allow:
              method: POST
              path: /v1/embeddings
    name: _provider_models
  github:
    binaries:
      - path: /usr/bin/node
    endpoints:
      - access: read-only
        enforcement: enforce
        host: api.github.com
        port: 443
        protocol: rest
    name: github
version: 1
