name: Up
on:
  workflow_call:
    inputs:
      stack:
        type: string
        required: true
jobs:
  up:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    environment: ${{ inputs.stack }}
    # One `up` for a stack at a time, and never one cut short.
    concurrency:
      group: up-${{ inputs.stack }}
      cancel-in-progress: false
    env:
      PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
      STACK: ${{ inputs.stack }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/connect
        with:
          role: ${{ vars.DEPLOY_ROLE_ARN }}
          region: ${{ vars.AWS_REGION }}
          stacks: ${{ inputs.stack }}
      - run: pulumi up --yes --stack "$STACK"
      - run: .github/scripts/status "$STACK"
