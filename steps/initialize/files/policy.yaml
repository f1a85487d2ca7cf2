# What the agent may touch. Its provider adds the way to the model, and nothing else can be reached until you add a
# rule. After a run, signoff policy suggest proposes rules for what was blocked.
version: 1
filesystem_policy:
  read_only: [/usr, /bin, /lib, /etc, /app, /var/log, /proc, /dev/urandom]
  read_write: [/sandbox, /tmp, /dev/null]
landlock:
  compatibility: hard_requirement
# network_policies:
#   github:
#     endpoints:
#       - {host: api.github.com, port: 443, protocol: rest, enforcement: enforce, access: read-only}
#     binaries: [{path: /usr/local/bin/node}]
