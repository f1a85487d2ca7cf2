version: 1
filesystem_policy:
  read_only: [/usr, /bin, /lib, /etc, /app, /opt/venv, /var/log, /proc, /dev/urandom]
  read_write: [/sandbox, /app/.sportsclaw, /tmp, /dev/null]
landlock:
  compatibility: hard_requirement
process: {run_as_user: sandbox, run_as_group: sandbox}
network_policies:
  # The sports data comes through Python. Node reaches only the model, by the provider's rule.
  scores:
    endpoints:
      - {host: site.api.espn.com, port: 443, protocol: rest, enforcement: enforce, access: read-only}
      - {host: sports.core.api.espn.com, port: 443, protocol: rest, enforcement: enforce, access: read-only}
    binaries: [{path: "/usr/bin/python3*"}]
