name: Deploy
on:
  push:
    branches: [main]
permissions:
  contents: read
  id-token: write
jobs:
  staging:
    if: vars.PULUMI_BACKEND_URL != ''
    uses: ./.github/workflows/up.yml
    with:
      stack: staging
  prod:
    needs: staging
    uses: ./.github/workflows/up.yml
    with:
      stack: prod
