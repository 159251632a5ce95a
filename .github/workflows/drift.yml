name: Drift
on:
  schedule:
    - cron: 17 5 * * *
  workflow_dispatch:
permissions:
  contents: read
  id-token: write
jobs:
  drift:
    if: vars.PULUMI_BACKEND_URL != ''
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/connect
        with:
          role: ${{ vars.PREVIEW_ROLE_ARN }}
          region: ${{ vars.AWS_REGION }}
          stacks: staging prod
      - run: .github/scripts/preview drift staging prod
      - if: ${{ !cancelled() }}
        run: .github/scripts/status staging prod
