version: 1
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
  github_read:
    endpoints:
      - host: api.github.com
        port: 443
        protocol: rest
        enforcement: enforce
        rules:
          - allow:
              method: GET
              path: /repos/acme/app
          - allow:
              method: GET
              path: /repos/acme/app/**
    binaries:
      - path: /usr/bin/gh
