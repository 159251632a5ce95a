name: Connect
description: Installs the program, logs in to the cloud by OIDC, and gives each stack a kubeconfig context of its name
inputs:
  role:
    description: The AWS role to assume
    required: true
  region:
    description: The region of the clusters
    required: true
  stacks:
    description: Stack names, separated by spaces. Each has an EKS cluster named spark-<stack>
    required: true
runs:
  using: composite
  steps:
    - uses: actions/setup-node@v4
      with:
        node-version: 24
        cache: npm
    - uses: pulumi/actions@v6
    - run: npm ci
      shell: bash
    - uses: aws-actions/configure-aws-credentials@v4
      with:
        role-to-assume: ${{ inputs.role }}
        aws-region: ${{ inputs.region }}
    - run: for stack in $STACKS; do aws eks update-kubeconfig --name "spark-$stack" --alias "$stack"; done
      shell: bash
      env:
        STACKS: ${{ inputs.stacks }}
