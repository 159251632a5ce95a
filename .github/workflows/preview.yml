name: Preview
on: pull_request
permissions: {}
concurrency:
  group: preview-${{ github.event.number }}
  cancel-in-progress: true
jobs:
  preview:
    # A preview runs the pull request's code with the stacks' secrets, so never that of a fork.
    if: vars.PULUMI_BACKEND_URL != '' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      id-token: write
      pull-requests: write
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
      - run: .github/scripts/preview review staging prod
      # An earlier comment must not stay up as if it described this commit.
      - if: ${{ !cancelled() && hashFiles('report.md') == '' }}
        run: echo "**Preview failed** before it began. See the workflow's log." > report.md
      - if: ${{ !cancelled() }}
        uses: marocchino/sticky-pull-request-comment@v2
        with:
          header: spark-platform-preview
          path: report.md
