# Approves in one job and runs in another. Both sign keyless, each under an identity of its own.
name: two jobs
on:
  push:
    branches: [main]
permissions: {}

jobs:
  agent:
    uses: OWNER/signoff/.github/workflows/pipeline.yml@REF
    permissions: {contents: read, id-token: write, packages: write}
    secrets:
      NVIDIA_API_KEY: ${{ secrets.NVIDIA_API_KEY }}

  deploy:
    needs: agent
    if: needs.agent.outputs.verdict == 'pass'
    runs-on: ubuntu-latest
    steps:
      - run: echo "deploying $IMAGE"
        env:
          IMAGE: ${{ needs.agent.outputs.image }}
