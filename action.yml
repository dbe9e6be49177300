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
    description: What the paths, the config and the report files are relative to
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
  command:
    description: check, or simulate to place all the requests together
    default: "check"
  base:
    description: Report only what is new since the merge base of this git revision and HEAD, which the checkout must hold
    default: ""
  strict:
    description: A request with no verdict, or settings that were not read, is an error
    default: "false"
  cluster:
    description: Only this cluster, configured or inferred
    default: ""
  show-clusters:
    description: Show which pools serve which requests, and on what evidence
    default: "false"
  tracked:
    description: Read only the files that git tracks
    default: "false"
  rules:
    description: Levels of rules, each as ID=off, ID=warning or ID=error
    default: ""
  dask-layout:
    description: Where resources belong in a worker file (auto, root or native)
    default: ""
  request:
    description: Requests to judge in place of the project's own, one on each line, as gpu=4,memory_gb=64 or in JSON
    default: ""
  plan:
    description: With simulate, find the cheapest numbers of workers that place everything
    default: "false"
  keep:
    description: With plan, keep today's workers, so that the plan only adds
    default: "false"
  lose:
    description: With simulate, check that everything still fits after any loss of this many workers
    default: ""
  headroom:
    description: With simulate, say how many more copies of each request fit
    default: "false"
  scale:
    description: With simulate, what if every request's replicas grew by this factor
    default: ""
  replicas:
    description: With simulate, what if pools or requests had these counts, each as NAME=N
    default: ""
  html-file:
    description: With simulate, where to write the HTML page
    default: ""

outputs:
  errors:
    description: The number of errors
    value: ${{ steps.lint.outputs.errors }}
  warnings:
    description: The number of warnings
    value: ${{ steps.lint.outputs.warnings }}
  unverified:
    description: The number of requests with no verdict and of files whose settings were not read
    value: ${{ steps.lint.outputs.unverified }}
  exit-code:
    description: 0 for a pass, 1 for errors, too many warnings or a load that does not fit, 2 if the run could not be done
    value: ${{ steps.lint.outputs.exit-code }}
  sarif-file:
    description: The SARIF report's path from the repository's root, if one was written
    value: ${{ steps.lint.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - name: Locate the build
      id: locate
      shell: bash
      run: cd "$GITHUB_ACTION_PATH" && node scripts/action.js locate
    - name: Restore the build
      id: restore
      if: steps.locate.outputs.built != 'true'
      uses: actions/cache/restore@v5
      with:
        key: ${{ steps.locate.outputs.key }}
        path: ${{ steps.locate.outputs.folders }}
    - name: Build resource-lint
      shell: bash
      run: cd "$GITHUB_ACTION_PATH" && node scripts/action.js build --no-types
    # actions/cache itself saves only after a job that passes, and findings fail the job.
    - name: Save the build
      if: steps.locate.outputs.built != 'true' && steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        key: ${{ steps.locate.outputs.key }}
        path: ${{ steps.locate.outputs.folders }}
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
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_CLUSTER: ${{ inputs.cluster }}
        INPUT_SHOW_CLUSTERS: ${{ inputs.show-clusters }}
        INPUT_TRACKED: ${{ inputs.tracked }}
        INPUT_RULES: ${{ inputs.rules }}
        INPUT_DASK_LAYOUT: ${{ inputs.dask-layout }}
        INPUT_PLAN: ${{ inputs.plan }}
        INPUT_KEEP: ${{ inputs.keep }}
        INPUT_REQUEST: ${{ inputs.request }}
        INPUT_LOSE: ${{ inputs.lose }}
        INPUT_HEADROOM: ${{ inputs.headroom }}
        INPUT_SCALE: ${{ inputs.scale }}
        INPUT_REPLICAS: ${{ inputs.replicas }}
        INPUT_HTML_FILE: ${{ inputs.html-file }}
      run: node "$GITHUB_ACTION_PATH/dist/action.cjs"
