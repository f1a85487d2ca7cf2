#!/bin/sh
# A sample that takes your agent's place until the chain passes once.
set -eu
echo "The agent ran, with this prompt: $(cat /sandbox/prompt.md)"
