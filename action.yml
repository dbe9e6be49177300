name: resource-lint
description: Lint cluster resource configuration, and check that each request can be placed
branding:
  icon: server
  color: blue

inputs:
  paths:
    description: Files, directories and globs, apart by blanks or one on each line
    default: "."
  config:
    description: The config file. By default, .resource-lint.yaml in the working directory or above it
    default: ""
  working-directory:
    description: What the paths, the config and the SARIF file are relative to
    default: "."
  max-warnings:
    description: Fail if there are more warnings than this. By default, warnings never fail the step
    default: ""
  sarif-file:
    description: Where to write a SARIF report. By default, none is written
    default: ""
  allow-empty:
    description: Whether finding nothing to check is fine
    default: "false"

outputs:
  errors:
    description: The number of errors
    value: ${{ steps.lint.outputs.errors }}
  warnings:
    description: The number of warnings
    value: ${{ steps.lint.outputs.warnings }}
  exit-code:
    description: 0 for a pass, 1 for errors or too many warnings, 2 if the run could not be done
    value: ${{ steps.lint.outputs.exit-code }}
  sarif-file:
    description: The SARIF report's path from the repository's root, if one was written
    value: ${{ steps.lint.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - name: Build resource-lint
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        [ -d node_modules ] || npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error
        node scripts/build.js --no-types
    - name: Run resource-lint
      id: lint
      shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_MAX_WARNINGS: ${{ inputs.max-warnings }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_ALLOW_EMPTY: ${{ inputs.allow-empty }}
      run: node "$GITHUB_ACTION_PATH/dist/action.cjs"
