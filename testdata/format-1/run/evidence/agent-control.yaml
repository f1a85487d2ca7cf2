# no agent control specification
