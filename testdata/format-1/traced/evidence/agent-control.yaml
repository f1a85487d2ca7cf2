# A sample that stands for an Agent Control Specification. signoff binds its bytes and does not read it.
agent: release-bot
