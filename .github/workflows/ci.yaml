name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      RIVERLOG_TEST_SERVERS: containers
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0 # The upgrade tests run the first release.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements.lock
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          cache: npm
          cache-dependency-path: package-lock.json
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Use the pg_dump of the containers' Postgres, which refuses the runner's older one
        run: |
          scripts/install-k8s-tools.sh
          echo "$PWD/.tools/postgres-17/bin" >> "$GITHUB_PATH"
      - run: .ci/run
      - run: make test ARGS="-m long"

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build the image
        run: docker build --tag riverlog:dev .
      - name: Generate secrets
        run: >-
          docker run --rm --user "$(id -u):$(id -g)" --volume "$PWD/deploy:/deploy"
          riverlog:dev secrets /deploy/secrets
      - name: Start it under Compose
        run: docker compose up --wait --wait-timeout 180
      - name: Fetch the web client, and play
        run: |
          curl --fail --silent --show-error --output /dev/null http://127.0.0.1:8400/
          docker run --rm --network host riverlog:dev \
            simulate --address 127.0.0.1:8401 --tables 1 --hands 3
      - if: failure()
        run: docker compose logs --tail 100
