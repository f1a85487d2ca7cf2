version: 1
filesystem_policy:
  read_only: [/usr, /bin, /lib, /etc, /app, /var/log, /proc, /dev/urandom]
  read_write: [/sandbox, /tmp, /dev/null]
landlock:
  compatibility: hard_requirement
network_policies:
  # The provider adds the rule for the model.
  commits:
    endpoints:
      - host: api.github.com
        port: 443
        protocol: rest
        enforcement: enforce
        rules:
          - allow: {method: GET, path: /repos/NVIDIA/OpenShell/commits}
    binaries: [{path: /usr/local/bin/node}]
